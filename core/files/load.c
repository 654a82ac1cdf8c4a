/* Whole files, to and from memory. */
#include "file.h"

#include <inttypes.h>

/* Reading a file whose size is a lie must not ask for all of memory. */
#define MAX_LOAD_BYTES ((uint64_t)4 << 30)
/* A growing load takes this much at first, and then about doubles. */
#define FIRST_STEP_BYTES ((size_t)64 << 10)

static VfsStatus check_load_limit(uint64_t size)
{
    if (size > MAX_LOAD_BYTES || size >= SIZE_MAX)
        return fail(VFS_ERROR_LIMIT, "it is past the limit of 4 GiB for a whole load");
    return VFS_OK;
}

static VfsStatus does_not_fit(size_t room)
{
    return fail(VFS_ERROR_LIMIT, "it is larger than the buffer of %zu bytes", room);
}

VfsStatus load_resize(Load *load, uint64_t room)
{
    Vfs *vfs = host_vfs(load->file->host);
    char *data = room < SIZE_MAX ? memory_resize_detached(vfs, load->data, (size_t)room + 1) : NULL;
    if (!data)
        return VFS_ERROR_NO_MEMORY;
    load->data = data;
    load->room = (size_t)room;
    return VFS_OK;
}

VfsStatus load_begin(Load *load, VfsHandle *file, void *buffer, size_t room)
{
    *load = (Load){.file = file, .data = buffer, .room = room, .owns_data = !buffer};
    load->has_sure_size = !file->size_is_costly && !file->size_is_doubtful;
    handle_defer_checks(file, true);
    if (file->size_is_costly)
        return VFS_OK;
    VfsStatus status = handle_size(file, &load->stated_size);
    if (status != VFS_OK)
        return status;
    if (buffer)
        return load->stated_size > room ? does_not_fit(room) : VFS_OK;
    return check_load_limit(load->stated_size);
}

static VfsStatus fill_room(Load *load)
{
    size_t got = 0;
    VfsStatus status =
        blocking_read(load->file, load->got, load->data + load->got, load->room - load->got, &got);
    load->got += got;
    return status;
}

static VfsStatus read_growing(Load *load)
{
    do {
        VfsStatus status =
            load->file->host->is_cancelled() ? VFS_ERROR_CANCELLED : check_load_limit(load->got);
        if (status == VFS_OK)
            status = load_resize(
                load, vfs_part_size(MAX_LOAD_BYTES + 1, 0, load->got * 2 + FIRST_STEP_BYTES));
        if (status == VFS_OK)
            status = fill_room(load);
        if (status != VFS_OK)
            return status;
    } while (load->got == load->room);
    return load_resize(load, load->got);
}

static VfsStatus read_to_end_of_buffer(Load *load)
{
    VfsStatus status = fill_room(load);
    if (status != VFS_OK || load->got < load->room)
        return status;
    char next = 0;
    size_t more = 0;
    status = handle_read(load->file, load->got, &next, 1, &more);
    return more > 0 ? does_not_fit(load->room) : status;
}

VfsStatus load_read(Load *load)
{
    if (!load->has_sure_size)
        return load->owns_data ? read_growing(load) : read_to_end_of_buffer(load);
    VfsStatus status = load->data ? VFS_OK : load_resize(load, load->stated_size);
    if (status != VFS_OK)
        return status;
    return blocking_read(load->file, 0, load->data, (size_t)load->stated_size, &load->got);
}

VfsStatus load_end(Load *load, VfsStatus status)
{
    if (status == VFS_OK && !load->file->size_is_costly && load->got != load->stated_size)
        status = fail(VFS_ERROR_IO, "it ends after %zu of its %" PRIu64 " bytes", load->got,
                      load->stated_size);
    if (status != VFS_OK)
        load->got = 0;
    if (!load->owns_data)
        return status;
    if (status == VFS_OK) {
        load->data[load->got] = '\0';
    } else {
        memory_free_detached(load->data);
        load->data = NULL;
    }
    return status;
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
    if (status != VFS_OK)
        return call_end(&call, status);
    Load load;
    status = load_begin(&load, file, NULL, 0);
    if (status == VFS_OK)
        status = load_read(&load);
    status = load_end(&load, status);
    *out = (VfsBlob){.data = load.data, .size = load.got, .owner = load.data};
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
