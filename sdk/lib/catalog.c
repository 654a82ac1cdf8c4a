/* A path's hash is its name's, seeded with its folder's. So each name is hashed once however deep
 * it lies, and a lookup still probes the table only once. A folder that is made points into the
 * path that called for it. */
#include "catalog_private.h"

#include <stdio.h>

#define MAX_ENTRIES (VFS_CATALOG_MAX_ENTRIES + 1) /* with the root */
#define TEXT_BYTES ((size_t)32 << 10)
#define MAX_QUOTED_BYTES 200

typedef struct VfsCatalogText {
    struct VfsCatalogText *previous;
    size_t used_bytes;
    char bytes[TEXT_BYTES];
} VfsCatalogText;

/* ---- Paths ---- */

static inline size_t name_end(const char *path, size_t start, size_t path_bytes)
{
    const char *slash = memchr(path + start, '/', path_bytes - start);
    return slash ? (size_t)(slash - path) : path_bytes;
}

static bool is_clean(const char *path, size_t path_bytes)
{
    if (memchr(path, '\\', path_bytes) || memchr(path, '\0', path_bytes))
        return false;
    for (size_t start = 0, end = 0; start <= path_bytes; start = end + 1) {
        end = name_end(path, start, path_bytes);
        if (!vfs_is_name(path + start, end - start))
            return false;
    }
    return true;
}

/* Not host->normalise, which needs a copy with a NUL and is made for paths that are clean already.
 * With it, a zip whose names have backslashes takes three quarters more work to mount. */
const char *vfs_catalog_normalise(const char *path, size_t path_bytes, char *out, size_t *out_bytes)
{
    if (path_bytes >= VFS_MAX_PATH_BYTES)
        return "is too long for a path";
    if (memchr(path, '\0', path_bytes))
        return "holds a NUL";
    if (!vfs_path_clean(path, path_bytes, out, out_bytes))
        return "leads out of the root";
    return NULL;
}

static VfsStatus keep_copy(VfsCatalog *catalog, const char **path, size_t path_bytes)
{
    VfsStatus status = catalog_count_copy(catalog, path_bytes);
    if (status != VFS_OK)
        return status;
    VfsCatalogText *text = catalog->text;
    if (!text || TEXT_BYTES - text->used_bytes < path_bytes) {
        if (!(text = vfs_allocate(catalog->host, sizeof *text)))
            return VFS_ERROR_NO_MEMORY;
        text->previous = catalog->text;
        text->used_bytes = 0;
        catalog->text = text;
    }
    *path = memcpy(text->bytes + text->used_bytes, *path, path_bytes);
    text->used_bytes += path_bytes;
    return VFS_OK;
}

/* ---- The table ---- */

static VfsStatus grow(VfsCatalog *catalog, size_t wanted)
{
    const VfsHost *host = catalog->host;
    if (catalog->entry_count == MAX_ENTRIES)
        return vfs_catalog_too_many(host);
    size_t capacity = vfs_part_size(MAX_ENTRIES, 0, wanted);
    VfsCatalogEntry *entries = host->reallocate(host, catalog->entries, capacity * sizeof *entries);
    if (!entries)
        return VFS_ERROR_NO_MEMORY;
    catalog->entries = entries;
    if (!vfs_table_reset(&catalog->table, host, capacity))
        return VFS_ERROR_NO_MEMORY;
    catalog->entry_capacity = capacity;
    for (uint32_t number = 1; number < catalog->entry_count; number++)
        vfs_table_add(&catalog->table, entries[number].hash, number);
    return VFS_OK;
}

VfsStatus vfs_catalog_start(VfsCatalog *catalog, const VfsHost *host, size_t expected_count)
{
    *catalog = (VfsCatalog){.host = host, .seed = vfs_new_seed(host, catalog)};
    catalog->recent_hash = catalog->seed;
    /* Growing doubles the time of a mount, so there is room for unlisted folders too. */
    size_t count = vfs_part_size(MAX_ENTRIES, 0, expected_count);
    VfsStatus status = grow(catalog, count + count / 8 + 17);
    if (status == VFS_OK)
        catalog->entries[catalog->entry_count++] =
            (VfsCatalogEntry){.path = "", .value = VFS_CATALOG_NO_VALUE, .kind = VFS_KIND_FOLDER};
    return status;
}

