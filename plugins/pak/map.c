/* Gives a file in place, if all its blocks lie in the container as they are, one after another. */
#include "patch/patch.h"

static bool is_whole_and_plain(const Piece *piece)
{
    const Coding *coding = &piece->coding;
    return piece->size == coding->raw_bytes && coding->block.stored_bytes == coding->raw_bytes &&
           coding->block.codec == 0 && coding->block.layout == PAK_LAYOUT_PLAIN;
}

/* With NULL `bytes`, finds `*first`. Otherwise checks the mapped bytes. */
static VfsStatus visit_blocks(const Content *content, const uint8_t *bytes, Piece *first)
{
    Piece piece = {0};
    for (uint64_t at = 0; at < content->entry.size; at += piece.size) {
        VfsStatus status = trace(content, at, content->entry.size - at, &piece);
        if (status != VFS_OK)
            return status;
        if (at == 0)
            *first = piece;
        const PakBlock *block = &piece.coding.block;
        uint64_t start = first->coding.block.offset;
        if (!is_whole_and_plain(&piece) || piece.pak != first->pak || block->offset != start + at ||
            start % PAK_FILE_ALIGNMENT != 0)
            return vfs_fail(content->pak->host, VFS_ERROR_UNSUPPORTED,
                            "it is compressed in %s, so it cannot be mapped", content->pak->name);
        status = bytes ? block_check_stored(piece.pak, block, bytes + at) : VFS_OK;
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus pak_map(VfsHandle *file, const void **out)
{
    const Pak *pak = file->layer->state;
    const PakFile *state = file->state;
    if (pak->v1)
        return vfs_map_part(pak->container, state->v1.offset, state->v1.size, out);
    Piece first = {.pak = pak};
    VfsStatus status = visit_blocks(&state->content, NULL, &first);
    if (status != VFS_OK)
        return status;
    status = vfs_map_part(first.pak->container, first.pak->origin + first.coding.block.offset,
                          state->content.entry.size, out);
    return status == VFS_OK ? visit_blocks(&state->content, *out, &first) : status;
}
