#include "source.h"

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
    size_t got = 0;
    VfsStatus status = source->host->read(source->container, offset, buffer, size, &got);
    return status == VFS_OK && got < size ? source_truncated(source) : status;
}

VfsStatus source_open(Source *source, VfsHandle *container, const Limits *limits)
{
    const VfsHost *host = container->host;
    *source = (Source){.host = host, .container = container, .limits = limits};
    VfsStatus status = detect_format(container, &source->format);
    if (status != VFS_OK)
        return status;
    return host->size(container, &source->size);
}
