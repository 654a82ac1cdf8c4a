/* Finding and listing through symbolic links. A path is walked name by name, as a kernel does it,
 * so `..` after a link to a folder leads to that folder's real parent. */
#include "catalog_private.h"

#include <stdatomic.h>

#define MAX_HOPS 40 /* for one path, as on Linux */
/* Links to folders that one listed path may pass through. Each multiplies what a packer finds. */
#define MAX_NESTING 3

typedef struct VfsCatalogLink {
    uint64_t value;
    _Atomic(char *) target; /* NULL until it is first needed */
} VfsCatalogLink;

/* The real path that has been reached. */
typedef struct Walk {
    const VfsCatalog *catalog;
    const char *problem; /* why a link was not followed, worded to follow its name */
    unsigned hops;
    size_t nesting;                           /* links among the names of the path itself */
    const VfsCatalogEntry *left[MAX_NESTING]; /* the folders that hold the first of those */
    size_t depth;
    uint32_t numbers[MAX_DEPTH + 1];
    uint64_t hashes[MAX_DEPTH + 1];
} Walk;

/* ---- Targets ---- */

/* One that no path could match is kept as empty, and so dangles. */
static char *copy_target(const VfsHost *host, const char *target, size_t bytes)
{
    if (bytes >= VFS_MAX_PATH_BYTES || memchr(target, '\0', bytes))
        bytes = 0;
    char *copy = vfs_allocate_zeroed(host, bytes + 1, 1);
    return copy ? memcpy(copy, target, bytes) : NULL;
}

VfsStatus vfs_catalog_add_link(VfsCatalog *catalog, const char *path, size_t path_bytes,
                               VfsCatalogPath keeping, const char *target, uint64_t value)
{
    const VfsHost *host = catalog->host;
    VfsStatus status = catalog_count_copy(catalog, target ? strlen(target) : 0);
    if (status != VFS_OK)
        return status;
    if (!VFS_RESERVE(host, catalog->links, catalog->link_capacity, catalog->link_count + 1))
        return VFS_ERROR_NO_MEMORY;
    char *copy = target ? copy_target(host, target, strlen(target)) : NULL;
    if (target && !copy)
        return VFS_ERROR_NO_MEMORY;
    size_t index = catalog->link_count++;
    catalog->links[index].value = value;
    atomic_init(&catalog->links[index].target, copy);
    return vfs_catalog_add_or_skip(catalog, path, path_bytes, keeping, VFS_CATALOG_KIND_LINK,
                                   index);
}

void vfs_catalog_free_links(VfsCatalog *catalog)
{
    for (size_t i = 0; i < catalog->link_count; i++)
        catalog->host->release(catalog->host, catalog->links[i].target);
    catalog->host->release(catalog->host, catalog->links);
}

/* Not inlined, to keep its buffer out of the recursion. */
VFS_NOINLINE static VfsStatus fetch_target(const VfsCatalog *catalog, VfsCatalogLink *link)
{
    char target[VFS_MAX_PATH_BYTES];
    size_t bytes = 0;
    VfsStatus status = catalog->read_target(catalog->target_context, link->value, target, &bytes);
    if (status != VFS_OK)
        return status;
    char *copy = copy_target(catalog->host, target, bytes);
    char *none = NULL;
    if (!copy)
        return VFS_ERROR_NO_MEMORY;
    if (!atomic_compare_exchange_strong(&link->target, &none, copy))
        catalog->host->release(catalog->host, copy);
    return VFS_OK;
}

/* ---- Walking ---- */

static const VfsCatalogEntry *reached(const Walk *walk)
{
    return &walk->catalog->entries[walk->numbers[walk->depth]];
}

static VfsStatus give_up(Walk *walk, const char *problem)
{
    walk->problem = problem;
    return VFS_ERROR_NOT_FOUND;
}

