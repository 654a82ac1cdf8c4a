/* The plain archives of other games of the same years: GRP, MVL, HOG, SLB and VDF. */
#include "idtech.h"

static bool take_signature(VfsReader *reader, const char *signature)
{
    const uint8_t *bytes = vfs_take_bytes(reader, strlen(signature));
    return bytes && memcmp(bytes, signature, strlen(signature)) == 0;
}

/* Some tools fill a name's field with spaces. */
static VfsStatus add_name(Table *table, const uint8_t *field, size_t field_bytes, uint32_t index)
{
    while (field_bytes > 0 && (field[field_bytes - 1] == ' ' || field[field_bytes - 1] == '\0'))
        field_bytes--;
    return table_add_path(table, (const char *)field, field_bytes, index);
}

/* ---- GRP and MVL: a count, then names and sizes, then the files in that order ---- */

#define GRP_NAME_BYTES 12
#define MVL_NAME_BYTES 13

static bool take_counted_header(VfsReader *reader, const char *signature, size_t name_bytes,
                                Header *out)
{
    bool is_ours = take_signature(reader, signature);
    out->table_offset = (uint32_t)strlen(signature) + 4;
    out->table_bytes = (uint64_t)vfs_take_u32(reader) * (name_bytes + 4);
    return is_ours;
}

static VfsStatus take_sized_records(VfsReader *reader, Table *table, size_t name_bytes)
{
    uint64_t offset = table->header.table_offset + table->header.table_bytes;
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < table->record_count && status == VFS_OK; i++) {
        const uint8_t *name = vfs_take_bytes(reader, name_bytes);
        table->records[i] = (Record){offset, vfs_take_u32(reader)};
        offset += table->records[i].size;
        status = add_name(table, name, name_bytes, i);
    }
    return status;
}

static bool take_grp_header(VfsReader *reader, Header *out)
{
    out->format_name = "Build GRP";
    return take_counted_header(reader, "KenSilverman", GRP_NAME_BYTES, out);
}

static VfsStatus take_grp_records(VfsReader *reader, Table *table)
{
    return take_sized_records(reader, table, GRP_NAME_BYTES);
}

static bool take_mvl_header(VfsReader *reader, Header *out)
{
    out->format_name = "Descent MVL";
    return take_counted_header(reader, "DMVL", MVL_NAME_BYTES, out);
}

static VfsStatus take_mvl_records(VfsReader *reader, Table *table)
{
    return take_sized_records(reader, table, MVL_NAME_BYTES);
}

/* ---- HOG: no table. Each file follows its own name and size. ---- */

#define HOG_SIGNATURE "DHF"
#define HOG_NAME_BYTES 13
#define HOG_RECORD_BYTES (HOG_NAME_BYTES + 4)

static bool take_hog_header(VfsReader *reader, Header *out)
{
    *out = (Header){.format_name = "Descent HOG"};
    return take_signature(reader, HOG_SIGNATURE);
}

static VfsStatus walk_hog(VfsHandle *container, Table *table, uint32_t *count)
{
    uint64_t offset = strlen(HOG_SIGNATURE);
    for (*count = 0; offset < table->container_bytes; (*count)++) {
        if (*count == VFS_CATALOG_MAX_ENTRIES)
            return vfs_catalog_too_many(container->host);
        if (table->container_bytes - offset < HOG_RECORD_BYTES)
            return vfs_fail(container->host, VFS_ERROR_DAMAGED, "it is truncated inside a record");
        uint8_t bytes[HOG_RECORD_BYTES];
        VfsStatus status = vfs_read_exactly(container, offset, bytes, sizeof bytes);
        if (status != VFS_OK)
            return status;
        VfsReader reader = vfs_reader(bytes, sizeof bytes);
        const uint8_t *name = vfs_take_bytes(&reader, HOG_NAME_BYTES);
        Record record = {offset + sizeof bytes, vfs_take_u32(&reader)};
        if (name[0] == '\0')
            return vfs_fail(container->host, VFS_ERROR_DAMAGED, "one of its files has no name");
        if (*count < table->record_count) {
            table->records[*count] = record;
            status = add_name(table, name, HOG_NAME_BYTES, *count);
        }
        if (status != VFS_OK)
            return status;
        offset = record.offset + record.size;
    }
    return VFS_OK;
}

