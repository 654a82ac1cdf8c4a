/* Writes a release's patches and its full pak, each with its sums. */
#include "publisher.h"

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

VfsStatus remove_pak(const Publisher *publisher, const SiteFile *file)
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
VfsStatus find_missing_paks(Publisher *publisher)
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

VfsStatus write_patches(Publisher *publisher)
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

/* Players may have that very pak from an installer. Where it cannot be opened, packing says why. */
static bool source_is_pak(const Publisher *publisher)
{
    const VfsHost *host = publisher->host;
    VfsLayer *source = NULL;
    VfsStatus status = host->open_archive(host, NULL, publisher->pack.source, false, &source);
    bool is_pak = status == VFS_OK && source->lineage;
    host->release_layer(source);
    return is_pak;
}

VfsStatus write_full_pak(Publisher *publisher)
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
        host, (uint64_t)options.replaced_count + publisher->replaced_count + 1, sizeof *replaced);
    if (!replaced)
        return VFS_ERROR_NO_MEMORY;
    /* The release before comes last, so that its codec is the one that is kept. */
    size_t count = 0;
    if (source_is_pak(publisher))
        replaced[count++] = options.source;
    for (size_t i = 0; i < options.replaced_count; i++)
        replaced[count++] = options.replaced[i];
    for (size_t i = 0; i < publisher->replaced_count; i++)
        replaced[count++] = publisher->replaced[i];
    options.replaced = replaced;
    options.replaced_count = count;
    options.generation = publisher->summary.release;

    Location location;
    SiteFile *full = &publisher->new.files[0];
    status = write_pak(publisher, options, full, location);
    full->version = publisher->version;
    publisher->summary.full_bytes = full->bytes;
    host->release(host, replaced);
    return status;
}
