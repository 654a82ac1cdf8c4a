/* The records of a version 2 pak, to and from bytes. docs/pak-format.md is the specification.
 *
 *   header | blocks of data | index pages | trailer
 *
 * The pages' payloads form one stream: block records, slots, a patch's cells, names. */
#ifndef VFS_PAK_FORMAT_H
#define VFS_PAK_FORMAT_H

#include "vfs_bytes.h"
#include "vfs_codec.h"

#define PAK_VERSION 2
#define PAK_MAGIC "VFSPAK\r\n"
#define PAK_MAGIC_BYTES 8
#define PAK_HEADER_BYTES 512
#define PAK_TRAILER_BYTES 192
#define PAK_CHECKSUM_BYTES 8
#define PAK_PAYLOAD_BYTES 8160
#define PAK_PAGE_BYTES (PAK_PAYLOAD_BYTES + PAK_CHECKSUM_BYTES)
#define PAK_BLOCK_RECORD_BYTES 24
#define PAK_SLOT_BYTES 32
#define PAK_CELL_BYTES 16
#define PAK_BASE_BYTES 80 /* a content id, and a name padded with NULs */
#define PAK_DELTA_HEAD_CELLS 2
#define PAK_FROM_BASE ((uint64_t)1 << 63) /* in an extent's source offset */
#define PAK_MAX_BASES 1000
#define PAK_NAME_RECORD_BYTES 3 /* before the name */
#define PAK_FILE_ALIGNMENT 16
#define PAK_MIN_BLOCK_BYTES 4096
#define PAK_MAX_CODECS 14
#define PAK_CODEC_NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define PAK_MAX_PROBES 512 /* bounds a lookup, whatever the table holds */
#define PAK_MAX_STREAM_BYTES ((uint64_t)1 << 40)

_Static_assert(PAK_PAYLOAD_BYTES % PAK_BLOCK_RECORD_BYTES == 0, "no record may span pages");
_Static_assert(PAK_PAYLOAD_BYTES % PAK_SLOT_BYTES == 0, "no slot may span pages");

typedef struct PakHeader {
    uint64_t pak_bytes; /* 0 until it is changed in place: the pak then ends where its file does */
    size_t codec_count;
    char codecs[PAK_MAX_CODECS][VFS_MAX_NAME_BYTES];
} PakHeader;

typedef struct PakHash {
    uint64_t low;
    uint64_t high;
} PakHash;

typedef struct PakTrailer {
    uint64_t pak_bytes;
    uint64_t index_offset;
    uint64_t block_count;
    uint64_t home_count; /* the slots that a hash can pick; the rest take the overflow */
    uint64_t slot_count;
    uint64_t stream_bytes;
    uint64_t file_count;
    uint64_t folder_count;
    uint64_t source_bytes;
    uint64_t block_bytes;
    PakHash id;
    uint64_t codecs_checksum; /* blocks name codecs by their place in the header's list */
    uint64_t flags;
    uint64_t previous_bytes; /* where the pak ended before its last change in place, or 0 */
    uint64_t base_count;
    uint64_t cell_count;
    uint64_t delta_count;
    uint64_t marker_count;
} PakTrailer;

enum {
    PAK_HAS_NO_NAMES = 1 << 0
};

typedef struct PakEnds {
    uint64_t origin; /* of the header, in the container */
    PakHeader header;
    PakTrailer trailer;
} PakEnds;

typedef struct PakCell {
    uint64_t first;
    uint64_t second;
} PakCell;

typedef enum PakLayout {
    PAK_LAYOUT_PLAIN,
    PAK_LAYOUT_PLANES /* see planes.h */
} PakLayout;

typedef struct PakBlock {
    uint64_t offset;
    uint64_t checksum; /* of the stored bytes */
    uint32_t stored_bytes;
    uint8_t codec; /* 0 if stored as it is, or else its place in the header, from 1 */
    uint8_t layout;
} PakBlock;

typedef enum PakKind {
    PAK_KIND_NONE, /* an empty slot, or the padding that ends a page of names */
    PAK_KIND_FILE,
    PAK_KIND_FOLDER,
    PAK_KIND_DELTA, /* a file, and listed as one */
    PAK_KIND_DELETED
} PakKind;

