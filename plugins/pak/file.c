/* Reading a file of a pak. A whole block goes straight into the caller's buffer; one that is read
 * in part is kept for the next read. No byte is returned before its block's checksum has passed. */
#include "planes.h"
#include "reader.h"

#include <inttypes.h>
#include <string.h>

static VfsStatus damaged(const Pak *pak, uint64_t block, const char *how)
{
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "block %" PRIu64 " of %s %s", block, pak->name,
                    how);
}

void file_start(PakFile *file, const Pak *pak, const PakEntry *entry)
{
    file->pak = pak;
    file->size = entry->size;
    file->own_bytes = entry->size;
    file->first_block = entry->first;
}

VfsStatus file_read_stored(const Pak *pak, uint64_t number, const PakBlock *block, uint8_t *out)
{
    VfsStatus status = pak_read_bytes(pak, block->offset, out, block->stored_bytes);
    if (status == VFS_OK && pak_checksum(out, block->stored_bytes) != block->checksum)
        return damaged(pak, number, "fails its checksum");
    return status;
}

static VfsStatus decode(const Pak *pak, uint64_t number, const PakBlock *block, uint8_t *out,
                        size_t raw_bytes)
{
    CodecPool *pool = pak->codecs[block->codec - 1];
    Decoder *decoder = NULL;
    VfsStatus status = decoder_borrow(pool, (size_t)pak->trailer.block_bytes, &decoder);
    if (status != VFS_OK)
        return status;
    bool in_planes = block->layout == PAK_LAYOUT_PLANES;
    if ((status = file_read_stored(pak, number, block, decoder->stored)) == VFS_OK) {
        status = decoder->codec->decompress(decoder->context, decoder->stored, block->stored_bytes,
                                            in_planes ? decoder->planes : out, raw_bytes);
        if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY)
            status = damaged(pak, number, "cannot be decompressed");
    }
    if (status == VFS_OK && in_planes)
        planes_join(decoder->planes, raw_bytes, out);
    decoder_return(pool, decoder);
    return status;
}

static VfsStatus read_block(const Pak *pak, uint64_t number, uint8_t *out, size_t raw_bytes)
{
    PakBlock block;
    VfsStatus status = index_block(pak, number, &block);
    if (status != VFS_OK)
        return status;
    if (block.codec ? block.stored_bytes >= raw_bytes : block.stored_bytes != raw_bytes)
        return damaged(pak, number, "has the wrong size");
    return block.codec ? decode(pak, number, &block, out, raw_bytes)
                       : file_read_stored(pak, number, &block, out);
}

/* A thread that finds the cache in use does not wait: it decodes into memory of its own. */
static VfsStatus read_part(const Pak *pak, PakFile *file, uint64_t number, size_t raw_bytes,
                           size_t start, void *out, size_t size)
{
    bool owns_cache = !atomic_exchange(&file->cache_is_busy, true);
    PakFile spare = {0};
    PakFile *holder = owns_cache ? file : &spare;
    if (!holder->cache)
        holder->cache = vfs_allocate(
            pak->host, vfs_part_size(file->own_bytes, 0, (size_t)pak->trailer.block_bytes));

    VfsStatus status = holder->cache ? VFS_OK : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK && holder->cached_block != number + 1)
        status = read_block(pak, number, holder->cache, raw_bytes);
    holder->cached_block = status == VFS_OK ? number + 1 : 0;
    if (status == VFS_OK)
        memcpy(out, holder->cache + start, size);

    if (owns_cache)
        atomic_store(&file->cache_is_busy, false);
    else
        pak->host->release(pak->host, spare.cache);
    return status;
}

/* Reads from one block; the core asks again for the rest. */
VfsStatus file_read_own(PakFile *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const Pak *pak = file->pak;
    if (offset >= file->own_bytes)
        return VFS_OK;
    size_t block_bytes = (size_t)pak->trailer.block_bytes;
    size_t start = (size_t)(offset % block_bytes);
    size_t raw_bytes = vfs_part_size(file->own_bytes, offset - start, block_bytes);
    uint64_t number = file->first_block + offset / block_bytes;
    *got = vfs_part_size(raw_bytes, start, size);
    return *got == raw_bytes ? read_block(pak, number, buffer, raw_bytes)
                             : read_part(pak, file, number, raw_bytes, start, buffer, *got);
}

