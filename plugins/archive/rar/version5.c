/* The headers of the format that RAR 5 brought in. */
#include "rar.h"

#include <zlib.h>

#define CRC_BYTES 4
#define LEAST_HEADER_BYTES 7 /* which hold the size of any header, since that is 2 MiB at most */

enum {
    TYPE_ENCRYPTION = 4,
    HAS_EXTRA = 1,
    MAIN_IS_VOLUME = 1,

    FILE_IS_FOLDER = 1,
    FILE_HAS_TIME = 2,
    FILE_HAS_CRC = 4,
    FILE_LACKS_SIZE = 8,
    ALGORITHM_MASK = 0x3F,
    LAST_METHOD = 5,

    RECORD_ENCRYPTION = 1,
    RECORD_HASH = 2,
    RECORD_TIMES = 3,
    RECORD_VERSION = 4,
    RECORD_LINK = 5,
    HASH_BLAKE2 = 0,
    TIMES_ARE_UNIX = 1,
    TIMES_HAVE_MODIFIED = 2,
    FIRST_HARD_LINK_TYPE = 4
};

static const Fault unknown_size = {
    VFS_ERROR_UNSUPPORTED, "the RAR archive does not give its size, which is not supported"};
static const Fault unknown_hash = {
    VFS_ERROR_UNSUPPORTED, "the RAR archive gives it a kind of checksum that is not supported"};

static VfsReader take_sized(VfsReader *fields)
{
    uint64_t size = vfs_take_varint(fields);
    fields->overrun |= size > fields->left;
    size_t bytes = vfs_part_size(size, 0, fields->left);
    return vfs_reader(vfs_take_bytes(fields, bytes), bytes);
}

static void read_hash(VfsReader record, RarEntry *entry)
{
    entry->data.has_blake2 =
        vfs_take_varint(&record) == HASH_BLAKE2 && record.left >= BLAKE2_HASH_BYTES;
    if (entry->data.has_blake2)
        memcpy(entry->data.blake2, record.next, BLAKE2_HASH_BYTES);
    else
        entry->fault = &unknown_hash;
}

static void read_times(VfsReader record, RarEntry *entry)
{
    uint64_t flags = vfs_take_varint(&record);
    if (!(flags & TIMES_HAVE_MODIFIED))
        return;
    if (flags & TIMES_ARE_UNIX)
        entry->modified_ns = time_in_ns(vfs_take_u32(&record), 0);
    else
        entry->modified_ns = windows_time_in_ns(vfs_take_u64(&record));
}

static void read_link(RarScan *scan, VfsReader record, RarEntry *entry)
{
    entry->kind = vfs_take_varint(&record) >= FIRST_HARD_LINK_TYPE ? RAR_HARD_LINK : RAR_LINK;
    (void)vfs_take_varint(&record); /* whether it leads to a folder */
    entry->target = rar_copy_name(take_sized(&record), scan->target);
}

static void read_record(RarScan *scan, VfsReader record, RarEntry *entry)
{
    switch (vfs_take_varint(&record)) {
    case RECORD_ENCRYPTION: entry->fault = &rar_encrypted; break;
    case RECORD_HASH: read_hash(record, entry); break;
    case RECORD_TIMES: read_times(record, entry); break;
    case RECORD_VERSION: entry->kind = RAR_OLD_VERSION; break;
    case RECORD_LINK: read_link(scan, record, entry); break;
    default: break;
    }
}

static void read_compression(uint64_t field, RarEntry *entry)
{
    uint64_t method = field >> RAR5_METHOD_SHIFT & 7;
    entry->is_solid = field & RAR5_FILE_IS_SOLID;
    entry->data.is_compressed = method != 0;
    entry->data.dictionary_bits =
        (uint8_t)(RAR5_LEAST_DICTIONARY_BITS + (field >> RAR5_DICTIONARY_SHIFT & 15));
    if (method != 0 && (method > LAST_METHOD || (field & ALGORITHM_MASK) != 0))
        entry->fault = &rar_unknown_method;
}

