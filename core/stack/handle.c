/* Calls on one layer's open file. Each takes the lock that the device needs, passes a call with no
 * slot down, and holds the device to its contract. */
#include "stack.h"

#include <string.h>

#define HINTS ((uint32_t)VFS_STAYS_OPEN)

typedef struct Handle {
    VfsHandle public; /* first, so that a plugin's handle pointer is this */
    const VfsFileDevice *table;
    OsMutex *guard; /* NULL, the layer's lock, or `own_lock` */
    OsMutex own_lock;
    uint64_t written_bytes;
    bool write_failed;
    bool is_committed;
    atomic_bool had_window; /* spares the other handles a look at this thread's */
    max_align_t state[];
} Handle;

static Handle *handle_of(VfsHandle *file)
{
    return (Handle *)file;
}

static void enter(Handle *handle)
{
    if (handle->guard)
        os_mutex_lock(handle->guard);
}

static VfsStatus leave(Handle *handle, VfsStatus status)
{
    if (handle->guard)
        os_mutex_unlock(handle->guard);
    return status;
}

/* "Not found" from a file that is open, such as a server's that was deleted meanwhile, would pass
 * for a missing path in the layers above, and let a lower mount answer with an older file. */
static VfsStatus leave_open_file(Handle *handle, VfsStatus status)
{
    return leave(handle, status == VFS_ERROR_NOT_FOUND ? recast(status, VFS_ERROR_IO) : status);
}

static VfsStatus no_slot(VfsHandle *file, const char *slot)
{
    return fail(VFS_ERROR_PLUGIN, "%s has no `%s`, and opened no file below it",
                layer_of(file->layer)->name.text, slot);
}

static VfsStatus no_file(void)
{
    return fail(VFS_ERROR_PLUGIN, "a device used a file that it has not opened: a filter's `open` "
                                  "must call vfs_open_below");
}

static Handle *handle_new(Layer *layer, const VfsFileDevice *table, uint32_t mode)
{
    Handle *handle = memory_resize(layer->vfs, NULL, sizeof *handle + table->handle_bytes);
    if (!handle)
        return NULL;
    handle->public = (VfsHandle){.struct_size = sizeof(VfsHandle),
                                 .mode = mode & ~HINTS,
                                 .hints = mode & HINTS,
                                 .host = layer->public.host,
                                 .layer = &layer_retain(layer)->public,
                                 .state = memset(handle->state, 0, table->handle_bytes)};
    if (table->handle_bytes == 0) /* so that using it is a plain crash, and spoils no memory */
        handle->public.state = NULL;
    handle->table = table;
    handle->written_bytes = 0;
    atomic_init(&handle->had_window, false);
    handle->write_failed = handle->is_committed = false;
    handle->guard = table->threading == VFS_THREADING_NONE ? &layer->lock : NULL;
    if (table->threading == VFS_THREADING_PER_FILE) {
        handle->guard = &handle->own_lock;
        os_mutex_init(handle->guard, false);
    }
    return handle;
}

static VfsStatus call_open(Handle *handle, const char *path)
{
    const Layer *layer = layer_of(handle->public.layer);
    VfsStatus status = nesting_enter(layer);
    if (status != VFS_OK)
        return status;
    enter(handle);
    status = leave(handle, handle->table->open(&handle->public, path));
    nesting_leave(layer);
    return status;
}

