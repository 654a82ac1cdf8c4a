/* Which members of an overlay have a name, so that a lookup does not ask a thousand archives.
 *
 * An index holds only hashes, and only narrows the search: the members that it picks are still
 * asked. Of folders and large archives it knows only the mount point. A snapshot is an index for
 * one call that asks about many paths, and has the names of folders too. */
#include "../overlay/roster.h"
#include "../sources/sources.h"
#include "search.h"
#include "vfs_nocase.h"

#define MAX_NAMES_PER_LAYER 65536
#define LEAST_SNAPSHOT_FOLDERS 8

/* A member's keys are kept with its match, for the next index. */
typedef struct MatchKeys {
    size_t count;
    size_t capacity;
    uint32_t keys[];
} MatchKeys;

static size_t listed_names(const Layer *layer)
{
    while (layer->public.below && !layer->public.container &&
           ((layer->table->flags & VFS_KEEPS_NAMES) || subfolder_of(layer)[0] != '\0'))
        layer = layer_below(layer);
    uint64_t count = layer->public.listed_count;
    return count <= MAX_NAMES_PER_LAYER ? (size_t)count : 0;
}

size_t member_indexable_names(const Member *member)
{
    size_t count = listed_names(member->layer);
    return count > 0 ? count : member->at[0] != '\0';
}

/* ---- Keys ---- */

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

static uint64_t name_hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = name_hash_byte(hash, *text);
    return hash;
}

/* A marker covers the path that it acts on, and also opens by its own name. */
static VfsStatus add_path(void *context, const char *path, VfsKind kind)
{
    uint64_t hash = name_hash_text(VFS_HASH_START, path);
    VfsStatus status = add_key(context, name_key(hash, kind == VFS_KIND_FOLDER));
    if (status != VFS_OK || (kind != VFS_KIND_DELETED && kind != KIND_REPLACING))
        return status;
    return add_key(context, name_key(name_hash_text(hash, marker_suffix(kind)), false));
}

static VfsStatus add_folders_above(Collection *collection, const char *at)
{
    uint64_t hash = VFS_HASH_START;
    VfsStatus status = add_key(collection, name_key(hash, true));
    for (; *at && status == VFS_OK; at++) {
        if (*at == '/')
            status = add_key(collection, name_key(hash, true));
        hash = name_hash_byte(hash, *at);
    }
    return status;
}

/* The keys of all the match's members. NULL if it cannot be listed: asking it will then report the
 * damage. */
