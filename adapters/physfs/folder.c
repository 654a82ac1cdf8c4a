/* A folder of the host. Its files are read and written through libvfs. Its names come from the
 * system, since PhysicsFS shows links, special files and three times, and libvfs does not. */
#include "drop_in.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNFINISHED_PREFIX ".vfs-new-"

/* A folder's state is its real path, so that two spellings of it lead to the same written file. */
void *folder_open(const char *host_path)
{
    char *real_path = realpath(host_path, NULL);
    if (!real_path) {
        fail_with_errno();
        return NULL;
    }
    char *folder = copy_text(real_path);
    free(real_path);
    return folder;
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

static PHYSFS_FileType type_of(mode_t mode)
{
    if (S_ISREG(mode))
        return PHYSFS_FILETYPE_REGULAR;
    if (S_ISDIR(mode))
        return PHYSFS_FILETYPE_DIRECTORY;
    return S_ISLNK(mode) ? PHYSFS_FILETYPE_SYMLINK : PHYSFS_FILETYPE_OTHER;
}

bool folder_find_type(const void *folder, const char *path, PHYSFS_FileType *out)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return false;
    struct stat facts;
    if (lstat(host_path, &facts) != 0)
        return fail_with_errno();
    *out = type_of(facts.st_mode);
    return true;
}

static int folder_stat(void *folder, const char *path, PHYSFS_Stat *out)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return false;
    /* Looking at a save that is half written must not cost the old one. */
    int64_t written_size = size_being_written(host_path);
    struct stat facts;
    if (lstat(host_path, &facts) != 0)
        return fail_with_errno();
    *out = (PHYSFS_Stat){
        .filesize = S_ISDIR(facts.st_mode) || S_ISLNK(facts.st_mode) ? 0 : facts.st_size,
        .modtime = facts.st_mtime,
        .createtime = facts.st_ctime,
        .accesstime = facts.st_atime,
        .filetype = type_of(facts.st_mode),
        .readonly = access(host_path, W_OK) != 0,
    };
    if (S_ISREG(facts.st_mode) && written_size >= 0) {
        out->filesize = written_size;
    } else if (S_ISREG(facts.st_mode) && is_behind_write_stack(host_path)) {
        /* A file that the stack cannot decode still exists, and its size is unknown. */
        VfsStat decoded;
        out->filesize = -1;
        if (vfs_stat(libvfs, WRITE_DEVICES, host_path, &decoded) == VFS_OK)
            out->filesize = (PHYSFS_sint64)decoded.size;
    }
    return true;
}

static bool is_link(DIR *listing, const struct dirent *entry)
{
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_LNK;
    struct stat facts;
    return fstatat(dirfd(listing), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISLNK(facts.st_mode);
}

static bool is_listed(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           strncmp(name, UNFINISHED_PREFIX, strlen(UNFINISHED_PREFIX)) != 0;
}

static PHYSFS_EnumerateCallbackResult folder_enumerate(void *folder, const char *path,
                                                       PHYSFS_EnumerateCallback visit,
                                                       const char *typed, void *context)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!join_path(folder, path, host_path))
        return PHYSFS_ENUM_ERROR;
    DIR *listing = opendir(host_path);
    if (!listing) {
        fail_with_errno();
        return PHYSFS_ENUM_ERROR;
    }
    PHYSFS_EnumerateCallbackResult result = PHYSFS_ENUM_OK;
    while (result == PHYSFS_ENUM_OK) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry && errno != 0) {
            fail_with_errno();
            result = PHYSFS_ENUM_ERROR;
        }
        if (!entry)
            break;
        if (is_listed(entry->d_name) && (permits_links || !is_link(listing, entry)))
            result = visit(context, typed, entry->d_name);
    }
    closedir(listing);
    return result;
}

static PHYSFS_Io *folder_open_read(void *folder, const char *path)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!find_on_host(folder, path, host_path))
        return NULL;
    const char *devices = is_behind_write_stack(host_path) ? WRITE_DEVICES : "disk";
    PHYSFS_Io *io = stream_open(&(StreamSource){devices, host_path, VFS_READ, false});
    struct stat facts;
    if (!io && current_error() == PHYSFS_ERR_NOT_A_FILE && stat(host_path, &facts) == 0)
        return stream_of_folder((uint64_t)facts.st_size);
    return io;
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
    return remove(host_path) == 0 || fail_with_errno();
}

static int folder_make(void *folder, const char *path)
{
    char host_path[VFS_MAX_PATH_BYTES];
    if (!find_on_host(folder, path, host_path))
        return false;
    return mkdir(host_path, S_IRWXU) == 0 || fail_with_errno();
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
