/* Finds what a pattern matches, listing only the folders that it has to. It takes the pattern a
 * name at a time, from all the paths that match so far to all that match one name further. */
#include "../device/device.h"
#include "inspect.h"
#include "vfs_url.h"

#include <string.h>

/* A snapshot lists all that is under a folder, which pays once so many are to be looked into. */
#define LEAST_FOLDERS_FOR_SNAPSHOT 32

typedef struct Glob {
    LayerView view;
    const GlobJudge *judge; /* set when finding sources */
    bool ignores_case;
    size_t root_bytes; /* of a host path; after "C:" there must be no separator */
    const char *rest;  /* of the pattern, from the name that is being matched */
    size_t name_bytes;
    char path[VFS_MAX_PATH_BYTES]; /* starts with the folder that it is being matched in */
    size_t folder_bytes;
    bool has_walked; /* past the folder's own listing */
    VfsListBuilder *found;
} Glob;

static VfsStatus ignore_absence(VfsStatus status)
{
    return status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_NOT_FOLDER ? VFS_OK : status;
}

/* False if the path would be too long for anything to have it. */
static bool enter_name(Glob *glob, const char *name, size_t name_bytes)
{
    size_t used = glob->folder_bytes;
    bool separate = used > glob->root_bytes && glob->path[used - 1] != '/';
    int bytes = snprintf(glob->path + used, sizeof glob->path - used, "%s%.*s", separate ? "/" : "",
                         (int)name_bytes, name);
    return used + (size_t)bytes < sizeof glob->path;
}

static bool name_has_wildcard(const Glob *glob)
{
    return strcspn(glob->rest, "*?[") < glob->name_bytes;
}

static bool is_at_double_star(const Glob *glob)
{
    return !glob->judge && glob->name_bytes == 2 && memcmp(glob->rest, "**", 2) == 0;
}

/* VFS_ERROR_NOT_FOUND if there is nothing of that very name. A plain name that is not the last is
 * taken for a folder unasked. */
static VfsStatus add_literal(Glob *glob)
{
    if (!enter_name(glob, glob->rest, glob->name_bytes))
        return VFS_ERROR_NOT_FOUND;
    VfsKind kind = VFS_KIND_FOLDER;
    VfsStatus status = VFS_OK;
    if (glob->rest[glob->name_bytes] == '\0' || name_has_wildcard(glob))
        status = view_find_kind(&glob->view, glob->path, &kind);
    return status == VFS_OK ? listing_add_path(glob->found, glob->path, kind) : status;
}

/* Passes over such names as macOS's "._base.vfs". */
static bool is_candidate(const Glob *glob, const VfsEntry *entry)
{
    if (!glob->judge)
        return entry_is_shown(entry);
    return entry->name[0] != '.' || glob->rest[0] == '.';
}

static VfsStatus add_entry(Glob *glob, const VfsEntry *entry)
{
    if (!enter_name(glob, entry->name, strlen(entry->name)))
        return VFS_OK;
    const GlobJudge *judge = glob->judge;
    if (judge) {
        bool takes_any_ending = glob->rest[glob->name_bytes - 1] == '*';
        VfsStatus status = judge->admit(judge->context, glob->path, entry, takes_any_ending);
        if (status != VFS_OK)
            return ignore_absence(status);
    }
    return listing_add_path(glob->found, glob->path, entry->kind);
}

static VfsStatus add_listed(Glob *glob)
{
    VfsListing listing;
    glob->path[glob->folder_bytes] = '\0';
    VfsStatus status = view_list(&glob->view, glob->path, &listing);
    for (size_t i = 0; i < listing.count && status == VFS_OK; i++) {
        const VfsEntry *entry = &listing.entries[i];
        if (is_candidate(glob, entry) &&
            pattern_matches_name(glob->rest, entry->name, glob->ignores_case))
            status = add_entry(glob, entry);
    }
    vfs_listing_free(&listing);
    return status;
}

static VfsStatus add_if_matching(void *context, const char *path, const VfsEntry *entry)
{
    Glob *glob = context;
    glob->has_walked = true;
    const char *inner = path + glob->folder_bytes;
    inner += *inner == '/';
    if (!entry_is_shown(entry) || !pattern_matches_path(glob->rest, inner, glob->ignores_case))
        return VFS_OK;
    return listing_add_path(glob->found, path, entry->kind);
}

