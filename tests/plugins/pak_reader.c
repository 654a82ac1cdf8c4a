#include "pak_reader.h"

#include "vfs_codec.h"

#include <xxhash.h>

#define CELLS_BEFORE_BASES 3
#define CELLS_OF_A_BASE 5
#define FARTHEST_FROM_HOME 511

Id id_at(const uint8_t *bytes)
{
    return (Id){number_at(bytes), number_at(bytes + 8)};
}

Id id_of(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (Id){hash.low64, hash.high64};
}

bool are_same_id(Id one, Id other)
{
    return one.low == other.low && one.high == other.high;
}

static uint8_t *put_id(uint8_t *out, Id id)
{
    return vfs_put_number(vfs_put_number(out, id.low, 8), id.high, 8);
}

static Id id_of_pair(Id first, Id second)
{
    uint8_t pair[2 * ID_BYTES];
    put_id(put_id(pair, first), second);
    return id_of(pair, sizeof pair);
}

const char *child_path(const char *folder, const char *name)
{
    return *folder ? text("%s/%s", folder, name) : name;
}

/* ---- Blocks ---- */

static const char *codec_name(const PakLayout *layout, unsigned number)
{
    const char *name = (const char *)layout->pak.data + AT_CODECS;
    for (; number > 1; number--) {
        CHECK(strchr(name, ','));
        name = strchr(name, ',') + 1;
    }
    return text("%.*s", (int)strcspn(name, ","), name);
}

static Bytes decompressed(Vfs *vfs, const char *name, Bytes stored, Bytes prefix, size_t size)
{
    VfsExtension extension;
    OK(vfs_extension(vfs, name, VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &extension));
    const VfsCodec *codec = extension.table;
    void *context = NULL;
    if (codec->create)
        OK(codec->create(extension.plugin->host, &context));
    Bytes out = {scratch(size), size};
    if (prefix.size > 0)
        OK(codec->decompress_after(context, (VfsPrefix){prefix.data, prefix.size}, stored.data,
                                   stored.size, out.data, size));
    else
        OK(codec->decompress(context, stored.data, stored.size, out.data, size));
    if (codec->destroy)
        codec->destroy(extension.plugin->host, context);
    vfs_extension_release(&extension);
    return out;
}

static Bytes out_of_planes(Bytes planes)
{
    Bytes content = {memcpy(scratch(planes.size), planes.data, planes.size), planes.size};
    size_t quarter = planes.size / 4;
    for (size_t i = 0; i < 4 * quarter; i++)
        content.data[i] = planes.data[i % 4 * quarter + i / 4];
    return content;
}

Bytes decode_block(Vfs *vfs, const PakLayout *layout, Block block, Bytes prefix, size_t size)
{
    Bytes stored = stored_bytes_of(layout, block);
    CHECK(stored.data);
    if (block.stored_checksum) {
        VfsReader checksum = vfs_reader(block.stored_checksum, 4);
        CHECK_EQUAL(vfs_take_u32(&checksum), (uint32_t)XXH3_64bits(stored.data, stored.size));
    }
    if (block.codec == 0) {
        CHECK(block.layout == LAYOUT_PLAIN || block.layout == LAYOUT_DIFFERENCES);
        CHECK_EQUAL(stored.size, size);
        return stored;
    }
    CHECK(stored.size < size);
    Bytes decoded = decompressed(vfs, codec_name(layout, block.codec), stored, prefix, size);
    return block.layout == LAYOUT_PLANES ? out_of_planes(decoded) : decoded;
}

void check_block_content(Block block, Bytes content)
{
    CHECK_EQUAL(number_at(block.content_checksum), XXH3_64bits(content.data, content.size));
}

/* Reads the block that starts `offset` bytes into a file or a list. */
static void read_block_into(Vfs *vfs, const PakLayout *layout, Block block, Bytes whole,
                            size_t offset)
{
    size_t left = whole.size - offset;
    size_t size = left < layout->block_bytes ? left : layout->block_bytes;
    CHECK(block.layout <= LAYOUT_PLANES);
    Bytes content = decode_block(vfs, layout, block, (Bytes){0}, size);
    check_block_content(block, content);
    memcpy(whole.data + offset, content.data, size);
}

Bytes read_list(Vfs *vfs, const PakLayout *layout)
{
    size_t size = (size_t)number_at(layout->trailer + AT_LIST_BYTES);
    Bytes list = {scratch(size), size};
    CHECK_EQUAL(layout->blocks.count, padded(size, layout->block_bytes) / layout->block_bytes);
    for (size_t i = 0; i < layout->blocks.count; i++) {
        Block block = block_of_record(layout->blocks.first + i * BLOCK_RECORD_BYTES, 0);
        read_block_into(vfs, layout, block, list, i * layout->block_bytes);
    }
    return list;
}

/* ---- A full pak ---- */

static size_t slot_target(const uint8_t *slot)
{
    return (size_t)(number_at(slot + 24) & 0xFFFFFFFFFFFFFF);
}

