/* The device through which libvfs reads an archive that the game gave as a PHYSFS_Io. */
#include "drop_in.h"

#include <pthread.h>
#include <stdatomic.h>

struct IoSource {
    atomic_uint references;
    uint64_t size;
    pthread_mutex_t lock; /* an Io has one cursor, and any thread may read the archive */
    PHYSFS_Io *io;        /* NULL once the game has it back */
    uint8_t *copy;        /* takes its place if a file still needs it then */
};

static IoSource *offered;

IoSource *io_source_create(PHYSFS_Io *io)
{
    PHYSFS_sint64 length = io->length(io);
    if (length <= 0)
        return fail_null(PHYSFS_ERR_UNSUPPORTED);
    IoSource *source = allocate(sizeof *source);
    if (!source)
        return NULL;
    source->references = 1;
    source->size = (uint64_t)length;
    source->io = io;
    pthread_mutex_init(&source->lock, NULL);
    return source;
}

static void drop_reference(IoSource *source)
{
    if (!source || atomic_fetch_sub(&source->references, 1) > 1)
        return;
    pthread_mutex_destroy(&source->lock);
    release(source->copy);
    release(source);
}

static PHYSFS_sint64 read_at(const IoSource *source, uint64_t offset, void *buffer, size_t size)
{
    if (source->copy) {
        memcpy(buffer, source->copy + offset, size);
        return (PHYSFS_sint64)size;
    }
    PHYSFS_Io *io = source->io;
    if (!io || !io->seek(io, offset))
        return -1;
    return io->read(io, buffer, size);
}

static uint8_t *read_whole(const IoSource *source)
{
    size_t size = (size_t)source->size;
    uint8_t *copy = size == source->size ? allocate_unset(size) : NULL;
    for (size_t done = 0; copy && done < size;) {
        PHYSFS_sint64 count = read_at(source, done, copy + done, size - done);
        if (count <= 0) {
            release(copy);
            return NULL;
        }
        done += (size_t)count;
    }
    return copy;
}

void io_source_close(IoSource *source)
{
    if (!source)
        return;
    pthread_mutex_lock(&source->lock);
    /* A patched file reads from two archives, but keeps only one of them from being unmounted. */
    if (source->references > 1 && search_path)
        source->copy = read_whole(source);
    source->io = NULL;
    pthread_mutex_unlock(&source->lock);
    drop_reference(source);
}

void io_source_offer(IoSource *source)
{
    offered = source;
}

static IoSource *source_of(const VfsLayer *layer)
{
    IoSource *const *state = layer->state;
    return *state;
}

static VfsMatch io_claim(const char *location)
{
    bool is_ours = strncmp(location, IO_SCHEME, strlen(IO_SCHEME)) == 0;
    return is_ours ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus io_create(VfsLayer *layer)
{
    if (!offered)
        return VFS_ERROR_NOT_FOUND;
    IoSource **state = layer->state;
    *state = offered;
    offered->references++;
    return VFS_OK;
}

static void io_destroy(VfsLayer *layer)
{
    drop_reference(source_of(layer));
}

static VfsStatus io_open(VfsHandle *file, const char *path)
{
    (void)file;
    (void)path;
    return VFS_OK;
}

static VfsStatus io_size(VfsHandle *file, uint64_t *out)
{
    *out = source_of(file->layer)->size;
    return VFS_OK;
}

static VfsStatus io_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    IoSource *source = source_of(file->layer);
    size_t wanted = vfs_part_size(source->size, offset, size);
    if (wanted == 0)
        return VFS_OK;
    pthread_mutex_lock(&source->lock);
    PHYSFS_sint64 count = read_at(source, offset, buffer, wanted);
    pthread_mutex_unlock(&source->lock);
    if (count < 0 && current_error() == PHYSFS_ERR_CORRUPT)
        return VFS_ERROR_DAMAGED;
    if (count <= 0)
        return VFS_ERROR_IO;
    *got = (size_t)count;
    return VFS_OK;
}

const VfsFileDevice io_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "physfs",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(IoSource *),
    .create = io_create,
    .destroy = io_destroy,
    .claim = io_claim,
    .open = io_open,
    .size = io_size,
    .read = io_read,
};
