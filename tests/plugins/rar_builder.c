#include "rar_builder.h"
#include "vfs_bytes.h"

#define MOST_BYTES ((size_t)1 << 19)
#define SOLID_5 0x40
#define PACKED_5 (3 << 7)

static Bytes copy_of(const char *bytes, size_t size)
{
    return (Bytes){memcpy(scratch(size + 1), bytes, size), size};
}

static Bytes empty_buffer(size_t room)
{
    return (Bytes){memset(scratch(room), 0, room), 0};
}

static void append(Bytes *out, Bytes more)
{
    if (more.size > 0)
        memcpy(out->data + out->size, more.data, more.size);
    out->size += more.size;
}

static void append_fixed(Bytes *out, uint64_t number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        out->data[out->size++] = (uint8_t)(number >> 8 * i);
}

static void append_number(Bytes *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        append_fixed(out, number | 0x80, 1);
    append_fixed(out, number, 1);
}

/* ---- Compression ---- */

/* Here `size` counts bits. */
static void put_bits(Bytes *out, unsigned value, unsigned width, size_t times)
{
    for (size_t i = 0; i < times * width; i++, out->size++)
        if (value >> (width - 1 - i % width) & 1)
            out->data[out->size / 8] |= (uint8_t)(0x80 >> out->size % 8);
}

/* A byte is a 1 and its own eight bits. The end of the file is a 0, and two more. */
static Bytes compress_4(const Member *member)
{
    Bytes bits = empty_buffer(2 * member->content.size + 512);
    put_bits(&bits, 0, 2, 1);
    put_bits(&bits, 4, 4, 16); /* the code in which the lengths of the other codes follow */
    put_bits(&bits, 0, 4, 4);
    put_bits(&bits, 9, 4, 256);
    put_bits(&bits, 1, 4, 1);
    put_bits(&bits, 0, 4, 404 - 257);
    for (size_t i = 0; i < member->content.size; i++)
        put_bits(&bits, 256U | member->content.data[i], 9, 1);
    return (Bytes){bits.data, bits.size / 8 + 4};
}

/* In each table all codes are as long, so a symbol is its own code. */
static void put_tables_5(Bytes *bits)
{
    put_bits(bits, 5, 4, 20);
    put_bits(bits, 9, 5, 306);
    put_bits(bits, 6, 5, 64);
    put_bits(bits, 4, 5, 16);
    put_bits(bits, 6, 5, 44);
}

static Bytes compress_5(const Member *member)
{
    Bytes bits = empty_buffer(2 * member->content.size + 512);
    if (member->is_solid)
        put_bits(&bits, (262 + 6) << 6 | 3, 15, 1); /* 8 bytes from 4 back */
    else
        put_tables_5(&bits);
    for (size_t i = member->is_solid ? 8 : 0; i < member->content.size; i++)
        put_bits(&bits, member->content.data[i], 9, 1);
    size_t size = (bits.size + 7) / 8;
    size_t flags = (member->is_solid ? 0x50 : 0xD0) | (bits.size - 1) % 8;
    Bytes block = empty_buffer(size + 5);
    append_fixed(&block, flags, 1);
    append_fixed(&block, 0x5A ^ flags ^ size ^ size >> 8 ^ size >> 16, 1);
    append_fixed(&block, size, 3);
    append(&block, (Bytes){bits.data, size});
    return block;
}

/* ---- Archives ---- */

static void append_header_4(Bytes *out, uint8_t type, unsigned flags, Bytes fields)
{
    Bytes header = empty_buffer(fields.size + 5);
    append_fixed(&header, type, 1);
    append_fixed(&header, flags, 2);
    append_fixed(&header, fields.size + 7, 2);
    append(&header, fields);
    append_fixed(out, crc_of(header), 2);
    append(out, header);
}

