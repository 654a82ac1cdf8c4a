/* Finds the writable mount that makes a change to a place.
 *
 * A game may mount its write folder a second time, or a folder around it, with any devices. Such a
 * mount does not stop a change. The writable mount makes it, so that a save always passes through
 * that one's devices. */
#include "../inspect/inspect.h"
#include "../sources/sources.h"
#include "device.h"

#include <string.h>

/* A place as a path from the root of its source, whatever the mount's `from`. */
typedef struct Spot {
    Layer *layer;
    char path[VFS_MAX_PATH_BYTES];
} Spot;

static bool find_spot(const Place *place, Spot *out)
{
    Layer *layer = place->member->layer;
    if (!place->layer || layer->archive)
        return false;
    const char *subfolder = subfolder_of(layer);
    out->layer = subfolder[0] ? layer_below(layer) : layer;
    return path_join(out->path, subfolder, place->path) == VFS_OK;
}

/* 0 if it is not known. */
static uint64_t folder_identity(Layer *layer, const char *path)
{
    VfsStat stat;
    VfsStatus status = layer_stat(&layer->public, path, VFS_STAT_STORED, &stat);
    error_reset();
    return status == VFS_OK ? stat.identity : 0;
}

/* Whether the root of `inner` is the folder of `outer` from which both paths go on alike. */
static bool leads_into(const Spot *outer, const Spot *inner)
{
    size_t outer_bytes = strlen(outer->path);
    size_t inner_bytes = strlen(inner->path);
    if (inner_bytes > outer_bytes)
        return false;
    const char *rest = outer->path + outer_bytes - inner_bytes;
    if (strcmp(rest, inner->path) != 0 || (rest > outer->path && rest[-1] != '/'))
        return false;
    if (outer->layer == inner->layer)
        return rest == outer->path;
    char folder[VFS_MAX_PATH_BYTES];
    int folder_bytes = rest > outer->path ? (int)(rest - outer->path) - 1 : 0;
    (void)snprintf(folder, sizeof folder, "%.*s", folder_bytes, outer->path);
    uint64_t identity = folder_identity(inner->layer, "");
    return identity != 0 && identity == folder_identity(outer->layer, folder);
}

bool places_are_same(const Place *place, const Place *other)
{
    Spot one;
    Spot two;
    if (!find_spot(place, &one) || !find_spot(other, &two))
        return false;
    if (layer_bottom(one.layer)->device != layer_bottom(two.layer)->device)
        return false;
    if (strlen(one.path) < strlen(two.path))
        return leads_into(&two, &one);
    return leads_into(&one, &two);
}

/* Finds the writable place that is stored where this read-only one is. */
static bool find_writable_twin(const char *path, const Place *place, Place *out)
{
    Overlay *overlay = place->overlay;
    if (place->member->layer->archive)
        return false;
    const Member *member = overlay_next(overlay, TRAIT_WRITABLE, NULL);
    for (; member; member = overlay_next(overlay, TRAIT_WRITABLE, member)) {
        uint32_t rank = overlay_rank_of(overlay, member);
        if (place_find(overlay, member, rank, path, out) && places_are_same(place, out))
            return true;
    }
    return false;
}

/* Ends the translation, as if by a failure, at the first spelling. */
static VfsStatus keep_stored_spelling(void *out, const char *path)
{
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", path);
    return VFS_ERROR_EXISTS;
}

/* Where the name that ends at `end` starts. */
static size_t start_of_name(const char *path, size_t end)
{
    while (end > 0 && path[end - 1] != '/')
        end--;
    return end;
}

/* A filter such as "nocase" may show a file under another spelling than the one that the writable
 * mount knows. The two paths start in different folders, so only their last names correspond. */
static VfsStatus respell(const Place *place, const char *path, char *out)
{
    char stored[VFS_MAX_PATH_BYTES];
    VfsStatus status =
        layer_translate(layer_of(place->layer), place->path, keep_stored_spelling, stored);
    if (status != VFS_ERROR_EXISTS)
        return status == VFS_OK ? path_join(out, "", path) : status;
    size_t kept = start_of_name(path, strlen(path));
    size_t taken = start_of_name(stored, strlen(stored));
    while (kept > 0 && taken > 0) {
        kept = start_of_name(path, kept - 1);
        taken = start_of_name(stored, taken - 1);
    }
    char folder[VFS_MAX_PATH_BYTES];
    (void)snprintf(folder, sizeof folder, "%.*s", kept > 0 ? (int)kept - 1 : 0, path);
    return path_join(out, folder, stored + taken);
}

VfsStatus place_target(const char *path, const Place *place, Target *out)
{
    out->layer = NULL;
    if (!place->layer)
        return VFS_OK;
    Place twin = *place;
    if (!place->member->mount->writable && !find_writable_twin(path, place, &twin))
        return VFS_OK;
    out->layer = twin.layer;
    if (twin.rank == place->rank || place->path[0] == '\0')
        return path_join(out->path, "", twin.path);
    return respell(place, twin.path, out->path);
}
