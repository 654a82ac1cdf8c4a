/* Hands each patch in an overlay the layers of its bases. */
#include "tree.h"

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
    for (size_t i = overlay->member_count; i-- > 0 && named < MOST_NAMED_PAKS;) {
        const Match *other = overlay->members[i].match;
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
    for (size_t i = 0; i < overlay->member_count; i++) {
        const Match *other = overlay->members[i].match;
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

static bool is_base_at(const Member *member, const Member *patch, size_t base)
{
    return serves_as(member->match, patch->match, base) && share_place(member, patch);
}

static VfsStatus link_patch(const Overlay *overlay, size_t rank)
{
    const Member *patch = &overlay->members[rank];
    VfsLayer *archive = &patch->layer->archive->public;
    size_t at = overlay->member_count;
    for (size_t i = 0; i < archive->base_count; i++) {
        VfsBase *base = &archive->bases[i];
        while (--at > rank && !is_base_at(&overlay->members[at], patch, i))
            continue;
        if (at == rank)
            return missing_base(overlay, patch, i);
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

static bool has_replacer(const MatchSet *set)
{
    for (size_t i = 0; set && i < set->count; i++)
        if (replaces_others(set->matches[i]))
            return true;
    return false;
}

VfsStatus patches_link(const Overlay *overlay, MatchSet *added, const MatchSet *previous)
{
    bool checks_all = has_replacer(added) || has_replacer(previous);
    VfsStatus status = VFS_OK;
    for (size_t rank = overlay->member_count; rank-- > 0 && status == VFS_OK;) {
        const Member *member = &overlay->members[rank];
        bool is_added = member->mount == added->mount;
        if (is_patch(member->match) &&
            (is_added || checks_all || (previous && relies_on(member->match, previous))))
            status = link_patch(overlay, rank);
        if (status != VFS_OK && is_added)
            added->baseless = member->match;
    }
    return status;
}

/* Unmounting cannot fail, so one whose base has gone meanwhile fails when it is read. */
void patches_link_uncovered(const Overlay *overlay, const MatchSet *removed)
{
    if (!has_replacer(removed))
        return;
    for (size_t rank = overlay->member_count; rank-- > 0;)
        if (is_patch(overlay->members[rank].match) && link_patch(overlay, rank) != VFS_OK)
            error_reset();
}
