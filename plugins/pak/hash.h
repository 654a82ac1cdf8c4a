/* The pak's checksum, XXH3-64, and its hash, XXH3-128. */
#ifndef VFS_PAK_HASH_H
#define VFS_PAK_HASH_H

#include "vfs_plugin.h"

#define PAK_HASH_BYTES 16

typedef struct PakHash {
    uint64_t low;
    uint64_t high;
} PakHash;

/* Hashes bytes that come in parts. */
typedef struct PakHasher PakHasher;

/* Picks the code for this processor. Call it before any thread needs a checksum. */
void pak_hash_prepare(void);
uint64_t pak_checksum(const void *bytes, size_t size);
uint64_t pak_seeded_checksum(const void *bytes, size_t size, uint64_t seed);
PakHash pak_hash(const void *bytes, size_t size);
PakHash pak_hash_pair(PakHash first, PakHash second);

PakHasher *pak_hasher_new(void); /* NULL when out of memory */
void pak_hasher_add(PakHasher *hasher, const void *bytes, size_t size);
/* Gives the hash of all that was added, and starts anew. */
PakHash pak_hasher_finish(PakHasher *hasher);
void pak_hasher_free(PakHasher *hasher); /* takes NULL */

static inline int pak_compare_hashes(PakHash left, PakHash right)
{
    if (left.high != right.high)
        return left.high < right.high ? -1 : 1;
    return (left.low > right.low) - (left.low < right.low);
}

static inline bool pak_same_hash(PakHash left, PakHash right)
{
    return left.low == right.low && left.high == right.high;
}

static inline PakHash pak_take_hash(VfsReader *reader)
{
    PakHash hash;
    hash.low = vfs_take_u64(reader);
    hash.high = vfs_take_u64(reader);
    return hash;
}

static inline uint8_t *pak_put_hash(uint8_t *out, PakHash hash)
{
    out = vfs_put_number(out, hash.low, 8);
    return vfs_put_number(out, hash.high, 8);
}

static inline VfsContentId pak_id_of_hash(PakHash hash)
{
    VfsContentId id;
    pak_put_hash(id.bytes, hash);
    return id;
}

static inline PakHash pak_hash_of_id(VfsContentId id)
{
    VfsReader reader = vfs_reader(id.bytes, sizeof id.bytes);
    return pak_take_hash(&reader);
}

#endif
