#include "xz.h"

#define OUR_CHECK LZMA_CHECK_CRC64
#define MOST_INDEX_BYTES ((uint64_t)64 << 20)

VfsStatus xz_status(lzma_ret result)
{
    switch (result) {
    case LZMA_OK:
    case LZMA_STREAM_END: return VFS_OK;
    case LZMA_MEM_ERROR: return VFS_ERROR_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR: return VFS_ERROR_LIMIT;
    case LZMA_OPTIONS_ERROR: return VFS_ERROR_UNSUPPORTED;
    default: return VFS_ERROR_DAMAGED;
    }
}

bool xz_has_magic(const uint8_t *head, size_t head_bytes)
{
    return head_bytes >= 6 && memcmp(head, XZ_MAGIC, 6) == 0;
}

bool xz_can_check(lzma_check check)
{
    return check != LZMA_CHECK_NONE && lzma_check_is_supported(check);
}

lzma_options_lzma xz_options(int32_t level, size_t raw_bytes)
{
    lzma_options_lzma options;
    lzma_lzma_preset(&options, (uint32_t)level);
    for (options.dict_size = 32 << 10; options.dict_size < raw_bytes;)
        options.dict_size *= 2;
    return options;
}

VfsStatus xz_encode(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                    VfsStreamBlock *block)
{
    (void)context;
    /* The few bytes by which blocks grow are not worth a dictionary of twice the size. */
    lzma_options_lzma options = xz_options(level, block->raw_bytes - block->raw_bytes / 16);
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    lzma_block header = {.check = OUR_CHECK, .filters = filters};
    size_t made = 0;
    lzma_ret result = lzma_block_buffer_encode(&header, NULL, raw, block->raw_bytes, packed, &made,
                                               lzma_block_buffer_bound(block->raw_bytes));
    block->packed_bytes = (uint32_t)made;
    block->tag = (uint32_t)(made - lzma_block_unpadded_size(&header));
    return xz_status(result);
}

VfsStatus xz_decode(void *context, const VfsStreamBlock *block, const uint8_t *packed, uint8_t *raw)
{
    (void)context;
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    lzma_block header = {.header_size = lzma_block_header_size_decode((uint32_t)packed[0]),
                         .check = (lzma_check)block->tag,
                         .filters = filters};
    if (packed[0] == 0 || header.header_size > block->packed_bytes)
        return VFS_ERROR_DAMAGED;
    lzma_ret result = lzma_block_header_decode(&header, NULL, packed);
    if (result != LZMA_OK)
        return xz_status(result);
    for (lzma_filter *filter = filters; filter->id != LZMA_VLI_UNKNOWN; filter++)
        if (filter->id == LZMA_FILTER_LZMA2)
            ((lzma_options_lzma *)filter->options)->dict_size =
                xz_options(0, block->raw_bytes).dict_size;

    size_t consumed = header.header_size;
    size_t made = 0;
    result = lzma_block_buffer_decode(&header, NULL, packed, &consumed, block->packed_bytes, raw,
                                      &made, block->raw_bytes);
    lzma_filters_free(filters, NULL);
    bool is_exact = consumed == block->packed_bytes && made == block->raw_bytes;
    return result == LZMA_OK && !is_exact ? VFS_ERROR_DAMAGED : xz_status(result);
}

static VfsStatus write_head(VfsStreamFile *file)
{
    uint8_t header[LZMA_STREAM_HEADER_SIZE];
    VfsStatus status =
        xz_status(lzma_stream_header_encode(&(lzma_stream_flags){.check = OUR_CHECK}, header));
    return status == VFS_OK ? vfs_stream_emit(file, header, sizeof header) : status;
}

