/* The device "classic": the plain archives of other games of the same years. */
#include "idtech.h"

#define MAX_HEADER_BYTES 296
#define MAX_FIELD_BYTES 64

typedef struct Name {
    char text[MAX_FIELD_BYTES + 1];
} Name;

/* Some tools fill a name's field with spaces. */
static Name read_name(VfsCursor *cursor, size_t field_bytes)
{
    Name name = {0};
    vfs_cursor_read(cursor, name.text, field_bytes);
    size_t bytes = strlen(name.text);
    while (bytes > 0 && name.text[bytes - 1] == ' ')
        bytes--;
    name.text[bytes] = '\0';
    return name;
}

/* ---- GRP and MVL: a count, then names and sizes, then the files in that order ---- */

static VfsStatus read_sized_records(VfsArchive *archive, VfsCursor *cursor, size_t name_bytes)
{
    uint64_t count = vfs_cursor_u32(cursor);
    uint64_t offset = cursor->offset + count * (name_bytes + 4);
    VfsStatus status = VFS_OK;
    for (uint64_t i = 0; i < count && status == VFS_OK; i++) {
        Name name = read_name(cursor, name_bytes);
        uint32_t size = vfs_cursor_u32(cursor);
        status = vfs_archive_add(archive, name.text, offset, size);
        offset += size;
    }
    return status;
}

static VfsStatus read_grp(VfsArchive *archive, VfsCursor *cursor)
{
    return read_sized_records(archive, cursor, 12);
}

static VfsStatus read_mvl(VfsArchive *archive, VfsCursor *cursor)
{
    return read_sized_records(archive, cursor, 13);
}

/* ---- HOG: no table. Each file follows its own name and size. ---- */

#define HOG_NAME_BYTES 13

static VfsStatus read_hog(VfsArchive *archive, VfsCursor *cursor)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && cursor->offset < cursor->size) {
        Name name = read_name(cursor, HOG_NAME_BYTES);
        uint32_t size = vfs_cursor_u32(cursor);
        if (name.text[0] == '\0')
            return vfs_fail(cursor->host, VFS_ERROR_DAMAGED, "one of its files has no name");
        status = vfs_archive_add(archive, name.text, cursor->offset, size);
        /* A last file that is cut does not keep the others from being read. */
        vfs_cursor_skip(cursor, vfs_part_size(cursor->size, cursor->offset, size));
    }
    return status;
}

/* ---- SLB: a version of 0, a count and the table's offset. Each path starts with `\`. ---- */

#define SLB_PATH_BYTES 64

static VfsStatus read_slb(VfsArchive *archive, VfsCursor *cursor)
{
    vfs_cursor_skip(cursor, 4);
    uint32_t count = vfs_cursor_u32(cursor);
    vfs_cursor_seek(cursor, vfs_cursor_u32(cursor));
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < count && status == VFS_OK; i++) {
        Name path = read_name(cursor, SLB_PATH_BYTES);
        uint32_t offset = vfs_cursor_u32(cursor);
        uint32_t size = vfs_cursor_u32(cursor);
        if (path.text[0] != '\\')
            return vfs_fail(cursor->host, VFS_ERROR_FORMAT, "it is not an SLB");
        status = vfs_archive_add(archive, path.text + 1, offset, size);
    }
    return status;
}

/* It has no signature, and many files start with zeroes. */
static bool is_slb(VfsHandle *container, VfsReader head)
{
    uint32_t version = vfs_take_u32(&head);
    uint32_t count = vfs_take_u32(&head);
    uint32_t table_offset = vfs_take_u32(&head);
    if (version != 0 || count == 0 || table_offset < HEADER_BYTES)
        return false;
    char first = 0;
    size_t got = 0;
    VfsStatus status = container->host->read(container, table_offset, &first, 1, &got);
    return status == VFS_OK && first == '\\';
}

/* ---- VDF: Gothic finds a file by its name alone, so the folders are left out. ---- */

#define VDF_COMMENT_BYTES 256
#define VDF_NAME_BYTES 64
#define VDF_IS_FOLDER 0x80000000U

static VfsStatus read_vdf(VfsArchive *archive, VfsCursor *cursor)
{
    vfs_cursor_skip(cursor, 4); /* line ends, which differ between the two games */
    uint32_t count = vfs_cursor_u32(cursor);
    vfs_cursor_skip(cursor, 12); /* the number of files, a time and a size */
    uint32_t table_offset = vfs_cursor_u32(cursor);
    if (count > 0 && table_offset < cursor->offset)
        return vfs_fail(cursor->host, VFS_ERROR_DAMAGED, "its directory overlaps its header");
    vfs_cursor_seek(cursor, table_offset);
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < count && status == VFS_OK; i++) {
        Name name = read_name(cursor, VDF_NAME_BYTES);
        uint32_t offset = vfs_cursor_u32(cursor);
        uint32_t size = vfs_cursor_u32(cursor);
        uint32_t type = vfs_cursor_u32(cursor);
        vfs_cursor_skip(cursor, 4); /* DOS attributes */
        if (!(type & VDF_IS_FOLDER))
            status = vfs_archive_add(archive, name.text, offset, size);
    }
    return status;
}

/* ---- Telling them apart ---- */

typedef struct Classic {
    const char *name;
    size_t signature_offset;
    const char *signature;
    VfsStatus (*read)(VfsArchive *archive, VfsCursor *cursor); /* from after the signature */
} Classic;

static const Classic *identify(VfsHandle *container, VfsReader head)
{
    static const Classic slb = {"I-War SLB", 0, "", read_slb};
    static const Classic others[] = {
        {"Gothic VDF", VDF_COMMENT_BYTES, "PSVDSC_V2.00", read_vdf},
        {"Build GRP", 0, "KenSilverman", read_grp},
        {"Descent MVL", 0, "DMVL", read_mvl},
        {"Descent HOG", 0, "DHF", read_hog},
        {0},
    };
    for (const Classic *classic = others; classic->name; classic++) {
        size_t bytes = strlen(classic->signature);
        if (head.left >= classic->signature_offset + bytes &&
            memcmp(head.next + classic->signature_offset, classic->signature, bytes) == 0)
            return classic;
    }
    return is_slb(container, head) ? &slb : NULL;
}

/* Some of the signatures are short, and a game's own device for one of these formats should win. */
static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    return identify(container, vfs_reader(head, head_bytes)) ? VFS_MATCH_GUESS : VFS_MATCH_NONE;
}

static VfsStatus read_table(VfsArchive *archive, VfsCursor *cursor)
{
    uint8_t head[MAX_HEADER_BYTES];
    size_t head_bytes = vfs_part_size(cursor->size, 0, sizeof head);
    vfs_cursor_read(cursor, head, head_bytes);
    const Classic *classic = identify(cursor->file, vfs_reader(head, head_bytes));
    if (!classic)
        return vfs_fail(cursor->host, VFS_ERROR_FORMAT, "it is not a GRP, HOG, MVL, SLB or VDF");
    vfs_archive_name_format(archive, classic->name);
    vfs_cursor_seek(cursor, classic->signature_offset + strlen(classic->signature));
    return classic->read(archive, cursor);
}

const VfsArchiveFormat classic_format = {
    .name = "classic",
    .summary = "the GRP, HOG, MVL, SLB and VDF archives of other old games",
    .file_kind = "classic archive",
    .options = VFS_ARCHIVE_OPTIONS("*.grp"),
    .probe = probe,
    .read_table = read_table,
};
