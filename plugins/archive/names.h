/* Turns the names in archives into UTF-8. */
#ifndef VFS_ARCHIVE_NAMES_H
#define VFS_ARCHIVE_NAMES_H

#include "vfs_plugin.h"

#define LATIN1_BUFFER_BYTES (2 * VFS_MAX_PATH_BYTES)

/* Gives the name itself if it is UTF-8, and "" for NULL. Any other is taken as Latin-1, in which
 * any bytes are a name and no two are the same, and is put in `buffer`. One that is too long stays
 * as it is, for the catalog to refuse. */
const char *name_from_bytes(const VfsHost *host, const char *name, char *buffer);

typedef enum ByteOrder {
    LOW_BYTE_FIRST,
    HIGH_BYTE_FIRST
} ByteOrder;

/* Too many for a path, even without a slash at its end. */
#define MOST_NAME_POINTS (VFS_MAX_PATH_BYTES + 1)

/* Holds code points, and then their UTF-8. */
typedef struct Utf16Buffer {
    int32_t points[MOST_NAME_POINTS + 1];
} Utf16Buffer;

/* Gives the name composed (NFC), in `buffer`. One that is too long for a path is cut, but stays too
 * long. */
const char *name_from_utf16(const uint8_t *bytes, size_t unit_count, ByteOrder order,
                            Utf16Buffer *buffer);

#endif
