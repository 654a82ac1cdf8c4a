/* Patches name their bases by content id. This puts each above its bases, and hands it their
 * layers. */
#include "tree.h"

#include <string.h>

#define ID_TEXT_BYTES (2 * sizeof(VfsContentId) + 1)
#define MOST_NAMED_STRANGERS 4

static size_t base_count(const Layer *layer)
{
    return layer->archive ? layer->archive->public.base_count : 0;
}

static bool has_id(const Layer *layer, const VfsContentId *id)
{
    return layer->archive && memcmp(&layer->archive->public.id, id, sizeof *id) == 0;
}

/* Moves a patch, and each of its bases, up to just above the base before it. A copy of a base has
 * to go below too, or it would hide the patch. Returns whether anything moved. */
static bool raise_chain(Layer **layers, size_t count, const Layer *patch)
{
    const VfsBase *bases = patch->archive->public.bases;
    bool moved = false;
    for (size_t i = 0; i < base_count(patch); i++) {
        size_t lower = count;
        while (lower > 0 && !has_id(layers[lower - 1], &bases[i].id))
            lower--;
        for (size_t at = lower; at-- > 0;) {
            Layer *upper = layers[at];
            if (upper != patch && (i + 1 == base_count(patch) || !has_id(upper, &bases[i + 1].id)))
                continue;
            memmove(layers + at, layers + at + 1, (--lower - at) * sizeof(Layer *));
            layers[lower] = upper;
            moved = true;
        }
    }
    return moved;
}

VfsStatus patches_order(Supply *supply)
{
    size_t patch_count = 0;
    for (size_t i = 0; i < supply->layer_count; i++)
        patch_count += base_count(supply->layers[i]) > 0;
    const Layer *moving = NULL;
    for (size_t pass = 0; pass < 2 * patch_count + 1; pass++) {
        moving = NULL;
        /* From the top, so that patches that move keep their order among themselves. */
        for (size_t i = supply->layer_count; i-- > 0;) {
            const Layer *patch = supply->layers[i];
            if (base_count(patch) > 0 && raise_chain(supply->layers, supply->layer_count, patch))
                moving = patch;
        }
        if (!moving)
            break;
    }
    return moving
               ? fail(VFS_ERROR_CONFIG, "%s and another patch need their bases in opposite orders",
                      layer_origin(moving))
               : VFS_OK;
}

static bool builds_on(const Layer *patch, const Layer *other)
{
    for (size_t i = 0; i < base_count(patch); i++)
        if (has_id(other, &patch->archive->public.bases[i].id))
            return true;
    return false;
}

/* Two copies of one patch are one version. */
static bool are_in_one_chain(const Layer *patch, const Layer *other)
{
    return has_id(other, &patch->archive->public.id) || builds_on(patch, other) ||
           builds_on(other, patch);
}

static const Layer *common_base(Layer *const *layers, size_t count, const Layer *patch,
                                const Layer *other)
{
    for (size_t i = 0; i < count; i++)
        if (builds_on(patch, layers[i]) && builds_on(other, layers[i]))
            return layers[i];
    return NULL;
}

VfsStatus patches_check_versions(const Supply *supply, size_t first)
{
    Layer *const *layers = supply->layers + first;
    size_t count = supply->layer_count - first;
    for (size_t i = 0; i < count && !supply->mount->has_independent_patches; i++) {
        const Layer *patch = layers[i];
        /* Mods whose base is in another mount, perhaps thousands, need no comparing in pairs. */
        if (base_count(patch) == 0 || !common_base(layers, count, patch, patch))
            continue;
        for (size_t j = 0; j < i; j++) {
            const Layer *other = layers[j];
            if (base_count(other) == 0 || are_in_one_chain(patch, other))
                continue;
            const Layer *base = common_base(layers, count, patch, other);
            if (base)
                return fail(VFS_ERROR_CONFIG,
                            "%s and %s both patch %s, and neither builds on the other, so together "
                            "they would mix two versions; remove the older one, or if both are "
                            "add-ons, mount them with \"patches = independent\" or "
                            "--independent-patches",
                            layer_origin(other), layer_origin(patch), layer_origin(base));
        }
    }
    return VFS_OK;
}

