/* The tree: mounts, the overlay that searches them, and how a source becomes layers.
 *
 *   mount    what was asked for: a source, a place and a priority
 *   supply   the layers that a mount's source gave at one time
 *   overlay  all the supplies at one time, and their members in the order of search
 *
 * None of them changes once it is in use. Mounting makes a new overlay, and searches under way
 * keep the old. */
#ifndef VFS_CORE_TREE_H
#define VFS_CORE_TREE_H

#include "base/path.h"
#include "stack/listing.h"

struct VfsMount {
    atomic_size_t references;
    uint64_t serial; /* a later mount has a higher one */
    int priority;
    bool writable;
    bool allows_unsigned;
    bool has_independent_patches;
    char *source;      /* as typed */
    char *devices;     /* NULL to probe */
    char *at;          /* normalised */
    PathList subtrees; /* the paths of the tree that it is limited to, if it is */
};

typedef struct Supply {
    atomic_size_t references;
    VfsMount *mount;
    Layer *source;     /* the layer in which these... */
    PathList patterns; /* ...name or match what was opened */
    Layer **layers;    /* one for each match, lowest first */
    size_t layer_count;
    size_t layer_capacity;
} Supply;

/* A layer, or one subtree of it. */
typedef struct Member {
    const VfsMount *mount;
    Layer *layer;
    const char *at; /* the mount point, or the subtree */
} Member;

/* As a path in its layer: "" for the whole of it. */
static inline const char *member_subtree(const Member *member)
{
    return path_inside(member->at, member->mount->at);
}

typedef struct Overlay {
    uint64_t serial;
    Supply **supplies; /* highest first, as are the members */
    size_t supply_count;
    Member *members;
    size_t member_count;
    uint32_t *loose_ranks; /* of the members that are not archives, and so can change */
    size_t loose_count;

    size_t indexable_names; /* see name_index.c */
    atomic_size_t questions;
    _Atomic(struct NameIndex *) index;

    /* These outlast the rest: see `overlay_acquire`. */
    atomic_size_t references;
    struct Overlay *next_spare;
} Overlay;

/* A loose folder would cost system calls to ask, and a patch has only parts of its folders. */
static inline bool member_may_replace(const Member *member)
{
    const Layer *archive = member->layer->archive;
    return archive && archive->public.base_count == 0;
}

/* Where a path lands in one member: at `path` in `layer`, or else in a folder that exists only
 * because the member is under it. Then `layer` is NULL and `path` leads on to the member. */
typedef struct Place {
    const Member *member;
    uint32_t rank; /* the member's position */
    VfsLayer *layer;
    const char *path;
} Place;

/* Returns VFS_ERROR_NOT_FOUND to go on to the next place. */
typedef VfsStatus Visit(const Place *place, void *context);

/* What one member has at one path. */
typedef struct Presence {
    VfsKind kind;     /* 0 for nothing, and VFS_KIND_DELETED for a deletion or a marker file */
    bool hides_lower; /* as all do but a folder that merges */
} Presence;

/* What a member has at a path or above it that hides the path in lower layers. */
typedef struct Cover {
    VfsKind kind; /* 0 if there is none */
    size_t path_bytes;
} Cover;

typedef struct Search {
    Visit *visit;
    void *context;
    bool sees_hidden; /* goes on past a cover */
    Place last;       /* where it ended; a rank past the members if nothing ended it */
    Cover cover;      /* if one ended it, in `last.path` */
} Search;

/* A [mount] of vfs.conf. */
typedef struct MountSection {
    struct MountSection *next;
    int line;
    int source_line;
    int devices_line;
    char *name;
    char *source;
    char *devices;
    char *at;
    char *only;
    int priority;
    bool writable;
    bool allows_unsigned;
    bool has_independent_patches;
    uint64_t serial;
    bool mounted;
    bool matched_nothing;
} MountSection;

typedef struct SourceRequest {
    const char *location;
    const char *base;    /* what a relative host path starts from; NULL for the current folder */
    const char *devices; /* NULL to probe */
    Layer *bottom;       /* if set, the source, and `devices` only what is above it */
    bool is_literal;     /* no wildcards */
    bool may_be_empty;   /* a pattern that matches nothing is no failure */
    /* When opening again: the layers to keep if their files are as they were, and not among the
     * names that were seen to change. A source that has gone is then no failure. */
    const Supply *previous;
    const PathList *touched; /* sorted */
} SourceRequest;

/* overlay_read.c and overlay_write.c: the device. */
extern const VfsFileDevice overlay_device;
VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out);
uint64_t overlay_folder_version(const Overlay *overlay, const char *path);
/* Adds one member's names in a folder. */
VfsStatus place_list(const Place *place, VfsListBuilder *out);
VfsStatus overlay_open_for_writing(VfsHandle *file, const char *path);
VfsStatus overlay_make_folder(VfsLayer *layer, const char *path);
VfsStatus overlay_remove(VfsLayer *layer, const char *path);
VfsStatus overlay_rename(VfsLayer *layer, const char *from, const char *to);

static inline bool layer_is_overlay(const Layer *layer)
{
    return layer->table->stat == overlay_stat;
}

