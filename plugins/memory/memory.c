/* The table of "memory". Each slot picks the RAM disk or the cache by what is below. */
#include "store.h"

#include <string.h>

static VfsStatus memory_create(VfsLayer *layer)
{
    Store *store = layer->state;
    store->host = layer->host;
    store->seed = vfs_new_seed(layer->host, store);
    store->budget_bytes = layer->host->option_size(layer, "budget");
    store->lock = layer->host->create_lock(layer->host);
    return store->lock ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void memory_destroy(VfsLayer *layer)
{
    Store *store = layer->state;
    store_clear(store);
    layer->host->destroy_lock(layer->host, store->lock);
}

static VfsStatus memory_open(VfsHandle *file, const char *path)
{
    if (file->layer->below) {
        VfsStatus status = cache_open(file, path);
        file->block_bytes = file->below ? file->below->block_bytes : 1;
        return status;
    }
    file->block_bytes = 1;
    /* Contents never change, so the core edits a copy. */
    return file->mode & (VFS_APPEND | VFS_UPDATE) ? VFS_ERROR_UNSUPPORTED : ram_open(file, path);
}

static VfsStatus memory_size(VfsHandle *file, uint64_t *out)
{
    const Content *content = ((MemoryFile *)file->state)->content;
    if (!content)
        return file->host->size(file->below, out);
    *out = content->size;
    return VFS_OK;
}

static VfsStatus memory_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    const Content *content = ((MemoryFile *)file->state)->content;
    if (!content)
        return file->host->read(file->below, offset, buffer, size, got);
    *got = vfs_part_size(content->size, offset, size);
    if (*got > 0)
        memcpy(buffer, content->bytes + offset, *got);
    return VFS_OK;
}

static VfsStatus memory_map(VfsHandle *file, const void **out)
{
    const Content *content = ((MemoryFile *)file->state)->content;
    if (!content)
        return file->host->map(file->below, out);
    *out = content->bytes;
    return VFS_OK;
}

static VfsStatus memory_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    return file->below ? file->host->write(file->below, offset, buffer, size)
                       : ram_write(file, offset, buffer, size);
}

static VfsStatus memory_commit(VfsHandle *file)
{
    return file->below ? VFS_OK : ram_commit(file);
}

static void memory_close(VfsHandle *file)
{
    const MemoryFile *state = file->state;
    content_release(file->host, state->content);
    file->host->release(file->host, state->path);
}

static Store *locked(VfsLayer *layer)
{
    Store *store = layer->state;
    layer->host->lock(store->lock);
    return store;
}

static VfsStatus unlocked(VfsLayer *layer, VfsStatus status)
{
    layer->host->unlock(((Store *)layer->state)->lock);
    return status;
}

static VfsStatus memory_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    return layer->below ? layer->host->stat(layer->below, path, detail, out)
                        : unlocked(layer, ram_stat(locked(layer), path, out));
}

static VfsStatus memory_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    return layer->below ? layer->host->list_into(layer->below, path, out)
                        : unlocked(layer, ram_list(locked(layer), path, out));
}

static VfsStatus memory_make_folder(VfsLayer *layer, const char *path)
{
    return layer->below ? layer->host->make_folder(layer->below, path)
                        : unlocked(layer, ram_make_folder(locked(layer), path));
}

static VfsStatus memory_remove(VfsLayer *layer, const char *path)
{
    return layer->below ? layer->host->remove(layer->below, path)
                        : unlocked(layer, ram_remove(locked(layer), path));
}

static VfsStatus memory_rename(VfsLayer *layer, const char *from, const char *to)
{
    return layer->below ? layer->host->rename(layer->below, from, to)
                        : unlocked(layer, ram_rename(locked(layer), from, to));
}

static const VfsOption options[] = {
    {"budget", VFS_OPTION_SIZE, "256M", "the most that is kept above another device"},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "memory",
    .summary = "a RAM disk or, above another device, a cache of whole files",
    .roles = VFS_ROLE_SOURCE | VFS_ROLE_FILTER,
    .flags = VFS_EDITS_IN_PLACE | VFS_COMMITS_REPEATEDLY | VFS_KEEPS_NAMES | VFS_KEEPS_BYTES,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Store),
    .handle_bytes = sizeof(MemoryFile),
    .options = options,
    .extensions = memory_extensions,
    .create = memory_create,
    .destroy = memory_destroy,
    .open = memory_open,
    .size = memory_size,
    .read = memory_read,
    .map = memory_map,
    .write = memory_write,
    .commit = memory_commit,
    .close = memory_close,
    .stat = memory_stat,
    .list = memory_list,
    .make_folder = memory_make_folder,
    .remove = memory_remove,
    .rename = memory_rename,
};

static VfsStatus start(VfsPlugin *plugin)
{
    VfsStatus status = plugin->host->add_device(plugin, &device);
    return status == VFS_OK ? plugin->host->add_device(plugin, &buffered_device) : status;
}

VFS_PLUGIN(memory, start)
