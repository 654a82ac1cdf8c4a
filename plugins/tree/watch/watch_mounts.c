/* Finds the paths that a game sees differently because mounts have come or gone. */
#include "../search/search.h"
#include "vfs_sorted.h"
#include "watch.h"

#include <stdlib.h>

/* What one overlay has and another lacks. */
typedef struct Difference {
    VfsWatch *watch;
    Overlay *overlay;
    Overlay *other;
    uint64_t *kept_matches; /* serials of those that `other` has in sets of its own */
    size_t kept_count;
    size_t kept_capacity;
    const Member *member; /* that is being walked */
    ListTurn turn;
    VfsListBuilder paths;
} Difference;

/* Ends at the first pak that has the path: with VFS_ERROR_EXISTS if that is a folder. */
static VfsStatus look_for_cover(const Place *place, void *context)
{
    (void)context;
    if (!place->member->has_lineage)
        return VFS_ERROR_NOT_FOUND;
    Presence presence;
    VfsStatus status = place_examine(place, &presence);
    if (status == VFS_OK && presence.kind == VFS_KIND_FOLDER)
        return VFS_ERROR_EXISTS;
    return status == VFS_OK && !presence.hides_lower ? VFS_ERROR_NOT_FOUND : status;
}

/* Whether a patch's entry changes what the lower mounts show under its path. Its marker may act on
 * a folder that only its bases have. Its folder may take the place of their file or marker, or give
 * their marker something to replace. */
static bool changes_cover(const Difference *difference, const char *path, VfsKind kind)
{
    if (kind != VFS_KIND_FOLDER || path[0] == '\0')
        return kind == KIND_REPLACING || kind == VFS_KIND_DELETED;
    Search search = {.visit = look_for_cover, .sees_hidden = true};
    VfsStatus status = overlay_search(difference->other, path, &search);
    char marker[VFS_MAX_PATH_BYTES];
    if (status == VFS_ERROR_NOT_FOUND &&
        (size_t)snprintf(marker, sizeof marker, "%s" VFS_REPLACE_SUFFIX, path) < sizeof marker)
        status = overlay_search(difference->other, marker, &search);
    return status != VFS_ERROR_NOT_FOUND && status != VFS_ERROR_EXISTS;
}

static VfsStatus collect_path(void *context, const char *path, VfsKind kind)
{
    Difference *difference = context;
    if (kind == VFS_KIND_UNUSABLE)
        return VFS_OK;
    if (base_count(difference->member->layer) == 0 || !changes_cover(difference, path, kind))
        return listing_add_path(&difference->paths, path, kind);
    /* One of the two counts as a cover, whether or not the patch has a folder there. */
    VfsStatus status = listing_add_path(&difference->paths, path, VFS_KIND_DELETED);
    return status == VFS_OK ? listing_add_path(&difference->paths, path, KIND_REPLACING) : status;
}

static VfsStatus note_kept_match(void *context, const Member *member)
{
    Difference *difference = context;
    if (!VFS_RESERVE(&difference->paths.vfs->host, difference->kept_matches,
                     difference->kept_capacity, difference->kept_count + 1))
        return VFS_ERROR_NO_MEMORY;
    difference->kept_matches[difference->kept_count++] = member->match->serial;
    return VFS_OK;
}

/* A mount that is opened again has new members, also for the matches that have not changed. */
static VfsStatus collect_member(void *context, const Member *member)
{
    Difference *difference = context;
    if (difference->kept_count > 0 &&
        bsearch(&member->match->serial, difference->kept_matches, difference->kept_count,
                sizeof(uint64_t), vfs_compare_u64))
        return VFS_OK;
    difference->member = member;
    difference->turn = (ListTurn){.rank = overlay_rank_of(difference->overlay, member)};
    merge_begin_turn(&difference->paths, &difference->turn);
    VfsStatus status = member_walk(member, member->at, collect_path, difference);
    /* Such as an archive with no names, or one that was overwritten before it went. */
    if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY)
        status = listing_add_path(&difference->watch->changes, member->at, VFS_KIND_FOLDER);
    return status;
}

/* The paths of the members of `overlay` that `other` lacks. */
static VfsStatus collect_difference(VfsWatch *watch, Overlay *overlay, Overlay *other,
                                    VfsListing *out)
{
    Difference difference = {watch, overlay, other, .paths.vfs = watch->top->vfs};
    VfsStatus status =
        overlay_each_not_in(other, overlay, TRAIT_SEARCHED, note_kept_match, &difference);
    if (difference.kept_count > 1)
        qsort(difference.kept_matches, difference.kept_count, sizeof(uint64_t), vfs_compare_u64);
    if (status == VFS_OK)
        status = overlay_each_not_in(overlay, other, TRAIT_SEARCHED, collect_member, &difference);
    memory_free(watch->top->vfs, difference.kept_matches);
    return listing_finish(&difference.paths, status, true, out);
}

/* Of the members that have a path, only the highest and the highest that covers it matter. */
VfsStatus watch_note_difference(VfsWatch *watch, Overlay *overlay, Overlay *other)
{
    VfsListing paths;
    VfsStatus status = collect_difference(watch, overlay, other, &paths);
    for (size_t i = 0; i < paths.count && status == VFS_OK; i++) {
        const VfsEntry *entry = &paths.entries[i];
        bool is_folder = entry->kind == VFS_KIND_FOLDER;
        MemberChange change = {watch, overlay, entry->rank, entry->name, is_folder, other};
        status = watch_note_if_visible(change, !is_folder);
        change.rank = entry->cut_rank == VFS_CUT_AT_TOP ? 0 : entry->cut_rank;
        change.is_mere_folder = false;
        if (status == VFS_OK && is_folder && entry->cut_rank)
            status = watch_note_if_visible(change, true);
    }
    vfs_listing_free(&paths);
    return status;
}
