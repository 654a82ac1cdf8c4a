#include "source.h"

#define COPY_BYTES ((size_t)256 << 10)

const char *source_noun(const Source *source)
{
    static const char *const nouns[] = {[FORMAT_TAR] = "tar archive",
                                        [FORMAT_7Z] = "7z archive",
                                        [FORMAT_ISO] = "ISO image",
                                        [FORMAT_RAR] = "RAR archive"};
    return nouns[source->format];
}

VfsStatus source_truncated(const Source *source)
{
    return vfs_fail(source->host, VFS_ERROR_DAMAGED, "the %s is truncated", source_noun(source));
}

VfsStatus source_damaged(const Source *source, const char *how)
{
    return vfs_fail(source->host, VFS_ERROR_DAMAGED, "the %s is damaged: %s", source_noun(source),
                    how);
}

VfsStatus source_read(const Source *source, uint64_t offset, void *buffer, size_t size)
{
    size_t copied = vfs_part_size(source->copied_bytes, offset, size);
    VfsStatus status = copied > 0 ? store_read(source->copy, offset, buffer, copied) : VFS_OK;
    if (status != VFS_OK || copied == size)
        return status;
    size_t got = 0;
    status = source->host->read(source->container, offset + copied, (uint8_t *)buffer + copied,
                                size - copied, &got);
    return status == VFS_OK && copied + got < size ? source_truncated(source) : status;
}

/* Reads on even once the store is full: a compressed file's checksum is at its very end, past all
 * that the archive needs. What had no room is read from the container, which is only slower. */
static VfsStatus copy_container(Source *source, Store *store)
{
    const VfsHost *host = source->host;
    uint8_t *buffer = vfs_allocate(host, COPY_BYTES);
    VfsStatus status = buffer ? VFS_OK : VFS_ERROR_NO_MEMORY;
    for (size_t got = COPY_BYTES; status == VFS_OK && got == COPY_BYTES; source->size += got) {
        status = host->is_cancelled()
                     ? VFS_ERROR_CANCELLED
                     : host->read(source->container, source->size, buffer, COPY_BYTES, &got);
        if (status == VFS_OK && store->size == source->size &&
            store_append(store, buffer, got) == VFS_ERROR_NO_MEMORY)
            status = VFS_ERROR_NO_MEMORY;
    }
    host->release(host, buffer);
    source->copy = store;
    source->copied_bytes = store->size;
    return status;
}

static VfsStatus detect_and_copy(Source *source, Store *store)
{
    VfsStatus status = detect_format(source->container, &source->format);
    if (status != VFS_OK)
        return status;
    return copy_container(source, store);
}

VfsStatus source_open(Source *source, VfsHandle *container, Store *store)
{
    const VfsHost *host = container->host;
    *source = (Source){.host = host, .container = container, .limits = &store->limits};
    if (container->seek_is_costly || container->size_is_costly) {
        /* No byte is used before the last has been read, so the filter needs no pass of its own. */
        host->defer_checks(container, true);
        VfsStatus status = detect_and_copy(source, store);
        host->defer_checks(container, false);
        return status;
    }
    VfsStatus status = detect_format(container, &source->format);
    if (status != VFS_OK)
        return status;
    return host->size(container, &source->size);
}
