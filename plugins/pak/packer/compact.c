/* Copies the blocks that a pak still uses into a new file, as they are stored. A version 2 pak has
 * no checksums of decoded bytes and no content ids, so its blocks are also decoded to get those. */
#include "packer.h"

#include <stdlib.h>
#include <string.h>

#define COPY_BYTES ((size_t)8 << 20)

typedef struct KeptFile {
    PakEntry old;
    uint64_t *first; /* in the item or the entry, to be renumbered */
} KeptFile;

typedef struct Copier {
    Packer *packer;
    const Pak *old;
    KeptFile *files; /* in the order of storage */
    size_t count;
    uint8_t codec_numbers[PAK_MAX_CODECS + 1]; /* the new one for each old one */
    uint8_t *buffer;
    size_t used;
    uint8_t *raw;
    PakHasher *hasher;
} Copier;

static int compare_files(const void *left_file, const void *right_file)
{
    const PakEntry *left = &((const KeptFile *)left_file)->old;
    const PakEntry *right = &((const KeptFile *)right_file)->old;
    return pak_compare_hashes((PakHash){left->size, left->first},
                              (PakHash){right->size, right->first});
}

/* NOLINTNEXTLINE(readability-non-const-parameter): `*first` is written later */
static void keep(Copier *copier, uint64_t size, uint64_t *first)
{
    if (size == 0)
        *first = 0;
    else
        copier->files[copier->count++] = (KeptFile){{.size = size, .first = *first}, first};
}

static void collect_files(Copier *copier)
{
    Packer *packer = copier->packer;
    for (Item *item = packer->items; item < packer->items + packer->item_count; item++)
        if (!item->is_folder && item->fate == FATE_KEEP)
            keep(copier, item->size, &item->first);
    for (size_t i = 0; i < packer->unnamed_count; i++)
        if (packer->unnamed[i].kind == PAK_KIND_FILE)
            keep(copier, packer->unnamed[i].size, &packer->unnamed[i].first);
    qsort(copier->files, copier->count, sizeof(KeptFile), compare_files);
}

static bool repeats_file_before(const Copier *copier, size_t number)
{
    return number > 0 && compare_files(&copier->files[number - 1], &copier->files[number]) == 0;
}

/* When compacting, a codec that no block uses any more leaves the header. The others keep their
 * order, since the first is the one that later changes and patches use. */
static void number_codecs(Copier *copier, const bool *is_used)
{
    PakHeader *header = &copier->packer->header;
    const PakHeader *old = &copier->old->header;
    for (size_t codec = 1; codec <= old->codec_count; codec++) {
        if (copier->packer->task != TASK_COMPACT) {
            copier->codec_numbers[codec] = (uint8_t)codec;
        } else if (is_used[codec]) {
            memcpy(header->codecs[header->codec_count++], old->codecs[codec - 1],
                   VFS_MAX_NAME_BYTES);
            copier->codec_numbers[codec] = (uint8_t)header->codec_count;
        }
    }
}

static VfsStatus survey_blocks(Copier *copier)
{
    uint64_t block_count = 0;
    bool is_used[PAK_MAX_CODECS + 1] = {false};
    for (size_t i = 0; i < copier->count; i++) {
        const PakEntry *file = &copier->files[i].old;
        uint64_t length = pak_divide_up(file->size, copier->old->trailer.block_bytes);
        for (uint64_t number = 0; number < length && !repeats_file_before(copier, i); number++) {
            PakBlock block;
            VfsStatus status = index_file_block(copier->old, file->first, number, &block);
            if (status != VFS_OK)
                return status;
            is_used[block.codec] = true;
            copier->packer->progress.total_bytes += block.stored_bytes;
            block_count++;
        }
    }
    number_codecs(copier, is_used);
    return packer_reserve(copier->packer, copier->count, block_count);
}

static VfsStatus flush(Copier *copier)
{
    VfsStatus status = packer_write(copier->packer, copier->buffer, copier->used);
    copier->used = 0;
    return status == VFS_OK ? packer_report_progress(copier->packer) : status;
}

static VfsStatus copy_block(Copier *copier, const Content *file, uint64_t offset)
{
    Packer *packer = copier->packer;
    Coding coding;
    VfsStatus status = content_coding(file, offset, &coding);
    if (status == VFS_OK)
        status = block_read_stored(copier->old, &coding.block, copier->buffer + copier->used);
    if (status == VFS_OK && copier->hasher)
        status = block_read(copier->old, &coding, copier->raw);
    if (status != VFS_OK)
        return status;
    PakBlock block = coding.block;
    if (copier->hasher) {
        block.raw_checksum = pak_checksum(copier->raw, coding.raw_bytes);
        pak_hasher_add(copier->hasher, copier->raw, coding.raw_bytes);
    }
    block.codec = copier->codec_numbers[block.codec];
    block.offset = packer->output_bytes + copier->used;
    packer->blocks[packer->block_count++] = block;
    packer->progress.done_bytes += block.stored_bytes;
    copier->used += block.stored_bytes;
    bool has_room = copier->used + PAK_FILE_ALIGNMENT + VFS_MAX_BLOCK_BYTES <= COPY_BYTES;
    return has_room ? VFS_OK : flush(copier);
}

static VfsStatus copy_file(Copier *copier, const PakEntry *entry)
{
    Packer *packer = copier->packer;
    const Content file = {copier->old, *entry};
    PakRecord record = {0};
    VfsStatus status = copier->hasher ? VFS_OK : index_record(copier->old, entry->first, &record);
    StoredFile stored = {record.id, packer->block_count, record.recipe};
    while ((packer->output_bytes + copier->used) % PAK_FILE_ALIGNMENT != 0)
        copier->buffer[copier->used++] = 0;
    for (uint64_t offset = 0; offset < entry->size && status == VFS_OK;
         offset += copier->old->trailer.block_bytes)
        status = copy_block(copier, &file, offset);
    if (copier->hasher)
        stored.id = pak_hasher_finish(copier->hasher);
    packer->stored_files[packer->stored_count++] = stored;
    return status;
}

static VfsStatus copy_all(Copier *copier)
{
    Packer *packer = copier->packer;
    collect_files(copier);
    VfsStatus status = survey_blocks(copier);
    if (status == VFS_OK)
        status = packer_write_header(packer);
    for (size_t i = 0; i < copier->count && status == VFS_OK; i++) {
        if (!repeats_file_before(copier, i))
            status = copy_file(copier, &copier->files[i].old);
        *copier->files[i].first = packer->stored_count - 1;
    }
    return status == VFS_OK ? flush(copier) : status;
}

VfsStatus copy_kept_files(Packer *packer)
{
    const VfsHost *host = packer->host;
    Copier copier = {.packer = packer, .old = pak_of(packer->previous)};
    bool decodes = pak_is_version_2(&copier.old->trailer);
    packer->header.pak_bytes = 0;
    copier.files =
        vfs_allocate_zeroed(host, packer->item_count + packer->unnamed_count, sizeof(KeptFile));
    copier.buffer = vfs_allocate(host, COPY_BYTES + (size_t)copier.old->trailer.block_bytes);
    copier.hasher = decodes ? pak_hasher_new() : NULL;
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (copier.files && copier.buffer && (copier.hasher || !decodes)) {
        copier.raw = copier.buffer + COPY_BYTES;
        status = copy_all(&copier);
    }
    pak_hasher_free(copier.hasher);
    host->release(host, copier.buffer);
    host->release(host, copier.files);
    return status;
}
