/* The source "update-part" gives the library bytes that are in no folder yet: a manifest in memory,
 * or a pak whose missing chunks are fetched as they are read. */
#include "update.h"
#include "vfs_linked_list.h"

#include <inttypes.h>
#include <stdio.h>

#define SCHEME "update-part://"

void offer_begin(Shared *shared, const char *name, Offer *offer)
{
    shared->host->lock(shared->lock);
    (void)snprintf(offer->location, sizeof offer->location, SCHEME "%" PRIu64 "/%s",
                   ++shared->last_token, name);
    offer->shared = shared;
    offer->next = shared->offers;
    shared->offers = offer;
    shared->host->unlock(shared->lock);
}

void offer_withdraw(Offer *offer)
{
    Shared *shared = offer->shared;
    if (!shared)
        return;
    shared->host->lock(shared->lock);
    VFS_UNLINK_SINGLE(Offer, shared->offers, offer, next);
    shared->host->unlock(shared->lock);
    offer->shared = NULL;
}

/* Removes the first `lead_bytes` of `part` wherever that stands in the text. */
static void remove_lead(char *text, const char *part, size_t lead_bytes)
{
    for (char *found = strstr(text, part); found; found = strstr(found, part))
        memmove(found, found + lead_bytes, strlen(found + lead_bytes) + 1);
}

/* The library names the file by its whole location, or by the number and name after the scheme. */
VfsStatus offer_report(const Offer *offer, VfsStatus status)
{
    if (status == VFS_OK)
        return VFS_OK;
    const VfsHost *host = offer->shared->host;
    const char *path = offer->location + strlen(SCHEME);
    char message[VFS_MAX_PATH_BYTES];
    (void)snprintf(message, sizeof message, "%s", host->error_text(status));
    remove_lead(message, offer->location, strlen(SCHEME));
    remove_lead(message, path, strcspn(path, "/") + 1);
    return vfs_fail(host, status, "%s", message);
}

static const Offer *offer_of(const VfsHandle *file)
{
    return *(const Offer *const *)file->state;
}

static VfsMatch offer_claim(const char *location)
{
    return strncmp(location, SCHEME, strlen(SCHEME)) == 0 ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus offer_open(VfsHandle *file, const char *path)
{
    const Shared *shared = file->layer->plugin->context;
    file->host->lock(shared->lock);
    const Offer *offer = shared->offers;
    while (offer && strcmp(offer->location + strlen(SCHEME), path) != 0)
        offer = offer->next;
    file->host->unlock(shared->lock);
    if (!offer)
        return VFS_ERROR_NOT_FOUND;
    *(const Offer **)file->state = offer;
    file->is_remote = offer->expect != NULL;
    return VFS_OK;
}

static VfsStatus offer_size(VfsHandle *file, uint64_t *out)
{
    *out = offer_of(file)->size;
    return VFS_OK;
}

VfsStatus offer_read(const Offer *offer, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    *got = vfs_part_size(offer->size, offset, size);
    return *got > 0 ? offer->read(offer->context, offset, buffer, *got) : VFS_OK;
}

static VfsStatus read_offered(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    return offer_read(offer_of(file), offset, buffer, size, got);
}

static void offer_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const Offer *offer = offer_of(file);
    if (offer->expect)
        offer->expect(offer->context, offset, size);
}

const VfsFileDevice offer_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "update-part",
    .summary = "what an update is downloading; only for its own use",
    .roles = VFS_ROLE_SOURCE,
    .threading = VFS_THREADING_FULL,
    .handle_bytes = sizeof(Offer *),
    .claim = offer_claim,
    .open = offer_open,
    .size = offer_size,
    .read = read_offered,
    .expect = offer_expect,
};
