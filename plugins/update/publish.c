/* Adds a release to a site: the patches, the full pak, the sums of each, and last the manifest.
 * Each pak has a name that no other bytes have had, so all but the manifest can be cached for ever.
 */
#include "update.h"
#include "vfs_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define DEFAULT_PATCH_COUNT 3

typedef char Location[VFS_MAX_PATH_BYTES];

typedef struct Publisher {
    const VfsHost *host;
    VfsPublishOptions options;
    VfsPackOptions pack;
    VfsExtension packer;
    Place site;
    Place bare_site; /* the same below its filters; it owns no layer */
    Location manifest_location;
    bool is_remote;
    VfsHandle *output;               /* the manifest */
    Manifest old;                    /* with no files if the site is new */
    bool is_missing[MAX_SITE_FILES]; /* for each of its files */
    Manifest new;
    SiteFile written[MAX_PATCH_COUNT + 1]; /* to take back after a failure */
    size_t written_count;
    VfsContentId version;
    /* What the full pak replaces: the last one, which names all before it, and the new patches. */
    Location replaced[MAX_PATCH_COUNT + 1];
    size_t replaced_count;
    VfsPublishSummary summary;
} Publisher;

static uint64_t new_tag(const Publisher *publisher)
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

/* ---- The manifest ---- */

static VfsStatus read_manifest(const Publisher *publisher, Manifest *out, Wrapping *wrapping)
{
    VfsStatus status = manifest_open(publisher->host, publisher->pack.devices,
                                     publisher->manifest_location, false, out, wrapping);
    if (status != VFS_ERROR_NOT_FOUND)
        return status;
    out->count = 0;
    return VFS_OK;
}

static VfsStatus check_keeps_wrapping(const Publisher *publisher, Wrapping old)
{
    const VfsHandle *output = publisher->output;
    bool loses_signature = old.is_signed && !output->is_signed;
    bool loses_encryption = old.is_encrypted && !output->is_decrypted;
    if (publisher->pack.allows_plain || (!loses_signature && !loses_encryption))
        return VFS_OK;
    return vfs_fail(publisher->host, VFS_ERROR_DENIED,
                    "the site is %s, and the new release would not be; name the devices to write "
                    "through, as with -d %s:disk, or do without by saying --plain",
                    loses_signature ? "signed" : "encrypted",
                    loses_signature ? "signed" : "crypto");
}

/* It is opened first, so that a second publisher at the same time is noticed when it is closed. */
static VfsStatus begin_manifest(Publisher *publisher)
{
    Wrapping wrapping = {0};
    VfsStatus status =
        place_location(&publisher->site, MANIFEST_NAME, publisher->manifest_location);
    if (status == VFS_OK)
        status = place_open_file(&publisher->site, MANIFEST_NAME, VFS_WRITE | VFS_IF_UNCHANGED,
                                 &publisher->output);
    if (status == VFS_OK)
        status = read_manifest(publisher, &publisher->old, &wrapping);
    if (status != VFS_OK)
        return status;
    bool is_new = publisher->old.count == 0;
    publisher->new.site_id = is_new ? new_tag(publisher) : publisher->old.site_id;
    publisher->new.count = 1;
    publisher->summary.release = is_new ? 1 : publisher->old.files[0].release + 1;
    if (publisher->summary.release > MAX_RELEASE)
        return vfs_fail(publisher->host, VFS_ERROR_LIMIT, "the site has too many releases");
    return check_keeps_wrapping(publisher, wrapping);
}

/* Some servers cannot replace a file only if it is unchanged. There it is compared just before. */
static VfsStatus save_unguarded(Publisher *publisher, const char *text, size_t size)
{
    Manifest now;
    Wrapping wrapping;
    VfsStatus status = read_manifest(publisher, &now, &wrapping);
    if (status != VFS_OK)
        return status;
    const Manifest *old = &publisher->old;
    if (now.count != old->count || (now.count > 0 && now.files[0].tag != old->files[0].tag))
        return VFS_ERROR_BUSY;
    return place_save(&publisher->site, MANIFEST_NAME, text, size);
}

