/* The header and table of a version 1 pak, and how a name becomes a hash. */
#ifndef VFS_PAK_V1_TABLE_H
#define VFS_PAK_V1_TABLE_H

#include "md5.h"
#include "v1.h"
#include "vfs_table.h"

#define V1_VERSION 1
#define V1_HEADER_BYTES 12
#define V1_RECORD_BYTES 24
#define V1_LIST_NAME "__names.txt"
#define V1_MAX_LIST_BYTES ((size_t)256 << 20)
#define V1_NO_RECORD UINT32_MAX

typedef struct V1Record {
    uint8_t hash[MD5_BYTES];
    PakV1File file;
} V1Record;

typedef struct V1Table {
    V1Record *records;
    uint32_t count;
    uint64_t pak_bytes;
    VfsTable index; /* finds the first record with each hash */
    uint64_t seed;
} V1Table;

static inline uint64_t v1_data_offset(uint64_t record_count)
{
    return V1_HEADER_BYTES + record_count * V1_RECORD_BYTES;
}

/* `path` is normalised UTF-8, shorter than VFS_MAX_PATH_BYTES. */
void v1_hash_path(const char *path, size_t path_bytes, uint8_t out[MD5_BYTES]);

/* Reads the records, and checks that each lies within the pak's data. */
VfsStatus v1_table_read(V1Table *table, VfsHandle *container);
void v1_table_free(V1Table *table, const VfsHost *host);

/* Makes an empty index with room for `count` records. */
VfsStatus v1_index_start(V1Table *table, const VfsHost *host);
/* Returns `number`, or else that of the record which already has its hash. */
uint32_t v1_index_add(V1Table *table, uint32_t number);
/* The first record with this path's hash, or V1_NO_RECORD. */
uint32_t v1_index_find(const V1Table *table, const char *path, size_t path_bytes);

#endif
