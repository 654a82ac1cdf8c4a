/* Adding mounts to the tree, opening them again, and taking them out. */
#include "../device/device.h"
#include "../sources/sources.h"
#include "vfs_text.h"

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
        bool is_needless = vfs_path_inside(*added, subtrees->paths[i]);
        if (!is_needless && !vfs_path_inside(subtrees->paths[i], *added))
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

/* It is kept as a pattern for whole paths, which may start in any folder. */
static VfsStatus add_exception(Vfs *vfs, VfsMount *mount, const char *typed)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *pattern = NULL;
    VfsStatus status = path_normalise(typed, false, scratch, &pattern);
    if (status == VFS_OK && pattern[0] == '\0')
        status = fail(VFS_ERROR_ARGUMENT, "it names nothing");
    if (status == VFS_OK)
        status = path_list_add(vfs, &mount->exceptions, "**", pattern);
    return explain(status, "except %s", typed);
}

typedef VfsStatus ItemFunction(Vfs *vfs, VfsMount *mount, const char *typed);

static VfsStatus add_items(Vfs *vfs, VfsMount *mount, const char *list, ItemFunction *add)
{
    if (!list)
        return VFS_OK;
    char *copy = memory_copy_text(vfs, list);
    VfsStatus status = copy ? VFS_OK : VFS_ERROR_NO_MEMORY;
    char *rest = copy;
    while (status == VFS_OK) {
        const char *item = text_next_item(&rest);
        if (!item)
            break;
        status = add(vfs, mount, item);
    }
    memory_free(vfs, copy);
    return status;
}

/* Says which parts of the source the mount takes. */
static VfsStatus limit_mount(Vfs *vfs, VfsMount *mount, const VfsMountOptions *options)
{
    VfsStatus status = add_items(vfs, mount, options->only, add_subtree);
    if (status == VFS_OK && options->only && mount->subtrees.count == 0)
        return fail(VFS_ERROR_ARGUMENT, "\"only\" names no folder");
    if (status == VFS_OK)
        status = add_items(vfs, mount, options->except, add_exception);
    if (status != VFS_OK || !options->from)
        return status;
    mount->from = memory_copy_text(vfs, options->from);
    return mount->from ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

VfsStatus mount_new(Tree *tree, const char *source, const VfsMountOptions *options, VfsMount **out)
{
    Vfs *vfs = tree->vfs;
    char scratch[VFS_MAX_PATH_BYTES];
    const char *at = NULL;
    VfsStatus status = path_normalise(options->at ? options->at : "", false, scratch, &at);
    if (status != VFS_OK)
        return explain(status, "mount point %s", options->at);
    VfsMount *mount = *out = memory_zeroed(vfs, sizeof *mount);
    if (!mount)
        return VFS_ERROR_NO_MEMORY;
    mount->references = 1;
    mount->order = (MountOrder){options->priority, next_serial(tree)};
    mount->writable = options->writable;
    mount->allows_unsigned = options->allows_unsigned;
    mount->has_independent_patches = options->has_independent_patches;
    mount->is_optional = options->is_optional;
    mount->follows_links = options->follows_links;
    mount->ignores_case = options->ignores_case;
    mount->source = memory_copy_text(vfs, source);
    mount->at = memory_copy_text(vfs, at);
    if (options->devices)
        mount->devices = memory_copy_text(vfs, options->devices);
    if (!mount->source || !mount->at || (options->devices && !mount->devices))
        return VFS_ERROR_NO_MEMORY;
    return limit_mount(vfs, mount, options);
}

void mount_release(Vfs *vfs, VfsMount *mount)
{
    if (!mount || atomic_fetch_sub(&mount->references, 1) > 1)
        return;
    path_list_free(vfs, &mount->subtrees);
    path_list_free(vfs, &mount->exceptions);
    memory_free(vfs, mount->source);
    memory_free(vfs, mount->from);
    memory_free(vfs, mount->devices);
    memory_free(vfs, mount->at);
    memory_free(vfs, mount);
}

static VfsStatus skip_baseless(Vfs *vfs, MatchSet *set, VfsStatus failure)
{
    Match *patch = set->baseless;
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->matches[i] != patch)
            set->matches[kept++] = set->matches[i];
    set->count = kept;
    set->baseless = NULL;
    VfsStatus status = match_set_skip(vfs, set, patch->origin, failure, NULL);
    match_release(patch);
    return status;
}

