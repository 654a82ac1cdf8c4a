/* Deflate. A pak's block is raw deflate; a file's is a gzip member. libdeflate does whole blocks at
 * about twice zlib's speed, but cannot stream, so other tools' files go through zlib. */
#include "gzip.h"

#include <libdeflate.h>
#include <limits.h>

/* A member with an extra field and no content, up to that field's length; and from its end. */
#define EMPTY_HEADER "\x1F\x8B\x08\x04\0\0\0\0\0\xFF"
#define EMPTY_BODY "\x03\0\0\0\0\0\0\0\0\0"
#define BEFORE_PAYLOAD_BYTES (sizeof EMPTY_HEADER - 1 + 6)

/* Each part is made at its first use. */
typedef struct Context {
    struct libdeflate_compressor *compressors[2]; /* the packer alternates between two levels */
    int32_t levels[2];
    struct libdeflate_decompressor *decompressor;
    bool has_stream;
    z_stream stream;
} Context;

static VfsStatus create(const VfsHost *host, void **out)
{
    Context *context = *out = vfs_allocate_zeroed(host, 1, sizeof *context);
    if (!context)
        return VFS_ERROR_NO_MEMORY;
    context->stream = zlib_stream(host);
    return VFS_OK;
}

static void destroy(const VfsHost *host, void *opaque)
{
    Context *context = opaque;
    libdeflate_free_compressor(context->compressors[0]);
    libdeflate_free_compressor(context->compressors[1]);
    libdeflate_free_decompressor(context->decompressor);
    if (context->has_stream)
        inflateEnd(&context->stream);
    host->release(host, context);
}

static struct libdeflate_compressor *compressor(Context *context, int32_t level)
{
    size_t which = level > 1;
    if (!context->compressors[which] || context->levels[which] != level) {
        libdeflate_free_compressor(context->compressors[which]);
        context->compressors[which] = libdeflate_alloc_compressor(level);
        context->levels[which] = level;
    }
    return context->compressors[which];
}

static struct libdeflate_decompressor *decompressor(Context *context)
{
    return context->decompressor ? context->decompressor
                                 : (context->decompressor = libdeflate_alloc_decompressor());
}

static size_t bound(size_t raw_bytes)
{
    return libdeflate_gzip_compress_bound(NULL, raw_bytes);
}

static VfsStatus compress_block(void *context, int32_t level, const void *raw, size_t raw_bytes,
                                void *packed, size_t *packed_bytes)
{
    if (!compressor(context, level))
        return VFS_ERROR_NO_MEMORY;
    *packed_bytes = libdeflate_deflate_compress(compressor(context, level), raw, raw_bytes, packed,
                                                bound(raw_bytes));
    return VFS_OK;
}

static VfsStatus decompress_block(void *context, const void *packed, size_t packed_bytes, void *raw,
                                  size_t raw_bytes)
{
    if (!decompressor(context))
        return VFS_ERROR_NO_MEMORY;
    size_t consumed = 0;
    enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        decompressor(context), packed, packed_bytes, raw, raw_bytes, &consumed, NULL);
    return result == LIBDEFLATE_SUCCESS && consumed == packed_bytes ? VFS_OK : VFS_ERROR_DAMAGED;
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 1,
    .default_level = 6,
    .smallest_level = 12,
    .create = create,
    .destroy = destroy,
    .bound = bound,
    .compress = compress_block,
    .decompress = decompress_block,
};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return head_bytes >= 3 && memcmp(head, EMPTY_HEADER, 3) == 0 ? VFS_MATCH_CERTAIN
                                                                 : VFS_MATCH_NONE;
}

