/* One folder's names, in a hash table by key. */
#include "nocase.h"

typedef struct Slot {
    size_t key;  /* offset in `text`; the name follows the key */
    size_t next; /* 1 + the next slot in its bucket, or 0 */
    uint32_t rank;
    uint32_t cut_rank;
    VfsKind kind; /* 0 once it is removed */
} Slot;

struct Index {
    Text text;
    Slot *slots;
    size_t count;
    size_t capacity;
    bool is_partial;
    size_t bucket_count; /* a power of two */
    size_t buckets[];    /* 1 + the first slot, or 0 */
};

/* Seeded by an address, so that no archive can be made whose names all share a bucket. */
static size_t bucket_of(const Index *index, const char *key)
{
    return (size_t)vfs_hash_key((uintptr_t)index, key, strlen(key)) & (index->bucket_count - 1);
}

static const char *name_of(const Index *index, const Slot *slot)
{
    const char *key = index->text.bytes + slot->key;
    return key + strlen(key) + 1;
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
    Slot *slot = &index->slots[index->count++];
    size_t *bucket = &index->buckets[bucket_of(index, index->text.bytes + slot->key)];
    slot->next = *bucket;
    *bucket = index->count;
}

static VfsStatus index_of(const VfsHost *host, const VfsListing *listing, Index **out)
{
    size_t bucket_count = 1;
    while (bucket_count < listing->count)
        bucket_count *= 2;
    Index *index = vfs_allocate_zeroed(host, 1, sizeof *index + bucket_count * sizeof(size_t));
    if (!index)
        return VFS_ERROR_NO_MEMORY;
    index->bucket_count = bucket_count;
    index->slots = host->reserve(host, NULL, &index->capacity, listing->count + 1, sizeof(Slot));
    VfsStatus status = index->slots ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < listing->count && status == VFS_OK; i++) {
        status = draft(host, index, &listing->entries[i]);
        if (status == VFS_OK)
            keep_draft(index);
    }
    if (status == VFS_OK)
        *out = index;
    else
        index_free(host, index);
    return status;
}

VfsStatus index_new(const Nocase *nocase, const char *path, Index **out)
{
    const VfsHost *host = nocase->host;
    VfsListing listing;
    bool is_partial = false;
    VfsStatus status = host->survey->list(nocase->below, path, &listing, &is_partial);
    if (status == VFS_OK)
        status = index_of(host, &listing, out);
    if (status == VFS_OK)
        (*out)->is_partial = is_partial;
    host->free_listing(&listing);
    return status;
}

void index_free(const VfsHost *host, Index *index)
{
    if (index) {
        host->release(host, index->text.bytes);
        host->release(host, index->slots);
        host->release(host, index);
    }
}

size_t index_count(const Index *index)
{
    return index->count;
}

size_t index_bytes(const Index *index)
{
    return sizeof *index + index->bucket_count * sizeof(size_t) + index->capacity * sizeof(Slot) +
           index->text.capacity;
}

VfsStatus index_find(const Index *index, Query *query)
{
    query->is_partial = index->is_partial;
    VfsStatus status = VFS_OK;
    for (size_t link = index->buckets[bucket_of(index, query->key)]; link && status == VFS_OK;) {
        const Slot *slot = &index->slots[link - 1];
        if (slot->kind && strcmp(index->text.bytes + slot->key, query->key) == 0) {
            VfsEntry entry = {name_of(index, slot), slot->kind, slot->rank, NULL, slot->cut_rank};
            status = query->found(query->context, &entry);
        }
        link = slot->next;
    }
    return status;
}

bool index_set(const VfsHost *host, Index *index, const VfsEntry *entry)
{
    /* The table never grows: listing the folder again each time that it doubles is still linear. */
    if (index->count >= 2 * index->bucket_count)
        return false;
    Slot *slots =
        host->reserve(host, index->slots, &index->capacity, index->count + 1, sizeof *slots);
    if (!slots)
        return false;
    index->slots = slots;
    size_t key = index->text.size;
    if (draft(host, index, entry) != VFS_OK)
        return false;
    size_t link = index->buckets[bucket_of(index, index->text.bytes + key)];
    while (link && strcmp(name_of(index, &slots[link - 1]), entry->name) != 0)
        link = slots[link - 1].next;
    if (link) {
        slots[link - 1].kind = entry->kind;
        slots[link - 1].rank = entry->rank;
        slots[link - 1].cut_rank = entry->cut_rank;
        index->text.size = key;
    } else {
        keep_draft(index);
    }
    return true;
}
