/* Stacks at run time: layers, their open files, and the calls between them.
 * A handle holds its layer, a layer holds the one below and its module. */
#ifndef VFS_CORE_STACK_H
#define VFS_CORE_STACK_H

#include "registry/registry.h"

#define TREE_NAME "tree"
#define DEFAULT_ALIAS "default"

typedef struct Layer {
    VfsLayer public; /* first, so that a plugin's layer pointer is this */
    atomic_size_t references;
    Vfs *vfs;
    Device *device;
    const VfsFileDevice *table; /* the device's, or the overlay's once started as one */
    bool started;
    OsMutex lock;         /* used if the device is not thread-safe */
    bool has_own_overlay; /* of archives, where it is not the tree */
    OverlaySlot overlay;
    struct Layer *archive; /* this one or one below, if its files are an archive's */
    uint64_t serial;
    uint64_t fingerprint;             /* of the file or folder that a mount opened it for */
    atomic_bool has_stale_base;       /* a patch holds a base that another copy has replaced */
    atomic_int folder_support;        /* see search.c */
    _Atomic(struct LayerKeys *) keys; /* see name_index.c */
    struct Layer *next_shared;
    char **option_values;
    char *location;
    char *shown_location; /* only for a URL: without its secrets */
    Name name;
    char label[]; /* the device list from here down */
} Layer;

static inline Layer *layer_of(VfsLayer *layer)
{
    return (Layer *)layer;
}

/* The file that this one's bytes come from, or NULL. */
static inline VfsHandle *handle_store(const VfsHandle *file)
{
    return file->layer->container ? file->layer->container : file->below;
}

/* nesting.c: these bracket a call of a slot that takes a path, or of `create`. */
VfsStatus nesting_enter(const Layer *layer);
void nesting_leave(const Layer *layer);

/* layer.c */
/* Makes a layer whose options can be read but whose device has not been called. */
VfsStatus layer_new(Vfs *vfs, const char *name, Layer *below, Layer **out);
/* The same for a source that has no instance and no options. */
VfsStatus layer_new_of(Vfs *vfs, Device *device, Layer **out);
/* Calls the device's `create`. Owns `container`, which may be NULL, whatever the result. */
VfsStatus layer_start(Layer *layer, const char *location, VfsHandle *container);
Layer *layer_retain(Layer *layer);
void layer_release(Layer *layer);
const char *layer_option(const VfsLayer *layer, const char *name);
/* The archive or the folder that a layer reads, for people. */
const char *layer_origin(const Layer *layer);
/* Brackets a call of one of the layer's slots. */
void layer_enter(Layer *layer);
void layer_leave(Layer *layer);

/* dispatch.c and handle.c. VfsHost has the contracts. */
VfsStatus layer_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out);
VfsStatus layer_list_into(VfsLayer *layer, const char *path, VfsListBuilder *out);
VfsStatus layer_make_folder(VfsLayer *layer, const char *path);
VfsStatus layer_remove(VfsLayer *layer, const char *path);
VfsStatus layer_rename(VfsLayer *layer, const char *from, const char *to);

VfsStatus handle_open(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out);
VfsStatus handle_size(VfsHandle *file, uint64_t *out);
VfsStatus handle_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
VfsStatus handle_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
void handle_expect(VfsHandle *file, uint64_t offset, uint64_t size);
void handle_defer_checks(VfsHandle *file, bool defers);
VfsStatus handle_map(VfsHandle *file, const void **out);
VfsStatus handle_sync(VfsHandle *file);
VfsStatus handle_commit(VfsHandle *file);
void handle_close(VfsHandle *file);

/* While it is open, this thread's reads within it share one read of the file, made at the first. */
typedef struct Window {
    VfsHandle *file; /* NULL for none */
    uint64_t offset;
    size_t size;
    char *bytes;
} Window;

void handle_open_window(Window *window);
void handle_close_window(Vfs *vfs, Window *window);

typedef struct Location {
    Layer *held; /* the archive: retained, unless it is the one that was here before */
    VfsExtent extent;
} Location;

/* locate.c */
VfsStatus layer_locate(Layer *layer, const char *path, Location *out);

/* rewrite.c: the slots of a handle that appends or updates by replacing the file. */
extern const VfsFileDevice rewrite_device;

/* stack.c */
/* The shared stack for a device list, built at its first use. The caller releases it. */
VfsStatus stack_get(Vfs *vfs, const char *devices, Layer **out);
/* The one layer of this name that shared stacks have on `below`. */
VfsStatus stack_shared_layer(Vfs *vfs, const char *name, Layer *below, Layer **out);
/* Starts a private layer on `*top`, and moves the caller's reference up to it. */
VfsStatus stack_push(Vfs *vfs, const char *name, Layer **top);
/* Checks that a list's device exists, has valid options and may stand where it does. */
VfsStatus stack_check_place(Vfs *vfs, const DeviceList *list, size_t index);
/* Expands a list and checks every place. */
VfsStatus stack_plan(Vfs *vfs, const char *devices, DeviceList *out);
/* These bracket a public call that changes the registry. The second drops the stacks that use a
 * removed device or the instance `changed`, which may be NULL, and finishes the call. */
void change_begin(Vfs *vfs);
VfsStatus change_end(Vfs *vfs, const char *changed, VfsStatus status);
void stacks_destroy(Vfs *vfs);

/* One public call on a path. */
typedef struct Call {
    Layer *top;
    Layer *held; /* `top`, unless that needs no reference */
    const char *typed_path;
    const char *path; /* normalised */
    char scratch[VFS_MAX_PATH_BYTES];
} Call;

/* call.c. Always end a call that was begun, whatever the result. */
VfsStatus call_begin(Call *call, Vfs *vfs, const char *devices, const char *path);
VfsStatus call_end(Call *call, VfsStatus status);

#endif
