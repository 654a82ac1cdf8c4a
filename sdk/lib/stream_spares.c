/* Codec contexts that closed files leave to the next ones. Making a context can cost several times
 * as much as decoding a small file. */
#include "stream.h"

VfsStatus vfs_spares_take(const VfsStreamFile *file, void **context)
{
    for (size_t i = 0; file->spares && i < STREAM_SPARE_COUNT; i++) {
        *context = atomic_exchange(&file->spares->contexts[i], NULL);
        if (*context)
            return VFS_OK;
    }
    const VfsCodec *codec = file->format->codec;
    return codec->create ? codec->create(file->host, context) : VFS_OK;
}

static bool keep(StreamSpares *spares, void *context)
{
    for (size_t i = 0; i < STREAM_SPARE_COUNT; i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&spares->contexts[i], &none, context))
            return true;
    }
    return false;
}

void vfs_spares_give(const VfsStreamFile *file, void *context)
{
    const VfsStreamFormat *format = file->format;
    if (!format->codec->destroy)
        return;
    if (file->spares && format->is_worth_keeping(context) && keep(file->spares, context))
        return;
    format->codec->destroy(file->host, context);
}

void vfs_spares_free(StreamSpares *spares, const VfsHost *host, const VfsCodec *codec)
{
    for (size_t i = 0; i < STREAM_SPARE_COUNT; i++)
        if (spares->contexts[i])
            codec->destroy(host, spares->contexts[i]);
}
