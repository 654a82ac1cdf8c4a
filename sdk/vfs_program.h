/* Where the running program is. POSIX has no call for that, so each system has its own. */
#ifndef VFS_PROGRAM_H
#define VFS_PROGRAM_H

#ifndef _WIN32
#include "vfs_types.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
#elif defined(__FreeBSD__)
#include <sys/sysctl.h>
#endif

/* `out` holds VFS_MAX_PATH_BYTES. It gets an absolute path with no link in it, or why there is
 * none. */
static inline bool vfs_program_file(char *out)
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
#endif

#endif
