/* The game's allocator, and the lists of names that it is given. */
#include "drop_in.h"

#include <stdlib.h>

static void *system_malloc(PHYSFS_uint64 size)
{
    return size > PTRDIFF_MAX ? NULL : malloc((size_t)size);
}

static void *system_realloc(void *memory, PHYSFS_uint64 size)
{
    return size > PTRDIFF_MAX ? NULL : realloc(memory, (size_t)size);
}

static const PHYSFS_Allocator system_allocator = {NULL, NULL, system_malloc, system_realloc, free};
static PHYSFS_Allocator game_allocator;
static const PHYSFS_Allocator *current = &system_allocator;

int PHYSFS_setAllocator(const PHYSFS_Allocator *allocator)
{
    HOLD_LOCK();
    if (libvfs)
        return fail(PHYSFS_ERR_IS_INITIALIZED);
    current = &system_allocator;
    if (allocator) {
        game_allocator = *allocator;
        current = &game_allocator;
    }
    return true;
}

const PHYSFS_Allocator *PHYSFS_getAllocator(void)
{
    HOLD_LOCK();
    return check_initialised() ? current : NULL;
}

static void *reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    return memory ? current->Realloc(memory, size) : current->Malloc(size);
}

static void release_for_libvfs(void *context, void *memory)
{
    (void)context;
    release(memory);
}

bool allocator_start(VfsAllocator *out)
{
    *out = (VfsAllocator){reallocate, release_for_libvfs, NULL};
    return !current->Init || current->Init();
}

void allocator_stop(void)
{
    if (current->Deinit)
        current->Deinit();
}

void *allocate_unset(size_t size)
{
    void *memory = current->Malloc(size);
    return memory ? memory : fail_null(PHYSFS_ERR_OUT_OF_MEMORY);
}

void *allocate(size_t size)
{
    void *memory = allocate_unset(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void release(void *memory)
{
    if (memory)
        current->Free(memory);
}

char *copy_text(const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = allocate_unset(bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

/* Leaves room for one more name and the closing NULL. */
static bool make_room(Names *names)
{
    if (names->count + 2 <= names->capacity)
        return true;
    size_t capacity = 2 * names->capacity + 16;
    char **items = reallocate(NULL, names->items, capacity * sizeof *items);
    if (!items)
        return false;
    items[names->count] = NULL;
    names->items = items;
    names->capacity = capacity;
    return true;
}

void names_add(void *context, const char *name)
{
    Names *names = context;
    char *copy = make_room(names) ? copy_text(name) : NULL;
    if (!copy) {
        names->has_failed = true;
        return;
    }
    names->items[names->count++] = copy;
    names->items[names->count] = NULL;
}

char **names_finish(Names *names)
{
    if (!names->has_failed && make_room(names))
        return names->items;
    PHYSFS_freeList(names->items);
    return fail_null(PHYSFS_ERR_OUT_OF_MEMORY);
}

void PHYSFS_freeList(void *listVar)
{
    for (char **item = listVar; item && *item; item++)
        release(*item);
    release(listVar);
}
