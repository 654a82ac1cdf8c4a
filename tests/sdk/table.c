/* The SDK's hash table and percent-encoding, against plain models. */
#include "test.h"
#include "vfs_table.h"
#include "vfs_url.h"

#define ITEM_COUNT 300

typedef struct Item {
    uint64_t hash;
    bool is_present;
} Item;

static bool is_out_of_memory;

static void *reallocate(const VfsHost *host, void *memory, size_t size)
{
    (void)host;
    return is_out_of_memory ? NULL : realloc(memory, size);
}

static void release(const VfsHost *host, void *memory)
{
    (void)host;
    free(memory);
}

/* It never fails, so that a map's array grows where its table cannot. */
static void *reserve(const VfsHost *host, void *items, size_t *capacity, size_t needed,
                     size_t item_bytes)
{
    (void)host;
    *capacity = needed;
    return realloc(items, needed * item_bytes);
}

static const VfsHost host = {.reallocate = reallocate, .release = release, .reserve = reserve};

/* Some hashes are equal, and some crowd the last slots, from where a search wraps round. */
static uint64_t random_hash(uint64_t *seed)
{
    size_t key = random_below(seed, ITEM_COUNT);
    if (key % 4 == 0)
        return UINT32_MAX - key % 32;
    return vfs_hash_bytes(1, &key, sizeof key);
}

TEST(a_table_gives_the_items_with_a_hash_in_the_order_of_adding)
{
    uint64_t seed = 1;
    uint64_t hashes[ITEM_COUNT + 1];
    VfsTable table = {0};
    for (uint32_t count = 0; count <= ITEM_COUNT; count++) {
        CHECK(vfs_table_reset(&table, &host, count));
        for (uint32_t number = 1; number <= count; number++) {
            hashes[number] = random_hash(&seed);
            vfs_table_add(&table, hashes[number], number);
        }
        uint64_t hash = random_hash(&seed);
        VfsTableSearch search = vfs_table_search(hash);
        for (uint32_t number = 1; number <= count; number++) {
            if (hashes[number] != hash)
                continue;
            uint32_t found = vfs_table_next(&table, &search);
            while (found != 0 && hashes[found] != hash)
                found = vfs_table_next(&table, &search);
            CHECK_EQUAL(found, number);
        }
    }
    CHECK(!vfs_table_reset(&table, &host, VFS_TABLE_MAX_CAPACITY + 1));
    vfs_table_free(&table, &host);
}

static size_t times_found(const VfsMap *map, const Item *item)
{
    size_t count = 0;
    VfsTableSearch search = vfs_table_search(item->hash);
    for (const Item *found = vfs_map_next(map, &search); found; found = vfs_map_next(map, &search))
        count += found == item;
    return count;
}

TEST(a_map_holds_what_was_added_and_not_removed)
{
    uint64_t seed = 2;
    Item items[ITEM_COUNT] = {0};
    VfsMap map = {0};
    for (int step = 0; step < 3000; step++) {
        Item *item = &items[random_below(&seed, ITEM_COUNT)];
        is_out_of_memory = random_below(&seed, 8) == 0;
        if (item->is_present) {
            vfs_map_remove(&map, item->hash, item);
            item->is_present = false;
        } else if (vfs_map_reserve(&map, &host, 1)) {
            *item = (Item){.hash = random_hash(&seed), .is_present = true};
            vfs_map_add(&map, item->hash, item);
        } else {
            CHECK(is_out_of_memory);
        }
        size_t present_count = 0;
        size_t wrong_count = 0;
        for (size_t i = 0; i < ITEM_COUNT; i++) {
            present_count += items[i].is_present;
            wrong_count += times_found(&map, &items[i]) != items[i].is_present;
        }
        CHECK_EQUAL(wrong_count, 0);
        CHECK_EQUAL(map.count, present_count);
    }
    is_out_of_memory = false;
    vfs_map_free(&map, &host);
}

TEST(every_byte_survives_percent_encoding)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    for (int byte = 0; byte < 256; byte++) {
        char wanted[VFS_URL_ESCAPE_BYTES + 1];
        char escape[VFS_URL_ESCAPE_BYTES + 1];
        (void)snprintf(wanted, sizeof wanted, "%%%02X", (uint8_t)byte);
        *vfs_url_put_byte(escape, (char)byte, false) = '\0';
        CHECK_TEXT(escape, wanted);
        CHECK_EQUAL(vfs_url_escaped_byte(escape), byte);
        CHECK_EQUAL(vfs_url_is_plain((char)byte), byte != 0 && strchr(plain, byte) != NULL);
    }
    CHECK_EQUAL(vfs_url_escaped_byte("%c3"), 0xC3);
    const char *others[] = {"", "%", "%4", "%4g", "%+4", "% 4", "x41"};
    for (size_t i = 0; i < COUNT(others); i++)
        CHECK_EQUAL(vfs_url_escaped_byte(others[i]), -1);
}
