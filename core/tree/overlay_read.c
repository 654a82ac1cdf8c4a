/* The device "tree", which also serves a list such as "pak:disk": its table, and reading. */
#include "tree.h"

#include <string.h>

#define TREE_SCHEME TREE_NAME "://"

/* The place of the one name that a folder above a member gets from it. The last may be a subtree
 * that the layer lacks, or has as a file. */
static Place next_name(const Place *place)
{
    const char *slash = strchr(place->path, '/');
    const char *subtree = member_subtree(place->member);
    Place next = {place->member, place->rank, NULL, slash ? slash + 1 : subtree};
    if (!slash && subtree[0] != '\0')
        next.layer = &place->member->layer->public;
    return next;
}

/* A folder's names change with the mounts, and with each layer that is not an archive. */
uint64_t overlay_folder_version(const Overlay *overlay, const char *path)
{
    uint64_t version = hash_mix(0, overlay->serial);
    for (size_t i = 0; i < overlay->loose_count; i++) {
        Place place;
        if (!place_find(overlay, overlay->loose_ranks[i], path, &place))
            continue;
        VfsStat stat = {0};
        Cover cover = {0};
        Place asked = place.layer ? place : next_name(&place);
        VfsStatus status = place_stat(&asked, VFS_STAT_STORED, &stat);
        if (status == VFS_ERROR_NOT_FOUND)
            status = place_cover(&place, &cover);
        version = hash_mix(hash_mix(version, stat.kind ? stat.version : cover.kind), status);
    }
    error_reset();
    return version;
}

typedef struct Question {
    VfsStatDetail detail;
    VfsStat *answer;
} Question;

static VfsStatus stat_at(const Place *place, void *context)
{
    const Question *question = context;
    VfsStatus status = place_stat(place, question->detail, question->answer);
    /* Two layers may use the same versions for different bytes. */
    question->answer->version =
        hash_mix(question->answer->version, place->member->layer->serial << 32);
    return status;
}

VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Vfs *vfs = layer_of(layer)->vfs;
    Overlay *overlay = overlay_acquire(vfs, layer_of(layer));
    Search search = {.visit = stat_at, .context = &(Question){detail, out}};
    VfsStatus status = VFS_OK;
    if (path[0] == '\0')
        *out = (VfsStat){.kind = VFS_KIND_FOLDER};
    else
        status = overlay_search(vfs, overlay, path, &search);
    if (search.cover.kind == VFS_KIND_DELETED && !search.last.path[search.cover.path_bytes]) {
        *out = (VfsStat){.kind = VFS_KIND_DELETED};
        status = VFS_OK;
    } else if (status == VFS_OK && out->kind == VFS_KIND_FOLDER) {
        out->version = overlay_folder_version(overlay, path);
    }
    overlay_release(vfs, overlay);
    return status;
}

typedef struct Merge {
    VfsListBuilder *out;
    bool found;
} Merge;

/* Whether the folder is there is left to `find_implied_folder`. */
static VfsStatus list_next_name(const Place *place, VfsListBuilder *out)
{
    Place next = next_name(place);
    size_t name_bytes = strcspn(place->path, "/");
    Presence presence;
    VfsStatus status = place_examine(&next, &presence);
    if (status == VFS_OK && presence.kind)
        status = listing_add(out, place->path, name_bytes, presence.kind, NULL);
    if (status == VFS_OK && presence.kind == VFS_KIND_FOLDER && presence.hides_lower)
        status = listing_add(out, place->path, name_bytes, KIND_REPLACING, NULL);
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

/* For a folder that is in the tree only because of a mount point or a subtree. */
static VfsStatus find_implied_folder(const Place *place)
{
    VfsStat stat;
    return place->layer && place->path[0] ? VFS_ERROR_NOT_FOUND
                                          : place_stat(place, VFS_STAT_STORED, &stat);
}

VfsStatus place_list(const Place *place, VfsListBuilder *out)
{
    if (out->overlay_depth++ == 0)
        out->rank = place->rank;
    out->turn++;
    out->may_replace = member_may_replace(place->member);
    VfsStatus status =
        place->layer ? layer_list_into(place->layer, place->path, out) : list_next_name(place, out);
    out->overlay_depth--;
    return status == VFS_ERROR_NOT_FOUND ? find_implied_folder(place) : status;
}

static VfsStatus list_at(const Place *place, void *context)
{
    Merge *merge = context;
    VfsStatus status = place_list(place, merge->out);
    if (status == VFS_ERROR_NOT_FOLDER && merge->found)
        return VFS_OK; /* a file between two folders parts them */
    merge->found |= status == VFS_OK;
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

static VfsStatus search_current(VfsLayer *layer, const char *path, Visit *visit, void *context)
{
    Vfs *vfs = layer_of(layer)->vfs;
    Overlay *overlay = overlay_acquire(vfs, layer_of(layer));
    VfsStatus status =
        overlay_search(vfs, overlay, path, &(Search){.visit = visit, .context = context});
    overlay_release(vfs, overlay);
    return status;
}

static VfsStatus overlay_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Merge merge = {out, path[0] == '\0'};
    VfsStatus status = search_current(layer, path, list_at, &merge);
    return status == VFS_ERROR_NOT_FOUND && merge.found ? VFS_OK : status;
}

static VfsStatus open_at(const Place *place, void *context)
{
    VfsHandle *file = context;
    if (place->layer && place->path[0])
        return handle_open(place->layer, place->path, file->mode | file->hints, &file->below);
    VfsStatus status = find_implied_folder(place);
    return status == VFS_OK ? VFS_ERROR_IS_FOLDER : status;
}

static VfsStatus overlay_open(VfsHandle *file, const char *path)
{
    if (file->mode != VFS_READ)
        return overlay_open_for_writing(file, path);
    return path[0] ? search_current(file->layer, path, open_at, file) : VFS_ERROR_IS_FOLDER;
}

/* The mounts of vfs.conf wait for the tree's first use, so that a game can set options and keys
 * first, and `vfs pack` can build a pak that the same file mounts. */
static VfsStatus overlay_create(VfsLayer *layer)
{
    return layer_of(layer)->has_own_overlay ? VFS_OK : mount_all_sections(layer_of(layer)->vfs);
}

static VfsMatch overlay_claim(const char *location)
{
    return strncmp(location, TREE_SCHEME, strlen(TREE_SCHEME)) == 0 ? VFS_MATCH_CERTAIN
                                                                    : VFS_MATCH_NONE;
}

const VfsFileDevice overlay_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = TREE_NAME,
    .summary = "all the mounts, overlaid",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .create = overlay_create,
    .open = overlay_open,
    .stat = overlay_stat,
    .list = overlay_list,
    .make_folder = overlay_make_folder,
    .remove = overlay_remove,
    .rename = overlay_rename,
    .claim = overlay_claim,
};
