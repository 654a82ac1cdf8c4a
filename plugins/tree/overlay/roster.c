/* Edits and reads rosters. */
#include "roster.h"

Roster *roster_retain(Roster *roster)
{
    if (roster)
        atomic_fetch_add_explicit(&roster->references, 1, memory_order_relaxed);
    return roster;
}

void roster_release(Vfs *vfs, Roster *roster)
{
    while (roster && atomic_fetch_sub(&roster->references, 1) == 1) {
        Roster *below = roster->sides[SIDE_BELOW];
        roster_release(vfs, roster->sides[SIDE_ABOVE]);
        match_set_release(vfs, roster->entry.member->set);
        memory_free(vfs, roster->index);
        memory_free(vfs, roster);
        roster = below;
    }
}

/* Negative if the token and the member come before the node's. */
static int compare_with_node(uint64_t token, const Member *member, const Roster *node)
{
    if (token != node->entry.token)
        return token < node->entry.token ? -1 : 1;
    return member ? compare_members(member, node->entry.member) : -1;
}

/* ---- Editing ---- */

static Roster *new_node(Vfs *vfs, RosterEntry entry, uint32_t weight)
{
    Roster *node = memory_resize(vfs, NULL, sizeof *node);
    if (!node)
        return NULL;
    *node = (Roster){.entry = entry, .weight = weight, .references = 1};
    atomic_fetch_add_explicit(&entry.member->set->references, 1, memory_order_relaxed);
    return node;
}

/* Puts a copy in the place of a node that others hold too. The caller then has to `add_up` it. */
static VfsStatus unshare_node(Vfs *vfs, Roster **link)
{
    Roster *shared = *link;
    if (shared->references == 1)
        return VFS_OK;
    Roster *copy = new_node(vfs, shared->entry, shared->weight);
    if (!copy)
        return VFS_ERROR_NO_MEMORY;
    copy->sides[SIDE_ABOVE] = roster_retain(shared->sides[SIDE_ABOVE]);
    copy->sides[SIDE_BELOW] = roster_retain(shared->sides[SIDE_BELOW]);
    *link = copy;
    roster_release(vfs, shared);
    return VFS_OK;
}

static void add_up(Roster *node)
{
    static const Roster empty;
    const Roster *above = node->sides[SIDE_ABOVE] ? node->sides[SIDE_ABOVE] : &empty;
    const Roster *below = node->sides[SIDE_BELOW] ? node->sides[SIDE_BELOW] : &empty;
    for (int i = 0; i < TRAIT_COUNT; i++)
        node->counts[i] = above->counts[i] + below->counts[i] + entry_has(&node->entry, (Trait)i);
    node->last_joined = node->entry.member->joined;
    if (above->last_joined > node->last_joined)
        node->last_joined = above->last_joined;
    if (below->last_joined > node->last_joined)
        node->last_joined = below->last_joined;
    node->indexable_names = above->indexable_names + below->indexable_names;
    if (entry_has(&node->entry, TRAIT_SEARCHED))
        node->indexable_names += node->entry.member->indexable_names;
}

/* Makes one side of a node its parent. Neither may be shared. */
static void raise_side(Roster **link, int side)
{
    Roster *parent = *link;
    Roster *child = parent->sides[side];
    parent->sides[side] = child->sides[!side];
    child->sides[!side] = parent;
    add_up(parent);
    add_up(child);
    *link = child;
}

static uint32_t weight_of(const RosterEntry *entry)
{
    const Member *member = entry->member;
    const uint64_t key[] = {entry->token, member->order.serial, member->position};
    return (uint32_t)vfs_hash_bytes(VFS_HASH_START, key, sizeof key);
}

VfsStatus roster_put(Vfs *vfs, Roster **roster, RosterEntry entry)
{
    if (!*roster)
        *roster = new_node(vfs, entry, weight_of(&entry));
    VfsStatus status = *roster ? unshare_node(vfs, roster) : VFS_ERROR_NO_MEMORY;
    if (status != VFS_OK)
        return status;
    Roster *node = *roster;
    int order = compare_with_node(entry.token, entry.member, node);
    if (order == 0) {
        node->entry.traits = entry.traits;
        add_up(node);
        return VFS_OK;
    }
    int side = order < 0 ? SIDE_ABOVE : SIDE_BELOW;
    status = roster_put(vfs, &node->sides[side], entry);
    if (status == VFS_OK && node->sides[side]->weight > node->weight)
        raise_side(roster, side);
    else
        add_up(node);
    return status;
}

/* Sinks the top node until it has only one side, which then takes its place. */
static VfsStatus remove_top_node(Vfs *vfs, Roster **link)
{
    Roster *node = *link;
    Roster *above = node->sides[SIDE_ABOVE];
    Roster *below = node->sides[SIDE_BELOW];
    if (!above || !below) {
        *link = roster_retain(above ? above : below);
        roster_release(vfs, node);
        return VFS_OK;
    }
    int side = above->weight > below->weight ? SIDE_ABOVE : SIDE_BELOW;
    VfsStatus status = unshare_node(vfs, link);
    if (status == VFS_OK)
        status = unshare_node(vfs, &(*link)->sides[side]);
    if (status != VFS_OK)
        return status;
    raise_side(link, side);
    status = remove_top_node(vfs, &(*link)->sides[!side]);
    add_up(*link);
    return status;
}

