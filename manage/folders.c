/* The folders that a game starts from. */
#include "manage.h"

#include <string.h>

static VfsStatus end_with_folder(VfsStatus status, char *out)
{
    if (status != VFS_OK)
        out[0] = '\0';
    return error_finish(status, NULL, NULL);
}

VfsStatus vfs_user_folder(char *out)
{
    if (!out)
        return error_bad_call(__func__);
    error_reset();
    return end_with_folder(path_user_folder(USER_FOLDER_DATA, out), out);
}

VfsStatus vfs_program_folder(char *out)
{
    if (!out)
        return error_bad_call(__func__);
    error_reset();
    if (!os_program_file(out))
        return end_with_folder(fail(VFS_ERROR_IO, "cannot find the program's file: %s", out), out);
    char *last_slash = strrchr(out, '/');
    bool is_in_root = last_slash == strchr(out, '/');
    last_slash[is_in_root] = '\0';
    return VFS_OK;
}