static const MatchKeys *keys_of_archive(Vfs *vfs, const Member *member)
{
    const VfsMount *mount = member->mount;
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

/* Keys that pick a member for every path that has to do with its mount point. */
static VfsStatus add_mount_point(Collection *collection, const Member *member)
{
    if (member->at[0] == '\0')
        return VFS_ERROR_UNSUPPORTED;
    VfsStatus status = add_folders_above(collection, member->at);
    return status == VFS_OK ? add_path(collection, member->at, VFS_KIND_FILE) : status;
}

/* ---- Keys for a snapshot ---- */

/* Whether it finds only the names that it lists, but for their case. */
static bool finds_what_it_lists(const Layer *layer)
{
    for (; layer->public.below && !layer->public.container; layer = layer_below(layer)) {
        bool folds =
            offered_table(&layer->device->table, VFS_FOLDING_EXTENSION, VFS_FOLDING_VERSION);
        if (!(layer->table->flags & VFS_KEEPS_NAMES) && !subfolder_of(layer)[0] && !folds)
            return false;
    }
    return true;
}

/* A filter or a file system may take other names to be spellings of one that is not ASCII. */
static VfsStatus add_ascii_path(void *context, const char *path, VfsKind kind)
{
    return is_plain_ascii(path) ? add_path(context, path, kind) : VFS_ERROR_UNSUPPORTED;
}

/* Fails for a member that has to be asked. A writable one may gain names during the call. */
static VfsStatus add_present_names(Collection *collection, const Place *folder, const char *path)
{
    const Member *member = folder->member;
    if (member->mount->writable || !finds_what_it_lists(member->layer))
        return VFS_ERROR_UNSUPPORTED;
    Cover cover;
    VfsStatus status = place_cover(folder, &cover);
    if (status != VFS_OK || cover.kind || cover.change)
        return VFS_ERROR_UNSUPPORTED;
    status = add_folders_above(collection, member->at);
    if (status == VFS_OK)
        status = add_path(collection, member->at, VFS_KIND_FOLDER);
    if (status != VFS_OK)
        return status;
    return member_walk(member, folder->layer ? path : member->at, add_ascii_path, collection);
}

/* ---- Indexes ---- */

typedef struct Indexed {
    const Member *member;
    const MatchKeys *keys; /* NULL if it is always asked */
    MatchKeys *own_keys;
} Indexed;

typedef struct Indexing {
    Overlay *overlay;
    const char *folder; /* of a snapshot; otherwise NULL */
    uint32_t first_rank;
    Indexed *all;
    uint32_t count;
    size_t row_count;
} Indexing;

/* The lowest member is asked whenever no other has the path, so its names would gain little. */
static void find_keys(const Indexing *indexing, uint32_t rank, Indexed *out)
{
    static const MatchKeys none;
    Overlay *overlay = indexing->overlay;
    const Member *member = out->member;
    Collection collection = {overlay->tree->vfs, NULL};
    VfsStatus status = VFS_ERROR_UNSUPPORTED;
    Place place;
    if (member == overlay->lowest)
        return;
    if (indexing->folder && !place_find(overlay, member, rank, indexing->folder, &place))
        out->keys = &none;
    else if (indexing->folder)
        status = add_present_names(&collection, &place, indexing->folder);
    else if (listed_names(member->layer) > 0)
        out->keys = keys_of_archive(collection.vfs, member);
    if (status != VFS_OK && !out->keys)
        status = add_mount_point(&collection, member);
    out->own_keys = collection.keys;
    if (status == VFS_OK)
        out->keys = collection.keys;
}

static void gather_members(Indexing *indexing, const Roster *node)
{
    for (; node; node = node->sides[SIDE_BELOW]) {
        gather_members(indexing, node->sides[SIDE_ABOVE]);
        if (!entry_has(&node->entry, TRAIT_SEARCHED))
            continue;
        Indexed *indexed = &indexing->all[indexing->count];
        indexed->member = node->entry.member;
        find_keys(indexing, indexing->first_rank + indexing->count, indexed);
        indexing->row_count += indexed->keys ? indexed->keys->count : 1;
        indexing->count++;
    }
}

/* Each bucket is counted, and then filled from its end. */
static void fill_buckets(NameIndex *index, const Indexing *indexing)
{
    uint32_t always = index->mask + 1;
    for (uint32_t rank = 0; rank < indexing->count; rank++) {
        const MatchKeys *keys = indexing->all[rank].keys;
        index->starts[always] += !keys;
        for (size_t i = 0; keys && i < keys->count; i++)
            index->starts[keys->keys[i] & index->mask]++;
    }
    for (size_t i = 1; i <= (size_t)always + 1; i++)
        index->starts[i] += index->starts[i - 1];
    for (uint32_t rank = indexing->count; rank-- > 0;) {
        const MatchKeys *keys = indexing->all[rank].keys;
        index->members[rank] = indexing->all[rank].member;
        if (!keys)
            index->rows[--index->starts[always]] = (IndexRow){0, rank};
        for (size_t i = 0; keys && i < keys->count; i++) {
            uint32_t key = keys->keys[i];
            index->rows[--index->starts[key & index->mask]] = (IndexRow){key, rank};
        }
    }
}

static NameIndex *arrange(Vfs *vfs, const Indexing *indexing)
{
    if (indexing->row_count > INT32_MAX / 32)
        return NULL;
    size_t buckets = 2;
    while (buckets < indexing->row_count)
        buckets *= 2;
    NameIndex *index = memory_zeroed(vfs, sizeof *index + indexing->count * sizeof(Member *) +
                                              indexing->row_count * sizeof(IndexRow) +
                                              (buckets + 2) * sizeof(uint32_t));
    if (!index)
        return NULL;
    index->member_count = indexing->count;
    index->mask = (uint32_t)(buckets - 1);
    index->members = (const Member **)(index + 1);
    index->rows = (IndexRow *)(index->members + indexing->count);
    index->starts = (uint32_t *)(index->rows + indexing->row_count);
    fill_buckets(index, indexing);
    return index;
}

static NameIndex *build_index(Indexing indexing, const Roster *roster)
{
    Vfs *vfs = indexing.overlay->tree->vfs;
    NameIndex *index = NULL;
    indexing.all = memory_zeroed(vfs, roster->counts[TRAIT_SEARCHED] * sizeof *indexing.all);
    if (indexing.all) {
        gather_members(&indexing, roster);
        index = arrange(vfs, &indexing);
    }
    for (size_t i = 0; i < indexing.count; i++)
        memory_free(vfs, indexing.all[i].own_keys);
    memory_free(vfs, indexing.all);
    error_reset();
    return index;
}

NameIndex *name_index_build(Overlay *overlay, const Roster *roster, uint32_t first_rank)
{
    return build_index((Indexing){overlay, .first_rank = first_rank}, roster);
}

NameIndex *overlay_snapshot(Overlay *overlay, const char *folder)
{
    if (overlay_count(overlay, TRAIT_LOOSE) < LEAST_SNAPSHOT_FOLDERS)
        return NULL;
    return build_index((Indexing){overlay, .folder = folder}, overlay->roster);
}
