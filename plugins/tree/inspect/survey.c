/* One path in every layer of an overlay, hidden or not. VfsSurvey has the contracts. */
#include "../device/device.h"
#include "../patches/patches.h"
#include "inspect.h"
#include "vfs_watch.h"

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

/* ---- Counting changes ---- */

/* Whether other members may come back, or mean something else, when this one comes or goes. */
static bool affects_others(const Overlay *overlay, const Member *member)
{
    if (!member->has_lineage)
        return false;
    if (base_count(member->layer) > 0 || replaces_others(member->match))
        return true;
    Relatives patches = relatives_of(overlay, member, ID_ANSWERED_TO, ID_NEEDED);
    return relatives_next(&patches);
}

void survey_count_change(Overlay *draft, const MatchSet *removed, const MatchSet *added)
{
    VfsLayerCounts *counts = &draft->counts;
    for (size_t i = 0; removed && i < removed->member_count; i++) {
        const Member *member = &removed->members[i];
        counts->left++;
        counts->sources_left += member->match && !archive_in(member->match);
        counts->upsets += affects_others(draft, member);
    }
    for (size_t i = 0; added && i < added->member_count; i++)
        counts->upsets += affects_others(draft, &added->members[i]);
}

/* ---- The table ---- */

/* This and the next release `overlay`. */
static VfsStatus visit_all(Overlay *overlay, const char *path, uint64_t since, Visit *visit,
                           void *context)
{
    Search search = {.visit = visit, .context = context, .sees_hidden = true, .since = since};
    VfsStatus status = overlay_search(overlay, path, &search);
    overlay_release(overlay);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static VfsStatus visit_loose(Overlay *overlay, const char *path, uint64_t since, Visit *visit,
                             void *context)
{
    VfsStatus status =
        query_run(&(Query){overlay, path, TRAIT_LOOSE, visit, context, .since = since});
    overlay_release(overlay);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

/* Above a subtree, the folder has a name for only as long as the subtree is there. */
static bool is_above_subtree(const Place *place)
{
    return !place->layer && member_subtree(place->member)[0] != '\0';
}

static VfsStatus mix_version(const Place *place, void *context)
{
    const Member *member = place->member;
    uint64_t *version = context;
    if (!place->layer && !is_above_subtree(place))
        return VFS_ERROR_NOT_FOUND;
    VfsStat stat = {0};
    Presence subtree = {0};
    Place at_subtree = *place;
    at_subtree.layer = &member->layer->public;
    at_subtree.path = member_subtree(member);
    VfsStatus status = place->layer ? place_stat(place, VFS_STAT_STORED, &stat)
                                    : place_examine(&at_subtree, &subtree);
    const uint64_t facts[] = {member->match->serial, status, stat.version, subtree.kind,
                              subtree.hides_lower};
    *version = vfs_hash_bytes(*version, facts, sizeof facts);
    return VFS_ERROR_NOT_FOUND;
}

static VfsStatus survey_version(VfsLayer *layer, const char *folder, uint64_t since, uint64_t *out)
{
    Overlay *overlay = overlay_under(layer);
    if (overlay) {
        *out = VFS_HASH_START;
        VfsStatus visited = visit_loose(overlay, folder, since, mix_version, out);
        error_reset();
        return visited;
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

static VfsStatus survey_list(VfsLayer *layer, const char *folder, uint64_t since, VfsListing *out,
                             bool *is_partial)
{
    Names names = {.list.vfs = layer_of(layer)->vfs};
    ListTurn whole = {.keeps_second_paths = true};
    merge_begin_turn(&names.list, &whole);
    Overlay *overlay = overlay_under(layer);
    VfsStatus status = overlay ? visit_all(overlay, folder, since, list_or_pass, &names)
                               : layer_list_into(layer, folder, &names.list);
    *is_partial = names.is_partial || status == VFS_ERROR_UNSUPPORTED;
    if (status == VFS_OK || status == VFS_ERROR_UNSUPPORTED) {
        error_reset();
        status = VFS_OK;
    }
    return listing_finish(&names.list, status, true, out);
}

typedef struct Finding {
    VfsEntry *entry;
    bool wants_cut;
    bool was_patched_away;
} Finding;

static bool is_patched_away(const Place *place, const Presence *presence)
{
    if (presence->kind || !place->layer)
        return false;
    if (presence->change)
        return true;
    return place->is_superseded &&
           layer_stat(place->layer, place->path, VFS_STAT_STORED, &(VfsStat){0}) == VFS_OK;
}

static VfsStatus find_at(const Place *place, void *context)
{
    Finding *finding = context;
    VfsEntry *entry = finding->entry;
    Presence presence;
    VfsStatus status = place_examine(place, &presence);
    if (status != VFS_OK)
        return status;
    finding->was_patched_away |= is_patched_away(place, &presence);
    if (!entry->kind) {
        entry->kind = presence.kind;
        entry->rank = place->rank;
    }
    if (!presence.hides_lower)
        return entry->kind && !finding->wants_cut ? VFS_OK : VFS_ERROR_NOT_FOUND;
    if (entry->kind == VFS_KIND_FOLDER)
        entry->cut_rank = cut_rank_of(presence.last_rank);
    return VFS_OK;
}

static VfsStatus survey_find(VfsLayer *layer, const char *path, uint64_t since, bool wants_cut,
                             VfsEntry *out)
{
    *out = (VfsEntry){0};
    Overlay *overlay = overlay_under(layer);
    if (overlay) {
        Finding finding = {out, wants_cut, false};
        VfsStatus status = visit_all(overlay, path, since, find_at, &finding);
        if (!out->kind && finding.was_patched_away)
            *out = (VfsEntry){.kind = VFS_KIND_DELETED, .rank = BOTTOM_RANK};
        return status == VFS_OK && !out->kind ? VFS_ERROR_NOT_FOUND : status;
    }
    VfsStat stat;
    VfsStatus status = layer_stat(layer, path, VFS_STAT_STORED, &stat);
    if (status == VFS_OK)
        out->kind = stat.kind;
    return status;
}

typedef struct SourceRequest {
    VfsSourceFunction *found;
    void *context;
} SourceRequest;

static VfsStatus give_source(Layer *layer, const char *folder, const SourceRequest *request)
{
    Layer *source = under_plain_filters(layer);
    if (source->public.container) /* an archive never changes */
        return VFS_OK;
    const VfsWatchTable *watch =
        offered_table(&source->device->table, VFS_WATCH_EXTENSION, VFS_WATCH_VERSION);
    if (source->public.below || !watch)
        return VFS_ERROR_UNSUPPORTED;
    VfsStatus status =
        request->found(request->context, &layer_retain(source)->public, folder, watch);
    return status == VFS_ERROR_NOT_FOUND ? VFS_ERROR_UNSUPPORTED : status;
}

static VfsStatus give_source_at(const Place *place, void *context)
{
    if (is_above_subtree(place))
        return VFS_ERROR_UNSUPPORTED;
    VfsStatus status =
        place->layer ? give_source(place->member->layer, place->path, context) : VFS_OK;
    return status == VFS_OK ? VFS_ERROR_NOT_FOUND : status;
}

static VfsStatus survey_sources(VfsLayer *layer, const char *folder, uint64_t since,
                                VfsSourceFunction *found, void *context)
{
    SourceRequest request = {found, context};
    Overlay *overlay = overlay_under(layer);
    return overlay ? visit_loose(overlay, folder, since, give_source_at, &request)
                   : give_source(layer_of(layer), folder, &request);
}

static void survey_count(VfsLayer *layer, VfsLayerCounts *out)
{
    Overlay *overlay = overlay_under(layer);
    *out = overlay ? overlay->counts : (VfsLayerCounts){0};
    overlay_release(overlay);
}

const VfsSurvey *survey_functions(void)
{
    static const VfsSurvey functions = {
        .version = survey_version,
        .list = survey_list,
        .find = survey_find,
        .sources = survey_sources,
        .count = survey_count,
    };
    return &functions;
}
