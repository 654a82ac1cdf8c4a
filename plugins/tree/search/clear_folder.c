/* The deep folder that an archive was last found not to cover. Without it, a walk would examine all
 * the folders above each one that it lists, and its time would grow with the cube of the depth. */
#include "search.h"

#include <string.h>

/* A shorter path has too few folders to be worth the memory. */
#define LEAST_PATH_BYTES 128

ClearFolder *clear_folder_borrow(const Place *place)
{
    Match *match = place->member->match;
    if (!match->layer->archive || strnlen(place->path, LEAST_PATH_BYTES) < LEAST_PATH_BYTES)
        return NULL;
    ClearFolder *folder = atomic_exchange(&match->clear_folder, NULL);
    if (folder)
        return folder;
    return memory_zeroed(match->layer->vfs, sizeof *folder);
}

/* What a marker in a family does depends on the other members. */
static uint64_t family_serial(const Place *place)
{
    return may_have_family(place) ? place->overlay->serial : 0;
}

size_t clear_folder_shared_bytes(const ClearFolder *folder, const Place *place)
{
    if (!folder || folder->subtree_bytes != strlen(member_subtree(place->member)) ||
        folder->family_serial != family_serial(place))
        return 0;
    const char *path = place->path;
    size_t bytes = 0;
    while (folder->path[bytes] != '\0' && folder->path[bytes] == path[bytes])
        bytes++;
    bool ends_folder = folder->path[bytes] == '\0' || folder->path[bytes] == '/';
    bool ends_name = path[bytes] == '\0' || path[bytes] == '/';
    if (!ends_folder || !ends_name) {
        while (bytes > 0 && path[--bytes] != '/')
            continue;
    }
    return bytes < folder->subtree_bytes ? 0 : bytes;
}

void clear_folder_return(ClearFolder *folder, const Place *place, size_t clear_bytes)
{
    if (!folder)
        return;
    Match *match = place->member->match;
    folder->subtree_bytes = strlen(member_subtree(place->member));
    folder->family_serial = family_serial(place);
    memcpy(folder->path, place->path, clear_bytes);
    folder->path[clear_bytes] = '\0';
    /* Another thread may have made one of its own meanwhile. */
    memory_free(match->layer->vfs, atomic_exchange(&match->clear_folder, folder));
}
