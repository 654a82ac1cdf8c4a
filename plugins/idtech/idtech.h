/* Doom's WAD and Quake's PAK. Both are a header, a table of records of one size, and stored bytes,
 * so they share one device and differ in a Format. */
#ifndef VFS_IDTECH_H
#define VFS_IDTECH_H

#include "vfs_catalog.h"
#include "vfs_url.h"

#define HEADER_BYTES 12
#define MAPS_FOLDER "maps"

typedef struct Header {
    const char *format_name;
    uint32_t table_offset;
    uint64_t table_bytes;
} Header;

typedef struct Record {
    uint32_t offset;
    uint32_t size;
} Record;

typedef struct Table {
    Header header;
    uint64_t container_bytes;
    uint64_t version;
    Record *records;
    uint32_t record_count;
    uint32_t map_count;
    bool wants_markers; /* the files that keep a map apart from lower layers' maps */
    VfsCatalog catalog; /* its values number the records; a marker has none */
    VfsCatalog aliases; /* second paths, which open but are not listed; zeroes if there are none */
} Table;

typedef struct Format {
    const char *noun; /* for messages */
    size_t record_bytes;
    /* False if the signature is not this format's. */
    bool (*take_header)(VfsReader *reader, Header *out);
    /* Fills in the records and the catalog from the stored table. */
    VfsStatus (*take_records)(VfsReader *reader, Table *table);
} Format;

extern const Format wad_format, quakepak_format;

VfsStatus classic_add_device(VfsPlugin *plugin);

VfsMatch table_probe(const Format *format, const uint8_t *head, size_t head_bytes);
/* `out` starts as zeroes, but for `wants_markers`. Free it whatever the result. */
VfsStatus table_read(const Format *format, VfsHandle *container, Table *out);
void table_free(Table *table, const VfsHost *host);
/* The catalog that answers for a path. */
const VfsCatalog *table_catalog_of(const Table *table, const char *path);

static inline bool record_is_whole(const Table *table, Record record)
{
    return record.size == 0 || (uint64_t)record.offset + record.size <= table->container_bytes;
}

#endif
