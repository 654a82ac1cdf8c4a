/* Checks a configuration at start, as far as that needs no optional plugin and opens no file. */
#include "config.h"

bool config_awaits_plugin(Vfs *vfs, const char *name)
{
    os_mutex_lock(&vfs->registry_lock);
    const char *type = instance_type(vfs, name);
    const Plugin *plugin = plugins_find(vfs, type);
    bool awaits = plugin && !plugin->module && !registry_peek(vfs, type);
    os_mutex_unlock(&vfs->registry_lock);
    return awaits;
}

/* An absent plugin may bring devices of any name, so an unknown one has to wait for its first use,
 * unless it is one slip of the finger away from a known one. */
static bool must_wait(Vfs *vfs, const char *name)
{
    const char *type = instance_type(vfs, name);
    if (config_awaits_plugin(vfs, name))
        return true;
    if (plugins_load_optional(vfs, type) != VFS_OK || registry_peek(vfs, type))
        return false;
    const Plugin *absent = vfs->plugins;
    while (absent && absent->module)
        absent = absent->next;
    return absent && registry_suggest(vfs, type).distance > 1;
}

VfsStatus config_validate_list(Vfs *vfs, const char *devices, int line)
{
    DeviceList list;
    VfsStatus status = alias_expand(vfs, devices, line, &list);
    for (size_t i = 0; status == VFS_OK && i < list.count; i++)
        if (!must_wait(vfs, list.names[i].text))
            status = stack_check_place(vfs, &list, i);
    return status;
}

static VfsStatus load_required_plugins(Vfs *vfs)
{
    char folder[VFS_MAX_PATH_BYTES] = "";
    if (!vfs->skips_installed_plugins)
        os_installed_path(VFS_PLUGIN_FOLDER, folder);
    VfsStatus status = folder[0] ? plugins_add_folder(vfs, folder, 0) : VFS_OK;
    for (Plugin *plugin = vfs->plugins; plugin && status == VFS_OK; plugin = plugin->next)
        if (!plugin->is_optional)
            status = plugins_load(vfs, plugin);
    return status == VFS_ERROR_NOT_FOUND ? recast(status, VFS_ERROR_PLUGIN) : status;
}

VfsStatus config_validate(Vfs *vfs)
{
    uint32_t roles = 0;
    VfsStatus status = load_required_plugins(vfs);
    for (const Instance *each = vfs->instances; each && status == VFS_OK; each = each->next)
        if (!must_wait(vfs, each->name.text))
            status = instance_roles(vfs, each->name.text, &roles);
    for (const Alias *alias = vfs->aliases; alias && status == VFS_OK; alias = alias->next) {
        status = config_validate_list(vfs, alias->name.text, alias->line);
        if (status == VFS_OK)
            status = at_line(vfs, alias->line, alias_check_name(vfs, &alias->name));
    }
    for (const ConfigSection *each = vfs->sections; each && status == VFS_OK; each = each->next)
        if (each->validate)
            status = each->validate(each->context);
    return status;
}
