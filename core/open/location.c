/* Finds the source that a location is in, and its path there. */
#include "open.h"
#include "vfs_url.h"

#include <string.h>

static VfsStatus score_location(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    if (device->claim)
        *out = device->claim(context);
    return VFS_OK;
}

static VfsStatus score_specific(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    return device->flags & VFS_CLAIMS_LAST ? VFS_OK : score_location(device, context, out);
}

bool location_is_claimed(Vfs *vfs, const char *typed, Name *out)
{
    Choice choice = {.score = score_specific,
                     .context = vfs_unconst(typed),
                     .loads_nothing = true,
                     .needs_claim = true};
    if (registry_choose(vfs, &choice) != VFS_OK || choice.best == VFS_MATCH_NONE)
        return false;
    *out = choice.name;
    return true;
}

VfsStatus location_choose_source(Vfs *vfs, const char *typed, Name *out)
{
    Choice choice = {.score = score_location, .context = vfs_unconst(typed), .needs_claim = true};
    VfsStatus status = registry_choose(vfs, &choice);
    if (status != VFS_OK)
        return status;
    if (choice.best == VFS_MATCH_NONE)
        return fail(VFS_ERROR_PLUGIN, "no plugin in %s opens such a location%s%s", vfs->config_path,
                    choice.unloaded[0] ? "; " : "", choice.unloaded);
    if (!location_is_claimed(vfs, typed, out))
        *out = choice.name;
    return VFS_OK;
}

/* A device that claims locations gets a layer of its own. Any other, such as a RAM disk, gives the
 * one that the shared stacks use, or we would find it empty. */
VfsStatus location_start_source(const Location *location, const char *root, Layer **out)
{
    const char *name = location->list.names[location->list.count - 1].text;
    VfsStatus status = layer_new(location->vfs, name, NULL, out);
    if (status != VFS_OK)
        return status;
    (*out)->public.follows_links = location->follows_links;
    if ((*out)->table->claim)
        return layer_start(*out, root, NULL);
    if (root[0] != '\0')
        return fail(VFS_ERROR_UNSUPPORTED,
                    "a folder of %s cannot be mounted: mount %s:// with `from`, or give the device "
                    "a `claim`",
                    name, name);
    layer_release(*out);
    *out = NULL;
    return stack_shared_layer(location->vfs, name, NULL, out);
}

/* "memory://maps.vfs" is the path "maps.vfs" in the device "memory". */
static const char *without_own_scheme(const char *typed, const Layer *source)
{
    size_t bytes = strlen(source->table->name);
    if (strncmp(typed, source->table->name, bytes) != 0 || strncmp(typed + bytes, "://", 3) != 0)
        return typed;
    return typed + bytes + 3;
}

static VfsStatus find_path(Location *location, const char *typed, const char *base)
{
    if (!location->source->public.takes_host_paths)
        return path_normalise(without_own_scheme(typed, location->source), false, location->scratch,
                              &location->path);
    if (typed[0] == '\0')
        return fail(VFS_ERROR_BAD_PATH, "the path is empty");
    if (vfs_is_url(typed))
        return VFS_OK;
    if (!base && !strchr(typed, '\\'))
        return path_expand(typed, location->scratch, &location->path);
    location->path = location->scratch;
    return path_on_host(location->scratch, base, typed);
}

VfsStatus location_begin(Location *location, Vfs *vfs, const char *devices, const char *typed,
                         const char *base)
{
    *location = (Location){.vfs = vfs, .list.count = devices ? 0 : 1, .path = typed};
    DeviceList *list = &location->list;
    VfsStatus status = devices ? alias_expand(vfs, devices, 0, list)
                               : location_choose_source(vfs, typed, &list->names[0]);
    if (status == VFS_OK)
        status = stack_check_place(vfs, list, list->count - 1);
    if (status == VFS_OK)
        status = location_start_source(location, "", &location->source);
    return status == VFS_OK ? find_path(location, typed, base) : status;
}

VfsStatus location_begin_in(Location *location, Layer *source, const char *devices,
                            const char *path)
{
    *location = (Location){.vfs = source->vfs, .source = layer_retain(source), .path = path};
    VfsStatus status = devices ? alias_expand(source->vfs, devices, 0, &location->list) : VFS_OK;
    return status == VFS_OK ? device_list_append(&location->list, &source->name, 0) : status;
}

void location_end(Location *location)
{
    layer_release(location->source);
}
