/* Which members of an overlay have a name, so that a lookup does not ask a thousand archives.
 *
 * It holds only hashes, and only narrows the search: the members that it picks are still asked.
 * Folders and large archives are left out, and always asked. It is built once the questions that
 * it would have spared have cost as much as building it, so mounting stays cheap. */
#include "tree.h"

#include <string.h>

#define MAX_NAMES_PER_LAYER 65536

/* A member's keys are kept with its match, for the next overlay. */
typedef struct MatchKeys {
    size_t count;
    size_t capacity;
    uint32_t keys[];
} MatchKeys;

typedef struct Row {
    uint32_t key;
    uint32_t rank;
} Row;

typedef struct NameIndex {
    Candidates always;
    uint32_t mask;
    Row *rows;         /* grouped by bucket */
    uint32_t starts[]; /* of each bucket's rows, and of the end */
} NameIndex;

/* A folder has another key than a file, since only files and markers cover the paths under them. */
static uint32_t key_of(uint64_t hash, bool is_folder)
{
    return (uint32_t)(vfs_hash_mix(hash, is_folder) >> 32);
}

/* The lowest member is asked whenever no other has the path, so it would gain little. */
static size_t indexable_names(const Overlay *overlay, size_t rank)
{
    const Layer *layer = overlay->members[rank].layer;
    if (rank + 1 == overlay->member_count)
        return 0;
    while (layer->public.below && !layer->public.container &&
           ((layer->table->flags & VFS_KEEPS_NAMES) || subfolder_of(layer)[0] != '\0'))
        layer = layer_below(layer);
    uint64_t count = layer->public.listed_count;
    return count <= MAX_NAMES_PER_LAYER ? (size_t)count : 0;
}

void name_index_plan(Overlay *overlay)
{
    for (size_t i = 0; i < overlay->member_count && overlay->member_count <= MAX_INDEXED_MEMBERS;
         i++)
        overlay->indexable_names += indexable_names(overlay, i);
}

typedef struct Collection {
    Vfs *vfs;
    MatchKeys *keys;
} Collection;

static VfsStatus add_key(Collection *collection, uint32_t key)
{
    MatchKeys *keys = collection->keys;
    if (!keys || keys->count == keys->capacity) {
        size_t count = keys ? keys->count : 0;
        size_t capacity = count * 2 + 16;
        keys = memory_resize(collection->vfs, keys, sizeof *keys + capacity * sizeof key);
        if (!keys)
            return VFS_ERROR_NO_MEMORY;
        keys->count = count;
        keys->capacity = capacity;
        collection->keys = keys;
    }
    keys->keys[keys->count++] = key;
    return VFS_OK;
}

/* A marker covers the path that it acts on, and also opens by its own name. */
static VfsStatus add_path(void *context, const char *path, VfsKind kind)
{
    uint64_t hash = vfs_hash_text(VFS_HASH_START, path);
    VfsStatus status = add_key(context, key_of(hash, kind == VFS_KIND_FOLDER));
    if (status != VFS_OK || (kind != VFS_KIND_DELETED && kind != KIND_REPLACING))
        return status;
    const char *suffix = kind == VFS_KIND_DELETED ? VFS_MARKER_SUFFIX : VFS_REPLACE_SUFFIX;
    return add_key(context, key_of(vfs_hash_text(hash, suffix), false));
}

static VfsStatus add_folders_above(Collection *collection, const char *at)
{
    uint64_t hash = VFS_HASH_START;
    VfsStatus status = add_key(collection, key_of(hash, true));
    for (; *at && status == VFS_OK; hash = vfs_hash_byte(hash, *at++))
        if (*at == '/')
            status = add_key(collection, key_of(hash, true));
    return status;
}

/* NULL for a member that has to be asked, also because it cannot be listed: asking it will then
 * report the damage. The keys are those of all the match's members. */
