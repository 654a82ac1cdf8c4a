/* The index of formats that have none of their own:
 *
 *   opening | blocks | an entry for each block, in pieces | seal | footer | closing
 *
 * An entry is a block's size and its mark, which keeps any other block out of its place. The footer
 * has the checksum of the sizes, and the seal that of the marks. They are apart so that version
 * 0.1.0, which knows no marks, can read and check the file.
 *
 * A file with no sound index at its end, and files that were joined, are decoded in order.
 * The blocks that turn up must then give both checksums. */
#include "stream.h"

#define SIZE_BYTES 4
#define MARK_BYTES 4
#define ENTRY_BYTES (SIZE_BYTES + MARK_BYTES)
#define PIECE_BYTES ((size_t)16 << 10)
#define PIECE_BLOCKS (PIECE_BYTES / ENTRY_BYTES)
#define SEAL_BYTES 4
#define FOOTER_BYTES 16
#define CHECKED_FOOTER_BYTES 12
#define FIRST_CHECKSUM 0x811C9DC5U
/* Shorter than this, the start of an opening might be a file of another tool's. */
#define TELLING_PREFIX_BYTES 16

typedef enum Layout {
    LAYOUT_SIZES, /* as version 0.1.0 wrote it: no marks and no seal */
    LAYOUT_SIZES_AND_MARKS,
    LAYOUT_COUNT
} Layout;

typedef struct Footer {
    uint64_t size;
    uint32_t block_bytes;
    Layout layout;
    uint8_t bytes[FOOTER_BYTES];
    uint8_t seal[SEAL_BYTES];
} Footer;

static const size_t entry_bytes[LAYOUT_COUNT] = {SIZE_BYTES, ENTRY_BYTES};
static const StreamTally opened_tally = {FIRST_CHECKSUM, FIRST_CHECKSUM, .awaits_closing = true};

/* FNV-1a */
static uint32_t add_to_checksum(uint32_t checksum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        checksum = (checksum ^ bytes[i]) * 0x01000193U;
    return checksum;
}

uint32_t vfs_index_mark(const uint8_t *ending)
{
    return add_to_checksum(FIRST_CHECKSUM, ending, VFS_STREAM_ENDING_BYTES);
}

static void put_entry(uint8_t *out, uint64_t packed_bytes, uint32_t mark)
{
    out = vfs_put_number(out, packed_bytes, SIZE_BYTES);
    vfs_put_number(out, mark, MARK_BYTES);
}

void vfs_index_tally_block(StreamTally *tally, uint64_t packed_bytes, uint32_t mark)
{
    uint8_t entry[ENTRY_BYTES];
    put_entry(entry, packed_bytes, mark);
    tally->sizes_checksum = add_to_checksum(tally->sizes_checksum, entry, SIZE_BYTES);
    tally->marks_checksum = add_to_checksum(tally->marks_checksum, entry + SIZE_BYTES, MARK_BYTES);
}

static size_t wrapped_seal_bytes(const VfsStreamCarrier *carrier, Layout layout)
{
    return layout == LAYOUT_SIZES ? 0 : carrier->wrapped_bytes(SEAL_BYTES);
}

/* Fills in the fields from the bytes. False if no footer has such fields. */
static bool footer_parse(Footer *footer)
{
    VfsReader fields = vfs_reader(footer->bytes, FOOTER_BYTES);
    footer->size = vfs_take_u64(&fields);
    uint32_t word = vfs_take_u32(&fields);
    footer->block_bytes = word & 0xFFFFFF;
    footer->layout = (Layout)(word >> 24);
    return footer->size > 0 && footer->block_bytes > 0 &&
           footer->block_bytes <= VFS_MAX_BLOCK_BYTES && footer->layout < LAYOUT_COUNT;
}

static bool footer_agrees(const Footer *footer, const StreamTally *tally)
{
    VfsReader seal = vfs_reader(footer->seal, SEAL_BYTES);
    if (footer->layout != LAYOUT_SIZES && vfs_take_u32(&seal) != tally->marks_checksum)
        return false;
    VfsReader stated = vfs_reader(footer->bytes + CHECKED_FOOTER_BYTES, 4);
    return add_to_checksum(tally->sizes_checksum, footer->bytes, CHECKED_FOOTER_BYTES) ==
           vfs_take_u32(&stated);
}

