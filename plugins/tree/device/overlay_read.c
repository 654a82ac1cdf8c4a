/* The device "tree", which also serves a list such as "pak:disk": its table, and reading. */
#include "device.h"

#include <string.h>

#define TREE_SCHEME TREE_NAME "://"

/* The place of the one name that a folder above a member gets from it. The last may be a subtree
 * that the layer lacks, or has as a file. */
static Place next_name(const Place *place)
{
    const char *slash = strchr(place->path, '/');
    const char *subtree = member_subtree(place->member);
    Place next = *place;
    next.path = slash ? slash + 1 : subtree;
    if (!slash && subtree[0] != '\0')
        next.layer = &place->member->layer->public;
    return next;
}

static VfsStatus mix_in_version(const Place *place, void *context)
{
    uint64_t *version = context;
    VfsStat stat = {0};
    Cover cover = {0};
    Place asked = place->layer ? *place : next_name(place);
    VfsStatus status = place_stat(&asked, VFS_STAT_STORED, &stat);
    /* A marker lies outside the folder, and decides whether the lower layers add to it. */
    bool has_lower = place->member != place->overlay->lowest;
    if (status == VFS_ERROR_NOT_FOUND || (status == VFS_OK && has_lower))
        status = place_cover(place, &cover);
    *version = vfs_hash_mix(*version, stat.version);
    *version = vfs_hash_mix(vfs_hash_mix(*version, cover.kind), status);
    return VFS_ERROR_NOT_FOUND;
}

/* A folder's names change with the mounts, and with each layer that is not an archive. */
static uint64_t overlay_folder_version(Overlay *overlay, const char *path)
{
    uint64_t version = vfs_hash_mix(0, overlay->serial);
    (void)query_run(&(Query){overlay, path, TRAIT_LOOSE, mix_in_version, .context = &version});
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
        vfs_hash_mix(question->answer->version, place->member->match->serial << 32);
    return status;
}

static VfsStatus stat_in(Overlay *overlay, const char *path, VfsStatDetail detail, VfsStat *out)
{
    if (path[0] == '\0') {
        *out = (VfsStat){.kind = VFS_KIND_FOLDER};
        return VFS_OK;
    }
    Search search;
    search_prepare(&search, stat_at, &(Question){detail, out});
    VfsStatus status = overlay_search(overlay, path, &search);
    if (search.cover.kind != VFS_KIND_DELETED || search.last.path[search.cover.path_bytes])
        return status;
    *out = (VfsStat){.kind = VFS_KIND_DELETED};
    return VFS_OK;
}

VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Overlay *overlay = overlay_acquire(layer_of(layer));
    VfsStatus status = stat_in(overlay, path, detail, out);
    if (status == VFS_OK && out->kind == VFS_KIND_FOLDER)
        out->version = overlay_folder_version(overlay, path);
    overlay_release(overlay);
    return status;
}

typedef struct Merge {
    VfsListBuilder *out;
    bool found;
} Merge;

/* No search has led to this place, so a patch may have deleted it. */
static VfsStatus examine_next_name(Place *next, Presence *out)
{
    if (next->layer && may_have_family(next)) {
        VfsStatus status = family_check_current(next, next->path);
        if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
            return status;
        next->is_superseded = status != VFS_OK;
    }
    return place_examine(next, out);
}

