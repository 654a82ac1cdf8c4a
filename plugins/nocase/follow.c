/* Follows a folder that is being changed in bulk.
 *
 * Each change gives the folder a new version, so filling it would list it once for each file. Its
 * times cannot tell this layer's changes from another writer's, but a watch on its sources names
 * them all. A followed folder has an index of its own, which those names keep up to date. If
 * anything fails the folder is dropped, and listed as any other is. */
#include "nocase.h"
#include "vfs_path.h"
#include "vfs_watch.h"

/* One device's watcher, which all the followed folders share. */
struct Watcher {
    Watcher *next;
    const VfsWatchTable *table;
    void *state;
    size_t source_count;
};

/* The folder in one source. It is also the tag of its watch. */
typedef struct Source {
    struct Source *next;
    Followed *folder;
    VfsLayer *layer;
    Watcher *watcher;
} Source;

struct Followed {
    Followed *next;
    Nocase *nocase;
    Source *sources;
    Index *index; /* NULL if it has to be listed again */
    Text changed; /* the names that the index has yet to learn of */
    uint64_t mounts;
    uint64_t used_ns;
    char path[];
};

/* ---- Watches. These need the lock. ---- */

static VfsStatus watcher_join(Nocase *nocase, const VfsWatchTable *table, Watcher **out)
{
    const VfsHost *host = nocase->host;
    Watcher *watcher = nocase->watchers;
    while (watcher && watcher->table != table)
        watcher = watcher->next;
    if (!watcher) {
        watcher = vfs_allocate(host, sizeof *watcher);
        if (!watcher)
            return VFS_ERROR_NO_MEMORY;
        *watcher = (Watcher){.next = nocase->watchers, .table = table};
        VfsStatus status = table->create(host, &watcher->state);
        if (status != VFS_OK) {
            host->release(host, watcher);
            return status;
        }
        nocase->watchers = watcher;
        if (table->struct_size > offsetof(VfsWatchTable, report_at_once) && table->report_at_once)
            table->report_at_once(watcher->state);
    }
    watcher->source_count++;
    *out = watcher;
    return VFS_OK;
}

static void watcher_leave(Nocase *nocase, Watcher *watcher)
{
    if (--watcher->source_count > 0)
        return;
    Watcher **link = &nocase->watchers;
    while (*link != watcher)
        link = &(*link)->next;
    *link = watcher->next;
    watcher->table->destroy(watcher->state);
    nocase->host->release(nocase->host, watcher);
}

static VfsStatus add_source(void *context, VfsLayer *layer, const char *path,
                            const VfsWatchTable *table)
{
    Followed *folder = context;
    const VfsHost *host = folder->nocase->host;
    Source *source = vfs_allocate(host, sizeof *source);
    if (!source) {
        host->release_layer(layer);
        return VFS_ERROR_NO_MEMORY;
    }
    *source = (Source){.next = folder->sources, .folder = folder, .layer = layer};
    folder->sources = source;
    VfsStatus status = watcher_join(folder->nocase, table, &source->watcher);
    if (status != VFS_OK)
        return status;
    return table->add(source->watcher->state, layer, path, false, source);
}

static void drop(Nocase *nocase, Followed *folder)
{
    const VfsHost *host = nocase->host;
    Followed *before = nocase->followed;
    while (before != folder && before->next != folder)
        before = before->next;
    if (before == folder)
        nocase->followed = folder->next;
    else
        before->next = folder->next;

    for (Source *source = folder->sources, *next; source; source = next) {
        next = source->next;
        if (source->watcher) {
            source->watcher->table->remove(source->watcher->state, source);
            watcher_leave(nocase, source->watcher);
        }
        host->release_layer(source->layer);
        host->release(host, source);
    }
    index_free(host, folder->index);
    host->release(host, folder->changed.bytes);
    host->release(host, folder);
}

/* ---- The index. These need the lock. ---- */

static void forget_index(Followed *folder)
{
    index_free(folder->nocase->host, folder->index);
    folder->index = NULL;
    folder->changed.size = 0;
}

/* A marker changes another name than its own, and "" is the folder itself. */
static void note_name(Followed *folder, const char *name, size_t name_bytes)
{
    if (!folder->index)
        return;
    size_t suffix_bytes = strlen(VFS_MARKER_SUFFIX);
    bool is_marker = name_bytes > suffix_bytes &&
                     memcmp(name + name_bytes - suffix_bytes, VFS_MARKER_SUFFIX, suffix_bytes) == 0;
    if (name_bytes == 0 || is_marker ||
        text_add(folder->nocase->host, &folder->changed, name, name_bytes) != VFS_OK)
        forget_index(folder);
}

static VfsStatus note_change(void *context, void *tag, const char *path, VfsKind was)
{
    (void)context;
    (void)was;
    note_name(((const Source *)tag)->folder, path, strcspn(path, "/"));
    return VFS_OK;
}

