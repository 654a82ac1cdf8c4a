/* Finds the archives of an overlay by the ids that they answer to, need or replace, among those
 * whose files appear at the same paths. An overlay keeps this roster from its first patch or
 * replacing archive on. */
#include "../patches/patches.h"
#include "../sources/sources.h"
#include "roster.h"

static uint64_t token_of(const Member *member, IdRole role, const VfsContentId *id)
{
    uint64_t hash = vfs_hash_text(vfs_hash_mix(VFS_HASH_START, role), member->mount->at);
    hash = vfs_hash_text(vfs_hash_byte(hash, '\0'), subfolder_of(member->layer));
    return vfs_hash_bytes(hash, id, sizeof *id);
}

const VfsContentId *archive_id(const VfsLayer *archive, IdRole role, size_t number)
{
    const VfsLineage *lineage = archive->lineage;
    if (role == ID_REPLACED)
        return lineage && number < lineage->replaced_count ? &lineage->replaced[number] : NULL;
    if (role == ID_NEEDED && number < archive->base_count)
        return &archive->bases[number].id;
    if (role == ID_NEEDED)
        return lineage && number == archive->base_count ? &lineage->other_base_id : NULL;
    if (number == 0)
        return &archive->id;
    if (!lineage || number > 2)
        return NULL;
    return number == 1 ? &lineage->own_id : &lineage->former_id;
}

static VfsStatus change_role(Overlay *draft, const Member *member, IdRole role, bool adds)
{
    Vfs *vfs = draft->tree->vfs;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; status == VFS_OK; i++) {
        const VfsContentId *id = archive_id(archive_in(member->match), role, i);
        if (!id)
            break;
        if (vfs_is_no_id(id))
            continue;
        uint64_t token = token_of(member, role, id);
        status = adds ? roster_put(vfs, &draft->ids, (RosterEntry){token, member, 0})
                      : roster_remove(vfs, &draft->ids, token, member);
    }
    return status;
}

static VfsStatus change_ids(Overlay *draft, const Member *member, bool adds)
{
    VfsStatus status = VFS_OK;
    for (int role = 0; role < ID_ROLE_COUNT && member->has_lineage && status == VFS_OK; role++)
        status = change_role(draft, member, (IdRole)role, adds);
    return status;
}

static VfsStatus add_ids_of_member(void *draft, const Member *member)
{
    return change_ids(draft, member, true);
}

static bool names_others(const MatchSet *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (base_count(set->matches[i]->layer) > 0 || replaces_others(set->matches[i]))
            return true;
    return false;
}

VfsStatus ids_add(Overlay *draft, const MatchSet *set)
{
    /* No archive has been passed over so far, so all are searched. */
    if (!draft->ids && names_others(set))
        return overlay_each_not_in(draft, NULL, TRAIT_SEARCHED, add_ids_of_member, draft);
    VfsStatus status = VFS_OK;
    for (size_t i = 0; draft->ids && i < set->member_count && status == VFS_OK; i++)
        status = change_ids(draft, &set->members[i], true);
    return status;
}

VfsStatus ids_remove(Overlay *draft, const MatchSet *set)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; draft->ids && i < set->member_count && status == VFS_OK; i++)
        status = change_ids(draft, &set->members[i], false);
    return status;
}

Relatives relatives_of(const Overlay *overlay, const Member *member, IdRole own_role,
                       IdRole their_role)
{
    return (Relatives){overlay, member, own_role, their_role, 0, NULL};
}

bool relatives_next(Relatives *search)
{
    const Member *member = search->member;
    for (; search->overlay->ids && member->has_lineage; search->id_number++) {
        const VfsContentId *id =
            archive_id(archive_in(member->match), search->own_role, search->id_number);
        if (!id)
            break;
        uint64_t token = token_of(member, search->their_role, id);
        search->found = roster_next_with(search->overlay->ids, token, search->found);
        if (search->found)
            return true;
    }
    return false;
}
