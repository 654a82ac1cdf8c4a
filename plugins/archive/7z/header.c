/* Finds a 7z's header, which is last in the file and most often compressed. */
#include "header.h"

#include <stdio.h>
#include <zlib.h>

#define MOST_HEADER_BYTES ((uint64_t)256 << 20)
#define LEAST_GROWTH_BYTES ((size_t)1 << 20)

static bool has_crc(const uint8_t *bytes, size_t size, uint32_t crc)
{
    return crc32_z(0, bytes, size) == crc;
}

/* Takes memory only as the bytes turn up. `out` starts empty, and is to be freed in any case. */
static VfsStatus load(Decoder *decoder, Checksum checksum, Header *out)
{
    const Source *source = decoder->pipeline->source;
    const VfsHost *host = source->host;
    if (decoder->left_bytes == 0)
        return header_malformed(source);
    if (decoder->left_bytes > MOST_HEADER_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT,
                        "the 7z archive's table of files is past the limit of %d MiB",
                        (int)(MOST_HEADER_BYTES >> 20));
    while (decoder->left_bytes > 0) {
        size_t part = vfs_part_size(decoder->left_bytes, 0, out->size + LEAST_GROWTH_BYTES);
        uint8_t *bytes = host->reallocate(host, out->bytes, out->size + part);
        if (!bytes)
            return VFS_ERROR_NO_MEMORY;
        out->bytes = bytes;
        VfsStatus status = decoder_read(decoder, bytes + out->size, part);
        if (status != VFS_OK)
            return status;
        out->size += part;
    }
    if (checksum.is_known && !has_crc(out->bytes, out->size, checksum.crc))
        return source_damaged(source, "its header fails its checksum");
    return VFS_OK;
}

static VfsStatus find_header(const Source *source, VfsExtent *extent, Checksum *checksum)
{
    uint8_t start[START_HEADER_BYTES];
    VfsStatus status = source_read(source, 0, start, sizeof start);
    if (status != VFS_OK)
        return status;
    VfsReader fields = vfs_reader(start, sizeof start);
    vfs_take_bytes(&fields, 6); /* the signature */
    unsigned major_version = vfs_take_u8(&fields);
    unsigned minor_version = vfs_take_u8(&fields);
    if (major_version != 0)
        return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                        "the 7z archive is of version %u.%u, which cannot be read", major_version,
                        minor_version);
    /* The writer leaves these zeroes until it is done. */
    if (is_zeroes(fields.next, fields.left))
        return source_truncated(source);
    uint32_t start_crc = vfs_take_u32(&fields);
    if (!has_crc(fields.next, fields.left, start_crc))
        return source_damaged(source, "its start fails its checksum");
    uint64_t offset = vfs_take_u64(&fields);
    *extent = (VfsExtent){START_HEADER_BYTES + offset, vfs_take_u64(&fields)};
    *checksum = (Checksum){vfs_take_u32(&fields), true};
    if (offset > source->size || !source_holds(source, extent->offset, extent->size))
        return vfs_fail(source->host, VFS_ERROR_DAMAGED,
                        "the 7z archive is truncated, or is the first part of a split one");
    return VFS_OK;
}

/* An empty archive has none. */
static VfsStatus load_stored(const Source *source, Header *out)
{
    VfsExtent extent = {0};
    Checksum checksum = {0};
    VfsStatus status = find_header(source, &extent, &checksum);
    if (status != VFS_OK || extent.size == 0)
        return status;
    Pipeline pipeline = {.source = source};
    Decoder *decoder = NULL;
    status = pipeline_add_stored(&pipeline, extent, &decoder);
    if (status == VFS_OK)
        status = load(decoder, checksum, out);
    pipeline_close(&pipeline);
    return status;
}

static VfsStatus load_block(const Source *source, Header header, const Block *block, Header *out)
{
    Pipeline pipeline = {.source = source};
    Decoder *decoder = NULL;
    VfsStatus status = block_open(header, block, &pipeline, &decoder);
    if (status == VFS_OK)
        status = load(decoder, block->checksum, out);
    pipeline_close(&pipeline);
    return status;
}

/* Replaces a header that only describes one block with what that block holds. */
static VfsStatus decode_header(const Source *source, Header *header)
{
    Unpacker unpacker;
    Header decoded = {0};
    VfsReader fields = header_from(*header, 1);
    VfsStatus status = unpack_start(&unpacker, source, NULL);
    if (status == VFS_OK)
        status = streams_read(&unpacker, *header, &fields);
    if (status == VFS_OK && unpacker.block_count != 1)
        status = header_malformed(source);
    if (status == VFS_OK)
        status = load_block(source, *header, unpacker.blocks, &decoded);
    unpack_free(&unpacker);
    source->host->release(source->host, header->bytes);
    *header = decoded;
    return status;
}

static VfsStatus open_block(void *context, const Block *block, Pipeline *pipeline, Decoder **out)
{
    const Contents *contents = context;
    Header header = {contents->block_table, contents->block_table_bytes};
    return block_open(header, block, pipeline, out);
}

/* Only the start of the header is needed again, and the names after it are most of its size. */
static VfsStatus read_blocks(Contents *contents, Header header, VfsReader *fields)
{
    VfsStatus status = streams_read(&contents->unpacker, header, fields);
    if (status != VFS_OK)
        return status;
    contents->block_table_bytes = header.size - fields->left;
    contents->block_table = vfs_allocate(contents->host, contents->block_table_bytes);
    if (!contents->block_table)
        return VFS_ERROR_NO_MEMORY;
    memcpy(contents->block_table, header.bytes, contents->block_table_bytes);
    contents->unpacker.open_block = open_block;
    contents->unpacker.context = contents;
    return VFS_OK;
}

static VfsStatus read_header(Contents *contents, Header header, const char *location)
{
    const Source *source = &contents->source;
    VfsReader fields = header_from(header, 0);
    if (take_number(&fields) != ID_HEADER)
        return header_malformed(source);
    uint64_t id = take_number(&fields);
    if (id == ID_ARCHIVE_PROPERTIES) {
        while (take_number(&fields) != ID_END)
            take_part(&fields, take_number(&fields));
        id = take_number(&fields);
    }
    if (id == ID_ADDITIONAL_STREAMS)
        return header_is_external(source);
    if (id == ID_MAIN_STREAMS) {
        VfsStatus status = read_blocks(contents, header, &fields);
        if (status != VFS_OK)
            return status;
        id = take_number(&fields);
    }
    if (id == ID_FILES)
        return files_read(contents, &fields, location);
    if (id != ID_END || fields.overrun || contents->unpacker.entry_count > 0)
        return header_malformed(source);
    return VFS_OK;
}

VfsStatus sevenzip_scan(Contents *contents, const char *location)
{
    (void)snprintf(contents->format_name, sizeof contents->format_name, "7-Zip");
    Header header = {0};
    VfsStatus status = load_stored(&contents->source, &header);
    if (status == VFS_OK && header.size > 0 && header.bytes[0] == ID_ENCODED_HEADER)
        status = decode_header(&contents->source, &header);
    if (status == VFS_OK && header.size > 0)
        status = read_header(contents, header, location);
    contents->host->release(contents->host, header.bytes);
    return status;
}
