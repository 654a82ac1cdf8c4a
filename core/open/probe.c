/* Chooses the devices for a file by its content. */
#include "open.h"

#define PROBE_BYTES 512

typedef struct Probe {
    VfsHandle *container;
    uint8_t head[PROBE_BYTES];
    size_t head_bytes;
} Probe;

static VfsStatus score_head(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    const Probe *probe = context;
    if (device->probe)
        *out = device->probe(probe->container, probe->head, probe->head_bytes);
    return VFS_OK;
}

static VfsStatus score_by_searching(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    const Probe *probe = context;
    return device->search ? device->search(probe->container, out) : VFS_OK;
}

static VfsStatus choose_by_content(Vfs *vfs, VfsHandle *container, Name *out)
{
    Probe probe = {.container = container};
    /* Probing only picks a device, which then reads what it needs with checks. */
    handle_defer_checks(container, true);
    VfsStatus status = handle_read(container, 0, probe.head, sizeof probe.head, &probe.head_bytes);
    if (status == VFS_OK && probe.head_bytes == 0)
        return fail(VFS_ERROR_FORMAT, "the file is empty");
    Choice choice = {.score = score_head, .context = &probe};
    if (status == VFS_OK)
        status = registry_choose(vfs, &choice);
    choice.score = score_by_searching;
    if (status == VFS_OK)
        status = registry_choose(vfs, &choice);
    handle_defer_checks(container, false);
    *out = choice.name;
    if (status != VFS_OK || choice.best != VFS_MATCH_NONE)
        return status;
    if (choice.unloaded[0])
        return fail(VFS_ERROR_PLUGIN, "it is not an archive that a loaded plugin reads; %s",
                    choice.unloaded);
    return fail(VFS_ERROR_FORMAT,
                "it is not an archive that a plugin in %s reads, or its start is damaged",
                vfs->config_path);
}

VfsStatus probe_archive(const char *path, Layer **below, FoundArchive *out)
{
    Vfs *vfs = (*below)->vfs;
    for (int depth = 0; depth < MAX_STACK_DEPTH; depth++) {
        Name name;
        VfsStatus status =
            handle_open(&(*below)->public, path, VFS_READ | VFS_STAYS_OPEN, &out->container);
        if (status == VFS_OK)
            status = choose_by_content(vfs, out->container, &name);
        if (status == VFS_OK)
            status = layer_new(vfs, name.text, *below, &out->layer);
        if (status != VFS_OK || (out->layer->table->roles & VFS_ROLE_ARCHIVE))
            return status;
        handle_close(out->container);
        layer_release(*below);
        *below = out->layer;
        *out = (FoundArchive){0};
        status = layer_start(*below, NULL, NULL);
        if (status != VFS_OK)
            return status;
    }
    return fail(VFS_ERROR_LIMIT, "it is wrapped more than the limit of %d times",
                MAX_STACK_DEPTH - 1);
}
