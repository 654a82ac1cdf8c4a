/* The constants and the rounds are those of RFC 7693. */
#include "blake2.h"
#include "vfs_bytes.h"

#define ROUNDS 10
#define TREE_DEPTH 2

static const uint32_t initial[8] = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A,
                                    0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

/* The order in which each round takes the block's words, a hexadecimal digit for each. */
static const uint64_t schedule[ROUNDS] = {
    0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194, 0x7931DCBE265A40F8,
    0x905724AFE1BC683D, 0x2C6A0B834D75FE19, 0xC51FED4A0763928B, 0xDB7EC13950F4862A,
    0x6FE9B308C2D714A5, 0xA2847615FB9E3CD0};

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

/* Steps 0 to 3 of a round mix the columns of a 4 by 4 square, and 4 to 7 its diagonals. */
static void mix(uint32_t *square, unsigned step, uint32_t first, uint32_t second)
{
    unsigned slant = step / 4;
    uint32_t *a = &square[step % 4];
    uint32_t *b = &square[4 + (step + slant) % 4];
    uint32_t *c = &square[8 + (step + 2 * slant) % 4];
    uint32_t *d = &square[12 + (step + 3 * slant) % 4];
    *a += *b + first;
    *d = rotate(*d ^ *a, 16);
    *c += *d;
    *b = rotate(*b ^ *c, 12);
    *a += *b + second;
    *d = rotate(*d ^ *a, 8);
    *c += *d;
    *b = rotate(*b ^ *c, 7);
}

static void compress(Blake2Node *node, bool is_last_block, bool is_last_node)
{
    uint32_t words[16];
    VfsReader block = vfs_reader(node->block, sizeof node->block);
    for (size_t i = 0; i < 16; i++)
        words[i] = vfs_take_u32(&block);
    uint32_t square[16];
    memcpy(square, node->state, sizeof node->state);
    memcpy(square + 8, initial, sizeof initial);
    square[12] ^= (uint32_t)node->total_bytes;
    square[13] ^= (uint32_t)(node->total_bytes >> 32);
    if (is_last_block)
        square[14] = ~square[14];
    if (is_last_node)
        square[15] = ~square[15];
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t order = schedule[round];
        for (unsigned step = 0; step < 8; step++, order <<= 8)
            mix(square, step, words[order >> 60], words[order >> 56 & 15]);
    }
    for (size_t i = 0; i < 8; i++)
        node->state[i] ^= square[i] ^ square[i + 8];
    node->block_bytes = 0;
}

static void node_start(Blake2Node *node, uint32_t number, uint32_t depth)
{
    *node = (Blake2Node){0};
    memcpy(node->state, initial, sizeof initial);
    node->state[0] ^= BLAKE2_HASH_BYTES | BLAKE2_LEAVES << 16 | TREE_DEPTH << 24;
    node->state[2] ^= number;
    node->state[3] ^= depth << 16 | BLAKE2_HASH_BYTES << 24;
}

/* The bytes do not cross the end of a block. */
static void node_add(Blake2Node *node, const uint8_t *bytes, size_t size)
{
    if (node->block_bytes == BLAKE2_BLOCK_BYTES)
        compress(node, false, false);
    memcpy(node->block + node->block_bytes, bytes, size);
    node->block_bytes += size;
    node->total_bytes += size;
}

static void node_finish(Blake2Node *node, bool is_last_node, uint8_t *out)
{
    memset(node->block + node->block_bytes, 0, BLAKE2_BLOCK_BYTES - node->block_bytes);
    compress(node, true, is_last_node);
    for (size_t i = 0; i < BLAKE2_HASH_BYTES; i++)
        out[i] = (uint8_t)(node->state[i / 4] >> 8 * (i % 4));
}

void blake2_start(Blake2 *hash)
{
    for (uint32_t i = 0; i < BLAKE2_LEAVES; i++)
        node_start(&hash->leaves[i], i, 0);
    hash->total_bytes = 0;
}

void blake2_add(Blake2 *hash, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        size_t room = BLAKE2_BLOCK_BYTES - (size_t)(hash->total_bytes % BLAKE2_BLOCK_BYTES);
        size_t part = size < room ? size : room;
        node_add(&hash->leaves[hash->total_bytes / BLAKE2_BLOCK_BYTES % BLAKE2_LEAVES], bytes,
                 part);
        hash->total_bytes += part;
        bytes += part;
        size -= part;
    }
}

void blake2_finish(Blake2 *hash, uint8_t out[BLAKE2_HASH_BYTES])
{
    Blake2Node root;
    node_start(&root, 0, 1);
    for (size_t i = 0; i < BLAKE2_LEAVES; i++) {
        node_finish(&hash->leaves[i], i == BLAKE2_LEAVES - 1, out);
        node_add(&root, out, BLAKE2_HASH_BYTES);
    }
    node_finish(&root, true, out);
}
