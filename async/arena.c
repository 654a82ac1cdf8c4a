/* The memory of a large batch's blobs. From malloc, its page faults can take as long as the
 * loading.
 *
 * Blobs lie end to end in huge pages, which are accounted for in grains. A grain that no blob uses
 * any more serves the batch's later loads. Once the batch has ended it goes back to the system
 * instead, so a blob that the game keeps holds on to no more than the grains that it touches. */
#include "async.h"
#include "huge_pages.h"

#include <stdalign.h>

#define GRAIN_BYTES ((size_t)64 << 10)
/* For a smaller batch, clearing whole huge pages could cost more than it saves. */
#define LEAST_ARENA_STORED_BYTES ((uint64_t)8 << 20)
#define MOST_ARENA_STORED_BYTES ((uint64_t)1 << 30)
/* Room is reserved for files that grow this much as they are decoded. The rest come from malloc. */
#define ARENA_GROWTH 8
/* One worker prepares all of a blob's memory, which for a larger one would hold up the others. */
#define MOST_ARENA_BLOB_BYTES ((uint64_t)32 << 20)

struct Arena {
    VfsAllocator allocator; /* of this struct, which may outlive the Vfs */
    char *start;

    OsMutex lock; /* guards the rest */
    size_t size;
    size_t cursor;         /* the end of the last blob that was placed */
    size_t prepared_bytes; /* nothing after these has been used */
    size_t first_free;     /* no grain before this one is free */
    size_t blob_count;
    bool is_closed;
    uint16_t users[]; /* how many blobs touch each grain */
};

typedef struct ArenaBlob {
    size_t size; /* with this header */
    DetachedHeader detached;
} ArenaBlob;

static size_t round_up_to(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

Arena *arena_open(Vfs *vfs, uint64_t stored_bytes)
{
    if (vfs->has_games_allocator || stored_bytes < LEAST_ARENA_STORED_BYTES)
        return NULL;
    uint64_t wanted =
        (uint64_t)vfs_part_size(stored_bytes, 0, MOST_ARENA_STORED_BYTES) * ARENA_GROWTH;
    size_t size = round_up_to(vfs_part_size(wanted, 0, SIZE_MAX / 2), HUGE_PAGE_BYTES);
    char *start = huge_pages_reserve(size);
    if (!start)
        return NULL;
    Arena *arena = memory_zeroed(vfs, sizeof *arena + size / GRAIN_BYTES * sizeof *arena->users);
    if (!arena) {
        huge_pages_release(start, size);
        return NULL;
    }
    arena->allocator = vfs->allocator;
    arena->start = start;
    arena->size = size;
    os_mutex_init(&arena->lock, false);
    return arena;
}

/* Also frees the arena if nothing uses it any more. */
static void arena_unlock(Arena *arena)
{
    bool is_unused = arena->is_closed && arena->blob_count == 0;
    os_mutex_unlock(&arena->lock);
    if (!is_unused)
        return;
    huge_pages_release(arena->start, arena->size);
    os_mutex_destroy(&arena->lock);
    arena->allocator.release(arena->allocator.context, arena);
}

/* Needs the lock. */
static void discard_free_grains(const Arena *arena, size_t first, size_t end)
{
    while (first < end) {
        size_t count = 0;
        while (first + count < end && arena->users[first + count] == 0)
            count++;
        if (count > 0)
            huge_pages_discard(arena->start + first * GRAIN_BYTES, count * GRAIN_BYTES);
        first += count + 1;
    }
}

static void arena_free_blob(void *context, void *detached)
{
    Arena *arena = context;
    const ArenaBlob *blob = (ArenaBlob *)((char *)detached - offsetof(ArenaBlob, detached));
    size_t offset = (size_t)((const char *)blob - arena->start);
    size_t first = offset / GRAIN_BYTES;
    size_t end = (offset + blob->size - 1) / GRAIN_BYTES + 1;
    os_mutex_lock(&arena->lock);
    for (size_t grain = first; grain < end; grain++) {
        arena->users[grain]--;
        if (arena->users[grain] == 0 && grain < arena->first_free)
            arena->first_free = grain;
    }
    arena->blob_count--;
    if (arena->is_closed)
        discard_free_grains(arena, first, end);
    arena_unlock(arena);
}

/* Needs the lock. Gives SIZE_MAX if there is no room. The lowest place is the likeliest to be in
 * memory already. */
static size_t find_place(Arena *arena, size_t size)
{
    size_t next_boundary = round_up_to(arena->cursor, GRAIN_BYTES);
    if (size <= next_boundary - arena->cursor)
        return arena->cursor;

    size_t grain_count = arena->size / GRAIN_BYTES;
    while (arena->first_free < grain_count && arena->users[arena->first_free] > 0)
        arena->first_free++;
    size_t place = arena->first_free * GRAIN_BYTES;
    for (size_t grain = arena->first_free; grain < grain_count; grain++) {
        size_t grain_end = (grain + 1) * GRAIN_BYTES;
        if (place == next_boundary)
            place = arena->cursor;
        if (arena->users[grain] > 0)
            place = grain_end;
        else if (grain_end - place >= size)
            return place;
    }
    return SIZE_MAX;
}

/* Needs the lock. Gives the memory that the caller is to prepare. That keeps a page ahead of the
 * blobs, since two workers that came to a new page together would each clear one. */
static VfsExtent occupy(Arena *arena, size_t place, size_t size)
{
    arena->cursor = place + size;
    arena->blob_count++;
    for (size_t grain = place / GRAIN_BYTES; grain * GRAIN_BYTES < arena->cursor; grain++)
        arena->users[grain]++;

    size_t before = arena->prepared_bytes;
    size_t goal = round_up_to(arena->cursor, HUGE_PAGE_BYTES) + HUGE_PAGE_BYTES;
    if (goal > before)
        arena->prepared_bytes = vfs_part_size(arena->size, 0, goal);
    return (VfsExtent){before, arena->prepared_bytes - before};
}

void *arena_take(Arena *arena, uint64_t size)
{
    if (!arena || size > MOST_ARENA_BLOB_BYTES)
        return NULL;
    size_t whole_bytes = round_up_to(sizeof(ArenaBlob) + (size_t)size, alignof(max_align_t));
    os_mutex_lock(&arena->lock);
    size_t place = find_place(arena, whole_bytes);
    if (place == SIZE_MAX) {
        os_mutex_unlock(&arena->lock);
        return NULL;
    }
    VfsExtent fresh = occupy(arena, place, whole_bytes);
    os_mutex_unlock(&arena->lock);

    if (fresh.size > 0)
        huge_pages_prepare(arena->start + fresh.offset, (size_t)fresh.size);
    ArenaBlob *blob = (ArenaBlob *)(arena->start + place);
    blob->size = whole_bytes;
    blob->detached.allocator = (VfsAllocator){.release = arena_free_blob, .context = arena};
    return &blob->detached + 1;
}

void arena_close(Arena *arena)
{
    if (!arena)
        return;
    os_mutex_lock(&arena->lock);
    arena->is_closed = true;
    huge_pages_release(arena->start + arena->prepared_bytes, arena->size - arena->prepared_bytes);
    arena->size = arena->prepared_bytes;
    huge_pages_settle(arena->start, arena->size);
    discard_free_grains(arena, 0, arena->size / GRAIN_BYTES);
    arena_unlock(arena);
}