static bool learn_name(const Followed *folder, const char *name)
{
    const Nocase *nocase = folder->nocase;
    const VfsHost *host = nocase->host;
    char path[VFS_MAX_PATH_BYTES];
    size_t folder_bytes = strlen(folder->path);
    memcpy(path, folder->path, folder_bytes);
    VfsEntry entry = {0};
    VfsStatus status = path_extend(host, path, folder_bytes, name, strlen(name));
    if (status == VFS_OK)
        status = host->survey->find(nocase->below, path, &entry);
    entry.name = name;
    return (status == VFS_OK || status == VFS_ERROR_NOT_FOUND) &&
           index_set(host, folder->index, &entry);
}

static void learn_changes(Followed *folder)
{
    const char *previous = "";
    for (size_t at = 0; at < folder->changed.size; at += strlen(previous) + 1) {
        const char *name = folder->changed.bytes + at;
        if (strcmp(name, previous) != 0 && !learn_name(folder, name)) {
            forget_index(folder);
            return;
        }
        previous = name;
    }
    folder->changed.size = 0;
}

static bool catch_up(Nocase *nocase, Followed *folder)
{
    for (const Watcher *watcher = nocase->watchers; watcher; watcher = watcher->next)
        if (watcher->table->poll(watcher->state, note_change, NULL) != VFS_OK)
            return false;
    learn_changes(folder);
    if (!folder->index && index_new(nocase, folder->path, &folder->index) != VFS_OK)
        return false;
    return folder->mounts == nocase->host->survey->mounts(nocase->below);
}

static Followed *find(const Nocase *nocase, const char *path, size_t path_bytes)
{
    Followed *folder = nocase->followed;
    while (folder &&
           (strncmp(folder->path, path, path_bytes) != 0 || folder->path[path_bytes] != '\0'))
        folder = folder->next;
    return folder;
}

static void drop_idle(Nocase *nocase)
{
    uint64_t now_ns = nocase->host->now_ns();
    for (Followed *folder = nocase->followed, *next; folder; folder = next) {
        next = folder->next;
        if (now_ns - folder->used_ns >= PAUSE_NS)
            drop(nocase, folder);
    }
}

/* The watches start before the first listing, so each name is in that or is reported. */
static void add_folder(Nocase *nocase, const char *path)
{
    const VfsHost *host = nocase->host;
    size_t path_bytes = strlen(path) + 1;
    Followed *folder = vfs_allocate(host, sizeof *folder + path_bytes);
    if (!folder)
        return;
    *folder = (Followed){
        .next = nocase->followed, .nocase = nocase, .mounts = host->survey->mounts(nocase->below)};
    memcpy(folder->path, path, path_bytes);
    nocase->followed = folder;
    VfsStatus status = host->survey->sources(nocase->below, path, add_source, folder);
    folder->used_ns = nocase->host->now_ns();
    if (status != VFS_OK)
        drop(nocase, folder);
}

/* ---- What the rest of the device calls ---- */

void follow_start(Nocase *nocase, const char *path)
{
    nocase->host->lock(nocase->follow_lock);
    if (!find(nocase, path, strlen(path)))
        add_folder(nocase, path);
    nocase->host->unlock(nocase->follow_lock);
}

bool follow_find(Nocase *nocase, const char *path, Query *query, VfsStatus *result)
{
    nocase->host->lock(nocase->follow_lock);
    drop_idle(nocase);
    Followed *folder = query->is_for_change ? find(nocase, path, strlen(path)) : NULL;
    bool is_current = folder && catch_up(nocase, folder);
    if (is_current) {
        folder->used_ns = nocase->host->now_ns();
        *result = index_find(folder->index, query);
    } else if (folder) {
        drop(nocase, folder);
    }
    nocase->host->unlock(nocase->follow_lock);
    return is_current;
}

/* A watch may take a moment to report what this layer has just done. */
void follow_note(Nocase *nocase, const char *path, size_t folder_bytes)
{
    if (!nocase->followed)
        return;
    const char *name = path + folder_bytes + strspn(path + folder_bytes, "/");
    nocase->host->lock(nocase->follow_lock);
    Followed *folder = find(nocase, path, folder_bytes);
    if (folder)
        note_name(folder, name, strcspn(name, "/"));
    nocase->host->unlock(nocase->follow_lock);
}

void follow_stop(Nocase *nocase, const char *path)
{
    if (!nocase->followed)
        return;
    nocase->host->lock(nocase->follow_lock);
    for (Followed *folder = nocase->followed, *next; folder; folder = next) {
        next = folder->next;
        if (vfs_path_inside(folder->path, path))
            drop(nocase, folder);
    }
    nocase->host->unlock(nocase->follow_lock);
}
