/* Puts each patch of a mount above its bases, and finds versions that do not belong together.
 *
 * A patch is a step from one version to another. A rollback returns to a version, which then has
 * two archives that give it. So the steps are first put in a row in which each starts where the one
 * before it ended. However that is done, a row that takes them all ends at the same version. */
#include "tree.h"

#include <string.h>

typedef enum Footing {
    ON_FULL_ARCHIVE,
    ON_NOTHING_HERE, /* its base is in another mount */
    ON_PATCH
} Footing;

typedef struct Node {
    Match *match;
    const VfsLayer *archive; /* or NULL for a folder */
    size_t step;             /* a patch's place in the row, from 1; otherwise 0 */
    Footing footing;
    bool is_taken;
    const VfsLayer *parent; /* the nearest archive below it that serves as its last base */
} Node;

typedef struct Nodes {
    Node *items; /* lowest first */
    size_t count;
    size_t patch_count;
} Nodes;

static size_t bases_of(const Node *node)
{
    return node->archive ? node->archive->base_count : 0;
}

static bool node_serves(const Node *node, const Node *patch, size_t base)
{
    return node->match != patch->match && node->archive &&
           vfs_serves_as_base(node->archive, patch->archive, base);
}

static bool leads_to(const Node *node, const Node *patch)
{
    return node_serves(node, patch, bases_of(patch) - 1);
}

static bool are_copies(const VfsLayer *archive, const VfsLayer *other)
{
    return archive && other && vfs_is_named_by(archive, vfs_own_id(other));
}

static bool lists_as_base(const Node *patch, const Node *other)
{
    for (size_t i = 0; i < bases_of(patch); i++)
        if (node_serves(other, patch, i))
            return true;
    return false;
}

/* ---- The row of steps ---- */

