/* Decides which folders a watch needs its sources to watch. */
#include "../device/device.h"
#include "vfs_linked_list.h"
#include "watch.h"

#include <string.h>

/* Moves what is still wanted from a mount's old list to its new one. Both are in the order of its
 * matches, so the next that is wanted is mostly the first of the old. */
typedef struct Round {
    VfsWatch *watch;
    Watched *old;
    Watched **end;
} Round;

static void keep_watched(Round *round, Watched *watched)
{
    watched->next = NULL;
    *round->end = watched;
    round->end = &watched->next;
}

static Layer *source_under(Layer *layer)
{
    while (layer->public.below && !layer->archive && !layer_is_overlay(layer))
        layer = layer_below(layer);
    return layer->public.below ? NULL : layer;
}

VfsStatus watcher_find(Vfs *vfs, Watcher **list, Device *device, Watcher **out)
{
    for (*out = *list; *out; *out = (*out)->next)
        if ((*out)->device == device)
            return VFS_OK;
    const VfsWatchTable *table =
        offered_table(&device->table, VFS_WATCH_EXTENSION, VFS_WATCH_VERSION);
    if (!table)
        return VFS_OK;
    Watcher *watcher = memory_zeroed(vfs, sizeof *watcher);
    VfsStatus status = watcher ? table->create(&vfs->host, &watcher->state) : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK) {
        memory_free(vfs, watcher);
        return status;
    }
    module_retain(device->module);
    *watcher = (Watcher){*list, device, table, watcher->state};
    *list = *out = watcher;
    return VFS_OK;
}

static void watched_free(VfsWatch *watch, Watched *watched)
{
    Vfs *vfs = watch->top->vfs;
    if (watched->touched.count > 0) {
        VFS_UNLINK_SINGLE(Watched, watch->touched, watched, next_touched);
    }
    watched->watcher->table->remove(watched->watcher->state, watched);
    layer_release(watched->source);
    layer_release(watched->mounted);
    mount_release(vfs, watched->mount);
    path_list_free(vfs, &watched->touched);
    memory_free(vfs, watched);
}

/* The length of the folder in which a pattern starts to match. A folder whose own name looks like a
 * pattern counts as a plain one. */
static size_t fixed_folder_bytes(Layer *source, const char *pattern)
{
    char folder[VFS_MAX_PATH_BYTES];
    size_t fixed_bytes = 0;
    for (const char *slash = strchr(pattern, '/'); slash; slash = strchr(slash + 1, '/')) {
        VfsStat stat;
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - pattern), pattern);
        if (pattern_has_wildcard(folder + fixed_bytes) &&
            layer_stat(&source->public, folder, VFS_STAT_STORED, &stat) != VFS_OK)
            break;
        fixed_bytes = (size_t)(slash - pattern) + 1;
    }
    return fixed_bytes;
}

/* `pattern` is NULL for a mounted folder. */
static VfsStatus add_watched(Round *round, Watched wanted, const char *pattern)
{
    VfsWatch *watch = round->watch;
    Vfs *vfs = watch->top->vfs;
    VfsStatus status =
        wanted.source ? watcher_find(vfs, &watch->watchers, wanted.source->device, &wanted.watcher)
                      : VFS_OK;
    if (status != VFS_OK || !wanted.watcher)
        return status;
    char folder[VFS_MAX_PATH_BYTES] = "";
    size_t fixed_bytes = pattern ? fixed_folder_bytes(wanted.source, pattern) : 0;
    const char *rest = pattern ? pattern + fixed_bytes : "";
    /* Watching its folder would keep all the names in it, for each of the archives there. */
    wanted.is_one_source = pattern && !pattern_has_wildcard(rest);
    if (pattern && wanted.is_one_source)
        (void)snprintf(folder, sizeof folder, "%s", pattern);
    else if (pattern)
        (void)snprintf(folder, sizeof folder, "%.*s",
                       (int)(fixed_bytes - (fixed_bytes > path_root_bytes(pattern))), pattern);
    Watched *watched = memory_resize(vfs, NULL, sizeof *watched + strlen(rest) + 1);
    if (!watched)
        return VFS_ERROR_NO_MEMORY;
    *watched = wanted;
    watched->pattern = pattern ? memcpy(watched + 1, rest, strlen(rest) + 1) : NULL;
    layer_retain(watched->source);
    if (watched->mounted)
        layer_retain(watched->mounted);
    if (watched->mount)
        atomic_fetch_add(&watched->mount->references, 1);
    status = wanted.watcher->table->add(wanted.watcher->state, &wanted.source->public, folder,
                                        !pattern || strchr(rest, '/'), watched);
    if (status == VFS_OK)
        keep_watched(round, watched);
    else
        watched_free(watch, watched);
    return status;
}

static VfsStatus keep_or_add(Round *round, Watched wanted, const char *pattern)
{
    for (Watched **link = &round->old; *link; link = &(*link)->next) {
        Watched *each = *link;
        if (each->mount == wanted.mount && each->mounted == wanted.mounted &&
            each->pattern_number == wanted.pattern_number &&
            (pattern || each->source == wanted.source)) {
            *link = each->next;
            keep_watched(round, each);
            return VFS_OK;
        }
    }
    return add_watched(round, wanted, pattern);
}

/* A filter may add the files of other stacks, so each layer down to the source may have a watcher.
 */
static VfsStatus follow_layers(Round *round, Layer *top, Watched wanted)
{
    VfsStatus status = VFS_OK;
    for (Layer *layer = top; layer && !layer_is_overlay(layer) && status == VFS_OK;
         layer = layer_below(layer)) {
        wanted.source = layer;
        if (reports_changes(layer))
            status = keep_or_add(round, wanted, NULL);
    }
    return status;
}

