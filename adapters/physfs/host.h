/* What differs between systems: posix_host.c and windows_host.c. Paths are UTF-8. Errors are set as
 * drop_in.h says, and -1 is a descriptor's NULL. */
#ifndef VFS_PHYSFS_HOST_H
#define VFS_PHYSFS_HOST_H

#include "drop_in.h"

/* ---- Written files ---- */

/* Makes the file if it is missing, and keeps what it holds otherwise. */
int host_open_to_write(const char *path);
/* A file with no name, to write and read, which is gone when it is closed. */
int host_open_draft(void);
/* Leaves the descriptor's position alone. Gives the count, or -1. */
int64_t host_read_at(int descriptor, uint64_t offset, void *buffer, size_t size);
bool host_sync(int descriptor);

typedef struct FileIdentity {
    uint64_t drive;
    uint64_t number;
} FileIdentity;

/* These give zeroes for a file that cannot be examined, and set no error. */
FileIdentity host_identify(int descriptor);
FileIdentity host_identify_path(const char *path);

/* As pthread_atfork, where processes fork. */
bool host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
