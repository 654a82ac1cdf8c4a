/* Mounts an archive that is part of a file which the game has opened. */
#include "descriptor.h"
#include "mount.h"

#include <inttypes.h>

typedef struct FilePart {
    bool is_open;
    intptr_t descriptor; /* our own copy */
    uint64_t offset;
    uint64_t size;
} FilePart;

static VfsStatus file_part_open(VfsHandle *file, const char *path)
{
    (void)file, (void)path;
    return VFS_OK;
}

static VfsStatus file_part_size(VfsHandle *file, uint64_t *out)
{
    const FilePart *part = file->layer->plugin->context;
    *out = part->size;
    return VFS_OK;
}

static VfsStatus file_part_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                                size_t *got)
{
    const FilePart *part = file->layer->plugin->context;
    size_t wanted = vfs_part_size(part->size, offset, vfs_transfer_size(size));
    *got = 0;
    if (wanted == 0)
        return VFS_OK;
    VfsStatus status = game_file_read(part->descriptor, part->offset + offset, buffer, wanted, got);
    if (status == VFS_OK && *got == 0)
        return fail(VFS_ERROR_IO, "the file was cut short while it was mounted");
    return status;
}

static const VfsFileDevice file_part_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "descriptor",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .open = file_part_open,
    .size = file_part_size,
    .read = file_part_read,
};

static void file_part_release(VfsPlugin *plugin)
{
    FilePart *part = plugin->context;
    if (part->is_open)
        game_file_close(part->descriptor);
    memory_free(host_vfs(plugin->host), part);
}

static VfsStatus file_part_take(FilePart *part, const VfsDescriptorArchive *archive)
{
    uint64_t file_bytes = 0;
    VfsStatus status = game_file_measure(archive->descriptor, &file_bytes);
    if (status != VFS_OK)
        return status;
    if (archive->offset > file_bytes || archive->size > file_bytes - archive->offset)
        return fail(VFS_ERROR_ARGUMENT,
                    "%" PRIu64 " bytes at offset %" PRIu64 " pass the end of a file of %" PRIu64
                    " bytes",
                    archive->size, archive->offset, file_bytes);
    part->offset = archive->offset;
    part->size = archive->size;
    status = game_file_copy(archive->descriptor, &part->descriptor);
    part->is_open = status == VFS_OK;
    return status;
}

VfsStatus vfs_mount_descriptor(Vfs *vfs, const VfsDescriptorArchive *archive,
                               const VfsMountOptions *options, VfsMount **out)
{
    if (out)
        *out = NULL;
    if (!vfs || !archive)
        return error_bad_call(__func__);
    error_reset();
    VfsDescriptorArchive given = {0};
    vfs_copy_sized(&given, sizeof given, archive, archive->struct_size);
    MatchRequest request = {.location = given.name && given.name[0] ? given.name : "descriptor"};
    VfsStatus status = source_start_private(vfs, &file_part_device, sizeof(FilePart),
                                            file_part_release, &request.source);
    if (status == VFS_OK)
        status = file_part_take(request.source->public.plugin->context, &given);
    status = error_finish(status, "cannot mount", request.location);
    if (status == VFS_OK)
        status = mount_add(vfs, &request, options, out);
    layer_release(request.source);
    return status;
}
