/* One pak on its way from the site. Its part has the full size from the start, and a chunk counts
 * once it passes its checksum. So a run that was killed needs no journal, and a game can read any
 * chunk at any time: what is missing is fetched first. */
#include "update.h"

#define MOST_RUN_CHUNKS 16 /* that a read fetches in one request */
#define MOST_EXPECTED_BYTES ((uint64_t)1 << 20)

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

/* Not before it is needed, so that what is there already reads with no network. */
static VfsStatus reach_remote(Download *download)
{
    if (download->remote)
        return VFS_OK;
    download->host->lock(download->remote_lock);
    VfsStatus status = download->remote ? VFS_OK : open_remote(download);
    download->host->unlock(download->remote_lock);
    return status;
}

/* Never "not found": to a game's read, that would let a lower mount answer. */
VfsStatus download_read_remote(Download *download, uint64_t offset, void *buffer, size_t size)
{
    const VfsHost *host = download->host;
    VfsStatus status = reach_remote(download);
    if (status == VFS_OK)
        status = vfs_read_exactly(download->remote, offset, buffer, size);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(host, VFS_ERROR_IO, "the site no longer has %s", download->name.text);
    if (status != VFS_OK && download->updater->is_live)
        return vfs_explain(host, status, "this part is not downloaded yet, and cannot be fetched");
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s", download->name.text);
    if (!download->updater->options.is_dry_run)
        download->updater->downloaded_bytes += size;
    return VFS_OK;
}

void download_expect_remote(Download *download, VfsExtent range)
{
    if (download->remote)
        download->host->expect(download->remote, range.offset, range.size);
}

/* ---- The part ---- */

static VfsStatus read_local(Download *download, uint64_t offset, void *buffer, size_t size)
{
    const VfsHost *host = download->host;
    if (download->whole)
        return vfs_read_exactly(download->whole, offset, buffer, size);
    host->lock(download->part_lock);
    VfsHandle *file = download->whole ? download->whole : download->part;
    VfsStatus status =
        file ? vfs_read_exactly(file, offset, buffer, size)
             : vfs_fail(host, VFS_ERROR_IO, "%s could not be opened again", download->name.text);
    host->unlock(download->part_lock);
    return status;
}

VfsStatus download_write(Download *download, uint64_t offset, const uint8_t *bytes, size_t size)
{
    const VfsHost *host = download->host;
    VfsStatus status = VFS_OK;
    host->lock(download->part_lock);
    for (size_t done = 0, part = 0; done < size && status == VFS_OK; done += part) {
        uint64_t at = offset + done;
        part = vfs_part_size(size, done, CHUNK_BYTES - (size_t)(at % CHUNK_BYTES));
        if (download->states[at / CHUNK_BYTES] != CHUNK_SOUND)
            status = host->write(download->part, at, bytes + done, part);
    }
    host->unlock(download->part_lock);
    if (status == VFS_OK)
        return VFS_OK;
    return vfs_explain(host, status, "cannot write in %s", download->updater->folder.typed);
}

static VfsStatus examine_chunk(Download *download, size_t chunk)
{
    const VfsHost *host = download->host;
    size_t size = sums_chunk_bytes(&download->sums, chunk);
    uint8_t *buffer = vfs_allocate(host, size);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = read_local(download, (uint64_t)chunk * CHUNK_BYTES, buffer, size);
    uint8_t unseen = CHUNK_UNSEEN;
    if (status == VFS_OK && sums_match(&download->sums, chunk, buffer))
        download->states[chunk] = CHUNK_SOUND;
    else if (status == VFS_OK) /* unless another thread has fetched it meanwhile */
        atomic_compare_exchange_strong(&download->states[chunk], &unseen, CHUNK_MISSING);
    host->release(host, buffer);
    return status;
}

VfsStatus download_has_chunk(Download *download, size_t chunk, bool *out)
{
    VfsStatus status = VFS_OK;
    if (download->states[chunk] == CHUNK_UNSEEN)
        status = examine_chunk(download, chunk);
    *out = download->states[chunk] == CHUNK_SOUND;
    return status;
}

static VfsStatus keep_chunk(Download *download, size_t chunk, const uint8_t *bytes)
{
    if (!sums_match(&download->sums, chunk, bytes))
        return vfs_fail(download->host, VFS_ERROR_DAMAGED,
                        "the site's %s is damaged, or was changed on its way", download->name.text);
    VfsStatus status = download_write(download, (uint64_t)chunk * CHUNK_BYTES, bytes,
                                      sums_chunk_bytes(&download->sums, chunk));
    if (status == VFS_OK)
        download->states[chunk] = CHUNK_SOUND;
    return status;
}

/* A dry run only counts them, and reads from the site what it needs. */
static VfsStatus fetch_chunks(Download *download, size_t first, size_t count)
{
    const VfsHost *host = download->host;
    uint64_t offset = (uint64_t)first * CHUNK_BYTES;
    size_t size = vfs_part_size(download->sums.file_bytes, offset, count * CHUNK_BYTES);
    if (download->updater->options.is_dry_run) {
        download->updater->downloaded_bytes += size;
        for (size_t i = 0; i < count; i++)
            download->states[first + i] = CHUNK_SOUND;
        return VFS_OK;
    }
    uint8_t *buffer = vfs_allocate(host, size);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = download_read_remote(download, offset, buffer, size);
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = keep_chunk(download, first + i, buffer + i * CHUNK_BYTES);
    host->release(host, buffer);
    return status;
}

