/* A download's chunks. One counts once it passes its checksum. So a run that was killed needs no
 * journal, and a game can read any chunk at any time: what is missing is fetched first. */
#include "update.h"
#include "vfs_linked_list.h"

#define MOST_RUN_CHUNKS 16 /* that a read fetches in one request */
#define MOST_EXPECTED_BYTES ((uint64_t)1 << 20)

/* ---- Claims ---- */

static bool is_claimed(const Download *download, const Claim *wanted)
{
    for (const Claim *claim = download->claims; claim; claim = claim->next)
        if (claim->first < wanted->end && wanted->first < claim->end)
            return true;
    return false;
}

VfsStatus download_claim(Download *download, Claim *claim)
{
    const VfsHost *host = download->host;
    host->lock(download->part_lock);
    while (is_claimed(download, claim) && !host->is_cancelled())
        host->wait(download->changed, download->part_lock, NAP_MS);
    bool is_free = !is_claimed(download, claim);
    if (is_free) {
        claim->next = download->claims;
        download->claims = claim;
    }
    host->unlock(download->part_lock);
    return is_free ? VFS_OK : VFS_ERROR_CANCELLED;
}

void download_unclaim(Download *download, const Claim *claim)
{
    const VfsHost *host = download->host;
    host->lock(download->part_lock);
    VFS_UNLINK_SINGLE(Claim, download->claims, claim, next);
    host->wake_all(download->changed);
    host->unlock(download->part_lock);
}

/* ---- The part ---- */

/* These two need `part_lock`. */
static VfsStatus read_part(Download *download, uint64_t offset, void *buffer, size_t size)
{
    if (download->whole)
        return vfs_read_exactly(download->whole, offset, buffer, size);
    VfsStatus status = download_reach_part(download);
    return status == VFS_OK ? vfs_read_exactly(download->part, offset, buffer, size) : status;
}

/* A file takes no more writes after one has failed, so it is opened anew for the next. */
static VfsStatus write_part(Download *download, uint64_t offset, const void *bytes, size_t size)
{
    const VfsHost *host = download->host;
    VfsStatus status = download_reach_part(download);
    if (status == VFS_OK)
        status = host->write(download->part, offset, bytes, size);
    if (status == VFS_OK)
        return VFS_OK;
    host->close(download->part);
    download->part = NULL;
    return vfs_explain(host, status, "cannot write in %s", download->updater->folder.typed);
}

static VfsStatus read_local(Download *download, uint64_t offset, void *buffer, size_t size)
{
    if (download->whole)
        return vfs_read_exactly(download->whole, offset, buffer, size);
    download->host->lock(download->part_lock);
    VfsStatus status = read_part(download, offset, buffer, size);
    download->host->unlock(download->part_lock);
    return status;
}

VfsStatus download_write(Download *download, uint64_t offset, const uint8_t *bytes, size_t size)
{
    VfsStatus status = VFS_OK;
    download->host->lock(download->part_lock);
    for (size_t done = 0, part = 0; done < size && status == VFS_OK; done += part) {
        uint64_t at = offset + done;
        part = vfs_part_size(size, done, CHUNK_BYTES - (size_t)(at % CHUNK_BYTES));
        if (download->states[at / CHUNK_BYTES] == CHUNK_SOUND)
            continue;
        status = write_part(download, at, bytes + done, part);
        download->states[at / CHUNK_BYTES] = CHUNK_UNSEEN;
    }
    download->host->unlock(download->part_lock);
    return status;
}

/* All under the lock, or a write could come between the check and the verdict. */
static VfsStatus examine_chunk(Download *download, size_t chunk)
{
    const VfsHost *host = download->host;
    size_t size = sums_chunk_bytes(&download->sums, chunk);
    uint8_t *buffer = vfs_allocate(host, size);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    host->lock(download->part_lock);
    VfsStatus status = read_part(download, (uint64_t)chunk * CHUNK_BYTES, buffer, size);
    if (status == VFS_OK)
        download->states[chunk] =
            sums_match(&download->sums, chunk, buffer) ? CHUNK_SOUND : CHUNK_MISSING;
    host->unlock(download->part_lock);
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
    VfsStatus status = VFS_OK;
    download->host->lock(download->part_lock);
    if (download->states[chunk] != CHUNK_SOUND)
        status = write_part(download, (uint64_t)chunk * CHUNK_BYTES, bytes,
                            sums_chunk_bytes(&download->sums, chunk));
    if (status == VFS_OK)
        download->states[chunk] = CHUNK_SOUND;
    download->host->unlock(download->part_lock);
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

/* Another thread may fetch some of them while this one waits for its claim. */
static VfsStatus claim_and_fetch(Download *download, size_t first, size_t count)
{
    Claim claim = {.first = first, .end = first + count};
    VfsStatus status = download_claim(download, &claim);
    if (status != VFS_OK)
        return status;
    for (size_t chunk = first; chunk < claim.end && status == VFS_OK;) {
        size_t missing = 0;
        status = count_missing(download, chunk, claim.end, &missing);
        if (status == VFS_OK && missing > 0)
            status = fetch_chunks(download, chunk, missing);
        chunk += missing > 0 ? missing : 1;
    }
    download_unclaim(download, &claim);
    return status;
}

VfsStatus download_settle_chunk(Download *download, size_t chunk)
{
    if (download->states[chunk] == CHUNK_SOUND)
        return VFS_OK;
    return claim_and_fetch(download, chunk, 1);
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
    if (!VFS_RESERVE(host, download->supplied, download->supplied_capacity,
                     download->supplied_count + 1))
        return VFS_ERROR_NO_MEMORY;
    download->supplied[download->supplied_count++] = (VfsExtent){offset, size};
    return VFS_OK;
}

/* ---- Reading it as it is ---- */

/* The rest of the download holds back while any read waits. */
static VfsStatus fetch_urgently(Download *download, size_t first, size_t count)
{
    download->waiting_reads++;
    VfsStatus status = claim_and_fetch(download, first, count);
    download->waiting_reads--;
    download->host->wake_all(download->changed);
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

VfsStatus download_read(void *context, uint64_t offset, void *buffer, size_t size)
{
    Download *download = context;
    /* Checking a large pak would otherwise hold up vfs_destroy. */
    if (download->host->is_cancelled())
        return VFS_ERROR_CANCELLED;
    VfsStatus status = fetch_range(download, offset, size);
    if (status != VFS_OK)
        return status;
    if (download->updater->options.is_dry_run)
        return download_read_remote(download, offset, buffer, size);
    return read_local(download, offset, buffer, size);
}

/* What has not been looked at may be there, and an announcement must not wait for the drive. */
void download_expect(void *context, uint64_t offset, uint64_t size)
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
