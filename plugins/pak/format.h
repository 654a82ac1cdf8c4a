/* The records of a pak, to and from bytes. docs/formats/pak.md is the specification.
 *
 *   header | blocks of data | index | trailer
 *
 * Version 3 is written. Version 2 has the same header, trailer, slots and names, and is read. */
#ifndef VFS_PAK_FORMAT_H
#define VFS_PAK_FORMAT_H

#include "hash.h"
#include "vfs_bytes.h"
#include "vfs_codec.h"

#define PAK_VERSION 3
#define PAK_MAGIC "VFSPAK\r\n"
#define PAK_MAGIC_BYTES 8
#define PAK_HEADER_BYTES 512
#define PAK_TRAILER_BYTES 192
#define PAK_CHECKSUM_BYTES 8
#define PAK_PAGE_BYTES 8160
#define PAK_SECTION_ALIGNMENT 96 /* a multiple of each record's size */
#define PAK_BLOCK_RECORD_BYTES 24
#define PAK_FILE_RECORD_BYTES 48
#define PAK_SLOT_BYTES 32
#define PAK_CELL_BYTES 16
#define PAK_GROUP_FILES 64  /* file records whose places count from one cell */
#define PAK_LINEAGE_CELLS 3 /* before the bases */
#define PAK_BASE_CELLS 5    /* an id, and a name padded with NULs */
#define PAK_BASE_NAME_BYTES 64
#define PAK_MAX_BASES 1000
#define PAK_MAX_REPLACED 1000
#define PAK_NAME_RECORD_BYTES 3 /* before the name */
#define PAK_FILE_ALIGNMENT 16
#define PAK_MIN_BLOCK_BYTES 4096
#define PAK_MAX_CODECS 14
#define PAK_CODEC_NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define PAK_MAX_PROBES 512 /* bounds a lookup, whatever the table holds */
#define PAK_MAX_STREAM_BYTES ((uint64_t)1 << 40)

_Static_assert(PAK_PAGE_BYTES % PAK_SECTION_ALIGNMENT == 0, "no record may span pages");

typedef struct PakHeader {
    uint32_t version;
    uint64_t pak_bytes; /* 0 until it is changed in place: the pak then ends where its file does */
    size_t codec_count;
    char codecs[PAK_MAX_CODECS][VFS_MAX_NAME_BYTES];
} PakHeader;

typedef struct PakTrailer {
    uint64_t pak_bytes;
    uint64_t index_offset;
    uint64_t block_count; /* of the block records in the index */
    uint64_t home_count;  /* the slots that a hash can pick; the rest take the overflow */
    uint64_t slot_count;
    uint64_t stream_bytes;
    uint64_t file_count;
    uint64_t folder_count;
    uint64_t source_bytes;
    uint64_t block_bytes;
    PakHash index_hash;       /* also the id of a version 2 pak */
    uint64_t codecs_checksum; /* blocks name codecs by their place in the header's list */
    uint64_t flags;
    uint64_t previous_bytes; /* where the pak ended before its last change in place, or 0 */
    uint64_t base_count;
    uint64_t cell_count;
    uint64_t delta_count;
    uint64_t marker_count;

    /* From version 3. */
    PakHash version_id;
    union {
        uint64_t record_count; /* in a full pak */
        uint64_t list_bytes;   /* in a patch */
    };
} PakTrailer;

enum {
    PAK_HAS_NO_NAMES = 1 << 0,
    PAK_IS_VERSION_3 = 1 << 1
};

typedef struct PakEnds {
    uint64_t origin; /* of the header, in the container */
    PakHeader header;
    PakTrailer trailer;
} PakEnds;

/* Where each part of the index stream starts. */
typedef struct PakSections {
    uint64_t names;
    uint64_t slots;
    uint64_t records;
    uint64_t groups;
    uint64_t cells;
    uint64_t blocks;
} PakSections;

typedef struct PakCell {
    uint64_t first;
    uint64_t second;
} PakCell;

typedef enum PakLayout {
    PAK_LAYOUT_PLAIN,
    PAK_LAYOUT_PLANES, /* see planes.h */
    /* These two are for a patch's segments that have sources. */
    PAK_LAYOUT_PREFIXED,
    PAK_LAYOUT_DIFFERENCES /* see patch/differences.h */
} PakLayout;

typedef struct PakBlock {
    uint64_t offset;
    uint64_t stored_checksum; /* version 3 keeps its low half */
    uint64_t raw_checksum;    /* from version 3 */
    uint32_t stored_bytes;
    uint8_t codec; /* 0 if stored as it is, or else its place in the header, from 1 */
    uint8_t layout;
} PakBlock;

