/* Writes the index and the trailer. The pages' checksums depend on a hash of all
 * the pages, so the stream is made twice rather than held: once to hash it, once to write it. */
#include "packer.h"

#include <stdlib.h>
#include <string.h>

typedef struct Key {
    PakHash hash;
    size_t item; /* past the items, an unnamed entry */
} Key;

typedef struct Index {
    Packer *packer;
    PakTrailer trailer;
    Key *keys; /* one for each entry, in the order of the slots */
    size_t key_count;

    bool is_writing;
    VfsStatus status; /* after a failed write, no more are made */
    uint64_t page_number;
    size_t used;
    uint8_t page[PAK_PAGE_BYTES + PAK_HASH_BYTES];
    uint8_t *checksums; /* of the pages, as they are stored */
} Index;

static int compare_keys(const void *left, const void *right)
{
    return pak_compare_hashes(((const Key *)left)->hash, ((const Key *)right)->hash);
}

static PakEntry entry_of(const Packer *packer, const Key *key)
{
    if (key->item >= packer->item_count)
        return packer->unnamed[key->item - packer->item_count];
    const Item *item = &packer->items[key->item];
    if (item->is_folder)
        return packer->options.no_names
                   ? (PakEntry){key->hash, 0, 0, PAK_KIND_FOLDER}
                   : (PakEntry){key->hash, item->size, item->first, PAK_KIND_FOLDER};
    return (PakEntry){key->hash, item->size, item->first,
                      item->fate == FATE_DELETE ? PAK_KIND_DELETED : PAK_KIND_FILE};
}

static void count_entries(Index *index)
{
    Packer *packer = index->packer;
    PakTrailer *trailer = &index->trailer;
    for (size_t i = 1; i < packer->item_count + packer->unnamed_count; i++) {
        PakEntry entry = entry_of(packer, &(Key){.item = i});
        bool is_file = entry.kind == PAK_KIND_FILE;
        trailer->file_count += is_file;
        trailer->source_bytes += is_file ? entry.size : 0;
        trailer->folder_count += entry.kind == PAK_KIND_FOLDER;
        trailer->marker_count += entry.kind == PAK_KIND_DELETED;
    }
    trailer->delta_count = packer->summary.delta_files;
    packer->summary.deletions = trailer->marker_count;
}

/* A patch's version was found before its unchanged files were dropped. */
static void identify_version(Index *index)
{
    Packer *packer = index->packer;
    const PakHash empty_id = pak_hash("", 0);
    for (size_t i = 0; i < index->key_count; i++) {
        PakEntry entry = entry_of(packer, &index->keys[i]);
        const PakHash *id = NULL;
        if (entry.kind == PAK_KIND_FILE)
            id = entry.size > 0 ? &packer->stored_files[entry.first].id : &empty_id;
        pak_add_to_version(&packer->version_id, entry.hash, id);
    }
    index->trailer.version_id = packer->version_id;
}

static VfsStatus place_entries(Index *index)
{
    const Packer *packer = index->packer;
    PakTrailer *trailer = &index->trailer;
    char path[VFS_MAX_PATH_BYTES];
    for (size_t i = 0; i < packer->item_count; i++)
        index->keys[i] = (Key){item_hash(packer, i), i};
    for (size_t i = packer->item_count; i < index->key_count; i++)
        index->keys[i] = (Key){packer->unnamed[i - packer->item_count].hash, i};
    qsort(index->keys, index->key_count, sizeof(Key), compare_keys);

    /* At three quarters full, a lookup reads 2.5 neighbouring slots on average. */
    trailer->home_count = (uint64_t)index->key_count * 4 / 3 + 1;
    uint64_t next_free = 0;
    for (size_t i = 0; i < index->key_count; i++) {
        uint64_t home = pak_home_slot(index->keys[i].hash.high, trailer->home_count);
        next_free = (home > next_free ? home : next_free) + 1;
        if (next_free - home >= PAK_MAX_PROBES ||
            (i > 0 && compare_keys(&index->keys[i - 1], &index->keys[i]) == 0)) {
            item_path(packer, index->keys[i].item < packer->item_count ? index->keys[i].item : 0,
                      path);
            VfsStatus status =
                vfs_fail(packer->host, VFS_ERROR_LIMIT, "its hash is too like others'; rename it");
            return source_explain(packer, status, path);
        }
    }
    trailer->slot_count = next_free > trailer->home_count ? next_free : trailer->home_count;
    return VFS_OK;
}

static size_t named_count(const Packer *packer)
{
    return packer->options.no_names || is_patch(packer) ? 0 : packer->item_count;
}

