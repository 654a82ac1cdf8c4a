/* Follows a file's extents down a chain of patches to the blocks that hold its bytes. A chain can
 * be too long for a call at each link to fit a small stack, so these are loops. */
#include "patch.h"
#include "vfs_sorted.h"

/* Each costs a search, so a read of very many is announced only in part. */
#define MOST_EXPECTED_PIECES 4096

const Pak *patch_base(const Pak *patch, size_t number)
{
    const VfsLayer *layer = patch->bases[number].layer;
    const Pak *base = layer && layer->plugin == patch->plugin ? layer->state : NULL;
    return base && !base->v1 ? base : NULL;
}

/* A patch names either one base, which leads on to its own, or else all of them. */
VfsStatus patch_each_base(const Pak *patch, BaseFunction *visit, void *context)
{
    for (;;) {
        size_t count = (size_t)patch->trailer.base_count;
        const Pak *base = NULL;
        for (size_t i = count; i-- > 0;) {
            base = patch_base(patch, i);
            if (!base)
                return vfs_fail(patch->host, VFS_ERROR_CONFIG,
                                "%s cannot be read without its base %s", patch->name,
                                patch->bases[i].name);
            VfsStatus status = visit(base, context);
            if (status != VFS_ERROR_NOT_FOUND)
                return status;
        }
        if (count != 1)
            return VFS_ERROR_NOT_FOUND;
        patch = base;
    }
}

VfsStatus patch_check_old_file(const Pak *patch, VfsStatus found, const PakEntry *entry)
{
    if (found != VFS_OK && found != VFS_ERROR_NOT_FOUND)
        return found;
    if (found == VFS_OK && pak_public_kind(entry->kind) == VFS_KIND_FILE)
        return VFS_OK;
    return vfs_fail(patch->host, VFS_ERROR_DAMAGED, "%s builds on a file that its base lacks",
                    patch->name);
}

typedef struct OldSearch {
    uint64_t key;
    Content *found;
} OldSearch;

static VfsStatus search_base(const Pak *base, void *context)
{
    const OldSearch *search = context;
    search->found->pak = base;
    return index_find_key(base, search->key, &search->found->entry);
}

VfsStatus patch_find_old(const Pak *patch, uint64_t key, Content *out)
{
    VfsStatus status = patch_each_base(patch, search_base, &(OldSearch){key, out});
    return patch_check_old_file(patch, status, &out->entry);
}

VfsStatus trace_whole(Content *content)
{
    while (content->pak->patch) {
        const Patch *patch = content->pak->patch;
        const PatchEntry *file = &patch->entries[content->entry.first];
        if (file->extent_count != 1)
            break;
        const PatchExtent *extent = &patch->extents[file->first_extent];
        if (extent->is_own || extent->from != 0)
            break;
        Content old = {0};
        VfsStatus status = patch_find_old(content->pak, extent->key, &old);
        if (status != VFS_OK || old.entry.size != content->entry.size)
            return status;
        *content = old;
    }
    return VFS_OK;
}

static void cut_piece(Piece *piece, size_t start, uint64_t size)
{
    piece->start = start;
    piece->size = vfs_part_size(size, 0, piece->coding.raw_bytes - start);
}

const Segment *patch_segment_at(const Patch *patch, uint64_t own_offset)
{
    size_t count = vfs_sorted_count_up_to(patch->segments, patch->segment_count, sizeof(Segment),
                                          offsetof(Segment, start), own_offset);
    return &patch->segments[count - 1];
}

/* Finds the extent that holds the start of `*range`, moves the range there and cuts it. */
static const PatchExtent *enter_extent(const Content *content, VfsExtent *range)
{
    const Patch *patch = content->pak->patch;
    const PatchEntry *file = &patch->entries[content->entry.first];
    const PatchExtent *extents = patch->extents + file->first_extent;
    size_t count = vfs_sorted_count_up_to(extents, file->extent_count, sizeof *extents,
                                          offsetof(PatchExtent, start), range->offset);
    const PatchExtent *extent = &extents[count - 1];
    uint64_t end = count < file->extent_count ? extents[count].start : content->entry.size;
    if (range->size > end - range->offset)
        range->size = end - range->offset;
    range->offset = extent->from + (range->offset - extent->start);
    return extent;
}

VfsStatus trace(const Content *content, uint64_t offset, uint64_t size, Piece *out)
{
    Content link = *content;
    VfsExtent range = {offset, size};
    const Pak *referrer = link.pak;
    while (range.offset < link.entry.size) {
        const Pak *pak = link.pak;
        *out = (Piece){.pak = pak};
        if (link.entry.kind == PAK_KIND_FILE) {
            VfsStatus status = content_coding(&link, range.offset, &out->coding);
            cut_piece(out, (size_t)(range.offset % pak->trailer.block_bytes), range.size);
            return status;
        }
        const PatchExtent *extent = pak->patch ? enter_extent(&link, &range) : NULL;
        if (extent && extent->is_own) {
            out->segment = patch_segment_at(pak->patch, range.offset);
            out->coding = out->segment->coding;
            cut_piece(out, (size_t)(range.offset - out->segment->start), range.size);
            return VFS_OK;
        }
        VfsStatus status =
            extent ? patch_find_old(pak, extent->key, &link) : version_2_follow(&link, &range);
        if (status != VFS_OK)
            return status;
        referrer = pak;
    }
    return index_malformed(referrer, "delta");
}

static void announce(const Pak *pak, VfsExtent stored)
{
    if (stored.size > 0)
        pak->host->expect(pak->container, pak->origin + stored.offset, stored.size);
}

/* Neighbouring blocks are announced together. */
void trace_expect(const Content *content, uint64_t offset, uint64_t size)
{
    const Pak *pak = content->pak;
    VfsExtent run = {0};
    for (size_t count = 0; size > 0 && count < MOST_EXPECTED_PIECES; count++) {
        Piece piece;
        if (trace(content, offset, size, &piece) != VFS_OK)
            break;
        const PakBlock *block = &piece.coding.block;
        if (piece.pak != pak || block->offset < run.offset ||
            block->offset > run.offset + run.size) {
            announce(pak, run);
            pak = piece.pak;
            run = (VfsExtent){block->offset, 0};
        }
        if (block->offset + block->stored_bytes > run.offset + run.size)
            run.size = block->offset + block->stored_bytes - run.offset;
        offset += piece.size;
        size -= piece.size;
    }
    announce(pak, run);
}

VfsStatus trace_own_extent(const Content *content, VfsExtent *out)
{
    const Patch *patch = content->pak->patch;
    if (!patch)
        return VFS_ERROR_NOT_FOUND;
    const PatchEntry *file = &patch->entries[content->entry.first];
    if (file->extent_count != 1 || !patch->extents[file->first_extent].is_own)
        return VFS_ERROR_NOT_FOUND;
    uint64_t from = patch->extents[file->first_extent].from;
    const PakBlock *first = &patch_segment_at(patch, from)->coding.block;
    const PakBlock *last = &patch_segment_at(patch, from + content->entry.size - 1)->coding.block;
    out->offset = content->pak->origin + first->offset;
    out->size = last->offset + last->stored_bytes - first->offset;
    return VFS_OK;
}
