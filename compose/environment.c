/* ${platform} and ${env:NAME}. */
#include "compose.h"

#include <string.h>

#define ENV_START "${env:"

static VfsStatus append_from_environment(char *out, const char *name, bool starts_path)
{
    size_t used = strlen(out);
    size_t length = 0;
    if (!system_variable(name, out + used, MAX_VALUE_BYTES - used, &length))
        return fail(VFS_ERROR_CONFIG, "the environment variable \"%s\" is not set", name);
    if (used + length >= MAX_VALUE_BYTES)
        return fail(
            VFS_ERROR_LIMIT,
            "the environment variable \"%s\" makes the value longer than the limit of 64 KiB",
            name);
    if (length == 0 && starts_path)
        return fail(VFS_ERROR_CONFIG,
                    "the environment variable \"%s\" is empty, so the path would start at the root",
                    name);
    return VFS_OK;
}

VfsStatus environment_append(const ConfigLine *line, char *out, const char *typed, size_t bytes)
{
    if (vfs_after_prefix(typed, "${platform}"))
        return config_append(out, system_name(), strlen(system_name()));
    if (!vfs_after_prefix(typed, ENV_START))
        return VFS_ERROR_NOT_FOUND;
    const char *start = typed + strlen(ENV_START);
    size_t name_bytes = strcspn(start, "}/\\ ${:=");
    char name[256];
    if (start[name_bytes] != '}' || name_bytes == 0 || name_bytes >= sizeof name)
        return fail(VFS_ERROR_CONFIG, "%.*s is not of the form ${env:NAME}", (int)bytes, typed);
    if (line->kind != LINE_SETTING)
        return config_refuse_variable(line, typed, bytes);
    (void)snprintf(name, sizeof name, "%.*s", (int)name_bytes, start);
    bool starts_path = out[0] == '\0' && strspn(typed + bytes, "/\\") > 0;
    return append_from_environment(out, name, starts_path);
}
