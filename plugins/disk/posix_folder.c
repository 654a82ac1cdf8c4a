/* Listing, making and removing. */
#include "posix.h"

#include <string.h>
#include <time.h>

#define LOCK_PAUSE_NS 100000
#define MAX_LOCK_PAUSES 5000

static VfsStatus folder_open_stream(const Disk *disk, const char *path, DIR **out)
{
    int descriptor = -1;
    VfsStatus status = path_open_afresh(disk, path, O_RDONLY, &descriptor);
    if (status != VFS_OK || (*out = fdopendir(descriptor)) != NULL)
        return status;
    status = host_error(disk, errno, path);
    close(descriptor);
    return status;
}

VfsStatus folder_each(const Disk *disk, const char *path, EntryFunction *found, void *context)
{
    DIR *stream = NULL;
    VfsStatus status = folder_open_stream(disk, path, &stream);
    if (!stream)
        return status;
    while (status == VFS_OK) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            status = errno ? host_error(disk, errno, path) : VFS_OK;
            break;
        }
        const char *name = entry->d_name;
        VfsKind kind = entry->d_type == DT_REG   ? VFS_KIND_FILE
                       : entry->d_type == DT_DIR ? VFS_KIND_FOLDER
                                                 : VFS_KIND_UNUSABLE;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !temporary_has_name(name))
            status = found(context, name, kind);
    }
    closedir(stream);
    return status;
}

/* From its own folder a file takes one system call, where its whole path takes three. */
void disk_stat_files(VfsLayer *layer, const char *folder, const VfsEntry *entries, size_t count,
                     VfsStat *out)
{
    int descriptor = folder_open_without_links(layer->state, folder);
    if (descriptor < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        struct stat attributes;
        if (entries[i].kind != VFS_KIND_FILE)
            continue;
        int result = fstatat(descriptor, entries[i].name, &attributes, AT_SYMLINK_NOFOLLOW);
        if (result == 0 && S_ISREG(attributes.st_mode))
            attributes_to_stat(&attributes, &out[i]);
    }
    close(descriptor);
}

/* Returns an errno value, or 0. */
static int folder_sync(int folder)
{
    int error = descriptor_sync(folder);
    return error == EINVAL ? 0 : error; /* this file system has no way to sync a folder */
}

VfsStatus folder_sync_change(const Disk *disk, int folder)
{
    int error = folder_sync(folder);
    return error == 0 ? VFS_OK : explain_unsynced(disk, host_error(disk, error, NULL));
}

void folder_lock(int folder, int operation)
{
    /* We hold it for a moment. Whoever holds it longer means something else by it, as flock(1) in
     * a build script does, and must not hang a save. */
    for (int pauses = 0; pauses < MAX_LOCK_PAUSES; pauses++) {
        if (descriptor_lock(folder, operation) == 0 || errno != EWOULDBLOCK)
            return;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
    }
}

/* Some drives answer for a bad name as they would for a missing or a forbidden folder. A name that
 * every drive takes tells the two apart. */
bool folder_refuses_name(int folder, const char *name, int error)
{
    if (error != ENOENT && error != EPERM && error != EACCES)
        return means_bad_name(error);
    struct stat attributes;
    if (fstatat(folder, name, &attributes, AT_SYMLINK_NOFOLLOW) == 0)
        return false;
    char temporary[TEMPORARY_NAME_BYTES];
    int descriptor = -1;
    if (temporary_claim(folder, name, OWNER_ONLY, &descriptor, temporary) != 0)
        return false;
    (void)unlinkat(folder, temporary, 0);
    close(descriptor);
    return true;
}

static VfsStatus make_in(const Disk *disk, int parent, const char *name, const char *path,
                         bool sync)
{
    if (mkdirat(parent, name, 0777) == 0) {
        int error = sync ? folder_sync(parent) : 0;
        return error == 0 ? VFS_OK : host_error(disk, error, path);
    }
    int error = errno;
    if (error == EEXIST)
        return VFS_OK;
    if (folder_refuses_name(parent, name, error))
        return name_refused(disk, name);
    return creation_error(disk, error, path);
}

VfsStatus folder_make_one(const Disk *disk, const char *path, bool sync)
{
    char folder[VFS_MAX_PATH_BYTES];
    const char *name = path_split(path, folder);
    int parent = -1;
    VfsStatus status = path_open(disk, folder, O_RDONLY | O_DIRECTORY, &parent);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", folder);
    if (status != VFS_OK)
        return status;
    status = make_in(disk, parent, name, path, sync);
    close(parent);
    return status;
}

VfsStatus folder_open_or_make(const Disk *disk, const char *path, bool sync, int *out)
{
    VfsStatus status = path_open_afresh(disk, path, O_RDONLY | O_DIRECTORY, out);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    if ((status = folder_make_missing(disk, path, sync)) == VFS_OK)
        status = path_open(disk, path, O_RDONLY | O_DIRECTORY, out);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "%s is not a folder", path);
    return status;
}

/* A folder that lists as empty may still hold what a killed writer left. */
static void sweep(const Disk *disk, const char *path)
{
    DIR *stream = NULL;
    if (folder_open_stream(disk, path, &stream) != VFS_OK || !stream)
        return;
    for (const struct dirent *entry; (entry = readdir(stream)) != NULL;)
        if (temporary_has_name(entry->d_name))
            temporary_remove_if_abandoned(dirfd(stream), entry->d_name);
    closedir(stream);
}

VfsStatus disk_remove(VfsLayer *layer, const char *path)
{
    const Disk *disk = layer->state;
    char folder[VFS_MAX_PATH_BYTES];
    const char *name = path_split(path, folder);
    int parent = -1;
    VfsStatus status = path_open_afresh(disk, folder, O_RDONLY | O_DIRECTORY, &parent);
    if (status != VFS_OK)
        return status;
    struct stat attributes;
    int error = fstatat(parent, name, &attributes, AT_SYMLINK_NOFOLLOW) != 0 ? errno : 0;
    if (means_bad_name(error))
        error = ENOENT;
    bool is_folder = error == 0 && S_ISDIR(attributes.st_mode);
    if (is_folder)
        sweep(disk, path);
    folder_lock(parent, LOCK_SH);
    if (error == 0 && unlinkat(parent, name, is_folder ? AT_REMOVEDIR : 0) != 0)
        error = errno;
    descriptor_unlock(parent);
    close(parent);
    return error ? host_error(disk, error == EEXIST ? ENOTEMPTY : error, path) : VFS_OK;
}
