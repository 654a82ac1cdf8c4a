/* Opening and closing one layer's file. */
#include "handle.h"
#include "vfs_url.h"

#include <string.h>

#define HINTS ((uint32_t)(VFS_STAYS_OPEN | VFS_EXACT_RANGES))

/* A flush opens the file again, perhaps after the program has changed its current folder. */
VFS_NOINLINE static char *copy_anchored(const Layer *layer, const char *path)
{
    char anchored[VFS_MAX_PATH_BYTES];
    bool is_relative =
        layer->public.takes_host_paths && path_root_bytes(path) == 0 && !vfs_is_url(path);
    if (is_relative && os_current_folder(anchored) && path_join(anchored, anchored, path) == VFS_OK)
        path = anchored;
    return memory_copy_text(layer->vfs, path);
}

Handle *handle_new(Layer *layer, const VfsFileDevice *table, uint32_t mode, const char *path)
{
    Handle *handle = memory_resize(layer->vfs, NULL, sizeof *handle + table->handle_bytes);
    if (!handle)
        return NULL;
    handle->written_path = mode & VFS_READ ? NULL : copy_anchored(layer, path);
    if (!(mode & VFS_READ) && !handle->written_path) {
        memory_free(layer->vfs, handle);
        return NULL;
    }
    handle->public = (VfsHandle){.struct_size = sizeof(VfsHandle),
                                 .mode = mode & ~HINTS,
                                 .hints = mode & HINTS,
                                 .host = layer->public.host,
                                 .layer = &layer_retain(layer)->public};
    if (table->handle_bytes > 0) /* or using it is a plain crash, and spoils no memory */
        handle->public.state = memset(handle->state, 0, table->handle_bytes);
    handle->table = table;
    handle->written_bytes = 0;
    atomic_init(&handle->shortcut, NULL);
    handle->write_failed = handle->is_committed = false;
    handle->guard = table->threading == VFS_THREADING_NONE ? &layer->lock : NULL;
    if (table->threading == VFS_THREADING_PER_FILE) {
        handle->guard = &handle->own_lock;
        os_mutex_init(handle->guard, false);
    }
    return handle;
}

static VfsStatus call_open(Handle *handle, const char *path)
{
    VfsHandle *file = &handle->public;
    if (!handle->table->open)
        return handle_open(file->layer->below, path, file->mode | file->hints, &file->below);
    VfsStatus status = nesting_enter(layer_of(file->layer));
    if (status != VFS_OK)
        return status;
    handle_enter(handle);
    status = handle_leave(handle, handle->table->open(file, path));
    nesting_leave(layer_of(file->layer));
    return status;
}

static void inherit_traits(VfsHandle *file, const VfsFileDevice *table)
{
    const VfsHandle *below = file->below;
    const VfsHandle *store = below ? below : file->layer->container;
    file->is_remote |= store && store->is_remote;
    file->seek_is_costly |= store && store->seek_is_costly;
    file->is_decrypted |= store && store->is_decrypted;
    file->is_signed |= store && store->is_signed;
    file->writes_in_order = (table->flags & VFS_WRITES_IN_ORDER) || (file->mode & VFS_APPEND);
    if (!below)
        return;
    file->passes_reads_down = !table->read && !table->size;
    file->writes_in_order |= below->writes_in_order;
    file->size_is_costly |= below->size_is_costly;
    file->size_is_doubtful |= below->size_is_doubtful;
    bool reads_in_parallel = !table->read || table->threading == VFS_THREADING_FULL;
    if (file->block_bytes == 0 && keeps_bytes(table) && reads_in_parallel)
        file->block_bytes = below->block_bytes;
}

VfsStatus handle_open_with(const VfsFileDevice *table, VfsLayer *layer, const char *path,
                           uint32_t mode, VfsHandle **out)
{
    Handle *handle = handle_new(layer_of(layer), table, mode, path);
    if (!handle)
        return VFS_ERROR_NO_MEMORY;
    VfsHandle *file = &handle->public;
    VfsStatus status = call_open(handle, path);
    if (status == VFS_OK && (mode & (VFS_APPEND | VFS_UPDATE)))
        status = handle_size(file, &handle->written_bytes);
    if (status != VFS_OK) {
        handle_close(file);
        return status;
    }
    inherit_traits(file, table);
    *out = file;
    return VFS_OK;
}

VfsStatus handle_open(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out)
{
    *out = NULL;
    if (!layer)
        return fail(VFS_ERROR_PLUGIN, "a source has no layer below it: a device that opens a file "
                                      "there needs VFS_ROLE_FILTER");
    const VfsFileDevice *table = layer_of(layer)->table;
    if (!(mode & VFS_READ) && table->read && !table->write)
        return fail(VFS_ERROR_READ_ONLY, "%s is read-only", layer->name);
    bool edits = mode & (VFS_APPEND | VFS_UPDATE);
    if (!edits || !table->write || (table->flags & VFS_EDITS_IN_PLACE)) {
        VfsStatus status = handle_open_with(table, layer, path, mode, out);
        if (!edits || status != VFS_ERROR_UNSUPPORTED)
            return status;
        error_reset();
    }
    const VfsFileDevice *rewriter = layer_of(layer)->vfs->rewriter;
    return rewriter ? handle_open_with(rewriter, layer, path, mode, out) : VFS_ERROR_UNSUPPORTED;
}

void handle_close(VfsHandle *file)
{
    if (!file)
        return;
    Handle *handle = handle_of(file);
    Layer *layer = layer_of(file->layer);
    if (handle->table->close) {
        handle_enter(handle);
        handle->table->close(file);
        handle_leave(handle, VFS_OK);
    }
    if (file->mode != VFS_READ) {
        atomic_fetch_add(&layer->vfs->change_count, 1);
        memory_free(layer->vfs, handle->written_path);
    }
    handle_close(file->below);
    if (handle->guard == &handle->own_lock)
        os_mutex_destroy(handle->guard);
    memory_free(layer->vfs, handle);
    layer_release(layer);
}
