/* Listing folders, and making them. */
#include "disk.h"
#include "vfs_host_path.h"
#include "vfs_path.h"

#include <string.h>

/* Following a link to a folder that it is in would make the tree endless. */
static VfsStatus find_loop(const Disk *disk, const char *path, const Attributes *target,
                           const char **problem)
{
    char folder[VFS_MAX_PATH_BYTES];
    VfsStatus status = VFS_OK;
    do {
        path_split(path, folder);
        path = folder;
        Attributes attributes;
        status = path_stat(disk, folder, &attributes);
        if (status == VFS_OK && file_identity(&attributes) == file_identity(target))
            *problem = "is a link that loops back to a folder above it";
        status = trouble_in(status);
    } while (status == VFS_OK && !*problem && folder[vfs_host_root_bytes(folder)] != '\0');
    return status;
}

VfsStatus entry_follow(const Disk *disk, const char *path, Attributes *target, const char **problem)
{
    VfsStatus status = path_stat(disk, path, target);
    if (status != VFS_OK) {
        *problem = status == VFS_ERROR_NOT_FOUND  ? "is a dangling link"
                   : status == VFS_ERROR_BAD_PATH ? "is a link that leads out of the folder"
                                                  : "is a link that cannot be followed";
        return trouble_in(status);
    }
    VfsKind kind = file_facts(target).kind;
    *problem = kind == VFS_KIND_UNUSABLE ? "is neither a file nor a folder" : NULL;
    return kind == VFS_KIND_FOLDER ? find_loop(disk, path, target, problem) : VFS_OK;
}

typedef struct Listing {
    const Disk *disk;
    const char *folder;
    VfsListBuilder *out;
} Listing;

/* For a link, or where the file system does not give an entry's type. */
static VfsStatus find_kind(const Listing *listing, const char *name, VfsKind *kind,
                           const char **problem)
{
    char path[VFS_MAX_PATH_BYTES];
    Attributes target;
    bool fits = vfs_path_join(path, listing->folder, name);
    *problem = fits ? name_problem(name) : "has too long a path";
    VfsStatus status = *problem ? VFS_OK : entry_follow(listing->disk, path, &target, problem);
    if (!*problem)
        *kind = file_facts(&target).kind;
    return status;
}

static VfsStatus list_entry(void *context, const char *name, VfsKind kind)
{
    const Listing *listing = context;
    const char *problem = NULL;
    VfsStatus status =
        kind == VFS_KIND_UNUSABLE ? find_kind(listing, name, &kind, &problem) : VFS_OK;
    return status == VFS_OK
               ? listing->disk->host->list_add(listing->out, name, strlen(name), kind, problem)
               : status;
}

VfsStatus disk_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    return folder_each(layer->state, path, list_entry, &(Listing){layer->state, path, out});
}

static VfsStatus make_missing(const Disk *disk, const char *path, bool sync)
{
    char prefix[VFS_MAX_PATH_BYTES];
    VfsStatus status = VFS_OK;
    for (size_t bytes = disk->root ? 0 : vfs_host_root_bytes(path);
         status == VFS_OK && path[bytes] != '\0';) {
        bytes += strspn(path + bytes, "/");
        bytes += strcspn(path + bytes, "/");
        (void)snprintf(prefix, sizeof prefix, "%.*s", (int)bytes, path);
        Attributes attributes;
        if ((status = path_stat(disk, prefix, &attributes)) == VFS_ERROR_NOT_FOUND)
            status = folder_make_one(disk, prefix, sync);
    }
    return status;
}

VfsStatus folder_make_missing(const Disk *disk, const char *path, bool sync)
{
    const Disk unconfined = {.host = disk->host, .shared = disk->shared};
    VfsStatus status = disk->root ? make_missing(&unconfined, disk->root, sync) : VFS_OK;
    if (status != VFS_OK)
        return vfs_explain(disk->host, status, "cannot make %s", disk->root);
    return make_missing(disk, path, sync);
}

VfsStatus disk_make_folder(VfsLayer *layer, const char *path)
{
    const Disk *disk = layer->state;
    Attributes attributes;
    root_refresh(disk);
    VfsStatus status = path_stat(disk, path, &attributes);
    if (status == VFS_ERROR_NOT_FOUND && (status = folder_make_missing(disk, path, true)) == VFS_OK)
        status = path_stat(disk, path, &attributes);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", path);
    return status == VFS_OK && file_facts(&attributes).kind != VFS_KIND_FOLDER ? VFS_ERROR_EXISTS
                                                                               : status;
}
