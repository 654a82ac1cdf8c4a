/* An archive can name others that it replaces, so that one new file switches a folder to a new
 * version. Those are left out of the overlay. Its list also has all that they replaced in turn. */
#include "tree.h"

bool replaces_others(const Match *match)
{
    const VfsLayer *archive = archive_in(match);
    return archive && archive->lineage && archive->lineage->replaced_count > 0;
}

static bool names_as_replaced(const Match *match, const Match *other)
{
    if (!replaces_others(match) || !archive_in(other))
        return false;
    const VfsLineage *lineage = archive_in(match)->lineage;
    for (size_t i = 0; i < lineage->replaced_count; i++)
        if (vfs_is_named_by(archive_in(other), &lineage->replaced[i]))
            return true;
    return false;
}

static bool is_named_among(Match *const *matches, size_t count, const Match *match)
{
    for (size_t i = 0; i < count; i++)
        if (names_as_replaced(matches[i], match))
            return true;
    return false;
}

/* One that is itself replaced has no say: its successor may build on what it replaced. */
bool is_replaced_among(Match *const *matches, size_t count, const Match *match)
{
    for (size_t i = 0; i < count; i++)
        if (names_as_replaced(matches[i], match) && !is_named_among(matches, count, matches[i]))
            return true;
    return false;
}

bool share_place(const Member *member, const Member *other)
{
    return strcmp(member->mount->at, other->mount->at) == 0 &&
           strcmp(subfolder_of(member->layer), subfolder_of(other->layer)) == 0;
}

/* `scratch` has room for all the replacers. */
static bool is_replaced_by(const Member *member, const Member *replacers, size_t count,
                           Match **scratch)
{
    size_t near_count = 0;
    for (size_t i = 0; i < count; i++)
        if (share_place(member, &replacers[i]))
            scratch[near_count++] = replacers[i].match;
    return is_replaced_among(scratch, near_count, member->match);
}

VfsStatus pass_over_replaced(Overlay *overlay)
{
    size_t count = 0;
    for (size_t i = 0; i < overlay->member_count; i++)
        count += replaces_others(overlay->members[i].match);
    if (count == 0)
        return VFS_OK;
    Vfs *vfs = overlay->tree->vfs;
    Member *replacers = memory_zeroed(vfs, count * (sizeof(Member) + sizeof(Match *)));
    if (!replacers)
        return VFS_ERROR_NO_MEMORY;
    count = 0;
    for (size_t i = 0; i < overlay->member_count; i++)
        if (replaces_others(overlay->members[i].match))
            replacers[count++] = overlay->members[i];

    size_t kept = 0;
    overlay->loose_count = 0;
    for (size_t i = 0; i < overlay->member_count; i++) {
        Member member = overlay->members[i];
        if (is_replaced_by(&member, replacers, count, (Match **)(replacers + count)))
            continue;
        if (!member.layer->archive)
            overlay->loose_ranks[overlay->loose_count++] = (uint32_t)kept;
        overlay->members[kept++] = member;
    }
    overlay->member_count = kept;
    memory_free(vfs, replacers);
    return VFS_OK;
}
