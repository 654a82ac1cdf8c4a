/* Reading a mounted pak. Any number of threads may do any of it at once. */
#ifndef VFS_PAK_READER_H
#define VFS_PAK_READER_H

#include "format.h"
#include "v1/v1.h"
#include "vfs_lineage.h"

#include <stdatomic.h>

/* One codec and its idle decoders, shared by all the paks of a Vfs that need it. */
typedef struct CodecPool CodecPool;
typedef struct BlockCache BlockCache;
typedef struct Patch Patch;

/* A codec's context and the two buffers that a block passes through, lent to one thread. */
typedef struct Decoder {
    struct Decoder *next;
    const VfsExtension *extension;
    void *context;
    size_t block_bytes; /* of each buffer */
    uint8_t *stored;
    uint8_t *scratch;
} Decoder;

/* The plugin's context: what all the paks of a Vfs share. */
typedef struct Shared {
    const VfsHost *host;
    VfsLock *lock; /* guards the pools */
    CodecPool *pools;
    BlockCache *cache;
} Shared;

/* Points to a loaded page, or to a group of such cells. */
typedef _Atomic(void *) PageCell;

/* The layer's state. */
typedef struct Pak {
    const VfsHost *host;
    VfsPlugin *plugin; /* NULL if the pak is only looked at, and not mounted */
    VfsHandle *container;
    const char *name;
    uint64_t origin;
    PakHeader header;
    PakTrailer trailer;
    PakSections sections;
    VfsBase *bases;
    VfsLineage lineage;
    Patch *patch; /* the list of a version 3 patch */
    size_t codec_count;
    CodecPool *codecs[PAK_MAX_CODECS];
    size_t group_count;
    PageCell *page_groups;
    atomic_uint page_misses;
    atomic_bool has_cached_blocks;
    _Atomic uint64_t padded_until; /* the padding before this offset is known to be sound */
    PakV1 *v1;                     /* if set, the slots hand over to it */
} Pak;

/* A file, and the pak that has its entry. */
typedef struct Content {
    const Pak *pak;
    PakEntry entry;
} Content;

/* The handle's state. */
typedef struct PakFile {
    Content content;
    atomic_bool cache_is_busy; /* whoever sets it owns the two fields below */
    uint8_t *cache;            /* the last block that was read in part */
    uint64_t cached_block;     /* from 1, or 0 for none */
    PakV1File v1;
} PakFile;

typedef struct PakName {
    const char *text; /* with no NUL after it */
    size_t bytes;
    uint8_t kind;
} PakName;

/* What decoding a block takes besides its stored bytes. */
typedef struct Coding {
    PakBlock block;
    size_t raw_bytes;
    size_t coded_bytes;    /* what its codec gives: `raw_bytes`, or the size of its differences */
    const uint8_t *prefix; /* a segment's sources, joined */
    size_t prefix_bytes;
} Coding;

static inline VfsKind pak_public_kind(uint8_t kind)
{
    switch (kind) {
    case PAK_KIND_FOLDER: return VFS_KIND_FOLDER;
    case PAK_KIND_DELETED: return VFS_KIND_DELETED;
    default: return VFS_KIND_FILE;
    }
}

static inline bool pak_has_names(const Pak *pak)
{
    return !(pak->trailer.flags & PAK_HAS_NO_NAMES);
}

static inline VfsStatus index_malformed(const Pak *pak, const char *what)
{
    return vfs_fail(pak->host, VFS_ERROR_DAMAGED, "the index of %s has a malformed %s", pak->name,
                    what);
}

static inline Coding coding_of(PakBlock block, size_t raw_bytes)
{
    return (Coding){.block = block, .raw_bytes = raw_bytes, .coded_bytes = raw_bytes};
}

/* codec_pool.c */
VfsStatus codec_pool_join(Shared *shared, const char *name, CodecPool **out);
void codec_pool_leave(CodecPool *pool);
VfsStatus decoder_borrow(CodecPool *pool, size_t block_bytes, Decoder **out);
void decoder_return(CodecPool *pool, Decoder *decoder);

/* pages.c */
/* Reads the ends and the lineage. Close it whatever the result. */
VfsStatus index_open(Pak *pak, VfsHandle *container, const char *name);
void index_close(Pak *pak);
/* Reads exactly `size` bytes, at an offset from the header. */
VfsStatus pak_read_bytes(const Pak *pak, uint64_t offset, void *buffer, size_t size);
/* Reads and checks a page of this index or an earlier one. `out` holds a page and a checksum. */
VfsStatus index_read_page(const Pak *pak, const PakTrailer *trailer, uint64_t page, uint8_t *out);
VfsStatus index_load_page(const Pak *pak, uint64_t page, const uint8_t **out);

/* Two levels of cells keep the table that mounting allocates tiny at any entry count. */
#define PAGES_PER_GROUP 512

