/* The registered devices, by name. Each holds its module. */
#include "registry.h"
#include "vfs_linked_list.h"

#include <string.h>

Device *registry_peek(const Vfs *vfs, const char *name)
{
    Device *device = vfs->devices;
    while (device && strcmp(device->table.name, name) != 0)
        device = device->next;
    return device;
}

void registry_withdraw(Vfs *vfs, Device *device)
{
    if (!atomic_exchange(&device->is_registered, false))
        return;
    VFS_UNLINK_SINGLE(Device, vfs->devices, device, next);
    module_release(device->module);
}

VfsStatus registry_publish(Vfs *vfs, Module *module)
{
    module->is_starting = false;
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
        device->number = ++vfs->last_device_number;
        device->is_registered = true;
        module_retain(module);
    }
    return VFS_OK;
}

VfsStatus registry_add(Vfs *vfs, const VfsFileDevice *device, void *context)
{
    Module *module = NULL;
    VfsStatus status = module_of_device(vfs, device, context, &module);
    if (status == VFS_OK)
        status = registry_publish(vfs, module);
    module_release(module);
    return status;
}

Suggestion registry_suggest(const Vfs *vfs, const char *typed)
{
    Suggestion suggestion = {.typed = typed};
    for (const Device *device = vfs->devices; device; device = device->next)
        suggestion_offer(&suggestion, device->table.name);
    for (const Plugin *plugin = vfs->plugins; plugin; plugin = plugin->next)
        if (!plugin->module)
            suggestion_offer(&suggestion, plugin->name.text);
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
    Plugin *namesake = plugins_find(vfs, name);
    bool has_namesake = namesake && namesake->is_optional;
    VfsStatus status = has_namesake ? plugins_load(vfs, namesake) : VFS_OK;
    if (status == VFS_OK || status == VFS_ERROR_NOT_FOUND)
        status = plugins_load_optional(vfs, name);
    if (status != VFS_OK || registry_peek(vfs, name))
        return status;

    /* The search may have replaced the message of the plugin that matters. */
    if (has_namesake)
        status = plugins_load(vfs, namesake);
    if (status != VFS_OK)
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

static Device *next_device(Vfs *vfs, bool needs_claim, uint64_t *cursor)
{
    os_mutex_lock(&vfs->registry_lock);
    Device *device = vfs->devices;
    while (device && (device->number <= *cursor || (needs_claim && !device->table.claim)))
        device = device->next;
    if (device) {
        *cursor = device->number;
        module_retain(device->module);
    }
    os_mutex_unlock(&vfs->registry_lock);
    return device;
}

Device *registry_next(Vfs *vfs, uint64_t *cursor)
{
    return next_device(vfs, false, cursor);
}

static VfsStatus ask_new_devices(Vfs *vfs, Choice *choice, uint64_t *cursor)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && choice->best != VFS_MATCH_CERTAIN) {
        Device *device = next_device(vfs, choice->needs_claim, cursor);
        if (!device)
            break;
        VfsMatch match = VFS_MATCH_NONE;
        status = choice->score(&device->table, choice->context, &match);
        if (match > choice->best && name_parse(device->table.name, &choice->name) == VFS_OK)
            choice->best = match;
        module_release(device->module);
    }
    return status;
}

/* Tries the first plugin from number `*tried` on that is not loaded, if there is one. */
static VfsStatus try_next_plugin(Vfs *vfs, Choice *choice, size_t *tried, bool *has_tried)
{
    os_mutex_lock(&vfs->registry_lock);
    Plugin *plugin = vfs->plugins;
    size_t number = 0;
    for (; plugin && (number < *tried || plugin->module); number++)
        plugin = plugin->next;
    *tried = number + 1;
    *has_tried = plugin != NULL;
    VfsStatus status = plugin ? plugins_try(vfs, plugin, choice->unloaded) : VFS_OK;
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

VfsStatus registry_choose(Vfs *vfs, Choice *choice)
{
    uint64_t cursor = 0;
    size_t tried = 0;
    bool may_have_more = !choice->loads_nothing;
    VfsStatus status = ask_new_devices(vfs, choice, &cursor);
    /* It asks once more after the last plugin, since another thread may have loaded some. */
    while (status == VFS_OK && choice->best != VFS_MATCH_CERTAIN && may_have_more) {
        status = try_next_plugin(vfs, choice, &tried, &may_have_more);
        if (status == VFS_OK)
            status = ask_new_devices(vfs, choice, &cursor);
    }
    return status;
}

const void *offered_table(const VfsFileDevice *device, const char *name, uint32_t version)
{
    for (const VfsExtensionOffer *offer = device->extensions; offer && offer->name; offer++)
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
    const void *table = offered_table(&found->table, name, version);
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
