/* Decides how far to fetch ahead. A lone read or hint gets only itself. One that continues a run
 * gets as much again as the run has had, so what is wasted is never more than what was used. */
#include "net.h"

/* Threads that share a file, and padding between entries, make a run skip a little. */
#define MOST_SKIPPED_BYTES ((uint64_t)256 << 10)
/* Whoever starts at the very end reads a trailer, and will want the index before it. */
#define TAIL_BYTES ((uint64_t)128 << 10)

static uint64_t least(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Moves the track that this belongs to, or a new one, to the front. Further back than `reach`, a
 * read is the start of another pass. */
static Track *follow_track(Track *tracks, uint64_t offset, uint64_t reach)
{
    Track found = {offset, offset, 0, offset};
    size_t place = 0;
    for (; place < TRACK_COUNT; place++) {
        const Track *track = &tracks[place];
        if (track->run_bytes > 0 && offset >= track->start && offset + reach >= track->end &&
            offset <= track->end + least(track->run_bytes, MOST_SKIPPED_BYTES)) {
            found = *track;
            break;
        }
    }
    memmove(tracks + 1, tracks, least(place, TRACK_COUNT - 1) * sizeof *tracks);
    tracks[0] = found;
    return tracks;
}

/* What to fetch now. Topping up in halves keeps the requests large. A run counts whole blocks, so
 * that reading only the headers of a tar is one too. */
static VfsExtent plan(Remote *remote, uint64_t offset, uint64_t end)
{
    uint64_t budget = remote->net->settings.buffer_bytes;
    bool is_at_end = end == remote->version.size;
    offset -= offset % BLOCK_BYTES;
    end = least(whole_blocks(end), remote->version.size);
    Track *track = follow_track(remote->tracks, offset, budget / 2);
    if (end <= track->end)
        return (VfsExtent){0};
    uint64_t ahead = least(track->run_bytes, budget / 8 * 3);
    track->run_bytes += end - (offset > track->end ? offset : track->end);
    track->end = end;
    if (least(end + ahead / 2, remote->version.size) <= track->fetched_end)
        return (VfsExtent){0};
    uint64_t start = offset > track->fetched_end ? offset : track->fetched_end;
    if (ahead == 0 && is_at_end && start + TAIL_BYTES > end)
        start = end - least(end, TAIL_BYTES);
    start -= start % BLOCK_BYTES;
    uint64_t bytes = whole_blocks(end + ahead - start);
    uint64_t sliver = bytes % longest_span(remote->net); /* not worth a request of its own */
    bytes -= sliver < bytes && sliver <= ahead / 2 ? sliver : 0;
    track->fetched_end = least(start + bytes, remote->version.size);
    return (VfsExtent){start, track->fetched_end - start};
}

/* So that the next read tries again. Other threads may have moved the track meanwhile. */
static void take_back(Remote *remote, uint64_t planned_end, uint64_t reached)
{
    const Net *net = remote->net;
    net->host->lock(net->shared->lock);
    for (Track *track = remote->tracks; track < remote->tracks + TRACK_COUNT; track++)
        if (track->fetched_end == planned_end)
            track->fetched_end = reached;
    net->host->unlock(net->shared->lock);
}

uint64_t ahead_notice(Remote *remote, uint64_t offset, uint64_t size)
{
    const Net *net = remote->net;
    uint64_t end =
        least(offset + least(size, net->settings.buffer_bytes / 4), remote->version.size);
    if (remote->is_whole || offset >= end)
        return end;
    if (remote->is_exact) {
        spans_fetch(remote, offset, end);
        engine_nudge(net->shared->engine);
        return end;
    }
    net->host->lock(net->shared->lock);
    VfsExtent extent = plan(remote, offset, end);
    uint64_t planned_end = remote->tracks[0].fetched_end;
    net->host->unlock(net->shared->lock);
    if (extent.size > 0) {
        uint64_t reached = spans_fetch(remote, extent.offset, planned_end);
        if (reached < planned_end)
            take_back(remote, planned_end, reached);
        engine_nudge(net->shared->engine);
    }
    return least(planned_end, end + net->settings.buffer_bytes / 32);
}
