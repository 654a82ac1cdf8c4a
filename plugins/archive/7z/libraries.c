/* The methods that liblzma, zlib and libbz2 decode. All three take memory from the game. */
#include "coder.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>

/* The libraries count in unsigned ints. */
#define MOST_STEP_BYTES ((size_t)1 << 30)

#define CHUNK_HEAD_BYTES 3
#define CHUNK_IS_END 0
#define CHUNK_IS_STORED 1
#define FILTER_LOOKAHEAD_BYTES 16 /* the longest instruction that a branch filter changes */

typedef enum Step {
    STEP_OK,
    STEP_STOPPED, /* at the end or at bad data, either of which is damage if more is wanted */
    STEP_NO_MEMORY
} Step;

typedef struct Output {
    uint8_t *next;
    size_t room;
} Output;

typedef struct LibraryDecoder {
    Decoder base;
    /* Makes one call of the library, and moves on in the input and the output. */
    Step (*step)(struct LibraryDecoder *decoder, Output *output);
    bool is_filter;
    bool has_ended;
    lzma_allocator allocator;
    union {
        lzma_stream lzma;
        z_stream zlib;
        bz_stream bzip2;
    };
    Input input;
} LibraryDecoder;

/* liblzma runs a filter only after LZMA, and in a 7z one may follow any method. So its input is
 * dressed as the stored chunks of LZMA2. A chunk is hardly longer than what is wanted, so that
 * damage further on spoils no file before it. */
static VfsStatus fill_with_chunk(Input *input, size_t wanted)
{
    if (input->available > 0)
        return VFS_OK;
    size_t size = vfs_part_size(INPUT_BYTES - CHUNK_HEAD_BYTES, 0, wanted + FILTER_LOOKAHEAD_BYTES);
    size = vfs_part_size(input->from->left_bytes, 0, size);
    input->next = input->bytes;
    if (size == 0) {
        input->bytes[0] = CHUNK_IS_END;
        input->available = 1;
        return VFS_OK;
    }
    input->bytes[0] = CHUNK_IS_STORED;
    input->bytes[1] = (uint8_t)((size - 1) >> 8);
    input->bytes[2] = (uint8_t)(size - 1);
    input->available = CHUNK_HEAD_BYTES + size;
    return decoder_read(input->from, input->bytes + CHUNK_HEAD_BYTES, size);
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    LibraryDecoder *decoder = (LibraryDecoder *)base;
    Input *input = &decoder->input;
    for (Output output = {out, size}; output.room > 0;) {
        if (decoder->has_ended)
            return pipeline_damaged(base->pipeline);
        VfsStatus status =
            decoder->is_filter ? fill_with_chunk(input, output.room) : input_fill(input);
        if (status != VFS_OK)
            return status;
        size_t work_before = input->available + output.room;
        Step step = decoder->step(decoder, &output);
        if (step == STEP_NO_MEMORY)
            return VFS_ERROR_NO_MEMORY;
        bool is_stuck = input->available + output.room == work_before;
        decoder->has_ended = step != STEP_OK || is_stuck;
    }
    return VFS_OK;
}

static void move_on(LibraryDecoder *decoder, Output *output, size_t input_left, void *output_next)
{
    decoder->input.next += decoder->input.available - input_left;
    decoder->input.available = input_left;
    output->room -= (size_t)((uint8_t *)output_next - output->next);
    output->next = output_next;
}

static LibraryDecoder *add_decoder(const Coder *coder, Decoder **out)
{
    LibraryDecoder *decoder = pipeline_add(coder->pipeline, sizeof *decoder, coder->size);
    if (!decoder)
        return NULL;
    decoder->base.decode = decode;
    decoder->input.from = coder->inputs[0];
    *out = &decoder->base;
    return decoder;
}

static void *host_of(const Coder *coder)
{
    return vfs_unconst(coder->pipeline->source->host);
}

static void *allocate(void *host, size_t count, size_t size)
{
    return vfs_allocate(host, count * size);
}

static void release(void *context, void *memory)
{
    const VfsHost *host = context;
    host->release(host, memory);
}

/* ---- liblzma ---- */

static Step step_lzma(LibraryDecoder *decoder, Output *output)
{
    lzma_stream *stream = &decoder->lzma;
    stream->next_in = decoder->input.next;
    stream->avail_in = decoder->input.available;
    stream->next_out = output->next;
    stream->avail_out = output->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    move_on(decoder, output, stream->avail_in, stream->next_out);
    if (result == LZMA_OK)
        return STEP_OK;
    return result == LZMA_MEM_ERROR ? STEP_NO_MEMORY : STEP_STOPPED;
}

static void close_lzma(Decoder *base)
{
    lzma_end(&((LibraryDecoder *)base)->lzma);
}

static VfsStatus lzma_status(const Coder *coder, lzma_ret result)
{
    if (result == LZMA_OK)
        return VFS_OK;
    return result == LZMA_MEM_ERROR ? VFS_ERROR_NO_MEMORY : coder_unsupported(coder);
}

