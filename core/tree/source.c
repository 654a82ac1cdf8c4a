/* Turns a folder, an archive or a pattern into started layers.
 *
 * A device list splits at its lowest archive: what is under it opens the container, and what is
 * over it is stacked on the result. Where the list names no archive, the content chooses one. */
#include "tree.h"

#include <string.h>

typedef struct Source {
    Vfs *vfs;
    const SourceRequest *request;
    DeviceList list;
    Layer *bottom; /* the last device, in which `location` is a path */
    const char *location;
    bool checks_trust; /* of what its content has to choose the devices for */
    bool is_pattern;
    char scratch[VFS_MAX_PATH_BYTES];
} Source;

static VfsStatus score_location(const VfsFileDevice *device, void *context, VfsMatch *out)
{
    const Source *source = context;
    if (device->claim)
        *out = device->claim(source->location);
    return VFS_OK;
}

static VfsStatus choose_devices(Source *source, const char *devices)
{
    if (devices)
        return alias_expand(source->vfs, devices, 0, &source->list);
    Choice choice = {.score = score_location, .context = source};
    VfsStatus status = registry_choose(source->vfs, &choice);
    source->list = (DeviceList){.count = 1, .names = {choice.name}};
    if (status == VFS_OK && choice.best == VFS_MATCH_NONE)
        return fail(VFS_ERROR_PLUGIN, "no plugin in %s opens such a location%s%s",
                    source->vfs->config_path, choice.unloaded[0] ? "; " : "", choice.unloaded);
    return status;
}

/* A device that claims locations gets an instance of its own. Any other, such as a RAM disk, is the
 * one that the shared stacks use, or the mount would find it empty. */
static VfsStatus start_bottom(Source *source, const char *root, Layer **out)
{
    const char *name = source->list.names[source->list.count - 1].text;
    VfsStatus status = layer_new(source->vfs, name, NULL, out);
    if (status != VFS_OK)
        return status;
    bool has_own_instance = (*out)->table->claim;
    if (root[0] != '\0' && (!has_own_instance || layer_is_overlay(*out)))
        return fail(VFS_ERROR_UNSUPPORTED, "a folder of %s cannot be mounted", name);
    if (has_own_instance)
        return layer_start(*out, root, NULL);
    layer_release(*out);
    *out = NULL;
    return stack_shared_layer(source->vfs, name, NULL, out);
}

static VfsStatus stand_on(Source *source, const char *devices, Layer *bottom)
{
    DeviceList *list = &source->list;
    list->count = 0;
    VfsStatus status = devices ? alias_expand(source->vfs, devices, 0, list) : VFS_OK;
    if (status == VFS_OK && list->count == MAX_STACK_DEPTH)
        return fail(VFS_ERROR_LIMIT, "the list has more than the limit of %d devices",
                    MAX_STACK_DEPTH);
    list->names[list->count++] = bottom->name;
    source->bottom = layer_retain(bottom);
    return status;
}

/* "tree://maps.vfs" is the path "maps.vfs" in the device "tree". */
static const char *without_own_scheme(const char *location, const Layer *bottom)
{
    size_t bytes = strlen(bottom->table->name);
    bool has_it = strncmp(location, bottom->table->name, bytes) == 0 &&
                  strncmp(location + bytes, "://", 3) == 0;
    return has_it ? location + bytes + 3 : location;
}

/* Release `source->bottom` whatever the result. */
static VfsStatus source_begin(Source *source, Vfs *vfs, const SourceRequest *request)
{
    source->vfs = vfs;
    source->request = request;
    source->bottom = NULL;
    source->checks_trust = false;
    source->is_pattern = false;
    source->location = request->location;
    if (request->bottom)
        return stand_on(source, request->devices, request->bottom);
    VfsStatus status = choose_devices(source, request->devices);
    if (status == VFS_OK)
        status = stack_check_place(vfs, &source->list, source->list.count - 1);
    if (status == VFS_OK)
        status = start_bottom(source, "", &source->bottom);
    if (status != VFS_OK)
        return status;

    if (!source->bottom->public.takes_host_paths)
        return path_normalise(without_own_scheme(request->location, source->bottom), false,
                              source->scratch, &source->location);
    if (request->location[0] == '\0')
        return fail(VFS_ERROR_BAD_PATH, "the path is empty");
    if (strstr(request->location, "://"))
        return VFS_OK;
    if (!request->base && !strchr(request->location, '\\'))
        return path_expand(request->location, source->scratch, &source->location);
    source->location = source->scratch;
    return path_on_host(source->scratch, request->base, request->location);
}