static bool starts_with(VfsReader bytes, VfsStreamMarker marker, size_t least_bytes)
{
    size_t size = vfs_part_size(bytes.left, 0, marker.size);
    return size >= least_bytes && memcmp(bytes.next, marker.bytes, size) == 0;
}

/* ---- Writing ---- */

static VfsStatus write_head(VfsStreamFile *file)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    return vfs_stream_emit(file, carrier->opening.bytes, carrier->opening.size);
}

static VfsStatus emit_wrapped(VfsStreamFile *file, const uint8_t *payload, size_t size)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    uint8_t *wrapped = vfs_allocate(file->host, carrier->wrapped_bytes(size));
    if (!wrapped)
        return VFS_ERROR_NO_MEMORY;
    carrier->wrap(payload, size, wrapped);
    VfsStatus status = vfs_stream_emit(file, wrapped, carrier->wrapped_bytes(size));
    file->host->release(file->host, wrapped);
    return status;
}

static VfsStatus write_entries(VfsStreamFile *file, const VfsStreamBlock *all, size_t all_count,
                               StreamTally *tally)
{
    uint8_t payload[PIECE_BYTES];
    VfsStatus status = VFS_OK;
    for (size_t first = 0; first < all_count && status == VFS_OK; first += PIECE_BLOCKS) {
        size_t count = vfs_part_size(all_count, first, PIECE_BLOCKS);
        const VfsStreamBlock *blocks = all + first;
        for (size_t i = 0; i < count; i++) {
            put_entry(payload + i * ENTRY_BYTES, blocks[i].packed_bytes, blocks[i].tag);
            vfs_index_tally_block(tally, blocks[i].packed_bytes, blocks[i].tag);
        }
        status = emit_wrapped(file, payload, count * ENTRY_BYTES);
    }
    return status;
}

static VfsStatus write_footer(VfsStreamFile *file, const StreamTally *tally)
{
    Footer footer;
    vfs_put_number(footer.seal, tally->marks_checksum, SEAL_BYTES);
    uint8_t *end = vfs_put_number(footer.bytes, file->size, 8);
    end = vfs_put_number(end, file->blocks[0].raw_bytes, 3);
    end = vfs_put_number(end, LAYOUT_SIZES_AND_MARKS, 1);
    uint32_t checksum = add_to_checksum(tally->sizes_checksum, footer.bytes, CHECKED_FOOTER_BYTES);
    vfs_put_number(end, checksum, 4);
    VfsStatus status = emit_wrapped(file, footer.seal, SEAL_BYTES);
    if (status != VFS_OK)
        return status;
    return emit_wrapped(file, footer.bytes, FOOTER_BYTES);
}

static VfsStatus write_tail(VfsStreamFile *file, const VfsHost *host, const VfsStreamBlock *blocks,
                            size_t count)
{
    (void)host;
    StreamTally tally = opened_tally;
    VfsStatus status = write_entries(file, blocks, count, &tally);
    if (status == VFS_OK)
        status = write_footer(file, &tally);
    if (status != VFS_OK)
        return status;
    const VfsStreamMarker *closing = &file->format->carrier->closing;
    return vfs_stream_emit(file, closing->bytes, closing->size);
}

/* ---- Reading it from the end ---- */

static VfsStatus fetch_wrapped(const VfsStreamFile *file, uint64_t offset, uint8_t *payload,
                               size_t size)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    uint8_t *wrapped = vfs_allocate(file->host, carrier->wrapped_bytes(size));
    VfsStatus status =
        wrapped ? vfs_read_exactly(file->below, offset, wrapped, carrier->wrapped_bytes(size))
                : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        carrier->unwrap(wrapped, size, payload);
    file->host->release(file->host, wrapped);
    return status;
}

