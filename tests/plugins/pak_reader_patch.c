/* The part of the tests' reader that rebuilds a patch's files. */
#include "pak_reader.h"

#define KEY_BYTES 8
#define MAX_SEGMENT_BYTES ((size_t)4 << 20)
#define MAX_PREFIX_BYTES ((size_t)16 << 20)

/* Fills a buffer whose size is known from the start. */
typedef struct Filler {
    Bytes whole;
    size_t used;
} Filler;

static Filler filler_of(size_t size)
{
    return (Filler){{scratch(size), size}, 0};
}

static void append(Filler *filler, const uint8_t *bytes, uint64_t size)
{
    CHECK(bytes && size <= filler->whole.size - filler->used);
    memcpy(filler->whole.data + filler->used, bytes, (size_t)size);
    filler->used += (size_t)size;
}

static Bytes filled(Filler filler)
{
    CHECK_EQUAL(filler.used, filler.whole.size);
    return filler.whole;
}

/* ---- Entries ---- */

static void name_entries(ReadPak *patch)
{
    const ListEntry *listed = patch->list.entries;
    size_t next = 1;
    patch->entries[0].path = "";
    for (size_t folder = 0; folder < patch->entry_count; folder++) {
        for (uint64_t i = 0; listed[folder].kind == LISTED_FOLDER && i < listed[folder].number;
             i++, next++) {
            CHECK(next > folder && next < patch->entry_count);
            CHECK(i == 0 || strcmp(listed[next - 1].name, listed[next].name) < 0);
            const char *path = child_path(patch->entries[folder].path, listed[next].name);
            patch->entries[next].path = path;
            patch->entries[next].path_hash = id_of(path, strlen(path));
        }
    }
    CHECK_EQUAL(next, patch->entry_count);
}

static void read_entries(ReadPak *patch)
{
    static const ReadKind kinds[] = {READ_MARKER, READ_FOLDER, READ_FILE, READ_FILE, READ_FILE};
    patch->entry_count = patch->list.entry_count;
    patch->entries = scratch(patch->entry_count * sizeof(ReadEntry));
    for (size_t i = 0; i < patch->entry_count; i++) {
        const ListEntry *listed = &patch->list.entries[i];
        CHECK(listed->kind < LISTED_KIND_COUNT);
        patch->entries[i].kind = kinds[listed->kind];
        patch->entries[i].path_hash = listed->path_hash ? id_at(listed->path_hash) : id_of("", 0);
        if (listed->kind == LISTED_FOLDER && !patch->layout.has_names)
            CHECK_EQUAL(listed->number, 0);
    }
    CHECK(patch->entry_count > 0 && patch->entries[0].kind == READ_FOLDER);
    if (patch->layout.has_names)
        name_entries(patch);
}

/* ---- Old files ---- */

static uint64_t key_of_number(const ReadPak *patch, uint64_t number)
{
    if (number < patch->entry_count)
        return patch->entries[number].path_hash.high;
    Bytes keys = patch->list.parts[PART_OLD_KEYS];
    uint64_t place = number - patch->entry_count;
    CHECK(place < keys.size / KEY_BYTES);
    return number_at(keys.data + place * KEY_BYTES);
}

static const ReadEntry *find_by_key(const ReadPak *pak, uint64_t key)
{
    CHECK(pak);
    for (size_t i = 0; i < pak->entry_count; i++)
        if (pak->entries[i].path_hash.high == key)
            return &pak->entries[i];
    return find_by_key(pak->base, key);
}

static void append_old(Filler *filler, const ReadPak *patch, Stretch stretch)
{
    const ReadEntry *old = find_by_key(patch->base, key_of_number(patch, stretch.old_number));
    CHECK_EQUAL(old->kind, READ_FILE);
    CHECK(stretch.old_offset + stretch.size <= old->content.size);
    append(filler, old->content.data + stretch.old_offset, stretch.size);
}

/* ---- Segments ---- */

static VfsReader take_part(VfsReader *whole)
{
    size_t size = (size_t)take_varint(whole);
    const uint8_t *bytes = vfs_take_bytes(whole, size);
    CHECK(bytes);
    return vfs_reader(bytes, size);
}

