/* Contents, and the hash table of nodes. The caller holds the store's lock. */
#include "store.h"
#include "vfs_linked_list.h"

#include <string.h>

Content *content_resize(const VfsHost *host, Content *content, size_t capacity)
{
    bool is_new = content == NULL;
    content = host->reallocate(host, content, sizeof *content + capacity);
    if (!content)
        return NULL;
    if (is_new)
        *content = (Content){.references = 1};
    content->capacity = capacity;
    return content;
}

Content *content_retain(Content *content)
{
    atomic_fetch_add(&content->references, 1);
    return content;
}

void content_release(const VfsHost *host, Content *content)
{
    if (content && atomic_fetch_sub(&content->references, 1) == 1)
        host->release(host, content);
}

static uint64_t hash_of(const Store *store, const char *path, size_t path_bytes)
{
    return vfs_hash_bytes(store->seed, path, path_bytes);
}

Node *store_find(const Store *store, const char *path, size_t path_bytes)
{
    VfsTableSearch search = vfs_table_search(hash_of(store, path, path_bytes));
    Node *node = vfs_map_next(&store->nodes, &search);
    while (node && (strncmp(node->path, path, path_bytes) != 0 || node->path[path_bytes] != '\0'))
        node = vfs_map_next(&store->nodes, &search);
    return node;
}

Node *store_add(Store *store, NodeList *list, const char *path, size_t path_bytes)
{
    if (!vfs_map_reserve(&store->nodes, store->host, 1))
        return NULL;
    Node *node = vfs_allocate(store->host, sizeof *node + path_bytes + 1);
    if (!node)
        return NULL;
    list->version = ++store->last_version;
    *node = (Node){.list = list, .children.version = list->version};
    memcpy(node->path, path, path_bytes);
    node->path[path_bytes] = '\0';
    vfs_map_add(&store->nodes, hash_of(store, path, path_bytes), node);
    VFS_LINK_LAST(node->list, node);
    watch_note(store, node->path, VFS_KIND_DELETED);
    return node;
}

void store_move_last(Node *node)
{
    VFS_UNLINK(node->list, node);
    VFS_LINK_LAST(node->list, node);
}

static void node_free(Store *store, Node *node)
{
    content_release(store->host, node->content);
    store->host->release(store->host, node);
}

void store_remove(Store *store, Node *node)
{
    vfs_map_remove(&store->nodes, hash_of(store, node->path, strlen(node->path)), node);
    VFS_UNLINK(node->list, node);
    node->list->version = ++store->last_version;
    watch_note(store, node->path, node->content ? VFS_KIND_FILE : VFS_KIND_FOLDER);
    node_free(store, node);
}

void store_clear(Store *store)
{
    for (size_t i = 0; i < store->nodes.count; i++)
        node_free(store, store->nodes.entries[i].item);
    vfs_map_free(&store->nodes, store->host);
}
