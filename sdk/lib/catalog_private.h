/* What the catalog's own files share. */
#ifndef VFS_CATALOG_PRIVATE_H
#define VFS_CATALOG_PRIVATE_H

#include "vfs_catalog.h"
#include "vfs_path.h"

#define MAX_DEPTH (VFS_MAX_PATH_BYTES / 2)

/* Where the names of a folder's entries start in their paths. */
static inline size_t children_start(const VfsCatalogEntry *folder)
{
    return folder->path_bytes + (size_t)(folder->path_bytes > 0);
}

static inline VfsStatus catalog_count_copy(VfsCatalog *catalog, size_t bytes)
{
    if ((catalog->copied_bytes += bytes) <= VFS_CATALOG_MAX_COPIED_BYTES)
        return VFS_OK;
    return vfs_fail(catalog->host, VFS_ERROR_LIMIT,
                    "its names together are past the limit of %zu MiB",
                    VFS_CATALOG_MAX_COPIED_BYTES >> 20);
}

/* The entry's number, or 0. `hash` is that of its name, seeded with its folder's. */
static inline uint32_t catalog_look_up(const VfsCatalog *catalog, uint64_t hash, const char *path,
                                       size_t path_bytes)
{
    VfsTableSearch search = vfs_table_search(hash);
    for (;;) {
        uint32_t number = vfs_table_next(&catalog->table, &search);
        if (number == 0)
            return 0;
        const VfsCatalogEntry *entry = &catalog->entries[number];
        if (entry->hash == (uint32_t)hash && entry->path_bytes == path_bytes &&
            memcmp(entry->path, path, path_bytes) == 0)
            return number;
    }
}

void vfs_catalog_free_links(VfsCatalog *catalog);

#endif
