/* One folder's names, in a hash table by key. */
#include "nocase.h"

typedef struct Slot {
    size_t key;    /* offset in `text`; the name follows the key */
    uint32_t next; /* the number, from 1, of the next slot with this key; or 0 */
    uint32_t rank;
    uint32_t cut_rank;
    VfsKind kind; /* 0 once it is removed */
} Slot;

struct Index {
    Text text;
    Slot *slots;
    size_t count;
    size_t capacity;
    VfsTable table; /* finds the first slot of each key */
    size_t table_capacity;
    bool is_partial;
};

/* Seeded by an address, so that no archive can be made whose names all share a hash. */
static uint64_t hash_of(const Index *index, const char *key)
{
    return vfs_hash_bytes((uintptr_t)index, key, strlen(key));
}

static const char *name_of(const Index *index, const Slot *slot)
{
    const char *key = index->text.bytes + slot->key;
    return key + strlen(key) + 1;
}

/* The number of the first slot with this key, or 0. */
static inline uint32_t find_key(const Index *index, const char *key, uint64_t hash)
{
    VfsTableSearch search = vfs_table_search(hash);
    for (;;) {
        uint32_t number = vfs_table_next(&index->table, &search);
        if (number == 0 || strcmp(index->text.bytes + index->slots[number - 1].key, key) == 0)
            return number;
    }
}

/* Writes the slot after the last one, without counting it. */
static VfsStatus draft(const VfsHost *host, Index *index, const VfsEntry *entry)
{
    size_t name_bytes = strlen(entry->name);
    index->slots[index->count] =
        (Slot){index->text.size, 0, entry->rank, entry->cut_rank, entry->kind};
    VfsStatus status = text_add_key(host, &index->text, entry->name, name_bytes);
    return status == VFS_OK ? text_add(host, &index->text, entry->name, name_bytes) : status;
}

static void keep_draft(Index *index)
{
    Slot *last = &index->slots[index->count++];
    const char *key = index->text.bytes + last->key;
    uint64_t hash = hash_of(index, key);
    uint32_t first = find_key(index, key, hash);
    if (first == 0) {
        vfs_table_add(&index->table, hash, (uint32_t)index->count);
        return;
    }
    /* The new spelling takes the first one's slot, which the table knows. */
    Slot added = *last;
    added.next = (uint32_t)index->count;
    *last = index->slots[first - 1];
    index->slots[first - 1] = added;
}

static VfsStatus fill(const VfsHost *host, Index *index, const VfsListing *listing)
{
    /* The table never grows: listing the folder again each time that it doubles is still linear. */
    index->table_capacity = 2 * (listing->count + 1);
    index->slots = host->reserve(host, NULL, &index->capacity, listing->count + 1, sizeof(Slot));
    if (!index->slots || !vfs_table_reset(&index->table, host, index->table_capacity))
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < listing->count; i++) {
        VfsStatus status = draft(host, index, &listing->entries[i]);
        if (status != VFS_OK)
            return status;
        keep_draft(index);
    }
    return VFS_OK;
}

VfsStatus index_new(const Nocase *nocase, const char *path, Index **out)
{
    const VfsHost *host = nocase->host;
    *out = vfs_allocate_zeroed(host, 1, sizeof **out);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    VfsListing listing;
    VfsStatus status = host->survey->list(nocase->below, path, &listing, &(*out)->is_partial);
    if (status == VFS_OK)
        status = fill(host, *out, &listing);
    host->free_listing(&listing);
    return status;
}

void index_free(const VfsHost *host, Index *index)
{
    if (index) {
        host->release(host, index->text.bytes);
        host->release(host, index->slots);
        vfs_table_free(&index->table, host);
        host->release(host, index);
    }
}

size_t index_count(const Index *index)
{
    return index->count;
}

size_t index_bytes(const Index *index)
{
    size_t table_bytes = ((size_t)index->table.mask + 1) * sizeof *index->table.slots;
    return sizeof *index + table_bytes + index->capacity * sizeof(Slot) + index->text.capacity;
}

VfsStatus index_find(const Index *index, Query *query)
{
    query->is_partial = index->is_partial;
    uint32_t number = find_key(index, query->key, hash_of(index, query->key));
    VfsStatus status = VFS_OK;
    while (number != 0 && status == VFS_OK) {
        const Slot *slot = &index->slots[number - 1];
        VfsEntry entry = {name_of(index, slot), slot->kind, slot->rank, NULL, slot->cut_rank};
        if (slot->kind)
            status = query->found(query->context, &entry);
        number = slot->next;
    }
    return status;
}

bool index_set(const VfsHost *host, Index *index, const VfsEntry *entry)
{
    if (index->count == index->table_capacity)
        return false;
    Slot *slots =
        host->reserve(host, index->slots, &index->capacity, index->count + 1, sizeof *slots);
    if (!slots)
        return false;
    index->slots = slots;
    size_t key = index->text.size;
    if (draft(host, index, entry) != VFS_OK)
        return false;
    uint32_t number =
        find_key(index, index->text.bytes + key, hash_of(index, index->text.bytes + key));
    while (number && strcmp(name_of(index, &slots[number - 1]), entry->name) != 0)
        number = slots[number - 1].next;
    if (number) {
        slots[number - 1].kind = entry->kind;
        slots[number - 1].rank = entry->rank;
        slots[number - 1].cut_rank = entry->cut_rank;
        index->text.size = key;
    } else {
        keep_draft(index);
    }
    return true;
}
