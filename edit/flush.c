/* Flushing, for any device that can write. A flush commits the file, and a handle of this kind
 * takes the place of the one that wrote it. That holds in memory what is added afterwards, and
 * appends it at the next flush, so the stored file is at all times as a flush left it. */
#include "edit.h"

#include <string.h>

/* More than this between two flushes goes into a copy of the file instead. */
#define MAX_TAIL_BYTES ((size_t)64 << 20)

typedef struct Flushed {
    VfsLayer *store; /* the layer that has the file, at `path` */
    char *path;
    VfsLayer *source; /* the bottom layer that it was first written to */
    VfsStat stat;     /* as the last flush left it */
    uint64_t flushed_size;
    uint64_t stored_size; /* the same, plus what other writers had appended by then */
    uint64_t size;
    char *tail; /* the bytes between those two sizes, unless `editor` has them */
    size_t tail_capacity;
    VfsHandle *editor; /* the file, opened again; NULL until that is needed */
    bool keeps_editor; /* it edits in place, and stays open from one flush to the next */
    bool may_keep_editor;
    bool is_changed; /* since the last flush */
} Flushed;

static bool only_finds(const VfsFileDevice *table)
{
    return table == rewrite_device() || (!table->write && !table->commit);
}

/* Below the layers that only find the file, such as the tree, whose mounts may change. */
static Handle *find_storing_handle(VfsHandle *file)
{
    while (file->below && only_finds(handle_of(file)->table))
        file = file->below;
    return handle_of(file);
}

/* Whether `file` is a filter's, which hands its path as it is to the next layer of its stack. */
static bool passes_path_down(const Handle *handle)
{
    const VfsHandle *file = &handle->public;
    if (!file->below || file->below->layer != file->layer->below)
        return false;
    const Layer *layer = layer_of(file->layer);
    return layer->table == &layer->device->table &&
           strcmp(handle->written_path, handle_of(file->below)->written_path) == 0;
}

/* Gives a stack that reaches the file whatever happens to the mounts, and the file's path in it.
 * Filters that stood above the tree are made again, above the mount that has the file. */
static VfsStatus pin_store(VfsHandle *file, Layer **out, const char **path)
{
    const Handle *storing = find_storing_handle(file);
    Layer *layer = layer_of(storing->public.layer);
    Layer *below = NULL;
    VfsStatus status = VFS_OK;
    if (passes_path_down(storing))
        status = pin_store(storing->public.below, &below, path);
    if (status == VFS_OK && below && below != layer_below(layer)) {
        status = layer_new(layer->vfs, layer->name.text, below, out);
        if (status == VFS_OK)
            status = layer_start(*out, NULL, NULL);
    } else {
        *out = layer_retain(layer);
        *path = storing->written_path;
    }
    layer_release(below);
    return status;
}

static VfsLayer *find_source(const VfsHandle *file)
{
    while (file->below)
        file = file->below;
    return file->layer;
}

/* Whether the devices that `file` goes through could edit it in place and commit it repeatedly,
 * were it opened to append. */
static bool could_stay_open(VfsHandle *file)
{
    for (; file; file = file->below) {
        const VfsFileDevice *table = handle_of(file)->table;
        if (table == rewrite_device())
            continue;
        if (table->write && !(table->flags & VFS_EDITS_IN_PLACE))
            return false;
        if (table->commit && !(table->flags & VFS_COMMITS_REPEATEDLY))
            return false;
    }
    return true;
}

static bool can_stay_open(VfsHandle *file)
{
    for (const VfsHandle *each = file; each; each = each->below)
        if (each->mode & VFS_WRITE)
            return false;
    return could_stay_open(file);
}

static void close_editor(Flushed *flushed)
{
    handle_close(flushed->editor);
    flushed->editor = NULL;
    flushed->keeps_editor = false;
}

static VfsStatus check_same_source(const Flushed *flushed)
{
    if (flushed->editor && find_source(flushed->editor) != flushed->source)
        return fail(VFS_ERROR_BUSY, "the mounts have changed since it was flushed");
    return VFS_OK;
}

static VfsStatus check_still_ours(const Flushed *flushed)
{
    VfsStatus status =
        check_same_version(flushed->store, flushed->path, &flushed->stat,
                           "another writer changed or removed it since it was flushed");
    return status == VFS_OK ? check_same_source(flushed) : status;
}

/* Where appending copies the file, only its size shows that another writer has added to it. That
 * will do for a log, but not for a save, which must never be mixed with a later one. */
