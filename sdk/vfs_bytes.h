/* Handling bytes: bounds-checked reading, little-endian numbers, secrets. */
#ifndef VFS_BYTES_H
#define VFS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeroes and sets `overrun`, so a parser checks once, when done. */
typedef struct VfsReader {
    const uint8_t *next;
    size_t left;
    bool overrun;
} VfsReader;

static inline VfsReader vfs_reader(const void *bytes, size_t size)
{
    VfsReader reader = {(const uint8_t *)bytes, size, false};
    return reader;
}

/* The next `size` bytes, in place, or NULL. */
static inline const uint8_t *vfs_take_bytes(VfsReader *reader, size_t size)
{
    const uint8_t *bytes = reader->next;
    if (size > reader->left) {
        reader->left = 0;
        reader->overrun = true;
        return NULL;
    }
    reader->next += size;
    reader->left -= size;
    return bytes;
}

static inline uint8_t vfs_take_u8(VfsReader *reader)
{
    const uint8_t *bytes = vfs_take_bytes(reader, 1);
    return bytes ? bytes[0] : 0;
}

static inline uint16_t vfs_take_u16(VfsReader *reader)
{
    const uint8_t *bytes = vfs_take_bytes(reader, 2);
    return (uint16_t)(bytes ? bytes[0] | bytes[1] << 8 : 0);
}

static inline uint32_t vfs_take_u32(VfsReader *reader)
{
    const uint8_t *bytes = vfs_take_bytes(reader, 4);
    if (!bytes)
        return 0;
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
           (uint32_t)bytes[3] << 24;
}

static inline uint64_t vfs_take_u64(VfsReader *reader)
{
    /* Spelled out, compilers make this one load. */
    const uint8_t *bytes = vfs_take_bytes(reader, 8);
    if (!bytes)
        return 0;
    return (uint64_t)bytes[0] | (uint64_t)bytes[1] << 8 | (uint64_t)bytes[2] << 16 |
           (uint64_t)bytes[3] << 24 | (uint64_t)bytes[4] << 32 | (uint64_t)bytes[5] << 40 |
           (uint64_t)bytes[6] << 48 | (uint64_t)bytes[7] << 56;
}

/* Seven bits a byte, lowest first, while the top bit is set. One that is too long is an overrun. */
static inline uint64_t vfs_take_varint(VfsReader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = vfs_take_u8(reader);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->overrun = true;
    return 0;
}

/* Stores the low `size` bytes of `value`, and returns the position after them. */
static inline uint8_t *vfs_put_number(uint8_t *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out[i] = (uint8_t)(value >> (8 * i));
    return out + size;
}

/* Writes two lower-case digits a byte, and a NUL. */
static inline void vfs_to_hex(const uint8_t *bytes, size_t size, char *out)
{
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *out = '\0';
}

/* Zeroes memory that held a secret, in a way that the compiler cannot leave out. */
static inline void vfs_wipe(void *memory, size_t size)
{
    void *(*volatile fill)(void *, int, size_t) = memset;
    fill(memory, 0, size);
}

#endif
