/* Visits all that is under a folder, in name order. */
#include "../device/device.h"
#include "inspect.h"

#include <string.h>

/* A folder that a walk is in. */
typedef struct Level {
    VfsListing listing;
    size_t next; /* entry to visit */
    size_t path_bytes;
} Level;

/* The levels are on the heap, since 2,000 of them would overflow a small thread's stack. */
typedef struct Walk {
    const LayerView *view;
    Level *levels;
    size_t depth;
    size_t capacity;
    char path[VFS_MAX_PATH_BYTES];
} Walk;

void view_take_snapshot(LayerView *view, const char *folder)
{
    if (view->overlay || !layer_is_overlay(layer_of(view->layer)))
        return;
    view->overlay = overlay_acquire(layer_of(view->layer));
    view->snapshot = overlay_snapshot(view->overlay, folder);
}

VfsStatus view_find_kind(const LayerView *view, const char *path, VfsKind *out)
{
    VfsStat stat;
    Search search = {.visit = place_stat_stored, .context = &stat, .snapshot = view->snapshot};
    VfsStatus status = view->snapshot ? overlay_search(view->overlay, path, &search)
                                      : layer_stat(view->layer, path, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        *out = stat.kind;
    return status;
}

VfsStatus view_list(const LayerView *view, const char *path, VfsListing *out)
{
    if (!view->snapshot)
        return listing_make(view->layer, path, true, out);
    VfsListBuilder list = {.vfs = layer_of(view->layer)->vfs};
    VfsStatus status = overlay_list_folder(view->overlay, view->snapshot, path, &list);
    return listing_finish(&list, status, true, out);
}

void view_end(LayerView *view)
{
    memory_free(layer_of(view->layer)->vfs, view->snapshot);
    overlay_release(view->overlay);
}

static VfsStatus enter_folder(Walk *walk)
{
    if (!VFS_RESERVE(walk->view->layer->host, walk->levels, walk->capacity, walk->depth + 1))
        return VFS_ERROR_NO_MEMORY;
    Level *level = &walk->levels[walk->depth++];
    *level = (Level){.path_bytes = strlen(walk->path)};
    VfsStatus status = view_list(walk->view, walk->path, &level->listing);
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

VfsStatus view_walk(const LayerView *view, const char *path, EntryFunction *visit, void *context)
{
    Walk walk = {.view = view};
    (void)snprintf(walk.path, sizeof walk.path, "%s", path);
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
    memory_free(layer_of(view->layer)->vfs, walk.levels);
    return status;
}

VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit, void *context)
{
    LayerView view = {.layer = layer};
    view_take_snapshot(&view, path);
    VfsStatus status = view_walk(&view, path, visit, context);
    view_end(&view);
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
