/* Lists all the spellings of a folder as one. */
#include "nocase.h"

/* The best entry so far for one key. */
typedef struct Candidate {
    size_t key; /* offset in `keys` */
    const VfsEntry *entry;
    const char *folder;
} Candidate;

typedef struct Merge {
    const VfsHost *host;
    VfsListing *listings; /* one for each spelling */
    Candidate *candidates;
    size_t count;
    VfsTable table; /* of the candidates, by key */
    Text keys;
} Merge;

/* As their whole paths would compare, for a listing to agree with a lookup. */
static int compare_paths(const Candidate *one, const Candidate *other)
{
    if (one->folder == other->folder)
        return strcmp(one->entry->name, other->entry->name);
    size_t i = 0;
    while (one->folder[i] != '\0' && one->folder[i] == other->folder[i])
        i++;
    return (one->folder[i] ? (uint8_t)one->folder[i] : '/') -
           (other->folder[i] ? (uint8_t)other->folder[i] : '/');
}

static bool beats(const Candidate *one, const Candidate *other)
{
    int order = compare_precedence(one->entry->rank, one->entry->kind, other->entry->rank,
                                   other->entry->kind);
    if (order == 0)
        order = compare_paths(one, other);
    return order < 0;
}

static VfsStatus consider(Merge *merge, const char *folder, const VfsEntry *entry)
{
    Candidate added = {merge->keys.size, entry, folder};
    VfsStatus status = text_add_key(merge->host, &merge->keys, entry->name, strlen(entry->name));
    if (status != VFS_OK)
        return status;
    const char *key = merge->keys.bytes + added.key;
    uint64_t hash = vfs_hash_bytes((uintptr_t)merge->candidates, key, merge->keys.size - added.key);
    VfsTableSearch search = vfs_table_search(hash);
    for (uint32_t number = vfs_table_next(&merge->table, &search); number != 0;
         number = vfs_table_next(&merge->table, &search)) {
        Candidate *rival = &merge->candidates[number - 1];
        if (strcmp(merge->keys.bytes + rival->key, key) != 0)
            continue;
        if (beats(&added, rival))
            *rival = added;
        return VFS_OK;
    }
    merge->candidates[merge->count++] = added;
    vfs_table_add(&merge->table, hash, (uint32_t)merge->count);
    return VFS_OK;
}

/* The candidates keep the order of the listings, so a folder with one spelling stays sorted. */
static VfsStatus choose_winners(Merge *merge, const Resolution *folder, size_t listing_count)
{
    size_t entry_count = 0;
    for (size_t i = 0; i < listing_count; i++)
        entry_count += merge->listings[i].count;
    merge->candidates = vfs_allocate_zeroed(merge->host, entry_count + 1, sizeof(Candidate));
    if (!merge->candidates || !vfs_table_reset(&merge->table, merge->host, entry_count))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < listing_count; i++) {
        const VfsListing *listing = &merge->listings[i];
        for (size_t at = 0; at < listing->count && status == VFS_OK; at++)
            if (listing->entries[at].rank <= folder->rank_limit)
                status = consider(merge, folder->spellings[i].path, &listing->entries[at]);
    }
    return status;
}

VfsStatus list_winners(const Resolution *folder, EntryFunction *found, void *context)
{
    const VfsHost *host = folder->nocase->host;
    size_t count = folder->kind == VFS_KIND_FOLDER ? folder->count : 1;
    Merge merge = {.host = host, .listings = vfs_allocate_zeroed(host, count, sizeof(VfsListing))};
    if (!merge.listings)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < count && status == VFS_OK; i++)
        status = host->list(folder->nocase->below, folder->spellings[i].path, &merge.listings[i]);
    if (status == VFS_OK)
        status = choose_winners(&merge, folder, count);
    for (size_t i = 0; i < merge.count && status == VFS_OK; i++)
        status = found(context, merge.candidates[i].entry);
    for (size_t i = 0; i < count; i++)
        host->free_listing(&merge.listings[i]);
    host->release(host, merge.listings);
    host->release(host, merge.candidates);
    host->release(host, merge.keys.bytes);
    vfs_table_free(&merge.table, host);
    return status;
}
