/* Finds an extension in whichever device offers it. VfsHost has the contract. */
#include "tree.h"

static VfsStatus score_offer(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    const VfsExtensionOffer *wanted = context;
    if (offered_table(device, wanted->name, wanted->version))
        *out = VFS_MATCH_CERTAIN;
    return VFS_OK;
}

static VfsStatus try_plugin_named(Vfs *vfs, const char *name)
{
    os_mutex_lock(&vfs->registry_lock);
    Plugin *plugin = plugins_find(vfs, name);
    VfsStatus status = plugin ? plugins_try(vfs, plugin, NULL) : VFS_OK;
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

VfsStatus offer_find(const VfsHost *host, const char *usual, const char *name, uint32_t version,
                     VfsExtension *out)
{
    Vfs *vfs = host_vfs(host);
    *out = (VfsExtension){0};
    VfsExtensionOffer wanted = {name, version, NULL};
    Choice choice = {.score = score_offer, .context = &wanted, .loads_nothing = true};
    VfsStatus status = registry_choose(vfs, &choice);
    if (status == VFS_OK && usual && choice.best == VFS_MATCH_NONE)
        status = try_plugin_named(vfs, usual);
    choice.loads_nothing = false;
    if (status == VFS_OK)
        status = registry_choose(vfs, &choice);
    if (status != VFS_OK)
        return status;
    const char *device = choice.best == VFS_MATCH_NONE ? usual : choice.name.text;
    if (device)
        return registry_extension(host, device, name, version, out);
    return fail(VFS_ERROR_UNSUPPORTED, "add a plugin that offers \"%s\" under [plugins] in %s%s%s",
                name, vfs->config_path, choice.unloaded[0] ? "; " : "", choice.unloaded);
}
