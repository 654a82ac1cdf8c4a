#include "format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TRAILER_MAGIC "VFSPAKND"
#define END_OFFSET 16
#define NAMES_OFFSET 32
#define NAMES_BYTES (PAK_HEADER_BYTES - NAMES_OFFSET - PAK_CHECKSUM_BYTES)

_Static_assert(PAK_MAX_CODECS *VFS_MAX_NAME_BYTES <= NAMES_BYTES, "any codecs fit the header");

/* The seed ties a page to its place and its pak, so that a file overwritten while it is mounted
 * cannot mix two indexes. */
uint64_t pak_page_checksum(const void *page, size_t size, const PakTrailer *trailer,
                           uint64_t number)
{
    return pak_seeded_checksum(page, size,
                               trailer->index_hash.low + trailer->index_offset + number);
}

PakHash pak_extend_index_hash(PakHash hash, uint8_t *page, size_t size)
{
    pak_put_hash(page + size, hash);
    return pak_hash(page, size + PAK_HASH_BYTES);
}

/* A sum does not depend on the order, which a pak with no names could not reproduce. */
void pak_add_to_version(PakHash *version, PakHash path, const PakHash *id)
{
    PakHash term = id ? pak_hash_pair(path, *id) : path;
    version->low += term.low;
    version->high += term.high;
}

void pak_join_codec_names(const PakHeader *header, char *out)
{
    int used = 0;
    out[0] = '\0';
    for (size_t i = 0; i < header->codec_count; i++)
        used += snprintf(out + used, NAMES_BYTES - (size_t)used, "%s%s", i > 0 ? "," : "",
                         header->codecs[i]);
}

uint64_t pak_codecs_checksum(const PakHeader *header)
{
    char names[PAK_HEADER_BYTES];
    pak_join_codec_names(header, names);
    return pak_checksum(names, strlen(names));
}

void pak_encode_header(const PakHeader *header, uint8_t *out)
{
    const size_t covered = PAK_HEADER_BYTES - PAK_CHECKSUM_BYTES;
    memset(out, 0, PAK_HEADER_BYTES);
    memcpy(out, PAK_MAGIC, sizeof PAK_MAGIC);
    vfs_put_number(out + PAK_MAGIC_BYTES, PAK_VERSION, 4);
    vfs_put_number(out + END_OFFSET, header->pak_bytes, 8);
    pak_join_codec_names(header, (char *)out + NAMES_OFFSET);
    vfs_put_number(out + covered, pak_checksum(out, covered), 8);
}

/* The trailer's numbers are stored in the order of its struct. */
#define TRAILER_NUMBERS (sizeof(PakTrailer) / sizeof(uint64_t))
#define TRAILER_COVERED_BYTES (PAK_TRAILER_BYTES - PAK_CHECKSUM_BYTES)
_Static_assert(PAK_MAGIC_BYTES + sizeof(PakTrailer) == TRAILER_COVERED_BYTES, "the trailer fits");

void pak_encode_trailer(const PakTrailer *trailer, uint8_t *out)
{
    uint64_t numbers[TRAILER_NUMBERS];
    memcpy(numbers, trailer, sizeof numbers);
    memset(out, 0, PAK_TRAILER_BYTES);
    memcpy(out, TRAILER_MAGIC, sizeof TRAILER_MAGIC);
    for (size_t i = 0; i < TRAILER_NUMBERS; i++)
        vfs_put_number(out + PAK_MAGIC_BYTES + 8 * i, numbers[i], 8);
    vfs_put_number(out + TRAILER_COVERED_BYTES, pak_checksum(out, TRAILER_COVERED_BYTES), 8);
}

void pak_encode_block(const PakBlock *block, uint8_t *out)
{
    out = vfs_put_number(out, block->offset, 6);
    out = vfs_put_number(out, block->codec, 1);
    out = vfs_put_number(out, block->layout, 1);
    out = vfs_put_number(out, block->stored_bytes, 4);
    out = vfs_put_number(out, block->stored_checksum, 4);
    vfs_put_number(out, block->raw_checksum, 8);
}

