#include "vfs_temporary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A quota, or a limit on a file's size, is a full drive to the caller. */
static int last_error(void)
{
    return errno == EDQUOT || errno == EFBIG ? ENOSPC : errno;
}

static int open_in(const char *folder, VfsTemporary *out)
{
    char path[VFS_MAX_PATH_BYTES + sizeof "/vfs-XXXXXX"];
    (void)snprintf(path, sizeof path, "%s/vfs-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return last_error();
    (void)unlink(path);
    struct statvfs drive;
    bool is_measured = fstatvfs(descriptor, &drive) == 0 && drive.f_blocks > 0;
    *out = (VfsTemporary){.is_open = true,
                          .descriptor = descriptor,
                          .free_bytes =
                              is_measured ? (uint64_t)drive.f_bavail * drive.f_frsize : UINT64_MAX};
    return 0;
}

/* /tmp comes last: it is often held in memory, which is what the file is there to spare. */
int vfs_temporary_open(const char *folder, VfsTemporary *out)
{
    if (folder)
        return open_in(folder, out);
    const char *const usual[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int error = ENOENT;
    for (size_t i = 0; error != 0 && i < sizeof usual / sizeof *usual; i++)
        if (usual[i] && usual[i][0])
            error = open_in(usual[i], out);
    return error;
}

void vfs_temporary_close(VfsTemporary *file)
{
    if (file->is_open)
        (void)close(file->descriptor);
    file->is_open = false;
}

int vfs_temporary_write(const VfsTemporary *file, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t part = pwrite(file->descriptor, (const char *)bytes + done,
                              vfs_transfer_size(size - done), (off_t)(offset + done));
        if (part > 0)
            done += (size_t)part;
        else if (part == 0 || errno != EINTR)
            return part == 0 ? ENOSPC : last_error();
    }
    return 0;
}

int vfs_temporary_read(const VfsTemporary *file, uint64_t offset, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t part = pread(file->descriptor, (char *)buffer + done,
                             vfs_transfer_size(size - done), (off_t)(offset + done));
        if (part > 0)
            done += (size_t)part;
        else if (part == 0 || errno != EINTR)
            return part == 0 ? EIO : last_error();
    }
    return 0;
}
