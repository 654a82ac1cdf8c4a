/* Finds the files and the long stretches that the old version has exactly. They cost a few bytes in
 * the list, and nothing to decode, however long a chain of patches they pass through.
 *
 * Probes lie so close that every long stretch holds one. At each, the place that follows from the
 * last copy and those that an anchor suggests are compared outwards, byte by byte. */
#include "patcher.h"

#include <string.h>

/* A copy may make the reader decode two more blocks, so shorter ones are left to the segments. */
#define LEAST_COPY_BYTES ((size_t)16 << 10)
#define PROBE_BYTES (LEAST_COPY_BYTES / 2)
#define LEAST_MOVED_BYTES 16 /* naming an old file costs about as much */
#define WINDOW_BYTES ((size_t)128 << 10)
#define FIRST_STEP_BYTES 256
#define ROLL_IN_BYTES 64 /* until a hash has forgotten where it began */

typedef struct Matcher {
    Patcher *patcher;
    size_t item;
    Plan *plan;
    VfsHandle *file;
    uint64_t file_bytes;
    VfsStatus status; /* after a failure, nothing is equal */
    uint64_t covered; /* by the copies so far, and the own bytes between them */
    OldPlace next;    /* what follows the last copy in the old version */
    uint64_t window_start;
    size_t window_bytes;
    uint8_t window[WINDOW_BYTES];
    uint8_t old_bytes[WINDOW_BYTES];
} Matcher;

/* Moves the window to hold `offset`, and gives its place there. */
static size_t look_at(Matcher *matcher, uint64_t offset)
{
    if (matcher->status == VFS_OK && offset - matcher->window_start >= matcher->window_bytes) {
        matcher->window_start = offset - offset % WINDOW_BYTES;
        matcher->window_bytes =
            vfs_part_size(matcher->file_bytes, matcher->window_start, WINDOW_BYTES);
        matcher->status =
            source_read(matcher->patcher->packer, matcher->item, matcher->file,
                        matcher->window_start, matcher->window, matcher->window_bytes);
    }
    return (size_t)(offset % WINDOW_BYTES);
}

static bool read_old(Matcher *matcher, uint32_t file, uint64_t offset, size_t size)
{
    const Content *content = &matcher->patcher->old.files[file].content;
    if (matcher->status == VFS_OK)
        matcher->status = content_read(content, offset, matcher->old_bytes, size);
    return matcher->status == VFS_OK;
}

/* Most tries fail at once, so the steps start small. */
static size_t next_step(size_t step)
{
    return vfs_part_size(8 * step, 0, WINDOW_BYTES);
}

static uint64_t equal_after(Matcher *matcher, uint64_t at, OldPlace old)
{
    uint64_t old_bytes = old_size(matcher->patcher, old.file);
    uint64_t done = 0;
    for (size_t step = FIRST_STEP_BYTES; at + done < matcher->file_bytes; step = next_step(step)) {
        size_t start = look_at(matcher, at + done);
        size_t size = vfs_part_size(matcher->window_bytes, start, step);
        size = vfs_part_size(old_bytes, old.offset + done, size);
        if (size == 0 || !read_old(matcher, old.file, old.offset + done, size))
            break;
        const uint8_t *ours = matcher->window + start;
        size_t same = memcmp(ours, matcher->old_bytes, size) == 0 ? size : 0;
        while (same < size && ours[same] == matcher->old_bytes[same])
            same++;
        done += same;
        if (same < size)
            break;
    }
    return done;
}

/* Goes back no further than what is covered. */
static uint64_t equal_before(Matcher *matcher, uint64_t at, OldPlace old)
{
    uint64_t most = at - matcher->covered < old.offset ? at - matcher->covered : old.offset;
    uint64_t done = 0;
    for (size_t step = FIRST_STEP_BYTES; done < most; step = next_step(step)) {
        size_t end = look_at(matcher, at - done - 1) + 1;
        size_t size = vfs_part_size(most, done, end < step ? end : step);
        if (!read_old(matcher, old.file, old.offset - done - size, size))
            break;
        size_t same = 0;
        while (same < size &&
               matcher->window[end - 1 - same] == matcher->old_bytes[size - 1 - same])
            same++;
        done += same;
        if (same < size)
            break;
    }
    return done;
}

static void add_copy(Matcher *matcher, Copy copy)
{
    const VfsHost *host = matcher->patcher->host;
    Plan *plan = matcher->plan;
    if (!VFS_RESERVE(host, plan->copies, plan->copy_capacity, plan->copy_count + 1)) {
        matcher->status = VFS_ERROR_NO_MEMORY;
        return;
    }
    plan->copies[plan->copy_count++] = copy;
    plan->uses_old_bytes = true;
    matcher->covered = copy.start + copy.old.size;
    matcher->next = (OldPlace){copy.old.start.file, copy.old.start.offset + copy.old.size};
}

