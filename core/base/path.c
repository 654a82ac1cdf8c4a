#include "path.h"

#include "error.h"
#include "vfs_host_path.h"

#include <string.h>

static VfsStatus too_long(void)
{
    return fail(VFS_ERROR_LIMIT, "the path is longer than the limit of %d bytes",
                VFS_MAX_PATH_BYTES - 1);
}

#define STRIDE 16
#define STRIDES_A_TURN 4 /* most paths then take one turn, so the loop's end is no surprise */

/* Being fixed in length and free of branches, it lets the compiler test all the bytes at once. */
static inline void mark_suspects(const char *part, uint8_t *suspect)
{
    for (size_t i = 0; i < STRIDE; i++) {
        bool dot_or_slash_follows = (part[i + 1] | 1) == '/';
        suspect[i] |= (uint8_t)((part[i] == '\\') | ((part[i] == '/') & dot_or_slash_follows));
    }
}

/* Every lookup pays for this, and nearly every path passes. A dotfile takes the slow way, to the
 * same end. */
static bool is_plainly_clean(const char *path, size_t length)
{
    if (length == 0)
        return true;
    if (path[0] == '/' || path[0] == '.' || path[length - 1] == '/')
        return false;

    char padded[STRIDE + 1] = {0};
    if (length < STRIDE) {
        path = memcpy(padded, path, length);
        length = STRIDE;
    }
    size_t last_start = length - STRIDE;
    uint8_t suspect[STRIDE] = {0};
    for (size_t start = 0; start < length;) {
#pragma GCC unroll 4
        for (int i = 0; i < STRIDES_A_TURN; i++, start += STRIDE)
            mark_suspects(path + (start < last_start ? start : last_start), suspect);
    }
    static const uint8_t none[STRIDE] = {0};
    return memcmp(suspect, none, STRIDE) == 0;
}

/* Out of line, so that a clean path does not pay for its registers. */
VFS_NOINLINE static VfsStatus rebuild(const char *path, size_t length, char *out)
{
    if (!vfs_path_clean(path, length, out, &length))
        return fail(VFS_ERROR_BAD_PATH, "\"..\" leads out of the root");
    return VFS_OK;
}

void path_turn_backslashes(char *path)
{
    for (path = strchr(path, '\\'); path; path = strchr(path, '\\'))
        *path = '/';
}

VfsStatus path_normalise(const char *path, bool is_host_path, char *scratch, const char **out)
{
    size_t length = strlen(path);
    *out = path;
    if (length >= VFS_MAX_PATH_BYTES)
        return too_long();
    if (is_host_path) {
        VfsStatus status = path_expand(path, scratch, out);
        if (status != VFS_OK || *out == scratch)
            return status;
    }
    if (is_plainly_clean(path, length))
        return VFS_OK;
    *out = scratch;
    if (!is_host_path)
        return rebuild(path, length, scratch);
    path_turn_backslashes(memcpy(scratch, path, length + 1));
    return VFS_OK;
}

VfsStatus path_join(char *out, const char *folder, const char *name)
{
    return vfs_path_join(out, folder, name) ? VFS_OK : too_long();
}

size_t path_root_bytes(const char *host_path)
{
    return vfs_host_root_bytes(host_path);
}

bool path_is_absolute(const char *host_path)
{
    return path_root_bytes(host_path) > 0;
}
