/* Flushing, for any device that can write. A flush commits the file, and a handle of this kind
 * takes the place of the one that wrote it. That holds in memory what is added afterwards, and
 * appends it at the next flush, so the stored file is at all times as a flush left it. */
#include "handle.h"

#include <string.h>

/* More than this between two flushes goes into a copy of the file instead. */
#define MAX_TAIL_BYTES ((size_t)64 << 20)

typedef struct Flushed {
    VfsLayer *store; /* the layer that has the file, at `path` */
    char *path;
    VfsStat stat; /* as the last flush left it */
    uint64_t flushed_size;
    uint64_t size;
    char *tail; /* the bytes between those two sizes, unless `editor` has them */
    size_t tail_capacity;
    VfsHandle *editor; /* the file, opened again; NULL until that is needed */
    uint64_t shift;    /* what other appenders have added before our bytes */
    bool is_changed;   /* since the last flush */
    bool needs_sync;
} Flushed;

/* Below the layers that only find the file, such as the tree, whose mounts may change. */
static Handle *find_storing_handle(VfsHandle *file)
{
    for (;; file = file->below) {
        const VfsFileDevice *table = handle_of(file)->table;
        bool only_finds = table == rewrite_device() || (!table->write && !table->commit);
        if (!only_finds || !file->below)
            return handle_of(file);
    }
}

/* An edit in place need not wait for the drive to outlive the process. A replacement does wait, or
 * a power cut could take the old file too. Returns whether the wait is left for the close. */
static bool skip_sync_if_in_place(VfsHandle *file)
{
    for (const VfsHandle *each = file; each; each = each->below)
        if (each->mode & (VFS_WRITE | VFS_NO_SYNC))
            return false;
    for (VfsHandle *each = file; each; each = each->below)
        each->mode |= VFS_NO_SYNC;
    return true;
}

/* Several programs may append to one log, so there it is enough that the file is still in place. */
static VfsStatus check_still_ours(const VfsHandle *file)
{
    const Flushed *flushed = file->state;
    VfsStat now;
    VfsStatus status = layer_stat(flushed->store, flushed->path, VFS_STAT_STORED, &now);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    bool is_there = status == VFS_OK && now.kind == VFS_KIND_FILE;
    if (is_there && ((file->mode & VFS_APPEND) || is_same_version(&now, &flushed->stat)))
        return VFS_OK;
    return fail(VFS_ERROR_BUSY, "another writer changed or removed it since it was flushed");
}

/* `mode` is VFS_APPEND or VFS_UPDATE, or VFS_WRITE for a copy that will replace the file. */
static VfsStatus open_editor(VfsHandle *file, uint32_t mode)
{
    Flushed *flushed = file->state;
    mode |= file->mode & VFS_NO_SYNC;
    VfsStatus opened = mode & VFS_WRITE
                           ? handle_open_copy(flushed->store, flushed->path, mode, &flushed->editor)
                           : handle_open(flushed->store, flushed->path, mode, &flushed->editor);
    if (opened != VFS_OK && opened != VFS_ERROR_NOT_FOUND)
        return opened;
    /* In this order, a change that comes after the check fails the editor's commit. */
    VfsStatus status = check_still_ours(file);
    if (status == VFS_OK)
        status = opened;
    if (status != VFS_OK) {
        handle_close(flushed->editor);
        flushed->editor = NULL;
        return status;
    }
    flushed->shift = handle_of(flushed->editor)->written_bytes - flushed->flushed_size;
    return handle_write(flushed->editor, flushed->flushed_size + flushed->shift, flushed->tail,
                        (size_t)(flushed->size - flushed->flushed_size));
}

static VfsStatus add_to_tail(VfsHandle *file, size_t start, const void *buffer, size_t size)
{
    Flushed *flushed = file->state;
    char *tail = memory_reserve(host_vfs(file->host), flushed->tail, &flushed->tail_capacity,
                                start + size, 1);
    if (!tail)
        return VFS_ERROR_NO_MEMORY;
    flushed->tail = tail;
    size_t held = (size_t)(flushed->size - flushed->flushed_size);
    if (start > held)
        memset(tail + held, 0, start - held);
    memcpy(tail + start, buffer, size);
    return VFS_OK;
}

