/* Asks an overlay's members from the top. Only "not found" lets a lower one answer, and not even
 * that if the member covers the path: with a marker, or a file where a folder of the path would be.
 */
#include "tree.h"

#include <string.h>

/* A bucket has "maps/e1" without having "maps". */
enum {
    FOLDERS_UNKNOWN,
    FOLDERS_KEPT,
    FOLDERS_ABSENT
};

bool place_find(const Overlay *overlay, size_t rank, const char *path, Place *out)
{
    const Member *member = &overlay->members[rank];
    *out = (Place){member, (uint32_t)rank, &member->layer->public, path};
    if (member->at[0] == '\0')
        return true;
    if (path_inside(path, member->at)) {
        out->path = path_inside(path, member->mount->at);
        return true;
    }
    out->layer = NULL;
    out->path = path_inside(member->at, path);
    return out->path != NULL;
}

static VfsStatus find_in_bases(const Member *member, const char *subtree)
{
    const VfsLayer *patch = &member->layer->archive->public;
    char path[VFS_MAX_PATH_BYTES];
    if (path_join(path, subfolder_of(member->layer), subtree) != VFS_OK)
        return VFS_ERROR_NOT_FOUND;
    /* One base leads on to its own, and several are all that there are. */
    for (; patch; patch = patch->base_count == 1 ? patch->bases[0].layer : NULL) {
        for (size_t i = 0; i < patch->base_count && patch->bases[i].layer; i++) {
            VfsStatus status =
                layer_stat(patch->bases[i].layer, path, VFS_STAT_STORED, &(VfsStat){0});
            if (status != VFS_ERROR_NOT_FOUND)
                return status;
        }
    }
    return VFS_ERROR_NOT_FOUND;
}

/* A patch has only the changed parts of a folder that its bases have, so it must not hide theirs.
 */
VfsStatus member_may_replace(const Member *member, const char *folder, bool *out)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    if (base_count(member->layer) > 0)
        status = find_in_bases(member, folder);
    *out = status == VFS_ERROR_NOT_FOUND;
    return *out ? VFS_OK : status;
}

/* A patch that deletes a folder, or puts a file in its place, also deletes the subtree that its
 * bases have inside it. */
static VfsStatus stat_missing_subtree(const Member *member, VfsStat *out)
{
    const char *subtree = member_subtree(member);
    char folder[VFS_MAX_PATH_BYTES];
    for (const char *slash = strchr(subtree, '/'); slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - subtree), subtree);
        VfsStatus status = layer_stat(&member->layer->public, folder, VFS_STAT_STORED, out);
        if (status != VFS_OK)
            return status;
        if (out->kind != VFS_KIND_FOLDER) {
            *out = (VfsStat){.kind = VFS_KIND_DELETED};
            return find_in_bases(member, subtree);
        }
    }
    return VFS_ERROR_NOT_FOUND;
}

static inline VfsStatus member_stat(const Member *member, const char *path, VfsStatDetail detail,
                                    VfsStat *out)
{
    VfsStatus status = layer_stat(&member->layer->public, path, detail, out);
    if (status != VFS_ERROR_NOT_FOUND || member->mount->subtrees.count == 0)
        return status;
    if (base_count(member->layer) > 0 && strcmp(path, member_subtree(member)) == 0)
        return stat_missing_subtree(member, out);
    return status;
}

/* A mount point is there even while its source is not. The folders between it and a subtree are
 * there only if the subtree is. */
VfsStatus place_stat(const Place *place, VfsStatDetail detail, VfsStat *out)
{
    const Member *member = place->member;
    if (place->layer) {
        VfsStatus status = member_stat(member, place->path, detail, out);
        if (status != VFS_ERROR_NOT_FOUND || place->path[0] != '\0')
            return status;
    } else if (strlen(place->path) < strlen(member_subtree(member))) {
        VfsStatus status = member_stat(member, member_subtree(member), VFS_STAT_STORED, out);
        if (status != VFS_OK)
            return status;
        if (out->kind == VFS_KIND_DELETED)
            return VFS_ERROR_NOT_FOUND;
    }
    *out = (VfsStat){.kind = VFS_KIND_FOLDER};
    return VFS_OK;
}

