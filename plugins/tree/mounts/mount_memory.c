/* Mounts an archive that the game holds in memory, through a source of that one file. */
#include "mount.h"

#include <string.h>

typedef struct Buffer {
    VfsMemoryArchive archive;
    bool is_mounted;
} Buffer;

static const VfsMemoryArchive *archive_of(const VfsHandle *file)
{
    return &((const Buffer *)file->layer->plugin->context)->archive;
}

static VfsStatus buffer_open(VfsHandle *file, const char *path)
{
    (void)path;
    file->block_bytes = 1;
    return VFS_OK;
}

static VfsStatus buffer_size(VfsHandle *file, uint64_t *out)
{
    *out = archive_of(file)->size;
    return VFS_OK;
}

static VfsStatus buffer_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    *got = vfs_part_size(archive_of(file)->size, offset, size);
    if (*got > 0)
        memcpy(buffer, (const char *)archive_of(file)->data + offset, *got);
    return VFS_OK;
}

static VfsStatus buffer_map(VfsHandle *file, const void **out)
{
    *out = archive_of(file)->data;
    return VFS_OK;
}

static const VfsFileDevice buffer_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "buffer",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .open = buffer_open,
    .size = buffer_size,
    .read = buffer_read,
    .map = buffer_map,
};

static void release_buffer(VfsPlugin *plugin)
{
    Buffer *buffer = plugin->context;
    if (buffer->is_mounted && buffer->archive.release)
        buffer->archive.release(buffer->archive.context);
    memory_free(host_vfs(plugin->host), buffer);
}

/* The module is in no registry, and lives exactly as long as its layer. */
VfsStatus source_start_private(Vfs *vfs, const VfsFileDevice *device, size_t context_bytes,
                               void (*stop)(VfsPlugin *plugin), Layer **out)
{
    Module *module = NULL;
    VfsStatus status = module_of_device(vfs, device, NULL, &module);
    if (status != VFS_OK)
        return status;
    module->plugin.context = memory_zeroed(vfs, context_bytes);
    status = VFS_ERROR_NO_MEMORY;
    if (module->plugin.context) {
        module->plugin.stop = stop;
        status = layer_new_of(vfs, module->devices, out);
    }
    module_release(module);
    return status == VFS_OK ? layer_start(*out, NULL, NULL) : status;
}

VfsStatus vfs_mount_memory(Vfs *vfs, const VfsMemoryArchive *archive,
                           const VfsMountOptions *options, VfsMount **out)
{
    if (out)
        *out = NULL;
    if (!vfs || !archive || (!archive->data && archive->size > 0))
        return error_bad_call(__func__);
    error_reset();
    MatchRequest request = {.location =
                                archive->name && archive->name[0] ? archive->name : "memory"};
    VfsStatus status =
        source_start_private(vfs, &buffer_device, sizeof(Buffer), release_buffer, &request.source);
    if (status == VFS_OK) {
        Buffer *buffer = request.source->public.plugin->context;
        vfs_copy_sized(&buffer->archive, sizeof *archive, archive, archive->struct_size);
        status = mount_add(vfs, &request, options, out);
        buffer->is_mounted = status == VFS_OK;
    } else {
        status = error_finish(status, "cannot mount", NULL);
    }
    layer_release(request.source);
    return status;
}
