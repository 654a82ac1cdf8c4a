/* BLAKE2sp, which a RAR may have in place of a CRC. libarchive does not check it for stored files.
 * Eight BLAKE2s leaves take the blocks in turn, and a root hashes their hashes. */
#ifndef VFS_ARCHIVE_BLAKE2_H
#define VFS_ARCHIVE_BLAKE2_H

#include <stddef.h>
#include <stdint.h>

#define BLAKE2_HASH_BYTES 32
#define BLAKE2_BLOCK_BYTES 64
#define BLAKE2_LEAVES 8

typedef struct Blake2Node {
    uint32_t state[8];
    uint64_t total_bytes;
    uint8_t block[BLAKE2_BLOCK_BYTES]; /* held back, since the last is hashed differently */
    size_t block_bytes;
} Blake2Node;

typedef struct Blake2 {
    Blake2Node leaves[BLAKE2_LEAVES];
    uint64_t total_bytes;
} Blake2;

void blake2_start(Blake2 *hash);
void blake2_add(Blake2 *hash, const uint8_t *bytes, size_t size);
void blake2_finish(Blake2 *hash, uint8_t out[BLAKE2_HASH_BYTES]);

#endif
