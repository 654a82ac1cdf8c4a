/* Walks a pak's names, and checks that each has its entry. Listing reads only names, and a lookup
 * only entries, so nothing else notices if the two disagree. */
#include "reader.h"

#include <string.h>

/* A name and its slash take at least two bytes of a path. */
#define MAX_DEPTH (VFS_MAX_PATH_BYTES / 2 + 1)

/* A folder that the walk is in. */
typedef struct Folder {
    size_t path_bytes;
    uint64_t children_left;
    uint64_t next_position;
    PakName last_child;
} Folder;

typedef struct Walk {
    const Pak *pak;
    EntryFunction *found;
    void *context;
    size_t depth;
    Folder folders[MAX_DEPTH];
    char path[VFS_MAX_PATH_BYTES];
} Walk;

static bool follows(PakName name, PakName previous)
{
    int order = memcmp(name.text, previous.text, vfs_part_size(name.bytes, 0, previous.bytes));
    return order != 0 ? order > 0 : name.bytes > previous.bytes;
}

static bool can_be_in_path(PakName name)
{
    bool only_dots = name.bytes <= 2 && memcmp(name.text, "..", name.bytes) == 0;
    return !only_dots && !memchr(name.text, '/', name.bytes) &&
           !memchr(name.text, '\\', name.bytes) && !memchr(name.text, '\0', name.bytes);
}

/* Checks the entry of the walk's path, and enters it if it is a folder. */
static VfsStatus visit(Walk *walk, size_t path_bytes, uint8_t kind)
{
    PakEntry entry;
    VfsStatus status = index_find(walk->pak, walk->path, &entry);
    if (status != VFS_OK && status != VFS_ERROR_NOT_FOUND)
        return status;
    if (status == VFS_ERROR_NOT_FOUND || entry.kind != kind)
        return vfs_fail(walk->pak->host, VFS_ERROR_DAMAGED,
                        "the names and the entries of %s disagree at /%s", walk->pak->name,
                        walk->path);
    if (kind == PAK_KIND_FOLDER)
        walk->folders[walk->depth++] = (Folder){path_bytes, entry.size, entry.first, {.text = ""}};
    return walk->found(walk->context, walk->path, &entry);
}

static VfsStatus visit_next_child(Walk *walk, Folder *folder)
{
    PakName name = {0};
    VfsStatus status = index_next_name(walk->pak, &folder->next_position, &name);
    if (status != VFS_OK)
        return status;
    size_t start = folder->path_bytes + (folder->path_bytes > 0);
    if (!follows(name, folder->last_child) || !can_be_in_path(name) ||
        start + name.bytes >= sizeof walk->path)
        return index_malformed(walk->pak, "name");
    folder->last_child = name;
    folder->children_left--;
    walk->path[folder->path_bytes] = '/';
    memcpy(walk->path + start, name.text, name.bytes);
    walk->path[start + name.bytes] = '\0';
    return visit(walk, start + name.bytes, name.kind);
}

static VfsStatus visit_all(Walk *walk)
{
    const Pak *pak = walk->pak;
    VfsStatus status = visit(walk, 0, PAK_KIND_FOLDER);
    if (!pak_has_names(pak)) /* only the root's path is known */
        return status;
    while (status == VFS_OK && walk->depth > 0) {
        Folder *folder = &walk->folders[walk->depth - 1];
        if (folder->children_left == 0)
            walk->depth--;
        else
            status = visit_next_child(walk, folder);
    }
    return status;
}

VfsStatus walk_names(const Pak *pak, EntryFunction *found, void *context)
{
    Walk *walk = vfs_allocate_zeroed(pak->host, 1, sizeof *walk);
    if (!walk)
        return VFS_ERROR_NO_MEMORY;
    walk->pak = pak;
    walk->found = found;
    walk->context = context;
    VfsStatus status = visit_all(walk);
    pak->host->release(pak->host, walk);
    return status;
}
