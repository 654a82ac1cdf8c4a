/* Has a format read its table, and keeps what it adds. */
#include "archive.h"
#include "vfs_url.h"

/* A name that fills this is too long for a path, and the catalog says so. */
typedef struct Spelling {
    uint8_t bytes[VFS_MAX_PATH_BYTES + VFS_CONVERTED_CHARACTER_BYTES];
    size_t size;
} Spelling;

static void escape(VfsReader stored, Spelling *out)
{
    char *start = (char *)out->bytes;
    char *end = start;
    while (stored.left > 0 && end < start + VFS_MAX_PATH_BYTES) {
        uint8_t byte = vfs_take_u8(&stored);
        end = vfs_url_put_byte(end, (char)byte, byte < 0x80);
    }
    out->size = (size_t)(end - start);
}

/* A name that is not UTF-8 is converted from the encoding that is set. Failing that, its high bytes
 * are spelt as in a URL, so that the file can still be reached. */
static VfsReader read_name(VfsArchive *archive, const char *path, Spelling *room)
{
    VfsReader stored = vfs_reader(path, strlen(path));
    if (archive->host->is_utf8(path, stored.left))
        return stored;
    bool converts =
        archive->encoding && vfs_encoding_convert(archive->encoding, stored, room->bytes,
                                                  VFS_MAX_PATH_BYTES, &room->size);
    if (!converts)
        escape(stored, room);
    VfsReader name = vfs_reader(room->bytes, room->size);
    vfs_doubts_examine(&archive->doubts, archive->encoding,
                       converts ? VFS_NAME_CONVERTED : VFS_NAME_BY_DEFAULT, stored, name);
    return name;
}

static VfsStatus add(VfsArchive *archive, const char *path, VfsArchiveFile file)
{
    const VfsHost *host = archive->host;
    if (archive->cursor->has_failed)
        return vfs_cursor_status(archive->cursor);
    Spelling room;
    VfsReader name = read_name(archive, path, &room);
    const char *text = (const char *)name.next;
    if (name.left > 0 && strchr("/\\", text[name.left - 1]))
        return vfs_catalog_add_or_skip(&archive->table.catalog, text, name.left, VFS_CATALOG_COPY,
                                       VFS_KIND_FOLDER, VFS_CATALOG_NO_VALUE);

    if (archive->table.file_count == VFS_CATALOG_MAX_ENTRIES)
        return vfs_catalog_too_many(host);
    if (!VFS_RESERVE(host, archive->table.files, archive->file_capacity,
                     archive->table.file_count + 1))
        return VFS_ERROR_NO_MEMORY;
    size_t number = archive->table.file_count++;
    archive->table.files[number] = file;
    return vfs_catalog_add_or_skip(&archive->table.catalog, text, name.left, VFS_CATALOG_COPY,
                                   VFS_KIND_FILE, number);
}

/* The first failure is kept, so that a format which overlooks it cannot lose a file in silence. */
static VfsStatus add_unless_failed(VfsArchive *archive, const char *path, VfsArchiveFile file)
{
    if (archive->status == VFS_OK)
        archive->status = add(archive, path, file);
    return archive->status;
}

VfsStatus vfs_archive_add(VfsArchive *archive, const char *path, uint64_t offset, uint64_t size)
{
    return add_unless_failed(archive, path, (VfsArchiveFile){.offset = offset, .size = size});
}

VfsStatus vfs_archive_add_unsupported(VfsArchive *archive, const char *path, uint64_t size,
                                      const char *reason)
{
    return add_unless_failed(archive, path, (VfsArchiveFile){.size = size, .refusal = reason});
}

void vfs_archive_name_format(VfsArchive *archive, const char *name)
{
    archive->format_name = name;
}

VfsStatus vfs_archive_start_table(VfsArchive *archive, size_t file_count, VfsArchiveTable **out)
{
    VfsArchiveTable *table = &archive->table;
    *out = table;
    table->files = vfs_allocate_zeroed(archive->host, file_count, sizeof *table->files);
    if (!table->files)
        return VFS_ERROR_NO_MEMORY;
    table->file_count = archive->file_capacity = file_count;
    vfs_catalog_free(&table->catalog);
    return vfs_catalog_start(&table->catalog, archive->host, file_count);
}

static VfsStatus read_table(VfsArchive *archive, const VfsArchiveFormat *format, VfsCursor *cursor)
{
    if (!format->read_table || !format->file_kind)
        return vfs_fail(archive->host, VFS_ERROR_PLUGIN,
                        "an archive format needs `read_table` and `file_kind`");
    const char *magic = format->magic ? format->magic : "";
    if (cursor->size < strlen(magic) || strcmp(vfs_cursor_name(cursor, strlen(magic)), magic) != 0)
        return vfs_fail(archive->host, VFS_ERROR_FORMAT, "it is not a %s file", format->file_kind);
    VfsStatus status = format->read_table(archive, cursor);
    return status == VFS_OK ? archive->status : status;
}

VfsStatus vfs_archive_load(VfsArchive *archive, const VfsArchiveFormat *format,
                           VfsHandle *container)
{
    const VfsHost *host = container->host;
    archive->host = host;
    archive->format_name = format->file_kind;
    /* Nothing in the table identifies its content, so each mount is a version of its own. */
    archive->version = vfs_new_seed(host, archive);
    VfsStatus status = vfs_catalog_start(&archive->table.catalog, host, 0);
    if (status != VFS_OK)
        return status;
    VfsCursor *cursor = vfs_allocate(host, sizeof *cursor);
    if (!cursor)
        return VFS_ERROR_NO_MEMORY;
    vfs_cursor_start(cursor, container);
    archive->container_bytes = cursor->size;
    archive->cursor = cursor;
    status = read_table(archive, format, cursor);
    /* Whatever else went wrong may only follow from the zeroes that a failed cursor gives. */
    if (cursor->has_failed)
        status = vfs_cursor_status(cursor);
    archive->cursor = NULL;
    host->release(host, cursor);
    return status;
}

void vfs_archive_free(VfsArchive *archive)
{
    vfs_catalog_free(&archive->table.aliases);
    vfs_catalog_free(&archive->table.catalog);
    if (archive->table.files)
        archive->host->release(archive->host, archive->table.files);
}
