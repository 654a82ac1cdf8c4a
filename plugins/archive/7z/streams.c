/* The part of a 7z's header that says where its blocks are, and how they divide into entries.
 *
 * It is a set of columns, each with a value for every block or entry. A first pass finds and checks
 * the columns. A second reads them side by side, so none needs a copy. */
#include "header.h"

typedef struct Checksums {
    Bits presence;
    VfsReader values;
} Checksums;

typedef struct Columns {
    const Source *source;
    Header header;
    uint64_t packed_offset; /* of the next packed stream in the source */
    uint64_t packed_count;
    VfsReader packed_sizes;

    uint64_t block_count;
    VfsReader coders;
    VfsReader coder_sizes;
    Checksums block_checksums;

    /* Without these, each block is one entry. */
    bool has_entry_counts;
    VfsReader entry_counts;
    VfsReader entry_sizes;     /* of all but the last in each block */
    Checksums entry_checksums; /* of all that are not alone in a block that has one */
} Columns;

/* ---- Finding the columns ---- */

static VfsReader take_numbers(VfsReader *fields, uint64_t count)
{
    VfsReader start = *fields;
    for (uint64_t i = 0; i < count && !fields->overrun; i++)
        take_number(fields);
    return start;
}

static Checksums take_checksums(VfsReader *fields, uint64_t count)
{
    Bits presence = take_presence(fields, count);
    Bits counted = presence;
    uint64_t present_count = 0;
    for (uint64_t i = 0; i < count; i++)
        present_count += take_bit(&counted);
    return (Checksums){presence, take_part(fields, 4 * present_count)};
}

static Checksum next_checksum(Checksums *checksums)
{
    if (!take_bit(&checksums->presence))
        return (Checksum){0};
    return (Checksum){vfs_take_u32(&checksums->values), true};
}

static uint64_t next_entry_count(Columns *columns)
{
    return columns->has_entry_counts ? take_number(&columns->entry_counts) : 1;
}

static VfsStatus expect_end(const Columns *columns, const VfsReader *fields, uint64_t id)
{
    return id == ID_END && !fields->overrun ? VFS_OK : header_malformed(columns->source);
}

static VfsStatus find_packed_streams(Columns *columns, VfsReader *fields)
{
    uint64_t offset = take_number(fields);
    columns->packed_offset = START_HEADER_BYTES + offset;
    columns->packed_count = take_number(fields);
    if (offset > columns->source->size || columns->packed_count > fields->left ||
        take_number(fields) != ID_SIZES)
        return header_malformed(columns->source);
    columns->packed_sizes = take_numbers(fields, columns->packed_count);
    uint64_t id = take_number(fields);
    if (id == ID_CHECKSUMS) {
        take_checksums(fields, columns->packed_count);
        id = take_number(fields);
    }
    return expect_end(columns, fields, id);
}

