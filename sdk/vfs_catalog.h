/* A folder tree made from an archive's flat list of paths.
 *
 * One thread adds the entries, in archive order. After that any number of threads may find and
 * list, with no lock. An entry costs 32 bytes, and 6 to 14 in the hash table.
 *
 *   - Folders that the archive does not list are made, with the value VFS_CATALOG_NO_VALUE.
 *   - Of two entries with one path, the later wins.
 *   - But a folder, listed or made, wins over any other kind in either order, so that all that is
 *     in it stays reachable.
 *   - A symbolic link is followed inside the archive only. A good one opens and is packed, but is
 *     left out of a game's listings. A bad one is listed as unusable, and is not found.
 *
 * An archive's `create` calls vfs_catalog_start, vfs_catalog_add_or_skip or vfs_catalog_add_link
 * for each entry, and vfs_catalog_finish. */
#ifndef VFS_CATALOG_H
#define VFS_CATALOG_H

#include "vfs_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A small compressed archive can hold any number of names, and each name 2,000 folders. */
#define VFS_CATALOG_MAX_ENTRIES ((size_t)1 << 22)
#define VFS_CATALOG_MAX_COPIED_BYTES ((size_t)128 << 20) /* of paths and of links' targets */

#define VFS_CATALOG_NO_VALUE UINT64_MAX
/* Beside the values of VfsKind. Such an entry's value is the catalog's own. */
#define VFS_CATALOG_KIND_LINK ((VfsKind)(VFS_KIND_UNUSABLE + 1))

typedef struct VfsCatalogEntry {
    const char *path; /* normalised, with no NUL after it */
    uint64_t value;
    uint32_t hash;
    uint32_t last_child;   /* or 0 */
    uint32_t next_sibling; /* the last leads back to the first */
    uint16_t path_bytes;
    uint8_t kind; /* a VfsKind, or VFS_CATALOG_KIND_LINK */
} VfsCatalogEntry;

typedef enum VfsCatalogPath {
    VFS_CATALOG_COPY,  /* the caller's buffer is about to be reused */
    VFS_CATALOG_BORROW /* it outlasts the catalog unchanged, so a clean path is not copied */
} VfsCatalogPath;

/* Gives the target of the link that was added with `value`, with no NUL. `out` holds
 * VFS_MAX_PATH_BYTES; for a longer target, only set `out_bytes`. It is called when the link is
 * first followed or listed, by any thread, and a success is remembered. */
typedef VfsStatus VfsCatalogTargetFunction(void *context, uint64_t value, char *out,
                                           size_t *out_bytes);

typedef struct VfsCatalog {
    VfsCatalogEntry *entries; /* the root, then each entry after its folder */
    size_t entry_count;
    size_t refused_count;  /* paths that vfs_catalog_add turned down */
    size_t replaced_count; /* entries that lost to a later one with their path */
    size_t hidden_count;   /* entries that lost to a folder */
    /* Set these after vfs_catalog_start, if links are added without their targets. */
    VfsCatalogTargetFunction *read_target;
    void *target_context;

    /* The rest is private. */
    const VfsHost *host;
    size_t entry_capacity;
    uint64_t seed;
    VfsTable table;
    uint32_t recent_folder; /* the one that the last entry went into */
    uint64_t recent_hash;
    struct VfsCatalogText *text;
    size_t copied_bytes;
    struct VfsCatalogLink *links;
    size_t link_count;
    size_t link_capacity;
    char first_refusal[256];
} VfsCatalog;

/* Makes room for `expected_count` entries, so check that against the archive's size first. It may
 * be 0 or wrong. Call vfs_catalog_free whatever the result; it also takes a Catalog of zeroes. */
VfsStatus vfs_catalog_start(VfsCatalog *catalog, const VfsHost *host, size_t expected_count);
void vfs_catalog_free(VfsCatalog *catalog);

/* Only `kind` makes a folder; a separator at the end does not.
 * VFS_ERROR_BAD_PATH, with a message, is for a path that vfs_catalog_normalise refuses and for a
 * file with no name. Nothing is added then, and the caller may go on. Any other failure is final.
 */
