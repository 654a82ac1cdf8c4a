/* The device "nocase".
 *
 *   key       a name, folded: all its spellings have the same one
 *   index     one folder's names by key
 *   moment    a number that rises with each layer that comes or leaves below
 *   since     a count of the layers that had come below, none of which has a certain path
 *   spelling  a path below that the caller's path stands for
 *   claim     the spelling of a path that is being made, for other writers to agree with */
#ifndef VFS_NOCASE_PRIVATE_H
#define VFS_NOCASE_PRIVATE_H

#include "vfs_nocase.h"
#include "vfs_table.h"

#include <stdatomic.h>

#define NO_RANK_LIMIT UINT32_MAX
#define MAX_ATTEMPTS 8     /* at a lookup that changes below keep overtaking */
#define MAX_SPELLINGS 1024 /* each may cost a call below at every lookup under it */

/* Strings, one after another. They move as it grows, so they are known by their offsets. */
typedef struct Text {
    char *bytes;
    size_t size;
    size_t capacity;
} Text;

typedef struct Index Index;
typedef struct Folder Folder;
typedef struct Claim Claim;
typedef struct Watcher Watcher;

/* The layer's state. */
typedef struct Nocase {
    const VfsHost *host;
    VfsLayer *below;

    VfsLock *lock;  /* guards the rest; never held across a call below, except to a watcher */
    VfsMap folders; /* by path */
    struct {
        Folder *first; /* the least recently used */
        Folder *last;
    } by_use;
    Folder *largest; /* outside the budget, or a folder past it would be listed at each lookup */
    uint64_t cached_bytes;
    uint64_t budget_bytes;

    VfsLayerCounts counts; /* the latest that a lookup has seen */
    Watcher *watchers;
    _Atomic(Folder *) briefly_followed; /* may be compared with NULL without the lock */
    uint64_t last_following;
    uint64_t version_count; /* asked for since a watcher last ended */
    unsigned ended_watchers;

    VfsMap shortcuts; /* folders, by a folded path that leads to them */
    uint64_t epoch;   /* rises whenever a path may have come to lead to another followed folder */

    VfsMap claimed_names;
} Nocase;

/* ---- fold.c ---- */

VfsStatus fold_name(const VfsHost *host, const char *name, size_t name_bytes, char *key,
                    size_t *key_bytes);
/* Both add a NUL. */
VfsStatus text_add(const VfsHost *host, Text *text, const char *string, size_t bytes);
VfsStatus text_add_key(const VfsHost *host, Text *text, const char *name, size_t name_bytes);

/* ---- index.c ---- */

/* It must not call below: the layer's lock may be held. */
typedef VfsStatus SpellingFunction(void *context, const VfsEntry *entry, uint64_t since);

/* A search for one key in a folder. */
typedef struct Query {
    const char *key;
    SpellingFunction *found;
    void *context;
    const VfsLayerCounts *counts;
    uint64_t since; /* of the folder */
    bool is_for_change;
    bool distrusts_watches;
    bool is_partial;  /* set if some layer has names in the folder that cannot be listed */
    bool is_followed; /* set if the epoch will rise should a folder with this key change */
    uint64_t version; /* set to the folder's, or to 0 where that was not asked for */
} Query;

/* What has to be asked below before a name is used again. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_RANK, /* it is a folder in each layer that has it, so the highest will do */
    DOUBT_ALL,
    DOUBT_LISTING /* it may be a link that leads nowhere, which only a listing shows */
} Doubt;

/* News of a name. */
typedef struct Change {
    const char *name;
    size_t name_bytes;
    Doubt doubt;
    uint64_t since;       /* the change is in a layer that came after that */
    bool was_reported;    /* by a watch, which does not tell a link from a file as a listing does */
    bool concerns_folder; /* set if a spelling of the name was a folder */
} Change;

typedef struct Question {
    const char *name; /* until the index changes */
    Doubt doubt;
    uint64_t since;
    size_t slot;
    uint32_t change_count;
    bool was_reported; /* as in a Change */
} Question;

/* Lists a folder below. Free `*out` whatever the result. */
VfsStatus index_new(const Nocase *nocase, const char *path, uint64_t since, uint64_t moment,
                    Index **out);
void index_free(const VfsHost *host, Index *index);
size_t index_count(const Index *index);
size_t index_bytes(const Index *index);
bool index_is_partial(const Index *index);
/* The key must have no question left. */
VfsStatus index_find(const Index *index, Query *query);
/* The kind and the name of a key's only spelling, or 0 if it has none. VFS_KIND_UNUSABLE if it may
 * have several, or is in doubt. */
VfsKind index_find_plain(const Index *index, const char *key, size_t key_bytes, uint64_t moment,
                         const char **name, size_t *name_bytes);
/* Adds the name if it is new. False if there is no room. */
bool index_doubt(const VfsHost *host, Index *index, Change *change);
/* False if no spelling of the key is in doubt. */
bool index_next_question(const Index *index, const char *key, uint64_t moment, Question *out);
/* A kind of 0 says that the name is not there. Does nothing if it has changed again meanwhile. */
void index_answer(Index *index, const Question *question, const VfsEntry *entry, uint64_t moment);

