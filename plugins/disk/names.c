/* Paths as text, and the names of temporary files. */
#include "disk.h"
#include "vfs_host_path.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX ".vfs-new-"
#define HASH_DIGITS 16

VfsStatus path_join(const Disk *disk, const char *folder, const char *path, char *out)
{
    size_t folder_bytes = strlen(folder);
    size_t path_bytes = strlen(path) + 1;
    if (folder_bytes + 1 + path_bytes > VFS_MAX_PATH_BYTES)
        return vfs_fail(disk->host, VFS_ERROR_LIMIT, "with its root, the path is over %d bytes",
                        VFS_MAX_PATH_BYTES - 1);
    memcpy(out, folder, folder_bytes + 1);
    out[folder_bytes] = '/';
    memcpy(out + folder_bytes + 1, path, path_bytes);
    return VFS_OK;
}

const char *path_split(const char *path, char *folder)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] == '/')
        name--;
    while (name > path && name[-1] != '/')
        name--;
    size_t bytes = (size_t)(name - path);
    bytes -= bytes > vfs_host_root_bytes(path); /* the separator goes, unless it ends a root */
    memmove(folder, path, bytes);
    folder[bytes] = '\0';
    return name;
}

void temporary_name(const char *target, int writer, char *out)
{
    uint64_t hash = 0xCBF29CE484222325U; /* FNV-1a; not the SDK's, which is free to change */
    for (; *target; target++)
        hash = (hash ^ (uint8_t)*target) * 0x100000001B3U;
    (void)snprintf(out, TEMPORARY_NAME_BYTES, PREFIX "%016" PRIx64 "-%d", hash, writer);
}

bool temporary_has_name(const char *name)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return false;
    name += strlen(PREFIX);
    return strspn(name, "0123456789abcdef") == HASH_DIGITS && name[HASH_DIGITS] == '-';
}
