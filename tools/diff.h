/* `vfs diff` lists each side with its files' content ids, and then compares the two lists. */
#ifndef VFS_TOOL_DIFF_H
#define VFS_TOOL_DIFF_H

#include "tool.h"

typedef enum Difference {
    DIFFERENCE_NONE,
    DIFFERENCE_ADDED,
    DIFFERENCE_REMOVED,
    DIFFERENCE_CHANGED,
    DIFFERENCE_MOVED,
    DIFFERENCE_COUNT
} Difference;

typedef struct SideEntry {
    char *path;
    VfsKind kind;
    bool has_children;
    uint64_t size;
    VfsContentId id;
    VfsPosition position;
    Difference difference;
    const struct SideEntry *partner; /* on the other side, or NULL */
} SideEntry;

typedef struct Side {
    SideEntry *entries; /* sorted by path */
    size_t count;
    size_t capacity;
} Side;

/* diff_sides.c: reads the two operands. Free both sides whatever the result. */
VfsStatus sides_read(const Invocation *call, Side *old, Side *new);
void side_free(Side *side);

#endif
