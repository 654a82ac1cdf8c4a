/* Reading a mounted pak. Any number of threads may do any of it at once. */
#ifndef VFS_PAK_READER_H
#define VFS_PAK_READER_H

#include "format.h"
#include "v1/v1.h"

#include <stdatomic.h>

/* One codec and its idle decoders, shared by all the paks of a Vfs that need it. */
typedef struct CodecPool CodecPool;

/* A codec's context and the two buffers that a block passes through, lent to one thread. */
typedef struct Decoder {
    struct Decoder *next;
    const VfsCodec *codec;
    void *context;
    size_t block_bytes; /* of each buffer */
    uint8_t *stored;
    uint8_t *planes;
} Decoder;

/* The plugin's context. */
typedef struct CodecPools {
    const VfsHost *host;
    VfsLock *lock;
    CodecPool *first;
} CodecPools;

/* Points to a loaded page, or to a group of such cells. */
typedef _Atomic(void *) PageCell;

/* The layer's state. */
typedef struct Pak {
    const VfsHost *host;
    VfsHandle *container;
    const char *name;
    uint64_t origin;
    PakHeader header;
    PakTrailer trailer;
    VfsBase *bases;
    size_t codec_count;
    CodecPool *codecs[PAK_MAX_CODECS];
    size_t group_count;
    PageCell *page_groups;
    atomic_uint page_misses;
    _Atomic uint64_t padded_blocks; /* so many of the first are known to have sound padding */
    PakV1 *v1;                      /* if set, the slots hand over to it */
} Pak;

/* The handle's state. A delta starts a chain of these, which ends at a whole file in a base. Loops
 * follow it, since it can be too long for a call at each link to fit a small stack. */
typedef struct PakFile {
    const Pak *pak;
    uint64_t size;
    uint64_t first_block;
    uint64_t own_bytes;   /* in those blocks: all of the file, unless it is a delta */
    struct PakFile *base; /* set for a delta, as are the next two */
    uint64_t first_extent;
    uint64_t extent_count;
    atomic_bool cache_is_busy; /* whoever sets it owns the two fields below */
    uint8_t *cache;            /* the last block that was read in part */
    uint64_t cached_block;     /* from 1, or 0 for none */
    PakV1File v1;
} PakFile;

typedef struct PakName {
    const char *text; /* in its page, with no NUL after it */
    size_t bytes;
    uint8_t kind;
} PakName;

/* A delta's first two cells. */
typedef struct DeltaHead {
    uint64_t first_block;
    uint64_t own_bytes;
    uint64_t extent_count;
    uint64_t base;
} DeltaHead;

static inline VfsKind pak_public_kind(uint8_t kind)
{
    return kind == PAK_KIND_FOLDER    ? VFS_KIND_FOLDER
           : kind == PAK_KIND_DELETED ? VFS_KIND_DELETED
                                      : VFS_KIND_FILE;
}

/* codec_pool.c */
VfsStatus codec_pool_join(CodecPools *pools, const char *name, CodecPool **out);
void codec_pool_leave(CodecPool *pool);
VfsStatus decoder_borrow(CodecPool *pool, size_t block_bytes, Decoder **out);
void decoder_return(CodecPool *pool, Decoder *decoder);

/* index.c */
/* Reads the ends and a patch's bases. Close it whatever the result. */
VfsStatus index_open(Pak *pak, VfsHandle *container, const char *name);
void index_close(Pak *pak);
/* Reads exactly `size` bytes, at an offset from the header. */
VfsStatus pak_read_bytes(const Pak *pak, uint64_t offset, void *buffer, size_t size);
VfsStatus index_malformed(const Pak *pak, const char *what);
/* Reads and checks a page of this index or an earlier one. `out` holds PAK_PAGE_BYTES. */
VfsStatus index_read_page(const Pak *pak, const PakTrailer *trailer, uint64_t page, uint8_t *out);
/* A reader from `position` in the index stream to the end of its page. */
VfsStatus index_read(const Pak *pak, uint64_t position, VfsReader *out);
VfsStatus index_find(const Pak *pak, const char *path, PakEntry *out);
VfsStatus index_find_hash(const Pak *pak, PakHash hash, PakEntry *out);
VfsStatus index_slot(const Pak *pak, uint64_t slot, PakEntry *out);
bool index_has_blocks(const Pak *pak, uint64_t first, uint64_t bytes);
/* Gives the name at `*position`, or past the padding there, and moves on. */
VfsStatus index_next_name(const Pak *pak, uint64_t *position, PakName *out);
VfsStatus index_list(const Pak *pak, const PakEntry *folder, VfsListBuilder *out);
VfsStatus index_block(const Pak *pak, uint64_t number, PakBlock *out);

/* file.c */
void file_start(PakFile *file, const Pak *pak, const PakEntry *entry);
VfsStatus pak_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
VfsStatus pak_map(VfsHandle *file, const void **out);
VfsStatus file_read_own(PakFile *file, uint64_t offset, void *buffer, size_t size, size_t *got);
/* Announces a read of these bytes, which lie in the file's own blocks. */
void file_expect_own(const PakFile *file, uint64_t offset, uint64_t size);
/* Where the blocks lie that hold these bytes of a file; not none. */
VfsStatus file_extent(const Pak *pak, uint64_t first_block, uint64_t offset, uint64_t size,
                      VfsExtent *out);
/* A block's bytes as they are stored, checked. */
VfsStatus file_read_stored(const Pak *pak, uint64_t number, const PakBlock *block, uint8_t *out);

/* delta.c */
VfsStatus bases_load(Pak *pak);
VfsStatus delta_read_head(const Pak *pak, const PakEntry *entry, DeltaHead *out);
/* Adds the bases' files to a handle whose `entry` is a delta. */
VfsStatus delta_open(VfsHandle *file, const char *path, PakEntry entry);
VfsStatus delta_read(PakFile *file, uint64_t offset, void *buffer, size_t size, size_t *got);

/* inspect.c */
VfsStatus pak_describe(VfsHandle *container, VfsFactFunction *fact, void *context);

/* verify_names.c: checks that the names lead to all of the entries, and to nothing else. */
VfsStatus verify_names(const Pak *pak, uint64_t entry_count);

/* verify.c */
/* Call it after reading a block from a server. */
void verify_in_passing(Pak *pak, uint64_t number);
VfsStatus pak_verify(VfsLayer *layer);

#endif
