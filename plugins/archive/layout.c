/* Where in a tar or an ISO each file's bytes lie. */
#include "contents.h"
#include "vfs_sorted.h"

VfsStatus layout_add(Contents *contents, Item *item, Piece piece)
{
    if (item->piece_count == 0)
        item->first = contents->piece_count;
    Piece *last = item->piece_count > 0 ? &contents->pieces[contents->piece_count - 1] : NULL;
    if (piece.size == 0)
        return VFS_OK;
    if (last && last->offset + last->size == piece.offset &&
        last->source_offset + last->size == piece.source_offset) {
        last->size += piece.size;
        return VFS_OK;
    }
    if (!VFS_RESERVE(contents->host, contents->pieces, contents->piece_capacity,
                     contents->piece_count + 1))
        return VFS_ERROR_NO_MEMORY;
    contents->pieces[contents->piece_count++] = piece;
    item->piece_count++;
    return VFS_OK;
}

Piece layout_part(const Contents *contents, const Item *item, uint64_t offset)
{
    if (item->piece_count == 0)
        return (Piece){offset, item->size - offset, LAYOUT_HOLE};
    const Piece *pieces = &contents->pieces[item->first];
    size_t next = vfs_sorted_count_up_to(pieces, item->piece_count, sizeof(Piece),
                                         offsetof(Piece, offset), offset);
    if (next > 0) {
        Piece piece = pieces[next - 1];
        uint64_t passed = offset - piece.offset;
        if (passed < piece.size)
            return (Piece){offset, piece.size - passed, piece.source_offset + passed};
    }
    uint64_t hole_end = next < item->piece_count ? pieces[next].offset : item->size;
    return (Piece){offset, hole_end - offset, LAYOUT_HOLE};
}