Bytes rar_4(unsigned main_flags, const Member *members, size_t count)
{
    Bytes out = empty_buffer(MOST_BYTES + 2 * members->content.size);
    append(&out, LITERAL("Rar!\x1A\7\0"));
    append_header_4(&out, 0x73, main_flags, LITERAL("\0\0\0\0\0\0"));
    for (const Member *member = members; member < members + count; member++) {
        Bytes data = member->is_compressed ? compress_4(member) : member->content;
        Bytes name = copy_of(member->name, strlen(member->name) + (member->extra.size > 0));
        Bytes fields = empty_buffer(256);
        append_fixed(&fields, data.size, 4);
        append_fixed(&fields, member->content.size, 4);
        append_fixed(&fields, 2, 1);
        append_fixed(&fields, crc_of(member->content), 4);
        append_fixed(&fields, 0x00210000, 4); /* the first of January 1980 */
        append_fixed(&fields, member->is_compressed ? 0x331D : 0x3014, 2);
        append_fixed(&fields, name.size + member->extra.size, 6);
        append(&fields, name);
        append(&fields, member->extra);
        append_fixed(&fields, 0, 2); /* exact times, which the flag 0x1000 announces: none */
        append_header_4(&out, 0x74, 0x9000 | member->flags, fields);
        append(&out, data);
    }
    append_header_4(&out, 0x7B, 0, LITERAL(""));
    return out;
}

static void append_header_5(Bytes *out, Bytes fields)
{
    Bytes header = empty_buffer(fields.size + 3);
    append_number(&header, fields.size);
    append(&header, fields);
    append_fixed(out, crc_of(header), 4);
    append(out, header);
}

Bytes rar_5(Bytes first_header, const Member *members, size_t count)
{
    Bytes out = empty_buffer(MOST_BYTES);
    append(&out, LITERAL("Rar!\x1A\7\1\0"));
    append_header_5(&out, first_header);
    for (const Member *member = members; member < members + count; member++) {
        Bytes data = member->is_compressed ? compress_5(member) : member->content;
        Bytes fields = empty_buffer(256);
        append(&fields, LITERAL("\2\3"));
        append_number(&fields, member->extra.size);
        append_number(&fields, data.size);
        append_number(&fields, 4);
        append_number(&fields, member->content.size);
        append_number(&fields, 0);
        append_fixed(&fields, crc_of(member->content), 4);
        append_number(&fields, member->flags | (member->is_compressed ? PACKED_5 : 0) |
                                   (member->is_solid ? SOLID_5 : 0));
        append_number(&fields, 0);
        append_number(&fields, strlen(member->name));
        append(&fields, copy_of(member->name, strlen(member->name)));
        append(&fields, member->extra);
        append_header_5(&out, fields);
        append(&out, data);
    }
    append_header_5(&out, LITERAL("\5\0\0"));
    return out;
}

/* ---- For the fuzzer ---- */

static void repair_4(Bytes archive)
{
    VfsReader rest = vfs_reader(archive.data, archive.size);
    (void)vfs_take_bytes(&rest, 7);
    while (rest.left >= 7) {
        uint8_t *header = archive.data + (archive.size - rest.left);
        VfsReader fields = vfs_reader(header + 3, rest.left - 3);
        bool has_data = vfs_take_u16(&fields) & 0x8000;
        size_t size = vfs_take_u16(&fields);
        if (size < 7 || !vfs_take_bytes(&rest, size))
            return;
        vfs_put_number(header, crc_of((Bytes){header + 2, size - 2}), 2);
        if (has_data && !vfs_take_bytes(&rest, vfs_take_u32(&fields)))
            return;
    }
}

static size_t take_number(VfsReader *reader)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        uint8_t byte = vfs_take_u8(reader);
        number |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

static void repair_5(Bytes archive)
{
    VfsReader rest = vfs_reader(archive.data, archive.size);
    (void)vfs_take_bytes(&rest, 8);
    while (rest.left >= 7) {
        uint8_t *header = archive.data + (archive.size - rest.left);
        (void)vfs_take_u32(&rest);
        size_t size = take_number(&rest);
        VfsReader fields = rest;
        if (rest.overrun || !vfs_take_bytes(&rest, size))
            return;
        vfs_put_number(header, crc_of((Bytes){header + 4, (size_t)(rest.next - header) - 4}), 4);
        (void)take_number(&fields); /* its type */
        size_t flags = take_number(&fields);
        if (flags & 1)
            (void)take_number(&fields); /* the size of its records */
        if ((flags & 2) && !vfs_take_bytes(&rest, take_number(&fields)))
            return;
    }
}

void rar_repair(Bytes archive)
{
    if (archive.size < 8)
        return;
    if (archive.data[6] == 0)
        repair_4(archive);
    else
        repair_5(archive);
}
