/* Sorting numbers, and searching an array of structs that is sorted by an offset. */
#ifndef VFS_SORTED_H
#define VFS_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* How many of the items have a uint64_t at `field_offset` that is at most `value`. */
static inline size_t vfs_sorted_count_up_to(const void *items, size_t count, size_t item_bytes,
                                            size_t field_offset, uint64_t value)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const void *field = (const char *)items + middle * item_bytes + field_offset;
        if (*(const uint64_t *)field <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For qsort and bsearch, on an array of uint64_t. */
static inline int vfs_compare_u64(const void *left_value, const void *right_value)
{
    uint64_t left = *(const uint64_t *)left_value;
    uint64_t right = *(const uint64_t *)right_value;
    return (left > right) - (left < right);
}

#endif
