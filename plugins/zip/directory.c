/* The directory is kept as it is stored, and a record is parsed again when it is needed. A key is
 * the record's offset in it, under the number of times that header offsets have wrapped. */
#include "format.h"

#include <inttypes.h>

/* ---- One record ---- */

/* It should hold only the numbers that did not fit, but some writers put all three. */
static void parse_zip64(VfsReader field, ZipRecord *record)
{
    uint64_t *numbers[] = {&record->raw_bytes, &record->packed_bytes, &record->header_offset};
    record->has_zip64_size = record->raw_bytes == UINT32_MAX;
    bool has_all = field.left >= 3 * sizeof(uint64_t);
    for (size_t i = 0; i < 3 && field.left >= sizeof(uint64_t); i++) {
        if (*numbers[i] == UINT32_MAX)
            *numbers[i] = vfs_take_u64(&field);
        else if (has_all)
            vfs_take_u64(&field);
    }
}

static void parse_aes(VfsReader field, ZipRecord *record)
{
    uint16_t version = vfs_take_u16(&field);
    vfs_take_u16(&field); /* "AE" */
    uint8_t strength = vfs_take_u8(&field);
    uint16_t method = vfs_take_u16(&field);
    if (field.overrun || strength < 1 || strength > 3 || !(record->flags & FLAG_ENCRYPTED))
        return;
    record->aes_version = version;
    record->aes_strength = strength;
    record->method = method;
}

static void parse_extra(ZipRecord *record)
{
    VfsReader field;
    uint16_t id;
    for (VfsReader extra = record->extra; extra_take(&extra, &id, &field);) {
        if (id == EXTRA_ZIP64)
            parse_zip64(field, record);
        else if (id == EXTRA_AES && record->method == METHOD_AES)
            parse_aes(field, record);
        else if (id == EXTRA_UNICODE_PATH)
            record->unicode_path = field;
    }
}

/* Leaves the header's offset as it is stored. */
static bool take_record(VfsReader *records, ZipRecord *out)
{
    const uint8_t *bytes = vfs_take_bytes(records, RECORD_BYTES);
    VfsReader fixed = vfs_reader(bytes, RECORD_BYTES);
    if (!bytes || vfs_take_u32(&fixed) != SIGNATURE_RECORD)
        return false;
    out->system = (uint8_t)(vfs_take_u16(&fixed) >> 8);
    vfs_take_u16(&fixed); /* the version needed */
    out->flags = vfs_take_u16(&fixed);
    out->method = vfs_take_u16(&fixed);
    out->dos_time = vfs_take_u32(&fixed);
    out->crc = vfs_take_u32(&fixed);
    out->packed_bytes = vfs_take_u32(&fixed);
    out->raw_bytes = vfs_take_u32(&fixed);
    size_t name_bytes = vfs_take_u16(&fixed);
    size_t extra_bytes = vfs_take_u16(&fixed);
    size_t comment_bytes = vfs_take_u16(&fixed);
    vfs_take_u32(&fixed); /* the disk, and whether it is text */
    out->attributes = vfs_take_u32(&fixed);
    out->header_offset = vfs_take_u32(&fixed);
    out->name = vfs_reader(vfs_take_bytes(records, name_bytes), name_bytes);
    out->extra = vfs_reader(vfs_take_bytes(records, extra_bytes), extra_bytes);
    vfs_take_bytes(records, comment_bytes);
    out->unicode_path = vfs_reader(NULL, 0);
    out->aes_version = out->aes_strength = 0;
    out->has_zip64_size = false;
    if (!records->overrun)
        parse_extra(out);
    return !records->overrun;
}

static VfsReader records_from(const ZipDirectory *directory, uint32_t offset)
{
    return vfs_reader(directory->records + offset, (size_t)directory->end.directory_bytes - offset);
}

