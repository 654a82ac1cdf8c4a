/* The public calls that change the configuration while a program runs. Each changes the registry,
 * and then drops the stacks that this has outdated. */
#include "manage.h"

static void begin_change(Vfs *vfs)
{
    error_reset();
    os_mutex_lock(&vfs->build_lock);
    os_mutex_lock(&vfs->registry_lock);
}

/* `instance` is the one whose options have changed, or NULL. */
static VfsStatus end_change(Vfs *vfs, const char *instance, VfsStatus status)
{
    os_mutex_unlock(&vfs->registry_lock);
    if (status == VFS_OK)
        stacks_drop_outdated(vfs, instance);
    os_mutex_unlock(&vfs->build_lock);
    return error_finish(status, NULL, NULL);
}

static VfsStatus add_usable_alias(Vfs *vfs, const Name *name, const char *devices)
{
    VfsStatus status = alias_check_name(vfs, name);
    if (status == VFS_OK)
        status = alias_add(vfs, name, devices, 0);
    if (status != VFS_OK)
        return status;
    DeviceList list;
    status = stack_plan(vfs, name->text, &list);
    if (status != VFS_OK)
        alias_remove(vfs, vfs->aliases);
    return status;
}

VfsStatus vfs_set_alias(Vfs *vfs, const char *name, const char *devices)
{
    if (!vfs || !name)
        return error_bad_call(__func__);
    begin_change(vfs);
    Name parsed;
    VfsStatus status = name_parse(name, &parsed);
    if (status != VFS_OK)
        return end_change(vfs, NULL, status);
    Alias *old = alias_find(vfs, parsed.text);
    if (devices)
        status = add_usable_alias(vfs, &parsed, devices);
    if (old && status == VFS_OK)
        alias_remove(vfs, old);
    return end_change(vfs, NULL, status);
}

/* Checks the value now, and adds the instance if need be. */
static VfsStatus set_checked_option(Vfs *vfs, const Name *name, const Name *key, const char *value)
{
    if (alias_find(vfs, name->text))
        return fail(VFS_ERROR_CONFIG, "\"%s\" is an alias, and only devices have options",
                    name->text);
    bool sets_type = name_is(key, TYPE_KEY);
    Name type;
    VfsStatus status =
        name_parse(sets_type && value ? value : instance_type(vfs, name->text), &type);
    Device *device = NULL;
    if (status == VFS_OK)
        status = registry_find(vfs, type.text, &device);
    if (status != VFS_OK)
        return status;

    char scratch[VFS_MAX_PATH_BYTES];
    if (!sets_type)
        status = option_check(&device->table, key->text, NULL, scratch, &value);
    module_release(device->module);
    Instance *instance = instance_find(vfs, name->text);
    if (status == VFS_OK && !instance)
        status = instance_add(vfs, name, 0, &instance);
    return status == VFS_OK ? instance_set(vfs, instance, key, value, 0) : status;
}

VfsStatus vfs_set_option(Vfs *vfs, const char *device, const char *key, const char *value)
{
    if (!vfs || !device || !key)
        return error_bad_call(__func__);
    begin_change(vfs);
    Name name;
    Name parsed_key;
    VfsStatus status = name_parse(device, &name);
    if (status == VFS_OK)
        status = name_parse(key, &parsed_key);
    if (status == VFS_OK)
        status = set_checked_option(vfs, &name, &parsed_key, value);
    return end_change(vfs, name.text, status);
}

static VfsStatus load_plugin_now(Vfs *vfs, const char *typed)
{
    Plugin *plugin = plugins_find(vfs, typed);
    if (plugin)
        return plugins_load(vfs, plugin);
    VfsStatus status = plugins_add(vfs, typed, 0, false, &plugin);
    if (status != VFS_OK)
        return status;
    status = plugins_load(vfs, plugin);
    if (status != VFS_OK)
        plugins_remove(vfs, plugin);
    return status;
}

VfsStatus vfs_load_plugin(Vfs *vfs, const char *plugin)
{
    if (!vfs || !plugin)
        return error_bad_call(__func__);
    begin_change(vfs);
    VfsStatus status = load_plugin_now(vfs, plugin);
    if (status == VFS_ERROR_NOT_FOUND)
        status = recast(status, VFS_ERROR_PLUGIN);
    return end_change(vfs, NULL, status);
}

VfsStatus vfs_unload_plugin(Vfs *vfs, const char *name)
{
    if (!vfs || !name)
        return error_bad_call(__func__);
    begin_change(vfs);
    Plugin *plugin = plugins_find(vfs, name);
    if (!plugin)
        return end_change(vfs, NULL, fail(VFS_ERROR_NOT_FOUND, "there is no plugin \"%s\"", name));
    Device *device = plugin->module ? plugin->module->devices : NULL;
    for (; device; device = device->next_in_module)
        registry_withdraw(vfs, device);
    plugins_remove(vfs, plugin);
    return end_change(vfs, NULL, VFS_OK);
}

VfsStatus vfs_add_device(Vfs *vfs, const VfsFileDevice *device, void *context)
{
    if (!vfs || !device)
        return error_bad_call(__func__);
    begin_change(vfs);
    return end_change(vfs, NULL, registry_add(vfs, device, context));
}

VfsStatus vfs_remove_device(Vfs *vfs, const char *name)
{
    if (!vfs || !name)
        return error_bad_call(__func__);
    begin_change(vfs);
    Device *device = registry_peek(vfs, name);
    VfsStatus status = VFS_OK;
    if (!device)
        status = fail(VFS_ERROR_NOT_FOUND, "there is no device \"%s\"", name);
    else if (is_default_device(vfs, name))
        status = fail(VFS_ERROR_ARGUMENT, "the device \"%s\" cannot be removed", name);
    else
        registry_withdraw(vfs, device);
    return end_change(vfs, NULL, status);
}