VfsStatus vfs_catalog_add(VfsCatalog *catalog, const char *path, size_t path_bytes,
                          VfsCatalogPath keeping, VfsKind kind, uint64_t value);

/* The same, but a path that cannot be used is no failure: it is counted, and reported by
 * vfs_catalog_finish, vfs_catalog_describe and vfs_catalog_verify. VFS_KIND_UNUSABLE is for a
 * special file. */
static inline VfsStatus vfs_catalog_add_or_skip(VfsCatalog *catalog, const char *path,
                                                size_t path_bytes, VfsCatalogPath keeping,
                                                VfsKind kind, uint64_t value)
{
    VfsStatus status = vfs_catalog_add(catalog, path, path_bytes, keeping, kind, value);
    return status == VFS_ERROR_BAD_PATH ? VFS_OK : status;
}

/* The same for a symbolic link. `target` is copied. If it is NULL, `read_target` gets `value`. */
VfsStatus vfs_catalog_add_link(VfsCatalog *catalog, const char *path, size_t path_bytes,
                               VfsCatalogPath keeping, const char *target, uint64_t value);

/* Records that an archive is past VFS_CATALOG_MAX_ENTRIES, and gives the status. */
VfsStatus vfs_catalog_too_many(const VfsHost *host);

/* Ends a `create` slot: sets the layer's `listed_count`, and logs what was skipped. */
void vfs_catalog_finish(const VfsCatalog *catalog, VfsLayer *layer);

/* The next four take a path as a device receives it. */
/* Follows no link. NULL if there is no such entry. */
const VfsCatalogEntry *vfs_catalog_find(const VfsCatalog *catalog, const char *path);
/* For `stat`: follows links, and gives a file or a folder. */
VfsStatus vfs_catalog_resolve(const VfsCatalog *catalog, const char *path,
                              const VfsCatalogEntry **out);
/* For `open` and `locate`: the value of the file that the path leads to. */
VfsStatus vfs_catalog_resolve_file(const VfsCatalog *catalog, const char *path, uint64_t *out);
/* A whole `list` slot. */
VfsStatus vfs_catalog_list(const VfsCatalog *catalog, const char *path, VfsListBuilder *out);

/* For `describe`: the counts of files and folders, and of links and lost entries if there are any.
 */
void vfs_catalog_describe(const VfsCatalog *catalog, VfsFactFunction *fact, void *context);
void vfs_tell_number(VfsFactFunction *fact, void *context, const char *label, uint64_t number);
/* For `verify`: fails if an entry was skipped for its name. */
VfsStatus vfs_catalog_verify(const VfsCatalog *catalog);

/* Says which of the mounted archives a failure is in. A filter has no name to give. */
static inline VfsStatus vfs_name_container(const VfsLayer *layer, VfsStatus status)
{
    return status == VFS_OK || !layer->container
               ? status
               : vfs_explain(layer->host, status, "%s", layer->location);
}

/* Entries of every kind, without the root. */
static inline size_t vfs_catalog_count(const VfsCatalog *catalog)
{
    return catalog->entry_count - 1;
}

/* Spells a path as the core would: either slash separates, empty names and `.` go, and `..` takes
 * back a name. `out` holds VFS_MAX_PATH_BYTES, and gets a NUL. Returns NULL, or why the path cannot
 * be used, worded to follow it: it leads out of the root, holds a NUL or is too long. */
const char *vfs_catalog_normalise(const char *path, size_t path_bytes, char *out,
                                  size_t *out_bytes);

/* vfs_catalog_find for a name as an archive stores it, which is normalised first. */
const VfsCatalogEntry *vfs_catalog_find_stored(const VfsCatalog *catalog, const char *name,
                                               size_t name_bytes);

/* For `stat`: the same by every link that leads to the entry. */
static inline uint64_t vfs_catalog_identity(const VfsCatalog *catalog, const VfsCatalogEntry *entry)
{
    size_t number = (size_t)(entry - catalog->entries);
    return vfs_hash_bytes(catalog->seed, &number, sizeof number);
}

#ifdef __cplusplus
}
#endif

#endif