static VfsStatus emit_index(VfsStreamFile *file, const VfsHost *host, const lzma_index *index)
{
    size_t index_bytes = (size_t)lzma_index_size(index);
    uint8_t *tail = vfs_allocate(host, index_bytes + LZMA_STREAM_HEADER_SIZE);
    size_t made = 0;
    lzma_stream_flags footer = {.backward_size = index_bytes, .check = OUR_CHECK};
    lzma_ret result =
        tail ? lzma_index_buffer_encode(index, tail, &made, index_bytes) : LZMA_MEM_ERROR;
    if (result == LZMA_OK)
        result = lzma_stream_footer_encode(&footer, tail + made);
    VfsStatus status = result == LZMA_OK
                           ? vfs_stream_emit(file, tail, made + LZMA_STREAM_HEADER_SIZE)
                           : xz_status(result);
    host->release(host, tail);
    return status;
}

static VfsStatus write_tail(VfsStreamFile *file, const VfsHost *host, const VfsStreamBlock *blocks,
                            size_t count)
{
    lzma_index *index = lzma_index_init(NULL);
    lzma_ret result = index ? LZMA_OK : LZMA_MEM_ERROR;
    for (const VfsStreamBlock *block = blocks; block < blocks + count && result == LZMA_OK; block++)
        result = lzma_index_append(index, NULL, block->packed_bytes - block->tag, block->raw_bytes);
    VfsStatus status = result == LZMA_OK ? emit_index(file, host, index) : xz_status(result);
    lzma_index_end(index, NULL);
    return status;
}

/* Leaves `*out` NULL if no sound index ends the file, or it is too large to hold. */
static VfsStatus decode_index(VfsHandle *below, uint64_t packed_size, lzma_index **out)
{
    uint8_t buffer[8192];
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_file_info_decoder(&stream, out, MOST_INDEX_BYTES, packed_size);
    VfsStatus status = VFS_OK;
    for (uint64_t offset = 0;
         status == VFS_OK && (result == LZMA_OK || result == LZMA_SEEK_NEEDED);) {
        if (result == LZMA_SEEK_NEEDED) {
            offset = stream.seek_pos;
            stream.avail_in = 0;
        }
        if (stream.avail_in == 0) {
            status = below->host->read(below, offset, buffer, sizeof buffer, &stream.avail_in);
            stream.next_in = buffer;
            offset += stream.avail_in;
        }
        result = lzma_code(&stream, LZMA_RUN);
    }
    lzma_end(&stream);
    return result == LZMA_MEM_ERROR ? VFS_ERROR_NO_MEMORY : status;
}

static VfsStatus add_blocks(VfsStreamFile *file, const lzma_index *index, VfsStreamIndex *found)
{
    lzma_index_iter at;
    lzma_index_iter_init(&at, index);
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && !lzma_index_iter_next(&at, LZMA_INDEX_ITER_NONEMPTY_BLOCK)) {
        if (at.block.uncompressed_size > VFS_STREAM_MAX_BLOCK_BYTES ||
            at.block.total_size > 2 * VFS_STREAM_MAX_BLOCK_BYTES) {
            found->has_huge_blocks = true;
            break;
        }
        if (!xz_can_check(at.stream.flags->check))
            found->lacks_checksum = true;
        status = vfs_stream_add_block(
            file, (VfsStreamBlock){.packed_offset = at.block.compressed_file_offset,
                                   .raw_offset = at.block.uncompressed_file_offset,
                                   .packed_bytes = (uint32_t)at.block.total_size,
                                   .raw_bytes = (uint32_t)at.block.uncompressed_size,
                                   .tag = at.stream.flags->check});
    }
    return status;
}

static VfsStatus read_index(VfsStreamFile *file, VfsStreamIndex *found)
{
    if (!xz_has_magic(found->head, found->head_bytes))
        return VFS_OK;
    lzma_index *index = NULL;
    VfsStatus status = decode_index(found->below, found->packed_size, &index);
    found->is_lost = !index;
    if (index && status == VFS_OK) {
        found->size = lzma_index_uncompressed_size(index);
        found->size_is_known = true;
        status = add_blocks(file, index, found);
    }
    lzma_index_end(index, NULL);
    return status;
}

const VfsStreamIndexing xz_indexing = {
    .frames_single_block = true,
    .needs_unequal_blocks = true,
    .write_head = write_head,
    .write_tail = write_tail,
    .read = read_index,
};
