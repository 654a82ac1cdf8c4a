/* Changing a pak where it is. New blocks and a new index go after its end; once they are on the
 * drive, one write of the header, which is one sector, moves the end. Nothing that a running reader
 * uses is touched. Compacting copies the blocks that are still used into a new file. */
#include "packer.h"

#include <string.h>

#define COPY_BYTES ((size_t)8 << 20)

static size_t depth_of(const VfsLayer *layer)
{
    return layer ? 1 + depth_of(layer->below) : 0;
}

/* Before the pak is read, so that what is read is what will be changed. */
VfsStatus in_place_lock(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    if (options->base_count > 0)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "only a new pak can have bases");
    VfsStatus status = packer_open_destination(packer);
    if (status == VFS_OK)
        status = host->open(packer->destination, packer->output_path, VFS_UPDATE, &packer->lock);
    if (status == VFS_OK && packer->task == TASK_COMPACT)
        status = host->open(packer->destination, packer->output_path, VFS_WRITE | VFS_IF_UNCHANGED,
                            &packer->output);
    return status == VFS_OK ? VFS_OK : vfs_explain(host, status, "%s", options->output);
}

VfsStatus in_place_adopt(Packer *packer)
{
    const VfsHost *host = packer->host;
    VfsPackOptions *options = &packer->options;
    const Pak *old = pak_of(packer->previous);
    if (depth_of(packer->previous->below) != depth_of(packer->destination))
        return vfs_fail(host, VFS_ERROR_ARGUMENT,
                        "%s is stored through %s; name those devices, as with -d", options->output,
                        packer->previous->below->name);
    if (old->origin != 0)
        return vfs_fail(host, VFS_ERROR_UNSUPPORTED,
                        "%s has its pak inside it, where it cannot be changed", options->output);
    if (options->block_bytes != 0 && options->block_bytes != old->trailer.block_bytes)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a pak keeps the block size that it has");
    options->no_names = packer->old_has_no_names;
    options->block_bytes = (size_t)old->trailer.block_bytes;
    packer->summary.previous_bytes = old->trailer.pak_bytes;
    if (packer->task != TASK_COMPACT)
        packer->header = old->header;
    return host->size(packer->lock, &packer->old_file_bytes);
}

static VfsStatus write_commit_record(Packer *packer, PakHeader header, uint64_t pak_bytes)
{
    uint8_t bytes[PAK_HEADER_BYTES];
    header.pak_bytes = pak_bytes;
    pak_encode_header(&header, bytes);
    return packer->host->write(packer->output, 0, bytes, sizeof bytes);
}

static bool changes_anything(const Packer *packer)
{
    bool changes = packer->removal_count > 0;
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        changes |= item->is_folder ? !item->was_there : item->fate != FATE_KEEP;
    }
    return changes;
}

/* The old block records all stay, so that kept files keep their numbers, and verifying still
 * reaches every byte. A new pak's end is its file's, so that has to be written down first. */
VfsStatus in_place_begin(Packer *packer)
{
    const Pak *old = pak_of(packer->previous);
    packer->output_bytes = old->trailer.pak_bytes;
    packer->is_done = !changes_anything(packer);
    if (packer->is_done)
        return VFS_OK;
    VfsStatus status = dependents_check(packer);
    if (status != VFS_OK)
        return status;
    packer->previous_bytes = old->trailer.pak_bytes;
    packer->output = packer->lock;
    packer->lock = NULL;
    packer->blocks = vfs_allocate_zeroed(packer->host, old->trailer.block_count, sizeof(PakBlock));
    status = packer->blocks ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (; packer->block_count < old->trailer.block_count && status == VFS_OK;
         packer->block_count++)
        status = index_block(old, packer->block_count, &packer->blocks[packer->block_count]);
    if (status != VFS_OK || old->header.pak_bytes != 0)
        return status;
    if ((status = write_commit_record(packer, old->header, old->trailer.pak_bytes)) == VFS_OK)
        status = packer->host->sync(packer->output);
    return packer_explain_output(packer, status);
}

VfsStatus in_place_switch(Packer *packer)
{
    VfsStatus status = packer->host->sync(packer->output);
    if (status == VFS_OK)
        status = write_commit_record(packer, packer->header, packer->output_bytes);
    return packer_explain_output(packer, status);
}

