/* The extension through which other plugins compare names as the device "nocase" does. */
#ifndef VFS_NOCASE_H
#define VFS_NOCASE_H

#include "vfs_plugin.h"

#define VFS_FOLDING_EXTENSION "folding"
#define VFS_FOLDING_VERSION 1

/* A key is at most this many times as long as its name. */
#define VFS_FOLDING_GROWTH 3

typedef struct VfsFolding {
    /* Writes a key, with no NUL, that is the same for names that differ only by case or
     * normalisation. `key` has room for VFS_FOLDING_GROWTH times `name_bytes`. Any thread. */
    VfsStatus (*fold)(const VfsHost *host, const char *name, size_t name_bytes, char *key,
                      size_t *key_bytes);
} VfsFolding;

/* Copies a name with A to Z in lower case. True if it is all ASCII: the copy is then its key. */
static inline bool vfs_fold_ascii(const char *name, size_t name_bytes, char *key)
{
    unsigned seen = 0;
    for (size_t i = 0; i < name_bytes; i++) {
        unsigned byte = (uint8_t)name[i];
        seen |= byte;
        key[i] = (char)(byte - 'A' < 26 ? byte + ('a' - 'A') : byte);
    }
    return seen < 0x80;
}

#endif
