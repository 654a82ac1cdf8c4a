/* The table of "nocase", and the slots that only look. */
#include "nocase.h"

typedef VfsStatus Use(const Resolution *found, void *context);

/* A path that no listing has is still tried, so that the layer below says why it is missing.
 * A winner can go between being chosen and being used, even before a watch has told of that. */
static VfsStatus walk_and_use(Nocase *nocase, Lookup *lookup, const char *path, Use *use,
                              void *context)
{
    for (int attempt = 1;; attempt++) {
        Resolution found;
        VfsStatus status = resolve_in(nocase, lookup, path, TO_READ, &found);
        bool was_listed = status == VFS_OK &&
                          (found.kind == VFS_KIND_FILE || found.kind == VFS_KIND_FOLDER) &&
                          !found.spellings[0].is_unlisted;
        if (status == VFS_OK)
            status = found.is_hidden ? VFS_ERROR_NOT_FOUND : use(&found, context);
        resolution_free(&found);
        if (status != VFS_ERROR_NOT_FOUND || !was_listed || attempt == MAX_ATTEMPTS)
            return status;
        lookup_begin(nocase, lookup);
        lookup->distrusts_watches = attempt > 1;
    }
}

/* Even a marker's path is tried, since its layer may have a file there that it does not list. */
static VfsStatus open_found(const Resolution *found, void *context)
{
    return vfs_open_below(context, found->path);
}

static VfsStatus nocase_open(VfsHandle *file, const char *path)
{
    if (file->mode != VFS_READ)
        return writer_open(file, path);
    Nocase *nocase = file->layer->state;
    Lookup lookup;
    Shortcut shortcut;
    if (lookup_begin_with_shortcut(nocase, path, &lookup, &shortcut)) {
        VfsStatus status = vfs_open_below(file, shortcut.path);
        if (status != VFS_ERROR_NOT_FOUND || !shortcut.is_listed)
            return status;
    }
    return walk_and_use(nocase, &lookup, path, open_found, file);
}

typedef struct StatRequest {
    VfsStatDetail detail;
    VfsStat *out;
} StatRequest;

/* The version covers which spellings were chosen, since two may have equal versions below. */
static VfsStatus stat_spelling(const Nocase *nocase, const char *path, const StatRequest *request)
{
    VfsStat *out = request->out;
    VfsStatus status = nocase->host->stat(nocase->below, path, request->detail, out);
    if (status == VFS_OK)
        out->version = vfs_hash_bytes(VFS_HASH_START + out->version, path, strlen(path));
    return status;
}

static VfsStatus stat_found(const Resolution *found, void *context)
{
    const StatRequest *request = context;
    const Nocase *nocase = found->nocase;
    VfsStat *out = request->out;
    VfsStatus status = stat_spelling(nocase, found->path, request);
    if (status != VFS_OK)
        return status;
    for (size_t i = 1; found->kind == VFS_KIND_FOLDER && i < found->count; i++) {
        const char *path = found->spellings[i].path;
        VfsStat other;
        status = nocase->host->stat(nocase->below, path, VFS_STAT_STORED, &other);
        if (status != VFS_OK)
            return status;
        out->version = vfs_hash_bytes(out->version + other.version, path, strlen(path));
    }
    if (found->kind == VFS_KIND_FOLDER)
        out->version += found->rank_limit;
    return VFS_OK;
}

static VfsStatus nocase_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Nocase *nocase = layer->state;
    StatRequest request = {detail, out};
    Lookup lookup;
    Shortcut shortcut;
    if (lookup_begin_with_shortcut(nocase, path, &lookup, &shortcut)) {
        VfsStatus status = stat_spelling(nocase, shortcut.path, &request);
        if (status != VFS_ERROR_NOT_FOUND || !shortcut.is_listed)
            return status;
    }
    return walk_and_use(nocase, &lookup, path, stat_found, &request);
}

typedef struct ListRequest {
    const VfsHost *host;
    VfsListBuilder *out;
} ListRequest;

static VfsStatus add_entry(void *context, const VfsEntry *entry)
{
    const ListRequest *request = context;
    return request->host->list_add(request->out, entry->name, strlen(entry->name), entry->kind,
                                   entry->problem);
}

static VfsStatus list_found(const Resolution *found, void *context)
{
    const ListRequest *request = context;
    if (found->count == 0)
        return request->host->list_into(found->nocase->below, found->path, request->out);
    return found->kind == VFS_KIND_DELETED ? VFS_ERROR_NOT_FOUND
                                           : list_winners(found, add_entry, context);
}

static VfsStatus nocase_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Lookup lookup;
    lookup_begin(layer->state, &lookup);
    return walk_and_use(layer->state, &lookup, path, list_found, &(ListRequest){layer->host, out});
}

static VfsStatus nocase_translate(VfsLayer *layer, const char *path, VfsPathFunction *found,
                                  void *context)
{
    Resolution all;
    VfsStatus status = resolve(layer->state, path, TO_SHOW_ALL, &all);
    for (size_t i = 0; status == VFS_OK && i < all.count; i++)
        status = found(context, all.spellings[i].path);
    resolution_free(&all);
    return status;
}

static VfsStatus nocase_create(VfsLayer *layer)
{
    Nocase *nocase = layer->state;
    *nocase = (Nocase){.host = layer->host,
                       .below = layer->below,
                       .lock = layer->host->create_lock(layer->host),
                       .budget_bytes = layer->host->option_size(layer, "budget")};
    return nocase->lock ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void nocase_destroy(VfsLayer *layer)
{
    Nocase *nocase = layer->state;
    cache_clear(nocase);
    vfs_map_free(&nocase->claimed_names, layer->host);
    layer->host->destroy_lock(layer->host, nocase->lock);
}

static const VfsOption options[] = {
    {"budget", VFS_OPTION_SIZE, "64M", "the most that is kept of folders' names"},
    {0},
};

static const VfsFolding folding = {.fold = fold_name};

static const VfsExtensionOffer extensions[] = {
    {VFS_FOLDING_EXTENSION, VFS_FOLDING_VERSION, &folding},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "nocase",
    .summary = "finds paths whatever their case or Unicode normalisation",
    .roles = VFS_ROLE_FILTER,
    .flags = VFS_EDITS_IN_PLACE | VFS_COMMITS_REPEATEDLY | VFS_IGNORES_CASE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Nocase),
    .handle_bytes = sizeof(Writer),
    .options = options,
    .extensions = extensions,
    .create = nocase_create,
    .destroy = nocase_destroy,
    .open = nocase_open,
    .commit = writer_commit,
    .close = writer_close,
    .stat = nocase_stat,
    .list = nocase_list,
    .make_folder = nocase_make_folder,
    .remove = nocase_remove,
    .rename = nocase_rename,
    .translate = nocase_translate,
};

static VfsStatus start(VfsPlugin *plugin)
{
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(nocase, start)
