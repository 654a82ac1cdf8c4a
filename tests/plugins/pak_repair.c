#include "pak_repair.h"

#include <xxhash.h>

#define LONGEST_VARINT_BYTES 10

/* The first place that starts with `magic` and has `size` bytes before `end`, or NULL. */
static uint8_t *find(uint8_t *at, const uint8_t *end, const char *magic, size_t size)
{
    for (; (size_t)(end - at) >= size; at++)
        if (*at == (uint8_t)magic[0] && memcmp(at, magic, strlen(magic)) == 0)
            return at;
    return NULL;
}

static void seal(uint8_t *bytes, size_t covered_bytes, uint64_t seed)
{
    vfs_put_number(bytes + covered_bytes, XXH3_64bits_withSeed(bytes, covered_bytes, seed), 8);
}

static uint64_t first_page_seed(const uint8_t *trailer)
{
    return number_at(trailer + AT_INDEX_HASH) + number_at(trailer + AT_INDEX_OFFSET);
}

/* ---- Version 2 ---- */

static void repair_v2_block(Bytes data, uint8_t *record)
{
    uint64_t offset = number_at(record);
    uint32_t size = (uint32_t)number_at(record + 16);
    if (offset <= data.size && size <= data.size - offset)
        vfs_put_number(record + 8, XXH3_64bits(data.data + offset, size), 8);
}

/* `pak` ends where `trailer` starts. */
static void repair_v2_index(Bytes pak, const uint8_t *trailer)
{
    uint64_t offset = number_at(trailer + AT_INDEX_OFFSET);
    uint64_t blocks_left = number_at(trailer + AT_BLOCK_COUNT);
    uint64_t bytes_left = number_at(trailer + AT_INDEX_BYTES);
    uint64_t seed = first_page_seed(trailer);
    while (bytes_left > 0 && offset >= HEADER_BYTES && offset < pak.size) {
        size_t size = bytes_left < PAGE_BYTES ? (size_t)bytes_left : PAGE_BYTES;
        if (size + CHECKSUM_BYTES > pak.size - offset)
            return;
        uint8_t *page = pak.data + offset;
        for (size_t at = 0; blocks_left > 0 && at + BLOCK_RECORD_BYTES <= size;
             at += BLOCK_RECORD_BYTES, blocks_left--)
            repair_v2_block(pak, page + at);
        seal(page, size, seed++);
        bytes_left -= size;
        offset += size + CHECKSUM_BYTES;
    }
}

/* ---- Version 3 ---- */

static void repair_block(const PakLayout *layout, Block block)
{
    Bytes stored = stored_bytes_of(layout, block);
    if (!stored.data)
        return;
    uint64_t checksum = XXH3_64bits(stored.data, stored.size);
    if (block.stored_checksum)
        vfs_put_number(block.stored_checksum, checksum, 4);
    if (block.codec == 0 && block.layout == LAYOUT_PLAIN)
        vfs_put_number(block.content_checksum, checksum, 8);
}

/* From the last file back, since a file's block records end where the next file's start. */
static void repair_files(const PakLayout *layout)
{
    const uint8_t *end = layout->index.data + layout->index.size;
    for (size_t record = layout->files.count; record-- > 0;) {
        Block block;
        if (find_block(layout, record, 0, &block))
            repair_block(layout, block);
        for (uint64_t i = 1; find_block(layout, record, i, &block) && block.content_checksum < end;
             i++)
            repair_block(layout, block);
        if (find_block(layout, record, 1, &block) && block.content_checksum < end)
            end = block.content_checksum;
    }
}

static void repair_segments(const PakLayout *layout)
{
    Block whole = block_of_record(layout->blocks.first, 0);
    whole.stored_bytes = (size_t)number_at(layout->trailer + AT_LIST_BYTES);
    Bytes bytes = stored_bytes_of(layout, whole);
    if (whole.codec != 0 || !bytes.data)
        return;
    PatchList list;
    (void)parse_list(bytes, layout->has_names, &list);
    for (size_t i = 0; i < list.segment_count; i++)
        repair_block(layout, list.segments[i].block);
}

static void repair_index(Bytes pak)
{
    PakLayout layout;
    if (!find_layout(pak, &layout))
        return;
    repair_files(&layout);
    if (layout.is_patch && layout.blocks.count > 0)
        repair_segments(&layout);
    for (size_t i = 0; layout.is_patch && i < layout.blocks.count; i++)
        repair_block(&layout, block_of_record(layout.blocks.first + i * BLOCK_RECORD_BYTES, 0));

    Bytes index = layout.index;
    uint8_t *checksum = index.data + index.size;
    uint64_t seed = first_page_seed(layout.trailer);
    for (size_t at = 0; at < index.size; at += PAGE_BYTES) {
        size_t size = index.size - at < PAGE_BYTES ? index.size - at : PAGE_BYTES;
        checksum = vfs_put_number(checksum, XXH3_64bits_withSeed(index.data + at, size, seed++), 8);
    }
}

