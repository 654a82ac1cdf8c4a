/* One path in every layer of an overlay, hidden or not. VfsSurvey has the contracts. */
#include "tree.h"
#include "vfs_watch.h"

#include <string.h>

static Layer *under_plain_filters(Layer *layer)
{
    while (layer->public.below && !layer->public.container && !layer_is_overlay(layer)) {
        const VfsFileDevice *table = layer->table;
        bool passes_paths_on = !table->open && !table->stat && !table->list;
        if (!passes_paths_on && !(table->flags & VFS_KEEPS_NAMES))
            break;
        layer = layer_below(layer);
    }
    return layer;
}

/* The overlay whose very paths a layer has, to be released; or NULL. */
static Overlay *overlay_under(VfsLayer *layer)
{
    Layer *bottom = under_plain_filters(layer_of(layer));
    return layer_is_overlay(bottom) ? overlay_acquire(bottom) : NULL;
}

/* Releases `overlay`. */
static VfsStatus visit_all(Overlay *overlay, const char *path, Visit *visit, void *context)
{
    Search search = {.visit = visit, .context = context, .sees_hidden = true};
    VfsStatus status = overlay_search(overlay, path, &search);
    overlay_release(overlay);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus survey_version(VfsLayer *layer, const char *folder, uint64_t *out)
{
    Overlay *overlay = overlay_under(layer);
    if (overlay) {
        *out = overlay_folder_version(overlay, folder);
        overlay_release(overlay);
        return VFS_OK;
    }
    VfsStat stat;
    VfsStatus status = layer_stat(layer, folder, VFS_STAT_STORED, &stat);
    *out = stat.version;
    return status == VFS_OK && stat.kind != VFS_KIND_FOLDER ? VFS_ERROR_NOT_FOLDER : status;
}

typedef struct Names {
    VfsListBuilder list;
    bool is_partial;
} Names;

static VfsStatus list_or_pass(const Place *place, void *context)
{
    Names *names = context;
    VfsStatus status = place_list(place, &names->list);
    names->is_partial |= status == VFS_ERROR_UNSUPPORTED;
    if (status == VFS_OK || status == VFS_ERROR_UNSUPPORTED || status == VFS_ERROR_NOT_FOLDER)
        return VFS_ERROR_NOT_FOUND;
    return status;
}

static VfsStatus survey_list(VfsLayer *layer, const char *folder, VfsListing *out, bool *is_partial)
{
    Names names = {.list.vfs = layer_of(layer)->vfs};
    ListTurn whole = {.keeps_second_paths = true};
    merge_begin_turn(&names.list, &whole);
    Overlay *overlay = overlay_under(layer);
    VfsStatus status = overlay ? visit_all(overlay, folder, list_or_pass, &names)
                               : layer_list_into(layer, folder, &names.list);
    *is_partial = names.is_partial || status == VFS_ERROR_UNSUPPORTED;
    if (status == VFS_OK || status == VFS_ERROR_UNSUPPORTED) {
        error_reset();
        status = VFS_OK;
    }
    return listing_finish(&names.list, status, true, out);
}

static VfsStatus find_at(const Place *place, void *context)
{
    VfsEntry *entry = context;
    Presence presence;
    VfsStatus status = place_examine(place, &presence);
    if (status != VFS_OK)
        return status;
    if (!entry->kind) {
        entry->kind = presence.kind;
        entry->rank = place->rank;
    }
    if (!presence.hides_lower)
        return VFS_ERROR_NOT_FOUND;
    if (entry->kind == VFS_KIND_FOLDER)
        entry->cut_rank = cut_rank_of(presence.last_rank);
    return VFS_OK;
}

static VfsStatus survey_find(VfsLayer *layer, const char *path, VfsEntry *out)
{
    *out = (VfsEntry){0};
    Overlay *overlay = overlay_under(layer);
    if (overlay) {
        VfsStatus status = visit_all(overlay, path, find_at, out);
        return status == VFS_OK && !out->kind ? VFS_ERROR_NOT_FOUND : status;
    }
    VfsStat stat;
    VfsStatus status = layer_stat(layer, path, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        out->kind = stat.kind;
    return status;
}

static VfsStatus give_source(Layer *layer, const char *folder, VfsSourceFunction *found,
                             void *context)
{
    Layer *source = under_plain_filters(layer);
    const VfsWatchTable *watch =
        offered_table(&source->device->table, VFS_WATCH_EXTENSION, VFS_WATCH_VERSION);
    if (source->public.below || !watch)
        return VFS_ERROR_UNSUPPORTED;
    return found(context, &layer_retain(source)->public, folder, watch);
}

static VfsStatus survey_sources(VfsLayer *layer, const char *folder, VfsSourceFunction *found,
                                void *context)
{
    Overlay *overlay = overlay_under(layer);
    if (!overlay)
        return give_source(layer_of(layer), folder, found, context);
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < overlay_count(overlay, TRAIT_LOOSE) && status == VFS_OK; i++) {
        const Member *member = overlay_member(overlay, TRAIT_LOOSE, i);
        Place place;
        if (!place_find(overlay, member, overlay_rank_of(overlay, member), folder, &place))
            continue;
        /* Above a subtree, the folder has a name for only as long as the subtree is there. */
        if (place.layer)
            status = give_source(place.member->layer, place.path, found, context);
        else if (strlen(place.path) <= strlen(member_subtree(place.member)))
            status = VFS_ERROR_UNSUPPORTED;
    }
    overlay_release(overlay);
    return status;
}

static uint64_t survey_mounts(VfsLayer *layer)
{
    Overlay *overlay = overlay_under(layer);
    uint64_t serial = overlay ? overlay->serial : 0;
    overlay_release(overlay);
    return serial;
}

const VfsSurvey *survey_functions(void)
{
    static const VfsSurvey functions = {
        .version = survey_version,
        .list = survey_list,
        .find = survey_find,
        .sources = survey_sources,
        .mounts = survey_mounts,
    };
    return &functions;
}
