/* Overlays as objects: making them and holding them. */
#include "roster.h"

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

Overlay *overlay_new(Tree *tree)
{
    Overlay *overlay = take_spare(tree);
    if (!overlay)
        return NULL;
    memset(overlay, 0, offsetof(Overlay, references));
    overlay->tree = tree;
    overlay->serial = next_serial(tree);
    overlay->references = 1;
    return overlay;
}

static void retire_overlay(Overlay *overlay)
{
    Tree *tree = overlay->tree;
    roster_release(tree->vfs, overlay->roster);
    roster_release(tree->vfs, overlay->ids);
    memory_free(tree->vfs, overlay->families);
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
