/* Reads a site's manifest, and replaces it unless another publisher has done so meanwhile. */
#include "publisher.h"

#include <stdio.h>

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
VfsStatus begin_manifest(Publisher *publisher)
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

VfsStatus write_manifest(Publisher *publisher)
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
