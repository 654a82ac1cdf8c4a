/* What the files of the archive helper share. */
#ifndef VFS_LIB_ARCHIVE_H
#define VFS_LIB_ARCHIVE_H

#include "vfs_archive.h"
#include "vfs_name_doubts.h"

/* The layer's state. */
struct VfsArchive {
    const VfsHost *host;
    const char *format_name;
    uint64_t container_bytes;
    uint64_t version;
    VfsArchiveTable table;
    size_t file_capacity;
    VfsNameDoubts doubts;
    /* The rest holds while the table is read. */
    VfsStatus status;
    const VfsCursor *cursor;
    const VfsEncoding *encoding; /* NULL if none is set */
};

/* `archive` starts as zeroes, but for its encoding and `is_mounted`. Free it whatever the result.
 */
VfsStatus vfs_archive_load(VfsArchive *archive, const VfsArchiveFormat *format,
                           VfsHandle *container);
void vfs_archive_free(VfsArchive *archive);

static inline bool archive_holds(const VfsArchive *archive, const VfsArchiveFile *file)
{
    uint64_t total = archive->container_bytes;
    return file->size == 0 || (file->offset <= total && file->size <= total - file->offset);
}

#endif
