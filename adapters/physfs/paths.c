/* PhysicsFS's rules for paths, which are stricter than libvfs's. */
#include "drop_in.h"

bool clean_path(const char *typed, char *out)
{
    if (!typed)
        return fail(PHYSFS_ERR_INVALID_ARGUMENT);
    if (strpbrk(typed, ":\\") || strlen(typed) >= VFS_MAX_PATH_BYTES)
        return fail(PHYSFS_ERR_BAD_FILENAME);

    char *end = out;
    const char *name = typed + strspn(typed, "/");
    while (*name) {
        size_t bytes = strcspn(name, "/");
        if (bytes <= 2 && strspn(name, ".") == bytes)
            return fail(PHYSFS_ERR_BAD_FILENAME);
        if (end > out)
            *end++ = '/';
        memcpy(end, name, bytes);
        end += bytes;
        name += bytes;
        name += strspn(name, "/");
    }
    *end = '\0';
    return true;
}

bool join_path(const char *folder, const char *name, char *out)
{
    size_t folder_bytes = strlen(folder);
    size_t name_bytes = strlen(name);
    if (folder_bytes + name_bytes + 2 > VFS_MAX_PATH_BYTES)
        return fail(PHYSFS_ERR_BAD_FILENAME);
    memcpy(out, folder, folder_bytes + 1);
    char *end = out + folder_bytes;
    if (folder_bytes > 0 && name_bytes > 0 && end[-1] != '/')
        *end++ = '/';
    memcpy(end, name, name_bytes + 1);
    return true;
}

const char *path_below(const char *folder, const char *path)
{
    size_t bytes = strlen(folder);
    if (strncmp(folder, path, bytes) != 0)
        return NULL;
    const char *rest = path + bytes;
    if (bytes == 0 || folder[bytes - 1] == '/' || *rest == '\0')
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

bool has_extension(const char *name, const char *extension)
{
    size_t name_bytes = strlen(name);
    size_t extension_bytes = strlen(extension);
    if (name_bytes <= extension_bytes)
        return false;
    const char *dot = name + name_bytes - extension_bytes - 1;
    return *dot == '.' && PHYSFS_utf8stricmp(dot + 1, extension) == 0;
}
