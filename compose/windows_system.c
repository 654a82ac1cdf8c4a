#include "compose.h"
#include "vfs_host_path.h"

const char *system_name(void)
{
    return "windows";
}

bool system_variable(const char *name, char *out, size_t room, size_t *length)
{
    wchar_t wide_name[256] = {0};
    wchar_t value[32768] = {0}; /* the most that Windows allows */
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, 255);
    if (GetEnvironmentVariableW(wide_name, NULL, 0) == 0)
        return false;
    GetEnvironmentVariableW(wide_name, value, sizeof value / sizeof *value);
    int bytes = WideCharToMultiByte(CP_UTF8, 0, value, -1, out, (int)room, NULL, NULL);
    *length = bytes > 0 ? (size_t)bytes - 1 : room;
    return true;
}

void system_real_path(const char *path, char *out)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (!vfs_path_to_windows(path, wide) || !vfs_path_from_windows(wide, out))
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", path);
}
