#include "decoder.h"

#include <inttypes.h>

/* BCJ2 has two dictionaries of this size beside its main one, which may be at the limit. */
#define UNCOUNTED_DICTIONARY_BYTES ((uint64_t)1 << 20)

typedef struct StoredDecoder {
    Decoder base;
    uint64_t offset;
} StoredDecoder;

void *pipeline_add(Pipeline *pipeline, size_t struct_bytes, uint64_t size)
{
    Decoder *decoder = vfs_allocate_zeroed(pipeline->source->host, 1, struct_bytes);
    if (!decoder)
        return NULL;
    *decoder = (Decoder){.left_bytes = size, .pipeline = pipeline, .previous = pipeline->decoders};
    pipeline->decoders = decoder;
    return decoder;
}

void pipeline_close(Pipeline *pipeline)
{
    while (pipeline->decoders) {
        const VfsHost *host = pipeline->source->host;
        Decoder *decoder = pipeline->decoders;
        pipeline->decoders = decoder->previous;
        if (decoder->close)
            decoder->close(decoder);
        host->release(host, decoder);
    }
}

VfsStatus pipeline_claim_dictionary(Pipeline *pipeline, uint64_t bytes)
{
    const Source *source = pipeline->source;
    const Limits *limits = source->limits;
    if (bytes > UNCOUNTED_DICTIONARY_BYTES)
        pipeline->dictionary_bytes += bytes;
    if (pipeline->dictionary_bytes <= limits->dictionary_bytes)
        return VFS_OK;
    uint64_t needed_mib = ((pipeline->dictionary_bytes - 1) >> 20) + 1;
    return vfs_fail(source->host, VFS_ERROR_LIMIT,
                    "the %s needs a dictionary of %" PRIu64 " MiB, past the limit of %" PRIu64
                    " MiB that %s.dictionary_limit sets",
                    source_noun(source), needed_mib, limits->dictionary_bytes >> 20,
                    limits->instance);
}

VfsStatus pipeline_read_source(Pipeline *pipeline, uint64_t offset, void *buffer, size_t size)
{
    VfsStatus status = source_read(pipeline->source, offset, buffer, size);
    if (status != VFS_OK)
        pipeline->has_source_failed = true;
    return status;
}

VfsStatus pipeline_damaged(const Pipeline *pipeline)
{
    return source_damaged(pipeline->source, "its compressed data cannot be decoded");
}

static VfsStatus decode_stored(Decoder *decoder, uint8_t *out, size_t size)
{
    StoredDecoder *stored = (StoredDecoder *)decoder;
    uint64_t offset = stored->offset;
    stored->offset += size;
    return pipeline_read_source(decoder->pipeline, offset, out, size);
}

VfsStatus pipeline_add_stored(Pipeline *pipeline, VfsExtent extent, Decoder **out)
{
    StoredDecoder *stored = pipeline_add(pipeline, sizeof *stored, extent.size);
    if (!stored)
        return VFS_ERROR_NO_MEMORY;
    stored->base.decode = decode_stored;
    stored->offset = extent.offset;
    *out = &stored->base;
    return VFS_OK;
}

bool decoder_is_stored(const Decoder *decoder, VfsExtent *out)
{
    if (decoder->decode != decode_stored)
        return false;
    *out = (VfsExtent){((const StoredDecoder *)decoder)->offset, decoder->left_bytes};
    return true;
}

VfsStatus decoder_read(Decoder *decoder, void *buffer, size_t size)
{
    if (size > decoder->left_bytes)
        return pipeline_damaged(decoder->pipeline);
    if (size == 0)
        return VFS_OK;
    decoder->left_bytes -= size;
    return decoder->decode(decoder, buffer, size);
}

VfsStatus input_fill(Input *input)
{
    if (input->available > 0)
        return VFS_OK;
    size_t size = vfs_part_size(input->from->left_bytes, 0, sizeof input->bytes);
    VfsStatus status = decoder_read(input->from, input->bytes, size);
    if (status != VFS_OK)
        return status;
    input->next = input->bytes;
    input->available = size;
    return VFS_OK;
}
