/* Changing files through an overlay. A change goes to the top writable mount that covers its path,
 * and fails if a higher layer would hide the result. Whatever that mount answers is final.
 *
 * A game may mount its write folder a second time, or a folder around it. The very folder that a
 * writable mount would change is writable through any mount, since that one shows the result. */
#include "tree.h"

#include <string.h>

typedef struct TreeChange {
    VfsLayer *tree;
    const Overlay *overlay; /* that is being searched... */
    const char *searched;   /* ...for this path */
    const char *path;
    VfsHandle *file;   /* for a write */
    const char *to;    /* for a rename, as is... */
    const Place *from; /* ...the place that has `path` */
    VfsStatus result;
} TreeChange;

/* Ends the search even if the result is "not found", which would pass the change to a lower mount.
 */
static VfsStatus conclude(TreeChange *change, VfsStatus result)
{
    change->result = result;
    return VFS_OK;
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
    change->overlay = overlay;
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

static VfsStatus stat_visible(VfsLayer *layer, const char *path, VfsStat *out)
{
    return unless_deleted(layer_stat(layer, path, VFS_STAT_STORED, out), out);
}

static VfsStatus exists_at(const Place *place)
{
    VfsStat stat;
    return unless_deleted(place_stat(place, VFS_STAT_STORED, &stat), &stat);
}

/* What is made under a name that the tree shows as a file would be hidden, or would hide it. A
 * missing folder does not end the check, since a bucket has files in folders that it lacks. */
static VfsStatus check_folders_above(VfsLayer *layer, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        VfsStat stat;
        VfsStatus status = stat_visible(layer, folder, &stat);
        if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
            return status;
        if (status == VFS_OK && stat.kind != VFS_KIND_FOLDER)
            return fail(VFS_ERROR_NOT_FOLDER, "%s is not a folder", folder);
    }
    return VFS_OK;
}

/* A place as a path from the root of its source, whatever the mount's `from`. */
typedef struct Spot {
    Layer *layer;
    char path[VFS_MAX_PATH_BYTES];
} Spot;

static bool find_spot(const Place *place, Spot *out)
{
    Layer *layer = place->member->layer;
    if (!place->layer || layer->archive)
        return false;
    const char *subfolder = subfolder_of(layer);
    out->layer = subfolder[0] ? layer_below(layer) : layer;
    return path_join(out->path, subfolder, place->path) == VFS_OK;
}

/* 0 if it is not known. */
static uint64_t folder_identity(Layer *layer, const char *path)
{
    VfsStat stat;
    VfsStatus status = layer_stat(&layer->public, path, VFS_STAT_STORED, &stat);
    error_reset();
    return status == VFS_OK ? stat.identity : 0;
}

/* Whether the root of `inner` is the folder of `outer` from which both paths go on alike. */
static bool leads_into(const Spot *outer, const Spot *inner)
{
    size_t outer_bytes = strlen(outer->path);
    size_t inner_bytes = strlen(inner->path);
    if (inner_bytes > outer_bytes)
        return false;
    const char *rest = outer->path + outer_bytes - inner_bytes;
    if (strcmp(rest, inner->path) != 0 || (rest > outer->path && rest[-1] != '/'))
        return false;
    if (outer->layer == inner->layer)
        return rest == outer->path;
    char folder[VFS_MAX_PATH_BYTES];
    int folder_bytes = rest > outer->path ? (int)(rest - outer->path) - 1 : 0;
    (void)snprintf(folder, sizeof folder, "%.*s", folder_bytes, outer->path);
    uint64_t identity = folder_identity(inner->layer, "");
    return identity != 0 && identity == folder_identity(outer->layer, folder);
}

/* Whether two places are one name in one stored folder, read through the same devices. */
static bool is_same_place(const Place *place, const Place *other)
{
    Spot one;
    Spot two;
    if (!find_spot(place, &one) || !find_spot(other, &two))
        return false;
    if (strcmp(one.layer->label, two.layer->label) != 0)
        return false;
    if (strlen(one.path) < strlen(two.path))
        return leads_into(&two, &one);
    return leads_into(&one, &two);
}

static bool is_writable(const TreeChange *change, const Place *place)
{
    if (!place->layer || place->member->mount->writable)
        return place->layer != NULL;
    const Overlay *overlay = change->overlay;
    for (size_t i = 0; i < overlay->loose_count && !place->member->layer->archive; i++) {
        uint32_t rank = overlay->loose_ranks[i];
        Place other;
        if (overlay->members[rank].mount->writable &&
            place_find(overlay, rank, change->searched, &other) && is_same_place(place, &other))
            return true;
    }
    return false;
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
    if (!is_writable(change, place))
        return pass_read_only(place);
    VfsHandle *file = change->file;
    return conclude(change, handle_open(place->layer, place->path, file->mode, &file->below));
}

/* A file in a mount below the writable one cannot be edited in place: the core copies it up. */
static VfsStatus edit_at(const Place *place, void *context)
{
    if (is_writable(context, place) && exists_at(place) == VFS_ERROR_NOT_FOUND)
        return VFS_ERROR_UNSUPPORTED;
    return write_at(place, context);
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
    TreeChange change = {.tree = file->layer, .path = path, .file = file};
    return apply_change(change, edits ? edit_at : write_at, true);
}

static VfsStatus make_folder_at(const Place *place, void *context)
{
    if (!is_writable(context, place))
        return VFS_ERROR_NOT_FOUND;
    return conclude(context, layer_make_folder(place->layer, place->path));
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
    if (!is_writable(context, place))
        return pass_read_only(place);
    VfsStat stat;
    VfsStatus found = place_stat(place, VFS_STAT_STORED, &stat);
    VfsStatus status = VFS_OK;
    if (found == VFS_OK && stat.kind == VFS_KIND_FOLDER)
        status = check_empty_elsewhere(context, place);
    if (status == VFS_OK)
        status = layer_remove(place->layer, place->path);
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
    if (place->rank == from->rank || is_same_place(place, from))
        return VFS_ERROR_NOT_FOUND;
    return fail(VFS_ERROR_UNSUPPORTED, "it is merged from %s and %s, which cannot be moved as one",
                from->member->match->origin, place->member->match->origin);
}

static VfsStatus move_to(const Place *place, void *context)
{
    TreeChange *change = context;
    if (place->layer == change->from->layer && is_writable(change, place))
        return conclude(change, layer_rename(place->layer, change->from->path, place->path));
    VfsStatus status = exists_at(place);
    if (status != VFS_OK)
        return status;
    return fail(VFS_ERROR_EXISTS, "it would be hidden by %s", place->member->match->origin);
}

static VfsStatus move_from(const Place *place, void *context)
{
    TreeChange *change = context;
    VfsStatus status = is_writable(change, place) ? exists_at(place) : pass_read_only(place);
    if (status != VFS_OK)
        return status;
    change->from = place;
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
