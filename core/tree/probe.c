/* Chooses the devices for a file by its content. */
#include "tree.h"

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
    VfsStatus status = handle_read(container, 0, probe.head, sizeof probe.head, &probe.head_bytes);
    if (status == VFS_OK && probe.head_bytes == 0)
        return fail(VFS_ERROR_FORMAT, "the file is empty");
    Choice choice = {.score = score_head, .context = &probe};
    if (status == VFS_OK)
        status = registry_choose(vfs, &choice);
    choice.score = score_by_searching;
    if (status == VFS_OK)
        status = registry_choose(vfs, &choice);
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

VfsStatus probe_archive(Vfs *vfs, const char *path, Layer **below, Layer **archive,
                        VfsHandle **container)
{
    for (int depth = 0; depth < MAX_STACK_DEPTH; depth++) {
        Name name;
        VfsStatus status =
            handle_open(&(*below)->public, path, VFS_READ | VFS_STAYS_OPEN, container);
        if (status == VFS_OK) {
            /* Probing only picks a device, which then reads what it needs with checks. */
            handle_defer_checks(*container, true);
            status = choose_by_content(vfs, *container, &name);
            handle_defer_checks(*container, false);
        }
        if (status == VFS_OK)
            status = layer_new(vfs, name.text, *below, archive);
        if (status != VFS_OK || ((*archive)->table->roles & VFS_ROLE_ARCHIVE))
            return status;
        handle_close(*container);
        *container = NULL;
        layer_release(*below);
        *below = *archive;
        *archive = NULL;
        if ((status = layer_start(*below, NULL, NULL)) != VFS_OK)
            return status;
    }
    return fail(VFS_ERROR_LIMIT, "it is wrapped more than the limit of %d times",
                MAX_STACK_DEPTH - 1);
}

static bool passes_through(const VfsFileDevice *device, const Layer *top,
                           const VfsHandle *container)
{
    for (const Layer *layer = top; layer; layer = layer_of(layer->public.below))
        if (&layer->device->table == device)
            return true;
    /* An archive within the tree is as trustworthy as the one that it lies in. */
    for (const VfsHandle *file = container; file; file = handle_store(file))
        if (&layer_of(file->layer)->device->table == device)
            return true;
    return false;
}

typedef struct Content {
    const Layer *top;
    const VfsHandle *container;
} Content;

static VfsStatus ask_about_bypass(void *context, const Device *device)
{
    const Content *content = context;
    const VfsFileDevice *table = &device->table;
    if (!table->allow_bypass || passes_through(table, content->top, content->container))
        return VFS_OK;
    Layer *layer = NULL;
    VfsStatus status = layer_new(content->top->vfs, table->name, NULL, &layer);
    if (status == VFS_OK && layer->table == table)
        status = table->allow_bypass(&layer->public);
    layer_release(layer);
    return status;
}

VfsStatus probe_check_trust(const Layer *top, const VfsHandle *container)
{
    Content content = {top, container};
    return registry_visit(top->vfs, ask_about_bypass, &content);
}