static uint64_t cell_count(const Packer *packer)
{
    const VfsLineage *lineage = &packer->lineage;
    uint64_t count = packer->base_count * PAK_BASE_CELLS + lineage->replaced_count;
    bool says_anything = count > 0 || lineage->generation > 0 || !vfs_is_no_id(&lineage->former_id);
    return says_anything ? PAK_LINEAGE_CELLS + count : 0;
}

/* From here on a folder's `first` is a position in the stream, as its entry needs. */
static void place_names(Index *index)
{
    Packer *packer = index->packer;
    uint64_t position = 0;
    for (size_t i = 1; i < named_count(packer); i++) {
        size_t record_bytes = PAK_NAME_RECORD_BYTES + strlen(item_name(packer, i));
        size_t room = PAK_PAGE_BYTES - (size_t)(position % PAK_PAGE_BYTES);
        position += record_bytes > room ? room : 0;
        uint32_t parent = packer->items[i].parent;
        if (i == 1 || packer->items[i - 1].parent != parent)
            packer->items[parent].first = position;
        position += record_bytes;
    }
    index->trailer.stream_bytes =
        pak_round_up(position, PAK_SECTION_ALIGNMENT) + pak_tables_bytes(&index->trailer);
}

static void finish_page(Index *index)
{
    size_t size = index->used;
    index->used = 0;
    if (!index->is_writing) {
        index->trailer.index_hash =
            pak_extend_index_hash(index->trailer.index_hash, index->page, size);
        return;
    }
    uint64_t number = index->page_number++;
    uint64_t checksum = pak_page_checksum(index->page, size, &index->trailer, number);
    vfs_put_number(index->checksums + number * PAK_CHECKSUM_BYTES, checksum, PAK_CHECKSUM_BYTES);
    if (index->status == VFS_OK)
        index->status = packer_write(index->packer, index->page, size);
}

static void pad_to(Index *index, size_t unit)
{
    size_t end = (size_t)pak_round_up(index->used, unit);
    memset(index->page + index->used, 0, end - index->used);
    index->used = end;
}

/* Gives the next `size` bytes of the stream, padding the page if they do not fit in it. */
static uint8_t *take_room(Index *index, size_t size)
{
    if (index->used + size > PAK_PAGE_BYTES) {
        pad_to(index, PAK_PAGE_BYTES);
        finish_page(index);
    }
    uint8_t *room = index->page + index->used;
    index->used += size;
    return room;
}

static void emit_names(Index *index)
{
    const Packer *packer = index->packer;
    for (size_t i = 1; i < named_count(packer); i++) {
        size_t name_bytes = strlen(item_name(packer, i));
        uint8_t *out = take_room(index, PAK_NAME_RECORD_BYTES + name_bytes);
        *out++ = entry_of(packer, &(Key){.item = i}).kind;
        out = vfs_put_number(out, name_bytes, 2);
        memcpy(out, item_name(packer, i), name_bytes);
    }
}

static void emit_slots(Index *index)
{
    size_t next = 0;
    for (uint64_t slot = 0; slot < index->trailer.slot_count; slot++) {
        PakEntry entry = {0};
        if (next < index->key_count &&
            pak_home_slot(index->keys[next].hash.high, index->trailer.home_count) <= slot)
            entry = entry_of(index->packer, &index->keys[next++]);
        pak_encode_entry(&entry, take_room(index, PAK_SLOT_BYTES));
    }
}

/* Where a stored file starts, and the block record of its second block. */
static PakCell place_of(const Packer *packer, size_t file)
{
    uint64_t first_block = packer->stored_files[file].first_block;
    return (PakCell){packer->blocks[first_block].offset, first_block - file};
}

static void emit_records(Index *index)
{
    const Packer *packer = index->packer;
    for (size_t i = 0; i < packer->stored_count; i++) {
        const StoredFile *file = &packer->stored_files[i];
        PakCell group = place_of(packer, i - i % PAK_GROUP_FILES);
        PakRecord record = {.head = packer->blocks[file->first_block],
                            .id = file->id,
                            .rest = place_of(packer, i).second - group.second,
                            .recipe = file->recipe};
        record.head.offset -= group.first;
        pak_encode_record(&record, take_room(index, PAK_FILE_RECORD_BYTES));
    }
}

static void emit_cell(Index *index, PakCell cell)
{
    pak_put_hash(take_room(index, PAK_CELL_BYTES), (PakHash){cell.first, cell.second});
}

static void emit_cell_bytes(Index *index, const void *bytes)
{
    memcpy(take_room(index, PAK_CELL_BYTES), bytes, PAK_CELL_BYTES);
}

static void emit_groups(Index *index)
{
    for (size_t i = 0; i < index->packer->stored_count; i += PAK_GROUP_FILES)
        emit_cell(index, place_of(index->packer, i));
}

