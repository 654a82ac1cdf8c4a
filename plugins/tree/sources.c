/* Opens all that a mount's source, or an `archives` option, names or matches. */
#include "tree.h"
#include "vfs_url.h"

#include <string.h>

typedef struct Scan {
    const MatchRequest *request;
    MatchSet *into;
    Layer *source;            /* in which the matches are paths */
    const Location *location; /* says how to open them; or else... */
    const char *device;       /* ...each is an archive for this device */
    bool is_pattern;
} Scan;

static uint64_t fingerprint_of(const char *path, const VfsStat *stat)
{
    uint64_t hash = vfs_hash_text(vfs_hash_mix(1, stat->identity), path_last_name(path));
    if (stat->kind == VFS_KIND_FOLDER)
        return hash;
    return vfs_hash_mix(vfs_hash_mix(hash, stat->size), (uint64_t)stat->modified_ns);
}

/* The previous match that still stands for this file, retained; or NULL. */
static Match *find_unchanged(const Scan *scan, const char *path, const VfsStat *stat)
{
    const MatchSet *previous = scan->request->previous;
    if (!previous)
        return NULL;
    if (stat->kind == VFS_KIND_FILE && path_list_has(scan->request->touched, path_last_name(path)))
        return NULL;
    uint64_t fingerprint = fingerprint_of(path, stat);
    /* The matches come in much the same order as before, so look outwards from the same place. */
    for (size_t i = 0, count = previous->count; i < count; i++) {
        size_t step = i % 2 ? count - (i + 1) / 2 : i / 2;
        Match *match = previous->matches[(scan->into->count + step) % count];
        if (match->fingerprint == fingerprint) {
            atomic_fetch_add(&match->references, 1);
            return match;
        }
    }
    return NULL;
}

/* `found` is the result of asking for `stat`. */
static VfsStatus open_stack_of(const Scan *scan, const char *path, VfsStatus found,
                               const VfsStat *stat, Layer **out)
{
    const VfsMount *mount = scan->into->mount;
    bool is_to_be_made = found == VFS_ERROR_NOT_FOUND && mount->writable;
    if (found != VFS_OK && !is_to_be_made)
        return found;
    if (scan->device)
        return open_archive_with(scan->device, scan->source, path, out);
    /* Anyone who can swap a pak can as well put a folder of its name there. */
    if (is_to_be_made || stat->kind == VFS_KIND_FOLDER)
        return open_folder(scan->location, path, scan->is_pattern && !mount->allows_unsigned, out);
    if (mount->writable)
        return fail(VFS_ERROR_READ_ONLY, "only a folder can be mounted for writing");
    return open_archive(scan->location, path, !mount->allows_unsigned, out);
}

static VfsStatus add_match(const Scan *scan, const char *path)
{
    VfsStat stat;
    VfsStatus status = layer_stat(&scan->source->public, path, VFS_STAT_STORED, &stat);
    if (status == VFS_ERROR_NOT_FOUND && scan->request->previous)
        return VFS_OK;
    Match *match = status == VFS_OK ? find_unchanged(scan, path, &stat) : NULL;
    if (match)
        return match_set_add(scan->source->vfs, scan->into, match);
    Layer *top = NULL;
    status = open_stack_of(scan, path, status, &stat, &top);
    if (status != VFS_OK)
        return explain(status, "%s", path);
    match = match_new(top);
    if (match)
        match->fingerprint = fingerprint_of(path, &stat);
    return match_set_add(scan->source->vfs, scan->into, match);
}

/* What systems and people leave among mods, such as macOS's "._base.vfs". It goes by name, since a
 * file that no plugin can read may as well be a damaged patch. */
static bool is_clutter(const char *pattern, size_t name_bytes, const VfsEntry *entry)
{
    static const char *const notes[] = {"*.txt", "*.md", "readme", "desktop.ini", "thumbs.db"};
    bool takes_any_ending = entry->kind == VFS_KIND_FILE && pattern[name_bytes - 1] == '*';
    for (size_t i = 0; takes_any_ending && i < sizeof notes / sizeof *notes; i++)
        if (pattern_matches_name(notes[i], entry->name, true))
            return true;
    return entry->name[0] == '.' && pattern[0] != '.';
}

