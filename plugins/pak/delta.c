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

/* Never "not found": that would let the base answer with its older file. */
static VfsStatus find_in_base(const Pak *patch, const Pak *base, const char *path, PakEntry *out)
{
    VfsStatus status = index_find(base, path, out);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    if (status == VFS_OK && pak_public_kind(out->kind) == VFS_KIND_FILE)
        return VFS_OK;
    return vfs_fail(patch->host, VFS_ERROR_DAMAGED, "%s changes a file that its base lacks",
                    patch->name);
}

/* `*entry` is the delta's, and becomes that of its base's file. */
static VfsStatus link_base(const VfsPlugin *plugin, PakFile *delta, const char *path,
                           PakEntry *entry)
{
    const Pak *pak = delta->pak;
    DeltaHead head;
    VfsStatus status = delta_read_head(pak, entry, &head);
    if (status != VFS_OK)
        return status;
    delta->first_block = head.first_block;
    delta->own_bytes = head.own_bytes;
    delta->first_extent = entry->first + PAK_DELTA_HEAD_CELLS;
    delta->extent_count = head.extent_count;

    const VfsLayer *layer = pak->bases[head.base].layer;
    const Pak *base = layer && layer->plugin == plugin ? layer->state : NULL;
    if (!base || base->v1)
        return index_malformed(pak, "delta");
    status = find_in_base(pak, base, path, entry);
    if (status != VFS_OK)
        return status;
    delta->base = vfs_allocate_zeroed(pak->host, 1, sizeof(PakFile));
    if (!delta->base)
        return VFS_ERROR_NO_MEMORY;
    file_start(delta->base, base, entry);
    return VFS_OK;
}

VfsStatus delta_open(VfsHandle *file, const char *path, PakEntry entry)
{
    for (PakFile *link = file->state; entry.kind == PAK_KIND_DELTA; link = link->base) {
        VfsStatus status = link_base(file->layer->plugin, link, path, &entry);
        if (status != VFS_OK)
            return status;
        file->is_decrypted |= link->base->pak->container->is_decrypted;
    }
    return VFS_OK;
}

/* Moves `*range` to where its first bytes are kept, and cuts it at the end of their extent. */
static VfsStatus follow_extent(const PakFile *file, VfsExtent *range, bool *is_in_base)
{
    PakCell extent = {UINT64_MAX, 0};
    uint64_t end = file->size;
    for (uint64_t low = 0, high = file->extent_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        PakCell cell;
        VfsStatus status = read_cell(file->pak, file->first_extent + middle, &cell);
        if (status != VFS_OK)
            return status;
        if (cell.first <= range->offset) {
            extent = cell;
            low = middle + 1;
        } else {
            end = cell.first < end ? cell.first : end;
            high = middle;
        }
    }
    if (extent.first > range->offset || range->offset >= end)
        return index_malformed(file->pak, "delta");
    range->size = vfs_part_size(end, range->offset, (size_t)range->size);
    range->offset = (extent.second & ~PAK_FROM_BASE) + (range->offset - extent.first);
    *is_in_base = extent.second & PAK_FROM_BASE;
    return VFS_OK;
}

/* Reads from one extent; the core asks again for the rest. */
VfsStatus delta_read(PakFile *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const Pak *patch = file->pak;
    VfsExtent range = {offset, size};
    while (file->base) {
        bool is_in_base = false;
        VfsStatus status = follow_extent(file, &range, &is_in_base);
        if (status != VFS_OK)
            return status;
        if (!is_in_base)
            break;
        file = file->base;
    }

    size = (size_t)range.size;
    if (file->pak->container->is_remote && size > file->pak->trailer.block_bytes)
        file_expect_own(file, range.offset, size);
    for (*got = 0; *got < size;) {
        size_t part = 0;
        VfsStatus status =
            file_read_own(file, range.offset + *got, (uint8_t *)buffer + *got, size - *got, &part);
        if (status != VFS_OK)
            return status;
        if (part == 0)
            return index_malformed(patch, "delta");
        *got += part;
    }
    return VFS_OK;
}