void repair_pak(Bytes file)
{
    const uint8_t *end = file.data + file.size;
    uint8_t *header = find(file.data, end, "VFSPAK\r\n", HEADER_BYTES);
    if (!header)
        return;
    seal(header, HEADER_BYTES - CHECKSUM_BYTES, 0);
    const char *codecs = (const char *)header + AT_CODECS;
    uint64_t codecs_checksum = XXH3_64bits(codecs, strnlen(codecs, HEADER_BYTES - AT_CODECS));
    for (uint8_t *trailer = header + HEADER_BYTES;
         (trailer = find(trailer, end, "VFSPAKND", TRAILER_BYTES)) != NULL;
         trailer += TRAILER_BYTES) {
        size_t trailer_offset = (size_t)(trailer - header);
        if (header[AT_VERSION] == 2)
            repair_v2_index((Bytes){header, trailer_offset}, trailer);
        else
            repair_index((Bytes){header, trailer_offset + TRAILER_BYTES});
        vfs_put_number(trailer + AT_CODECS_CHECKSUM, codecs_checksum, 8);
        seal(trailer, TRAILER_BYTES - CHECKSUM_BYTES, 0);
    }
}

/* ---- Other lists ---- */

Bytes segments_of(Bytes patch)
{
    uint64_t end = block_of_record(layout_of(patch).blocks.first, 0).offset;
    return (Bytes){patch.data + HEADER_BYTES, (size_t)end - HEADER_BYTES};
}

Bytes with_list(Bytes patch, Bytes segments, Bytes list)
{
    PakLayout old = layout_of(patch);
    size_t list_offset = HEADER_BYTES + segments.size;
    size_t cells_bytes = (size_t)(old.blocks.first - old.index.data);
    size_t block_count = (size_t)padded(list.size, old.block_bytes) / old.block_bytes;
    size_t index_offset = list_offset + list.size;
    size_t index_bytes = cells_bytes + block_count * BLOCK_RECORD_BYTES;
    CHECK(index_bytes <= PAGE_BYTES);
    size_t size = index_offset + index_bytes + CHECKSUM_BYTES + TRAILER_BYTES;
    Bytes forged = {memcpy(scratch(size), patch.data, HEADER_BYTES), size};
    if (segments.size > 0)
        memcpy(forged.data + HEADER_BYTES, segments.data, segments.size);
    memcpy(forged.data + list_offset, list.data, list.size);
    memcpy(forged.data + index_offset, old.index.data, cells_bytes);

    uint8_t *record = forged.data + index_offset + cells_bytes;
    for (size_t at = 0; at < list.size; at += old.block_bytes, record += BLOCK_RECORD_BYTES) {
        size_t left = list.size - at;
        vfs_put_number(record, list_offset + at, 6);
        vfs_put_number(record + 8, left < old.block_bytes ? left : old.block_bytes, 4);
    }
    uint8_t *trailer = memcpy(forged.data + size - TRAILER_BYTES, old.trailer, TRAILER_BYTES);
    vfs_put_number(trailer + AT_PAK_BYTES, size, 8);
    vfs_put_number(trailer + AT_INDEX_OFFSET, index_offset, 8);
    vfs_put_number(trailer + AT_BLOCK_COUNT, block_count, 8);
    vfs_put_number(trailer + AT_INDEX_BYTES, index_bytes, 8);
    vfs_put_number(trailer + AT_LIST_BYTES, list.size, 8);
    repair_pak(forged);
    return forged;
}

Bytes varints(const uint64_t *numbers, size_t count)
{
    Bytes out = {scratch(count * LONGEST_VARINT_BYTES), 0};
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = numbers[i];
        for (; rest >= 0x80; rest >>= 7)
            out.data[out.size++] = (uint8_t)(rest | 0x80);
        out.data[out.size++] = (uint8_t)rest;
    }
    return out;
}

Bytes joined_parts(const PatchList *list)
{
    Bytes out = {scratch(0), 0};
    for (ListPart i = 0; i < PART_COUNT; i++) {
        Bytes bytes = list->parts[i];
        out = spliced(out, out.size, 0, VARINTS(bytes.size));
        if (bytes.size > 0)
            out = spliced(out, out.size, 0, bytes);
    }
    return out;
}
