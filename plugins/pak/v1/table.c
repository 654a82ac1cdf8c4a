#include "table.h"

#include "vfs_catalog.h"

#include <inttypes.h>

#define SAMPLED_RECORDS 16
#define RECORDS_PER_READ 16384

_Static_assert(sizeof(V1Record) == V1_RECORD_BYTES, "records are decoded in place");

typedef struct Header {
    uint32_t version;
    uint32_t flags;
    uint32_t count;
} Header;

void v1_hash_path(const char *path, size_t path_bytes, uint8_t out[MD5_BYTES])
{
    uint8_t name[VFS_MAX_PATH_BYTES];
    size_t used = 0;
    for (size_t i = 0; i < path_bytes; i++) {
        uint8_t byte = (uint8_t)path[i];
        if (byte < 0x80)
            name[used++] = byte == '/' ? '\\' : byte;
        if (byte >= 0xC0)
            name[used++] = '?';
        if (byte >= 0xF0) /* two units in UTF-16 */
            name[used++] = '?';
    }
    md5(used ? name : (const uint8_t *)"", used, out);
}

static Header take_header(VfsReader *reader)
{
    Header header;
    header.version = vfs_take_u32(reader);
    header.flags = vfs_take_u32(reader);
    header.count = vfs_take_u32(reader);
    return header;
}

static PakV1File take_record(VfsReader *reader)
{
    PakV1File file;
    vfs_take_bytes(reader, MD5_BYTES);
    file.offset = vfs_take_u32(reader);
    file.size = vfs_take_u32(reader);
    return file;
}

static bool is_possible(PakV1File file, uint32_t record_count)
{
    return file.offset >= v1_data_offset(record_count) && file.offset <= INT32_MAX &&
           file.size <= INT32_MAX;
}

/* Half of the first records have to make sense. Whether they lie within the file is left to
 * mounting, which can say that it was cut. */
static bool makes_sense(VfsReader reader)
{
    Header header = take_header(&reader);
    if (reader.overrun || header.version != V1_VERSION ||
        v1_data_offset(header.count) > INT32_MAX || (header.count == 0 && reader.left > 0))
        return false;
    size_t sampled = vfs_part_size(header.count, 0, reader.left / V1_RECORD_BYTES);
    size_t possible = 0;
    for (size_t i = 0; i < sampled; i++)
        possible += is_possible(take_record(&reader), header.count);
    return header.flags == 0 ? 2 * possible >= sampled : possible == sampled && sampled > 0;
}

VfsStatus v1_recognise(VfsHandle *container, bool *out)
{
    uint8_t head[V1_HEADER_BYTES + SAMPLED_RECORDS * V1_RECORD_BYTES];
    size_t head_bytes = 0;
    VfsStatus status = container->host->read(container, 0, head, sizeof head, &head_bytes);
    *out = status == VFS_OK && makes_sense(vfs_reader(head, head_bytes));
    return status;
}

static VfsStatus read_header(V1Table *table, VfsHandle *container, uint32_t *count)
{
    const VfsHost *host = container->host;
    uint8_t bytes[V1_HEADER_BYTES];
    VfsStatus status = host->size(container, &table->pak_bytes);
    if (status != VFS_OK ||
        (status = vfs_read_exactly(container, 0, bytes, sizeof bytes)) != VFS_OK)
        return status;
    VfsReader reader = vfs_reader(bytes, sizeof bytes);
    Header header = take_header(&reader);
    *count = header.count;
    if (header.flags != 0)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "the version 1 pak has the unknown flags 0x%" PRIx32 ", or is damaged",
                        header.flags);
    if (v1_data_offset(header.count) > table->pak_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the version 1 pak is truncated inside its table of %" PRIu32 " entries",
                        header.count);
    return header.count > VFS_CATALOG_MAX_ENTRIES ? vfs_catalog_too_many(host) : VFS_OK;
}

static VfsStatus decode_next(V1Table *table, const VfsHost *host, uint32_t count)
{
    V1Record *record = &table->records[table->count++];
    VfsReader reader = vfs_reader(record, V1_RECORD_BYTES);
    record->file = take_record(&reader);
    uint64_t end = (uint64_t)record->file.offset + record->file.size;
    if (!is_possible(record->file, count))
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the version 1 pak's table is damaged: entry %" PRIu32
                        " has an impossible offset or length",
                        table->count);
    if (end > table->pak_bytes)
        return vfs_fail(host, VFS_ERROR_DAMAGED,
                        "the version 1 pak is truncated, or its table is damaged: it has %" PRIu64
                        " bytes, and entry %" PRIu32 " ends at %" PRIu64,
                        table->pak_bytes, table->count, end);
    return VFS_OK;
}

/* In parts, so that a wrong count fails before it costs much memory. */
VfsStatus v1_table_read(V1Table *table, VfsHandle *container)
{
    const VfsHost *host = container->host;
    uint32_t count = 0;
    size_t capacity = 0;
    VfsStatus status = read_header(table, container, &count);
    while (status == VFS_OK && table->count < count) {
        size_t part = vfs_part_size(count, table->count, RECORDS_PER_READ);
        if (!VFS_RESERVE(host, table->records, capacity, table->count + part))
            return VFS_ERROR_NO_MEMORY;
        status = vfs_read_exactly(container, v1_data_offset(table->count),
                                  table->records + table->count, part * V1_RECORD_BYTES);
        for (size_t i = 0; i < part && status == VFS_OK; i++)
            status = decode_next(table, host, count);
    }
    return status;
}

void v1_table_free(V1Table *table, const VfsHost *host)
{
    host->release(host, table->records);
    vfs_table_free(&table->index, host);
}

VfsStatus v1_index_start(V1Table *table, const VfsHost *host)
{
    table->seed = vfs_new_seed(host, table);
    return vfs_table_reset(&table->index, host, table->count) ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* A pak can hold any bytes as its hashes, so they are hashed again. */
static uint64_t rehash(const V1Table *table, const uint8_t hash[MD5_BYTES])
{
    return vfs_hash_bytes(table->seed, hash, MD5_BYTES);
}

static uint32_t find_record(const V1Table *table, const uint8_t hash[MD5_BYTES])
{
    VfsTableSearch search = vfs_table_search(rehash(table, hash));
    for (;;) {
        uint32_t number = vfs_table_next(&table->index, &search);
        if (number == 0)
            return V1_NO_RECORD;
        if (memcmp(table->records[number - 1].hash, hash, MD5_BYTES) == 0)
            return number - 1;
    }
}

uint32_t v1_index_add(V1Table *table, uint32_t number)
{
    const uint8_t *hash = table->records[number].hash;
    uint32_t first = find_record(table, hash);
    if (first != V1_NO_RECORD)
        return first;
    vfs_table_add(&table->index, rehash(table, hash), number + 1);
    return number;
}

uint32_t v1_index_find(const V1Table *table, const char *path, size_t path_bytes)
{
    uint8_t hash[MD5_BYTES];
    v1_hash_path(path, path_bytes, hash);
    return find_record(table, hash);
}