/* Stacks the list's devices before `*left` on `*top`, stopping at an archive if asked to. */
static VfsStatus push_devices(const Source *source, size_t *left, bool stop_at_archive, Layer **top)
{
    for (; *left > 0; (*left)--) {
        const char *name = source->list.names[*left - 1].text;
        Device *device = NULL;
        VfsStatus status = stack_check_place(source->vfs, &source->list, *left - 1);
        if (status == VFS_OK)
            status = instance_resolve(source->vfs, name, &device, NULL);
        if (status != VFS_OK)
            return status;
        bool is_archive = device->table.roles & VFS_ROLE_ARCHIVE;
        module_release(device->module);
        if (is_archive && stop_at_archive)
            break;
        if ((status = stack_push(source->vfs, name, top)) != VFS_OK)
            return status;
    }
    return VFS_OK;
}

/* `*left` ends as the number of devices above the archive. Free both outputs whatever the result.
 */
static VfsStatus find_archive(const Source *source, const char *path, size_t *left, Layer **archive,
                              VfsHandle **container)
{
    Layer *below = layer_retain(source->bottom);
    *left = source->list.count - 1;
    VfsStatus status = push_devices(source, left, true, &below);
    if (status == VFS_OK && *left == 0) {
        status = probe_archive(source->vfs, path, &below, archive, container);
        if (status == VFS_OK && source->checks_trust)
            status = probe_check_trust(*archive, *container);
    } else if (status == VFS_OK) {
        status = handle_open(&below->public, path, VFS_READ | VFS_STAYS_OPEN, container);
        if (status == VFS_OK)
            status = layer_new(source->vfs, source->list.names[--*left].text, below, archive);
    }
    layer_release(below);
    return status;
}

uint64_t source_fingerprint(const char *path, const VfsStat *stat)
{
    uint64_t hash = hash_mix(1, stat->identity);
    for (path = path_last_name(path); *path; path++)
        hash = hash_mix(hash, (uint8_t)*path);
    return stat->kind == VFS_KIND_FOLDER
               ? hash
               : hash_mix(hash_mix(hash, stat->size), (uint64_t)stat->modified_ns);
}

Layer *source_find_kept(const SourceRequest *request, const Supply *into, const char *path,
                        const VfsStat *stat)
{
    const Supply *previous = request->previous;
    if (!previous ||
        (stat->kind == VFS_KIND_FILE && path_list_has(request->touched, path_last_name(path))))
        return NULL;
    uint64_t fingerprint = source_fingerprint(path, stat);
    /* The matches come in much the same order as before, so look outwards from the same place. */
    for (size_t i = 0, count = previous->layer_count; i < count; i++) {
        size_t step = i % 2 ? count - (i + 1) / 2 : i / 2;
        Layer *layer = previous->layers[(into->layer_count + step) % count];
        if (layer->fingerprint == fingerprint)
            return layer_retain(layer);
    }
    return NULL;
}

static VfsStatus open_archive(const Source *source, const char *path, size_t *left, Layer **out)
{
    VfsHandle *container = NULL;
    VfsStatus status = find_archive(source, path, left, out, &container);
    if (status == VFS_OK)
        return layer_start(*out, path, container);
    handle_close(container);
    return status;
}

static bool has_archive_device(const Layer *layer)
{
    while (layer && !(layer->device->table.roles & VFS_ROLE_ARCHIVE))
        layer = layer_of(layer->public.below);
    return layer != NULL;
}

