/* Writes a patch's list, which ../../patch/list.c reads. */
#include "../../patch/varint.h"
#include "patcher.h"

#include <string.h>

#define KIB 1024

typedef enum PartName {
    NAMES,
    KINDS,
    SIZES,
    EXTENTS,
    SEGMENTS,
    SOURCES,
    OLD_KEYS,
    HASHES,
    WHOLE /* the others, joined */
} PartName;

typedef struct Bytes {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} Bytes;

typedef struct Lister {
    Patcher *patcher;
    Bytes parts[WHOLE + 1];
    bool is_out_of_memory;
    uint64_t *old_numbers; /* as the list names each old file; 0 until it has one */
    uint64_t next_old_number;
    uint64_t last_old;
} Lister;

static void put_bytes(Lister *lister, PartName name, const void *bytes, size_t size)
{
    const VfsHost *host = lister->patcher->host;
    Bytes *part = &lister->parts[name];
    if (size == 0)
        return;
    if (!VFS_RESERVE(host, part->bytes, part->capacity, part->size + size)) {
        lister->is_out_of_memory = true;
        return;
    }
    memcpy(part->bytes + part->size, bytes, size);
    part->size += size;
}

static void put_varint(Lister *lister, PartName name, uint64_t value)
{
    uint8_t bytes[VARINT_MAX_BYTES];
    put_bytes(lister, name, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

static void put_fixed(Lister *lister, PartName name, uint64_t value, size_t size)
{
    uint8_t bytes[sizeof value];
    vfs_put_number(bytes, value, size);
    put_bytes(lister, name, bytes, size);
}

static void put_hash(Lister *lister, PakHash hash)
{
    put_fixed(lister, HASHES, hash.low, sizeof hash.low);
    put_fixed(lister, HASHES, hash.high, sizeof hash.high);
}

/* The step to an old file from the one named before it. */
static uint64_t step_to_old(Lister *lister, uint32_t file)
{
    uint64_t *number = &lister->old_numbers[file];
    if (*number == 0) {
        *number = lister->next_old_number++;
        uint64_t key = lister->patcher->old.files[file].content.entry.hash.high;
        put_fixed(lister, OLD_KEYS, key, sizeof key);
    }
    uint64_t step = step_encode(lister->last_old, *number);
    lister->last_old = *number;
    return step;
}

static ListKind kind_of(const Patcher *patcher, size_t number)
{
    const Item *item = &patcher->packer->items[number];
    if (item->fate == FATE_DELETE)
        return LIST_DELETED;
    if (item->is_folder)
        return LIST_FOLDER;
    if (item->original != 0)
        return LIST_TWIN;
    return patcher->plans[number].copy_count > 0 ? LIST_DELTA : LIST_OWN_FILE;
}

static void put_entry(Lister *lister, size_t number)
{
    const Packer *packer = lister->patcher->packer;
    const Item *item = &packer->items[number];
    ListKind kind = kind_of(lister->patcher, number);
    put_fixed(lister, KINDS, kind, 1);
    if (number > 0 && packer->options.no_names)
        put_hash(lister, item_hash(packer, number));
    else if (number > 0)
        put_bytes(lister, NAMES, item_name(packer, number), strlen(item_name(packer, number)) + 1);

    if (kind == LIST_TWIN)
        put_varint(lister, SIZES, number - item->original);
    else if (kind == LIST_FOLDER && packer->options.no_names)
        put_varint(lister, SIZES, 0);
    else if (kind != LIST_DELETED)
        put_varint(lister, SIZES, item->size);
}

/* The size of a file's last extent goes without saying. */
static void put_extent(Lister *lister, uint64_t size, uint64_t left_bytes, uint64_t origin)
{
    put_varint(lister, EXTENTS, size == left_bytes ? 0 : size);
    put_varint(lister, EXTENTS, origin);
}

static void put_extents(Lister *lister, const Plan *plan, uint64_t file_bytes)
{
    uint64_t done = 0;
    uint64_t drift = 0;
    for (size_t i = 0; i < plan->copy_count; i++) {
        const Copy *copy = &plan->copies[i];
        if (copy->start > done)
            put_extent(lister, copy->start - done, file_bytes - done, 0);
        put_extent(lister, copy->old.size, file_bytes - copy->start,
                   step_to_old(lister, copy->old.start.file) + 1);
        put_varint(lister, EXTENTS, step_encode(copy->start + drift, copy->old.start.offset));
        drift = copy->old.start.offset - copy->start;
        done = copy->start + copy->old.size;
    }
    if (done < file_bytes)
        put_extent(lister, file_bytes - done, file_bytes - done, 0);
}

static void put_entries(Lister *lister)
{
    const Patcher *patcher = lister->patcher;
    const Packer *packer = patcher->packer;
    for (size_t i = 0; i < packer->item_count; i++)
        put_entry(lister, i);
    for (size_t i = 0; i < packer->unnamed_count; i++) {
        put_fixed(lister, KINDS, LIST_DELETED, 1);
        put_hash(lister, packer->unnamed[i].hash);
    }
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        if (has_bytes_to_store(item) && item->size >= PATCH_ID_LEAST_BYTES)
            put_hash(lister, packer->ids[i]);
        if (patcher->plans[i].copy_count > 0)
            put_extents(lister, &patcher->plans[i], item->size);
    }
}

static void put_sources(Lister *lister, const Segment *segment, uint64_t *last_end)
{
    put_varint(lister, SEGMENTS, pak_divide_up(segment->cost_bytes, KIB));
    put_varint(lister, SEGMENTS, segment->source_count);
    for (size_t i = 0; i < segment->source_count; i++) {
        const OldRange *source = &lister->patcher->sources[segment->first_source + i];
        uint64_t step = step_to_old(lister, source->start.file);
        put_varint(lister, SOURCES, step);
        put_varint(lister, SOURCES, step_encode(step == 0 ? *last_end : 0, source->start.offset));
        put_varint(lister, SOURCES, source->size);
        *last_end = source->start.offset + source->size;
    }
}

static void put_segments(Lister *lister)
{
    uint64_t last_source_end = 0;
    lister->last_old = 0;
    for (size_t i = 0; i < lister->patcher->segment_count; i++) {
        const StoredSegment *stored = &lister->patcher->segments[i];
        const Coding *coding = &stored->segment.coding;
        const PakBlock *block = &coding->block;
        bool has_differences = block->layout == PAK_LAYOUT_DIFFERENCES;
        unsigned first_byte = block->codec | (unsigned)block->layout << SEGMENT_LAYOUT_SHIFT;
        put_fixed(lister, SEGMENTS, first_byte | (stored->is_aligned ? SEGMENT_IS_ALIGNED : 0), 1);
        put_varint(lister, SEGMENTS, coding->raw_bytes);
        if (has_differences)
            put_varint(lister, SEGMENTS, coding->coded_bytes);
        if (block->codec)
            put_varint(lister, SEGMENTS, block->stored_bytes);
        put_fixed(lister, HASHES, block->raw_checksum, sizeof(uint64_t));
        if (block->codec || has_differences)
            put_fixed(lister, HASHES, block->stored_checksum, sizeof(uint32_t));
        if (stored->segment.source_count > 0)
            put_sources(lister, &stored->segment, &last_source_end);
    }
}

static void compose(Lister *lister)
{
    const Patcher *patcher = lister->patcher;
    const Packer *packer = patcher->packer;
    lister->next_old_number = packer->item_count + packer->unnamed_count;
    for (size_t i = 1; i < packer->item_count; i++)
        if (patcher->plans[i].namesake != NO_OLD_FILE)
            lister->old_numbers[patcher->plans[i].namesake] = i;
    put_entries(lister);
    put_segments(lister);
    for (PartName name = NAMES; name < WHOLE; name++) {
        put_varint(lister, WHOLE, lister->parts[name].size);
        put_bytes(lister, WHOLE, lister->parts[name].bytes, lister->parts[name].size);
    }
}

static VfsStatus write_block(Packer *packer, const Encoder *encoder, const uint8_t *raw,
                             size_t size, uint8_t *stored)
{
    Coding coding = coding_of((PakBlock){0}, size);
    VfsStatus status = encode_block(encoder, final_level(encoder->method), raw, &coding, stored);
    if (status == VFS_OK)
        status = encoder_seal(encoder, raw, &coding, stored);
    if (status != VFS_OK)
        return status;
    coding.block.offset = packer->output_bytes;
    packer->blocks[packer->block_count++] = coding.block;
    packer->summary.index_bytes += coding.block.stored_bytes;
    return packer_write(packer, coding.block.codec ? stored : raw, coding.block.stored_bytes);
}

static VfsStatus write_blocks(Packer *packer, const Bytes *parts)
{
    const VfsHost *host = packer->host;
    const Bytes *list = &parts[WHOLE];
    if (list->size > PATCH_MAX_LIST_BYTES ||
        parts[EXTENTS].size + parts[SOURCES].size > PATCH_MAX_STRETCHES_BYTES)
        return vfs_fail(host, VFS_ERROR_LIMIT, "the patch's list is too long; make a full pak");
    size_t block_bytes = packer->options.block_bytes;
    packer->list_bytes = list->size;
    Encoder encoder;
    VfsStatus status = encoder_start(packer, 0, rules_list_method(packer), &encoder);
    if (status == VFS_OK)
        status = packer_reserve(packer, 0, pak_divide_up(list->size, block_bytes));
    if (status != VFS_OK)
        return status;
    uint8_t *stored = vfs_allocate(host, block_bytes);
    if (!stored)
        return VFS_ERROR_NO_MEMORY;
    for (size_t at = 0; at < list->size && status == VFS_OK; at += block_bytes)
        status = write_block(packer, &encoder, list->bytes + at,
                             vfs_part_size(list->size, at, block_bytes), stored);
    host->release(host, stored);
    return status;
}

VfsStatus list_write(Patcher *patcher)
{
    const VfsHost *host = patcher->host;
    Lister lister = {.patcher = patcher};
    lister.old_numbers = vfs_allocate_zeroed(host, patcher->old.count, sizeof(uint64_t));
    if (!lister.old_numbers)
        return VFS_ERROR_NO_MEMORY;
    compose(&lister);
    VfsStatus status =
        lister.is_out_of_memory ? VFS_ERROR_NO_MEMORY : write_blocks(patcher->packer, lister.parts);
    for (PartName name = NAMES; name <= WHOLE; name++)
        host->release(host, lister.parts[name].bytes);
    host->release(host, lister.old_numbers);
    return status;
}
