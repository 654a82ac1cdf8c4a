#include "os.h"
#include "vfs_host_path.h"
#include "vfs_program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool os_path_exists(const char *path)
{
    return access(path, F_OK) == 0 || vfs_errno_is_trouble(errno);
}

bool os_current_folder(char *out)
{
    if (getcwd(out, VFS_MAX_PATH_BYTES))
        return true;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", strerror(errno));
    return false;
}

/* The XDG Base Directory Specification says to ignore a relative value. */
static bool folder_from_variable(const char *variable, const char *subfolder, char *out)
{
    const char *value = getenv(variable);
    if (!value || value[0] != '/')
        return false;
    return snprintf(out, VFS_MAX_PATH_BYTES, "%s%s", value, subfolder) < VFS_MAX_PATH_BYTES;
}

bool os_user_folder(UserFolder folder, char *out)
{
    static const char *const variables[] = {"XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"};
#ifdef __APPLE__
    static const char *const in_home[] = {"/Library/Application Support", "/Library/Caches",
                                          "/Library/Application Support"};
#else
    static const char *const in_home[] = {"/.local/share", "/.cache", "/.config"};
#endif
    if (folder_from_variable(variables[folder], "", out) ||
        folder_from_variable("HOME", in_home[folder], out))
        return true;
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "needs %s or HOME in the environment",
                   variables[folder]);
    return false;
}

bool os_program_file(char *out)
{
    return vfs_program_file(out);
}
