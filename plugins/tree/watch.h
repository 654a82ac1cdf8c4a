/* Hot reload. A watch keeps the overlay that it last saw, and has the sources under it watched. */
#ifndef VFS_TREE_WATCH_H
#define VFS_TREE_WATCH_H

#include "tree.h"
#include "vfs_watch.h"

/* One device's watcher. */
typedef struct Watcher {
    struct Watcher *next;
    Device *device; /* held */
    const VfsWatchTable *table;
    void *state;
} Watcher;

/* A folder that is mounted, a folder in which a pattern finds sources, or one source. */
typedef struct Watched {
    struct Watched *next;
    Watcher *watcher;
    Layer *source;   /* held, as is the mount */
    VfsMount *mount; /* NULL if the stack has no overlay */
    Layer *mounted;  /* the member's layer, or NULL for a folder of sources */
    size_t pattern_number;
    char *pattern;    /* what the names of those sources match */
    PathList touched; /* those that have changed since the mount was opened */
    bool has_just_failed;
    bool is_one_source; /* then `pattern` is its name */
} Watched;

struct VfsWatch {
    VfsWatch *next; /* in the Tree */
    Layer *top;
    Layer *bottom; /* an overlay, or else a source */
    Overlay *seen;
    Watcher *watchers;
    Watched *watched;
    VfsListBuilder changes; /* not yet handed out */
};

/* A device such as "memory" has a watcher for when it is a source, and not for when it is a cache.
 */
static inline bool reports_changes(const Layer *layer)
{
    bool is_heard = !layer->public.below || (layer->table->flags & VFS_FORWARDS_CHANGES);
    return is_heard && offered_table(&layer->device->table, VFS_WATCH_EXTENSION, VFS_WATCH_VERSION);
}

/* watch.c */
/* Watches a stack. Free `*out` whatever the result; that takes NULL. */
INTERNAL VfsStatus watch_new(Layer *top, VfsWatch **out);
INTERNAL void watch_free(VfsWatch *watch);
/* Gives the paths that have changed since the last call. */
INTERNAL VfsStatus watch_collect(VfsWatch *watch, VfsListing *out);

/* watch_folders.c */
/* Gives the device's watcher in `list`, made if need be; or NULL if the device cannot watch. */
INTERNAL VfsStatus watcher_find(Vfs *vfs, Watcher **list, Device *device, Watcher **out);
INTERNAL void watchers_free(Vfs *vfs, Watcher *list);
/* Watches what `overlay` needs, and no longer what it does not. NULL stands for `watch->bottom`. */
INTERNAL VfsStatus watch_follow(VfsWatch *watch, const Overlay *overlay);
INTERNAL void watch_drop_folders(VfsWatch *watch);

#endif
