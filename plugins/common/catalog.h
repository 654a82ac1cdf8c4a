/* A folder tree made from an archive's flat list of paths.
 *
 * One thread adds the entries, in archive order. After that any number of threads may find and
 * list, with no lock. An entry costs 32 bytes, and 6 to 14 in the hash table.
 *
 *   - Folders that the archive does not list are made, with the value CATALOG_NO_VALUE.
 *   - Of two entries with one path, the later wins.
 *   - But a folder, listed or made, wins over any other kind in either order, so that all that is
 *     in it stays reachable.
 *   - A symbolic link is followed inside the archive only. A good one opens and is packed, but is
 *     left out of a game's listings. A bad one is listed as unusable, and is not found.
 *
 * An archive's `create` calls catalog_start, catalog_add_or_skip or catalog_add_link for each
 * entry, and catalog_finish. */
#ifndef VFS_CATALOG_H
#define VFS_CATALOG_H

#include "vfs_table.h"

/* A small compressed archive can hold any number of names, and each name 2,000 folders. */
#define CATALOG_MAX_ENTRIES ((size_t)1 << 22)
#define CATALOG_MAX_COPIED_BYTES ((size_t)128 << 20) /* of paths and of links' targets */

#define CATALOG_NO_VALUE UINT64_MAX
/* Beside the values of VfsKind. Such an entry's value is the catalog's own. */
#define CATALOG_KIND_LINK ((VfsKind)(VFS_KIND_UNUSABLE + 1))

typedef struct CatalogEntry {
    const char *path; /* normalised, with no NUL after it */
    uint64_t value;
    uint32_t hash;
    uint32_t last_child;   /* or 0 */
    uint32_t next_sibling; /* the last leads back to the first */
    uint16_t path_bytes;
    uint8_t kind; /* a VfsKind, or CATALOG_KIND_LINK */
} CatalogEntry;

typedef enum CatalogPath {
    CATALOG_COPY,  /* the caller's buffer is about to be reused */
    CATALOG_BORROW /* it outlasts the catalog unchanged, so a clean path is not copied */
} CatalogPath;

/* Gives the target of the link that was added with `value`, with no NUL. `out` holds
 * VFS_MAX_PATH_BYTES; for a longer target, only set `out_bytes`. It is called when the link is
 * first followed or listed, by any thread, and a success is remembered. */
typedef VfsStatus CatalogTargetFunction(void *context, uint64_t value, char *out,
                                        size_t *out_bytes);

typedef struct Catalog {
    CatalogEntry *entries; /* the root, then each entry after its folder */
    size_t entry_count;
    size_t refused_count;  /* paths that catalog_add turned down */
    size_t replaced_count; /* entries that lost to a later one with their path */
    size_t hidden_count;   /* entries that lost to a folder */
    /* Set these after catalog_start, if links are added without their targets. */
    CatalogTargetFunction *read_target;
    void *target_context;

    /* The rest is private. */
    const VfsHost *host;
    size_t entry_capacity;
    uint64_t seed;
    VfsTable table;
    uint32_t recent_folder; /* the one that the last entry went into */
    uint64_t recent_hash;
    struct CatalogText *text;
    size_t copied_bytes;
    struct CatalogLink *links;
    size_t link_count;
    size_t link_capacity;
    char first_refusal[256];
} Catalog;

/* Makes room for `expected_count` entries, so check that against the archive's size first. It may
 * be 0 or wrong. Call catalog_free whatever the result; it also takes a Catalog of zeroes. */
VfsStatus catalog_start(Catalog *catalog, const VfsHost *host, size_t expected_count);
void catalog_free(Catalog *catalog);

/* Only `kind` makes a folder; a separator at the end does not.
 * VFS_ERROR_BAD_PATH, with a message, is for a path that catalog_normalise refuses and for a file
 * with no name. Nothing is added then, and the caller may go on. Any other failure is final. */
VfsStatus catalog_add(Catalog *catalog, const char *path, size_t path_bytes, CatalogPath keeping,
                      VfsKind kind, uint64_t value);

/* The same, but a path that cannot be used is no failure: it is counted, and reported by
 * catalog_finish, catalog_describe and catalog_verify. VFS_KIND_UNUSABLE is for a special file. */
static inline VfsStatus catalog_add_or_skip(Catalog *catalog, const char *path, size_t path_bytes,
                                            CatalogPath keeping, VfsKind kind, uint64_t value)
{
    VfsStatus status = catalog_add(catalog, path, path_bytes, keeping, kind, value);
    return status == VFS_ERROR_BAD_PATH ? VFS_OK : status;
}

/* The same for a symbolic link. `target` is copied. If it is NULL, `read_target` gets `value`. */
VfsStatus catalog_add_link(Catalog *catalog, const char *path, size_t path_bytes,
                           CatalogPath keeping, const char *target, uint64_t value);

/* Records that an archive is past CATALOG_MAX_ENTRIES, and gives the status. */
VfsStatus catalog_too_many(const VfsHost *host);

/* Ends a `create` slot: sets the layer's `listed_count`, and logs what was skipped. */
void catalog_finish(const Catalog *catalog, VfsLayer *layer);

/* The next four take a path as a device receives it. */
/* Follows no link. NULL if there is no such entry. */
const CatalogEntry *catalog_find(const Catalog *catalog, const char *path);
/* For `stat`: follows links, and gives a file or a folder. */
VfsStatus catalog_resolve(const Catalog *catalog, const char *path, const CatalogEntry **out);
/* For `open` and `locate`: the value of the file that the path leads to. */
VfsStatus catalog_resolve_file(const Catalog *catalog, const char *path, uint64_t *out);
/* A whole `list` slot. */
VfsStatus catalog_list(const Catalog *catalog, const char *path, VfsListBuilder *out);

/* For `describe`: the counts of files and folders, and of links and lost entries if there are any.
 */
void catalog_describe(const Catalog *catalog, VfsFactFunction *fact, void *context);
void catalog_tell_number(VfsFactFunction *fact, void *context, const char *label, uint64_t number);
/* For `verify`: fails if an entry was skipped for its name. */
VfsStatus catalog_verify(const Catalog *catalog);

/* Says which of the mounted archives a failure is in. A filter has no name to give. */
static inline VfsStatus name_container(const VfsLayer *layer, VfsStatus status)
{
    return status == VFS_OK || !layer->container
               ? status
               : vfs_explain(layer->host, status, "%s", layer->location);
}

/* Entries of every kind, without the root. */
static inline size_t catalog_count(const Catalog *catalog)
{
    return catalog->entry_count - 1;
}

/* Spells a path as the core would: either slash separates, empty names and `.` go, and `..` takes
 * back a name. `out` holds VFS_MAX_PATH_BYTES, and gets a NUL. Returns NULL, or why the path cannot
 * be used, worded to follow it: it leads out of the root, holds a NUL or is too long. */
const char *catalog_normalise(const char *path, size_t path_bytes, char *out, size_t *out_bytes);

/* catalog_find for a name as an archive stores it, which is normalised first. */
const CatalogEntry *catalog_find_stored(const Catalog *catalog, const char *name,
                                        size_t name_bytes);

/* For `stat`: the same by every link that leads to the entry. */
static inline uint64_t catalog_identity(const Catalog *catalog, const CatalogEntry *entry)
{
    size_t number = (size_t)(entry - catalog->entries);
    return vfs_hash_bytes(catalog->seed, &number, sizeof number);
}

#endif
