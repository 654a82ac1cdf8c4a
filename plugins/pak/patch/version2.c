/* The deltas of a version 2 patch. Their extents are cells of the index, and name either the file
 * of the same path in one base, or own bytes that are stored as a file's are. */
#include "patch.h"

#define HEAD_CELLS 2
#define FROM_BASE ((uint64_t)1 << 63) /* in an extent's second number */

VfsStatus version_2_read_head(const Content *delta, DeltaHead *out)
{
    const Pak *pak = delta->pak;
    PakCell own;
    PakCell extents = {0};
    VfsStatus status = index_cell(pak, delta->entry.first, &own);
    if (status == VFS_OK)
        status = index_cell(pak, delta->entry.first + 1, &extents);
    PakEntry own_entry = {.first = own.first, .size = own.second, .kind = PAK_KIND_FILE};
    *out = (DeltaHead){{pak, own_entry}, extents.first, extents.second};
    if (status != VFS_OK)
        return status;
    if (!index_has_blocks(pak, own.first, own.second) || out->extent_count == 0 ||
        out->extent_count > pak->trailer.cell_count || out->base >= pak->trailer.base_count)
        return index_malformed(pak, "delta");
    return VFS_OK;
}

/* Finds the extent that holds `offset`, and where it ends. */
static VfsStatus find_extent(const Content *delta, uint64_t count, uint64_t offset, PakCell *out,
                             uint64_t *end)
{
    *out = (PakCell){UINT64_MAX, 0};
    *end = delta->entry.size;
    for (uint64_t low = 0, high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        PakCell cell;
        VfsStatus status = index_cell(delta->pak, delta->entry.first + HEAD_CELLS + middle, &cell);
        if (status != VFS_OK)
            return status;
        if (cell.first <= offset) {
            *out = cell;
            low = middle + 1;
        } else {
            *end = cell.first < *end ? cell.first : *end;
            high = middle;
        }
    }
    if (out->first > offset || offset >= *end)
        return index_malformed(delta->pak, "delta");
    return VFS_OK;
}

VfsStatus version_2_follow(Content *content, VfsExtent *range)
{
    const Pak *patch = content->pak;
    DeltaHead head;
    PakCell extent = {0};
    uint64_t end = 0;
    VfsStatus status = version_2_read_head(content, &head);
    if (status == VFS_OK)
        status = find_extent(content, head.extent_count, range->offset, &extent, &end);
    if (status != VFS_OK)
        return status;
    if (range->size > end - range->offset)
        range->size = end - range->offset;
    range->offset = (extent.second & ~FROM_BASE) + (range->offset - extent.first);
    if (!(extent.second & FROM_BASE)) {
        *content = head.own;
        return VFS_OK;
    }
    content->pak = patch_base(patch, (size_t)head.base);
    if (!content->pak)
        return index_malformed(patch, "delta");
    status = index_find_hash(content->pak, content->entry.hash, &content->entry);
    return patch_check_old_file(patch, status, &content->entry);
}
