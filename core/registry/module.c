/* The life of a plugin's code: loading it, starting it, and unloading it after its last use. */
#include "registry.h"
#include "vfs_option.h"

#define ENTRY_SYMBOL "vfs_plugin_entry"

static Module *module_new(Vfs *vfs)
{
    Module *module = memory_zeroed(vfs, sizeof *module);
    if (module) {
        module->plugin = (VfsPlugin){.struct_size = sizeof(VfsPlugin), .host = &vfs->host};
        module->plugin.module = "the program";
        module->references = 1;
        module->is_starting = true;
    }
    return module;
}

static VfsStatus call_entry(Module *module, VfsPluginEntry *entry)
{
    VfsStatus status = entry(&module->plugin);
    if (module->plugin.abi_version > VFS_ABI_VERSION)
        return fail(VFS_ERROR_PLUGIN, "it needs plugin interface %u, and libvfs %s has only %d",
                    (unsigned)module->plugin.abi_version, PACKAGE_VERSION, VFS_ABI_VERSION);
    if (status == VFS_ERROR_NOT_FOUND) /* which would pass for a plugin that is absent */
        return recast(status, VFS_ERROR_PLUGIN);
    if (status != VFS_OK)
        return status;
    return registry_publish(host_vfs(module->plugin.host), module);
}

static VfsStatus keep_if_started(Module *module, VfsStatus status, Module **out)
{
    if (status == VFS_OK)
        *out = module;
    else
        module_release(module);
    return status;
}

VfsStatus module_link(Vfs *vfs, VfsPluginEntry *entry, Module **out)
{
    Module *module = module_new(vfs);
    if (!module)
        return VFS_ERROR_NO_MEMORY;
    return keep_if_started(module, call_entry(module, entry), out);
}

static VfsStatus load_library(Module *module, const char *path)
{
    char problem[VFS_MAX_PATH_BYTES];
    module->path = memory_copy_text(host_vfs(module->plugin.host), path);
    if (!module->path)
        return VFS_ERROR_NO_MEMORY;
    module->plugin.module = module->path;
    module->library = os_module_open(path, problem);
    if (!module->library)
        return fail(VFS_ERROR_PLUGIN, "it is not a plugin that can be loaded: %s", problem);
    VfsPluginEntry *entry = os_module_entry(module->library, ENTRY_SYMBOL);
    if (!entry)
        return fail(VFS_ERROR_PLUGIN, "%s is not a plugin: it does not export " ENTRY_SYMBOL, path);
    return call_entry(module, entry);
}

VfsStatus module_load(Vfs *vfs, const char *absolute_path, Module **out)
{
    Module *module = module_new(vfs);
    if (!module)
        return VFS_ERROR_NO_MEMORY;
    return keep_if_started(module, load_library(module, absolute_path), out);
}

/* Its device is not registered yet. */
VfsStatus module_of_device(Vfs *vfs, const VfsFileDevice *device, void *context, Module **out)
{
    Module *module = module_new(vfs);
    if (!module)
        return VFS_ERROR_NO_MEMORY;
    module->plugin.context = context;
    return keep_if_started(module, module_add_device(&module->plugin, device), out);
}

static VfsStatus check_table(const VfsFileDevice *table)
{
    Name name;
    if (name_parse(table->name, &name) != VFS_OK || !name_is(&name, table->name))
        return fail(VFS_ERROR_PLUGIN,
                    "a device needs a name of lower-case letters, digits, _ and -");
    if ((table->roles & (VFS_ROLE_SOURCE | VFS_ROLE_ARCHIVE)) && !table->open)
        return fail(VFS_ERROR_PLUGIN, "the device \"%s\" yields files, so it needs `open`",
                    table->name);
    if (!table->roles && !table->extensions)
        return fail(VFS_ERROR_PLUGIN, "the device \"%s\" has neither `roles` nor `extensions`",
                    table->name);
    for (const VfsOption *option = table->options; option && option->name; option++)
        if (!vfs_option_is_sound(option))
            return fail(VFS_ERROR_PLUGIN,
                        "the option %s.%s needs a default that it accepts, and a summary that "
                        "starts like \"a|b:\" for a choice or \"1..9:\" for a range",
                        table->name, option->name);
    for (const VfsExtensionOffer *offer = table->extensions; offer && offer->name; offer++)
        if (offer->version == 0 || !offer->table)
            return fail(VFS_ERROR_PLUGIN,
                        "the device \"%s\" offers %s, which needs a `version` and a `table`",
                        table->name, offer->name);
    return VFS_OK;
}

VfsStatus module_add_device(VfsPlugin *plugin, const VfsFileDevice *device)
{
    Module *module = (Module *)plugin;
    if (!module->is_starting)
        return fail(VFS_ERROR_PLUGIN, "a plugin can add devices only while it starts");
    if (!device || device->struct_size == 0)
        return fail(VFS_ERROR_PLUGIN, "a device needs `struct_size = sizeof(VfsFileDevice)`");

    Device added = {.module = module};
    vfs_copy_sized(&added.table, sizeof added.table, device, device->struct_size);
    VfsStatus status = check_table(&added.table);
    if (status != VFS_OK)
        return status;

    Device **end = &module->devices;
    while (*end)
        end = &(*end)->next_in_module;
    *end = memory_resize(host_vfs(plugin->host), NULL, sizeof added);
    if (!*end)
        return VFS_ERROR_NO_MEMORY;
    **end = added;
    return VFS_OK;
}

void module_retain(Module *module)
{
    atomic_fetch_add(&module->references, 1);
}

void module_release(Module *module)
{
    if (!module || atomic_fetch_sub(&module->references, 1) > 1)
        return;
    Vfs *vfs = host_vfs(module->plugin.host);
    if (module->plugin.stop)
        module->plugin.stop(&module->plugin);
    for (Device *device = module->devices, *next; device; device = next) {
        next = device->next_in_module;
        memory_free(vfs, device);
    }
    if (module->library)
        os_module_close(module->library);
    memory_free(vfs, module->path);
    memory_free(vfs, module);
}
