/* Overlays outside the tree: of the archives in a plain device list such as "pak:disk", and of the
 * sources that a plugin names, as the packer does with a patch's bases. */
#include "../device/device.h"
#include "../inspect/inspect.h"
#include "../sources/sources.h"

static VfsStatus begin_set(Vfs *vfs, const char *source, MatchSet **out)
{
    VfsMount *mount = NULL;
    VfsStatus status = mount_new(tree_of(vfs), source, &(VfsMountOptions){0}, &mount);
    *out = status == VFS_OK ? match_set_new(vfs, mount) : NULL;
    mount_release(vfs, mount);
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus start_as_overlay(Layer *layer, MatchSet *set)
{
    layer->table = overlay_device();
    VfsStatus status = layer_start(layer, NULL, NULL);
    if (status != VFS_OK)
        return status;
    return overlay_change(tree_of(layer->vfs), overlay_slot(layer), set->mount, set);
}

VfsStatus archives_start(Layer *layer)
{
    const char *patterns = layer_option(&layer->public, "archives");
    if (!patterns && (layer->table->roles & VFS_ROLE_FILTER))
        return layer_start(layer, NULL, NULL);
    if (!patterns)
        return fail(VFS_ERROR_CONFIG, "%s needs its \"archives\" option, or a mount",
                    layer->name.text);
    MatchSet *set = NULL;
    VfsStatus status = begin_set(layer->vfs, patterns, &set);
    if (status == VFS_OK)
        status = sources_open_archives(layer, &(MatchRequest){.may_be_empty = true}, set);
    if (status == VFS_OK && set->count == 0) {
        const Layer *below = layer_below(layer);
        const char *hint = ", which has no root and so starts in the current folder";
        status =
            fail(VFS_ERROR_CONFIG, "%s.archives = %s matches no file in %s%s", layer->name.text,
                 patterns, below->label, below->public.takes_host_paths ? hint : "");
    }
    if (status == VFS_OK)
        status = start_as_overlay(layer, set);
    match_set_release(layer->vfs, set);
    return status;
}

static VfsStatus open_what_is_there(const Location *location, bool checks_trust, Layer **out)
{
    VfsStat stat;
    VfsStatus status =
        layer_stat(&location->source->public, location->path, VFS_STAT_STORED, &stat);
    if (status != VFS_OK)
        return status;
    if (stat.kind == VFS_KIND_FOLDER)
        return claim_open_folder(location, location->path, false, out);
    return open_archive(location, location->path, checks_trust, out);
}

/* Takes the failure to open the path as it is, which may lead into a file that a source claims. */
static VfsStatus open_if_claimed(const Location *location, VfsStatus failure, bool checks_trust,
                                 Layer **out)
{
    char reason[ERROR_TEXT_BYTES];
    (void)snprintf(reason, sizeof reason, "%s", error_text(failure));
    Claim claim;
    VfsStatus status = claims_load_optional(location, location->path, false);
    if (status == VFS_OK)
        status = claim_find(location, location->path, &claim);
    if (status != VFS_OK)
        return status;
    if (!claim.inner_path)
        return fail(failure, "%s", reason);
    Location inner;
    status = claim_begin(&claim, location, false, &inner);
    if (status == VFS_OK)
        status = open_what_is_there(&inner, checks_trust, out);
    location_end(&inner);
    return status;
}

VfsStatus open_either(Vfs *vfs, const char *devices, const char *typed, bool checks_trust,
                      Layer **out)
{
    Location location;
    *out = NULL;
    VfsStatus status = location_begin(&location, vfs, devices, typed, NULL);
    const char *shown = status == VFS_OK ? location.path : typed;
    bool heeds_claims = status == VFS_OK && claims_apply(&location, devices != NULL);
    if (status == VFS_OK)
        status = open_what_is_there(&location, checks_trust, out);
    bool is_unserved = status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER ||
                       status == VFS_ERROR_FORMAT;
    if (heeds_claims && is_unserved)
        status = open_if_claimed(&location, status, checks_trust, out);
    if (status != VFS_OK) {
        layer_release(*out);
        *out = NULL;
    }
    location_end(&location);
    return explain(status, "%s", shown);
}

VfsStatus stack_of_source(const VfsHost *host, const char *devices, const char *source,
                          VfsLayer **out)
{
    Layer *top = NULL;
    *out = NULL;
    VfsStatus status = open_either(host_vfs(host), devices, source, false, &top);
    if (status != VFS_OK)
        return status;
    if (base_count(top) > 0) {
        layer_release(top);
        return fail(VFS_ERROR_CONFIG, "%s: is a patch, which cannot be used or changed by itself",
                    source);
    }
    *out = &top->public;
    return VFS_OK;
}

VfsStatus archive_of_source(const VfsHost *host, const char *devices, const char *source,
                            bool checks_trust, VfsLayer **out)
{
    Layer *top = NULL;
    *out = NULL;
    VfsStatus status = open_either(host_vfs(host), devices, source, checks_trust, &top);
    if (status != VFS_OK)
        return status;
    if (top->archive)
        *out = &layer_retain(top->archive)->public;
    layer_release(top);
    return *out ? VFS_OK : fail(VFS_ERROR_FORMAT, "%s: is no archive", source);
}

/* GlobJudge has the contract. */
static VfsStatus admit_any(void *context, const char *path, const VfsEntry *entry,
                           bool takes_any_ending)
{
    (void)context;
    (void)path;
    bool is_stray = takes_any_ending && stray_reason_by_name(entry->name, entry->kind);
    return is_stray ? VFS_ERROR_NOT_FOUND : VFS_OK;
}

/* Leaves `out` empty if the source names one thing as it is typed. */
static VfsStatus find_match_locations(const Location *location, const char *source, PathList *out)
{
    Layer *layer = location->source;
    VfsStatus status = layer_stat(&layer->public, location->path, VFS_STAT_STORED, &(VfsStat){0});
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    VfsListing found;
    status = glob_find(layer, location->path, &(GlobJudge){admit_any, NULL}, &found);
    if (status == VFS_OK && found.count == 0)
        status = fail(VFS_ERROR_NOT_FOUND, "nothing matches");
    /* A source that takes no whole locations has had its scheme cut off. */
    const char *scheme_end = layer->public.takes_host_paths ? NULL : strstr(source, "://");
    int scheme_bytes = scheme_end ? (int)(scheme_end + strlen("://") - source) : 0;
    for (size_t i = 0; i < found.count && status == VFS_OK; i++) {
        char whole[2 * VFS_MAX_PATH_BYTES];
        (void)snprintf(whole, sizeof whole, "%.*s%s", scheme_bytes, source, found.entries[i].name);
        status = path_list_add(layer->vfs, out, "", whole);
    }
    vfs_listing_free(&found);
    path_list_sort(out);
    return status;
}

VfsStatus each_match_of_source(const VfsHost *host, const char *source, VfsPathFunction *found,
                               void *context)
{
    if (!pattern_has_wildcard(source))
        return found(context, source);
    Vfs *vfs = host_vfs(host);
    Location location;
    PathList locations = {0};
    VfsStatus status = location_begin(&location, vfs, NULL, source, NULL);
    if (status == VFS_OK)
        status = find_match_locations(&location, source, &locations);
    location_end(&location);
    status = explain(status, "%s", source);
    if (status == VFS_OK && locations.count == 0)
        status = found(context, source);
    for (size_t i = 0; i < locations.count && status == VFS_OK; i++)
        status = found(context, locations.paths[i]);
    path_list_free(vfs, &locations);
    return status;
}

VfsStatus overlay_of_sources(const VfsHost *host, const char *devices, const char *const *sources,
                             size_t count, VfsLayer **archives, VfsLayer **out)
{
    Vfs *vfs = host_vfs(host);
    MatchSet *set = NULL;
    *out = NULL;
    VfsStatus status = count > 0 ? begin_set(vfs, sources[0], &set) : VFS_ERROR_ARGUMENT;
    if (status == VFS_OK)
        set->mount->is_one_version = true;
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        Layer *top = NULL;
        status = open_either(vfs, devices, sources[i], false, &top);
        if (status == VFS_OK)
            status = match_set_add(vfs, set, match_new(top));
    }
    Layer *layer = NULL;
    if (status == VFS_OK)
        status = layer_new(vfs, TREE_NAME, NULL, &layer);
    if (status == VFS_OK)
        status = start_as_overlay(layer, set);
    for (size_t i = 0; i < count && status == VFS_OK; i++) {
        Layer *top = set->matches[i]->layer;
        archives[i] = top->archive ? &top->archive->public : &top->public;
        if (!overlay_searches(*overlay_slot(layer), &set->members[count - 1 - i]))
            archives[i] = NULL;
    }
    match_set_release(vfs, set);
    if (status == VFS_OK)
        *out = &layer->public;
    else
        layer_release(layer);
    return status;
}
