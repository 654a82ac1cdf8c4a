/* Choosing devices by content would let anyone strip a signature. So a device that vouches for
 * files has a say when the choice has left it out. */
#include "open.h"

static bool passes_through(const Device *device, const Layer *top, const VfsHandle *container)
{
    for (const Layer *layer = top; layer; layer = layer_below(layer))
        if (layer->device == device)
            return true;
    /* An archive within another is as trustworthy as that one. */
    for (const VfsHandle *file = container; file; file = handle_store(file))
        if (layer_of(file->layer)->device == device)
            return true;
    return false;
}

static VfsStatus ask_about_bypass(Vfs *vfs, const Device *device)
{
    Layer *layer = NULL;
    VfsStatus status = layer_new(vfs, device->table.name, NULL, &layer);
    if (status == VFS_OK && layer->device == device)
        status = device->table.allow_bypass(&layer->public);
    layer_release(layer);
    return status;
}

VfsStatus check_trust(const Layer *top, const VfsHandle *container)
{
    VfsStatus status = VFS_OK;
    for (uint64_t cursor = 0; status == VFS_OK;) {
        Device *device = registry_next(top->vfs, &cursor);
        if (!device)
            break;
        if (device->table.allow_bypass && !passes_through(device, top, container))
            status = ask_about_bypass(top->vfs, device);
        module_release(device->module);
    }
    return status;
}