static Bytes read_file(Vfs *vfs, const PakLayout *layout, const uint8_t *slot)
{
    size_t size = (size_t)number_at(slot + 16);
    size_t record = slot_target(slot);
    Bytes content = {scratch(size), size};
    if (size == 0) {
        CHECK_EQUAL(record, 0);
        return content;
    }
    uint64_t end = 0;
    for (size_t i = 0; i * layout->block_bytes < size; i++) {
        Block block;
        CHECK(find_block(layout, record, i, &block));
        CHECK(i == 0 ? block.offset % 16 == 0 : block.offset == end);
        read_block_into(vfs, layout, block, content, i * layout->block_bytes);
        end = block.offset + block.stored_bytes;
    }
    Id content_id = id_at(layout->files.first + record * FILE_RECORD_BYTES + BLOCK_RECORD_BYTES);
    CHECK(are_same_id(content_id, id_of(content.data, size)));
    return content;
}

static size_t look_up(const PakLayout *layout, Id hash)
{
    size_t home = (size_t)((hash.high >> 32) * number_at(layout->trailer + AT_HOME_COUNT) >> 32);
    for (size_t i = home;; i++) {
        CHECK(i < layout->slots.count && i - home <= FARTHEST_FROM_HOME);
        const uint8_t *slot = layout->slots.first + i * SLOT_BYTES;
        CHECK(slot[31] != 0 && id_at(slot).high <= hash.high);
        if (are_same_id(id_at(slot), hash))
            return i;
    }
}

/* Gives the path to its entry, and theirs to all under it. Entries are numbered as the slots. */
static void name_entries(ReadPak *pak, const char *path, ReadKind kind)
{
    const PakLayout *layout = &pak->layout;
    size_t number = look_up(layout, id_of(path, strlen(path)));
    const uint8_t *slot = layout->slots.first + number * SLOT_BYTES;
    CHECK_EQUAL(pak->entries[number].kind, kind);
    pak->entries[number].path = path;

    size_t position = slot_target(slot);
    const char *previous = "";
    for (uint64_t i = 0; kind == READ_FOLDER && i < number_at(slot + 16); i++) {
        if (layout->index.data[position] == 0)
            position = (size_t)padded(position, PAGE_BYTES);
        const uint8_t *record = layout->index.data + position;
        int length = record[1] | record[2] << 8;
        CHECK(position % PAGE_BYTES + 3 + (size_t)length <= PAGE_BYTES);
        const char *name = text("%.*s", length, (const char *)record + 3);
        CHECK(strcmp(previous, name) < 0);
        name_entries(pak, child_path(path, name), (ReadKind)record[0]);
        previous = name;
        position += 3 + (size_t)length;
    }
}

static void read_full_pak(Vfs *vfs, ReadPak *pak)
{
    const PakLayout *layout = &pak->layout;
    pak->entries = scratch(layout->slots.count * sizeof(ReadEntry));
    for (size_t i = 0; i < layout->slots.count; i++) {
        const uint8_t *slot = layout->slots.first + i * SLOT_BYTES;
        pak->entries[i] = (ReadEntry){.path_hash = id_at(slot), .kind = (ReadKind)slot[31]};
        if (slot[31] != 0)
            CHECK_EQUAL(look_up(layout, id_at(slot)), i);
        if (slot[31] == READ_FILE)
            pak->entries[i].content = read_file(vfs, layout, slot);
        if (slot[31] == READ_FOLDER && !layout->has_names)
            CHECK(number_at(slot + 16) == 0 && slot_target(slot) == 0);
    }
    if (layout->has_names)
        name_entries(pak, "", READ_FOLDER);
    for (size_t i = 0; i < layout->slots.count; i++)
        if (pak->entries[i].kind != 0)
            pak->entries[pak->entry_count++] = pak->entries[i];
}

/* ---- Any pak ---- */

static void check_ends(const PakLayout *layout)
{
    const uint8_t *header = layout->pak.data;
    const uint8_t *trailer = layout->trailer;
    const char *codecs = (const char *)header + AT_CODECS;
    CHECK(memcmp(header, "VFSPAK\r\n", 8) == 0 && memcmp(trailer, "VFSPAKND", 8) == 0);
    CHECK_EQUAL(number_at(header + AT_VERSION), 3); /* and no flags */
    CHECK_EQUAL(number_at(header + 504), XXH3_64bits(header, 504));
    CHECK_EQUAL(number_at(trailer + 184), XXH3_64bits(trailer, 184));
    CHECK_EQUAL(number_at(trailer + AT_PAK_BYTES), layout->pak.size);
    CHECK_EQUAL(number_at(trailer + AT_FLAGS) | 1, 3);
    CHECK_EQUAL(number_at(trailer + AT_CODECS_CHECKSUM), XXH3_64bits(codecs, strlen(codecs)));
}

