/* Turns what sources report, and the mounts that come and go, into the paths that a game sees
 * differently. A change that a higher layer hides is no change. */
#include "watch.h"
#include "../device/device.h"
#include "../inspect/inspect.h"
#include "../sources/sources.h"
#include "vfs_linked_list.h"

#include <string.h>

static VfsStatus note_path(void *context, const char *path, VfsKind kind)
{
    VfsWatch *watch = context;
    if (path[0] == '\0' || kind == VFS_KIND_UNUSABLE || kind == KIND_REPLACING)
        return VFS_OK;
    return listing_add_path(&watch->changes, path, kind);
}

/* Ends the search at the changed member, or at a file above it. */
static VfsStatus look_above(const Place *place, void *context)
{
    MemberChange *change = context;
    if (place->rank >= change->rank)
        return VFS_OK;
    VfsStat stat;
    VfsStatus status = place_stat(place, VFS_STAT_STORED, &stat);
    if (status != VFS_OK || stat.kind != VFS_KIND_FOLDER)
        return status;
    if (!change->is_mere_folder)
        return VFS_ERROR_NOT_FOUND;
    /* Or else each of a thousand mods that have the folder would pass all those above it. */
    change->rank = place->rank;
    return VFS_OK;
}

/* Whether its files were there before the change too, and so have covered the rest all along. */
static bool has_lasting_files(const MemberChange *change, const Place *place)
{
    const Member *member = place->member;
    if (!change->other || !member->layer->archive || !overlay_searches(change->other, member))
        return false;
    return !member->has_lineage || (!change->overlay->has_patches && !change->other->has_patches);
}

