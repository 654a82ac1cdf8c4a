/* What "nocase" keeps of each folder. Everything here needs the layer's lock.
 *
 * An index is used only while something vouches for it. That is either the folder's version, which
 * is asked for at each lookup, or watches on all its sources, which are polled before each lookup.
 * A folder with such watches is "followed". */
#ifndef VFS_NOCASE_CACHE_H
#define VFS_NOCASE_CACHE_H

#include "nocase.h"

/* With no lookup for this long, a run of changes to a folder is over. */
#define PAUSE_NS 1000000000

/* The listings of a folder since the last pause. */
typedef struct Run {
    uint64_t listings;
    uint64_t names;
    uint64_t last_ns;
} Run;

typedef struct Following {
    uint64_t number; /* 0 unless the folder is followed; never used twice */
    struct Source *sources;
    size_t source_count;
    uint64_t joined;   /* the layers that had come by then are watched */
    bool covers_index; /* the index has missed nothing from before the watches */
    bool may_lag;      /* so it serves changes, which this layer notes itself, but no reads */
    bool is_brief;     /* some watch is too costly to keep past a pause */
    bool is_lost;
    uint64_t used_ns;
    Folder *next_brief;
    Folder *next_lost;
} Following;

struct Folder {
    Folder *previous; /* in order of use */
    Folder *next;
    size_t bytes;
    unsigned users; /* that have let go of the lock, and will come back to it */

    uint64_t since;        /* the layers that had come by then are not asked */
    uint64_t upsets;       /* as they were counted when `since` was set */
    Index *index;          /* NULL if it has to be listed */
    uint64_t version;      /* from before the listing */
    VfsLayerCounts counts; /* the index has the names of the layers that had come by then */
    uint64_t edition;      /* rises whenever the index, or a listing under way, is thrown away */
    bool is_being_listed;
    Text missed; /* the names that have changed during that listing */

    Following following;
    uint64_t version_count; /* asked for since it was last followed */
    bool was_refused;       /* no lasting watch could be had */
    Run run;

    char *shortcut; /* the folded path that leads here, or NULL */
    size_t shortcut_bytes;
    uint64_t shortcut_epoch;

    size_t path_bytes;
    char path[];
};

static inline uint64_t moment_of(const VfsLayerCounts *counts)
{
    return counts->joined + counts->left;
}

/* ---- cache.c ---- */

Folder *folder_find(const Nocase *nocase, const char *path, size_t path_bytes);
/* Finds or adds it, and keeps it until `folder_leave`. NULL when out of memory. */
Folder *folder_enter(Nocase *nocase, const char *path, size_t path_bytes);
void folder_leave(Nocase *nocase, Folder *folder);
void folder_touch(Nocase *nocase, Folder *folder);
void folder_forget_index(Nocase *nocase, Folder *folder);
/* Something may have come or gone under this name. */
void folder_note_name(Nocase *nocase, Folder *folder, const char *name, size_t name_bytes);

/* ---- follow.c ---- */

/* Starts following the folder if that has become worth it, or watches its new layers too. */
void follow_consider(Nocase *nocase, Folder *folder, const Query *query);
/* The folder has just been listed. */
void follow_count_listing(Nocase *nocase, Folder *folder, size_t name_count);
void follow_end(Nocase *nocase, Folder *folder); /* also takes one that is not followed */
/* Whether only a listing can tell what a name that has changed is now. */
bool follow_is_odd(const Folder *folder, const char *name);
/* Hands what the watches have seen to the folders. */
void follow_catch_up(Nocase *nocase, const VfsLayerCounts *counts);

/* ---- shortcut.c ---- */

void shortcut_remove(Nocase *nocase, Folder *folder);

#endif
