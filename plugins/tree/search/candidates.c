/* Goes through the members of an overlay that may have or cover a path, from the top.
 *
 * Any node of the roster can have a name index of the members under it. One is built once the
 * questions that it would have spared have cost as much as building it, so mounting stays cheap.
 * A game that mounts and then plays gets one, at the root. Where mounts and lookups take turns, the
 * root is always new, and the nodes that outlast the mounts get theirs. */
#include "../overlay/roster.h"
#include "search.h"

#define LEAST_INDEXED_MEMBERS 8 /* of a node other than the root */
#define NAMES_PER_QUESTION 2    /* that cost as much to index */
#define FEW_MEMBERS 16
#define MOST_CURSORS 8

/* The rows of an index that have one key. */
typedef struct RowCursor {
    const IndexRow *next;
    const IndexRow *end;
    uint32_t key;
} RowCursor;

typedef struct RowCursors {
    RowCursor all[MOST_CURSORS];
    size_t count; /* may be more than there is room for */
} RowCursors;

static inline VfsStatus offer_member(Query *query, const Member *member, uint32_t rank)
{
    Place place;
    query->cost++;
    if (member->joined <= query->since || (query->trait == TRAIT_LOOSE && member->layer->archive))
        return VFS_ERROR_NOT_FOUND;
    if (!place_find(query->overlay, member, rank, query->path, &place))
        return VFS_ERROR_NOT_FOUND;
    return query->visit(&place, query->context);
}

/* ---- In an index ---- */

static inline void skip_rows_before(RowCursor *cursor, uint32_t rank)
{
    while (cursor->next < cursor->end &&
           (cursor->next->key != cursor->key || cursor->next->rank < rank))
        cursor->next++;
}

static inline void open_cursor(const NameIndex *index, uint32_t bucket, uint32_t key,
                               RowCursors *out)
{
    RowCursor cursor = {index->rows + index->starts[bucket],
                        index->rows + index->starts[bucket + 1], key};
    skip_rows_before(&cursor, 0);
    if (cursor.next == cursor.end)
        return;
    if (out->count < MOST_CURSORS)
        out->all[out->count] = cursor;
    out->count++;
}

static inline void select_key(const NameIndex *index, uint32_t key, RowCursors *out)
{
    open_cursor(index, key & index->mask, key, out);
}

static inline void select_path(const NameIndex *index, const char *path, RowCursors *out)
{
    out->count = 0;
    open_cursor(index, index->mask + 1, 0, out);
    uint64_t hash = VFS_HASH_START;
    for (; *path; path++) {
        if (*path == '/')
            select_key(index, name_key(hash, false), out);
        hash = name_hash_byte(hash, *path);
    }
    select_key(index, name_key(hash, false), out);
    select_key(index, name_key(hash, true), out);
}

/* The first rank from `least` on that any cursor has, or UINT32_MAX. */
static inline uint32_t next_selected(RowCursors *cursors, uint32_t least)
{
    if (cursors->count > MOST_CURSORS)
        return least;
    uint32_t rank = UINT32_MAX;
    for (RowCursor *cursor = cursors->all; cursor < cursors->all + cursors->count; cursor++) {
        skip_rows_before(cursor, least);
        if (cursor->next < cursor->end && cursor->next->rank < rank)
            rank = cursor->next->rank;
    }
    return rank;
}

VFS_NOINLINE static VfsStatus query_index(Query *query, const NameIndex *index, uint32_t first_rank)
{
    RowCursors cursors;
    select_path(index, query->path, &cursors);
    query->cost++;
    size_t cost = query->cost; /* a larger index would not spare the questions that this leaves */
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (uint32_t rank = 0; status == VFS_ERROR_NOT_FOUND; rank++) {
        rank = next_selected(&cursors, rank);
        if (rank >= index->member_count)
            break;
        status = offer_member(query, index->members[rank], first_rank + rank);
    }
    query->cost = cost;
    return status;
}

/* ---- In the roster ---- */

/* 0 if the node is to have no index. */
static size_t names_to_index(const Overlay *overlay, Roster *node, uint32_t first_rank)
{
    uint32_t count = node->counts[TRAIT_SEARCHED];
    size_t names = node->indexable_names;
    if (first_rank + count == overlay->member_count)
        names -= overlay->lowest->indexable_names;
    if (node == overlay->roster)
        return names;
    if (count < LEAST_INDEXED_MEMBERS)
        return 0;
    if (node->first_asker == 0)
        node->first_asker = overlay->serial;
    return node->first_asker == overlay->serial ? 0 : names;
}

/* One thread takes the count and builds. The others go on asking meanwhile. */
static const NameIndex *build_if_due(Overlay *overlay, Roster *node, uint32_t first_rank,
                                     size_t names)
{
    size_t due = (names + NAMES_PER_QUESTION - 1) / NAMES_PER_QUESTION;
    if (node->questions < due || atomic_exchange(&node->questions, 0) < due)
        return NULL;
    NameIndex *built = name_index_build(overlay, node, first_rank);
    NameIndex *earlier = NULL;
    if (!built || atomic_compare_exchange_strong(&node->index, &earlier, built))
        return built;
    memory_free(overlay->tree->vfs, built);
    return earlier;
}

static VfsStatus query_node(Query *query, Roster *node, uint32_t first_rank);

static inline VfsStatus query_parts(Query *query, Roster *node, uint32_t rank)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    if (roster_count(node->sides[SIDE_ABOVE], query->trait) > 0)
        status = query_node(query, node->sides[SIDE_ABOVE], rank);
    rank += roster_count(node->sides[SIDE_ABOVE], TRAIT_SEARCHED);
    if (status == VFS_ERROR_NOT_FOUND && entry_has(&node->entry, query->trait))
        status = offer_member(query, node->entry.member, rank);
    rank += entry_has(&node->entry, TRAIT_SEARCHED);
    if (status == VFS_ERROR_NOT_FOUND && roster_count(node->sides[SIDE_BELOW], query->trait) > 0)
        status = query_node(query, node->sides[SIDE_BELOW], rank);
    return status;
}

static VfsStatus query_node(Query *query, Roster *node, uint32_t first_rank)
{
    if (node->last_joined <= query->since)
        return VFS_ERROR_NOT_FOUND;
    /* An index would also pick all the other members that have a folder. */
    bool are_few_new = query->since > 0 && node->last_joined - query->since <= FEW_MEMBERS;
    if (are_few_new || (query->trait == TRAIT_LOOSE && node->counts[TRAIT_LOOSE] <= FEW_MEMBERS))
        return query_parts(query, node, first_rank);
    const NameIndex *index = node->index;
    size_t names = index ? 0 : names_to_index(query->overlay, node, first_rank);
    if (names > 0)
        index = build_if_due(query->overlay, node, first_rank, names);
    if (index)
        return query_index(query, index, first_rank);
    size_t cost_before = query->cost;
    VfsStatus status = query_parts(query, node, first_rank);
    if (names > 0)
        atomic_fetch_add(&node->questions, query->cost - cost_before);
    return status;
}

VfsStatus query_run(Query *query)
{
    if (query->snapshot && is_plain_ascii(query->path))
        return query_index(query, query->snapshot, 0);
    if (roster_count(query->overlay->roster, query->trait) == 0)
        return VFS_ERROR_NOT_FOUND;
    return query_node(query, query->overlay->roster, 0);
}
