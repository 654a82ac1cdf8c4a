/* A file with no name, which goes when it is closed or the process ends. Functions give an errno
 * value or 0, since the thread that meets a failure may not be the one that reports it. */
#ifndef VFS_TEMPORARY_H
#define VFS_TEMPORARY_H

#include "vfs_plugin.h"

#include <errno.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VfsTemporary {
    bool is_open;
    int descriptor;
    uint64_t free_bytes; /* on its drive when it was made, or UINT64_MAX if that is not known */
} VfsTemporary;

/* A NULL `folder` is the platform's usual one. */
int vfs_temporary_open(const char *folder, VfsTemporary *out);
void vfs_temporary_close(VfsTemporary *file); /* also takes zeroes */
/* Both move all the bytes or fail, and any threads may call them at once. */
int vfs_temporary_write(const VfsTemporary *file, uint64_t offset, const void *bytes, size_t size);
int vfs_temporary_read(const VfsTemporary *file, uint64_t offset, void *buffer, size_t size);

/* For a message, with strerror's text. */
#define VFS_TEMPORARY_FAILURE "its temporary file failed: %s"

static inline VfsStatus vfs_temporary_status(int error)
{
    return error == ENOSPC ? VFS_ERROR_NO_SPACE : VFS_ERROR_IO;
}

/* Makes `error` this thread's failure. VFS_OK for 0. */
static inline VfsStatus vfs_temporary_report(const VfsHost *host, int error)
{
    if (error == 0 || error == ENOMEM)
        return error == 0 ? VFS_OK : VFS_ERROR_NO_MEMORY;
    return vfs_fail(host, vfs_temporary_status(error), VFS_TEMPORARY_FAILURE, strerror(error));
}

/* Whether a cache may grow to `end`. It must not take the room that a save will need. */
static inline VfsStatus vfs_temporary_check_room(const VfsHost *host, const VfsTemporary *file,
                                                 uint64_t end)
{
    if (end > file->free_bytes / 4 * 3)
        return vfs_fail(host, VFS_ERROR_NO_SPACE, "the temporary file would fill its drive");
    return VFS_OK;
}

/* `disk` offers the four functions as this extension, for libvfs, which links none of the SDK. */
#define VFS_SPILL_EXTENSION "spill"
#define VFS_SPILL_VERSION 1

typedef struct VfsSpillTable {
    uint32_t struct_size; /* sizeof(VfsSpillTable) */
    int (*open)(const char *folder, VfsTemporary *out);
    int (*write)(const VfsTemporary *file, uint64_t offset, const void *bytes, size_t size);
    int (*read)(const VfsTemporary *file, uint64_t offset, void *buffer, size_t size);
    void (*close)(VfsTemporary *file);
} VfsSpillTable;

#ifdef __cplusplus
}
#endif

#endif
