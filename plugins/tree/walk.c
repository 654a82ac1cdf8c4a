/* Visits all that is under a folder, in name order. */
#include "tree.h"

#include <string.h>

/* A folder that a walk is in. */
typedef struct Level {
    VfsListing listing;
    size_t next; /* entry to visit */
    size_t path_bytes;
} Level;

/* The levels are on the heap, since 2,000 of them would overflow a small thread's stack. */
typedef struct Walk {
    VfsLayer *layer;
    Overlay *overlay;    /* that the layer had at the start, if it is one */
    NameIndex *snapshot; /* of that, if it has many folders */
    Level *levels;
    size_t depth;
    size_t capacity;
    char path[VFS_MAX_PATH_BYTES];
} Walk;

static VfsStatus list_for_walk(const Walk *walk, VfsListing *out)
{
    if (!walk->snapshot)
        return listing_make(walk->layer, walk->path, true, out);
    VfsListBuilder list = {.vfs = layer_of(walk->layer)->vfs};
    VfsStatus status = overlay_list_folder(walk->overlay, walk->snapshot, walk->path, &list);
    return listing_finish(&list, status, true, out);
}

static VfsStatus enter_folder(Walk *walk)
{
    Level *levels = memory_reserve(layer_of(walk->layer)->vfs, walk->levels, &walk->capacity,
                                   walk->depth + 1, sizeof *levels);
    if (!levels)
        return VFS_ERROR_NO_MEMORY;
    walk->levels = levels;
    Level *level = &levels[walk->depth++];
    *level = (Level){.path_bytes = strlen(walk->path)};
    VfsStatus status = list_for_walk(walk, &level->listing);
    return explain(status, "%s", walk->path[0] ? walk->path : "/");
}

static VfsStatus visit_next(Walk *walk, Level *level, EntryFunction *visit, void *context)
{
    const VfsEntry *entry = &level->listing.entries[level->next++];
    walk->path[level->path_bytes] = '\0';
    VfsStatus status = path_join(walk->path, walk->path, entry->name);
    if (status != VFS_OK)
        return explain(status, "%s", walk->path);
    status = visit(context, walk->path, entry);
    if (status != VFS_OK || entry->kind != VFS_KIND_FOLDER)
        return status;
    return !entry->problem || is_second_path(entry->problem) ? enter_folder(walk) : VFS_OK;
}

VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit, void *context)
{
    Walk walk = {.layer = layer};
    (void)snprintf(walk.path, sizeof walk.path, "%s", path);
    if (layer_is_overlay(layer_of(layer))) {
        walk.overlay = overlay_acquire(layer_of(layer));
        walk.snapshot = overlay_snapshot(walk.overlay, path);
    }
    VfsStatus status = enter_folder(&walk);
    while (walk.depth > 0) {
        Level *level = &walk.levels[walk.depth - 1];
        if (status == VFS_OK && level->next < level->listing.count) {
            status = visit_next(&walk, level, visit, context);
        } else {
            vfs_listing_free(&level->listing);
            walk.depth--;
        }
    }
    memory_free(layer_of(layer)->vfs, walk.levels);
    memory_free(layer_of(layer)->vfs, walk.snapshot);
    overlay_release(walk.overlay);
    return status;
}

typedef struct GamesWalk {
    const VfsHost *host;
    VfsWalkFunction *visit;
    void *context;
    VfsStatus status; /* the caller's own, whose message is not ours to change */
} GamesWalk;

static VfsStatus visit_for_caller(void *context, const char *path, const VfsEntry *entry)
{
    GamesWalk *walk = context;
    if (!entry_is_shown(entry) && entry->kind != VFS_KIND_DELETED) {
        char line[ERROR_TEXT_BYTES];
        (void)snprintf(line, sizeof line, "skipped %s: it %s", path,
                       entry->problem ? entry->problem : "is unusable");
        walk->host->log(walk->host, line);
    } else if (entry->kind != VFS_KIND_DELETED) {
        walk->status = walk->visit(walk->context, path, entry->kind);
    }
    return walk->status;
}

VfsStatus vfs_walk(Vfs *vfs, const char *devices, const char *path, VfsWalkFunction *visit,
                   void *context)
{
    if (!visit)
        return error_bad_call(__func__);
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status != VFS_OK)
        return call_end(&call, status);
    GamesWalk walk = {&vfs->host, visit, context, VFS_OK};
    status = listing_walk(&call.top->public, call.path, visit_for_caller, &walk);
    call.typed_path = NULL;
    call_end(&call, walk.status == VFS_OK ? status : VFS_OK);
    return status;
}
