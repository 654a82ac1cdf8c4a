/* Renaming. A link counts as what it leads to, as it does for every other call. */
#include "posix.h"

#include <stdio.h>
#include <string.h>

/* One end of a rename. */
typedef struct End {
    const char *path;
    char folder_path[VFS_MAX_PATH_BYTES];
    int folder;
    const char *name;
    bool is_taken;
    bool is_link;
    struct stat file; /* what it leads to, or else the link itself */
} End;

/* Returns an errno value, or 0. */
static int inspect(End *end)
{
    if (fstatat(end->folder, end->name, &end->file, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || means_bad_name(errno) ? 0 : errno;
    end->is_taken = true;
    end->is_link = S_ISLNK(end->file.st_mode);
    struct stat behind;
    if (!end->is_link)
        return 0;
    if (fstatat(end->folder, end->name, &behind, 0) != 0)
        return trouble_after(-1);
    end->file = behind;
    return 0;
}

/* From another folder, a relative link leads elsewhere or nowhere. */
static VfsStatus check_link_survives(const Disk *disk, const End *from, const End *to)
{
    char text[VFS_MAX_PATH_BYTES] = "";
    struct stat behind;
    if (readlinkat(from->folder, from->name, text, sizeof text - 1) < 0)
        return host_error(disk, errno, from->path);
    int result = fstatat(to->folder, text, &behind, 0);
    if (trouble_after(result) != 0)
        return host_error(disk, errno, to->path);
    if (result == 0 && is_same_file(&behind, &from->file))
        return VFS_OK;
    return vfs_fail(disk->host, VFS_ERROR_UNSUPPORTED,
                    "it is a link to %s, which would not lead to the same file from there", text);
}

/* As when one of the paths goes through a link to a folder. */
static bool is_same_entry(const End *from, const End *to)
{
    struct stat from_folder;
    struct stat to_folder;
    return strcmp(from->name, to->name) == 0 && fstat(from->folder, &from_folder) == 0 &&
           fstat(to->folder, &to_folder) == 0 && is_same_file(&from_folder, &to_folder);
}

static VfsStatus check_nothing_is_lost(const Disk *disk, const End *from, const End *to)
{
    if (to->is_taken && (S_ISDIR(from->file.st_mode) || S_ISDIR(to->file.st_mode)))
        return VFS_ERROR_EXISTS;
    if (to->is_taken && is_same_file(&from->file, &to->file)) {
        /* A link would replace its own file. For two hard links the system does nothing at all. */
        bool are_hard_links = !to->is_link && from->file.st_nlink > 1;
        if ((from->is_link || are_hard_links) && !is_same_entry(from, to))
            return same_file_refused(disk);
    }
    return from->is_link ? check_link_survives(disk, from, to) : VFS_OK;
}

/* The core refuses this by the paths' text, which a link can get round. */
static bool goes_into_itself(const Disk *disk, const End *from, const End *to)
{
    char outer[VFS_MAX_PATH_BYTES];
    char inner[VFS_MAX_PATH_BYTES];
    if (path_resolve(disk, from->path, outer) != VFS_OK ||
        path_resolve(disk, to->folder_path, inner) != VFS_OK)
        return false;
    size_t bytes = strlen(outer);
    return strncmp(inner, outer, bytes) == 0 && (inner[bytes] == '/' || inner[bytes] == '\0');
}

static VfsStatus explain_refusal(const Disk *disk, int error, const End *from, const End *to)
{
    struct stat source;
    if (error == ENOENT && fstatat(from->folder, from->name, &source, AT_SYMLINK_NOFOLLOW) != 0)
        return host_error(disk, errno, from->path);
    if (error == EINVAL && goes_into_itself(disk, from, to))
        return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "a folder cannot be moved into itself");
    if (error == EACCES || !folder_refuses_name(to->folder, to->name, error))
        return creation_error(disk, error, from->path);
    if (error == EPERM) /* which is also the answer for a file that may not be moved */
        return vfs_fail(disk->host, VFS_ERROR_DENIED,
                        "the drive refuses the name \"%s\", or to move the file: %s", to->name,
                        strerror(error));
    return name_refused(disk, to->name);
}

static VfsStatus move(const Disk *disk, End *from, End *to)
{
    int error = inspect(from);
    if (error == 0)
        error = from->is_taken ? inspect(to) : ENOENT;
    if (error != 0)
        return host_error(disk, error, from->path);
    VfsStatus status = check_nothing_is_lost(disk, from, to);
    if (status != VFS_OK)
        return status;

    folder_lock(from->folder, LOCK_SH);
    folder_lock(to->folder, LOCK_SH);
    if (renameat(from->folder, from->name, to->folder, to->name) != 0)
        error = errno;
    descriptor_unlock(to->folder);
    descriptor_unlock(from->folder);
    if (error != 0)
        return explain_refusal(disk, error, from, to);

    status = folder_sync_change(disk, to->folder);
    return status == VFS_OK ? folder_sync_change(disk, from->folder) : status;
}

VfsStatus disk_rename(VfsLayer *layer, const char *from, const char *to)
{
    const Disk *disk = layer->state;
    End source = {.path = from};
    End target = {.path = to};
    source.name = path_split(from, source.folder_path);
    target.name = path_split(to, target.folder_path);
    root_refresh(disk);
    VfsStatus status = path_stat(disk, from, &source.file); /* before any folder is made */
    if (status == VFS_OK)
        status = path_open(disk, source.folder_path, O_RDONLY | O_DIRECTORY, &source.folder);
    if (status != VFS_OK)
        return status;
    status = folder_open_or_make(disk, target.folder_path, true, &target.folder);
    if (status == VFS_OK) {
        status = move(disk, &source, &target);
        close(target.folder);
    }
    close(source.folder);
    return status;
}
