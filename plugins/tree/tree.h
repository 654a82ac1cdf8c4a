/* The tree: mounts, and the overlay that searches them.
 *
 *   mount      what was asked for: a source, a place and a priority
 *   match      one folder or archive that the source named or matched, opened as a stack
 *   match set  the matches that a mount gave at one time
 *   member     a match, or one subtree of it that the mount is limited to
 *   overlay    all the match sets at one time, and their members in the order of search
 *
 * None of them changes once it is in use. Mounting makes a new overlay, and searches under way
 * keep the old. */
#ifndef VFS_TREE_H
#define VFS_TREE_H

#include "builtin.h"
#include "vfs_hash.h"
#include "vfs_lineage.h"

#define TREE_NAME "tree"
#define SKIP_FORMAT "skipped %s: %s" /* the path and the reason */

/* Stands for a VFS_REPLACE_SUFFIX marker. A finished listing has it only as a `cut_rank`. */
#define KIND_REPLACING ((VfsKind)(VFS_KIND_UNUSABLE + 1))

typedef struct PathList {
    char **paths;
    size_t count;
    size_t capacity;
} PathList;

/* Changed under the Vfs's `build_lock`, and read through `overlay_acquire`. */
typedef _Atomic(struct Overlay *) OverlaySlot;

/* What this built-in keeps for each Vfs. */
typedef struct Tree {
    Vfs *vfs;
    _Atomic uint64_t last_serial;
    OverlaySlot current;

    /* Under `build_lock`. */
    ConfigSection config;
    struct MountSection *sections;
    bool is_mounting_section;
    bool is_checking; /* vfs_check reports what is skipped, so the log need not */
    bool sections_are_mounted;

    OsMutex lock; /* guards the rest */
    struct Overlay *spare_overlays;
    VfsWatch *watches;
} Tree;

/* The state of a layer of the device "tree", or of one that it stands in for, as in "pak:disk". */
typedef struct OverlayLayer {
    OverlaySlot *slot; /* the tree's, or `own` */
    OverlaySlot own;
} OverlayLayer;

typedef struct MountOrder {
    int priority;
    uint64_t serial; /* a later mount has a higher one */
} MountOrder;

struct VfsMount {
    atomic_size_t references;
    MountOrder order;
    bool writable;
    bool allows_unsigned;
    bool has_independent_patches;
    bool is_optional;
    bool follows_links;
    char *source;        /* as typed */
    char *from;          /* as typed, or NULL */
    PathList exceptions; /* patterns for the ends of paths */
    char *devices;       /* NULL to probe */
    char *at;            /* normalised */
    PathList subtrees;   /* the paths of the tree that it is limited to, if it is */
};

typedef struct Match {
    atomic_size_t references;
    Layer *layer;
    uint64_t serial;
    uint64_t fingerprint;             /* of the file or folder, to tell whether it has changed */
    atomic_bool has_stale_base;       /* a patch holds a base that another copy has replaced */
    atomic_int folder_support;        /* see search.c */
    _Atomic(struct MatchKeys *) keys; /* see name_index.c */
    _Atomic(struct ClearFolder *) clear_folder;
    char origin[]; /* the archive or the folder, for people */
} Match;

/* A source or a match that was left out. */
typedef struct Skip {
    struct Skip *next;
    VfsStatus status; /* VFS_OK if its name ruled it out */
    const char *reason;
    char path[];
} Skip;

typedef struct MatchSet {
    atomic_size_t references;
    VfsMount *mount;
    Layer *source;     /* the layer in which these... */
    PathList patterns; /* ...name or match what was opened */
    Match **matches;   /* lowest first */
    size_t count;
    size_t capacity;
    Skip *skips;
    Skip *last_skip;
    Match *baseless; /* the patch for which `patches_link` has just failed, if it is one of these */
} MatchSet;

typedef struct Member {
    const VfsMount *mount;
    Match *match;
    Layer *layer;   /* the match's, kept here to spare each lookup a cache miss */
    const char *at; /* the mount point, or the subtree */
} Member;

typedef struct Overlay {
    uint64_t serial;
    MatchSet **sets; /* highest first, as are the members */
    size_t set_count;
    Member *members;
    size_t member_count;
    uint32_t *loose_ranks; /* of the members that are not archives, and so can change */
    size_t loose_count;

    size_t indexable_names; /* see name_index.c */
    atomic_size_t questions;
    _Atomic(struct NameIndex *) index;

    /* These outlast the rest: see `overlay_acquire`. */
    atomic_size_t references;
    Tree *tree;
    struct Overlay *next_spare;
} Overlay;

