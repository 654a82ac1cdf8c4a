/* The device "nocase".
 *
 *   key       a name, folded: all its spellings have the same one
 *   index     one folder's names by key, kept for as long as the folder's version stays the same
 *   spelling  a path below that the caller's path stands for
 *   claim     the spelling of a path that is being made, for other writers to agree with */
#ifndef VFS_NOCASE_PRIVATE_H
#define VFS_NOCASE_PRIVATE_H

#include "vfs_nocase.h"
#include "vfs_table.h"

#include <stdatomic.h>

#define NO_RANK_LIMIT UINT32_MAX
#define MAX_ATTEMPTS 8 /* at a lookup that changes below keep overtaking */
/* With no change for this long, a run of changes to a folder is over. */
#define PAUSE_NS 1000000000

/* Strings, one after another. They move as it grows, so they are known by their offsets. */
typedef struct Text {
    char *bytes;
    size_t size;
    size_t capacity;
} Text;

typedef struct Index Index;
typedef struct Folder Folder;
typedef struct Claim Claim;
typedef struct Followed Followed;
typedef struct Watcher Watcher;

/* The layer's state. */
typedef struct Nocase {
    const VfsHost *host;
    VfsLayer *below;

    VfsLock *follow_lock; /* guards the next two, and is held across calls below */
    _Atomic(Followed *) followed;
    Watcher *watchers;

    VfsLock *lock;  /* guards the rest; never held across a call below */
    VfsMap folders; /* by path */
    Folder *oldest; /* in order of use */
    Folder *newest;
    Folder *largest; /* outside the budget, or a folder past it would be listed at each lookup */
    uint64_t cached_bytes;
    uint64_t budget_bytes;
    Claim *claims;
} Nocase;

/* ---- fold.c ---- */

VfsStatus fold_name(const VfsHost *host, const char *name, size_t name_bytes, char *key,
                    size_t *key_bytes);
/* Room for `bytes` more at the end, or NULL. */
char *text_room(const VfsHost *host, Text *text, size_t bytes);
/* Both add a NUL. */
VfsStatus text_add(const VfsHost *host, Text *text, const char *string, size_t bytes);
VfsStatus text_add_key(const VfsHost *host, Text *text, const char *name, size_t name_bytes);

/* ---- index.c ---- */

/* It must not call below: the layer's lock may be held. */
typedef VfsStatus EntryFunction(void *context, const VfsEntry *entry);

/* A search for one key in a folder. */
typedef struct Query {
    const char *key;
    EntryFunction *found; /* gets each spelling */
    void *context;
    bool is_for_change;
    bool is_partial;  /* set if some layer has names in the folder that cannot be listed */
    uint64_t version; /* set to the folder's, or to 0 where that was not asked for */
} Query;

/* Lists a folder below. Free `*out` whatever the result. */
VfsStatus index_new(const Nocase *nocase, const char *path, Index **out);
void index_free(const VfsHost *host, Index *index);
size_t index_count(const Index *index);
size_t index_bytes(const Index *index);
VfsStatus index_find(const Index *index, Query *query);
/* Adds or changes a name, or with a kind of 0 removes it. False if it has no room. */
bool index_set(const VfsHost *host, Index *index, const VfsEntry *entry);

/* ---- cache.c ---- */

VfsStatus cache_find(Nocase *nocase, const char *path, Query *query);
void cache_clear(Nocase *nocase);

/* ---- follow.c ---- */

/* Does nothing if the folder cannot be followed. */
void follow_start(Nocase *nocase, const char *path);
/* False if the folder is not followed, or the query is for a read. Otherwise sets `result`. */
bool follow_find(Nocase *nocase, const char *path, Query *query, VfsStatus *result);
/* This layer has changed the name after the first `folder_bytes` of `path`. */
void follow_note(Nocase *nocase, const char *path, size_t folder_bytes);
/* Stops following a folder and those in it; for "", all. */
void follow_stop(Nocase *nocase, const char *path);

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

/* Free `out` whatever the result. */
VfsStatus resolve(Nocase *nocase, const char *path, Purpose purpose, Resolution *out);
void resolution_free(Resolution *resolution);
/* Negative if the first wins. 0 leaves it to the bytes of their paths. */
int compare_precedence(uint32_t rank, VfsKind kind, uint32_t other_rank, VfsKind other_kind);
/* Replaces what follows the first `folder_bytes` of `path` with `name`. */
VfsStatus path_extend(const VfsHost *host, char *path, size_t folder_bytes, const char *name,
                      size_t name_bytes);

/* ---- list.c ---- */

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

#endif
