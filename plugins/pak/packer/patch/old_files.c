/* Lists the files of the old version. A base may also hold files that a later base has deleted, and
 * a patch must not use those: another pak of the same version would lack them. */
#include "patcher.h"

#include <string.h>

/* A folder that the walk is in. */
typedef struct Folder {
    VfsListing listing;
    size_t next;
    size_t path_bytes;
} Folder;

typedef struct Walk {
    Patcher *patcher;
    Folder *folders;
    size_t depth;
    size_t capacity;
    char path[VFS_MAX_PATH_BYTES];
} Walk;

/* As a reader does: by the key alone, in the highest pak that has it. */
static VfsStatus find_by_key(const Packer *packer, uint64_t key, Content *out)
{
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    for (size_t i = packer->old_count; i-- > 0 && status == VFS_ERROR_NOT_FOUND;) {
        out->pak = pak_of(packer->olds[i]);
        status = index_find_key(out->pak, key, &out->entry);
    }
    return status;
}

/* `owner` is the pak that must supply it, or NULL for any. */
static VfsStatus add_path(Patcher *patcher, PakHash path, const Pak *owner)
{
    OldVersion *old = &patcher->old;
    Content content = {0};
    VfsStatus status = find_by_key(patcher->packer, path.high, &content);
    if (status != VFS_OK)
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    if (!pak_same_hash(content.entry.hash, path) || (owner && content.pak != owner))
        return VFS_OK;
    if (content.entry.kind == PAK_KIND_FOLDER)
        pak_add_to_version(&old->folders_id, path, NULL);
    if (pak_public_kind(content.entry.kind) != VFS_KIND_FILE)
        return VFS_OK;
    if (!VFS_RESERVE(patcher->host, old->files, old->capacity, old->count + 1))
        return VFS_ERROR_NO_MEMORY;
    old->files[old->count++] = (OldFile){.content = content};
    old->total_bytes += content.entry.size;
    return VFS_OK;
}

static VfsStatus enter_folder(Walk *walk)
{
    const VfsHost *host = walk->patcher->host;
    if (!VFS_RESERVE(host, walk->folders, walk->capacity, walk->depth + 1))
        return VFS_ERROR_NO_MEMORY;
    Folder *folder = &walk->folders[walk->depth++];
    *folder = (Folder){.path_bytes = strlen(walk->path)};
    return host->list(walk->patcher->packer->previous, walk->path, &folder->listing);
}

static VfsStatus visit_next(Walk *walk, Folder *folder)
{
    const VfsEntry *entry = &folder->listing.entries[folder->next++];
    bool is_there = entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_FOLDER;
    if (!is_there || !path_extend(walk->path, folder->path_bytes, entry->name))
        return VFS_OK;
    VfsStatus status = add_path(walk->patcher, pak_hash(walk->path, strlen(walk->path)), NULL);
    return status == VFS_OK && entry->kind == VFS_KIND_FOLDER ? enter_folder(walk) : status;
}

static VfsStatus list_by_names(Patcher *patcher)
{
    const VfsHost *host = patcher->host;
    Walk walk = {.patcher = patcher};
    VfsStatus status = add_path(patcher, pak_hash("", 0), NULL);
    if (status == VFS_OK)
        status = enter_folder(&walk);
    while (walk.depth > 0) {
        Folder *folder = &walk.folders[walk.depth - 1];
        if (status == VFS_OK && folder->next < folder->listing.count) {
            status = visit_next(&walk, folder);
        } else {
            host->free_listing(&folder->listing);
            walk.depth--;
        }
    }
    host->release(host, walk.folders);
    return status;
}

/* ---- Where a base has no names, and so the old version cannot be listed ---- */

typedef struct Supplier {
    Patcher *patcher;
    const Pak *pak;
} Supplier;

static VfsStatus add_if_still_there(void *context, const char *path, const PakEntry *entry)
{
    const Supplier *supplier = context;
    const Packer *packer = supplier->patcher->packer;
    VfsStat stat;
    VfsStatus status = packer->host->stat(packer->previous, path, VFS_STAT_STORED, &stat);
    if (status != VFS_OK)
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    return add_path(supplier->patcher, entry->hash, supplier->pak);
}

static VfsStatus add_slots(Patcher *patcher, const Pak *pak)
{
    VfsStatus status = VFS_OK;
    for (uint64_t slot = 0; slot < index_slot_count(pak) && status == VFS_OK; slot++) {
        PakEntry entry;
        status = index_slot(pak, slot, &entry);
        if (status == VFS_OK && entry.kind != PAK_KIND_NONE)
            status = add_path(patcher, entry.hash, pak);
    }
    return status;
}

/* A patch with no names has a marker for each path that it deletes. One with names may delete a
 * whole folder by one entry, so below it there is no telling which nameless entries are left. */
static VfsStatus list_by_bases(Patcher *patcher)
{
    const Packer *packer = patcher->packer;
    bool is_below_names = false;
    VfsStatus status = VFS_OK;
    for (size_t i = packer->old_count; i-- > 0 && status == VFS_OK;) {
        const Pak *pak = pak_of(packer->olds[i]);
        if (pak_has_names(pak)) {
            status = walk_names(pak, add_if_still_there, &(Supplier){patcher, pak});
            is_below_names = true;
        } else if (!is_below_names) {
            status = add_slots(patcher, pak);
        }
    }
    return status;
}

VfsStatus old_version_list(Patcher *patcher)
{
    OldVersion *old = &patcher->old;
    VfsStatus status =
        patcher->packer->old_has_no_names ? list_by_bases(patcher) : list_by_names(patcher);
    if (status != VFS_OK)
        return status;
    if (!vfs_table_reset(&old->by_path, patcher->host, old->count))
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < old->count; i++)
        vfs_table_add(&old->by_path, old->files[i].content.entry.hash.low, i + 1);
    return VFS_OK;
}

VfsStatus old_version_index_ids(Patcher *patcher)
{
    OldVersion *old = &patcher->old;
    if (!vfs_table_reset(&old->by_id, patcher->host, old->count))
        return VFS_ERROR_NO_MEMORY;
    for (uint32_t i = 0; i < old->count; i++)
        if (old_version_find_id(old, old->files[i].id) == NO_OLD_FILE)
            vfs_table_add(&old->by_id, old->files[i].id.low, i + 1);
    return VFS_OK;
}

uint32_t old_version_find_path(const OldVersion *old, PakHash path)
{
    VfsTableSearch search = vfs_table_search(path.low);
    for (;;) {
        uint32_t number = vfs_table_next(&old->by_path, &search);
        if (number == 0)
            return NO_OLD_FILE;
        if (pak_same_hash(old->files[number - 1].content.entry.hash, path))
            return number - 1;
    }
}

uint32_t old_version_find_id(const OldVersion *old, PakHash id)
{
    VfsTableSearch search = vfs_table_search(id.low);
    for (;;) {
        uint32_t number = vfs_table_next(&old->by_id, &search);
        if (number == 0)
            return NO_OLD_FILE;
        if (pak_same_hash(old->files[number - 1].id, id))
            return number - 1;
    }
}

void old_version_free(const VfsHost *host, OldVersion *old)
{
    vfs_table_free(&old->by_path, host);
    vfs_table_free(&old->by_id, host);
    host->release(host, old->files);
}
