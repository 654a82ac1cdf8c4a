/* Finding the member that has a path, past markers and what patches have deleted. */
#ifndef VFS_TREE_SEARCH_H
#define VFS_TREE_SEARCH_H

#include "../overlay/overlay.h"

/* Stands for a VFS_REPLACE_SUFFIX marker. A finished listing has it only as a `cut_rank`. */
#define KIND_REPLACING ((VfsKind)(VFS_KIND_UNUSABLE + 1))
/* The same in a family, whose folder may lie in other members. It has the rank of the lowest. */
#define KIND_REPLACING_FAMILY ((VfsKind)(VFS_KIND_UNUSABLE + 2))

/* Where a path lands in one member: at `path` in `layer`, or else in a folder that exists only
 * because the member is under it. Then `layer` is NULL and `path` leads on to the member. */
typedef struct Place {
    const Member *member;
    uint32_t rank;
    bool is_superseded; /* by a patch; only a search that sees what is hidden visits it then */
    VfsLayer *layer;
    const char *path;
    Overlay *overlay;            /* NULL for a layer that stands alone */
    struct PatchedNames *listed; /* by the patches above it in this search; NULL if not known */
} Place;

/* Bloom filters of the names in one folder. */
#define PATCHED_NAME_WORDS 4
typedef struct PatchedNames {
    uint64_t deleted[PATCHED_NAME_WORDS];
    uint64_t folders[PATCHED_NAME_WORDS];
} PatchedNames;

/* Returns VFS_ERROR_NOT_FOUND to go on to the next place. */
typedef VfsStatus Visit(const Place *place, void *context);

/* Asks for the places that may have or cover a path. */
typedef struct Query {
    Overlay *overlay;
    const char *path;
    Trait trait; /* TRAIT_SEARCHED or TRAIT_LOOSE */
    Visit *visit;
    void *context;
    const NameIndex *snapshot; /* may be NULL */
    uint64_t since;            /* passes over the members that had joined by this count */
    size_t cost;               /* so far, in questions */
} Query;

/* What one member has at one path. */
typedef struct Presence {
    VfsKind kind;       /* 0 for nothing, and VFS_KIND_DELETED for a marker that hides */
    bool hides_lower;   /* as all do but a folder that merges */
    uint32_t last_rank; /* that it does not hide: its own, or the lowest of its family's folder */
    VfsKind change;     /* a file or a deletion that hides the path only within its family */
} Presence;

/* What a member has at a path or above it that hides the path in lower layers. */
typedef struct Cover {
    VfsKind kind; /* 0 if there is none */
    size_t path_bytes;
    uint32_t last_rank; /* these two as in a Presence */
    VfsKind change;
} Cover;

/* What a family has at one path. */
typedef struct FamilyEntry {
    VfsKind kind; /* a file, a folder or 0 */
    uint32_t first_rank;
    uint32_t last_rank; /* only a folder can lie in several members */
} FamilyEntry;

typedef struct Search {
    Visit *visit;
    void *context;
    bool sees_hidden;          /* goes on past a cover */
    bool sees_superseded;      /* does not even find out what patches have deleted */
    const NameIndex *snapshot; /* may be NULL */
    uint64_t since;            /* as in a Query */
    Place last;                /* where it ended; a rank past the members if nothing ended it */
    Cover cover;               /* if one ended it, in `last.path` */
} Search;

/* For the calls that games make most. A search sets where it ended, and zeroing that as well would
 * add a tenth to the time of a lookup. */
static inline void search_prepare(Search *search, Visit *visit, void *context)
{
    search->visit = visit;
    search->context = context;
    search->sees_hidden = false;
    search->sees_superseded = false;
    search->snapshot = NULL;
    search->since = 0;
}

/* A survey still learns how a name was spelt that a patch has deleted, so that `which` finds it. It
 * comes as a deletion that lies below everything. */
#define BOTTOM_RANK (UINT32_MAX - 1)
#define BOTTOM_TURN (UINT32_MAX / 2)

/* How one layer's names enter a listing that several share. */
typedef struct ListTurn {
    uint32_t rank;
    uint32_t number; /* differs for each layer, and rises */
    bool reads_markers;
    bool keeps_second_paths;
    const Place *folder; /* that is being listed, if patches have a say in it; otherwise NULL */
    VfsStatus failure;   /* to find out what they say */
} ListTurn;

