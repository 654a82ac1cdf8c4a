#include "pak_layout.h"

#define FILES_IN_A_GROUP 64
#define GROUP_BYTES 16
#define SMALLEST_FILE_WITH_ID ((uint64_t)64 << 10)

uint64_t number_at(const uint8_t *bytes)
{
    VfsReader reader = vfs_reader(bytes, 8);
    return vfs_take_u64(&reader);
}

uint64_t take_varint(VfsReader *reader)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = vfs_take_u8(reader);
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

uint64_t stepped(uint64_t number, uint64_t step)
{
    return step % 2 == 0 ? number + step / 2 : number - step / 2 - 1;
}

uint64_t padded(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* ---- The index ---- */

/* Takes a section off the end of `rest`. */
static bool take_section(Bytes *rest, uint64_t count, size_t record_bytes, size_t alignment,
                         Records *out)
{
    if (count > rest->size)
        return false;
    uint64_t size = padded(count * record_bytes, alignment);
    if (size > rest->size)
        return false;
    rest->size -= (size_t)size;
    *out = (Records){rest->data + rest->size, (size_t)count};
    return true;
}

static bool find_sections(PakLayout *layout)
{
    const uint8_t *trailer = layout->trailer;
    uint64_t file_count = layout->is_patch ? 0 : number_at(trailer + AT_RECORD_COUNT);
    uint64_t group_count = padded(file_count, FILES_IN_A_GROUP) / FILES_IN_A_GROUP;
    uint64_t block_count = number_at(trailer + AT_BLOCK_COUNT);
    uint64_t cell_count = number_at(trailer + AT_CELL_COUNT);
    uint64_t slot_count = number_at(trailer + AT_SLOT_COUNT);
    Bytes rest = layout->index;
    return take_section(&rest, block_count, BLOCK_RECORD_BYTES, 1, &layout->blocks) &&
           take_section(&rest, cell_count, CELL_BYTES, SECTION_ALIGNMENT, &layout->cells) &&
           take_section(&rest, group_count, GROUP_BYTES, SECTION_ALIGNMENT, &layout->groups) &&
           take_section(&rest, file_count, FILE_RECORD_BYTES, SECTION_ALIGNMENT, &layout->files) &&
           take_section(&rest, slot_count, SLOT_BYTES, SECTION_ALIGNMENT, &layout->slots);
}

bool find_layout(Bytes pak, PakLayout *out)
{
    *out = (PakLayout){.pak = pak};
    if (pak.size < HEADER_BYTES + TRAILER_BYTES)
        return false;
    size_t end = pak.size - TRAILER_BYTES;
    out->trailer = pak.data + end;
    out->block_bytes = (size_t)number_at(out->trailer + AT_BLOCK_BYTES);
    out->is_patch = number_at(out->trailer + AT_BASE_COUNT) > 0;
    out->has_names = (number_at(out->trailer + AT_FLAGS) & 1) == 0;

    uint64_t offset = number_at(out->trailer + AT_INDEX_OFFSET);
    uint64_t size = number_at(out->trailer + AT_INDEX_BYTES);
    if (offset < HEADER_BYTES || offset > end || size > end - offset)
        return false;
    uint64_t page_count = padded(size, PAGE_BYTES) / PAGE_BYTES;
    if (offset + size + page_count * CHECKSUM_BYTES != end)
        return false;
    out->index = (Bytes){pak.data + offset, (size_t)size};
    return find_sections(out);
}

PakLayout layout_of(Bytes sound_pak)
{
    PakLayout layout;
    CHECK(find_layout(sound_pak, &layout));
    return layout;
}

Block block_of_record(uint8_t *record, uint64_t origin)
{
    return (Block){.offset = origin + (number_at(record) & 0xFFFFFFFFFFFF),
                   .codec = record[6],
                   .layout = (Layout)record[7],
                   .stored_bytes = (uint32_t)number_at(record + 8),
                   .stored_checksum = record + 12,
                   .content_checksum = record + 16};
}

bool find_block(const PakLayout *layout, size_t file_record, uint64_t block_number, Block *out)
{
    if (file_record >= layout->files.count)
        return false;
    uint8_t *record = layout->files.first + file_record * FILE_RECORD_BYTES;
    const uint8_t *group = layout->groups.first + file_record / FILES_IN_A_GROUP * GROUP_BYTES;
    *out = block_of_record(record, number_at(group));
    if (block_number == 0)
        return true;

    uint64_t second = number_at(group + 8) + (uint32_t)number_at(record + 40);
    uint64_t wanted = second + block_number - 1;
    if (wanted >= layout->blocks.count)
        return false;
    *out = block_of_record(layout->blocks.first + wanted * BLOCK_RECORD_BYTES, out->offset);
    return true;
}

Bytes stored_bytes_of(const PakLayout *layout, Block block)
{
    if (block.offset > layout->pak.size || block.stored_bytes > layout->pak.size - block.offset)
        return (Bytes){0};
    return (Bytes){layout->pak.data + block.offset, block.stored_bytes};
}

/* ---- A patch's list ---- */

typedef struct Parser {
    PatchList *list;
    VfsReader parts[PART_COUNT];
    Stretch *next_stretch;
    uint64_t extent_old_number;
    Stretch last_source;
} Parser;

/* The same as vfs_take_bytes, for bytes that a forger may change. */
static uint8_t *take_from(Parser *parser, ListPart part, size_t size)
{
    Bytes whole = parser->list->parts[part];
    size_t used = whole.size - parser->parts[part].left;
    return vfs_take_bytes(&parser->parts[part], size) ? whole.data + used : NULL;
}

static const char *take_name(VfsReader *names)
{
    size_t length = strnlen((const char *)names->next, names->left);
    return (const char *)vfs_take_bytes(names, length + 1);
}

static void parse_entries(Parser *parser, bool has_names)
{
    for (size_t i = 0; i < parser->list->entry_count; i++) {
        ListEntry *entry = &parser->list->entries[i];
        entry->kind = (ListKind)vfs_take_u8(&parser->parts[PART_KINDS]);
        if (entry->kind != LISTED_MARKER)
            entry->number = take_varint(&parser->parts[PART_SIZES]);
        if (i > 0 && has_names)
            entry->name = take_name(&parser->parts[PART_NAMES]);
        else if (i > 0)
            entry->path_hash = take_from(parser, PART_HASHES, ID_BYTES);
    }
}

static void parse_extents(Parser *parser, ListEntry *entry)
{
    VfsReader *part = &parser->parts[PART_EXTENTS];
    uint64_t drift = 0;
    entry->extents = parser->next_stretch;
    for (uint64_t offset = 0; offset < entry->number && !part->overrun;) {
        Stretch extent = {.size = take_varint(part)};
        if (extent.size == 0)
            extent.size = entry->number - offset;
        uint64_t origin = take_varint(part);
        extent.is_own = origin == 0;
        if (!extent.is_own) {
            parser->extent_old_number = stepped(parser->extent_old_number, origin - 1);
            extent.old_number = parser->extent_old_number;
            extent.old_offset = stepped(offset + drift, take_varint(part));
            drift = extent.old_offset - offset;
        }
        *parser->next_stretch++ = extent;
        entry->extent_count++;
        offset += extent.size;
    }
}

static void parse_files(Parser *parser)
{
    for (size_t i = 0; i < parser->list->entry_count; i++) {
        ListEntry *entry = &parser->list->entries[i];
        if (entry->kind != LISTED_OWN_FILE && entry->kind != LISTED_FILE_OF_EXTENTS)
            continue;
        if (entry->number >= SMALLEST_FILE_WITH_ID)
            entry->content_id = take_from(parser, PART_HASHES, ID_BYTES);
        if (entry->kind == LISTED_FILE_OF_EXTENTS)
            parse_extents(parser, entry);
    }
}

static void parse_sources(Parser *parser, uint64_t count, Segment *segment)
{
    VfsReader *part = &parser->parts[PART_SOURCES];
    segment->sources = parser->next_stretch;
    for (; segment->source_count < count && !part->overrun; segment->source_count++) {
        Stretch last = parser->last_source;
        uint64_t step = take_varint(part);
        uint64_t start = step == 0 ? last.old_offset + last.size : 0;
        Stretch source = {.old_number = stepped(last.old_number, step)};
        source.old_offset = stepped(start, take_varint(part));
        source.size = take_varint(part);
        parser->last_source = source;
        *parser->next_stretch++ = source;
    }
}

static Segment parse_segment(Parser *parser, uint64_t offset)
{
    VfsReader *part = &parser->parts[PART_SEGMENTS];
    uint8_t form = vfs_take_u8(part);
    Block block = {.offset = form & 0x40 ? padded(offset, 16) : offset,
                   .codec = form & 15U,
                   .layout = (Layout)(form >> 4 & 3)};
    bool has_differences = block.layout == LAYOUT_DIFFERENCES;
    Segment segment = {.content_bytes = (size_t)take_varint(part)};
    segment.decoded_bytes = has_differences ? (size_t)take_varint(part) : segment.content_bytes;
    block.stored_bytes = block.codec ? (size_t)take_varint(part) : segment.decoded_bytes;
    if (block.layout >= LAYOUT_PREFIXED) {
        (void)take_varint(part); /* the cost */
        parse_sources(parser, take_varint(part), &segment);
    }
    block.content_checksum = take_from(parser, PART_HASHES, CHECKSUM_BYTES);
    if (block.codec || has_differences)
        block.stored_checksum = take_from(parser, PART_HASHES, 4);
    segment.block = block;
    return segment;
}

static void parse_segments(Parser *parser)
{
    PatchList *list = parser->list;
    uint64_t offset = HEADER_BYTES;
    while (parser->parts[PART_SEGMENTS].left > 0) {
        Segment segment = parse_segment(parser, offset);
        if (parser->parts[PART_HASHES].overrun)
            return;
        list->segments[list->segment_count++] = segment;
        offset = segment.block.offset + segment.block.stored_bytes;
    }
}

bool parse_list(Bytes list, bool has_names, PatchList *out)
{
    *out = (PatchList){0};
    Parser parser = {.list = out};
    VfsReader whole = vfs_reader(list.data, list.size);
    for (size_t i = 0; i < PART_COUNT; i++) {
        size_t size = (size_t)take_varint(&whole);
        out->parts[i] = (Bytes){list.data + list.size - whole.left, size};
        if (!vfs_take_bytes(&whole, size))
            return false;
        parser.parts[i] = vfs_reader(out->parts[i].data, size);
    }

    /* Each takes at least a byte, but for one of either kind that overruns its part. */
    size_t most_stretches = out->parts[PART_EXTENTS].size + out->parts[PART_SOURCES].size + 2;
    parser.next_stretch = scratch(most_stretches * sizeof(Stretch));
    out->entry_count = out->parts[PART_KINDS].size;
    out->entries = scratch(out->entry_count * sizeof(ListEntry));
    out->segments = scratch(out->parts[PART_SEGMENTS].size * sizeof(Segment));
    parse_entries(&parser, has_names);
    parse_files(&parser);
    parse_segments(&parser);

    for (size_t i = 0; i < PART_COUNT; i++)
        if (i != PART_OLD_KEYS && (parser.parts[i].left > 0 || parser.parts[i].overrun))
            return false;
    return whole.left == 0 && !whole.overrun;
}
