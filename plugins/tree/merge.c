/* Merges the names that several layers give for one folder, and reads the markers among them. */
#include "tree.h"

#include <string.h>

/* What is left must be a name: not "", "." or "..". */
static inline bool take_suffix(const char *name, size_t *bytes, const char *suffix)
{
    size_t suffix_bytes = strlen(suffix);
    if (*bytes <= suffix_bytes || memcmp(name + *bytes - suffix_bytes, suffix, suffix_bytes) != 0)
        return false;
    size_t end = *bytes - suffix_bytes;
    size_t start = end;
    while (start > 0 && name[start - 1] != '/')
        start--;
    if (end - start <= 2 && memcmp(name + start, "..", end - start) == 0)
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

static bool may_replace(ListTurn *turn, const char *name, size_t name_bytes)
{
    if (!turn->folder)
        return true;
    const char *parent = turn->folder->path;
    char path[VFS_MAX_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s%s%.*s", parent, parent[0] ? "/" : "", (int)name_bytes,
                   name);
    bool replaces = false;
    if (turn->failure == VFS_OK)
        turn->failure = member_may_replace(turn->folder->member, path, &replaces);
    return replaces;
}

/* A marker acts only on lower layers, so it is ordered just after its own layer's file. */
static bool stamp_with_turn(void *context, ListRecord *record, const char *name, size_t *name_bytes,
                            const char *problem)
{
    ListTurn *turn = context;
    if (turn->reads_markers)
        record->kind = marker_kind(name, name_bytes, record->kind);
    bool is_marker = record->kind == VFS_KIND_DELETED || record->kind == KIND_REPLACING;
    record->rank = turn->rank;
    record->order = 2 * turn->number + is_marker;
    if (record->kind == KIND_REPLACING)
        return may_replace(turn, name, *name_bytes);
    return turn->keeps_second_paths || !is_second_path(problem);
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
    for (const VfsEntry *entry = equal; entry < equal + count; entry++) {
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
        if (!out->cut_rank && hides_lower(entry, own) &&
            (entry->rank > top->rank || entry->kind == KIND_REPLACING))
            out->cut_rank = cut_rank_of(entry->rank);
    }
    return top != NULL;
}

void merge_begin_turn(VfsListBuilder *list, ListTurn *turn)
{
    turn->number = (uint32_t)list->count;
    list->filter = stamp_with_turn;
    list->context = turn;
    list->merge = merge_entries;
}
