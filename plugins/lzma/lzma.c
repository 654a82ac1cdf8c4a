/* LZMA. A pak's block is raw LZMA2; a file is written as .xz, and read as that or as .lzma. */
#include "xz.h"

/* The context is an lzma_stream. Starting one again keeps its memory if the sizes are the same. */
static VfsStatus create(const VfsHost *host, void **out)
{
    lzma_stream *stream = *out = vfs_allocate(host, sizeof *stream);
    if (!stream)
        return VFS_ERROR_NO_MEMORY;
    *stream = (lzma_stream)LZMA_STREAM_INIT;
    return VFS_OK;
}

static void destroy(const VfsHost *host, void *stream)
{
    lzma_end(stream);
    host->release(host, stream);
}

typedef lzma_ret Starter(lzma_stream *stream, const lzma_filter *filters);

static lzma_ret begin_raw(lzma_stream *stream, Starter *start_coder, int32_t level,
                          VfsPrefix prefix, size_t raw_bytes)
{
    lzma_options_lzma options = xz_options(level, prefix.size + raw_bytes);
    options.preset_dict = prefix.bytes;
    options.preset_dict_size = (uint32_t)prefix.size;
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    return start_coder(stream, filters);
}

static lzma_ret run(lzma_stream *stream, const void *in, size_t in_bytes, void *out,
                    size_t out_bytes)
{
    stream->next_in = in;
    stream->avail_in = in_bytes;
    stream->next_out = out;
    stream->avail_out = out_bytes;
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK) /* ends with LZMA_BUF_ERROR if it cannot go on */
        result = lzma_code(stream, LZMA_FINISH);
    return result;
}

static VfsStatus compress_after(void *context, int32_t level, VfsPrefix prefix, const void *raw,
                                size_t raw_bytes, void *packed, size_t *packed_bytes)
{
    lzma_stream *stream = context;
    lzma_ret result = begin_raw(stream, lzma_raw_encoder, level, prefix, raw_bytes);
    if (result == LZMA_OK)
        result = run(stream, raw, raw_bytes, packed, lzma_block_buffer_bound(raw_bytes));
    *packed_bytes = (size_t)stream->total_out;
    return result == LZMA_STREAM_END ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus decompress_after(void *context, VfsPrefix prefix, const void *packed,
                                  size_t packed_bytes, void *raw, size_t raw_bytes)
{
    lzma_stream *stream = context;
    lzma_ret result = begin_raw(stream, lzma_raw_decoder, 0, prefix, raw_bytes);
    if (result == LZMA_OK)
        result = run(stream, packed, packed_bytes, raw, raw_bytes);
    if (result == LZMA_STREAM_END && stream->avail_in == 0 && stream->avail_out == 0)
        return VFS_OK;
    return result == LZMA_MEM_ERROR ? VFS_ERROR_NO_MEMORY : VFS_ERROR_DAMAGED;
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    return compress_after(context, level, (VfsPrefix){0}, raw, raw_bytes, packed, packed_bytes);
}

static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    return decompress_after(context, (VfsPrefix){0}, packed, packed_bytes, raw, raw_bytes);
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 0,
    .default_level = 6,
    .smallest_level = 9,
    .create = create,
    .destroy = destroy,
    .bound = lzma_block_buffer_bound,
    .compress = compress,
    .decompress = decompress,
    .compress_after = compress_after,
    .decompress_after = decompress_after,
    .version = lzma_version_string,
};

/* A .lzma file has no magic number, only properties that few values make sense for. */
static bool looks_like_lzma(const uint8_t *head, size_t head_bytes)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    uint8_t properties = vfs_take_u8(&reader);
    uint32_t dictionary_bytes = vfs_take_u32(&reader);
    uint64_t size = vfs_take_u64(&reader);
    bool starts_range_coder = vfs_take_u8(&reader) == 0;
    uint32_t odd_factor =
        dictionary_bytes ? dictionary_bytes / (dictionary_bytes & -dictionary_bytes) : 0;
    return !reader.overrun && properties < 9 * 5 * 5 && starts_range_coder &&
           dictionary_bytes >= LZMA_DICT_SIZE_MIN &&
           (odd_factor <= 3 || dictionary_bytes % (1 << 20) == 0) &&
           (size == UINT64_MAX || size >> 38 == 0);
}

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return xz_has_magic(head, head_bytes)      ? VFS_MATCH_CERTAIN
           : looks_like_lzma(head, head_bytes) ? VFS_MATCH_GUESS
                                               : VFS_MATCH_NONE;
}

