/* One layer's open file, as the calls on it share it. Each of them takes the lock that the device
 * needs, passes a call with no slot down, and holds the device to its contract. */
#ifndef VFS_CORE_HANDLE_H
#define VFS_CORE_HANDLE_H

#include "stack.h"

typedef struct Handle {
    VfsHandle public; /* first, so that a plugin's handle pointer is this */
    const VfsFileDevice *table;
    OsMutex *guard; /* NULL, the layer's lock, or `own_lock` */
    OsMutex own_lock;
    _Atomic(ReadShortcut *) shortcut;
    char *written_path; /* NULL if it is only read */
    uint64_t written_bytes;
    bool write_failed;
    bool is_committed;
    max_align_t state[];
} Handle;

static inline Handle *handle_of(VfsHandle *file)
{
    return (Handle *)file;
}

static inline void handle_enter(Handle *handle)
{
    if (handle->guard)
        os_mutex_lock(handle->guard);
}

static inline VfsStatus handle_leave(Handle *handle, VfsStatus status)
{
    if (handle->guard)
        os_mutex_unlock(handle->guard);
    return status;
}

/* Whether each byte is the one at the same offset of the file below. */
static inline bool keeps_bytes(const VfsFileDevice *table)
{
    return !table->size || (table->flags & VFS_KEEPS_BYTES);
}

static inline VfsStatus no_slot(const VfsHandle *file, const char *slot)
{
    return fail(VFS_ERROR_PLUGIN, "%s has no `%s`, and opened no file below it", file->layer->name,
                slot);
}

static inline VfsStatus no_file(void)
{
    return fail(VFS_ERROR_PLUGIN, "a device used a file that it has not opened: a filter's `open` "
                                  "must call vfs_open_below");
}

/* A handle whose device has not opened it. */
INTERNAL Handle *handle_new(Layer *layer, const VfsFileDevice *table, uint32_t mode,
                            const char *path);
/* Opens `path` with `table` standing in for the layer's device. */
INTERNAL VfsStatus handle_open_with(const VfsFileDevice *table, VfsLayer *layer, const char *path,
                                    uint32_t mode, VfsHandle **out);

#endif
