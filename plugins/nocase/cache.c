/* Keeps the indexes of folders, within a budget. A lookup uses one only at the version that it was
 * listed at. */
#include "nocase.h"

/* Once a run of changes has listed this many names of one folder, following it costs less. */
#define NAMES_WORTH_FOLLOWING 4096
#define LISTINGS_WORTH_FOLLOWING 8

/* The listings that changes have made of a folder since the last pause. */
typedef struct Run {
    uint64_t listings;
    uint64_t names;
    uint64_t last_ns;
} Run;

struct Folder {
    Folder *older;
    Folder *newer;
    Index *index;
    size_t bytes;
    uint64_t version; /* from before the listing */
    Run run;
    char path[];
};

/* ---- The table. These need the lock. ---- */

static uint64_t hash_of(const Nocase *nocase, const char *path)
{
    return vfs_hash_bytes((uintptr_t)nocase, path, strlen(path));
}

static Folder *find(const Nocase *nocase, const char *path)
{
    VfsTableSearch search = vfs_table_search(hash_of(nocase, path));
    for (;;) {
        Folder *folder = vfs_map_next(&nocase->folders, &search);
        if (!folder || strcmp(folder->path, path) == 0)
            return folder;
    }
}

static void join_order(Nocase *nocase, Folder *folder)
{
    folder->older = nocase->newest;
    folder->newer = NULL;
    *(nocase->newest ? &nocase->newest->newer : &nocase->oldest) = folder;
    nocase->newest = folder;
}

static void leave_order(Nocase *nocase, const Folder *folder)
{
    *(folder->older ? &folder->older->newer : &nocase->oldest) = folder->newer;
    *(folder->newer ? &folder->newer->older : &nocase->newest) = folder->older;
}

static void folder_free(const VfsHost *host, Folder *folder)
{
    index_free(host, folder->index);
    host->release(host, folder);
}

static void evict(Nocase *nocase, Folder *folder)
{
    vfs_map_remove(&nocase->folders, hash_of(nocase, folder->path), folder);
    leave_order(nocase, folder);
    nocase->cached_bytes -= folder->bytes;
    if (nocase->largest == folder)
        nocase->largest = NULL;
    folder_free(nocase->host, folder);
}

/* Counts a new folder, and makes room. That may evict the folder itself. */
static void account(Nocase *nocase, Folder *folder)
{
    folder->bytes = sizeof *folder + strlen(folder->path) + index_bytes(folder->index);
    nocase->cached_bytes += folder->bytes;
    if (!nocase->largest || folder->bytes > nocase->largest->bytes)
        nocase->largest = folder;
    const Folder *largest = nocase->largest;
    for (Folder *old = nocase->oldest, *next;
         old && nocase->cached_bytes - largest->bytes > nocase->budget_bytes; old = next) {
        next = old->newer;
        if (old != largest)
            evict(nocase, old);
    }
}

/* Owns `folder`. With no memory for the table, it is only not kept. */
static void keep(Nocase *nocase, Folder *folder)
{
    Folder *old = find(nocase, folder->path);
    if (old)
        evict(nocase, old);
    if (!vfs_map_reserve(&nocase->folders, nocase->host, 1)) {
        folder_free(nocase->host, folder);
        return;
    }
    vfs_map_add(&nocase->folders, hash_of(nocase, folder->path), folder);
    join_order(nocase, folder);
    account(nocase, folder);
}

void cache_clear(Nocase *nocase)
{
    for (size_t i = 0; i < nocase->folders.count; i++)
        folder_free(nocase->host, nocase->folders.entries[i].item);
    vfs_map_free(&nocase->folders, nocase->host);
}

/* ---- Lookups ---- */

/* Counts one more listing. True if the folder should be followed from now on. */
static bool extend_run(Run *run, size_t name_count, uint64_t now_ns)
{
    if (now_ns - run->last_ns >= PAUSE_NS)
        *run = (Run){0};
    *run = (Run){run->listings + 1, run->names + name_count, now_ns};
    if (run->listings < LISTINGS_WORTH_FOLLOWING || run->names < NAMES_WORTH_FOLLOWING)
        return false;
    *run = (Run){0};
    return true;
}

static VfsStatus list_and_find(Nocase *nocase, const char *path, Run run, Query *query)
{
    const VfsHost *host = nocase->host;
    size_t path_bytes = strlen(path) + 1;
    Folder *folder = vfs_allocate(host, sizeof *folder + path_bytes);
    if (!folder)
        return VFS_ERROR_NO_MEMORY;
    *folder = (Folder){.version = query->version, .run = run};
    memcpy(folder->path, path, path_bytes);
    VfsStatus status = index_new(nocase, path, &folder->index);
    if (status != VFS_OK) {
        folder_free(host, folder);
        return status;
    }
    if (query->is_for_change &&
        extend_run(&folder->run, index_count(folder->index), host->now_ns()))
        follow_start(nocase, path);

    status = index_find(folder->index, query);
    host->lock(nocase->lock);
    keep(nocase, folder);
    host->unlock(nocase->lock);
    return status;
}

VfsStatus cache_find(Nocase *nocase, const char *path, Query *query)
{
    const VfsHost *host = nocase->host;
    VfsStatus status = VFS_OK;
    if (nocase->followed && follow_find(nocase, path, query, &status))
        return status;
    /* The version is taken before the names. If a change falls between, they are kept under a
     * version that is already past. */
    status = host->survey->version(nocase->below, path, &query->version);
    if (status != VFS_OK)
        return status;

    host->lock(nocase->lock);
    Folder *folder = find(nocase, path);
    bool is_current = folder && folder->version == query->version;
    Run run = folder ? folder->run : (Run){0};
    if (is_current) {
        leave_order(nocase, folder);
        join_order(nocase, folder);
        status = index_find(folder->index, query);
    }
    host->unlock(nocase->lock);
    return is_current ? status : list_and_find(nocase, path, run, query);
}