static VfsStatus note_folder_below(const Place *place, void *context)
{
    const MemberChange *change = context;
    VfsStat stat;
    VfsStatus status = place->rank > change->rank ? place_stat(place, VFS_STAT_STORED, &stat)
                                                  : VFS_ERROR_NOT_FOUND;
    if (status == VFS_OK && stat.kind == VFS_KIND_FILE && has_lasting_files(change, place))
        return VFS_OK;
    if (status == VFS_OK && stat.kind == VFS_KIND_FOLDER) {
        const char *folder = place->layer ? change->path : place->member->at;
        status = member_walk(place->member, folder, note_path, change->watch);
        /* With no names to give, the folder has to stand for all that is in it. */
        if (status == VFS_ERROR_UNSUPPORTED)
            status = listing_add_path(&change->watch->changes, folder, VFS_KIND_FOLDER);
    }
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

static VfsStatus note_folders_below(void *context, const char *path)
{
    MemberChange change = *(const MemberChange *)context;
    change.path = path;
    Search search = {.visit = note_folder_below,
                     .context = &change,
                     .sees_hidden = true,
                     .sees_superseded = true};
    VfsStatus status = overlay_search(change.overlay, path, &search);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* A file or a marker that comes or goes also covers or uncovers the folders below it, in any
 * spelling that the stack takes for its own. */
VfsStatus watch_note_if_visible(MemberChange change, bool may_cover)
{
    VfsWatch *watch = change.watch;
    Search search = {.visit = look_above, .context = &change};
    VfsStatus status = overlay_search(change.overlay, change.path, &search);
    if (search.last.rank < change.rank && (status == VFS_OK || search.cover.kind))
        return VFS_OK;
    status = note_path(watch, change.path, VFS_KIND_FILE);
    if (status != VFS_OK || !may_cover)
        return status;
    status = layer_translate(watch->top, change.path, note_folders_below, &change);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

static bool may_have_file(Layer *layer, const char *path, const char *suffix)
{
    char whole[VFS_MAX_PATH_BYTES];
    if ((size_t)snprintf(whole, sizeof whole, "%s%s", path, suffix) >= sizeof whole)
        return false;
    VfsStat stat;
    VfsStatus status = layer_stat(&layer->public, whole, VFS_STAT_STORED, &stat);
    return status == VFS_OK ? stat.kind == VFS_KIND_FILE : status != VFS_ERROR_NOT_FOUND;
}

typedef struct FolderSearch {
    const Layer *mounted;
    uint32_t rank;
} FolderSearch;

static VfsStatus find_mounted_folder(const Place *place, void *context)
{
    FolderSearch *search = context;
    search->rank = place->rank;
    return place->layer && place->member->layer == search->mounted ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

/* A folder that ignores case may store a path of `only` in other letters than the tree shows. */
static VfsStatus find_path_in_tree(const Watched *watched, const char *path, char *out)
{
    const VfsMount *mount = watched->mount;
    for (size_t i = 0; i < mount->subtrees.count; i++) {
        const char *subtree = mount->subtrees.paths[i];
        const char *inner =
            layer_path_inside(watched->mounted, path, vfs_path_inside(subtree, mount->at));
        if (inner && inner[0] == '\0')
            return path_join(out, "", subtree);
        if (inner)
            return path_join(out, subtree, inner);
    }
    return path_join(out, mount->at, path);
}

static VfsStatus note_in_mounted_folder(VfsWatch *watch, const Watched *watched,
                                        const char *source_path, VfsKind was)
{
    const char *path =
        layer_path_inside(watched->mounted, source_path, subfolder_of(watched->mounted));
    if (!path || path[0] == '\0')
        return VFS_OK;
    char in_tree[VFS_MAX_PATH_BYTES];
    if (find_path_in_tree(watched, path, in_tree) != VFS_OK)
        return VFS_OK;
    size_t bytes = strlen(in_tree);
    (void)marker_kind(in_tree, &bytes, VFS_KIND_FILE);
    in_tree[bytes] = '\0';
    /* Whether a marker has a say depends on what its layer has under the name. */
    bool may_cover = was == VFS_KIND_FILE || may_have_file(watched->mounted, path, "") ||
                     may_have_file(watched->mounted, path, VFS_MARKER_SUFFIX) ||
                     may_have_file(watched->mounted, path, VFS_REPLACE_SUFFIX);
    FolderSearch search = {watched->mounted, 0};
    Query query = {watch->seen, in_tree, TRAIT_LOOSE, find_mounted_folder, .context = &search};
    if (query_run(&query) != VFS_OK)
        return VFS_OK;
    return watch_note_if_visible((MemberChange){watch, watch->seen, search.rank, .path = in_tree},
                                 may_cover);
}

static VfsStatus touch_source(VfsWatch *watch, Watched *watched, const char *name)
{
    VfsStatus status = path_list_add(watch->top->vfs, &watched->touched, "", name);
    if (status == VFS_OK && watched->touched.count == 1) {
        watched->next_touched = watch->touched;
        watch->touched = watched;
    }
    return status;
}

static bool could_be_source(const char *pattern, const char *path)
{
    for (; strcmp(pattern, path) != 0; pattern++, path++) {
        if (!pattern_matches_name(pattern, path, true))
            return false;
        pattern += strcspn(pattern, "/");
        path += strcspn(path, "/");
        if (*pattern == '\0' || *path == '\0')
            return *path == '\0';
    }
    return true;
}

static VfsStatus receive_change(void *context, void *tag, const char *path, VfsKind was)
{
    VfsWatch *watch = context;
    Watched *watched = tag;
    if (watched->is_one_source)
        return path[0] ? VFS_OK : touch_source(watch, watched, watched->pattern);
    if (path[0] == '\0') /* the watched folder itself, whose files are reported too */
        return VFS_OK;
    if (!watched->pattern)
        return watched->mount ? note_in_mounted_folder(watch, watched, path, was)
                              : note_path(watch, path, VFS_KIND_FILE);
    if (!could_be_source(watched->pattern, path))
        return VFS_OK;
    return touch_source(watch, watched, vfs_path_last_name(path));
}

/* A patch reads from the bases that it was opened over, whose bytes may be gone by now. */
static VfsStatus touch_stale_patches(VfsWatch *watch, bool *found_any)
{
    Overlay *overlay = overlay_acquire(watch->bottom);
    bool has_stale = overlay->stale_count != watch->seen->stale_count;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; has_stale && i < overlay_count(overlay, TRAIT_PATCH); i++) {
        const Member *member = overlay_member(overlay, TRAIT_PATCH, i);
        if (!member->match->has_stale_base)
            continue;
        Watched *watched = watched_for(watch, member->mount);
        while (watched && !watched->pattern)
            watched = watched->next;
        if (watched)
            status = touch_source(watch, watched, vfs_path_last_name(member->match->origin));
        if (status != VFS_OK)
            break;
        member->match->has_stale_base = false;
        *found_any = true;
    }
    overlay_release(overlay);
    return status;
}

static VfsStatus refresh_source(VfsWatch *watch, Watched *watched)
{
    path_list_sort(&watched->touched);
    Overlay *overlay = overlay_acquire(watch->bottom);
    const MatchSet *set = overlay_set_of(overlay, watched->mount);
    VfsStatus status = set ? mount_refresh(watch->bottom, set, &watched->touched) : VFS_OK;
    overlay_release(overlay);
    return status;
}

/* A source that cannot be opened stays as it was, until it changes again. If the fault may pass,
 * it is tried at every other poll, so that the polls between give the other changes. */
static VfsStatus refresh_touched(VfsWatch *watch)
{
    VfsStatus status = VFS_OK;
    for (Watched **link = &watch->touched; *link && status == VFS_OK;) {
        Watched *each = *link;
        bool rests = each->has_just_failed;
        if (!rests)
            status = refresh_source(watch, each);
        each->has_just_failed = vfs_is_trouble(status) && status != VFS_ERROR_NO_MEMORY;
        if (rests || vfs_is_trouble(status)) {
            link = &each->next_touched;
        } else {
            *link = each->next_touched;
            path_list_free(watch->top->vfs, &each->touched);
        }
    }
    return status;
}

static VfsStatus note_new_overlay(VfsWatch *watch, Overlay *now)
{
    VfsStatus status = watch_follow(watch, now);
    if (status == VFS_OK)
        status = watch_note_difference(watch, watch->seen, now);
    return status == VFS_OK ? watch_note_difference(watch, now, watch->seen) : status;
}

static VfsStatus catch_up(VfsWatch *watch)
{
    Overlay *now = overlay_acquire(watch->bottom);
    VfsStatus status = now == watch->seen ? VFS_OK : note_new_overlay(watch, now);
    watch->is_unsettled = status != VFS_OK;
    if (status != VFS_OK) {
        overlay_release(now);
        return status;
    }
    overlay_release(watch->seen);
    watch->seen = now;
    return VFS_OK;
}

/* Gives each path the kind that it has now. */
static VfsStatus hand_out(VfsWatch *watch, VfsListing *out)
{
    VfsStatus status = listing_sort(&watch->changes, true, out);
    if (status == VFS_OK)
        watch->changes.count = watch->changes.text_bytes = 0;
    for (size_t i = 0; i < out->count; i++) {
        VfsEntry *entry = vfs_unconst(&out->entries[i]);
        VfsStat stat;
        VfsStatus found = layer_stat(&watch->top->public, entry->name, VFS_STAT_STORED, &stat);
        if (found == VFS_OK)
            entry->kind = stat.kind;
        else /* after any other failure, loading it will say why */
            entry->kind = found == VFS_ERROR_NOT_FOUND ? VFS_KIND_DELETED : VFS_KIND_FILE;
    }
    return status;
}

VfsStatus watch_collect(VfsWatch *watch, VfsListing *out)
{
    *out = (VfsListing){0};
    VfsStatus status = VFS_OK;
    for (const Watcher *each = watch->watchers; each && status == VFS_OK; each = each->next)
        status = each->table->poll(each->state, receive_change, watch);
    for (bool has_more = watch->seen; has_more && status == VFS_OK;) {
        has_more = false;
        status = refresh_touched(watch);
        if (status == VFS_OK)
            status = touch_stale_patches(watch, &has_more);
    }
    if (status == VFS_OK && watch->seen)
        status = catch_up(watch);
    if (status == VFS_OK)
        status = hand_out(watch, out);
    return status;
}

VfsStatus watch_new(Layer *top, VfsWatch **out)
{
    VfsWatch *watch = memory_zeroed(top->vfs, sizeof *watch);
    *out = watch;
    if (!watch)
        return VFS_ERROR_NO_MEMORY;
    watch->top = layer_retain(top);
    watch->bottom = layer_bottom(top);
    watch->seen = layer_is_overlay(watch->bottom) ? overlay_acquire(watch->bottom) : NULL;
    watch->changes.vfs = top->vfs;
    watch->is_unsettled = true;
    VfsStatus status = watch_follow(watch, watch->seen);
    watch->is_unsettled = false;
    return status;
}

void watch_free(VfsWatch *watch)
{
    if (!watch)
        return;
    Vfs *vfs = watch->top->vfs;
    watch_drop_folders(watch);
    overlay_release(watch->seen);
    layer_release(watch->top);
    memory_free(vfs, watch->changes.text);
    memory_free(vfs, watch);
}

VfsStatus vfs_watch_poll(VfsWatch *watch, VfsListing *out)
{
    if (!watch || !out)
        return error_bad_call(__func__);
    error_reset();
    return error_finish(watch_collect(watch, out), watch->top->label, NULL);
}

VfsStatus vfs_watch(Vfs *vfs, const char *devices, VfsWatch **out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = NULL;
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, "");
    call.typed_path = NULL;
    VfsWatch *watch = NULL;
    if (status == VFS_OK)
        status = watch_new(call.top, &watch);
    if (status != VFS_OK) {
        watch_free(watch);
        return call_end(&call, status);
    }
    Tree *tree = tree_of(vfs);
    os_mutex_lock(&tree->lock);
    watch->next = tree->watches;
    tree->watches = watch;
    os_mutex_unlock(&tree->lock);
    *out = watch;
    return call_end(&call, status);
}

void vfs_watch_close(VfsWatch *watch)
{
    if (!watch)
        return;
    Tree *tree = tree_of(watch->top->vfs);
    os_mutex_lock(&tree->lock);
    VFS_UNLINK_SINGLE(VfsWatch, tree->watches, watch, next);
    os_mutex_unlock(&tree->lock);
    watch_free(watch);
}
