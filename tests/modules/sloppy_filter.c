/* A filter that changes nothing. */
#include "sloppy.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct Filtered {
    _Atomic uint64_t cursor;
} Filtered;

static VfsLayer *layer_to_open(VfsLayer *layer)
{
    if (errs(layer, "source"))
        return NULL;
    return errs(layer, "itself") ? layer : layer->below;
}

static VfsStatus filter_open(VfsHandle *file, const char *path)
{
    VfsLayer *layer = file->layer;
    uint32_t mode = file->mode;
    if (errs(layer, "flags"))
        mode &= ~(uint32_t)(VFS_CREATE_ONLY | VFS_IF_UNCHANGED);
    if (errs(layer, "exact-mode") && mode != VFS_WRITE)
        mode = VFS_READ;
    if (errs(layer, "unopened") && mode != VFS_READ)
        return VFS_OK;
    if (errs(layer, "path"))
        path = "slot";
    if (errs(layer, "leak"))
        (void)vfs_allocate(file->host, 100);
    if (errs(layer, "overrun"))
        ((char *)file->state)[sizeof(Filtered)] = 1;
    VfsStatus status = file->host->open(layer_to_open(layer), path, mode, &file->below);
    if (status == VFS_ERROR_NOT_FOUND && errs(layer, "status"))
        return VFS_ERROR_IO;
    if (status == VFS_ERROR_IS_FOLDER && errs(layer, "folder-status"))
        return VFS_ERROR_NOT_FOUND;
    return status != VFS_OK && errs(layer, "all-missing") ? VFS_ERROR_NOT_FOUND : status;
}

static VfsStatus filter_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    Filtered *state = file->state;
    if (errs(file->layer, "race")) {
        state->cursor = offset;
        sloppy_pause(file->host, 1);
    }
    if (errs(file->layer, "cursor") || errs(file->layer, "race"))
        offset = state->cursor;
    if (errs(file->layer, "narrow"))
        offset = (uint32_t)offset;
    VfsStatus status = file->host->read(file->below, offset, buffer, size, got);
    state->cursor += *got;
    if (*got > 0 && errs(file->layer, "pieces"))
        *(uint8_t *)buffer ^= 1;
    return errs(file->layer, "deaf") ? VFS_OK : status;
}

static VfsStatus filter_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    if (errs(file->layer, "buffer") && size > 4096) /* smaller writes come from a copy */
        *(uint8_t *)vfs_unconst(buffer) ^= 1;
    if (errs(file->layer, "abort"))
        abort();
    while (errs(file->layer, "hang"))
        sloppy_pause(file->host, 1000);
    return file->host->write(file->below, offset, buffer, size);
}

static VfsStatus filter_commit(VfsHandle *file)
{
    return file->host->commit(file->below);
}

static void filter_close(VfsHandle *file)
{
    if (file->below && file->mode != VFS_READ && errs(file->layer, "eager"))
        (void)file->host->commit(file->below);
}

static VfsStatus filter_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    VfsStatus status = layer->host->stat(layer->below, path, detail, out);
    if (errs(layer, "version") || (errs(layer, "folder-version") && out->kind == VFS_KIND_FOLDER))
        out->version = 7;
    if (errs(layer, "size"))
        out->size++;
    if (errs(layer, "seconds"))
        out->modified_ns = 1700000000;
    if (errs(layer, "identity"))
        out->identity = 1;
    return status;
}

const VfsFileDevice sloppy_filter = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "sloppy",
    .roles = VFS_ROLE_FILTER,
    .threading = VFS_THREADING_FULL,
    .handle_bytes = sizeof(Filtered),
    .options = (const VfsOption[]){MISTAKE_OPTION, {0}},
    .open = filter_open,
    .read = filter_read,
    .write = filter_write,
    .commit = filter_commit,
    .close = filter_close,
    .stat = filter_stat,
};