/* After a lost reply the manifest may be there all the same, and then its files have to stay. */
static VfsStatus settle_failed_commit(Publisher *publisher, VfsStatus failure)
{
    const VfsHost *host = publisher->host;
    char message[VFS_MAX_PATH_BYTES];
    (void)snprintf(message, sizeof message, "%s", host->error_text(failure));
    Manifest now;
    Wrapping wrapping;
    bool is_known = read_manifest(publisher, &now, &wrapping) == VFS_OK;
    bool is_listed = false;
    for (size_t i = 0; is_known && i < now.count; i++)
        is_listed |= now.files[i].tag == publisher->new.files[0].tag;
    /* A server may still be working on a request that got no answer. */
    bool may_arrive =
        publisher->is_remote && (vfs_is_trouble(failure) || failure == VFS_ERROR_CANCELLED);
    if (!is_known || is_listed || may_arrive)
        publisher->written_count = 0;
    if (failure != VFS_ERROR_BUSY)
        return vfs_fail(host, failure, "%s", message);
    if (is_listed)
        return VFS_OK;
    return vfs_fail(host, failure, "another release was published meanwhile; publish again");
}

static VfsStatus write_manifest(Publisher *publisher)
{
    const VfsHost *host = publisher->host;
    char *text = vfs_allocate(host, MAX_MANIFEST_BYTES);
    if (!text)
        return VFS_ERROR_NO_MEMORY;
    size_t size = manifest_format(&publisher->new, text);
    VfsStatus status = host->write(publisher->output, 0, text, size);
    if (status != VFS_OK) {
        host->release(host, text);
        return status;
    }
    status = host->commit(publisher->output);
    if (status == VFS_ERROR_UNSUPPORTED)
        status = save_unguarded(publisher, text, size);
    host->release(host, text);
    return status == VFS_OK ? VFS_OK : settle_failed_commit(publisher, status);
}

/* ---- The paks ---- */

/* The pak is read back as the site has it, which also shows that it arrived. */
static VfsStatus write_sums(Publisher *publisher, const char *name, SiteFile *file)
{
    const VfsHost *host = publisher->host;
    VfsHandle *stored = NULL;
    Sums sums = {0};
    VfsStatus status = place_open_file(&publisher->bare_site, name, VFS_READ, &stored);
    if (status == VFS_OK)
        status = sums_make(stored, &sums);
    publisher->is_remote = stored && stored->is_remote;
    host->close(stored);
    if (status == VFS_OK)
        status = place_save(&publisher->bare_site, name_with("", name, SUMS_ENDING).text,
                            sums.bytes, sums.size);
    file->bytes = sums.file_bytes;
    file->sums_checksum = sums.checksum;
    sums_free(host, &sums);
    return status;
}

static VfsStatus read_ids(Publisher *publisher, const char *location, SiteFile *file)
{
    const VfsHost *host = publisher->host;
    VfsLayer *pak = NULL;
    VfsStatus status = host->open_archive(host, publisher->pack.devices, location, false, &pak);
    if (status != VFS_OK)
        return status;
    file->pak_id = *vfs_own_id(pak);
    if (vfs_is_no_id(&publisher->version))
        publisher->version = pak->id;
    if (!vfs_same_id(&publisher->version, &pak->id))
        status = vfs_fail(host, VFS_ERROR_IO, "%s changed while it was being published",
                          publisher->pack.source);
    host->release_layer(pak);
    return status;
}

static VfsStatus write_pak(Publisher *publisher, VfsPackOptions options, SiteFile *file,
                           char *location)
{
    file->release = publisher->summary.release;
    file->tag = new_tag(publisher);
    FileName name = site_file_name(file);
    VfsStatus status = place_location(&publisher->site, name.text, location);
    if (status != VFS_OK)
        return status;
    options.output = location;
    publisher->written[publisher->written_count++] = *file;
    const VfsPacker *packer = publisher->packer.table;
    status = packer->pack(publisher->packer.plugin, &options, NULL);
    if (status == VFS_OK)
        status = read_ids(publisher, location, file);
    return status == VFS_OK ? write_sums(publisher, name.text, file) : status;
}

