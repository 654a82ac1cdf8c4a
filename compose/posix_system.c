#include "compose.h"

#include <stdlib.h>

const char *system_name(void)
{
#if defined(__ANDROID__)
    return "android";
#elif defined(__linux__)
    return "linux";
#elif defined(__APPLE__)
    return "macos";
#elif defined(__FreeBSD__)
    return "freebsd";
#elif defined(__EMSCRIPTEN__)
    return "web";
#else
    return "unix";
#endif
}

bool system_variable(const char *name, char *out, size_t room, size_t *length)
{
    const char *value = getenv(name);
    if (value)
        *length = (size_t)snprintf(out, room, "%s", value);
    return value != NULL;
}

void system_real_path(const char *path, char *out)
{
    if (!realpath(path, out))
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", path);
}
