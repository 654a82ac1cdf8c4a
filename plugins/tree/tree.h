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

typedef struct Overlay Overlay;

/* Changed under the Vfs's `build_lock`, and read through `overlay_acquire`. */
typedef _Atomic(Overlay *) OverlaySlot;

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
    Overlay *spare_overlays;
    VfsWatch *watches;
} Tree;

/* Numbers mounts, matches and overlays, whose addresses may be used again. */
static inline uint64_t next_serial(Tree *tree)
{
    return atomic_fetch_add(&tree->last_serial, 1) + 1;
}

/* tree.c */
INTERNAL const BuiltIn *tree_built_in(void);
INTERNAL Tree *tree_of(const Vfs *vfs);

/* container_copy.c: ArchiveHooks has the contract. */
INTERNAL VfsStatus container_copy(const Layer *archive, VfsHandle **container);

/* offers.c */
INTERNAL VfsStatus offer_find(const VfsHost *host, const char *usual, const char *name,
                              uint32_t version, VfsExtension *out);

/* watch/watch_stacks.c */
INTERNAL const struct VfsWatchTable *stack_watch_table(void);

#endif
