#ifndef VFS_DISK_POSIX_TYPES_H
#define VFS_DISK_POSIX_TYPES_H

#include "vfs_plugin.h"

#include <stdatomic.h>
#include <sys/stat.h>

typedef struct stat Attributes;

typedef int Descriptor;
#define NO_DESCRIPTOR (-1)

typedef struct Pool {
    VfsLock *lock;       /* guards the rest; never held across a read */
    struct Pooled *hand; /* in a ring of the open files, the next to consider closing */
    size_t open_count;
    size_t anchored_count; /* of the files that are mapped so that they can be closed */
    uint64_t anchored_bytes;
} Pool;

/* The plugin's state. */
typedef struct Shared {
    atomic_uint pin_count;
    atomic_bool has_proc; /* once Linux's /proc has been seen */
    atomic_uint name_watcher_count;
    atomic_uint name_watch_count; /* of the folders that those watch */
    Pool pool;
} Shared;

#endif
