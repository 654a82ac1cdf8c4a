/* A folder of the host. Its names come from the system, since PhysicsFS shows links, special files
 * and three times, and libvfs does not. */
#include "host.h"

#define UNFINISHED_PREFIX ".vfs-new-"

/* A folder's state is its real path, so that two spellings of it lead to the same written file. */
void *folder_open(const char *host_path)
{
    char real_path[VFS_MAX_PATH_BYTES];
    return host_real_path(host_path, real_path) ? copy_text(real_path) : NULL;
}

static bool find_on_host(const char *folder, const char *path, char *out)
{
    if (!join_path(folder, path, out))
        return false;
    reveal_file(out);
    return true;
}

static bool is_behind_write_stack(const char *host_path)
{
    return has_write_stack && write_folder && path_below(write_folder->archive, host_path);
}

bool folder_find_type(const void *folder, const char *path, PHYSFS_FileType *out)
{
    char host_path[VFS_MAX_PATH_BYTES];
    PHYSFS_Stat facts;
    if (!join_path(folder, path, host_path) || !host_stat(host_path, &facts))
        return false;
    *out = facts.filetype;
    return true;
}

static int folder_stat(void *folder, const char *path, PHYSFS_Stat *out)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return false;
    if (!host_stat(host_path, out))
        return false;
    out->readonly = host_is_read_only(host_path);
    if (out->filetype != PHYSFS_FILETYPE_REGULAR)
        return true;
    /* Looking at a save that is half written must not cost the old one. */
    int64_t written_size = size_being_written(host_path);
    if (written_size >= 0) {
        out->filesize = written_size;
    } else if (is_behind_write_stack(host_path)) {
        /* A file that the stack cannot decode still exists, and its size is unknown. */
        VfsStat decoded;
        out->filesize = -1;
        if (vfs_stat(libvfs, WRITE_DEVICES, host_path, &decoded) == VFS_OK)
            out->filesize = (PHYSFS_sint64)decoded.size;
    }
    return true;
}

static bool is_listed(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           strncmp(name, UNFINISHED_PREFIX, strlen(UNFINISHED_PREFIX)) != 0;
}

typedef struct Enumeration {
    PHYSFS_EnumerateCallback visit;
    const char *typed;
    void *context;
    PHYSFS_EnumerateCallbackResult result;
} Enumeration;

static bool visit_name(void *context, const char *name)
{
    Enumeration *enumeration = context;
    if (is_listed(name))
        enumeration->result = enumeration->visit(enumeration->context, enumeration->typed, name);
    return enumeration->result == PHYSFS_ENUM_OK;
}

static PHYSFS_EnumerateCallbackResult folder_enumerate(void *folder, const char *path,
                                                       PHYSFS_EnumerateCallback visit,
                                                       const char *typed, void *context)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return PHYSFS_ENUM_ERROR;
    Enumeration enumeration = {visit, typed, context, PHYSFS_ENUM_OK};
    return host_list(host_path, visit_name, &enumeration) ? enumeration.result : PHYSFS_ENUM_ERROR;
}

static PHYSFS_Io *folder_open_read(void *folder, const char *path)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!find_on_host(folder, path, host_path))
        return NULL;
    if (is_behind_write_stack(host_path))
        return stream_open(&(StreamSource){WRITE_DEVICES, host_path, false});
    return loose_open(host_path);
}

static PHYSFS_Io *open_to_write(const char *folder, const char *path, unsigned mode)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return NULL;
    return writer_open(host_path, mode);
}

static PHYSFS_Io *folder_open_write(void *folder, const char *path)
{
    return open_to_write(folder, path, VFS_WRITE);
}

static PHYSFS_Io *folder_open_append(void *folder, const char *path)
{
    return open_to_write(folder, path, VFS_APPEND);
}

static int folder_remove(void *folder, const char *path)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!find_on_host(folder, path, host_path))
        return false;
    return host_remove(host_path);
}

static int folder_make(void *folder, const char *path)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!find_on_host(folder, path, host_path))
        return false;
    return host_make_folder(host_path);
}

const PHYSFS_Archiver folder_archiver = {
    .info.supportsSymlinks = true,
    .enumerate = folder_enumerate,
    .openRead = folder_open_read,
    .openWrite = folder_open_write,
    .openAppend = folder_open_append,
    .remove = folder_remove,
    .mkdir = folder_make,
    .stat = folder_stat,
    .closeArchive = release,
};