/* What compacting knows of an old block. */
typedef struct Move {
    uint64_t number; /* its new one */
    bool is_used;
    bool starts_file;
} Move;

/* Marks a file's blocks, or with `renumbers` gives it their new number. */
static void visit_file(const Packer *packer, Move *moves, uint64_t size, uint64_t *first,
                       bool renumbers)
{
    if (size == 0)
        return;
    moves[*first].starts_file = true;
    for (uint64_t i = 0; !renumbers && i < pak_divide_up(size, packer->options.block_bytes); i++)
        moves[*first + i].is_used = true;
    *first = renumbers ? moves[*first].number : *first;
}

static void visit_files(Packer *packer, Move *moves, bool renumbers)
{
    for (Item *item = packer->items; item < packer->items + packer->item_count; item++)
        if (!item->is_folder)
            visit_file(packer, moves, item->size, &item->first, renumbers);
    for (size_t i = 0; i < packer->unnamed_count; i++)
        if (packer->unnamed[i].kind == PAK_KIND_FILE)
            visit_file(packer, moves, packer->unnamed[i].size, &packer->unnamed[i].first,
                       renumbers);
}

/* A codec that no block uses any more leaves the header. */
static VfsStatus collect_blocks(Packer *packer, Move *moves)
{
    const Pak *old = pak_of(packer->previous);
    uint8_t numbers[PAK_MAX_CODECS + 1] = {0};
    for (uint64_t i = 0; i < old->trailer.block_count; i++) {
        if (!moves[i].is_used)
            continue;
        PakBlock *block = &packer->blocks[moves[i].number = packer->block_count++];
        VfsStatus status = index_block(old, i, block);
        if (status != VFS_OK)
            return status;
        if (block->codec && !numbers[block->codec]) {
            memcpy(packer->header.codecs[packer->header.codec_count++],
                   old->header.codecs[block->codec - 1], VFS_MAX_NAME_BYTES);
            numbers[block->codec] = (uint8_t)packer->header.codec_count;
        }
        block->codec = numbers[block->codec];
        packer->progress.total_bytes += block->stored_bytes;
    }
    return VFS_OK;
}

static VfsStatus copy_blocks(Packer *packer, const Move *moves, uint8_t *buffer)
{
    const Pak *old = pak_of(packer->previous);
    VfsStatus status = VFS_OK;
    size_t used = 0;
    for (uint64_t i = 0; i < old->trailer.block_count && status == VFS_OK; i++) {
        if (!moves[i].is_used)
            continue;
        PakBlock *block = &packer->blocks[moves[i].number];
        while (moves[i].starts_file && (packer->output_bytes + used) % PAK_FILE_ALIGNMENT != 0)
            buffer[used++] = 0;
        status = file_read_stored(old, i, block, buffer + used);
        block->offset = packer->output_bytes + used;
        used += block->stored_bytes;
        packer->progress.done_bytes += block->stored_bytes;
        if (status == VFS_OK && used + PAK_FILE_ALIGNMENT + VFS_MAX_BLOCK_BYTES > COPY_BYTES) {
            if ((status = packer_write(packer, buffer, used)) == VFS_OK)
                status = packer_report_progress(packer);
            used = 0;
        }
    }
    return status == VFS_OK ? packer_write(packer, buffer, used) : status;
}

VfsStatus in_place_compact(Packer *packer)
{
    const VfsHost *host = packer->host;
    uint64_t count = pak_of(packer->previous)->trailer.block_count;
    Move *moves = vfs_allocate_zeroed(host, count, sizeof *moves);
    uint8_t *buffer = vfs_allocate(host, COPY_BYTES);
    packer->blocks = vfs_allocate_zeroed(host, count, sizeof(PakBlock));
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (moves && buffer && packer->blocks) {
        visit_files(packer, moves, false);
        status = collect_blocks(packer, moves);
        visit_files(packer, moves, true);
    }
    if (status == VFS_OK && (status = packer_write_header(packer)) == VFS_OK)
        status = copy_blocks(packer, moves, buffer);
    host->release(host, buffer);
    host->release(host, moves);
    return status;
}
