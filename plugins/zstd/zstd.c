/* Zstandard. A pak's block is one frame, with no size or checksum of its own; a file's has both. */
#include "vfs_stream_index.h"
#include "vfs_stream_method.h"

#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>
#include <zstd_errors.h>

#define CONTENT_CHECKSUM_FLAG 0x04 /* in the byte after the magic number */

#define LEAST_WINDOW_LOG 10
#define LITERALS_UNCOMPRESSED 2 /* its name differs between versions of libzstd */
#define MOST_KEPT_BYTES                                                                            \
    ((size_t)2 << 20) /* of a context: enough for the default level and block                      \
                       */

static const VfsStreamMarker frame_magic = VFS_STREAM_MARKER("\x28\xB5\x2F\xFD");

/* Each half is made at its first use: a game never pays for the compressor. */
typedef struct Context {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
} Context;

static VfsStatus create(const VfsHost *host, void **out)
{
    *out = vfs_allocate_zeroed(host, 1, sizeof(Context));
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void destroy(const VfsHost *host, void *opaque)
{
    Context *context = opaque;
    ZSTD_freeCCtx(context->compressor);
    ZSTD_freeDCtx(context->decompressor);
    host->release(host, context);
}

/* Zero is the level's own choice. */
typedef struct FrameSettings {
    int32_t level;
    int least_match_bytes;
    bool has_raw_literals;
    bool describes_itself;
    VfsPrefix prefix;
} FrameSettings;

/* The level's own window may not reach the start of a long prefix. */
static void use_prefix(ZSTD_CCtx *compressor, VfsPrefix prefix, size_t raw_bytes)
{
    int window_log = LEAST_WINDOW_LOG;
    while ((size_t)1 << window_log < prefix.size + raw_bytes)
        window_log++;
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, window_log);
    ZSTD_CCtx_refPrefix(compressor, prefix.bytes, prefix.size);
}

static VfsStatus make_frame(Context *context, FrameSettings settings, const void *raw,
                            size_t raw_bytes, void *packed, size_t *packed_bytes)
{
    if (!context->compressor && !(context->compressor = ZSTD_createCCtx()))
        return VFS_ERROR_NO_MEMORY;
    ZSTD_CCtx *compressor = context->compressor;
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, settings.level);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, settings.least_match_bytes);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_contentSizeFlag, settings.describes_itself);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, settings.describes_itself);
    /* libzstd calls this parameter experimental. A version that refuses it still writes a sound
     * frame, which is only slower to read. */
    if (settings.has_raw_literals)
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, LITERALS_UNCOMPRESSED);
    if (settings.prefix.size > 0)
        use_prefix(compressor, settings.prefix, raw_bytes);
    *packed_bytes =
        ZSTD_compress2(compressor, packed, ZSTD_compressBound(raw_bytes), raw, raw_bytes);
    return ZSTD_isError(*packed_bytes) ? VFS_ERROR_NO_MEMORY : VFS_OK;
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    return make_frame(context, (FrameSettings){.level = level}, raw, raw_bytes, packed,
                      packed_bytes);
}

/* Decoding time goes to Huffman-coded literals, and to matches, which cost the same at any
 * length. */
static VfsStatus compress_lightly(void *context, const void *raw, size_t raw_bytes, void *packed,
                                  size_t *packed_bytes)
{
    FrameSettings settings = {.level = 5, .least_match_bytes = 6, .has_raw_literals = true};
    return make_frame(context, settings, raw, raw_bytes, packed, packed_bytes);
}

static VfsStatus compress_after(void *context, int32_t level, VfsPrefix prefix, const void *raw,
                                size_t raw_bytes, void *packed, size_t *packed_bytes)
{
    FrameSettings settings = {.level = level, .prefix = prefix};
    return make_frame(context, settings, raw, raw_bytes, packed, packed_bytes);
}

static ZSTD_DCtx *decompressor(Context *context)
{
    return context->decompressor ? context->decompressor
                                 : (context->decompressor = ZSTD_createDCtx());
}

/* Decoding in one call needs no window, so a frame cannot make it allocate. */
static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    if (!decompressor(context))
        return VFS_ERROR_NO_MEMORY;
    size_t made = ZSTD_decompressDCtx(decompressor(context), raw, raw_bytes, packed, packed_bytes);
    return made == raw_bytes ? VFS_OK : VFS_ERROR_DAMAGED;
}

