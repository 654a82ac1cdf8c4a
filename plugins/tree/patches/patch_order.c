/* Puts each patch of a mount above its bases, and finds versions that do not belong together.
 *
 * A patch is a step from one version to another. A rollback returns to a version, which then has
 * two archives that give it. So the steps are first put in a row in which each starts where the one
 * before it ended. However that is done, a row that takes them all ends at the same version. */
#include "patch_order.h"

#include <stdlib.h>

static bool are_copies(const VfsLayer *archive, const VfsLayer *other)
{
    return archive && other && vfs_is_named_by(archive, vfs_own_id(other));
}

/* Whether the link is to its patch's last base. */
static bool is_step(const BaseLink *link)
{
    return link->number + 1 == bases_of(link->patch);
}

static bool lists_as_base(const Node *patch, const Node *other)
{
    for (size_t i = 0; i < bases_of(patch); i++)
        if (vfs_serves_as_base(other->archive, patch->archive, i))
            return true;
    return false;
}

/* ---- The row of steps ---- */

/* Sets `*has_chain` if another patch leads to it. */
static Footing footing_of(const Node *patch, bool *has_chain)
{
    Footing footing = ON_NOTHING_HERE;
    for (const BaseLink *link = patch->to_bases; link; link = link->next_base) {
        if (!is_step(link))
            continue;
        *has_chain |= bases_of(link->base) > 0;
        if (bases_of(link->base) == 0)
            footing = ON_FULL_ARCHIVE;
        else if (footing != ON_FULL_ARCHIVE)
            footing = ON_PATCH;
    }
    return footing;
}

static uint64_t generation_of(const Node *patch)
{
    return patch->archive->lineage ? patch->archive->lineage->generation : 0;
}

static bool is_earlier(const Node *patch, const Node *other)
{
    if (patch->footing != other->footing)
        return patch->footing < other->footing;
    if (generation_of(patch) != generation_of(other))
        return generation_of(patch) < generation_of(other);
    return patch < other;
}

static int compare_steps(const void *left, const void *right)
{
    const Node *patch = *(Node *const *)left;
    const Node *other = *(Node *const *)right;
    return is_earlier(other, patch) - is_earlier(patch, other);
}

/* The best patch to follow `last`, or NULL. */
static Node *find_next_step(const Node *last)
{
    Node *best = NULL;
    for (const BaseLink *link = last->to_patches; link; link = link->next_patch)
        if (is_step(link) && !link->patch->is_taken && (!best || is_earlier(link->patch, best)))
            best = link->patch;
    return best;
}

/* A patch's copies are taken and numbered with it. */
static void take_step(const Nodes *nodes, Node *patch, size_t step)
{
    patch->is_taken = true;
    patch->step = step;
    IdRange range = id_list_find(&nodes->answers, vfs_own_id(patch->archive));
    for (; range.next < range.end; range.next++) {
        Node *copy = &nodes->items[range.next->number];
        if (are_copies(copy->archive, patch->archive)) {
            copy->is_taken = true;
            copy->step = step;
        }
    }
}

/* Hierholzer's way to a trail: go on until stuck, and number the steps from the end on the way
 * back. `starts` has the patches, the best first, and `trail` has room for them all. */
static void number_steps(const Nodes *nodes, Node *const *starts, size_t count, Node **trail)
{
    size_t step = count;
    for (size_t i = 0; i < count; i++) {
        size_t depth = 0;
        Node *next = starts[i]->is_taken ? NULL : starts[i];
        while (next || depth > 0) {
            if (next) {
                take_step(nodes, next, next->step);
                trail[depth++] = next;
            } else {
                take_step(nodes, trail[--depth], step--);
            }
            next = depth > 0 ? find_next_step(trail[depth - 1]) : NULL;
        }
    }
}

/* `scratch` has room for twice the nodes. */
static void find_steps(const Nodes *nodes, Node **scratch)
{
    bool has_chain = false;
    size_t count = 0;
    for (Node *node = nodes->items; node < nodes->items + nodes->count; node++) {
        if (bases_of(node) == 0)
            continue;
        node->footing = footing_of(node, &has_chain);
        node->step = 1;
        scratch[count++] = node;
    }
    if (!has_chain)
        return;
    qsort(scratch, count, sizeof(Node *), compare_steps);
    number_steps(nodes, scratch, count, scratch + count);
}

/* ---- The order ---- */

/* A copy of a base has to go below too, or it would hide the patch. */
static bool belongs_below(const BaseLink *link)
{
    if (bases_of(link->patch) > 1)
        return true;
    const Node *base = link->base;
    return base->step < link->patch->step &&
           !(bases_of(base) > 1 && lists_as_base(base, link->patch));
}

/* Adds `change` to the count of each node that has to wait for this one: its patches, and the bases
 * that they list next. Puts those that need wait no longer in `ready`, and gives their number. */
static size_t count_waiting(const Node *node, int change, Node **ready)
{
    size_t count = 0;
    for (const BaseLink *link = node->to_patches; link; link = link->next_patch) {
        if (!belongs_below(link))
            continue;
        link->patch->awaited_count += change;
        if (link->patch->awaited_count == 0 && link->patch->is_due)
            ready[count++] = link->patch;
        for (const BaseLink *next = link->patch->to_bases; next; next = next->next_base) {
            if (next->number != link->number + 1 || next->base == node)
                continue;
            next->base->awaited_count += change;
            if (next->base->awaited_count == 0 && next->base->is_due)
                ready[count++] = next->base;
        }
    }
    return count;
}