static VfsStatus open_as(const VfsFileDevice *table, VfsLayer *layer, const char *path,
                         uint32_t mode, VfsHandle **out)
{
    Handle *handle = handle_new(layer_of(layer), table, mode);
    if (!handle)
        return VFS_ERROR_NO_MEMORY;
    VfsHandle *file = &handle->public;
    VfsStatus status;
    if (table->open) {
        status = call_open(handle, path);
    } else {
        status = handle_open(layer->below, path, mode, &file->below);
    }
    if (status == VFS_OK && (mode & (VFS_APPEND | VFS_UPDATE)))
        status = handle_size(file, &handle->written_bytes);
    if (status != VFS_OK) {
        handle_close(file);
        return status;
    }
    file->size_is_costly |= file->below && file->below->size_is_costly;
    file->size_is_doubtful |= file->below && file->below->size_is_doubtful;
    const VfsHandle *store = file->below ? file->below : layer->container;
    file->is_remote |= store && store->is_remote;
    file->is_decrypted |= store && store->is_decrypted;
    file->is_signed |= store && store->is_signed;
    file->writes_in_order = (table->flags & VFS_WRITES_IN_ORDER) || (mode & VFS_APPEND) ||
                            (file->below && file->below->writes_in_order);
    file->seek_is_costly |= file->below && file->below->seek_is_costly;
    if (file->below && !table->size && (!table->read || table->threading == VFS_THREADING_FULL) &&
        !file->block_bytes)
        file->block_bytes = file->below->block_bytes;
    *out = file;
    return VFS_OK;
}

VfsStatus handle_open(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out)
{
    *out = NULL;
    if (!layer)
        return fail(VFS_ERROR_PLUGIN, "a source has no layer below it: a device that opens a file "
                                      "there needs VFS_ROLE_FILTER");
    const VfsFileDevice *table = layer_of(layer)->table;
    if (!(mode & VFS_READ) && table->read && !table->write)
        return fail(VFS_ERROR_READ_ONLY, "%s is read-only", layer_of(layer)->name.text);
    bool edits = mode & (VFS_APPEND | VFS_UPDATE);
    if (!edits || !table->write || (table->flags & VFS_EDITS_IN_PLACE)) {
        VfsStatus status = open_as(table, layer, path, mode, out);
        if (!edits || status != VFS_ERROR_UNSUPPORTED)
            return status;
        error_reset();
    }
    return open_as(&rewrite_device, layer, path, mode, out);
}

VfsStatus handle_size(VfsHandle *file, uint64_t *out)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (!handle->table->size)
        return file->below ? handle_size(file->below, out) : no_slot(file, "size");
    enter(handle);
    return leave_open_file(handle, handle->table->size(file, out));
}

void handle_open_window(Window *window)
{
    if (!window->file)
        return;
    if (!handle_of(window->file)->had_window)
        handle_of(window->file)->had_window = true;
    purpose.window = window;
}

void handle_close_window(Vfs *vfs, Window *window)
{
    purpose.window = NULL;
    memory_free(vfs, window->bytes);
}

/* If the one read fails, each is made by itself, and only those fail that have to. */
static bool read_from_window(VfsHandle *file, uint64_t offset, void *buffer, size_t size)
{
    Window *window = purpose.window;
    if (!window || window->file != file || offset < window->offset)
        return false;
    if (!window->bytes && offset - window->offset < window->size) {
        purpose.window = NULL;
        if (!(window->bytes = memory_resize(host_vfs(file->host), NULL, window->size)) ||
            handle_read(file, window->offset, window->bytes, window->size, &window->size) !=
                VFS_OK) {
            error_reset();
            return false;
        }
        purpose.window = window;
    }
    if (!window->bytes || vfs_part_size(window->size, offset - window->offset, size) < size)
        return false;
    memcpy(buffer, window->bytes + (offset - window->offset), size);
    return true;
}

void handle_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const VfsFileDevice *table = handle_of(file)->table;
    if (file->mode != VFS_READ || size == 0 || offset > INT64_MAX || size > INT64_MAX)
        return;
    if (table->expect)
        table->expect(file, offset, size);
    else if (file->below && !table->size)
        handle_expect(file->below, offset, size);
}

/* A filter that changes sizes may skip bytes below it, so it has to decide for itself. */
void handle_defer_checks(VfsHandle *file, bool defers)
{
    for (; file; file = file->below) {
        file->defers_checks = defers;
        if (handle_of(file)->table->size)
            return;
    }
}

