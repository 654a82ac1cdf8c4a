/* Independent blocks, coded on the workers through a ring of slots: block n uses slot n modulo the
 * ring's size. A reader that goes in order has the next blocks decoded ahead; a writer collects
 * each slot's result when it comes round to the slot again. */
#include "stream.h"
#include "vfs_sorted.h"

#define MOST_SLOTS 64
#define SLOTS_PER_PROCESSOR 4
#define RING_BYTES ((size_t)16 << 20)
/* A bare block reads like another tool's frame, which is checked first only if it fits the window.
 * This leaves room for damage to swell it. */
#define MOST_BARE_BYTES ((size_t)1 << 20)
/* Where blocks must be unequal, each full one holds this much more than the one before. That leaves
 * the sizes between them to the last. */
#define GROWTH_BYTES 2

typedef struct Slot {
    VfsTask task;
    const VfsStreamFile *file;
    enum {
        EMPTY,
        BUSY,
        READY
    } state;
    VfsStreamBlock block;
    bool is_prepared;
    void *context;
    uint8_t *raw;
    size_t raw_capacity;
    uint8_t *packed;
    size_t packed_capacity;
} Slot;

typedef struct StreamRing {
    size_t block_bytes; /* of the first that is written */
    int32_t level;      /* to write at, or STREAM_READING */
    size_t next;        /* the block being filled, or the one that a reader in order wants next */
    size_t streak;      /* how many blocks in a row were read in order */
    size_t slot_count;
    Slot slots[];
} StreamRing;

static Slot *slot_of(const VfsStreamFile *file, size_t number)
{
    return &file->ring->slots[number % file->ring->slot_count];
}

static void start(Slot *slot)
{
    slot->state = BUSY;
    slot->file->host->start_task(slot->file->host, &slot->task);
}

static bool make_room(const VfsHost *host, uint8_t **bytes, size_t *capacity, size_t size)
{
    return VFS_RESERVE(host, *bytes, *capacity, size > 0 ? size : 1);
}

/* Slots get their memory at first use: most files need only one. */
static VfsStatus prepare(Slot *slot, size_t raw_bytes, size_t packed_bytes)
{
    const VfsHost *host = slot->file->host;
    if (!slot->is_prepared) {
        VfsStatus status = vfs_spares_take(slot->file, &slot->context);
        if (status != VFS_OK)
            return status;
    }
    slot->is_prepared = true;
    if (!make_room(host, &slot->raw, &slot->raw_capacity, raw_bytes) ||
        !make_room(host, &slot->packed, &slot->packed_capacity, packed_bytes))
        return VFS_ERROR_NO_MEMORY;
    return VFS_OK;
}

static uint32_t mark_of(const Slot *slot)
{
    return vfs_index_mark(slot->packed + slot->block.packed_bytes - VFS_STREAM_ENDING_BYTES);
}

static VfsStatus decode_member(const VfsStreamFormat *format, const Slot *slot)
{
    VfsStreamBuffers buffers = {slot->packed, slot->block.packed_bytes, slot->raw,
                                slot->block.raw_bytes, false};
    VfsStatus status = format->begin(slot->context, buffers.in, buffers.in_left);
    for (size_t before = SIZE_MAX; status == VFS_OK && !buffers.member_ended &&
                                   buffers.in_left + buffers.out_left != before;) {
        before = buffers.in_left + buffers.out_left;
        status = format->step(slot->context, &buffers);
    }
    bool is_exact = buffers.member_ended && buffers.in_left == 0 && buffers.out_left == 0;
    return status == VFS_OK && !is_exact ? VFS_ERROR_DAMAGED : status;
}

static VfsStatus decode_slot(void *context)
{
    Slot *slot = context;
    const VfsStreamFormat *format = slot->file->format;
    const VfsStreamBlock *block = &slot->block;
    VfsStatus status = prepare(slot, block->raw_bytes, block->packed_bytes);
    if (status == VFS_OK)
        status = vfs_read_exactly(slot->file->below, block->packed_offset, slot->packed,
                                  block->packed_bytes);
    if (status != VFS_OK)
        return status;
    status = format->decode ? format->decode(slot->context, block, slot->packed, slot->raw)
                            : decode_member(format, slot);
    if (status == VFS_OK && slot->file->has_marks && mark_of(slot) != block->tag)
        return vfs_fail(slot->file->host, VFS_ERROR_DAMAGED,
                        "the %s data is damaged: a block is in another's place", format->file_kind);
    return vfs_stream_decoder_error(slot->file, status);
}

