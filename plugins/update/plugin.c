/* Starts and stops the plugin "update". */
#include "update.h"

static void stop(VfsPlugin *plugin)
{
    Shared *shared = plugin->context;
    plugin->host->destroy_lock(plugin->host, shared->lock);
    plugin->host->release(plugin->host, shared);
}

static VfsStatus start(VfsPlugin *plugin)
{
    const VfsHost *host = plugin->host;
    Shared *shared = vfs_allocate(host, sizeof *shared);
    if (!shared)
        return VFS_ERROR_NO_MEMORY;
    *shared = (Shared){.host = host, .lock = host->create_lock(host)};
    plugin->context = shared;
    plugin->stop = stop;
    VfsStatus status = shared->lock ? host->add_device(plugin, &live_device) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status = host->add_device(plugin, &manifest_device);
    return status == VFS_OK ? host->add_device(plugin, &offer_device) : status;
}

VFS_PLUGIN(update, start)
