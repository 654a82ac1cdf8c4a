/* The device "buffered": while the game reads one stretch of a file, a worker fetches the next. */
#include "store.h"
#include "vfs_read_ahead.h"

#include <string.h>

typedef struct BufferedFile {
    VfsReadAhead ahead;
    uint64_t next_offset; /* where the last read ended */
} BufferedFile;

static VfsStatus buffered_open(VfsHandle *file, const char *path)
{
    BufferedFile *state = file->state;
    VfsStatus status = vfs_open_below(file, path);
    state->ahead.from = file->below;
    state->ahead.stretch_bytes = (size_t)file->host->option_number(file->layer, "size");
    return status;
}

static VfsStatus read_stretch(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    const VfsHost *host = file->host;
    BufferedFile *state = file->state;
    size_t stretch_bytes = state->ahead.stretch_bytes;
    size_t start = (size_t)(offset % stretch_bytes);
    bool is_in_order = offset == state->next_offset;
    VfsStretch *current = vfs_read_ahead_aim(&state->ahead, offset - start);
    /* A large read would only be copied, and one after a seek may be the only one there. */
    if (current->state == VFS_STRETCH_EMPTY && (size >= 2 * stretch_bytes || !is_in_order))
        return host->read(file->below, offset, buffer, size, got);
    if (current->state == VFS_STRETCH_EMPTY || current->state == VFS_STRETCH_FETCHING)
        (void)vfs_stretch_finish(current, host);
    /* The fault may be in bytes that were not asked for, or may have passed. */
    if (current->state == VFS_STRETCH_FAILED)
        return host->read(file->below, offset, buffer, vfs_part_size(stretch_bytes, start, size),
                          got);
    if (is_in_order && current->size == stretch_bytes)
        (void)vfs_read_ahead_start(&state->ahead, current->offset + stretch_bytes);
    *got = vfs_part_size(current->size, start, size);
    if (*got > 0)
        memcpy(buffer, vfs_stretch_data(current) + start, *got);
    return VFS_OK;
}

/* What was fetched while checks were deferred is dropped with the deferral. */
static void follow_deferral(VfsHandle *file)
{
    BufferedFile *state = file->state;
    if (file->below->defers_checks == file->defers_checks)
        return;
    vfs_read_ahead_drop(&state->ahead, file->host);
    file->host->defer_checks(file->below, file->defers_checks);
}

static VfsStatus buffered_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got)
{
    BufferedFile *state = file->state;
    follow_deferral(file);
    VfsStatus status = file->mode == VFS_READ
                           ? read_stretch(file, offset, buffer, size, got)
                           : file->host->read(file->below, offset, buffer, size, got);
    state->next_offset = offset + *got;
    return status;
}

/* With this slot, the core leaves it to us to defer checks below, where a worker may be reading. It
 * then passes on neither of the next two. */
static VfsStatus buffered_size(VfsHandle *file, uint64_t *out)
{
    return file->host->size(file->below, out);
}

static void buffered_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    file->host->expect(file->below, offset, size);
}

static VfsStatus buffered_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                               VfsStat *out)
{
    return layer->host->stat(layer->below, path, detail, out);
}

static VfsStatus buffered_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    return file->host->write(file->below, offset, buffer, size);
}

static void buffered_close(VfsHandle *file)
{
    BufferedFile *state = file->state;
    vfs_read_ahead_free(&state->ahead, file->host);
}

static const VfsOption options[] = {
    {"size", VFS_OPTION_RANGE, "256K", "512..64M: the size of each of a file's two buffers"},
    {0},
};

const VfsFileDevice buffered_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "buffered",
    .summary = "fetches the next stretch of a file while this one is read",
    .roles = VFS_ROLE_FILTER,
    .flags = VFS_EDITS_IN_PLACE | VFS_KEEPS_NAMES,
    .threading = VFS_THREADING_PER_FILE,
    .handle_bytes = sizeof(BufferedFile),
    .options = options,
    .open = buffered_open,
    .size = buffered_size,
    .read = buffered_read,
    .expect = buffered_expect,
    .write = buffered_write,
    .close = buffered_close,
    .stat = buffered_stat,
};
