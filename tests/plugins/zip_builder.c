#include "zip_builder.h"

#include "vfs_bytes.h"

#include <stdio.h>

uint32_t crc_of(Bytes bytes)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

/* What lies between a gzip file's header and trailer. */
Bytes deflated(Bytes content)
{
    put_bytes("raw", content.data, content.size);
    SHELL("gzip -1nf raw");
    Bytes file = get_bytes("raw.gz");
    return (Bytes){file.data + 10, file.size - 18};
}

static void add(Bytes *out, Bytes bytes)
{
    if (bytes.size > 0)
        memcpy(out->data + out->size, bytes.data, bytes.size);
    out->size += bytes.size;
}

static void add_number(Bytes *out, uint64_t number, size_t size)
{
    vfs_put_number(out->data + out->size, number, size);
    out->size += size;
}

Bytes joined(Bytes first, Bytes second)
{
    Bytes both = {scratch(first.size + second.size), 0};
    add(&both, first);
    add(&both, second);
    return both;
}

static Bytes bytes_of(const char *string, size_t size)
{
    Bytes bytes = {NULL, size || !string ? size : strlen(string)};
    memcpy(&bytes.data, &string, sizeof string);
    return bytes;
}

static Bytes content_of(const ZipItem *item)
{
    return item->text ? bytes_of(item->text, 0) : item->content;
}

static Bytes packed_of(const ZipItem *item)
{
    return item->packed.data ? item->packed : content_of(item);
}

/* With zeroes for the CRC and the sizes, as a streaming writer leaves them. */
static void add_entry(Bytes *out, const ZipItem *item)
{
    Bytes name = bytes_of(item->local_name ? item->local_name : item->name, item->name_bytes);
    add_number(out, 0x04034B50, 4);
    add_number(out, 20, 2);
    add_number(out, item->flags, 2);
    add_number(out, item->method, 2);
    out->size += 16;
    add_number(out, name.size, 2);
    add_number(out, item->local_extra.size, 2);
    add(out, name);
    add(out, item->local_extra);
    add(out, packed_of(item));
}

static void add_record(Bytes *out, const ZipItem *item, uint64_t offset, bool is_zip64)
{
    Bytes name = bytes_of(item->name, item->name_bytes);
    uint64_t size = item->claimed_size ? item->claimed_size : content_of(item).size;
    add_number(out, 0x02014B50, 4);
    add_number(out, item->unix_mode ? 0x314 : 20, 2);
    add_number(out, 20, 2);
    add_number(out, item->flags, 2);
    add_number(out, item->method, 2);
    add_number(out, item->dos_time, 4);
    add_number(out, crc_of(content_of(item)), 4);
    add_number(out, packed_of(item).size, 4);
    add_number(out, is_zip64 ? UINT32_MAX : size, 4);
    add_number(out, name.size, 2);
    add_number(out, item->extra.size + (is_zip64 ? 20 : 0), 2);
    out->size += 6;
    add_number(out, (uint32_t)item->unix_mode << 16 | item->dos_attributes, 4);
    add_number(out, is_zip64 ? UINT32_MAX : offset, 4);
    add(out, name);
    if (is_zip64) {
        add_number(out, 16 << 16 | 1, 4);
        add_number(out, size, 8);
        add_number(out, offset, 8);
    }
    add(out, item->extra);
}

static void add_end(Bytes *out, ZipLayout layout, size_t count, uint64_t offset, size_t size)
{
    if (layout.is_zip64) {
        add_number(out, 0x06064B50, 4);
        add_number(out, 44 + layout.extensible_data.size, 8);
        add_number(out, 45 << 16 | 45, 4);
        add_number(out, layout.disk, 8);
        add_number(out, count, 8);
        add_number(out, count, 8);
        add_number(out, size, 8);
        add_number(out, offset, 8);
        add(out, layout.extensible_data);
        add_number(out, 0x07064B50, 8);
        add_number(out, offset + size + layout.gap.size, 8);
        add_number(out, 1, 4);
    }
    uint64_t marker = layout.is_zip64 ? UINT32_MAX : 0;
    add_number(out, 0x06054B50, 4);
    add_number(out, layout.disk | marker, 4);
    add_number(out, count | marker, 2);
    add_number(out, count | marker, 2);
    add_number(out, size | marker, 4);
    add_number(out, offset | marker, 4);
    add_number(out, layout.comment.size, 2);
    add(out, layout.comment);
}

Bytes build_zip(const ZipItem *items, size_t count, ZipLayout layout)
{
    size_t room = layout.prefix.size + layout.gap.size + layout.extensible_data.size +
                  layout.comment.size + layout.trailer.size + 128;
    for (const ZipItem *item = items; item < items + count; item++)
        room += 160 + 2 * strlen(item->name) + packed_of(item).size + item->extra.size +
                item->local_extra.size;
    Bytes out = {scratch(room), 0};
    uint64_t *offsets = scratch(count * sizeof *offsets);
    uint64_t bias = (uint64_t)layout.offset_bias - layout.prefix.size;
    add(&out, layout.prefix);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = out.size + bias;
        add_entry(&out, &items[i]);
    }
    size_t start = out.size;
    for (size_t i = 0; i < count; i++)
        add_record(&out, &items[i], offsets[i], layout.is_zip64);
    size_t size = out.size - start;
    add(&out, layout.gap);
    add_end(&out, layout, count, start + bias, size);
    add(&out, layout.trailer);
    return out;
}

VfsStatus mount_zip(Vfs *vfs, Bytes zip)
{
    static struct {
        Vfs *vfs;
        VfsMount *mount;
    } last;
    if (last.vfs == vfs && last.mount)
        OK(vfs_unmount(vfs, last.mount));
    last.vfs = vfs;
    last.mount = NULL;
    (void)remove("a.zip");
    put_bytes("a.zip", zip.data, zip.size);
    return vfs_mount(vfs, "a.zip", NULL, &last.mount);
}

Bytes zipped_by(const char *command, Bytes content)
{
    put_bytes("file", content.data, content.size);
    SHELL(text("rm -f made.zip && %s made.zip file", command));
    return get_bytes("made.zip");
}

Bytes flipped(Bytes zip, size_t offset)
{
    Bytes copy = joined(zip, (Bytes){0});
    copy.data[offset] ^= 0x10;
    return copy;
}