/* The overlay or the source that a stack's paths lead to, through its filters. */
static inline Layer *layer_bottom(Layer *layer)
{
    while (layer->public.below && !layer_is_overlay(layer))
        layer = layer_of(layer->public.below);
    return layer;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

/* overlay.c */
VfsMount *mount_new(Vfs *vfs, const char *source, const char *at);
void mount_release(Vfs *vfs, VfsMount *mount);
Supply *supply_new(Vfs *vfs, VfsMount *mount);
/* Owns `layer`, whatever the result. */
VfsStatus supply_add(Vfs *vfs, Supply *supply, Layer *layer);
void supply_release(Vfs *vfs, Supply *supply);
/* An empty one. NULL when out of memory. */
Overlay *overlay_new(Vfs *vfs, size_t supply_room, size_t member_room);
/* In both, `layer` is an overlay's layer, or NULL for the tree. */
Overlay *overlay_acquire(Vfs *vfs, Layer *layer);
/* Adds a mount's supply, replaces it, or with NULL `supply` removes it. */
VfsStatus overlay_change(Vfs *vfs, Layer *layer, const VfsMount *mount, Supply *supply);
void overlay_release(Vfs *vfs, Overlay *overlay);
void overlays_destroy(Vfs *vfs); /* once all are released */
/* Makes a layer that is not started the overlay of `supply`, and starts it. */
VfsStatus overlay_start(Layer *layer, Supply *supply);

/* search.c */
/* False if the path has nothing to do with that member. */
bool place_find(const Overlay *overlay, size_t rank, const char *path, Place *out);
VfsStatus place_stat(const Place *place, VfsStatDetail detail, VfsStat *out);
VfsStatus place_examine(const Place *place, Presence *out);
VfsStatus place_cover(const Place *place, Cover *out);
/* Visits the places that may have `path`, from the top. */
VfsStatus overlay_search(Vfs *vfs, Overlay *overlay, const char *path, Search *search);
/* Visits all that a member has, hidden or not, by its paths in the tree. `from` is one of those.
 * A marker comes as the path that it acts on, with VFS_KIND_DELETED or KIND_REPLACING. */
VfsStatus member_walk(const Member *member, const char *from, VfsWalkFunction *visit,
                      void *context);

/* name_index.c */
#define MAX_INDEXED_MEMBERS 16384
typedef struct Candidates {
    uint64_t bits[MAX_INDEXED_MEMBERS / 64];
} Candidates;
void name_index_plan(Overlay *overlay);
/* Sets a bit for each member that may have or cover `path`. False if that is not known. */
bool name_index_select(Vfs *vfs, Overlay *overlay, const char *path, Candidates *out);

/* suppliers.c: gives what a path stands for at `layer_bottom`, after the filters that change names.
 */
VfsStatus layer_translate(Layer *layer, const char *path, VfsPathFunction *found, void *context);

/* survey.c */
extern const VfsSurvey survey_functions;

/* patches.c */
VfsStatus patches_order(Supply *supply);
/* Fails if the layers from `first` on, which one pattern matched, hold two versions of one game. */
VfsStatus patches_check_versions(const Supply *supply, size_t first);
/* Gives the patches of `added` their bases, and checks those that `replaced` served. */
VfsStatus patches_link(const Overlay *overlay, const Supply *added, const Supply *replaced);

/* mount.c */
/* Both need `build_lock`, and do nothing the second time. */
VfsStatus mount_section(Vfs *vfs, MountSection *section);
VfsStatus mount_all_sections(Vfs *vfs);
/* The section to open after `section`, or first if that is NULL. */
MountSection *mount_next_section(const Vfs *vfs, const MountSection *section);
VfsStatus mount_add(Vfs *vfs, SourceRequest *request, const VfsMountOptions *options,
                    VfsMount **out);
/* Opens a supply's source again, in the overlay of `layer`. */
VfsStatus mount_refresh(Layer *layer, const Supply *supply, const PathList *touched);
void mounts_destroy(Vfs *vfs);

/* glob.c: gives what `pattern` names or matches in `layer`, in natural order. A missing file is
 * VFS_ERROR_NOT_FOUND; a pattern that matches nothing only adds nothing. */
VfsStatus glob_sources(Layer *layer, const char *pattern, PathList *out);

/* source.c */
VfsStatus source_open(Vfs *vfs, const SourceRequest *request, Supply *into);
uint64_t source_fingerprint(const char *path, const VfsStat *stat);
/* The layer of `request->previous` that still stands for this file, retained; or NULL. */
Layer *source_find_kept(const SourceRequest *request, const Supply *into, const char *path,
                        const VfsStat *stat);
/* Opens the file `source` and makes, but does not start, the layer that would read it. */
VfsStatus source_find_archive(Vfs *vfs, const char *devices, const char *source, Layer **archive,
                              VfsHandle **container);
VfsStatus source_open_location(const VfsHost *host, const char *devices, const char *location,
                               VfsLayer **out);

/* probe.c: stacks the filters that a file's content asks for on `*below`, until it asks for an
 * archive. Free both outputs whatever the result. */
VfsStatus probe_archive(Vfs *vfs, const char *path, Layer **below, Layer **archive,
                        VfsHandle **container);

/* Fails if a device demands that all content comes through it, and that of `top` does not. */
VfsStatus probe_check_trust(const Layer *top, const VfsHandle *container);

/* archives.c: opens what the `archives` option of `model` matches below it. */
VfsStatus archives_open(Layer *model, const SourceRequest *request, Supply *into);
VfsStatus archives_start(Layer *layer, const char *patterns);

/* unmounted.c: a supply with a layer for each source. Release it whatever the result. */
VfsStatus source_open_each(Vfs *vfs, const char *devices, const char *const *sources, size_t count,
                           bool allows_unsigned, Supply **out);
/* VfsHost has the contracts of these two. */
VfsStatus source_open_tree(const VfsHost *host, const char *devices, const char *source,
                           VfsLayer **out);
VfsStatus source_open_overlay(const VfsHost *host, const char *devices, const char *const *sources,
                              size_t count, VfsLayer **archives, VfsLayer **out);

#endif
