/* Decoders are pooled by codec, not by pak, so a thousand mounted paks need only as many as there
 * are threads reading. A pool holds its codec's plugin until the last such pak is closed. */
#include "reader.h"
#include "vfs_linked_list.h"

struct CodecPool {
    CodecPool *next;
    Shared *shared;
    VfsExtension extension;
    size_t users;
    Decoder *idle;
};

VfsStatus codec_pool_join(Shared *shared, const char *name, CodecPool **out)
{
    const VfsHost *host = shared->host;
    VfsExtension extension;
    VfsStatus status =
        host->find_extension(host, name, VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &extension);
    if (status == VFS_OK && (status = vfs_check_codec(host, extension.table)) != VFS_OK)
        host->release_extension(&extension);
    if (status != VFS_OK)
        return vfs_explain(host, status, "it needs the compression plugin \"%s\"", name);

    host->lock(shared->lock);
    CodecPool *pool = shared->pools;
    while (pool && pool->extension.table != extension.table)
        pool = pool->next;
    if (!pool && (pool = vfs_allocate(host, sizeof *pool)) != NULL) {
        *pool = (CodecPool){.next = shared->pools, .shared = shared, .extension = extension};
        shared->pools = pool;
        extension = (VfsExtension){0};
    }
    if (pool)
        pool->users++;
    host->unlock(shared->lock);
    host->release_extension(&extension);
    *out = pool;
    return pool ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void decoder_free(const VfsHost *host, Decoder *decoder)
{
    const VfsCodec *codec = decoder->extension->table;
    if (codec->destroy)
        codec->destroy(host, decoder->context);
    host->release(host, decoder);
}

void codec_pool_leave(CodecPool *pool)
{
    Shared *shared = pool->shared;
    const VfsHost *host = shared->host;
    host->lock(shared->lock);
    bool is_unused = --pool->users == 0;
    if (is_unused) {
        VFS_UNLINK_SINGLE(CodecPool, shared->pools, pool, next);
    }
    host->unlock(shared->lock);
    if (!is_unused)
        return;
    for (Decoder *decoder = pool->idle, *next; decoder; decoder = next) {
        next = decoder->next;
        decoder_free(host, decoder);
    }
    host->release_extension(&pool->extension);
    host->release(host, pool);
}

static VfsStatus decoder_new(const CodecPool *pool, size_t block_bytes, Decoder **out)
{
    const VfsHost *host = pool->shared->host;
    Decoder *decoder = vfs_allocate(host, sizeof *decoder + 2 * block_bytes);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    uint8_t *buffers = (uint8_t *)(decoder + 1);
    *decoder = (Decoder){.extension = &pool->extension,
                         .block_bytes = block_bytes,
                         .stored = buffers,
                         .scratch = buffers + block_bytes};
    const VfsCodec *codec = pool->extension.table;
    VfsStatus status = codec->create ? codec->create(host, &decoder->context) : VFS_OK;
    if (status == VFS_OK)
        *out = decoder;
    else
        host->release(host, decoder);
    return status;
}

VfsStatus decoder_borrow(CodecPool *pool, size_t block_bytes, Decoder **out)
{
    const VfsHost *host = pool->shared->host;
    host->lock(pool->shared->lock);
    Decoder *decoder = pool->idle;
    if (decoder)
        pool->idle = decoder->next;
    host->unlock(pool->shared->lock);
    if (decoder && decoder->block_bytes >= block_bytes) {
        *out = decoder;
        return VFS_OK;
    }
    if (decoder)
        decoder_free(host, decoder);
    return decoder_new(pool, block_bytes, out);
}

void decoder_return(CodecPool *pool, Decoder *decoder)
{
    const VfsHost *host = pool->shared->host;
    host->lock(pool->shared->lock);
    decoder->next = pool->idle;
    pool->idle = decoder;
    host->unlock(pool->shared->lock);
}
