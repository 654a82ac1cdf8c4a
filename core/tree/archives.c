/* An archive device in a plain device list: opens the containers that its `archives` option names
 * in the devices below, and overlays them. */
#include "tree.h"

static VfsStatus add_archive(Layer *model, const SourceRequest *request, const char *path,
                             Supply *into)
{
    Layer *archive = NULL;
    VfsHandle *container = NULL;
    VfsStat stat;
    VfsStatus status = layer_stat(model->public.below, path, VFS_STAT_STORED, &stat);
    if (status == VFS_OK && (archive = source_find_kept(request, into, path, &stat)) != NULL)
        return supply_add(model->vfs, into, archive);
    if (status == VFS_OK)
        status = layer_new(model->vfs, model->name.text, layer_of(model->public.below), &archive);
    if (status == VFS_OK)
        status = handle_open(model->public.below, path, VFS_READ | VFS_STAYS_OPEN, &container);
    if (status == VFS_OK && (status = layer_start(archive, path, container)) == VFS_OK) {
        archive->fingerprint = source_fingerprint(path, &stat);
        return supply_add(model->vfs, into, archive);
    }
    layer_release(archive);
    return explain(status, "%s", path);
}

static VfsStatus add_matches(Layer *model, const SourceRequest *request, const char *typed,
                             Supply *into)
{
    VfsLayer *below = model->public.below;
    char scratch[VFS_MAX_PATH_BYTES];
    const char *pattern = NULL;
    PathList matches = {0};
    VfsStatus status = path_normalise(typed, below->takes_host_paths, scratch, &pattern);
    if (status == VFS_OK)
        status = path_list_add(model->vfs, &into->patterns, "", pattern);
    /* Asking twice whether a plain name is there would cost a server two requests. */
    if (status == VFS_OK)
        status = pattern_has_wildcard(pattern) || request->previous
                     ? glob_sources(layer_of(below), pattern, &matches)
                     : path_list_add(model->vfs, &matches, "", pattern);
    if (status == VFS_ERROR_NOT_FOUND && request->previous)
        status = VFS_OK;
    if (status != VFS_OK)
        error_add_context(status, "%s", typed);
    size_t first = into->layer_count;
    for (size_t i = 0; i < matches.count && status == VFS_OK; i++)
        status = add_archive(model, request, matches.paths[i], into);
    if (status == VFS_OK && matches.count > 0)
        status = patches_check_versions(into, first);
    path_list_free(model->vfs, &matches);
    return status;
}

VfsStatus archives_open(Layer *model, const SourceRequest *request, Supply *into)
{
    char *copy = memory_copy_text(model->vfs, request->location);
    VfsStatus status = copy ? VFS_OK : VFS_ERROR_NO_MEMORY;
    into->source = layer_retain(layer_of(model->public.below));
    for (char *rest = copy, *pattern; status == VFS_OK && (pattern = text_next_item(&rest));)
        status = add_matches(model, request, pattern, into);
    memory_free(model->vfs, copy);
    return status;
}

VfsStatus archives_start(Layer *layer, const char *patterns)
{
    Vfs *vfs = layer->vfs;
    VfsMount *mount = mount_new(vfs, patterns, "");
    Supply *supply = supply_new(vfs, mount);
    VfsStatus status = supply ? archives_open(layer, &(SourceRequest){.location = patterns}, supply)
                              : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK && supply->layer_count == 0)
        status = fail(VFS_ERROR_CONFIG, "%s.archives = %s matches no file in %s%s",
                      layer->name.text, patterns, layer_of(layer->public.below)->label,
                      layer->public.below->takes_host_paths
                          ? ", which has no root and so starts in the current folder"
                          : "");
    if (status == VFS_OK)
        status = overlay_start(layer, supply);
    supply_release(vfs, supply);
    mount_release(vfs, mount);
    return status;
}
