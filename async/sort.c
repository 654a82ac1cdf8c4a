/* Sorts a batch's items by store and offset. Every other worker waits meanwhile, so this is a radix
 * sort, which takes a fifth of qsort's time for a whole game. Equal items keep their order. */
#include "async.h"

#define DIGIT_BITS 8
#define DIGIT_COUNT (1U << DIGIT_BITS)

typedef enum SortKey {
    SORT_BY_OFFSET,
    SORT_BY_STORE
} SortKey;

static uint64_t key_of_item(const BatchItem *item, SortKey key)
{
    return key == SORT_BY_STORE ? (uintptr_t)item->store : item->offset;
}

static void sort_by_digit(Batch *batch, SortKey key, unsigned shift)
{
    BatchItem *from = batch->items;
    BatchItem *to = batch->spare_items;
    uint32_t places[DIGIT_COUNT] = {0};
    for (size_t i = 0; i < batch->count; i++)
        places[(key_of_item(&from[i], key) >> shift) % DIGIT_COUNT]++;

    uint32_t place = 0;
    for (size_t digit = 0; digit < DIGIT_COUNT; digit++) {
        uint32_t count = places[digit];
        places[digit] = place;
        place += count;
    }

    for (size_t i = 0; i < batch->count; i++)
        to[places[(key_of_item(&from[i], key) >> shift) % DIGIT_COUNT]++] = from[i];
    batch->items = to;
    batch->spare_items = from;
}

static void sort_by_key(Batch *batch, SortKey key)
{
    uint64_t differing_bits = 0;
    for (size_t i = 1; i < batch->count; i++)
        differing_bits |= key_of_item(&batch->items[i], key) ^ key_of_item(batch->items, key);
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
        if ((differing_bits >> shift) % DIGIT_COUNT != 0)
            sort_by_digit(batch, key, shift);
}

void batch_sort(Batch *batch)
{
    sort_by_key(batch, SORT_BY_OFFSET);
    sort_by_key(batch, SORT_BY_STORE);
}