/* One stored file of a full pak of version 3. */
typedef struct PakRecord {
    PakBlock head; /* its first block */
    PakHash id;
    uint64_t rest;   /* the block record of its second block */
    uint32_t recipe; /* stands for the options and the encoder that made its blocks, or is 0 */
} PakRecord;

typedef enum PakKind {
    PAK_KIND_NONE, /* an empty slot, or the padding that ends a page of names */
    PAK_KIND_FILE,
    PAK_KIND_FOLDER,
    PAK_KIND_DELTA, /* a patch's file that is made of extents, and listed as any file */
    PAK_KIND_DELETED
} PakKind;

/* A slot's content. It stands for the one path with its hash, so a lookup touches no name. */
typedef struct PakEntry {
    PakHash hash;
    uint64_t size;  /* a file's bytes, or a folder's children */
    uint64_t first; /* where its record, its blocks, its extents or its names are */
    uint8_t kind;
} PakEntry;

uint64_t pak_page_checksum(const void *page, size_t size, const PakTrailer *trailer,
                           uint64_t number);
/* The hash of an index after one more page, which needs room for a hash after its `size` bytes. */
PakHash pak_extend_index_hash(PakHash hash, uint8_t *page, size_t size);
uint64_t pak_codecs_checksum(const PakHeader *header);
/* Adds one file, or with NULL `id` one folder, to a version's id. */
void pak_add_to_version(PakHash *version, PakHash path, const PakHash *id);

bool pak_is_block_size(uint64_t bytes);
/* The trailer must be consistent. */
PakSections pak_sections(const PakTrailer *trailer);
/* The bytes of a version 3 index stream that follow its names. */
uint64_t pak_tables_bytes(const PakTrailer *trailer);

void pak_encode_header(const PakHeader *header, uint8_t *out);
void pak_encode_trailer(const PakTrailer *trailer, uint8_t *out);
void pak_encode_block(const PakBlock *block, uint8_t *out);
void pak_encode_record(const PakRecord *record, uint8_t *out);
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

static inline bool pak_is_version_2(const PakTrailer *trailer)
{
    return !(trailer->flags & PAK_IS_VERSION_3);
}

/* Such a patch has its entries in a list, and no slots, names or file records. */
static inline bool pak_has_list(const PakTrailer *trailer)
{
    return trailer->base_count > 0 && !pak_is_version_2(trailer);
}

static inline uint64_t pak_record_count(const PakTrailer *trailer)
{
    return trailer->base_count > 0 ? 0 : trailer->record_count;
}

static inline PakBlock pak_decode_block(VfsReader *reader)
{
    PakBlock block;
    uint64_t place_and_coding = vfs_take_u64(reader);
    block.offset = place_and_coding << 16 >> 16;
    block.codec = (uint8_t)(place_and_coding >> 48);
    block.layout = (uint8_t)(place_and_coding >> 56);
    block.stored_bytes = vfs_take_u32(reader);
    block.stored_checksum = vfs_take_u32(reader);
    block.raw_checksum = vfs_take_u64(reader);
    return block;
}

static inline PakBlock pak_decode_version_2_block(VfsReader *reader)
{
    PakBlock block = {0};
    block.offset = vfs_take_u64(reader);
    block.stored_checksum = vfs_take_u64(reader);
    block.stored_bytes = vfs_take_u32(reader);
    block.codec = vfs_take_u8(reader);
    block.layout = vfs_take_u8(reader);
    return block;
}

static inline PakRecord pak_decode_record(VfsReader *reader)
{
    PakRecord record;
    record.head = pak_decode_block(reader);
    record.id = pak_take_hash(reader);
    record.rest = vfs_take_u32(reader);
    record.recipe = vfs_take_u32(reader);
    return record;
}

static inline PakEntry pak_decode_entry(VfsReader *reader)
{
    PakEntry entry;
    entry.hash = pak_take_hash(reader);
    entry.size = vfs_take_u64(reader);
    uint64_t first_and_kind = vfs_take_u64(reader);
    entry.first = first_and_kind << 8 >> 8;
    entry.kind = (uint8_t)(first_and_kind >> 56);
    return entry;
}

static inline uint64_t pak_divide_up(uint64_t total, uint64_t unit)
{
    return total / unit + (total % unit != 0);
}

static inline uint64_t pak_round_up(uint64_t total, uint64_t unit)
{
    return pak_divide_up(total, unit) * unit;
}

/* Entries are in order of their hashes, each in its home slot or the first free one after it. */
static inline uint64_t pak_home_slot(uint64_t high, uint64_t home_count)
{
    return (high >> 32) * home_count >> 32;
}

#endif
