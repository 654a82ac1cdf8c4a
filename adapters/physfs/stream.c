/* A file of libvfs, or some memory, as a PHYSFS_Io that reads. */
#include "drop_in.h"

typedef struct Stream {
    PHYSFS_Io io;
    StreamSource source;
    VfsFile *file;       /* NULL for memory and for a folder */
    const uint8_t *data; /* of memory */
    uint64_t position;
    uint64_t size; /* unless it is a file */
    char path[];
} Stream;

static PHYSFS_sint64 stream_length(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    uint64_t size = stream->size;
    if (stream->file && !succeeded(vfs_size(stream->file, &size)))
        return -1;
    return (PHYSFS_sint64)size;
}

static PHYSFS_sint64 stream_tell(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->position;
}

static int stream_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    Stream *stream = io->opaque;
    if (stream->source.is_in_archive) {
        PHYSFS_sint64 length = stream_length(io);
        if (length < 0)
            return false;
        if (offset > (uint64_t)length)
            return fail(PHYSFS_ERR_PAST_EOF);
    }
    if (offset > INT64_MAX)
        return fail(PHYSFS_ERR_OS_ERROR);
    stream->position = offset;
    return true;
}

static bool move_cursor(Stream *stream)
{
    return vfs_tell(stream->file) == stream->position ||
           succeeded(vfs_seek(stream->file, (int64_t)stream->position, SEEK_SET));
}

static bool read_bytes(Stream *stream, void *buffer, size_t size, size_t *got)
{
    if (stream->file)
        return move_cursor(stream) && succeeded(vfs_read(stream->file, buffer, size, got));
    if (!stream->data)
        return fail(PHYSFS_ERR_NOT_A_FILE);
    size_t left = (size_t)(stream->size - stream->position);
    *got = size < left ? size : left;
    memcpy(buffer, stream->data + stream->position, *got);
    return true;
}

static PHYSFS_sint64 stream_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 size)
{
    Stream *stream = io->opaque;
    size_t got = 0;
    if (!read_bytes(stream, buffer, (size_t)size, &got))
        return -1;
    stream->position += got;
    return (PHYSFS_sint64)got;
}

static PHYSFS_sint64 stream_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size)
{
    (void)io;
    (void)buffer;
    (void)size;
    fail(PHYSFS_ERR_OPEN_FOR_READING);
    return -1;
}

static int stream_flush(PHYSFS_Io *io)
{
    (void)io;
    return true;
}

static PHYSFS_Io *stream_duplicate(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    if (stream->data)
        return stream_of_memory(stream->data, stream->size);
    if (!stream->file)
        return fail_null(PHYSFS_ERR_UNSUPPORTED);
    return stream_open(&stream->source);
}

static void stream_destroy(PHYSFS_Io *io)
{
    Stream *stream = io->opaque;
    if (stream->file)
        vfs_close(stream->file);
    release(stream);
}

static Stream *stream_create(const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    Stream *stream = allocate(sizeof *stream + path_bytes);
    if (!stream)
        return NULL;
    memcpy(stream->path, path, path_bytes);
    stream->source.mode = VFS_READ;
    stream->io = (PHYSFS_Io){
        .opaque = stream,
        .read = stream_read,
        .write = stream_write,
        .seek = stream_seek,
        .tell = stream_tell,
        .length = stream_length,
        .duplicate = stream_duplicate,
        .flush = stream_flush,
        .destroy = stream_destroy,
    };
    return stream;
}

PHYSFS_Io *stream_open(const StreamSource *source)
{
    VfsFile *file = NULL;
    if (!succeeded(vfs_open(libvfs, source->devices, source->path, source->mode, &file)))
        return NULL;
    Stream *stream = stream_create(source->path);
    if (!stream) {
        vfs_discard(file);
        return NULL;
    }
    stream->source = *source;
    stream->source.path = stream->path;
    stream->file = file;
    return &stream->io;
}

PHYSFS_Io *stream_of_folder(uint64_t size)
{
    Stream *stream = stream_create("");
    if (!stream)
        return NULL;
    stream->size = size;
    return &stream->io;
}

PHYSFS_Io *stream_of_memory(const void *data, uint64_t size)
{
    Stream *stream = stream_create("");
    if (!stream)
        return NULL;
    stream->data = data;
    stream->size = size;
    stream->source.is_in_archive = true;
    return &stream->io;
}