static bool is_base_at(const Member *member, const Member *patch, const VfsBase *base)
{
    return has_id(member->layer, &base->id) && strcmp(member->mount->at, patch->mount->at) == 0;
}

/* Those archives that no patch accounts for: one of them is likely the wrong base. */
static void name_strangers(const Overlay *overlay, const Member *patch, char *out, size_t room)
{
    static const VfsContentId none;
    const VfsLayer *archive = &patch->layer->archive->public;
    size_t named = 0;
    size_t used = 0;
    for (size_t i = overlay->member_count; i-- > 0 && named < MOST_NAMED_STRANGERS;) {
        const Layer *other = overlay->members[i].layer;
        bool is_known = !other->archive || other == patch->layer || has_id(other, &none);
        for (size_t j = 0; j < archive->base_count; j++)
            is_known |= has_id(other, &archive->bases[j].id);
        if (is_known || used >= room)
            continue;
        char id[ID_TEXT_BYTES];
        vfs_to_hex(other->archive->public.id.bytes, sizeof(VfsContentId), id);
        used += (size_t)snprintf(out + used, room - used, "%s%s has %s", named++ ? ", " : "; ",
                                 layer_origin(other), id);
    }
}

static VfsStatus missing_base(const Overlay *overlay, const Member *patch, const VfsBase *base)
{
    const char *name = layer_origin(patch->layer);
    for (size_t i = 0; i < overlay->member_count; i++)
        if (has_id(overlay->members[i].layer, &base->id))
            return fail(VFS_ERROR_CONFIG,
                        "the patch %s needs %s below it at the same mount point, and its bases in "
                        "the order that \"vfs info\" shows",
                        name, layer_origin(overlay->members[i].layer));
    char id[ID_TEXT_BYTES];
    char strangers[VFS_MAX_PATH_BYTES] = "";
    vfs_to_hex(base->id.bytes, sizeof base->id, id);
    name_strangers(overlay, patch, strangers, sizeof strangers);
    return fail(VFS_ERROR_CONFIG,
                "the patch %s needs its base %s, with content id %s, which is missing or is "
                "another version%s",
                name, base->name, id, strangers);
}

static VfsStatus link_patch(const Overlay *overlay, size_t rank)
{
    const Member *patch = &overlay->members[rank];
    VfsLayer *archive = &patch->layer->archive->public;
    size_t at = overlay->member_count;
    for (VfsBase *base = archive->bases; base < archive->bases + archive->base_count; base++) {
        while (--at > rank && !is_base_at(&overlay->members[at], patch, base))
            continue;
        if (at == rank)
            return missing_base(overlay, patch, base);
        Layer *found = overlay->members[at].layer->archive;
        if (!base->layer)
            base->layer = &layer_retain(found)->public;
        else if (base->layer != &found->public)
            patch->layer->has_stale_base = true;
    }
    return VFS_OK;
}

static bool relies_on(const Layer *patch, const Supply *supply)
{
    for (size_t i = 0; i < supply->layer_count && base_count(patch) > 0; i++)
        if (builds_on(patch, supply->layers[i]))
            return true;
    return false;
}

VfsStatus patches_link(const Overlay *overlay, const Supply *added, const Supply *replaced)
{
    VfsStatus status = VFS_OK;
    for (size_t rank = overlay->member_count; rank-- > 0 && status == VFS_OK;) {
        const Member *member = &overlay->members[rank];
        if (member->mount == added->mount ? base_count(member->layer) > 0
                                          : replaced && relies_on(member->layer, replaced))
            status = link_patch(overlay, rank);
    }
    return status;
}
