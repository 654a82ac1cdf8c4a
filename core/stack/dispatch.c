/* Calls on a layer: each takes the lock that the device needs, and stands in for a missing slot. */
#include "base/path.h"
#include "stack.h"

/* Where a call goes that this layer has no slot for. An archive's paths mean nothing below it. */
static VfsLayer *forward(const VfsLayer *layer)
{
    return layer->container ? NULL : layer->below;
}

static VfsStatus begin_slot(Layer *layer)
{
    VfsStatus status = nesting_enter(layer);
    if (status == VFS_OK)
        layer_enter(layer);
    return status;
}

static VfsStatus end_slot(Layer *layer, VfsStatus status)
{
    layer_leave(layer);
    nesting_leave(layer);
    return status;
}

static VfsStatus stat_by_opening(VfsLayer *layer, const char *path, VfsStat *out)
{
    VfsHandle *file = NULL;
    VfsStatus status = path[0] ? handle_open(layer, path, VFS_READ, &file) : VFS_ERROR_IS_FOLDER;
    out->kind = status == VFS_ERROR_IS_FOLDER ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    if (status == VFS_OK)
        status = handle_size(file, &out->size);
    handle_close(file);
    return out->kind == VFS_KIND_FOLDER ? VFS_OK : status;
}

VfsStatus layer_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Layer *self = layer_of(layer);
    uint64_t change_count = atomic_load(&self->vfs->change_count);
    VfsStatus status;
    *out = (VfsStat){0};
    if (self->table->stat) {
        status = begin_slot(self);
        if (status == VFS_OK)
            status = end_slot(self, self->table->stat(layer, path, detail, out));
    } else if (forward(layer)) {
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
    if (!self->table->list)
        return forward(layer)
                   ? layer_list_into(layer->below, path, out)
                   : fail(VFS_ERROR_UNSUPPORTED, "%s cannot list folders", self->name.text);
    VfsStatus status = begin_slot(self);
    if (status != VFS_OK)
        return status;
    return end_slot(self, self->table->list(layer, path, out));
}

/* Moves `*layer` down to the first layer that has the slot at this offset, and enters it. */
static VfsStatus begin_change(VfsLayer **layer, size_t slot_offset)
{
    for (;; *layer = (*layer)->below) {
        Layer *self = layer_of(*layer);
        void (*slot)(void) = NULL;
        memcpy(&slot, (const char *)self->table + slot_offset, sizeof slot);
        if (slot)
            return begin_slot(self);
        if (!forward(*layer))
            return self->table->write && !(*layer)->container
                       ? fail(VFS_ERROR_UNSUPPORTED, "%s cannot do that", self->name.text)
                       : fail(VFS_ERROR_READ_ONLY, "%s is read-only", self->name.text);
    }
}

static VfsStatus end_change(VfsLayer *layer, VfsStatus status)
{
    atomic_fetch_add(&layer_of(layer)->vfs->change_count, 1);
    return end_slot(layer_of(layer), status);
}

VfsStatus layer_make_folder(VfsLayer *layer, const char *path)
{
    VfsStatus status = begin_change(&layer, offsetof(VfsFileDevice, make_folder));
    return status != VFS_OK ? status
                            : end_change(layer, layer_of(layer)->table->make_folder(layer, path));
}

VfsStatus layer_remove(VfsLayer *layer, const char *path)
{
    VfsStatus status = path[0] ? begin_change(&layer, offsetof(VfsFileDevice, remove))
                               : fail(VFS_ERROR_BAD_PATH, "the root cannot be removed");
    return status != VFS_OK ? status
                            : end_change(layer, layer_of(layer)->table->remove(layer, path));
}

VfsStatus layer_rename(VfsLayer *layer, const char *from, const char *to)
{
    const char *inner = path_inside(to, from);
    if (from[0] == '\0' || to[0] == '\0' || (inner && inner[0] != '\0'))
        return fail(VFS_ERROR_BAD_PATH,
                    "the root cannot be renamed, nor anything moved into itself");
    VfsStat stat;
    if (inner)
        return layer_stat(layer, from, VFS_STAT_STORED, &stat);
    VfsStatus status = begin_change(&layer, offsetof(VfsFileDevice, rename));
    return status != VFS_OK ? status
                            : end_change(layer, layer_of(layer)->table->rename(layer, from, to));
}