/* Adds the blocks, and sets the size only if they lead exactly up to `list_offset`. */
static VfsStatus read_list(VfsStreamFile *file, VfsStreamIndex *index, const Footer *footer,
                           uint64_t list_offset, uint64_t list_bytes)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    bool has_marks = footer->layout == LAYOUT_SIZES_AND_MARKS;
    StreamTally tally = opened_tally;
    VfsStreamBlock block = {.packed_offset = carrier->opening.size};
    uint64_t piece_offset = list_offset;
    for (uint64_t done = 0; done < list_bytes; done += PIECE_BYTES) {
        uint8_t payload[PIECE_BYTES];
        size_t bytes = vfs_part_size(list_bytes, done, PIECE_BYTES);
        VfsStatus status = fetch_wrapped(file, piece_offset, payload, bytes);
        if (status != VFS_OK)
            return status;
        piece_offset += carrier->wrapped_bytes(bytes);
        for (VfsReader entries = vfs_reader(payload, bytes); entries.left > 0;) {
            block.packed_bytes = vfs_take_u32(&entries);
            block.tag = has_marks ? vfs_take_u32(&entries) : 0;
            block.raw_bytes =
                (uint32_t)vfs_part_size(footer->size, block.raw_offset, footer->block_bytes);
            if (block.packed_bytes < VFS_STREAM_ENDING_BYTES ||
                block.packed_bytes > 2 * footer->block_bytes)
                return VFS_OK;
            status = vfs_stream_add_block(file, block);
            if (status != VFS_OK)
                return status;
            vfs_index_tally_block(&tally, block.packed_bytes, block.tag);
            block.packed_offset += block.packed_bytes;
            block.raw_offset += block.raw_bytes;
        }
    }
    if (!footer_agrees(footer, &tally) || block.packed_offset != list_offset)
        return VFS_OK;
    index->size = footer->size;
    index->size_is_known = true;
    file->has_marks = has_marks;
    return VFS_OK;
}

bool vfs_index_is_promised(const VfsStreamFile *file, const uint8_t *head, size_t head_bytes)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    return carrier &&
           starts_with(vfs_reader(head, head_bytes), carrier->opening, carrier->opening.size);
}

static VfsStatus read_tail(VfsStreamFile *file, VfsStreamIndex *index)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    size_t tail_bytes = carrier->wrapped_bytes(FOOTER_BYTES) + carrier->closing.size;
    if (file->packed_size < tail_bytes)
        return VFS_OK;
    Footer footer;
    uint64_t footer_offset = file->packed_size - tail_bytes;
    VfsStatus status = fetch_wrapped(file, footer_offset, footer.bytes, FOOTER_BYTES);
    if (status != VFS_OK || !footer_parse(&footer))
        return status;

    uint64_t count = (footer.size - 1) / footer.block_bytes + 1;
    if (count > footer_offset / VFS_STREAM_ENDING_BYTES || count > UINT32_MAX)
        return VFS_OK;
    uint64_t list_bytes = count * entry_bytes[footer.layout];
    uint64_t earlier_pieces = (list_bytes - 1) / PIECE_BYTES;
    size_t last_piece_bytes = (size_t)(list_bytes - earlier_pieces * PIECE_BYTES);
    uint64_t wrapped_list_bytes = earlier_pieces * carrier->wrapped_bytes(PIECE_BYTES) +
                                  carrier->wrapped_bytes(last_piece_bytes);
    size_t seal_bytes = wrapped_seal_bytes(carrier, footer.layout);
    if (wrapped_list_bytes + seal_bytes >= footer_offset)
        return VFS_OK;
    uint64_t seal_offset = footer_offset - seal_bytes;
    if (seal_bytes > 0)
        status = fetch_wrapped(file, seal_offset, footer.seal, SEAL_BYTES);
    if (status != VFS_OK)
        return status;
    return read_list(file, index, &footer, seal_offset - wrapped_list_bytes, list_bytes);
}

static VfsStatus read_index(VfsStreamFile *file, VfsStreamIndex *index)
{
    if (!vfs_index_is_promised(file, index->head, index->head_bytes))
        return VFS_OK;
    VfsStatus status = read_tail(file, index);
    index->is_lost = !index->size_is_known;
    return status;
}