/* No match reaches back past the start, so a dictionary need not be larger than the data. */
static VfsStatus start_lzma(const Coder *coder, LibraryDecoder *decoder, lzma_filter filter)
{
    lzma_options_lzma *options = filter.options;
    if (options->dict_size > coder->size)
        options->dict_size = (uint32_t)coder->size;
    options->ext_flags = LZMA_LZMA1EXT_ALLOW_EOPM;
    options->ext_size_low = (uint32_t)coder->size;
    options->ext_size_high = (uint32_t)(coder->size >> 32);
    VfsStatus status = pipeline_claim_dictionary(coder->pipeline, options->dict_size);
    if (status != VFS_OK)
        return status;
    lzma_filter chain[] = {filter, {.id = LZMA_VLI_UNKNOWN}};
    lzma_ret result = lzma_raw_decoder(&decoder->lzma, chain);
    if (result == LZMA_MEM_ERROR)
        return vfs_fail(coder->pipeline->source->host, VFS_ERROR_NO_MEMORY,
                        "out of memory for the 7z archive's dictionary");
    return lzma_status(coder, result);
}

static VfsStatus start_filter(const Coder *coder, LibraryDecoder *decoder, lzma_filter filter)
{
    decoder->is_filter = true;
    lzma_options_lzma chunks = {.dict_size = INPUT_BYTES};
    lzma_filter chain[] = {filter, {LZMA_FILTER_LZMA2, &chunks}, {.id = LZMA_VLI_UNKNOWN}};
    return lzma_status(coder, lzma_raw_decoder(&decoder->lzma, chain));
}

static VfsStatus open_with_liblzma(const Coder *coder, Decoder **out,
                                   VfsStatus (*start)(const Coder *, LibraryDecoder *, lzma_filter))
{
    lzma_filter filter = {.id = coder->method->filter};
    if (!lzma_filter_decoder_is_supported(filter.id))
        return vfs_fail(coder->pipeline->source->host, VFS_ERROR_UNSUPPORTED,
                        "the 7z archive uses the method %s, which liblzma %s does not support",
                        coder->method->name, lzma_version_string());
    LibraryDecoder *decoder = add_decoder(coder, out);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.close = close_lzma;
    decoder->step = step_lzma;
    decoder->allocator = (lzma_allocator){allocate, release, host_of(coder)};
    decoder->lzma.allocator = &decoder->allocator;
    lzma_ret result = lzma_properties_decode(&filter, &decoder->allocator, coder->properties.next,
                                             coder->properties.left);
    if (result != LZMA_OK)
        return lzma_status(coder, result);
    VfsStatus status = start(coder, decoder, filter);
    release(host_of(coder), filter.options);
    return status;
}

VfsStatus lzma_coder_open(const Coder *coder, Decoder **out)
{
    return open_with_liblzma(coder, out, start_lzma);
}

VfsStatus filter_coder_open(const Coder *coder, Decoder **out)
{
    return open_with_liblzma(coder, out, start_filter);
}

/* ---- zlib ---- */

static Step step_zlib(LibraryDecoder *decoder, Output *output)
{
    z_stream *stream = &decoder->zlib;
    stream->next_in = decoder->input.next;
    stream->avail_in = (uInt)decoder->input.available;
    stream->next_out = output->next;
    stream->avail_out = (uInt)vfs_part_size(output->room, 0, MOST_STEP_BYTES);
    int result = inflate(stream, Z_NO_FLUSH);
    move_on(decoder, output, stream->avail_in, stream->next_out);
    if (result == Z_OK)
        return STEP_OK;
    return result == Z_MEM_ERROR ? STEP_NO_MEMORY : STEP_STOPPED;
}

static void close_zlib(Decoder *base)
{
    (void)inflateEnd(&((LibraryDecoder *)base)->zlib);
}

static void *allocate_for_zlib(void *host, uInt count, uInt size)
{
    return allocate(host, count, size);
}

VfsStatus deflate_coder_open(const Coder *coder, Decoder **out)
{
    LibraryDecoder *decoder = add_decoder(coder, out);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->step = step_zlib;
    decoder->zlib =
        (z_stream){.zalloc = allocate_for_zlib, .zfree = release, .opaque = host_of(coder)};
    if (inflateInit2(&decoder->zlib, -MAX_WBITS) != Z_OK)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.close = close_zlib;
    return VFS_OK;
}

/* ---- libbz2 ---- */

static Step step_bzip2(LibraryDecoder *decoder, Output *output)
{
    bz_stream *stream = &decoder->bzip2;
    stream->next_in = (char *)decoder->input.next;
    stream->avail_in = (unsigned)decoder->input.available;
    stream->next_out = (char *)output->next;
    stream->avail_out = (unsigned)vfs_part_size(output->room, 0, MOST_STEP_BYTES);
    int result = BZ2_bzDecompress(stream);
    move_on(decoder, output, stream->avail_in, stream->next_out);
    /* Another stream may follow. */
    if (result == BZ_STREAM_END) {
        (void)BZ2_bzDecompressEnd(stream);
        result = BZ2_bzDecompressInit(stream, 0, 0);
    }
    if (result == BZ_OK)
        return STEP_OK;
    return result == BZ_MEM_ERROR ? STEP_NO_MEMORY : STEP_STOPPED;
}

static void close_bzip2(Decoder *base)
{
    (void)BZ2_bzDecompressEnd(&((LibraryDecoder *)base)->bzip2);
}

static void *allocate_for_bzip2(void *host, int count, int size)
{
    return allocate(host, (size_t)count, (size_t)size);
}

VfsStatus bzip2_coder_open(const Coder *coder, Decoder **out)
{
    LibraryDecoder *decoder = add_decoder(coder, out);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->step = step_bzip2;
    decoder->bzip2 =
        (bz_stream){.bzalloc = allocate_for_bzip2, .bzfree = release, .opaque = host_of(coder)};
    if (BZ2_bzDecompressInit(&decoder->bzip2, 0, 0) != BZ_OK)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.close = close_bzip2;
    return VFS_OK;
}
