/* Keeps back what was decoded in order until the check that covers it has passed.
 *
 * A read is decoded first. If it ends in a member whose end has not been seen, decoding goes on to
 * that end before the read returns. So a read of a whole file takes one pass, and a file that is
 * read in parts takes two. */
#include "stream.h"

/* The members of a file of ours that has lost its opening pass for another tool's, and only its
 * tail tells that some are missing. */
static VfsStatus look_at_tail(VfsStreamFile *file)
{
    StreamChecks *checks = &file->checks;
    bool is_between_members = checks->checked_bytes > 0 && checks->checked_bytes != STREAM_ALL;
    if (!is_between_members || checks->has_seen_tail)
        return VFS_OK;
    VfsStatus status = vfs_index_may_end_file(file, &checks->waits_for_end);
    if (status != VFS_OK)
        return status;
    checks->has_seen_tail = true;
    if (checks->waits_for_end)
        checks->checked_bytes = 0;
    return VFS_OK;
}

static VfsStatus check_up_to(VfsStreamFile *file, uint64_t end)
{
    const StreamChecks *checks = &file->checks;
    for (;;) {
        VfsStatus status = look_at_tail(file);
        if (status != VFS_OK || end <= checks->checked_bytes)
            return status;
        if (checks->decoded_bytes - checks->checked_bytes > checks->limit_bytes)
            return VFS_OK;
        status = vfs_sequence_decode_on(file);
        if (status != VFS_OK)
            return status;
    }
}

/* The file below was told to defer its own check, which is all that such a member has. */
static bool needs_check_below(const VfsStreamFile *file)
{
    return file->checks.lacks_checksum && file->below->defers_checks &&
           file->checks.checked_bytes != STREAM_ALL;
}

VfsStatus vfs_checked_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                           size_t *got)
{
    VfsStatus status = vfs_sequence_read(file, offset, buffer, size, got);
    if (status == VFS_OK && needs_check_below(file)) {
        vfs_sequence_reset(file);
        file->host->defer_checks(file->below, false);
        status = vfs_sequence_read(file, offset, buffer, size, got);
    }
    if (status != VFS_OK)
        return status;
    return check_up_to(file, offset + *got);
}