void vfs_catalog_free(VfsCatalog *catalog)
{
    const VfsHost *host = catalog->host;
    if (!host)
        return;
    for (VfsCatalogText *text = catalog->text, *previous; text; text = previous) {
        previous = text->previous;
        host->release(host, text);
    }
    vfs_catalog_free_links(catalog);
    vfs_table_free(&catalog->table, host);
    host->release(host, catalog->entries);
    *catalog = (VfsCatalog){0};
}

/* ---- Adding ---- */

/* Puts a new entry at the end of the recent folder, since archives are often sorted already. */
static inline VfsStatus append(VfsCatalog *catalog, const char *path, size_t path_bytes,
                               uint64_t hash, VfsKind kind, uint64_t value)
{
    VfsStatus status = catalog->entry_count < catalog->entry_capacity
                           ? VFS_OK
                           : grow(catalog, 2 * catalog->entry_count);
    if (status != VFS_OK)
        return status;
    VfsCatalogEntry *entries = catalog->entries;
    uint32_t number = (uint32_t)catalog->entry_count++;
    uint32_t last = entries[catalog->recent_folder].last_child;
    entries[number] = (VfsCatalogEntry){.path = path,
                                        .value = value,
                                        .hash = (uint32_t)hash,
                                        .next_sibling = last ? entries[last].next_sibling : number,
                                        .path_bytes = (uint16_t)path_bytes,
                                        .kind = (uint8_t)kind};
    if (last)
        entries[last].next_sibling = number;
    entries[catalog->recent_folder].last_child = number;
    vfs_table_add(&catalog->table, hash, number);
    return VFS_OK;
}

static void settle(VfsCatalog *catalog, VfsCatalogEntry *entry, VfsKind kind, uint64_t value)
{
    bool was_folder = entry->kind == VFS_KIND_FOLDER;
    bool is_folder = kind == VFS_KIND_FOLDER;
    catalog->hidden_count += was_folder != is_folder;
    catalog->replaced_count += !was_folder && !is_folder;
    if (is_folder || !was_folder) {
        entry->kind = (uint8_t)kind;
        entry->value = value;
    }
}

/* Makes the folder that holds `path` the recent one. It looks from the deepest up, so that only one
 * path is compared. */
static VfsStatus enter_folder(VfsCatalog *catalog, const char *path, size_t path_bytes)
{
    uint64_t hashes[MAX_DEPTH];
    uint16_t ends[MAX_DEPTH];
    size_t depth = 0;
    hashes[0] = catalog->seed;
    for (size_t start = 0, end; (end = name_end(path, start, path_bytes)) < path_bytes;
         start = end + 1, depth++) {
        hashes[depth + 1] = vfs_hash_bytes(hashes[depth], path + start, end - start);
        ends[depth + 1] = (uint16_t)end;
    }
    size_t known = depth;
    uint32_t folder = 0;
    while (known > 0 && !(folder = catalog_look_up(catalog, hashes[known], path, ends[known])))
        known--;
    if (catalog->entries[folder].kind != VFS_KIND_FOLDER)
        settle(catalog, &catalog->entries[folder], VFS_KIND_FOLDER, VFS_CATALOG_NO_VALUE);

    catalog->recent_folder = folder;
    catalog->recent_hash = hashes[depth];
    for (size_t level = known + 1; level <= depth; level++) {
        VfsStatus status = append(catalog, path, ends[level], hashes[level], VFS_KIND_FOLDER,
                                  VFS_CATALOG_NO_VALUE);
        if (status != VFS_OK)
            return status;
        catalog->recent_folder = (uint32_t)(catalog->entry_count - 1);
    }
    return VFS_OK;
}

/* Whether a word holds a NUL or a separator. */
static inline bool has_special_byte(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t borrows = (word - ones) | ((word ^ ones * '/') - ones) | ((word ^ ones * '\\') - ones);
    return (borrows & ~word & ones * 0x80) != 0;
}

