/* A zisofs file: a header, a table of where each page starts, and the pages as zlib streams. A page
 * with no bytes is all zeroes. */
#include "iso.h"

#include <zlib.h>

#define MAGIC "\x37\xE4\x53\x96\xC9\xDB\xD6\x07"
#define MAGIC_BYTES 8
#define HEADER_BYTES 16
#define LEAST_PAGE_BITS 15
#define MOST_PAGE_BITS 17
#define MOST_PAGE_BYTES ((size_t)1 << MOST_PAGE_BITS)

typedef struct ZisofsDecoder {
    Decoder base;
    const Block *block;
    size_t page_bytes;
    uint64_t pointer_offset; /* of the next page, in the file */
    uint64_t undecoded_bytes;
    VfsReader unread; /* of the current page */
    uint8_t page[MOST_PAGE_BYTES];
    uint8_t packed[2 * MOST_PAGE_BYTES];
} ZisofsDecoder;

static VfsStatus read_stored(ZisofsDecoder *decoder, uint64_t offset, void *buffer, size_t size)
{
    const Block *block = decoder->block;
    if (vfs_part_size(block->stored_bytes, offset, size) < size)
        return pipeline_damaged(decoder->base.pipeline);
    return pipeline_read_source(decoder->base.pipeline, block->source_offset + offset, buffer,
                                size);
}

static VfsStatus inflate_page(ZisofsDecoder *decoder, uint32_t start, uint32_t end, size_t size)
{
    if (start == end) {
        memset(decoder->page, 0, size);
        return VFS_OK;
    }
    if (end < start || end - start > sizeof decoder->packed)
        return pipeline_damaged(decoder->base.pipeline);
    VfsStatus status = read_stored(decoder, start, decoder->packed, end - start);
    if (status != VFS_OK)
        return status;
    uLongf got = sizeof decoder->page;
    int result = uncompress(decoder->page, &got, decoder->packed, end - start);
    if (result == Z_MEM_ERROR)
        return VFS_ERROR_NO_MEMORY;
    if (result != Z_OK || got != size)
        return pipeline_damaged(decoder->base.pipeline);
    return VFS_OK;
}

static VfsStatus next_page(ZisofsDecoder *decoder)
{
    uint8_t pointers[8] = {0};
    VfsStatus status = read_stored(decoder, decoder->pointer_offset, pointers, sizeof pointers);
    if (status != VFS_OK)
        return status;
    VfsReader fields = vfs_reader(pointers, sizeof pointers);
    uint32_t start = vfs_take_u32(&fields);
    uint32_t end = vfs_take_u32(&fields);
    /* Pointers that were wiped would otherwise pass for a page of zeroes. */
    if (start < decoder->pointer_offset + sizeof pointers || end > decoder->block->stored_bytes)
        return pipeline_damaged(decoder->base.pipeline);
    size_t size = vfs_part_size(decoder->undecoded_bytes, 0, decoder->page_bytes);
    decoder->pointer_offset += 4;
    decoder->undecoded_bytes -= size;
    decoder->unread = vfs_reader(decoder->page, size);
    return inflate_page(decoder, start, end, size);
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    ZisofsDecoder *decoder = (ZisofsDecoder *)base;
    for (size_t done = 0; done < size;) {
        VfsStatus status = decoder->unread.left == 0 ? next_page(decoder) : VFS_OK;
        if (status != VFS_OK)
            return status;
        size_t part = vfs_part_size(decoder->unread.left, 0, size - done);
        memcpy(out + done, vfs_take_bytes(&decoder->unread, part), part);
        done += part;
    }
    return VFS_OK;
}

VfsStatus zisofs_open(void *context, const Block *block, Pipeline *pipeline, Decoder **out)
{
    (void)context;
    ZisofsDecoder *decoder = pipeline_add(pipeline, sizeof *decoder, block->size);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.decode = decode;
    decoder->block = block;
    uint8_t header[HEADER_BYTES] = {0};
    VfsStatus status = read_stored(decoder, 0, header, sizeof header);
    if (status != VFS_OK)
        return status;
    VfsReader fields = vfs_reader(header + MAGIC_BYTES, sizeof header - MAGIC_BYTES);
    decoder->undecoded_bytes = vfs_take_u32(&fields);
    decoder->pointer_offset = (uint64_t)4 * vfs_take_u8(&fields);
    unsigned page_bits = vfs_take_u8(&fields);
    if (memcmp(header, MAGIC, MAGIC_BYTES) != 0 || decoder->undecoded_bytes != block->size ||
        page_bits < LEAST_PAGE_BITS || page_bits > MOST_PAGE_BITS)
        return pipeline_damaged(pipeline);
    decoder->page_bytes = (size_t)1 << page_bits;
    *out = &decoder->base;
    return VFS_OK;
}
