/* Contents, and the hash table of nodes. The caller holds the store's lock. */
#include "store.h"

#include <string.h>

Content *content_new(const VfsHost *host, size_t capacity)
{
    Content *content = vfs_allocate(host, sizeof *content + capacity);
    if (content)
        *content = (Content){.references = 1, .capacity = capacity};
    return content;
}

Content *content_resize(const VfsHost *host, Content *content, size_t capacity)
{
    if (!content)
        return content_new(host, capacity);
    content = host->reallocate(host, content, sizeof *content + capacity);
    if (content)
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

static Node **bucket_of(const Store *store, const char *path, size_t path_bytes)
{
    uint32_t hash = 0x811C9DC5U; /* FNV-1a */
    for (size_t i = 0; i < path_bytes; i++)
        hash = (hash ^ (uint8_t)path[i]) * 0x01000193U;
    return &store->buckets[hash % store->bucket_count];
}

Node *store_find(const Store *store, const char *path, size_t path_bytes)
{
    Node *node = store->buckets ? *bucket_of(store, path, path_bytes) : NULL;
    while (node && (strncmp(node->path, path, path_bytes) != 0 || node->path[path_bytes] != '\0'))
        node = node->next_in_bucket;
    return node;
}

static void put_in_bucket(Store *store, Node *node)
{
    Node **bucket = bucket_of(store, node->path, strlen(node->path));
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static bool grow(Store *store)
{
    size_t old_count = store->bucket_count;
    Node **old = store->buckets;
    size_t count = old_count * 2 + 61;
    Node **buckets = vfs_allocate_zeroed(store->host, count, sizeof(Node *));
    if (!buckets)
        return false;
    store->buckets = buckets;
    store->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (Node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            put_in_bucket(store, node);
        }
    }
    store->host->release(store->host, old);
    return true;
}

static void link_last(Node *node)
{
    NodeList *list = node->list;
    node->previous = list->last;
    node->next = NULL;
    *(list->last ? &list->last->next : &list->first) = node;
    list->last = node;
}

static void take_out_of_list(Node *node)
{
    *(node->previous ? &node->previous->next : &node->list->first) = node->next;
    *(node->next ? &node->next->previous : &node->list->last) = node->previous;
}

Node *store_add(Store *store, NodeList *list, const char *path, size_t path_bytes)
{
    if (store->node_count == store->bucket_count && !grow(store))
        return NULL;
    Node *node = vfs_allocate(store->host, sizeof *node + path_bytes + 1);
    if (!node)
        return NULL;
    list->version = ++store->last_version;
    *node = (Node){.list = list, .children.version = list->version};
    memcpy(node->path, path, path_bytes);
    node->path[path_bytes] = '\0';
    put_in_bucket(store, node);
    link_last(node);
    store->node_count++;
    watch_note(store, node->path, VFS_KIND_DELETED);
    return node;
}

void store_move_last(Node *node)
{
    take_out_of_list(node);
    link_last(node);
}

static void node_free(Store *store, Node *node)
{
    content_release(store->host, node->content);
    store->host->release(store->host, node);
}

void store_remove(Store *store, Node *node)
{
    Node **link = bucket_of(store, node->path, strlen(node->path));
    while (*link != node)
        link = &(*link)->next_in_bucket;
    *link = node->next_in_bucket;
    take_out_of_list(node);
    node->list->version = ++store->last_version;
    store->node_count--;
    watch_note(store, node->path, node->content ? VFS_KIND_FILE : VFS_KIND_FOLDER);
    node_free(store, node);
}

void store_clear(Store *store)
{
    for (size_t i = 0; i < store->bucket_count; i++) {
        for (Node *node = store->buckets[i], *next; node; node = next) {
            next = node->next_in_bucket;
            node_free(store, node);
        }
    }
    if (store->buckets)
        store->host->release(store->host, store->buckets);
}
