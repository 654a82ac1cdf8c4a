/* PPMd's allocator: a free list for each size class, and a rare pass that merges neighbours. */
#include "ppmd.h"

#define MISSES_BETWEEN_MERGES 255
#define MOST_MERGED_UNITS 0xFFFFU

typedef struct PPMD_IN_ARENA FreeBlock {
    uint16_t is_used; /* a context or a state never has 0 here */
    uint16_t units;
    PpmdRef next;
    PpmdRef previous; /* only while merging */
} FreeBlock;

/* The top of the arena is aligned, and nothing is at offset 0. */
static PpmdRef bottom_of(uint32_t size)
{
    return 4 - size % 4;
}

static PpmdRef top_of(const PpmdArena *arena)
{
    return bottom_of(arena->size) + arena->size;
}

VfsStatus ppmd_arena_start(PpmdArena *arena, const VfsHost *host, uint32_t size)
{
    *arena = (PpmdArena){.size = size};
    /* Four classes each go up by 1, 2 and 3 units, and the rest by 4. */
    unsigned units = 0;
    for (unsigned i = 0; i < PPMD_SIZE_CLASSES; i++) {
        unsigned step = i < 12 ? i / 4 + 1 : 4;
        memset(&arena->class_of[units + 1], (int)i, step);
        units += step;
        arena->class_units[i] = (uint8_t)units;
    }
    /* The unit above the top heads the list of a merge. */
    arena->base = vfs_allocate(host, (size_t)top_of(arena) + PPMD_UNIT_BYTES);
    if (!arena->base)
        return vfs_fail(host, VFS_ERROR_NO_MEMORY, "out of memory for the 7z archive's PPMd model");
    return VFS_OK;
}

void ppmd_arena_clear(PpmdArena *arena)
{
    memset(arena->free_lists, 0, sizeof arena->free_lists);
    arena->misses_until_merge = 0;
    arena->text_end = bottom_of(arena->size);
    arena->gap_end = top_of(arena);
    arena->units_start = arena->gap_end - arena->size / 8 / PPMD_UNIT_BYTES * 7 * PPMD_UNIT_BYTES;
    arena->gap_start = arena->units_start;
}

static FreeBlock *block_at(const PpmdArena *arena, PpmdRef ref)
{
    return (FreeBlock *)(void *)(arena->base + ref);
}

void ppmd_release(PpmdArena *arena, PpmdRef block, unsigned units)
{
    unsigned size_class = arena->class_of[units];
    *block_at(arena, block) =
        (FreeBlock){.units = arena->class_units[size_class], .next = arena->free_lists[size_class]};
    arena->free_lists[size_class] = block;
}

static PpmdRef take_free(PpmdArena *arena, unsigned size_class)
{
    PpmdRef block = arena->free_lists[size_class];
    arena->free_lists[size_class] = block_at(arena, block)->next;
    return block;
}

/* Frees exactly so many units: as two blocks, if no class has that size. */
static void release_exactly(PpmdArena *arena, PpmdRef block, unsigned units)
{
    unsigned size_class = arena->class_of[units];
    if (arena->class_units[size_class] != units) {
        unsigned head_units = arena->class_units[size_class - 1];
        ppmd_release(arena, block + head_units * PPMD_UNIT_BYTES, units - head_units);
        units = head_units;
    }
    ppmd_release(arena, block, units);
}

static void release_tail(PpmdArena *arena, PpmdRef block, unsigned size_class, unsigned kept_class)
{
    unsigned kept_units = arena->class_units[kept_class];
    release_exactly(arena, block + kept_units * PPMD_UNIT_BYTES,
                    arena->class_units[size_class] - kept_units);
}

/* ---- Merging ---- */

/* Moves every free block to one ring, each before those that were moved earlier. */
static void gather_free(PpmdArena *arena, PpmdRef ring)
{
    FreeBlock *head = block_at(arena, ring);
    *head = (FreeBlock){.is_used = 1, .next = ring, .previous = ring};
    for (unsigned i = 0; i < PPMD_SIZE_CLASSES; i++) {
        while (arena->free_lists[i]) {
            PpmdRef ref = take_free(arena, i);
            block_at(arena, ref)->next = head->next;
            block_at(arena, ref)->previous = ring;
            block_at(arena, head->next)->previous = ref;
            head->next = ref;
        }
    }
}

