/* The game's open file: a cursor and a buffer over the top handle of a stack. */
#include "file.h"

#include <string.h>

/* A fill never crosses a multiple of this, so it touches no block that the read did not need. */
#define BUFFER_BYTES ((size_t)16 << 10)
/* Above this size, a read or write goes straight between the caller's memory and the device. */
#define DIRECT_BYTES ((size_t)4 << 10)

struct VfsFile {
    const char *next; /* the buffered bytes at the cursor */
    size_t unread;
    size_t filled;       /* bytes in the buffer: read ahead, or waiting to be written */
    uint64_t end_offset; /* in the file, of the end of those bytes */
    char *buffer;
    bool is_streaming; /* the last thing done was a read */

    VfsHandle *handle;
    uint64_t written_size;
    VfsStatus write_status;
    char *write_error;
    _Atomic(FileUser *) user;
    VfsFile *previous_open;
    VfsFile *next_open;
    char path[];
};

static Vfs *file_vfs(const VfsFile *file)
{
    return host_vfs(file->handle->host);
}

static bool is_written(const VfsFile *file)
{
    return file->handle->mode != VFS_READ;
}

/* Such a file is not buffered, so that its reads see its writes. */
static bool is_updated(const VfsFile *file)
{
    return file->handle->mode & VFS_UPDATE;
}

static bool is_readable(const VfsFile *file)
{
    return !is_written(file) || is_updated(file);
}

VfsHandle *file_handle(const VfsFile *file)
{
    return file->handle;
}

_Atomic(FileUser *) *file_user(VfsFile *file)
{
    return &file->user;
}

VfsStatus file_finish(const VfsFile *file, VfsStatus status)
{
    return error_finish(status, layer_of(file->handle->layer)->label, file->path);
}

static VfsStatus check_mode(unsigned mode)
{
    unsigned synced = mode & ~(unsigned)VFS_NO_SYNC;
    if ((mode & ~(unsigned)VFS_DEFER_CHECKS) == VFS_READ || synced == VFS_APPEND ||
        synced == VFS_UPDATE ||
        (synced & ~(unsigned)(VFS_CREATE_ONLY | VFS_PRIVATE | VFS_IF_UNCHANGED)) == VFS_WRITE)
        return VFS_OK;
    return fail(VFS_ERROR_ARGUMENT, "the mode must be one of VFS_READ, VFS_WRITE, VFS_APPEND and "
                                    "VFS_UPDATE, with flags that go with it");
}

static VfsStatus file_new(Vfs *vfs, VfsHandle *handle, const char *path, VfsFile **out)
{
    uint64_t size = 0;
    VfsStatus status =
        handle->mode & (VFS_APPEND | VFS_UPDATE) ? handle_size(handle, &size) : VFS_OK;
    if (status != VFS_OK)
        return status;
    VfsFile *file = NEW_WITH_TEXT(vfs, VfsFile, path, path);
    if (!file)
        return VFS_ERROR_NO_MEMORY;
    file->handle = handle;
    file->written_size = size;
    if (handle->mode & VFS_APPEND)
        file->end_offset = size;
    os_mutex_lock(&vfs->lock);
    file->next_open = vfs->files;
    if (vfs->files)
        vfs->files->previous_open = file;
    vfs->files = *out = file;
    os_mutex_unlock(&vfs->lock);
    return VFS_OK;
}

VfsStatus vfs_open(Vfs *vfs, const char *devices, const char *path, unsigned mode, VfsFile **out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = NULL;
    Call call;
    VfsHandle *handle = NULL;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = check_mode(mode);
    if (status == VFS_OK)
        status =
            handle_open(&call.top->public, call.path, mode & ~(unsigned)VFS_DEFER_CHECKS, &handle);
    if (status == VFS_OK && (mode & VFS_DEFER_CHECKS))
        handle_defer_checks(handle, true);
    if (status == VFS_OK)
        status = file_new(vfs, handle, path, out);
    if (status != VFS_OK)
        handle_close(handle);
    return call_end(&call, status);
}

uint64_t vfs_tell(const VfsFile *file)
{
    return file ? file->end_offset - file->unread : 0;
}

static void drop_buffer(VfsFile *file, uint64_t cursor)
{
    file->end_offset = cursor;
    file->filled = file->unread = 0;
}

