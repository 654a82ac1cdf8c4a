/* Getting a written file onto the drive. A large one is sent there while the rest is still being
 * made, so that the sync which completes it has little left to wait for. */
#include "posix.h"

#define WRITEBACK_BYTES ((uint64_t)4 << 20)
/* A smaller file gains less from an early sync than a second sync costs. */
#define EARLY_SYNC_BYTES ((uint64_t)16 << 20)

/* The system reports a failed write only once, so the error is kept for the last sync. */
static VfsStatus sync_early(void *context)
{
    const DiskFile *state = context;
    EarlySync *early = &state->replacement->early_sync;
    if (early->error == 0)
        early->error = descriptor_sync(state->descriptor);
    early->is_under_way = false;
    return VFS_OK;
}

/* Writeback ends at the drive's own cache, which in a virtual machine can hold the whole file. */
static void start_early_sync(VfsHandle *file)
{
    DiskFile *state = file->state;
    EarlySync *early = &state->replacement->early_sync;
    if (early->is_under_way)
        return;
    file->host->cancel_task(file->host, &early->task);
    early->is_under_way = true;
    early->task = (VfsTask){.run = sync_early, .context = state};
    file->host->start_task(file->host, &early->task);
}

int early_sync_stop(VfsHandle *file)
{
    Replacement *replacement = ((DiskFile *)file->state)->replacement;
    if (!replacement)
        return 0;
    file->host->cancel_task(file->host, &replacement->early_sync.task);
    replacement->early_sync.is_under_way = false;
    return replacement->early_sync.error;
}

void sync_note_write(VfsHandle *file, size_t size)
{
    DiskFile *state = file->state;
    state->unsent_bytes += size;
    if (!is_synced(file) || state->unsent_bytes < WRITEBACK_BYTES)
        return;
    state->unsent_bytes = 0;
    (void)kernel_start_writeback(state->descriptor);
    if (state->replacement && state->size >= EARLY_SYNC_BYTES)
        start_early_sync(file);
}

/* A share may tell of a failed write only at a sync or a close, and ours is too late for that. */
static int close_a_copy(int descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return descriptor_sync(descriptor);
    return close(copy) == 0 || errno == EINTR ? 0 : errno;
}

VfsStatus file_sync(VfsHandle *file)
{
    int descriptor = ((const DiskFile *)file->state)->descriptor;
    int error = is_synced(file) ? descriptor_sync(descriptor) : close_a_copy(descriptor);
    int early_error = early_sync_stop(file);
    if (error == 0)
        error = early_error;
    return error == 0 ? VFS_OK : host_error(file->layer->state, error, NULL);
}
