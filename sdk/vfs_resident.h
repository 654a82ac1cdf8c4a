/* For a plugin whose library must never be unloaded. Call this at its start, and link it with
 * -Wl,-z,nodelete, which is what does it on ELF systems. */
#ifndef VFS_RESIDENT_H
#define VFS_RESIDENT_H

#ifdef _WIN32
#include <windows.h>

static inline void vfs_stay_resident(void)
{
    static const wchar_t within_module = 0;
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &within_module, &module);
}
#elif defined(__APPLE__)
#include <dlfcn.h>

static inline void vfs_stay_resident(void)
{
    static const char within_module = 0;
    Dl_info module;
    if (dladdr(&within_module, &module))
        (void)dlopen(module.dli_fname, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}
#else
static inline void vfs_stay_resident(void)
{
}
#endif

#endif
