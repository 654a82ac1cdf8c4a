#include "memory.h"

#include <string.h>

void *memory_resize(Vfs *vfs, void *memory, size_t size)
{
    return vfs->allocator.reallocate(vfs->allocator.context, memory, size ? size : 1);
}

void *memory_zeroed(Vfs *vfs, size_t size)
{
    void *memory = memory_resize(vfs, NULL, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *memory_with_text(Vfs *vfs, size_t struct_bytes, size_t text_offset, const char *text)
{
    size_t text_bytes = strlen(text) + 1;
    char *memory = memory_zeroed(vfs, struct_bytes + text_bytes);
    if (memory)
        memcpy(memory + text_offset, text, text_bytes);
    return memory;
}

char *memory_copy_text(Vfs *vfs, const char *text)
{
    return memory_with_text(vfs, 0, 0, text);
}

void memory_free(Vfs *vfs, void *memory)
{
    if (memory)
        vfs->allocator.release(vfs->allocator.context, memory);
}

void memory_free_secret(Vfs *vfs, char *text)
{
    if (text)
        vfs_wipe(text, strlen(text));
    memory_free(vfs, text);
}

void *memory_reserve(Vfs *vfs, void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (needed <= *capacity)
        return items;
    if (needed > SIZE_MAX / 2 / item_bytes)
        return NULL;
    size_t grown = needed + needed / 2;
    items = memory_resize(vfs, items, grown * item_bytes);
    if (items)
        *capacity = grown;
    return items;
}

void *memory_resize_detached(Vfs *vfs, void *memory, size_t size)
{
    if (size > SIZE_MAX - sizeof(DetachedHeader))
        return NULL;
    DetachedHeader *header =
        memory_resize(vfs, memory ? (DetachedHeader *)memory - 1 : NULL, sizeof *header + size);
    if (!header)
        return NULL;
    header->allocator = vfs->allocator;
    return header + 1;
}

void memory_free_detached(void *memory)
{
    if (!memory)
        return;
    DetachedHeader *header = (DetachedHeader *)memory - 1;
    header->allocator.release(header->allocator.context, header);
}
