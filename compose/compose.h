/* One vfs.conf for every build: `include`, ${platform} and ${env:NAME}. */
#ifndef VFS_COMPOSE_H
#define VFS_COMPOSE_H

#include "builtin.h"

INTERNAL const BuiltIn *compose_built_in(void);

/* The two ConfigHooks. */
INTERNAL VfsStatus includes_merge(Vfs *vfs, Config *config, ConfigFile *file);
INTERNAL VfsStatus environment_append(const ConfigLine *line, char *out, const char *typed,
                                      size_t bytes);

/* Each platform has these. */
INTERNAL const char *system_name(void);
/* False if the environment lacks it. Gives its whole `length`, even if that does not fit. */
INTERNAL bool system_variable(const char *name, char *out, size_t room, size_t *length);
/* One spelling for the many of an existing file; anything else stays as it is. `out` holds
 * VFS_MAX_PATH_BYTES. */
INTERNAL void system_real_path(const char *path, char *out);

#endif
