/* A file of the write folder as a PHYSFS_Io.
 *
 * It is written in place through a descriptor, as in PhysicsFS, so renames, forks and other writers
 * have their usual effects. Only bytes that would destroy an old save go into a draft first, which
 * is a file with no name. A commit replaces the old save with the draft in one step, and writing
 * goes on in place. */
#include "host.h"
#include "vfs_linked_list.h"

#include <unistd.h>

typedef struct Writer {
    PHYSFS_Io io;
    struct Writer *next;
    int file;
    FileIdentity identity;
    int draft;         /* -1 if it writes in place */
    bool keeps_draft;  /* after a commit: a write stack encodes it, or another process shares it */
    bool has_news;     /* since the last commit */
    bool is_inherited; /* from the parent process, and not written by this one */
    PHYSFS_ErrorCode draft_error; /* a draft that lacks some bytes never replaces a save */

    char *buffer; /* of PHYSFS_setBuffer */
    size_t buffer_capacity;
    size_t buffered_bytes;

    char path[];
} Writer;

static Writer *writers;

static int written_descriptor(const Writer *writer)
{
    return writer->draft >= 0 ? writer->draft : writer->file;
}

static bool has_file(const Writer *writer, FileIdentity identity)
{
    return writer->identity.drive == identity.drive && writer->identity.number == identity.number;
}

static bool has_kept_its_name(const Writer *writer)
{
    return has_file(writer, host_identify_path(writer->path));
}

/* ---- Commits ---- */

static bool open_again(Writer *writer, const char *path)
{
    int file = host_open_to_write(path);
    if (file < 0)
        return false;
    lseek(file, lseek(writer->file, 0, SEEK_CUR), SEEK_SET);
    close(writer->file);
    writer->file = file;
    writer->identity = host_identify(file);
    return true;
}

/* In PhysicsFS the file would still be the same one, so all its writers move to the new one. */
static bool follow_replacement(Writer *writer)
{
    for (Writer *other = writers; other; other = other->next) {
        if (other != writer && has_file(other, writer->identity))
            open_again(other, writer->path);
    }
    return open_again(writer, writer->path);
}

/* As in a read-only folder, where the file itself may still be written. */
static bool forbids_replacing(PHYSFS_ErrorCode code)
{
    return code == PHYSFS_ERR_PERMISSION || code == PHYSFS_ERR_READ_ONLY ||
           code == PHYSFS_ERR_BUSY || code == PHYSFS_ERR_UNSUPPORTED;
}

/* A file that has been renamed or removed meanwhile gets its bytes wherever it is. But a process
 * that shares the draft may have replaced the file, and a stack only knows it by name. */
static bool store_draft(Writer *writer)
{
    bool goes_by_name = has_write_stack || (writer->keeps_draft && !writer->is_inherited);
    if (goes_by_name || has_kept_its_name(writer)) {
        if (draft_replace(writer->draft, writer->path))
            return follow_replacement(writer);
        if (has_write_stack || !forbids_replacing(current_error()))
            return false;
    }
    return draft_overwrite(writer->draft, writer->file);
}

static bool commit(Writer *writer)
{
    if (writer->draft < 0 || !writer->has_news)
        return true;
    if (writer->draft_error != PHYSFS_ERR_OK)
        return fail(writer->draft_error);
    if (!store_draft(writer))
        return false;
    writer->has_news = false;
    if (writer->keeps_draft)
        return true;
    lseek(writer->file, lseek(writer->draft, 0, SEEK_CUR), SEEK_SET);
    close(writer->draft);
    writer->draft = -1;
    return true;
}

/* ---- The PHYSFS_Io ---- */

/* In PhysicsFS, what the file's other writers have done is in it by now. */
static void commit_other_drafts(const Writer *writer)
{
    for (Writer *other = writers; other; other = other->next) {
        if (other->draft >= 0 && !other->is_inherited && has_file(other, writer->identity))
            commit(other);
    }
}

static bool write_unbuffered(Writer *writer, const void *data, size_t size)
{
    if (writer->draft < 0)
        commit_other_drafts(writer);
    writer->has_news = true;
    if (write_all(written_descriptor(writer), data, size))
        return true;
    writer->draft_error = current_error();
    return false;
}

static bool empty_buffer(Writer *writer)
{
    size_t size = writer->buffered_bytes;
    writer->buffered_bytes = 0;
    return size == 0 || write_unbuffered(writer, writer->buffer, size);
}

static PHYSFS_sint64 writer_write(PHYSFS_Io *io, const void *data, PHYSFS_uint64 size)
{
    HOLD_LOCK();
    Writer *writer = io->opaque;
    writer->is_inherited = false;
    if (size < writer->buffer_capacity - writer->buffered_bytes) {
        memcpy(writer->buffer + writer->buffered_bytes, data, (size_t)size);
        writer->buffered_bytes += (size_t)size;
    } else if (!empty_buffer(writer) || !write_unbuffered(writer, data, (size_t)size)) {
        return -1;
    }
    return (PHYSFS_sint64)size;
}

static int writer_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    HOLD_LOCK();
    Writer *writer = io->opaque;
    if (!empty_buffer(writer))
        return false;
    return lseek(written_descriptor(writer), (off_t)offset, SEEK_SET) >= 0 || fail_with_errno();
}

