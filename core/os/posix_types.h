#ifndef VFS_CORE_POSIX_TYPES_H
#define VFS_CORE_POSIX_TYPES_H

#include <pthread.h>

#define OS_NAMES_HOLD_BACKSLASHES true

typedef struct VfsLock {
    pthread_mutex_t native;
} OsMutex;

typedef struct VfsCondition {
    pthread_cond_t native;
} OsCondition;

#endif