static bool try_copy(Matcher *matcher, uint64_t at, OldPlace old)
{
    if (old.file == NO_OLD_FILE)
        return false;
    uint64_t old_bytes = old_size(matcher->patcher, old.file);
    if (old.offset > old_bytes || old_bytes < LEAST_COPY_BYTES)
        return false;
    uint64_t after = equal_after(matcher, at, old);
    uint64_t before = equal_before(matcher, at, old);
    if (before + after < LEAST_COPY_BYTES || matcher->status != VFS_OK)
        return false;
    old.offset -= before;
    add_copy(matcher, (Copy){at - before, {old, before + after}});
    return true;
}

/* Tries the first anchor from `at` on that the old version has in few places, or in any. */
static void try_anchor(Matcher *matcher, uint64_t at)
{
    const Anchors *anchors = &matcher->patcher->anchors;
    size_t start = look_at(matcher, at);
    size_t end = start + vfs_part_size(matcher->window_bytes, start, PROBE_BYTES);
    OldPlace best[MOST_ANCHOR_PLACES];
    size_t best_count = 0;
    uint64_t best_at = 0;
    Roller roller = {0};
    size_t position = start;
    while (matcher->status == VFS_OK && best_count != 1 &&
           anchors_next(anchors, &roller, matcher->window, end, &position)) {
        OldPlace places[MOST_ANCHOR_PLACES];
        size_t count =
            position - start < ROLL_IN_BYTES ? 0 : anchors_find(anchors, &roller, places);
        if (count == 0 || (best_count != 0 && count >= best_count))
            continue;
        memcpy(best, places, count * sizeof *places);
        best_count = count;
        best_at = at + (position - start);
    }
    for (size_t i = 0; i < best_count; i++)
        if (try_copy(matcher, best_at, best[i]))
            return;
}

static void find_stretches(Matcher *matcher)
{
    matcher->next = (OldPlace){matcher->plan->namesake, 0};
    uint64_t at = 0;
    while (at < matcher->file_bytes && matcher->status == VFS_OK) {
        OldPlace onward = {matcher->next.file, matcher->next.offset + (at - matcher->covered)};
        if (!try_copy(matcher, at, onward))
            try_anchor(matcher, at);
        if (matcher->covered > at)
            at = matcher->covered;
        at += PROBE_BYTES - at % PROBE_BYTES;
    }
}

/* The ids are equal, but collisions can be made on purpose. */
static bool find_move(Matcher *matcher, uint32_t twin)
{
    OldPlace start = {twin, 0};
    if (twin == NO_OLD_FILE || old_size(matcher->patcher, twin) != matcher->file_bytes ||
        equal_after(matcher, 0, start) != matcher->file_bytes)
        return false;
    add_copy(matcher, (Copy){0, {start, matcher->file_bytes}});
    matcher->plan->is_moved = true;
    return true;
}

static VfsStatus match_item(void *context, size_t item, unsigned worker)
{
    Patcher *patcher = context;
    const Packer *packer = patcher->packer;
    const VfsHost *host = patcher->host;
    Plan *plan = &patcher->plans[item];
    (void)worker;
    plan->namesake = NO_OLD_FILE;
    if (!has_bytes_to_store(&packer->items[item]))
        return VFS_OK;
    uint64_t size = packer->items[item].size;
    plan->namesake = old_version_find_path(&patcher->old, item_hash(packer, item));
    uint32_t twin = old_version_find_id(&patcher->old, packer->ids[item]);
    if (size < (twin == NO_OLD_FILE ? LEAST_COPY_BYTES : LEAST_MOVED_BYTES))
        return VFS_OK;

    Matcher *matcher = vfs_allocate(host, sizeof *matcher);
    if (!matcher)
        return VFS_ERROR_NO_MEMORY;
    memset(matcher, 0, offsetof(Matcher, window));
    matcher->patcher = patcher;
    matcher->item = item;
    matcher->plan = plan;
    matcher->file_bytes = size;
    matcher->status = source_open(packer, item, &matcher->file);
    if (matcher->status == VFS_OK) {
        /* Matching skips about, so it may never make the read that completes a deferred check. */
        host->defer_checks(matcher->file, false);
        if (!find_move(matcher, twin))
            find_stretches(matcher);
    }
    VfsStatus status = matcher->status;
    host->close(matcher->file);
    host->release(host, matcher);
    return status;
}

VfsStatus copies_find(Patcher *patcher)
{
    return patcher_run_jobs(patcher, patcher->packer->item_count, match_item, patcher);
}
