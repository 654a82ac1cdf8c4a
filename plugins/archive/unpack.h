/* Decodes into the store the entries that cannot be read by position. They lie in blocks, each of
 * which can only be decoded from its start. */
#ifndef VFS_ARCHIVE_UNPACK_H
#define VFS_ARCHIVE_UNPACK_H

#include "decoder.h"

#define UNPACK_CURSORS 4

typedef struct Checksum {
    uint32_t crc;
    bool is_known;
} Checksum;

/* A solid block of a 7z or a RAR, or a zisofs file. */
typedef struct Block {
    uint64_t source_offset;
    uint64_t size; /* decoded */
    Checksum checksum;
    /* 7z: where its coders, their sizes and the sizes of its packed streams are in the header. */
    size_t coders_at;
    size_t sizes_at;
    size_t packed_sizes_at;
    uint64_t stored_bytes; /* zisofs */

    /* The unpacker sets the rest. */
    size_t first_entry;
    size_t entry_count;
    size_t done_count; /* entries that have been decoded, which are its first */
    char *damage;      /* why no more can be, or NULL */
} Block;

/* Adds to an empty pipeline the decoders of a block, and gives the last. */
typedef VfsStatus BlockOpener(void *context, const Block *block, Pipeline *pipeline, Decoder **out);

typedef struct Cursor {
    Block *block; /* NULL while the cursor is free */
    Pipeline pipeline;
    Decoder *decoder;
    uint64_t last_use;
} Cursor;

typedef struct Unpacker {
    /* Set these two before the first entry is asked for. */
    BlockOpener *open_block;
    void *context;

    const Source *source;
    Store *store;
    Block *blocks;
    size_t block_count;
    size_t block_capacity;
    struct Packed *entries; /* in storage order */
    size_t entry_count;
    size_t entry_capacity;

    VfsLock *lock; /* for the rest, for the blocks, and for appending to the store */
    Cursor cursors[UNPACK_CURSORS];
    uint64_t use_count;
    uint8_t *buffer;
} Unpacker;

/* Call unpack_free whatever the result; it also takes an Unpacker of zeroes. */
VfsStatus unpack_start(Unpacker *unpacker, const Source *source, Store *store);
void unpack_free(Unpacker *unpacker);

/* While scanning: add a block, and then the entries that fill it. They are numbered from 0. */
VfsStatus unpack_add_block(Unpacker *unpacker, const Block *block);
VfsStatus unpack_add_entry(Unpacker *unpacker, uint64_t size, Checksum checksum);
uint64_t unpack_size(const Unpacker *unpacker, size_t index);

/* Where the entry is in the store, whole and checked. Any thread may ask, and waits for no other
 * if it is there already. */
VfsStatus unpack_entry(Unpacker *unpacker, size_t index, uint64_t *offset);

#endif