/* `path` holds VFS_MAX_PATH_BYTES, and is left as it was. */
static inline VfsStatus find_marker(const Member *member, char *path, size_t path_bytes,
                                    const char *suffix, bool *out)
{
    size_t suffix_bytes = strlen(suffix) + 1;
    if (path_bytes + suffix_bytes > VFS_MAX_PATH_BYTES)
        return VFS_OK;
    VfsStat stat;
    memcpy(path + path_bytes, suffix, suffix_bytes);
    VfsStatus status = layer_stat(&member->layer->public, path, VFS_STAT_STORED, &stat);
    path[path_bytes] = '\0';
    *out = status == VFS_OK && stat.kind == VFS_KIND_FILE;
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* A marker beside a member's subtree lies outside it, and so cannot delete it. */
static inline VfsStatus examine(const Member *member, char *path, size_t path_bytes,
                                size_t subtree_bytes, Presence *out)
{
    VfsStat stat;
    VfsStatus status = member_stat(member, path, VFS_STAT_STORED, &stat);
    *out = (Presence){0};
    if (status == VFS_OK) {
        *out = (Presence){stat.kind, stat.kind != VFS_KIND_FOLDER};
        if (stat.kind != VFS_KIND_FOLDER)
            return VFS_OK;
        status = find_marker(member, path, path_bytes, VFS_REPLACE_SUFFIX, &out->hides_lower);
        return out->hides_lower ? member_may_replace(member, path, &out->hides_lower) : status;
    }
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    if (path_bytes == subtree_bytes)
        return VFS_OK;
    status = find_marker(member, path, path_bytes, VFS_MARKER_SUFFIX, &out->hides_lower);
    if (out->hides_lower)
        out->kind = VFS_KIND_DELETED;
    return status;
}

VfsStatus place_examine(const Place *place, Presence *out)
{
    if (place->layer && place->path[0] != '\0') {
        char path[VFS_MAX_PATH_BYTES];
        size_t path_bytes = strlen(place->path);
        memcpy(path, place->path, path_bytes + 1);
        return examine(place->member, path, path_bytes, strlen(member_subtree(place->member)), out);
    }
    VfsStat stat;
    VfsStatus status = place_stat(place, VFS_STAT_STORED, &stat);
    *out = (Presence){.kind = status == VFS_OK ? VFS_KIND_FOLDER : 0};
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* A layer that keeps folders says of a missing one that it is missing. Any other cannot list it. */
static VfsStatus learn_folder_support(Match *match, const char *missing)
{
    if (match->folder_support != FOLDERS_UNKNOWN)
        return VFS_OK;
    VfsListing listing;
    VfsStatus status = listing_make(&match->layer->public, missing, true, &listing);
    vfs_listing_free(&listing);
    if (vfs_is_trouble(status) || status == VFS_ERROR_CANCELLED)
        return status;
    match->folder_support = status == VFS_ERROR_NOT_FOUND ? FOLDERS_KEPT : FOLDERS_ABSENT;
    error_reset();
    return VFS_OK;
}

/* Goes down the path from the member's subtree, for as long as the layer may have more of it. The
 * first `*clear_bytes` are a folder that is known to cover nothing, and this adds those it passes.
 */
static VfsStatus find_cover(const Place *place, size_t *clear_bytes, Cover *out)
{
    Match *match = place->member->match;
    size_t subtree_bytes = strlen(member_subtree(place->member));
    size_t end = *clear_bytes > 0 ? *clear_bytes + 1 : subtree_bytes;
    char prefix[VFS_MAX_PATH_BYTES];
    for (size_t done = 0;; done = end++) {
        end += strcspn(place->path + end, "/");
        memcpy(prefix + done, place->path + done, end - done);
        prefix[end] = '\0';
        Presence presence;
        VfsStatus status = examine(place->member, prefix, end, subtree_bytes, &presence);
        if (presence.hides_lower)
            *out = (Cover){presence.kind, end};
        if (status != VFS_OK || presence.hides_lower)
            return status;
        if (presence.kind == VFS_KIND_FOLDER)
            *clear_bytes = end;
        if (place->path[end] == '\0')
            return VFS_OK;
        if (presence.kind == VFS_KIND_FOLDER)
            continue;
        status = learn_folder_support(match, prefix);
        if (status != VFS_OK || match->folder_support == FOLDERS_KEPT)
            return status;
    }
}

VfsStatus place_cover(const Place *place, Cover *out)
{
    *out = (Cover){0};
    if (!place->layer || place->path[0] == '\0')
        return VFS_OK;
    ClearFolder *known = clear_folder_borrow(place);
    size_t clear_bytes = clear_folder_shared_bytes(known, place);
    VfsStatus status = VFS_OK;
    if (place->path[clear_bytes] != '\0')
        status = find_cover(place, &clear_bytes, out);
    clear_folder_return(known, place, clear_bytes);
    return status;
}

/* The first place from `rank` on. `candidates` is NULL if any member may be one. */
static inline bool next_place(const Overlay *overlay, const Candidates *candidates, size_t rank,
                              const char *path, Place *out)
{
    while (rank < overlay->member_count) {
        uint64_t bits = candidates ? candidates->bits[rank / 64] >> rank % 64 : 1;
        if (bits == 0) {
            rank += 64 - rank % 64;
            continue;
        }
        rank += vfs_lowest_set_bit(bits);
        if (place_find(overlay, rank++, path, out))
            return true;
    }
    return false;
}

static VfsStatus search_members(Overlay *overlay, const char *path, Search *search)
{
    Candidates selected;
    const Candidates *candidates = NULL;
    if (overlay->indexable_names && name_index_select(overlay, path, &selected))
        candidates = &selected;

    Place next;
    bool has_next = next_place(overlay, candidates, 0, path, &next);
    while (has_next) {
        search->last = next;
        VfsStatus status = search->visit(&search->last, search->context);
        if (status != VFS_ERROR_NOT_FOUND)
            return status;
        has_next = next_place(overlay, candidates, search->last.rank + 1, path, &next);
        if (!has_next || search->sees_hidden)
            continue;
        status = place_cover(&search->last, &search->cover);
        if (status != VFS_OK)
            return status;
        if (search->cover.kind)
            return VFS_ERROR_NOT_FOUND;
    }
    search->last = (Place){.rank = (uint32_t)overlay->member_count};
    if (overlay->member_count == 0)
        return fail(VFS_ERROR_NOT_FOUND, "not found: nothing is mounted");
    return VFS_ERROR_NOT_FOUND;
}

VfsStatus overlay_search(Overlay *overlay, const char *path, Search *search)
{
    search->cover = (Cover){0};
    /* One pak at the root is the usual game. */
    if (overlay->member_count == 1 && overlay->members[0].at[0] == '\0') {
        search->last = (Place){overlay->members, 0, &overlay->members[0].layer->public, path};
        VfsStatus status = search->visit(&search->last, search->context);
        if (status == VFS_ERROR_NOT_FOUND)
            search->last = (Place){.rank = 1};
        return status;
    }
    return search_members(overlay, path, search);
}

VfsStatus search_layer(const Layer *layer, const char *path, Search search)
{
    Overlay *overlay = overlay_acquire(layer);
    VfsStatus status = overlay_search(overlay, path, &search);
    overlay_release(overlay);
    return status;
}

typedef struct MemberWalk {
    const Member *member;
    VfsWalkFunction *visit;
    void *context;
} MemberWalk;

static VfsStatus visit_in_tree(void *context, const char *path, const VfsEntry *entry)
{
    const MemberWalk *walk = context;
    char in_tree[VFS_MAX_PATH_BYTES];
    if (path_join(in_tree, walk->member->mount->at, path) != VFS_OK)
        return VFS_OK; /* no path reaches it */
    size_t bytes = strlen(in_tree);
    VfsKind kind = marker_kind(in_tree, &bytes, entry->kind);
    in_tree[bytes] = '\0';
    return walk->visit(walk->context, in_tree, kind);
}

VfsStatus member_walk(const Member *member, const char *from, VfsWalkFunction *visit, void *context)
{
    VfsLayer *layer = &member->layer->public;
    const char *path = path_inside(from, member->mount->at);
    VfsStat stat;
    VfsStatus status = member_stat(member, path, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        status = visit(context, from, stat.kind);
    else if (status == VFS_ERROR_NOT_FOUND)
        return VFS_OK;
    if (status != VFS_OK || stat.kind != VFS_KIND_FOLDER)
        return status;
    return listing_walk(layer, path, visit_in_tree, &(MemberWalk){member, visit, context});
}
