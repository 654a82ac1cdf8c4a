/* Tells what a patch holds. That takes only its own index, and none of its bases. */
#include "../packer/packer.h"
#include "patch.h"

static bool segment_has_sources(const Patch *patch, const PatchExtent *extent, uint64_t size)
{
    const Segment *end = patch->segments + patch->segment_count;
    for (const Segment *segment = patch_segment_at(patch, extent->from);
         segment < end && segment->start < extent->from + size; segment++)
        if (segment->source_count > 0)
            return true;
    return false;
}

static VfsChange change_of(const Pak *pak, const PakEntry *entry)
{
    if (entry->kind == PAK_KIND_DELETED)
        return VFS_CHANGE_DELETED;
    if (entry->kind == PAK_KIND_FOLDER)
        return VFS_CHANGE_FOLDER;
    if (!pak->patch)
        return entry->kind == PAK_KIND_DELTA ? VFS_CHANGE_DELTA : VFS_CHANGE_WHOLE;
    const PatchEntry *file = &pak->patch->entries[entry->first];
    if (file->extent_count != 1)
        return file->extent_count == 0 ? VFS_CHANGE_WHOLE : VFS_CHANGE_DELTA;
    const PatchExtent *extent = &pak->patch->extents[file->first_extent];
    if (extent->is_own)
        return segment_has_sources(pak->patch, extent, entry->size) ? VFS_CHANGE_DELTA
                                                                    : VFS_CHANGE_WHOLE;
    bool is_moved = extent->from == 0 && extent->key != entry->hash.high;
    return is_moved ? VFS_CHANGE_COPIED : VFS_CHANGE_DELTA;
}

typedef struct Teller {
    const Pak *pak;
    VfsPatchEntryFunction *found;
    void *context;
} Teller;

static VfsStatus tell(void *context, const char *path, const PakEntry *entry)
{
    const Teller *teller = context;
    if (path[0] == '\0')
        return VFS_OK;
    uint64_t size = pak_public_kind(entry->kind) == VFS_KIND_FILE ? entry->size : 0;
    return teller->found(teller->context, path, change_of(teller->pak, entry), size);
}

static VfsStatus list_layer(const VfsPlugin *plugin, const VfsLayer *layer, Teller *teller)
{
    if (layer->plugin != plugin || layer->base_count == 0)
        return vfs_fail(plugin->host, VFS_ERROR_FORMAT, "it is not a patch");
    teller->pak = layer->state;
    if (!pak_has_names(teller->pak))
        return vfs_fail(plugin->host, VFS_ERROR_UNSUPPORTED,
                        "it was packed without names, so it cannot be listed");
    return walk_names(teller->pak, tell, teller);
}

VfsStatus list_patch(VfsPlugin *plugin, const char *devices, const char *source,
                     VfsPatchEntryFunction *found, void *context)
{
    const VfsHost *host = plugin->host;
    if (!source || !found)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a patch or a function to call is missing");
    VfsLayer *layer = NULL;
    VfsStatus status = host->open_archive(host, devices, source, false, &layer);
    if (status != VFS_OK)
        return status;
    Teller teller = {.found = found, .context = context};
    status = list_layer(plugin, layer, &teller);
    host->release_layer(layer);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "%s", source);
}
