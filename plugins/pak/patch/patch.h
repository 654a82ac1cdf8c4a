/* Reading a patch.
 *
 *   old version  what its bases give, overlaid. A patch names old files by their paths' hashes, so
 *                it does not matter which paks hold them, or how.
 *   extent       a stretch of a file: of an old file, or of the patch's own bytes
 *   segment      a stretch of the own bytes, stored as one block
 *   source       a stretch of an old file that decoding a segment needs
 *   list         the entries, extents, segments and sources, which mounting reads into memory */
#ifndef VFS_PAK_PATCH_H
#define VFS_PAK_PATCH_H

#include "../reader.h"

#define PATCH_MAX_ENTRIES 10000000
#define PATCH_MAX_LIST_BYTES ((uint64_t)512 << 20)
/* Of the list's extents and sources together, which grow most when they are read into memory. */
#define PATCH_MAX_STRETCHES_BYTES ((size_t)32 << 20)
#define PATCH_MAX_PREFIX_BYTES ((size_t)16 << 20)
#define PATCH_MAX_SOURCES 4096
/* A file of this size or more has its content id in the list. */
#define PATCH_ID_LEAST_BYTES ((uint64_t)64 << 10)

/* How an entry starts in the list. */
typedef enum ListKind {
    LIST_DELETED,
    LIST_FOLDER,
    LIST_OWN_FILE, /* one extent, of own bytes */
    LIST_DELTA,
    LIST_TWIN /* the same as an earlier entry */
} ListKind;

/* A segment's first byte in the list. */
enum {
    SEGMENT_CODEC_MASK = 0x0F,
    SEGMENT_LAYOUT_SHIFT = 4,
    SEGMENT_LAYOUT_MASK = 0x03,
    SEGMENT_IS_ALIGNED = 0x40
};

typedef struct PatchEntry {
    PakEntry entry; /* `first` numbers a folder's first child, and a file's own entry */
    const char *name;
    const uint8_t *id; /* or NULL */
    uint32_t first_extent;
    uint32_t extent_count;
} PatchEntry;

typedef struct PatchExtent {
    uint64_t start; /* in its file; it ends where the next starts */
    uint64_t from;  /* in the old file, or among the own bytes */
    uint64_t key;   /* of the old file */
    bool is_own;
} PatchExtent;

typedef struct PatchSource {
    uint64_t key;
    uint64_t offset;
    size_t size;
} PatchSource;

typedef struct Segment {
    uint64_t start; /* among the own bytes */
    Coding coding;  /* without the prefix's bytes */
    /* At most this much is decoded to read it, with no cache, on the paks that it was made on. */
    uint64_t cost_bytes;
    uint32_t first_source;
    uint32_t source_count;
} Segment;

typedef struct PatchKey {
    PakHash hash;
    uint32_t entry;
} PatchKey;

struct Patch {
    uint8_t *list; /* names and ids point into it */
    PatchEntry *entries;
    size_t entry_count;
    PatchExtent *extents;
    size_t extent_count;
    Segment *segments;
    size_t segment_count;
    PatchSource *sources;
    size_t source_count;
    PatchKey *keys;  /* one for each entry, sorted */
    uint32_t *homes; /* for each home slot and one more, the first key from there on */
};

/* A stretch of one stored block. */
typedef struct Piece {
    const Pak *pak;
    Coding coding;
    const Segment *segment; /* if the block is one */
    size_t start;
    size_t size;
} Piece;

/* A version 2 delta's first two cells. */
typedef struct DeltaHead {
    Content own; /* its own bytes, which are stored as a file's are */
    uint64_t extent_count;
    uint64_t base;
} DeltaHead;

typedef struct CachedBlock CachedBlock;

/* The most own bytes that the packer puts in one segment. */
static inline size_t segment_bytes_for(size_t block_bytes)
{
    const size_t usual_most = (size_t)1 << 20;
    if (block_bytes >= usual_most)
        return block_bytes;
    return vfs_part_size(4 * block_bytes, 0, usual_most);
}

/* list.c */
VfsStatus patch_load(Pak *pak);
void patch_free(const VfsHost *host, Patch *patch); /* takes NULL */

/* keys.c */
VfsStatus patch_sort_keys(const Pak *pak, Patch *patch);
/* Gives the entry with this hash, or else perhaps a later one. */
VfsStatus patch_find_from(const Patch *patch, PakHash hash, PakEntry *out);

/* trace.c */
/* NULL if the patch is being read without its bases. */
const Pak *patch_base(const Pak *patch, size_t number);
/* Calls `visit` for each pak that makes up a patch's old version, from the top, until it returns
 * other than VFS_ERROR_NOT_FOUND. */
typedef VfsStatus BaseFunction(const Pak *base, void *context);
VfsStatus patch_each_base(const Pak *patch, BaseFunction *visit, void *context);
/* Never "not found": that would let a base answer with its older file. */
VfsStatus patch_check_old_file(const Pak *patch, VfsStatus found, const PakEntry *entry);
VfsStatus patch_find_old(const Pak *patch, uint64_t key, Content *out);
const Segment *patch_segment_at(const Patch *patch, uint64_t own_offset);
/* While a file is all of an old one, becomes that. */
VfsStatus trace_whole(Content *content);
/* Finds the block that holds the first of these bytes of any file. */
VfsStatus trace(const Content *content, uint64_t offset, uint64_t size, Piece *out);
void trace_expect(const Content *content, uint64_t offset, uint64_t size);
/* Where a delta's own bytes are stored, or VFS_ERROR_NOT_FOUND. */
VfsStatus trace_own_extent(const Content *content, VfsExtent *out);

/* version2.c */
VfsStatus version_2_read_head(const Content *delta, DeltaHead *out);
/* Moves `*range` and `*content` one step towards the blocks, and cuts the range at its extent. */
VfsStatus version_2_follow(Content *content, VfsExtent *range);

/* cache.c: decoded blocks, for all the patches of a Vfs and their bases. */
BlockCache *cache_new(const VfsHost *host); /* NULL when out of memory */
void cache_free(BlockCache *cache);         /* takes NULL */
/* Copies the piece's bytes if its block is there. */
bool cache_read(const Piece *piece, bool is_source, uint8_t *out);
/* Room for the piece's block, to fill and add, or else to release. NULL when out of memory. */
CachedBlock *cache_prepare(const Piece *piece, uint8_t **bytes);
void cache_add(const Piece *piece, CachedBlock *block);
void cache_forget(const Pak *pak);

#endif
