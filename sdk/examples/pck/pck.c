/* Godot's PCK archive, with nested folders, found by content. With it in vfs.conf:
 *
 *   vfs -m game.pck ls
 *
 * Godot 3 writes version 1 of the format. Godot 4 writes version 2, which adds flags and a base for
 * the offsets, and version 3, which says where the directory is. */
#include <vfs_archive.h>

#define PATH_PREFIX "res://"
#define ENGINE_VERSION_BYTES 12
#define RESERVED_BYTES 64
#define MD5_BYTES 16

enum {
    DIRECTORY_IS_ENCRYPTED = 1 << 0,
    FILES_LIE_ELSEWHERE = 1 << 2
};

enum {
    FILE_IS_ENCRYPTED = 1 << 0,
    FILE_IS_REMOVED = 1 << 1
};

typedef struct Header {
    uint32_t version;
    uint32_t flags;
    uint64_t file_base;
} Header;

/* Leaves the cursor at the directory. */
static VfsStatus read_header(VfsCursor *cursor, Header *header)
{
    header->version = vfs_cursor_u32(cursor);
    if (header->version < 1 || header->version > 3)
        return vfs_fail(cursor->host, VFS_ERROR_UNSUPPORTED,
                        "it is a PCK of version %u, and only 1 to 3 are known",
                        (unsigned)header->version);
    vfs_cursor_skip(cursor, ENGINE_VERSION_BYTES);
    if (header->version >= 2) {
        header->flags = vfs_cursor_u32(cursor);
        header->file_base = vfs_cursor_u64(cursor);
    }
    if (header->version >= 3)
        vfs_cursor_seek(cursor, vfs_cursor_u64(cursor));
    else
        vfs_cursor_skip(cursor, RESERVED_BYTES);

    if (header->flags & DIRECTORY_IS_ENCRYPTED)
        return vfs_fail(cursor->host, VFS_ERROR_UNSUPPORTED, "its directory is encrypted");
    if (header->flags & FILES_LIE_ELSEWHERE)
        return vfs_fail(cursor->host, VFS_ERROR_UNSUPPORTED, "its files are stored outside it");
    return VFS_OK;
}

static VfsStatus read_entry(VfsArchive *archive, VfsCursor *cursor, const Header *header)
{
    const char *path = vfs_cursor_name(cursor, vfs_cursor_u32(cursor));
    uint64_t offset = header->file_base + vfs_cursor_u64(cursor);
    uint64_t size = vfs_cursor_u64(cursor);
    vfs_cursor_skip(cursor, MD5_BYTES);
    uint32_t flags = header->version >= 2 ? vfs_cursor_u32(cursor) : 0;

    if (strncmp(path, PATH_PREFIX, strlen(PATH_PREFIX)) == 0)
        path += strlen(PATH_PREFIX);
    if (flags & FILE_IS_ENCRYPTED)
        return vfs_archive_add_unsupported(archive, path, size, "it is encrypted");
    if (flags & FILE_IS_REMOVED)
        return vfs_archive_add_unsupported(archive, path, 0, "a patch has removed it");
    if (flags != 0)
        return vfs_archive_add_unsupported(archive, path, size, "it is stored in an unknown way");
    return vfs_archive_add(archive, path, offset, size);
}

static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    Header header = {0};
    VfsStatus status = read_header(cursor, &header);
    if (status != VFS_OK)
        return status;
    uint32_t count = vfs_cursor_u32(cursor);
    for (uint32_t i = 0; i < count && status == VFS_OK; i++)
        status = read_entry(archive, cursor, &header);
    return status;
}

static const VfsArchiveFormat format = {
    .name = "pck",
    .summary = "Godot's archive",
    .file_kind = "Godot PCK",
    .options = VFS_ARCHIVE_OPTIONS("*.pck"),
    .magic = "GDPC",
    .read_table = read_table,
};

VFS_ARCHIVE_PLUGIN(pck, format)
