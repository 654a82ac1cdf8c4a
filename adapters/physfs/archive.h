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

    uint64_t arrival; /* counts up with each move into a folder, of any archive */

    bool is_described;
    Names ids;      /* by which a patch may name it */
    Names base_ids; /* of a patch */
    bool is_patch;
    int rank;               /* of a patch: higher if it comes earlier in the search path */
    uint64_t tried_arrival; /* a waiting patch fits on no archive that arrived by then */
    bool was_refused;       /* by its several bases, in the present patches_settle */
    bool was_reported;      /* as a patch that waits */

    char location[]; /* empty for what vfs.conf mounts */
} Archive;

/* ---- archive.c ---- */

VfsStatus archive_mount(const Archive *archive, const char *folder, int priority, VfsMount **out);
void archive_unmount(VfsMount **mount); /* takes a NULL mount, and leaves one */

/* ---- patches.c ---- */

bool is_patch(Archive *archive);
/* Takes it out of another's folder, and lets it show all of its own. */
void send_home(Archive *archive);
/* Sends home all in the search path that shares its folder, so the patches there wait again. */
void patches_separate(const Archive *member);
/* Brings each waiting patch together with its bases, if they are all there. */
void patches_settle(void);
/* False for a path that only the other archives of its folder supply. */
bool archive_shows(const Archive *archive, const char *tree_path);

#endif
