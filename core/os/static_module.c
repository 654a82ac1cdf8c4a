/* Takes the loader's place in the static library. The build defines LINKED_PLUGINS, as in
 * PLUGIN(disk) PLUGIN(pak). */
#include "os.h"

#ifndef LINKED_PLUGINS
#define LINKED_PLUGINS
#endif

#define PLUGIN(name) VfsPluginEntry vfs_plugin_##name;
LINKED_PLUGINS
#undef PLUGIN

const VfsLinkedPlugin *os_linked_plugins(void)
{
#define PLUGIN(name) {#name, vfs_plugin_##name},
    static const VfsLinkedPlugin plugins[] = {LINKED_PLUGINS{0}};
    return plugins;
}

void *os_module_open(const char *absolute_path, char *problem)
{
    (void)snprintf(problem, VFS_MAX_PATH_BYTES,
                   "%.4000s: this is the static libvfs, which loads no shared object",
                   absolute_path);
    return NULL;
}

VfsPluginEntry *os_module_entry(void *module, const char *symbol)
{
    (void)module, (void)symbol;
    return NULL;
}

void os_module_close(void *module)
{
    (void)module;
}

void os_installed_path(const char *configured, char *out)
{
    (void)configured;
    out[0] = '\0';
}
