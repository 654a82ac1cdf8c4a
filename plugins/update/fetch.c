/* Fetches the gaps that are left in a download, in order, with a few requests always under way. */
#include "update.h"

/* A run that is killed loses what is under way, and a game's read queues behind it. */
#define WINDOW_BYTES ((uint64_t)1536 << 10)
#define LIVE_WINDOW_BYTES ((uint64_t)512 << 10)
#define GAPS_PER_WINDOW 3
#define MOST_WINDOW_GAPS 32
/* Fetching this much that is there already costs less than another request. */
#define BRIDGED_BYTES 1024

typedef struct Cursor {
    uint64_t offset;
    size_t supplied; /* the first supplied range that does not end before it */
} Cursor;

typedef struct Fetcher {
    Download *download;
    uint64_t window_bytes;
    Cursor cursor;
    VfsExtent gaps[MOST_WINDOW_GAPS]; /* announced; the first is next */
    size_t gap_count;
    uint64_t announced_bytes;
    size_t settled_chunks;
    uint8_t *buffer;
} Fetcher;

/* Gives where the stretch at the cursor ends that is all there, or all missing. */
static VfsStatus look_ahead(Download *download, Cursor *cursor, bool *is_there, uint64_t *end)
{
    size_t chunk = (size_t)(cursor->offset / CHUNK_BYTES);
    *end = (uint64_t)chunk * CHUNK_BYTES + sums_chunk_bytes(&download->sums, chunk);
    VfsStatus status = download_has_chunk(download, chunk, is_there);
    if (status != VFS_OK || *is_there)
        return status;
    for (; cursor->supplied < download->supplied_count; cursor->supplied++) {
        VfsExtent range = download->supplied[cursor->supplied];
        if (range.offset + range.size <= cursor->offset)
            continue;
        *is_there = range.offset <= cursor->offset;
        uint64_t change = *is_there ? range.offset + range.size : range.offset;
        *end = change < *end ? change : *end;
        break;
    }
    return VFS_OK;
}

/* `out` has no bytes once there are no more. */
static VfsStatus next_gap(Download *download, Cursor *cursor, uint64_t most_bytes, VfsExtent *out)
{
    *out = (VfsExtent){0};
    while (cursor->offset < download->sums.file_bytes) {
        bool is_there = false;
        uint64_t end = 0;
        VfsStatus status = look_ahead(download, cursor, &is_there, &end);
        if (status != VFS_OK)
            return status;
        if (out->size == 0)
            out->offset = cursor->offset;
        bool is_far = is_there && end - (out->offset + out->size) > BRIDGED_BYTES;
        if (out->size > 0 && (is_far || end - out->offset > most_bytes))
            break;
        if (!is_there)
            out->size = end - out->offset;
        cursor->offset = end;
    }
    return VFS_OK;
}

static uint64_t most_gap_bytes(const Fetcher *fetcher)
{
    return fetcher->window_bytes / GAPS_PER_WINDOW;
}

/* This may read the whole part, so it can be cancelled. */
static VfsStatus examine_chunks(Download *download)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < sums_chunk_count(&download->sums) && status == VFS_OK; i++) {
        if (download->states[i] != CHUNK_UNSEEN)
            continue;
        bool is_there = false;
        status = updater_report(download->updater, 0, 0);
        if (status == VFS_OK)
            status = download_has_chunk(download, i, &is_there);
    }
    return status;
}

static VfsStatus count_gaps(const Fetcher *fetcher, uint64_t *out)
{
    Cursor cursor = {0};
    VfsExtent gap = {0};
    VfsStatus status = VFS_OK;
    do {
        status = next_gap(fetcher->download, &cursor, most_gap_bytes(fetcher), &gap);
        *out += gap.size;
    } while (status == VFS_OK && gap.size > 0);
    return status;
}

static VfsStatus fill_window(Fetcher *fetcher)
{
    while (fetcher->gap_count < MOST_WINDOW_GAPS &&
           fetcher->announced_bytes + most_gap_bytes(fetcher) <= fetcher->window_bytes) {
        VfsExtent gap;
        VfsStatus status =
            next_gap(fetcher->download, &fetcher->cursor, most_gap_bytes(fetcher), &gap);
        if (status != VFS_OK || gap.size == 0)
            return status;
        download_expect_remote(fetcher->download, gap);
        fetcher->gaps[fetcher->gap_count++] = gap;
        fetcher->announced_bytes += gap.size;
    }
    return VFS_OK;
}

