/* The tree: mounts, and the overlay that searches them.
 *
 *   mount      what was asked for: a source, a place and a priority
 *   match      one folder or archive that the source named or matched, opened as a stack
 *   match set  the matches that a mount gave at one time
 *   member     a match, or one subtree of it that the mount is limited to
 *   overlay    all the members at one time, in the order of search
 *   rank       how many members a search passes before it reaches one
 *   family     the members that add up to one version: patches and their bases
 *
 * None of them changes once it is in use. Mounting makes a new overlay, and searches under way
 * keep the old. */
#ifndef VFS_TREE_H
#define VFS_TREE_H

#include "builtin.h"
#include "vfs_hash.h"
#include "vfs_lineage.h"
#include "vfs_table.h"

#define TREE_NAME "tree"
#define SKIP_FORMAT "skipped %s: %s" /* the path and the reason */

/* Stands for a VFS_REPLACE_SUFFIX marker. A finished listing has it only as a `cut_rank`. */
#define KIND_REPLACING ((VfsKind)(VFS_KIND_UNUSABLE + 1))
/* The same in a family, whose folder may lie in other members. It has the rank of the lowest. */
#define KIND_REPLACING_FAMILY ((VfsKind)(VFS_KIND_UNUSABLE + 2))

typedef struct Roster Roster;
typedef struct NameIndex NameIndex;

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
    VfsMap mounts; /* of `current`, by address: vfs_unmount may be given one that has gone */
    ConfigSection config;
    struct MountSection *sections; /* in the order of the file */
    struct MountSection *last_section;
    struct MountSection *lowest_section;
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
    bool ignores_case;
    bool is_one_version; /* all its matches are one family, and its markers are plain files */
    int source_line;     /* 0 if it was made from code */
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
    atomic_int folder_support;        /* see place.c */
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

#define MOST_NOTED_ENDINGS 8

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
    uint64_t endings[MOST_NOTED_ENDINGS]; /* hashes of those of its archives' names */
    size_t ending_count;                  /* may be more than there is room for */
    Match *baseless; /* the patch for which `patches_link` has just failed, if it is one of these */
    struct Member *members; /* highest first */
    size_t member_count;
} MatchSet;

/* A set with no match has one member, with none, to stand for it in the overlay. */
typedef struct Member {
    const VfsMount *mount;
    Match *match;
    Layer *layer;     /* the match's, kept here to spare each lookup a cache miss */
    const char *at;   /* the mount point, or the subtree */
    bool has_lineage; /* it is an archive that can be a patch or a base */
    MatchSet *set;
    MountOrder order; /* the mount's */
    size_t position;  /* in the set */
    size_t indexable_names;
    uint64_t joined; /* the first overlay's `counts.joined` that counted it */
} Member;

/* What the members of an overlay can be counted and found by. */
typedef enum Trait {
    TRAIT_SEARCHED, /* it has a match, which no other replaces; so have the next four */
    TRAIT_LOOSE,    /* it is no archive, and so can change */
    TRAIT_WRITABLE,
    TRAIT_PAK, /* it has a lineage */
    TRAIT_PATCH,
    TRAIT_HEADS_SET,
    TRAIT_HAS_STRAYS, /* it heads a set that has skipped what may yet prove to be a patch */
    TRAIT_COUNT
} Trait;

typedef struct Overlay {
    uint64_t serial;
    Roster *roster;
    Roster *ids;         /* see ids.c */
    size_t member_count; /* of those that are searched */
    const Member *lowest;
    bool has_patches;
    VfsLayerCounts counts;        /* of the members of this overlay and of those before it */
    uint64_t stale_count;         /* rises whenever a match gets `has_stale_base` */
    _Atomic(uint32_t *) families; /* see family.c */

    /* These outlast the rest: see `overlay_acquire`. */
    atomic_size_t references;
    Tree *tree;
    struct Overlay *next_spare;
} Overlay;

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

/* Where a change to a place is made. */
typedef struct Target {
    VfsLayer *layer; /* of a writable mount; NULL if there is none */
    char path[VFS_MAX_PATH_BYTES];
} Target;

/* Returns VFS_ERROR_NOT_FOUND to go on to the next place. */
typedef VfsStatus Visit(const Place *place, void *context);

typedef VfsStatus MemberFunction(void *context, const Member *member);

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

