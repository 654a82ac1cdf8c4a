/* A hash table for plugins. It knows hashes and no keys: a search gives each item that may match,
 * and the caller compares. VfsTable finds the items of an array of yours, in 6 to 12 bytes each.
 * VfsMap is a VfsTable with an array of pointers, for items that come and go.
 *
 * Neither has a lock; any number of threads may search one that does not change. Items with one
 * hash are passed one by one, so where a file can hold very many equal keys, add only the first. */
#ifndef VFS_TABLE_H
#define VFS_TABLE_H

#include "vfs_hash.h"
#include "vfs_plugin.h"

#define VFS_TABLE_MAX_CAPACITY ((size_t)1 << 30)

/* A seed for vfs_hash_bytes that differs from call to call and from run to run, so that keys cannot
 * be chosen beforehand to collide. `owner` is any address. */
static inline uint64_t vfs_new_seed(const VfsHost *host, const void *owner)
{
    uint64_t now_ns = host->now_ns();
    const uint64_t varying[] = {(uintptr_t)owner, (uintptr_t)&now_ns, now_ns};
    return vfs_hash_bytes(VFS_HASH_START, varying, sizeof varying);
}

/* ---- Numbered items ---- */

/* Open addressing, at most two thirds full. Start it as zeroes. */
typedef struct VfsTable {
    uint32_t *slots; /* 0, or an item's number within `mask` and the rest of its hash above */
    uint32_t mask;   /* the count of slots, less one */
} VfsTable;

typedef struct VfsTableSearch {
    uint32_t hash;
    uint32_t position;
} VfsTableSearch;

static inline void vfs_table_free(VfsTable *table, const VfsHost *host)
{
    host->release(host, table->slots);
    memset(table, 0, sizeof *table);
}

/* Empties the table, with room for items 1 to `capacity`. It must come before any other use. To
 * grow, reset and add the items again. False when out of memory, and the table is as it was. */
static inline bool vfs_table_reset(VfsTable *table, const VfsHost *host, size_t capacity)
{
    if (capacity > VFS_TABLE_MAX_CAPACITY)
        return false;
    size_t slot_count = 1;
    while (slot_count <= capacity + capacity / 2)
        slot_count *= 2;
    uint32_t *slots = (uint32_t *)vfs_allocate_zeroed(host, slot_count, sizeof *slots);
    if (!slots)
        return false;
    host->release(host, table->slots);
    table->slots = slots;
    table->mask = (uint32_t)(slot_count - 1);
    return true;
}

/* Each number, from 1 to the capacity, may be added once. */
static inline void vfs_table_add(VfsTable *table, uint64_t hash, uint32_t number)
{
    uint32_t mask = table->mask;
    uint32_t position = (uint32_t)hash & mask;
    while (table->slots[position] != 0)
        position = (position + 1) & mask;
    table->slots[position] = ((uint32_t)hash & ~mask) | number;
}

/* Starts a search of a table or a map, which lasts until that changes. */
static inline VfsTableSearch vfs_table_search(uint64_t hash)
{
    VfsTableSearch search = {(uint32_t)hash, (uint32_t)hash};
    return search;
}

/* The number of the next item that may have the hash, in the order of adding; then 0. */
static inline uint32_t vfs_table_next(const VfsTable *table, VfsTableSearch *search)
{
    for (;;) {
        uint32_t slot = table->slots[search->position & table->mask];
        if (slot == 0)
            return 0;
        search->position++;
        if ((slot ^ search->hash) <= table->mask)
            return slot & table->mask;
    }
}

/* ---- Items that come and go ---- */

typedef struct VfsMapEntry {
    void *item;
    uint32_t hash;
} VfsMapEntry;

/* Zeroes are an empty map. */
typedef struct VfsMap {
    VfsMapEntry *entries; /* all `count` items, in no order */
    size_t count;
    size_t capacity;
    VfsTable table;
} VfsMap;

/* The items themselves are the caller's to free. */
static inline void vfs_map_free(VfsMap *map, const VfsHost *host)
{
    vfs_table_free(&map->table, host);
    host->release(host, map->entries);
    memset(map, 0, sizeof *map);
}

/* Makes room for `extra` more items, so that adding them cannot fail. False when out of memory. */
static inline bool vfs_map_reserve(VfsMap *map, const VfsHost *host, size_t extra)
{
    if (extra <= map->capacity - map->count)
        return true;
    size_t capacity = map->capacity;
    void *entries =
        host->reserve(host, map->entries, &capacity, map->count + extra, sizeof *map->entries);
    if (!entries)
        return false;
    map->entries = (VfsMapEntry *)entries;
    if (!vfs_table_reset(&map->table, host, capacity))
        return false;
    map->capacity = capacity;
    for (uint32_t i = 0; i < map->count; i++)
        vfs_table_add(&map->table, map->entries[i].hash, i + 1);
    return true;
}

/* Needs room from vfs_map_reserve. `item` is not NULL. */
static inline void vfs_map_add(VfsMap *map, uint64_t hash, void *item)
{
    VfsMapEntry entry = {item, (uint32_t)hash};
    map->entries[map->count++] = entry;
    vfs_table_add(&map->table, hash, (uint32_t)map->count);
}

/* The next item that may have the hash, in any order; then NULL. */
static inline void *vfs_map_next(const VfsMap *map, VfsTableSearch *search)
{
    if (map->count == 0)
        return NULL;
    uint32_t number = vfs_table_next(&map->table, search);
    return number ? map->entries[number - 1].item : NULL;
}

/* For vfs_map_remove: the position of the slot that holds an item. */
static inline uint32_t vfs_map_position(const VfsMap *map, uint64_t hash, const void *item)
{
    VfsTableSearch search = vfs_table_search(hash);
    while (vfs_map_next(map, &search) != item)
        continue;
    return (search.position - 1) & map->table.mask;
}

/* The item must be in the map once, with this hash. */
static inline void vfs_map_remove(VfsMap *map, uint64_t hash, const void *item)
{
    uint32_t *slots = map->table.slots;
    uint32_t mask = map->table.mask;
    uint32_t gap = vfs_map_position(map, hash, item);

    /* The last entry takes over the item's number. */
    uint32_t number = slots[gap] & mask;
    VfsMapEntry last = map->entries[map->count - 1];
    if (number != map->count)
        slots[vfs_map_position(map, last.hash, last.item)] = (last.hash & ~mask) | number;
    map->entries[number - 1] = last;
    map->count--;

    /* A search ends at an empty slot, so each item that lies past the gap from its home moves up.
     */
    for (uint32_t at = (gap + 1) & mask; slots[at] != 0; at = (at + 1) & mask) {
        uint32_t home = map->entries[(slots[at] & mask) - 1].hash;
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            slots[gap] = slots[at];
            gap = at;
        }
    }
    slots[gap] = 0;
}

#endif
