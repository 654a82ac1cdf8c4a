/* Hashes for use in memory. None is a checksum, and none may be stored. */
#ifndef VFS_HASH_H
#define VFS_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

/* The two halves of the 128-bit product, folded together. */
static inline uint64_t vfs_hash_fold(uint64_t left, uint64_t right)
{
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    uint64_t near_high = (left >> 32) * (right >> 32) + ((left >> 32) * (uint32_t)right >> 32) +
                         ((uint32_t)left * (right >> 32) >> 32);
    return left * right ^ near_high;
#endif
}

/* Up to eight bytes, in the machine's order. */
static inline uint64_t vfs_hash_load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* For tables, also where the keys come from a file: both factors of each product depend on the
 * seed, so no input is known to zero one. It differs between machines. */
static inline uint64_t vfs_hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const uint64_t spread = 0x9E3779B97F4A7C15U;
    const uint8_t *next = (const uint8_t *)bytes;
    uint64_t key = vfs_hash_fold(seed ^ size, spread);
    uint64_t state = seed;
    for (; size > 16; next += 16, size -= 16)
        state = vfs_hash_fold(vfs_hash_load(next, 8) ^ key, vfs_hash_load(next + 8, 8) ^ state);
    uint64_t first = 0;
    uint64_t last = 0;
    if (size >= 8) {
        first = vfs_hash_load(next, 8);
        last = vfs_hash_load(next + size - 8, 8);
    } else if (size >= 4) {
        first = vfs_hash_load(next, 4);
        last = vfs_hash_load(next + size - 4, 4);
    } else if (size > 0) {
        first = next[0] | (uint64_t)next[size / 2] << 8 | (uint64_t)next[size - 1] << 16;
    }
    return vfs_hash_fold(vfs_hash_fold(first ^ key, last ^ state), spread);
}

#endif
