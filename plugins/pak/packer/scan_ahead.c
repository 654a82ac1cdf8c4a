/* Lists the folders that the scan comes to next, and examines their files. That is nearly all of a
 * scan's time, and threads can share it, since no decision rests on its order. */
#include "scan_ahead.h"
#include "vfs_bulk_stat.h"
#include "vfs_path.h"

#define ENTRIES_IN_A_RUN 32 /* which one thread examines */

static VfsStatus list_folder(void *context, size_t index, unsigned worker)
{
    ScanAhead *ahead = context;
    const Packer *packer = ahead->packer;
    ListedFolder *folder = &ahead->folders[index];
    char path[VFS_MAX_PATH_BYTES];
    (void)worker;
    item_path(packer, folder->item, path);
    VfsStatus status = packer->host->list(packer->source, path, &folder->listing);
    if (status != VFS_OK)
        return source_explain(packer, status, path);
    folder->path = vfs_copy_text(packer->host, path);
    folder->stats = vfs_allocate_zeroed(packer->host, folder->listing.count, sizeof(VfsStat));
    return folder->path && folder->stats ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static size_t run_count_of(const ListedFolder *folder)
{
    return (size_t)pak_divide_up(folder->listing.count, ENTRIES_IN_A_RUN);
}

/* A failure can wait: the file may turn out to be excluded. */
static void stat_file(const Packer *packer, const ListedFolder *folder, size_t index)
{
    char path[VFS_MAX_PATH_BYTES];
    if (!vfs_path_join(path, folder->path, folder->listing.entries[index].name))
        return;
    if (packer->host->stat(packer->source, path, VFS_STAT_EXACT, &folder->stats[index]) != VFS_OK)
        folder->stats[index] = (VfsStat){0};
}

/* `run` counts through the runs of all the folders. */
static VfsStatus stat_run(void *context, size_t run, unsigned worker)
{
    const ScanAhead *ahead = context;
    const ListedFolder *folder = ahead->folders;
    (void)worker;
    for (; run >= run_count_of(folder); folder++)
        run -= run_count_of(folder);
    const VfsEntry *entries = folder->listing.entries;
    size_t first = run * ENTRIES_IN_A_RUN;
    size_t count = vfs_part_size(folder->listing.count, first, ENTRIES_IN_A_RUN);

    const VfsBulkStat *bulk = ahead->bulk_stat.table;
    if (bulk)
        bulk->stat_files(ahead->packer->source, folder->path, entries + first, count,
                         folder->stats + first);
    for (size_t i = first; i < first + count; i++)
        if (entries[i].kind == VFS_KIND_FILE && !folder->stats[i].kind)
            stat_file(ahead->packer, folder, i);
    return VFS_OK;
}

static VfsStatus look_ahead_from(ScanAhead *ahead, size_t first_item)
{
    const Packer *packer = ahead->packer;
    const VfsHost *host = packer->host;
    for (size_t i = first_item; i < packer->item_count && ahead->count < MAX_FOLDERS_AHEAD; i++)
        if (packer->items[i].is_folder && packer->items[i].fate == FATE_PACK)
            ahead->folders[ahead->count++] = (ListedFolder){.item = i};
    VfsStatus status =
        host->run_jobs(host, packer->options.threads, ahead->count, list_folder, ahead);
    if (status != VFS_OK)
        return status;

    size_t run_count = 0;
    for (size_t i = 0; i < ahead->count; i++)
        run_count += run_count_of(&ahead->folders[i]);
    return host->run_jobs(host, packer->options.threads, run_count, stat_run, ahead);
}

static void free_folders(ScanAhead *ahead)
{
    const VfsHost *host = ahead->packer->host;
    for (size_t i = 0; i < ahead->count; i++) {
        host->free_listing(&ahead->folders[i].listing);
        host->release(host, ahead->folders[i].path);
        host->release(host, ahead->folders[i].stats);
    }
    ahead->count = 0;
    ahead->taken_count = 0;
}

VfsStatus scan_ahead_start(ScanAhead *ahead, const Packer *packer)
{
    const VfsHost *host = packer->host;
    const VfsLayer *source = packer->source;
    *ahead = (ScanAhead){.packer = packer};
    bool is_bare_source = source && source->location && !source->below;
    if (!is_bare_source)
        return VFS_OK;
    VfsStatus status = host->find_extension(host, source->name, VFS_BULK_STAT_EXTENSION,
                                            VFS_BULK_STAT_VERSION, &ahead->bulk_stat);
    if (ahead->bulk_stat.plugin != source->plugin) /* an instance may have any name */
        host->release_extension(&ahead->bulk_stat);
    return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
}

VfsStatus scan_ahead_take(ScanAhead *ahead, size_t item, const ListedFolder **out)
{
    VfsStatus status = VFS_OK;
    if (ahead->taken_count == ahead->count) {
        free_folders(ahead);
        status = look_ahead_from(ahead, item);
    }
    *out = &ahead->folders[ahead->taken_count++];
    return status;
}

void scan_ahead_stop(ScanAhead *ahead)
{
    free_folders(ahead);
    ahead->packer->host->release_extension(&ahead->bulk_stat);
}
