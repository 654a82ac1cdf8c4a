/* What the tests of "nocase" share. */
#ifndef VFS_TEST_NOCASE_SUPPORT_H
#define VFS_TEST_NOCASE_SUPPORT_H

#include "test.h"

#include <stdatomic.h>

#define ROOTED "[device disk]\nroot = files\n"
#define TREE "nocase:tree"
#define QUICK_WRITE (VFS_WRITE | VFS_NO_SYNC)

/* Each with the stack that shows what is really stored. */
extern const char *const writable_stacks[3][2];

VfsMount *mount_source(Vfs *vfs, const char *source, bool is_writable);
Vfs *start_writable(void); /* for those three */
VfsStatus write_as(Vfs *vfs, const char *devices, const char *path, unsigned mode,
                   const char *content);
char *respelt(uint64_t *seed, const char *path); /* with each letter in a random case */
/* Looks the path up so often that the stack starts watching folders, where it can. */
void keep_busy(Vfs *vfs, const char *devices, const char *path);

/* The state of "spy", a filter that counts calls, and can refuse or disturb them. */
typedef struct Spy {
    atomic_int listings;
    atomic_int root_listings;
    atomic_int stats;
    const char *twin; /* saved through `twin_devices` just before the next commit */
    const char *twin_devices;
    const char *unlistable;
    const char *unmounts_at; /* before it lists this folder */
    Vfs *vfs;
    VfsMount *mount;
} Spy;

/* "opaque" is the same, but does not say that it keeps names, so the tree is not asked past it. */
Spy *add_spy(Vfs *vfs);

#endif