/* Folders that the archive does not list share one path's bytes, which then need no comparing. */
static bool is_child(const VfsCatalogEntry *entry, const VfsCatalogEntry *folder, const char *name,
                     size_t name_bytes)
{
    size_t start = children_start(folder);
    if (entry->path_bytes != start + name_bytes ||
        memcmp(entry->path + start, name, name_bytes) != 0)
        return false;
    if (start == 0)
        return true;
    return entry->path[start - 1] == '/' &&
           (entry->path == folder->path || memcmp(entry->path, folder->path, start - 1) == 0);
}

static VfsStatus descend(Walk *walk, const char *name, size_t name_bytes)
{
    const VfsCatalog *catalog = walk->catalog;
    uint64_t hash = vfs_hash_bytes(walk->hashes[walk->depth], name, name_bytes);
    VfsTableSearch search = vfs_table_search(hash);
    uint32_t number = 0;
    do {
        number = vfs_table_next(&catalog->table, &search);
        if (number == 0)
            return VFS_ERROR_NOT_FOUND;
    } while (!is_child(&catalog->entries[number], reached(walk), name, name_bytes));
    walk->numbers[++walk->depth] = number;
    walk->hashes[walk->depth] = hash;
    return VFS_OK;
}

static VfsStatus walk_names(Walk *walk, const char *path, bool is_target);

/* Moves from the link that has been reached to what it stands for. */
static VfsStatus follow(Walk *walk)
{
    VfsCatalogLink *link = &walk->catalog->links[reached(walk)->value];
    if (++walk->hops > MAX_HOPS)
        return give_up(walk, "is a link that loops, or leads through more than 40 links");
    VfsStatus status = link->target ? VFS_OK : fetch_target(walk->catalog, link);
    if (status != VFS_OK)
        return status;
    const char *target = link->target;
    if (target[0] == '/' || target[0] == '\\')
        return give_up(walk, "is a link to an absolute path");
    walk->depth--;
    status = target[0] ? walk_names(walk, target, true) : VFS_ERROR_NOT_FOUND;
    return status == VFS_ERROR_NOT_FOUND && !walk->problem ? give_up(walk, "is a dangling link")
                                                           : status;
}

static VfsStatus enter(Walk *walk, const char *name, size_t name_bytes, bool is_target)
{
    const VfsCatalogEntry *folder = reached(walk);
    VfsStatus status = descend(walk, name, name_bytes);
    if (status != VFS_OK || reached(walk)->kind != VFS_CATALOG_KIND_LINK)
        return status;
    if (!is_target && walk->nesting++ < MAX_NESTING)
        walk->left[walk->nesting - 1] = folder;
    return follow(walk);
}

static VfsStatus walk_names(Walk *walk, const char *path, bool is_target)
{
    for (const char *name = path;; name++) {
        size_t bytes = strcspn(name, "/\\");
        if (reached(walk)->kind != VFS_KIND_FOLDER)
            return VFS_ERROR_NOT_FOUND;
        if (vfs_is_name(name, bytes)) {
            VfsStatus status = enter(walk, name, bytes, is_target);
            if (status != VFS_OK)
                return status;
        } else if (bytes == 2) {
            if (walk->depth == 0)
                return give_up(walk, "is a link that leads out of the archive");
            walk->depth--;
        }
        name += bytes;
        if (!*name)
            return reached(walk)->kind == VFS_KIND_UNUSABLE ? VFS_ERROR_NOT_FOUND : VFS_OK;
    }
}

static VfsStatus walk_from_root(Walk *walk, const VfsCatalog *catalog, const char *path)
{
    walk->catalog = catalog;
    walk->problem = NULL;
    walk->hops = 0;
    walk->nesting = walk->depth = 0;
    walk->numbers[0] = 0;
    walk->hashes[0] = catalog->seed;
    return walk_names(walk, path, false);
}

VFS_NOINLINE static VfsStatus resolve_by_walking(const VfsCatalog *catalog, const char *path,
                                                 const VfsCatalogEntry **out)
{
    Walk walk;
    VfsStatus status = walk_from_root(&walk, catalog, path);
    *out = reached(&walk);
    return walk.problem ? vfs_fail(catalog->host, VFS_ERROR_NOT_FOUND, "it or a folder above it %s",
                                   walk.problem)
                        : status;
}