/* The parts that ids play for an archive. */
typedef enum IdRole {
    ID_ANSWERED_TO,
    ID_NEEDED, /* those of its bases in their order, then the other one of the first */
    ID_REPLACED,
    ID_ROLE_COUNT
} IdRole;

/* A search for the members that share an id with one, and its place in the tree. */
typedef struct Relatives {
    const Overlay *overlay;
    const Member *member;
    IdRole own_role;
    IdRole their_role;
    size_t id_number;
    const Member *found; /* it may come once for each id, and may be passed over in the overlay */
} Relatives;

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

static inline uint64_t hash_of_mount(const VfsMount *mount)
{
    return vfs_hash_mix(0, (uintptr_t)mount);
}

/* Negative if `member` is searched first. */
static inline int compare_members(const Member *member, const Member *other)
{
    if (member->order.serial != other->order.serial)
        return is_above(member->order, other->order) ? -1 : 1;
    return (member->position > other->position) - (member->position < other->position);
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
    return vfs_path_inside(member->at, member->mount->at);
}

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

static inline bool is_plain_ascii(const char *text)
{
    while (*text > 0 && *text < INT8_MAX)
        text++;
    return *text == '\0';
}

/* tree.c */
INTERNAL const BuiltIn *tree_built_in(void);
INTERNAL Tree *tree_of(const Vfs *vfs);

/* overlay_read.c and overlay_write.c: the device. */
INTERNAL const VfsFileDevice *overlay_device(void);
INTERNAL VfsStatus overlay_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                                VfsStat *out);
/* `snapshot` may be NULL. */
INTERNAL VfsStatus overlay_list_folder(Overlay *overlay, const NameIndex *snapshot,
                                       const char *path, VfsListBuilder *out);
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
INTERNAL void mount_warn(const Overlay *overlay, const MatchSet *set, Report *report);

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
/* Keeps `endings` true for a match that joins the set. */
INTERNAL void stray_note_ending(MatchSet *set, const Match *match);
/* Whether it has skipped a file that a lower mount could show to be named like a patch. */
INTERNAL bool set_has_strays(const MatchSet *set);
/* Whether the name ends as archives usually do, or as one in the set does. */
INTERNAL bool stray_has_archive_name(const MatchSet *set, const char *path);
/* Fails if a mount has skipped a file that is named like an archive in a lower one, and so may be a
 * patch of it. Either mount may be the one that is `added`. */
INTERNAL VfsStatus strays_check_overlay(const Overlay *overlay, const MatchSet *added);

/* subfolder.c */
/* Does what the mount's `ignores_case` and `from` ask, and moves the caller's reference up if that
 * adds layers. */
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
INTERNAL Overlay *overlay_new(Tree *tree);
INTERNAL OverlaySlot *overlay_slot(const Layer *layer);
INTERNAL Overlay *overlay_acquire(const Layer *layer);
INTERNAL Overlay *overlay_acquire_from(OverlaySlot *slot);
INTERNAL void overlay_release(Overlay *overlay); /* takes NULL */
INTERNAL void overlays_destroy(Tree *tree);      /* once all are released */

/* overlay_change.c */
/* Adds a mount's matches, replaces them, or with NULL `set` removes them. */
INTERNAL VfsStatus overlay_change(Tree *tree, OverlaySlot *slot, const VfsMount *mount,
                                  MatchSet *set);
/* Needs `build_lock`. It does not read `*mount`. */
INTERNAL VfsStatus tree_check_has_mount(const Tree *tree, const VfsMount *mount);
/* For an overlay that is not in use yet. */
INTERNAL VfsStatus overlay_put(Overlay *draft, const Member *member, bool is_passed_over);

/* roster.c: an overlay's members that have a trait, from the top. */
INTERNAL size_t overlay_count(const Overlay *overlay, Trait trait);
INTERNAL const Member *overlay_member(const Overlay *overlay, Trait trait, size_t number);
/* NULL starts, and ends. */
INTERNAL const Member *overlay_next(const Overlay *overlay, Trait trait, const Member *after);
/* Takes time for what differs, and not for what the two share. `other` may be NULL. */
INTERNAL VfsStatus overlay_each_not_in(const Overlay *overlay, const Overlay *other, Trait trait,
                                       MemberFunction *visit, void *context);
