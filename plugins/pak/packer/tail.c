/* A change in place that is killed leaves bytes after the pak's end. The next change writes over
 * them, and this gives back the rest. No device can shorten a file, so the pak is copied. */
#include "packer.h"

#define COPY_BYTES ((size_t)4 << 20)

static VfsStatus copy_start(Packer *packer, VfsHandle *from, VfsHandle *to, uint64_t size)
{
    const VfsHost *host = packer->host;
    void *buffer = vfs_allocate(host, COPY_BYTES);
    if (!buffer)
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = VFS_OK;
    packer->progress.total_bytes = size;
    for (uint64_t offset = 0; offset < size && status == VFS_OK; offset += COPY_BYTES) {
        size_t part = vfs_part_size(size, offset, COPY_BYTES);
        packer->progress.done_bytes = offset;
        status = packer_report_progress(packer);
        if (status == VFS_OK)
            status = vfs_read_exactly(from, offset, buffer, part);
        if (status == VFS_OK)
            status = host->write(to, offset, buffer, part);
    }
    host->release(host, buffer);
    return status;
}

/* The end is read anew, since another writer may have moved it before the replacement was opened.
 */
static VfsStatus replace_without_tail(Packer *packer)
{
    const VfsHost *host = packer->host;
    const char *path = packer->output_path;
    VfsHandle *replacement = NULL;
    VfsHandle *old = NULL;
    PakEnds ends;
    VfsStatus status =
        host->open(packer->destination, path, VFS_WRITE | VFS_IF_UNCHANGED, &replacement);
    if (status == VFS_OK)
        status = host->open(packer->destination, path, VFS_READ, &old);
    if (status == VFS_OK) {
        host->defer_checks(old, true);
        status = pak_read_ends(old, &ends);
    }
    if (status == VFS_OK)
        status = copy_start(packer, old, replacement, ends.origin + ends.trailer.pak_bytes);
    host->close(old);
    if (status == VFS_OK)
        status = host->commit(replacement);
    host->close(replacement);
    return status;
}

/* The change itself is made by now, so a failure here does not fail it. */
void tail_drop(Packer *packer)
{
    const VfsHost *host = packer->host;
    if (packer->old_file_bytes <= packer->output_bytes)
        return;
    host->close(packer->output);
    host->close(packer->lock);
    packer->output = packer->lock = NULL;
    VfsStatus status = replace_without_tail(packer);
    if (status == VFS_OK || status == VFS_ERROR_CANCELLED)
        return;
    packer_notice(packer, "%s keeps unused bytes from a change that was killed: %s",
                  packer->options.output, host->error_text(status));
}
