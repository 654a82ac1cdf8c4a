/* The tree lists no marker, although each opens by its own name. This filter lists them again. */
#include "tool.h"
#include "vfs_plugin.h"

/* A patch's deletion looks the same in the tree's listing, but has no such file. */
static VfsStatus add_marker_if_there(VfsLayer *layer, const char *folder, const char *name,
                                     const char *suffix, VfsListBuilder *out)
{
    char path[VFS_MAX_PATH_BYTES];
    const char *slash = folder[0] ? "/" : "";
    if ((size_t)snprintf(path, sizeof path, "%s%s%s%s", folder, slash, name, suffix) >= sizeof path)
        return VFS_OK;
    VfsStat stat = {0};
    VfsStatus status = layer->host->stat(layer->below, path, VFS_STAT_STORED, &stat);
    if (status != VFS_OK)
        return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
    if (stat.kind != VFS_KIND_FILE)
        return VFS_OK;
    const char *marker = vfs_path_last_name(path);
    return layer->host->list_add(out, marker, strlen(marker), VFS_KIND_FILE, NULL);
}

static VfsStatus add_with_marker(VfsLayer *layer, const char *folder, const VfsEntry *entry,
                                 VfsListBuilder *out)
{
    if (entry->kind == VFS_KIND_DELETED)
        return add_marker_if_there(layer, folder, entry->name, VFS_MARKER_SUFFIX, out);
    VfsStatus status =
        layer->host->list_add(out, entry->name, strlen(entry->name), entry->kind, entry->problem);
    if (status != VFS_OK || entry->kind != VFS_KIND_FOLDER)
        return status;
    return add_marker_if_there(layer, folder, entry->name, VFS_REPLACE_SUFFIX, out);
}

static VfsStatus list_with_markers(VfsLayer *layer, const char *folder, VfsListBuilder *out)
{
    VfsListing listing = {0};
    VfsStatus status = layer->host->list(layer->below, folder, &listing);
    for (size_t i = 0; i < listing.count && status == VFS_OK; i++)
        status = add_with_marker(layer, folder, &listing.entries[i], out);
    layer->host->free_listing(&listing);
    return status;
}

VfsStatus add_marker_filter(Vfs *vfs)
{
    static const VfsFileDevice filter = {.struct_size = sizeof filter,
                                         .name = MARKER_FILTER,
                                         .roles = VFS_ROLE_FILTER,
                                         .flags = VFS_KEEPS_NAMES,
                                         .threading = VFS_THREADING_FULL,
                                         .list = list_with_markers};
    return vfs_add_device(vfs, &filter, NULL);
}
