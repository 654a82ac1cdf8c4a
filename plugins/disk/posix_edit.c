/* Opening and closing a file that is edited in place. Its lock is flock's. */
#include "posix.h"

#include <time.h>

#define MAX_ATTEMPTS 8

VfsStatus edit_open_locked(VfsHandle *file, const char *path)
{
    DiskFile *state = file->state;
    int flags = file->mode & VFS_APPEND ? O_WRONLY : O_RDWR;
    for (int attempt = 1;; attempt++) {
        VfsStatus status = path_open(file->layer->state, path, flags, &state->descriptor);
        if (status != VFS_OK)
            return status;
        /* Two editors would write over each other, and undoing one's append would cut the other's.
         */
        if (!file_lock(state->descriptor))
            return VFS_ERROR_BUSY;
        /* The lock may have come free only because the file has just been replaced. */
        if ((status = edit_check_name(file)) != VFS_ERROR_BUSY || attempt == MAX_ATTEMPTS)
            return status;
        descriptor_close_locked(state->descriptor);
    }
}

void edit_close(VfsHandle *file)
{
    const DiskFile *state = file->state;
    bool has_tail = edit_has_tail(file);
    while (has_tail && was_interrupted(ftruncate(state->descriptor, (off_t)state->edit.kept_size)))
        continue;
    /* The file system's own time may not have moved, and VFS_IF_UNCHANGED has to see the edit. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    if (state->edit.reached_size > 0 && clock_gettime(CLOCK_REALTIME, &times[1]) == 0)
        (void)futimens(state->descriptor, times);
    file->host->release(file->host, state->edit.path);
}
