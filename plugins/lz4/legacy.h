/* LZ4's legacy frames, which liblz4's frame API does not read: a magic number, then blocks that
 * each start with their size, until another magic number or the end. Each of those counts as a
 * member. */
#ifndef VFS_LZ4_LEGACY_H
#define VFS_LZ4_LEGACY_H

#include "vfs_stream_index.h"

#define LEGACY_MAGIC 0x184C2102U

typedef struct Legacy {
    const VfsHost *host;
    uint8_t *packed; /* then room for the decoded block; NULL until the file shows the magic */
    size_t wanted_bytes;
    size_t gathered_bytes;
    const uint8_t *raw; /* what is left to hand out; NULL until the block is decoded */
    size_t raw_bytes;
} Legacy;

/* VFS_ERROR_FORMAT if neither the magic number nor a block starts here. */
VfsStatus legacy_begin(Legacy *legacy, const uint8_t *head, size_t head_bytes);
VfsStatus legacy_step(Legacy *legacy, VfsStreamBuffers *buffers);

#endif
