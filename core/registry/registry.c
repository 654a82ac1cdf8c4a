/* The registered devices, by name. Each holds its module. */
#include "stack/stack.h"

#include <string.h>

/* The registered devices at one moment, so that they can be called without the lock. */
typedef struct Snapshot {
    Device **devices;
    size_t count;
} Snapshot;

Device *registry_peek(const Vfs *vfs, const char *name)
{
    Device *device = vfs->devices;
    while (device && strcmp(device->table.name, name) != 0)
        device = device->next;
    return device;
}

void registry_withdraw(Vfs *vfs, Device *device)
{
    if (!atomic_exchange(&device->registered, false))
        return;
    Device **link = &vfs->devices;
    while (*link != device)
        link = &(*link)->next;
    *link = device->next;
    module_release(device->module);
}

VfsStatus registry_publish(Vfs *vfs, Module *module)
{
    module->starting = false;
    for (Device *device = module->devices; device; device = device->next_in_module) {
        if (registry_peek(vfs, device->table.name)) {
            for (Device *added = module->devices; added != device; added = added->next_in_module)
                registry_withdraw(vfs, added);
            return fail(VFS_ERROR_EXISTS, "there is a device \"%s\" already", device->table.name);
        }
        Device **end = &vfs->devices;
        while (*end)
            end = &(*end)->next;
        *end = device;
        device->registered = true;
        module_retain(module);
    }
    return VFS_OK;
}

VfsStatus registry_add(Vfs *vfs, const VfsFileDevice *device, void *context)
{
    Module *module = module_new(vfs);
    VfsStatus status = module ? module_add_device(&module->plugin, device) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK) {
        module->plugin.context = context;
        status = registry_publish(vfs, module);
    }
    module_release(module);
    return status;
}

Suggestion registry_suggest(const Vfs *vfs, const char *typed)
{
    Suggestion suggestion = {.typed = typed};
    for (const Device *device = vfs->devices; device; device = device->next)
        suggestion_offer(&suggestion, device->table.name);
    for (const PluginSlot *slot = vfs->plugins; slot; slot = slot->next)
        if (!slot->module)
            suggestion_offer(&suggestion, slot->name.text);
    for (const Instance *instance = vfs->instances; instance; instance = instance->next)
        if (!name_is(&instance->name, typed))
            suggestion_offer(&suggestion, instance->name.text);
    for (const Alias *alias = vfs->aliases; alias; alias = alias->next)
        if (!name_is(&alias->name, typed))
            suggestion_offer(&suggestion, alias->name.text);
    return suggestion;
}

static VfsStatus load_provider(Vfs *vfs, const char *name)
{
    PluginSlot *slot = plugins_find(vfs, name);
    VfsStatus status = slot && slot->optional ? plugins_load(vfs, slot) : VFS_OK;
    if (status == VFS_OK || status == VFS_ERROR_NOT_FOUND)
        status = plugins_load_optional(vfs, name);
    if (status != VFS_OK || registry_peek(vfs, name))
        return status;

    /* The search may have replaced the message of the plugin that matters. */
    if (slot && slot->optional && (status = plugins_load(vfs, slot)) != VFS_OK)
        return recast(status, VFS_ERROR_PLUGIN);
    Suggestion nearest = registry_suggest(vfs, name);
    char hint[VFS_MAX_NAME_BYTES + 24] = "";
    if (nearest.distance <= (strlen(name) + 1) / 2)
        (void)snprintf(hint, sizeof hint, " (did you mean \"%s\"?)", nearest.best);
    return fail(VFS_ERROR_PLUGIN,
                "unknown device \"%s\"%s; if a plugin provides it, add that to \"load\" or "
                "\"optional\" under [plugins] in %s",
                name, hint, vfs->config_path);
}

