/* The extension of vfs_spill.h. */
#include "disk.h"
#include "vfs_temporary.h"

struct VfsSpillFile {
    const VfsHost *host;
    VfsTemporary temporary;
};

static VfsStatus spill_open(const VfsHost *host, const char *folder, VfsSpillFile **out)
{
    VfsSpillFile *file = vfs_allocate_zeroed(host, 1, sizeof *file);
    if (!file)
        return VFS_ERROR_NO_MEMORY;
    file->host = host;
    VfsStatus status = vfs_temporary_report(host, vfs_temporary_open(folder, &file->temporary));
    if (status == VFS_OK)
        *out = file;
    else
        host->release(host, file);
    return status;
}

static VfsStatus spill_write(VfsSpillFile *file, uint64_t offset, const void *bytes, size_t size)
{
    /* A cache must not take the room that a save will need. */
    if (offset + size > file->temporary.free_bytes / 4 * 3)
        return vfs_fail(file->host, VFS_ERROR_NO_SPACE, "the temporary file would fill its drive");
    return vfs_temporary_report(file->host,
                                vfs_temporary_write(&file->temporary, offset, bytes, size));
}

static VfsStatus spill_read(VfsSpillFile *file, uint64_t offset, void *buffer, size_t size)
{
    return vfs_temporary_report(file->host,
                                vfs_temporary_read(&file->temporary, offset, buffer, size));
}

static void spill_close(VfsSpillFile *file)
{
    vfs_temporary_close(&file->temporary);
    file->host->release(file->host, file);
}

const VfsSpillTable disk_spill = {
    .struct_size = sizeof(VfsSpillTable),
    .open = spill_open,
    .write = spill_write,
    .read = spill_read,
    .close = spill_close,
};
