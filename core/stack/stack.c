/* Turns device lists into stacks, and keeps them.
 *
 * Lists that end alike share those layers, so "memory" and "crypto:memory" see the same files.
 * A second cache maps the caller's very string to its top layer, for a lookup with no parsing. */
#include "stack.h"

#include <string.h>

typedef struct CachedStack {
    struct CachedStack *next;
    Layer *top;
    char devices[];
} CachedStack;

VfsStatus stack_check_place(Vfs *vfs, const DeviceList *list, size_t index)
{
    const char *name = list->names[index].text;
    uint32_t roles = 0;
    VfsStatus status = instance_roles(vfs, name, &roles);
    if (status != VFS_OK)
        return at_line(vfs, list->lines[index], status);

    bool is_last = index + 1 == list->count;
    if (roles == 0)
        status = fail(VFS_ERROR_CONFIG, "\"%s\" opens no files, so it cannot be in a list", name);
    else if (is_last && !(roles & VFS_ROLE_SOURCE))
        status =
            fail(VFS_ERROR_CONFIG, "\"%s\" needs a device below it, so it cannot be last", name);
    else if (!is_last && roles == VFS_ROLE_SOURCE)
        status = fail(VFS_ERROR_CONFIG, "\"%s\" is a source, so it must be last in the list", name);
    return at_line(vfs, list->lines[index], status);
}

VfsStatus stack_plan(Vfs *vfs, const char *devices, DeviceList *out)
{
    VfsStatus status = alias_expand(vfs, devices, 0, out);
    for (size_t i = 0; status == VFS_OK && i < out->count; i++)
        status = stack_check_place(vfs, out, i);
    return status;
}

static VfsStatus start_on(Vfs *vfs, const char *name, Layer *below, Layer **out)
{
    Layer *layer = NULL;
    VfsStatus status = layer_new(vfs, name, below, &layer);
    if (status != VFS_OK)
        return status;
    bool is_archive = below && (layer->table->roles & VFS_ROLE_ARCHIVE);
    if (is_archive && vfs->archive_hooks)
        status = vfs->archive_hooks->start(layer);
    else if (is_archive && !(layer->table->roles & VFS_ROLE_FILTER))
        status = fail(VFS_ERROR_CONFIG, "%s is an archive, so it cannot be in a list", name);
    else
        status = layer_start(layer, NULL, NULL);

    if (status == VFS_OK)
        *out = layer;
    else
        layer_release(layer);
    /* A caller must never take a broken stack for a file that is not there. */
    return status == VFS_ERROR_NOT_FOUND ? recast(status, VFS_ERROR_CONFIG) : status;
}

VfsStatus stack_push(Vfs *vfs, const char *name, Layer **top)
{
    Layer *below = *top;
    VfsStatus status = start_on(vfs, name, below, top);
    if (status == VFS_OK)
        layer_release(below);
    return status;
}

static VfsStatus find_or_start_shared(Vfs *vfs, const char *name, Layer *below, Layer **out)
{
    for (*out = vfs->shared_layers; *out; *out = (*out)->next_shared)
        if (name_is(&(*out)->name, name) && layer_below(*out) == below)
            return VFS_OK;
    VfsStatus status = start_on(vfs, name, below, out);
    if (status != VFS_OK)
        return status;
    (*out)->next_shared = vfs->shared_layers;
    vfs->shared_layers = *out;
    return VFS_OK;
}

VfsStatus stack_shared_layer(Vfs *vfs, const char *name, Layer *below, Layer **out)
{
    os_mutex_lock(&vfs->build_lock);
    VfsStatus status = find_or_start_shared(vfs, name, below, out);
    if (status == VFS_OK)
        layer_retain(*out);
    os_mutex_unlock(&vfs->build_lock);
    return status;
}

static Layer *find_cached(Vfs *vfs, const char *devices)
{
    os_mutex_lock(&vfs->lock);
    const CachedStack *stack = vfs->stacks;
    while (stack && strcmp(stack->devices, devices) != 0)
        stack = stack->next;
    Layer *top = stack ? layer_retain(stack->top) : NULL;
    os_mutex_unlock(&vfs->lock);
    return top;
}

