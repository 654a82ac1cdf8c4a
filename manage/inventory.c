/* Lists what a configuration has: its devices, and the files that hold its secrets. */
#include "manage.h"

VfsStatus vfs_each_device(Vfs *vfs, VfsDeviceFunction *visit, void *context)
{
    if (!vfs || !visit)
        return error_bad_call(__func__);
    error_reset();
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = plugins_load_optional(vfs, NULL);
    uint64_t last_number = vfs->last_device_number; /* `visit` may add more */
    os_mutex_unlock(&vfs->registry_lock);
    uint64_t cursor = 0;
    while (status == VFS_OK) {
        Device *device = registry_next(vfs, &cursor);
        if (!device)
            break;
        if (device->number <= last_number)
            visit(context, &device->table, device->module->path);
        module_release(device->module);
    }
    return error_finish(status, NULL, NULL);
}

/* A key may be a secret for all we know if its plugin is absent, or it was for another `type`. */
static VfsStatus visit_secret_files(Vfs *vfs, const Device *device, const Setting *setting,
                                    VfsPathFunction *found, void *context)
{
    VfsStatus status = VFS_OK;
    for (; setting && status == VFS_OK; setting = setting->next) {
        const VfsOption *option = device ? option_find(&device->table, setting->key.text) : NULL;
        const ConfigFile *file = config_file_at(vfs, setting->line);
        const char *base = config_folder_at(vfs, setting->line);
        bool is_secret =
            option ? option->type == VFS_OPTION_SECRET : !name_is(&setting->key, TYPE_KEY);
        const char *typed = is_secret && file ? vfs_path_last_name(file->path) : "";
        if (option && option->type == VFS_OPTION_SECRET_FILE)
            typed = setting->value;
        char path[VFS_MAX_PATH_BYTES];
        if (typed[0] && path_on_host(path, base, typed) == VFS_OK)
            status = found(context, path);
    }
    return status;
}

static VfsStatus each_secret_file(const VfsHost *host, VfsPathFunction *found, void *context)
{
    Vfs *vfs = host_vfs(host);
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = VFS_OK;
    for (const Instance *each = vfs->instances; each && status == VFS_OK; each = each->next) {
        const char *type = instance_type(vfs, each->name.text);
        status = plugins_load_optional(vfs, type);
        const Device *device = registry_peek(vfs, type);
        if (status == VFS_OK)
            status = visit_secret_files(vfs, device, each->settings, found, context);
        if (status == VFS_OK)
            status = visit_secret_files(vfs, device, each->replaced, found, context);
    }
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

static VfsStatus manage_start(Vfs *vfs, void *state)
{
    (void)state;
    vfs->host.each_secret_file = each_secret_file;
    return VFS_OK;
}

const BuiltIn *manage_built_in(void)
{
    static const BuiltIn built_in = {.start = manage_start};
    return &built_in;
}
