/* A mount's `from`: a filter that shows one folder of the layer below it as the root. */
#include "sources.h"

#include <string.h>

#define AUTOMATIC "auto"
#define NOCASE_NAME "nocase"

typedef struct Subfolder {
    char *path;
} Subfolder;

/* Nothing can have a path that is too long. */
static VfsStatus find_below(const VfsLayer *layer, const char *path, char *out)
{
    const Subfolder *subfolder = layer->state;
    if (path[0] == '\0') {
        memcpy(out, subfolder->path, strlen(subfolder->path) + 1);
        return VFS_OK;
    }
    if (path_join(out, subfolder->path, path) != VFS_OK)
        return fail(VFS_ERROR_NOT_FOUND, "the path is too long to lie in %s", subfolder->path);
    return VFS_OK;
}

static VfsStatus subfolder_open(VfsHandle *file, const char *path)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(file->layer, path, whole);
    if (status != VFS_OK)
        return status;
    return handle_open(file->layer->below, whole, file->mode | file->hints, &file->below);
}

/* The root is an empty folder for as long as the layer below has no such folder. */
static VfsStatus subfolder_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                                VfsStat *out)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, path, whole);
    if (status == VFS_OK)
        status = layer_stat(layer->below, whole, detail, out);
    bool is_no_folder =
        status == VFS_ERROR_NOT_FOUND || (status == VFS_OK && out->kind != VFS_KIND_FOLDER);
    if (path[0] != '\0' || !is_no_folder)
        return status;
    *out = (VfsStat){.kind = VFS_KIND_FOLDER};
    return VFS_OK;
}

static VfsStatus subfolder_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, path, whole);
    if (status == VFS_OK)
        status = layer_list_into(layer->below, whole, out);
    if (path[0] == '\0' && (status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER))
        return VFS_OK;
    return status;
}

static VfsStatus subfolder_make_folder(VfsLayer *layer, const char *path)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, path, whole);
    return status == VFS_OK ? layer_make_folder(layer->below, whole) : status;
}

static VfsStatus subfolder_remove(VfsLayer *layer, const char *path)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, path, whole);
    return status == VFS_OK ? layer_remove(layer->below, whole) : status;
}

static VfsStatus subfolder_rename(VfsLayer *layer, const char *from, const char *to)
{
    char whole_from[VFS_MAX_PATH_BYTES];
    char whole_to[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, from, whole_from);
    if (status == VFS_OK)
        status = find_below(layer, to, whole_to);
    return status == VFS_OK ? layer_rename(layer->below, whole_from, whole_to) : status;
}

static VfsStatus subfolder_translate(VfsLayer *layer, const char *path, VfsPathFunction *found,
                                     void *context)
{
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = find_below(layer, path, whole);
    return status == VFS_OK ? found(context, whole) : status;
}

static void subfolder_destroy(VfsLayer *layer)
{
    memory_free(layer_of(layer)->vfs, ((Subfolder *)layer->state)->path);
}

static const VfsFileDevice subfolder_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "from",
    .roles = VFS_ROLE_FILTER,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Subfolder),
    .destroy = subfolder_destroy,
    .open = subfolder_open,
    .stat = subfolder_stat,
    .list = subfolder_list,
    .make_folder = subfolder_make_folder,
    .remove = subfolder_remove,
    .rename = subfolder_rename,
    .translate = subfolder_translate,
};

const char *subfolder_of(const Layer *layer)
{
    if (layer->table->stat != subfolder_stat)
        return "";
    return ((const Subfolder *)layer->public.state)->path;
}

