/* Merges the names that several layers give for one folder, and reads the markers among them. */
#include "search.h"

#include <string.h>

/* What is left must be a name: not "", "." or "..". */
static inline bool take_suffix(const char *name, size_t *bytes, const char *suffix)
{
    if (!vfs_has_suffix(name, *bytes, suffix))
        return false;
    size_t end = *bytes - strlen(suffix);
    size_t start = end;
    while (start > 0 && name[start - 1] != '/')
        start--;
    if (!vfs_is_name(name + start, end - start))
        return false;
    *bytes = end;
    return true;
}

VfsKind marker_kind(const char *name, size_t *bytes, VfsKind kind)
{
    if (kind != VFS_KIND_FILE)
        return kind;
    if (take_suffix(name, bytes, VFS_MARKER_SUFFIX))
        return VFS_KIND_DELETED;
    if (take_suffix(name, bytes, VFS_REPLACE_SUFFIX))
        return KIND_REPLACING;
    return kind;
}

uint32_t cut_rank_of(uint32_t rank)
{
    return rank == 0 ? VFS_CUT_AT_TOP : rank;
}

/* ---- Names in a family ---- */

static void note_name(uint64_t *filter, uint64_t hash)
{
    filter[hash / 64 % PATCHED_NAME_WORDS] |= (uint64_t)1 << hash % 64;
}

static bool may_have_name(const uint64_t *filter, uint64_t hash)
{
    return filter[hash / 64 % PATCHED_NAME_WORDS] >> hash % 64 & 1;
}

/* Whether a patch above may have deleted the name, or put a folder in its file's place. Notes the
 * same of this member for those below. Where a patch has a file, the merge settles it. */
static bool may_be_superseded(const Place *folder, const char *name, size_t bytes, VfsKind kind)
{
    PatchedNames *listed = folder->listed;
    if (!listed)
        return true;
    uint64_t hash = vfs_hash_bytes(VFS_HASH_START, name, bytes);
    bool is_doubtful = may_have_name(listed->deleted, hash) ||
                       (kind == VFS_KIND_FILE && may_have_name(listed->folders, hash));
    if (kind != VFS_KIND_FILE && base_count(folder->member->layer) > 0)
        note_name(kind == VFS_KIND_DELETED ? listed->deleted : listed->folders, hash);
    return is_doubtful;
}

/* VFS_ERROR_NOT_FOUND for a name that is no part of the version, or a marker with no effect. */
static VfsStatus ask_family(const Place *folder, ListRecord *record, const char *name, size_t bytes)
{
    char path[VFS_MAX_PATH_BYTES];
    const char *slash = folder->path[0] ? "/" : "";
    (void)snprintf(path, sizeof path, "%s%s%.*s", folder->path, slash, (int)bytes, name);
    if (record->kind != VFS_KIND_DELETED && record->kind != KIND_REPLACING)
        return family_check_current(folder, path);
    FamilyEntry entry;
    bool is_heeded = false;
    VfsStatus status = family_find(folder, path, &entry);
    if (status == VFS_OK)
        status = family_heeds_marker(folder, path, record->kind, &entry, &is_heeded);
    if (status != VFS_OK || !is_heeded)
        return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
    if (record->kind != KIND_REPLACING)
        return VFS_OK;
    record->kind = KIND_REPLACING_FAMILY;
    /* An overlay within another has only one rank there. */
    if (record->rank == folder->rank && entry.last_rank > folder->rank)
        record->rank = entry.last_rank;
    return VFS_OK;
}

/* `stored_kind` is the entry's before it was read as a marker. */
static bool is_in_version(ListTurn *turn, ListRecord *record, const char *name, size_t bytes,
                          VfsKind stored_kind)
{
    bool needs_asking =
        record->kind != stored_kind || may_be_superseded(turn->folder, name, bytes, stored_kind);
    if (stored_kind == VFS_KIND_DELETED || turn->folder->is_superseded)
        return false;
    if (!needs_asking || turn->failure != VFS_OK)
        return true;
    VfsStatus status = ask_family(turn->folder, record, name, bytes);
    if (status != VFS_ERROR_NOT_FOUND)
        turn->failure = status;
    return status == VFS_OK;
}

/* ---- Merging ---- */

/* A marker acts only on lower layers, so it is ordered just after its own layer's file. */
static bool stamp_with_turn(void *context, ListRecord *record, const char *name, size_t *name_bytes,
                            const char *problem)
{
    ListTurn *turn = context;
    VfsKind stored_kind = record->kind;
    if (turn->reads_markers)
        record->kind = marker_kind(name, name_bytes, stored_kind);
    bool is_marker = record->kind == VFS_KIND_DELETED || record->kind == KIND_REPLACING;
    record->rank = turn->rank;
    record->order = 2 * turn->number + is_marker;
    if (turn->folder && !is_in_version(turn, record, name, *name_bytes, stored_kind)) {
        *record = (ListRecord){VFS_KIND_DELETED, BOTTOM_RANK, 2 * BOTTOM_TURN + 1};
        return turn->keeps_second_paths;
    }
    return stored_kind != record->kind || turn->keeps_second_paths || !is_second_path(problem);
}

static bool is_same_layer(const VfsEntry *one, const VfsEntry *other)
{
    return record_of(one).order / 2 == record_of(other).order / 2;
}

/* `own` is the first entry of that name in the same layer, which may be `entry` itself. */
static bool hides_lower(const VfsEntry *entry, const VfsEntry *own)
{
    if (entry->kind == KIND_REPLACING)
        return own->kind == VFS_KIND_FOLDER;
    return entry == own && (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_DELETED);
}

/* The entries come from the top. */
static bool merge_entries(const VfsEntry *equal, size_t count, VfsEntry *out)
{
    const VfsEntry *top = NULL;
    const VfsEntry *own = NULL;
    uint32_t family_cut = UINT32_MAX;
    for (const VfsEntry *entry = equal; entry < equal + count; entry++) {
        if (entry->kind == KIND_REPLACING_FAMILY) {
            family_cut = entry->rank < family_cut ? entry->rank : family_cut;
            continue;
        }
        if (entry->kind != KIND_REPLACING && (!own || !is_same_layer(own, entry)))
            own = entry;
        if (!own || !is_same_layer(own, entry))
            continue;
        if (!top) {
            top = entry;
            *out = *top;
            continue;
        }
        /* A link in place of a lower layer's file must not take that name out of the list. */
        if (top->kind == VFS_KIND_FILE && entry->kind == VFS_KIND_FILE && !entry->problem)
            out->problem = NULL;
        if (!out->cut_rank && entry->rank != BOTTOM_RANK && hides_lower(entry, own) &&
            (entry->rank > top->rank || entry->kind == KIND_REPLACING))
            out->cut_rank = cut_rank_of(entry->rank);
    }
    bool is_cut_sooner =
        out->cut_rank == VFS_CUT_AT_TOP || (out->cut_rank && out->cut_rank < family_cut);
    if (family_cut != UINT32_MAX && !is_cut_sooner)
        out->cut_rank = cut_rank_of(family_cut);
    return top != NULL;
}

void merge_begin_turn(VfsListBuilder *list, ListTurn *turn)
{
    turn->number = (uint32_t)list->count;
    list->filter = stamp_with_turn;
    list->context = turn;
    list->merge = merge_entries;
}
