/* Finds and reads the table of either format. */
#include "idtech.h"

#include <inttypes.h>

/* Four letters also start text, such as a tar whose first name is "PACKAGES". */
VfsMatch table_probe(const Layout *layout, const uint8_t *head, size_t head_bytes)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    Header header;
    if (!layout->take_header(&reader, &header))
        return VFS_MATCH_NONE;
    bool is_likely = header.table_offset >= HEADER_BYTES && header.table_bytes > 0 &&
                     header.table_bytes % layout->record_bytes == 0 &&
                     header.table_bytes / layout->record_bytes <= VFS_CATALOG_MAX_ENTRIES;
    return is_likely ? VFS_MATCH_CERTAIN : VFS_MATCH_GUESS;
}

static VfsStatus read_header(const Layout *layout, VfsHandle *container, Header *out)
{
    const VfsHost *host = container->host;
    uint8_t bytes[HEADER_BYTES];
    size_t got = 0;
    VfsStatus status = host->read(container, 0, bytes, sizeof bytes, &got);
    if (status != VFS_OK)
        return status;
    VfsReader reader = vfs_reader(bytes, got);
    if (!layout->take_header(&reader, out))
        return vfs_fail(host, VFS_ERROR_FORMAT, "it is not a %s", layout->noun);
    if (reader.overrun)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "it is truncated inside its header");
    if (out->table_bytes % layout->record_bytes != 0)
        return vfs_fail(host, VFS_ERROR_FORMAT,
                        "it is not a %s: its directory is not made of %zu-byte records",
                        layout->noun, layout->record_bytes);
    if (out->table_bytes > 0 && out->table_offset < HEADER_BYTES)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "its directory overlaps its header");
    return VFS_OK;
}

/* In one read, since the container may be on a server. */
static VfsStatus read_records(const Layout *layout, VfsHandle *container, const Header *header,
                              VfsArchiveTable *table)
{
    size_t size = (size_t)header->table_bytes;
    uint8_t *bytes = vfs_allocate(container->host, size);
    if (!bytes)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = vfs_read_exactly(container, header->table_offset, bytes, size);
    VfsReader reader = vfs_reader(bytes, size);
    if (status == VFS_OK)
        status = layout->take_records(&reader, table);
    container->host->release(container->host, bytes);
    return status;
}

VfsStatus table_read(const Layout *layout, VfsArchive *archive, const VfsCursor *cursor)
{
    Header header = {0};
    VfsStatus status = read_header(layout, cursor->file, &header);
    if (status != VFS_OK)
        return status;
    vfs_archive_name_format(archive, header.format_name);
    uint64_t count = header.table_bytes / layout->record_bytes;
    uint64_t table_end = header.table_offset + header.table_bytes;
    if (count == 0)
        return VFS_OK;
    if (table_end > cursor->size)
        return vfs_fail(cursor->host, VFS_ERROR_DAMAGED,
                        "it is truncated: it has %" PRIu64
                        " bytes, and its directory ends at %" PRIu64,
                        cursor->size, table_end);
    if (count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(cursor->host);
    VfsArchiveTable *table = NULL;
    status = vfs_archive_start_table(archive, (size_t)count, &table);
    return status == VFS_OK ? read_records(layout, cursor->file, &header, table) : status;
}
