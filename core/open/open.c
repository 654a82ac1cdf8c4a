/* Stacks a location's devices on a folder, or around an archive. */
#include "open.h"

/* Stacks the list's devices before `*left` on `*top`, stopping at an archive if asked to. */
static VfsStatus push_devices(const Location *location, size_t *left, bool stops_at_archive,
                              Layer **top)
{
    for (; *left > 0; (*left)--) {
        const char *name = location->list.names[*left - 1].text;
        uint32_t roles = 0;
        VfsStatus status = stack_check_place(location->vfs, &location->list, *left - 1);
        if (status == VFS_OK && stops_at_archive)
            status = instance_roles(location->vfs, name, &roles);
        if (status != VFS_OK || (roles & VFS_ROLE_ARCHIVE))
            return status;
        status = stack_push(location->vfs, name, top);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

static VfsStatus keep_if_opened(VfsStatus status, Layer **top)
{
    if (status != VFS_OK) {
        layer_release(*top);
        *top = NULL;
    }
    return status;
}

static bool has_archive_device(const Layer *layer)
{
    while (layer && !(layer->device->table.roles & VFS_ROLE_ARCHIVE))
        layer = layer_below(layer);
    return layer != NULL;
}

VfsStatus open_folder(const Location *location, const char *path, bool checks_trust, Layer **out)
{
    size_t left = location->list.count - 1;
    *out = NULL;
    VfsStatus status = location_start_source(location, path, out);
    if (status == VFS_OK)
        status = push_devices(location, &left, false, out);
    if (status == VFS_OK && checks_trust && !has_archive_device(*out))
        status = check_trust(*out, NULL);
    return keep_if_opened(status, out);
}

static VfsStatus find_named_archive(const char *name, Layer *below, const char *path,
                                    FoundArchive *out)
{
    VfsStatus status =
        handle_open(&below->public, path, VFS_READ | VFS_STAYS_OPEN, &out->container);
    return status == VFS_OK ? layer_new(below->vfs, name, below, &out->layer) : status;
}

/* `*left` ends as the number of devices above the archive. Free `out` whatever the result. */
static VfsStatus find_archive(const Location *location, const char *path, bool checks_trust,
                              size_t *left, FoundArchive *out)
{
    Layer *below = layer_retain(location->source);
    *left = location->list.count - 1;
    VfsStatus status = push_devices(location, left, true, &below);
    if (status == VFS_OK && *left > 0) {
        --*left;
        status = find_named_archive(location->list.names[*left].text, below, path, out);
    } else if (status == VFS_OK) {
        status = probe_archive(path, &below, out);
        if (status == VFS_OK && checks_trust)
            status = check_trust(out->layer, out->container);
    }
    layer_release(below);
    return status;
}

static VfsStatus spare_costly_seeks(FoundArchive *found)
{
    const ArchiveHooks *hooks = found->layer->vfs->archive_hooks;
    bool is_costly = found->container->seek_is_costly || found->container->size_is_costly;
    return hooks && is_costly ? hooks->copy(found->layer, &found->container) : VFS_OK;
}

/* Takes the result of finding it. */
static VfsStatus start_archive(VfsStatus status, FoundArchive found, const char *path, Layer **out)
{
    *out = found.layer;
    if (status == VFS_OK)
        status = spare_costly_seeks(&found);
    if (status == VFS_OK)
        status = layer_start(found.layer, path, found.container);
    else
        handle_close(found.container);
    return keep_if_opened(status, out);
}

VfsStatus open_archive_with(const char *name, Layer *below, const char *path, Layer **out)
{
    FoundArchive found = {0};
    VfsStatus status = find_named_archive(name, below, path, &found);
    return start_archive(status, found, path, out);
}

VfsStatus open_archive(const Location *location, const char *path, bool checks_trust, Layer **out)
{
    FoundArchive found = {0};
    size_t left = 0;
    VfsStatus status = find_archive(location, path, checks_trust, &left, &found);
    status = start_archive(status, found, path, out);
    if (status == VFS_OK)
        status = push_devices(location, &left, false, out);
    return keep_if_opened(status, out);
}

VfsStatus open_location(const VfsHost *host, const char *devices, const char *typed, VfsLayer **out)
{
    Location location;
    VfsStatus status = location_begin(&location, host_vfs(host), devices, typed, NULL);
    if (status == VFS_OK) {
        size_t left = location.list.count - 1;
        status = push_devices(&location, &left, false, &location.source);
    }
    *out = status == VFS_OK ? &layer_retain(location.source)->public : NULL;
    location_end(&location);
    return status;
}

/* The archive is not started, so that it can speak even if it could not be mounted here. */
VfsStatus vfs_describe(Vfs *vfs, const char *devices, const char *source, VfsFactFunction *fact,
                       void *context)
{
    if (!vfs || !source || !fact)
        return error_bad_call(__func__);
    error_reset();
    Location location;
    FoundArchive found = {0};
    size_t left = 0;
    VfsStatus status = location_begin(&location, vfs, devices, source, NULL);
    if (status == VFS_OK)
        status = find_archive(&location, location.path, false, &left, &found);
    if (status == VFS_OK)
        fact(context, "devices", found.layer->label);
    if (status == VFS_OK && found.layer->table->describe)
        status = spare_costly_seeks(&found);
    if (status == VFS_OK && found.layer->table->describe)
        status = found.layer->table->describe(found.container, fact, context);
    handle_close(found.container);
    layer_release(found.layer);
    location_end(&location);
    return error_finish(status, NULL, source);
}
