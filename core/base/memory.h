/* Memory from the game's allocator. Each of these gives NULL when it runs out. */
#ifndef VFS_CORE_MEMORY_H
#define VFS_CORE_MEMORY_H

#include "state.h"

INTERNAL void *memory_resize(Vfs *vfs, void *memory, size_t size);
INTERNAL void *memory_zeroed(Vfs *vfs, size_t size);
INTERNAL char *memory_copy_text(Vfs *vfs, const char *text);
INTERNAL void memory_free(Vfs *vfs, void *memory);
/* For text that may be a key or a passphrase: wipes it first. */
INTERNAL void memory_free_secret(Vfs *vfs, char *text);

/* A zeroed struct whose last `member`, a flexible array, holds a copy of `text`. */
#define NEW_WITH_TEXT(vfs, Type, member, text)                                                     \
    ((Type *)memory_with_text(vfs, sizeof(Type), offsetof(Type, member), text))
INTERNAL void *memory_with_text(Vfs *vfs, size_t struct_bytes, size_t text_offset,
                                const char *text);

/* Returns `items`, moved if need be, with room for `needed` of them. A failure leaves it alone. */
INTERNAL void *memory_reserve(Vfs *vfs, void *items, size_t *capacity, size_t needed,
                              size_t item_bytes);

typedef union DetachedHeader {
    VfsAllocator allocator;
    max_align_t alignment;
} DetachedHeader;

/* Memory that has that header before it, and so can be freed after the Vfs is gone. */
INTERNAL void *memory_resize_detached(Vfs *vfs, void *memory, size_t size);
INTERNAL void memory_free_detached(void *memory);

#endif