VfsStatus download_settle_chunk(Download *download, size_t chunk)
{
    VfsStatus status = VFS_OK;
    if (download->states[chunk] != CHUNK_SOUND)
        status = examine_chunk(download, chunk);
    if (status != VFS_OK || download->states[chunk] == CHUNK_SOUND)
        return status;
    return fetch_chunks(download, chunk, 1);
}

VfsStatus download_supply(void *context, uint64_t offset, const void *bytes, size_t size)
{
    Download *download = context;
    const VfsHost *host = download->host;
    VfsExtent *last =
        download->supplied_count > 0 ? &download->supplied[download->supplied_count - 1] : NULL;
    bool is_in_order = !last || offset >= last->offset;
    size = vfs_part_size(download->sums.file_bytes, offset, size);
    if (size == 0 || !is_in_order)
        return VFS_OK;
    VfsStatus status = updater_report(download->updater, 0, 0);
    if (status == VFS_OK && !download->updater->options.is_dry_run)
        status = download_write(download, offset, bytes, size);
    if (status != VFS_OK)
        return status;
    if (last && offset <= last->offset + last->size) {
        if (offset + size > last->offset + last->size)
            last->size = offset + size - last->offset;
        return VFS_OK;
    }
    VfsExtent *supplied = host->reserve(host, download->supplied, &download->supplied_capacity,
                                        download->supplied_count + 1, sizeof *supplied);
    if (!supplied)
        return VFS_ERROR_NO_MEMORY;
    download->supplied = supplied;
    supplied[download->supplied_count++] = (VfsExtent){offset, size};
    return VFS_OK;
}

/* ---- Reading it as it is ---- */

/* Counts the missing chunks from `first` on, up to `end`. */
static VfsStatus count_missing(Download *download, size_t first, size_t end, size_t *out)
{
    for (*out = 0; first + *out < end && *out < MOST_RUN_CHUNKS; ++*out) {
        bool is_there = false;
        VfsStatus status = download_has_chunk(download, first + *out, &is_there);
        if (status != VFS_OK || is_there)
            return status;
    }
    return VFS_OK;
}

/* The rest of the download holds back while any read waits. */
static VfsStatus fetch_urgently(Download *download, size_t first, size_t count)
{
    download->waiting_reads++;
    VfsStatus status = fetch_chunks(download, first, count);
    download->waiting_reads--;
    download->host->wake_all(download->reads_done);
    return status;
}

/* `size` is not 0. */
static VfsStatus fetch_range(Download *download, uint64_t offset, uint64_t size)
{
    size_t end = (size_t)((offset + size - 1) / CHUNK_BYTES) + 1;
    for (size_t chunk = (size_t)(offset / CHUNK_BYTES); chunk < end;) {
        size_t count = 0;
        VfsStatus status = count_missing(download, chunk, end, &count);
        if (status == VFS_OK && count > 0)
            status = fetch_urgently(download, chunk, count);
        if (status != VFS_OK)
            return status;
        chunk += count > 0 ? count : 1;
    }
    return VFS_OK;
}

static VfsStatus read_download(void *context, uint64_t offset, void *buffer, size_t size)
{
    Download *download = context;
    VfsStatus status = fetch_range(download, offset, size);
    if (status != VFS_OK)
        return status;
    if (download->updater->options.is_dry_run)
        return download_read_remote(download, offset, buffer, size);
    return read_local(download, offset, buffer, size);
}

/* What has not been looked at may be there, and an announcement must not wait for the drive. */
static void expect_download(void *context, uint64_t offset, uint64_t size)
{
    Download *download = context;
    size = vfs_part_size(download->sums.file_bytes, offset,
                         vfs_part_size(size, 0, (size_t)MOST_EXPECTED_BYTES));
    /* With no game to hold up, they are fetched and kept at once. A failure shows at the read. */
    if (size > 0 && !download->updater->is_live) {
        (void)fetch_range(download, offset, size);
        return;
    }
    VfsExtent run = {0};
    for (uint64_t at = offset - offset % CHUNK_BYTES; size > 0 && at < offset + size;
         at += CHUNK_BYTES) {
        size_t chunk = (size_t)(at / CHUNK_BYTES);
        if (download->states[chunk] == CHUNK_MISSING) {
            run.offset = run.size > 0 ? run.offset : at;
            run.size += sums_chunk_bytes(&download->sums, chunk);
        } else if (run.size > 0) {
            download_expect_remote(download, run);
            run.size = 0;
        }
    }
    if (run.size > 0)
        download_expect_remote(download, run);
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
    if (vfs_is_trouble(status) || (status == VFS_OK && !listed))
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

static VfsStatus open_part(Download *download)
{
    const VfsHost *host = download->host;
    const Updater *updater = download->updater;
    FileName name = state_name(download->name.text, PART_ENDING);
    uint32_t mode = updater->options.is_dry_run ? VFS_READ : VFS_UPDATE;
    uint64_t size = 0;
    VfsStatus status = place_open_file(&updater->folder, name.text, mode, &download->part);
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
    status = make_part(download, name.text);
    if (status != VFS_OK)
        return status;
    return place_open_file(&updater->folder, name.text, mode, &download->part);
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
                           .reads_done = host->create_condition(host)};
    if (!download->part_lock || !download->remote_lock || !download->reads_done)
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
                              .read = read_download,
                              .expect = expect_download,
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
    if (download->reads_done)
        host->destroy_condition(host, download->reads_done);
    sums_free(host, &download->sums);
    host->release(host, download->states);
    host->release(host, download->supplied);
    host->release(host, download);
}