static int compare_backwards(const void *left, const void *right)
{
    const Node *node = *(Node *const *)left;
    const Node *other = *(Node *const *)right;
    return (node < other) - (node > other);
}

/* Each node keeps its place, or else comes just above the last that it has to wait for. Those that
 * move there keep their order among themselves. `stack` has room for the nodes. */
static VfsStatus place_nodes(const Nodes *nodes, Node **stack, Node **out)
{
    Node *end = nodes->items + nodes->count;
    size_t placed = 0;
    for (Node *node = nodes->items; node < end; node++) {
        count_waiting(node, 1, stack);
        if (node->is_replaced)
            out[placed++] = node; /* at the bottom, where it takes no part */
    }
    for (Node *node = nodes->items; node < end; node++) {
        node->is_due = true;
        stack[0] = node;
        size_t depth = node->awaited_count == 0 && !node->is_replaced;
        while (depth > 0) {
            out[placed] = stack[--depth];
            out[placed]->position = placed;
            size_t ready_count = count_waiting(out[placed++], -1, stack + depth);
            qsort(stack + depth, ready_count, sizeof(Node *), compare_backwards);
            depth += ready_count;
        }
    }
    for (const Node *node = nodes->items; node < end; node++)
        if (node->awaited_count > 0 && bases_of(node) > 1)
            return fail(VFS_ERROR_CONFIG,
                        "%s and another patch need their bases in opposite orders",
                        node->match->origin);
    return placed == nodes->count ? VFS_OK : fail(VFS_ERROR_CONFIG, "patches build on each other");
}

/* ---- Two versions of one game ---- */

static bool rests_on(const Node *patch, const Node *other)
{
    if (bases_of(patch) > 1)
        return lists_as_base(patch, other);
    return patch->parent && are_copies(patch->parent->archive, other->archive);
}

/* The lowest patch below this one that rests on `base` too, and on which this one does not. */
static const Node *find_rival(const Node *patch, const Node *base)
{
    const Node *rival = NULL;
    for (const BaseLink *link = base->to_patches; link; link = link->next_patch) {
        const Node *other = link->patch;
        bool is_lowest = other->position < (rival ? rival : patch)->position;
        if (is_lowest && !are_copies(patch->archive, other->archive) && !rests_on(patch, other) &&
            rests_on(other, base))
            rival = other;
    }
    return rival;
}

static VfsStatus check_one_version(Node *patch)
{
    for (const BaseLink *link = patch->to_bases; link; link = link->next_base) {
        bool is_nearest = !patch->parent || link->base->position > patch->parent->position;
        if (is_step(link) && link->base->position < patch->position && is_nearest)
            patch->parent = link->base;
    }
    for (const BaseLink *link = patch->to_bases; link; link = link->next_base) {
        const Node *rival = rests_on(patch, link->base) ? find_rival(patch, link->base) : NULL;
        if (rival)
            return fail(VFS_ERROR_CONFIG,
                        "%s and %s both patch %s, and neither builds on the other, so together "
                        "they would mix two versions; remove the older one, pack the newer with "
                        "--replaces, or if both are add-ons, mount them with "
                        "\"patches = independent\" or --independent-patches",
                        rival->match->origin, patch->match->origin, link->base->match->origin);
    }
    return VFS_OK;
}

/* ---- The whole ---- */

static VfsStatus order_nodes(const Nodes *nodes, bool checks_versions, Match **out)
{
    Vfs *vfs = out[0]->layer->vfs;
    Node **ordered = memory_zeroed(vfs, 2 * nodes->count * sizeof(Node *));
    if (!ordered)
        return VFS_ERROR_NO_MEMORY;
    find_steps(nodes, ordered);
    VfsStatus status = place_nodes(nodes, ordered + nodes->count, ordered);
    for (size_t i = 0; i < nodes->count && status == VFS_OK && checks_versions; i++)
        status = check_one_version(ordered[i]);
    for (size_t i = 0; i < nodes->count && status == VFS_OK; i++)
        out[i] = ordered[i]->match;
    memory_free(vfs, ordered);
    return status;
}

static VfsStatus order_matches(Match **matches, size_t count, bool checks_versions)
{
    bool has_patch = false;
    for (size_t i = 0; i < count; i++)
        has_patch |= base_count(matches[i]->layer) > 0;
    if (!has_patch || count == 1)
        return VFS_OK;
    Vfs *vfs = matches[0]->layer->vfs;
    Nodes nodes;
    VfsStatus status = nodes_make(matches, count, &nodes);
    if (status == VFS_OK)
        status = order_nodes(&nodes, checks_versions, matches);
    nodes_free(vfs, &nodes);
    return status;
}

VfsStatus patches_order(MatchSet *set)
{
    return order_matches(set->matches, set->count, false);
}

VfsStatus patches_check_versions(MatchSet *set, size_t first)
{
    if (first == set->count || set->mount->has_independent_patches)
        return VFS_OK;
    return order_matches(set->matches + first, set->count - first, true);
}
