/* Reading a file of a pak. A whole block goes straight into the caller's buffer; one that is read
 * in part is kept for the next read. A patch's deltas are left to patch/. */
#include "patch/patch.h"

#include <string.h>

VfsStatus content_coding(const Content *content, uint64_t offset, Coding *out)
{
    size_t block_bytes = (size_t)content->pak->trailer.block_bytes;
    uint64_t number = offset / block_bytes;
    PakBlock block;
    VfsStatus status = index_file_block(content->pak, content->entry.first, number, &block);
    *out = coding_of(block, vfs_part_size(content->entry.size, number * block_bytes, block_bytes));
    return status;
}

VfsStatus content_extent(const Content *content, uint64_t offset, uint64_t size, VfsExtent *out)
{
    const Pak *pak = content->pak;
    uint64_t first_number = offset / pak->trailer.block_bytes;
    uint64_t last_number = (offset + size - 1) / pak->trailer.block_bytes;
    PakBlock first = {0};
    VfsStatus status = index_file_block(pak, content->entry.first, first_number, &first);
    PakBlock last = first;
    if (status == VFS_OK && last_number != first_number)
        status = index_file_block(pak, content->entry.first, last_number, &last);
    if (status == VFS_OK && last.offset < first.offset)
        return index_malformed(pak, "order of blocks");
    *out = (VfsExtent){pak->origin + first.offset, last.offset + last.stored_bytes - first.offset};
    return status;
}

void content_expect(const Content *content, uint64_t offset, uint64_t size)
{
    const Pak *pak = content->pak;
    if (offset >= content->entry.size || size == 0)
        return;
    if (size > content->entry.size - offset)
        size = content->entry.size - offset;
    VfsExtent extent = {0};
    if (content->entry.kind == PAK_KIND_DELTA)
        trace_expect(content, offset, size);
    else if (content_extent(content, offset, size, &extent) == VFS_OK)
        pak->host->expect(pak->container, extent.offset, extent.size);
}

static VfsStatus read_block(VfsHandle *handle, uint64_t offset, uint8_t *out)
{
    const Content *content = &((const PakFile *)handle->state)->content;
    Coding coding;
    VfsStatus status = content_coding(content, offset, &coding);
    if (status != VFS_OK)
        return status;
    if (handle->layer->is_being_verified && content->pak->container->is_remote)
        verify_in_passing(handle->layer->state, &coding.block);
    return block_read(content->pak, &coding, out);
}

/* A thread that finds the cache in use does not wait: it decodes into memory of its own. */
static VfsStatus read_part(VfsHandle *handle, uint64_t offset, void *out, size_t size)
{
    PakFile *file = handle->state;
    size_t block_bytes = (size_t)file->content.pak->trailer.block_bytes;
    uint64_t tag = offset / block_bytes + 1;
    bool owns_cache = !atomic_exchange(&file->cache_is_busy, true);
    PakFile spare = {0};
    PakFile *holder = owns_cache ? file : &spare;
    if (!holder->cache)
        holder->cache =
            vfs_allocate(handle->host, vfs_part_size(file->content.entry.size, 0, block_bytes));

    VfsStatus status = holder->cache ? VFS_OK : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK && holder->cached_block != tag)
        status = read_block(handle, offset, holder->cache);
    holder->cached_block = status == VFS_OK ? tag : 0;
    if (status == VFS_OK)
        memcpy(out, holder->cache + offset % block_bytes, size);

    if (owns_cache)
        atomic_store(&file->cache_is_busy, false);
    else
        handle->host->release(handle->host, spare.cache);
    return status;
}

/* Reads from one block; the core asks again for the rest. */
VfsStatus pak_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const Pak *pak = file->layer->state;
    const PakFile *state = file->state;
    if (pak->v1)
        return v1_read(pak->v1, state->v1, offset, buffer, size, got);
    const Content *content = &state->content;
    if (offset >= content->entry.size)
        return VFS_OK;
    if (content->entry.kind == PAK_KIND_DELTA) {
        *got = vfs_part_size(content->entry.size, offset, size);
        return content_read(content, offset, buffer, *got);
    }
    size_t block_bytes = (size_t)content->pak->trailer.block_bytes;
    size_t start = (size_t)(offset % block_bytes);
    size_t raw_bytes = vfs_part_size(content->entry.size, offset - start, block_bytes);
    *got = vfs_part_size(raw_bytes, start, size);
    if (*got == raw_bytes)
        return read_block(file, offset, buffer);
    return read_part(file, offset, buffer, *got);
}