static void emit_base(Index *index, const VfsBase *base)
{
    char padded[PAK_BASE_NAME_BYTES] = {0};
    /* A URL's query may be a secret. */
    const char *end = base->name + strcspn(base->name, strstr(base->name, "://") ? "?" : "");
    const char *name = end;
    while (name > base->name && name[-1] != '/')
        name--;
    size_t name_bytes = vfs_part_size((size_t)(end - name), 0, sizeof padded);
    while (name_bytes > 0 && ((uint8_t)name[name_bytes] & 0xC0) == 0x80)
        name_bytes--; /* to a whole character */
    memcpy(padded, name, name_bytes);
    emit_cell_bytes(index, &base->id);
    for (size_t at = 0; at < sizeof padded; at += PAK_CELL_BYTES)
        emit_cell_bytes(index, padded + at);
}

static void emit_lineage(Index *index)
{
    const Packer *packer = index->packer;
    const VfsLineage *lineage = &packer->lineage;
    if (index->trailer.cell_count == 0)
        return;
    emit_cell(index, (PakCell){lineage->replaced_count, lineage->generation});
    emit_cell_bytes(index, &lineage->former_id);
    emit_cell_bytes(index, &lineage->other_base_id);
    for (size_t i = 0; i < packer->base_count; i++)
        emit_base(index, &packer->bases[i]);
    for (size_t i = 0; i < lineage->replaced_count; i++)
        emit_cell_bytes(index, &lineage->replaced[i]);
}

/* All but the files' first blocks, which are in their records. */
static void emit_blocks(Index *index)
{
    const Packer *packer = index->packer;
    size_t next_file = 0;
    uint64_t origin = 0;
    for (uint64_t i = 0; i < packer->block_count; i++) {
        PakBlock block = packer->blocks[i];
        if (next_file < packer->stored_count && packer->stored_files[next_file].first_block == i) {
            next_file++;
            origin = block.offset;
            continue;
        }
        block.offset -= origin;
        pak_encode_block(&block, take_room(index, PAK_BLOCK_RECORD_BYTES));
    }
}

static void emit_stream(Index *index)
{
    static void (*const aligned_sections[])(Index *) = {emit_names, emit_slots, emit_records,
                                                        emit_groups, emit_lineage};
    for (size_t i = 0; i < sizeof aligned_sections / sizeof *aligned_sections; i++) {
        aligned_sections[i](index);
        pad_to(index, PAK_SECTION_ALIGNMENT);
    }
    emit_blocks(index);
    finish_page(index);
}

static VfsStatus emit_all(Index *index)
{
    Packer *packer = index->packer;
    identify_version(index);
    lineage_conclude(packer);
    index->trailer.cell_count = cell_count(packer);
    place_names(index);
    count_entries(index);
    size_t page_count = (size_t)pak_divide_up(index->trailer.stream_bytes, PAK_PAGE_BYTES);
    index->checksums = vfs_allocate_zeroed(packer->host, page_count, PAK_CHECKSUM_BYTES);
    if (!index->checksums)
        return VFS_ERROR_NO_MEMORY;
    emit_stream(index);
    index->is_writing = true;
    emit_stream(index);
    VfsStatus status = index->status;
    if (status == VFS_OK)
        status = packer_write(packer, index->checksums, page_count * PAK_CHECKSUM_BYTES);
    if (status != VFS_OK)
        return status;
    uint8_t trailer[PAK_TRAILER_BYTES];
    index->trailer.pak_bytes = packer->output_bytes + sizeof trailer;
    packer->summary.index_bytes += index->trailer.pak_bytes - index->trailer.index_offset;
    pak_encode_trailer(&index->trailer, trailer);
    return packer_write(packer, trailer, sizeof trailer);
}

VfsStatus write_index(Packer *packer)
{
    const VfsHost *host = packer->host;
    uint64_t flags = PAK_IS_VERSION_3 | (packer->options.no_names ? PAK_HAS_NO_NAMES : 0);
    Index index = {.packer = packer,
                   .trailer = {.index_offset = packer->output_bytes,
                               .block_count = packer->block_count - packer->stored_count,
                               .block_bytes = packer->options.block_bytes,
                               .codecs_checksum = pak_codecs_checksum(&packer->header),
                               .flags = flags,
                               .previous_bytes = packer->previous_bytes,
                               .base_count = packer->base_count}};
    VfsStatus status = VFS_OK;
    if (is_patch(packer)) {
        index.trailer.list_bytes = packer->list_bytes;
    } else {
        index.trailer.record_count = packer->stored_count;
        index.key_count = packer->item_count + packer->unnamed_count;
        index.keys = vfs_allocate_zeroed(host, index.key_count, sizeof(Key));
        status = index.keys ? place_entries(&index) : VFS_ERROR_NO_MEMORY;
    }
    if (status == VFS_OK)
        status = emit_all(&index);
    host->release(host, index.keys);
    host->release(host, index.checksums);
    return status;
}
