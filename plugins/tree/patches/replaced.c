/* An archive can name others that it replaces, so that one new file switches a folder to a new
 * version. Those are passed over in the overlay. Its list also has all that they replaced in turn.
 * One that is itself replaced has no say: its successor may build on what it replaced. */
#include "patches.h"

bool replaces_others(const Match *match)
{
    const VfsLayer *archive = archive_in(match);
    return archive && archive->lineage && archive->lineage->replaced_count > 0;
}

/* Only an archive's own ids name it, and not that of its version. */
static bool next_replacer(Relatives *search)
{
    const VfsLayer *archive = archive_in(search->member->match);
    while (relatives_next(search))
        if (vfs_is_named_by(archive, archive_id(archive, ID_ANSWERED_TO, search->id_number)))
            return true;
    return false;
}

/* Those of `ignored`, which may be NULL, do not count. */
static bool has_replacer(const Overlay *overlay, const Member *member, const MatchSet *ignored)
{
    Relatives replacers = relatives_of(overlay, member, ID_ANSWERED_TO, ID_REPLACED);
    while (next_replacer(&replacers))
        if (replacers.found->set != ignored)
            return true;
    return false;
}

/* One that has a say, or NULL. */
static const Member *find_replacer(const Overlay *overlay, const Member *member)
{
    Relatives replacers = relatives_of(overlay, member, ID_ANSWERED_TO, ID_REPLACED);
    while (next_replacer(&replacers))
        if (!has_replacer(overlay, replacers.found, NULL))
            return replacers.found;
    return NULL;
}

const char *replacer_of(const Overlay *overlay, const Member *member)
{
    const Member *replacer = find_replacer(overlay, member);
    return replacer ? replacer->match->origin : "another archive";
}

static VfsStatus settle_member(Overlay *draft, const Member *member)
{
    bool is_replaced = find_replacer(draft, member) != NULL;
    if (overlay_searches(draft, member) != is_replaced)
        return VFS_OK;
    return overlay_put(draft, member, is_replaced);
}

/* Settles those that `member` names. Where the changed set gives or takes the say of one of them,
 * those that this one names are settled too. */
static VfsStatus settle_named(Overlay *draft, const Member *member, const MatchSet *changed)
{
    VfsStatus status = VFS_OK;
    Relatives named = relatives_of(draft, member, ID_REPLACED, ID_ANSWERED_TO);
    while (status == VFS_OK && relatives_next(&named)) {
        status = settle_member(draft, named.found);
        if (status == VFS_OK && changed && named.found->set != changed &&
            !has_replacer(draft, named.found, changed))
            status = settle_named(draft, named.found, NULL);
    }
    return status;
}

VfsStatus pass_over_replaced(Overlay *draft, const MatchSet *changed)
{
    if (!draft->ids)
        return VFS_OK;
    bool has_come = overlay_set_of(draft, changed->mount) == changed;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < changed->member_count && status == VFS_OK; i++) {
        const Member *member = &changed->members[i];
        if (has_come && member->has_lineage)
            status = settle_member(draft, member);
        if (status == VFS_OK)
            status = settle_named(draft, member, changed);
    }
    return status;
}
