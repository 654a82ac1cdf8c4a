/* An archive's own bytes, for any thread to read in any order. */
#ifndef VFS_ARCHIVE_SOURCE_H
#define VFS_ARCHIVE_SOURCE_H

#include "store.h"

typedef enum Format {
    FORMAT_TAR,
    FORMAT_7Z,
    FORMAT_ISO,
    FORMAT_RAR
} Format;

#define TAR_BLOCK_BYTES 512
#define TAR_RECORD_BYTES (20 * TAR_BLOCK_BYTES) /* tar pads a file to a multiple of this */

typedef struct Source {
    const VfsHost *host;
    VfsHandle *container;
    const Limits *limits;
    Format format;
    uint64_t size;
} Source;

static inline bool is_zeroes(const uint8_t *bytes, size_t size)
{
    return size > 0 && bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static inline bool source_holds(const Source *source, uint64_t offset, uint64_t size)
{
    return offset <= source->size && size <= source->size - offset;
}

/* source.c. `limits` outlasts the source. */
VfsStatus source_open(Source *source, VfsHandle *container, const Limits *limits);
/* Fills the buffer or fails. */
VfsStatus source_read(const Source *source, uint64_t offset, void *buffer, size_t size);
/* Each records its failure and gives the status. */
VfsStatus source_truncated(const Source *source);
VfsStatus source_damaged(const Source *source, const char *how);
const char *source_noun(const Source *source); /* "tar archive" */

/* detect.c. The first two are the device's slots. */
VfsMatch detect_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes);
bool has_tar_checksum(const uint8_t *header);
VfsStatus detect_search(VfsHandle *container, VfsMatch *out);
VfsStatus detect_format(VfsHandle *container, Format *out);

#endif
