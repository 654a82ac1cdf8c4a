/* Keeps decoded bytes for as long as the archive is mounted: the first in memory, the rest in a
 * temporary file. Nothing is ever evicted, so nothing is decoded twice whatever the order of reads,
 * and the system's page cache picks what stays in memory.
 *
 * One thread appends at a time. Any thread may read bytes whose append it has learnt of. */
#ifndef VFS_ARCHIVE_STORE_H
#define VFS_ARCHIVE_STORE_H

#include "vfs_temporary.h"

/* What one archive may take. */
typedef struct Limits {
    uint64_t memory_bytes;
    uint64_t file_bytes;
    uint64_t dictionary_bytes;
    const char *folder;   /* or NULL */
    const char *instance; /* whose options these are, for messages */
    bool is_decrypted;    /* then no file is made */
} Limits;

typedef struct Store {
    uint64_t size; /* the appender may lower this, to drop what nobody has learnt of */

    const VfsHost *host;
    Limits limits;
    VfsLock *lock; /* for `chunks` and `spill` */
    uint8_t **chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    struct Spill *spill; /* the latest, or NULL */
} Store;

/* Call store_free whatever the result; it also takes a Store of zeroes. */
VfsStatus store_start(Store *store, const VfsHost *host, Limits limits);
void store_free(Store *store);
/* After a failure, only some of the bytes may have been added. */
VfsStatus store_append(Store *store, const void *bytes, size_t size);
VfsStatus store_read(const Store *store, uint64_t offset, void *buffer, size_t size);

#endif