static const HugeEntry *find_huge_entry(const ZipDirectory *directory, uint64_t key)
{
    for (size_t i = 0; i < directory->huge_count; i++)
        if (directory->huge_entries[i].record_offset == (uint32_t)key)
            return &directory->huge_entries[i];
    return NULL;
}

static void place_record(const ZipDirectory *directory, uint64_t key, ZipRecord *record)
{
    record->key = key;
    record->header_offset += directory->end.shift + key / ONE_WRAP * ONE_WRAP;
    const HugeEntry *huge = find_huge_entry(directory, key);
    if (!huge)
        return;
    record->packed_bytes += huge->lost_packed_bytes;
    if (record->method == METHOD_STORED)
        record->raw_bytes += huge->lost_packed_bytes;
}

void directory_record(const ZipDirectory *directory, uint64_t key, ZipRecord *out)
{
    VfsReader records = records_from(directory, (uint32_t)key);
    *out = (ZipRecord){0};
    take_record(&records, out);
    place_record(directory, key, out);
}

bool record_is_from_unix(const ZipRecord *record)
{
    return record->system == SYSTEM_UNIX || record->system == SYSTEM_BEOS ||
           record->system == SYSTEM_MACOS;
}

static uint32_t unix_type(const ZipRecord *record)
{
    return record_is_from_unix(record) ? record->attributes >> 16 & UNIX_TYPE : 0;
}

bool record_has_folder_mode(const ZipRecord *record)
{
    uint32_t type = unix_type(record);
    return type ? type == UNIX_FOLDER : record->attributes & DOS_FOLDER;
}

bool record_has_link_mode(const ZipRecord *record)
{
    return unix_type(record) == UNIX_LINK;
}

/* ---- All records ---- */

/* Without zip64, writers let a count past 65,535 wrap, or leave it at that. */
static bool has_every_record(const ZipEnd *end, uint64_t count, VfsReader rest)
{
    bool is_used_up = rest.left == 0 || vfs_take_u32(&rest) == SIGNATURE_SIGNED;
    if (end->is_zip64)
        return count == end->count;
    return (uint16_t)count == end->count
               ? count == end->count || is_used_up
               : is_used_up && (count > end->count || end->count == UINT16_MAX);
}

VfsStatus directory_walk(const ZipDirectory *directory, ZipRecordFunction *visit, void *context)
{
    VfsReader rest = records_from(directory, 0);
    uint64_t count = 0;
    uint64_t wraps = 0;
    uint64_t last_offset = 0;
    ZipRecord record;
    for (VfsReader after = rest; take_record(&after, &record); rest = after, count++) {
        if (directory->end.offsets_wrap && record.header_offset < last_offset)
            wraps += ONE_WRAP;
        last_offset = record.header_offset;
        place_record(directory, wraps + (uint64_t)(rest.next - directory->records), &record);
        VfsStatus status = visit(context, &record);
        if (status != VFS_OK)
            return status;
        const HugeEntry *huge = find_huge_entry(directory, record.key);
        if (huge)
            wraps += huge->lost_distance;
    }
    if (has_every_record(&directory->end, count, rest))
        return VFS_OK;
    return vfs_fail(directory->container->host, VFS_ERROR_DAMAGED,
                    "the zip's directory is damaged: it gives %" PRIu64
                    " entries instead of %" PRIu64,
                    count, directory->end.count);
}

VfsStatus directory_read(ZipDirectory *directory, VfsHandle *container)
{
    *directory = (ZipDirectory){.container = container};
    VfsStatus status = end_read_directory(container, &directory->end, &directory->records);
    if (status == VFS_OK && directory->end.offsets_wrap)
        status = directory_find_huge_entries(directory);
    if (status != VFS_OK)
        return status;
    return ledger_start(&directory->ledger, container->host, directory_capacity(directory));
}

void directory_free(ZipDirectory *directory)
{
    if (!directory->container)
        return;
    const VfsHost *host = directory->container->host;
    ledger_free(&directory->ledger);
    host->release(host, directory->huge_entries);
    host->release(host, directory->records);
}
