/* Finds and reads the table of either format. */
#include "idtech.h"
#include "vfs_table.h"

#include <inttypes.h>

/* Four letters also start text, such as a tar whose first name is "PACKAGES". */
VfsMatch table_probe(const Format *format, const uint8_t *head, size_t head_bytes)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    Header header;
    if (!format->take_header(&reader, &header))
        return VFS_MATCH_NONE;
    bool is_likely = header.table_offset >= HEADER_BYTES && header.table_bytes > 0 &&
                     header.table_bytes % format->record_bytes == 0 &&
                     header.table_bytes / format->record_bytes <= VFS_CATALOG_MAX_ENTRIES;
    return is_likely ? VFS_MATCH_CERTAIN : VFS_MATCH_GUESS;
}

static VfsStatus read_header(const Format *format, VfsHandle *container, Header *out)
{
    const VfsHost *host = container->host;
    uint8_t bytes[HEADER_BYTES];
    size_t got = 0;
    VfsStatus status = host->read(container, 0, bytes, sizeof bytes, &got);
    if (status != VFS_OK)
        return status;
    VfsReader reader = vfs_reader(bytes, got);
    if (!format->take_header(&reader, out))
        return vfs_fail(host, VFS_ERROR_FORMAT, "it is not a %s", format->noun);
    if (reader.overrun)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "it is truncated inside its header");
    if (out->table_bytes % format->record_bytes != 0)
        return vfs_fail(host, VFS_ERROR_FORMAT,
                        "it is not a %s: its directory is not made of %zu-byte records",
                        format->noun, format->record_bytes);
    if (out->table_bytes > 0 && out->table_offset < HEADER_BYTES)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "its directory overlaps its header");
    return VFS_OK;
}

static VfsStatus read_records(const Format *format, VfsHandle *container, Table *table)
{
    const VfsHost *host = container->host;
    const Header *header = &table->header;
    size_t size = (size_t)header->table_bytes;
    uint8_t *bytes = vfs_allocate(host, size);
    table->records = vfs_allocate_zeroed(host, table->record_count, sizeof(Record));
    VfsStatus status = bytes && table->records
                           ? vfs_read_exactly(container, header->table_offset, bytes, size)
                           : VFS_ERROR_NO_MEMORY;
    VfsReader reader = vfs_reader(bytes, size);
    if (status == VFS_OK)
        status = format->take_records(&reader, table);
    host->release(host, bytes);
    return status;
}

VfsStatus table_read(const Format *format, VfsHandle *container, Table *out)
{
    const VfsHost *host = container->host;
    const Header *header = &out->header;
    VfsStatus status = read_header(format, container, &out->header);
    if (status == VFS_OK)
        status = host->size(container, &out->container_bytes);
    if (status != VFS_OK)
        return status;
    uint64_t count = header->table_bytes / format->record_bytes;
    uint64_t table_end = header->table_offset + header->table_bytes;
    if (count > 0 && table_end > out->container_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "it is truncated: it has %" PRIu64
                        " bytes, and its directory ends at %" PRIu64,
                        out->container_bytes, table_end);
    if (count > VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(host);
    out->record_count = (uint32_t)count;
    /* Nothing in the file identifies its content, so each mount is a version of its own. */
    out->version = vfs_new_seed(host, out);
    status = vfs_catalog_start(&out->catalog, host, out->record_count);
    return status == VFS_OK && count > 0 ? read_records(format, container, out) : status;
}

void table_free(Table *table, const VfsHost *host)
{
    vfs_catalog_free(&table->aliases);
    vfs_catalog_free(&table->catalog);
    host->release(host, table->records);
}

const VfsCatalog *table_catalog_of(const Table *table, const char *path)
{
    return table->map_count > 0 && !vfs_catalog_find(&table->catalog, path) ? &table->aliases
                                                                            : &table->catalog;
}
