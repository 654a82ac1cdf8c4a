/* Room for the types of <windows.h>, whose macros the rest of the core is spared. */
#ifndef VFS_CORE_WINDOWS_TYPES_H
#define VFS_CORE_WINDOWS_TYPES_H

/* Windows knows a DLL by its name alone, so a plugin "zstd.dll" would stand in for the library. */
#define OS_NAMES_HOLD_BACKSLASHES false

typedef struct VfsLock {
    void *critical_section[6];
} OsMutex;

typedef struct VfsCondition {
    void *variable;
} OsCondition;

#endif
