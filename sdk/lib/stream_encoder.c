/* Writes a file as one member, for a format whose members cannot be joined. */
#include "stream.h"

#define OUTPUT_BYTES ((size_t)128 << 10)

typedef struct StreamEncoder {
    void *context;
    uint8_t output[OUTPUT_BYTES];
} StreamEncoder;

VfsStatus vfs_encoder_open(VfsStreamFile *file, int32_t level)
{
    const VfsHost *host = file->host;
    const VfsCodec *codec = file->format->codec;
    StreamEncoder *encoder = vfs_allocate(host, sizeof *encoder);
    if (!encoder)
        return VFS_ERROR_NO_MEMORY;
    encoder->context = NULL;
    VfsStatus status = codec->create ? codec->create(host, &encoder->context) : VFS_OK;
    if (status != VFS_OK) {
        host->release(host, encoder);
        return status;
    }
    file->encoder = encoder;
    return file->format->begin_encoding(encoder->context, level);
}

/* One call of the encoder, which has to get somewhere. */
static VfsStatus step(VfsStreamFile *file, VfsStreamBuffers *buffers, bool is_last)
{
    StreamEncoder *encoder = file->encoder;
    size_t offered = buffers->in_left;
    buffers->out = encoder->output;
    buffers->out_left = OUTPUT_BYTES;
    VfsStatus status = file->format->encode_step(encoder->context, buffers, is_last);
    if (status != VFS_OK)
        return status;
    size_t made = OUTPUT_BYTES - buffers->out_left;
    if (made > 0)
        return vfs_stream_emit(file, encoder->output, made);
    if (buffers->in_left < offered || (is_last && buffers->member_ended))
        return VFS_OK;
    return vfs_fail(file->host, VFS_ERROR_PLUGIN, "`encode_step` took no bytes and gave none");
}

VfsStatus vfs_encoder_write(VfsStreamFile *file, const uint8_t *bytes, size_t size)
{
    VfsStreamBuffers buffers = {.in = bytes, .in_left = size};
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && buffers.in_left > 0)
        status = step(file, &buffers, false);
    file->size += size;
    return status;
}

VfsStatus vfs_encoder_commit(VfsStreamFile *file)
{
    VfsStreamBuffers buffers = {.in = (const uint8_t *)""};
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && !buffers.member_ended)
        status = step(file, &buffers, true);
    return status;
}

void vfs_encoder_close(VfsStreamFile *file)
{
    if (!file->encoder)
        return;
    if (file->format->codec->destroy)
        file->format->codec->destroy(file->host, file->encoder->context);
    file->host->release(file->host, file->encoder);
}
