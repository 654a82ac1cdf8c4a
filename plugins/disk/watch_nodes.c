/* A watcher's memory: its trees of names, the index into them, and the queues. */
#include "vfs_host_path.h"
#include "vfs_linked_list.h"
#include "watch.h"

#include <string.h>

/* Time for a writer's first event to arrive. */
#define BRIEF_HOLD_NS (NS_PER_SECOND / 20)
/* Some changes look like writing and have no close, such as truncate(2). */
#define LONG_HOLD_NS ((int64_t)5 * NS_PER_SECOND)

uint64_t key_of(KeyKind kind, uint64_t number, const char *name)
{
    uint64_t seed = vfs_hash_mix(vfs_hash_mix(0, kind), number);
    return vfs_hash_bytes(seed, name, strlen(name));
}

bool index_make_room(Watcher *watcher)
{
    return vfs_map_reserve(&watcher->index, watcher->host, 2);
}

Hook *hook_first(const Watcher *watcher, uint64_t key)
{
    VfsTableSearch search = vfs_table_search(key);
    for (;;) {
        Hook *hook = vfs_map_next(&watcher->index, &search);
        if (!hook || hook->key == key)
            return hook;
    }
}

/* Either may be NULL. */
static void replace_first(Watcher *watcher, const Hook *old, Hook *first)
{
    if (old)
        vfs_map_remove(&watcher->index, old->key, old);
    if (first)
        vfs_map_add(&watcher->index, first->key, first);
}

void hook_clear(Watcher *watcher, Hook *hook)
{
    if (!hook->node)
        return;
    if (hook->next)
        hook->next->previous = hook->previous;
    if (hook->previous)
        hook->previous->next = hook->next;
    else
        replace_first(watcher, hook, hook->next);
    *hook = (Hook){0};
}

void hook_set(Watcher *watcher, Hook *hook, uint64_t key, Node *node)
{
    *hook = (Hook){.next = hook_first(watcher, key), .key = key, .node = node};
    if (hook->next)
        hook->next->previous = hook;
    replace_first(watcher, hook->next, hook);
}

void queue_move(Node *node, Queue *queue)
{
    if (node->queue)
        VFS_UNLINK(node->queue, node);
    node->queue = queue;
    if (queue)
        VFS_LINK_LAST(queue, node);
}

void node_suspect(Watcher *watcher, Node *node, Doubt doubt)
{
    node->doubt = doubt > node->doubt ? doubt : node->doubt;
    if (node->queue != &watcher->ready)
        queue_move(node, &watcher->ready);
}

bool name_is_watched(const char *name)
{
    return !temporary_has_name(name) && !name_problem(name) && !strchr(name, '\\');
}

void suspect_all(Watcher *watcher, Node *parent)
{
    for (Node *node = parent->first_child; node; node = node->next_sibling) {
        node->activity = ACTIVITY_NONE; /* its close may be among what was lost */
        node_suspect(watcher, node, DOUBT_EVENTS_LOST);
        suspect_all(watcher, node);
    }
}

void suspect_each(Watcher *watcher, uint64_t key, Doubt doubt)
{
    for (const Hook *hook = hook_first(watcher, key); hook; hook = hook->next)
        node_suspect(watcher, hook->node, doubt);
}

void node_hold(Watcher *watcher, Node *node, bool is_brief)
{
    node->due_ns = kernel_tick() + (is_brief ? BRIEF_HOLD_NS : LONG_HOLD_NS);
    queue_move(node, is_brief ? &watcher->held_briefly : &watcher->held_long);
}

static Node *node_add(Watcher *watcher, Node *parent, const char *name, uint64_t key)
{
    size_t name_bytes = strlen(name) + 1;
    Node *node =
        index_make_room(watcher) ? vfs_allocate(watcher->host, sizeof *node + name_bytes) : NULL;
    if (!node)
        return NULL;
    *node = (Node){.watch = parent->watch,
                   .parent = parent,
                   .next_sibling = parent->first_child,
                   .sibling_link = &parent->first_child,
                   .kind = VFS_KIND_DELETED};
    memcpy(node->name, name, name_bytes);
    if (node->next_sibling)
        node->next_sibling->sibling_link = &node->next_sibling;
    parent->first_child = node;
    hook_set(watcher, &node->by_name, key, node);
    return node;
}

Node *node_add_top(Watcher *watcher, Watch *watch)
{
    Node *top = node_add(watcher, watcher->tops, "", key_of(KEY_TAG, (uintptr_t)watch->tag, ""));
    if (top)
        top->watch = watch;
    return top;
}

Node *node_find(const Watcher *watcher, const Node *parent, const char *name)
{
    uint64_t key = key_of(KEY_CHILD, (uintptr_t)parent, name);
    for (const Hook *hook = hook_first(watcher, key); hook; hook = hook->next)
        if (hook->node->parent == parent && strcmp(hook->node->name, name) == 0)
            return hook->node;
    return NULL;
}

Node *node_child(Watcher *watcher, Node *parent, const char *name)
{
    Node *child = node_find(watcher, parent, name);
    return child ? child
                 : node_add(watcher, parent, name, key_of(KEY_CHILD, (uintptr_t)parent, name));
}

void node_free(Watcher *watcher, Node *node)
{
    for (Node *child = node->first_child, *next; child; child = next) {
        next = child->next_sibling;
        node_free(watcher, child);
    }
    *node->sibling_link = node->next_sibling;
    if (node->next_sibling)
        node->next_sibling->sibling_link = node->sibling_link;
    queue_move(node, NULL);
    hook_clear(watcher, &node->by_name);
    hook_clear(watcher, &node->by_content);
    node_release(watcher, node);
    if (node->parent == watcher->tops)
        watcher->host->release(watcher->host, node->watch);
    watcher->host->release(watcher->host, node);
}

bool node_path(const Node *node, char *out)
{
    size_t end = strlen(node->watch->path);
    for (const Node *part = node; part->name[0]; part = part->parent)
        end += 1 + strlen(part->name);
    if (end >= VFS_MAX_PATH_BYTES)
        return false;
    out[end] = '\0';
    for (; node->name[0]; node = node->parent) {
        size_t name_bytes = strlen(node->name);
        end -= 1 + name_bytes;
        out[end] = '/';
        memcpy(out + end + 1, node->name, name_bytes);
    }
    memcpy(out, node->watch->path, end);
    size_t bytes = strlen(out);
    if (vfs_host_root_bytes(out) == bytes && bytes + 1 < VFS_MAX_PATH_BYTES)
        memcpy(out + bytes, "/", 2); /* "" or "C:" needs its separator back */
    return true;
}