/* A slot's content. It stands for the one path with its hash, so a lookup touches no name. */
typedef struct PakEntry {
    PakHash hash;
    uint64_t size;  /* a file's bytes, or a folder's children */
    uint64_t first; /* a file's first block, a delta's first cell, a folder's first name */
    uint8_t kind;
} PakEntry;

/* Picks the checksum code for this processor. Call it before any thread needs a checksum. */
void pak_checksum_prepare(void);
uint64_t pak_checksum(const void *bytes, size_t size);
PakHash pak_hash(const void *bytes, size_t size);
uint64_t pak_page_checksum(const void *payload, size_t size, const PakTrailer *trailer,
                           uint64_t page);
/* The content id after one more page. `payload` needs room for a PakHash after its `size` bytes. */
PakHash pak_extend_id(PakHash id, uint8_t *payload, size_t size);
uint64_t pak_codecs_checksum(const PakHeader *header);
VfsContentId pak_content_id(const PakTrailer *trailer);

bool pak_is_block_size(uint64_t bytes);
void pak_encode_header(const PakHeader *header, uint8_t *out);
void pak_encode_trailer(const PakTrailer *trailer, uint8_t *out);
void pak_encode_block(const PakBlock *block, uint8_t *out);
void pak_encode_entry(const PakEntry *entry, uint8_t *out);
/* `out` holds PAK_HEADER_BYTES. */
void pak_join_codec_names(const PakHeader *header, char *out);

VfsStatus pak_decode_header(const VfsHost *host, const uint8_t *bytes, size_t size, PakHeader *out);
/* Returns what is wrong with it, or NULL. */
const char *pak_decode_trailer(const uint8_t *bytes, PakTrailer *out);

/* locate.c */
VfsStatus pak_search(VfsHandle *container, VfsMatch *out);
VfsStatus pak_read_trailer(VfsHandle *container, uint64_t origin, uint64_t pak_bytes,
                           PakTrailer *out);
VfsStatus pak_read_ends(VfsHandle *container, PakEnds *out);

static inline PakBlock pak_decode_block(VfsReader *reader)
{
    PakBlock block;
    block.offset = vfs_take_u64(reader);
    block.checksum = vfs_take_u64(reader);
    block.stored_bytes = vfs_take_u32(reader);
    block.codec = vfs_take_u8(reader);
    block.layout = vfs_take_u8(reader);
    return block;
}

static inline PakEntry pak_decode_entry(VfsReader *reader)
{
    PakEntry entry;
    entry.hash.low = vfs_take_u64(reader);
    entry.hash.high = vfs_take_u64(reader);
    entry.size = vfs_take_u64(reader);
    uint64_t first_and_kind = vfs_take_u64(reader);
    entry.first = first_and_kind << 8 >> 8;
    entry.kind = (uint8_t)(first_and_kind >> 56);
    return entry;
}

static inline int pak_compare_hashes(PakHash left, PakHash right)
{
    if (left.high != right.high)
        return left.high < right.high ? -1 : 1;
    return (left.low > right.low) - (left.low < right.low);
}

static inline uint64_t pak_divide_up(uint64_t total, uint64_t unit)
{
    return total / unit + (total % unit != 0);
}

static inline uint64_t pak_slots_position(const PakTrailer *trailer)
{
    return pak_divide_up(trailer->block_count * PAK_BLOCK_RECORD_BYTES, PAK_SLOT_BYTES) *
           PAK_SLOT_BYTES;
}

static inline uint64_t pak_cells_position(const PakTrailer *trailer)
{
    return pak_slots_position(trailer) + trailer->slot_count * PAK_SLOT_BYTES;
}

static inline uint64_t pak_names_position(const PakTrailer *trailer)
{
    return pak_cells_position(trailer) + trailer->cell_count * PAK_CELL_BYTES;
}

/* Entries are in order of their hashes, each in its home slot or the first free one after it. */
static inline uint64_t pak_home_slot(PakHash hash, uint64_t home_count)
{
    return (hash.high >> 32) * home_count >> 32;
}

#endif
