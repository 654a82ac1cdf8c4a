/* Whole files, to and from memory. */
#include "file.h"

#include <inttypes.h>

/* Reading a file whose size is a lie must not ask for all of memory. */
#define MAX_LOAD_BYTES ((uint64_t)4 << 30)

/* Reads on to `capacity`, and leaves room for the NUL. */
static VfsStatus load_more(Vfs *vfs, VfsHandle *file, uint64_t capacity, VfsBlob *blob)
{
    char *data =
        capacity < SIZE_MAX ? memory_resize_detached(vfs, blob->owner, (size_t)capacity + 1) : NULL;
    if (!data)
        return VFS_ERROR_NO_MEMORY;
    blob->data = blob->owner = data;
    size_t got = 0;
    VfsStatus status =
        handle_read(file, blob->size, data + blob->size, (size_t)capacity - blob->size, &got);
    blob->size += got;
    data[blob->size] = '\0';
    return status;
}

VfsStatus load_check_size(uint64_t size)
{
    return size <= MAX_LOAD_BYTES && size < SIZE_MAX
               ? VFS_OK
               : fail(VFS_ERROR_LIMIT, "it is past the limit of 4 GiB for a whole load");
}

VfsStatus load_check_whole(size_t got, uint64_t size)
{
    return got == size
               ? VFS_OK
               : fail(VFS_ERROR_IO, "it ends after %zu of its %" PRIu64 " bytes", got, size);
}

VfsStatus load_of_unknown_size(Vfs *vfs, VfsHandle *file, VfsBlob *out)
{
    VfsStatus status = VFS_OK;
    for (uint64_t capacity = 0; status == VFS_OK && out->size == capacity;) {
        if ((status = work_is_cancelled() ? VFS_ERROR_CANCELLED : load_check_size(capacity)) !=
            VFS_OK)
            return status;
        capacity = vfs_part_size(MAX_LOAD_BYTES + 1, 0, out->size * 2 + (64 << 10));
        status = load_more(vfs, file, capacity, out);
    }
    return status == VFS_OK ? load_more(vfs, file, out->size, out) : status;
}

static VfsStatus load(Vfs *vfs, VfsHandle *file, VfsBlob *out)
{
    handle_defer_checks(file, true);
    if (file->size_is_costly)
        return load_of_unknown_size(vfs, file, out);
    uint64_t size = 0;
    VfsStatus status = handle_size(file, &size);
    if (status == VFS_OK && (status = load_check_size(size)) == VFS_OK)
        status = file->size_is_doubtful ? load_of_unknown_size(vfs, file, out)
                                        : load_more(vfs, file, size, out);
    return status == VFS_OK ? load_check_whole(out->size, size) : status;
}

VfsStatus vfs_load(Vfs *vfs, const char *devices, const char *path, VfsBlob *out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = (VfsBlob){0};
    Call call;
    VfsHandle *file = NULL;
    VfsStatus status = call_begin(&call, vfs, devices, path);
    if (status == VFS_OK)
        status = handle_open(&call.top->public, call.path, VFS_READ, &file);
    if (status == VFS_OK)
        status = load(vfs, file, out);
    if (status != VFS_OK)
        vfs_blob_free(out);
    handle_close(file);
    return call_end(&call, status);
}

void vfs_blob_free(VfsBlob *blob)
{
    if (blob) {
        memory_free_detached(blob->owner);
        *blob = (VfsBlob){0};
    }
}

VfsStatus vfs_save(Vfs *vfs, const char *devices, const char *path, const void *data, size_t size)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, path, VFS_WRITE, &file);
    if (status != VFS_OK)
        return status;
    (void)vfs_write(file, data, size); /* closing reports its failure */
    return vfs_close(file);
}
