#include "os.h"
#include "vfs_host_path.h"

#include <shlobj.h>

bool os_path_exists(const char *path)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    return vfs_path_to_windows(path, wide) && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
}

bool os_current_folder(char *out)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (vfs_path_to_windows(".", wide) && vfs_path_from_windows(wide, out))
        return true;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", vfs_windows_message(GetLastError()).text);
    return false;
}

bool os_user_folder(UserFolder folder, char *out)
{
    bool is_local = folder == USER_FOLDER_CACHE;
    const wchar_t *variable = is_local ? L"LOCALAPPDATA" : L"APPDATA";
    /* Not only the shell's answer: the variable lets a launcher or a test move the saves. */
    wchar_t wide[VFS_MAX_PATH_BYTES];
    DWORD units = GetEnvironmentVariableW(variable, wide, VFS_MAX_PATH_BYTES);
    if (units > 0 && units < VFS_MAX_PATH_BYTES && vfs_path_from_windows(wide, out) &&
        vfs_host_root_bytes(out) > 0)
        return true;
    int id = (is_local ? CSIDL_LOCAL_APPDATA : CSIDL_APPDATA) | CSIDL_FLAG_DONT_VERIFY;
    if (SHGetFolderPathW(NULL, id, NULL, SHGFP_TYPE_CURRENT, wide) == S_OK &&
        vfs_path_from_windows(wide, out))
        return true;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "needs %s in the environment",
                   is_local ? "LOCALAPPDATA" : "APPDATA");
    return false;
}

bool os_program_file(char *out)
{
    wchar_t wide[VFS_MAX_PATH_BYTES];
    DWORD units = GetModuleFileNameW(NULL, wide, VFS_MAX_PATH_BYTES);
    if (units > 0 && units < VFS_MAX_PATH_BYTES && vfs_path_from_windows(wide, out))
        return true;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "its path is too long");
    return false;
}
