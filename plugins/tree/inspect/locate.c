/* Follows a path down a stack: to what it is called under the filters, and to where it is stored.
 */
#include "../device/device.h"
#include "inspect.h"
#include "vfs_nocase.h"

#include <string.h>

typedef struct Descent {
    Layer *layer;
    VfsPathFunction *found;
    void *context;
} Descent;

static VfsStatus descend(void *context, const char *path)
{
    const Descent *descent = context;
    return layer_translate(descent->layer, path, descent->found, descent->context);
}

VfsStatus layer_translate(Layer *layer, const char *path, VfsPathFunction *found, void *context)
{
    const Layer *bottom = layer_bottom(layer);
    while (layer != bottom && !layer->table->translate)
        layer = layer_below(layer);
    if (layer == bottom)
        return found(context, path);
    Descent descent = {layer_below(layer), found, context};
    VfsStatus status = layer_enter(layer);
    if (status == VFS_OK)
        status =
            layer_leave(layer, layer->table->translate(&layer->public, path, descend, &descent));
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* A filter below an archive folds only the archive's own name. */
static const VfsFolding *folding_of(const Layer *layer)
{
    for (; layer->public.below && !layer->public.container; layer = layer_below(layer)) {
        const VfsFolding *folding =
            offered_table(&layer->device->table, VFS_FOLDING_EXTENSION, VFS_FOLDING_VERSION);
        if (folding)
            return folding;
    }
    return NULL;
}

static bool fold_alike(const Layer *layer, const VfsFolding *folding, const char *path,
                       size_t path_bytes, const char *other)
{
    const VfsHost *host = layer->public.host;
    char key[VFS_FOLDING_GROWTH * VFS_MAX_PATH_BYTES];
    char other_key[VFS_FOLDING_GROWTH * VFS_MAX_PATH_BYTES];
    size_t bytes = 0;
    size_t other_bytes = 0;
    if (path_bytes >= VFS_MAX_PATH_BYTES ||
        folding->fold(host, path, path_bytes, key, &bytes) != VFS_OK ||
        folding->fold(host, other, strlen(other), other_key, &other_bytes) != VFS_OK)
        return false;
    return bytes == other_bytes && memcmp(key, other_key, bytes) == 0;
}

const char *layer_path_inside(const Layer *layer, const char *path, const char *folder)
{
    const char *inner = vfs_path_inside(path, folder);
    const VfsFolding *folding = inner ? NULL : folding_of(layer);
    if (!folding)
        return inner;
    /* The start of the path that has as many names as the folder. */
    size_t end = strcspn(path, "/");
    for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (path[end] == '\0')
            return NULL;
        end += 1 + strcspn(path + end + 1, "/");
    }
    if (!fold_alike(layer, folding, path, end, folder))
        return NULL;
    return path[end] == '/' ? path + end + 1 : path + end;
}

static VfsStatus locate_in_archive(Layer *archive, const char *path, StoredExtent *out)
{
    VfsStatus status = archive->table->locate ? layer_enter(archive) : VFS_ERROR_NOT_FOUND;
    if (status == VFS_OK)
        status = layer_leave(archive, archive->table->locate(&archive->public, path, &out->extent));
    if (status != VFS_OK)
        return status;
    if (out->extent.offset > INT64_MAX || out->extent.size > INT64_MAX)
        return VFS_ERROR_NOT_FOUND;
    if (out->archive != archive)
        out->archive = layer_retain(archive);
    return VFS_OK;
}

static VfsStatus locate_at(const Place *place, void *context)
{
    if (!place->layer)
        return VFS_ERROR_NOT_FOUND;
    return layer_locate(layer_of(place->layer), place->path, context);
}

typedef struct Locating {
    Layer *layer;
    StoredExtent *out;
} Locating;

/* Ends the translation, as if by a failure, at the first spelling that has a place. */
static VfsStatus locate_spelling(void *context, const char *path)
{
    const Locating *locating = context;
    VfsStatus status = layer_locate(locating->layer, path, locating->out);
    if (status == VFS_ERROR_NOT_FOUND)
        return VFS_OK;
    return status == VFS_OK ? VFS_ERROR_EXISTS : status;
}

/* A wrong answer only costs time, so loose layers, which would cost system calls to ask, are passed
 * over. */
VfsStatus layer_locate(Layer *layer, const char *path, StoredExtent *out)
{
    if (layer->public.container)
        return locate_in_archive(layer, path, out);
    if (layer_is_overlay(layer))
        return search_layer(
            layer, path,
            &(Search){
                .visit = locate_at, .context = out, .sees_hidden = true, .sees_superseded = true});
    Locating locating = {layer_below(layer), out};
    if (!locating.layer || !(layer->archive || layer_is_overlay(layer_bottom(layer))))
        return VFS_ERROR_NOT_FOUND;
    if (!layer->table->translate)
        return layer_locate(locating.layer, path, out);
    VfsStatus status = layer_enter(layer);
    if (status == VFS_OK)
        status = layer_leave(
            layer, layer->table->translate(&layer->public, path, locate_spelling, &locating));
    if (status == VFS_ERROR_EXISTS)
        return VFS_OK;
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

VfsStatus layer_position(Layer *layer, const char *path, VfsPosition *out)
{
    StoredExtent stored = {0};
    VfsStatus status = layer_locate(layer, path, &stored);
    *out = (VfsPosition){0};
    if (status == VFS_OK)
        *out = (VfsPosition){(uintptr_t)stored.archive, stored.extent.offset};
    layer_release(stored.archive);
    return status;
}

VfsStatus vfs_locate(Vfs *vfs, const char *devices, const char *path, VfsPosition *out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = (VfsPosition){0};
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = layer_position(call.top, call.path, out);
    return call_end(&call, status);
}
