/* Stacks at run time: layers, their open files, and every call into a device.
 * A handle holds its layer, and a layer holds the one below it and its module. */
#ifndef VFS_CORE_STACK_H
#define VFS_CORE_STACK_H

#include "registry/registry.h"

typedef struct Layer {
    VfsLayer public; /* first, so that a plugin's layer pointer is this */
    atomic_size_t references;
    Vfs *vfs;
    Device *device;
    const VfsFileDevice *table; /* the device's, unless a built-in stands in for it */
    bool is_started;
    OsMutex lock;          /* used if the device is not thread-safe */
    struct Layer *archive; /* this one or one below, if its files are an archive's */
    struct Layer *next_shared;
    char **option_values;
    char *location;
    Name name;
    char label[]; /* the device list from here down */
} Layer;

/* Where a file's bytes lie in an archive's container. */
typedef struct StoredExtent {
    Layer *archive; /* retained, unless it is the one that was here before */
    VfsExtent extent;
} StoredExtent;

/* An archive reads one file, but a device list names none. A built-in may fill that gap. */
typedef struct ArchiveHooks {
    /* Starts the layer of an archive device that stands in a list. */
    VfsStatus (*start)(Layer *layer);
    /* Finds which archive under `top` has a path, and where. */
    VfsStatus (*locate)(Layer *top, const char *path, StoredExtent *out);
    /* Reads a container once, and puts in its place a handle that answers from a copy. Close
     * `*container` whatever the result. */
    VfsStatus (*copy)(const Layer *archive, VfsHandle **container);
} ArchiveHooks;

static inline Layer *layer_of(VfsLayer *layer)
{
    return (Layer *)layer;
}

static inline Layer *layer_below(const Layer *layer)
{
    return layer_of(layer->public.below);
}

/* The file that this one's bytes come from, or NULL. */
static inline VfsHandle *handle_store(const VfsHandle *file)
{
    return file->layer->container ? file->layer->container : file->below;
}

/* layer.c */
/* Makes a layer whose options can be read but whose device has not been called. */
INTERNAL VfsStatus layer_new(Vfs *vfs, const char *name, Layer *below, Layer **out);
/* The same for a source that has no instance and no options. */
INTERNAL VfsStatus layer_new_of(Vfs *vfs, Device *device, Layer **out);
/* Calls the device's `create`. Owns `container`, which may be NULL, whatever the result. */
INTERNAL VfsStatus layer_start(Layer *layer, const char *location, VfsHandle *container);
INTERNAL Layer *layer_retain(Layer *layer);
INTERNAL void layer_release(Layer *layer);
INTERNAL const char *layer_option(const VfsLayer *layer, const char *name);

/* nesting.c: these bracket a call of `create`, or of a slot that takes a path. */
INTERNAL VfsStatus nesting_enter(const Layer *layer);
INTERNAL void nesting_leave(const Layer *layer);

/* dispatch.c. These two do the same, and take the lock that the device needs. */
INTERNAL VfsStatus layer_enter(Layer *layer);
INTERNAL VfsStatus layer_leave(Layer *layer, VfsStatus status);
/* VfsHost has the contracts of these, and of the calls on handles. */
INTERNAL VfsStatus layer_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                              VfsStat *out);
INTERNAL VfsStatus layer_list_into(VfsLayer *layer, const char *path, VfsListBuilder *out);
INTERNAL VfsStatus layer_make_folder(VfsLayer *layer, const char *path);
INTERNAL VfsStatus layer_remove(VfsLayer *layer, const char *path);
INTERNAL VfsStatus layer_rename(VfsLayer *layer, const char *from, const char *to);

/* handle.c */
INTERNAL VfsStatus handle_open(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out);
INTERNAL void handle_close(VfsHandle *file);

/* handle_read.c */
INTERNAL VfsStatus handle_size(VfsHandle *file, uint64_t *out);
INTERNAL VfsStatus handle_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got);
INTERNAL void handle_expect(VfsHandle *file, uint64_t offset, uint64_t size);
INTERNAL void handle_defer_checks(VfsHandle *file, bool defers);
INTERNAL VfsStatus handle_map(VfsHandle *file, const void **out);
/* Is offered each read of a handle before its device is. Returns whether it gave all the bytes. */
typedef bool ReadShortcut(VfsHandle *file, uint64_t offset, void *buffer, size_t size);
INTERNAL void handle_set_shortcut(VfsHandle *file, ReadShortcut *shortcut);

/* handle_write.c */
INTERNAL VfsStatus handle_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
INTERNAL VfsStatus handle_sync(VfsHandle *file);
INTERNAL VfsStatus handle_commit(VfsHandle *file);

/* stack.c */
/* The shared stack for a device list, built at its first use. NULL is "default". Release it. */
INTERNAL VfsStatus stack_get(Vfs *vfs, const char *devices, Layer **out);
/* The one layer of this name that shared stacks have on `below`. */
INTERNAL VfsStatus stack_shared_layer(Vfs *vfs, const char *name, Layer *below, Layer **out);
/* Starts a private layer on `*top`, and moves the caller's reference up to it. */
INTERNAL VfsStatus stack_push(Vfs *vfs, const char *name, Layer **top);
/* Checks that a list's device exists, has valid options and may stand where it does. */
INTERNAL VfsStatus stack_check_place(Vfs *vfs, const DeviceList *list, size_t index);
/* Expands a list and checks every place. */
INTERNAL VfsStatus stack_plan(Vfs *vfs, const char *devices, DeviceList *out);
/* Needs `build_lock`. Drops the shared stacks that use a removed device, an alias that has changed,
 * or `instance`, which may be NULL. */
INTERNAL void stacks_drop_outdated(Vfs *vfs, const char *instance);
INTERNAL void stacks_destroy(Vfs *vfs);

#endif
