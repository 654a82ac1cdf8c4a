/* One folder's names, in a hash table by key.
 *
 * It has every name that the folder has, and may have more. What it says of a name is in doubt once
 * that has changed, or a mount has shifted the ranks, until the answer to a question renews it. */
#include "nocase.h"

#define SPARE_SLOTS 32

typedef struct Slot {
    size_t key; /* offset in `text`; the name follows the key */
    uint32_t key_bytes;
    uint32_t name_bytes;
    uint32_t next; /* the number, from 1, of the next slot with this key; or 0 */
    uint32_t rank;
    uint32_t cut_rank;
    VfsKind kind;  /* 0 if it is not there */
    uint8_t doubt; /* a Doubt */
    bool was_reported;
    uint32_t change_count;
    uint64_t moment; /* of the mounts that the ranks are from */
    uint64_t since;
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

static const char *name_of(const Index *index, const Slot *slot)
{
    return index->text.bytes + slot->key + slot->key_bytes + 1;
}

static Slot *next_slot(const Index *index, const Slot *slot)
{
    return slot->next ? &index->slots[slot->next - 1] : NULL;
}

static inline Slot *first_slot(const Index *index, const char *key, size_t key_bytes)
{
    VfsTableSearch search = vfs_table_search(hash_for(index, key, key_bytes));
    for (;;) {
        uint32_t number = vfs_table_next(&index->table, &search);
        if (number == 0)
            return NULL;
        Slot *slot = &index->slots[number - 1];
        if (slot->key_bytes == key_bytes &&
            memcmp(index->text.bytes + slot->key, key, key_bytes) == 0)
            return slot;
    }
}

/* Writes the slot after the last one, without counting it. */
static VfsStatus draft(const VfsHost *host, Index *index, const char *name, size_t name_bytes)
{
    Slot *slot = &index->slots[index->count];
    *slot = (Slot){.key = index->text.size, .name_bytes = (uint32_t)name_bytes};
    VfsStatus status = text_add_key(host, &index->text, name, name_bytes);
    if (status != VFS_OK)
        return status;
    slot->key_bytes = (uint32_t)(index->text.size - slot->key - 1);
    return text_add(host, &index->text, name, name_bytes);
}

static Slot *first_like_draft(const Index *index)
{
    const Slot *drafted = &index->slots[index->count];
    return first_slot(index, index->text.bytes + drafted->key, drafted->key_bytes);
}

static Slot *keep_draft(Index *index, Slot *first)
{
    Slot *slot = &index->slots[index->count++];
    if (first) {
        slot->next = first->next;
        first->next = (uint32_t)index->count;
    } else {
        uint64_t hash = hash_for(index, index->text.bytes + slot->key, slot->key_bytes);
        vfs_table_add(&index->table, hash, (uint32_t)index->count);
    }
    return slot;
}

static void set_facts(Slot *slot, const VfsEntry *entry, uint64_t moment)
{
    slot->kind = entry->kind;
    slot->rank = entry->rank;
    slot->cut_rank = entry->cut_rank;
    slot->doubt = DOUBT_NONE;
    slot->was_reported = false;
    slot->moment = moment;
}

static VfsStatus fill(const VfsHost *host, Index *index, const VfsListing *listing, uint64_t since,
                      uint64_t moment)
{
    /* The table never grows: listing the folder again each time that it doubles is still linear,
     * and clears out the names that have gone. */
    index->table_capacity = 2 * listing->count + SPARE_SLOTS;
    index->slots = host->reserve(host, NULL, &index->capacity, listing->count + 1, sizeof(Slot));
    if (!index->slots || !vfs_table_reset(&index->table, host, index->table_capacity))
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < listing->count; i++) {
        const VfsEntry *entry = &listing->entries[i];
        VfsStatus status = draft(host, index, entry->name, strlen(entry->name));
        if (status != VFS_OK)
            return status;
        Slot *slot = keep_draft(index, first_like_draft(index));
        slot->since = since;
        set_facts(slot, entry, moment);
    }
    return VFS_OK;
}

