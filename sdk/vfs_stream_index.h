/* An index for the filter of vfs_stream.h. With one, a file's size is known at once, a read decodes
 * only its own blocks, and several threads decode. A file that has none is decoded in order.
 *
 * If the format has members that decode to nothing, describe those in a VfsStreamCarrier. If it has
 * an index of its own, write a VfsStreamIndexing. */
#ifndef VFS_STREAM_INDEX_H
#define VFS_STREAM_INDEX_H

#include "vfs_stream.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- An index that the filter makes ---- */

/* A member has at least this many bytes, and its checksum lies within this many of its end. */
#define VFS_STREAM_ENDING_BYTES 8

/* Members that decode to nothing, in which the index travels past the format's other readers. */
typedef struct VfsStreamCarrier {
    /* Two such members that no other writer would make. The opening has 16 to 64 bytes, and
     * promises a closing, so that a cut between two members shows. */
    VfsStreamMarker opening;
    VfsStreamMarker closing;
    /* A payload has up to 16 KiB. The closing, a wrapped payload of 4 bytes and one of 16 may take
     * 1,024 bytes together. `unwrap` may be given any bytes. */
    size_t (*wrapped_bytes)(size_t payload_bytes);
    void (*wrap)(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped);
    void (*unwrap)(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload);
} VfsStreamCarrier;

/* The parts of a carrier for the skippable frames that zstd and lz4 both define. */
#define VFS_SKIPPABLE_CLOSING "\x5D\x2A\x4D\x18\x04\0\0\0VFS)"
size_t vfs_skippable_wrapped_bytes(size_t payload_bytes);
void vfs_skippable_wrap(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped);
void vfs_skippable_unwrap(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload);
bool vfs_skippable_starts(const uint8_t *head, size_t head_bytes);
/* Probes for a frame with either magic number, behind any skippable ones. */
VfsMatch vfs_skippable_probe(const uint8_t *head, size_t head_bytes, uint32_t magic,
                             uint32_t other_magic);

/* ---- A format's own index ---- */

/* A file with larger blocks must be decoded in order, to bound memory. */
#define VFS_STREAM_MAX_BLOCK_BYTES ((size_t)8 << 20)

typedef struct VfsStreamFile VfsStreamFile;

/* The search for a file's index. */
typedef struct VfsStreamIndex {
    VfsHandle *below;
    uint64_t packed_size;
    const uint8_t *head; /* up to VFS_STREAM_HEAD_BYTES from its start */
    size_t head_bytes;

    /* What was found. These start as zeroes. */
    uint64_t size; /* of the content */
    bool size_is_known;
    bool lacks_checksum; /* some block does */
    /* With either of these, the blocks that were added are dropped. */
    bool is_lost; /* the file should have had an index */
    bool has_huge_blocks;
} VfsStreamIndex;

/* What a format puts around the blocks, and how it finds them again. */
typedef struct VfsStreamIndexing {
    bool frames_single_block; /* if not, a file of one small block is written as just that */
    /* For an index that holds only sizes: no two blocks then hold the same number of bytes, so that
     * none can stand in another's place. */
    bool needs_unequal_blocks;
    /* These two write with vfs_stream_emit. The blocks have their sizes and tags, and no offsets.
     */
    VfsStatus (*write_head)(VfsStreamFile *file);
    VfsStatus (*write_tail)(VfsStreamFile *file, const VfsHost *host, const VfsStreamBlock *blocks,
                            size_t count);
    /* Adds the blocks in order and sets the size, or does neither if there is no index. */
    VfsStatus (*read)(VfsStreamFile *file, VfsStreamIndex *index);
} VfsStreamIndexing;

/* Appends to the file below. */
VfsStatus vfs_stream_emit(VfsStreamFile *file, const void *bytes, size_t size);
VfsStatus vfs_stream_add_block(VfsStreamFile *file, VfsStreamBlock block);

#ifdef __cplusplus
}
#endif

#endif
