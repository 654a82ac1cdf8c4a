/* Patches name their bases by content id. This puts each above its bases, and hands it their
 * layers. */
#include "tree.h"

#include <string.h>

#define ID_TEXT_BYTES (2 * sizeof(VfsContentId) + 1)
#define MOST_NAMED_PAKS 4

static const VfsLayer *archive_in(const Match *match)
{
    return &match->layer->archive->public;
}

static bool is_patch(const Match *match)
{
    return base_count(match->layer) > 0;
}

static bool has_id(const Match *match, const VfsContentId *id)
{
    return match->layer->archive && memcmp(&archive_in(match)->id, id, sizeof *id) == 0;
}

/* Moves a patch, and each of its bases, up to just above the base before it. A copy of a base has
 * to go below too, or it would hide the patch. Returns whether anything moved. */
static bool raise_chain(MatchSet *set, const Match *patch)
{
    Match **matches = set->matches;
    const VfsBase *bases = archive_in(patch)->bases;
    size_t count = base_count(patch->layer);
    bool has_moved = false;
    for (size_t i = 0; i < count; i++) {
        size_t lower = set->count;
        while (lower > 0 && !has_id(matches[lower - 1], &bases[i].id))
            lower--;
        for (size_t at = lower; at-- > 0;) {
            Match *upper = matches[at];
            bool is_next_base = i + 1 < count && has_id(upper, &bases[i + 1].id);
            if (upper != patch && !is_next_base)
                continue;
            lower--;
            memmove(matches + at, matches + at + 1, (lower - at) * sizeof(Match *));
            matches[lower] = upper;
            has_moved = true;
        }
    }
    return has_moved;
}

VfsStatus patches_order(MatchSet *set)
{
    size_t patch_count = 0;
    for (size_t i = 0; i < set->count; i++)
        patch_count += is_patch(set->matches[i]);
    for (size_t pass = 0;; pass++) {
        const Match *moving = NULL;
        /* From the top, so that patches that move keep their order among themselves. */
        for (size_t i = set->count; i-- > 0;) {
            const Match *patch = set->matches[i];
            if (is_patch(patch) && raise_chain(set, patch))
                moving = patch;
        }
        if (!moving)
            return VFS_OK;
        if (pass == 2 * patch_count)
            return fail(VFS_ERROR_CONFIG,
                        "%s and another patch need their bases in opposite orders", moving->origin);
    }
}

static bool builds_on(const Match *patch, const Match *other)
{
    for (size_t i = 0; i < base_count(patch->layer); i++)
        if (has_id(other, &archive_in(patch)->bases[i].id))
            return true;
    return false;
}

/* Two copies of one patch are one version. */
static bool are_in_one_chain(const Match *patch, const Match *other)
{
    return has_id(other, &archive_in(patch)->id) || builds_on(patch, other) ||
           builds_on(other, patch);
}

static const Match *common_base(Match *const *matches, size_t count, const Match *patch,
                                const Match *other)
{
    for (size_t i = 0; i < count; i++)
        if (builds_on(patch, matches[i]) && builds_on(other, matches[i]))
            return matches[i];
    return NULL;
}

VfsStatus patches_check_versions(const MatchSet *set, size_t first)
{
    size_t count = set->count - first;
    if (count == 0 || set->mount->has_independent_patches)
        return VFS_OK;
    Match *const *matches = set->matches + first;
    for (size_t i = 0; i < count; i++) {
        const Match *patch = matches[i];
        /* Mods whose base is in another mount, perhaps thousands, need no comparing in pairs. */
        if (!is_patch(patch) || !common_base(matches, count, patch, patch))
            continue;
        for (size_t j = 0; j < i; j++) {
            const Match *other = matches[j];
            if (!is_patch(other) || are_in_one_chain(patch, other))
                continue;
            const Match *base = common_base(matches, count, patch, other);
            if (base)
                return fail(VFS_ERROR_CONFIG,
                            "%s and %s both patch %s, and neither builds on the other, so together "
                            "they would mix two versions; remove the older one, or if both are "
                            "add-ons, mount them with \"patches = independent\" or "
                            "--independent-patches",
                            other->origin, patch->origin, base->origin);
        }
    }
    return VFS_OK;
}

static bool is_base_at(const Member *member, const Member *patch, const VfsBase *base)
{
    return has_id(member->match, &base->id) && strcmp(member->mount->at, patch->mount->at) == 0 &&
           strcmp(subfolder_of(member->layer), subfolder_of(patch->layer)) == 0;
}

/* Those archives that no patch accounts for: one of them is likely the wrong base. */
static void list_unrelated_paks(const Overlay *overlay, const Member *patch, char *out, size_t room)
{
    static const VfsContentId none;
    const VfsLayer *archive = &patch->layer->archive->public;
    size_t named = 0;
    size_t used = 0;
    for (size_t i = overlay->member_count; i-- > 0 && named < MOST_NAMED_PAKS;) {
        const Match *other = overlay->members[i].match;
        bool is_known = !other->layer->archive || other == patch->match || has_id(other, &none);
        for (size_t j = 0; j < archive->base_count; j++)
            is_known |= has_id(other, &archive->bases[j].id);
        if (is_known || used >= room)
            continue;
        char id[ID_TEXT_BYTES];
        vfs_to_hex(archive_in(other)->id.bytes, sizeof(VfsContentId), id);
        used += (size_t)snprintf(out + used, room - used, "%s%s has %s", named++ ? ", " : "; ",
                                 other->origin, id);
    }
}

static VfsStatus missing_base(const Overlay *overlay, const Member *patch, const VfsBase *base)
{
    const char *name = patch->match->origin;
    for (size_t i = 0; i < overlay->member_count; i++) {
        const Match *other = overlay->members[i].match;
        if (!has_id(other, &base->id))
            continue;
        if (strcmp(subfolder_of(other->layer), subfolder_of(patch->layer)) != 0)
            return fail(VFS_ERROR_CONFIG,
                        "the patch %s and its base %s need \"from\" to name the same folder", name,
                        other->origin);
        return fail(VFS_ERROR_CONFIG,
                    "the patch %s needs %s below it at the same mount point, and its bases in "
                    "the order that \"vfs info\" shows",
                    name, other->origin);
    }
    char id[ID_TEXT_BYTES];
    char unrelated[VFS_MAX_PATH_BYTES] = "";
    vfs_to_hex(base->id.bytes, sizeof base->id, id);
    list_unrelated_paks(overlay, patch, unrelated, sizeof unrelated);
    return fail(VFS_ERROR_CONFIG,
                "the patch %s needs its base %s, with content id %s, which is missing or is "
                "another version%s",
                name, base->name, id, unrelated);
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
            patch->match->has_stale_base = true;
    }
    return VFS_OK;
}

static bool relies_on(const Match *patch, const MatchSet *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (builds_on(patch, set->matches[i]))
            return true;
    return false;
}

VfsStatus patches_link(const Overlay *overlay, MatchSet *added, const MatchSet *replaced)
{
    VfsStatus status = VFS_OK;
    for (size_t rank = overlay->member_count; rank-- > 0 && status == VFS_OK;) {
        const Member *member = &overlay->members[rank];
        bool is_added = member->mount == added->mount;
        if (is_patch(member->match) &&
            (is_added || (replaced && relies_on(member->match, replaced))))
            status = link_patch(overlay, rank);
        if (status != VFS_OK && is_added)
            added->baseless = member->match;
    }
    return status;
}
