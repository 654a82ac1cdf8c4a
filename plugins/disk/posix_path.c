/* Confines paths to the root.
 *
 * The core has removed "..", so only a symbolic link can lead out. The kernel is first asked to
 * open the path with no link at all. If it meets one, the path is resolved, checked to be inside,
 * and opened a name at a time with links forbidden, so that swapping one in meanwhile fails. Where
 * a mount lets links lead out, the resolved path may start with "..". */
#include "posix.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* O_NONBLOCK keeps a named pipe from hanging us, and means nothing for a file. */
#define OPEN_FLAGS (O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

_Static_assert(PATH_MAX <= VFS_MAX_PATH_BYTES, "realpath writes up to PATH_MAX bytes");

static VfsStatus status_of(int error)
{
    switch (error) {
    case ENOENT: return VFS_ERROR_NOT_FOUND;
    case EEXIST: return VFS_ERROR_EXISTS;
    case EISDIR: return VFS_ERROR_IS_FOLDER;
    case ENOTDIR: return VFS_ERROR_NOT_FOLDER;
    case ENOTEMPTY: return VFS_ERROR_NOT_EMPTY;
    case EROFS: return VFS_ERROR_READ_ONLY;
    case EACCES:
    case EPERM: return VFS_ERROR_DENIED;
    case ENAMETOOLONG: return VFS_ERROR_BAD_PATH;
    case ELOOP: return VFS_ERROR_LIMIT;
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return VFS_ERROR_NO_SPACE;
    case ENOMEM: return VFS_ERROR_NO_MEMORY;
    default: return VFS_ERROR_IO;
    }
}

VfsStatus host_error(const Disk *disk, int error, const char *path)
{
    VfsStatus status = status_of(error);
    if (status == VFS_ERROR_NOT_FOUND && disk->root_was_missing && access(disk->root, F_OK) != 0)
        return vfs_fail(disk->host, status, "not found: there is no folder %s", disk->root);
    if (status <= VFS_ERROR_NOT_EMPTY) /* the status says it all */
        return status;
    if (!path || !disk->root)
        return vfs_fail(disk->host, status, "%s", strerror(error));
    return vfs_fail(disk->host, status, "%s (%s/%s)", strerror(error), disk->root, path);
}

/* A path that is only looked for is not found if the drive cannot hold it. */
static VfsStatus lookup_error(const Disk *disk, int error, const char *path)
{
    bool cannot_exist = error == ENOTDIR || error == ENAMETOOLONG || means_bad_name(error);
    return host_error(disk, cannot_exist ? ENOENT : error, path);
}

VfsStatus creation_error(const Disk *disk, int error, const char *path)
{
    if (error == ENOENT)
        return vfs_fail(disk->host, VFS_ERROR_IO,
                        "its folder was removed or emptied meanwhile, or takes no new files");
    return host_error(disk, error, path);
}

const char *name_problem(const char *name)
{
    (void)name;
    return NULL;
}

VfsStatus path_anchor(const Disk *disk, const char *path, char *out)
{
    char current[VFS_MAX_PATH_BYTES];
    if (disk->root || path[0] == '/') {
        size_t bytes = strlen(path) + 1;
        if (bytes > VFS_MAX_PATH_BYTES)
            return vfs_fail(disk->host, VFS_ERROR_LIMIT, "the path is over %d bytes",
                            VFS_MAX_PATH_BYTES - 1);
        memcpy(out, path, bytes);
        return VFS_OK;
    }
    if (!getcwd(current, sizeof current))
        return vfs_fail(disk->host, VFS_ERROR_IO, "no current folder: %s", strerror(errno));
    return path_join(disk, current, path, out);
}

/* If `path` is the first `folder_bytes` of `folder` or lies under that, the rest of it; or NULL. */
static const char *rest_under(const char *path, const char *folder, size_t folder_bytes)
{
    if (strncmp(path, folder, folder_bytes) != 0)
        return NULL;
    const char *rest = path + folder_bytes;
    if (*rest == '/')
        return rest + 1;
    return *rest == '\0' ? rest : NULL;
}

/* Makes `path` start at `root`. Both are absolute and have no links, so ".." means what it says. */
static VfsStatus make_relative(const Disk *disk, const char *root, char *path)
{
    size_t shared_bytes = root[1] ? strlen(root) : 0;
    const char *rest = rest_under(path, root, shared_bytes);
    if (!rest && !disk->follows_links)
        return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "a link leads out of %s", root);
    size_t climb_bytes = 0;
    while (!rest) {
        do
            shared_bytes--;
        while (root[shared_bytes] != '/');
        climb_bytes += strlen("../");
        rest = rest_under(path, root, shared_bytes);
    }
    size_t rest_bytes = strlen(rest) + 1;
    if (climb_bytes + rest_bytes > VFS_MAX_PATH_BYTES)
        return vfs_fail(disk->host, VFS_ERROR_LIMIT, "a link leads to too long a path");
    memmove(path + climb_bytes, rest, rest_bytes);
    for (size_t i = 0; i < climb_bytes; i++)
        path[i] = "../"[i % 3];
    return VFS_OK;
}