static void check_pages(const PakLayout *layout)
{
    Bytes index = layout->index;
    Id index_hash = id_at(layout->trailer + AT_INDEX_HASH);
    uint64_t seed = index_hash.low + number_at(layout->trailer + AT_INDEX_OFFSET);
    Id so_far = {0};
    uint8_t *page = scratch(PAGE_BYTES + ID_BYTES);
    for (size_t i = 0; i * PAGE_BYTES < index.size; i++) {
        size_t left = index.size - i * PAGE_BYTES;
        size_t size = left < PAGE_BYTES ? left : PAGE_BYTES;
        memcpy(page, index.data + i * PAGE_BYTES, size);
        CHECK_EQUAL(number_at(index.data + index.size + i * CHECKSUM_BYTES),
                    XXH3_64bits_withSeed(page, size, seed + i));
        put_id(page + size, so_far);
        so_far = id_of(page, size + ID_BYTES);
    }
    CHECK(are_same_id(so_far, index_hash));
}

static void read_ids(ReadPak *pak)
{
    const PakLayout *layout = &pak->layout;
    uint64_t base_count = number_at(layout->trailer + AT_BASE_COUNT);
    const uint8_t *bases = NULL;
    if (layout->cells.count > 0) {
        pak->replaced_count = (size_t)number_at(layout->cells.first);
        pak->generation = number_at(layout->cells.first + 8);
        CHECK_EQUAL(layout->cells.count,
                    CELLS_BEFORE_BASES + CELLS_OF_A_BASE * base_count + pak->replaced_count);
        bases = layout->cells.first + (size_t)CELLS_BEFORE_BASES * CELL_BYTES;
        pak->replaced_ids = bases + base_count * CELLS_OF_A_BASE * CELL_BYTES;
    }
    CHECK_EQUAL(base_count, pak->base != NULL);
    CHECK(pak->generation > 0 || !pak->base);

    pak->version_id = id_at(layout->trailer + AT_VERSION_ID);
    pak->pak_id = id_of_pair(pak->version_id, (Id){base_count, pak->generation});
    if (pak->base) {
        CHECK(bases && are_same_id(id_at(bases), pak->base->version_id));
        pak->pak_id = id_of_pair(pak->pak_id, id_at(bases));
    }
    for (size_t i = 0; i < pak->replaced_count; i++)
        pak->pak_id = id_of_pair(pak->pak_id, id_at(pak->replaced_ids + i * ID_BYTES));
}

const ReadPak *read_pak(Vfs *vfs, Bytes pak, const ReadPak *base)
{
    ReadPak *read = scratch(sizeof *read);
    *read = (ReadPak){.layout = layout_of(pak), .base = base};
    check_ends(&read->layout);
    check_pages(&read->layout);
    read_ids(read);
    if (base)
        read_patch(vfs, read);
    else
        read_full_pak(vfs, read);
    return read;
}

static const ReadEntry *own_entry(const ReadPak *pak, const char *path, size_t length)
{
    Id hash = id_of(path, length);
    for (size_t i = 0; i < pak->entry_count; i++)
        if (are_same_id(pak->entries[i].path_hash, hash))
            return &pak->entries[i];
    return NULL;
}

const ReadEntry *read_pak_find(const ReadPak *pak, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const ReadEntry *above = own_entry(pak, path, (size_t)(slash - path));
        if (above && above->kind != READ_FOLDER)
            return NULL;
    }
    const ReadEntry *entry = own_entry(pak, path, strlen(path));
    if (entry)
        return entry->kind == READ_MARKER ? NULL : entry;
    return pak->base ? read_pak_find(pak->base, path) : NULL;
}

static void check_entry(const ReadPak *pak, const ModelEntry *wanted)
{
    const ReadEntry *entry = read_pak_find(pak, wanted->path);
    Bytes content = wanted->content;
    CHECK(entry);
    CHECK_EQUAL(entry->kind, content.data ? READ_FILE : READ_FOLDER);
    CHECK_EQUAL(entry->content.size, content.size);
    CHECK(!content.data || memcmp(entry->content.data, content.data, content.size) == 0);
}

void check_pak_gives(const ReadPak *pak, const TreeModel *model)
{
    Id version_id = id_of("", 0);
    for (const ModelEntry *each = model->entries; each < model->entries + model->count; each++) {
        check_entry(pak, each);
        Id term = id_of(each->path, strlen(each->path));
        if (each->content.data)
            term = id_of_pair(term, id_of(each->content.data, each->content.size));
        version_id.low += term.low;
        version_id.high += term.high;
    }
    CHECK(are_same_id(pak->version_id, version_id));

    for (const ReadPak *each = pak; each; each = each->base) {
        for (size_t i = 0; i < each->entry_count; i++) {
            const char *path = each->entries[i].path;
            CHECK_EQUAL(path != NULL, each->layout.has_names);
            if (path && *path && !model_find(model, path))
                CHECK(!read_pak_find(pak, path));
        }
    }
}