/* Where a path lands in one member: at `path` in `layer`, or else in a folder that exists only
 * because the member is under it. Then `layer` is NULL and `path` leads on to the member. */
typedef struct Place {
    const Member *member;
    uint32_t rank; /* the member's position */
    VfsLayer *layer;
    const char *path;
} Place;

/* Where a change to a place is made. */
typedef struct Target {
    VfsLayer *layer; /* of a writable mount; NULL if there is none */
    char path[VFS_MAX_PATH_BYTES];
} Target;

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

/* How to open the matches of a mount. */
typedef struct MatchRequest {
    const char *location;
    const char *base;  /* what a relative host path starts from; NULL for the current folder */
    Layer *source;     /* if set, `location` is no pattern but the one file of this layer */
    bool may_be_empty; /* a pattern that matches nothing is no failure */
    /* When opening again: the matches to keep if their files are as they were, and not among the
     * names that were seen to change. A source that has gone is then no failure. */
    const MatchSet *previous;
    const PathList *touched; /* sorted */
} MatchRequest;

/* How one layer's names enter a listing that several share. */
typedef struct ListTurn {
    uint32_t rank;
    uint32_t number; /* differs for each layer, and rises */
    bool reads_markers;
    bool keeps_second_paths;
    const Place *folder; /* that is being listed; NULL if every marker is to count */
    VfsStatus failure;   /* to find out whether one does */
} ListTurn;

/* Numbers mounts, matches and overlays, whose addresses may be used again. */
static inline uint64_t next_serial(Tree *tree)
{
    return atomic_fetch_add(&tree->last_serial, 1) + 1;
}

static inline bool is_above(MountOrder order, MountOrder other)
{
    if (order.priority != other.priority)
        return order.priority > other.priority;
    return order.serial > other.serial;
}

static inline size_t base_count(const Layer *layer)
{
    return layer->archive ? layer->archive->public.base_count : 0;
}

/* NULL for a folder. */
static inline const VfsLayer *archive_in(const Match *match)
{
    return match->layer->archive ? &match->layer->archive->public : NULL;
}

/* As a path in its layer: "" for the whole of it. */
static inline const char *member_subtree(const Member *member)
{
    return path_inside(member->at, member->mount->at);
}

/* tree.c */
INTERNAL const BuiltIn *tree_built_in(void);
INTERNAL Tree *tree_of(const Vfs *vfs);

/* overlay_read.c and overlay_write.c: the device. */
INTERNAL const VfsFileDevice *overlay_device(void);
INTERNAL VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                                VfsStat *out);
INTERNAL uint64_t overlay_folder_version(const Overlay *overlay, const char *path);
/* Adds one member's names in a folder. */
INTERNAL VfsStatus place_list(const Place *place, VfsListBuilder *out);
INTERNAL VfsStatus overlay_open_for_writing(VfsHandle *file, const char *path);
INTERNAL VfsStatus overlay_make_folder(VfsLayer *layer, const char *path);
INTERNAL VfsStatus overlay_remove(VfsLayer *layer, const char *path);
INTERNAL VfsStatus overlay_rename(VfsLayer *layer, const char *from, const char *to);

static inline bool layer_is_overlay(const Layer *layer)
{
    return layer->table->stat == overlay_stat;
}

/* Of the archives that a device list or the packer has opened, and not of the mounts. */
static inline bool has_own_overlay(const Layer *layer)
{
    return layer->table == overlay_device();
}

/* The overlay or the source that a stack's paths lead to, through its filters. */
static inline Layer *layer_bottom(Layer *layer)
{
    while (layer->public.below && !layer_is_overlay(layer))
        layer = layer_below(layer);
    return layer;
}

/* mount.c */
/* Release `*out` whatever the result. */
INTERNAL VfsStatus mount_new(Tree *tree, const char *source, const VfsMountOptions *options,
                             VfsMount **out);
INTERNAL void mount_release(Vfs *vfs, VfsMount *mount);
/* Opens it and puts it in the tree. */
INTERNAL VfsStatus mount_open(Tree *tree, VfsMount *mount, const MatchRequest *request,
                              bool *is_empty);
