/* Finds where the bytes of a batch's requests are stored, and sorts them by that. */
#include "async.h"
#include "vfs_hash.h"

#define ITEMS_PER_JOB 512
#define GUESSED_LOOSE_BYTES ((uint64_t)8 << 10)

typedef struct Planning {
    Batch *batch;
    _Atomic uint64_t blob_bytes; /* as stored, of the loads that have no buffer */
} Planning;

/* Loose files have no known place, and those of one folder tend to lie together. */
static uint64_t folder_key(const char *path)
{
    uint64_t hash = 0;
    for (const char *name = vfs_path_last_name(path); path < name; path++)
        hash = vfs_hash_byte(hash, *path);
    return (uint32_t)vfs_hash_mix(0, hash); /* a short key sorts sooner */
}

static VfsStatus locate_load(Layer *top, BatchItem *item, Layer **last_held)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *typed = item->request->asked.path;
    const char *path = NULL;
    if (path_normalise(typed, top->public.takes_host_paths, scratch, &path) != VFS_OK)
        return VFS_OK;
    const ArchiveHooks *hooks = top->vfs->archive_hooks;
    StoredExtent stored = {.archive = *last_held};
    VfsStatus status = hooks ? hooks->locate(top, path, &stored) : VFS_ERROR_NOT_FOUND;
    if (status != VFS_OK) {
        item->offset = folder_key(path);
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    }
    item->store = stored.archive->public.container;
    item->offset = stored.extent.offset;
    item->size = stored.extent.size;
    if (stored.archive != *last_held)
        item->held = *last_held = stored.archive;
    return VFS_OK;
}

static uint64_t blob_bytes_of(const BatchItem *item)
{
    if (item->request->asked.buffer)
        return 0;
    return item->store ? vfs_part_size(item->size, 0, UINT32_MAX) : GUESSED_LOOSE_BYTES;
}

/* A failure only ends the planning: each request will meet it for itself. */
static VfsStatus locate_some(void *context, size_t index, unsigned worker)
{
    Planning *planning = context;
    Batch *batch = planning->batch;
    uint64_t blob_bytes = 0;
    BatchItem *first = batch->items + index * ITEMS_PER_JOB;
    BatchItem *end = first + vfs_part_size(batch->count, index * ITEMS_PER_JOB, ITEMS_PER_JOB);
    Layer *top = NULL;
    Layer *last_held = NULL;
    const char *devices = NULL;
    VfsStatus status = VFS_OK;
    (void)worker;
    for (BatchItem *item = first; item < end && status == VFS_OK; item++) {
        const VfsRequest *asked = &item->request->asked;
        if (item->request->is_cancelled)
            continue;
        if (asked->operation == VFS_OP_READ) {
            if (asked->offset <= INT64_MAX && asked->size <= PTRDIFF_MAX)
                *item = (BatchItem){item->request, file_handle(asked->file), asked->offset,
                                    asked->size, NULL};
            continue;
        }
        if (!top || asked->devices != devices) {
            layer_release(top);
            devices = asked->devices;
            status = stack_get(batch->submission->queue->vfs, devices, &top);
        }
        if (status == VFS_OK)
            status = locate_load(top, item, &last_held);
        blob_bytes += blob_bytes_of(item);
    }
    planning->blob_bytes += blob_bytes;
    layer_release(top);
    return status;
}

void batch_plan(Batch *batch)
{
    VfsQueue *queue = batch->submission->queue;
    Planning planning = {.batch = batch};
    size_t job_count = (batch->count + ITEMS_PER_JOB - 1) / ITEMS_PER_JOB;
    work_context()->is_cancelled = &queue->is_closing;
    (void)jobs_run(&queue->vfs->host, queue->async->workers.processors, job_count, locate_some,
                   &planning);
    work_context()->is_cancelled = NULL;
    batch_sort(batch);
    batch->arena = arena_open(queue->vfs, planning.blob_bytes);
    batch->is_planned = true;
}