/* In natural order. */
static VfsStatus find_paths(Layer *source, const char *pattern, PathList *out)
{
    VfsStat stat;
    VfsStatus status = layer_stat(&source->public, pattern, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        return path_list_add(source->vfs, out, "", pattern);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    VfsListing found;
    status = glob_find(source, pattern, is_clutter, &found);
    for (size_t i = 0; i < found.count && status == VFS_OK; i++)
        status = path_list_add(source->vfs, out, "", found.entries[i].name);
    vfs_listing_free(&found);
    path_list_sort(out);
    if (status == VFS_OK)
        error_reset();
    return status;
}

/* `shown` is the pattern as messages name it. */
static VfsStatus add_matches(const Scan *scan, const char *pattern, const char *shown)
{
    if (!scan->is_pattern)
        return add_match(scan, pattern);
    PathList paths = {0};
    size_t first = scan->into->count;
    VfsStatus status = find_paths(scan->source, pattern, &paths);
    if (status == VFS_OK && paths.count == 0 && !scan->request->may_be_empty)
        status = fail(VFS_ERROR_NOT_FOUND, "nothing matches");
    error_add_context(status, "%s", shown);
    for (size_t i = 0; i < paths.count && status == VFS_OK; i++)
        status = add_match(scan, paths.paths[i]);
    path_list_free(scan->source->vfs, &paths);
    return status == VFS_OK ? patches_check_versions(scan->into, first) : status;
}

/* For a watch, which may come after the current folder has changed. */
static VfsStatus remember_source(const Location *location, MatchSet *into)
{
    into->source = layer_retain(location->source);
    char path[VFS_MAX_PATH_BYTES];
    bool is_host_path = location->source->public.takes_host_paths && !vfs_is_url(location->path);
    VfsStatus status = is_host_path ? path_on_host(path, NULL, location->path)
                                    : path_join(path, "", location->path);
    if (status != VFS_OK)
        return status;
    size_t bytes = strlen(path);
    while (bytes > 1 && bytes > path_root_bytes(path) && path[bytes - 1] == '/')
        path[--bytes] = '\0';
    return path_list_add(location->vfs, &into->patterns, "", path);
}

VfsStatus sources_open(Vfs *vfs, const MatchRequest *request, MatchSet *into)
{
    const VfsMount *mount = into->mount;
    Location location;
    VfsStatus status;
    if (request->source)
        status = location_begin_in(&location, request->source, mount->devices, request->location);
    else
        status = location_begin(&location, vfs, mount->devices, request->location, request->base);
    if (status == VFS_OK)
        status = remember_source(&location, into);
    error_add_context(status, "%s", request->location);
    Scan scan = {request, into, location.source, .location = &location};
    scan.is_pattern = !request->source && !mount->writable && pattern_has_wildcard(mount->source);
    if (status == VFS_OK)
        status = add_matches(&scan, location.path, location.path);
    location_end(&location);
    return status;
}

static VfsStatus add_archives(Scan *scan, const char *typed)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *pattern = NULL;
    Layer *source = scan->source;
    VfsStatus status = path_normalise(typed, source->public.takes_host_paths, scratch, &pattern);
    if (status == VFS_OK)
        status = path_list_add(source->vfs, &scan->into->patterns, "", pattern);
    if (status != VFS_OK)
        return explain(status, "%s", typed);
    scan->is_pattern = pattern_has_wildcard(pattern);
    return add_matches(scan, pattern, typed);
}

VfsStatus sources_open_archives(Layer *model, const MatchRequest *request, MatchSet *into)
{
    into->source = layer_retain(layer_below(model));
    Scan scan = {request, into, into->source, .device = model->name.text};
    char *copy = memory_copy_text(model->vfs, into->mount->source);
    if (!copy)
        return VFS_ERROR_NO_MEMORY;
    char *rest = copy;
    VfsStatus status = VFS_OK;
    for (char *item = text_next_item(&rest); item && status == VFS_OK; item = text_next_item(&rest))
        status = add_archives(&scan, item);
    memory_free(model->vfs, copy);
    return status;
}
