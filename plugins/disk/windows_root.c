/* The root folder. It is not kept open, which would stop others from moving the folders above it.
 */
#include "windows_disk.h"

#define VOLUME_HAS_POSIX_RENAME 0x400 /* FILE_SUPPORTS_POSIX_UNLINK_RENAME, which MinGW lacks */

bool volume_replaces_open_files(HANDLE file)
{
    DWORD flags = 0;
    return GetVolumeInformationByHandleW(file, NULL, 0, NULL, NULL, &flags, NULL, 0) &&
           (flags & VOLUME_HAS_POSIX_RENAME);
}

/* Opens as much of `root` as exists, and returns how much that is. */
static size_t open_nearest(const wchar_t *root, HANDLE *out)
{
    wchar_t part[VFS_WIDE_PATH_UNITS + 1];
    size_t units = wcslen(root);
    for (wmemcpy(part, root, units); units > wcslen(L"\\\\?\\"); units--) {
        /* Without its `\`, a drive's name is that of the whole volume. */
        wmemcpy(part + units, L"\\", 2);
        part[units + (root[units - 1] == L':')] = L'\0';
        if ((root[units] == L'\\' || root[units] == L'\0') &&
            wide_open(part, FILE_READ_ATTRIBUTES, 0, out) == 0)
            return units;
    }
    return 0;
}

/* Spells the part of `root` that exists as Windows does, so that open files' paths start with it.
 */
static VfsStatus settle_root(Disk *disk, const char *typed, wchar_t *root,
                             bool *replaces_open_files)
{
    wchar_t own[VFS_WIDE_PATH_UNITS];
    Attributes attributes;
    HANDLE nearest = NULL;
    const wchar_t *rest = root + open_nearest(root, &nearest);
    bool is_missing = rest[0] != L'\0';
    bool is_file = !is_missing && attributes_of(nearest, &attributes) == 0 &&
                   file_facts(&attributes).kind != VFS_KIND_FOLDER;
    *replaces_open_files = nearest && volume_replaces_open_files(nearest);
    if (nearest && own_path(nearest, own) == 0 && wcslen(own) + wcslen(rest) < VFS_MAX_PATH_BYTES) {
        wmemmove(root + wcslen(own), rest, wcslen(rest) + 1);
        wmemcpy(root, own, wcslen(own));
    }
    descriptor_close(&nearest);
    disk->root_was_missing = is_missing;
    return is_file
               ? vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "the root %s is not a folder", typed)
               : VFS_OK;
}

VfsStatus disk_set_root(Disk *disk, const char *root)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    char absolute[VFS_MAX_PATH_BYTES + 1];
    bool replaces_open_files = false;
    if (!vfs_path_to_windows(root, wide))
        return host_error(disk, error_unless(false), root);
    wide[wcslen(wide) - (wide[wcslen(wide) - 1] == L'\\')] = L'\0';
    VfsStatus status = settle_root(disk, root, wide, &replaces_open_files);
    if (status != VFS_OK)
        return status;
    size_t units = wcslen(wide) + 1;
    if (!(disk->pin = vfs_allocate(disk->host, sizeof(Pin) + units * sizeof *wide)))
        return VFS_ERROR_NO_MEMORY;
    disk->pin->replaces_open_files = replaces_open_files;
    wmemcpy(disk->pin->path, wide, units);
    if (!vfs_path_from_windows(wide, absolute))
        return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "the root %s has too long a path", root);
    if (wide[units - 2] == L':')
        memcpy(absolute + strlen(absolute), "/", 2);
    disk->root = vfs_copy_text(disk->host, absolute);
    return disk->root ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

void disk_drop_root(Disk *disk)
{
    disk->host->release(disk->host, disk->pin);
    disk->host->release(disk->host, disk->root);
}

void root_refresh(const Disk *disk)
{
    (void)disk; /* it is always reached by its path */
}