VfsStatus roster_remove(Vfs *vfs, Roster **roster, uint64_t token, const Member *member)
{
    if (!*roster)
        return VFS_OK;
    int order = compare_with_node(token, member, *roster);
    if (order == 0)
        return remove_top_node(vfs, roster);
    VfsStatus status = unshare_node(vfs, roster);
    if (status != VFS_OK)
        return status;
    Roster *node = *roster;
    status = roster_remove(vfs, &node->sides[order < 0 ? SIDE_ABOVE : SIDE_BELOW], token, member);
    add_up(node);
    return status;
}

/* ---- Reading ---- */

/* The node for this token and this member's place in the order, or NULL. */
static const Roster *roster_find(const Roster *roster, uint64_t token, const Member *member)
{
    while (roster) {
        int order = compare_with_node(token, member, roster);
        if (order == 0)
            return roster;
        roster = roster->sides[order < 0 ? SIDE_ABOVE : SIDE_BELOW];
    }
    return NULL;
}

const Member *roster_next_with(const Roster *roster, uint64_t token, const Member *after)
{
    const Roster *next = NULL;
    while (roster) {
        bool is_later = compare_with_node(token, after, roster) < 0;
        if (is_later)
            next = roster;
        roster = roster->sides[is_later ? SIDE_ABOVE : SIDE_BELOW];
    }
    return next && next->entry.token == token ? next->entry.member : NULL;
}

/* ---- An overlay's members ---- */

static const Member *next_in_roster(const Roster *roster, Trait trait, const Member *after)
{
    for (; roster_count(roster, trait) > 0; roster = roster->sides[SIDE_BELOW]) {
        if (compare_with_node(0, after, roster) >= 0)
            continue;
        const Member *above = next_in_roster(roster->sides[SIDE_ABOVE], trait, after);
        if (above)
            return above;
        if (entry_has(&roster->entry, trait))
            return roster->entry.member;
    }
    return NULL;
}

const Member *overlay_next(const Overlay *overlay, Trait trait, const Member *after)
{
    return next_in_roster(overlay->roster, trait, after);
}

size_t overlay_count(const Overlay *overlay, Trait trait)
{
    return roster_count(overlay->roster, trait);
}

const Member *overlay_member(const Overlay *overlay, Trait trait, size_t number)
{
    const Roster *node = overlay->roster;
    for (;;) {
        size_t above_count = roster_count(node->sides[SIDE_ABOVE], trait);
        if (number < above_count) {
            node = node->sides[SIDE_ABOVE];
            continue;
        }
        if (number == above_count && entry_has(&node->entry, trait))
            return node->entry.member;
        number -= above_count + entry_has(&node->entry, trait);
        node = node->sides[SIDE_BELOW];
    }
}

uint32_t overlay_rank_of(const Overlay *overlay, const Member *member)
{
    uint32_t rank = 0;
    for (const Roster *node = overlay->roster; node;) {
        bool is_above = compare_with_node(0, member, node) > 0;
        if (is_above)
            rank += roster_count(node->sides[SIDE_ABOVE], TRAIT_SEARCHED) +
                    entry_has(&node->entry, TRAIT_SEARCHED);
        node = node->sides[is_above ? SIDE_BELOW : SIDE_ABOVE];
    }
    return rank;
}

bool overlay_searches(const Overlay *overlay, const Member *member)
{
    const Roster *node = roster_find(overlay->roster, 0, member);
    return node && node->entry.member == member && entry_has(&node->entry, TRAIT_SEARCHED);
}

MatchSet *overlay_set_of(const Overlay *overlay, const VfsMount *mount)
{
    const Roster *node = roster_find(overlay->roster, 0, &(Member){.order = mount->order});
    return node && node->entry.member->mount == mount ? node->entry.member->set : NULL;
}

typedef struct Lack {
    const Roster *other;
    Trait trait;
    MemberFunction *visit;
    void *context;
} Lack;

/* A node that both rosters have stands for the same members in both. */
static VfsStatus visit_lacking(const Lack *lack, const Roster *node)
{
    if (roster_count(node, lack->trait) == 0)
        return VFS_OK;
    const Member *member = node->entry.member;
    const Roster *twin = roster_find(lack->other, 0, member);
    if (twin == node)
        return VFS_OK;
    bool is_shared = twin && twin->entry.member == member && entry_has(&twin->entry, lack->trait);
    VfsStatus status = visit_lacking(lack, node->sides[SIDE_ABOVE]);
    if (status == VFS_OK && !is_shared && entry_has(&node->entry, lack->trait))
        status = lack->visit(lack->context, member);
    return status == VFS_OK ? visit_lacking(lack, node->sides[SIDE_BELOW]) : status;
}

VfsStatus overlay_each_not_in(const Overlay *overlay, const Overlay *other, Trait trait,
                              MemberFunction *visit, void *context)
{
    Lack lack = {other ? other->roster : NULL, trait, visit, context};
    return visit_lacking(&lack, overlay->roster);
}
