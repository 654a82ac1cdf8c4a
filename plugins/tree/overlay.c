/* Overlays as objects: making them, holding them, and swapping one for the next. */
#include "tree.h"

#include <string.h>

/* Only zeroes, or what a retired overlay has left. */
static Overlay *take_spare(Tree *tree)
{
    os_mutex_lock(&tree->lock);
    Overlay *spare = tree->spare_overlays;
    if (spare)
        tree->spare_overlays = spare->next_spare;
    os_mutex_unlock(&tree->lock);
    return spare ? spare : memory_zeroed(tree->vfs, sizeof *spare);
}

Overlay *overlay_new(Tree *tree, size_t set_room, size_t member_room)
{
    size_t bytes =
        member_room * (sizeof(Member) + sizeof(uint32_t)) + set_room * sizeof(MatchSet *);
    Member *members = memory_resize(tree->vfs, NULL, bytes);
    Overlay *overlay = members ? take_spare(tree) : NULL;
    if (!overlay) {
        memory_free(tree->vfs, members);
        return NULL;
    }
    memset(overlay, 0, offsetof(Overlay, references));
    overlay->tree = tree;
    overlay->serial = next_serial(tree);
    overlay->members = members;
    overlay->sets = (MatchSet **)(members + member_room);
    overlay->loose_ranks = (uint32_t *)(overlay->sets + set_room);
    overlay->references = 1;
    return overlay;
}

static void retire_overlay(Overlay *overlay)
{
    Tree *tree = overlay->tree;
    for (size_t i = 0; i < overlay->set_count; i++)
        match_set_release(tree->vfs, overlay->sets[i]);
    memory_free(tree->vfs, overlay->index);
    memory_free(tree->vfs, overlay->members);
    os_mutex_lock(&tree->lock);
    overlay->next_spare = tree->spare_overlays;
    tree->spare_overlays = overlay;
    os_mutex_unlock(&tree->lock);
}

void overlay_release(Overlay *overlay)
{
    if (overlay && atomic_fetch_sub(&overlay->references, 1) == 1)
        retire_overlay(overlay);
}

void overlays_destroy(Tree *tree)
{
    for (Overlay *spare = tree->spare_overlays, *next; spare; spare = next) {
        next = spare->next_spare;
        memory_free(tree->vfs, spare);
    }
}

OverlaySlot *overlay_slot(const Layer *layer)
{
    return ((OverlayLayer *)layer->public.state)->slot;
}

/* Every lookup does this, so it takes no lock. The overlay may be retired, and even used again,
 * before it is counted here. That is safe since the struct itself lasts as long as the Vfs. */
Overlay *overlay_acquire_from(OverlaySlot *slot)
{
    for (;;) {
        Overlay *overlay = *slot;
        size_t count = atomic_load_explicit(&overlay->references, memory_order_relaxed);
        if (count == 0 || !atomic_compare_exchange_weak(&overlay->references, &count, count + 1))
            continue;
        if (overlay == *slot)
            return overlay;
        overlay_release(overlay);
    }
}

Overlay *overlay_acquire(const Layer *layer)
{
    return overlay_acquire_from(overlay_slot(layer));
}

static size_t members_per_match(const VfsMount *mount)
{
    return mount->subtrees.count > 0 ? mount->subtrees.count : 1;
}

static void append_set(Overlay *overlay, MatchSet *set)
{
    const VfsMount *mount = set->mount;
    atomic_fetch_add_explicit(&set->references, 1, memory_order_relaxed);
    overlay->sets[overlay->set_count++] = set;
    for (size_t i = set->count; i > 0; i--) {
        Match *match = set->matches[i - 1];
        for (size_t part = 0; part < members_per_match(mount); part++) {
            const char *at = mount->subtrees.count > 0 ? mount->subtrees.paths[part] : mount->at;
            if (!match->layer->archive)
                overlay->loose_ranks[overlay->loose_count++] = (uint32_t)overlay->member_count;
            overlay->members[overlay->member_count++] = (Member){mount, match, match->layer, at};
        }
    }
}

static size_t members_in(const MatchSet *set)
{
    return set ? set->count * members_per_match(set->mount) : 0;
}

/* Release `*out` whatever the result. */
static VfsStatus make_next(const Overlay *old, const VfsMount *mount, MatchSet *set, Overlay **out)
{
    /* The old overlay's members lack the archives that it passes over. */
    size_t member_room = members_in(set);
    for (size_t i = 0; i < old->set_count; i++)
        member_room += members_in(old->sets[i]);
    *out = overlay_new(old->tree, old->set_count + 1, member_room);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    const MatchSet *previous = NULL;
    MatchSet *waiting = set;
    for (size_t i = 0; i < old->set_count; i++) {
        MatchSet *next = old->sets[i];
        if (waiting && is_above(mount->order, next->mount->order)) {
            append_set(*out, waiting);
            waiting = NULL;
        }
        if (next->mount == mount)
            previous = next;
        else
            append_set(*out, next);
    }
    if (waiting)
        append_set(*out, waiting);
    if (!set && !previous)
        return fail(VFS_ERROR_ARGUMENT, "that mount is not in the tree");
    VfsStatus status = pass_over_replaced(*out);
    if (status != VFS_OK)
        return status;
    name_index_plan(*out);
    if (!set) {
        patches_link_uncovered(*out, previous);
        return VFS_OK;
    }
    status = strays_check_overlay(*out, set);
    return status == VFS_OK ? patches_link(*out, set, previous) : status;
}

VfsStatus overlay_change(Tree *tree, OverlaySlot *slot, const VfsMount *mount, MatchSet *set)
{
    VfsStatus status = set ? patches_order(set) : VFS_OK;
    if (status != VFS_OK)
        return status;
    os_mutex_lock(&tree->vfs->build_lock);
    Overlay *other = NULL;
    status = make_next(*slot, mount, set, &other);
    if (status == VFS_OK)
        other = atomic_exchange(slot, other);
    os_mutex_unlock(&tree->vfs->build_lock);
    overlay_release(other);
    return status;
}
