/* What archive.c and patches.c share. */
#ifndef VFS_PHYSFS_ARCHIVE_H
#define VFS_PHYSFS_ARCHIVE_H

#include "drop_in.h"

#define FOLDER_BYTES 32

typedef struct Archive {
    VfsMount *mount; /* NULL for what vfs.conf mounts, and for a patch that waits for its base */
    char folder[FOLDER_BYTES];
    IoSource *source;  /* NULL for a file of the host */
    PHYSFS_Io *own_io; /* over the game's memory */
    bool is_patch;
    bool was_reported; /* as a patch that waits */
    int rank;          /* of a patch: higher if it comes earlier in the search path */
    char *supplier;    /* what vfs_which calls a patch that is mounted */
    char location[];   /* empty for what vfs.conf mounts */
} Archive;

/* ---- archive.c ---- */

VfsStatus archive_mount(Archive *archive, int priority);
void archive_unmount(Archive *archive);

/* ---- patches.c ---- */

bool is_patch(const Archive *archive);
/* Sends back to waiting the patches that may rely on an archive which has left the search path. */
void patches_withdraw(const Archive *gone);
/* False for a path that only the patch's bases, or other patches, supply. */
bool patch_supplies(Archive *patch, const char *tree_path);

#endif
