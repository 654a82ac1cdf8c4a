/* Which members of an overlay have a name, so that a lookup does not ask a thousand archives.
 *
 * It holds only hashes, and only narrows the search: the members that it picks are still asked.
 * Folders and large archives are left out, and always asked. It is built once the questions that
 * it would have spared have cost as much as building it, so mounting stays cheap. */
#include "tree.h"

#include <string.h>

#define MAX_NAMES_PER_LAYER 65536
#define HASH_START 0xCBF29CE484222325U

/* A member's keys are kept with its layer, for the next overlay. */
typedef struct LayerKeys {
    size_t count;
    size_t capacity;
    uint32_t keys[];
} LayerKeys;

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

static uint64_t hash_byte(uint64_t hash, char byte)
{
    return (hash ^ (uint8_t)byte) * 0x100000001B3U; /* FNV-1a */
}

/* A folder has another key than a file, since only files and markers cover the paths under them. */
static uint32_t key_of(uint64_t hash, bool is_folder)
{
    return (uint32_t)((hash + is_folder) * 0x9E3779B97F4A7C15U >> 32);
}

/* The lowest member is asked whenever no other has the path, so it would gain little. */
static size_t indexable_names(const Overlay *overlay, size_t rank)
{
    const Layer *layer = overlay->members[rank].layer;
    if (rank + 1 == overlay->member_count)
        return 0;
    while (layer->public.below && !layer->public.container &&
           (layer->table->flags & VFS_KEEPS_NAMES))
        layer = layer_of(layer->public.below);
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
    LayerKeys *keys;
} Collection;

static VfsStatus add_key(Collection *collection, uint32_t key)
{
    LayerKeys *keys = collection->keys;
    if (!keys || keys->count == keys->capacity) {
        size_t count = keys ? keys->count : 0;
        size_t capacity = count * 2 + 16;
        if (!(keys = memory_resize(collection->vfs, keys, sizeof *keys + capacity * sizeof key)))
            return VFS_ERROR_NO_MEMORY;
        keys->count = count;
        keys->capacity = capacity;
        collection->keys = keys;
    }
    keys->keys[keys->count++] = key;
    return VFS_OK;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    while (*text)
        hash = hash_byte(hash, *text++);
    return hash;
}

/* A marker covers the path that it acts on, and also opens by its own name. */
static VfsStatus add_path(void *context, const char *path, VfsKind kind)
{
    uint64_t hash = hash_text(HASH_START, path);
    VfsStatus status = add_key(context, key_of(hash, kind == VFS_KIND_FOLDER));
    if (status != VFS_OK || (kind != VFS_KIND_DELETED && kind != KIND_REPLACING))
        return status;
    const char *suffix = kind == VFS_KIND_DELETED ? VFS_MARKER_SUFFIX : VFS_REPLACE_SUFFIX;
    return add_key(context, key_of(hash_text(hash, suffix), false));
}

static VfsStatus add_folders_above(Collection *collection, const char *at)
{
    uint64_t hash = HASH_START;
    VfsStatus status = add_key(collection, key_of(hash, true));
    for (; *at && status == VFS_OK; hash = hash_byte(hash, *at++))
        if (*at == '/')
            status = add_key(collection, key_of(hash, true));
    return status;
}

/* NULL for a member that has to be asked, also because it cannot be listed: asking it will then
 * report the damage. The keys are those of all the layer's members. */
static const LayerKeys *keys_of(Vfs *vfs, const Overlay *overlay, size_t rank)
{
    const Member *member = &overlay->members[rank];
    const VfsMount *mount = member->mount;
    if (indexable_names(overlay, rank) == 0)
        return NULL;
    LayerKeys *known = member->layer->keys;
    if (known)
        return known;
    Collection collection = {vfs, NULL};
    VfsStatus status = add_folders_above(&collection, mount->at);
    for (size_t i = 0; i < mount->subtrees.count && status == VFS_OK; i++)
        status = add_folders_above(&collection, mount->subtrees.paths[i]);
    if (status == VFS_OK)
        status = member_walk(member, mount->at, add_path, &collection);
    if (status == VFS_OK &&
        atomic_compare_exchange_strong(&member->layer->keys, &known, collection.keys))
        return collection.keys;
    memory_free(vfs, collection.keys);
    return known;
}

static NameIndex *arrange(Vfs *vfs, const Overlay *overlay, const LayerKeys *const *keys,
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

__attribute__((noinline)) static NameIndex *build(Vfs *vfs, const Overlay *overlay)
{
    const LayerKeys **keys = memory_zeroed(vfs, overlay->member_count * sizeof(LayerKeys *));
    size_t row_count = 0;
    for (size_t rank = 0; keys && rank < overlay->member_count; rank++)
        if ((keys[rank] = keys_of(vfs, overlay, rank)) != NULL)
            row_count += keys[rank]->count;
    NameIndex *index =
        keys && row_count < INT32_MAX ? arrange(vfs, overlay, keys, row_count) : NULL;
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

bool name_index_select(Vfs *vfs, Overlay *overlay, const char *path, Candidates *out)
{
    const NameIndex *index = overlay->index;
    if (!index) {
        /* One thread crosses the line and builds. The others go on asking meanwhile. */
        size_t before = atomic_fetch_add(&overlay->questions, overlay->member_count);
        if (before >= overlay->indexable_names ||
            before + overlay->member_count < overlay->indexable_names)
            return false;
        NameIndex *built = build(vfs, overlay);
        if (!built)
            return false;
        overlay->index = built;
        index = built;
    }
    memcpy(out->bits, index->always.bits, (overlay->member_count + 63) / 64 * sizeof(uint64_t));
    uint64_t hash = HASH_START;
    for (; *path; hash = hash_byte(hash, *path++))
        if (*path == '/')
            select_key(index, key_of(hash, false), out);
    select_key(index, key_of(hash, false), out);
    select_key(index, key_of(hash, true), out);
    return true;
}
