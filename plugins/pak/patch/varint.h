/* Numbers of seven bits a byte, lowest first, in which a set top bit means that more follow. */
#ifndef VFS_PAK_VARINT_H
#define VFS_PAK_VARINT_H

#include "vfs_bytes.h"

#define VARINT_MAX_BYTES 10

/* Returns the position after it. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* A step from one number to another, with its direction in the lowest bit. */
static inline uint64_t step_encode(uint64_t from, uint64_t to)
{
    return to >= from ? (to - from) << 1 : ((from - to) << 1) - 1;
}

/* Wraps around, so check the result's range. */
static inline uint64_t step_decode(uint64_t from, uint64_t step)
{
    return step & 1 ? from - (step >> 1) - 1 : from + (step >> 1);
}

/* A reader of the next bytes, whose count comes first. */
static inline VfsReader varint_take_part(VfsReader *reader)
{
    uint64_t size = vfs_take_varint(reader);
    if (size > reader->left) {
        reader->overrun = true;
        size = 0;
    }
    return vfs_reader(vfs_take_bytes(reader, (size_t)size), (size_t)size);
}

#endif