static VfsStatus begin_stream(Context *context, int window_bits)
{
    int result = context->has_stream ? inflateReset2(&context->stream, window_bits)
                                     : inflateInit2(&context->stream, window_bits);
    context->has_stream |= result == Z_OK;
    return result == Z_OK ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus begin(void *context, const uint8_t *head, size_t head_bytes)
{
    if (!vfs_stream_has_magic(head, head_bytes, (VfsStreamMarker)VFS_STREAM_MARKER("\x1F\x8B")))
        return VFS_ERROR_FORMAT;
    return begin_stream(context, ZLIB_GZIP);
}

static VfsStatus begin_raw(void *context, const uint8_t *head, size_t head_bytes)
{
    (void)head, (void)head_bytes;
    return begin_stream(context, ZLIB_RAW);
}

static VfsStatus step(void *opaque, VfsStreamBuffers *buffers)
{
    z_stream *stream = &((Context *)opaque)->stream;
    stream->next_in = buffers->in;
    stream->avail_in = (uInt)vfs_part_size(buffers->in_left, 0, UINT_MAX);
    stream->next_out = buffers->out;
    stream->avail_out = (uInt)vfs_part_size(buffers->out_left, 0, UINT_MAX);
    int result = inflate(stream, Z_NO_FLUSH);
    vfs_stream_advance(buffers, (size_t)(stream->next_in - buffers->in),
                       (size_t)(stream->next_out - buffers->out));
    buffers->member_ended = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return VFS_OK;
    return result == Z_MEM_ERROR ? VFS_ERROR_NO_MEMORY : VFS_ERROR_DAMAGED;
}

/* A copy takes about 40 KB. It includes a member's CRC so far, so the check at the end holds. */
static VfsStatus save(const VfsHost *host, void *context, void **out)
{
    z_stream *copy = *out = vfs_allocate(host, sizeof *copy);
    if (copy && inflateCopy(copy, &((Context *)context)->stream) == Z_OK)
        return VFS_OK;
    host->release(host, copy);
    return VFS_ERROR_NO_MEMORY;
}

static VfsStatus restore(void *opaque, void *copy)
{
    Context *context = opaque;
    if (context->has_stream)
        inflateEnd(&context->stream);
    context->has_stream = inflateCopy(&context->stream, copy) == Z_OK;
    return context->has_stream ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void discard(const VfsHost *host, void *copy)
{
    inflateEnd(copy);
    host->release(host, copy);
}

static const VfsStreamCopying copying = {save, restore, discard};

static VfsStatus encode(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                        VfsStreamBlock *block)
{
    if (!compressor(context, level))
        return VFS_ERROR_NO_MEMORY;
    block->packed_bytes = (uint32_t)libdeflate_gzip_compress(
        compressor(context, level), raw, block->raw_bytes, packed, bound(block->raw_bytes));
    return VFS_OK;
}

static VfsStatus decode(void *context, const VfsStreamBlock *block, const uint8_t *packed,
                        uint8_t *raw)
{
    if (!decompressor(context))
        return VFS_ERROR_NO_MEMORY;
    size_t consumed = 0;
    enum libdeflate_result result = libdeflate_gzip_decompress_ex(
        decompressor(context), packed, block->packed_bytes, raw, block->raw_bytes, &consumed, NULL);
    return result == LIBDEFLATE_SUCCESS && consumed == block->packed_bytes ? VFS_OK
                                                                           : VFS_ERROR_DAMAGED;
}

/* From level 10 on, a compressor takes 9 MB. */
static bool is_worth_keeping(const void *opaque)
{
    const Context *context = opaque;
    return context->levels[1] < 10;
}

static size_t wrapped_bytes(size_t payload_bytes)
{
    return BEFORE_PAYLOAD_BYTES + payload_bytes + sizeof EMPTY_BODY - 1;
}

static void wrap(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped)
{
    memcpy(wrapped, EMPTY_HEADER, sizeof EMPTY_HEADER - 1);
    wrapped = vfs_put_number(wrapped + sizeof EMPTY_HEADER - 1, 4 + payload_bytes, 2);
    wrapped = vfs_put_number(wrapped, 'V' | 'I' << 8, 2);
    wrapped = vfs_put_number(wrapped, payload_bytes, 2);
    memcpy(wrapped, payload, payload_bytes);
    memcpy(wrapped + payload_bytes, EMPTY_BODY, sizeof EMPTY_BODY - 1);
}

static void unwrap(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload)
{
    memcpy(payload, wrapped + BEFORE_PAYLOAD_BYTES, payload_bytes);
}

static const VfsStreamCarrier carrier = {
    .opening = VFS_STREAM_MARKER(EMPTY_HEADER "\4\0V(\0\0" EMPTY_BODY),
    .closing = VFS_STREAM_MARKER(EMPTY_HEADER "\4\0V)\0\0" EMPTY_BODY),
    .wrapped_bytes = wrapped_bytes,
    .wrap = wrap,
    .unwrap = unwrap,
};

static const VfsStreamFormat raw_format = {
    .file_kind = "deflate",
    .codec = &codec,
    .copying = &copying,
    .begin = begin_raw,
    .step = step,
};

static const VfsStreamMethod deflate_method = {
    .table = VFS_STREAM_METHOD_TABLE,
    .format = &raw_format,
    .decode_quickly = decompress_block,
};

/* libdeflate takes a NULL buffer as a request for the first value. */
static uint32_t update_crc(uint32_t so_far, const void *bytes, size_t size)
{
    return size > 0 ? libdeflate_crc32(so_far, bytes, size) : so_far;
}

static const VfsCrc32 crc = {sizeof(VfsCrc32), update_crc};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {VFS_METHOD_DEFLATE, VFS_METHOD_VERSION, &deflate_method},
    {VFS_ZIP_METHOD(8), VFS_METHOD_VERSION, &deflate_method},
    {VFS_METHOD_DEFLATE64, VFS_METHOD_VERSION, &deflate64_method},
    {VFS_ZIP_METHOD(9), VFS_METHOD_VERSION, &deflate64_method},
    {VFS_CRC32_EXTENSION, VFS_METHOD_VERSION, &crc},
    {VFS_DEFLATING_EXTENSION, VFS_METHOD_VERSION, &deflating},
    {0},
};

static const VfsStreamFormat format = {
    .name = "gzip",
    .summary = "deflate (.gz): what every tool reads",
    .file_kind = "gzip",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_STREAM_OPTIONS("6", "128K"),
    .has_checksums = true,
    .carrier = &carrier,
    .copying = &copying,
    .allows_padding = true,
    .probe = probe,
    .begin = begin,
    .step = step,
    .bound = bound,
    .encode = encode,
    .decode = decode,
    .is_worth_keeping = is_worth_keeping,
};

VFS_STREAM_PLUGIN(gzip, format)