INTERNAL bool overlay_searches(const Overlay *overlay, const Member *member);
INTERNAL uint32_t overlay_rank_of(const Overlay *overlay, const Member *member);
INTERNAL MatchSet *overlay_set_of(const Overlay *overlay, const VfsMount *mount); /* or NULL */

/* ids.c */
/* NULL past the last. Some may be all zeroes. */
INTERNAL const VfsContentId *archive_id(const VfsLayer *archive, IdRole role, size_t number);
/* For a set that is in the draft's roster by now. */
INTERNAL VfsStatus ids_add(Overlay *draft, const MatchSet *set);
INTERNAL VfsStatus ids_remove(Overlay *draft, const MatchSet *set);
INTERNAL Relatives relatives_of(const Overlay *overlay, const Member *member, IdRole own_role,
                                IdRole their_role);
INTERNAL bool relatives_next(Relatives *search);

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

/* target.c */
/* Whether two places are one name in one stored folder. */
INTERNAL bool places_are_same(const Place *place, const Place *other);
/* `path` is the one in the overlay that has led to `place`. */
INTERNAL VfsStatus place_target(const char *path, const Place *place, Target *out);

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

/* locate.c */
/* Gives what a path stands for at `layer_bottom`, after the filters that change names. */
INTERNAL VfsStatus layer_translate(Layer *layer, const char *path, VfsPathFunction *found,
                                   void *context);
/* As `vfs_path_inside`, but takes any spelling of the folder if the layer ignores case. */
INTERNAL const char *layer_path_inside(const Layer *layer, const char *path, const char *folder);
INTERNAL VfsStatus layer_locate(Layer *layer, const char *path, StoredExtent *out);
/* For one who only sorts. Zeroes after a failure. */
INTERNAL VfsStatus layer_position(Layer *layer, const char *path, VfsPosition *out);

/* survey.c */
INTERNAL const VfsSurvey *survey_functions(void);
/* Once the sets are out of the draft and in it. Either may be NULL. */
INTERNAL void survey_count_change(Overlay *draft, const MatchSet *removed, const MatchSet *added);

/* patch_order.c */
INTERNAL VfsStatus patches_order(MatchSet *set);
/* Fails if the matches from `first` on, which are of one pattern, hold two versions of one game. */
INTERNAL VfsStatus patches_check_versions(MatchSet *set, size_t first);

/* patches.c */
/* Gives the patches of `added` their bases, and checks those whose bases differ from `old`'s. */
INTERNAL VfsStatus patches_link(Overlay *draft, const Overlay *old, MatchSet *added);
/* Gives bases to the patches that an archive which has gone from `old` had replaced. */
INTERNAL void patches_link_uncovered(Overlay *draft, const Overlay *old);

/* replaced.c */
INTERNAL bool replaces_others(const Match *match);
/* Names, for people, the archive for whose sake the member is passed over. */
INTERNAL const char *replacer_of(const Overlay *overlay, const Member *member);
/* Settles which archives are passed over, now that a set has come or gone. */
INTERNAL VfsStatus pass_over_replaced(Overlay *draft, const MatchSet *changed);

/* walk.c: visits entries of every kind, but enters only folders that are shown or are second paths.
 * Its own failures name the folder. */
typedef VfsStatus EntryFunction(void *context, const char *path, const VfsEntry *entry);
INTERNAL VfsStatus listing_walk(VfsLayer *layer, const char *path, EntryFunction *visit,
                                void *context);

/* A layer as one call sees it that asks about many paths. Set the layer, and leave the rest zeroes.
 */
typedef struct LayerView {
    VfsLayer *layer;
    Overlay *overlay;    /* that the layer had, if it is one */
    NameIndex *snapshot; /* of that, if it has many folders */
} LayerView;

/* From now on it may be asked only about what lies under the folder. Does nothing a second time. */
INTERNAL void view_take_snapshot(LayerView *view, const char *folder);
INTERNAL VfsStatus view_find_kind(const LayerView *view, const char *path, VfsKind *out);
INTERNAL VfsStatus view_list(const LayerView *view, const char *path, VfsListing *out);
/* The same as `listing_walk`. */
INTERNAL VfsStatus view_walk(const LayerView *view, const char *path, EntryFunction *visit,
                             void *context);
INTERNAL void view_end(LayerView *view);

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