static VfsStatus open_match(Source *source, const char *path, Supply *into)
{
    VfsStat stat;
    bool writable = into->mount->writable;
    VfsStatus status = layer_stat(&source->bottom->public, path, VFS_STAT_STORED, &stat);
    Layer *top = status == VFS_OK ? source_find_kept(source->request, into, path, &stat) : NULL;
    if (top)
        return supply_add(source->vfs, into, top);
    if (status == VFS_ERROR_NOT_FOUND && source->request->previous)
        return VFS_OK;

    size_t left = source->list.count - 1;
    if (status == VFS_ERROR_NOT_FOUND ? writable : status == VFS_OK && stat.kind == VFS_KIND_FOLDER)
        status = start_bottom(source, path, &top);
    else if (status == VFS_OK && writable)
        status = fail(VFS_ERROR_READ_ONLY, "only a folder can be mounted for writing");
    else if (status == VFS_OK)
        status = open_archive(source, path, &left, &top);
    if (status == VFS_OK)
        status = push_devices(source, &left, false, &top);
    /* Anyone who can swap a pak can as well put a folder of its name there. */
    if (status == VFS_OK && source->is_pattern && source->checks_trust && !has_archive_device(top))
        status = probe_check_trust(top, NULL);
    if (status == VFS_OK) {
        top->fingerprint = source_fingerprint(path, &stat);
        return supply_add(source->vfs, into, top);
    }
    layer_release(top);
    return explain(status, "%s", path);
}

static VfsStatus open_matches(Source *source, Supply *into)
{
    const SourceRequest *request = source->request;
    if (request->is_literal || into->mount->writable || !pattern_has_wildcard(into->mount->source))
        return open_match(source, source->location, into);
    PathList matches = {0};
    source->is_pattern = true;
    VfsStatus status = glob_sources(source->bottom, source->location, &matches);
    if (status == VFS_OK && matches.count == 0 && !request->may_be_empty)
        status = fail(VFS_ERROR_NOT_FOUND, "nothing matches");
    if (status != VFS_OK)
        error_add_context(status, "%s", source->location);
    for (size_t i = 0; i < matches.count && status == VFS_OK; i++)
        status = open_match(source, matches.paths[i], into);
    if (status == VFS_OK && into->layer_count > 0)
        status = patches_check_versions(into, 0);
    path_list_free(source->vfs, &matches);
    return status;
}

/* For a watch, which may come after the current folder has changed. */
static VfsStatus remember_origin(const Source *source, Supply *into)
{
    char path[VFS_MAX_PATH_BYTES];
    bool is_host_path = source->bottom->public.takes_host_paths && !strstr(source->location, "://");
    VfsStatus status = is_host_path ? path_on_host(path, NULL, source->location)
                                    : path_join(path, "", source->location);
    for (size_t bytes = status == VFS_OK ? strlen(path) : 0;
         bytes > 1 && bytes > path_root_bytes(path) && path[bytes - 1] == '/';)
        path[--bytes] = '\0';
    into->source = layer_retain(source->bottom);
    return status == VFS_OK ? path_list_add(source->vfs, &into->patterns, "", path) : status;
}

VfsStatus source_open(Vfs *vfs, const SourceRequest *request, Supply *into)
{
    Source source;
    VfsStatus status = source_begin(&source, vfs, request);
    source.checks_trust = !into->mount->allows_unsigned;
    if (status == VFS_OK && !into->source)
        status = remember_origin(&source, into);
    status =
        status == VFS_OK ? open_matches(&source, into) : explain(status, "%s", request->location);
    layer_release(source.bottom);
    return status;
}

VfsStatus source_open_location(const VfsHost *host, const char *devices, const char *location,
                               VfsLayer **out)
{
    Source source;
    SourceRequest request = {.location = location, .devices = devices};
    VfsStatus status = source_begin(&source, host_vfs(host), &request);
    if (status == VFS_OK) {
        size_t left = source.list.count - 1;
        status = push_devices(&source, &left, false, &source.bottom);
    }
    *out = status == VFS_OK ? &source.bottom->public : NULL;
    if (status != VFS_OK)
        layer_release(source.bottom);
    return status;
}

VfsStatus source_find_archive(Vfs *vfs, const char *devices, const char *source, Layer **archive,
                              VfsHandle **container)
{
    Source found;
    SourceRequest request = {.location = source, .devices = devices};
    size_t left = 0;
    VfsStatus status = source_begin(&found, vfs, &request);
    if (status == VFS_OK)
        status = find_archive(&found, found.location, &left, archive, container);
    layer_release(found.bottom);
    return status;
}