/* A prefix counts for the next frame alone. */
static VfsStatus decompress_after(void *context, VfsPrefix prefix, const void *packed,
                                  size_t packed_bytes, void *raw, size_t raw_bytes)
{
    if (!decompressor(context))
        return VFS_ERROR_NO_MEMORY;
    ZSTD_DCtx_reset(decompressor(context), ZSTD_reset_session_only);
    if (ZSTD_isError(ZSTD_DCtx_refPrefix(decompressor(context), prefix.bytes, prefix.size)))
        return VFS_ERROR_NO_MEMORY;
    return decompress(context, packed, packed_bytes, raw, raw_bytes);
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 1,
    .default_level = 6,
    .smallest_level = 22,
    .create = create,
    .destroy = destroy,
    .bound = ZSTD_compressBound,
    .compress = compress,
    .decompress = decompress,
    .compress_lightly = compress_lightly,
    .compress_after = compress_after,
    .decompress_after = decompress_after,
    .version = ZSTD_versionString,
    .patch_level = 17,
};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return vfs_skippable_probe(head, head_bytes, ZSTD_MAGICNUMBER, ZSTD_MAGICNUMBER);
}

static bool lacks_checksum(const uint8_t *head, size_t head_bytes)
{
    return vfs_stream_has_magic(head, head_bytes, frame_magic) && head_bytes > frame_magic.size &&
           !(head[frame_magic.size] & CONTENT_CHECKSUM_FLAG);
}

static VfsStatus begin(void *context, const uint8_t *head, size_t head_bytes)
{
    if (!vfs_stream_has_magic(head, head_bytes, frame_magic) &&
        !vfs_skippable_starts(head, head_bytes))
        return VFS_ERROR_FORMAT;
    if (!decompressor(context))
        return VFS_ERROR_NO_MEMORY;
    ZSTD_DCtx_reset(decompressor(context), ZSTD_reset_session_only);
    ZSTD_DCtx_setParameter(decompressor(context), ZSTD_d_windowLogMax, VFS_STREAM_MAX_WINDOW_LOG);
    return VFS_OK;
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    ZSTD_inBuffer in = {buffers->in, buffers->in_left, 0};
    ZSTD_outBuffer out = {buffers->out, buffers->out_left, 0};
    size_t result = ZSTD_decompressStream(decompressor(context), &out, &in);
    vfs_stream_advance(buffers, in.pos, out.pos);
    buffers->member_ended = result == 0;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return VFS_OK;
    case ZSTD_error_memory_allocation: return VFS_ERROR_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge: return VFS_ERROR_LIMIT;
    case ZSTD_error_dictionary_wrong: return VFS_ERROR_UNSUPPORTED;
    default: return VFS_ERROR_DAMAGED;
    }
}

static VfsStatus encode(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                        VfsStreamBlock *block)
{
    size_t packed_bytes = 0;
    FrameSettings settings = {.level = level, .describes_itself = true};
    VfsStatus status = make_frame(context, settings, raw, block->raw_bytes, packed, &packed_bytes);
    block->packed_bytes = (uint32_t)packed_bytes;
    return status;
}

static VfsStatus decode(void *context, const VfsStreamBlock *block, const uint8_t *packed,
                        uint8_t *raw)
{
    return decompress(context, packed, block->packed_bytes, raw, block->raw_bytes);
}

static bool is_worth_keeping(const void *opaque)
{
    const Context *context = opaque;
    return ZSTD_sizeof_CCtx(context->compressor) + ZSTD_sizeof_DCtx(context->decompressor) <=
           MOST_KEPT_BYTES;
}

static const VfsStreamCarrier carrier = {
    /* An empty frame that spends eight bytes on saying so, as no encoder would. */
    .opening = VFS_STREAM_MARKER("\x28\xB5\x2F\xFD\xE0\0\0\0\0\0\0\0\0\x01\0\0"),
    .closing = VFS_STREAM_MARKER(VFS_SKIPPABLE_CLOSING),
    .wrapped_bytes = vfs_skippable_wrapped_bytes,
    .wrap = vfs_skippable_wrap,
    .unwrap = vfs_skippable_unwrap,
};

static const VfsStreamFormat format;

static const VfsStreamMethod method = {
    .table = VFS_STREAM_METHOD_TABLE,
    .format = &format,
    .joins_members = true,
    .decode_quickly = decompress,
};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {VFS_METHOD_ZSTD, VFS_METHOD_VERSION, &method},
    {VFS_ZIP_METHOD(20), VFS_METHOD_VERSION, &method},
    {VFS_ZIP_METHOD(93), VFS_METHOD_VERSION, &method},
    {0},
};

static const VfsStreamFormat format = {
    .name = "zstd",
    .summary = "Zstandard: small and quick, the default codec",
    .file_kind = "zstd",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_STREAM_OPTIONS("3", "128K"),
    .has_checksums = true,
    .carrier = &carrier,
    .probe = probe,
    .lacks_checksum = lacks_checksum,
    .begin = begin,
    .step = step,
    .bound = ZSTD_compressBound,
    .encode = encode,
    .decode = decode,
    .is_worth_keeping = is_worth_keeping,
};

VFS_STREAM_PLUGIN(zstd, format)
