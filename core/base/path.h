/* Paths. Every `out` and `scratch` holds VFS_MAX_PATH_BYTES. */
#ifndef VFS_CORE_PATH_H
#define VFS_CORE_PATH_H

#include "os/os.h"
#include "vfs_path.h"

/* Gives the form that devices receive: `path` itself if it is clean, or else a copy in `scratch`.
 * A host path only has its variable expanded and its backslashes turned. */
INTERNAL VfsStatus path_normalise(const char *path, bool is_host_path, char *scratch,
                                  const char **out);

/* `folder` may be empty, and may be `out` itself. */
INTERNAL VfsStatus path_join(char *out, const char *folder, const char *name);

/* The length of its "/", "C:/" or "//server/share/", or 0. */
INTERNAL size_t path_root_bytes(const char *host_path);
INTERNAL bool path_is_absolute(const char *host_path);

INTERNAL void path_turn_backslashes(char *path);

/* The length of the user's folder, such as ${user_data}, that `text` starts with, or 0. */
INTERNAL size_t path_variable(const char *text, UserFolder *out);
INTERNAL VfsStatus path_user_folder(UserFolder folder, char *out);
/* Gives a host path as typed, or in `scratch` if it starts with a variable of ours. Another
 * program's variable there is refused, unless something has that very name. */
INTERNAL VfsStatus path_expand(const char *typed, char *scratch, const char **out);
/* The same, and makes it absolute: against `base` or, if that is NULL, the current folder. A
 * path with a `base` is from vfs.conf, and has been expanded already. */
INTERNAL VfsStatus path_on_host(char *out, const char *base, const char *typed);

#endif
