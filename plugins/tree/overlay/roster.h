/* A roster is a sorted set of members that does not change once it is shared. It is a treap, and
 * editing copies only the nodes on the way to the edit. So each overlay shares nearly all of its
 * roster with the one before it, and with the nodes their name indexes. */
#ifndef VFS_TREE_ROSTER_H
#define VFS_TREE_ROSTER_H

#include "overlay.h"

enum {
    SIDE_ABOVE,
    SIDE_BELOW
};

/* Entries sort by token, then from the top member down. */
typedef struct RosterEntry {
    uint64_t token;
    const Member *member; /* its set is held */
    unsigned traits;      /* a bit for each Trait */
} RosterEntry;

/* A node, which also stands for all those under it. NULL is an empty roster. */
struct Roster {
    Roster *sides[2];
    RosterEntry entry;
    uint32_t counts[TRAIT_COUNT];
    uint32_t weight; /* no less than those of its sides */
    size_t indexable_names;
    uint64_t last_joined;
    atomic_size_t references;

    /* See candidates.c. */
    _Atomic(NameIndex *) index;
    atomic_size_t questions;
    _Atomic uint64_t first_asker;
};

static inline bool entry_has(const RosterEntry *entry, Trait trait)
{
    return entry->traits >> trait & 1;
}

static inline uint32_t roster_count(const Roster *roster, Trait trait)
{
    return roster ? roster->counts[trait] : 0;
}

/* roster.c */
INTERNAL Roster *roster_retain(Roster *roster);
INTERNAL void roster_release(Vfs *vfs, Roster *roster);
/* These two move the caller's reference to the result. After a failure it can only be released. */
INTERNAL VfsStatus roster_put(Vfs *vfs, Roster **roster, RosterEntry entry);
INTERNAL VfsStatus roster_remove(Vfs *vfs, Roster **roster, uint64_t token, const Member *member);
/* The next member that has this token, or with NULL `after` the first. */
INTERNAL const Member *roster_next_with(const Roster *roster, uint64_t token, const Member *after);

/* name_index.c */
typedef struct IndexRow {
    uint32_t key;
    uint32_t rank; /* among the index's own members */
} IndexRow;

struct NameIndex {
    const Member **members;
    uint32_t member_count;
    uint32_t mask;
    /* Grouped by bucket, and rising in rank. One more bucket has those that are always asked. */
    IndexRow *rows;
    uint32_t *starts; /* of each bucket's rows, and of the end */
};

/* NULL when out of memory. */
INTERNAL NameIndex *name_index_build(Overlay *overlay, const Roster *roster, uint32_t first_rank);

/* ASCII letters hash alike in either case. */
static inline uint64_t name_hash_byte(uint64_t hash, char byte)
{
    return vfs_hash_byte(hash, (char)(byte | ('a' - 'A')));
}

/* A folder has another key than a file, since only files and markers cover the paths under them. */
static inline uint32_t name_key(uint64_t hash, bool is_folder)
{
    return (uint32_t)(vfs_hash_mix(hash, is_folder) >> 32);
}

#endif
