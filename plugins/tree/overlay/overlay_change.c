/* Makes the overlay that follows a mount or an unmount, and swaps it in. */
#include "../inspect/inspect.h"
#include "../patches/patches.h"
#include "../search/search.h"
#include "../sources/sources.h"
#include "roster.h"

static Member member_of(MatchSet *set, size_t position, size_t members_per_match)
{
    const VfsMount *mount = set->mount;
    Member member = {mount, .at = mount->at, .set = set, .order = mount->order,
                     .position = position};
    if (set->count == 0)
        return member;
    member.match = set->matches[set->count - 1 - position / members_per_match];
    member.layer = member.match->layer;
    if (mount->subtrees.count > 0)
        member.at = mount->subtrees.paths[position % members_per_match];
    const VfsLayer *archive = archive_in(member.match);
    member.has_lineage =
        archive && (archive->lineage || archive->base_count > 0 || !vfs_is_no_id(&archive->id));
    member.indexable_names = member_indexable_names(&member);
    return member;
}

/* An earlier try to mount the set may have left it members, which nothing holds any more. */
static VfsStatus make_members(Vfs *vfs, MatchSet *set)
{
    size_t per_match = set->mount->subtrees.count > 0 ? set->mount->subtrees.count : 1;
    size_t count = set->count > 0 ? set->count * per_match : 1;
    Member *members = memory_resize(vfs, set->members, count * sizeof *members);
    if (!members)
        return VFS_ERROR_NO_MEMORY;
    set->members = members;
    set->member_count = count;
    for (size_t i = 0; i < count; i++)
        members[i] = member_of(set, i, per_match);
    return VFS_OK;
}

static unsigned traits_of(const Member *member, bool is_passed_over)
{
    bool is_searched = member->match && !is_passed_over;
    bool heads_set = member->position == 0;
    const bool has[TRAIT_COUNT] = {
        [TRAIT_SEARCHED] = is_searched,
        [TRAIT_LOOSE] = is_searched && !member->layer->archive,
        [TRAIT_WRITABLE] = is_searched && member->mount->writable,
        [TRAIT_PAK] = is_searched && member->has_lineage,
        [TRAIT_PATCH] = is_searched && base_count(member->layer) > 0,
        [TRAIT_HEADS_SET] = heads_set,
        [TRAIT_HAS_STRAYS] = heads_set && set_has_strays(member->set),
    };
    unsigned traits = 0;
    for (int i = 0; i < TRAIT_COUNT; i++)
        traits |= (unsigned)has[i] << i;
    return traits;
}

VfsStatus overlay_put(Overlay *draft, const Member *member, bool is_passed_over)
{
    RosterEntry entry = {0, member, traits_of(member, is_passed_over)};
    return roster_put(draft->tree->vfs, &draft->roster, entry);
}

static VfsStatus take_set_out(Overlay *draft, const MatchSet *set)
{
    VfsStatus status = ids_remove(draft, set);
    for (size_t i = 0; i < set->member_count && status == VFS_OK; i++)
        status = roster_remove(draft->tree->vfs, &draft->roster, 0, &set->members[i]);
    return status == VFS_OK ? pass_over_replaced(draft, set) : status;
}

static VfsStatus put_set_in(Overlay *draft, const MatchSet *set)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < set->member_count && status == VFS_OK; i++) {
        set->members[i].joined = ++draft->counts.joined;
        status = overlay_put(draft, &set->members[i], false);
    }
    if (status == VFS_OK)
        status = ids_add(draft, set);
    return status == VFS_OK ? pass_over_replaced(draft, set) : status;
}

/* Either set may be NULL. */
static VfsStatus fill_draft(Overlay *draft, const Overlay *old, const MatchSet *previous,
                            MatchSet *set)
{
    draft->roster = roster_retain(old->roster);
    draft->ids = roster_retain(old->ids);
    draft->counts = old->counts;
    draft->stale_count = old->stale_count;
    VfsStatus status = previous ? take_set_out(draft, previous) : VFS_OK;
    if (status == VFS_OK && set)
        status = put_set_in(draft, set);
    if (status != VFS_OK)
        return status;
    survey_count_change(draft, previous, set);
    draft->member_count = overlay_count(draft, TRAIT_SEARCHED);
    draft->has_patches = overlay_count(draft, TRAIT_PATCH) > 0;
    if (draft->member_count > 0)
        draft->lowest = overlay_member(draft, TRAIT_SEARCHED, draft->member_count - 1);
    if (!set) {
        patches_link_uncovered(draft, old);
        return VFS_OK;
    }
    status = strays_check_overlay(draft, set);
    return status == VFS_OK ? patches_link(draft, old, set) : status;
}

VfsStatus tree_check_has_mount(const Tree *tree, const VfsMount *mount)
{
    VfsTableSearch search = vfs_table_search(hash_of_mount(mount));
    const VfsMount *found = vfs_map_next(&tree->mounts, &search);
    while (found && found != mount)
        found = vfs_map_next(&tree->mounts, &search);
    return found ? VFS_OK : fail(VFS_ERROR_ARGUMENT, "that mount is not in the tree");
}

/* Needs `build_lock`. Whatever the result, `*out` is an overlay to release. */
static VfsStatus swap_overlay(Tree *tree, OverlaySlot *slot, const VfsMount *mount, MatchSet *set,
                              Overlay **out)
{
    VfsStatus status = set ? VFS_OK : tree_check_has_mount(tree, mount);
    if (status != VFS_OK)
        return status;
    const MatchSet *previous = overlay_set_of(*slot, mount);
    bool joins_tree = !previous && slot == &tree->current;
    if (joins_tree && !vfs_map_reserve(&tree->mounts, &tree->vfs->host, 1))
        return VFS_ERROR_NO_MEMORY;
    *out = overlay_new(tree);
    status = *out ? fill_draft(*out, *slot, previous, set) : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK)
        return status;
    if (joins_tree)
        vfs_map_add(&tree->mounts, hash_of_mount(mount), vfs_unconst(mount));
    if (!set)
        vfs_map_remove(&tree->mounts, hash_of_mount(mount), mount);
    *out = atomic_exchange(slot, *out);
    return VFS_OK;
}

VfsStatus overlay_change(Tree *tree, OverlaySlot *slot, const VfsMount *mount, MatchSet *set)
{
    VfsStatus status = set ? patches_order(set) : VFS_OK;
    if (status == VFS_OK && set)
        status = make_members(tree->vfs, set);
    if (status != VFS_OK)
        return status;
    Overlay *other = NULL;
    os_mutex_lock(&tree->vfs->build_lock);
    status = swap_overlay(tree, slot, mount, set, &other);
    os_mutex_unlock(&tree->vfs->build_lock);
    overlay_release(other);
    return status;
}