static VfsStatus reserve_buffer(VfsFile *file)
{
    if (!file->buffer)
        file->buffer = memory_resize(file_vfs(file), NULL, BUFFER_BYTES);
    return file->buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static size_t take_buffered(VfsFile *file, void *buffer, size_t size)
{
    size_t part = size < file->unread ? size : file->unread;
    if (part > 0) {
        memcpy(buffer, file->next, part);
        file->next += part;
        file->unread -= part;
    }
    return part;
}

/* A lone small read, such as that of a whole small file, is not worth a buffer. The second is. */
static VfsStatus read_more(VfsFile *file, char *buffer, size_t size, size_t *got)
{
    size_t fill_bytes = BUFFER_BYTES - (size_t)(file->end_offset % BUFFER_BYTES);
    bool direct =
        size > DIRECT_BYTES || size >= fill_bytes || !file->is_streaming || is_updated(file);
    file->is_streaming = true;
    drop_buffer(file, file->end_offset);
    if (direct) {
        VfsStatus status = blocking_read(file->handle, file->end_offset, buffer, size, got);
        file->end_offset += *got;
        return status;
    }
    VfsStatus status = reserve_buffer(file);
    if (status == VFS_OK)
        status =
            handle_read(file->handle, file->end_offset, file->buffer, fill_bytes, &file->filled);
    file->next = file->buffer;
    file->unread = file->filled;
    file->end_offset += file->filled;
    *got = take_buffered(file, buffer, size);
    return status;
}

static VfsStatus begin_read(const VfsFile *file, const void *buffer, size_t size)
{
    error_reset();
    if (!is_readable(file))
        return fail(VFS_ERROR_ARGUMENT, "it is open for writing, not reading");
    return buffer || size == 0 ? VFS_OK : VFS_ERROR_ARGUMENT;
}

static VfsStatus end_read(const VfsFile *file, VfsStatus status, size_t size, size_t done,
                          size_t *got)
{
    if (got)
        *got = status == VFS_OK ? done : 0;
    else if (status == VFS_OK && done < size)
        status =
            fail(VFS_ERROR_DAMAGED, "it ends after %zu of the %zu bytes asked for", done, size);
    return file_finish(file, status);
}

/* Kept out of line, or vfs_read would pay for its registers on every call. */
VFS_NOINLINE static VfsStatus read_slowly(VfsFile *file, void *buffer, size_t size, size_t *got)
{
    uint64_t cursor = vfs_tell(file);
    size_t done = 0;
    size_t more = 0;
    VfsStatus status = begin_read(file, buffer, size);
    if (status == VFS_OK)
        done = take_buffered(file, buffer, size);
    if (status == VFS_OK && done < size)
        status = read_more(file, (char *)buffer + done, size - done, &more);
    status = end_read(file, status, size, done + more, got);
    if (status != VFS_OK && is_readable(file))
        drop_buffer(file, cursor);
    return status;
}

VfsStatus vfs_read(VfsFile *file, void *buffer, size_t size, size_t *got)
{
    if (!file)
        return error_bad_call(__func__);
    if (size - 1 >= file->unread || !buffer) /* wraps, so that 0 goes this way too */
        return read_slowly(file, buffer, size, got);
    if (got)
        *got = size;
    const char *from = file->next;
    file->next += size;
    file->unread -= size;
    switch (size) { /* a fixed size is one move, where a call to memcpy would triple the cost */
    case 1: memcpy(buffer, from, 1); break;
    case 2: memcpy(buffer, from, 2); break;
    case 4: memcpy(buffer, from, 4); break;
    case 8: memcpy(buffer, from, 8); break;
    default: memcpy(buffer, from, size);
    }
    return VFS_OK;
}

VfsStatus vfs_read_at(VfsFile *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    if (!file)
        return error_bad_call(__func__);
    size_t done = 0;
    VfsStatus status = begin_read(file, buffer, size);
    if (status == VFS_OK)
        status = blocking_read(file->handle, offset, buffer, size, &done);
    return end_read(file, status, size, done, got);
}

static VfsStatus write_buffered(VfsFile *file)
{
    size_t waiting = file->filled;
    file->filled = 0;
    return handle_write(file->handle, file->end_offset - waiting, file->buffer, waiting);
}

static VfsStatus begin_write(const VfsFile *file)
{
    error_reset();
    if (file->write_status != VFS_OK && file->write_error)
        error_set(file->write_status, "%s", file->write_error);
    return file->write_status;
}

/* The first failure is kept, with its message, for every later call up to the close. */
static VfsStatus end_write(VfsFile *file, VfsStatus status)
{
    if (status != VFS_OK && file->write_status == VFS_OK) {
        file->write_status = status;
        file->write_error = memory_copy_text(file_vfs(file), error_text(status));
    }
    return file_finish(file, status);
}

VfsStatus file_fail(VfsFile *file, VfsStatus status)
{
    error_reset();
    return is_written(file) ? end_write(file, status) : file_finish(file, status);
}

static VfsStatus add_to_buffer(VfsFile *file, const void *buffer, size_t size)
{
    VfsStatus status = reserve_buffer(file);
    if (status != VFS_OK)
        return status;
    memcpy(file->buffer + file->filled, buffer, size);
    file->filled += size;
    return VFS_OK;
}

static VfsStatus write_at_cursor(VfsFile *file, const void *buffer, size_t size)
{
    bool is_direct = size > DIRECT_BYTES || is_updated(file);
    VfsStatus status = VFS_OK;
    if (is_direct || file->filled + size > BUFFER_BYTES)
        status = write_buffered(file);
    if (status == VFS_OK && is_direct)
        status = handle_write(file->handle, file->end_offset, buffer, size);
    else if (status == VFS_OK)
        status = add_to_buffer(file, buffer, size);
    if (status != VFS_OK)
        return status;
    file->end_offset += size;
    if (file->end_offset > file->written_size)
        file->written_size = file->end_offset;
    return VFS_OK;
}

VfsStatus vfs_write(VfsFile *file, const void *buffer, size_t size)
{
    if (!file)
        return error_bad_call(__func__);
    if (!is_written(file))
        return file_finish(file, fail(VFS_ERROR_READ_ONLY, "it is open for reading, not writing"));
    VfsStatus status = begin_write(file);
    if (status == VFS_OK && size > 0)
        status = buffer ? write_at_cursor(file, buffer, size) : VFS_ERROR_ARGUMENT;
    return end_write(file, status);
}

VfsStatus vfs_size(VfsFile *file, uint64_t *out)
{
    if (!file || !out)
        return error_bad_call(__func__);
    error_reset();
    *out = file->written_size;
    return is_written(file) ? VFS_OK : file_finish(file, handle_size(file->handle, out));
}

VfsStatus vfs_map(VfsFile *file, const void **data, size_t *size)
{
    if (!file || !data || !size)
        return error_bad_call(__func__);
    error_reset();
    *data = NULL;
    *size = 0;
    if (is_written(file))
        return file_finish(file,
                           fail(VFS_ERROR_ARGUMENT, "only a file that is read can be mapped"));
    uint64_t bytes = 0;
    const void *mapped = "";
    VfsStatus status = handle_size(file->handle, &bytes);
    if (status == VFS_OK && bytes > 0)
        status = handle_map(file->handle, &mapped);
    if (status != VFS_OK)
        return file_finish(file, status);
    *data = mapped;
    *size = (size_t)bytes;
    return VFS_OK;
}

static VfsStatus move_cursor(VfsFile *file, uint64_t cursor)
{
    if (is_written(file)) {
        VfsStatus status = begin_write(file);
        if (status == VFS_OK)
            status = write_buffered(file);
        drop_buffer(file, cursor);
        return end_write(file, status);
    }
    if (file->filled > 0 && cursor <= file->end_offset &&
        file->end_offset - cursor <= file->filled) {
        file->unread = (size_t)(file->end_offset - cursor);
        file->next = file->buffer + file->filled - file->unread;
    } else {
        file->is_streaming = false;
        drop_buffer(file, cursor);
    }
    return VFS_OK;
}

VfsStatus vfs_seek(VfsFile *file, int64_t offset, int whence)
{
    if (!file || (whence != SEEK_SET && whence != SEEK_CUR && whence != SEEK_END))
        return error_bad_call(__func__);
    uint64_t origin = whence == SEEK_CUR ? vfs_tell(file) : 0;
    VfsStatus status = whence == SEEK_END ? vfs_size(file, &origin) : VFS_OK;
    if (status != VFS_OK)
        return status;
    uint64_t cursor = origin + (uint64_t)offset; /* one before the start wraps past the limit */
    if (cursor > INT64_MAX)
        return file_finish(file, fail(VFS_ERROR_ARGUMENT, "a seek cannot go %s",
                                      offset < 0 ? "before the start" : "past 2^63 bytes"));
    return move_cursor(file, cursor);
}

static void wait_for_user(VfsFile *file)
{
    FileUser *user = file->user;
    if (user)
        user->wait(user);
}

VfsStatus vfs_flush(VfsFile *file)
{
    if (!file)
        return error_bad_call(__func__);
    if (!is_written(file))
        return VFS_OK;
    const Vfs *vfs = file_vfs(file);
    if (!vfs->flush)
        return file_finish(file, VFS_ERROR_UNSUPPORTED);
    wait_for_user(file);
    VfsStatus status = begin_write(file);
    if (status == VFS_OK)
        status = write_buffered(file);
    if (status == VFS_OK)
        status = vfs->flush(&file->handle, file->written_size);
    return end_write(file, status);
}

void vfs_discard(VfsFile *file)
{
    if (!file)
        return;
    Vfs *vfs = file_vfs(file);
    wait_for_user(file);
    os_mutex_lock(&vfs->lock);
    if (file->previous_open)
        file->previous_open->next_open = file->next_open;
    else
        vfs->files = file->next_open;
    if (file->next_open)
        file->next_open->previous_open = file->previous_open;
    os_mutex_unlock(&vfs->lock);
    handle_close(file->handle);
    memory_free(vfs, file->user);
    memory_free(vfs, file->buffer);
    memory_free(vfs, file->write_error);
    memory_free(vfs, file);
}

VfsStatus vfs_close(VfsFile *file)
{
    VfsStatus status = VFS_OK;
    if (file && is_written(file)) {
        wait_for_user(file);
        status = begin_write(file);
        if (status == VFS_OK)
            status = write_buffered(file);
        if (status == VFS_OK)
            status = handle_commit(file->handle);
        file_finish(file, status);
    }
    vfs_discard(file);
    return status;
}
