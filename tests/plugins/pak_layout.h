/* Finds the parts of a version 3 pak in any bytes at all. It follows docs/formats/pak.md, and
 * shares no code with the plugin. The tests' reader and their forgeries both build on it. */
#ifndef VFS_TEST_PAK_LAYOUT_H
#define VFS_TEST_PAK_LAYOUT_H

#include "test.h"
#include "vfs_bytes.h"

#define HEADER_BYTES 512
#define TRAILER_BYTES 192
#define CHECKSUM_BYTES 8
#define ID_BYTES 16
#define PAGE_BYTES 8160
#define SLOT_BYTES 32
#define FILE_RECORD_BYTES 48
#define BLOCK_RECORD_BYTES 24
#define CELL_BYTES 16
#define SECTION_ALIGNMENT 96

/* Places in a header. */
enum {
    AT_VERSION = 8,
    AT_CODECS = 32
};

/* Places in a trailer. */
enum {
    AT_PAK_BYTES = 8,
    AT_INDEX_OFFSET = 16,
    AT_BLOCK_COUNT = 24,
    AT_HOME_COUNT = 32,
    AT_SLOT_COUNT = 40,
    AT_INDEX_BYTES = 48,
    AT_FILE_COUNT = 56,
    AT_BLOCK_BYTES = 80,
    AT_INDEX_HASH = 88,
    AT_CODECS_CHECKSUM = 104,
    AT_FLAGS = 112,
    AT_BASE_COUNT = 128,
    AT_CELL_COUNT = 136,
    AT_VERSION_ID = 160,
    AT_RECORD_COUNT = 176,
    AT_LIST_BYTES = 176
};

uint64_t number_at(const uint8_t *bytes);
uint64_t take_varint(VfsReader *reader);
uint64_t stepped(uint64_t number, uint64_t step);
uint64_t padded(uint64_t size, uint64_t alignment);

/* ---- The index ---- */

typedef struct Records {
    uint8_t *first;
    size_t count;
} Records;

typedef struct PakLayout {
    Bytes pak; /* from the header to the end of the trailer */
    uint8_t *trailer;
    Bytes index;
    Records slots;
    Records files;
    Records groups;
    Records cells;
    Records blocks;
    size_t block_bytes;
    bool is_patch;
    bool has_names;
} PakLayout;

/* False if the sections do not fit. */
bool find_layout(Bytes pak, PakLayout *out);
PakLayout layout_of(Bytes sound_pak);

typedef enum Layout {
    LAYOUT_PLAIN,
    LAYOUT_PLANES,
    LAYOUT_PREFIXED,
    LAYOUT_DIFFERENCES,
    LAYOUT_COUNT
} Layout;

typedef struct Block {
    uint64_t offset;
    size_t stored_bytes;
    unsigned codec;
    Layout layout;
    uint8_t *stored_checksum; /* 4 bytes, or NULL for a segment that has none */
    uint8_t *content_checksum;
} Block;

Block block_of_record(uint8_t *record, uint64_t origin);
/* False if the index has no such record. */
bool find_block(const PakLayout *layout, size_t file_record, uint64_t block_number, Block *out);
/* With NULL data if they are not all within the pak. */
Bytes stored_bytes_of(const PakLayout *layout, Block block);

/* ---- A patch's list ---- */

typedef enum ListPart {
    PART_NAMES,
    PART_KINDS,
    PART_SIZES,
    PART_EXTENTS,
    PART_SEGMENTS,
    PART_SOURCES,
    PART_OLD_KEYS,
    PART_HASHES,
    PART_COUNT
} ListPart;

typedef enum ListKind {
    LISTED_MARKER,
    LISTED_FOLDER,
    LISTED_OWN_FILE,
    LISTED_FILE_OF_EXTENTS,
    LISTED_EQUAL_FILE,
    LISTED_KIND_COUNT
} ListKind;

/* An extent or a source. */
typedef struct Stretch {
    bool is_own;
    uint64_t old_number;
    uint64_t old_offset;
    uint64_t size;
} Stretch;

typedef struct ListEntry {
    ListKind kind;
    uint64_t number; /* its varint in the sizes */
    const char *name;
    const uint8_t *path_hash; /* in place of the name */
    const uint8_t *content_id;
    const Stretch *extents;
    size_t extent_count;
} ListEntry;

typedef struct Segment {
    Block block;
    size_t content_bytes;
    size_t decoded_bytes; /* the differences, or else the content */
    const Stretch *sources;
    size_t source_count;
} Segment;

typedef struct PatchList {
    Bytes parts[PART_COUNT];
    ListEntry *entries;
    size_t entry_count;
    Segment *segments;
    size_t segment_count;
} PatchList;

/* False unless every part is used up exactly. Even then `out` has the segments that were whole. */
bool parse_list(Bytes list, bool has_names, PatchList *out);

#endif