static VfsStatus remove_pak(const Publisher *publisher, const SiteFile *file)
{
    FileName name = site_file_name(file);
    VfsStatus status = place_remove(&publisher->bare_site, name.text);
    if (status != VFS_OK)
        return status;
    return place_remove(&publisher->bare_site, name_with("", name.text, SUMS_ENDING).text);
}

static bool is_served(const Publisher *publisher, const VfsContentId *version)
{
    for (size_t i = 1; i < publisher->new.count; i++)
        if (vfs_same_id(&publisher->new.files[i].version, version))
            return true;
    return vfs_same_id(&publisher->version, version);
}

static VfsStatus write_patch(Publisher *publisher, const SiteFile *from)
{
    Location base;
    const char *bases[] = {base};
    VfsStatus status = place_location(&publisher->site, site_file_name(from).text, base);
    if (status != VFS_OK)
        return status;
    VfsPackOptions options = publisher->pack;
    options.bases = bases;
    options.base_count = 1;
    options.replaced_count = 0;
    options.notice = NULL; /* the full pak gives the same notices */
    SiteFile patch = {.is_patch = true, .version = from->version};
    status = write_pak(publisher, options, &patch, publisher->replaced[publisher->replaced_count]);
    if (status != VFS_OK)
        return status;
    if (vfs_same_id(&patch.version, &publisher->version))
        return remove_pak(publisher, &patch);
    publisher->replaced_count++;
    publisher->new.files[publisher->new.count++] = patch;
    publisher->summary.patch_count++;
    if (from == publisher->old.files)
        publisher->summary.patch_bytes = patch.bytes;
    return VFS_OK;
}

/* A person, or a store's rule on old files, may have removed some. They are then no longer listed.
 */
static VfsStatus find_missing_paks(Publisher *publisher)
{
    const Manifest *old = &publisher->old;
    /* The newest is needed for what it replaces, even where no patch is made. */
    size_t left = publisher->options.patch_count > 0 ? publisher->options.patch_count : 1;
    for (size_t i = 0; i < old->count && left > 0; i++) {
        if (old->files[i].is_patch)
            continue;
        left--;
        VfsHandle *file = NULL;
        VfsStatus status =
            place_open_file(&publisher->bare_site, site_file_name(&old->files[i]).text,
                            VFS_READ | VFS_EXACT_RANGES, &file);
        publisher->host->close(file);
        publisher->is_missing[i] = status == VFS_ERROR_NOT_FOUND;
        if (status != VFS_OK && !publisher->is_missing[i])
            return status;
    }
    return VFS_OK;
}

static VfsStatus write_patches(Publisher *publisher)
{
    const Manifest *old = &publisher->old;
    size_t left = publisher->options.patch_count;
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < old->count && left > 0 && status == VFS_OK; i++) {
        if (old->files[i].is_patch)
            continue;
        left--;
        if (!publisher->is_missing[i] && !is_served(publisher, &old->files[i].version))
            status = write_patch(publisher, &old->files[i]);
    }
    return status;
}

static VfsStatus write_full_pak(Publisher *publisher)
{
    const VfsHost *host = publisher->host;
    VfsPackOptions options = publisher->pack;
    VfsStatus status = VFS_OK;
    if (publisher->old.count > 0 && !publisher->is_missing[0])
        status = place_location(&publisher->site, site_file_name(publisher->old.files).text,
                                publisher->replaced[publisher->replaced_count++]);
    if (status != VFS_OK)
        return status;
    const char **replaced = vfs_allocate_zeroed(
        host, (uint64_t)options.replaced_count + publisher->replaced_count, sizeof *replaced);
    if (!replaced)
        return VFS_ERROR_NO_MEMORY;
    for (size_t i = 0; i < options.replaced_count; i++)
        replaced[i] = options.replaced[i];
    for (size_t i = 0; i < publisher->replaced_count; i++)
        replaced[options.replaced_count++] = publisher->replaced[i];
    options.replaced = replaced;
    options.generation = publisher->summary.release - 1;

    Location location;
    SiteFile *full = &publisher->new.files[0];
    status = write_pak(publisher, options, full, location);
    full->version = publisher->version;
    publisher->summary.full_bytes = full->bytes;
    host->release(host, replaced);
    return status;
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
