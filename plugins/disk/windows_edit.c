/* Opening and closing a file that is edited in place. */
#include "windows_disk.h"

/* Windows bars others from bytes that are locked, so the lock is on one that no file has. */
#define LOCKED_OFFSET ((uint64_t)INT64_MAX - 1)

bool file_lock(HANDLE file)
{
    OVERLAPPED position = at_offset(LOCKED_OFFSET);
    return LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &position) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

void file_unlock(HANDLE file)
{
    OVERLAPPED position = at_offset(LOCKED_OFFSET);
    (void)UnlockFileEx(file, 0, 1, 0, &position);
}

static DWORD open_and_lock(void *context)
{
    VfsHandle *file = context;
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    DWORD access = GENERIC_WRITE | (file->mode & VFS_APPEND ? FILE_READ_ATTRIBUTES : GENERIC_READ);
    DWORD error = path_open(disk, state->edit.path, access, 0, &state->descriptor);
    return error == 0 && !file_lock(state->descriptor) ? OUR_ERROR_LOCKED : error;
}

VfsStatus edit_open_locked(VfsHandle *file, const char *path)
{
    const Disk *disk = file->layer->state;
    return host_error(disk, names_locked(disk, open_and_lock, file), path);
}

static VfsStatus copy_kept_bytes(VfsHandle *reader, VfsHandle *writer, uint64_t size)
{
    char bytes[COPY_BYTES];
    VfsStatus status = VFS_OK;
    for (uint64_t offset = 0; offset < size && status == VFS_OK; offset += sizeof bytes) {
        size_t part = vfs_part_size(size, offset, sizeof bytes);
        status = vfs_read_exactly(reader, offset, bytes, part);
        if (status == VFS_OK)
            status = writer->host->write(writer, offset, bytes, part);
    }
    return status;
}

/* Ends the edit. Its lock keeps other editors out until the copy is ready. */
static void replace_with_kept_bytes(VfsHandle *file)
{
    const VfsHost *host = file->host;
    DiskFile *state = file->state;
    VfsHandle *writer = NULL;
    VfsHandle *reader = NULL;
    uint32_t mode = VFS_WRITE | VFS_IF_UNCHANGED;
    VfsStatus status = host->open(file->layer, state->edit.path, mode, &writer);
    if (status == VFS_OK)
        status = host->open(file->layer, state->edit.path, VFS_READ, &reader);
    if (status == VFS_OK)
        status = edit_check_name(file);
    if (status == VFS_OK)
        status = copy_kept_bytes(reader, writer, state->edit.kept_size);
    host->close(reader);
    file_unlock(state->descriptor);
    if (status == VFS_OK)
        (void)host->commit(writer);
    host->close(writer);
}

/* False if Windows refuses because some program has the file mapped. */
static bool cut_tail(const DiskFile *state)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (int64_t)state->edit.kept_size};
    return SetFileInformationByHandle(state->descriptor, FileEndOfFileInfo, &end, sizeof end) ||
           GetLastError() != ERROR_USER_MAPPED_FILE;
}

void edit_close(VfsHandle *file)
{
    const DiskFile *state = file->state;
    bool needs_copy = edit_has_tail(file) && !cut_tail(state);
    /* The file system's own time may not have moved, and VFS_IF_UNCHANGED has to see the edit. */
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    if (state->edit.reached_size > 0)
        (void)SetFileTime(state->descriptor, NULL, NULL, &now);
    if (needs_copy)
        replace_with_kept_bytes(file);
    else if (state->descriptor)
        file_unlock(state->descriptor); /* closing does so too, but in its own time */
    file->host->release(file->host, state->edit.path);
}
