/* The extension's table. */
#include "watch.h"

#include <string.h>

static void end_holds(Watcher *watcher, Queue *queue)
{
    while (queue->first && kernel_tick() >= queue->first->due_ns) {
        if (queue == &watcher->held_long)
            queue->first->activity = ACTIVITY_NONE;
        node_suspect(watcher, queue->first, DOUBT_CHANGED);
    }
}

static VfsStatus watch_poll(void *state, VfsChangeFunction *changed, void *context)
{
    Watcher *watcher = state;
    VfsStatus status = events_read(watcher);
    scan_give_turns(watcher);
    end_holds(watcher, &watcher->held_briefly);
    end_holds(watcher, &watcher->held_long);
    while (status == VFS_OK && watcher->ready.first)
        status = node_examine(watcher, watcher->ready.first, changed, context);
    return status;
}

static size_t trimmed_bytes(const char *path)
{
    size_t bytes = strlen(path);
    while (bytes > 0 && path[bytes - 1] == '/')
        bytes--;
    return bytes;
}

static VfsStatus watch_new(const Disk *disk, const char *folder, Watch **out)
{
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status =
        disk->root ? path_join(disk, disk->root, folder, path) : path_anchor(disk, folder, path);
    if (status != VFS_OK)
        return status;
    size_t bytes = trimmed_bytes(path);
    if (!(*out = vfs_allocate_zeroed(disk->host, 1, sizeof **out + bytes + 1)))
        return VFS_ERROR_NO_MEMORY;
    memcpy((*out)->path, path, bytes);
    (*out)->disk = disk;
    (*out)->root_bytes = !disk->root ? 0 : folder[0] ? strlen(disk->root) : bytes;
    return VFS_OK;
}

static VfsStatus watch_add(void *state, VfsLayer *layer, const char *folder, bool is_deep,
                           void *tag)
{
    Watcher *watcher = state;
    Watch *watch = NULL;
    VfsStatus status = events_read(watcher); /* these are for the earlier watches alone */
    if (status == VFS_OK)
        status = watch_new(layer->state, folder, &watch);
    if (status != VFS_OK)
        return status;
    watch->tag = tag;
    watch->is_deep = is_deep;
    watch->is_quiet = true;
    Node *top = node_add_top(watcher, watch);
    if (!top) {
        watcher->host->release(watcher->host, watch);
        return VFS_ERROR_NO_MEMORY;
    }
    const Node *last_of_others = watcher->ready.last;
    node_suspect(watcher, top, DOUBT_EVENTS_LOST);
    while (status == VFS_OK && watcher->ready.last != last_of_others)
        status = node_examine(watcher, watcher->ready.last, NULL, NULL);
    watch->is_quiet = false;
    if (status != VFS_OK)
        node_free(watcher, top);
    return status;
}

static void watch_remove(void *state, void *tag)
{
    Watcher *watcher = state;
    for (const Hook *hook;
         (hook = hook_first(watcher, key_of(KEY_TAG, (uintptr_t)tag, ""))) != NULL;)
        node_free(watcher, hook->node);
}

static void watch_destroy(void *state)
{
    Watcher *watcher = state;
    const VfsHost *host = watcher->host;
    events_stop(watcher);
    while (watcher->tops && watcher->tops->first_child)
        node_free(watcher, watcher->tops->first_child);
    host->release(host, watcher->tops);
    vfs_map_free(&watcher->index, host);
    host->release(host, watcher);
}

static VfsStatus watch_create(const VfsHost *host, void **out)
{
    Watcher *watcher = vfs_allocate(host, sizeof *watcher);
    *out = NULL;
    if (!watcher)
        return VFS_ERROR_NO_MEMORY;
    *watcher = (Watcher){.host = host, .events = NO_DESCRIPTOR};
    watcher->tops = vfs_allocate_zeroed(host, 1, sizeof(Node));
    VfsStatus status = watcher->tops ? events_start(watcher) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        *out = watcher;
    else
        watch_destroy(watcher);
    return status;
}

static void report_at_once(void *state)
{
    ((Watcher *)state)->reports_at_once = true;
}

const VfsWatchTable disk_watch_table = {
    .struct_size = sizeof(VfsWatchTable),
    .create = watch_create,
    .destroy = watch_destroy,
    .add = watch_add,
    .remove = watch_remove,
    .poll = watch_poll,
    .report_at_once = report_at_once,
    .names_only = name_watch_table,
};
