/* "memory" as a source. A written file joins the table at its commit, so replacing is atomic.
 * The functions that take a store are called with its lock held. */
#include "store.h"

#include <stdio.h>
#include <string.h>

static VfsStatus find(const Store *store, const char *path, Node **out)
{
    *out = store_find(store, path, strlen(path));
    return *out || path[0] == '\0' ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

/* Finds the folder that `path` is in, making what is missing. With `out` NULL it only checks. */
static VfsStatus find_parent(Store *store, const char *path, NodeList **out)
{
    NodeList *list = &store->top;
    for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++) {
        size_t bytes = (size_t)(slash - path);
        Node *node = store_find(store, path, bytes);
        if (node && node->content)
            return vfs_fail(store->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", node->path);
        if (!node && !out)
            return VFS_OK;
        if (!node && !(node = store_add(store, list, path, bytes)))
            return VFS_ERROR_NO_MEMORY;
        list = &node->children;
    }
    if (out)
        *out = list;
    return VFS_OK;
}

static VfsStatus add(Store *store, const char *path, Node **out)
{
    NodeList *list = NULL;
    VfsStatus status = find_parent(store, path, &list);
    if (status == VFS_OK && !(*out = store_add(store, list, path, strlen(path))))
        return VFS_ERROR_NO_MEMORY;
    return status;
}

/* The node of the file at `path`, if there is one that `mode` may use. */
static VfsStatus find_file(Store *store, const char *path, uint32_t mode, Node **out)
{
    if (find(store, path, out) != VFS_OK)
        return mode == VFS_READ ? VFS_ERROR_NOT_FOUND : find_parent(store, path, NULL);
    if (!*out || !(*out)->content)
        return VFS_ERROR_IS_FOLDER;
    return mode & VFS_CREATE_ONLY ? VFS_ERROR_EXISTS : VFS_OK;
}

static uint64_t version_of(const Node *node)
{
    return node && node->content ? node->content->version : 0;
}

VfsStatus ram_open(VfsHandle *file, const char *path)
{
    Store *store = file->layer->state;
    MemoryFile *state = file->state;
    Node *node = NULL;
    file->host->lock(store->lock);
    VfsStatus status = find_file(store, path, file->mode, &node);
    if (status == VFS_OK && file->mode == VFS_READ)
        state->content = content_retain(node->content);
    state->old_version = version_of(node);
    file->host->unlock(store->lock);
    if (status != VFS_OK || file->mode == VFS_READ)
        return status;

    state->content = content_resize(file->host, NULL, 0);
    state->path = vfs_copy_text(file->host, path);
    return state->content && state->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static bool set_capacity(VfsHandle *file, size_t capacity)
{
    MemoryFile *state = file->state;
    Content *content = content_resize(file->host, state->content, capacity);
    if (content)
        state->content = content;
    return content != NULL;
}

VfsStatus ram_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    MemoryFile *state = file->state;
    if (offset + size > SIZE_MAX / 4)
        return VFS_ERROR_NO_MEMORY;
    size_t end = (size_t)offset + size;
    size_t doubled = state->content->capacity * 2;
    if (end > state->content->capacity && !set_capacity(file, end > doubled ? end : doubled))
        return VFS_ERROR_NO_MEMORY;
    Content *content = state->content;
    if (offset > content->size)
        memset(content->bytes + content->size, 0, (size_t)offset - content->size);
    memcpy(content->bytes + offset, buffer, size);
    if (end > content->size)
        content->size = end;
    return VFS_OK;
}

VfsStatus ram_commit(VfsHandle *file)
{
    Store *store = file->layer->state;
    MemoryFile *state = file->state;
    if (state->content->size < state->content->capacity &&
        !set_capacity(file, state->content->size))
        return VFS_ERROR_NO_MEMORY;
    Node *node = NULL;
    file->host->lock(store->lock);
    VfsStatus status = find_file(store, state->path, file->mode, &node);
    if (status == VFS_OK && (file->mode & VFS_IF_UNCHANGED) &&
        version_of(node) != state->old_version)
        status =
            vfs_fail(file->host, VFS_ERROR_BUSY, "another writer changed it while it was open");
    if (status == VFS_OK && !node)
        status = add(store, state->path, &node);
    if (status == VFS_OK) { /* closing the handle releases the old content */
        Content *old = node->content;
        state->content->version = ++store->last_version;
        node->content = state->content;
        state->content = old;
        if (old)
            watch_note(store, node->path, VFS_KIND_FILE);
    }
    file->host->unlock(store->lock);
    return status;
}

VfsStatus ram_stat(Store *store, const char *path, VfsStat *out)
{
    Node *node = NULL;
    VfsStatus status = find(store, path, &node);
    const Content *content = node ? node->content : NULL;
    /* An untouched root is at 0, which would stand for no version. */
    uint64_t names_version = (node ? node->children : store->top).version + 1;
    *out = content ? (VfsStat){VFS_KIND_FILE, .size = content->size, .version = content->version,
                               .identity = content->version}
                   : (VfsStat){.kind = VFS_KIND_FOLDER, .version = names_version};
    return status;
}

VfsStatus ram_list(Store *store, const char *path, VfsListBuilder *out)
{
    Node *folder = NULL;
    VfsStatus status = find(store, path, &folder);
    if (folder && folder->content)
        return VFS_ERROR_NOT_FOLDER;
    size_t prefix_bytes = folder ? strlen(path) + 1 : 0;
    for (const Node *node = (folder ? folder->children : store->top).first;
         node && status == VFS_OK; node = node->next) {
        const char *name = node->path + prefix_bytes;
        status = store->host->list_add(out, name, strlen(name),
                                       node->content ? VFS_KIND_FILE : VFS_KIND_FOLDER, NULL);
    }
    return status;
}

VfsStatus ram_make_folder(Store *store, const char *path)
{
    Node *node = NULL;
    if (find(store, path, &node) != VFS_OK)
        return add(store, path, &node);
    return node && node->content ? VFS_ERROR_EXISTS : VFS_OK;
}

VfsStatus ram_remove(Store *store, const char *path)
{
    Node *node = store_find(store, path, strlen(path));
    if (!node)
        return VFS_ERROR_NOT_FOUND;
    if (node->children.first)
        return VFS_ERROR_NOT_EMPTY;
    store_remove(store, node);
    return VFS_OK;
}

/* Not for a node in the root. These walks do not recurse, since folders may be 2,000 deep. */
static Node *folder_of(const Node *node)
{
    return (Node *)((char *)node->list - offsetof(Node, children));
}

static void remove_tree(Store *store, Node *top)
{
    for (Node *node = top; top->children.first;) {
        while (node->children.first)
            node = node->children.first;
        Node *folder = folder_of(node);
        store_remove(store, node);
        node = folder;
    }
    store_remove(store, top);
}

/* The node after this one in a walk of all that is under `top`, or NULL. */
static const Node *next_under(const Node *top, const Node *node)
{
    if (node->children.first)
        return node->children.first;
    while (node != top && !node->next)
        node = folder_of(node);
    return node == top ? NULL : node->next;
}

/* Contents are shared, not copied. */
static VfsStatus copy_tree(Store *store, const Node *top, const char *to)
{
    char path[VFS_MAX_PATH_BYTES];
    for (const Node *node = top; node; node = next_under(top, node)) {
        const char *rest = node->path + strlen(top->path);
        if ((size_t)snprintf(path, sizeof path, "%s%s", to, rest) >= sizeof path)
            return vfs_fail(store->host, VFS_ERROR_LIMIT, "a path in it would get too long");
        Node *copy = NULL;
        VfsStatus status = add(store, path, &copy);
        if (status != VFS_OK)
            return status;
        if (node->content)
            copy->content = content_retain(node->content);
    }
    return VFS_OK;
}

VfsStatus ram_rename(Store *store, const char *from, const char *to)
{
    Node *source = store_find(store, from, strlen(from));
    Node *target = store_find(store, to, strlen(to));
    if (!source)
        return VFS_ERROR_NOT_FOUND;
    if (target && (!source->content || !target->content))
        return VFS_ERROR_EXISTS;
    VfsStatus status = VFS_OK;
    if (target) {
        content_release(store->host, target->content);
        target->content = content_retain(source->content);
        watch_note(store, to, VFS_KIND_FILE);
    } else {
        status = copy_tree(store, source, to);
    }
    Node *unwanted = status == VFS_OK ? source : store_find(store, to, strlen(to));
    if (unwanted)
        remove_tree(store, unwanted);
    return status;
}
