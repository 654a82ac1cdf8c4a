/* The extension through which a device reports changes to its files, for hot reload.
 *
 * libvfs makes one watcher of each such device for each watch that a game starts, and calls it
 * from one thread at a time.
 *
 * A source, or a filter with VFS_FORWARDS_CHANGES, that opens other stacks forwards their changes
 * with `host->stack_watch`. The `add` of that table takes any layer that the device has opened,
 * also several under one tag, and passes over one that cannot be watched. It reports `was` as
 * VFS_KIND_FILE where it does not know, and has no `report_at_once`. */
#ifndef VFS_WATCH_H
#define VFS_WATCH_H

#include "vfs_plugin.h"

#define VFS_WATCH_EXTENSION "watch"
#define VFS_WATCH_VERSION 1

/* `path` is relative to the folder that was added with `tag`. `was` is its kind before the change:
 * VFS_KIND_DELETED if it is new. */
typedef VfsStatus VfsChangeFunction(void *context, void *tag, const char *path, VfsKind was);

typedef struct VfsWatchTable {
    uint32_t struct_size; /* sizeof(VfsWatchTable) */

    /* A failed `create` leaves nothing. */
    VfsStatus (*create)(const VfsHost *host, void **watcher);
    void (*destroy)(void *watcher);

    /* Watches the names in `folder`, a path in `layer`, and if `is_deep` all that is under it. The
     * folder need not exist yet, and may be watched under several tags. Unless `is_deep`, it may be
     * a file instead, which is reported as "". `layer` outlives the tag. */
    VfsStatus (*add)(void *watcher, VfsLayer *layer, const char *folder, bool is_deep, void *tag);
    void (*remove)(void *watcher, void *tag);

    /* Reports, without waiting, each file and folder that has come, changed or gone since the last
     * poll, perhaps more than once. A file that is still being written is reported when it is done.
     * With nothing to report it must be cheap enough for every frame. */
    VfsStatus (*poll)(void *watcher, VfsChangeFunction *changed, void *context);

    /* The rest is optional, there only if `struct_size` covers it, and for caches of names. */

    /* From now on a file is reported at once, even while it is being written. */
    void (*report_at_once)(void *watcher);
    /* Gives NULL, or a prompt table whose watches are cheap enough to keep for good. They are never
     * deep, tell only of names that come or go, and give no true `was`. The path "" means that the
     * folder has to be listed and added again. A failed poll means that for all folders. */
    const struct VfsWatchTable *(*names_only)(void);
    /* Whoever makes a change, the first poll after it reports it. */
    bool is_prompt;
    /* Whether a reported name is something that `stat` and `list` may see differently, as a link
     * is. The cache asks once it needs that name, and then lists the folder again. */
    bool (*is_odd)(void *watcher, void *tag, const char *name);
} VfsWatchTable;

#endif