/* A walk that a vanishing folder cuts short must not pass for a whole one. */
static VfsStatus add_walked(Glob *glob)
{
    glob->has_walked = false;
    LayerView *view = &glob->view;
    VfsStatus status = view->snapshot
                           ? view_walk(view, glob->path, add_if_matching, glob)
                           : listing_walk(view->layer, glob->path, add_if_matching, glob);
    return glob->has_walked ? status : ignore_absence(status);
}

static VfsStatus match_in_folder(Glob *glob, const char *folder)
{
    glob->folder_bytes = strlen(folder);
    memcpy(glob->path, folder, glob->folder_bytes + 1);
    if (is_at_double_star(glob))
        return add_walked(glob);
    VfsStatus status = VFS_ERROR_NOT_FOUND;
    if (glob->judge || !name_has_wildcard(glob))
        status = add_literal(glob);
    if (status == VFS_ERROR_NOT_FOUND && name_has_wildcard(glob))
        status = add_listed(glob);
    return ignore_absence(status);
}

/* They are sorted, so all lie in the folder that the first and the last have in common. */
static void snapshot_around(Glob *glob, const VfsListing *matches)
{
    const char *first = matches->entries[0].name;
    const char *last = matches->entries[matches->count - 1].name;
    size_t folder_bytes = 0;
    for (size_t i = 0; first[i] != '\0' && first[i] == last[i]; i++)
        if (first[i] == '/')
            folder_bytes = i;
    (void)snprintf(glob->path, sizeof glob->path, "%.*s", (int)folder_bytes, first);
    view_take_snapshot(&glob->view, glob->path);
}

/* Replaces `matches` with those of the next name, or after `**` of the whole pattern. */
static VfsStatus match_next_name(Glob *glob, VfsListing *matches)
{
    VfsListBuilder found = {.vfs = layer_of(glob->view.layer)->vfs};
    size_t folder_count = 0;
    for (size_t i = 0; i < matches->count; i++)
        folder_count += matches->entries[i].kind == VFS_KIND_FOLDER;
    if (folder_count >= LEAST_FOLDERS_FOR_SNAPSHOT)
        snapshot_around(glob, matches);
    glob->found = &found;
    glob->name_bytes = strcspn(glob->rest, "/");
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < matches->count && status == VFS_OK; i++)
        if (matches->entries[i].kind == VFS_KIND_FOLDER)
            status = match_in_folder(glob, matches->entries[i].name);
    glob->found = NULL;
    glob->rest += is_at_double_star(glob) ? strlen(glob->rest) : glob->name_bytes;
    glob->rest += strspn(glob->rest, "/");
    vfs_listing_free(matches);
    return listing_finish(&found, status, false, matches);
}

static bool stack_ignores_case(Layer *layer)
{
    const Layer *bottom = layer_bottom(layer);
    while (layer != bottom && !(layer->table->flags & VFS_IGNORES_CASE))
        layer = layer_below(layer);
    return layer != bottom;
}

VfsStatus glob_find(Layer *layer, const char *pattern, const GlobJudge *judge, VfsListing *out)
{
    Glob glob = {.view.layer = &layer->public,
                 .judge = judge,
                 .ignores_case = judge || stack_ignores_case(layer)};
    size_t start_bytes = layer->public.takes_host_paths ? vfs_url_origin_bytes(pattern) : 0;
    if (layer->public.takes_host_paths && start_bytes == 0) {
        glob.root_bytes = path_root_bytes(pattern);
        start_bytes = glob.root_bytes;
    }
    (void)snprintf(glob.path, sizeof glob.path, "%.*s", (int)start_bytes, pattern);
    glob.rest = pattern + start_bytes + strspn(pattern + start_bytes, "/");

    VfsListBuilder start = {.vfs = layer->vfs};
    VfsStatus status = listing_add_path(&start, glob.path, VFS_KIND_FOLDER);
    status = listing_finish(&start, status, false, out);
    while (status == VFS_OK && *glob.rest != '\0')
        status = match_next_name(&glob, out);
    view_end(&glob.view);
    return status;
}

VfsStatus vfs_glob(Vfs *vfs, const char *devices, const char *pattern, VfsListing *out)
{
    if (!out)
        return error_bad_call(__func__);
    *out = (VfsListing){0};
    Call call;
    VfsStatus status = call_begin(&call, vfs, devices, pattern);
    if (status == VFS_OK)
        status = glob_find(call.top, call.path, NULL, out);
    return call_end(&call, status);
}
