/* The device "buffered": while the game reads one stretch of a file, a worker fetches the next. */
#include "store.h"

#include <string.h>

#define LEAST_STRETCH_BYTES 512
#define MOST_STRETCH_BYTES (64 << 20)

typedef struct Stretch {
    VfsTask fetch;
    VfsHandle *from;
    enum {
        EMPTY,
        FETCHING,
        READY,
        FAILED
    } state;
    uint64_t offset;
    size_t capacity;
    size_t size;
    char *bytes;
} Stretch;

/* A file's even stretches use the first, and its odd ones the second. */
typedef struct BufferedFile {
    Stretch halves[2];
    uint64_t next_offset; /* where the last read ended */
} BufferedFile;

static size_t stretch_bytes(const VfsLayer *layer)
{
    return (size_t)layer->host->option_size(layer, "size");
}

static VfsStatus buffered_create(VfsLayer *layer)
{
    uint64_t size = layer->host->option_size(layer, "size");
    if (size < LEAST_STRETCH_BYTES || size > MOST_STRETCH_BYTES)
        return vfs_fail(layer->host, VFS_ERROR_CONFIG, "buffered.size must be from 512 to 64M");
    return VFS_OK;
}

static VfsStatus fetch(void *context)
{
    Stretch *stretch = context;
    return stretch->from->host->read(stretch->from, stretch->offset, stretch->bytes,
                                     stretch->capacity, &stretch->size);
}

static VfsStatus buffered_open(VfsHandle *file, const char *path)
{
    BufferedFile *state = file->state;
    VfsStatus status = vfs_open_below(file, path);
    for (Stretch *half = state->halves; half < state->halves + 2; half++)
        *half = (Stretch){.fetch = {.run = fetch, .context = half},
                          .from = file->below,
                          .capacity = stretch_bytes(file->layer)};
    return status;
}

/* Gives the half for the stretch at `offset`, aimed at it. */
static Stretch *aim(VfsHandle *file, uint64_t offset)
{
    BufferedFile *state = file->state;
    Stretch *half = &state->halves[offset / state->halves[0].capacity % 2];
    if (half->state != EMPTY && half->offset == offset)
        return half;
    file->host->cancel_task(file->host, &half->fetch);
    half->offset = offset;
    if (!half->bytes)
        half->bytes = vfs_allocate(file->host, half->capacity);
    half->state = half->bytes ? EMPTY : FAILED;
    return half;
}

static void fetch_next(VfsHandle *file, const Stretch *current)
{
    Stretch *next =
        current->size == current->capacity ? aim(file, current->offset + current->size) : NULL;
    if (next && next->state == EMPTY) {
        next->state = FETCHING;
        file->host->start_task(file->host, &next->fetch);
    }
}

static VfsStatus read_stretch(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    const VfsHost *host = file->host;
    const BufferedFile *state = file->state;
    size_t start = (size_t)(offset % state->halves[0].capacity);
    Stretch *current = aim(file, offset - start);
    /* A large read would only be copied, and one after a seek may be the only one there. */
    if (current->state == EMPTY && (size >= 2 * current->capacity || offset != state->next_offset))
        return host->read(file->below, offset, buffer, size, got);
    if (current->state == EMPTY || current->state == FETCHING)
        current->state = host->finish_task(host, &current->fetch) == VFS_OK ? READY : FAILED;
    /* The fault may be in bytes that were not asked for, or may have passed. */
    if (current->state == FAILED)
        return host->read(file->below, offset, buffer,
                          vfs_part_size(current->capacity, start, size), got);
    if (offset == state->next_offset)
        fetch_next(file, current);
    if ((*got = vfs_part_size(current->size, start, size)) > 0)
        memcpy(buffer, current->bytes + start, *got);
    return VFS_OK;
}

/* What was fetched while checks were deferred is dropped with the deferral. */
static void follow_deferral(VfsHandle *file)
{
    BufferedFile *state = file->state;
    if (file->below->defers_checks == file->defers_checks)
        return;
    for (Stretch *half = state->halves; half < state->halves + 2; half++) {
        file->host->cancel_task(file->host, &half->fetch);
        half->state = EMPTY;
    }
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
    for (Stretch *half = state->halves; half < state->halves + 2; half++) {
        file->host->cancel_task(file->host, &half->fetch);
        file->host->release(file->host, half->bytes);
    }
}

static const VfsOption options[] = {
    {"size", VFS_OPTION_SIZE, "256K", "of each of a file's two buffers"},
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
    .create = buffered_create,
    .open = buffered_open,
    .size = buffered_size,
    .read = buffered_read,
    .expect = buffered_expect,
    .write = buffered_write,
    .close = buffered_close,
    .stat = buffered_stat,
};
