/* Host paths as people type them: relative, with either separator, or starting with a variable. */
#include "error.h"
#include "os/os.h"
#include "path.h"
#include "text.h"

#include <string.h>

#define SEPARATORS "/\\"
#define VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char *const folder_variables[] = {"${user_data}", "${user_cache}", "${user_config}"};

size_t path_variable(const char *text, UserFolder *out)
{
    for (*out = 0; text[0] == '$' && *out < USER_FOLDER_COUNT; (*out)++)
        if (vfs_after_prefix(text, folder_variables[*out]))
            return strlen(folder_variables[*out]);
    return 0;
}

VfsStatus path_user_folder(UserFolder folder, char *out)
{
    if (!os_user_folder(folder, out))
        return fail(VFS_ERROR_CONFIG, "%s %s", folder_variables[folder], out);
    return VFS_OK;
}

/* Whether a path starts as a shell, make, PowerShell or cmd spells a variable. */
static bool starts_with_foreign_variable(const char *path)
{
    if (path[0] != '$' && path[0] != '~' && path[0] != '%')
        return false;
    size_t name_bytes = strspn(path + 1, VARIABLE_LETTERS);
    if (name_bytes > 0 && vfs_is_digit(path[1]))
        return false;
    if (path[0] == '$')
        return name_bytes > 0 || path[1] == '{' || path[1] == '(';
    if (path[0] == '~') /* "~old" may well be a file's name, but "~bob/saves" is no folder's */
        return path[1] == '\0' || strspn(path + 1 + name_bytes, SEPARATORS) > 0;
    /* Two letters, as in "%E3%81", are more likely an escaped byte. */
    return name_bytes > 2 && (path[1 + name_bytes] == '%' || path[1 + name_bytes] == '(');
}

static VfsStatus copy_base(char *out, const char *base)
{
    if (base)
        return path_join(out, "", base);
    if (!os_current_folder(out))
        return fail(VFS_ERROR_IO, "cannot find the current folder: %s", out);
    return VFS_OK;
}

/* Taken as a name, "$HOME" would get a player's saves put in a folder that nobody looks in. */
static VfsStatus refuse_foreign_variable(const char *base, const char *typed)
{
    if (!starts_with_foreign_variable(typed))
        return VFS_OK;
    size_t name_bytes = strcspn(typed, SEPARATORS);
    char path[VFS_MAX_PATH_BYTES];
    VfsStatus status = copy_base(path, base);
    if (status != VFS_OK)
        return status;
    size_t used = strlen(path);
    (void)snprintf(path + used, sizeof path - used, "/%.*s", (int)name_bytes, typed);
    if (os_path_exists(path))
        return VFS_OK;
    return fail(VFS_ERROR_BAD_PATH,
                "\"%.*s\" is not expanded; use ${user_data} or a full path, or put ./ in front if "
                "that is really its name",
                (int)name_bytes, typed);
}

/* Gives the folder that `*typed` starts from, and steps past the variable that names it, if any. */
static VfsStatus find_start(char *out, const char *base, const char **typed)
{
    if (base && vfs_after_prefix(*typed, "${")) /* a variable's own text */
        return copy_base(out, base);
    UserFolder folder = USER_FOLDER_DATA;
    size_t variable_bytes = path_variable(*typed, &folder);
    if (variable_bytes > 0) {
        *typed += variable_bytes;
        return path_user_folder(folder, out);
    }
    out[0] = '\0';
    if (path_is_absolute(*typed))
        return VFS_OK;
    VfsStatus status = refuse_foreign_variable(base, *typed);
    return status == VFS_OK ? copy_base(out, base) : status;
}

VfsStatus path_on_host(char *out, const char *base, const char *typed)
{
    VfsStatus status = find_start(out, base, &typed);
    if (status != VFS_OK)
        return status;
    size_t start_bytes = strlen(out);
    if (start_bytes > 0)
        typed += strspn(typed, SEPARATORS);
    status = path_join(out, out, typed);
    if (status != VFS_OK || !strchr(typed, '\\'))
        return status;
    /* A backslash is a separator typed on Windows, unless something here has that very name. */
    if (!OS_NAMES_HOLD_BACKSLASHES || !os_path_exists(out))
        path_turn_backslashes(out + start_bytes);
    return VFS_OK;
}

VfsStatus path_expand(const char *typed, char *scratch, const char **out)
{
    *out = typed;
    UserFolder folder = USER_FOLDER_DATA;
    if (path_variable(typed, &folder) == 0)
        return refuse_foreign_variable(NULL, typed);
    *out = scratch;
    return path_on_host(scratch, NULL, typed);
}
