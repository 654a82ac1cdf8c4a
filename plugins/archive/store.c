#include "store.h"

#include <unistd.h>

#define CHUNK_BYTES ((size_t)64 << 10)

/* A temporary file, which holds the store's bytes from `start` up to those of the next. Only the
 * process that made one writes to it. A forked child reads what it held at the fork, which never
 * changes, and goes on in a file of its own. */
typedef struct Spill {
    VfsTemporary file;
    uint64_t start;
    pid_t writer;
    struct Spill *previous;
} Spill;

VfsStatus store_start(Store *store, const VfsHost *host, Limits limits)
{
    *store = (Store){.host = host, .limits = limits, .lock = host->create_lock(host)};
    return store->lock ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

void store_free(Store *store)
{
    const VfsHost *host = store->host;
    if (!store->lock)
        return;
    for (size_t i = 0; i < store->chunk_count; i++)
        host->release(host, store->chunks[i]);
    host->release(host, (void *)store->chunks);
    host->destroy_lock(host, store->lock);
    while (store->spill) {
        Spill *spill = store->spill;
        store->spill = spill->previous;
        vfs_temporary_close(&spill->file);
        host->release(host, spill);
    }
}

static VfsStatus add_chunk(Store *store)
{
    const VfsHost *host = store->host;
    uint8_t *chunk = vfs_allocate(host, CHUNK_BYTES);
    if (!chunk)
        return VFS_ERROR_NO_MEMORY;
    host->lock(store->lock);
    bool has_room = VFS_RESERVE(host, store->chunks, store->chunk_capacity, store->chunk_count + 1);
    if (has_room)
        store->chunks[store->chunk_count++] = chunk;
    host->unlock(store->lock);
    if (!has_room)
        host->release(host, chunk);
    return has_room ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* How many of `size` bytes at `offset` lie in memory, in one chunk. */
static size_t chunk_part(const Store *store, uint64_t offset, size_t size)
{
    return vfs_part_size(store->limits.memory_bytes, offset,
                         vfs_part_size(CHUNK_BYTES, offset % CHUNK_BYTES, size));
}

static uint8_t *address_of(const Store *store, uint64_t offset)
{
    store->host->lock(store->lock);
    uint8_t *chunk = store->chunks[offset / CHUNK_BYTES];
    store->host->unlock(store->lock);
    return chunk + offset % CHUNK_BYTES;
}

static VfsStatus add_spill(Store *store)
{
    const VfsHost *host = store->host;
    Spill *spill = vfs_allocate(host, sizeof *spill);
    if (!spill)
        return VFS_ERROR_NO_MEMORY;
    *spill = (Spill){.start = store->size, .writer = getpid(), .previous = store->spill};
    VfsStatus status =
        vfs_temporary_report(host, vfs_temporary_open(store->limits.folder, &spill->file));
    if (status != VFS_OK) {
        host->release(host, spill);
        return status;
    }
    host->lock(store->lock);
    store->spill = spill;
    host->unlock(store->lock);
    return VFS_OK;
}

static VfsStatus write_spill(Store *store, const uint8_t *bytes, size_t size)
{
    bool has_own = store->spill && store->spill->writer == getpid();
    VfsStatus status = has_own ? VFS_OK : add_spill(store);
    if (status != VFS_OK)
        return status;
    const Spill *spill = store->spill;
    uint64_t offset = store->size - spill->start;
    status = vfs_temporary_check_room(store->host, &spill->file, offset + size);
    if (status != VFS_OK)
        return status;
    return vfs_temporary_report(store->host,
                                vfs_temporary_write(&spill->file, offset, bytes, size));
}

static VfsStatus append_past_memory(Store *store, const uint8_t *bytes, size_t size)
{
    const VfsHost *host = store->host;
    const Limits *limits = &store->limits;
    uint64_t offset = store->size - limits->memory_bytes;
    if (limits->is_decrypted)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "more has been decoded than %s.cache_size has room for, and what was "
                        "decrypted is never put in a temporary file",
                        limits->instance);
    if (offset + size > limits->file_bytes)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "more has been decoded than %s.cache_size and %s.spill_size have room for",
                        limits->instance, limits->instance);
    VfsStatus status = write_spill(store, bytes, size);
    if (status != VFS_OK)
        return vfs_explain(host, status, "%s.spill_folder%s%s", limits->instance,
                           limits->folder ? " " : "", limits->folder ? limits->folder : "");
    store->size += size;
    return VFS_OK;
}

VfsStatus store_append(Store *store, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    for (size_t part; (part = chunk_part(store, store->size, size)) > 0; size -= part) {
        VfsStatus status =
            store->size / CHUNK_BYTES < store->chunk_count ? VFS_OK : add_chunk(store);
        if (status != VFS_OK)
            return status;
        memcpy(address_of(store, store->size), next, part);
        store->size += part;
        next += part;
    }
    return size > 0 ? append_past_memory(store, next, size) : VFS_OK;
}

/* No entry lies in two files, since a process does not fork while one is being appended. */
static VfsStatus read_spill(const Store *store, uint64_t offset, void *buffer, size_t size)
{
    store->host->lock(store->lock);
    const Spill *spill = store->spill;
    store->host->unlock(store->lock);
    while (spill->start > offset)
        spill = spill->previous;
    return vfs_temporary_report(
        store->host, vfs_temporary_read(&spill->file, offset - spill->start, buffer, size));
}

VfsStatus store_read(const Store *store, uint64_t offset, void *buffer, size_t size)
{
    uint8_t *next = buffer;
    for (size_t part; (part = chunk_part(store, offset, size)) > 0; size -= part) {
        memcpy(next, address_of(store, offset), part);
        offset += part;
        next += part;
    }
    if (size == 0)
        return VFS_OK;
    return read_spill(store, offset, next, size);
}