static VfsStatus write_to_editor(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    const Flushed *flushed = file->state;
    uint32_t mode = file->mode & VFS_UPDATE ? VFS_UPDATE : VFS_WRITE;
    VfsStatus status = flushed->editor ? VFS_OK : open_editor(file, mode);
    if (status != VFS_OK)
        return status;
    return handle_write(flushed->editor, offset + flushed->shift, buffer, size);
}

static VfsStatus flushed_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Flushed *flushed = file->state;
    uint64_t start = offset - flushed->flushed_size;
    bool fits_tail = !flushed->editor && !(file->mode & VFS_UPDATE) &&
                     offset >= flushed->flushed_size && start + size <= MAX_TAIL_BYTES;
    VfsStatus status = fits_tail ? add_to_tail(file, (size_t)start, buffer, size)
                                 : write_to_editor(file, offset, buffer, size);
    if (status != VFS_OK)
        return status;
    flushed->is_changed = true;
    if (offset + size > flushed->size)
        flushed->size = offset + size;
    return VFS_OK;
}

static VfsStatus flushed_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    const Flushed *flushed = file->state;
    VfsStatus status = flushed->editor ? VFS_OK : open_editor(file, VFS_UPDATE);
    return status == VFS_OK ? handle_read(flushed->editor, offset, buffer, size, got) : status;
}

static VfsStatus flushed_size(VfsHandle *file, uint64_t *out)
{
    *out = ((const Flushed *)file->state)->size;
    return VFS_OK;
}

/* Commits `editor`, which is closed if that succeeds, and notes how it left the file. */
static VfsStatus commit_editor(Flushed *flushed, bool is_last)
{
    flushed->needs_sync = !is_last && skip_sync_if_in_place(flushed->editor);
    VfsStatus status = handle_commit(flushed->editor);
    if (status != VFS_OK)
        return status;
    handle_close(flushed->editor);
    flushed->editor = NULL;
    flushed->flushed_size = flushed->size;
    flushed->is_changed = false;
    if (is_last)
        return VFS_OK;
    /* If the file is gone already, the next check says so. */
    status = layer_stat(flushed->store, flushed->path, VFS_STAT_STORED, &flushed->stat);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus commit_changes(VfsHandle *file, bool is_last)
{
    Flushed *flushed = file->state;
    if (!flushed->is_changed && !(is_last && flushed->needs_sync))
        return VFS_OK;
    VfsStatus status = flushed->editor ? VFS_OK : open_editor(file, VFS_APPEND);
    return status == VFS_OK ? commit_editor(flushed, is_last) : status;
}

static VfsStatus flushed_commit(VfsHandle *file)
{
    return commit_changes(file, true);
}

static void flushed_close(VfsHandle *file)
{
    Flushed *flushed = file->state;
    Vfs *vfs = host_vfs(file->host);
    handle_close(flushed->editor);
    memory_free(vfs, flushed->tail);
    memory_free(vfs, flushed->path);
    layer_release(layer_of(flushed->store));
}

static const VfsFileDevice flushed_device = {
    .threading = VFS_THREADING_PER_FILE,
    .handle_bytes = sizeof(Flushed),
    .size = flushed_size,
    .read = flushed_read,
    .write = flushed_write,
    .commit = flushed_commit,
    .close = flushed_close,
};

/* Puts a new handle in place of `*file`, which becomes its editor. */
static VfsStatus take_over(VfsHandle **file, uint64_t size)
{
    VfsHandle *first = *file;
    const Handle *storing = find_storing_handle(first);
    Handle *handle = handle_new(layer_of(first->layer), &flushed_device, first->mode, "");
    if (!handle)
        return VFS_ERROR_NO_MEMORY;
    handle->written_bytes = size;
    Flushed *flushed = handle->public.state;
    *flushed = (Flushed){.store = &layer_retain(layer_of(storing->public.layer))->public,
                         .path = memory_copy_text(host_vfs(first->host), storing->written_path),
                         .size = size,
                         .editor = first,
                         .is_changed = true};
    *file = &handle->public;
    return flushed->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

VfsStatus handle_flush(VfsHandle **file, uint64_t size)
{
    VfsStatus status = handle_of(*file)->table == &flushed_device ? VFS_OK : take_over(file, size);
    if (status != VFS_OK)
        return status;
    Handle *handle = handle_of(*file);
    handle_enter(handle);
    return handle_leave(handle, commit_changes(*file, false));
}
