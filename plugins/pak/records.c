/* Finds where a file's blocks are stored.
 *
 * In version 3 a file record has the first block, and block records have the others. A file's place
 * counts from its group's, and a block's from its file's, so that an edit to one file changes few
 * records. In version 2 all of a file's blocks are block records, with whole offsets. */
#include "reader.h"

bool index_has_blocks(const Pak *pak, uint64_t first, uint64_t bytes)
{
    const PakTrailer *trailer = &pak->trailer;
    if (pak_is_version_2(trailer))
        return first <= trailer->block_count &&
               bytes <= (trailer->block_count - first) * trailer->block_bytes;
    return bytes == 0 || (first < pak_record_count(trailer) &&
                          bytes <= (trailer->block_count + 1) * trailer->block_bytes);
}

bool index_is_sound_block(const Pak *pak, const PakBlock *block, size_t most_bytes)
{
    uint64_t data_end = pak->trailer.index_offset;
    return block->offset >= PAK_HEADER_BYTES && block->offset <= data_end &&
           block->stored_bytes <= data_end - block->offset && block->stored_bytes <= most_bytes &&
           block->codec <= pak->header.codec_count;
}

static VfsStatus check_block(const Pak *pak, const PakBlock *block)
{
    PakLayout last_layout = block->codec ? PAK_LAYOUT_PLANES : PAK_LAYOUT_PLAIN;
    if (block->layout > last_layout ||
        !index_is_sound_block(pak, block, (size_t)pak->trailer.block_bytes))
        return index_malformed(pak, "block record");
    return VFS_OK;
}

static VfsStatus read_cell(const Pak *pak, uint64_t position, PakCell *out)
{
    VfsReader reader = {0};
    VfsStatus status = index_read(pak, position, &reader);
    out->first = vfs_take_u64(&reader);
    out->second = vfs_take_u64(&reader);
    return status;
}

VfsStatus index_cell(const Pak *pak, uint64_t number, PakCell *out)
{
    *out = (PakCell){0};
    if (number >= pak->trailer.cell_count)
        return index_malformed(pak, "cell");
    return read_cell(pak, pak->sections.cells + number * PAK_CELL_BYTES, out);
}

VfsStatus index_record(const Pak *pak, uint64_t number, PakRecord *out)
{
    PakCell group;
    VfsReader reader = {0};
    VfsStatus status =
        read_cell(pak, pak->sections.groups + number / PAK_GROUP_FILES * PAK_CELL_BYTES, &group);
    if (status == VFS_OK)
        status = index_read(pak, pak->sections.records + number * PAK_FILE_RECORD_BYTES, &reader);
    *out = pak_decode_record(&reader);
    if (status != VFS_OK)
        return status;
    out->head.offset += group.first;
    out->rest += group.second;
    if (out->rest > pak->trailer.block_count)
        return index_malformed(pak, "file record");
    return check_block(pak, &out->head);
}

VfsStatus index_block(const Pak *pak, uint64_t number, uint64_t origin, PakBlock *out)
{
    VfsReader reader = {0};
    VfsStatus status =
        number < pak->trailer.block_count
            ? index_read(pak, pak->sections.blocks + number * PAK_BLOCK_RECORD_BYTES, &reader)
            : index_malformed(pak, "entry");
    *out = pak_is_version_2(&pak->trailer) ? pak_decode_version_2_block(&reader)
                                           : pak_decode_block(&reader);
    out->offset += origin;
    return status == VFS_OK ? check_block(pak, out) : status;
}

VfsStatus index_file_block(const Pak *pak, uint64_t first, uint64_t number, PakBlock *out)
{
    if (pak_is_version_2(&pak->trailer))
        return index_block(pak, first + number, 0, out);
    PakRecord record;
    VfsStatus status = index_record(pak, first, &record);
    *out = record.head;
    if (status != VFS_OK || number == 0)
        return status;
    return index_block(pak, record.rest + number - 1, record.head.offset, out);
}

uint64_t index_run_count(const Pak *pak)
{
    const PakTrailer *trailer = &pak->trailer;
    return pak_is_version_2(trailer) ? trailer->block_count : pak_record_count(trailer);
}

VfsStatus index_run_length(const Pak *pak, uint64_t run, uint64_t *out)
{
    *out = 1;
    if (pak_is_version_2(&pak->trailer))
        return VFS_OK;
    PakRecord record;
    PakRecord next = {.rest = pak->trailer.block_count};
    VfsStatus status = index_record(pak, run, &record);
    if (status == VFS_OK && run + 1 < index_run_count(pak))
        status = index_record(pak, run + 1, &next);
    if (status != VFS_OK)
        return status;
    if (next.rest < record.rest)
        return index_malformed(pak, "file record");
    *out += next.rest - record.rest;
    return VFS_OK;
}
