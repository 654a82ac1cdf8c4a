/* An overlay and its members: holding one, making the next, and finding members in it. */
#ifndef VFS_TREE_OVERLAY_H
#define VFS_TREE_OVERLAY_H

#include "../mounts/mount.h"

typedef struct Roster Roster;
typedef struct NameIndex NameIndex;

/* The state of a layer of the device "tree", or of one that it stands in for, as in "pak:disk". */
typedef struct OverlayLayer {
    OverlaySlot *slot; /* the tree's, or `own` */
    OverlaySlot own;
} OverlayLayer;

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

struct Overlay {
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
    Overlay *next_spare;
};

typedef VfsStatus MemberFunction(void *context, const Member *member);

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

/* Negative if `member` is searched first. */
static inline int compare_members(const Member *member, const Member *other)
{
    if (member->order.serial != other->order.serial)
        return is_above(member->order, other->order) ? -1 : 1;
    return (member->position > other->position) - (member->position < other->position);
}

/* As a path in its layer: "" for the whole of it. */
static inline const char *member_subtree(const Member *member)
{
    return vfs_path_inside(member->at, member->mount->at);
}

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

#endif
