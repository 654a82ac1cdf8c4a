#include "archive.h"

#include "vfs_plugin.h"

atomic_ullong metered_bytes;
atomic_long reads_until_failure;

static VfsStatus meter_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got)
{
    if (--reads_until_failure == 0)
        return vfs_fail(file->host, VFS_ERROR_IO, "the drive hiccuped");
    VfsStatus status = file->host->read(file->below, offset, buffer, size, got);
    metered_bytes += *got;
    return status;
}

Vfs *start_with_archive(const char *path, const char *options)
{
    static const VfsFileDevice meter = {.struct_size = sizeof meter,
                                        .name = "meter",
                                        .roles = VFS_ROLE_FILTER,
                                        .threading = VFS_THREADING_FULL,
                                        .read = meter_read};
    Vfs *vfs = start(text("[device archive]\n%s\n", options));
    metered_bytes = 0;
    OK(vfs_add_device(vfs, &meter, NULL));
    OK(vfs_mount(vfs, path, &(VfsMountOptions){.devices = "meter:disk"}, NULL));
    return vfs;
}

VfsStatus try_mount(Vfs *vfs, const char *path)
{
    VfsMount *mount = NULL;
    VfsStatus status = vfs_mount(vfs, path, NULL, &mount);
    return status == VFS_OK ? vfs_unmount(vfs, mount) : status;
}

Bytes numbered_file(size_t number, size_t size)
{
    return make_bytes(TEXTURE_NOISE, size, number + 1);
}

void put_numbered_files(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        put_bytes(text("in/%zu", i), numbered_file(i, size).data, size);
}

size_t offset_of(Bytes haystack, const void *needle, size_t needle_bytes)
{
    const uint8_t *found = memmem(haystack.data, haystack.size, needle, needle_bytes);
    CHECK(found);
    return (size_t)(found - haystack.data);
}