/* Does all of a public call that mounts. */
INTERNAL VfsStatus mount_add(Vfs *vfs, const MatchRequest *request, const VfsMountOptions *options,
                             VfsMount **out);
/* mount_memory.c: a source for one mount alone. Its plugin's context starts as zeroes, and `stop`
 * frees it. The caller releases `*out`, also after a failure. */
INTERNAL VfsStatus source_start_private(Vfs *vfs, const VfsFileDevice *device, size_t context_bytes,
                                        void (*stop)(VfsPlugin *plugin), Layer **out);
/* Opens a set's source again, in the overlay of `layer`. */
INTERNAL VfsStatus mount_refresh(Layer *layer, const MatchSet *set, const PathList *touched);

/* mount_list.c: warns of what a set has skipped, and of its matches that supply nothing. */
INTERNAL void mount_warn(const Overlay *overlay, const MatchSet *set, Report *report, int line);

/* sections.c: the [mount] sections of vfs.conf. */
INTERNAL void sections_register(Tree *tree);
INTERNAL VfsStatus sections_mount_all(Tree *tree); /* does nothing the second time */
INTERNAL void sections_destroy(Tree *tree);

/* match.c. The first two give NULL when out of memory. */
INTERNAL Match *match_new(Layer *layer); /* owns `layer`, whatever the result */
INTERNAL MatchSet *match_set_new(Vfs *vfs, VfsMount *mount);
/* Owns `match`, and takes NULL as a failure to make it. */
INTERNAL VfsStatus match_set_add(Vfs *vfs, MatchSet *set, Match *match);
/* Notes that `path` is left out. NULL `reason` takes the message that goes with `status`. */
INTERNAL VfsStatus match_set_skip(Vfs *vfs, MatchSet *set, const char *path, VfsStatus status,
                                  const char *reason);
INTERNAL void match_release(Match *match);
INTERNAL void match_set_release(Vfs *vfs, MatchSet *set);

/* sources.c: each of these adds what a source names or matches to `into`. */
INTERNAL VfsStatus sources_open(Vfs *vfs, const MatchRequest *request, MatchSet *into);
/* The source is an `archives` option, whose files `model` is to read in the layer below it. */
INTERNAL VfsStatus sources_open_archives(Layer *model, const MatchRequest *request, MatchSet *into);

/* claims.c */
typedef struct Claim {
    Name source;
    char file[VFS_MAX_PATH_BYTES];
    const char *inner_path; /* what follows `file` in the path; NULL if nothing is claimed */
} Claim;
/* Whether paths at this location may be, or lead into, files that a source claims. */
INTERNAL bool claims_apply(const Location *location, bool names_devices);
/* For a path that is missing or cannot be mounted as it is: lets optional plugins have a say. */
INTERNAL VfsStatus claims_load_optional(const Location *location, const char *path,
                                        bool is_written);
INTERNAL VfsStatus claim_find(const Location *location, const char *path, Claim *out);
/* Gives the path's location in the source that claims it. End it whatever the result. */
INTERNAL VfsStatus claim_begin(const Claim *claim, const Location *outer, bool is_written,
                               Location *out);
/* `open_folder` for any location, also one inside a claimed file. Release `*out` after a failure
 * too. */
INTERNAL VfsStatus claim_open_folder(const Location *location, const char *path, bool checks_trust,
                                     Layer **out);

/* container_copy.c: ArchiveHooks has the contract. */
INTERNAL VfsStatus container_copy(const Layer *archive, VfsHandle **container);

/* offers.c */
INTERNAL VfsStatus offer_find(const VfsHost *host, const char *usual, const char *name,
                              uint32_t version, VfsExtension *out);

/* watch_stacks.c */
INTERNAL const struct VfsWatchTable *stack_watch_table(void);

/* strays.c */
/* Why a name alone rules a match out, or NULL. */
INTERNAL const char *stray_reason_by_name(const char *name, VfsKind kind);
/* Whether a browser is still downloading the file for which this empty one keeps the name. */
INTERNAL VfsStatus stray_awaits_download(Layer *source, const char *path, bool *out);
/* VFS_ERROR_DENIED for a folder that may not be read. */
INTERNAL VfsStatus stray_check_folder(Layer *source, const char *path);
/* A stray is no archive by its content, nor one that is wiped or whose plugin is not loaded. */
INTERNAL VfsStatus stray_check_content(Layer *source, const char *path, bool *is_stray);
/* Whether the name ends as archives usually do, or as one in the set does. */
INTERNAL bool stray_has_archive_name(const MatchSet *set, const char *path);
/* Fails if a mount has skipped a file that is named like an archive in a lower one, and so may be a
 * patch of it. Either mount may be the one that is `added`. */