/* False if the path has nothing to do with that member. */
static inline bool place_find(Overlay *overlay, const Member *member, uint32_t rank,
                              const char *path, Place *out)
{
    *out = (Place){member, rank, false, &member->layer->public, path, overlay, NULL};
    if (member->at[0] == '\0')
        return true;
    if (vfs_path_inside(path, member->at)) {
        out->path = vfs_path_inside(path, member->mount->at);
        return true;
    }
    out->layer = NULL;
    out->path = vfs_path_inside(member->at, path);
    return out->path != NULL;
}

/* Whether other members may have a say in what this one has. */
static inline bool may_have_family(const Place *place)
{
    return place->member->has_lineage && place->overlay && place->overlay->has_patches;
}

/* Takes VFS_KIND_DELETED or KIND_REPLACING. */
static inline const char *marker_suffix(VfsKind kind)
{
    return kind == VFS_KIND_DELETED ? VFS_MARKER_SUFFIX : VFS_REPLACE_SUFFIX;
}

/* family.c. Paths are those of the place's layer, which the whole family shares. */
INTERNAL VfsStatus family_of(const Place *place, uint32_t *out);
INTERNAL VfsStatus family_find(const Place *place, const char *path, FamilyEntry *out);
/* VFS_ERROR_NOT_FOUND if what the place's member has at `path` is no part of the version. */
INTERNAL VfsStatus family_check_current(const Place *place, const char *path);
/* Whether the version has this marker for `path`, and it has an effect. `entry` is `path`'s. */
INTERNAL VfsStatus family_heeds_marker(const Place *place, const char *path, VfsKind marker,
                                       const FamilyEntry *entry, bool *out);

static inline bool family_entry_has(const FamilyEntry *entry, uint32_t rank)
{
    return entry->kind && entry->first_rank <= rank && rank <= entry->last_rank;
}

/* place.c */
INTERNAL VfsStatus place_stat(const Place *place, VfsStatDetail detail, VfsStat *out);
INTERNAL VfsStatus place_stat_stored(const Place *place, void *stat); /* for Search.visit */
INTERNAL VfsStatus place_examine(const Place *place, Presence *out);
INTERNAL VfsStatus place_cover(const Place *place, Cover *out);
/* Visits all that a member has, hidden or not, by its paths in the tree. `from` is one of those.
 * A marker, and a patch's deletion of one, comes as the path that it acts on, with VFS_KIND_DELETED
 * or KIND_REPLACING. */
INTERNAL VfsStatus member_walk(const Member *member, const char *from, VfsWalkFunction *visit,
                               void *context);

/* candidates.c: ends at the first result other than VFS_ERROR_NOT_FOUND. */
INTERNAL VfsStatus query_run(Query *query);

/* search.c */
/* Visits the places that may have `path`, from the top. */
INTERNAL VfsStatus overlay_search(Overlay *overlay, const char *path, Search *search);
/* The same in the overlay that a layer has now. */
INTERNAL VfsStatus search_layer(const Layer *layer, const char *path, Search *search);

/* merge.c */
/* What an entry of this kind is to an overlay. For a marker, takes the suffix off `*bytes`, which
 * is the length of its name or path. */
INTERNAL VfsKind marker_kind(const char *name, size_t *bytes, VfsKind kind);
/* From now on, what is added to `list` is of this turn, which must last as long as that. */
INTERNAL void merge_begin_turn(VfsListBuilder *list, ListTurn *turn);
INTERNAL uint32_t cut_rank_of(uint32_t rank);

/* clear_folder.c */
typedef struct ClearFolder {
    uint64_t family_serial;
    size_t subtree_bytes;          /* of the member that was asked */
    char path[VFS_MAX_PATH_BYTES]; /* neither this folder nor one above it hides anything */
} ClearFolder;
/* Gives it to this thread alone; or NULL, which the other two take, if none is kept. */
INTERNAL ClearFolder *clear_folder_borrow(const Place *place);
/* The length of the longest folder that it has in common with the place's path, or 0. */
INTERNAL size_t clear_folder_shared_bytes(const ClearFolder *folder, const Place *place);
/* Makes it the start of the place's path, for the next lookup. */
INTERNAL void clear_folder_return(ClearFolder *folder, const Place *place, size_t clear_bytes);

/* name_index.c */
/* What it costs to put the member in an index; 0 if that would gain nothing. */
INTERNAL size_t member_indexable_names(const Member *member);
/* An index of what lies in and under a folder now, for a call that would otherwise ask many mounted
 * folders about many paths there. NULL if there are few, or no memory. The caller frees it. */
INTERNAL NameIndex *overlay_snapshot(Overlay *overlay, const char *folder);

static inline bool is_second_path(const char *problem)
{
    return problem && strcmp(problem, VFS_SECOND_PATH) == 0;
}

#endif
