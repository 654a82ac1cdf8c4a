/* Starts each lookup, and finishes most of them in one step.
 *
 * Where every folder on a path is followed and has one spelling, walking it again would give the
 * same until the layer's epoch rises. So the last folder is also filed under the path as typed. */
#include "cache.h"
#include "vfs_path.h"

#define MAX_NAME_BYTES 256 /* a longer name goes the long way */

static Folder *find_shortcut(const Nocase *nocase, const char *folded, size_t bytes)
{
    VfsTableSearch search = vfs_table_search(hash_for(nocase, folded, bytes));
    for (;;) {
        Folder *folder = vfs_map_next(&nocase->shortcuts, &search);
        if (!folder)
            return NULL;
        if (folder->shortcut_bytes == bytes && memcmp(folder->shortcut, folded, bytes) == 0)
            return folder;
    }
}

void shortcut_remove(Nocase *nocase, Folder *folder)
{
    if (!folder->shortcut)
        return;
    uint64_t hash = hash_for(nocase, folder->shortcut, folder->shortcut_bytes);
    vfs_map_remove(&nocase->shortcuts, hash, folder);
    nocase->host->release(nocase->host, folder->shortcut);
    folder->shortcut = NULL;
}

/* With no memory, there is only no shortcut. */
static void file_under(Nocase *nocase, Folder *folder, const char *folded, size_t bytes)
{
    const VfsHost *host = nocase->host;
    Folder *before = find_shortcut(nocase, folded, bytes);
    folder->shortcut_epoch = nocase->epoch;
    if (before == folder)
        return;
    if (before)
        shortcut_remove(nocase, before);
    shortcut_remove(nocase, folder);
    if (!vfs_map_reserve(&nocase->shortcuts, host, 1))
        return;
    folder->shortcut = vfs_allocate(host, bytes + 1);
    if (!folder->shortcut)
        return;
    memcpy(folder->shortcut, folded, bytes);
    folder->shortcut_bytes = bytes;
    vfs_map_add(&nocase->shortcuts, hash_for(nocase, folded, bytes), folder);
}

void shortcut_add(Nocase *nocase, const Lookup *lookup, const char *typed, size_t typed_bytes,
                  const char *path, size_t path_bytes)
{
    char folded[VFS_MAX_PATH_BYTES];
    (void)vfs_fold_ascii(typed, typed_bytes, folded);
    nocase->host->lock(nocase->lock);
    Folder *folder = folder_find(nocase, path, path_bytes);
    if (folder && nocase->epoch == lookup->epoch)
        file_under(nocase, folder, folded, typed_bytes);
    nocase->host->unlock(nocase->lock);
}

/* Needs the lock. */
static void catch_up(Nocase *nocase, Lookup *lookup)
{
    follow_catch_up(nocase, &lookup->counts);
    /* Another thread may have seen later mounts already. */
    lookup->counts = nocase->counts;
    lookup->epoch = nocase->epoch;
}

void lookup_begin(Nocase *nocase, Lookup *out)
{
    const VfsHost *host = nocase->host;
    out->distrusts_watches = false;
    host->survey->count(nocase->below, &out->counts);
    host->lock(nocase->lock);
    catch_up(nocase, out);
    host->unlock(nocase->lock);
}

/* A typed path, split after its last `/`. */
typedef struct Typed {
    size_t folder_bytes;
    const char *name;
    size_t name_bytes;
    const char *key;
    size_t key_bytes;
    char folded[VFS_MAX_PATH_BYTES];
    char unicode_key[MAX_NAME_BYTES * VFS_FOLDING_GROWTH];
} Typed;

/* False if it has to go the long way. */
static bool split(const VfsHost *host, const char *path, Typed *out)
{
    out->name = vfs_path_last_name(path);
    out->folder_bytes = (size_t)(out->name - path);
    out->name_bytes = strlen(out->name);
    /* "", "." and ".." are in no index. */
    if (!vfs_is_name(out->name, out->name_bytes))
        return false;
    out->key = out->folded + out->folder_bytes;
    out->key_bytes = out->name_bytes;
    if (vfs_fold_ascii(path, out->folder_bytes + out->name_bytes, out->folded))
        return true;
    out->key = out->unicode_key;
    return out->name_bytes <= MAX_NAME_BYTES &&
           fold_name(host, out->name, out->name_bytes, out->unicode_key, &out->key_bytes) == VFS_OK;
}

/* Needs the lock. */
static bool take_shortcut(Nocase *nocase, const Typed *typed, Shortcut *out)
{
    Folder *folder = find_shortcut(nocase, typed->folded, typed->folder_bytes);
    if (!folder || folder->shortcut_epoch != nocase->epoch)
        return false;
    const char *name = typed->name;
    size_t name_bytes = typed->name_bytes;
    VfsKind kind = index_find_plain(folder->index, typed->key, typed->key_bytes,
                                    moment_of(&nocase->counts), &name, &name_bytes);
    if (kind != VFS_KIND_FILE && kind != 0)
        return false;
    folder_touch(nocase, folder);
    if (folder->following.is_brief)
        folder->following.used_ns = nocase->host->now_ns();
    out->is_listed = kind == VFS_KIND_FILE;
    out->folder_bytes = folder->path_bytes;
    memcpy(out->path, folder->path, folder->path_bytes);
    return path_extend(nocase->host, out->path, folder->path_bytes, name, name_bytes) == VFS_OK;
}

bool lookup_begin_with_shortcut(Nocase *nocase, const char *path, Lookup *lookup, Shortcut *out)
{
    const VfsHost *host = nocase->host;
    Typed typed;
    bool is_split = split(host, path, &typed);
    lookup->distrusts_watches = false;
    host->survey->count(nocase->below, &lookup->counts);
    host->lock(nocase->lock);
    catch_up(nocase, lookup);
    bool is_found = is_split && take_shortcut(nocase, &typed, out);
    host->unlock(nocase->lock);
    return is_found;
}
