#include "os.h"

#include <dlfcn.h>
#include <string.h>

void *os_module_open(const char *absolute_path, char *problem)
{
    void *module = dlopen(absolute_path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        (void)snprintf(problem, VFS_MAX_PATH_BYTES, "%s", dlerror());
    return module;
}

VfsPluginEntry *os_module_entry(void *module, const char *symbol)
{
    /* ISO C has no cast from an object pointer to a function pointer; POSIX allows this copy. */
    void *address = dlsym(module, symbol);
    VfsPluginEntry *entry = NULL;
    memcpy(&entry, &address, sizeof entry);
    return entry;
}

void os_module_close(void *module)
{
    dlclose(module);
}

const VfsLinkedPlugin *os_linked_plugins(void)
{
    return NULL;
}

/* In a game's folder, the file of that name beside the library stands for it. A relative path to
 * the library is no guide, since the current folder may have changed. */
void os_installed_path(const char *configured, char *out)
{
    static const char within_library = 0;
    Dl_info library;
    if (dladdr(&within_library, &library) && library.dli_fname[0] == '/') {
        int folder_bytes = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
        (void)snprintf(out, VFS_MAX_PATH_BYTES, "%.*s%s", folder_bytes, library.dli_fname,
                       strrchr(configured, '/'));
        if (os_path_exists(out))
            return;
    }
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", configured);
}