static Slot *aim_at(const VfsStreamFile *file, size_t number)
{
    Slot *slot = slot_of(file, number);
    if (slot->state != EMPTY && slot->block.raw_offset == file->blocks[number].raw_offset)
        return slot;
    if (slot->state == BUSY)
        file->host->cancel_task(file->host, &slot->task);
    slot->state = EMPTY;
    slot->block = file->blocks[number];
    return slot;
}

/* Starts the blocks after `number` that this read needs, and all that fit if reads go in order. */
static void look_ahead(const VfsStreamFile *file, size_t number, uint64_t end_of_read)
{
    StreamRing *ring = file->ring;
    if (number + 1 != ring->next)
        ring->streak = number == ring->next ? ring->streak + 1 : 0;
    ring->next = number + 1;
    for (size_t ahead = number + 1;
         ahead < number + ring->slot_count && ahead < file->block_count &&
         (ring->streak >= 2 || file->blocks[ahead].raw_offset < end_of_read);
         ahead++) {
        Slot *slot = aim_at(file, ahead);
        if (slot->state == EMPTY)
            start(slot);
    }
}

/* The last block that starts at or before `offset`. */
static size_t block_at(const VfsStreamFile *file, uint64_t offset)
{
    size_t count = vfs_sorted_count_up_to(file->blocks, file->block_count, sizeof(VfsStreamBlock),
                                          offsetof(VfsStreamBlock, raw_offset), offset);
    return count > 0 ? count - 1 : 0;
}

VfsStatus vfs_ring_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                        size_t *got)
{
    size_t number = block_at(file, offset);
    Slot *slot = aim_at(file, number);
    look_ahead(file, number, offset + size);
    VfsStatus status =
        slot->state == READY ? VFS_OK : file->host->finish_task(file->host, &slot->task);
    slot->state = status == VFS_OK ? READY : EMPTY;
    if (status != VFS_OK)
        return status;
    size_t start = (size_t)(offset - slot->block.raw_offset);
    *got = vfs_part_size(slot->block.raw_bytes, start, size);
    memcpy(buffer, slot->raw + start, *got);
    return VFS_OK;
}

static VfsStatus compress_block(const VfsCodec *codec, int32_t level, Slot *slot)
{
    size_t packed_bytes = 0;
    VfsStatus status = codec->compress(slot->context, level, slot->raw, slot->block.raw_bytes,
                                       slot->packed, &packed_bytes);
    slot->block.packed_bytes = (uint32_t)packed_bytes;
    return status;
}

static VfsStatus encode_slot(void *context)
{
    Slot *slot = context;
    const VfsStreamFormat *format = slot->file->format;
    int32_t level = slot->file->ring->level;
    size_t raw_bytes = slot->block.raw_bytes;
    size_t most_bytes = format->encode ? format->bound(raw_bytes) : format->codec->bound(raw_bytes);
    VfsStatus status = prepare(slot, raw_bytes, most_bytes);
    if (status != VFS_OK)
        return status;
    if (format->encode)
        status = format->encode(slot->context, level, slot->raw, slot->packed, &slot->block);
    else
        status = compress_block(format->codec, level, slot);
    if (status == VFS_OK && format->carrier && slot->block.packed_bytes < VFS_STREAM_ENDING_BYTES)
        return vfs_fail(slot->file->host, VFS_ERROR_PLUGIN,
                        "a format with a `carrier` needs members of 8 bytes or more");
    if (status == VFS_OK && format->carrier)
        slot->block.tag = mark_of(slot);
    return status;
}

static VfsStatus write_out(VfsStreamFile *file, Slot *slot)
{
    VfsStatus status = file->host->finish_task(file->host, &slot->task);
    VfsStreamBlock block = slot->block;
    slot->state = EMPTY;
    slot->block = (VfsStreamBlock){0};
    if (status == VFS_OK)
        status = vfs_stream_add_block(file, block);
    return status == VFS_OK ? vfs_stream_emit(file, slot->packed, block.packed_bytes) : status;
}

