/* Starts and stops the built-in, and registers all that the core reaches it through. */
#include "device/device.h"
#include "inspect/inspect.h"

static bool host_matches(const char *pattern, const char *path)
{
    return pattern_matches_path(pattern, path, false);
}

/* A public call ends its failure, whose message the plugin has yet to pass on. */
static VfsStatus host_verify(const VfsHost *host, const char *devices, const char *source)
{
    VfsStatus status = vfs_verify(host_vfs(host), devices, source);
    return status == VFS_OK ? VFS_OK : fail(status, "%s", vfs_last_error());
}

static VfsStatus tree_start(Vfs *vfs, void *state)
{
    static const ArchiveHooks hooks = {archives_start, layer_locate, container_copy};
    Tree *tree = state;
    tree->vfs = vfs;
    os_mutex_init(&tree->lock, false);
    sections_register(tree);
    vfs->default_device = TREE_NAME;
    vfs->archive_hooks = &hooks;
    vfs->host.open_tree = stack_of_source;
    vfs->host.open_overlay = overlay_of_sources;
    vfs->host.open_archive = archive_of_source;
    vfs->host.each_match = each_match_of_source;
    vfs->host.verify = host_verify;
    vfs->host.matches = host_matches;
    vfs->host.find_offer = offer_find;
    vfs->host.stack_watch = stack_watch_table();
    vfs->host.survey = survey_functions();
    Overlay *empty = overlay_new(tree);
    tree->current = empty;
    return empty ? registry_add(vfs, overlay_device(), NULL) : VFS_ERROR_NO_MEMORY;
}

static void tree_release(void *state)
{
    Tree *tree = state;
    while (tree->watches)
        vfs_watch_close(tree->watches);
    overlay_release(tree->current);
}

static void tree_stop(void *state)
{
    Tree *tree = state;
    overlays_destroy(tree);
    vfs_map_free(&tree->mounts, &tree->vfs->host);
    sections_destroy(tree);
    os_mutex_destroy(&tree->lock);
}

const BuiltIn *tree_built_in(void)
{
    static const BuiltIn built_in = {sizeof(Tree), tree_start, NULL, tree_release, tree_stop};
    return &built_in;
}

Tree *tree_of(const Vfs *vfs)
{
    return built_in_state(vfs, tree_built_in());
}
