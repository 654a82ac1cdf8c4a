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

static VfsStatus take_records(VfsReader *reader, Table *table)
{
    VfsStatus status = VFS_OK;
    for (uint32_t i = 0; i < table->record_count && status == VFS_OK; i++) {
        const char *field = (const char *)vfs_take_bytes(reader, PATH_BYTES);
        table->records[i].offset = vfs_take_u32(reader);
        table->records[i].size = vfs_take_u32(reader);
        status = table_add_path(table, field, PATH_BYTES, i);
    }
    return status;
}

const Format quakepak_format = {"Quake PAK", PATH_BYTES + 8, take_header, take_records, NULL};