/* A .lzma file has none. */
static bool lacks_checksum(const uint8_t *head, size_t head_bytes)
{
    lzma_stream_flags flags;
    return head_bytes < LZMA_STREAM_HEADER_SIZE ||
           lzma_stream_header_decode(&flags, head) != LZMA_OK || !xz_can_check(flags.check);
}

/* Whether liblzma reads the properties that this byte holds. */
static bool has_supported_properties(uint8_t properties)
{
    return properties % 9 + properties / 9 % 5 <= LZMA_LCLP_MAX;
}

static VfsStatus begin(void *stream, const uint8_t *head, size_t head_bytes)
{
    uint64_t memory_limit = ((uint64_t)1 << VFS_STREAM_MAX_WINDOW_LOG) + (1 << 20);
    if (vfs_stream_has_magic(head, head_bytes, (VfsStreamMarker)VFS_STREAM_MARKER(XZ_MAGIC)))
        return xz_status(lzma_stream_decoder(stream, memory_limit, 0));
    if (!looks_like_lzma(head, head_bytes))
        return VFS_ERROR_FORMAT;
    if (!has_supported_properties(head[0]))
        return VFS_ERROR_UNSUPPORTED;
    return xz_status(lzma_alone_decoder(stream, memory_limit));
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    lzma_stream *stream = context;
    stream->next_in = buffers->in;
    stream->avail_in = buffers->in_left;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->out_left;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    vfs_stream_advance(buffers, buffers->in_left - stream->avail_in,
                       buffers->out_left - stream->avail_out);
    buffers->member_ended = result == LZMA_STREAM_END;
    return xz_status(result);
}

/* In a zip: the encoder's version, the size of the properties, those, and LZMA that may or may not
 * have an end marker. */
static VfsStatus begin_zip_entry(void *stream, VfsReader *head, uint64_t raw_bytes)
{
    vfs_take_u16(head);
    uint16_t properties_bytes = vfs_take_u16(head);
    uint8_t properties = vfs_take_u8(head);
    uint32_t dictionary_bytes = vfs_take_u32(head);
    if (properties_bytes != 5 || properties >= 9 * 5 * 5)
        return VFS_ERROR_DAMAGED;
    if (dictionary_bytes > raw_bytes)
        dictionary_bytes = (uint32_t)raw_bytes;
    if (dictionary_bytes > (uint32_t)1 << VFS_STREAM_MAX_WINDOW_LOG)
        return VFS_ERROR_LIMIT;
    lzma_options_lzma options = {
        .dict_size = dictionary_bytes < LZMA_DICT_SIZE_MIN ? LZMA_DICT_SIZE_MIN : dictionary_bytes,
        .lc = properties % 9,
        .lp = properties / 9 % 5,
        .pb = properties / (9 * 5),
        .ext_flags = LZMA_LZMA1EXT_ALLOW_EOPM,
    };
    if (!has_supported_properties(properties))
        return VFS_ERROR_UNSUPPORTED;
    lzma_set_ext_size(options, raw_bytes);
    const lzma_filter filters[] = {{LZMA_FILTER_LZMA1EXT, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    return xz_status(lzma_raw_decoder(stream, filters));
}

static const VfsStreamFormat zip_format = {.file_kind = "LZMA", .codec = &codec, .step = step};
static const VfsStreamFormat format;

static const VfsStreamMethod lzma_method = {
    .table = VFS_STREAM_METHOD_TABLE,
    .format = &zip_format,
    .begin = begin_zip_entry,
};

static const VfsStreamMethod xz_method = {
    .table = VFS_STREAM_METHOD_TABLE,
    .format = &format,
    .joins_members = true,
};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {VFS_METHOD_LZMA, VFS_METHOD_VERSION, &lzma_method},
    {VFS_ZIP_METHOD(14), VFS_METHOD_VERSION, &lzma_method},
    {VFS_METHOD_XZ, VFS_METHOD_VERSION, &xz_method},
    {VFS_ZIP_METHOD(95), VFS_METHOD_VERSION, &xz_method},
    {0},
};

static const VfsStreamFormat format = {
    .name = "lzma",
    .summary = "LZMA (.xz, .lzma): the smallest, and the slowest",
    .file_kind = "xz",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_STREAM_OPTIONS("6", "1M"),
    .has_checksums = true,
    .indexing = &xz_indexing,
    .allows_padding = true,
    .probe = probe,
    .lacks_checksum = lacks_checksum,
    .begin = begin,
    .step = step,
    .bound = lzma_block_buffer_bound,
    .encode = xz_encode,
    .decode = xz_decode,
};

VFS_STREAM_PLUGIN(lzma, format)
