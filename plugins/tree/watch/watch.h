/* Hot reload. A watch keeps the overlay that it last saw, and has the sources under it watched. */
#ifndef VFS_TREE_WATCH_H
#define VFS_TREE_WATCH_H

#include "../overlay/overlay.h"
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
    struct Watched *next; /* of the same mount */
    struct Watched *next_touched;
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

/* All that is watched for one mount, or for the stack's own layers. */
typedef struct WatchedMount {
    const VfsMount *mount;
    Watched *first;
} WatchedMount;

struct VfsWatch {
    VfsWatch *next; /* in the Tree */
    Layer *top;
    Layer *bottom; /* an overlay, or else a source */
    Overlay *seen;
    Watcher *watchers;
    VfsMap mounts;          /* of WatchedMount, by the mount's address */
    Watched *touched;       /* those whose `touched` is not empty */
    bool is_unsettled;      /* what is watched may be for another overlay than `seen` */
    VfsListBuilder changes; /* not yet handed out */
};

/* A change in one member of an overlay. */
typedef struct MemberChange {
    VfsWatch *watch;
    Overlay *overlay;
    uint32_t rank;
    const char *path;
    bool is_mere_folder;  /* that covers nothing, so it is enough that the tree shows a folder */
    const Overlay *other; /* that lacks the member, if it has come or gone; otherwise NULL */
} MemberChange;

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
/* Notes the path unless a higher layer hides it. With `may_cover`, also what lies under it in lower
 * layers. */
INTERNAL VfsStatus watch_note_if_visible(MemberChange change, bool may_cover);

/* watch_mounts.c: notes what the members of `overlay` that `other` lacks bring. */
INTERNAL VfsStatus watch_note_difference(VfsWatch *watch, Overlay *overlay, Overlay *other);

/* watch_folders.c */
/* Gives the device's watcher in `list`, made if need be; or NULL if the device cannot watch. */
INTERNAL VfsStatus watcher_find(Vfs *vfs, Watcher **list, Device *device, Watcher **out);
INTERNAL void watchers_free(Vfs *vfs, Watcher *list);
/* Watches what `overlay` needs, and no longer what it does not. NULL stands for `watch->bottom`. */
INTERNAL VfsStatus watch_follow(VfsWatch *watch, const Overlay *overlay);
/* The first of them, or NULL. */
INTERNAL Watched *watched_for(const VfsWatch *watch, const VfsMount *mount);
INTERNAL void watch_drop_folders(VfsWatch *watch);

#endif
