/* The extension through which libvfs gets a file for what would not fit in memory. `disk` offers
 * it. Failures carry a message. */
#ifndef VFS_SPILL_H
#define VFS_SPILL_H

#include "vfs_plugin.h"

#define VFS_SPILL_EXTENSION "spill"
#define VFS_SPILL_VERSION 1

/* A file with no name, which goes when it is closed or the process ends. */
typedef struct VfsSpillFile VfsSpillFile;

typedef struct VfsSpillTable {
    uint32_t struct_size; /* sizeof(VfsSpillTable) */
    /* A NULL `folder` is the platform's usual one. A failure leaves nothing. */
    VfsStatus (*open)(const VfsHost *host, const char *folder, VfsSpillFile **out);
    /* Both move all the bytes or fail. Several threads may read at once. */
    VfsStatus (*write)(VfsSpillFile *file, uint64_t offset, const void *bytes, size_t size);
    VfsStatus (*read)(VfsSpillFile *file, uint64_t offset, void *buffer, size_t size);
    void (*close)(VfsSpillFile *file);
} VfsSpillTable;

#endif