/* Most entries are: the recent folder's path, then one clean name. */
static inline bool is_in_recent_folder(const VfsCatalog *catalog, const char *path,
                                       size_t path_bytes)
{
    const VfsCatalogEntry *folder = &catalog->entries[catalog->recent_folder];
    size_t at = children_start(folder);
    if (at >= path_bytes || path_bytes >= VFS_MAX_PATH_BYTES ||
        !vfs_is_name(path + at, path_bytes - at))
        return false;
    if (at > 0 && (path[at - 1] != '/' || memcmp(path, folder->path, at - 1) != 0))
        return false;
    const uint8_t *name = (const uint8_t *)path + at;
    size_t bytes = path_bytes - at;
    if (bytes < 8)
        return is_clean(path + at, bytes) && !memchr(name, '/', bytes);
    for (at = 0; at + 8 < bytes; at += 8)
        if (has_special_byte(vfs_hash_load(name + at, 8)))
            return false;
    return !has_special_byte(vfs_hash_load(name + bytes - 8, 8));
}

static VfsStatus refuse(VfsCatalog *catalog, const char *path, size_t path_bytes,
                        const char *problem)
{
    char text[sizeof catalog->first_refusal];
    (void)snprintf(text, sizeof text, "the name \"%.*s\" %s",
                   (int)vfs_part_size(path_bytes, 0, MAX_QUOTED_BYTES), path, problem);
    if (catalog->refused_count++ == 0)
        memcpy(catalog->first_refusal, text, sizeof text);
    return vfs_fail(catalog->host, VFS_ERROR_BAD_PATH, "%s", text);
}

VfsStatus vfs_catalog_add(VfsCatalog *catalog, const char *path, size_t path_bytes,
                          VfsCatalogPath keeping, VfsKind kind, uint64_t value)
{
    char clean[VFS_MAX_PATH_BYTES];
    if (kind == VFS_KIND_FOLDER && path_bytes > 0 && path[path_bytes - 1] == '/')
        path_bytes--;
    bool stays = is_in_recent_folder(catalog, path, path_bytes);
    if (!stays && (path_bytes >= VFS_MAX_PATH_BYTES || !is_clean(path, path_bytes))) {
        size_t clean_bytes = 0;
        const char *problem = vfs_catalog_normalise(path, path_bytes, clean, &clean_bytes);
        if (problem || (clean_bytes == 0 && kind != VFS_KIND_FOLDER))
            return refuse(catalog, path, path_bytes, problem ? problem : "names no file");
        if (clean_bytes == 0) {
            catalog->entries[0].value = value;
            return VFS_OK;
        }
        path = clean;
        path_bytes = clean_bytes;
        keeping = VFS_CATALOG_COPY;
        stays = is_in_recent_folder(catalog, path, path_bytes);
    }
    VfsStatus status = keeping == VFS_CATALOG_COPY ? keep_copy(catalog, &path, path_bytes) : VFS_OK;
    if (status == VFS_OK && !stays)
        status = enter_folder(catalog, path, path_bytes);
    if (status != VFS_OK)
        return status;

    size_t start = children_start(&catalog->entries[catalog->recent_folder]);
    uint64_t hash = vfs_hash_bytes(catalog->recent_hash, path + start, path_bytes - start);
    uint32_t earlier = catalog_look_up(catalog, hash, path, path_bytes);
    if (!earlier)
        return append(catalog, path, path_bytes, hash, kind, value);
    settle(catalog, &catalog->entries[earlier], kind, value);
    return VFS_OK;
}

/* ---- Reading ---- */

static inline const VfsCatalogEntry *find(const VfsCatalog *catalog, const char *path,
                                          size_t path_bytes)
{
    if (path_bytes == 0)
        return catalog->entries;
    uint64_t hash = catalog->seed;
    for (size_t start = 0, end = 0; start < path_bytes; start = end + 1) {
        end = name_end(path, start, path_bytes);
        hash = vfs_hash_bytes(hash, path + start, end - start);
    }
    uint32_t number = catalog_look_up(catalog, hash, path, path_bytes);
    return number ? &catalog->entries[number] : NULL;
}

const VfsCatalogEntry *vfs_catalog_find(const VfsCatalog *catalog, const char *path)
{
    return find(catalog, path, strlen(path));
}

const VfsCatalogEntry *vfs_catalog_find_stored(const VfsCatalog *catalog, const char *name,
                                               size_t name_bytes)
{
    char path[VFS_MAX_PATH_BYTES];
    size_t path_bytes = 0;
    const char *problem = vfs_catalog_normalise(name, name_bytes, path, &path_bytes);
    return problem ? NULL : find(catalog, path, path_bytes);
}
