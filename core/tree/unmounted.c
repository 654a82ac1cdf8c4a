/* Opens sources outside the tree, as the packer does with a folder and its bases. */
#include "tree.h"

VfsStatus source_open_each(Vfs *vfs, const char *devices, const char *const *sources, size_t count,
                           bool allows_unsigned, Supply **out)
{
    VfsMount *mount = mount_new(vfs, sources[0], "");
    VfsStatus status = (*out = supply_new(vfs, mount)) != NULL ? VFS_OK : VFS_ERROR_NO_MEMORY;
    if (mount)
        mount->allows_unsigned = allows_unsigned;
    mount_release(vfs, mount);
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = source_open(
            vfs, &(SourceRequest){.location = sources[i], .devices = devices, .is_literal = true},
            *out);
    return status;
}

VfsStatus source_open_tree(const VfsHost *host, const char *devices, const char *source,
                           VfsLayer **out)
{
    Supply *supply = NULL;
    VfsStatus status = source_open_each(host_vfs(host), devices, &source, 1, true, &supply);
    const Layer *archive = status == VFS_OK ? supply->layers[0]->archive : NULL;
    if (archive && archive->public.base_count > 0)
        status = fail(VFS_ERROR_CONFIG, "%s: is a patch, which cannot be used or changed by itself",
                      source);
    *out = status == VFS_OK ? &layer_retain(supply->layers[0])->public : NULL;
    supply_release(host_vfs(host), supply);
    return status;
}

VfsStatus source_open_overlay(const VfsHost *host, const char *devices, const char *const *sources,
                              size_t count, VfsLayer **archives, VfsLayer **out)
{
    Vfs *vfs = host_vfs(host);
    Supply *supply = NULL;
    Layer *layer = NULL;
    VfsStatus status = count > 0 ? source_open_each(vfs, devices, sources, count, true, &supply)
                                 : VFS_ERROR_ARGUMENT;
    if (status == VFS_OK && (status = layer_new(vfs, TREE_NAME, NULL, &layer)) == VFS_OK)
        status = overlay_start(layer, supply);
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        Layer *archive = supply->layers[i]->archive;
        archives[i] = &(archive ? archive : supply->layers[i])->public;
    }
    supply_release(vfs, supply);
    *out = status == VFS_OK ? &layer->public : NULL;
    if (status != VFS_OK)
        layer_release(layer);
    return status;
}
