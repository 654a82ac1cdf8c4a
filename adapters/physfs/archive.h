/* What archive.c and patches.c share. */
#ifndef VFS_PHYSFS_ARCHIVE_H
#define VFS_PHYSFS_ARCHIVE_H

#include "drop_in.h"

#include <limits.h>

#define FOLDER_BYTES 32
#define BASE_PRIORITY INT_MIN /* below any patch */

typedef struct Archive {
    /* In `own_folder`. NULL for what vfs.conf mounts, and for a patch. */
    VfsMount *mount;
    /* In another's folder: of a patch that has its bases, or of a base that is not its first. */
    VfsMount *guest_mount;
    int guest_priority;
    char own_folder[FOLDER_BYTES];
    char folder[FOLDER_BYTES]; /* where its files are looked up */
    char *supplier;            /* what vfs_which calls it, if it shows only a part of `folder` */

    IoSource *source;  /* NULL for a file of the host */
    PHYSFS_Io *own_io; /* over the game's memory */

    const char *point; /* of its place in the search path, once it has one */
    bool has_guests;   /* now or at some time */

    uint64_t arrival; /* counts up with each move into a folder, of any archive */

    bool is_pak;
    bool replaces_others; /* it is a full pak; the tree sees to what a patch replaces */
    bool is_replaced;     /* then it shows nothing, and is no base */
    struct Archive *next_replacer;

    bool is_described;
    Names ids;      /* by which a patch may name it */
    Names base_ids; /* of a patch */
    Names replaced_ids;
    bool is_patch;
    int rank;               /* of a patch: higher if it comes earlier in the search path */
    uint64_t tried_arrival; /* a waiting patch fits on no archive that arrived by then */
    bool was_refused;       /* by its several bases, in the present settle_patches */
    bool was_reported;      /* as a patch that waits */

    char location[]; /* empty for what vfs.conf mounts */
} Archive;

/* ---- archive.c ---- */

VfsStatus archive_mount(const Archive *archive, const char *folder, int priority, VfsMount **out);
void archive_unmount(VfsMount **mount); /* takes a NULL mount, and leaves one */

/* ---- patches.c ---- */

/* NULL unless libvfs reads the mount, and the game has made it. */
Archive *archive_of(const Mount *mount);
/* For one that has just been opened. `status` is that of mounting it in its own folder. */
void patches_examine(Archive *archive, VfsStatus status);
/* For one that has left the search path and the tree. */
void patches_remove(Archive *archive);
bool names_as_replaced(Archive *archive, Archive *other);
/* Takes it out of another's folder, and lets it show all of its own. */
void send_home(Archive *archive);
/* Sends home all in the search path that shares its folder, so the patches there wait again. */
void patches_separate(const Archive *member);
/* False for a path that only the other archives of its folder supply. */
bool archive_shows(const Archive *archive, const char *tree_path);

/* ---- replaced.c ---- */

/* These settle which archives are replaced, once one has come into the search path or left it. */
void replaced_add(Archive *added);
void replaced_remove(const Archive *removed);

#endif
