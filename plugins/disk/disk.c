#include "disk.h"
#include "vfs_bulk_stat.h"
#include "vfs_temporary.h"

#include <string.h>

static VfsStatus disk_create(VfsLayer *layer)
{
    Disk *disk = layer->state;
    const char *root = layer->location ? layer->location : layer->host->option(layer, "root");
    disk->host = layer->host;
    disk->follows_links = layer->follows_links;
    disk->shared = layer->plugin->context;
    layer->takes_host_paths = !root || root[0] == '\0';
    VfsStatus status = layer->takes_host_paths ? VFS_OK : disk_set_root(disk, root);
    /* A mount of a folder that awaits its first save is not why some asset is missing. */
    disk->root_was_missing &= !layer->location;
    return status;
}

static void disk_destroy(VfsLayer *layer)
{
    disk_drop_root(layer->state);
}

static VfsStatus disk_open(VfsHandle *file, const char *path)
{
    ((DiskFile *)file->state)->descriptor = NO_DESCRIPTOR;
    if (file->mode == VFS_READ)
        return disk_open_for_reading(file, path);
    return file->mode & VFS_WRITE ? disk_open_for_writing(file, path)
                                  : disk_open_for_editing(file, path);
}

static VfsStatus disk_size(VfsHandle *file, uint64_t *out)
{
    const DiskFile *state = file->state;
    *out = state->size;
    return VFS_OK;
}

static VfsStatus disk_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    DiskFile *state = file->state;
    uint64_t end = offset + size;
    VfsStatus status = state->edit.path ? edit_prepare_write(file, end) : VFS_OK;
    if (status == VFS_OK)
        status = file_write(file, offset, buffer, size);
    if (status == VFS_OK && end > state->size)
        state->size = end;
    return status;
}

static VfsStatus disk_sync(VfsHandle *file)
{
    const DiskFile *state = file->state;
    return state->edit.path ? edit_sync(file) : file_sync(file);
}

static VfsStatus disk_commit(VfsHandle *file)
{
    const DiskFile *state = file->state;
    return state->edit.path ? edit_commit(file) : replacement_commit(file);
}

static VfsMatch disk_claim(const char *location)
{
    return strstr(location, "://") ? VFS_MATCH_NONE : VFS_MATCH_CERTAIN;
}

static const VfsOption options[] = {
    {"root", VFS_OPTION_HOST_PATH, NULL, "the folder that paths start in, and cannot leave"},
    {0},
};

static const VfsSpillTable spill_table = {
    .struct_size = sizeof(VfsSpillTable),
    .open = vfs_temporary_open,
    .write = vfs_temporary_write,
    .read = vfs_temporary_read,
    .close = vfs_temporary_close,
};

static const VfsBulkStat bulk_stat = {sizeof(VfsBulkStat), disk_stat_files};

static const VfsExtensionOffer extensions[] = {
    {VFS_WATCH_EXTENSION, VFS_WATCH_VERSION, &disk_watch_table},
    {VFS_SPILL_EXTENSION, VFS_SPILL_VERSION, &spill_table},
    {VFS_BULK_STAT_EXTENSION, VFS_BULK_STAT_VERSION, &bulk_stat},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "disk",
    .summary = "the host's files, replaced atomically",
    .roles = VFS_ROLE_SOURCE,
    .flags = VFS_EDITS_IN_PLACE | VFS_COMMITS_REPEATEDLY | VFS_CLAIMS_LAST,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Disk),
    .handle_bytes = sizeof(DiskFile),
    .options = options,
    .extensions = extensions,
    .create = disk_create,
    .destroy = disk_destroy,
    .open = disk_open,
    .size = disk_size,
    .read = disk_read,
    .expect = disk_expect,
    .map = disk_map,
    .write = disk_write,
    .sync = disk_sync,
    .commit = disk_commit,
    .close = disk_close,
    .stat = disk_stat,
    .list = disk_list,
    .make_folder = disk_make_folder,
    .remove = disk_remove,
    .rename = disk_rename,
    .claim = disk_claim,
};

static void stop(VfsPlugin *plugin)
{
    Shared *shared = plugin->context;
    shared_stop(plugin->host, shared);
    plugin->host->release(plugin->host, shared);
}

static VfsStatus start(VfsPlugin *plugin)
{
    Shared *shared = plugin->context = vfs_allocate_zeroed(plugin->host, 1, sizeof *shared);
    if (!shared)
        return VFS_ERROR_NO_MEMORY;
    plugin->stop = stop;
    VfsStatus status = shared_start(plugin->host, shared);
    return status == VFS_OK ? plugin->host->add_device(plugin, &device) : status;
}

VFS_PLUGIN(disk, start)