static VfsStatus follow_set(Round *round, const MatchSet *set)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < set->count && status == VFS_OK; i++) {
        Layer *layer = set->matches[i]->layer;
        if (!layer->archive)
            status = follow_layers(round, layer, (Watched){.mount = set->mount, .mounted = layer});
    }
    bool is_one_folder = set->count == 1 && !set->matches[0]->layer->archive &&
                         !pattern_has_wildcard(set->mount->source);
    for (size_t i = 0; i < set->patterns.count && !is_one_folder && status == VFS_OK; i++)
        status = keep_or_add(round,
                             (Watched){.source = source_under(set->source),
                                       .mount = set->mount,
                                       .pattern_number = i},
                             set->patterns.paths[i]);
    return status;
}

static void drop_all(VfsWatch *watch, Watched *first)
{
    for (Watched *each = first, *next; each; each = next) {
        next = each->next;
        watched_free(watch, each);
    }
}

/* ---- Mounts ---- */

static WatchedMount *find_watched_mount(const VfsWatch *watch, const VfsMount *mount)
{
    VfsTableSearch search = vfs_table_search(hash_of_mount(mount));
    WatchedMount *found = vfs_map_next(&watch->mounts, &search);
    while (found && found->mount != mount)
        found = vfs_map_next(&watch->mounts, &search);
    return found;
}

Watched *watched_for(const VfsWatch *watch, const VfsMount *mount)
{
    const WatchedMount *found = find_watched_mount(watch, mount);
    return found ? found->first : NULL;
}

static WatchedMount *add_watched_mount(VfsWatch *watch, const VfsMount *mount)
{
    Vfs *vfs = watch->top->vfs;
    if (!vfs_map_reserve(&watch->mounts, &vfs->host, 1))
        return NULL;
    WatchedMount *added = memory_zeroed(vfs, sizeof *added);
    if (!added)
        return NULL;
    added->mount = mount;
    vfs_map_add(&watch->mounts, hash_of_mount(mount), added);
    return added;
}

static void drop_watched_mount(VfsWatch *watch, WatchedMount *watched)
{
    vfs_map_remove(&watch->mounts, hash_of_mount(watched->mount), watched);
    drop_all(watch, watched->first);
    memory_free(watch->top->vfs, watched);
}

/* NULL `set` stands for the stack's own layers. A mount is listed only while something holds it. */
static VfsStatus follow_mount(VfsWatch *watch, const MatchSet *set)
{
    const VfsMount *mount = set ? set->mount : NULL;
    WatchedMount *watched = find_watched_mount(watch, mount);
    if (!watched)
        watched = add_watched_mount(watch, mount);
    if (!watched)
        return VFS_ERROR_NO_MEMORY;
    Round round = {watch, watched->first, &watched->first};
    watched->first = NULL;
    VfsStatus status =
        set ? follow_set(&round, set) : follow_layers(&round, watch->top, (Watched){0});
    if (status == VFS_OK)
        drop_all(watch, round.old);
    else
        *round.end = round.old;
    if (!watched->first)
        drop_watched_mount(watch, watched);
    return status;
}

typedef struct Following {
    VfsWatch *watch;
    const Overlay *overlay;
} Following;

static VfsStatus follow_new_set(void *context, const Member *head)
{
    const Following *following = context;
    return follow_mount(following->watch, head->set);
}

static VfsStatus drop_if_unmounted(void *context, const Member *head)
{
    const Following *following = context;
    WatchedMount *watched = find_watched_mount(following->watch, head->mount);
    if (watched && !overlay_set_of(following->overlay, head->mount))
        drop_watched_mount(following->watch, watched);
    return VFS_OK;
}

static void drop_all_unmounted(VfsWatch *watch, const Overlay *overlay)
{
    for (size_t i = watch->mounts.count; i-- > 0;) {
        WatchedMount *watched = watch->mounts.entries[i].item;
        if (watched->mount && !overlay_set_of(overlay, watched->mount))
            drop_watched_mount(watch, watched);
    }
}

VfsStatus watch_follow(VfsWatch *watch, const Overlay *overlay)
{
    VfsStatus status = follow_mount(watch, NULL);
    if (status == VFS_OK && !overlay && watch->mounts.count == 0)
        return fail(VFS_ERROR_UNSUPPORTED, "%s cannot be watched", watch->bottom->name.text);
    if (status != VFS_OK || !overlay)
        return status;
    const Overlay *followed = watch->is_unsettled ? NULL : watch->seen;
    Following following = {watch, overlay};
    status = overlay_each_not_in(overlay, followed, TRAIT_HEADS_SET, follow_new_set, &following);
    if (status != VFS_OK)
        return status;
    if (followed)
        return overlay_each_not_in(followed, overlay, TRAIT_HEADS_SET, drop_if_unmounted,
                                   &following);
    drop_all_unmounted(watch, overlay);
    return VFS_OK;
}

void watchers_free(Vfs *vfs, Watcher *list)
{
    for (Watcher *watcher = list, *next; watcher; watcher = next) {
        next = watcher->next;
        watcher->table->destroy(watcher->state);
        module_release(watcher->device->module);
        memory_free(vfs, watcher);
    }
}

void watch_drop_folders(VfsWatch *watch)
{
    while (watch->mounts.count > 0)
        drop_watched_mount(watch, watch->mounts.entries[watch->mounts.count - 1].item);
    vfs_map_free(&watch->mounts, &watch->top->vfs->host);
    watchers_free(watch->top->vfs, watch->watchers);
}
