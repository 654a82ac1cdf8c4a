/* Doom's WAD and Quake's PAK. Both are a header, a table of records of one size, and stored bytes,
 * so they share the reading of those and differ in a Layout. */
#ifndef VFS_IDTECH_H
#define VFS_IDTECH_H

#include "vfs_archive.h"
#include "vfs_url.h"

#define HEADER_BYTES 12

typedef struct Header {
    const char *format_name;
    uint32_t table_offset;
    uint64_t table_bytes;
} Header;

typedef struct Layout {
    const char *noun; /* for messages */
    size_t record_bytes;
    /* False if the signature is not this format's. */
    bool (*take_header)(VfsReader *reader, Header *out);
    /* Fills in the files and the catalog from the stored records. */
    VfsStatus (*take_records)(VfsReader *reader, VfsArchiveTable *table);
} Layout;

extern const VfsArchiveFormat wad_format, quakepak_format, classic_format;

VfsMatch table_probe(const Layout *layout, const uint8_t *head, size_t head_bytes);
VfsStatus table_read(const Layout *layout, VfsArchive *archive, const VfsCursor *cursor);

#endif