/* Sets `*has_chain` if another patch leads to it. */
static Footing footing_of(const Nodes *nodes, const Node *patch, bool *has_chain)
{
    Footing footing = ON_NOTHING_HERE;
    for (const Node *node = nodes->items; node < nodes->items + nodes->count; node++) {
        if (!leads_to(node, patch))
            continue;
        *has_chain |= bases_of(node) > 0;
        if (bases_of(node) == 0)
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
    return generation_of(patch) < generation_of(other);
}

/* The best patch to follow `last`, or with NULL to start from. Its copies are taken with it. */
static Node *take_next_step(const Nodes *nodes, const Node *last)
{
    Node *end = nodes->items + nodes->count;
    Node *best = NULL;
    for (Node *node = nodes->items; node < end; node++) {
        bool is_open = bases_of(node) > 0 && !node->is_taken && (!last || leads_to(last, node));
        if (is_open && (!best || is_earlier(node, best)))
            best = node;
    }
    if (!best)
        return NULL;
    best->is_taken = true;
    for (Node *node = nodes->items; node < end; node++)
        node->is_taken |= are_copies(node->archive, best->archive);
    return best;
}

/* Hierholzer's way to a trail: go on until stuck, and number the steps from the end on the way
 * back. `trail` has room for all the patches. */
static void number_steps(const Nodes *nodes, Node **trail)
{
    size_t step = nodes->patch_count;
    size_t depth = 0;
    for (;;) {
        Node *next = take_next_step(nodes, depth > 0 ? trail[depth - 1] : NULL);
        if (next) {
            trail[depth++] = next;
            continue;
        }
        if (depth == 0)
            return;
        Node *last = trail[--depth];
        last->step = step--;
        for (Node *node = nodes->items; node < nodes->items + nodes->count; node++)
            if (are_copies(node->archive, last->archive))
                node->step = last->step;
    }
}

static VfsStatus find_steps(Vfs *vfs, const Nodes *nodes)
{
    bool has_chain = false;
    for (Node *node = nodes->items; node < nodes->items + nodes->count; node++) {
        if (bases_of(node) == 0)
            continue;
        node->footing = footing_of(nodes, node, &has_chain);
        node->step = 1;
    }
    if (!has_chain) /* as with mods, of which there may be thousands */
        return VFS_OK;
    Node **trail = memory_zeroed(vfs, nodes->patch_count * sizeof(Node *));
    if (!trail)
        return VFS_ERROR_NO_MEMORY;
    number_steps(nodes, trail);
    memory_free(vfs, trail);
    return VFS_OK;
}

/* ---- The order ---- */

/* A copy of a base has to go below too, or it would hide the patch. */
static bool belongs_below(const Node *node, const Node *patch, size_t base)
{
    if (!node_serves(node, patch, base))
        return false;
    if (bases_of(patch) > 1)
        return true;
    return node->step < patch->step && !(bases_of(node) > 1 && lists_as_base(node, patch));
}

/* Moves a patch, and each of its bases, up to just above the base before it. Returns whether
 * anything moved. */
static bool raise_chain(const Nodes *nodes, const Node *patch)
{
    Node *items = nodes->items;
    size_t count = bases_of(patch);
    bool has_moved = false;
    for (size_t i = 0; i < count; i++) {
        size_t lower = nodes->count;
        while (lower > 0 && !belongs_below(&items[lower - 1], patch, i))
            lower--;
        for (size_t at = lower; at-- > 0;) {
            Node upper = items[at];
            bool is_next_base = i + 1 < count && belongs_below(&upper, patch, i + 1);
            if (upper.match != patch->match && !is_next_base)
                continue;
            lower--;
            memmove(items + at, items + at + 1, (lower - at) * sizeof upper);
            items[lower] = upper;
            has_moved = true;
        }
    }
    return has_moved;
}

static VfsStatus raise_all(const Nodes *nodes)
{
    for (size_t pass = 0;; pass++) {
        const Match *moving = NULL;
        /* From the top, so that patches that move keep their order among themselves. */
        for (size_t i = nodes->count; i-- > 0;) {
            Node patch = nodes->items[i];
            if (raise_chain(nodes, &patch))
                moving = patch.match;
        }
        if (!moving)
            return VFS_OK;
        if (pass == 2 * nodes->patch_count)
            return fail(VFS_ERROR_CONFIG,
                        "%s and another patch need their bases in opposite orders", moving->origin);
    }
}

/* ---- Two versions of one game ---- */

static bool rests_on(const Node *patch, const Node *other)
{
    if (bases_of(patch) > 1)
        return lists_as_base(patch, other);
    return are_copies(patch->parent, other->archive);
}

static const Node *common_base(const Nodes *nodes, const Node *patch, const Node *other)
{
    for (const Node *node = nodes->items; node < nodes->items + nodes->count; node++)
        if (rests_on(patch, node) && rests_on(other, node))
            return node;
    return NULL;
}

static VfsStatus check_against_lower(const Nodes *nodes, const Node *patch)
{
    for (const Node *other = nodes->items; other < patch; other++) {
        if (bases_of(other) == 0 || are_copies(patch->archive, other->archive) ||
            rests_on(patch, other))
            continue;
        const Node *base = common_base(nodes, patch, other);
        if (base)
            return fail(VFS_ERROR_CONFIG,
                        "%s and %s both patch %s, and neither builds on the other, so together "
                        "they would mix two versions; remove the older one, pack the newer with "
                        "--replaces, or if both are add-ons, mount them with "
                        "\"patches = independent\" or --independent-patches",
                        other->match->origin, patch->match->origin, base->match->origin);
    }
    return VFS_OK;
}

static VfsStatus check_one_version(const Nodes *nodes)
{
    for (Node *patch = nodes->items; patch < nodes->items + nodes->count; patch++) {
        for (const Node *node = nodes->items; node < patch && bases_of(patch) > 0; node++)
            if (leads_to(node, patch))
                patch->parent = node->archive;
        /* Mods whose base is in another mount need no comparing in pairs. */
        if (bases_of(patch) == 0 || !common_base(nodes, patch, patch))
            continue;
        VfsStatus status = check_against_lower(nodes, patch);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

/* ---- The whole ---- */

/* Those that others replace stay at the bottom, where they take no part. */
static VfsStatus order_matches(Match **matches, size_t count, bool checks_versions)
{
    Nodes nodes = {0};
    for (size_t i = 0; i < count; i++)
        nodes.patch_count += base_count(matches[i]->layer) > 0;
    if (nodes.patch_count == 0)
        return VFS_OK;
    Vfs *vfs = matches[0]->layer->vfs;
    Node *all = memory_zeroed(vfs, 2 * count * sizeof *all);
    if (!all)
        return VFS_ERROR_NO_MEMORY;
    nodes.items = all + count;
    size_t replaced_count = 0;
    for (size_t i = 0; i < count; i++) {
        Node node = {.match = matches[i], .archive = archive_in(matches[i])};
        if (is_replaced_among(matches, count, matches[i]))
            all[replaced_count++] = node;
        else
            nodes.items[nodes.count++] = node;
    }
    VfsStatus status = find_steps(vfs, &nodes);
    if (status == VFS_OK)
        status = raise_all(&nodes);
    if (status == VFS_OK && checks_versions)
        status = check_one_version(&nodes);
    for (size_t i = 0; i < count; i++)
        matches[i] = i < replaced_count ? all[i].match : nodes.items[i - replaced_count].match;
    memory_free(vfs, all);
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
