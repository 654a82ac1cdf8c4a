/* Asks an overlay's members from the top. Only "not found" lets a lower one answer, and not even
 * that if the member covers the path. What a patch has deleted from its bases is passed over. */
#include "search.h"

/* A search under way. */
typedef struct Descending {
    Search *search;
    bool has_visited;
    bool is_covered;
    PatchedNames listed;

    /* A family's folder that replaces the lower ones lets the rest of that folder be searched. */
    Cover pending;
    Place pending_place;

    bool has_passed_change; /* so the lower members of a family may be superseded */
    bool knows_entry;
    uint32_t family;
    FamilyEntry entry; /* that this family has at the path */
} Descending;

/* This waits until there is a next place, since only then does a cover matter. */
static VfsStatus leave_last_place(Descending *state)
{
    Search *search = state->search;
    bool heeds_changes = may_have_family(&search->last) && !search->sees_superseded;
    if (search->sees_hidden && !heeds_changes)
        return VFS_OK;
    Cover cover;
    VfsStatus status = place_cover(&search->last, &cover);
    if (status != VFS_OK || cover.path_bytes == 0)
        return status;
    state->has_passed_change |= heeds_changes;
    bool is_nearest = !state->pending.kind || cover.last_rank < state->pending.last_rank;
    if (cover.kind && is_nearest && !search->sees_hidden) {
        state->pending = cover;
        state->pending_place = search->last;
    }
    return VFS_OK;
}

/* VFS_ERROR_NOT_FOUND if the place is no part of its family's version. */
static VfsStatus check_not_superseded(Descending *state, const Place *place)
{
    if (!place->layer || place->path[0] == '\0' || !may_have_family(place))
        return VFS_OK;
    uint32_t family = 0;
    VfsStatus status = family_of(place, &family);
    if (status == VFS_OK && (!state->knows_entry || family != state->family))
        status = family_find(place, place->path, &state->entry);
    if (status != VFS_OK)
        return status;
    state->knows_entry = true;
    state->family = family;
    return family_entry_has(&state->entry, place->rank) ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

static VfsStatus descend_to(const Place *place, void *context)
{
    Descending *state = context;
    Search *search = state->search;
    VfsStatus status = state->has_visited ? leave_last_place(state) : VFS_OK;
    if (status != VFS_OK)
        return status;
    state->is_covered = state->pending.kind && place->rank > state->pending.last_rank;
    if (state->is_covered)
        return VFS_OK;
    state->has_visited = true;
    search->last = *place;
    search->last.listed = &state->listed;
    if (state->has_passed_change)
        status = check_not_superseded(state, place);
    search->last.is_superseded = status == VFS_ERROR_NOT_FOUND;
    if (status == VFS_OK || (search->last.is_superseded && search->sees_hidden))
        return search->visit(&search->last, search->context);
    return status;
}

VFS_NOINLINE static VfsStatus search_members(Overlay *overlay, const char *path, Search *search)
{
    /* The rest is set before it is read. Zeroing it all would show in the time of a lookup. */
    Descending state;
    state.search = search;
    state.has_visited = state.is_covered = state.has_passed_change = state.knows_entry = false;
    state.pending.kind = 0;
    state.listed = (PatchedNames){0};
    Query query = {overlay,       path, TRAIT_SEARCHED, descend_to, &state, search->snapshot,
                   search->since, 0};
    VfsStatus status = query_run(&query);
    search->last.listed = NULL;
    if (state.is_covered) {
        search->cover = state.pending;
        search->last = state.pending_place;
        search->last.listed = NULL;
        return VFS_ERROR_NOT_FOUND;
    }
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    search->last = (Place){.rank = (uint32_t)overlay->member_count};
    if (overlay->member_count == 0)
        return fail(VFS_ERROR_NOT_FOUND, "not found: nothing is mounted");
    return VFS_ERROR_NOT_FOUND;
}

VfsStatus overlay_search(Overlay *overlay, const char *path, Search *search)
{
    search->cover = (Cover){0};
    const Member *only = overlay->lowest;
    if (overlay->member_count != 1 || only->at[0] != '\0' || search->since > 0)
        return search_members(overlay, path, search);
    /* One pak at the root is the usual game. */
    search->last = (Place){only, 0, false, &only->layer->public, path, overlay, NULL};
    VfsStatus status = search->visit(&search->last, search->context);
    if (status == VFS_ERROR_NOT_FOUND)
        search->last.rank = 1;
    return status;
}

VfsStatus search_layer(const Layer *layer, const char *path, Search *search)
{
    Overlay *overlay = overlay_acquire(layer);
    VfsStatus status = overlay_search(overlay, path, search);
    overlay_release(overlay);
    return status;
}