static VfsStatus find_blocks(Columns *columns, VfsReader *fields)
{
    const Source *source = columns->source;
    if (take_number(fields) != ID_CODERS)
        return header_malformed(source);
    columns->block_count = take_number(fields);
    if (columns->block_count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(source->host);
    if (vfs_take_u8(fields) != 0)
        return header_is_external(source);
    columns->coders = *fields;
    uint64_t coder_count = 0;
    uint64_t packed_count = 0;
    for (uint64_t i = 0; i < columns->block_count; i++) {
        BlockShape shape;
        VfsStatus status = block_measure(source, fields, &shape);
        if (status != VFS_OK)
            return status;
        coder_count += shape.coder_count;
        packed_count += shape.packed_count;
    }
    if (packed_count > columns->packed_count || take_number(fields) != ID_CODER_SIZES)
        return header_malformed(source);
    columns->coder_sizes = take_numbers(fields, coder_count);
    uint64_t id = take_number(fields);
    if (id == ID_CHECKSUMS) {
        columns->block_checksums = take_checksums(fields, columns->block_count);
        id = take_number(fields);
    }
    return expect_end(columns, fields, id);
}

/* How many values the entries' sizes and checksums have. `columns` is a copy, to read ahead in. */
static VfsStatus count_values(Columns columns, uint64_t *size_count, uint64_t *checksum_count)
{
    uint64_t total = 0;
    for (uint64_t i = 0; i < columns.block_count; i++) {
        uint64_t count = next_entry_count(&columns);
        if (count > VFS_CATALOG_MAX_ENTRIES - total)
            return vfs_catalog_too_many(columns.source->host);
        total += count;
        if (count > 0)
            *size_count += count - 1;
        bool has_block_checksum = next_checksum(&columns.block_checksums).is_known;
        if (count != 1 || !has_block_checksum)
            *checksum_count += count;
    }
    return VFS_OK;
}

static VfsStatus find_entries(Columns *columns, VfsReader *fields)
{
    uint64_t id = take_number(fields);
    if (id == ID_SUBSTREAM_COUNTS) {
        columns->has_entry_counts = true;
        columns->entry_counts = take_numbers(fields, columns->block_count);
        id = take_number(fields);
    }
    uint64_t size_count = 0;
    uint64_t checksum_count = 0;
    VfsStatus status = count_values(*columns, &size_count, &checksum_count);
    if (status != VFS_OK)
        return status;
    if (id == ID_SIZES) {
        columns->entry_sizes = take_numbers(fields, size_count);
        id = take_number(fields);
    } else if (size_count > 0) {
        return header_malformed(columns->source);
    }
    if (id == ID_CHECKSUMS) {
        columns->entry_checksums = take_checksums(fields, checksum_count);
        id = take_number(fields);
    }
    return expect_end(columns, fields, id);
}

static VfsStatus find_columns(Columns *columns, VfsReader *fields)
{
    /* Each may be left out. */
    static const struct {
        PropertyId id;
        VfsStatus (*find)(Columns *columns, VfsReader *fields);
    } parts[] = {{ID_PACKED_STREAMS, find_packed_streams},
                 {ID_BLOCKS, find_blocks},
                 {ID_SUBSTREAMS, find_entries}};
    uint64_t id = take_number(fields);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (id != parts[i].id)
            continue;
        VfsStatus status = parts[i].find(columns, fields);
        if (status != VFS_OK)
            return status;
        id = take_number(fields);
    }
    return expect_end(columns, fields, id);
}

/* ---- Reading across them ---- */

static VfsStatus next_block(Columns *columns, Block *out)
{
    size_t header_bytes = columns->header.size;
    *out = (Block){.source_offset = columns->packed_offset,
                   .checksum = next_checksum(&columns->block_checksums),
                   .coders_at = header_bytes - columns->coders.left,
                   .sizes_at = header_bytes - columns->coder_sizes.left,
                   .packed_sizes_at = header_bytes - columns->packed_sizes.left};
    BlockShape shape;
    VfsStatus status = block_measure(columns->source, &columns->coders, &shape);
    if (status != VFS_OK)
        return status;
    for (size_t i = 0; i < shape.coder_count; i++) {
        uint64_t size = take_number(&columns->coder_sizes);
        if (i == shape.last_coder)
            out->size = size;
    }
    for (size_t i = 0; i < shape.packed_count; i++) {
        uint64_t size = take_number(&columns->packed_sizes);
        if (!source_holds(columns->source, columns->packed_offset, size))
            return source_truncated(columns->source);
        columns->packed_offset += size;
    }
    return VFS_OK;
}

static VfsStatus add_entries(Unpacker *unpacker, Columns *columns, const Block *block)
{
    uint64_t count = next_entry_count(columns);
    if (count == 1 && block->checksum.is_known)
        return unpack_add_entry(unpacker, block->size, block->checksum);
    uint64_t left_bytes = block->size;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t size = i + 1 < count ? take_number(&columns->entry_sizes) : left_bytes;
        if (size > left_bytes)
            return header_malformed(columns->source);
        left_bytes -= size;
        VfsStatus status =
            unpack_add_entry(unpacker, size, next_checksum(&columns->entry_checksums));
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus streams_read(Unpacker *unpacker, Header header, VfsReader *fields)
{
    Columns columns = {.source = unpacker->source, .header = header};
    VfsStatus status = find_columns(&columns, fields);
    for (uint64_t i = 0; status == VFS_OK && i < columns.block_count; i++) {
        Block block;
        status = next_block(&columns, &block);
        if (status == VFS_OK)
            status = unpack_add_block(unpacker, &block);
        if (status == VFS_OK)
            status = add_entries(unpacker, &columns, &block);
    }
    return status;
}