/* Whether these bytes start with a footer, of whatever blocks. */
static bool starts_with_footer(const VfsStreamCarrier *carrier, VfsReader bytes)
{
    size_t size = carrier->wrapped_bytes(FOOTER_BYTES);
    if (bytes.left < size)
        return false;
    Footer footer;
    carrier->unwrap(bytes.next, FOOTER_BYTES, footer.bytes);
    if (!footer_parse(&footer))
        return false;
    uint8_t wrapped[STREAM_LOOK_BYTES];
    carrier->wrap(footer.bytes, FOOTER_BYTES, wrapped);
    return memcmp(wrapped, bytes.next, size) == 0;
}

/* Either part gives a tail away, so damage to the other does not hide it. */
static bool starts_with_part_of_tail(const VfsStreamCarrier *carrier, VfsReader bytes)
{
    return starts_with(bytes, carrier->closing, carrier->closing.size) ||
           starts_with_footer(carrier, bytes);
}

VfsStatus vfs_index_may_end_file(const VfsStreamFile *file, bool *out)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    *out = carrier && (file->below->size_is_costly || file->below->seek_is_costly);
    if (!carrier || *out)
        return VFS_OK;
    uint8_t tail[STREAM_LOOK_BYTES];
    size_t size = vfs_part_size(file->packed_size, 0, sizeof tail);
    VfsStatus status = vfs_read_exactly(file->below, file->packed_size - size, tail, size);
    for (size_t i = 0; status == VFS_OK && i < size && !*out; i++)
        *out = starts_with_part_of_tail(carrier, vfs_reader(tail + i, size - i));
    return status;
}

const VfsStreamIndexing vfs_marked_indexing = {
    .write_head = write_head,
    .write_tail = write_tail,
    .read = read_index,
};

/* ---- Meeting it in order ---- */

static bool take_tail_of(VfsStreamFile *file, Layout layout, const StreamTally *tally)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    VfsReader rest = file->in;
    size_t seal_bytes = wrapped_seal_bytes(carrier, layout);
    const uint8_t *wrapped =
        vfs_take_bytes(&rest, seal_bytes + carrier->wrapped_bytes(FOOTER_BYTES));
    if (!starts_with(rest, carrier->closing, carrier->closing.size))
        return false;
    Footer footer;
    if (seal_bytes > 0)
        carrier->unwrap(wrapped, SEAL_BYTES, footer.seal);
    carrier->unwrap(wrapped + seal_bytes, FOOTER_BYTES, footer.bytes);
    if (!footer_parse(&footer) || footer.layout != layout || !footer_agrees(&footer, tally))
        return false;
    vfs_take_bytes(&rest, carrier->closing.size);
    file->in = rest;
    return true;
}

static bool take_tail(VfsStreamFile *file, const StreamTally *tally)
{
    return take_tail_of(file, LAYOUT_SIZES_AND_MARKS, tally) ||
           take_tail_of(file, LAYOUT_SIZES, tally);
}

/* Before a closing that is awaited, a piece of the entries may look like a footer. */
static bool has_stray_tail(const VfsStreamFile *file, const StreamTally *tally)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    if (tally->awaits_closing)
        return starts_with(file->in, carrier->closing, carrier->closing.size);
    return starts_with_part_of_tail(carrier, file->in);
}

VfsStatus vfs_index_pass_marker(VfsStreamFile *file, StreamTally *tally, bool *has_passed)
{
    const VfsStreamCarrier *carrier = file->format->carrier;
    VfsStatus status = vfs_input_want(file, STREAM_LOOK_BYTES);
    if (status != VFS_OK)
        return status;
    if (starts_with(file->in, carrier->opening, TELLING_PREFIX_BYTES)) {
        if (tally->awaits_closing || !vfs_take_bytes(&file->in, carrier->opening.size))
            return vfs_stream_truncated(file);
        *tally = opened_tally;
        *has_passed = true;
    } else if (tally->awaits_closing && take_tail(file, tally)) {
        tally->awaits_closing = false;
        *has_passed = true;
    } else if (has_stray_tail(file, tally)) {
        return vfs_fail(file->host, VFS_ERROR_DAMAGED,
                        "the %s data is damaged: its blocks and its index do not agree",
                        file->format->file_kind);
    }
    return VFS_OK;
}
