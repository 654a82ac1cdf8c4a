/* Keeps the blocks that reading a patch has used in part: a segment that several small files share,
 * or an old block that several extents and sources draw on. The least recently used go first. */
#include "patch.h"
#include "vfs_linked_list.h"
#include "vfs_table.h"

#define CACHE_BYTES ((size_t)32 << 20)

struct CachedBlock {
    CachedBlock *previous;
    CachedBlock *next;
    const Pak *pak;
    uint64_t offset;
    size_t size;
    size_t unread_bytes;
    uint8_t bytes[];
};

struct BlockCache {
    const VfsHost *host;
    VfsLock *lock;
    VfsMap blocks;
    CachedBlock *first; /* the least recently used */
    CachedBlock *last;
    size_t held_bytes;
};

BlockCache *cache_new(const VfsHost *host)
{
    BlockCache *cache = vfs_allocate(host, sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (BlockCache){.host = host, .lock = host->create_lock(host)};
    if (cache->lock)
        return cache;
    host->release(host, cache);
    return NULL;
}

/* Each pak has taken its blocks out by now. */
void cache_free(BlockCache *cache)
{
    if (!cache)
        return;
    const VfsHost *host = cache->host;
    vfs_map_free(&cache->blocks, host);
    host->destroy_lock(host, cache->lock);
    host->release(host, cache);
}

static BlockCache *cache_of(const Pak *pak)
{
    return ((const Shared *)pak->plugin->context)->cache;
}

static uint64_t hash_place(const Pak *pak, uint64_t offset)
{
    return pak_seeded_checksum(&offset, sizeof offset, (uintptr_t)pak);
}

static CachedBlock *find(const BlockCache *cache, const Piece *piece)
{
    uint64_t offset = piece->coding.block.offset;
    VfsTableSearch search = vfs_table_search(hash_place(piece->pak, offset));
    for (;;) {
        CachedBlock *block = vfs_map_next(&cache->blocks, &search);
        if (!block)
            return NULL;
        if (block->pak == piece->pak && block->offset == offset &&
            block->size == piece->coding.raw_bytes)
            return block;
    }
}

static void drop(BlockCache *cache, CachedBlock *block)
{
    VFS_UNLINK(cache, block);
    vfs_map_remove(&cache->blocks, hash_place(block->pak, block->offset), block);
    cache->held_bytes -= sizeof *block + block->size;
    cache->host->release(cache->host, block);
}

/* A block that has given as many bytes as it has is most likely done with. Dropping it then keeps
 * one pass over a game from filling the cache, and at worst decodes each byte given once more. That
 * does not hold for a source that has sources, where it would multiply down a chain. */
bool cache_read(const Piece *piece, bool is_source, uint8_t *out)
{
    if (!piece->pak->has_cached_blocks)
        return false;
    BlockCache *cache = cache_of(piece->pak);
    cache->host->lock(cache->lock);
    CachedBlock *block = find(cache, piece);
    bool is_there = block != NULL;
    if (is_there) {
        memcpy(out, block->bytes + piece->start, piece->size);
        if (!is_source || piece->coding.prefix_bytes == 0)
            block->unread_bytes -= vfs_part_size(block->unread_bytes, 0, piece->size);
        VFS_UNLINK(cache, block);
        VFS_LINK_LAST(cache, block);
        if (block->unread_bytes == 0)
            drop(cache, block);
    }
    cache->host->unlock(cache->lock);
    return is_there;
}

CachedBlock *cache_prepare(const Piece *piece, uint8_t **bytes)
{
    size_t size = piece->coding.raw_bytes;
    CachedBlock *block = vfs_allocate(piece->pak->host, sizeof *block + size);
    if (!block)
        return NULL;
    *block = (CachedBlock){.pak = piece->pak,
                           .offset = piece->coding.block.offset,
                           .size = size,
                           .unread_bytes = piece->size < size ? size - piece->size : size};
    *bytes = block->bytes;
    return block;
}

void cache_add(const Piece *piece, CachedBlock *block)
{
    BlockCache *cache = cache_of(piece->pak);
    const VfsHost *host = cache->host;
    atomic_store((atomic_bool *)vfs_unconst(&piece->pak->has_cached_blocks), true);
    host->lock(cache->lock);
    if (find(cache, piece) || !vfs_map_reserve(&cache->blocks, host, 1)) {
        host->unlock(cache->lock);
        host->release(host, block);
        return;
    }
    vfs_map_add(&cache->blocks, hash_place(block->pak, block->offset), block);
    VFS_LINK_LAST(cache, block);
    cache->held_bytes += sizeof *block + block->size;
    while (cache->held_bytes > CACHE_BYTES)
        drop(cache, cache->first);
    host->unlock(cache->lock);
}

void cache_forget(const Pak *pak)
{
    if (!pak->has_cached_blocks)
        return;
    BlockCache *cache = cache_of(pak);
    cache->host->lock(cache->lock);
    for (CachedBlock *block = cache->first, *next; block; block = next) {
        next = block->next;
        if (block->pak == pak)
            drop(cache, block);
    }
    cache->host->unlock(cache->lock);
}
