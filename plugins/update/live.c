/* The source "update": the paks of a site's newest release, whether or not they are downloaded yet.
 * A game mounts "update://" with the pattern that it would use on the folder. */
#include "update.h"

#define SCHEME "update://"

static Session *session_of(const VfsLayer *layer)
{
    return *(Session **)layer->state;
}

static VfsMatch live_claim(const char *location)
{
    return strncmp(location, SCHEME, strlen(SCHEME)) == 0 ? VFS_MATCH_CERTAIN : VFS_MATCH_NONE;
}

static VfsStatus live_create(VfsLayer *layer)
{
    if (layer->location && layer->location[0] != '\0')
        return vfs_fail(layer->host, VFS_ERROR_NOT_FOUND, "it has no folders");
    return session_join(layer, layer->state);
}

static void live_destroy(VfsLayer *layer)
{
    session_leave(session_of(layer));
}

static bool is_download(const Session *session, const char *path)
{
    return session->shows_download && strcmp(path, session->download->name.text) == 0;
}

static bool is_in_folder(const Session *session, const char *path)
{
    for (const char *name = session->names; *name; name += strlen(name) + 1)
        if (strcmp(name, path) == 0)
            return true;
    return false;
}

static VfsStatus live_open(VfsHandle *file, const char *path)
{
    const Session *session = session_of(file->layer);
    if (path[0] == '\0')
        return VFS_ERROR_IS_FOLDER;
    if (is_download(session, path)) {
        file->is_remote = true;
        return VFS_OK;
    }
    if (!is_in_folder(session, path))
        return VFS_ERROR_NOT_FOUND;
    return place_open_file(&session->updater.folder, path, VFS_READ | file->hints, &file->below);
}

static const Offer *offer_of(const VfsHandle *file)
{
    return &session_of(file->layer)->download->offer;
}

static VfsStatus live_size(VfsHandle *file, uint64_t *out)
{
    if (file->below)
        return file->host->size(file->below, out);
    *out = offer_of(file)->size;
    return VFS_OK;
}

static VfsStatus live_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    if (file->below)
        return file->host->read(file->below, offset, buffer, size, got);
    return offer_read(offer_of(file), offset, buffer, size, got);
}

static void live_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    if (!file->below)
        offer_of(file)->expect(offer_of(file)->context, offset, size);
}

static VfsStatus live_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    const Session *session = session_of(layer);
    if (is_download(session, path) || is_in_folder(session, path))
        return VFS_ERROR_NOT_FOLDER;
    if (path[0] != '\0')
        return VFS_ERROR_NOT_FOUND;
    VfsStatus status = VFS_OK;
    for (const char *name = session->names; *name && status == VFS_OK; name += strlen(name) + 1)
        status = layer->host->list_add(out, name, strlen(name), VFS_KIND_FILE, NULL);
    if (status != VFS_OK || !session->shows_download)
        return status;
    const char *name = session->download->name.text;
    return layer->host->list_add(out, name, strlen(name), VFS_KIND_FILE, NULL);
}

static const VfsOption options[] = {
    {"site", VFS_OPTION_TEXT, NULL, "the URL that the game was published to"},
    {"folder", VFS_OPTION_HOST_PATH, NULL, "where its paks are kept"},
    {"device", VFS_OPTION_TEXT, NULL, "the source that reaches the site, if not the usual one"},
    {0},
};

static const VfsUpdater updater = {publish, update, sessions_poll};

static const VfsExtensionOffer extensions[] = {
    {VFS_UPDATER_EXTENSION, VFS_UPDATER_VERSION, &updater},
    {0},
};

const VfsFileDevice live_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "update",
    .summary = "a published game's newest paks, which play while they download",
    .roles = VFS_ROLE_SOURCE,
    .flags = VFS_KEEPS_BYTES,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Session *),
    .options = options,
    .extensions = extensions,
    .claim = live_claim,
    .create = live_create,
    .destroy = live_destroy,
    .open = live_open,
    .size = live_size,
    .read = live_read,
    .expect = live_expect,
    .list = live_list,
};
