/* A file of the write folder as a PHYSFS_Io. */
#include "drop_in.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct Stream {
    PHYSFS_Io io;
    unsigned mode;
    VfsFile *file;
    uint64_t position;
    uint64_t size;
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

static PHYSFS_sint64 stream_length(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->size;
}

static PHYSFS_sint64 stream_tell(PHYSFS_Io *io)
{
    const Stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->position;
}

static int stream_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    Stream *stream = io->opaque;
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

/* In PhysicsFS, appending only starts at the end: after a seek it writes anywhere. */
static void reopen_to_update(Stream *stream)
{
    bool is_replaced = inode_at(stream->path) != stream->inode;
    stream->reopening = vfs_close(stream->file);
    if (stream->reopening == VFS_OK && is_replaced)
        stream->reopening = VFS_ERROR_BUSY;
    stream->file = NULL;
    stream->has_news = false;
    stream->mode = VFS_UPDATE;
    if (stream->reopening == VFS_OK)
        stream->reopening =
            vfs_open(libvfs, WRITE_DEVICES, stream->path, VFS_UPDATE, &stream->file);
}

static PHYSFS_sint64 stream_write(PHYSFS_Io *io, const void *buffer, PHYSFS_uint64 size)
{
    HOLD_LOCK();
    Stream *stream = io->opaque;
    if (stream->mode == VFS_APPEND && stream->position != stream->size)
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

PHYSFS_Io *writer_open(const char *host_path, unsigned mode)
{
    VfsFile *file = NULL;
    if (!succeeded(vfs_open(libvfs, WRITE_DEVICES, host_path, mode, &file)))
        return NULL;
    uint64_t size = 0;
    size_t path_bytes = strlen(host_path) + 1;
    Stream *stream = NULL;
    if (mode != VFS_APPEND || succeeded(vfs_size(file, &size)))
        stream = allocate(sizeof *stream + path_bytes);
    if (!stream) {
        vfs_discard(file);
        return NULL;
    }
    memcpy(stream->path, host_path, path_bytes);
    stream->io = (PHYSFS_Io){
        .opaque = stream,
        .write = stream_write,
        .seek = stream_seek,
        .tell = stream_tell,
        .length = stream_length,
        .flush = stream_flush,
        .destroy = stream_destroy,
    };
    stream->mode = mode;
    stream->file = file;
    stream->size = size;
    stream->position = size;
    stream->has_news = true;
    stream->inode = inode_at(stream->path);
    take_ownership(stream);
    stream->next_writer = writers;
    writers = stream;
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