/* Whether the folder is there is left to `find_implied_folder`. */
static VfsStatus list_next_name(const Place *place, ListTurn *turn, VfsListBuilder *out)
{
    Place next = next_name(place);
    size_t name_bytes = strcspn(place->path, "/");
    Presence presence;
    VfsStatus status = examine_next_name(&next, &presence);
    if (status == VFS_OK && !presence.kind && may_have_family(place) && turn->keeps_second_paths) {
        presence.kind = VFS_KIND_DELETED;
        turn->rank = BOTTOM_RANK;
        turn->number = BOTTOM_TURN;
    }
    if (status == VFS_OK && presence.kind)
        status = listing_add(out, place->path, name_bytes, presence.kind, NULL);
    if (status == VFS_OK && presence.kind == VFS_KIND_FOLDER && presence.hides_lower) {
        if (turn->rank == place->rank)
            turn->rank = presence.last_rank;
        status = listing_add(out, place->path, name_bytes, KIND_REPLACING_FAMILY, NULL);
    }
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

/* For a folder that is in the tree only because of a mount point or a subtree. */
static VfsStatus find_implied_folder(const Place *place)
{
    VfsStat stat;
    return place->layer && place->path[0] ? VFS_ERROR_NOT_FOUND
                                          : place_stat(place, VFS_STAT_STORED, &stat);
}

/* Overlays may lie within overlays. The rank is that in the outermost. */
VfsStatus place_list(const Place *place, VfsListBuilder *out)
{
    ListFilter *outer_filter = out->filter;
    ListTurn *outer = out->context;
    ListTurn turn = {.rank = outer && outer->reads_markers ? outer->rank : place->rank,
                     .reads_markers = !place->member->mount->is_one_version,
                     .folder = place->layer && may_have_family(place) ? place : NULL,
                     .keeps_second_paths = outer && outer->keeps_second_paths};
    merge_begin_turn(out, &turn);
    VfsStatus status = place->layer ? layer_list_into(place->layer, place->path, out)
                                    : list_next_name(place, &turn, out);
    out->filter = outer_filter;
    out->context = outer;
    if (turn.failure != VFS_OK)
        return turn.failure;
    return status == VFS_ERROR_NOT_FOUND ? find_implied_folder(place) : status;
}

static VfsStatus list_at(const Place *place, void *context)
{
    Merge *merge = context;
    VfsStatus status = place_list(place, merge->out);
    /* A file between two folders parts them, unless a patch has put the upper one in its place. */
    if (status == VFS_ERROR_NOT_FOLDER && merge->found)
        return may_have_family(place) ? VFS_ERROR_NOT_FOUND : VFS_OK;
    merge->found |= status == VFS_OK;
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

VfsStatus overlay_list_folder(Overlay *overlay, const NameIndex *snapshot, const char *path,
                              VfsListBuilder *out)
{
    Merge merge = {out, path[0] == '\0'};
    Search search = {.visit = list_at, .context = &merge, .snapshot = snapshot};
    VfsStatus status = overlay_search(overlay, path, &search);
    return status == VFS_ERROR_NOT_FOUND && merge.found ? VFS_OK : status;
}

static VfsStatus overlay_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Overlay *overlay = overlay_acquire(layer_of(layer));
    VfsStatus status = overlay_list_folder(overlay, NULL, path, out);
    overlay_release(overlay);
    return status;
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
    if (path[0] == '\0')
        return VFS_ERROR_IS_FOLDER;
    Search search;
    search_prepare(&search, open_at, file);
    return search_layer(layer_of(file->layer), path, &search);
}

static VfsStatus overlay_create(VfsLayer *layer)
{
    Tree *tree = tree_of(layer_of(layer)->vfs);
    OverlayLayer *state = layer->state;
    if (has_own_overlay(layer_of(layer))) {
        Overlay *empty = overlay_new(tree);
        state->own = empty;
        state->slot = &state->own;
        return empty ? VFS_OK : VFS_ERROR_NO_MEMORY;
    }
    if (layer->location && layer->location[0])
        return fail(VFS_ERROR_UNSUPPORTED, "a folder of %s cannot be mounted", layer->name);
    state->slot = &tree->current;
    /* The mounts of vfs.conf wait for the tree's first use, so that a game can set options and keys
     * first, and `vfs pack` can build a pak that the same file mounts. */
    return sections_mount_all(tree);
}

static void overlay_destroy(VfsLayer *layer)
{
    overlay_release(((OverlayLayer *)layer->state)->own);
}

static VfsMatch overlay_claim(const char *location)
{
    bool is_ours = strncmp(location, TREE_SCHEME, strlen(TREE_SCHEME)) == 0;
    return is_ours ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static const VfsFileDevice tree_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = TREE_NAME,
    .summary = "all the mounts, overlaid",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(OverlayLayer),
    .create = overlay_create,
    .destroy = overlay_destroy,
    .open = overlay_open,
    .stat = overlay_stat,
    .list = overlay_list,
    .make_folder = overlay_make_folder,
    .remove = overlay_remove,
    .rename = overlay_rename,
    .claim = overlay_claim,
};

const VfsFileDevice *overlay_device(void)
{
    return &tree_device;
}
