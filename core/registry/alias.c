/* Aliases, and the expansion of a device list into plain names. */
#include "registry.h"
#include "vfs_linked_list.h"

#include <string.h>

#define MAX_ALIAS_DEPTH 32

typedef struct Expansion {
    const Vfs *vfs;
    DeviceList *list;
    const Alias *chain[MAX_ALIAS_DEPTH]; /* the aliases being expanded, outermost first */
    size_t depth;
} Expansion;

Alias *alias_find(const Vfs *vfs, const char *name)
{
    Alias *alias = vfs->aliases;
    while (alias && !name_is(&alias->name, name))
        alias = alias->next;
    return alias;
}

VfsStatus alias_add(Vfs *vfs, const Name *name, const char *devices, int line)
{
    Alias *alias = NEW_WITH_TEXT(vfs, Alias, devices, devices);
    if (!alias)
        return VFS_ERROR_NO_MEMORY;
    alias->line = line;
    alias->name = *name;
    alias->next = vfs->aliases;
    vfs->aliases = alias;
    return VFS_OK;
}

void alias_remove(Vfs *vfs, Alias *alias)
{
    VFS_UNLINK_SINGLE(Alias, vfs->aliases, alias, next);
    memory_free(vfs, alias);
}

static VfsStatus enter_alias(Expansion *expansion, const Alias *alias)
{
    size_t first = 0;
    while (first < expansion->depth && expansion->chain[first] != alias)
        first++;
    if (first < expansion->depth) {
        char loop[MAX_ALIAS_DEPTH * (VFS_MAX_NAME_BYTES + 4)];
        int used = 0;
        for (size_t i = first; i < expansion->depth; i++)
            used += snprintf(loop + used, sizeof loop - (size_t)used, "%s -> ",
                             expansion->chain[i]->name.text);
        return fail(VFS_ERROR_CONFIG, "alias loop: %s%s", loop, alias->name.text);
    }
    if (expansion->depth == MAX_ALIAS_DEPTH)
        return fail(VFS_ERROR_LIMIT, "aliases nest deeper than the limit of %d", MAX_ALIAS_DEPTH);
    expansion->chain[expansion->depth++] = alias;
    return VFS_OK;
}

VfsStatus device_list_append(DeviceList *list, const Name *name, int line)
{
    if (list->count == MAX_STACK_DEPTH)
        return fail(VFS_ERROR_LIMIT, "the list has more than the limit of %d devices",
                    MAX_STACK_DEPTH);
    list->lines[list->count] = line;
    list->names[list->count++] = *name;
    return VFS_OK;
}

static VfsStatus expand_list(Expansion *expansion, const char *devices, int line);

static VfsStatus expand_name(Expansion *expansion, Name name, int line)
{
    const Vfs *vfs = expansion->vfs;
    const Alias *alias = alias_find(vfs, name.text);
    if (!alias) {
        if (name_is(&name, DEFAULT_ALIAS) && vfs->default_device)
            (void)snprintf(name.text, sizeof name.text, "%s", vfs->default_device);
        return at_line(vfs, line, device_list_append(expansion->list, &name, line));
    }
    VfsStatus status = enter_alias(expansion, alias);
    if (status != VFS_OK)
        return at_line(vfs, line, status);
    status = expand_list(expansion, alias->devices, alias->line);
    expansion->depth--;
    return status;
}

static VfsStatus expand_list(Expansion *expansion, const char *devices, int line)
{
    for (const char *part = devices;; part++) {
        size_t bytes = strcspn(part, ":");
        Name name;
        VfsStatus status = name_parse_part(part, bytes, &name);
        if (status != VFS_OK)
            return at_line(expansion->vfs, line, explain(status, "device list \"%s\"", devices));
        status = expand_name(expansion, name, line);
        part += bytes;
        if (status != VFS_OK || *part == '\0')
            return status;
    }
}

VfsStatus alias_expand(Vfs *vfs, const char *devices, int line, DeviceList *out)
{
    Expansion expansion = {.vfs = vfs, .list = out};
    out->count = 0;
    os_mutex_lock(&vfs->registry_lock);
    VfsStatus status = expand_list(&expansion, devices, line);
    os_mutex_unlock(&vfs->registry_lock);
    return status;
}

VfsStatus alias_check_name(const Vfs *vfs, const Name *name)
{
    if (registry_peek(vfs, name->text) || instance_find(vfs, name->text))
        return fail(VFS_ERROR_CONFIG, "\"%s\" is a device, so it cannot be an alias", name->text);
    return VFS_OK;
}
