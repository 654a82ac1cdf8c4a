/* Writes the index and the trailer. The pages' checksums depend on the content id, which is a hash
 * of the pages, so the stream is made twice rather than held: once to hash it, once to write it. */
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
    uint64_t page_number;
    size_t used;
    uint8_t page[PAK_PAYLOAD_BYTES + sizeof(PakHash)];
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
    if (item->fate == FATE_DELTA)
        return (PakEntry){key->hash, item->size, packer->deltas[item->delta].first_cell,
                          PAK_KIND_DELTA};
    return (PakEntry){key->hash, item->size, item->first,
                      item->fate == FATE_DELETE ? PAK_KIND_DELETED : PAK_KIND_FILE};
}

static void count_entries(Index *index)
{
    PakTrailer *trailer = &index->trailer;
    for (size_t i = 1; i < index->key_count; i++) {
        PakEntry entry = entry_of(index->packer, &(Key){.item = i});
        bool is_file = pak_public_kind(entry.kind) == VFS_KIND_FILE;
        trailer->file_count += is_file;
        trailer->source_bytes += is_file ? entry.size : 0;
        trailer->folder_count += entry.kind == PAK_KIND_FOLDER;
        trailer->delta_count += entry.kind == PAK_KIND_DELTA;
        trailer->marker_count += entry.kind == PAK_KIND_DELETED;
    }
    index->packer->summary.delta_files = trailer->delta_count;
    index->packer->summary.deletions = trailer->marker_count;
}

static VfsStatus place_entries(Index *index)
{
    const Packer *packer = index->packer;
    PakTrailer *trailer = &index->trailer;
    char path[VFS_MAX_PATH_BYTES];
    for (size_t i = 0; i < packer->item_count; i++)
        index->keys[i] = (Key){pak_hash(path, item_path(packer, i, path)), i};
    for (size_t i = packer->item_count; i < index->key_count; i++)
        index->keys[i] = (Key){packer->unnamed[i - packer->item_count].hash, i};
    qsort(index->keys, index->key_count, sizeof(Key), compare_keys);

    /* At three quarters full, a lookup reads 2.5 neighbouring slots on average. */
    trailer->home_count = (uint64_t)index->key_count * 4 / 3 + 1;
    uint64_t next_free = 0;
    for (size_t i = 0; i < index->key_count; i++) {
        uint64_t home = pak_home_slot(index->keys[i].hash, trailer->home_count);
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
    return packer->options.no_names ? 0 : packer->item_count;
}

static void place_cells(Index *index)
{
    Packer *packer = index->packer;
    PakTrailer *trailer = &index->trailer;
    trailer->base_count = packer->options.base_count;
    trailer->cell_count = trailer->base_count * (PAK_BASE_BYTES / PAK_CELL_BYTES);
    for (size_t i = 0; i < packer->delta_count; i++) {
        packer->deltas[i].first_cell = trailer->cell_count;
        trailer->cell_count += PAK_DELTA_HEAD_CELLS + packer->deltas[i].extent_count;
    }
}

/* From here on a folder's `first` is a position in the stream, as its entry needs. */
static void place_names(Index *index)
{
    Packer *packer = index->packer;
    uint64_t position = pak_names_position(&index->trailer);
    for (size_t i = 1; i < named_count(packer); i++) {
        size_t record_bytes = PAK_NAME_RECORD_BYTES + strlen(item_name(packer, i));
        size_t room = PAK_PAYLOAD_BYTES - (size_t)(position % PAK_PAYLOAD_BYTES);
        position += record_bytes > room ? room : 0;
        uint32_t parent = packer->items[i].parent;
        if (i == 1 || packer->items[i - 1].parent != parent)
            packer->items[parent].first = position;
        position += record_bytes;
    }
    index->trailer.stream_bytes = position;
}

static VfsStatus finish_page(Index *index)
{
    size_t size = index->used;
    uint8_t *end = index->page + size;
    index->used = 0;
    if (index->is_writing) {
        vfs_put_number(
            end, pak_page_checksum(index->page, size, &index->trailer, index->page_number++), 8);
        return packer_write(index->packer, index->page, size + PAK_CHECKSUM_BYTES);
    }
    index->trailer.id = pak_extend_id(index->trailer.id, index->page, size);
    return VFS_OK;
}

/* Gives the next `size` bytes of the stream, padding the page if they do not fit in it. */
static VfsStatus take_room(Index *index, size_t size, uint8_t **out)
{
    VfsStatus status = VFS_OK;
    if (index->used + size > PAK_PAYLOAD_BYTES) {
        memset(index->page + index->used, PAK_KIND_NONE, PAK_PAYLOAD_BYTES - index->used);
        index->used = PAK_PAYLOAD_BYTES;
        status = finish_page(index);
    }
    *out = index->page + index->used;
    index->used += size;
    return status;
}

static VfsStatus emit_blocks(Index *index)
{
    const Packer *packer = index->packer;
    VfsStatus status = VFS_OK;
    uint8_t *out = NULL;
    for (uint64_t i = 0; i < packer->block_count && status == VFS_OK; i++) {
        status = take_room(index, PAK_BLOCK_RECORD_BYTES, &out);
        pak_encode_block(&packer->blocks[i], out);
    }
    while (index->used % PAK_SLOT_BYTES != 0)
        index->page[index->used++] = 0;
    return status;
}

static VfsStatus emit_slots(Index *index)
{
    const Packer *packer = index->packer;
    const Key *key = index->keys;
    VfsStatus status = VFS_OK;
    for (uint64_t slot = 0; slot < index->trailer.slot_count && status == VFS_OK; slot++) {
        PakEntry entry = {0};
        if (key < index->keys + index->key_count &&
            pak_home_slot(key->hash, index->trailer.home_count) <= slot)
            entry = entry_of(packer, key++);
        uint8_t *out = NULL;
        status = take_room(index, PAK_SLOT_BYTES, &out);
        pak_encode_entry(&entry, out);
    }
    return status;
}

static VfsStatus emit_cell(Index *index, uint64_t first, uint64_t second)
{
    uint8_t *out = NULL;
    VfsStatus status = take_room(index, PAK_CELL_BYTES, &out);
    vfs_put_number(vfs_put_number(out, first, 8), second, 8);
    return status;
}

static VfsStatus emit_base(Index *index, const VfsLayer *base)
{
    uint8_t record[PAK_BASE_BYTES] = {0};
    /* A URL's query may be a secret. */
    const char *end =
        base->location + strcspn(base->location, strstr(base->location, "://") ? "?" : "");
    const char *name = end;
    while (name > base->location && name[-1] != '/')
        name--;
    size_t name_bytes = vfs_part_size((size_t)(end - name), 0, sizeof record - sizeof base->id);
    while (name_bytes > 0 && ((uint8_t)name[name_bytes] & 0xC0) == 0x80)
        name_bytes--; /* to a whole character */
    memcpy(record, &base->id, sizeof base->id);
    memcpy(record + sizeof base->id, name, name_bytes);
    VfsStatus status = VFS_OK;
    for (VfsReader reader = vfs_reader(record, sizeof record); reader.left && status == VFS_OK;) {
        uint64_t first = vfs_take_u64(&reader);
        status = emit_cell(index, first, vfs_take_u64(&reader));
    }
    return status;
}

static VfsStatus emit_cells(Index *index)
{
    const Packer *packer = index->packer;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < packer->options.base_count && status == VFS_OK; i++)
        status = emit_base(index, packer->olds[i]);
    for (size_t i = 0; i < packer->item_count && status == VFS_OK; i++) {
        const Item *item = &packer->items[i];
        if (item->fate != FATE_DELTA)
            continue;
        const Delta *delta = &packer->deltas[item->delta];
        if ((status = emit_cell(index, item->first, delta->own_bytes)) == VFS_OK)
            status = emit_cell(index, delta->extent_count, delta->base);
        for (size_t j = 0; j < delta->extent_count && status == VFS_OK; j++)
            status = emit_cell(index, delta->extents[j].start, delta->extents[j].from);
    }
    return status;
}

