/* Paths as devices receive them: names with `/` between. Buffers hold VFS_MAX_PATH_BYTES. */
#ifndef VFS_PATH_H
#define VFS_PATH_H

#include "vfs_types.h"

#include <string.h>

/* Not "", "." or "..". */
static inline bool vfs_is_name(const char *name, size_t bytes)
{
    return bytes > 2 || (bytes > 0 && (name[0] != '.' || name[bytes - 1] != '.'));
}

/* If `path` is `folder` or lies under it, the rest of it; otherwise NULL. */
static inline const char *vfs_path_inside(const char *path, const char *folder)
{
    size_t bytes = strlen(folder);
    if (strncmp(path, folder, bytes) != 0)
        return NULL;
    if (bytes == 0 || path[bytes] == '\0')
        return path + bytes;
    return path[bytes] == '/' ? path + bytes + 1 : NULL;
}

static inline const char *vfs_path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Gives the folder that `path` is in, which is "" for the root. `out` may be `path`. */
static inline void vfs_path_parent(char *out, const char *path)
{
    const char *slash = strrchr(path, '/');
    size_t bytes = slash ? (size_t)(slash - path) : 0;
    memmove(out, path, bytes);
    out[bytes] = '\0';
}

/* Either may be empty, and `out` may be `folder`. False, with `out` as it was, if it is too long.
 */
static inline bool vfs_path_join(char *out, const char *folder, const char *name)
{
    size_t used = strlen(folder);
    size_t name_bytes = strlen(name) + 1;
    bool needs_slash = used > 0 && folder[used - 1] != '/' && name[0] != '\0';
    if (used + needs_slash + name_bytes > VFS_MAX_PATH_BYTES)
        return false;
    memmove(out, folder, used + 1);
    if (needs_slash)
        out[used++] = '/';
    memcpy(out + used, name, name_bytes);
    return true;
}

/* Spells a path that fits `out` as the core does: either slash separates, empty names and `.` go,
 * and `..` takes back a name. Adds a NUL. False if the path leads out of the root. */
static inline bool vfs_path_clean(const char *path, size_t path_bytes, char *out, size_t *out_bytes)
{
    size_t used = 0;
    for (size_t start = 0, end = 0; start < path_bytes; start = ++end) {
        while (end < path_bytes && path[end] != '/' && path[end] != '\\')
            end++;
        if (vfs_is_name(path + start, end - start)) {
            if (used > 0)
                out[used++] = '/';
            memcpy(out + used, path + start, end - start);
            used += end - start;
        } else if (end - start == 2) {
            if (used == 0)
                return false;
            while (used > 0 && out[--used] != '/')
                continue;
        }
    }
    out[used] = '\0';
    *out_bytes = used;
    return true;
}

#endif
