/* Where in a tar or an ISO each file's bytes lie. */
#include "contents.h"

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
    Piece *pieces =
        contents->host->reserve(contents->host, contents->pieces, &contents->piece_capacity,
                                contents->piece_count + 1, sizeof piece);
    if (!pieces)
        return VFS_ERROR_NO_MEMORY;
    contents->pieces = pieces;
    pieces[contents->piece_count++] = piece;
    item->piece_count++;
    return VFS_OK;
}

Piece layout_part(const Contents *contents, const Item *item, uint64_t offset)
{
    size_t low = item->first;
    size_t end = low + item->piece_count;
    for (size_t high = end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (contents->pieces[middle].offset + contents->pieces[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    Piece next = low < end ? contents->pieces[low] : (Piece){.offset = item->size};
    if (offset < next.offset)
        return (Piece){offset, next.offset - offset, LAYOUT_HOLE};
    uint64_t passed = offset - next.offset;
    return (Piece){offset, next.size - passed, next.source_offset + passed};
}