VfsStatus registry_find(Vfs *vfs, const char *name, Device **out)
{
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = registry_peek(vfs, name) ? VFS_OK : load_provider(vfs, name);
    if (status == VFS_OK) {
        *out = registry_peek(vfs, name);
        module_retain((*out)->module);
    }
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

static VfsStatus snapshot_take(Vfs *vfs, bool with_optional, Snapshot *out)
{
    *out = (Snapshot){0};
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = with_optional ? plugins_load_optional(vfs, NULL) : VFS_OK;
    size_t count = 0;
    for (const Device *device = vfs->devices; device; device = device->next)
        count++;
    if (status == VFS_OK && !(out->devices = memory_zeroed(vfs, count * sizeof(Device *))))
        status = VFS_ERROR_NO_MEMORY;
    for (Device *device = vfs->devices; device && status == VFS_OK; device = device->next) {
        module_retain(device->module);
        out->devices[out->count++] = device;
    }
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

static void snapshot_free(Vfs *vfs, Snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        module_release(snapshot->devices[i]->module);
    memory_free(vfs, snapshot->devices);
}

VfsStatus registry_visit(Vfs *vfs, DeviceVisitor *visit, void *context)
{
    Snapshot snapshot;
    VfsStatus status = snapshot_take(vfs, false, &snapshot);
    for (size_t i = 0; i < snapshot.count && status == VFS_OK; i++)
        status = visit(context, snapshot.devices[i]);
    snapshot_free(vfs, &snapshot);
    return status;
}

/* Asks the devices from number `*asked` on. */
static VfsStatus ask_new_devices(Vfs *vfs, Choice *choice, size_t *asked)
{
    Snapshot snapshot;
    VfsStatus status = snapshot_take(vfs, false, &snapshot);
    while (*asked < snapshot.count && status == VFS_OK && choice->best != VFS_MATCH_CERTAIN) {
        const VfsFileDevice *table = &snapshot.devices[(*asked)++]->table;
        VfsMatch match = VFS_MATCH_NONE;
        status = choice->score(table, choice->context, &match);
        if (match > choice->best && name_parse(table->name, &choice->name) == VFS_OK)
            choice->best = match;
    }
    snapshot_free(vfs, &snapshot);
    return status;
}

/* Tries the first plugin from number `*tried` on that is not loaded. False if there is none. */
static bool try_next_plugin(Vfs *vfs, Choice *choice, size_t *tried, VfsStatus *status)
{
    os_mutex_lock(&vfs->registry_lock);
    PluginSlot *slot = vfs->plugins;
    size_t number = 0;
    for (; slot && (number < *tried || slot->module); number++)
        slot = slot->next;
    *tried = number + 1;
    if (slot)
        *status = plugins_try(vfs, slot, choice->unloaded);
    os_mutex_unlock(&vfs->registry_lock);
    return slot != NULL;
}

VfsStatus registry_choose(Vfs *vfs, Choice *choice)
{
    size_t asked = 0;
    size_t tried = 0;
    VfsStatus status = VFS_OK;
    /* It asks once more after the last plugin, since another thread may have loaded some. */
    for (bool may_have_more = true; status == VFS_OK;) {
        status = ask_new_devices(vfs, choice, &asked);
        if (status != VFS_OK || choice->best == VFS_MATCH_CERTAIN || !may_have_more)
            break;
        may_have_more = try_next_plugin(vfs, choice, &tried, &status);
    }
    return status;
}

const void *device_extension(const Device *device, const char *name, uint32_t version)
{
    for (const VfsExtensionOffer *offer = device->table.extensions; offer && offer->name; offer++)
        if (strcmp(offer->name, name) == 0 && offer->version >= version)
            return offer->table;
    return NULL;
}

VfsStatus registry_extension(const VfsHost *host, const char *device, const char *name,
                             uint32_t version, VfsExtension *out)
{
    *out = (VfsExtension){0};
    Name parsed;
    Device *found = NULL;
    VfsStatus status = name_parse(device, &parsed);
    if (status == VFS_OK)
        status = registry_find(host_vfs(host), parsed.text, &found);
    if (status != VFS_OK)
        return status;
    const void *table = device_extension(found, name, version);
    if (table) {
        *out = (VfsExtension){table, &found->module->plugin};
        return VFS_OK;
    }
    module_release(found->module);
    return fail(VFS_ERROR_UNSUPPORTED, "the device \"%s\" offers no %s of version %u", parsed.text,
                name, (unsigned)version);
}

VfsStatus vfs_extension(Vfs *vfs, const char *device, const char *name, uint32_t version,
                        VfsExtension *out)
{
    if (!vfs || !device || !name || !out)
        return error_bad_call(__func__);
    error_reset();
    return error_finish(registry_extension(&vfs->host, device, name, version, out), NULL, NULL);
}

void vfs_extension_release(VfsExtension *extension)
{
    if (extension) {
        module_release((Module *)extension->plugin);
        *extension = (VfsExtension){0};
    }
}

VfsStatus vfs_each_device(Vfs *vfs, VfsDeviceFunction *visit, void *context)
{
    if (!vfs || !visit)
        return error_bad_call(__func__);
    error_reset();
    Snapshot snapshot;
    VfsStatus status = snapshot_take(vfs, true, &snapshot);
    for (size_t i = 0; i < snapshot.count; i++)
        visit(context, &snapshot.devices[i]->table, snapshot.devices[i]->module->path);
    snapshot_free(vfs, &snapshot);
    return error_finish(status, NULL, NULL);
}

VfsStatus vfs_add_device(Vfs *vfs, const VfsFileDevice *device, void *context)
{
    if (!vfs || !device)
        return error_bad_call(__func__);
    change_begin(vfs);
    return change_end(vfs, NULL, registry_add(vfs, device, context));
}

VfsStatus vfs_remove_device(Vfs *vfs, const char *name)
{
    if (!vfs || !name)
        return error_bad_call(__func__);
    change_begin(vfs);
    Device *device = registry_peek(vfs, name);
    VfsStatus status = VFS_OK;
    if (!device)
        status = fail(VFS_ERROR_NOT_FOUND, "there is no device \"%s\"", name);
    else if (strcmp(name, TREE_NAME) == 0)
        status = fail(VFS_ERROR_ARGUMENT, "the device \"" TREE_NAME "\" cannot be removed");
    else
        registry_withdraw(vfs, device);
    return change_end(vfs, NULL, status);
}