/* An optional mount goes in without the patches whose bases are missing. */
static VfsStatus put_in_overlay(Tree *tree, OverlaySlot *slot, MatchSet *set)
{
    VfsStatus status = overlay_change(tree, slot, set->mount, set);
    if (!set->baseless || !set->mount->is_optional)
        return status;
    /* The base may be in a section that still waits for the tree's first use. */
    status = sections_mount_all(tree);
    while (status == VFS_OK) {
        set->baseless = NULL;
        status = overlay_change(tree, slot, set->mount, set);
        if (!set->baseless)
            return status;
        status = skip_baseless(tree->vfs, set, status);
    }
    return status;
}

static void log_skips(Tree *tree, const MatchSet *set)
{
    os_mutex_lock(&tree->vfs->build_lock);
    bool is_checking = tree->is_checking;
    os_mutex_unlock(&tree->vfs->build_lock);
    const VfsHost *host = &tree->vfs->host;
    for (const Skip *skip = set->skips; skip && !is_checking; skip = skip->next) {
        if (skip->status == VFS_OK)
            continue;
        char path[VFS_MAX_PATH_BYTES];
        char line[VFS_MAX_PATH_BYTES + ERROR_TEXT_BYTES];
        vfs_escape(path, sizeof path, skip->path);
        (void)snprintf(line, sizeof line, SKIP_FORMAT, path, skip->reason);
        host->log(host, line);
    }
}

VfsStatus mount_open(Tree *tree, VfsMount *mount, const MatchRequest *request, bool *is_empty)
{
    MatchSet *set = match_set_new(tree->vfs, mount);
    VfsStatus status = set ? sources_open(tree->vfs, request, set) : VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; status == VFS_OK && i < set->count; i++)
        if (!set->matches[i]->layer->archive && layer_is_overlay(set->source))
            status = fail(VFS_ERROR_UNSUPPORTED, "the tree cannot be mounted in itself");
    if (status == VFS_OK) {
        *is_empty = set->count == 0 && !set->skips;
        status = put_in_overlay(tree, &tree->current, set);
    }
    if (status == VFS_OK)
        log_skips(tree, set);
    match_set_release(tree->vfs, set);
    return status;
}

VfsStatus mount_add(Vfs *vfs, const MatchRequest *request, const VfsMountOptions *options,
                    VfsMount **out)
{
    VfsMountOptions known = {0};
    if (options) {
        size_t first_layout_bytes = offsetof(VfsMountOptions, allows_unsigned);
        size_t bytes = options->struct_size ? options->struct_size : first_layout_bytes;
        vfs_copy_sized(&known, sizeof known, options, bytes);
    }
    Tree *tree = tree_of(vfs);
    VfsMount *mount = NULL;
    bool is_empty = false;
    VfsStatus status = mount_new(tree, request->location, &known, &mount);
    if (status == VFS_OK)
        status = mount_open(tree, mount, request, &is_empty);
    /* A patch's base may be in a section that still waits for the tree's first use. */
    if (status == VFS_ERROR_CONFIG && mount && tree->sections) {
        status = sections_mount_all(tree);
        if (status == VFS_OK)
            status = mount_open(tree, mount, request, &is_empty);
    }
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
    return mount_add(vfs, &(MatchRequest){.location = source}, options, out);
}

VfsStatus vfs_unmount(Vfs *vfs, VfsMount *mount)
{
    if (!vfs || !mount)
        return error_bad_call(__func__);
    error_reset();
    Tree *tree = tree_of(vfs);
    return error_finish(overlay_change(tree, &tree->current, mount, NULL), "cannot unmount", NULL);
}

VfsStatus mount_refresh(Layer *layer, const MatchSet *set, const PathList *touched)
{
    Vfs *vfs = layer->vfs;
    MatchSet *fresh = match_set_new(vfs, set->mount);
    if (!fresh)
        return VFS_ERROR_NO_MEMORY;
    MatchRequest request = {set->patterns.paths[0], .may_be_empty = true, .previous = set,
                            .touched = touched};
    VfsStatus status = has_own_overlay(layer) ? sources_open_archives(layer, &request, fresh)
                                              : sources_open(vfs, &request, fresh);
    os_mutex_lock(&vfs->build_lock);
    bool is_still_mounted = overlay_set_of(*overlay_slot(layer), set->mount) == set;
    if (status == VFS_OK && is_still_mounted)
        status = put_in_overlay(tree_of(vfs), overlay_slot(layer), fresh);
    os_mutex_unlock(&vfs->build_lock);
    match_set_release(vfs, fresh);
    return status;
}
