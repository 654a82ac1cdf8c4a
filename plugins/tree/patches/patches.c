/* Hands each patch in an overlay the layers of its bases. */
#include "patches.h"
#include "../sources/sources.h"

#include <string.h>

#define ID_TEXT_BYTES (2 * sizeof(VfsContentId) + 1)
#define MOST_NAMED_PAKS 4

static bool is_patch(const Match *match)
{
    return base_count(match->layer) > 0;
}

static bool serves_as(const Match *match, const Match *patch, size_t base)
{
    return match != patch && archive_in(match) &&
           vfs_serves_as_base(archive_in(match), archive_in(patch), base);
}

static bool builds_on(const Match *patch, const Match *other)
{
    for (size_t i = 0; i < base_count(patch->layer); i++)
        if (serves_as(other, patch, i))
            return true;
    return false;
}

/* Those archives that no patch accounts for: one of them is likely the wrong base. */
static void list_unrelated_paks(const Overlay *overlay, const Member *patch, char *out, size_t room)
{
    size_t named = 0;
    size_t used = 0;
    for (size_t i = overlay_count(overlay, TRAIT_PAK); i-- > 0 && named < MOST_NAMED_PAKS;) {
        const Match *other = overlay_member(overlay, TRAIT_PAK, i)->match;
        bool has_id = archive_in(other) && !vfs_is_no_id(&archive_in(other)->id);
        if (!has_id || other == patch->match || builds_on(patch->match, other) || used >= room)
            continue;
        char id[ID_TEXT_BYTES];
        vfs_to_hex(archive_in(other)->id.bytes, sizeof(VfsContentId), id);
        used += (size_t)snprintf(out + used, room - used, "%s%s has %s", named++ ? ", " : "; ",
                                 other->origin, id);
    }
}

static VfsStatus missing_base(const Overlay *overlay, const Member *patch, size_t number)
{
    const VfsBase *base = &archive_in(patch->match)->bases[number];
    const char *name = patch->match->origin;
    for (size_t i = 0; i < overlay_count(overlay, TRAIT_PAK); i++) {
        const Match *other = overlay_member(overlay, TRAIT_PAK, i)->match;
        if (!serves_as(other, patch->match, number))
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

/* The lowest member that serves as a patch's base and lies below it, but above `floor` if that is
 * not NULL. */
static const Member *find_base(const Overlay *overlay, const Member *patch, size_t number,
                               const Member *floor)
{
    const Member *lowest = NULL;
    Relatives bases = relatives_of(overlay, patch, ID_NEEDED, ID_ANSWERED_TO);
    bases.id_number = number;
    /* The first base has another id, after those of the rest. */
    while (relatives_next(&bases) && (number == 0 || bases.id_number == number)) {
        const Member *base = bases.found;
        if (compare_members(base, patch) <= 0 || (floor && compare_members(base, floor) >= 0))
            continue;
        bool is_lowest = !lowest || compare_members(base, lowest) > 0;
        if (is_lowest && serves_as(base->match, patch->match, number) &&
            overlay_searches(overlay, base))
            lowest = base;
    }
    return lowest;
}

static VfsStatus link_patch(Overlay *draft, const Member *patch)
{
    VfsLayer *archive = &patch->layer->archive->public;
    const Member *found = NULL;
    for (size_t i = 0; i < archive->base_count; i++) {
        VfsBase *base = &archive->bases[i];
        found = find_base(draft, patch, i, found);
        if (!found)
            return missing_base(draft, patch, i);
        if (!base->layer) {
            base->layer = &layer_retain(found->layer->archive)->public;
        } else if (base->layer != &found->layer->archive->public) {
            patch->match->has_stale_base = true;
            draft->stale_count++;
        }
    }
    return VFS_OK;
}

static VfsStatus link_member(void *draft, const Member *patch)
{
    return link_patch(draft, patch);
}

static VfsStatus link_dependents(void *context, const Member *base)
{
    Overlay *draft = context;
    VfsStatus status = VFS_OK;
    Relatives patches = relatives_of(draft, base, ID_ANSWERED_TO, ID_NEEDED);
    while (status == VFS_OK && relatives_next(&patches))
        if (overlay_searches(draft, patches.found))
            status = link_patch(draft, patches.found);
    return status;
}

VfsStatus patches_link(Overlay *draft, const Overlay *old, MatchSet *added)
{
    if (!draft->has_patches)
        return VFS_OK;
    for (size_t i = added->member_count; i-- > 0;) {
        const Member *member = &added->members[i];
        if (!overlay_searches(draft, member) || !is_patch(member->match))
            continue;
        VfsStatus status = link_patch(draft, member);
        if (status != VFS_OK) {
            added->baseless = member->match;
            return status;
        }
    }
    VfsStatus status = overlay_each_not_in(draft, old, TRAIT_PATCH, link_member, draft);
    if (status != VFS_OK)
        return status;
    return overlay_each_not_in(old, draft, TRAIT_SEARCHED, link_dependents, draft);
}

/* Unmounting cannot fail, so one whose base has gone meanwhile fails when it is read. */
static VfsStatus link_if_possible(void *draft, const Member *patch)
{
    if (link_patch(draft, patch) != VFS_OK)
        error_reset();
    return VFS_OK;
}

void patches_link_uncovered(Overlay *draft, const Overlay *old)
{
    (void)overlay_each_not_in(draft, old, TRAIT_PATCH, link_if_possible, draft);
}
