/* Mounts, and what they have opened. */
#ifndef VFS_TREE_MOUNT_H
#define VFS_TREE_MOUNT_H

#include "../paths.h"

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

static inline size_t base_count(const Layer *layer)
{
    return layer->archive ? layer->archive->public.base_count : 0;
}

/* NULL for a folder. */
static inline const VfsLayer *archive_in(const Match *match)
{
    return match->layer->archive ? &match->layer->archive->public : NULL;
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

#endif
