/* Takes a manifest only if it is signed as the configuration demands, and is no older than one that
 * was taken from the same site before. */
#include "update.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT_MANIFEST STATE_FOLDER "/" MANIFEST_NAME
/* Room for a signature and encryption around it. */
#define MAX_STORED_BYTES (2 * MAX_MANIFEST_BYTES)
#define MAX_NUMBER_BYTES 32

typedef struct Stored {
    uint8_t *bytes;
    size_t size;
} Stored;

static VfsStatus read_stored(void *context, uint64_t offset, void *buffer, size_t size)
{
    memcpy(buffer, ((const Stored *)context)->bytes + offset, size);
    return VFS_OK;
}

/* The bytes are fetched once, so those that are checked are those that are kept. */
static VfsStatus check_and_parse(Updater *updater, Stored *stored)
{
    Offer offer = {.size = stored->size, .read = read_stored, .context = stored};
    Wrapping wrapping;
    offer_begin(updater->shared, MANIFEST_NAME, &offer);
    VfsStatus status =
        manifest_open(updater->host, NULL, offer.location, true, &updater->manifest, &wrapping);
    status = offer_report(&offer, status);
    offer_withdraw(&offer);
    return status;
}

/* Each site has its own count, so a folder can move between a game's stable and test sites. */
static FileName newest_release_name(const Updater *updater)
{
    FileName name;
    (void)snprintf(name.text, sizeof name.text, STATE_FOLDER "/site-%016" PRIx64,
                   updater->manifest.site_id);
    return name;
}

static VfsStatus load_newest_release(const Updater *updater, uint64_t *out)
{
    uint8_t *text = NULL;
    size_t size = 0;
    VfsStatus status = place_load(&updater->folder, newest_release_name(updater).text,
                                  MAX_NUMBER_BYTES, &text, &size);
    *out = status == VFS_OK ? strtoull((const char *)text, NULL, 10) : 0;
    updater->host->release(updater->host, text);
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

static bool is_kept_already(const Updater *updater, const Stored *stored)
{
    Stored kept = {0};
    VfsStatus status =
        place_load(&updater->folder, KEPT_MANIFEST, MAX_STORED_BYTES, &kept.bytes, &kept.size);
    bool is_same = status == VFS_OK && kept.size == stored->size &&
                   memcmp(kept.bytes, stored->bytes, kept.size) == 0;
    updater->host->release(updater->host, kept.bytes);
    return is_same;
}

static VfsStatus keep_if_new(const Updater *updater, const Stored *stored)
{
    uint64_t release = updater->manifest.files[0].release;
    uint64_t newest = 0;
    VfsStatus status = load_newest_release(updater, &newest);
    if (status != VFS_OK)
        return status;
    if (release < newest)
        return vfs_fail(updater->host, VFS_ERROR_DENIED,
                        "the site's manifest is of release %" PRIu64 ", and release %" PRIu64
                        " was seen before; a cache is stale, or an old manifest is being replayed",
                        release, newest);
    if (updater->options.is_dry_run)
        return VFS_OK;
    if (release > newest) {
        char text[MAX_NUMBER_BYTES];
        int bytes = snprintf(text, sizeof text, "%" PRIu64 "\n", release);
        status =
            place_save(&updater->folder, newest_release_name(updater).text, text, (size_t)bytes);
    }
    if (status != VFS_OK || is_kept_already(updater, stored))
        return status;
    return place_save(&updater->folder, KEPT_MANIFEST, stored->bytes, stored->size);
}

static VfsStatus load_and_check(Updater *updater, const Place *place, const char *name, Stored *out)
{
    VfsStatus status = place_load(place, name, MAX_STORED_BYTES, &out->bytes, &out->size);
    if (status != VFS_OK)
        return status;
    status = check_and_parse(updater, out);
    return status == VFS_OK ? VFS_OK : vfs_explain(updater->host, status, "%s", place->typed);
}

VfsStatus accept_site_manifest(Updater *updater)
{
    Stored stored = {0};
    VfsStatus status = load_and_check(updater, &updater->site, MANIFEST_NAME, &stored);
    if (status == VFS_OK)
        status = keep_if_new(updater, &stored);
    else if (status == VFS_ERROR_NOT_FOUND)
        status = vfs_explain(updater->host, status, "nothing is published there");
    updater->host->release(updater->host, stored.bytes);
    return status;
}

VfsStatus accept_kept_manifest(Updater *updater)
{
    Stored stored = {0};
    VfsStatus status = load_and_check(updater, &updater->folder, KEPT_MANIFEST, &stored);
    updater->host->release(updater->host, stored.bytes);
    return status;
}