static VfsStatus add_to_cache(Vfs *vfs, const char *devices, Layer *top)
{
    CachedStack *stack = NEW_WITH_TEXT(vfs, CachedStack, devices, devices);
    if (!stack)
        return VFS_ERROR_NO_MEMORY;
    stack->top = top; /* held by `shared_layers`, which outlasts this entry */
    os_mutex_lock(&vfs->lock);
    stack->next = vfs->stacks;
    vfs->stacks = stack;
    if (strcmp(devices, DEFAULT_ALIAS) == 0 && is_default_device(vfs, top->label))
        vfs->default_layer = top;
    os_mutex_unlock(&vfs->lock);
    return VFS_OK;
}

/* Needs `build_lock`. Release `*out` whatever the result. */
static VfsStatus build_stack(Vfs *vfs, const char *devices, Layer **out)
{
    DeviceList list;
    VfsStatus status = stack_plan(vfs, devices, &list);
    if (status == VFS_OK)
        status = stack_shared_layer(vfs, list.names[--list.count].text, NULL, out);
    while (status == VFS_OK && list.count > 0) {
        Layer *below = *out;
        status = stack_shared_layer(vfs, list.names[--list.count].text, below, out);
        layer_release(below);
    }
    return status == VFS_OK ? add_to_cache(vfs, devices, *out) : status;
}

VfsStatus stack_get(Vfs *vfs, const char *devices, Layer **out)
{
    if (!devices)
        devices = DEFAULT_ALIAS;
    *out = find_cached(vfs, devices);
    if (*out)
        return VFS_OK;
    os_mutex_lock(&vfs->build_lock);
    *out = find_cached(vfs, devices); /* another thread may have built it meanwhile */
    VfsStatus status = *out ? VFS_OK : build_stack(vfs, devices, out);
    os_mutex_unlock(&vfs->build_lock);
    if (status != VFS_OK) {
        layer_release(*out);
        *out = NULL;
    }
    return status;
}

static bool is_outdated(const Layer *layer, const char *instance)
{
    for (; layer && !is_default_device(layer->vfs, layer->label); layer = layer_below(layer))
        if (!layer->device->is_registered || (instance && name_is(&layer->name, instance)))
            return true;
    return false;
}

static bool still_means(Vfs *vfs, const char *devices, const Layer *layer)
{
    DeviceList list;
    if (alias_expand(vfs, devices, 0, &list) != VFS_OK)
        return false;
    for (size_t i = 0; i < list.count; i++, layer = layer_below(layer))
        if (!layer || !name_is(&layer->name, list.names[i].text))
            return false;
    return !layer;
}

static void drop_cached(Vfs *vfs, CachedStack **link)
{
    CachedStack *stack = *link;
    os_mutex_lock(&vfs->lock);
    *link = stack->next;
    if (strcmp(stack->devices, DEFAULT_ALIAS) == 0)
        vfs->default_layer = NULL;
    os_mutex_unlock(&vfs->lock);
    memory_free(vfs, stack);
}

static void drop_shared(Layer **link)
{
    Layer *layer = *link;
    *link = layer->next_shared;
    layer_release(layer);
}

/* Lists that the change does not touch stay cached, so that their readers never wait. */
void stacks_drop_outdated(Vfs *vfs, const char *instance)
{
    for (CachedStack **link = &vfs->stacks; *link;) {
        const CachedStack *stack = *link;
        if (is_outdated(stack->top, instance) || !still_means(vfs, stack->devices, stack->top))
            drop_cached(vfs, link);
        else
            link = &(*link)->next;
    }
    for (Layer **link = &vfs->shared_layers; *link;) {
        if (is_outdated(*link, instance))
            drop_shared(link);
        else
            link = &(*link)->next_shared;
    }
}

void stacks_destroy(Vfs *vfs)
{
    while (vfs->stacks)
        drop_cached(vfs, &vfs->stacks);
    while (vfs->shared_layers)
        drop_shared(&vfs->shared_layers);
}