/* ---- cache.c, query.c and follow.c. cache.h has what they share. ---- */

VfsStatus cache_find(Nocase *nocase, const char *path, size_t path_bytes, Query *query);
void cache_clear(Nocase *nocase);
/* This layer has changed the name after the first `folder_bytes` of `path`. */
void follow_note(Nocase *nocase, const char *path, size_t folder_bytes);
/* Ends the watches that could keep a folder, or one in it, from being moved or removed. */
void follow_stop(Nocase *nocase, const char *path);

/* ---- shortcut.c ---- */

/* What a lookup has seen as it began. */
typedef struct Lookup {
    VfsLayerCounts counts;
    uint64_t epoch;
    bool distrusts_watches;
} Lookup;

/* A file with one spelling, or where a missing one would be. */
typedef struct Shortcut {
    bool is_listed;
    size_t folder_bytes; /* of `path` */
    char path[VFS_MAX_PATH_BYTES];
} Shortcut;

/* Both learn of all changes so far. The second returns true if it has filled in `out`. */
void lookup_begin(Nocase *nocase, Lookup *out);
bool lookup_begin_with_shortcut(Nocase *nocase, const char *path, Lookup *lookup, Shortcut *out);
/* The lookup has found that `typed`, which is empty or ends in `/`, leads to the folder `path`. */
void shortcut_add(Nocase *nocase, const Lookup *lookup, const char *typed, size_t typed_bytes,
                  const char *path, size_t path_bytes);

/* ---- resolve.c ---- */

typedef enum Purpose {
    TO_READ,
    TO_CHANGE,
    TO_SHOW_ALL /* nothing is hidden */
} Purpose;

typedef struct Spelling {
    const char *path; /* set once its name has been looked up everywhere */
    size_t path_offset;
    VfsKind kind;
    uint32_t rank;
    uint32_t cut_rank;
    uint64_t since;
    bool is_unlisted;    /* no listing has it */
    bool is_partial;     /* a folder with names that cannot be listed */
    bool is_under_cover; /* typed on past a file or a marker, to show what hides the path */
    /* How many of its last names are only taken for folders, as a bucket's must be. */
    unsigned assumed_names;
} Spelling;

typedef struct Resolution {
    Nocase *nocase;
    /* The winner first. For a folder those that merge with it follow, and for a file its rivals. */
    Spelling *spellings;
    size_t count; /* 0 if the path is not there */
    VfsKind kind; /* the winner's, or 0 */
    /* The winner's path, or where the path would be made: what exists of it, and the rest as typed.
     * Its first `folder_bytes` are the deepest folder above it that exists. */
    char path[VFS_MAX_PATH_BYTES];
    size_t folder_bytes;
    bool is_hidden; /* nothing is to be read at `path`, whatever is there below */
    /* A file or marker with the name of a folder on the way hides the ranks past its own. */
    uint32_t rank_limit;
    Spelling limiter; /* that file or marker, or the folder of the same spelling over it */

    size_t capacity;
    Text paths;
    Text key;
} Resolution;

/* Free `out` whatever the result. The second is for a lookup that has begun. */
VfsStatus resolve(Nocase *nocase, const char *path, Purpose purpose, Resolution *out);
VfsStatus resolve_in(Nocase *nocase, Lookup *lookup, const char *path, Purpose purpose,
                     Resolution *out);
void resolution_free(Resolution *resolution);
/* Negative if the first wins. 0 leaves it to the bytes of their paths. */
int compare_precedence(uint32_t rank, VfsKind kind, uint32_t other_rank, VfsKind other_kind);
/* Replaces what follows the first `folder_bytes` of `path` with `name`. */
VfsStatus path_extend(const VfsHost *host, char *path, size_t folder_bytes, const char *name,
                      size_t name_bytes);

/* ---- list.c ---- */

typedef VfsStatus EntryFunction(void *context, const VfsEntry *entry);

/* Gives the winner of each name in a resolved folder. `found` may call below. */
VfsStatus list_winners(const Resolution *folder, EntryFunction *found, void *context);

/* ---- claims.c ---- */

VfsStatus claim_take(Nocase *nocase, const char *path, Claim **out);
const char *claim_path(const Claim *claim);
void claim_drop(Nocase *nocase, Claim *claim); /* takes NULL */

/* ---- change.c ---- */

/* The handle's state, for a file that is not only read. */
typedef struct Writer {
    Claim *claim;
    Text path; /* below */
    size_t folder_bytes;
} Writer;

VfsStatus writer_open(VfsHandle *file, const char *path);
VfsStatus writer_commit(VfsHandle *file);
void writer_close(VfsHandle *file);
VfsStatus nocase_make_folder(VfsLayer *layer, const char *path);
VfsStatus nocase_remove(VfsLayer *layer, const char *path);
VfsStatus nocase_rename(VfsLayer *layer, const char *from, const char *to);

/* Seeded by an address, so that no archive can be made whose names all share a hash. */
static inline uint64_t hash_for(const void *owner, const char *key, size_t key_bytes)
{
    return vfs_hash_bytes((uintptr_t)owner, key, key_bytes);
}

#endif