INTERNAL VfsStatus strays_check_overlay(const Overlay *overlay, const MatchSet *added);

/* subfolder.c */
/* Does what the mount's `from` asks, and moves the caller's reference up if that adds a layer. */
INTERNAL VfsStatus subfolder_enter(const VfsMount *mount, bool is_pattern, Layer **top);
/* Shows one folder of `*top`, which nobody else holds yet, and moves the caller's reference up. */
INTERNAL VfsStatus subfolder_push(const char *path, Layer **top);
/* The folder of the layer below that this one shows; "" if `subfolder_enter` did not make it. */
INTERNAL const char *subfolder_of(const Layer *layer);

/* unmounted.c: overlays outside the tree. ArchiveHooks and VfsHost have the contracts. */
INTERNAL VfsStatus archives_start(Layer *layer);
INTERNAL VfsStatus stack_of_source(const VfsHost *host, const char *devices, const char *source,
                                   VfsLayer **out);
INTERNAL VfsStatus archive_of_source(const VfsHost *host, const char *devices, const char *source,
                                     bool checks_trust, VfsLayer **out);
INTERNAL VfsStatus each_match_of_source(const VfsHost *host, const char *source,
                                        VfsPathFunction *found, void *context);
INTERNAL VfsStatus overlay_of_sources(const VfsHost *host, const char *devices,
                                      const char *const *sources, size_t count, VfsLayer **archives,
                                      VfsLayer **out);
/* Opens a location as the folder or the archive that it is. */
INTERNAL VfsStatus open_either(Vfs *vfs, const char *devices, const char *typed, bool checks_trust,
                               Layer **out);

/* overlay.c */
/* An empty one. NULL when out of memory. */
INTERNAL Overlay *overlay_new(Tree *tree, size_t set_room, size_t member_room);
INTERNAL OverlaySlot *overlay_slot(const Layer *layer);
INTERNAL Overlay *overlay_acquire(const Layer *layer);
INTERNAL Overlay *overlay_acquire_from(OverlaySlot *slot);
INTERNAL void overlay_release(Overlay *overlay); /* takes NULL */
/* Adds a mount's matches, replaces them, or with NULL `set` removes them. */
INTERNAL VfsStatus overlay_change(Tree *tree, OverlaySlot *slot, const VfsMount *mount,
                                  MatchSet *set);
INTERNAL void overlays_destroy(Tree *tree); /* once all are released */

/* search.c */
/* False if the path has nothing to do with that member. */
INTERNAL bool place_find(const Overlay *overlay, size_t rank, const char *path, Place *out);
INTERNAL VfsStatus place_stat(const Place *place, VfsStatDetail detail, VfsStat *out);
INTERNAL VfsStatus place_examine(const Place *place, Presence *out);
INTERNAL VfsStatus place_cover(const Place *place, Cover *out);
/* Whether a VFS_REPLACE_SUFFIX marker beside this folder of the member has an effect. */
INTERNAL VfsStatus member_may_replace(const Member *member, const char *folder, bool *out);
/* Visits the places that may have `path`, from the top. */
INTERNAL VfsStatus overlay_search(Overlay *overlay, const char *path, Search *search);
/* The same in the overlay that a layer has now. */
INTERNAL VfsStatus search_layer(const Layer *layer, const char *path, Search search);
/* Visits all that a member has, hidden or not, by its paths in the tree. `from` is one of those.
 * A marker comes as the path that it acts on, with VFS_KIND_DELETED or KIND_REPLACING. */
INTERNAL VfsStatus member_walk(const Member *member, const char *from, VfsWalkFunction *visit,
                               void *context);

/* target.c */
/* Whether two places are one name in one stored folder. */
INTERNAL bool places_are_same(const Place *place, const Place *other);
/* `path` is the one in the overlay that has led to `place`. */
INTERNAL VfsStatus place_target(const Overlay *overlay, const char *path, const Place *place,
                                Target *out);

