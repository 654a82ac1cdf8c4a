/* The calls that write one layer's file. After a failure of any, it cannot be committed. */
#include "handle.h"

static VfsStatus write_zeroes(Handle *handle, uint64_t start, uint64_t end)
{
    static const char zeroes[4096];
    VfsStatus status = VFS_OK;
    for (uint64_t at = start; at < end && status == VFS_OK; at += sizeof zeroes)
        status = handle->table->write(&handle->public, at, zeroes,
                                      vfs_part_size(end, at, sizeof zeroes));
    return status;
}

static VfsStatus write_without_gap(Handle *handle, uint64_t offset, const void *buffer, size_t size)
{
    VfsHandle *file = &handle->public;
    bool is_in_order = (handle->table->flags & VFS_WRITES_IN_ORDER) || (file->mode & VFS_APPEND);
    if (is_in_order && offset < handle->written_bytes)
        return fail(
            VFS_ERROR_UNSUPPORTED,
            "%s cannot write over what is written unless the file is opened with VFS_UPDATE",
            file->layer->name);
    /* Zeroes that a source put in a gap would not read back through a filter as zeroes. */
    VfsStatus status = VFS_OK;
    if (file->below || is_in_order)
        status = write_zeroes(handle, handle->written_bytes, offset);
    if (offset + size > handle->written_bytes)
        handle->written_bytes = offset + size;
    return status == VFS_OK ? handle->table->write(file, offset, buffer, size) : status;
}

VfsStatus handle_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    VfsStatus status = VFS_OK;
    if (offset > INT64_MAX || size > INT64_MAX - offset) {
        status = fail(VFS_ERROR_LIMIT, "a file cannot grow past 2^63 bytes");
    } else if (!handle->table->write) {
        status =
            file->below ? handle_write(file->below, offset, buffer, size) : no_slot(file, "write");
    } else if (size > 0) {
        handle_enter(handle);
        status = handle_leave(handle, write_without_gap(handle, offset, buffer, size));
    }
    handle->write_failed |= status != VFS_OK;
    return status;
}

VfsStatus handle_sync(VfsHandle *file)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (!handle->table->sync)
        return file->below ? handle_sync(file->below) : VFS_OK;
    handle_enter(handle);
    VfsStatus status = handle_leave(handle, handle->table->sync(file));
    handle->write_failed |= status != VFS_OK;
    return status;
}

VfsStatus handle_commit(VfsHandle *file)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (handle->write_failed)
        return fail(VFS_ERROR_IO, "a write failed earlier, so the file is discarded");
    if (handle->is_committed)
        return VFS_OK;
    VfsStatus status = VFS_OK;
    if (handle->table->commit) {
        handle_enter(handle);
        status = handle_leave(handle, handle->table->commit(file));
    }
    if (status == VFS_OK && file->below)
        status = handle_commit(file->below);
    handle->is_committed = status == VFS_OK;
    handle->write_failed = status != VFS_OK;
    return status;
}