VfsStatus handle_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    Handle *handle = handle_of(file);
    *got = 0;
    if (!file)
        return no_file();
    if (atomic_load_explicit(&handle->had_window, memory_order_relaxed) &&
        read_from_window(file, offset, buffer, size)) {
        *got = size;
        return VFS_OK;
    }
    if (!handle->table->read)
        return file->below ? handle_read(file->below, offset, buffer, size, got)
                           : no_slot(file, "read");
    /* No file reaches this far, so devices can add an offset and a size without a check. */
    if (offset > INT64_MAX || size > INT64_MAX)
        return offset > INT64_MAX ? VFS_OK : VFS_ERROR_ARGUMENT;

    if (file->is_remote && file->layer->below && size > file->block_bytes)
        handle_expect(file, offset, size);
    VfsStatus status = VFS_OK;
    size_t done = 0;
    enter(handle);
    for (size_t part = 1; status == VFS_OK && part > 0 && done < size; done += part) {
        part = 0;
        status =
            handle->table->read(file, offset + done, (char *)buffer + done, size - done, &part);
        if (status == VFS_OK && part > size - done)
            status = fail(VFS_ERROR_PLUGIN, "%s gave more bytes than were asked for",
                          layer_of(file->layer)->name.text);
    }
    *got = status == VFS_OK ? done : 0;
    return leave_open_file(handle, status);
}

VfsStatus handle_map(VfsHandle *file, const void **out)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    if (!handle->table->map && !handle->table->read && file->below)
        return handle_map(file->below, out);
    if (!handle->table->map)
        return fail(VFS_ERROR_UNSUPPORTED, "%s cannot map a file",
                    layer_of(file->layer)->name.text);
    enter(handle);
    return leave_open_file(handle, handle->table->map(file, out));
}

/* Zeroes that a source put in a gap would not read back through a filter as zeroes. */
static VfsStatus write_without_gap(Handle *handle, uint64_t offset, const void *buffer, size_t size)
{
    static const char zeroes[4096];
    VfsHandle *file = &handle->public;
    VfsStatus status = VFS_OK;
    bool in_order = (handle->table->flags & VFS_WRITES_IN_ORDER) || (file->mode & VFS_APPEND);
    if (in_order && offset < handle->written_bytes)
        return fail(
            VFS_ERROR_UNSUPPORTED,
            "%s cannot write over what is written unless the file is opened with VFS_UPDATE",
            layer_of(file->layer)->name.text);
    for (uint64_t at = handle->written_bytes;
         (file->below || in_order) && at < offset && status == VFS_OK; at += sizeof zeroes)
        status = handle->table->write(file, at, zeroes, vfs_part_size(offset, at, sizeof zeroes));
    if (offset + size > handle->written_bytes)
        handle->written_bytes = offset + size;
    return status == VFS_OK ? handle->table->write(file, offset, buffer, size) : status;
}

VfsStatus handle_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    if (!file)
        return no_file();
    Handle *handle = handle_of(file);
    VfsStatus status;
    if (offset > INT64_MAX || size > INT64_MAX - offset) {
        status = fail(VFS_ERROR_LIMIT, "a file cannot grow past 2^63 bytes");
    } else if (!handle->table->write) {
        status =
            file->below ? handle_write(file->below, offset, buffer, size) : no_slot(file, "write");
    } else {
        enter(handle);
        status = leave(handle, size ? write_without_gap(handle, offset, buffer, size) : VFS_OK);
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
    enter(handle);
    VfsStatus status = leave(handle, handle->table->sync(file));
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
        enter(handle);
        status = leave(handle, handle->table->commit(file));
    }
    if (status == VFS_OK && file->below)
        status = handle_commit(file->below);
    handle->is_committed = status == VFS_OK;
    handle->write_failed = status != VFS_OK;
    return status;
}

void handle_close(VfsHandle *file)
{
    if (!file)
        return;
    Handle *handle = handle_of(file);
    Layer *layer = layer_of(file->layer);
    if (handle->table->close) {
        enter(handle);
        handle->table->close(file);
        leave(handle, VFS_OK);
    }
    if (file->mode != VFS_READ)
        atomic_fetch_add(&layer->vfs->change_count, 1);
    handle_close(file->below);
    if (handle->guard == &handle->own_lock)
        os_mutex_destroy(handle->guard);
    memory_free(layer->vfs, handle);
    layer_release(layer);
}
