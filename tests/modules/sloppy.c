#include "sloppy.h"

void sloppy_pause(const VfsHost *host, uint32_t ms)
{
    VfsLock *lock = host->create_lock(host);
    VfsCondition *never = host->create_condition(host);
    if (lock && never) {
        host->lock(lock);
        host->wait(never, lock, ms);
        host->unlock(lock);
    }
    host->destroy_condition(host, never);
    host->destroy_lock(host, lock);
}

static VfsStatus start(VfsPlugin *plugin)
{
    VfsStatus status = plugin->host->add_device(plugin, &sloppy_filter);
    if (status == VFS_OK)
        status = plugin->host->add_device(plugin, &sloppy_source);
    if (status == VFS_OK)
        status = plugin->host->add_device(plugin, &sloppy_archive);
    return status == VFS_OK ? sloppy_add_codecs(plugin) : status;
}

VFS_PLUGIN(sloppy, start)
