/* A patch's files that are made of extents: some its own bytes, the rest those of a base's file of
 * the same path. The extents are searched where they are stored, so a seek stays cheap. */
#include "reader.h"

#include <string.h>

static VfsStatus read_cell(const Pak *pak, uint64_t number, PakCell *out)
{
    VfsReader reader = {0};
    VfsStatus status =
        number < pak->trailer.cell_count
            ? index_read(pak, pak_cells_position(&pak->trailer) + number * PAK_CELL_BYTES, &reader)
            : index_malformed(pak, "delta");
    out->first = vfs_take_u64(&reader);
    out->second = vfs_take_u64(&reader);
    return status;
}

VfsStatus bases_load(Pak *pak)
{
    size_t count = (size_t)pak->trailer.base_count;
    if (count == 0)
        return VFS_OK;
    if (!(pak->bases = vfs_allocate_zeroed(pak->host, count, sizeof(VfsBase) + PAK_BASE_BYTES + 1)))
        return VFS_ERROR_NO_MEMORY;
    uint8_t *record = (uint8_t *)(pak->bases + count);
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++, record += PAK_BASE_BYTES + 1) {
        for (size_t at = 0; at < PAK_BASE_BYTES && status == VFS_OK; at += PAK_CELL_BYTES) {
            PakCell cell;
            status = read_cell(pak, (i * PAK_BASE_BYTES + at) / PAK_CELL_BYTES, &cell);
            vfs_put_number(vfs_put_number(record + at, cell.first, 8), cell.second, 8);
        }
        memcpy(&pak->bases[i].id, record, sizeof(VfsContentId));
        pak->bases[i].name = (const char *)record + sizeof(VfsContentId);
    }
    return status;
}

/* Never "not found": that would let the base answer with its older file. */
static VfsStatus explain_base(const Pak *pak, VfsStatus status)
{
    if (status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_IS_FOLDER)
        return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "%s changes a file that its base lacks",
                        pak->name);
    return status;
}

VfsStatus delta_read_head(const Pak *pak, const PakEntry *entry, DeltaHead *out)
{
    PakCell own;
    PakCell extents = {0};
    VfsStatus status = read_cell(pak, entry->first, &own);
    if (status == VFS_OK)
        status = read_cell(pak, entry->first + 1, &extents);
    *out = (DeltaHead){own.first, own.second, extents.first, extents.second};
    if (status == VFS_OK &&
        (!index_has_blocks(pak, out->first_block, out->own_bytes) || out->extent_count == 0 ||
         out->extent_count > pak->trailer.cell_count || out->base >= pak->trailer.base_count))
        return index_malformed(pak, "delta");
    return status;
}

VfsStatus delta_open(VfsHandle *file, const char *path, const PakEntry *entry)
{
    const Pak *pak = file->layer->state;
    PakFile *state = file->state;
    DeltaHead head;
    VfsStatus status = delta_read_head(pak, entry, &head);
    if (status != VFS_OK)
        return status;
    state->first_block = head.first_block;
    state->own_bytes = head.own_bytes;
    state->first_extent = entry->first + PAK_DELTA_HEAD_CELLS;
    state->extent_count = head.extent_count;
    VfsLayer *base = pak->bases[head.base].layer;
    if (!base)
        return index_malformed(pak, "delta");
    status = pak->host->open(base, path, VFS_READ, &state->base);
    if (status != VFS_OK)
        return explain_base(pak, status);
    file->is_decrypted = state->base->is_decrypted;
    return VFS_OK;
}

/* Reads from one extent; the core asks again for the rest. */
VfsStatus delta_read(const Pak *pak, PakFile *file, uint64_t offset, void *buffer, size_t size,
                     size_t *got)
{
    PakCell extent = {UINT64_MAX, 0};
    uint64_t end = file->size;
    for (uint64_t low = 0, high = file->extent_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        PakCell cell;
        VfsStatus status = read_cell(pak, file->first_extent + middle, &cell);
        if (status != VFS_OK)
            return status;
        if (cell.first <= offset) {
            extent = cell;
            low = middle + 1;
        } else {
            end = cell.first < end ? cell.first : end;
            high = middle;
        }
    }
    if (extent.first > offset)
        return index_malformed(pak, "delta");
    uint64_t from = (extent.second & ~PAK_FROM_BASE) + (offset - extent.first);
    size = vfs_part_size(end, offset, size);
    VfsStatus status = extent.second & PAK_FROM_BASE
                           ? explain_base(pak, pak->host->read(file->base, from, buffer, size, got))
                           : file_read_own(pak, file, from, buffer, size, got);
    return status == VFS_OK && *got == 0 ? index_malformed(pak, "delta") : status;
}