static VfsStatus check_only_grown(const VfsHandle *file)
{
    const Flushed *flushed = file->state;
    VfsStat now;
    VfsStatus status = layer_stat(flushed->store, flushed->path, VFS_STAT_STORED, &now);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    if (status != VFS_OK || !flushed->editor)
        return check_still_ours(flushed);
    bool is_same_file =
        flushed->may_keep_editor && now.identity != 0 && now.identity == flushed->stat.identity;
    if (!is_same_file && !(file->mode & VFS_APPEND))
        return check_still_ours(flushed);
    uint64_t size = 0;
    status = handle_size(flushed->editor, &size);
    if (status != VFS_OK)
        return status;
    return size > flushed->stored_size ? check_same_source(flushed) : check_still_ours(flushed);
}

/* If the file is gone already, the next check says so. */
static VfsStatus note_version(Flushed *flushed)
{
    VfsStatus status = layer_stat(flushed->store, flushed->path, VFS_STAT_STORED, &flushed->stat);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    error_reset();
    return VFS_OK;
}

/* A device may give the file a new time when its editor closes. */
static VfsStatus give_up_kept_editor(Flushed *flushed)
{
    VfsStatus status = check_still_ours(flushed);
    close_editor(flushed);
    return status == VFS_OK ? note_version(flushed) : status;
}

/* Opens a replacement, with VFS_WRITE in `mode`, that starts with the content of the old file. */
static VfsStatus handle_open_copy(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out)
{
    *out = NULL;
    VfsStatus status = handle_open_with(rewrite_device(), layer, path, mode, out);
    return status == VFS_OK ? handle_size(*out, &handle_of(*out)->written_bytes) : status;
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
    VfsStatus status = mode & VFS_APPEND ? check_only_grown(file) : check_still_ours(flushed);
    if (status == VFS_OK)
        status = opened;
    if (status == VFS_OK && (mode & VFS_APPEND))
        status = handle_size(flushed->editor, &flushed->stored_size);
    if (status != VFS_OK)
        close_editor(flushed);
    return status;
}

static uint32_t edit_mode(const VfsHandle *file)
{
    return file->mode & VFS_UPDATE ? VFS_UPDATE : VFS_APPEND;
}

static bool holds_tail(const VfsHandle *file)
{
    const Flushed *flushed = file->state;
    return !(file->mode & VFS_UPDATE) && (!flushed->editor || flushed->keeps_editor);
}

static VfsStatus write_tail(const Flushed *flushed)
{
    return handle_write(flushed->editor, flushed->stored_size, flushed->tail,
                        (size_t)(flushed->size - flushed->flushed_size));
}

static VfsStatus add_to_tail(VfsHandle *file, size_t start, const void *buffer, size_t size)
{
    Flushed *flushed = file->state;
    if (!VFS_RESERVE(file->host, flushed->tail, flushed->tail_capacity, start + size))
        return VFS_ERROR_NO_MEMORY;
    size_t held = (size_t)(flushed->size - flushed->flushed_size);
    if (start > held)
        memset(flushed->tail + held, 0, start - held);
    memcpy(flushed->tail + start, buffer, size);
    return VFS_OK;
}

static VfsStatus write_to_editor(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Flushed *flushed = file->state;
    VfsStatus status = VFS_OK;
    if (flushed->stored_size != flushed->flushed_size)
        return fail(VFS_ERROR_BUSY, "another writer has added to it, which has moved its bytes");
    if (holds_tail(file)) {
        if (flushed->keeps_editor)
            status = give_up_kept_editor(flushed);
        if (status == VFS_OK)
            status = open_editor(file, VFS_WRITE);
        if (status == VFS_OK)
            status = write_tail(flushed);
    } else if (!flushed->editor) {
        status = open_editor(file, VFS_UPDATE);
    }
    return status == VFS_OK ? handle_write(flushed->editor, offset, buffer, size) : status;
}

static VfsStatus flushed_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Flushed *flushed = file->state;
    uint64_t start = offset - flushed->flushed_size;
    bool fits_tail =
        holds_tail(file) && offset >= flushed->flushed_size && start + size <= MAX_TAIL_BYTES;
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

/* An edit in place need not wait for the drive to outlive the process. A replacement does wait, or
 * a power cut could take the old file too. */