VfsStatus file_extent(const Pak *pak, uint64_t first_block, uint64_t offset, uint64_t size,
                      VfsExtent *out)
{
    uint64_t first_number = first_block + offset / pak->trailer.block_bytes;
    uint64_t last_number = first_block + (offset + size - 1) / pak->trailer.block_bytes;
    PakBlock first = {0};
    VfsStatus status = index_block(pak, first_number, &first);
    PakBlock last = first;
    if (status == VFS_OK && last_number != first_number)
        status = index_block(pak, last_number, &last);
    if (status == VFS_OK && last.offset < first.offset)
        return index_malformed(pak, "order of blocks");
    *out = (VfsExtent){pak->origin + first.offset, last.offset + last.stored_bytes - first.offset};
    return status;
}

void file_expect_own(const PakFile *file, uint64_t offset, uint64_t size)
{
    const Pak *pak = file->pak;
    if (offset >= file->own_bytes || size == 0)
        return;
    if (size > file->own_bytes - offset)
        size = file->own_bytes - offset;
    VfsExtent extent = {0};
    if (file_extent(pak, file->first_block, offset, size, &extent) == VFS_OK)
        pak->host->expect(pak->container, extent.offset, extent.size);
}

VfsStatus pak_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const Pak *pak = file->layer->state;
    PakFile *state = file->state;
    if (pak->v1)
        return v1_read(pak->v1, state->v1, offset, buffer, size, got);
    if (offset >= state->size)
        return VFS_OK;
    if (state->base)
        return delta_read(state, offset, buffer, size, got);
    VfsStatus status = file_read_own(state, offset, buffer, size, got);
    if (status == VFS_OK && file->layer->is_being_verified && pak->container->is_remote)
        verify_in_passing(file->layer->state,
                          state->first_block + offset / pak->trailer.block_bytes);
    return status;
}

/* Sets `*out` to where a file lies in the container, if all its blocks are there as they are. */
static VfsStatus find_stored(const Pak *pak, const PakFile *file, uint64_t *out)
{
    uint64_t block_bytes = pak->trailer.block_bytes;
    for (uint64_t at = 0, number = file->first_block; at < file->size; at += block_bytes) {
        PakBlock block = {0};
        VfsStatus status = file->base ? VFS_OK : index_block(pak, number++, &block);
        if (status != VFS_OK)
            return status;
        if (at == 0)
            *out = pak->origin + block.offset;
        if (file->base || block.codec || pak->origin + block.offset != *out + at)
            return vfs_fail(pak->host, VFS_ERROR_UNSUPPORTED,
                            "it is compressed in %s, so it cannot be mapped", pak->name);
    }
    return VFS_OK;
}

static VfsStatus check_in_place(const Pak *pak, const PakFile *file, const uint8_t *bytes)
{
    size_t block_bytes = (size_t)pak->trailer.block_bytes;
    for (uint64_t at = 0, number = file->first_block; at < file->size; at += block_bytes) {
        PakBlock block;
        VfsStatus status = index_block(pak, number, &block);
        if (status != VFS_OK)
            return status;
        if (pak_checksum(bytes + at, vfs_part_size(file->size, at, block_bytes)) != block.checksum)
            return damaged(pak, number, "fails its checksum");
        number++;
    }
    return VFS_OK;
}

VfsStatus pak_map(VfsHandle *file, const void **out)
{
    const Pak *pak = file->layer->state;
    const PakFile *state = file->state;
    uint64_t offset = state->v1.offset;
    VfsStatus status = pak->v1 ? VFS_OK : find_stored(pak, state, &offset);
    if (status == VFS_OK)
        status = vfs_map_part(pak->container, offset, pak->v1 ? state->v1.size : state->size, out);
    return status == VFS_OK && !pak->v1 ? check_in_place(pak, state, *out) : status;
}
