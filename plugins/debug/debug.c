/* The slots that the three devices share. A handle's state is its path. */
#include "debug.h"

const char *const operation_names[OPERATION_COUNT] = {"open",        "size",   "read",  "write",
                                                      "commit",      "close",  "stat",  "list",
                                                      "make_folder", "remove", "rename"};

static VfsStatus before(VfsLayer *layer, const Event *event)
{
    const Observer *observer = layer->state;
    return observer->before ? observer->before(layer, event) : VFS_OK;
}

static VfsStatus after(VfsLayer *layer, const Event *event, VfsStatus status)
{
    const Observer *observer = layer->state;
    if (observer->after)
        observer->after(layer, event, status);
    return status;
}

static VfsStatus observed_open(VfsHandle *file, const char *path)
{
    const char *mode = file->mode & VFS_WRITE    ? "write"
                       : file->mode & VFS_APPEND ? "append"
                       : file->mode & VFS_UPDATE ? "update"
                                                 : "read";
    memcpy(file->state, path, strnlen(path, VFS_MAX_PATH_BYTES - 1));
    Event event = {.operation = OPERATION_OPEN, .path = path, .detail = mode};
    VfsStatus status = before(file->layer, &event);
    if (status == VFS_OK)
        status = vfs_open_below(file, path);
    return after(file->layer, &event, status);
}

static VfsStatus observed_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got)
{
    Event event = {
        .operation = OPERATION_READ, .path = file->state, .offset = offset, .size = size};
    VfsStatus status = before(file->layer, &event);
    if (status == VFS_OK)
        status = file->host->read(file->below, offset, buffer, size, got);
    event.moved_bytes = *got;
    return after(file->layer, &event, status);
}

static VfsStatus observed_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    Event event = {
        .operation = OPERATION_WRITE, .path = file->state, .offset = offset, .size = size};
    VfsStatus status = before(file->layer, &event);
    if (status == VFS_OK)
        status = file->host->write(file->below, offset, buffer, size);
    event.moved_bytes = status == VFS_OK ? size : 0;
    return after(file->layer, &event, status);
}

static VfsStatus observed_size(VfsHandle *file, uint64_t *out)
{
    Event event = {.operation = OPERATION_SIZE, .path = file->state};
    VfsStatus status = before(file->layer, &event);
    return after(file->layer, &event,
                 status == VFS_OK ? file->host->size(file->below, out) : status);
}

/* The file below is committed here, and not by the core afterwards, so that the result is seen. */
static VfsStatus observed_commit(VfsHandle *file)
{
    Event event = {.operation = OPERATION_COMMIT, .path = file->state};
    VfsStatus status = before(file->layer, &event);
    return after(file->layer, &event, status == VFS_OK ? file->host->commit(file->below) : status);
}

static void observed_close(VfsHandle *file)
{
    if (file->below)
        after(file->layer, &(Event){.operation = OPERATION_CLOSE, .path = file->state}, VFS_OK);
}

static VfsStatus observed_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                               VfsStat *out)
{
    Event event = {.operation = OPERATION_STAT, .path = path};
    VfsStatus status = before(layer, &event);
    return after(layer, &event,
                 status == VFS_OK ? layer->host->stat(layer->below, path, detail, out) : status);
}

static VfsStatus observed_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Event event = {.operation = OPERATION_LIST, .path = path};
    VfsStatus status = before(layer, &event);
    return after(layer, &event,
                 status == VFS_OK ? layer->host->list_into(layer->below, path, out) : status);
}

static VfsStatus observed_make_folder(VfsLayer *layer, const char *path)
{
    Event event = {.operation = OPERATION_MAKE_FOLDER, .path = path};
    VfsStatus status = before(layer, &event);
    return after(layer, &event,
                 status == VFS_OK ? layer->host->make_folder(layer->below, path) : status);
}

static VfsStatus observed_remove(VfsLayer *layer, const char *path)
{
    Event event = {.operation = OPERATION_REMOVE, .path = path};
    VfsStatus status = before(layer, &event);
    return after(layer, &event,
                 status == VFS_OK ? layer->host->remove(layer->below, path) : status);
}

static VfsStatus observed_rename(VfsLayer *layer, const char *from, const char *to)
{
    Event event = {.operation = OPERATION_RENAME, .path = from, .detail = to};
    VfsStatus status = before(layer, &event);
    return after(layer, &event,
                 status == VFS_OK ? layer->host->rename(layer->below, from, to) : status);
}

static VfsStatus add_with_slots(VfsPlugin *plugin, VfsFileDevice device)
{
    device.struct_size = sizeof device;
    device.roles = VFS_ROLE_FILTER;
    device.flags = VFS_EDITS_IN_PLACE | VFS_COMMITS_REPEATEDLY | VFS_KEEPS_NAMES | VFS_KEEPS_BYTES;
    device.threading = VFS_THREADING_FULL;
    device.handle_bytes = VFS_MAX_PATH_BYTES;
    device.open = observed_open;
    device.size = observed_size;
    device.read = observed_read;
    device.write = observed_write;
    device.commit = observed_commit;
    device.close = observed_close;
    device.stat = observed_stat;
    device.list = observed_list;
    device.make_folder = observed_make_folder;
    device.remove = observed_remove;
    device.rename = observed_rename;
    return plugin->host->add_device(plugin, &device);
}

static VfsStatus start(VfsPlugin *plugin)
{
    VfsStatus status = add_with_slots(plugin, trace_device);
    if (status == VFS_OK)
        status = add_with_slots(plugin, fault_device);
    return status == VFS_OK ? add_with_slots(plugin, throttle_device) : status;
}

VFS_PLUGIN(debug, start)