/* A full slot is handed over only when more follows, since a lone block may need no framing. */
static VfsStatus turn(VfsStreamFile *file, Slot *full)
{
    start(full);
    VfsStatus status = VFS_OK;
    if (file->ring->next == 0 && file->indexing)
        status = file->indexing->write_head(file);
    Slot *next = slot_of(file, ++file->ring->next);
    return status == VFS_OK && next->state == BUSY ? write_out(file, next) : status;
}

/* What the block that is being filled holds when it is full. */
static size_t full_bytes(const VfsStreamFile *file)
{
    const StreamRing *ring = file->ring;
    if (file->indexing && file->indexing->needs_unequal_blocks)
        return ring->block_bytes + ring->next * GROWTH_BYTES;
    return ring->block_bytes;
}

VfsStatus vfs_ring_write(VfsStreamFile *file, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        Slot *slot = slot_of(file, file->ring->next);
        size_t part = vfs_part_size(full_bytes(file), slot->block.raw_bytes, size);
        VfsStatus status = VFS_OK;
        if (part == 0)
            status = turn(file, slot);
        else if (slot->block.raw_bytes == 0)
            status = prepare(slot, full_bytes(file), 0);
        if (status != VFS_OK)
            return status;
        if (part == 0)
            continue;
        memcpy(slot->raw + slot->block.raw_bytes, bytes, part);
        slot->block.raw_bytes += (uint32_t)part;
        file->size += part;
        bytes += part;
        size -= part;
    }
    return VFS_OK;
}

/* If the last block is as large as an earlier one, its last byte becomes a block of its own. */
static VfsStatus make_last_unequal(VfsStreamFile *file)
{
    size_t first_bytes = file->ring->block_bytes;
    Slot *slot = slot_of(file, file->ring->next);
    size_t size = slot->block.raw_bytes;
    if (size < first_bytes || size == full_bytes(file) || (size - first_bytes) % GROWTH_BYTES != 0)
        return VFS_OK;
    uint8_t last_byte = slot->raw[size - 1];
    slot->block.raw_bytes--;
    file->size--;
    VfsStatus status = turn(file, slot);
    if (status != VFS_OK)
        return status;
    return vfs_ring_write(file, &last_byte, 1);
}

VfsStatus vfs_ring_commit(VfsStreamFile *file)
{
    const VfsStreamIndexing *indexing = file->indexing;
    VfsStatus status = make_last_unequal(file);
    if (status != VFS_OK)
        return status;
    size_t last = file->ring->next;
    bool is_framed =
        indexing && (last > 0 || indexing->frames_single_block || file->size > MOST_BARE_BYTES);
    if (is_framed && last == 0)
        status = indexing->write_head(file);
    if (last > 0)
        start(slot_of(file, last));
    while (status == VFS_OK && file->block_count <= last)
        status = write_out(file, slot_of(file, file->block_count));
    if (status != VFS_OK || !is_framed)
        return status;
    return indexing->write_tail(file, file->host, file->blocks, file->block_count);
}

VfsStatus vfs_ring_open(VfsStreamFile *file, size_t block_bytes, int32_t level)
{
    size_t count = (size_t)file->host->processor_count() * SLOTS_PER_PROCESSOR;
    count = vfs_part_size(vfs_part_size(RING_BYTES / block_bytes, 0, MOST_SLOTS), 0, count);
    file->ring = vfs_allocate_zeroed(file->host, 1, sizeof(StreamRing) + count * sizeof(Slot));
    if (!file->ring)
        return VFS_ERROR_NO_MEMORY;
    *file->ring = (StreamRing){.block_bytes = block_bytes, .level = level, .slot_count = count};
    for (Slot *slot = file->ring->slots; slot < file->ring->slots + count; slot++)
        *slot = (Slot){
            .task = {.run = level == STREAM_READING ? decode_slot : encode_slot, .context = slot},
            .file = file};
    return VFS_OK;
}

void vfs_ring_close(VfsStreamFile *file)
{
    const VfsHost *host = file->host;
    for (size_t i = 0; file->ring && i < file->ring->slot_count; i++) {
        Slot *slot = &file->ring->slots[i];
        if (slot->state == BUSY)
            host->cancel_task(host, &slot->task);
        if (slot->is_prepared)
            vfs_spares_give(file, slot->context);
        host->release(host, slot->raw);
        host->release(host, slot->packed);
    }
    host->release(host, file->ring);
}