/* A reader from `position` in the index stream to the end of its page. */
static inline VfsStatus index_read(const Pak *pak, uint64_t position, VfsReader *out)
{
    if (position >= pak->trailer.stream_bytes)
        return index_malformed(pak, "position");
    uint64_t page = position / PAK_PAGE_BYTES;
    PageCell *group = pak->page_groups[page / PAGES_PER_GROUP];
    const uint8_t *bytes = group ? group[page % PAGES_PER_GROUP] : NULL;
    VfsStatus status = bytes ? VFS_OK : index_load_page(pak, page, &bytes);
    if (status != VFS_OK)
        return status;
    size_t start = (size_t)(position % PAK_PAGE_BYTES);
    size_t left = vfs_part_size(pak->trailer.stream_bytes, position, PAK_PAGE_BYTES - start);
    *out = vfs_reader(bytes + start, left);
    return VFS_OK;
}

/* entries.c */
VfsStatus index_find(const Pak *pak, const char *path, PakEntry *out);
VfsStatus index_find_hash(const Pak *pak, PakHash hash, PakEntry *out);
/* By the high half of the hash alone, which is how a patch names an old file. */
VfsStatus index_find_key(const Pak *pak, uint64_t key, PakEntry *out);
/* Every entry has one of these numbers. The others give PAK_KIND_NONE. */
uint64_t index_slot_count(const Pak *pak);
VfsStatus index_slot(const Pak *pak, uint64_t slot, PakEntry *out);
/* Gives a folder's name at `*position`, which starts as its `first`, and moves on. */
VfsStatus index_next_name(const Pak *pak, uint64_t *position, PakName *out);
VfsStatus index_list(const Pak *pak, const PakEntry *folder, VfsListBuilder *out);

/* records.c. A file is known here by the `first` of its entry. */
bool index_has_blocks(const Pak *pak, uint64_t first, uint64_t bytes);
bool index_is_sound_block(const Pak *pak, const PakBlock *block, size_t most_bytes);
VfsStatus index_cell(const Pak *pak, uint64_t number, PakCell *out);
VfsStatus index_record(const Pak *pak, uint64_t number, PakRecord *out);
/* One of the index's block records, whose offset counts from `origin`. */
VfsStatus index_block(const Pak *pak, uint64_t number, uint64_t origin, PakBlock *out);
VfsStatus index_file_block(const Pak *pak, uint64_t first, uint64_t number, PakBlock *out);
/* Every stored block of a pak with no list, used or not, is in one run. Runs rise by offset, and
 * index_file_block takes a run's number as `first`. */
uint64_t index_run_count(const Pak *pak);
VfsStatus index_run_length(const Pak *pak, uint64_t run, uint64_t *out);

/* lineage.c */
VfsStatus lineage_load(Pak *pak);
/* The id by which patches name the version that this pak gives. */
VfsContentId lineage_id(const Pak *pak);
PakHash lineage_own_id(PakHash version_id, const VfsLineage *lineage, const VfsBase *bases,
                       size_t base_count);

/* block.c */
/* A block's bytes as they are stored, checked. */
VfsStatus block_read_stored(const Pak *pak, const PakBlock *block, uint8_t *out);
/* Whether stored bytes pass their checksum, where a block is not read by one of the others. */
VfsStatus block_check_stored(const Pak *pak, const PakBlock *block, const uint8_t *stored);
/* Undoes the codec and the layout, and checks nothing. `scratch` holds `coded_bytes`. */
VfsStatus block_decode(const Coding *coding, const VfsCodec *codec, void *context,
                       const uint8_t *stored, uint8_t *scratch, uint8_t *out);
/* Reads, decodes and checks. */
VfsStatus block_read(const Pak *pak, const Coding *coding, uint8_t *out);

/* file.c */
/* Reads all of these bytes of any file. They lie within it. */
VfsStatus content_read(const Content *content, uint64_t offset, void *buffer, size_t size);
/* The block of a whole file that holds `offset`. */
VfsStatus content_coding(const Content *content, uint64_t offset, Coding *out);
/* Where in the container the blocks lie that hold these bytes of a whole file; not none. */
VfsStatus content_extent(const Content *content, uint64_t offset, uint64_t size, VfsExtent *out);
void content_expect(const Content *content, uint64_t offset, uint64_t size);
VfsStatus pak_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);

/* map.c */
VfsStatus pak_map(VfsHandle *file, const void **out);

/* content_id.c */
/* VFS_ERROR_NOT_FOUND if the pak keeps none for this file. */
VfsStatus content_stored_id(const Content *content, PakHash *out);
VfsStatus file_content_id(VfsPlugin *plugin, const char *devices, const char *path,
                          VfsContentId *out);

/* inspect.c */
VfsStatus pak_describe(VfsHandle *container, VfsFactFunction *fact, void *context);

/* walk.c: gives each entry that the names lead to, a folder before what is in it. With no names,
 * that is only the root. */
typedef VfsStatus EntryFunction(void *context, const char *path, const PakEntry *entry);
VfsStatus walk_names(const Pak *pak, EntryFunction *found, void *context);

/* verify.c */
/* Call it before reading a block from a server. */
void verify_in_passing(Pak *pak, const PakBlock *block);
VfsStatus pak_verify(VfsLayer *layer);

#endif
