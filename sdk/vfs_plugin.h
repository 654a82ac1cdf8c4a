/* All that a device needs. A plugin includes this header and links to nothing of libvfs.
 *
 *   device   a VfsFileDevice: a table of functions under a name
 *   layer    one use of a device in a stack, with its own state and the layer below it
 *   handle   one open file in one layer, with its own state and the handle below it
 *
 * Paths reach a device normalised: relative, separated by single `/`, free of `.` and `..`, and
 * empty for the root. Strings that a slot receives last until it returns.
 *
 * The device's table is in vfs_device.h, and the host's in vfs_host.h. Here are the shorthands for
 * calling the host, and the plugin's entry.
 *
 * The manual has a section for each name here. It starts at plugins/README.md, in the folder that
 * `pkg-config --variable=docdir vfs-sdk` prints. */
#ifndef VFS_PLUGIN_H
#define VFS_PLUGIN_H

#include "vfs_bytes.h"
#include "vfs_device.h"
#include "vfs_host.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Records why this thread's call fails, and is worth `status`, which it evaluates twice. The core
 * puts the device list and the path in front. */
#define vfs_fail(host, status, ...) (((host)->fail)((status), __VA_ARGS__), (VfsStatus)(status))

/* Puts "context: " in front of the message of a failure that is being passed on. It too evaluates
 * `status` twice. */
#define vfs_explain(host, status, ...) ((host)->explain((status), __VA_ARGS__), (status))

static inline void *vfs_allocate(const VfsHost *host, size_t size)
{
    return host->reallocate(host, NULL, size);
}

static inline void *vfs_allocate_zeroed(const VfsHost *host, uint64_t count, size_t item_bytes)
{
    if (count > SIZE_MAX / item_bytes)
        return NULL;
    void *memory = vfs_allocate(host, (size_t)count * item_bytes);
    return memory ? memset(memory, 0, (size_t)count * item_bytes) : NULL;
}

/* NULL when out of memory. */
static inline char *vfs_copy_text(const VfsHost *host, const char *text)
{
    size_t bytes = strlen(text) + 1;
    void *copy = vfs_allocate(host, bytes);
    return copy ? (char *)memcpy(copy, text, bytes) : NULL;
}

/* Grows the array `items` to have room for `needed`, and updates it and `capacity`, which both
 * start as zeroes. False when out of memory, and they are then as they were. */
#define VFS_RESERVE(host, items, capacity, needed)                                                 \
    vfs_reserve_at((host), (void *)&(items), &(capacity), (needed), sizeof *(items))

static inline bool vfs_reserve_at(const VfsHost *host, void *items_address, size_t *capacity,
                                  size_t needed, size_t item_bytes)
{
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = host->reserve(host, items, capacity, needed, item_bytes);
    if (items)
        memcpy(items_address, &items, sizeof items);
    return items != NULL;
}

/* Copies a caller's struct, which may be older or newer than ours, over zeroes. A size of 0 is
 * taken for ours, so once a struct has grown, pass the size of its first layout in its place. */
static inline void vfs_copy_sized(void *ours, size_t our_bytes, const void *theirs,
                                  size_t their_bytes)
{
    memset(ours, 0, our_bytes);
    memcpy(ours, theirs, their_bytes && their_bytes < our_bytes ? their_bytes : our_bytes);
}

/* For a library or a field that takes a plain pointer to what it will not change. */
static inline void *vfs_unconst(const void *pointer)
{
    void *plain;
    memcpy(&plain, &pointer, sizeof plain);
    return plain;
}

/* Whether a failure says nothing of the path, only that no answer could be had just now. */
static inline bool vfs_is_trouble(VfsStatus status)
{
    return status == VFS_ERROR_IO || status == VFS_ERROR_NO_MEMORY || status == VFS_ERROR_TIMEOUT;
}

/* How many of `size` bytes at `offset` lie within `total_bytes`. */
static inline size_t vfs_part_size(uint64_t total_bytes, uint64_t offset, size_t size)
{
    if (offset >= total_bytes)
        return 0;
    return size < total_bytes - offset ? size : (size_t)(total_bytes - offset);
}

/* Opens the file below a filter's handle, in the same mode. */
static inline VfsStatus vfs_open_below(VfsHandle *file, const char *path)
{
    return file->host->open(file->layer->below, path, file->mode | file->hints, &file->below);
}

/* Reads all of these bytes of a container, or fails. */
static inline VfsStatus vfs_read_exactly(VfsHandle *file, uint64_t offset, void *buffer,
                                         size_t size)
{
    size_t got = 0;
    VfsStatus status = file->host->read(file, offset, buffer, size, &got);
    if (status == VFS_OK && got < size)
        return vfs_fail(file->host, VFS_ERROR_DAMAGED, "the file is truncated");
    return status;
}

/* For an archive's `map`: these bytes of its container. */
static inline VfsStatus vfs_map_part(VfsHandle *container, uint64_t offset, uint64_t size,
                                     const void **out)
{
    uint64_t total_bytes = 0;
    VfsStatus status = container->host->size(container, &total_bytes);
    if (status == VFS_OK && (offset > total_bytes || size > total_bytes - offset))
        return vfs_fail(container->host, VFS_ERROR_DAMAGED, "the archive is truncated");
    if (status == VFS_OK && (status = container->host->map(container, out)) == VFS_OK)
        *out = (const char *)*out + offset;
    return status;
}

#ifdef __cplusplus
}
#define VFS_C_LINKAGE extern "C"
#else
#define VFS_C_LINKAGE
#endif

/* With VFS_STATIC_PLUGIN defined, the entry is `vfs_plugin_NAME`, for a program to link in. */
#ifdef VFS_STATIC_PLUGIN
#define VFS_PLUGIN_ENTRY(name) VFS_C_LINKAGE VfsStatus vfs_plugin_##name(VfsPlugin *plugin)
#else
#define VFS_PLUGIN_ENTRY(name)                                                                     \
    VFS_C_LINKAGE VFS_EXPORT VfsStatus vfs_plugin_entry(VfsPlugin *plugin)
#endif

/* Defines a plugin's one exported symbol. `start` is a VfsPluginEntry that adds its devices. */
#define VFS_PLUGIN(name, start)                                                                    \
    VFS_PLUGIN_ENTRY(name);                                                                        \
    VFS_PLUGIN_ENTRY(name)                                                                         \
    {                                                                                              \
        plugin->abi_version = VFS_ABI_VERSION;                                                     \
        return plugin->host->abi_version < VFS_ABI_VERSION ? VFS_ERROR_PLUGIN : (start)(plugin);   \
    }

#endif
