/* "memory" above another device: reads a file whole and keeps it, dropping the least recently used
 * to stay within the budget. Every open compares versions with the device below, so it does not
 * matter who changed the file, or through which stack. */
#include "store.h"

#include <string.h>

#define FIRST_READ_BYTES ((size_t)64 << 10)

/* The pointer is the one that the table holds. */
static uint64_t cost(size_t path_bytes, uint64_t size)
{
    return sizeof(void *) + sizeof(Node) + sizeof(Content) + path_bytes + size;
}

static void evict(Store *store, Node *node)
{
    store->cached_bytes -= cost(strlen(node->path), node->content->size);
    store_remove(store, node);
}

/* `current` is NULL if the file is gone. */
static Content *find_current(Store *store, const char *path, const VfsStat *current)
{
    Content *content = NULL;
    store->host->lock(store->lock);
    Node *node = store_find(store, path, strlen(path));
    if (node && current && node->content->version == current->version) {
        content = content_retain(node->content);
        store_move_last(node);
    } else if (node) {
        evict(store, node);
    }
    store->host->unlock(store->lock);
    return content;
}

static void keep(Store *store, const char *path, Content *content)
{
    size_t path_bytes = strlen(path);
    uint64_t added_bytes = cost(path_bytes, content->size);
    store->host->lock(store->lock);
    Node *node = store_find(store, path, path_bytes);
    if (node)
        evict(store, node);
    while (store->top.first && store->cached_bytes + added_bytes > store->budget_bytes)
        evict(store, store->top.first);
    /* With no memory for the node, the file is only not kept. */
    if ((node = store_add(store, &store->top, path, path_bytes)) != NULL) {
        node->content = content_retain(content);
        store->cached_bytes += added_bytes;
    }
    store->host->unlock(store->lock);
}

/* Reads on until the content is full or the file ends. */
static VfsStatus read_on(VfsHandle *file, size_t capacity)
{
    MemoryFile *state = file->state;
    Content *content = content_resize(file->host, state->content, capacity);
    if (!content)
        return VFS_ERROR_NO_MEMORY;
    state->content = content;
    size_t got = 0;
    VfsStatus status = file->host->read(file->below, content->size, content->bytes + content->size,
                                        capacity - content->size, &got);
    content->size += got;
    return status;
}

/* Where finding the size would take a pass of its own. Leaves no content if there is too much. */
static VfsStatus read_growing(VfsHandle *file, size_t most_bytes)
{
    MemoryFile *state = file->state;
    size_t capacity = 0;
    do {
        capacity = vfs_part_size(most_bytes + 1, 0, 2 * capacity + FIRST_READ_BYTES);
        VfsStatus status = read_on(file, capacity);
        if (status != VFS_OK)
            return status;
    } while (state->content->size == capacity && capacity <= most_bytes);
    if (state->content->size <= most_bytes)
        return read_on(file, state->content->size);
    content_release(file->host, state->content);
    state->content = NULL;
    return VFS_OK;
}

/* Leaves no content if there is too much. */
static VfsStatus read_whole(VfsHandle *file, size_t most_bytes)
{
    if (file->below->size_is_costly)
        return read_growing(file, most_bytes);
    uint64_t size = 0;
    VfsStatus status = file->host->size(file->below, &size);
    if (status != VFS_OK || size > most_bytes)
        return status;
    status = read_on(file, (size_t)size);
    if (status == VFS_OK && ((MemoryFile *)file->state)->content->size != size)
        return vfs_fail(file->host, VFS_ERROR_IO, "it ends before its stated size");
    return status;
}

/* A file past the budget stays open below, and is read from there as it is needed. */
static VfsStatus load(VfsHandle *file, const char *path, uint64_t version)
{
    const VfsHost *host = file->host;
    Store *store = file->layer->state;
    VfsStatus status = vfs_open_below(file, path);
    uint64_t overhead_bytes = cost(strlen(path), 0);
    if (status != VFS_OK || overhead_bytes > store->budget_bytes)
        return status;
    /* Nothing is kept unless the read that reaches the end succeeds. */
    host->defer_checks(file->below, true);
    status = read_whole(file, vfs_part_size(store->budget_bytes, overhead_bytes, SIZE_MAX / 4));
    host->defer_checks(file->below, false);
    Content *content = ((MemoryFile *)file->state)->content;
    if (status != VFS_OK || !content)
        return status;
    content->version = version;
    content->is_decrypted = file->is_decrypted = file->below->is_decrypted;
    host->close(file->below);
    file->below = NULL;
    keep(store, path, content);
    return VFS_OK;
}

VfsStatus cache_open(VfsHandle *file, const char *path)
{
    if (file->mode != VFS_READ)
        return vfs_open_below(file, path);
    /* The version is taken before the bytes. If a write falls between, they are kept under a
     * version that is already past, and the next open reads them again. */
    MemoryFile *state = file->state;
    VfsStat current;
    VfsStatus status = file->host->stat(file->layer->below, path, VFS_STAT_STORED, &current);
    state->content = find_current(file->layer->state, path, status == VFS_OK ? &current : NULL);
    file->is_decrypted = state->content && state->content->is_decrypted;
    return status != VFS_OK || state->content ? status : load(file, path, current.version);
}
