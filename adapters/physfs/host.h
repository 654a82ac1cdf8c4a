/* What differs between systems: posix_host.c and windows_host.c. Paths are UTF-8. Errors are set as
 * drop_in.h says, and -1 is a descriptor's NULL. */
#ifndef VFS_PHYSFS_HOST_H
#define VFS_PHYSFS_HOST_H

#include "drop_in.h"

/* ---- Places ---- */

extern const char host_separator[];
extern const bool host_has_organisation_folder; /* in PHYSFS_getPrefDir */

bool host_own_file(char *out); /* the shared library's; sets no error */
bool host_home_folder(char *out);
void host_each_disc(PHYSFS_StringCallback visit, void *context);

/* ---- Names ---- */

/* The absolute path, with `/` between its names, of something that exists. */
bool host_real_path(const char *path, char *out);
/* Follows no link at the end of the path, and leaves `readonly` false. */
bool host_stat(const char *path, PHYSFS_Stat *out);
bool host_is_read_only(const char *path);

typedef bool NameFunction(void *context, const char *name); /* false to stop */
/* Leaves links out unless they are permitted. */
bool host_list(const char *path, NameFunction *visit, void *context);
bool host_remove(const char *path);
bool host_make_folder(const char *path);

/* ---- Open files ---- */

int host_open_to_read(const char *path);
/* Makes the file if it is missing, and keeps what it holds otherwise. */
int host_open_to_write(const char *path);
/* A file with no name, to write and read, which is gone when it is closed. */
int host_open_draft(void);
/* Leaves the descriptor's position alone. Gives the count, or -1. */
int64_t host_read_at(int descriptor, uint64_t offset, void *buffer, size_t size);
bool host_sync(int descriptor);

typedef struct FileIdentity {
    uint64_t drive;
    uint64_t number;
} FileIdentity;

/* These give zeroes for a file that cannot be examined, and set no error. */
FileIdentity host_identify(int descriptor);
FileIdentity host_identify_path(const char *path);

/* As pthread_atfork, where processes fork. */
bool host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
