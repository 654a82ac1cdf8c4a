/* What the tests need to know of the platform. */
#ifndef VFS_TEST_PLATFORM_H
#define VFS_TEST_PLATFORM_H

#include "vfs_platform.h"

#include <stdbool.h>

#define MODULE_SUFFIX VFS_MODULE_SUFFIX

#ifdef _WIN32
#define NEEDS_POSIX(what) test_abandon(what)
#define malloc_usable_size _msize
#define symlink(target, path) ((void)(target), (void)(path), test_abandon("symbolic links"))
#define setenv(name, value, replaces) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")

void *memmem(const void *bytes, size_t size, const void *part, size_t part_bytes);
/* Has Wine grant oplocks as NTFS does, so that a watch reports a closed file at once. */
void force_oplocks(void);
#else
#define force_oplocks() ((void)0)
#define NEEDS_POSIX(what) ((void)0)
#endif

bool module_is_loaded(const char *path);
/* Ends the test, as skipped, if the host forbids a name in the path. */
void need_names(const char *path);

#endif
