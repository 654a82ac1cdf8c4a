/* Changing files through an overlay. A change goes to the top writable mount that covers its path,
 * and fails if a higher layer would hide the result. Whatever that mount answers is final. */
#include "device.h"

#include <string.h>

typedef struct TreeChange {
    VfsLayer *tree;
    const char *searched; /* the path that has led to the place in hand */
    const char *path;
    VfsHandle *file;     /* for a write... */
    bool edits;          /* ...that keeps the bytes of a file in the tree */
    const char *to;      /* for a rename, as are... */
    const Place *from;   /* ...the place that has `path`... */
    const Target *moved; /* ...and its target */
    VfsStatus result;
} TreeChange;

/* Ends the search even if the result is "not found", which would pass the change to a lower mount.
 */
static VfsStatus conclude(TreeChange *change, VfsStatus result)
{
    change->result = result;
    return VFS_OK;
}

static VfsStatus find_target(const TreeChange *change, const Place *place, Target *out)
{
    return place_target(change->searched, place, out);
}

static VfsStatus explain_no_place(const Layer *tree, const Search *search)
{
    if (search->cover.kind)
        return fail(VFS_ERROR_READ_ONLY, "it would be hidden by %s",
                    search->last.member->match->origin);
    if (has_own_overlay(tree))
        return fail(VFS_ERROR_READ_ONLY, "%s is read-only", tree->public.name);
    return fail(VFS_ERROR_READ_ONLY, "no writable mount covers this path");
}

/* Gives the search's own result: VFS_OK once a place has concluded the change. */
static VfsStatus search_places(TreeChange *change, const char *path, Visit *visit, bool needs_place)
{
    Layer *tree = layer_of(change->tree);
    Overlay *overlay = overlay_acquire(tree);
    Search search = {.visit = visit, .context = change};
    change->searched = path;
    VfsStatus status = overlay_search(overlay, path, &search);
    if (status == VFS_ERROR_NOT_FOUND && needs_place)
        status = explain_no_place(tree, &search);
    overlay_release(overlay);
    return status;
}

/* A change that `makes_path` is refused if no place takes it. Any other is then "not found". */
static VfsStatus apply_change(TreeChange change, Visit *visit, bool makes_path)
{
    VfsStatus status = search_places(&change, change.path, visit, makes_path);
    return status == VFS_OK ? change.result : status;
}

static VfsStatus unless_deleted(VfsStatus status, const VfsStat *stat)
{
    return status == VFS_OK && stat->kind == VFS_KIND_DELETED ? VFS_ERROR_NOT_FOUND : status;
}

/* It leaves out a folder's version, which takes a look at each folder above it. */
static VfsStatus stat_visible(VfsLayer *layer, const char *path, VfsStat *out)
{
    *out = (VfsStat){.kind = VFS_KIND_FOLDER};
    if (path[0] == '\0')
        return VFS_OK;
    Search search = {.visit = place_stat_stored, .context = out};
    return unless_deleted(search_layer(layer_of(layer), path, &search), out);
}

static VfsStatus exists_at(const Place *place)
{
    VfsStat stat;
    return unless_deleted(place_stat(place, VFS_STAT_STORED, &stat), &stat);
}

/* What is made under a name that the tree shows as a file would be hidden, or would hide it. A
 * folder shows only if no file above it does, so the check goes up to the first one. A missing
 * folder does not end it, since a bucket has files in folders that it lacks. */
static VfsStatus check_folders_above(VfsLayer *layer, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    memcpy(folder, path, strlen(path) + 1);
    for (char *slash = strrchr(folder, '/'); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        VfsStat stat;
        VfsStatus status = stat_visible(layer, folder, &stat);
        if (status == VFS_OK && stat.kind != VFS_KIND_FOLDER)
            return fail(VFS_ERROR_NOT_FOLDER, "%s is not a folder", folder);
        if (status != VFS_ERROR_NOT_FOUND)
            return status;
    }
    return VFS_OK;
}

/* Lets a change pass a read-only place only if nothing there would hide its result. */
static VfsStatus pass_read_only(const Place *place)
{
    VfsStatus status = exists_at(place);
    if (status != VFS_OK)
        return status;
    return fail(VFS_ERROR_READ_ONLY, "it is in %s, which is mounted read-only",
                place->member->match->origin);
}

static VfsStatus write_at(const Place *place, void *context)
{
    TreeChange *change = context;
    Target target;
    VfsStatus status = find_target(change, place, &target);
    if (status != VFS_OK)
        return status;
    if (!target.layer)
        return pass_read_only(place);
    /* A file in a mount below the writable one cannot be edited in place: the core copies it up. */
    if (change->edits && exists_at(place) == VFS_ERROR_NOT_FOUND)
        return VFS_ERROR_UNSUPPORTED;
    VfsHandle *file = change->file;
    return conclude(change, handle_open(target.layer, target.path, file->mode, &file->below));
}

VfsStatus overlay_open_for_writing(VfsHandle *file, const char *path)
{
    /* What is in the way may be in a mount below the one that would be written. */
    VfsStat stat;
    VfsStatus status = check_folders_above(file->layer, path);
    if (status != VFS_OK)
        return status;
    status = stat_visible(file->layer, path, &stat);
    if (status == VFS_OK && stat.kind == VFS_KIND_FOLDER)
        return VFS_ERROR_IS_FOLDER;
    if (status == VFS_OK && (file->mode & VFS_CREATE_ONLY))
        return VFS_ERROR_EXISTS;
    /* A plain save does not depend on the old file, so damage there must not stop it. */
    uint32_t needs_answer = VFS_APPEND | VFS_UPDATE | VFS_CREATE_ONLY;
    if (status != VFS_OK &&
        (file->mode & (status == VFS_ERROR_NOT_FOUND ? VFS_UPDATE : needs_answer)))
        return status;
    bool edits = status == VFS_OK && !(file->mode & VFS_WRITE);
    TreeChange change = {.tree = file->layer, .path = path, .file = file, .edits = edits};
    return apply_change(change, write_at, true);
}

