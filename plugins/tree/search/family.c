/* A patch and its bases act as the full pak of their version would. So a patch's deletion reaches
 * only its own family, and a marker counts by what the whole family has: a patch may add one for a
 * base's folder, delete a base's, or bring the name that makes one void.
 *
 * All this is asked only where a search has met a deletion, a marker or a file in a folder's way.
 */
#include "search.h"

#include <string.h>

/* ---- Who belongs together ---- */

/* Each rank leads to another of its family, and the one that stands for them all to itself. */
static uint32_t head_of_family(uint32_t *families, uint32_t rank)
{
    while (families[rank] != rank) {
        families[rank] = families[families[rank]];
        rank = families[rank];
    }
    return rank;
}

/* All that could serve as a base belong, such as a folded pak beside its chain. */
static void join_bases(const Overlay *overlay, const Member *patch, uint32_t *families)
{
    uint32_t head = head_of_family(families, overlay_rank_of(overlay, patch));
    Relatives bases = relatives_of(overlay, patch, ID_NEEDED, ID_ANSWERED_TO);
    while (relatives_next(&bases))
        if (overlay_searches(overlay, bases.found))
            families[head_of_family(families, overlay_rank_of(overlay, bases.found))] = head;
}

static const uint32_t *find_families(Overlay *overlay)
{
    Vfs *vfs = overlay->tree->vfs;
    uint32_t count = (uint32_t)overlay->member_count;
    uint32_t *families = memory_resize(vfs, NULL, count * sizeof *families);
    if (!families)
        return NULL;
    for (uint32_t rank = 0; rank < count; rank++)
        families[rank] = rank;
    for (size_t i = 0; i < overlay_count(overlay, TRAIT_PATCH); i++)
        join_bases(overlay, overlay_member(overlay, TRAIT_PATCH, i), families);
    for (uint32_t rank = 0; rank < count; rank++)
        families[rank] =
            overlay->lowest->mount->is_one_version ? 0 : head_of_family(families, rank);
    uint32_t *earlier = NULL;
    if (atomic_compare_exchange_strong(&overlay->families, &earlier, families))
        return families;
    memory_free(vfs, families);
    return earlier;
}

VfsStatus family_of(const Place *place, uint32_t *out)
{
    const uint32_t *families = place->overlay->families;
    if (!families)
        families = find_families(place->overlay);
    if (!families)
        return VFS_ERROR_NO_MEMORY;
    *out = families[place->rank];
    return VFS_OK;
}

/* ---- What they have ---- */

typedef struct FamilySearch {
    uint32_t family;
    char path[VFS_MAX_PATH_BYTES]; /* in the members' layers */
    FamilyEntry *entry;
} FamilySearch;

/* For a path that the layer lacks: VFS_OK if it has a file or a deletion on the way there. */
static VfsStatus find_change_above(VfsLayer *layer, char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        VfsStat stat;
        *slash = '\0';
        VfsStatus status = layer_stat(layer, path, VFS_STAT_STORED, &stat);
        *slash = '/';
        if (status != VFS_OK || stat.kind != VFS_KIND_FOLDER)
            return status;
    }
    return VFS_ERROR_NOT_FOUND;
}

/* Goes on down for as long as the members have a folder or nothing. */
static VfsStatus ask_relative(const Place *place, void *context)
{
    FamilySearch *search = context;
    FamilyEntry *entry = search->entry;
    if (!place->layer || place->overlay->families[place->rank] != search->family)
        return VFS_ERROR_NOT_FOUND;
    VfsStat stat;
    VfsStatus status = layer_stat(place->layer, search->path, VFS_STAT_STORED, &stat);
    if (status == VFS_ERROR_NOT_FOUND)
        return find_change_above(place->layer, search->path);
    if (status != VFS_OK)
        return status;
    if (!entry->kind && stat.kind != VFS_KIND_DELETED)
        *entry = (FamilyEntry){stat.kind, place->rank, place->rank};
    if (stat.kind != VFS_KIND_FOLDER)
        return VFS_OK;
    entry->last_rank = place->rank;
    return VFS_ERROR_NOT_FOUND;
}

/* Asks the members that have a say in `path` for that name with a suffix. */
static VfsStatus find_with_suffix(const Place *place, const char *path, const char *suffix,
                                  FamilyEntry *out)
{
    *out = (FamilyEntry){0};
    FamilySearch search;
    char in_tree[VFS_MAX_PATH_BYTES];
    search.entry = out;
    size_t bytes = strlen(path);
    if (bytes + strlen(suffix) >= sizeof search.path ||
        path_join(in_tree, place->member->mount->at, path) != VFS_OK)
        return VFS_OK; /* no path reaches it */
    memcpy(search.path, path, bytes);
    memcpy(search.path + bytes, suffix, strlen(suffix) + 1);
    VfsStatus status = family_of(place, &search.family);
    if (status != VFS_OK)
        return status;
    Query query = {place->overlay, in_tree, TRAIT_SEARCHED, ask_relative, .context = &search};
    status = query_run(&query);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

VfsStatus family_find(const Place *place, const char *path, FamilyEntry *out)
{
    return find_with_suffix(place, path, "", out);
}

VfsStatus family_check_current(const Place *place, const char *path)
{
    FamilyEntry entry;
    VfsStatus status = family_find(place, path, &entry);
    if (status != VFS_OK)
        return status;
    return family_entry_has(&entry, place->rank) ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

VfsStatus family_heeds_marker(const Place *place, const char *path, VfsKind marker,
                              const FamilyEntry *entry, bool *out)
{
    *out = false;
    VfsKind needed = marker == KIND_REPLACING ? VFS_KIND_FOLDER : 0;
    if (entry->kind != needed)
        return VFS_OK;
    FamilyEntry found;
    VfsStatus status = find_with_suffix(place, path, marker_suffix(marker), &found);
    *out = found.kind == VFS_KIND_FILE;
    return status;
}