void pak_encode_record(const PakRecord *record, uint8_t *out)
{
    pak_encode_block(&record->head, out);
    out = pak_put_hash(out + PAK_BLOCK_RECORD_BYTES, record->id);
    out = vfs_put_number(out, record->rest, 4);
    vfs_put_number(out, record->recipe, 4);
}

void pak_encode_entry(const PakEntry *entry, uint8_t *out)
{
    out = pak_put_hash(out, entry->hash);
    out = vfs_put_number(out, entry->size, 8);
    out = vfs_put_number(out, entry->first, 7);
    vfs_put_number(out, entry->kind, 1);
}

/* A name is only ever looked up among the configured plugins, and is kept to a name's letters. */
static bool decode_codec_names(const char *names, PakHeader *header)
{
    *header = (PakHeader){0};
    if (names[NAMES_BYTES - 1] != '\0')
        return false;
    while (*names) {
        size_t bytes = strspn(names, PAK_CODEC_NAME_LETTERS);
        if (bytes == 0 || bytes >= VFS_MAX_NAME_BYTES || header->codec_count == PAK_MAX_CODECS)
            return false;
        memcpy(header->codecs[header->codec_count++], names, bytes);
        names += bytes + (names[bytes] == ',');
    }
    return true;
}

VfsStatus pak_decode_header(const VfsHost *host, const uint8_t *bytes, size_t size, PakHeader *out)
{
    if (size == 0)
        return vfs_fail(host, VFS_ERROR_FORMAT, "the file is empty");
    if (memcmp(bytes, PAK_MAGIC, size < PAK_MAGIC_BYTES ? size : PAK_MAGIC_BYTES) != 0)
        return vfs_fail(host, VFS_ERROR_FORMAT, "it is not a pak, or its start is damaged");

    VfsReader reader = vfs_reader(bytes, size);
    vfs_take_bytes(&reader, PAK_MAGIC_BYTES);
    uint32_t version = vfs_take_u32(&reader);
    uint32_t flags = vfs_take_u32(&reader);
    uint64_t pak_bytes = vfs_take_u64(&reader);
    vfs_take_bytes(&reader, NAMES_OFFSET - END_OFFSET - 8);
    const char *names = (const char *)vfs_take_bytes(&reader, NAMES_BYTES);
    uint64_t checksum = vfs_take_u64(&reader);
    if (reader.overrun || !names)
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the pak is truncated inside its header");
    if (checksum != pak_checksum(bytes, PAK_HEADER_BYTES - PAK_CHECKSUM_BYTES))
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the pak's header fails its checksum");
    if (version < 2 || version > PAK_VERSION || flags != 0)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "the pak needs a newer libvfs: it is version %" PRIu32
                        " with flags 0x%" PRIx32,
                        version, flags);
    if (!decode_codec_names(names, out))
        return vfs_fail(host, VFS_ERROR_DAMAGED, "the pak's list of codecs is malformed");
    out->version = version;
    out->pak_bytes = pak_bytes;
    return VFS_OK;
}

bool pak_is_block_size(uint64_t bytes)
{
    bool is_power_of_two = (bytes & (bytes - 1)) == 0;
    return is_power_of_two && bytes >= PAK_MIN_BLOCK_BYTES && bytes <= VFS_MAX_BLOCK_BYTES;
}

/* With `slots` at 0. The last member ends the stream. */
static PakSections place_tables(const PakTrailer *trailer)
{
    const uint64_t unit = PAK_SECTION_ALIGNMENT;
    uint64_t record_count = pak_record_count(trailer);
    uint64_t group_count = pak_divide_up(record_count, PAK_GROUP_FILES);
    PakSections at = {0};
    at.records = pak_round_up(trailer->slot_count * PAK_SLOT_BYTES, unit);
    at.groups = at.records + pak_round_up(record_count * PAK_FILE_RECORD_BYTES, unit);
    at.cells = at.groups + pak_round_up(group_count * PAK_CELL_BYTES, unit);
    at.blocks = at.cells + pak_round_up(trailer->cell_count * PAK_CELL_BYTES, unit);
    return at;
}