static VfsStatus make_folder_at(const Place *place, void *context)
{
    Target target;
    VfsStatus status = find_target(context, place, &target);
    if (status != VFS_OK)
        return status;
    if (!target.layer)
        return VFS_ERROR_NOT_FOUND;
    return conclude(context, layer_make_folder(target.layer, target.path));
}

VfsStatus overlay_make_folder(VfsLayer *layer, const char *path)
{
    VfsStat stat;
    VfsStatus status = stat_visible(layer, path, &stat);
    if (status == VFS_OK)
        return stat.kind == VFS_KIND_FOLDER ? VFS_OK : VFS_ERROR_EXISTS;
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    status = check_folders_above(layer, path);
    if (status != VFS_OK)
        return status;
    return apply_change((TreeChange){.tree = layer, .path = path}, make_folder_at, true);
}

/* The layer knows only its own part of a folder. */
static VfsStatus check_empty_elsewhere(const TreeChange *change, const Place *place)
{
    VfsListing listing;
    VfsStatus status = listing_make(change->tree, change->path, false, &listing);
    for (size_t i = 0; i < listing.count; i++)
        if (listing.entries[i].rank != place->rank)
            status = VFS_ERROR_NOT_EMPTY;
    vfs_listing_free(&listing);
    return status;
}

/* The layer is asked even for what it does not seem to have, which may be a broken link. */
static VfsStatus remove_at(const Place *place, void *context)
{
    Target target;
    VfsStatus status = find_target(context, place, &target);
    if (status != VFS_OK)
        return status;
    if (!target.layer)
        return pass_read_only(place);
    VfsStat stat;
    VfsStatus found = place_stat(place, VFS_STAT_STORED, &stat);
    if (found == VFS_OK && stat.kind == VFS_KIND_FOLDER)
        status = check_empty_elsewhere(context, place);
    if (status == VFS_OK)
        status = layer_remove(target.layer, target.path);
    if (found == VFS_ERROR_NOT_FOUND && status == VFS_ERROR_NOT_FOUND)
        return status;
    return conclude(context, status);
}

VfsStatus overlay_remove(VfsLayer *layer, const char *path)
{
    return apply_change((TreeChange){.tree = layer, .path = path}, remove_at, false);
}

/* Moving one layer's part of a folder would leave the rest behind. */
static VfsStatus refuse_merged(const Place *place, void *context)
{
    const Place *from = ((const TreeChange *)context)->from;
    VfsStat stat;
    VfsStatus status = place_stat(place, VFS_STAT_STORED, &stat);
    if (status != VFS_OK || stat.kind != VFS_KIND_FOLDER)
        return status;
    if (place->rank == from->rank || places_are_same(place, from))
        return VFS_ERROR_NOT_FOUND;
    return fail(VFS_ERROR_UNSUPPORTED, "it is merged from %s and %s, which cannot be moved as one",
                from->member->match->origin, place->member->match->origin);
}

static VfsStatus move_within_mount(const TreeChange *change, Target *to)
{
    const Target *from = change->moved;
    /* The new name has led to the old file, so only its spelling is to change. */
    if (to->path[0] != '\0' && strcmp(from->path, to->path) == 0) {
        size_t folder_bytes = (size_t)(vfs_path_last_name(to->path) - to->path);
        size_t room = sizeof to->path - folder_bytes;
        (void)snprintf(to->path + folder_bytes, room, "%s", vfs_path_last_name(change->to));
    }
    return layer_rename(from->layer, from->path, to->path);
}

static VfsStatus move_to(const Place *place, void *context)
{
    TreeChange *change = context;
    Target target;
    VfsStatus status = find_target(change, place, &target);
    if (status != VFS_OK)
        return status;
    if (target.layer == change->moved->layer)
        return conclude(change, move_within_mount(change, &target));
    status = exists_at(place);
    if (status != VFS_OK)
        return status;
    return fail(VFS_ERROR_EXISTS, "it would be hidden by %s", place->member->match->origin);
}

static VfsStatus move_from(const Place *place, void *context)
{
    TreeChange *change = context;
    Target target;
    VfsStatus status = find_target(change, place, &target);
    if (status == VFS_OK)
        status = target.layer ? exists_at(place) : pass_read_only(place);
    if (status != VFS_OK)
        return status;
    change->from = place;
    change->moved = &target;
    status = search_places(change, change->path, refuse_merged, false);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    status = search_places(change, change->to, move_to, false);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    return fail(VFS_ERROR_UNSUPPORTED, "that is outside the mount of %s, or hidden there",
                place->member->mount->source);
}

VfsStatus overlay_rename(VfsLayer *layer, const char *from, const char *to)
{
    VfsStat source;
    VfsStat target;
    VfsStatus status = stat_visible(layer, from, &source);
    if (status == VFS_OK)
        status = check_folders_above(layer, to);
    if (status != VFS_OK)
        return status;
    status = stat_visible(layer, to, &target);
    if (status == VFS_OK && (source.kind == VFS_KIND_FOLDER || target.kind == VFS_KIND_FOLDER))
        return VFS_ERROR_EXISTS;
    /* A file may replace, and is often a save, which damage in a lower mount must not stop. */
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND && source.kind == VFS_KIND_FOLDER)
        return status;
    return apply_change((TreeChange){.tree = layer, .path = from, .to = to}, move_from, false);
}