static void give_way_to_reads(Download *download)
{
    const VfsHost *host = download->host;
    host->lock(download->part_lock);
    while (download->waiting_reads > 0 && !host->is_cancelled())
        host->wait(download->changed, download->part_lock, NAP_MS);
    host->unlock(download->part_lock);
}

/* A game's read may have fetched some of its chunks since it was announced. */
static VfsStatus fetch_unsound(const Fetcher *fetcher, VfsExtent gap)
{
    Download *download = fetcher->download;
    uint64_t end = gap.offset + gap.size;
    VfsStatus status = VFS_OK;
    for (uint64_t start = gap.offset, at = start; start < end && status == VFS_OK; start = at) {
        bool is_sound = download->states[at / CHUNK_BYTES] == CHUNK_SOUND;
        while (at < end && (download->states[at / CHUNK_BYTES] == CHUNK_SOUND) == is_sound)
            at += vfs_part_size(end, at, CHUNK_BYTES - (size_t)(at % CHUNK_BYTES));
        if (is_sound || at == start)
            continue;
        status = download_read_remote(download, start, fetcher->buffer, (size_t)(at - start));
        if (status == VFS_OK)
            status = download_write(download, start, fetcher->buffer, (size_t)(at - start));
    }
    return status;
}

static VfsStatus take_gap(const Fetcher *fetcher, VfsExtent gap)
{
    Claim claim = {.first = (size_t)(gap.offset / CHUNK_BYTES),
                   .end = (size_t)((gap.offset + gap.size - 1) / CHUNK_BYTES) + 1};
    VfsStatus status = download_claim(fetcher->download, &claim);
    if (status != VFS_OK)
        return status;
    status = fetch_unsound(fetcher, gap);
    download_unclaim(fetcher->download, &claim);
    return status;
}

/* Checks the chunks that nothing more will be written to. */
static VfsStatus settle_chunks(Fetcher *fetcher)
{
    Download *download = fetcher->download;
    uint64_t end = fetcher->gap_count > 0 ? fetcher->gaps[0].offset : fetcher->cursor.offset;
    size_t count = (size_t)(end / CHUNK_BYTES);
    if (end == download->sums.file_bytes)
        count = sums_chunk_count(&download->sums);
    VfsStatus status = VFS_OK;
    while (fetcher->settled_chunks < count && status == VFS_OK)
        status = download_settle_chunk(download, fetcher->settled_chunks++);
    return status;
}

static VfsStatus fetch_gaps(Fetcher *fetcher, uint64_t total_bytes)
{
    Download *download = fetcher->download;
    uint64_t done_bytes = 0;
    for (;;) {
        give_way_to_reads(download);
        VfsStatus status = updater_report(download->updater, done_bytes, total_bytes);
        if (status == VFS_OK)
            status = fill_window(fetcher);
        if (status == VFS_OK)
            status = settle_chunks(fetcher);
        if (status != VFS_OK || fetcher->gap_count == 0)
            return status;
        VfsExtent gap = fetcher->gaps[0];
        status = take_gap(fetcher, gap);
        if (status != VFS_OK)
            return status;
        fetcher->gap_count--;
        memmove(fetcher->gaps, fetcher->gaps + 1, fetcher->gap_count * sizeof gap);
        fetcher->announced_bytes -= gap.size;
        done_bytes += gap.size;
    }
}

VfsStatus fetch_rest(Download *download)
{
    Updater *updater = download->updater;
    Fetcher fetcher = {.download = download};
    fetcher.window_bytes = updater->is_live ? LIVE_WINDOW_BYTES : WINDOW_BYTES;
    uint64_t total_bytes = 0;
    VfsStatus status = examine_chunks(download);
    if (status == VFS_OK)
        status = count_gaps(&fetcher, &total_bytes);
    /* Gaps can be announced only to an open file, and a dry run has to learn if it is gone. */
    if (status == VFS_OK && total_bytes > 0)
        status = download_reach_remote(download);
    if (status != VFS_OK)
        return status;
    if (updater->options.is_dry_run) {
        updater->downloaded_bytes += total_bytes;
        return VFS_OK;
    }
    fetcher.buffer = vfs_allocate(download->host, (size_t)most_gap_bytes(&fetcher));
    if (!fetcher.buffer)
        return VFS_ERROR_NO_MEMORY;
    status = fetch_gaps(&fetcher, total_bytes);
    download->host->release(download->host, fetcher.buffer);
    return status == VFS_OK ? updater_report(updater, total_bytes, total_bytes) : status;
}