static void absorb_neighbours(PpmdArena *arena, FreeBlock *block)
{
    for (;;) {
        const FreeBlock *neighbour = block + block->units;
        if (neighbour->is_used || (unsigned)block->units + neighbour->units > MOST_MERGED_UNITS)
            return;
        block_at(arena, neighbour->previous)->next = neighbour->next;
        block_at(arena, neighbour->next)->previous = neighbour->previous;
        block->units += neighbour->units;
    }
}

static void merge_free(PpmdArena *arena)
{
    PpmdRef ring = top_of(arena);
    gather_free(arena, ring);
    if (arena->gap_start != arena->gap_end)
        block_at(arena, arena->gap_start)->is_used = 1;
    for (PpmdRef ref = block_at(arena, ring)->next; ref != ring; ref = block_at(arena, ref)->next)
        absorb_neighbours(arena, block_at(arena, ref));

    for (PpmdRef ref = block_at(arena, ring)->next; ref != ring;) {
        FreeBlock block = *block_at(arena, ref);
        for (; block.units > PPMD_MOST_UNITS; block.units -= PPMD_MOST_UNITS) {
            ppmd_release(arena, ref, PPMD_MOST_UNITS);
            ref += PPMD_MOST_UNITS * PPMD_UNIT_BYTES;
        }
        release_exactly(arena, ref, block.units);
        ref = block.next;
    }
    arena->misses_until_merge = MISSES_BETWEEN_MERGES;
}

/* ---- Allocating ---- */

/* For when the class has no free block and the gap is too small. */
static PpmdRef allocate_scarce(PpmdArena *arena, unsigned size_class)
{
    if (arena->misses_until_merge == 0) {
        merge_free(arena);
        if (arena->free_lists[size_class])
            return take_free(arena, size_class);
    }
    for (unsigned larger = size_class + 1; larger < PPMD_SIZE_CLASSES; larger++) {
        if (arena->free_lists[larger]) {
            PpmdRef block = take_free(arena, larger);
            release_tail(arena, block, larger, size_class);
            return block;
        }
    }
    arena->misses_until_merge--;
    uint32_t bytes = arena->class_units[size_class] * PPMD_UNIT_BYTES;
    if (arena->units_start - arena->text_end <= bytes)
        return 0;
    arena->units_start -= bytes;
    return arena->units_start;
}

PpmdRef ppmd_allocate(PpmdArena *arena, unsigned units)
{
    unsigned size_class = arena->class_of[units];
    if (arena->free_lists[size_class])
        return take_free(arena, size_class);
    uint32_t bytes = arena->class_units[size_class] * PPMD_UNIT_BYTES;
    if (bytes > arena->gap_end - arena->gap_start)
        return allocate_scarce(arena, size_class);
    PpmdRef block = arena->gap_start;
    arena->gap_start += bytes;
    return block;
}

PpmdRef ppmd_allocate_context(PpmdArena *arena)
{
    if (arena->gap_start == arena->gap_end)
        return ppmd_allocate(arena, 1);
    arena->gap_end -= PPMD_UNIT_BYTES;
    return arena->gap_end;
}

static void copy_units(PpmdArena *arena, PpmdRef to, PpmdRef from, unsigned units)
{
    memcpy(arena->base + to, arena->base + from, (size_t)units * PPMD_UNIT_BYTES);
}

PpmdRef ppmd_grow_by_one(PpmdArena *arena, PpmdRef block, unsigned units)
{
    if (arena->class_of[units] == arena->class_of[units + 1])
        return block;
    PpmdRef larger = ppmd_allocate(arena, units + 1);
    if (larger) {
        copy_units(arena, larger, block, units);
        ppmd_release(arena, block, units);
    }
    return larger;
}

PpmdRef ppmd_shrink(PpmdArena *arena, PpmdRef block, unsigned units, unsigned new_units)
{
    unsigned size_class = arena->class_of[units];
    unsigned new_class = arena->class_of[new_units];
    if (size_class == new_class)
        return block;
    if (!arena->free_lists[new_class]) {
        release_tail(arena, block, size_class, new_class);
        return block;
    }
    PpmdRef smaller = take_free(arena, new_class);
    copy_units(arena, smaller, block, new_units);
    ppmd_release(arena, block, units);
    return smaller;
}
