/* Adding mounts to the tree, opening them again, and taking them out. */
#include "tree.h"

#include <string.h>

/* Of two subtrees of which one holds the other, only the outer is kept. */
static VfsStatus add_subtree(Vfs *vfs, VfsMount *mount, const char *typed)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    PathList *subtrees = &mount->subtrees;
    VfsStatus status = path_normalise(typed, false, scratch, &path);
    if (status == VFS_OK && strpbrk(path, "*?"))
        status = fail(VFS_ERROR_ARGUMENT, "it takes folders, not patterns");
    if (status == VFS_OK)
        status = path_list_add(vfs, subtrees, mount->at, path);
    if (status != VFS_OK)
        return explain(status, "only %s", typed);
    for (size_t i = subtrees->count - 1; i-- > 0;) {
        char **added = &subtrees->paths[subtrees->count - 1];
        bool is_needless = path_inside(*added, subtrees->paths[i]);
        if (!is_needless && !path_inside(subtrees->paths[i], *added))
            continue;
        char **dropped = is_needless ? added : &subtrees->paths[i];
        memory_free(vfs, *dropped);
        memmove(dropped, dropped + 1, (size_t)(added - dropped) * sizeof *dropped);
        subtrees->count--;
        if (is_needless)
            break;
    }
    return VFS_OK;
}

static VfsStatus limit_to_subtrees(Vfs *vfs, VfsMount *mount, const char *only)
{
    char *copy = memory_copy_text(vfs, only);
    VfsStatus status = copy ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (char *rest = copy, *item; status == VFS_OK && (item = text_next_item(&rest));)
        status = add_subtree(vfs, mount, item);
    memory_free(vfs, copy);
    if (status == VFS_OK && mount->subtrees.count == 0)
        return fail(VFS_ERROR_ARGUMENT, "\"only\" names no folder");
    return status;
}

static VfsStatus describe(Vfs *vfs, const char *source, const VfsMountOptions *options,
                          VfsMount **out)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *at = NULL;
    VfsStatus status = path_normalise(options->at ? options->at : "", false, scratch, &at);
    if (status != VFS_OK)
        return explain(status, "mount point %s", options->at);
    VfsMount *mount = *out = mount_new(vfs, source, at);
    if (!mount || (options->devices && !(mount->devices = memory_copy_text(vfs, options->devices))))
        return VFS_ERROR_NO_MEMORY;
    mount->priority = options->priority;
    mount->writable = options->writable;
    mount->allows_unsigned = options->allows_unsigned;
    mount->has_independent_patches = options->has_independent_patches;
    return options->only ? limit_to_subtrees(vfs, mount, options->only) : VFS_OK;
}

static VfsStatus open_into_tree(Vfs *vfs, VfsMount *mount, SourceRequest *request, bool *is_empty)
{
    Supply *supply = supply_new(vfs, mount);
    request->devices = mount->devices;
    VfsStatus status = supply ? source_open(vfs, request, supply) : VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; status == VFS_OK && i < supply->layer_count; i++)
        if (!supply->layers[i]->archive && layer_is_overlay(supply->source))
            status = fail(VFS_ERROR_UNSUPPORTED, "the tree cannot be mounted in itself");
    if (status == VFS_OK) {
        *is_empty = supply->layer_count == 0;
        status = overlay_change(vfs, NULL, mount, supply);
    }
    supply_release(vfs, supply);
    return status;
}

VfsStatus mount_section(Vfs *vfs, MountSection *section)
{
    if (section->mounted)
        return VFS_OK;
    /* A game with no mods installed yet must still start. */
    SourceRequest request = {
        .location = section->source, .base = vfs->config_folder, .may_be_empty = true};
    VfsMountOptions options = {.devices = section->devices,
                               .at = section->at,
                               .priority = section->priority,
                               .writable = section->writable,
                               .only = section->only,
                               .allows_unsigned = section->allows_unsigned,
                               .has_independent_patches = section->has_independent_patches};
    VfsMount *mount = NULL;
    VfsStatus status = describe(vfs, section->source, &options, &mount);
    if (status == VFS_OK) {
        mount->serial = section->serial;
        vfs->is_mounting_section = true;
        status = open_into_tree(vfs, mount, &request, &section->matched_nothing);
        vfs->is_mounting_section = false;
    }
    mount_release(vfs, mount);
    section->mounted = status == VFS_OK;
    if (status == VFS_OK)
        return VFS_OK;
    return at_line(vfs, section->source_line, explain(status, "[mount %s]", section->name));
}

