/* Looks into a stack through the host, as a plugin would. */
#include "trial.h"

#define ANCHOR "test-device"

/* A host comes with any extension, so the suite offers one to itself. */
VfsStatus layers_start(Trial *trial)
{
    static const VfsExtensionOffer offers[] = {{ANCHOR, 1, ""}, {0}};
    const VfsFileDevice anchor = {
        .struct_size = sizeof anchor, .name = ANCHOR, .extensions = offers};
    VfsStatus status = vfs_add_device(trial->vfs, &anchor, NULL);
    if (status == VFS_OK)
        status = vfs_extension(trial->vfs, ANCHOR, ANCHOR, 1, &trial->host_owner);
    if (status == VFS_OK)
        trial->host = trial->host_owner.plugin->host;
    return status;
}

void layers_end(Trial *trial)
{
    if (trial->top)
        trial->host->release_layer(trial->top);
    vfs_extension_release(&trial->host_owner);
}

static void match_device(void *context, const VfsFileDevice *device, const char *origin)
{
    Descent *descent = context;
    (void)origin;
    for (size_t i = 0; i < descent->count; i++)
        if (strcmp(descent->handles[i]->layer->name, device->name) == 0)
            descent->devices[i] = *device;
}

bool descent_open(Trial *trial, const char *path, Descent *out)
{
    const VfsHost *host = trial->host;
    VfsHandle *file = NULL;
    *out = (Descent){0};
    if (!goes_on(trial))
        return false;
    VfsStatus status = trial->top ? VFS_OK : host->open_stack(host, trial->devices, &trial->top);
    if (status == VFS_OK)
        status = host->open(trial->top, path, VFS_READ, &file);
    if (status != VFS_OK)
        return decide(trial, VERDICT_BROKEN, "opening %s failed: %s", path,
                      host->error_text(status));
    for (; file && out->count < MAX_LAYERS; file = file->below) {
        out->handles[out->count++] = file;
        if (file->layer->container)
            break;
    }
    return must_succeed(trial, vfs_each_device(trial->vfs, match_device, out), "vfs_each_device");
}

void descent_close(const Trial *trial, Descent *descent)
{
    trial->host->close(descent->handles[0]);
}

/* Some file systems ignore case, and `disk` cannot say so in its table. Nor is there a table to ask
 * for an instance that has a name of its own. */
bool may_ignore_case(Trial *trial, const char *path)
{
    Descent descent;
    bool may = false;
    descent_open(trial, path, &descent);
    for (size_t i = 0; i < descent.count; i++) {
        const VfsFileDevice *device = &descent.devices[i];
        may |= !device->name || (device->flags & VFS_IGNORES_CASE) ||
               strcmp(device->name, "disk") == 0;
    }
    descent_close(trial, &descent);
    return may;
}
