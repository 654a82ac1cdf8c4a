/* A cursor goes forward through a block and keeps every entry that it passes, so any order of reads
 * costs about one pass. There are few cursors, since each holds a dictionary. A block that has lost
 * its cursor is decoded to its end the next time, so that none is decoded more than twice. */
#include "unpack.h"

#include <stdatomic.h>
#include <stdio.h>
#include <zlib.h>

#define BUFFER_BYTES ((size_t)64 << 10)
/* Cancelling within an entry loses the cursor, so only a large one is worth it. */
#define CANCELLABLE_BYTES ((uint64_t)16 << 20)

#define MESSAGE_BYTES 200

#define NOT_STORED UINT64_MAX

typedef struct Packed {
    _Atomic uint64_t store_offset; /* NOT_STORED until it has passed its checksum */
    uint64_t size;
    size_t block;
    Checksum checksum;
} Packed;

VfsStatus unpack_start(Unpacker *unpacker, const Source *source, Store *store)
{
    const VfsHost *host = source->host;
    *unpacker = (Unpacker){.source = source, .store = store, .lock = host->create_lock(host)};
    return unpacker->lock ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void close_cursor(Cursor *cursor)
{
    pipeline_close(&cursor->pipeline);
    *cursor = (Cursor){0};
}

void unpack_free(Unpacker *unpacker)
{
    if (!unpacker->lock)
        return;
    const VfsHost *host = unpacker->source->host;
    for (size_t i = 0; i < UNPACK_CURSORS; i++)
        close_cursor(&unpacker->cursors[i]);
    for (size_t i = 0; i < unpacker->block_count; i++)
        host->release(host, unpacker->blocks[i].damage);
    host->release(host, unpacker->blocks);
    host->release(host, unpacker->entries);
    host->release(host, unpacker->buffer);
    host->destroy_lock(host, unpacker->lock);
    *unpacker = (Unpacker){0};
}

VfsStatus unpack_add_block(Unpacker *unpacker, const Block *block)
{
    const VfsHost *host = unpacker->source->host;
    if (!VFS_RESERVE(host, unpacker->blocks, unpacker->block_capacity, unpacker->block_count + 1))
        return VFS_ERROR_NO_MEMORY;
    Block *added = &unpacker->blocks[unpacker->block_count++];
    *added = *block;
    added->first_entry = unpacker->entry_count;
    return VFS_OK;
}

VfsStatus unpack_add_entry(Unpacker *unpacker, uint64_t size, Checksum checksum)
{
    const VfsHost *host = unpacker->source->host;
    if (!VFS_RESERVE(host, unpacker->entries, unpacker->entry_capacity, unpacker->entry_count + 1))
        return VFS_ERROR_NO_MEMORY;
    size_t number = unpacker->block_count - 1;
    unpacker->entries[unpacker->entry_count++] =
        (Packed){.store_offset = NOT_STORED, .size = size, .block = number, .checksum = checksum};
    Block *block = &unpacker->blocks[number];
    block->entry_count++;
    return VFS_OK;
}

uint64_t unpack_size(const Unpacker *unpacker, size_t index)
{
    return unpacker->entries[index].size;
}

/* ---- Decoding ---- */

/* Decodes the cursor's next bytes, and gives their CRC. With no `crc`, they are dropped. The store
 * grows only by what was really decoded, whatever size an entry claims. */
static VfsStatus decode(Unpacker *unpacker, Cursor *cursor, uint64_t size, uint32_t *crc)
{
    for (uint64_t done = 0; done < size; done += BUFFER_BYTES) {
        if (done > CANCELLABLE_BYTES && unpacker->source->host->is_cancelled())
            return VFS_ERROR_CANCELLED;
        size_t part = vfs_part_size(size, done, BUFFER_BYTES);
        VfsStatus status = decoder_read(cursor->decoder, unpacker->buffer, part);
        if (status == VFS_OK && crc) {
            *crc = (uint32_t)crc32(*crc, unpacker->buffer, (uInt)part);
            status = store_append(unpacker->store, unpacker->buffer, part);
        }
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

static uint64_t total_size(const Packed *entries, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += entries[i].size;
    return size;
}

/* Stores the next `count` entries, which one checksum covers. If they fail it, they are passed
 * over, and that is no failure of the cursor. */
static VfsStatus store_entries(Unpacker *unpacker, Cursor *cursor, size_t count, Checksum checksum)
{
    Block *block = cursor->block;
    Packed *entries = &unpacker->entries[block->first_entry + block->done_count];
    uint64_t offset = unpacker->store->size;
    uint32_t crc = 0;
    VfsStatus status = decode(unpacker, cursor, total_size(entries, count), &crc);
    if (status == VFS_OK)
        block->done_count += count;
    if (status != VFS_OK || (checksum.is_known && crc != checksum.crc)) {
        unpacker->store->size = offset;
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        atomic_store_explicit(&entries[i].store_offset, offset, memory_order_release);
        offset += entries[i].size;
    }
    return VFS_OK;
}

/* Some writers give only a whole block a checksum. */
static bool is_checked_as_one(const Unpacker *unpacker, const Block *block)
{
    if (!block->checksum.is_known)
        return false;
    for (size_t i = 0; i < block->entry_count; i++)
        if (!unpacker->entries[block->first_entry + i].checksum.is_known)
            return true;
    return false;
}

static VfsStatus step(Unpacker *unpacker, Cursor *cursor)
{
    const Block *block = cursor->block;
    if (block->done_count == 0 && is_checked_as_one(unpacker, block))
        return store_entries(unpacker, cursor, block->entry_count, block->checksum);
    const Packed *entry = &unpacker->entries[block->first_entry + block->done_count];
    return store_entries(unpacker, cursor, 1, entry->checksum);
}

/* ---- Cursors ---- */

/* The block's own, or else the one that has been unused for longest. */
static Cursor *choose_cursor(Unpacker *unpacker, const Block *block)
{
    Cursor *oldest = unpacker->cursors;
    for (size_t i = 0; i < UNPACK_CURSORS; i++) {
        Cursor *cursor = &unpacker->cursors[i];
        if (cursor->block == block)
            return cursor;
        if (cursor->last_use < oldest->last_use)
            oldest = cursor;
    }
    return oldest;
}

/* Puts the cursor at the block's first entry that has yet to be decoded. */
static VfsStatus open_cursor(Unpacker *unpacker, Cursor *cursor, Block *block)
{
    close_cursor(cursor);
    *cursor = (Cursor){.block = block, .pipeline = {.source = unpacker->source}};
    if (!unpacker->buffer)
        unpacker->buffer = vfs_allocate(unpacker->source->host, BUFFER_BYTES);
    if (!unpacker->buffer)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status =
        unpacker->open_block(unpacker->context, block, &cursor->pipeline, &cursor->decoder);
    if (status != VFS_OK)
        return status;
    uint64_t done_bytes = total_size(&unpacker->entries[block->first_entry], block->done_count);
    return decode(unpacker, cursor, done_bytes, NULL);
}

/* Keeps with the block a failure that trying again would only repeat, if there is memory to. */
static void remember(const Unpacker *unpacker, const Cursor *cursor, VfsStatus status)
{
    const VfsHost *host = unpacker->source->host;
    if (status != VFS_ERROR_DAMAGED || cursor->pipeline.has_source_failed)
        return;
    cursor->block->damage = vfs_allocate(host, MESSAGE_BYTES);
    if (cursor->block->damage)
        (void)snprintf(cursor->block->damage, MESSAGE_BYTES, "%s", host->error_text(status));
}

/* Goes on until at least `count` of the block's entries are done. */
static VfsStatus advance(Unpacker *unpacker, Block *block, size_t count)
{
    const VfsHost *host = unpacker->source->host;
    if (block->damage)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "%s", block->damage);
    Cursor *cursor = choose_cursor(unpacker, block);
    VfsStatus status = VFS_OK;
    if (cursor->block != block) {
        if (block->done_count > 0)
            count = block->entry_count;
        status = open_cursor(unpacker, cursor, block);
    }
    cursor->last_use = ++unpacker->use_count;
    while (status == VFS_OK && block->done_count < count) {
        if (host->is_cancelled())
            return VFS_ERROR_CANCELLED;
        status = step(unpacker, cursor);
    }
    remember(unpacker, cursor, status);
    if (status != VFS_OK || block->done_count == block->entry_count)
        close_cursor(cursor);
    return status;
}

static uint64_t store_offset_of(Packed *entry)
{
    return atomic_load_explicit(&entry->store_offset, memory_order_acquire);
}

static VfsStatus reach(Unpacker *unpacker, size_t index)
{
    Packed *entry = &unpacker->entries[index];
    Block *block = &unpacker->blocks[entry->block];
    size_t count = index - block->first_entry + 1;
    if (block->done_count < count) {
        VfsStatus status = advance(unpacker, block, count);
        /* A failure further on is not this entry's. */
        if (block->done_count < count)
            return status;
    }
    if (store_offset_of(entry) == NOT_STORED)
        return source_damaged(unpacker->source, "an entry fails its checksum");
    return VFS_OK;
}

VfsStatus unpack_entry(Unpacker *unpacker, size_t index, uint64_t *offset)
{
    const VfsHost *host = unpacker->source->host;
    Packed *entry = &unpacker->entries[index];
    VfsStatus status = VFS_OK;
    if (store_offset_of(entry) == NOT_STORED) {
        host->lock(unpacker->lock);
        status = reach(unpacker, index);
        host->unlock(unpacker->lock);
    }
    *offset = store_offset_of(entry);
    return status;
}
