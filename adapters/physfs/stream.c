/* A file of libvfs, or some memory, as a PHYSFS_Io. */
#include "drop_in.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct Stream {
    PHYSFS_Io io;
    StreamSource source;
    VfsFile *file;       /* NULL for memory and for a folder */
    const uint8_t *data; /* of memory */
    uint64_t position;
    uint64_t size; /* unless it is a file */

    /* Only for a file that is written. */
    struct Stream *next_writer;
    VfsStatus reopening; /* after a failure there is no `file` */
    bool has_news;       /* since the last commit */
    pid_t owner;
    ino_t inode; /* as of the open or the last commit; 0 if there was no file */

    char path[];
} Stream;

static Stream *writers;
static _Atomic pid_t last_writing_process;

static void take_ownership(Stream *stream)
{
    stream->owner = getpid();
    last_writing_process = stream->owner;
}

static ino_t inode_at(const char *host_path)
{
    struct stat facts;
    return stat(host_path, &facts) == 0 ? facts.st_ino : 0;
}

static bool is_writer(const Stream *stream)
{
    return stream->source.mode != VFS_READ;
}

static PHYSFS_sint64 stream_length(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    uint64_t size = stream->size;
    if (stream->file && !is_writer(stream) && !succeeded(vfs_size(stream->file, &size)))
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
    if (is_writer(stream))
        return fail(PHYSFS_ERR_OPEN_FOR_WRITING);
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

/* In PhysicsFS, appending only starts at the end: after a seek it writes anywhere. */
static void reopen_to_update(Stream *stream)
{
    bool is_replaced = inode_at(stream->path) != stream->inode;
    stream->reopening = vfs_close(stream->file);
    if (stream->reopening == VFS_OK && is_replaced)
        stream->reopening = VFS_ERROR_BUSY;
    stream->file = NULL;
    stream->has_news = false;
    stream->source.mode = VFS_UPDATE;
    if (stream->reopening == VFS_OK)
        stream->reopening =
            vfs_open(libvfs, stream->source.devices, stream->path, VFS_UPDATE, &stream->file);
}

static PHYSFS_sint64 stream_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size)
{
    HOLD_LOCK();
    Stream *stream = io->opaque;
    if (!is_writer(stream)) {
        fail(PHYSFS_ERR_OPEN_FOR_READING);
        return -1;
    }
    if (stream->source.mode == VFS_APPEND && stream->position != stream->size)
        reopen_to_update(stream);
    if (!succeeded(stream->reopening))
        return -1;
    stream->has_news = true;
    take_ownership(stream);
    if (!move_cursor(stream) || !succeeded(vfs_write(stream->file, buffer, (size_t)size)))
        return -1;
    stream->position += size;
    if (stream->position > stream->size)
        stream->size = stream->position;
    return (PHYSFS_sint64)size;
}

static int stream_flush(PHYSFS_Io *io)
{
    HOLD_LOCK();
    Stream *stream = io->opaque;
    if (!stream->has_news)
        return true;
    if (!succeeded(vfs_flush(stream->file)))
        return false;
    stream->has_news = false;
    stream->inode = inode_at(stream->path);
    return true;
}

static PHYSFS_Io *stream_duplicate(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    if (stream->data)
        return stream_of_memory(stream->data, stream->size);
    if (!stream->file || is_writer(stream))
        return fail_null(PHYSFS_ERR_UNSUPPORTED);
    return stream_open(&stream->source);
}

static void stream_destroy(PHYSFS_Io *io)
{
    stream_close(io);
}

bool stream_close(PHYSFS_Io *io)
{
    if (io->destroy != stream_destroy) {
        io->destroy(io);
        return true;
    }
    HOLD_LOCK();
    Stream *stream = io->opaque;
    Stream **link = &writers;
    while (*link && *link != stream)
        link = &(*link)->next_writer;
    if (*link)
        *link = stream->next_writer;
    VfsStatus status = stream->file ? vfs_close(stream->file) : stream->reopening;
    release(stream);
    return succeeded(status);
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
    uint64_t size = 0;
    Stream *stream = NULL;
    if (source->mode != VFS_APPEND || succeeded(vfs_size(file, &size)))
        stream = stream_create(source->path);
    if (!stream) {
        vfs_discard(file);
        return NULL;
    }
    stream->source = *source;
    stream->source.path = stream->path;
    stream->file = file;
    if (is_writer(stream)) {
        stream->size = size;
        stream->position = size;
        stream->has_news = true;
        stream->inode = inode_at(stream->path);
        take_ownership(stream);
        stream->next_writer = writers;
        writers = stream;
    }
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

int64_t size_being_written(const char *host_path)
{
    const Stream *stream = writers;
    while (stream && strcmp(stream->path, host_path) != 0)
        stream = stream->next_writer;
    return stream ? (int64_t)stream->size : -1;
}

bool has_this_process_written(void)
{
    return last_writing_process == getpid();
}

bool leave_inherited_files(void)
{
    bool has_any = false;
    for (Stream *stream = writers; stream; stream = stream->next_writer) {
        if (stream->owner == getpid())
            continue;
        stream->file = NULL;
        stream->has_news = false;
        has_any = true;
    }
    return has_any;
}

/* A failure here comes up again when the game closes the file. */
static void reveal(Stream *stream)
{
    if (stream->owner == getpid())
        stream_flush(&stream->io);
}

void reveal_file(const char *host_path)
{
    for (Stream *stream = writers; stream; stream = stream->next_writer) {
        if (strcmp(stream->path, host_path) == 0)
            reveal(stream);
    }
}

void reveal_new_files(const char *host_folder)
{
    for (Stream *stream = writers; stream; stream = stream->next_writer) {
        const char *name = path_below(host_folder, stream->path);
        if (name && !strchr(name, '/') && access(stream->path, F_OK) != 0)
            reveal(stream);
    }
}

void reveal_all_files(void)
{
    for (Stream *stream = writers; stream; stream = stream->next_writer)
        reveal(stream);
}