static Bytes with_differences(Bytes prefix, Bytes differences, size_t size)
{
    VfsReader rest = vfs_reader(differences.data, differences.size);
    VfsReader moves = take_part(&rest);
    VfsReader gaps = take_part(&rest);
    VfsReader changes = take_part(&rest);
    Filler filler = filler_of(size);
    for (uint64_t place = 0; moves.left > 0;) {
        size_t literal_bytes = (size_t)take_varint(&moves);
        uint64_t copied_bytes = take_varint(&moves);
        append(&filler, vfs_take_bytes(&rest, literal_bytes), literal_bytes);
        place = stepped(place + literal_bytes, take_varint(&moves));
        CHECK(place <= prefix.size && copied_bytes <= prefix.size - place);
        append(&filler, prefix.data + place, copied_bytes);
        place += copied_bytes;
    }
    Bytes content = filled(filler);
    for (uint64_t place = 0; changes.left > 0; place++) {
        place += take_varint(&gaps);
        CHECK(place < size);
        content.data[place] += vfs_take_u8(&changes);
    }
    CHECK(rest.left == 0 && gaps.left == 0 && !gaps.overrun && !moves.overrun);
    return content;
}

static Bytes prefix_of(const ReadPak *patch, const Segment *segment)
{
    size_t size = 0;
    for (size_t i = 0; i < segment->source_count; i++)
        size += (size_t)segment->sources[i].size;
    CHECK(size <= MAX_PREFIX_BYTES && segment->source_count <= 4096);
    CHECK_EQUAL(size > 0, segment->block.layout >= LAYOUT_PREFIXED);
    Filler filler = filler_of(size);
    for (size_t i = 0; i < segment->source_count; i++)
        append_old(&filler, patch, segment->sources[i]);
    return filled(filler);
}

static Bytes read_segment(Vfs *vfs, const ReadPak *patch, const Segment *segment)
{
    Block block = segment->block;
    CHECK(segment->content_bytes > 0 && segment->content_bytes <= MAX_SEGMENT_BYTES);
    CHECK(segment->decoded_bytes <= segment->content_bytes);
    Bytes prefix = prefix_of(patch, segment);
    Bytes codecs_prefix = block.layout == LAYOUT_PREFIXED ? prefix : (Bytes){0};
    Bytes content = decode_block(vfs, &patch->layout, block, codecs_prefix, segment->decoded_bytes);
    if (block.layout == LAYOUT_DIFFERENCES)
        content = with_differences(prefix, content, segment->content_bytes);
    check_block_content(block, content);
    return content;
}

static Bytes read_own_bytes(Vfs *vfs, const ReadPak *patch)
{
    const PatchList *list = &patch->list;
    size_t size = 0;
    for (size_t i = 0; i < list->segment_count; i++)
        size += list->segments[i].content_bytes;
    Filler filler = filler_of(size);
    uint64_t end = HEADER_BYTES;
    for (const Segment *each = list->segments; each < list->segments + list->segment_count;
         each++) {
        append(&filler, read_segment(vfs, patch, each).data, each->content_bytes);
        end = each->block.offset + each->block.stored_bytes;
    }
    CHECK_EQUAL(block_of_record(patch->layout.blocks.first, 0).offset, end);
    return filled(filler);
}

/* ---- Files ---- */

static Bytes read_file(const ReadPak *patch, const ListEntry *listed, VfsReader *own)
{
    size_t size = (size_t)listed->number;
    Filler filler = filler_of(size);
    if (listed->kind == LISTED_OWN_FILE)
        append(&filler, vfs_take_bytes(own, size), size);
    for (size_t i = 0; i < listed->extent_count; i++) {
        Stretch extent = listed->extents[i];
        if (extent.is_own)
            append(&filler, vfs_take_bytes(own, (size_t)extent.size), extent.size);
        else
            append_old(&filler, patch, extent);
    }
    Bytes content = filled(filler);
    if (listed->content_id)
        CHECK(are_same_id(id_at(listed->content_id), id_of(content.data, size)));
    return content;
}

void read_patch(Vfs *vfs, ReadPak *patch)
{
    const PakLayout *layout = &patch->layout;
    CHECK(layout->slots.count == 0 && number_at(layout->trailer + AT_HOME_COUNT) == 0);
    CHECK(layout->cells.first == layout->index.data);
    CHECK(parse_list(read_list(vfs, layout), layout->has_names, &patch->list));
    read_entries(patch);

    Bytes own_bytes = read_own_bytes(vfs, patch);
    VfsReader own = vfs_reader(own_bytes.data, own_bytes.size);
    for (size_t i = 0; i < patch->entry_count; i++) {
        const ListEntry *listed = &patch->list.entries[i];
        if (listed->kind == LISTED_EQUAL_FILE) {
            CHECK(listed->number > 0 && listed->number < i);
            CHECK_EQUAL(patch->entries[i - listed->number].kind, READ_FILE);
            patch->entries[i].content = patch->entries[i - listed->number].content;
        } else if (patch->entries[i].kind == READ_FILE) {
            patch->entries[i].content = read_file(patch, listed, &own);
        }
    }
    CHECK_EQUAL(own.left, 0);
}
