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

void edit_close(VfsHandle *file)
{
    const DiskFile *state = file->state;
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (int64_t)state->edit.kept_size};
    if (edit_has_tail(file))
        (void)SetFileInformationByHandle(state->descriptor, FileEndOfFileInfo, &end, sizeof end);
    /* The file system's own time may not have moved, and VFS_IF_UNCHANGED has to see the edit. */
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    if (state->edit.reached_size > 0)
        (void)SetFileTime(state->descriptor, NULL, NULL, &now);
    if (state->descriptor)
        file_unlock(state->descriptor); /* closing does so too, but in its own time */
    file->host->release(file->host, state->edit.path);
}