static const MatchKeys *keys_of(Vfs *vfs, const Overlay *overlay, size_t rank)
{
    const Member *member = &overlay->members[rank];
    const VfsMount *mount = member->mount;
    if (indexable_names(overlay, rank) == 0)
        return NULL;
    MatchKeys *known = member->match->keys;
    if (known)
        return known;
    Collection collection = {vfs, NULL};
    VfsStatus status = add_folders_above(&collection, mount->at);
    for (size_t i = 0; i < mount->subtrees.count && status == VFS_OK; i++)
        status = add_folders_above(&collection, mount->subtrees.paths[i]);
    if (status == VFS_OK)
        status = member_walk(member, mount->at, add_path, &collection);
    if (status == VFS_OK &&
        atomic_compare_exchange_strong(&member->match->keys, &known, collection.keys))
        return collection.keys;
    memory_free(vfs, collection.keys);
    return known;
}

static NameIndex *arrange(Vfs *vfs, const Overlay *overlay, const MatchKeys *const *keys,
                          size_t row_count)
{
    size_t buckets = 2;
    while (buckets < row_count)
        buckets *= 2;
    NameIndex *index = memory_zeroed(vfs, sizeof *index + (buckets + 2) * sizeof(uint32_t) +
                                              row_count * sizeof(Row));
    if (!index)
        return NULL;
    index->mask = (uint32_t)(buckets - 1);
    index->rows = (Row *)(index->starts + buckets + 2);
    for (size_t rank = 0; rank < overlay->member_count; rank++) {
        index->always.bits[rank / 64] |= (uint64_t)!keys[rank] << rank % 64;
        for (size_t i = 0; keys[rank] && i < keys[rank]->count; i++)
            index->starts[keys[rank]->keys[i] & index->mask]++;
    }
    for (size_t i = 1; i <= buckets; i++)
        index->starts[i] += index->starts[i - 1];
    for (size_t rank = 0; rank < overlay->member_count; rank++) {
        for (size_t i = 0; keys[rank] && i < keys[rank]->count; i++) {
            uint32_t key = keys[rank]->keys[i];
            index->rows[--index->starts[key & index->mask]] = (Row){key, (uint32_t)rank};
        }
    }
    return index;
}

VFS_NOINLINE static NameIndex *build_index(Vfs *vfs, const Overlay *overlay)
{
    const MatchKeys **keys = memory_zeroed(vfs, overlay->member_count * sizeof(MatchKeys *));
    if (!keys)
        return NULL;
    size_t row_count = 0;
    for (size_t rank = 0; rank < overlay->member_count; rank++) {
        keys[rank] = keys_of(vfs, overlay, rank);
        row_count += keys[rank] ? keys[rank]->count : 0;
    }
    NameIndex *index = row_count < INT32_MAX ? arrange(vfs, overlay, keys, row_count) : NULL;
    memory_free(vfs, keys);
    error_reset();
    return index;
}

static void select_key(const NameIndex *index, uint32_t key, Candidates *out)
{
    const uint32_t *bucket = &index->starts[key & index->mask];
    for (const Row *row = index->rows + bucket[0]; row < index->rows + bucket[1]; row++)
        out->bits[row->rank / 64] |= (uint64_t)(row->key == key) << row->rank % 64;
}

bool name_index_select(Overlay *overlay, const char *path, Candidates *out)
{
    const NameIndex *index = overlay->index;
    if (!index) {
        /* One thread crosses the line and builds. The others go on asking meanwhile. */
        size_t before = atomic_fetch_add(&overlay->questions, overlay->member_count);
        if (before >= overlay->indexable_names ||
            before + overlay->member_count < overlay->indexable_names)
            return false;
        NameIndex *built = build_index(overlay->tree->vfs, overlay);
        if (!built)
            return false;
        overlay->index = built;
        index = built;
    }
    memcpy(out->bits, index->always.bits, (overlay->member_count + 63) / 64 * sizeof(uint64_t));
    uint64_t hash = VFS_HASH_START;
    for (; *path; hash = vfs_hash_byte(hash, *path++))
        if (*path == '/')
            select_key(index, key_of(hash, false), out);
    select_key(index, key_of(hash, false), out);
    select_key(index, key_of(hash, true), out);
    return true;
}
