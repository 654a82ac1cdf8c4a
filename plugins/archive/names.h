/* Turns the names in archives into UTF-8. */
#ifndef VFS_ARCHIVE_NAMES_H
#define VFS_ARCHIVE_NAMES_H

#include "vfs_catalog.h"
#include "vfs_name_doubts.h"

/* How the names of one archive are read. Set `host` and `encoding`; the rest starts as zeroes. */
typedef struct Naming {
    const VfsHost *host;
    const VfsEncoding *encoding; /* NULL if none is set */
    bool prefers_encoding;       /* even for a name that passes for UTF-8 */
    bool has_ambiguous_name;
    VfsNameDoubts doubts;
    VfsCatalog spellings;  /* for paths that were not stored as UTF-8, a hash of what was */
    size_t replaced_count; /* these two are the catalog's, as last seen */
    size_t hidden_count;
} Naming;

typedef struct Name {
    const char *stored;
    const char *text; /* in UTF-8: `stored` itself, or `buffer` */
    VfsNameReading reading;
    bool is_ambiguous; /* it is UTF-8, and fits the encoding too */
    char buffer[2 * VFS_MAX_PATH_BYTES];
} Name;

/* NULL gives "". What is neither UTF-8 nor in the encoding is taken as Latin-1, in which any bytes
 * are a name. One that is too long for a path stays so, for the catalog to refuse. */
void name_read(const Naming *naming, const char *stored, Name *out);
/* After each path that went into the catalog: notes what is doubtful about it. */
VfsStatus name_examine(Naming *naming, const Name *name, const VfsCatalog *catalog);
void naming_free(Naming *naming);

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