static VfsStatus emit_names(Index *index)
{
    const Packer *packer = index->packer;
    VfsStatus status = VFS_OK;
    for (size_t i = 1; i < named_count(packer) && status == VFS_OK; i++) {
        size_t name_bytes = strlen(item_name(packer, i));
        uint8_t *out = NULL;
        status = take_room(index, PAK_NAME_RECORD_BYTES + name_bytes, &out);
        *out++ = entry_of(packer, &(Key){.item = i}).kind;
        memcpy(vfs_put_number(out, name_bytes, 2), item_name(packer, i), name_bytes);
    }
    return status;
}

static VfsStatus emit_stream(Index *index)
{
    VfsStatus status = emit_blocks(index);
    if (status == VFS_OK)
        status = emit_slots(index);
    if (status == VFS_OK)
        status = emit_cells(index);
    if (status == VFS_OK)
        status = emit_names(index);
    return status == VFS_OK ? finish_page(index) : status;
}

static VfsStatus emit_all(Index *index)
{
    Packer *packer = index->packer;
    VfsStatus status = place_entries(index);
    if (status != VFS_OK)
        return status;
    place_cells(index);
    place_names(index);
    count_entries(index);
    if (packer->task == TASK_COMPACT) /* the content is the same, so its patches still apply */
        index->trailer.id = pak_of(packer->previous)->trailer.id;
    else
        status = emit_stream(index);
    index->is_writing = true;
    if (status == VFS_OK)
        status = emit_stream(index);
    if (status != VFS_OK)
        return status;
    packer->output_id = pak_content_id(&index->trailer);
    uint8_t trailer[PAK_TRAILER_BYTES];
    index->trailer.pak_bytes = packer->output_bytes + sizeof trailer;
    pak_encode_trailer(&index->trailer, trailer);
    return packer_write(packer, trailer, sizeof trailer);
}

VfsStatus write_index(Packer *packer)
{
    const VfsHost *host = packer->host;
    Index index = {.packer = packer,
                   .trailer = {.index_offset = packer->output_bytes,
                               .block_count = packer->block_count,
                               .block_bytes = packer->options.block_bytes,
                               .codecs_checksum = pak_codecs_checksum(&packer->header),
                               .flags = packer->options.no_names ? PAK_HAS_NO_NAMES : 0,
                               .previous_bytes = packer->previous_bytes},
                   .key_count = packer->item_count + packer->unnamed_count};
    index.keys = vfs_allocate_zeroed(host, index.key_count, sizeof(Key));
    VfsStatus status = index.keys ? emit_all(&index) : VFS_ERROR_NO_MEMORY;
    host->release(host, index.keys);
    return status;
}
