/* What one member has at a path, and whether it covers the path: with a marker, or a file where a
 * folder of the path would be. */
#include "../inspect/inspect.h"
#include "search.h"

#include <string.h>

/* A bucket has "maps/e1" without having "maps". */
enum {
    FOLDERS_UNKNOWN,
    FOLDERS_KEPT,
    FOLDERS_ABSENT
};

/* A patch that deletes a folder, or puts a file in its place, also deletes a subtree inside it. */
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
            return VFS_OK;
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

static VfsStatus find_subtree(const Place *place)
{
    const char *subtree = member_subtree(place->member);
    VfsStat stat;
    VfsStatus status = member_stat(place->member, subtree, VFS_STAT_STORED, &stat);
    if (status != VFS_OK)
        return status;
    if (stat.kind == VFS_KIND_DELETED)
        return VFS_ERROR_NOT_FOUND;
    return may_have_family(place) ? family_check_current(place, subtree) : VFS_OK;
}

/* A mount point is there even while its source is not. The folders between it and a subtree are
 * there only if the subtree is. */
VfsStatus place_stat(const Place *place, VfsStatDetail detail, VfsStat *out)
{
    const Member *member = place->member;
    if (place->layer) {
        VfsStatus status = member_stat(member, place->path, detail, out);
        if (status == VFS_OK && out->kind == VFS_KIND_DELETED && base_count(member->layer) > 0)
            return VFS_ERROR_NOT_FOUND;
        if (status != VFS_ERROR_NOT_FOUND || place->path[0] != '\0')
            return status;
    } else if (strlen(place->path) < strlen(member_subtree(member))) {
        VfsStatus status = find_subtree(place);
        if (status != VFS_OK)
            return status;
    }
    *out = (VfsStat){.kind = VFS_KIND_FOLDER};
    return VFS_OK;
}

/* `path` holds VFS_MAX_PATH_BYTES, and is left as it was. */
static inline VfsStatus find_marker(const Member *member, char *path, size_t path_bytes,
                                    const char *suffix, bool *out)
{
    size_t suffix_bytes = strlen(suffix) + 1;
    if (path_bytes + suffix_bytes > VFS_MAX_PATH_BYTES || member->mount->is_one_version)
        return VFS_OK;
    VfsStat stat;
    memcpy(path + path_bytes, suffix, suffix_bytes);
    VfsStatus status = layer_stat(&member->layer->public, path, VFS_STAT_STORED, &stat);
    path[path_bytes] = '\0';
    *out = status == VFS_OK && stat.kind == VFS_KIND_FILE;
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* `kind` is what the member itself stores, or 0. Most paths have neither a file nor a marker, and
 * so need no question to the family. */
static VfsStatus examine_in_family(const Place *place, char *path, size_t path_bytes, VfsKind kind,
                                   bool may_hide, Presence *out)
{
    if (kind == VFS_KIND_FOLDER)
        out->kind = kind;
    else
        out->change = kind;
    bool hides = false;
    bool replaces = false;
    VfsStatus status = find_marker(place->member, path, path_bytes, VFS_REPLACE_SUFFIX, &replaces);
    if (status == VFS_OK && may_hide)
        status = find_marker(place->member, path, path_bytes, VFS_MARKER_SUFFIX, &hides);
    if (status != VFS_OK || (kind != VFS_KIND_FILE && !hides && !replaces))
        return status;

    FamilyEntry entry;
    status = family_find(place, path, &entry);
    if (status != VFS_OK)
        return status;
    if (entry.kind == VFS_KIND_FILE)
        out->hides_lower = family_entry_has(&entry, place->rank);
    else if (entry.kind == VFS_KIND_FOLDER && replaces)
        status = family_heeds_marker(place, path, KIND_REPLACING, &entry, &out->hides_lower);
    else if (hides)
        status = family_heeds_marker(place, path, VFS_KIND_DELETED, &entry, &out->hides_lower);
    if (!out->hides_lower)
        return status;
    out->kind = entry.kind ? entry.kind : VFS_KIND_DELETED;
    out->change = 0;
    if (entry.kind == VFS_KIND_FOLDER && entry.last_rank > place->rank)
        out->last_rank = entry.last_rank;
    return status;
}

/* A marker beside a member's subtree lies outside it, and so cannot delete it. */
static inline VfsStatus examine(const Place *place, char *path, size_t path_bytes,
                                size_t subtree_bytes, Presence *out)
{
    const Member *member = place->member;
    VfsStat stat;
    VfsStatus status = member_stat(member, path, VFS_STAT_STORED, &stat);
    *out = (Presence){.last_rank = place->rank};
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    VfsKind kind = status == VFS_OK ? stat.kind : 0;
    bool may_hide = path_bytes != subtree_bytes;
    if (may_have_family(place))
        return examine_in_family(place, path, path_bytes, kind, may_hide, out);
    out->kind = kind;
    if (kind == VFS_KIND_FOLDER)
        return find_marker(member, path, path_bytes, VFS_REPLACE_SUFFIX, &out->hides_lower);
    out->hides_lower = kind != 0;
    if (kind || !may_hide)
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
        size_t subtree_bytes = strlen(member_subtree(place->member));
        VfsStatus status = examine(place, path, path_bytes, subtree_bytes, out);
        if (place->is_superseded && !out->hides_lower)
            out->kind = 0;
        return status;
    }
    VfsStat stat;
    VfsStatus status = place_stat(place, VFS_STAT_STORED, &stat);
    *out = (Presence){.kind = status == VFS_OK ? VFS_KIND_FOLDER : 0, .last_rank = place->rank};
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
        VfsStatus status = examine(place, prefix, end, subtree_bytes, &presence);
        if (presence.hides_lower)
            *out = (Cover){presence.kind, end, presence.last_rank, 0};
        else if (presence.change)
            *out = (Cover){.path_bytes = end, .change = presence.change};
        if (status != VFS_OK || out->path_bytes > 0)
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
    bool is_deletion = entry->kind == VFS_KIND_DELETED && base_count(walk->member->layer) > 0;
    VfsKind kind = marker_kind(in_tree, &bytes, is_deletion ? VFS_KIND_FILE : entry->kind);
    if (is_deletion && kind == VFS_KIND_FILE)
        kind = VFS_KIND_DELETED;
    in_tree[bytes] = '\0';
    return walk->visit(walk->context, in_tree, kind);
}

VfsStatus member_walk(const Member *member, const char *from, VfsWalkFunction *visit, void *context)
{
    VfsLayer *layer = &member->layer->public;
    const char *path = vfs_path_inside(from, member->mount->at);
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

VfsStatus place_stat_stored(const Place *place, void *stat)
{
    return place_stat(place, VFS_STAT_STORED, stat);
}
