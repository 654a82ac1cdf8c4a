#ifndef VFS_CORE_POSIX_TYPES_H
#define VFS_CORE_POSIX_TYPES_H

#include <pthread.h>

#define OS_MODULE_SUFFIX ".so"
#define OS_NAMES_HOLD_BACKSLASHES true

typedef pthread_mutex_t OsMutex;
typedef pthread_cond_t OsCondition;

#endif
