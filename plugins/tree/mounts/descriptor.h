/* A file that the game has opened. Each platform implements these. */
#ifndef VFS_TREE_DESCRIPTOR_H
#define VFS_TREE_DESCRIPTOR_H

#include "base/error.h"

INTERNAL VfsStatus game_file_measure(intptr_t descriptor, uint64_t *size);
INTERNAL VfsStatus game_file_copy(intptr_t descriptor, intptr_t *out);
/* Any number of threads may read at once. `*got` is 0 only at the file's end. */
INTERNAL VfsStatus game_file_read(intptr_t descriptor, uint64_t offset, void *buffer, size_t size,
                                  size_t *got);
INTERNAL void game_file_close(intptr_t descriptor);

#endif