static VfsStatus add_file(RarScan *scan, VfsReader fields, VfsReader extra, VfsExtent packed)
{
    uint64_t flags = vfs_take_varint(&fields);
    RarEntry entry = {.kind = flags & FILE_IS_FOLDER ? RAR_FOLDER : RAR_FILE};
    entry.data = (RarData){.packed = packed, .size = vfs_take_varint(&fields)};
    (void)vfs_take_varint(&fields); /* its attributes */
    if (flags & FILE_HAS_TIME)
        entry.modified_ns = time_in_ns(vfs_take_u32(&fields), 0);
    if (flags & FILE_HAS_CRC)
        entry.data.checksum = (Checksum){.crc = vfs_take_u32(&fields), .is_known = true};
    read_compression(vfs_take_varint(&fields), &entry);
    (void)vfs_take_varint(&fields); /* the system that it comes from */
    entry.path = rar_copy_name(take_sized(&fields), (char *)&scan->name);
    if (flags & FILE_LACKS_SIZE) {
        entry.fault = &unknown_size;
        entry.data.size = packed.size;
    }
    while (extra.left > 0 && !extra.overrun)
        read_record(scan, take_sized(&extra), &entry);
    if (fields.overrun || extra.overrun)
        return rar_malformed(scan);
    return rar_add(scan, &entry);
}

static VfsStatus read_main(RarScan *scan, VfsReader fields)
{
    uint64_t flags = vfs_take_varint(&fields);
    scan->joins_stored = flags & RAR5_MAIN_IS_SOLID;
    return flags & MAIN_IS_VOLUME ? rar_refuse_volume(scan) : VFS_OK;
}

/* Gives what follows the header's size, once it has passed its checksum. */
static VfsStatus read_checked(RarScan *scan, VfsReader *fields, size_t *header_bytes)
{
    VfsStatus status = rar_read_header(scan, LEAST_HEADER_BYTES, fields);
    if (status != VFS_OK)
        return status;
    uint32_t crc = vfs_take_u32(fields);
    size_t size = (size_t)vfs_take_varint(fields);
    if (fields->overrun)
        return rar_malformed(scan);
    size_t start_bytes = LEAST_HEADER_BYTES - fields->left;
    *header_bytes = start_bytes + size;
    status = rar_read_header(scan, *header_bytes, fields);
    if (status != VFS_OK)
        return status;
    if (crc32(0, fields->next + CRC_BYTES, (uInt)(*header_bytes - CRC_BYTES)) != crc)
        return rar_malformed(scan);
    (void)vfs_take_bytes(fields, start_bytes);
    return VFS_OK;
}

VfsStatus rar5_next(RarScan *scan)
{
    VfsReader fields = {0};
    size_t header_bytes = 0;
    VfsStatus status = read_checked(scan, &fields, &header_bytes);
    if (status != VFS_OK)
        return status;
    uint64_t type = vfs_take_varint(&fields);
    uint64_t flags = vfs_take_varint(&fields);
    uint64_t extra_bytes = flags & HAS_EXTRA ? vfs_take_varint(&fields) : 0;
    VfsExtent packed = {.offset = scan->offset + header_bytes};
    packed.size = flags & RAR5_HAS_DATA ? vfs_take_varint(&fields) : 0;
    if (fields.overrun || extra_bytes > fields.left)
        return rar_malformed(scan);
    fields.left -= (size_t)extra_bytes;
    VfsReader extra = vfs_reader(fields.next + fields.left, (size_t)extra_bytes);
    status = rar_pass(scan, header_bytes, packed.size);
    if (status != VFS_OK)
        return status;
    switch (type) {
    case RAR5_MAIN: return read_main(scan, fields);
    case RAR5_FILE: return add_file(scan, fields, extra, packed);
    case TYPE_ENCRYPTION: return rar_refuse_encrypted(scan);
    case RAR5_END: scan->has_ended = true; return VFS_OK;
    default: return VFS_OK; /* a comment, a recovery record or the like */
    }
}
