/* Fills a download with what the player has already: the sound chunks of a damaged copy, or else
 * the blocks that their other paks can supply. Nothing here is trusted, since the sums check it
 * all. */
#include "update.h"

#define MOST_FILTERS 8
#define RUN_BYTES ((size_t)1 << 20)
/* A filter may wrap only whole pieces, so one part of a run starts a little before the last ended.
 */
#define OVERLAP_BYTES ((size_t)16 << 10)

/* A filter between the pak and the file as the site stores it. */
typedef struct Filter {
    VfsHandle *file;
    VfsExtension wrapper;
    struct Seeder *seeder;
} Filter;

typedef struct Seeder {
    Download *download;
    Filter filters[MOST_FILTERS]; /* from the pak down */
    size_t filter_count;
    uint64_t run_offset; /* in the pak, of the bytes that wait to be wrapped */
    size_t run_bytes;
    uint8_t *run;
} Seeder;

static VfsStatus pass_down(void *context, uint64_t offset, const void *bytes, size_t size)
{
    Filter *filter = context;
    Seeder *seeder = filter->seeder;
    if (filter == seeder->filters + seeder->filter_count)
        return download_supply(seeder->download, offset, bytes, size);
    const VfsWrapper *wrapper = filter->wrapper.table;
    return wrapper->wrap(filter->file, offset, bytes, size, pass_down, filter + 1);
}

static VfsStatus flush_run(Seeder *seeder)
{
    if (seeder->run_bytes == 0)
        return VFS_OK;
    return pass_down(seeder->filters, seeder->run_offset, seeder->run, seeder->run_bytes);
}

static VfsStatus add_to_run(void *context, uint64_t offset, const void *bytes, size_t size)
{
    Seeder *seeder = context;
    VfsStatus status = VFS_OK;
    if (offset != seeder->run_offset + seeder->run_bytes) {
        status = flush_run(seeder);
        seeder->run_offset = offset;
        seeder->run_bytes = 0;
    }
    for (size_t done = 0, part = 0; done < size && status == VFS_OK; done += part) {
        part = vfs_part_size(size, done, RUN_BYTES - seeder->run_bytes);
        memcpy(seeder->run + seeder->run_bytes, (const uint8_t *)bytes + done, part);
        seeder->run_bytes += part;
        if (seeder->run_bytes < RUN_BYTES)
            continue;
        status = flush_run(seeder);
        memmove(seeder->run, seeder->run + RUN_BYTES - OVERLAP_BYTES, OVERLAP_BYTES);
        seeder->run_offset += RUN_BYTES - OVERLAP_BYTES;
        seeder->run_bytes = OVERLAP_BYTES;
    }
    return status;
}

static VfsStatus keep_going(void *context)
{
    return updater_report(((const Seeder *)context)->download->updater, 0, 0);
}

/* `*can_wrap` is false under a filter that cannot make the same bytes again, as compression cannot.
 */
static VfsStatus find_filters(Seeder *seeder, VfsHandle *container, bool *can_wrap)
{
    const VfsHost *host = seeder->download->host;
    *can_wrap = false;
    for (VfsHandle *file = container; file->below; file = file->below) {
        if (seeder->filter_count + 1 == MOST_FILTERS)
            return VFS_OK;
        Filter *filter = &seeder->filters[seeder->filter_count++];
        filter->file = file;
        VfsStatus status = host->find_extension(host, file->layer->name, VFS_WRAPPER_EXTENSION,
                                                VFS_WRAPPER_VERSION, &filter->wrapper);
        if (status != VFS_OK)
            return status == VFS_ERROR_NO_MEMORY ? status : VFS_OK;
    }
    *can_wrap = true;
    return VFS_OK;
}

static VfsStatus ask_supplier(Seeder *seeder, VfsLayer *target, VfsLayer **paks)
{
    const VfsHost *host = seeder->download->host;
    const Survey *survey = &seeder->download->updater->survey;
    VfsSupply supply = {.target = target,
                        .paks = paks,
                        .version = survey->live,
                        .version_count = survey->live_count,
                        .found = add_to_run,
                        .keep_going = keep_going,
                        .context = seeder};
    for (size_t i = 0; i < survey->count; i++)
        if (survey->paks[i].layer)
            paks[supply.pak_count++] = survey->paks[i].layer;
    VfsExtension supplier;
    VfsStatus status =
        host->find_extension(host, "pak", VFS_SUPPLIER_EXTENSION, VFS_SUPPLIER_VERSION, &supplier);
    if (status != VFS_OK)
        return status;
    status = ((const VfsBlockSupplier *)supplier.table)->supply(supplier.plugin, &supply);
    host->release_extension(&supplier);
    return status == VFS_OK ? flush_run(seeder) : status;
}

static VfsStatus seed_from_paks(Download *download, VfsLayer *target)
{
    const VfsHost *host = download->host;
    Seeder seeder = {.download = download, .run = vfs_allocate(host, RUN_BYTES)};
    for (size_t i = 0; i < MOST_FILTERS; i++)
        seeder.filters[i].seeder = &seeder;
    VfsLayer **paks =
        vfs_allocate_zeroed(host, download->updater->survey.count, sizeof(VfsLayer *));
    bool can_wrap = false;
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (seeder.run && paks)
        status = find_filters(&seeder, target->container, &can_wrap);
    if (status == VFS_OK && can_wrap)
        status = ask_supplier(&seeder, target, paks);
    for (size_t i = 0; i < seeder.filter_count; i++)
        host->release_extension(&seeder.filters[i].wrapper);
    host->release(host, paks);
    host->release(host, seeder.run);
    return status;
}

VfsStatus seed_download(Download *download)
{
    const VfsHost *host = download->host;
    const Updater *updater = download->updater;
    download->supplied_count = 0;
    VfsHandle *copy = NULL;
    VfsStatus status = place_open_file(&updater->folder, download->name.text, VFS_READ, &copy);
    if (status == VFS_OK) {
        bool is_sound = false;
        status = sums_check_file(&download->sums, copy, download_supply, download, &is_sound);
        host->close(copy);
        return status;
    }
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    if (!download->listed || download->listed->is_patch || updater->survey.count == 0)
        return VFS_OK;
    VfsLayer *target = NULL;
    status = install_open_part(download, &target);
    if (status == VFS_OK)
        status = seed_from_paks(download, target);
    host->release_layer(target);
    return status;
}
