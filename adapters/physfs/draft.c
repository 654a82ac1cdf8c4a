/* Copying between a draft and the file that it stands for. writer.c says what a draft is. */
#include "host.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY_BYTES ((size_t)32 << 10)

_Atomic uint64_t write_count;

int64_t size_of_descriptor(int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) == 0)
        return facts.st_size;
    fail_with_errno();
    return -1;
}

bool write_all(int descriptor, const void *data, size_t size)
{
    const char *next = data;
    while (size > 0) {
        ssize_t count = write(descriptor, next, (unsigned)vfs_transfer_size(size));
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return fail_with_errno();
        write_count++;
        next += count;
        size -= (size_t)count;
    }
    return true;
}

bool draft_load(int draft, const char *host_path)
{
    VfsBlob content;
    if (!succeeded(vfs_load(libvfs, WRITE_DEVICES, host_path, &content)))
        return false;
    bool is_written = write_all(draft, content.data, content.size);
    vfs_blob_free(&content);
    return is_written;
}

typedef bool WriteFunction(void *target, const void *data, size_t size);

static bool copy_draft(int draft, WriteFunction *write_piece, void *target)
{
    char piece[COPY_BYTES];
    for (uint64_t offset = 0;;) {
        int64_t count = host_read_at(draft, offset, piece, sizeof piece);
        if (count <= 0)
            return count == 0;
        if (!write_piece(target, piece, (size_t)count))
            return false;
        offset += (uint64_t)count;
    }
}

static bool write_to_libvfs(void *file, const void *data, size_t size)
{
    return succeeded(vfs_write(file, data, size));
}

bool draft_replace(int draft, const char *host_path)
{
    VfsFile *file = NULL;
    if (!succeeded(vfs_open(libvfs, WRITE_DEVICES, host_path, VFS_WRITE, &file)))
        return false;
    if (copy_draft(draft, write_to_libvfs, file))
        return succeeded(vfs_close(file));
    vfs_discard(file);
    return false;
}

static bool write_to_descriptor(void *descriptor, const void *data, size_t size)
{
    return write_all(*(const int *)descriptor, data, size);
}

/* The file is cut last, since a reader may have it mapped. */
bool draft_overwrite(int draft, int descriptor)
{
    if (lseek(descriptor, 0, SEEK_SET) < 0)
        return fail_with_errno();
    if (!copy_draft(draft, write_to_descriptor, &descriptor))
        return false;
    if (ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR)) != 0)
        return fail_with_errno();
    write_count++;
    return true;
}
