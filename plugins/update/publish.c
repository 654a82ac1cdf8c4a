/* Adds a release to a site: the patches, the full pak, the sums of each, and last the manifest.
 * Each pak has a name that no other bytes have had, so all but the manifest can be cached for ever.
 */
#include "publisher.h"
#include "vfs_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define DEFAULT_PATCH_COUNT 3

uint64_t new_tag(const Publisher *publisher)
{
    return vfs_new_seed(publisher->host, publisher) ^ (uint64_t)time(NULL);
}

static VfsStatus settle_options(Publisher *publisher, const VfsPublishOptions *options)
{
    const VfsHost *host = publisher->host;
    VfsPublishOptions *own = &publisher->options;
    VfsPackOptions *pack = &publisher->pack;
    if (options)
        vfs_copy_sized(own, sizeof *own, options, options->struct_size);
    if (own->pack)
        vfs_copy_sized(pack, sizeof *pack, own->pack, own->pack->struct_size);
    pack->struct_size = sizeof *pack;
    if (!pack->source || !pack->output)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a source or a site is missing");
    if (pack->base_count > 0 || pack->format_version == 1)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a site chooses its own bases and format");
    if (own->patch_count == 0)
        own->patch_count = DEFAULT_PATCH_COUNT;
    if (own->patch_count == VFS_NO_PATCHES)
        own->patch_count = 0;
    if (own->patch_count > MAX_PATCH_COUNT)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "a release has %d patches at most",
                        MAX_PATCH_COUNT);
    return VFS_OK;
}

/* ---- Earlier releases ---- */

static bool is_dropped(const Publisher *publisher, uint64_t release)
{
    uint32_t kept_count = publisher->options.kept_count;
    return kept_count > 0 && release + kept_count <= publisher->summary.release;
}

/* They are what later patches are made from. */
static void list_earlier_full_paks(Publisher *publisher)
{
    const Manifest *old = &publisher->old;
    size_t left = MAX_PATCH_COUNT - 1;
    for (const SiteFile *file = old->files; file < old->files + old->count && left > 0; file++) {
        if (file->is_patch || publisher->is_missing[file - old->files] ||
            is_dropped(publisher, file->release))
            continue;
        publisher->new.files[publisher->new.count++] = *file;
        left--;
    }
}

static VfsStatus remove_dropped(Publisher *publisher)
{
    VfsListing listing;
    VfsStatus status = place_list(&publisher->bare_site, "", &listing);
    for (size_t i = 0; i < listing.count && status == VFS_OK; i++) {
        uint64_t release = release_in_name(listing.entries[i].name);
        if (release == 0 || !is_dropped(publisher, release))
            continue;
        status = place_remove(&publisher->bare_site, listing.entries[i].name);
        publisher->summary.removed_files++;
    }
    publisher->host->free_listing(&listing);
    if (status == VFS_OK)
        return VFS_OK;
    return vfs_explain(publisher->host, status,
                       "release %" PRIu64 " is published, but old ones could not be removed",
                       publisher->summary.release);
}

/* ---- The whole ---- */

static VfsStatus open_site(Publisher *publisher)
{
    const VfsHost *host = publisher->host;
    VfsStatus status =
        place_open(host, publisher->pack.devices, publisher->pack.output, &publisher->site);
    if (status != VFS_OK)
        return status;
    publisher->bare_site = publisher->site;
    while (publisher->bare_site.layer->below)
        publisher->bare_site.layer = publisher->bare_site.layer->below;
    return host->find_extension(host, "pak", VFS_PACKER_EXTENSION, VFS_PACKER_VERSION,
                                &publisher->packer);
}

static VfsStatus add_release(Publisher *publisher)
{
    VfsStatus status = open_site(publisher);
    if (status == VFS_OK)
        status = begin_manifest(publisher);
    if (status == VFS_OK)
        status = find_missing_paks(publisher);
    if (status == VFS_OK)
        status = write_patches(publisher);
    if (status == VFS_OK)
        status = write_full_pak(publisher);
    if (status != VFS_OK)
        return status;
    list_earlier_full_paks(publisher);
    return write_manifest(publisher);
}

/* The message is the first failure's, whatever happens here. */
static VfsStatus take_back(Publisher *publisher, VfsStatus failure)
{
    const VfsHost *host = publisher->host;
    char message[VFS_MAX_PATH_BYTES];
    (void)snprintf(message, sizeof message, "%s", host->error_text(failure));
    for (size_t i = 0; i < publisher->written_count; i++)
        (void)remove_pak(publisher, &publisher->written[i]);
    return vfs_fail(host, failure, "cannot publish: %s", message);
}

VfsStatus publish(VfsPlugin *plugin, const VfsPublishOptions *options, VfsPublishSummary *summary)
{
    const VfsHost *host = plugin->host;
    if (summary)
        *summary = (VfsPublishSummary){0};
    Publisher *publisher = vfs_allocate_zeroed(host, 1, sizeof *publisher);
    if (!publisher)
        return vfs_explain(host, VFS_ERROR_NO_MEMORY, "cannot publish");
    publisher->host = host;
    VfsStatus status = settle_options(publisher, options);
    if (status == VFS_OK)
        status = add_release(publisher);
    host->close(publisher->output);
    if (status != VFS_OK)
        status = take_back(publisher, status);
    else if (publisher->options.kept_count > 0)
        status = remove_dropped(publisher);
    if (status == VFS_OK && summary)
        *summary = publisher->summary;
    host->release_extension(&publisher->packer);
    place_close(&publisher->site);
    host->release(host, publisher);
    return status;
}
