/* A 7z's header, as 7-Zip's 7zFormat.txt describes it. What that calls a folder is a block here: a
 * tree of coders that turns some packed streams into the bytes of one or more files. */
#ifndef VFS_ARCHIVE_7Z_HEADER_H
#define VFS_ARCHIVE_7Z_HEADER_H

#include "../contents.h"

#define START_HEADER_BYTES 32 /* the offsets in a header count from its end */

typedef enum PropertyId {
    ID_END = 0,
    ID_HEADER = 1,
    ID_ARCHIVE_PROPERTIES = 2,
    ID_ADDITIONAL_STREAMS = 3,
    ID_MAIN_STREAMS = 4,
    ID_FILES = 5,
    ID_PACKED_STREAMS = 6,
    ID_BLOCKS = 7,
    ID_SUBSTREAMS = 8,
    ID_SIZES = 9,
    ID_CHECKSUMS = 10,
    ID_CODERS = 11,
    ID_CODER_SIZES = 12,
    ID_SUBSTREAM_COUNTS = 13,
    ID_EMPTY_STREAMS = 14,
    ID_EMPTY_FILES = 15,
    ID_ANTI_ITEMS = 16,
    ID_NAMES = 17,
    ID_MODIFIED_TIMES = 20,
    ID_ATTRIBUTES = 21,
    ID_ENCODED_HEADER = 23
} PropertyId;

/* ---- Fields ---- */

/* Each leading 1 bit of the first byte stands for one more byte. The rest of it is the highest. */
static inline uint64_t take_number(VfsReader *fields)
{
    unsigned first = vfs_take_u8(fields);
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; i++) {
        unsigned mark = 0x80U >> i;
        if (!(first & mark))
            return value | (uint64_t)(first & (mark - 1)) << 8 * i;
        value |= (uint64_t)vfs_take_u8(fields) << 8 * i;
    }
    return value;
}

/* The next `size` bytes, as a reader of their own. Both overrun if there are fewer. */
static inline VfsReader take_part(VfsReader *fields, uint64_t size)
{
    size_t bytes = vfs_part_size(size, 0, SIZE_MAX);
    const uint8_t *start = vfs_take_bytes(fields, bytes);
    return start ? vfs_reader(start, bytes) : (VfsReader){.overrun = true};
}

/* A row of flags, from the highest bit of each byte. Past its end, they are `rest`. */
typedef struct Bits {
    VfsReader bytes;
    size_t taken_count;
    bool rest;
} Bits;

static inline bool take_bit(Bits *bits)
{
    size_t index = bits->taken_count++;
    if (index / 8 >= bits->bytes.left)
        return bits->rest;
    return bits->bytes.next[index / 8] & 0x80 >> index % 8;
}

/* Says which of `count` things have a value in the row that follows. */
static inline Bits take_presence(VfsReader *fields, uint64_t count)
{
    bool are_all_present = vfs_take_u8(fields);
    if (are_all_present)
        return (Bits){.rest = true};
    return (Bits){.bytes = take_part(fields, (count + 7) / 8)};
}

static inline VfsStatus header_malformed(const Source *source)
{
    return source_damaged(source, "its header is malformed");
}

static inline VfsStatus header_is_external(const Source *source)
{
    return vfs_fail(source->host, VFS_ERROR_UNSUPPORTED,
                    "the 7z archive keeps parts of its header in additional streams, which "
                    "cannot be read");
}

/* ---- Parts ---- */

/* What the offsets in a Block refer to. */
typedef struct Header {
    uint8_t *bytes;
    size_t size;
} Header;

static inline VfsReader header_from(Header header, size_t offset)
{
    return vfs_reader(header.bytes + offset, header.size - offset);
}

/* streams.c. Adds the blocks that `fields` describes next, and their entries. */
VfsStatus streams_read(Unpacker *unpacker, Header header, VfsReader *fields);

/* files.c. Adds the files that `fields` describes next, which take the unpacker's entries. */
VfsStatus files_read(Contents *contents, VfsReader *fields, const char *location);

/* blocks.c */
typedef struct BlockShape {
    size_t coder_count;
    size_t last_coder; /* whose output is the block's */
    size_t packed_count;
} BlockShape;

/* Passes over a block's coders, and checks that they form a tree. */
VfsStatus block_measure(const Source *source, VfsReader *fields, BlockShape *out);
VfsStatus block_open(Header header, const Block *block, Pipeline *pipeline, Decoder **out);

#endif
