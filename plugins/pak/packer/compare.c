/* Compares the source with what the pak builds on. A patch leaves out what is unchanged, and a
 * change in place keeps its blocks. */
#include "packer.h"

#include <string.h>

#define ITEMS_PER_ROUND 256 /* between two chances to cancel */

typedef struct Round {
    Packer *packer;
    size_t first;
} Round;

/* Leaves `*out` NULL unless the old file is there and has the same size. */
static VfsStatus open_old(const Packer *packer, size_t item, VfsHandle **out)
{
    const VfsHost *host = packer->host;
    if (!packer->items[item].was_there)
        return VFS_OK;
    char path[VFS_MAX_PATH_BYTES];
    item_path(packer, item, path);
    uint64_t size = 0;
    VfsStatus status = host->open(packer->previous, path, VFS_READ, out);
    if (status == VFS_OK)
        status = host->size(*out, &size);
    if (status == VFS_OK && size == packer->items[item].size)
        return VFS_OK;
    host->close(*out);
    *out = NULL;
    return status == VFS_ERROR_NOT_FOUND || status == VFS_ERROR_IS_FOLDER ? VFS_OK : status;
}

static VfsStatus compare_part(const Packer *packer, VfsHandle *old, uint64_t offset,
                              const Worker *worker, size_t size, bool *is_equal)
{
    VfsStatus status = vfs_read_exactly(old, offset, worker->second_buffer, size);
    *is_equal = status == VFS_OK && memcmp(worker->first_buffer, worker->second_buffer, size) == 0;
    /* Adding a good copy is how a damaged file is mended. */
    return status == VFS_ERROR_DAMAGED && !is_patch(packer) ? VFS_OK : status;
}

/* Reads as far as the files are equal or, with a hasher, to the end. */
static VfsStatus read_through(const Packer *packer, size_t item, const Worker *worker,
                              VfsHandle *old, PakHasher *hasher, bool *is_equal)
{
    uint64_t file_bytes = packer->items[item].size;
    VfsHandle *file = NULL;
    VfsStatus status = source_open(packer, item, &file);
    *is_equal = old != NULL;
    for (uint64_t offset = 0; offset < file_bytes && status == VFS_OK && (hasher || *is_equal);
         offset += packer->options.block_bytes) {
        size_t size = vfs_part_size(file_bytes, offset, packer->options.block_bytes);
        status = source_read(packer, item, file, offset, worker->first_buffer, size);
        if (status == VFS_OK && hasher)
            pak_hasher_add(hasher, worker->first_buffer, size);
        if (status == VFS_OK && *is_equal)
            status = compare_part(packer, old, offset, worker, size, is_equal);
        if (status == VFS_OK && offset == 0 && !*is_equal)
            status = source_check_not_secret(packer, item, worker->first_buffer, size);
    }
    packer->host->close(file);
    return status;
}

static VfsStatus compare_item(void *context, size_t index, unsigned worker)
{
    const Round *round = context;
    Packer *packer = round->packer;
    size_t number = round->first + index;
    Item *item = &packer->items[number];
    if (item->is_folder || item->fate != FATE_PACK)
        return VFS_OK;
    PakHasher *hasher = is_patch(packer) ? pak_hasher_new() : NULL;
    if (is_patch(packer) && !hasher)
        return VFS_ERROR_NO_MEMORY;

    VfsHandle *old = NULL;
    bool is_equal = false;
    VfsStatus status = open_old(packer, number, &old);
    if (status == VFS_OK && (old || hasher))
        status = read_through(packer, number, &packer->workers[worker], old, hasher, &is_equal);
    if (hasher) {
        packer->ids[number] = pak_hasher_finish(hasher);
        item->was_read_twice = true;
    } else if (is_equal) {
        item->first = ((const PakFile *)old->state)->content.entry.first;
    }
    if (is_equal)
        item->fate = FATE_KEEP;
    packer->host->close(old);
    pak_hasher_free(hasher);
    return status;
}

static VfsStatus run_round(Packer *packer, size_t first)
{
    const VfsHost *host = packer->host;
    Round round = {packer, first};
    size_t count = vfs_part_size(packer->item_count, first, ITEMS_PER_ROUND);
    VfsStatus status = host->run_jobs(host, packer->options.threads, count, compare_item, &round);
    for (size_t i = first; i < first + count; i++)
        packer->progress.done_bytes += packer->items[i].is_folder ? 0 : packer->items[i].size;
    return status == VFS_OK ? packer_report_progress(packer) : status;
}

static void identify_version(Packer *packer)
{
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        if (item->fate != FATE_DELETE)
            pak_add_to_version(&packer->version_id, item_hash(packer, i),
                               item->is_folder ? NULL : &packer->ids[i]);
    }
}

/* Keeps the order, so the items stay breadth first. A marker with no name could be in any folder,
 * and has a say only if that folder is there. */
static VfsStatus drop_unchanged(Packer *packer)
{
    Item *items = packer->items;
    uint32_t *places = vfs_allocate_zeroed(packer->host, packer->item_count, sizeof *places);
    if (!places)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = packer->item_count - 1; i > 0; i--) {
        places[i] |= items[i].is_folder ? !items[i].was_there || packer->old_has_no_names
                                        : items[i].fate != FATE_KEEP;
        places[items[i].parent] |= places[i];
    }
    size_t kept = 1;
    places[0] = 0;
    items[0].size = 0;
    for (size_t i = 1; i < packer->item_count; i++) {
        if (!places[i])
            continue;
        places[i] = (uint32_t)kept;
        packer->ids[kept] = packer->ids[i];
        Item *item = memmove(&items[kept++], &items[i], sizeof *item);
        item->parent = places[item->parent];
        item->size = item->is_folder ? 0 : item->size;
        items[item->parent].size++;
    }
    packer->item_count = kept;
    packer->host->release(packer->host, places);
    return VFS_OK;
}

VfsStatus compare_with_previous(Packer *packer)
{
    if (!packer->previous || !packer->source)
        return VFS_OK;
    if (is_patch(packer)) {
        packer->ids = vfs_allocate_zeroed(packer->host, packer->item_count, sizeof(PakHash));
        if (!packer->ids)
            return VFS_ERROR_NO_MEMORY;
    }
    uint64_t kept_before = 0;
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        kept_before += !item->is_folder && item->fate == FATE_KEEP;
        packer->progress.total_bytes += item->is_folder ? 0 : item->size;
    }
    VfsStatus status = VFS_OK;
    for (size_t first = 0; first < packer->item_count && status == VFS_OK; first += ITEMS_PER_ROUND)
        status = run_round(packer, first);
    packer->progress.total_bytes = packer->progress.done_bytes = 0;
    for (size_t i = 0; i < packer->item_count; i++)
        packer->summary.unchanged_files +=
            !packer->items[i].is_folder && packer->items[i].fate == FATE_KEEP;
    packer->summary.unchanged_files -= kept_before;
    if (status != VFS_OK || !is_patch(packer))
        return status;
    identify_version(packer);
    return drop_unchanged(packer);
}