VfsStatus vfs_catalog_resolve(const VfsCatalog *catalog, const char *path,
                              const VfsCatalogEntry **out)
{
    const VfsCatalogEntry *entry = *out = vfs_catalog_find(catalog, path);
    if (entry && (entry->kind == VFS_KIND_FILE || entry->kind == VFS_KIND_FOLDER))
        return VFS_OK;
    return catalog->link_count ? resolve_by_walking(catalog, path, out) : VFS_ERROR_NOT_FOUND;
}

VfsStatus vfs_catalog_resolve_file(const VfsCatalog *catalog, const char *path, uint64_t *out)
{
    const VfsCatalogEntry *entry = NULL;
    VfsStatus status = vfs_catalog_resolve(catalog, path, &entry);
    if (status != VFS_OK)
        return status;
    *out = entry->value;
    return entry->kind == VFS_KIND_FOLDER ? VFS_ERROR_IS_FOLDER : VFS_OK;
}

/* ---- Listing ---- */

static bool is_within(const VfsCatalogEntry *inner, const VfsCatalogEntry *folder)
{
    return inner == folder || folder->path_bytes == 0 ||
           (inner->path_bytes > folder->path_bytes && inner->path[folder->path_bytes] == '/' &&
            memcmp(inner->path, folder->path, folder->path_bytes) == 0);
}

/* Why a packer must not enter the folder that a link has led to, or NULL. */
static const char *problem_entering(const Walk *walk)
{
    if (walk->nesting > MAX_NESTING)
        return "is a link to a folder, under too many others";
    for (size_t i = 0; i < walk->nesting; i++)
        if (is_within(walk->left[i], reached(walk)))
            return "is a link that loops back to a folder above it";
    return NULL;
}

VFS_NOINLINE static VfsStatus list_link(const VfsCatalog *catalog, const char *folder,
                                        const char *name, size_t name_bytes, VfsListBuilder *out)
{
    Walk walk;
    VfsStatus status = walk_from_root(&walk, catalog, folder);
    if (status == VFS_OK)
        status = enter(&walk, name, name_bytes, false);
    /* These may pass, and a listing without the link would then have been wrong. */
    if (status == VFS_ERROR_NO_MEMORY || status == VFS_ERROR_IO || status == VFS_ERROR_CANCELLED ||
        status == VFS_ERROR_TIMEOUT)
        return status;
    VfsKind kind = (VfsKind)reached(&walk)->kind;
    const char *problem = walk.problem              ? walk.problem
                          : status != VFS_OK        ? "is a link whose target cannot be read"
                          : kind == VFS_KIND_FOLDER ? problem_entering(&walk)
                                                    : NULL;
    return catalog->host->list_add(out, name, name_bytes, problem ? VFS_KIND_UNUSABLE : kind,
                                   problem ? problem : "is a link");
}

VfsStatus vfs_catalog_list(const VfsCatalog *catalog, const char *path, VfsListBuilder *out)
{
    const VfsCatalogEntry *folder = NULL;
    VfsStatus status = vfs_catalog_resolve(catalog, path, &folder);
    if (status != VFS_OK)
        return status;
    if (!folder->last_child)
        return folder->kind == VFS_KIND_FOLDER ? VFS_OK : VFS_ERROR_NOT_FOLDER;
    size_t start = children_start(folder);
    const VfsCatalogEntry *last = &catalog->entries[folder->last_child];
    const VfsCatalogEntry *child = last;
    do {
        child = &catalog->entries[child->next_sibling];
        const char *name = child->path + start;
        size_t name_bytes = child->path_bytes - start;
        const char *problem =
            child->kind == VFS_KIND_UNUSABLE ? "is neither a file nor a folder" : NULL;
        status = child->kind == VFS_CATALOG_KIND_LINK
                     ? list_link(catalog, path, name, name_bytes, out)
                     : catalog->host->list_add(out, name, name_bytes, child->kind, problem);
    } while (status == VFS_OK && child != last);
    return status;
}
