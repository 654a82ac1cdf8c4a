/* Codecs that store a block as it is, after one byte that means nothing. */
#include "sloppy.h"

#include <stdatomic.h>
#include <vfs_codec.h>

typedef struct Context {
    const VfsHost *host;
    uint8_t block_count;
} Context;

static VfsStatus create(const VfsHost *host, void **out)
{
    Context *context = vfs_allocate_zeroed(host, 1, sizeof *context);
    if (!context)
        return VFS_ERROR_NO_MEMORY;
    context->host = host;
    *out = context;
    return VFS_OK;
}

static void destroy(const VfsHost *host, void *context)
{
    host->release(host, context);
}

static void destroy_nothing(const VfsHost *host, void *context)
{
    (void)host, (void)context;
}

static size_t bound(size_t raw_bytes)
{
    return raw_bytes + 1;
}

static size_t bound_too_low(size_t raw_bytes)
{
    return raw_bytes;
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    (void)context, (void)level;
    *(uint8_t *)packed = 0;
    memcpy((uint8_t *)packed + 1, raw, raw_bytes);
    *packed_bytes = raw_bytes + 1;
    return VFS_OK;
}

/* As if it kept the block's size in 20 bits. */
static VfsStatus compress_narrowly(void *context, int32_t level, const void *raw, size_t raw_bytes,
                                   void *packed, size_t *packed_bytes)
{
    return compress(context, level, raw, raw_bytes & 0xFFFFF, packed, packed_bytes);
}

static VfsStatus compress_with_history(void *context, int32_t level, const void *raw,
                                       size_t raw_bytes, void *packed, size_t *packed_bytes)
{
    VfsStatus status = compress(context, level, raw, raw_bytes, packed, packed_bytes);
    *(uint8_t *)packed = ((Context *)context)->block_count++;
    return status;
}

static VfsStatus compress_through_static(void *context, int32_t level, const void *raw,
                                         size_t raw_bytes, void *packed, size_t *packed_bytes)
{
    static _Atomic(const void *) block;
    block = raw;
    sloppy_pause(((Context *)context)->host, 1);
    return compress(context, level, block, raw_bytes, packed, packed_bytes);
}

static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    (void)context;
    if (packed_bytes != raw_bytes + 1)
        return VFS_ERROR_DAMAGED;
    memcpy(raw, (const uint8_t *)packed + 1, raw_bytes);
    return VFS_OK;
}

static VfsStatus decompress_trustingly(void *context, const void *packed, size_t packed_bytes,
                                       void *raw, size_t raw_bytes)
{
    (void)raw_bytes;
    return decompress(context, packed, packed_bytes, raw, packed_bytes - 1);
}

#define CODEC(device_name, destroy_slot, bound_slot, compress_slot, decompress_slot)               \
    {                                                                                              \
        .struct_size = sizeof(VfsFileDevice), .name = (device_name),                               \
        .extensions = (const VfsExtensionOffer[])                                                  \
        {                                                                                          \
            {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION,                                               \
             &(const VfsCodec){.struct_size = sizeof(VfsCodec),                                    \
                               .create = create,                                                   \
                               .destroy = (destroy_slot),                                          \
                               .bound = (bound_slot),                                              \
                               .compress = (compress_slot),                                        \
                               .decompress = (decompress_slot)}},                                  \
            {                                                                                      \
                0                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

static const VfsFileDevice codecs[] = {
    CODEC("sound", destroy, bound, compress, decompress),
    CODEC("tight", destroy, bound_too_low, compress, decompress),
    CODEC("narrow", destroy, bound, compress_narrowly, decompress),
    CODEC("mindful", destroy, bound, compress_with_history, decompress),
    CODEC("racy", destroy, bound, compress_through_static, decompress),
    CODEC("trusting", destroy, bound, compress, decompress_trustingly),
    CODEC("leaky", destroy_nothing, bound, compress, decompress),
    CODEC("unbound", destroy, NULL, compress, decompress),
    CODEC("unpaired", NULL, bound, compress, decompress),
};

VfsStatus sloppy_add_codecs(VfsPlugin *plugin)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < sizeof codecs / sizeof *codecs && status == VFS_OK; i++)
        status = plugin->host->add_device(plugin, &codecs[i]);
    return status;
}
