#include "os.h"
#include "vfs_host_path.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
#elif defined(__FreeBSD__)
#include <sys/sysctl.h>
#endif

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

/* POSIX has no call for this, so each system has its own. */
bool os_program_file(char *out)
{
    const char *problem = "the system does not give the program's path";
#if defined(__APPLE__)
    char as_started[VFS_MAX_PATH_BYTES];
    uint32_t room = sizeof as_started;
    if (_NSGetExecutablePath(as_started, &room) == 0 && realpath(as_started, out))
        return true;
#elif defined(__FreeBSD__)
    const int this_process = -1;
    const int question[] = {CTL_KERN, KERN_PROC, KERN_PROC_PATHNAME, this_process};
    size_t room = VFS_MAX_PATH_BYTES;
    if (sysctl(question, sizeof question / sizeof *question, out, &room, NULL, 0) == 0 && room > 1)
        return true;
#elif defined(__EMSCRIPTEN__)
    /* The program is in no file. It counts as lying at the top, where preloaded files go. */
    if (snprintf(out, VFS_MAX_PATH_BYTES, "/program") > 0)
        return true;
#else
    ssize_t size = readlink("/proc/self/exe", out, VFS_MAX_PATH_BYTES);
    if (size > 0 && size < VFS_MAX_PATH_BYTES) {
        out[size] = '\0';
        return true;
    }
    problem = "/proc/self/exe is missing, or its path is too long";
#endif
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", problem);
    return false;
}