uint64_t pak_tables_bytes(const PakTrailer *trailer)
{
    return place_tables(trailer).blocks + trailer->block_count * PAK_BLOCK_RECORD_BYTES;
}

static PakSections version_2_sections(const PakTrailer *trailer)
{
    PakSections at = {0};
    at.slots = pak_round_up(trailer->block_count * PAK_BLOCK_RECORD_BYTES, PAK_SLOT_BYTES);
    at.cells = at.slots + trailer->slot_count * PAK_SLOT_BYTES;
    at.names = at.cells + trailer->cell_count * PAK_CELL_BYTES;
    return at;
}

PakSections pak_sections(const PakTrailer *trailer)
{
    if (pak_is_version_2(trailer))
        return version_2_sections(trailer);
    PakSections at = place_tables(trailer);
    at.slots = trailer->stream_bytes - pak_tables_bytes(trailer);
    at.records += at.slots;
    at.groups += at.slots;
    at.cells += at.slots;
    at.blocks += at.slots;
    return at;
}

/* These bounds make the arithmetic on the counts safe. */
static bool has_bounded_counts(const PakTrailer *trailer)
{
    uint64_t most = trailer->stream_bytes;
    return most <= PAK_MAX_STREAM_BYTES && trailer->base_count <= PAK_MAX_BASES &&
           trailer->cell_count <= most && trailer->block_count <= most &&
           pak_record_count(trailer) <= most && trailer->slot_count <= UINT32_MAX;
}

static bool sections_fit(const PakTrailer *trailer)
{
    if (pak_is_version_2(trailer))
        return version_2_sections(trailer).names <= trailer->stream_bytes;
    uint64_t tables_bytes = pak_tables_bytes(trailer);
    return tables_bytes <= trailer->stream_bytes &&
           (trailer->stream_bytes - tables_bytes) % PAK_SECTION_ALIGNMENT == 0;
}

static bool is_consistent(const PakTrailer *trailer)
{
    if (!pak_is_block_size(trailer->block_bytes) || !has_bounded_counts(trailer))
        return false;
    if (trailer->home_count > trailer->slot_count || !sections_fit(trailer))
        return false;
    if (pak_has_list(trailer) ? trailer->slot_count != 0 : trailer->home_count == 0)
        return false;
    uint64_t page_count = pak_divide_up(trailer->stream_bytes, PAK_PAGE_BYTES);
    uint64_t index_bytes = trailer->stream_bytes + page_count * PAK_CHECKSUM_BYTES;
    return trailer->previous_bytes <= trailer->index_offset &&
           trailer->index_offset >= PAK_HEADER_BYTES &&
           trailer->index_offset < trailer->pak_bytes &&
           trailer->pak_bytes - trailer->index_offset == index_bytes + PAK_TRAILER_BYTES;
}

const char *pak_decode_trailer(const uint8_t *bytes, PakTrailer *out)
{
    if (memcmp(bytes, TRAILER_MAGIC, PAK_MAGIC_BYTES) != 0)
        return "the pak is truncated, or its end is damaged";
    VfsReader reader = vfs_reader(bytes + PAK_MAGIC_BYTES, PAK_TRAILER_BYTES - PAK_MAGIC_BYTES);
    uint64_t numbers[TRAILER_NUMBERS];
    for (size_t i = 0; i < TRAILER_NUMBERS; i++)
        numbers[i] = vfs_take_u64(&reader);
    memcpy(out, numbers, sizeof numbers);
    if (vfs_take_u64(&reader) != pak_checksum(bytes, TRAILER_COVERED_BYTES))
        return "the pak's trailer fails its checksum";
    if (pak_is_version_2(out)) /* there these bytes are reserved */
        out->record_count = 0;
    return is_consistent(out) ? NULL : "the pak's trailer contradicts itself";
}
