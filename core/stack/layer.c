/* Making and freeing one layer. */
#include "stack.h"

#include <string.h>

#define MAX_ARCHIVE_DEPTH 16

/* Owns the reference to the device's module, and `values`, whatever the result. */
static VfsStatus layer_make(Vfs *vfs, const char *name, Device *device, char **values, Layer *below,
                            Layer **out)
{
    size_t label_bytes = strlen(name) + 1 + (below ? strlen(below->label) + 1 : 0);
    Layer *layer = memory_zeroed(vfs, sizeof *layer + label_bytes);
    if (!layer) {
        option_values_free(vfs, &device->table, values);
        module_release(device->module);
        return VFS_ERROR_NO_MEMORY;
    }
    layer->device = device;
    layer->option_values = values;
    layer->public = (VfsLayer){.struct_size = sizeof(VfsLayer),
                               .host = &vfs->host,
                               .plugin = &layer->device->module->plugin,
                               .name = layer->name.text,
                               .below = below ? &layer_retain(below)->public : NULL};
    layer->references = 1;
    layer->vfs = vfs;
    layer->table = &layer->device->table;
    os_mutex_init(&layer->lock, true);
    (void)snprintf(layer->name.text, sizeof layer->name.text, "%s", name);
    (void)snprintf(layer->label, label_bytes, "%s%s%s", name, below ? ":" : "",
                   below ? below->label : "");
    *out = layer;
    return VFS_OK;
}

VfsStatus layer_new(Vfs *vfs, const char *name, Layer *below, Layer **out)
{
    Device *device = NULL;
    char **values = NULL;
    VfsStatus status = instance_resolve(vfs, name, &device, &values);
    return status == VFS_OK ? layer_make(vfs, name, device, values, below, out) : status;
}

VfsStatus layer_new_of(Vfs *vfs, Device *device, Layer **out)
{
    module_retain(device->module);
    return layer_make(vfs, device->table.name, device, NULL, NULL, out);
}

/* How many archives the bytes of a file pass through. Each takes some of a reader's stack. */
static unsigned archives_around(const VfsHandle *file)
{
    unsigned count = 0;
    for (; file; file = handle_store(file))
        count += file->layer->container != NULL;
    return count;
}

VfsStatus layer_start(Layer *layer, const char *location, VfsHandle *container)
{
    VfsLayer *view = &layer->public;
    view->container = container;
    if (archives_around(container) >= MAX_ARCHIVE_DEPTH)
        return fail(VFS_ERROR_LIMIT, "archives lie within archives past the limit of %d deep",
                    MAX_ARCHIVE_DEPTH);
    bool is_filter = view->below && !container && layer->table == &layer->device->table;
    if (is_filter) {
        view->takes_host_paths = view->below->takes_host_paths;
        layer->archive = layer_below(layer)->archive;
    }
    if (container)
        layer->archive = layer;
    if (location)
        view->location = layer->location = memory_copy_text(layer->vfs, location);
    size_t state_bytes = layer->table->layer_bytes;
    if (state_bytes > 0)
        view->state = memory_zeroed(layer->vfs, state_bytes);
    if ((location && !view->location) || (state_bytes > 0 && !view->state))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = nesting_enter(layer);
    if (status != VFS_OK)
        return status;
    layer->is_started = true;
    if (layer->table->create)
        status = layer->table->create(view);
    nesting_leave(layer);
    return status;
}

Layer *layer_retain(Layer *layer)
{
    atomic_fetch_add_explicit(&layer->references, 1, memory_order_relaxed);
    return layer;
}

void layer_release(Layer *layer)
{
    if (!layer || atomic_fetch_sub(&layer->references, 1) > 1)
        return;
    Vfs *vfs = layer->vfs;
    for (size_t i = 0; i < layer->public.base_count; i++)
        layer_release(layer_of(layer->public.bases[i].layer));
    if (layer->is_started && layer->table->destroy)
        layer->table->destroy(&layer->public);
    handle_close(layer->public.container);
    layer_release(layer_below(layer));
    option_values_free(vfs, &layer->device->table, layer->option_values);
    module_release(layer->device->module);
    os_mutex_destroy(&layer->lock);
    memory_free(vfs, layer->public.state);
    memory_free(vfs, layer->location);
    memory_free(vfs, layer);
}

const char *layer_option(const VfsLayer *layer, const char *name)
{
    const Layer *self = (const Layer *)layer;
    const VfsOption *option = option_find(&self->device->table, name);
    if (!option)
        return NULL;
    const char *value = self->option_values[option - self->device->table.options];
    return value ? value : option->fallback;
}
