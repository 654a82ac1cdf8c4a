/* Reports the RAM disk's changes, through the extension of vfs_watch.h. */
#include "store.h"
#include "vfs_linked_list.h"
#include "vfs_path.h"
#include "vfs_watch.h"

typedef struct Watcher {
    const VfsHost *host;
    Watch *watches;
} Watcher;

/* The store's lock guards `next_in_store` and `changes`. */
struct Watch {
    Watch *next_in_watcher;
    Watch *next_in_store;
    Store *store;
    void *tag;
    bool is_deep;
    struct Changes {
        char *bytes; /* for each, the kind that it was, its path and a NUL */
        size_t size;
        size_t capacity;
        bool is_incomplete;
    } changes;
    char folder[];
};

void watch_note(Store *store, const char *path, VfsKind was)
{
    for (Watch *watch = store->watches; watch; watch = watch->next_in_store) {
        const char *inner = vfs_path_inside(path, watch->folder);
        if (!inner || (!watch->is_deep && strchr(inner, '/')))
            continue;
        struct Changes *changes = &watch->changes;
        size_t size = changes->size + strlen(inner) + 2;
        if (!VFS_RESERVE(store->host, changes->bytes, changes->capacity, size)) {
            changes->is_incomplete = true;
            continue;
        }
        changes->bytes[changes->size] = (char)was;
        memcpy(changes->bytes + changes->size + 1, inner, strlen(inner) + 1);
        changes->size = size;
    }
}

static VfsStatus watch_create(const VfsHost *host, void **out)
{
    Watcher *watcher = vfs_allocate(host, sizeof *watcher);
    if (!watcher)
        return VFS_ERROR_NO_MEMORY;
    *watcher = (Watcher){.host = host};
    *out = watcher;
    return VFS_OK;
}

static VfsStatus watch_add(void *state, VfsLayer *layer, const char *folder, bool is_deep,
                           void *tag)
{
    Watcher *watcher = state;
    Store *store = layer->state;
    size_t folder_bytes = strlen(folder) + 1;
    Watch *watch = vfs_allocate(watcher->host, sizeof *watch + folder_bytes);
    if (!watch)
        return VFS_ERROR_NO_MEMORY;
    *watch = (Watch){watcher->watches, .store = store, .tag = tag, .is_deep = is_deep};
    memcpy(watch->folder, folder, folder_bytes);
    watcher->watches = watch;
    watcher->host->lock(store->lock);
    watch->next_in_store = store->watches;
    store->watches = watch;
    watcher->host->unlock(store->lock);
    return VFS_OK;
}

static void watch_free(const VfsHost *host, Watch *watch)
{
    host->lock(watch->store->lock);
    VFS_UNLINK_SINGLE(Watch, watch->store->watches, watch, next_in_store);
    host->unlock(watch->store->lock);
    host->release(host, watch->changes.bytes);
    host->release(host, watch);
}

static void watch_remove(void *state, void *tag)
{
    Watcher *watcher = state;
    for (Watch **link = &watcher->watches; *link;) {
        Watch *watch = *link;
        if (watch->tag != tag) {
            link = &watch->next_in_watcher;
            continue;
        }
        *link = watch->next_in_watcher;
        watch_free(watcher->host, watch);
    }
}

static void watch_destroy(void *state)
{
    Watcher *watcher = state;
    while (watcher->watches)
        watch_remove(watcher, watcher->watches->tag);
    watcher->host->release(watcher->host, watcher);
}

/* The changes are taken out first, since `changed` may call the RAM disk. */
static VfsStatus report(const VfsHost *host, Watch *watch, VfsChangeFunction *changed,
                        void *context)
{
    host->lock(watch->store->lock);
    struct Changes changes = watch->changes;
    watch->changes = (struct Changes){0};
    host->unlock(watch->store->lock);
    VfsStatus status = VFS_OK;
    for (size_t at = 0; at < changes.size && status == VFS_OK;) {
        const char *path = changes.bytes + at + 1;
        status = changed(context, watch->tag, path, (VfsKind)changes.bytes[at]);
        at += strlen(path) + 2;
    }
    host->release(host, changes.bytes);
    return status == VFS_OK && changes.is_incomplete ? VFS_ERROR_NO_MEMORY : status;
}

static VfsStatus watch_poll(void *state, VfsChangeFunction *changed, void *context)
{
    const Watcher *watcher = state;
    VfsStatus status = VFS_OK;
    for (Watch *watch = watcher->watches; watch && status == VFS_OK; watch = watch->next_in_watcher)
        status = report(watcher->host, watch, changed, context);
    return status;
}

static const VfsWatchTable table = {
    .struct_size = sizeof(VfsWatchTable),
    .create = watch_create,
    .destroy = watch_destroy,
    .add = watch_add,
    .remove = watch_remove,
    .poll = watch_poll,
    .is_prompt = true,
};

const VfsExtensionOffer memory_extensions[] = {
    {VFS_WATCH_EXTENSION, VFS_WATCH_VERSION, &table},
    {0},
};