VfsStatus path_resolve(const Disk *disk, const char *path, char *out)
{
    if (!disk->root)
        return realpath(path, out) ? VFS_OK : lookup_error(disk, errno, path);
    char typed[VFS_MAX_PATH_BYTES];
    char root[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_join(disk, disk->root, path, typed);
    if (status != VFS_OK)
        return status;
    if (!realpath(typed, out) || !realpath(disk->root, root))
        return lookup_error(disk, errno, path);
    return make_relative(disk, root, out);
}

int open_in(const Disk *disk, int folder, const char *name, int flags)
{
    int descriptor = open_at(folder, name, flags, 0);
    return descriptor < 0 && pool_make_room(disk, errno) ? open_at(folder, name, flags, 0)
                                                         : descriptor;
}

static VfsStatus open_name_by_name(const Disk *disk, const char *path, int flags, int *out)
{
    char resolved[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_resolve(disk, path, resolved);
    if (status != VFS_OK)
        return status;
    int folder_flags = O_RDONLY | O_DIRECTORY;
    int descriptor = open_in(disk, AT_FDCWD, disk->root, resolved[0] ? folder_flags : flags);
    int error = errno;
    char *rest = NULL;
    for (char *name = strtok_r(resolved, "/", &rest), *next; name && descriptor >= 0; name = next) {
        next = strtok_r(NULL, "/", &rest);
        int folder = descriptor;
        descriptor = open_in(disk, folder, name, (next ? folder_flags : flags) | O_NOFOLLOW);
        error = errno;
        close(folder);
    }
    *out = descriptor;
    return descriptor >= 0 ? VFS_OK : lookup_error(disk, error, path);
}

/* Old kernels answer ENOSYS, and some sandboxes EPERM. */
static bool needs_slow_way(const Disk *disk, int error)
{
    return disk->root && (error == ELOOP || error == ENOSYS || error == EPERM);
}

/* Opens `path`, or with `attributes` only fills those in. Returns -1 with errno set on failure.
 * These are inline since each frame above a system call costs a mispredicted return. */
static inline int reach_from(int folder, const char *path, int flags, struct stat *attributes)
{
    path = path[0] ? path : ".";
    return attributes ? kernel_stat_without_links(folder, path, attributes)
                      : kernel_open_without_links(folder, path, flags);
}

static int reach_by_whole_path(const Disk *disk, const char *path, int flags,
                               struct stat *attributes)
{
    if (!disk->root) {
        path = path[0] ? path : ".";
        return attributes ? stat(path, attributes) : open_at(AT_FDCWD, path, flags, 0);
    }
    char full[VFS_MAX_PATH_BYTES];
    errno = ENAMETOOLONG;
    return path_join(disk, disk->root, path, full) == VFS_OK
               ? reach_from(AT_FDCWD, full, flags, attributes)
               : -1;
}

static inline int reach_once(const Disk *disk, const char *path, int flags, struct stat *attributes)
{
    int root = root_descriptor(disk);
    int result = root >= 0 ? reach_from(root, path, flags, attributes) : -1;
    if (result >= 0 || (root >= 0 && (errno != ENOENT || !root_was_deleted(root))))
        return result;
    return reach_by_whole_path(disk, path, flags, attributes);
}

static inline int reach(const Disk *disk, const char *path, int flags, struct stat *attributes)
{
    int result = reach_once(disk, path, flags, attributes);
    return result < 0 && pool_make_room(disk, errno) ? reach_once(disk, path, flags, attributes)
                                                     : result;
}

VfsStatus path_open(const Disk *disk, const char *path, int flags, int *out)
{
    flags |= OPEN_FLAGS;
    if ((*out = reach(disk, path, flags, NULL)) >= 0)
        return VFS_OK;
    return needs_slow_way(disk, errno) ? open_name_by_name(disk, path, flags, out)
                                       : lookup_error(disk, errno, path);
}

VfsStatus path_open_afresh(const Disk *disk, const char *path, int flags, int *out)
{
    root_refresh(disk);
    *out = reach_by_whole_path(disk, path, flags | OPEN_FLAGS, NULL);
    return *out >= 0 ? VFS_OK : path_open(disk, path, flags, out);
}

int folder_open_without_links(const Disk *disk, const char *path)
{
    return reach(disk, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, NULL);
}

VfsStatus path_examine(const Disk *disk, const char *path, struct stat *out, bool *is_behind_dot)
{
    if (reach(disk, path, 0, out) == 0)
        return VFS_OK;
    if (!needs_slow_way(disk, errno))
        return lookup_error(disk, errno, path);

    char full[VFS_MAX_PATH_BYTES];
    VfsStatus status;
    char resolved[VFS_MAX_PATH_BYTES];
    if ((status = path_resolve(disk, path, resolved)) != VFS_OK ||
        (status = path_join(disk, disk->root, resolved, full)) != VFS_OK)
        return status;
    if (strcmp(resolved, path) != 0 && (resolved[0] == '.' || strstr(resolved, "/.")))
        *is_behind_dot = true;
    return lstat(full, out) == 0 ? VFS_OK : lookup_error(disk, errno, path);
}