static bool is_lower(const MountSection *section, const MountSection *other)
{
    return section->priority != other->priority ? section->priority < other->priority
                                                : section->serial < other->serial;
}

/* Lowest first, so that a patch finds its base wherever the file lists it. */
MountSection *mount_next_section(const Vfs *vfs, const MountSection *section)
{
    MountSection *next = NULL;
    for (MountSection *each = vfs->mount_sections; each; each = each->next)
        if ((!section || is_lower(section, each)) && (!next || is_lower(each, next)))
            next = each;
    return next;
}

VfsStatus mount_all_sections(Vfs *vfs)
{
    VfsStatus status = VFS_OK;
    os_mutex_lock(&vfs->build_lock);
    /* A section whose source is in the tree sees the sections below it. */
    if (!vfs->is_mounting_section && !vfs->sections_are_mounted) {
        for (MountSection *section = NULL;
             status == VFS_OK && (section = mount_next_section(vfs, section));)
            status = mount_section(vfs, section);
        vfs->sections_are_mounted = status == VFS_OK;
    }
    os_mutex_unlock(&vfs->build_lock);
    return status;
}

VfsStatus mount_add(Vfs *vfs, SourceRequest *request, const VfsMountOptions *options,
                    VfsMount **out)
{
    VfsMountOptions known = {0};
    if (options) {
        size_t first_layout_bytes = offsetof(VfsMountOptions, allows_unsigned);
        size_t bytes = options->struct_size ? options->struct_size : first_layout_bytes;
        vfs_copy_sized(&known, sizeof known, options, bytes);
    }
    VfsMount *mount = NULL;
    bool is_empty = false;
    VfsStatus status = describe(vfs, request->location, &known, &mount);
    if (status == VFS_OK)
        status = open_into_tree(vfs, mount, request, &is_empty);
    /* A patch's base may be in a section that still waits for the tree's first use. */
    if (status == VFS_ERROR_CONFIG && mount && vfs->mount_sections &&
        (status = mount_all_sections(vfs)) == VFS_OK)
        status = open_into_tree(vfs, mount, request, &is_empty);
    if (status == VFS_OK && out)
        *out = mount;
    mount_release(vfs, mount);
    return error_finish(status, "cannot mount", NULL);
}

VfsStatus vfs_mount(Vfs *vfs, const char *source, const VfsMountOptions *options, VfsMount **out)
{
    if (out)
        *out = NULL;
    if (!vfs || !source)
        return error_bad_call(__func__);
    error_reset();
    return mount_add(vfs, &(SourceRequest){.location = source}, options, out);
}

VfsStatus vfs_unmount(Vfs *vfs, VfsMount *mount)
{
    if (!vfs || !mount)
        return error_bad_call(__func__);
    error_reset();
    return error_finish(overlay_change(vfs, NULL, mount, NULL), "cannot unmount", NULL);
}

static bool is_current(Layer *layer, const Supply *supply)
{
    Overlay *overlay = overlay_acquire(layer->vfs, layer);
    bool found = false;
    for (size_t i = 0; i < overlay->supply_count; i++)
        found |= overlay->supplies[i] == supply;
    overlay_release(layer->vfs, overlay);
    return found;
}

VfsStatus mount_refresh(Layer *layer, const Supply *supply, const PathList *touched)
{
    Vfs *vfs = layer->vfs;
    SourceRequest request = {.location = layer->has_own_overlay ? supply->mount->source
                                                                : supply->patterns.paths[0],
                             .devices = supply->mount->devices,
                             .may_be_empty = true,
                             .previous = supply,
                             .touched = touched};
    Supply *fresh = supply_new(vfs, supply->mount);
    VfsStatus status = !fresh                   ? VFS_ERROR_NO_MEMORY
                       : layer->has_own_overlay ? archives_open(layer, &request, fresh)
                                                : source_open(vfs, &request, fresh);
    os_mutex_lock(&vfs->build_lock);
    if (status == VFS_OK && is_current(layer, supply)) /* and not unmounted meanwhile */
        status = overlay_change(vfs, layer, supply->mount, fresh);
    os_mutex_unlock(&vfs->build_lock);
    supply_release(vfs, fresh);
    return status;
}

void mounts_destroy(Vfs *vfs)
{
    overlay_release(vfs, vfs->tree);
    for (MountSection *section = vfs->mount_sections, *next; section; section = next) {
        next = section->next;
        memory_free(vfs, section->name);
        memory_free(vfs, section->source);
        memory_free(vfs, section->devices);
        memory_free(vfs, section->at);
        memory_free(vfs, section->only);
        memory_free(vfs, section);
    }
}
