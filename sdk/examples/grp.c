/* The smallest archive device: the Build engine's GRP. After "KenSilverman" and a count come 16
 * bytes a file, a name and a size, and then the files' bytes in that order.
 *
 *   cc -shared -fPIC grp.c $(pkg-config --cflags --libs vfs-sdk) -o grp.so */
#include <vfs_archive.h>

#define NAME_BYTES 12
#define RECORD_BYTES 16

static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    uint64_t count = vfs_cursor_u32(cursor);
    uint64_t offset = cursor->offset + count * RECORD_BYTES;
    VfsStatus status = VFS_OK;
    for (uint64_t i = 0; i < count && status == VFS_OK; i++) {
        const char *name = vfs_cursor_name(cursor, NAME_BYTES);
        uint32_t size = vfs_cursor_u32(cursor);
        status = vfs_archive_add(archive, name, offset, size);
        offset += size;
    }
    return status;
}

static const VfsArchiveFormat format = {
    .name = "grp",
    .summary = "the Build engine's archive",
    .file_kind = "GRP",
    .options = VFS_ARCHIVE_OPTIONS("*.grp"),
    .magic = "KenSilverman",
    .read_table = read_table,
};

VFS_ARCHIVE_PLUGIN(grp, format)
