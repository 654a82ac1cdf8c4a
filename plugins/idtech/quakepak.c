/* "PACK", the table's offset and its size. A record is a path, an offset and a size. */
#include "idtech.h"

#define PATH_BYTES 56

static bool take_header(VfsReader *reader, Header *out)
{
    const uint8_t *signature = vfs_take_bytes(reader, 4);
    out->format_name = "Quake PAK";
    out->table_offset = vfs_take_u32(reader);
    out->table_bytes = vfs_take_u32(reader);
    return signature && memcmp(signature, "PACK", 4) == 0;
}

/* The format names no encoding, so a path that is not UTF-8 has its high bytes escaped. */
static VfsStatus add_path(VfsCatalog *catalog, const char *field, uint32_t index)
{
    const char *nul = memchr(field, '\0', PATH_BYTES); /* tools leave old bytes after it */
    size_t bytes = nul ? (size_t)(nul - field) : PATH_BYTES;
    bool is_utf8 = catalog->host->is_utf8(field, bytes);
    char path[PATH_BYTES * VFS_URL_ESCAPE_BYTES];
    char *end = path;
    for (size_t i = 0; i < bytes; i++)
        end = vfs_url_put_byte(end, field[i], is_utf8 || (uint8_t)field[i] < 0x80);
    bool is_folder = bytes > 0 && (end[-1] == '/' || end[-1] == '\\');
    return vfs_catalog_add_or_skip(catalog, path, (size_t)(end - path), VFS_CATALOG_COPY,
                                   is_folder ? VFS_KIND_FOLDER : VFS_KIND_FILE, index);
}

static VfsStatus take_records(VfsReader *reader, VfsArchiveTable *table)
{
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < table->file_count && status == VFS_OK; i++) {
        const char *field = (const char *)vfs_take_bytes(reader, PATH_BYTES);
        table->files[i].offset = vfs_take_u32(reader);
        table->files[i].size = vfs_take_u32(reader);
        status = add_path(&table->catalog, field, i);
    }
    return status;
}

static const Layout layout = {"Quake PAK", PATH_BYTES + 8, take_header, take_records};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return table_probe(&layout, head, head_bytes);
}

static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    return table_read(&layout, archive, cursor);
}

static const VfsOption options[] = {
    {"archives", VFS_OPTION_TEXT, "*.pak", "the PAKs that a plain device list opens, lowest first"},
    {0},
};

const VfsArchiveFormat quakepak_format = {
    .name = "quakepak",
    .summary = "the PAK archives of Quake, Quake II and Half-Life",
    .file_kind = "Quake PAK",
    .options = options,
    .probe = probe,
    .read_table = read_table,
};
