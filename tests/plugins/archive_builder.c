#include "archive_builder.h"

#include "vfs_bytes.h"

#define START_BYTES 32

uint32_t sevenzip_crc(Bytes bytes)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
    }
    return ~crc;
}

void sevenzip_repair(Bytes archive)
{
    if (archive.size < START_BYTES)
        return;
    VfsReader fields = vfs_reader(archive.data + 12, 16);
    uint64_t offset = vfs_take_u64(&fields);
    uint64_t size = vfs_take_u64(&fields);
    size_t body_bytes = archive.size - START_BYTES;
    if (offset <= body_bytes && size <= body_bytes - offset) {
        Bytes header = {archive.data + START_BYTES + offset, (size_t)size};
        vfs_put_number(archive.data + 28, sevenzip_crc(header), 4);
    }
    vfs_put_number(archive.data + 8, sevenzip_crc((Bytes){archive.data + 12, 20}), 4);
}

Bytes sevenzip_of(Bytes packed, Bytes header)
{
    size_t size = START_BYTES + packed.size + header.size;
    Bytes archive = {scratch(size), size};
    memcpy(archive.data, "7z\xBC\xAF\x27\x1C\0\4", 8);
    vfs_put_number(archive.data + 12, packed.size, 8);
    vfs_put_number(archive.data + 20, header.size, 8);
    memcpy(archive.data + START_BYTES, packed.data, packed.size);
    memcpy(archive.data + START_BYTES + packed.size, header.data, header.size);
    sevenzip_repair(archive);
    return archive;
}

static Bytes with_one_chunk(Bytes start, uint64_t size, uint8_t dictionary, Bytes end)
{
    Bytes streams = BYTES_OF("\6\0\1\x09\x08\0\7\x0B\1\0\1\x21\x21\1D\x0C\xFFSSSSSSSS\0\0");
    streams.data[14] = dictionary;
    vfs_put_number(streams.data + 17, size, 8);
    Bytes header = spliced(spliced(streams, streams.size, 0, end), 0, 0, start);
    return sevenzip_of(BYTES_OF("\1\0\3data\0"), header);
}

Bytes sevenzip_claiming(uint64_t size, uint8_t dictionary)
{
    return with_one_chunk(BYTES_OF("\1\4"), size, dictionary, BYTES_OF(SEVENZIP_ONE_FILE));
}

Bytes sevenzip_with_header_claiming(uint64_t size)
{
    return with_one_chunk(BYTES_OF("\x17"), size, 0, BYTES_OF(""));
}

uint8_t *iso_put_both_orders(uint8_t *out, uint32_t value)
{
    vfs_put_number(out, value, 4);
    for (size_t i = 0; i < 4; i++)
        out[7 - i] = out[i];
    return out + 8;
}

uint8_t *iso_add(Iso *iso, IsoRecord record)
{
    if (record.text) {
        record.size = (uint32_t)strlen(record.text);
        size_t sector = record.sector + record.attribute_blocks;
        memcpy(iso->bytes.data + sector * ISO_SECTOR_BYTES, record.text, record.size);
    }
    uint8_t *out = iso->bytes.data + iso->position;
    size_t name_bytes = record.name[0] ? strlen(record.name) : 1;
    size_t fields_offset = 33 + (name_bytes | 1);
    out[0] = (uint8_t)(fields_offset + record.fields.size);
    out[1] = record.attribute_blocks;
    iso_put_both_orders(iso_put_both_orders(out + 2, record.sector), record.size);
    out[25] = record.flags;
    out[32] = (uint8_t)name_bytes;
    memcpy(out + 33, record.name, name_bytes);
    if (record.fields.size > 0)
        memcpy(out + fields_offset, record.fields.data, record.fields.size);
    iso->position += out[0];
    return out;
}

static void start_folder(Iso *iso, uint32_t sector, Bytes fields)
{
    iso->position = (size_t)sector * ISO_SECTOR_BYTES;
    iso_add(iso, (IsoRecord){"", sector, ISO_SECTOR_BYTES, ISO_FOLDER, .fields = fields});
    iso_add(iso, (IsoRecord){"\1", ISO_ROOT, ISO_SECTOR_BYTES, .flags = ISO_FOLDER});
}

void iso_enter(Iso *iso, uint32_t sector)
{
    start_folder(iso, sector, (Bytes){0});
}

Iso iso_start(bool has_rock_ridge)
{
    const size_t size = (size_t)64 * ISO_SECTOR_BYTES;
    Iso iso = {{scratch(size), size}, ISO_DESCRIPTOR_OFFSET + 156};
    uint8_t *descriptor = iso.bytes.data + (size_t)ISO_DESCRIPTOR_OFFSET;
    memcpy(descriptor, "\1CD001\1", 8);
    memcpy(descriptor + ISO_SECTOR_BYTES, "\377CD001\1", 8);
    vfs_put_number(descriptor + 128, ISO_SECTOR_BYTES, 2);
    iso_add(&iso, (IsoRecord){"", ISO_ROOT, ISO_SECTOR_BYTES, .flags = ISO_FOLDER});
    Bytes mark = BYTES_OF("SP\7\1\xBE\xEF\0RR\5\1\0");
    start_folder(&iso, ISO_ROOT, has_rock_ridge ? mark : (Bytes){0});
    return iso;
}
