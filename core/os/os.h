/* All that the core asks of the operating system. Each platform implements it in this folder. */
#ifndef VFS_CORE_OS_H
#define VFS_CORE_OS_H

#include "compiler.h"
#include "vfs.h"

#ifdef _WIN32
#include "windows_types.h"
#else
#include "posix_types.h"
#endif

/* Plugins get these very types, as VfsLock and VfsCondition. */
INTERNAL void os_mutex_init(OsMutex *mutex, bool is_recursive);
INTERNAL void os_mutex_destroy(OsMutex *mutex);
INTERNAL void os_mutex_lock(OsMutex *mutex);
INTERNAL void os_mutex_unlock(OsMutex *mutex);

INTERNAL void os_condition_init(OsCondition *condition);
INTERNAL void os_condition_destroy(OsCondition *condition);
INTERNAL void os_condition_wait(OsCondition *condition, OsMutex *mutex, uint32_t timeout_ms);
INTERNAL void os_condition_wake_one(OsCondition *condition);
INTERNAL void os_condition_wake_all(OsCondition *condition);
INTERNAL uint64_t os_now_ns(void); /* from any start, and never going back */

typedef enum UserFolder {
    USER_FOLDER_DATA,
    USER_FOLDER_CACHE,
    USER_FOLDER_CONFIG,
    USER_FOLDER_COUNT
} UserFolder;

/* Below, `out` and `problem` hold VFS_MAX_PATH_BYTES. */

/* Gives NULL on failure, and then says why in `problem`. */
INTERNAL void *os_module_open(const char *absolute_path, char *problem);
INTERNAL VfsPluginEntry *os_module_entry(void *module, const char *symbol);
INTERNAL void os_module_close(void *module);
/* The plugins in the static library, or NULL. */
INTERNAL const VfsLinkedPlugin *os_linked_plugins(void);
/* Where a file or folder is now that `make install` was to put at `configured`; or "" if this
 * build installs none. */
INTERNAL void os_installed_path(const char *configured, char *out);

/* Also true if the drive cannot say, so that opening it reports why. */
INTERNAL bool os_path_exists(const char *path);
/* On failure these say why in `out`. */
INTERNAL bool os_current_folder(char *out);
INTERNAL bool os_user_folder(UserFolder folder, char *out);
INTERNAL bool os_program_file(char *out);

#endif
