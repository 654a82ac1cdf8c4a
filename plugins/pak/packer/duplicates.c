/* Finds files with equal bytes. Only those that share a size are hashed, and those that also share
 * a hash are compared in full: XXH3 is quick, but collisions can be made on purpose. */
#include "packer.h"
#include "vfs_sorted.h"

#include <stdlib.h>
#include <string.h>

/* Between two such amounts of reading, the caller gets a chance to cancel. */
#define ROUND_BYTES ((uint64_t)256 << 20)
/* Opening a small file costs more than keeping it until it is written. */
#define MAX_HELD_BYTES ((size_t)16 << 20)

typedef struct Candidate {
    uint64_t size;
    uint64_t hash;
    uint32_t item;
    uint32_t twin; /* the earliest item that looks the same, or 0 */
    uint16_t method;
} Candidate;

typedef struct Round {
    Packer *packer;
    Candidate *candidates;
} Round;

/* Equal files under different rules are stored apart, each as its rule asks. */
static int compare_looks(const Candidate *left, const Candidate *right)
{
    int order = vfs_compare_u64(&left->size, &right->size);
    order = order ? order : left->method - right->method;
    return order ? order : vfs_compare_u64(&left->hash, &right->hash);
}

/* The order of the scan, in which a source is quickest to read. */
static int compare_items(const void *left_value, const void *right_value)
{
    const Candidate *left = left_value;
    const Candidate *right = right_value;
    return (left->item > right->item) - (left->item < right->item);
}

static int compare_candidates(const void *left_value, const void *right_value)
{
    int order = compare_looks(left_value, right_value);
    return order ? order : compare_items(left_value, right_value);
}

/* Keeps those that look like another, and returns how many that is. */
static size_t keep_look_alikes(Candidate *candidates, size_t count)
{
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t earliest = candidates[first].item;
        while (end < count && compare_looks(&candidates[first], &candidates[end]) == 0)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            candidates[kept] = candidates[i];
            candidates[kept++].twin = i == first ? 0 : earliest;
        }
    }
    return kept;
}

/* The candidates are in order of size, so the room goes to the smallest. */
static VfsStatus make_room_to_hold(Packer *packer, const Candidate *candidates, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = candidates[i].size;
        if (size > packer->options.block_bytes || size > MAX_HELD_BYTES - bytes)
            break;
        packer->items[candidates[i].item].held = (uint32_t)bytes + 1;
        bytes += (size_t)size;
    }
    if (bytes == 0)
        return VFS_OK;
    packer->held_bytes = vfs_allocate(packer->host, bytes);
    return packer->held_bytes ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus hash_file(void *context, size_t index, unsigned worker)
{
    const Round *round = context;
    const Packer *packer = round->packer;
    Candidate *candidate = &round->candidates[index];
    uint8_t *held = held_bytes_of(packer, candidate->item);
    uint8_t *buffer = held ? held : packer->workers[worker].first_buffer;
    VfsHandle *file = NULL;
    VfsStatus status = source_open(packer, candidate->item, &file);
    for (uint64_t offset = 0; offset < candidate->size && status == VFS_OK;
         offset += packer->options.block_bytes) {
        size_t size = vfs_part_size(candidate->size, offset, packer->options.block_bytes);
        if ((status = source_read(packer, candidate->item, file, offset, buffer, size)) == VFS_OK)
            candidate->hash = candidate->hash * 31 + pak_checksum(buffer, size);
    }
    packer->host->close(file);
    return status;
}

static VfsStatus compare_with_twin(void *context, size_t index, unsigned worker)
{
    const Round *round = context;
    Packer *packer = round->packer;
    const Candidate *candidate = &round->candidates[index];
    if (candidate->twin == 0)
        return VFS_OK;
    uint8_t *ours = packer->workers[worker].first_buffer;
    uint8_t *theirs = packer->workers[worker].second_buffer;
    VfsHandle *file = NULL;
    VfsHandle *twin = NULL;
    VfsStatus status = source_open(packer, candidate->item, &file);
    if (status == VFS_OK)
        status = source_open(packer, candidate->twin, &twin);
    bool equal = status == VFS_OK;
    for (uint64_t offset = 0; offset < candidate->size && equal;
         offset += packer->options.block_bytes) {
        size_t size = vfs_part_size(candidate->size, offset, packer->options.block_bytes);
        if ((status = source_read(packer, candidate->item, file, offset, ours, size)) == VFS_OK)
            status = source_read(packer, candidate->twin, twin, offset, theirs, size);
        equal = status == VFS_OK && memcmp(ours, theirs, size) == 0;
    }
    if (equal)
        packer->items[candidate->item].original = candidate->twin;
    packer->host->close(file);
    packer->host->close(twin);
    return status;
}

static VfsStatus run_rounds(Packer *packer, Candidate *candidates, size_t count,
                            VfsJobFunction *job)
{
    VfsStatus status = VFS_OK;
    for (size_t first = 0, end = 0; first < count && status == VFS_OK; first = end) {
        for (uint64_t bytes = 0;
             end < count && (bytes < ROUND_BYTES || end - first < packer->options.threads); end++)
            bytes += candidates[end].size;
        Round round = {packer, candidates + first};
        status =
            packer->host->run_jobs(packer->host, packer->options.threads, end - first, job, &round);
        if (status == VFS_OK)
            status = packer_report_progress(packer);
    }
    return status;
}

VfsStatus find_duplicates(Packer *packer)
{
    Candidate *candidates =
        vfs_allocate_zeroed(packer->host, packer->item_count, sizeof *candidates);
    if (!candidates)
        return VFS_ERROR_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        if (!item->is_folder && item->fate == FATE_PACK && item->size > 0)
            candidates[count++] =
                (Candidate){.size = item->size, .item = (uint32_t)i, .method = item->method};
    }
    count = keep_look_alikes(candidates, count);
    /* A patch reads its files in its own way. */
    VfsStatus status = is_patch(packer) ? VFS_OK : make_room_to_hold(packer, candidates, count);
    qsort(candidates, count, sizeof *candidates, compare_items);
    if (status == VFS_OK)
        status = run_rounds(packer, candidates, count, hash_file);
    if (status == VFS_OK)
        status =
            run_rounds(packer, candidates, keep_look_alikes(candidates, count), compare_with_twin);
    packer->host->release(packer->host, candidates);
    for (Item *item = packer->items; item < packer->items + packer->item_count; item++) {
        if (item->original == 0)
            continue;
        item->was_read_twice = true;
        packer->items[item->original].was_read_twice = true;
        packer->summary.duplicate_files++;
    }
    return status;
}
