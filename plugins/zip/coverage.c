/* Which parts of a file have been read, each with its CRC. When they meet, their CRCs are joined,
 * so the check is of the very bytes that were handed out, and nothing is read twice for it. */
#include "crc.h"
#include "vfs_sorted.h"

#define MOST_RANGES 4096 /* which bounds the cost of inserting one */

static size_t first_reaching(const Coverage *coverage, uint64_t offset)
{
    if (offset == 0)
        return 0;
    return vfs_sorted_count_up_to(coverage->ranges, coverage->count, sizeof(CoveredRange),
                                  offsetof(CoveredRange, end), offset - 1);
}

static VfsStatus insert_empty(Coverage *coverage, const VfsHost *host, size_t index,
                              uint64_t offset)
{
    if (!VFS_RESERVE(host, coverage->ranges, coverage->capacity, coverage->count + 1))
        return VFS_ERROR_NO_MEMORY;
    CoveredRange *ranges = coverage->ranges;
    memmove(ranges + index + 1, ranges + index, (coverage->count++ - index) * sizeof *ranges);
    ranges[index] = (CoveredRange){.start = offset, .end = offset};
    return VFS_OK;
}

/* Grows a range that reaches `offset` over the bytes, and over the ranges that it meets. */
static void extend(Coverage *coverage, CoveredRange *range, CrcFunction *update, uint64_t offset,
                   const uint8_t *bytes, size_t size)
{
    const CoveredRange *end = coverage->ranges + coverage->count;
    const CoveredRange *next = range + 1;
    for (; range->end < offset + size; next++) {
        bool meets = next < end && next->start <= offset + size;
        size_t new_bytes = (size_t)((meets ? next->start : offset + size) - range->end);
        range->crc = update(range->crc, bytes + (range->end - offset), new_bytes);
        range->end += new_bytes;
        coverage->counted_bytes += new_bytes;
        if (!meets)
            break;
        range->crc = crc_join(range->crc, next->crc, next->end - next->start);
        range->end = next->end;
    }
    if (next > range + 1)
        memmove(range + 1, next, (size_t)(end - next) * sizeof *next);
    coverage->count -= (size_t)(next - (range + 1));
}

VfsStatus coverage_add(Coverage *coverage, const VfsHost *host, CrcFunction *update,
                       uint64_t offset, const uint8_t *bytes, size_t size)
{
    size_t index = first_reaching(coverage, offset);
    bool is_apart = index == coverage->count || coverage->ranges[index].start > offset;
    if (is_apart && coverage->count >= MOST_RANGES && offset > 0) {
        coverage->counted_bytes += size;
        return VFS_OK;
    }
    VfsStatus status = is_apart ? insert_empty(coverage, host, index, offset) : VFS_OK;
    if (status == VFS_OK)
        extend(coverage, &coverage->ranges[index], update, offset, bytes, size);
    return status;
}

VfsExtent coverage_first_gap(const Coverage *coverage, uint64_t file_bytes)
{
    size_t next = coverage->count > 0 && coverage->ranges[0].start == 0;
    uint64_t start = next ? coverage->ranges[0].end : 0;
    uint64_t end = next < coverage->count ? coverage->ranges[next].start : file_bytes;
    return (VfsExtent){start, end - start};
}
