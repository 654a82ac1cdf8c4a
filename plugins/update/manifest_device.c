/* The device "manifest" makes a manifest an archive of one file. So it is opened as a pak is: the
 * library finds its filters by content, and refuses it unsigned where a public key is set. */
#include "update.h"

#define MAGIC "libvfs site "
#define MOST_MARK_BYTES 3 /* of a byte order mark before it */

static VfsMatch manifest_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    for (size_t at = 0; at <= MOST_MARK_BYTES; at += MOST_MARK_BYTES)
        if (head_bytes >= at + strlen(MAGIC) && memcmp(head + at, MAGIC, strlen(MAGIC)) == 0)
            return VFS_MATCH_CERTAIN;
    return VFS_MATCH_NONE;
}

static VfsStatus manifest_create(VfsLayer *layer)
{
    uint8_t *text = NULL;
    size_t size = 0;
    VfsStatus status = load_open_file(layer->container, MAX_MANIFEST_BYTES, &text, &size);
    if (status == VFS_OK && manifest_probe(layer->container, text, size) == VFS_MATCH_NONE)
        status = vfs_fail(layer->host, VFS_ERROR_FORMAT, "it is no manifest of a libvfs site");
    if (status == VFS_OK)
        status = manifest_parse(layer->host, (const char *)text, layer->state);
    layer->host->release(layer->host, text);
    return status;
}

static VfsStatus manifest_stat(VfsLayer *layer, const char *path, VfsStatDetail detail,
                               VfsStat *out)
{
    (void)detail;
    bool is_root = path[0] == '\0';
    if (!is_root && strcmp(path, MANIFEST_NAME) != 0)
        return VFS_ERROR_NOT_FOUND;
    out->kind = is_root ? VFS_KIND_FOLDER : VFS_KIND_FILE;
    return is_root ? VFS_OK : layer->host->size(layer->container, &out->size);
}

static VfsStatus manifest_open_file(VfsHandle *file, const char *path)
{
    (void)file;
    if (path[0] == '\0')
        return VFS_ERROR_IS_FOLDER;
    return strcmp(path, MANIFEST_NAME) == 0 ? VFS_OK : VFS_ERROR_NOT_FOUND;
}

static VfsStatus manifest_size(VfsHandle *file, uint64_t *out)
{
    return file->host->size(file->layer->container, out);
}

static VfsStatus manifest_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got)
{
    return file->host->read(file->layer->container, offset, buffer, size, got);
}

static VfsStatus manifest_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    if (path[0] != '\0')
        return strcmp(path, MANIFEST_NAME) == 0 ? VFS_ERROR_NOT_FOLDER : VFS_ERROR_NOT_FOUND;
    return layer->host->list_add(out, MANIFEST_NAME, strlen(MANIFEST_NAME), VFS_KIND_FILE, NULL);
}

const VfsFileDevice manifest_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "manifest",
    .summary = "the manifest of a published site",
    .roles = VFS_ROLE_ARCHIVE,
    .threading = VFS_THREADING_FULL,
    .layer_bytes = sizeof(Manifest),
    .create = manifest_create,
    .open = manifest_open_file,
    .size = manifest_size,
    .read = manifest_read,
    .stat = manifest_stat,
    .list = manifest_list,
    .probe = manifest_probe,
};

VfsStatus manifest_open(const VfsHost *host, const char *devices, const char *location,
                        bool checks_trust, Manifest *out, Wrapping *wrapping)
{
    VfsLayer *layer = NULL;
    VfsStatus status = host->open_archive(host, NULL, location, checks_trust, &layer);
    if (status == VFS_ERROR_FORMAT && !devices)
        return vfs_fail(host, status, "it is no manifest of a libvfs site");
    if (status != VFS_OK && status != VFS_ERROR_NO_MEMORY && devices)
        status = host->open_archive(host, devices, location, checks_trust, &layer);
    if (status != VFS_OK)
        return status;
    if (strcmp(layer->name, manifest_device.name) == 0) {
        *out = *(const Manifest *)layer->state;
        *wrapping = (Wrapping){layer->container->is_signed, layer->container->is_decrypted};
    } else {
        status = vfs_fail(host, VFS_ERROR_FORMAT, "it is no manifest of a libvfs site");
    }
    host->release_layer(layer);
    return status;
}