/* One layer stands for both steps, so that `subfolder_of` has the whole way. */
static VfsStatus go_deeper(Layer *layer, const char *path)
{
    Subfolder *subfolder = layer->public.state;
    char whole[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_join(whole, subfolder->path, path);
    if (status != VFS_OK)
        return status;
    memory_free(layer->vfs, subfolder->path);
    subfolder->path = memory_copy_text(layer->vfs, whole);
    return subfolder->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* The new layer's module is in no registry. */
VfsStatus subfolder_push(const char *path, Layer **top)
{
    if (subfolder_of(*top)[0] != '\0')
        return go_deeper(*top, path);
    Vfs *vfs = (*top)->vfs;
    Module *module = NULL;
    VfsStatus status = module_of_device(vfs, &subfolder_device, NULL, &module);
    if (status != VFS_OK)
        return status;
    Layer *layer = NULL;
    status = layer_new_of(vfs, module->devices, &layer);
    module_release(module);
    if (status != VFS_OK)
        return status;
    layer->public.below = &(*top)->public;
    *top = layer;
    status = layer_start(layer, NULL, NULL);
    if (status != VFS_OK)
        return status;
    Subfolder *subfolder = layer->public.state;
    subfolder->path = memory_copy_text(vfs, path);
    return subfolder->path ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* What Finder and Explorer put beside the folder that was zipped. */
static bool is_litter(const char *name)
{
    return name[0] == '.' || strcmp(name, "__MACOSX") == 0 ||
           pattern_matches_name("desktop.ini", name, true) ||
           pattern_matches_name("thumbs.db", name, true);
}

/* A folder that `only` names is the mod's content, and no wrapper around it. Letter case does
 * not count, since the mount's devices may ignore it. */
static bool is_named_by_only(const VfsMount *mount, const char *name)
{
    for (size_t i = 0; i < mount->subtrees.count; i++) {
        const char *subtree = vfs_path_inside(mount->subtrees.paths[i], mount->at);
        const char *rest = vfs_after_prefix(subtree, name);
        if (rest && (*rest == '\0' || *rest == '/'))
            return true;
    }
    return false;
}

static bool has_name_of_only(const VfsMount *mount, const VfsListing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (is_named_by_only(mount, listing->entries[i].name))
            return true;
    return false;
}

/* Files beside it count unless `only` keeps them out anyway. */
static const char *lone_folder(const VfsMount *mount, const VfsListing *listing)
{
    const char *lone = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const VfsEntry *entry = &listing->entries[i];
        bool is_folder = entry->kind == VFS_KIND_FOLDER;
        if (is_litter(entry->name) || (!is_folder && mount->subtrees.count > 0))
            continue;
        if (lone || !is_folder)
            return NULL;
        lone = entry->name;
    }
    return lone;
}

/* The one folder at the top that holds something that `only` names. NULL if none or several do. */
static VfsStatus find_folder_with_content(const VfsMount *mount, Layer *layer,
                                          const VfsListing *top, const char **out)
{
    size_t count = 0;
    for (const VfsEntry *entry = top->entries; entry < top->entries + top->count; entry++) {
        if (entry->kind != VFS_KIND_FOLDER || is_litter(entry->name))
            continue;
        VfsListing listing;
        VfsStatus status = listing_make(&layer->public, entry->name, false, &listing);
        if (has_name_of_only(mount, &listing)) {
            *out = entry->name;
            count++;
        }
        vfs_listing_free(&listing);
        if (vfs_is_trouble(status) || status == VFS_ERROR_CANCELLED)
            return status;
    }
    if (count > 1)
        *out = NULL;
    error_reset();
    return VFS_OK;
}

static VfsStatus enter_wrapper_among(const VfsMount *mount, const VfsListing *listing, Layer **top)
{
    if (listing->count == 0 || has_name_of_only(mount, listing))
        return VFS_OK;
    const char *wrapper = lone_folder(mount, listing);
    VfsStatus status = VFS_OK;
    if (!wrapper && mount->subtrees.count > 0)
        status = find_folder_with_content(mount, *top, listing, &wrapper);
    if (status != VFS_OK || !wrapper)
        return status;
    return subfolder_push(wrapper, top);
}

static VfsStatus enter_wrapper(const VfsMount *mount, Layer **top)
{
    /* A patch has only the folders that changed, and saves must not move from run to run. */
    if (base_count(*top) > 0 || mount->writable)
        return VFS_OK;
    VfsListing listing;
    VfsStatus status = listing_make(&(*top)->public, "", false, &listing);
    if (status == VFS_OK)
        status = enter_wrapper_among(mount, &listing, top);
    vfs_listing_free(&listing);
    if (status != VFS_ERROR_UNSUPPORTED)
        return status;
    error_reset();
    return VFS_OK;
}

/* The deletion would lie outside the mount, and the bases' files would go on showing. */
static VfsStatus check_patch_keeps(Layer *patch, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    for (size_t end = 0; path[end] != '\0';) {
        end += 1 + strcspn(path + end + 1, "/");
        (void)snprintf(folder, sizeof folder, "%.*s", (int)end, path);
        VfsStat stat;
        VfsStatus status = layer_stat(&patch->public, folder, VFS_STAT_STORED, &stat);
        if (status != VFS_OK)
            return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
        if (stat.kind != VFS_KIND_FOLDER)
            return fail(VFS_ERROR_CONFIG, "this patch removes the folder %s", folder);
    }
    return VFS_OK;
}

/* It lists the folder, since a bucket has "maps/e1" without having "maps". */
static VfsStatus check_has_folder(Layer *layer, const char *path, bool may_lack_it)
{
    VfsListing listing;
    VfsStatus status = listing_make(&layer->public, path, false, &listing);
    vfs_listing_free(&listing);
    bool lacks_it = status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER;
    if (status != VFS_ERROR_UNSUPPORTED && !(lacks_it && may_lack_it))
        return status;
    error_reset();
    return VFS_OK;
}

/* A subfolder stays on top, where `subfolder_of` looks for it. */
static VfsStatus push_nocase(Layer **top)
{
    if (subfolder_of(*top)[0] == '\0')
        return stack_push((*top)->vfs, NOCASE_NAME, top);
    Layer *below = layer_below(*top);
    VfsStatus status = stack_push(below->vfs, NOCASE_NAME, &below);
    (*top)->public.below = &below->public;
    return status;
}

static VfsStatus enter_from(const VfsMount *mount, bool is_pattern, Layer **top)
{
    if (!mount->from)
        return VFS_OK;
    if (pattern_matches_name(AUTOMATIC, mount->from, true))
        return enter_wrapper(mount, top);
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    VfsStatus status = path_normalise(mount->from, false, scratch, &path);
    if (status == VFS_OK && path[0] == '\0')
        return VFS_OK;
    if (status == VFS_OK && base_count(*top) > 0)
        status = check_patch_keeps(*top, path);
    else if (status == VFS_OK)
        status = check_has_folder(*top, path, is_pattern || mount->writable);
    if (status == VFS_OK)
        status = subfolder_push(path, top);
    return explain(status, "from %s", mount->from);
}

VfsStatus subfolder_enter(const VfsMount *mount, bool is_pattern, Layer **top)
{
    VfsStatus status = mount->ignores_case ? push_nocase(top) : VFS_OK;
    if (status != VFS_OK)
        return explain(status, "ignore_case");
    return enter_from(mount, is_pattern, top);
}