/* merge.c */
/* What an entry of this kind is to an overlay. For a marker, takes the suffix off `*bytes`, which
 * is the length of its name or path. */
INTERNAL VfsKind marker_kind(const char *name, size_t *bytes, VfsKind kind);
/* From now on, what is added to `list` is of this turn, which must last as long as that. */
INTERNAL void merge_begin_turn(VfsListBuilder *list, ListTurn *turn);
INTERNAL uint32_t cut_rank_of(uint32_t rank);

/* clear_folder.c */
typedef struct ClearFolder {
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
#define MAX_INDEXED_MEMBERS 16384
typedef struct Candidates {
    uint64_t bits[MAX_INDEXED_MEMBERS / 64];
} Candidates;
INTERNAL void name_index_plan(Overlay *overlay);
/* Sets a bit for each member that may have or cover `path`. False if that is not known. */
INTERNAL bool name_index_select(Overlay *overlay, const char *path, Candidates *out);

/* locate.c */
/* Gives what a path stands for at `layer_bottom`, after the filters that change names. */
INTERNAL VfsStatus layer_translate(Layer *layer, const char *path, VfsPathFunction *found,
                                   void *context);
INTERNAL VfsStatus layer_locate(Layer *layer, const char *path, StoredExtent *out);
/* For one who only sorts. Zeroes after a failure. */
INTERNAL VfsStatus layer_position(Layer *layer, const char *path, VfsPosition *out);

/* survey.c */
INTERNAL const VfsSurvey *survey_functions(void);

/* patch_order.c */
INTERNAL VfsStatus patches_order(MatchSet *set);
/* Fails if the matches from `first` on, which are of one pattern, hold two versions of one game. */
INTERNAL VfsStatus patches_check_versions(MatchSet *set, size_t first);

/* patches.c */
/* Gives the patches of `added` their bases, and checks those that `previous` served. */
INTERNAL VfsStatus patches_link(const Overlay *overlay, MatchSet *added, const MatchSet *previous);
/* Gives bases to the patches that an archive of `removed` had replaced. */
INTERNAL void patches_link_uncovered(const Overlay *overlay, const MatchSet *removed);

/* replaced.c */
INTERNAL bool replaces_others(const Match *match);
INTERNAL bool is_replaced_among(Match *const *matches, size_t count, const Match *match);
/* Whether their files appear at the same paths. */
INTERNAL bool share_place(const Member *member, const Member *other);
INTERNAL VfsStatus pass_over_replaced(Overlay *overlay);

/* walk.c: visits entries of every kind, but enters only folders that are shown or are second paths.
 * Its own failures name the folder. */
typedef VfsStatus EntryFunction(void *context, const char *path, const VfsEntry *entry);
INTERNAL VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit,
                                void *context);

static inline bool is_second_path(const char *problem)
{
    return problem && strcmp(problem, VFS_SECOND_PATH) == 0;
}

/* glob.c */
typedef struct GlobJudge {
    /* Is asked about each entry that a wildcard matches, also one that cannot be opened. Returns
     * VFS_ERROR_NOT_FOUND to leave it out. `takes_any_ending` if that name of the pattern ends in
     * a star. */
    VfsStatus (*admit)(void *context, const char *path, const VfsEntry *entry,
                       bool takes_any_ending);
    void *context;
} GlobJudge;
/* With a `judge` it finds sources: ASCII case is ignored, a name that exists as typed is no
 * pattern, `**` is `*`, and a wildcard passes over names that start with a dot. */
INTERNAL VfsStatus glob_find(Layer *layer, const char *pattern, const GlobJudge *judge,
                             VfsListing *out);

/* pattern.c */
INTERNAL bool pattern_has_wildcard(const char *pattern);
INTERNAL bool pattern_matches_name(const char *pattern, const char *name, bool ignore_case);
INTERNAL bool pattern_matches_path(const char *pattern, const char *path, bool ignore_case);

/* path_list.c */
INTERNAL VfsStatus path_list_add(Vfs *vfs, PathList *list, const char *folder, const char *name);
INTERNAL void path_list_sort(PathList *list); /* in natural order: "mod9" comes before "mod10" */
INTERNAL bool path_list_has(const PathList *sorted, const char *path);
INTERNAL void path_list_free(Vfs *vfs, PathList *list);

#endif
