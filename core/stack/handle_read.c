/* The calls that read one layer's file. */
#include "handle.h"

/* "Not found" from a file that is open, such as a server's that was deleted meanwhile, would pass
 * for a missing path in the layers above, and let a lower mount answer with an older file. */
static VfsStatus leave_open_file(Handle *handle, VfsStatus status)
{
    return handle_leave(handle,
                        status == VFS_ERROR_NOT_FOUND ? recast(status, VFS_ERROR_IO) : status);
}

VfsStatus handle_size(VfsHandle *file, uint64_t *out)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (!handle->table->size)
        return file->below ? handle_size(file->below, out) : no_slot(file, "size");
    handle_enter(handle);
    return leave_open_file(handle, handle->table->size(file, out));
}

void handle_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const VfsFileDevice *table = handle_of(file)->table;
    if (file->mode != VFS_READ || size == 0 || offset > INT64_MAX || size > INT64_MAX)
        return;
    if (table->expect)
        table->expect(file, offset, size);
    else if (file->below && keeps_bytes(table))
        handle_expect(file->below, offset, size);
}

/* A filter that changes sizes may skip bytes below it, so it has to decide for itself. */
void handle_defer_checks(VfsHandle *file, bool defers)
{
    for (; file; file = file->below) {
        file->defers_checks = defers;
        if (!keeps_bytes(handle_of(file)->table))
            return;
    }
}

void handle_set_shortcut(VfsHandle *file, ReadShortcut *shortcut)
{
    /* Writing it every time would take the cache line from the other threads that read. */
    if (handle_of(file)->shortcut != shortcut)
        handle_of(file)->shortcut = shortcut;
}

/* A device may give fewer bytes than it is asked for. */
static VfsStatus read_fully(Handle *handle, uint64_t offset, char *buffer, size_t size, size_t *got)
{
    VfsHandle *file = &handle->public;
    size_t done = 0;
    for (size_t part = 1; part > 0 && done < size; done += part) {
        part = 0;
        VfsStatus status =
            handle->table->read(file, offset + done, buffer + done, size - done, &part);
        if (status != VFS_OK)
            return status;
        if (part > size - done)
            return fail(VFS_ERROR_PLUGIN, "%s gave more bytes than were asked for",
                        file->layer->name);
    }
    *got = done;
    return VFS_OK;
}

VfsStatus handle_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    *got = 0;
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    ReadShortcut *shortcut = atomic_load_explicit(&handle->shortcut, memory_order_relaxed);
    if (shortcut && shortcut(file, offset, buffer, size)) {
        *got = size;
        return VFS_OK;
    }
    if (!handle->table->read)
        return file->below ? handle_read(file->below, offset, buffer, size, got)
                           : no_slot(file, "read");
    /* No file reaches this far, so devices can add an offset and a size without a check. */
    if (offset > INT64_MAX)
        return VFS_OK;
    if (size > PTRDIFF_MAX)
        return VFS_ERROR_ARGUMENT;

    if (file->is_remote && file->layer->below && size > file->block_bytes)
        handle_expect(file, offset, size);
    handle_enter(handle);
    return leave_open_file(handle, read_fully(handle, offset, buffer, size, got));
}

VfsStatus handle_map(VfsHandle *file, const void **out)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (!handle->table->map && !handle->table->read && file->below)
        return handle_map(file->below, out);
    if (!handle->table->map)
        return fail(VFS_ERROR_UNSUPPORTED, "%s cannot map a file", file->layer->name);
    handle_enter(handle);
    return leave_open_file(handle, handle->table->map(file, out));
}
