/* Calls on a layer: each takes the lock that the device needs, and stands in for a missing slot. */
#include "stack.h"

/* Where a call goes that this layer has no slot for. An archive's paths mean nothing below it. */
static VfsLayer *forward_to(const VfsLayer *layer)
{
    return layer->container ? NULL : layer->below;
}

VfsStatus layer_enter(Layer *layer)
{
    VfsStatus status = nesting_enter(layer);
    if (status == VFS_OK && layer->table->threading == VFS_THREADING_NONE)
        os_mutex_lock(&layer->lock);
    return status;
}

VfsStatus layer_leave(Layer *layer, VfsStatus status)
{
    if (layer->table->threading == VFS_THREADING_NONE)
        os_mutex_unlock(&layer->lock);
    nesting_leave(layer);
    return status;
}

static VfsStatus stat_by_opening(VfsLayer *layer, const char *path, VfsStat *out)
{
    VfsHandle *file = NULL;
    VfsStatus status = path[0] ? handle_open(layer, path, VFS_READ, &file) : VFS_ERROR_IS_FOLDER;
    if (status == VFS_ERROR_IS_FOLDER) {
        out->kind = VFS_KIND_FOLDER;
        return VFS_OK;
    }
    out->kind = VFS_KIND_FILE;
    if (status == VFS_OK)
        status = handle_size(file, &out->size);
    handle_close(file);
    return status;
}

VfsStatus layer_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Layer *self = layer_of(layer);
    uint64_t change_count = atomic_load(&self->vfs->change_count);
    VfsStatus status;
    *out = (VfsStat){0};
    if (self->table->stat) {
        status = layer_enter(self);
        if (status == VFS_OK)
            status = layer_leave(self, self->table->stat(layer, path, detail, out));
    } else if (forward_to(layer)) {
        bool asks_size = detail == VFS_STAT_EXACT && self->table->size;
        status = layer_stat(layer->below, path, asks_size ? VFS_STAT_STORED : detail, out);
        if (status == VFS_OK && out->kind == VFS_KIND_FILE && asks_size)
            status = stat_by_opening(layer, path, out);
    } else {
        status = stat_by_opening(layer, path, out);
    }
    if (out->version == 0)
        out->version = change_count + 1;
    return status;
}

VfsStatus layer_list_into(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Layer *self = layer_of(layer);
    if (!self->table->list && forward_to(layer))
        return layer_list_into(layer->below, path, out);
    if (!self->table->list)
        return fail(VFS_ERROR_UNSUPPORTED, "%s cannot list folders", layer->name);
    VfsStatus status = layer_enter(self);
    if (status != VFS_OK)
        return status;
    return layer_leave(self, self->table->list(layer, path, out));
}

/* Moves `*layer` down to the first layer that has the slot at this offset, and enters it. */
static VfsStatus enter_changer(VfsLayer **layer, size_t slot_offset)
{
    for (;; *layer = (*layer)->below) {
        Layer *self = layer_of(*layer);
        void (*slot)(void) = NULL;
        memcpy(&slot, (const char *)self->table + slot_offset, sizeof slot);
        if (slot)
            return layer_enter(self);
        if (forward_to(*layer))
            continue;
        if (self->table->write && !(*layer)->container)
            return fail(VFS_ERROR_UNSUPPORTED, "%s cannot do that", self->name.text);
        return fail(VFS_ERROR_READ_ONLY, "%s is read-only", self->name.text);
    }
}

static VfsStatus leave_changer(VfsLayer *layer, VfsStatus status)
{
    atomic_fetch_add(&layer_of(layer)->vfs->change_count, 1);
    return layer_leave(layer_of(layer), status);
}

VfsStatus layer_make_folder(VfsLayer *layer, const char *path)
{
    VfsStatus status = enter_changer(&layer, offsetof(VfsFileDevice, make_folder));
    if (status != VFS_OK)
        return status;
    return leave_changer(layer, layer_of(layer)->table->make_folder(layer, path));
}

VfsStatus layer_remove(VfsLayer *layer, const char *path)
{
    if (path[0] == '\0')
        return fail(VFS_ERROR_BAD_PATH, "the root cannot be removed");
    VfsStatus status = enter_changer(&layer, offsetof(VfsFileDevice, remove));
    if (status != VFS_OK)
        return status;
    return leave_changer(layer, layer_of(layer)->table->remove(layer, path));
}

VfsStatus layer_rename(VfsLayer *layer, const char *from, const char *to)
{
    const char *inner = vfs_path_inside(to, from);
    if (from[0] == '\0' || to[0] == '\0' || (inner && inner[0] != '\0'))
        return fail(VFS_ERROR_BAD_PATH,
                    "the root cannot be renamed, nor anything moved into itself");
    VfsStat stat;
    if (inner)
        return layer_stat(layer, from, VFS_STAT_STORED, &stat);
    VfsStatus status = enter_changer(&layer, offsetof(VfsFileDevice, rename));
    if (status != VFS_OK)
        return status;
    return leave_changer(layer, layer_of(layer)->table->rename(layer, from, to));
}
