/* Hashes for use in memory. None is a checksum, and none may be stored. */
#ifndef VFS_HASH_H
#define VFS_HASH_H

#include <stddef.h>
#include <stdint.h>

#define VFS_HASH_START 0xCBF29CE484222325U

/* FNV-1a, which gives the hash of every prefix of a text on the way. */
static inline uint64_t vfs_hash_byte(uint64_t hash, char byte)
{
    return (hash ^ (uint8_t)byte) * 0x100000001B3U;
}

static inline uint64_t vfs_hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = vfs_hash_byte(hash, *text);
    return hash;
}

/* Folds a number into a hash, and spreads the bits of both. */
static inline uint64_t vfs_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

#endif
