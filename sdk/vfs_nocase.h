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
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t top_bits = ones << 7;
    uint64_t seen = 0;
    size_t done = 0;
    /* Eight bytes at a time. The last eight may overlap those before. */
    while (name_bytes >= 8 && done < name_bytes) {
        size_t at = name_bytes - done < 8 ? name_bytes - 8 : done;
        uint64_t word;
        memcpy(&word, name + at, sizeof word);
        seen |= word;
        uint64_t from_a = (word & ~top_bits) + (0x80 - 'A') * ones;
        uint64_t past_z = (word & ~top_bits) + (0x7F - 'Z') * ones;
        word |= (from_a & ~past_z & ~word & top_bits) >> 2;
        memcpy(key + at, &word, sizeof word);
        done = at + 8;
    }
    for (; done < name_bytes; done++) {
        unsigned byte = (uint8_t)name[done];
        seen |= byte;
        key[done] = (char)(byte - 'A' < 26 ? byte + ('a' - 'A') : byte);
    }
    return (seen & top_bits) == 0;
}

#endif
