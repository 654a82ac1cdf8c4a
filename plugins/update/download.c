/* One pak on its way from the site: its sums, the site's file, and the part, which has the full
 * size from the start. */
#include "update.h"

/* ---- The site's file ---- */

static VfsStatus open_remote(Download *download)
{
    const VfsHost *host = download->host;
    VfsHandle *file = NULL;
    uint64_t size = 0;
    VfsStatus status = place_open_file(&download->updater->site, download->name.text,
                                       VFS_READ | VFS_EXACT_RANGES, &file);
    if (status == VFS_OK)
        status = host->size(file, &size);
    if (status == VFS_OK && size != download->sums.file_bytes)
        status = vfs_fail(host, VFS_ERROR_DAMAGED, "the site's %s has the wrong size",
                          download->name.text);
    if (status == VFS_OK)
        download->remote = file;
    else
        host->close(file);
    return status;
}

/* Never "not found": to a game's read, that would let a lower mount answer. */
static VfsStatus explain_remote(const Download *download, VfsStatus status)
{
    const VfsHost *host = download->host;
    if (status == VFS_OK)
        return VFS_OK;
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(host, VFS_ERROR_IO, "the site no longer has %s", download->name.text);
    if (download->updater->is_live)
        return vfs_explain(host, status, "this part is not downloaded yet, and cannot be fetched");
    return vfs_explain(host, status, "%s", download->name.text);
}

/* Not before it is needed, so that what is there already reads with no network. */
VfsStatus download_reach_remote(Download *download)
{
    if (download->remote)
        return VFS_OK;
    download->host->lock(download->remote_lock);
    VfsStatus status = download->remote ? VFS_OK : open_remote(download);
    download->host->unlock(download->remote_lock);
    return explain_remote(download, status);
}

VfsStatus download_read_remote(Download *download, uint64_t offset, void *buffer, size_t size)
{
    VfsStatus status = download_reach_remote(download);
    if (status != VFS_OK)
        return status;
    status = vfs_read_exactly(download->remote, offset, buffer, size);
    if (status == VFS_OK && !download->updater->options.is_dry_run)
        download->updater->downloaded_bytes += size;
    return explain_remote(download, status);
}

void download_expect_remote(Download *download, VfsExtent range)
{
    if (download->remote)
        download->host->expect(download->remote, range.offset, range.size);
}

/* ---- Opening ---- */

/* Keeping the sums is also what marks the pak as ours, so it comes before the pak itself. */
static VfsStatus obtain_sums(Download *download)
{
    Updater *updater = download->updater;
    const SiteFile *listed = download->listed;
    Sums *sums = &download->sums;
    FileName kept = state_name(download->name.text, SUMS_ENDING);
    VfsStatus status = sums_load(&updater->folder, kept.text, sums);
    if (is_passing(status) || (status == VFS_OK && !listed))
        return status;
    if (status == VFS_OK && sums->checksum == listed->sums_checksum)
        return VFS_OK;
    sums_free(download->host, sums);
    FileName published = name_with("", download->name.text, SUMS_ENDING);
    status = sums_load(&updater->site, published.text, sums);
    if (status != VFS_OK)
        return status;
    updater->downloaded_bytes += sums->size;
    if (listed && (sums->checksum != listed->sums_checksum || sums->file_bytes != listed->bytes))
        return vfs_fail(download->host, VFS_ERROR_DAMAGED, "the site's %s is not the manifest's",
                        published.text);
    if (updater->options.is_dry_run)
        return VFS_OK;
    return place_save(&updater->folder, kept.text, sums->bytes, sums->size);
}

/* Writing the last byte sets the size, and takes no room for the rest on most drives. */
static VfsStatus make_part(const Download *download, const char *name)
{
    const VfsHost *host = download->host;
    VfsHandle *file = NULL;
    VfsStatus status =
        place_open_file(&download->updater->folder, name, VFS_WRITE | VFS_NO_SYNC, &file);
    if (status != VFS_OK)
        return status;
    status = host->write(file, download->sums.file_bytes - 1, "", 1);
    if (status == VFS_OK)
        status = host->commit(file);
    host->close(file);
    if (status == VFS_OK)
        return VFS_OK;
    return vfs_explain(host, status, "cannot write in %s", download->updater->folder.typed);
}

VfsStatus download_reach_part(Download *download)
{
    const Updater *updater = download->updater;
    if (download->part)
        return VFS_OK;
    return place_open_file(&updater->folder, state_name(download->name.text, PART_ENDING).text,
                           updater->options.is_dry_run ? VFS_READ : VFS_UPDATE, &download->part);
}

static VfsStatus open_part(Download *download)
{
    const VfsHost *host = download->host;
    const Updater *updater = download->updater;
    uint64_t size = 0;
    VfsStatus status = download_reach_part(download);
    if (status == VFS_OK)
        status = host->size(download->part, &size);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    bool is_resumed = size == download->sums.file_bytes;
    for (size_t i = 0; i < sums_chunk_count(&download->sums); i++)
        atomic_init(&download->states[i], is_resumed ? CHUNK_UNSEEN : CHUNK_MISSING);
    if (is_resumed || updater->options.is_dry_run)
        return VFS_OK;
    host->close(download->part);
    download->part = NULL;
    status = make_part(download, state_name(download->name.text, PART_ENDING).text);
    return status == VFS_OK ? download_reach_part(download) : status;
}

VfsStatus download_open(Updater *updater, const char *name, const SiteFile *listed, Download **out)
{
    const VfsHost *host = updater->host;
    Download *download = vfs_allocate(host, sizeof *download);
    *out = download;
    if (!download)
        return VFS_ERROR_NO_MEMORY;
    *download = (Download){.updater = updater,
                           .host = host,
                           .name = name_with("", name, ""),
                           .listed = listed,
                           .part_lock = host->create_lock(host),
                           .remote_lock = host->create_lock(host),
                           .changed = host->create_condition(host)};
    if (!download->part_lock || !download->remote_lock || !download->changed)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = obtain_sums(download);
    if (status != VFS_OK)
        return status;
    download->states =
        vfs_allocate(host, sums_chunk_count(&download->sums) * sizeof(_Atomic uint8_t));
    status = download->states ? open_part(download) : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK)
        return status;
    download->offer = (Offer){.size = download->sums.file_bytes,
                              .read = download_read,
                              .expect = download_expect,
                              .context = download};
    offer_begin(updater->shared, name, &download->offer);
    return VFS_OK;
}

/* A part is written in place, so closing it with no commit keeps what it has. */
void download_free(Download *download)
{
    if (!download)
        return;
    const VfsHost *host = download->host;
    offer_withdraw(&download->offer);
    host->close(download->remote);
    host->close(download->part);
    host->close(download->whole);
    host->destroy_lock(host, download->part_lock);
    host->destroy_lock(host, download->remote_lock);
    if (download->changed)
        host->destroy_condition(host, download->changed);
    sums_free(host, &download->sums);
    host->release(host, download->states);
    host->release(host, download->supplied);
    host->release(host, download);
}