VfsStatus index_new(const Nocase *nocase, const char *path, uint64_t since, uint64_t moment,
                    Index **out)
{
    const VfsHost *host = nocase->host;
    *out = vfs_allocate_zeroed(host, 1, sizeof **out);
    if (!*out)
        return VFS_ERROR_NO_MEMORY;
    VfsListing listing;
    VfsStatus status =
        host->survey->list(nocase->below, path, since, &listing, &(*out)->is_partial);
    if (status == VFS_OK)
        status = fill(host, *out, &listing, since, moment);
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

bool index_is_partial(const Index *index)
{
    return index->is_partial;
}

/* ---- Finding ---- */

static bool is_sure(const Slot *slot, uint64_t moment)
{
    return slot->doubt == DOUBT_NONE && slot->moment >= moment;
}

/* A layer that cannot be listed may have any name. */
static uint64_t since_of(const Index *index, const Slot *slot)
{
    return index->is_partial ? 0 : slot->since;
}

VfsStatus index_find(const Index *index, Query *query)
{
    query->is_partial = index->is_partial;
    VfsStatus status = VFS_OK;
    for (const Slot *slot = first_slot(index, query->key, strlen(query->key));
         slot && status == VFS_OK; slot = next_slot(index, slot)) {
        VfsEntry entry = {name_of(index, slot), slot->kind, slot->rank, NULL, slot->cut_rank};
        if (slot->kind)
            status = query->found(query->context, &entry, since_of(index, slot));
    }
    return status;
}

VfsKind index_find_plain(const Index *index, const char *key, size_t key_bytes, uint64_t moment,
                         const char **name, size_t *name_bytes)
{
    const Slot *slot = first_slot(index, key, key_bytes);
    if (!slot)
        return 0;
    if (slot->next || !is_sure(slot, moment))
        return VFS_KIND_UNUSABLE;
    if (slot->kind) {
        *name = name_of(index, slot);
        *name_bytes = slot->name_bytes;
    }
    return slot->kind;
}

/* ---- Doubts ---- */

bool index_doubt(const VfsHost *host, Index *index, Change *change)
{
    if (index->count == index->table_capacity)
        return false;
    if (!VFS_RESERVE(host, index->slots, index->capacity, index->count + 1))
        return false;
    size_t text_bytes = index->text.size;
    if (draft(host, index, change->name, change->name_bytes) != VFS_OK)
        return false;

    Slot *first = first_like_draft(index);
    Slot *own = NULL;
    for (Slot *slot = first; slot; slot = next_slot(index, slot)) {
        if (slot->kind == VFS_KIND_FOLDER)
            change->concerns_folder = true;
        if (slot->name_bytes == change->name_bytes &&
            memcmp(name_of(index, slot), change->name, change->name_bytes) == 0)
            own = slot;
    }
    if (own) {
        index->text.size = text_bytes;
    } else {
        own = keep_draft(index, first);
        own->since = change->since;
    }
    if (own->since > change->since)
        own->since = change->since;
    if (own->doubt < change->doubt)
        own->doubt = (uint8_t)change->doubt;
    own->was_reported |= change->was_reported;
    own->change_count++;
    return true;
}

/* What it takes to renew a slot, going by what it was. */
static Doubt least_doubt(const Slot *slot)
{
    if (slot->kind == VFS_KIND_UNUSABLE)
        return DOUBT_LISTING;
    bool was_plain = slot->kind == 0 || (slot->kind == VFS_KIND_FOLDER && !slot->cut_rank);
    return was_plain ? DOUBT_RANK : DOUBT_ALL;
}

bool index_next_question(const Index *index, const char *key, uint64_t moment, Question *out)
{
    const Slot *slot = first_slot(index, key, strlen(key));
    while (slot && is_sure(slot, moment))
        slot = next_slot(index, slot);
    if (!slot)
        return false;
    *out = (Question){name_of(index, slot),          least_doubt(slot),  since_of(index, slot),
                      (size_t)(slot - index->slots), slot->change_count, slot->was_reported};
    if (out->doubt < slot->doubt)
        out->doubt = slot->doubt;
    return true;
}

void index_answer(Index *index, const Question *question, const VfsEntry *entry, uint64_t moment)
{
    Slot *slot = &index->slots[question->slot];
    if (slot->change_count == question->change_count && !is_sure(slot, moment))
        set_facts(slot, entry, moment);
}
