/* libarchive decodes only whole archives. These are the headers of the plainest one that can hold a
 * block's data, so that no name, link, comment or checksum can make it fail. */
#include "rar.h"

#include <zlib.h>

#define ANY_METHOD 3 /* the levels differ only in how hard the packer tried */
#define RAR4_START_BYTES 7
#define RAR4_LARGEST_DICTIONARY 0xC0
#define RAR4_SYSTEM_WINDOWS 2
#define RAR5_START_BYTES 5

/* ---- RAR 4 ---- */

/* Fills in the start of a header whose other fields have been written, up to `end`. */
static size_t seal_4(uint8_t *header, const uint8_t *end, uint8_t type, unsigned flags)
{
    size_t size = (size_t)(end - header);
    header[2] = type;
    vfs_put_number(header + 3, flags, 2);
    vfs_put_number(header + 5, size, 2);
    vfs_put_number(header, crc32(0, header + 2, (uInt)size - 2), 2);
    return size;
}

static size_t start_4(uint8_t *out)
{
    memcpy(out, RAR4_SIGNATURE, RAR4_SIGNATURE_BYTES);
    uint8_t *header = out + RAR4_SIGNATURE_BYTES;
    uint8_t *end = vfs_put_number(header + RAR4_START_BYTES, 0, 6);
    return RAR4_SIGNATURE_BYTES + seal_4(header, end, RAR4_MAIN, 0);
}

static size_t file_4(uint8_t *out, const RarData *data, bool is_solid)
{
    (void)is_solid;
    uint8_t *next = vfs_put_number(out + RAR4_START_BYTES, data->packed.size, 4);
    next = vfs_put_number(next, data->size, 4);
    *next++ = RAR4_SYSTEM_WINDOWS;
    next = vfs_put_number(next, 0, 8); /* its checksum and time */
    *next++ = RAR4_ALGORITHM;
    *next++ = RAR4_STORED + ANY_METHOD;
    next = vfs_put_number(next, 1, 2); /* its name's length */
    next = vfs_put_number(next, 0, 4); /* its attributes */
    next = vfs_put_number(next, data->packed.size >> 32, 4);
    next = vfs_put_number(next, data->size >> 32, 4);
    *next++ = 'f';
    return seal_4(out, next, RAR4_FILE, RAR4_HAS_DATA | RAR4_IS_LARGE | RAR4_LARGEST_DICTIONARY);
}

static size_t end_4(uint8_t *out)
{
    return seal_4(out, out + RAR4_START_BYTES, RAR4_END, 0);
}

const RarWriter rar4_writer = {start_4, file_4, end_4};

/* ---- RAR 5 ---- */

/* A header is a row of numbers, at seven bits a byte. */
static size_t header_5(uint8_t *out, const uint64_t *numbers, size_t count)
{
    size_t size = RAR5_START_BYTES;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        for (; number >= 0x80; number >>= 7)
            out[size++] = (uint8_t)(number | 0x80);
        out[size++] = (uint8_t)number;
    }
    out[4] = (uint8_t)(size - RAR5_START_BYTES);
    vfs_put_number(out, crc32(0, out + 4, (uInt)size - 4), 4);
    return size;
}

static size_t start_5(uint8_t *out)
{
    const uint64_t fields[] = {RAR5_MAIN, 0, RAR5_MAIN_IS_SOLID};
    memcpy(out, RAR5_SIGNATURE, RAR5_SIGNATURE_BYTES);
    return RAR5_SIGNATURE_BYTES +
           header_5(out + RAR5_SIGNATURE_BYTES, fields, sizeof fields / sizeof *fields);
}

static size_t file_5(uint8_t *out, const RarData *data, bool is_solid)
{
    uint64_t dictionary = (uint64_t)data->dictionary_bits - RAR5_LEAST_DICTIONARY_BITS;
    uint64_t compression = dictionary << RAR5_DICTIONARY_SHIFT | ANY_METHOD << RAR5_METHOD_SHIFT;
    if (is_solid)
        compression |= RAR5_FILE_IS_SOLID;
    /* The zeroes are its flags, its attributes and its system. Its name is "f". */
    const uint64_t fields[] = {
        RAR5_FILE, RAR5_HAS_DATA, data->packed.size, 0, data->size, 0, compression, 0, 1, 'f'};
    return header_5(out, fields, sizeof fields / sizeof *fields);
}

static size_t end_5(uint8_t *out)
{
    const uint64_t fields[] = {RAR5_END, 0, 0};
    return header_5(out, fields, sizeof fields / sizeof *fields);
}

const RarWriter rar5_writer = {start_5, file_5, end_5};
