/* Brotli, as a codec for paks and as a filter for .br files. With it in vfs.conf:
 *
 *   vfs pack assets game.vfs --codec brotli
 *   vfs -d brotli:disk cat page.html.br
 *
 * A .br file is one stream, with no magic number and no checksum (RFC 7932). */
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <vfs_stream.h>

/* Only the filter uses these. */
typedef struct Coders {
    BrotliDecoderState *decoder;
    BrotliEncoderState *encoder;
} Coders;

static VfsStatus create(const VfsHost *host, void **out)
{
    *out = vfs_allocate_zeroed(host, 1, sizeof(Coders));
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void destroy(const VfsHost *host, void *context)
{
    Coders *coders = context;
    BrotliDecoderDestroyInstance(coders->decoder);
    BrotliEncoderDestroyInstance(coders->encoder);
    host->release(host, coders);
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    (void)context;
    *packed_bytes = BrotliEncoderMaxCompressedSize(raw_bytes);
    bool is_done = BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                         raw_bytes, raw, packed_bytes, packed);
    return is_done ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    (void)context;
    size_t made = raw_bytes;
    BrotliDecoderResult result = BrotliDecoderDecompress(packed_bytes, packed, &made, raw);
    bool is_exact = result == BROTLI_DECODER_RESULT_SUCCESS && made == raw_bytes;
    return is_exact ? VFS_OK : VFS_ERROR_DAMAGED;
}

static VfsStatus begin(void *context, const uint8_t *head, size_t head_bytes)
{
    (void)head, (void)head_bytes;
    Coders *coders = context;
    BrotliDecoderDestroyInstance(coders->decoder);
    coders->decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    return coders->decoder ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    BrotliDecoderState *decoder = ((Coders *)context)->decoder;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(
        decoder, &buffers->in_left, &buffers->in, &buffers->out_left, &buffers->out, NULL);
    buffers->member_ended = result == BROTLI_DECODER_RESULT_SUCCESS;
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(decoder);
    if (code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES &&
        code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES)
        return VFS_ERROR_NO_MEMORY;
    return result == BROTLI_DECODER_RESULT_ERROR ? VFS_ERROR_DAMAGED : VFS_OK;
}

static VfsStatus begin_encoding(void *context, int32_t level)
{
    Coders *coders = context;
    coders->encoder = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    if (!coders->encoder)
        return VFS_ERROR_NO_MEMORY;
    BrotliEncoderSetParameter(coders->encoder, BROTLI_PARAM_QUALITY, (uint32_t)level);
    return VFS_OK;
}

static VfsStatus encode_step(void *context, VfsStreamBuffers *buffers, bool is_last)
{
    BrotliEncoderState *encoder = ((Coders *)context)->encoder;
    BrotliEncoderOperation operation = is_last ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_PROCESS;
    if (!BrotliEncoderCompressStream(encoder, operation, &buffers->in_left, &buffers->in,
                                     &buffers->out_left, &buffers->out, NULL))
        return VFS_ERROR_NO_MEMORY;
    buffers->member_ended = BrotliEncoderIsFinished(encoder);
    return VFS_OK;
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 2, /* below this, the library does not vouch for its bound */
    .default_level = 6,
    .smallest_level = BROTLI_MAX_QUALITY,
    .create = create,
    .destroy = destroy,
    .bound = BrotliEncoderMaxCompressedSize,
    .compress = compress,
    .decompress = decompress,
};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {0},
};

static const VfsStreamFormat format = {
    .name = "brotli",
    .summary = "Brotli (.br)",
    .file_kind = "Brotli",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_ONE_MEMBER_OPTIONS("6"),
    .begin = begin,
    .step = step,
    .begin_encoding = begin_encoding,
    .encode_step = encode_step,
};

VFS_STREAM_PLUGIN(brotli, format)
