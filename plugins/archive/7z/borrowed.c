/* The rare methods, which other plugins decode as they do for a zip. */
#include "coder.h"
#include "vfs_method.h"

typedef struct BorrowedDecoder {
    Decoder base;
    VfsExtension extension;
    const VfsMethod *method;
    VfsMethodReader *reader;
    VfsExtent packed;
    uint64_t offset;
} BorrowedDecoder;

static VfsStatus fetch(void *context, uint64_t offset, void *buffer, size_t size)
{
    BorrowedDecoder *decoder = context;
    return pipeline_read_source(decoder->base.pipeline, decoder->packed.offset + offset, buffer,
                                size);
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    BorrowedDecoder *decoder = (BorrowedDecoder *)base;
    size_t got = 0;
    VfsStatus status = decoder->method->read(decoder->reader, decoder->offset, out, size, &got);
    decoder->offset += got;
    return status;
}

static void close_borrowed(Decoder *base)
{
    BorrowedDecoder *decoder = (BorrowedDecoder *)base;
    decoder->method->close(decoder->reader);
    base->pipeline->source->host->release_extension(&decoder->extension);
}

VfsStatus borrowed_coder_open(const Coder *coder, Decoder **out)
{
    const VfsHost *host = coder->pipeline->source->host;
    BorrowedDecoder *decoder = pipeline_add(coder->pipeline, sizeof *decoder, coder->size);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    /* Such a method reads its input in any order. */
    if (!decoder_is_stored(coder->inputs[0], &decoder->packed))
        return coder_unsupported(coder);
    VfsStatus status = host->find_extension(host, coder->method->plugin, coder->method->extension,
                                            VFS_METHOD_VERSION, &decoder->extension);
    if (status != VFS_OK)
        return vfs_explain(host, status, "the 7z archive uses the method %s", coder->method->name);
    decoder->method = decoder->extension.table;
    decoder->base.decode = decode;
    decoder->base.close = close_borrowed;
    *out = &decoder->base;
    VfsMethodInput input = {fetch, decoder, decoder->packed.size, coder->size};
    return decoder->method->open(decoder->method, host, &input, &decoder->reader);
}
