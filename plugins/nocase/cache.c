/* The table of folders, and its budget. */
#include "cache.h"
#include "vfs_linked_list.h"
#include "vfs_text.h"

#define BYTES_PER_SOURCE 256 /* about, with what its watch takes */

Folder *folder_find(const Nocase *nocase, const char *path, size_t path_bytes)
{
    VfsTableSearch search = vfs_table_search(hash_for(nocase, path, path_bytes));
    for (;;) {
        Folder *folder = vfs_map_next(&nocase->folders, &search);
        if (!folder)
            return NULL;
        if (folder->path_bytes == path_bytes && memcmp(folder->path, path, path_bytes) == 0)
            return folder;
    }
}

void folder_touch(Nocase *nocase, Folder *folder)
{
    VFS_UNLINK(&nocase->by_use, folder);
    VFS_LINK_LAST(&nocase->by_use, folder);
}

static void evict(Nocase *nocase, Folder *folder)
{
    const VfsHost *host = nocase->host;
    follow_end(nocase, folder);
    shortcut_remove(nocase, folder);
    vfs_map_remove(&nocase->folders, hash_for(nocase, folder->path, folder->path_bytes), folder);
    VFS_UNLINK(&nocase->by_use, folder);
    nocase->cached_bytes -= folder->bytes;
    if (nocase->largest == folder)
        nocase->largest = NULL;
    index_free(host, folder->index);
    host->release(host, folder->missed.bytes);
    host->release(host, folder);
}

void cache_clear(Nocase *nocase)
{
    while (nocase->by_use.last)
        evict(nocase, nocase->by_use.last);
    vfs_map_free(&nocase->folders, nocase->host);
    vfs_map_free(&nocase->shortcuts, nocase->host);
}

Folder *folder_enter(Nocase *nocase, const char *path, size_t path_bytes)
{
    Folder *folder = folder_find(nocase, path, path_bytes);
    if (folder) {
        folder_touch(nocase, folder);
        folder->users++;
        return folder;
    }
    if (!vfs_map_reserve(&nocase->folders, nocase->host, 1))
        return NULL;
    folder = vfs_allocate_zeroed(nocase->host, 1, sizeof *folder + path_bytes + 1);
    if (!folder)
        return NULL;
    folder->users = 1;
    folder->since = UINT64_MAX;
    folder->path_bytes = path_bytes;
    memcpy(folder->path, path, path_bytes);
    vfs_map_add(&nocase->folders, hash_for(nocase, path, path_bytes), folder);
    VFS_LINK_LAST(&nocase->by_use, folder);
    return folder;
}

static size_t bytes_of(const Folder *folder)
{
    size_t bytes = sizeof *folder + 2 * folder->path_bytes; /* the second time for a shortcut */
    bytes += folder->following.source_count * BYTES_PER_SOURCE;
    return folder->index ? bytes + index_bytes(folder->index) : bytes;
}

/* Counts the folder again, and makes room. That may evict the folder itself. */
void folder_leave(Nocase *nocase, Folder *folder)
{
    folder->users--;
    nocase->cached_bytes -= folder->bytes;
    folder->bytes = bytes_of(folder);
    nocase->cached_bytes += folder->bytes;
    if (!nocase->largest || folder->bytes > nocase->largest->bytes)
        nocase->largest = folder;
    const Folder *largest = nocase->largest;
    for (Folder *old = nocase->by_use.first, *next;
         old && nocase->cached_bytes - largest->bytes > nocase->budget_bytes; old = next) {
        next = old->next;
        if (old != largest && old->users == 0)
            evict(nocase, old);
    }
}

void folder_forget_index(Nocase *nocase, Folder *folder)
{
    index_free(nocase->host, folder->index);
    folder->index = NULL;
    folder->is_being_listed = false;
    folder->missed.size = 0;
    folder->edition++;
    if (folder->following.number)
        nocase->epoch++;
}

/* False if the folder has to be listed again. A marker changes another name than its own. */
static bool doubt_name(Nocase *nocase, Folder *folder, const char *name, size_t name_bytes)
{
    if (vfs_has_suffix(name, name_bytes, VFS_MARKER_SUFFIX) ||
        vfs_has_suffix(name, name_bytes, VFS_REPLACE_SUFFIX))
        return false;
    if (!folder->index)
        return text_add(nocase->host, &folder->missed, name, name_bytes) == VFS_OK;
    Change change = {name, name_bytes, .doubt = DOUBT_ALL, .since = folder->since,
                     .was_reported = true};
    bool has_room = index_doubt(nocase->host, folder->index, &change);
    if (change.concerns_folder)
        nocase->epoch++;
    return has_room;
}

void folder_note_name(Nocase *nocase, Folder *folder, const char *name, size_t name_bytes)
{
    if (!folder->index && !folder->is_being_listed)
        return;
    if (!doubt_name(nocase, folder, name, name_bytes))
        folder_forget_index(nocase, folder);
}