/* ---- SLB: a version of 0, a count and the table's offset. Each path starts with `\`. ---- */

#define SLB_PATH_BYTES 64
#define SLB_RECORD_BYTES (SLB_PATH_BYTES + 8)

static bool take_slb_header(VfsReader *reader, Header *out)
{
    out->format_name = "I-War SLB";
    uint32_t version = vfs_take_u32(reader);
    out->table_bytes = (uint64_t)vfs_take_u32(reader) * SLB_RECORD_BYTES;
    out->table_offset = vfs_take_u32(reader);
    return version == 0 && out->table_bytes > 0 && out->table_offset >= HEADER_BYTES;
}

static VfsStatus take_slb_records(VfsReader *reader, Table *table)
{
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < table->record_count && status == VFS_OK; i++) {
        const uint8_t *path = vfs_take_bytes(reader, SLB_PATH_BYTES);
        if (path[0] != '\\')
            return vfs_fail(table->catalog.host, VFS_ERROR_FORMAT, "it is not an SLB");
        table->records[i].offset = vfs_take_u32(reader);
        table->records[i].size = vfs_take_u32(reader);
        status = add_name(table, path + 1, SLB_PATH_BYTES - 1, i);
    }
    return status;
}

/* ---- VDF: Gothic finds a file by its name alone, so the folders are left out. ---- */

#define VDF_COMMENT_BYTES 256
#define VDF_NAME_BYTES 64
#define VDF_RECORD_BYTES (VDF_NAME_BYTES + 16)
#define VDF_IS_FOLDER 0x80000000U

static bool take_vdf_header(VfsReader *reader, Header *out)
{
    out->format_name = "Gothic VDF";
    vfs_take_bytes(reader, VDF_COMMENT_BYTES);
    bool is_ours = take_signature(reader, "PSVDSC_V2.00");
    vfs_take_bytes(reader, 4); /* line ends, which differ between the two games */
    out->table_bytes = (uint64_t)vfs_take_u32(reader) * VDF_RECORD_BYTES;
    vfs_take_bytes(reader, 12); /* the number of files, a time and a size */
    out->table_offset = vfs_take_u32(reader);
    return is_ours;
}

static VfsStatus take_vdf_records(VfsReader *reader, Table *table)
{
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < table->record_count && status == VFS_OK; i++) {
        const uint8_t *name = vfs_take_bytes(reader, VDF_NAME_BYTES);
        Record record = {.offset = vfs_take_u32(reader)};
        record.size = vfs_take_u32(reader);
        uint32_t type = vfs_take_u32(reader);
        vfs_take_u32(reader); /* DOS attributes */
        if (type & VDF_IS_FOLDER)
            continue;
        table->records[i] = record;
        status = add_name(table, name, VDF_NAME_BYTES, i);
    }
    return status;
}

/* ---- Telling them apart ---- */

static const Format grp = {"GRP", GRP_NAME_BYTES + 4, take_grp_header, take_grp_records, NULL};
static const Format mvl = {"MVL", MVL_NAME_BYTES + 4, take_mvl_header, take_mvl_records, NULL};
static const Format hog = {"HOG", HOG_RECORD_BYTES, take_hog_header, NULL, walk_hog};
static const Format vdf = {"VDF", VDF_RECORD_BYTES, take_vdf_header, take_vdf_records, NULL};
static const Format slb = {"SLB", SLB_RECORD_BYTES, take_slb_header, take_slb_records, NULL};

/* It has no signature, and many files start with zeroes. */
static bool has_slb_table(VfsHandle *container, const Header *header)
{
    char first = 0;
    size_t got = 0;
    VfsStatus status = container->host->read(container, header->table_offset, &first, 1, &got);
    return status == VFS_OK && first == '\\';
}

const Format *classic_format(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    static const Format *const formats[] = {&vdf, &grp, &mvl, &hog, &slb, NULL};
    for (const Format *const *format = formats; *format; format++) {
        VfsReader reader = vfs_reader(head, head_bytes);
        Header header;
        if (!(*format)->take_header(&reader, &header))
            continue;
        if (*format != &slb || has_slb_table(container, &header))
            return *format;
    }
    return NULL;
}