static PHYSFS_sint64 writer_tell(PHYSFS_Io *io)
{
    HOLD_LOCK();
    const Writer *writer = io->opaque;
    off_t position = lseek(written_descriptor(writer), 0, SEEK_CUR);
    if (position >= 0)
        return position + (PHYSFS_sint64)writer->buffered_bytes;
    fail_with_errno();
    return -1;
}

static PHYSFS_sint64 writer_length(PHYSFS_Io *io)
{
    HOLD_LOCK();
    const Writer *writer = io->opaque;
    if (writer->draft < 0)
        commit_other_drafts(writer);
    return size_of_descriptor(written_descriptor(writer));
}

static int writer_flush(PHYSFS_Io *io)
{
    HOLD_LOCK();
    return empty_buffer(io->opaque) && commit(io->opaque);
}

static void writer_free(Writer *writer)
{
    VFS_UNLINK_SINGLE(Writer, writers, writer, next);
    if (writer->draft >= 0)
        close(writer->draft);
    if (writer->file >= 0)
        close(writer->file);
    release(writer->buffer);
    release(writer);
}

static void writer_destroy(PHYSFS_Io *io)
{
    stream_close(io);
}

bool stream_close(PHYSFS_Io *io)
{
    if (io->destroy != writer_destroy) {
        io->destroy(io);
        return true;
    }
    HOLD_LOCK();
    Writer *writer = io->opaque;
    bool is_saved = writer_flush(io) && host_sync(writer->file);
    writer_free(writer);
    return is_saved;
}

bool writer_set_buffer(PHYSFS_Io *io, size_t capacity)
{
    HOLD_LOCK();
    Writer *writer = io->opaque;
    if (!empty_buffer(writer))
        return false;
    char *buffer = capacity > 0 ? allocate(capacity) : NULL;
    if (capacity > 0 && !buffer)
        return false;
    release(writer->buffer);
    writer->buffer = buffer;
    writer->buffer_capacity = capacity;
    return true;
}

/* ---- Forks and the end of the process ---- */

static void before_fork(void)
{
    lock_library();
    for (Writer *writer = writers; writer; writer = writer->next) {
        empty_buffer(writer);
        writer->keeps_draft = true;
    }
}

static void after_fork_in_parent(void)
{
    unlock_library(NULL);
}

static void after_fork_in_child(void)
{
    for (Writer *writer = writers; writer; writer = writer->next)
        writer->is_inherited = true;
    unlock_library(NULL);
}

static atomic_bool has_opened_any;

void commit_at_exit(void)
{
    if (!has_opened_any)
        return;
    HOLD_LOCK();
    for (Writer *writer = writers; writer; writer = writer->next) {
        if (!writer->is_inherited)
            writer_flush(&writer->io);
    }
}

void leave_inherited_files(void)
{
    for (Writer *writer = writers; writer; writer = writer->next) {
        if (writer->is_inherited)
            writer->has_news = false;
    }
}

/* ---- Opening and finding ---- */

static bool prepare_file(Writer *writer, bool appends)
{
    writer->identity = host_identify(writer->file);
    commit_other_drafts(writer);
    int64_t old_size = size_of_descriptor(writer->file);
    if (old_size < 0)
        return false;
    /* Devices and pipes have no size either. */
    if (!has_write_stack && old_size == 0)
        return true;
    if (!has_write_stack && appends)
        return lseek(writer->file, 0, SEEK_END) >= 0 || fail_with_errno();

    writer->draft = host_open_draft();
    if (writer->draft < 0)
        return false;
    if (appends && old_size > 0)
        return draft_load(writer->draft, writer->path);
    writer->has_news = true;
    /* A stack may be unable to read the file of no bytes that opening has made. */
    return old_size > 0 || commit(writer);
}

PHYSFS_Io *writer_open(const char *host_path, unsigned mode)
{
    if (!has_opened_any && !host_at_fork(before_fork, after_fork_in_parent, after_fork_in_child))
        return NULL;
    has_opened_any = true;

    size_t path_bytes = strlen(host_path) + 1;
    Writer *writer = allocate(sizeof *writer + path_bytes);
    if (!writer)
        return NULL;
    memcpy(writer->path, host_path, path_bytes);
    writer->io = (PHYSFS_Io){
        .opaque = writer,
        .write = writer_write,
        .seek = writer_seek,
        .tell = writer_tell,
        .length = writer_length,
        .flush = writer_flush,
        .destroy = writer_destroy,
    };
    writer->next = writers;
    writers = writer;
    writer->draft = -1;
    writer->keeps_draft = has_write_stack;
    writer->file = host_open_to_write(host_path);
    if (writer->file < 0 || !prepare_file(writer, mode == VFS_APPEND)) {
        writer_free(writer);
        return NULL;
    }
    return &writer->io;
}

/* A path of another length leads to the same file only through a link. */
static bool has_draft_of(const Writer *writer, const char *host_path)
{
    if (writer->draft < 0)
        return false;
    if (!permits_links && strlen(host_path) != strlen(writer->path))
        return false;
    return has_file(writer, host_identify_path(host_path));
}

int64_t size_being_written(const char *host_path)
{
    for (const Writer *writer = writers; writer; writer = writer->next) {
        if (has_draft_of(writer, host_path))
            return size_of_descriptor(writer->draft);
    }
    return -1;
}

void reveal_file(const char *host_path)
{
    for (Writer *writer = writers; writer; writer = writer->next) {
        if (has_draft_of(writer, host_path) && !writer->is_inherited)
            commit(writer);
    }
}
