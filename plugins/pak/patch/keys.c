/* Finds an entry of a patch's list by its hash. The keys are sorted and cut into as many ranges as
 * there are entries, so a search looks at about one, and stays quick however they cluster. */
#include "patch.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    return pak_compare_hashes(((const PatchKey *)left)->hash, ((const PatchKey *)right)->hash);
}

VfsStatus patch_sort_keys(const Pak *pak, Patch *patch)
{
    size_t count = patch->entry_count;
    patch->keys = vfs_allocate_zeroed(pak->host, count, sizeof *patch->keys);
    patch->homes = vfs_allocate_zeroed(pak->host, count + 1, sizeof *patch->homes);
    if (!patch->keys || !patch->homes)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        patch->keys[i] = (PatchKey){patch->entries[i].entry.hash, (uint32_t)i};
    qsort(patch->keys, count, sizeof *patch->keys, compare_keys);

    for (size_t i = 0; i < count; i++) {
        if (i > 0 && compare_keys(&patch->keys[i - 1], &patch->keys[i]) == 0)
            return index_malformed(pak, "list, with one path twice");
        patch->homes[pak_home_slot(patch->keys[i].hash.high, count) + 1]++;
    }
    for (size_t home = 0; home < count; home++)
        patch->homes[home + 1] += patch->homes[home];
    return VFS_OK;
}

VfsStatus patch_find_from(const Patch *patch, PakHash hash, PakEntry *out)
{
    uint64_t home = pak_home_slot(hash.high, patch->entry_count);
    uint32_t low = patch->homes[home];
    uint32_t end = patch->homes[home + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (pak_compare_hashes(patch->keys[middle].hash, hash) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == end || patch->keys[low].hash.high != hash.high)
        return VFS_ERROR_NOT_FOUND;
    *out = patch->entries[patch->keys[low].entry].entry;
    return VFS_OK;
}
