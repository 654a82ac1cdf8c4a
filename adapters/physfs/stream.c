/* A file of libvfs, or some memory, as a PHYSFS_Io that reads. */
#include "drop_in.h"

#define MOST_CLOSED_STREAMS 8

typedef struct Stream {
    PHYSFS_Io io;
    uint64_t position;
    VfsFile *file; /* NULL for memory */
    Pages pages;
    const uint8_t *data; /* of memory */
    StreamSource source;
    uint64_t era; /* in which its file does not change, or 0 */
    char path[];
} Stream;

/* Games open one font or sound again and again, so the last few keep what they have decoded. */
static Stream *closed_streams[MOST_CLOSED_STREAMS];
static size_t oldest_closed;
static uint64_t era = 1;

static PHYSFS_sint64 stream_length(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->pages.size;
}

static PHYSFS_sint64 stream_tell(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->position;
}

static int stream_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    Stream *stream = io->opaque;
    if (stream->source.is_in_archive && offset > stream->pages.size)
        return fail(PHYSFS_ERR_PAST_EOF);
    if (offset > INT64_MAX)
        return fail(PHYSFS_ERR_OS_ERROR);
    stream->position = offset;
    return true;
}

static int64_t read_file(void *file, uint64_t offset, void *buffer, size_t size)
{
    size_t got = 0;
    if (!succeeded(vfs_read_at(file, offset, buffer, size, &got)))
        return -1;
    return (int64_t)got;
}

static int64_t read_memory(const Stream *stream, void *buffer, size_t size)
{
    size_t got = vfs_part_size(stream->pages.size, stream->position, size);
    memcpy(buffer, stream->data + stream->position, got);
    return (int64_t)got;
}

/* Kept out of line, or every small read would pay for its registers. */
VFS_NOINLINE static int64_t read_slowly(Stream *stream, void *buffer, size_t size)
{
    int64_t got = stream->file ? pages_read(&stream->pages, stream->position, buffer, size)
                               : read_memory(stream, buffer, size);
    if (got < 0)
        stream->era = 0;
    else
        stream->position += (uint64_t)got;
    return got;
}

static PHYSFS_sint64 stream_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 size)
{
    Stream *stream = io->opaque;
    const uint8_t *held = pages_peek(&stream->pages, stream->position, size);
    if (!held)
        return read_slowly(stream, buffer, (size_t)size);
    stream->position += size;
    memcpy(buffer, held, (size_t)size);
    return (PHYSFS_sint64)size;
}

PHYSFS_sint64 reader_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size)
{
    (void)io;
    (void)buffer;
    (void)size;
    fail(PHYSFS_ERR_OPEN_FOR_READING);
    return -1;
}

int reader_flush(PHYSFS_Io *io)
{
    (void)io;
    return true;
}

static PHYSFS_Io *stream_duplicate(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    if (stream->data)
        return stream_of_memory(stream->data, stream->pages.size);
    return stream_open(&stream->source);
}

static void stream_free(Stream *stream)
{
    if (!stream)
        return;
    vfs_close(stream->file);
    pages_forget(&stream->pages);
    release(stream);
}

static void keep_closed(Stream *stream)
{
    HOLD_LOCK();
    if (stream->era != era) {
        stream_free(stream);
        return;
    }
    stream_free(closed_streams[oldest_closed]);
    closed_streams[oldest_closed] = stream;
    oldest_closed = (oldest_closed + 1) % MOST_CLOSED_STREAMS;
}

static void stream_destroy(PHYSFS_Io *io)
{
    Stream *stream = io->opaque;
    if (stream->era != 0 && stream->pages.current->filled > 0)
        keep_closed(stream);
    else
        stream_free(stream);
}

void forget_closed_streams(void)
{
    era++;
    for (size_t i = 0; i < MOST_CLOSED_STREAMS; i++) {
        stream_free(closed_streams[i]);
        closed_streams[i] = NULL;
    }
}

static Stream *stream_create(const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    Stream *stream = allocate(sizeof *stream + path_bytes);
    if (!stream)
        return NULL;
    memcpy(stream->path, path, path_bytes);
    stream->pages.current = stream->pages.all;
    stream->io = (PHYSFS_Io){
        .opaque = stream,
        .read = stream_read,
        .write = reader_write,
        .seek = stream_seek,
        .tell = stream_tell,
        .length = stream_length,
        .duplicate = stream_duplicate,
        .flush = reader_flush,
        .destroy = stream_destroy,
    };
    return stream;
}

PHYSFS_Io *stream_open(const StreamSource *source)
{
    VfsFile *file = NULL;
    if (!succeeded(vfs_open(libvfs, source->devices, source->path, VFS_READ, &file)))
        return NULL;
    uint64_t size = 0;
    Stream *stream = succeeded(vfs_size(file, &size)) ? stream_create(source->path) : NULL;
    if (!stream) {
        vfs_discard(file);
        return NULL;
    }
    stream->source = *source;
    stream->source.path = stream->path;
    stream->file = file;
    stream->pages.read_at = read_file;
    stream->pages.source = file;
    stream->pages.size = size;
    stream->pages.page_bytes = source->is_in_archive ? ARCHIVE_PAGE_BYTES : LOOSE_PAGE_BYTES;
    stream->pages.reads_blocks = source->is_in_archive;
    return &stream->io;
}

PHYSFS_Io *stream_open_unchanging(const StreamSource *source)
{
    for (size_t i = 0; i < MOST_CLOSED_STREAMS; i++) {
        Stream *closed = closed_streams[i];
        if (!closed || strcmp(closed->path, source->path) != 0)
            continue;
        closed_streams[i] = NULL;
        closed->position = 0;
        return &closed->io;
    }
    PHYSFS_Io *io = stream_open(source);
    if (io) {
        Stream *stream = io->opaque;
        stream->era = era;
    }
    return io;
}

PHYSFS_Io *stream_of_memory(const void *data, uint64_t size)
{
    Stream *stream = stream_create("");
    if (!stream)
        return NULL;
    stream->data = data;
    stream->pages.size = size;
    stream->source.is_in_archive = true;
    return &stream->io;
}
