/* Changing a pak where it is. New blocks and a new index go after its end; once they are on the
 * drive, one write of the header, which is one sector, moves the end. Nothing that a running reader
 * uses is touched. A version 2 pak is copied into a new file of version 3 instead. */
#include "packer.h"

static size_t depth_of(const VfsLayer *layer)
{
    return layer ? 1 + depth_of(layer->below) : 0;
}

static VfsStatus open_replacement(Packer *packer)
{
    packer->copies_kept_files = true;
    return packer->host->open(packer->destination, packer->output_path,
                              VFS_WRITE | VFS_IF_UNCHANGED, &packer->output);
}

/* Before the pak is read, so that what is read is what will be changed. */
VfsStatus in_place_lock(Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsPackOptions *options = &packer->options;
    if (options->base_count > 0 || options->replaced_count > 0)
        return vfs_fail(host, VFS_ERROR_ARGUMENT,
                        "only a new pak can have bases or replace others");
    VfsStatus status = packer_open_destination(packer);
    if (status == VFS_OK)
        status = host->open(packer->destination, packer->output_path, VFS_UPDATE, &packer->lock);
    if (status == VFS_OK && packer->task == TASK_COMPACT)
        status = open_replacement(packer);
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

static VfsStatus adopt_record(Packer *packer, const Pak *old, uint64_t number)
{
    PakRecord record;
    uint64_t length = 0;
    VfsStatus status = index_record(old, number, &record);
    if (status == VFS_OK)
        status = index_run_length(old, number, &length);
    if (status != VFS_OK)
        return status;
    if (packer->block_count != number + record.rest)
        return index_malformed(old, "file record");
    packer->stored_files[packer->stored_count++] =
        (StoredFile){record.id, packer->block_count, record.recipe};
    for (uint64_t i = 0; i < length && status == VFS_OK; i++)
        status = index_file_block(old, number, i, &packer->blocks[packer->block_count++]);
    return status;
}

/* The old records all stay, so that kept files keep their numbers, and verifying still reaches
 * every byte. A new pak's end is its file's, so that has to be written down first. */
static VfsStatus begin_appending(Packer *packer, const Pak *old)
{
    packer->previous_bytes = old->trailer.pak_bytes;
    packer->output = packer->lock;
    packer->lock = NULL;
    uint64_t count = old->trailer.record_count;
    VfsStatus status = packer_reserve(packer, (size_t)count, count + old->trailer.block_count);
    for (uint64_t i = 0; i < count && status == VFS_OK; i++)
        status = adopt_record(packer, old, i);
    if (status != VFS_OK || old->header.pak_bytes != 0)
        return status;
    status = write_commit_record(packer, old->header, old->trailer.pak_bytes);
    if (status == VFS_OK)
        status = packer->host->sync(packer->output);
    return packer_explain_output(packer, status);
}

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
    if (!pak_is_version_2(&old->trailer))
        return begin_appending(packer, old);
    packer->output_bytes = 0;
    packer->old_file_bytes = 0;
    status = packer_explain_output(packer, open_replacement(packer));
    return status == VFS_OK ? copy_kept_files(packer) : status;
}

VfsStatus in_place_switch(Packer *packer)
{
    if (packer->copies_kept_files)
        return VFS_OK;
    VfsStatus status = packer->host->sync(packer->output);
    if (status == VFS_OK)
        status = write_commit_record(packer, packer->header, packer->output_bytes);
    return packer_explain_output(packer, status);
}