static VfsStatus commit_and_stay_open(VfsHandle *editor)
{
    uint32_t added_flag = ~editor->mode & VFS_NO_SYNC;
    for (VfsHandle *each = editor; each; each = each->below)
        each->mode |= added_flag;
    VfsStatus status = handle_commit(editor);
    for (VfsHandle *each = editor; each; each = each->below) {
        each->mode &= ~added_flag;
        handle_of(each)->is_committed = false;
    }
    return status;
}

/* Opens the file again at once where that is cheap. It is then held as any appender holds it, and
 * nothing that happens to the mounts matters. If that fails, the next flush tries and says why. */
static void try_to_keep_editor(VfsHandle *file)
{
    Flushed *flushed = file->state;
    if (!flushed->may_keep_editor)
        return;
    if (open_editor(file, edit_mode(file)) != VFS_OK) {
        error_reset();
        return;
    }
    flushed->keeps_editor = flushed->may_keep_editor = can_stay_open(flushed->editor);
    if (!flushed->keeps_editor)
        close_editor(flushed);
}

static VfsStatus commit_editor(VfsHandle *file)
{
    Flushed *flushed = file->state;
    VfsStatus status = flushed->keeps_editor ? commit_and_stay_open(flushed->editor)
                                             : handle_commit(flushed->editor);
    if (status != VFS_OK)
        return status;
    flushed->stored_size += flushed->size - flushed->flushed_size;
    flushed->flushed_size = flushed->size;
    flushed->is_changed = false;
    if (!flushed->keeps_editor)
        close_editor(flushed);
    status = note_version(flushed);
    if (status == VFS_OK && !flushed->keeps_editor)
        try_to_keep_editor(file);
    return status;
}

static VfsStatus hand_changes_to_editor(VfsHandle *file)
{
    Flushed *flushed = file->state;
    if (!holds_tail(file))
        return VFS_OK;
    if (flushed->editor) {
        /* It writes nothing if another program has moved the end. A new editor starts there. */
        VfsStatus status = write_tail(flushed);
        if (status != VFS_ERROR_BUSY)
            return status;
        error_reset();
        close_editor(flushed);
    }
    VfsStatus status = open_editor(file, VFS_APPEND);
    return status == VFS_OK ? write_tail(flushed) : status;
}

static VfsStatus flush_changes(VfsHandle *file)
{
    const Flushed *flushed = file->state;
    if (!flushed->is_changed)
        return VFS_OK;
    VfsStatus status = hand_changes_to_editor(file);
    return status == VFS_OK ? commit_editor(file) : status;
}

static VfsStatus flushed_commit(VfsHandle *file)
{
    const Flushed *flushed = file->state;
    if (!flushed->is_changed)
        return flushed->keeps_editor ? handle_sync(flushed->editor) : VFS_OK;
    VfsStatus status = hand_changes_to_editor(file);
    return status == VFS_OK ? handle_commit(flushed->editor) : status;
}

static void flushed_close(VfsHandle *file)
{
    Flushed *flushed = file->state;
    Vfs *vfs = host_vfs(file->host);
    handle_close(flushed->editor);
    memory_free(vfs, flushed->tail);
    memory_free(vfs, flushed->path);
    layer_release(layer_of(flushed->source));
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
    Handle *handle = handle_new(layer_of(first->layer), &flushed_device, first->mode, "");
    if (!handle)
        return VFS_ERROR_NO_MEMORY;
    handle->written_bytes = size;
    Flushed *flushed = handle->public.state;
    *flushed = (Flushed){.source = &layer_retain(layer_of(find_source(first)))->public,
                         .flushed_size = size,
                         .stored_size = size,
                         .size = size,
                         .editor = first,
                         .keeps_editor = can_stay_open(first),
                         .may_keep_editor = could_stay_open(first),
                         .is_changed = true};
    *file = &handle->public;

    Layer *store = NULL;
    const char *path = NULL;
    VfsStatus status = pin_store(first, &store, &path);
    flushed->store = store ? &store->public : NULL;
    if (status != VFS_OK)
        return status;
    flushed->path = memory_copy_text(host_vfs(first->host), path);
    return flushed->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

VfsStatus handle_flush(VfsHandle **file, uint64_t size)
{
    VfsStatus status = handle_of(*file)->table == &flushed_device ? VFS_OK : take_over(file, size);
    if (status != VFS_OK)
        return status;
    Handle *handle = handle_of(*file);
    handle_enter(handle);
    return handle_leave(handle, flush_changes(*file));
}
