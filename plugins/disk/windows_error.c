#include "windows_disk.h"

#define QUOTA_EXCEEDED 1295 /* ERROR_DISK_QUOTA_EXCEEDED, which MinGW lacks */

/* A name that this host cannot hold is simply not here. */
bool error_means_absent(DWORD error)
{
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_DIRECTORY:
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_NO_UNICODE_TRANSLATION:
    case ERROR_DELETE_PENDING: return true;
    default: return false;
    }
}

bool error_means_unsupported(DWORD error)
{
    return error == ERROR_INVALID_PARAMETER || error == ERROR_NOT_SUPPORTED ||
           error == ERROR_INVALID_FUNCTION || error == ERROR_CALL_NOT_IMPLEMENTED;
}

static VfsStatus status_of(DWORD error)
{
    switch (error) {
    case 0: return VFS_OK;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return VFS_ERROR_EXISTS;
    case OUR_ERROR_IS_FOLDER: return VFS_ERROR_IS_FOLDER;
    case ERROR_DIR_NOT_EMPTY: return VFS_ERROR_NOT_EMPTY;
    case ERROR_WRITE_PROTECT: return VFS_ERROR_READ_ONLY;
    case ERROR_ACCESS_DENIED:
    case ERROR_CANT_ACCESS_FILE: return VFS_ERROR_DENIED;     /* such as a link of WSL's */
    case ERROR_CANT_RESOLVE_FILENAME: return VFS_ERROR_LIMIT; /* links in a ring */
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case QUOTA_EXCEEDED:
    case ERROR_FILE_TOO_LARGE: return VFS_ERROR_NO_SPACE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return VFS_ERROR_NO_MEMORY;
    case ERROR_LOCK_VIOLATION: return VFS_ERROR_BUSY;
    default: return error_means_absent(error) ? VFS_ERROR_NOT_FOUND : VFS_ERROR_IO;
    }
}

/* VFS_OK for an error that Windows words well enough itself. */
static VfsStatus explain_ourselves(const Disk *disk, DWORD error)
{
    const VfsHost *host = disk->host;
    switch (error) {
    case OUR_ERROR_LEADS_OUT:
        return vfs_fail(host, VFS_ERROR_BAD_PATH, "a link leads out of %s", disk->root);
    case OUR_ERROR_OTHER_SPELLING:
        return vfs_fail(host, VFS_ERROR_EXISTS,
                        "Windows takes a name in it for one that is there in another spelling");
    case OUR_ERROR_CHANGED: return changed_by_another(host);
    case OUR_ERROR_SAME_FILE: return same_file_refused(disk);
    case OUR_ERROR_LOCKED: return VFS_ERROR_BUSY;
    case ERROR_SHARING_VIOLATION:
        return vfs_fail(host, VFS_ERROR_BUSY, "another program has it open, and does not share it");
    case ERROR_TIMEOUT:
        return vfs_fail(host, VFS_ERROR_TIMEOUT,
                        "another user of libvfs has stopped while it was renaming a file");
    case ERROR_INSUFFICIENT_BUFFER:
        return vfs_fail(host, VFS_ERROR_LIMIT, "with its root, the path is over %d characters",
                        VFS_MAX_PATH_BYTES - 1);
    default: return VFS_OK;
    }
}

VfsStatus host_error(const Disk *disk, DWORD error, const char *path)
{
    VfsStatus status = explain_ourselves(disk, error);
    if (status != VFS_OK)
        return status;
    status = status_of(error);
    if (status == VFS_ERROR_NOT_FOUND && disk->root_was_missing &&
        GetFileAttributesW(disk->pin->path) == INVALID_FILE_ATTRIBUTES)
        return vfs_fail(disk->host, status, "not found: there is no folder %s", disk->root);
    if (status <= VFS_ERROR_NOT_EMPTY) /* the status says it all */
        return status;
    VfsWindowsMessage message = vfs_windows_message(error);
    if (!path || !disk->root)
        return vfs_fail(disk->host, status, "%s", message.text);
    return vfs_fail(disk->host, status, "%s (%s/%s)", message.text, disk->root, path);
}

static bool has_folder(const Place *place)
{
    wchar_t folder[VFS_WIDE_PATH_UNITS];
    return place_sibling(place, "", "", folder) == 0 &&
           GetFileAttributesW(folder) != INVALID_FILE_ATTRIBUTES;
}

VfsStatus creation_error(const Disk *disk, DWORD error, const Place *place, const char *path)
{
    if (!error_means_absent(error))
        return host_error(disk, error, path);
    if (!has_folder(place))
        return vfs_fail(disk->host, VFS_ERROR_IO, "its folder was removed meanwhile");
    if (error == ERROR_DELETE_PENDING)
        return vfs_fail(disk->host, VFS_ERROR_BUSY, "it or its folder is being removed");
    /* That is how the protection against ransomware refuses a program that it does not know. */
    if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_DENIED,
                        "Windows denies this program new files in that folder. The likely cause is "
                        "Controlled Folder Access: allow the program in Windows Security");
    return name_refused(disk, place->name);
}
