/* The headers of the format of RAR 1.5 to 4. */
#include "rar.h"

#include <time.h>
#include <zlib.h>

#define CRC_BYTES 2
#define LEAST_HEADER_BYTES 7
#define MAIN_HEADER_BYTES 13

enum {
    TYPE_SERVICE = 0x7A, /* laid out as a file. The types between the two are from before RAR 3. */

    MAIN_IS_VOLUME = 1,
    MAIN_HAS_COMMENT = 2,
    MAIN_IS_ENCRYPTED = 0x80,

    FILE_IS_ENCRYPTED = 4,
    FILE_HAS_COMMENT = 8,
    FILE_IS_SOLID = 0x10,
    FILE_IS_FOLDER = 0xE0, /* all three bits */
    FILE_HAS_UNICODE = 0x200,
    FILE_IS_OLD_VERSION = 0x800,
    LAST_METHOD = 0x35,

    SYSTEM_UNIX = 3,
    UNIX_TYPE_MASK = 0170000,
    UNIX_LINK = 0120000,
    DOS_FOLDER = 0x10,
    FIRST_ALGORITHM_WITH_FOLDER_FLAG = 20
};

typedef struct Header {
    uint16_t crc;
    uint8_t type;
    uint16_t flags;
    uint16_t size;
    VfsReader fields; /* what follows those four */
} Header;

static const Fault solid = {VFS_ERROR_UNSUPPORTED,
                            "solid archives in the format of RAR 4 are not supported, only those "
                            "of RAR 5; unpack it, or pack it again"};

/* Whether the header's first `size` bytes would have its checksum if it were of this type. */
static bool passes_as(const RarScan *scan, const Header *header, uint8_t type, size_t size)
{
    uLong crc = crc32(0, &type, 1);
    crc = crc32(crc, scan->header + CRC_BYTES + 1, (uInt)(size - CRC_BYTES - 1));
    return (uint16_t)crc == header->crc;
}

/* ---- Names and times ---- */

typedef struct WideName {
    uint8_t units[2 * MOST_NAME_POINTS]; /* low byte first */
    size_t count;
} WideName;

static void add_unit(WideName *name, uint8_t low, uint8_t high)
{
    if (name->count == MOST_NAME_POINTS)
        return;
    name->units[2 * name->count] = low;
    name->units[2 * name->count + 1] = high;
    name->count++;
}

/* A run of letters that are those of the narrow name, or a fixed distance from them. */
static void add_run(WideName *name, VfsReader narrow, VfsReader *code, uint8_t usual_high)
{
    uint8_t length = vfs_take_u8(code);
    bool is_shifted = length & 0x80;
    uint8_t distance = is_shifted ? vfs_take_u8(code) : 0;
    for (int left = (length & 0x7F) + 2; left > 0 && name->count < narrow.left; left--)
        add_unit(name, (uint8_t)(narrow.next[name->count] + distance), is_shifted ? usual_high : 0);
}

/* Two bits choose how each step of the UTF-16 name is spelt, and a byte holds four such choices. */
static const char *decode_name(RarScan *scan, VfsReader narrow, VfsReader code)
{
    WideName name = {.count = 0};
    uint8_t usual_high = vfs_take_u8(&code);
    unsigned choices = 0;
    for (unsigned step = 0; code.left > 0; step++, choices <<= 2) {
        if (step % 4 == 0)
            choices = vfs_take_u8(&code);
        if (code.left == 0)
            break;
        unsigned choice = choices >> 6 & 3;
        if (choice == 3) {
            add_run(&name, narrow, &code, usual_high);
            continue;
        }
        uint8_t low = vfs_take_u8(&code);
        if (choice == 2)
            add_unit(&name, low, vfs_take_u8(&code));
        else
            add_unit(&name, low, choice == 1 ? usual_high : 0);
    }
    return name_from_utf16(name.units, name.count, LOW_BYTE_FIRST, &scan->name);
}

/* A name in Unicode is either UTF-8, or a narrow name, a NUL and a code. */
static const char *read_name(RarScan *scan, VfsReader name, bool has_unicode)
{
    size_t narrow_bytes = strnlen((const char *)name.next, name.left);
    if (!has_unicode || narrow_bytes + 1 >= name.left)
        return rar_copy_name(name, (char *)&scan->name);
    VfsReader narrow = vfs_reader(vfs_take_bytes(&name, narrow_bytes + 1), narrow_bytes);
    return decode_name(scan, narrow, name);
}

/* It has no time zone, and is taken as UTC. */
static int64_t dos_time_in_ns(uint32_t time)
{
    struct tm parts = {.tm_year = (int)(time >> 25) + 80,
                       .tm_mon = (int)(time >> 21 & 15) - 1,
                       .tm_mday = (int)(time >> 16 & 31),
                       .tm_hour = (int)(time >> 11 & 31),
                       .tm_min = (int)(time >> 5 & 63),
                       .tm_sec = (int)(time & 31) * 2};
    return time_in_ns(utc_seconds(&parts), 0);
}

/* ---- Headers ---- */

static RarKind kind_of(uint16_t flags, uint8_t system, uint8_t algorithm, uint32_t attributes)
{
    if ((flags & FILE_IS_FOLDER) == FILE_IS_FOLDER)
        return RAR_FOLDER;
    if (algorithm < FIRST_ALGORITHM_WITH_FOLDER_FLAG && (attributes & DOS_FOLDER))
        return RAR_FOLDER;
    if (flags & FILE_IS_OLD_VERSION)
        return RAR_OLD_VERSION;
    if (system == SYSTEM_UNIX && (attributes & UNIX_TYPE_MASK) == UNIX_LINK)
        return RAR_LINK;
    return RAR_FILE;
}

static const Fault *fault_of(const RarScan *scan, uint16_t flags, uint8_t algorithm, uint8_t method)
{
    if (flags & FILE_IS_ENCRYPTED)
        return &rar_encrypted;
    if (method == RAR4_STORED)
        return NULL;
    if (algorithm != RAR4_ALGORITHM || method < RAR4_STORED || method > LAST_METHOD)
        return &rar_unknown_method;
    return (flags & FILE_IS_SOLID) && scan->follows_compressed ? &solid : NULL;
}

static VfsStatus read_file(RarScan *scan, Header *header)
{
    VfsReader *fields = &header->fields;
    RarEntry entry = {.is_solid = header->flags & FILE_IS_SOLID};
    entry.data.packed = (VfsExtent){scan->offset + header->size, vfs_take_u32(fields)};
    entry.data.size = vfs_take_u32(fields);
    uint8_t system = vfs_take_u8(fields);
    entry.data.checksum = (Checksum){.crc = vfs_take_u32(fields), .is_known = true};
    entry.modified_ns = dos_time_in_ns(vfs_take_u32(fields));
    uint8_t algorithm = vfs_take_u8(fields);
    uint8_t method = vfs_take_u8(fields);
    size_t name_bytes = vfs_take_u16(fields);
    uint32_t attributes = vfs_take_u32(fields);
    if (header->flags & RAR4_IS_LARGE) {
        entry.data.packed.size |= (uint64_t)vfs_take_u32(fields) << 32;
        entry.data.size |= (uint64_t)vfs_take_u32(fields) << 32;
    }
    const uint8_t *name = vfs_take_bytes(fields, name_bytes);
    size_t comment_bytes = header->flags & FILE_HAS_COMMENT ? fields->left : 0;
    if (!name || fields->overrun ||
        !passes_as(scan, header, header->type, header->size - comment_bytes))
        return rar_malformed(scan);
    VfsStatus status = rar_pass(scan, header->size, entry.data.packed.size);
    if (status != VFS_OK || header->type == TYPE_SERVICE)
        return status;

    entry.path = read_name(scan, vfs_reader(name, name_bytes), header->flags & FILE_HAS_UNICODE);
    entry.kind = kind_of(header->flags, system, algorithm, attributes);
    entry.data.is_compressed = method != RAR4_STORED;
    entry.fault = fault_of(scan, header->flags, algorithm, method);
    return rar_add(scan, &entry);
}

static VfsStatus read_main(RarScan *scan, const Header *header)
{
    size_t checked_bytes = header->flags & MAIN_HAS_COMMENT ? MAIN_HEADER_BYTES : header->size;
    if (checked_bytes > header->size || !passes_as(scan, header, RAR4_MAIN, checked_bytes))
        return rar_malformed(scan);
    if (header->flags & MAIN_IS_ENCRYPTED)
        return rar_refuse_encrypted(scan);
    if (header->flags & MAIN_IS_VOLUME)
        return rar_refuse_volume(scan);
    return rar_pass(scan, header->size, 0);
}

/* Each old type has a rule of its own for its checksum. It is enough that none is a lost file. */
static VfsStatus pass_other(RarScan *scan, Header *header)
{
    bool is_old = header->type > RAR4_FILE && header->type < TYPE_SERVICE;
    bool is_sound = is_old ? !passes_as(scan, header, RAR4_FILE, header->size)
                           : passes_as(scan, header, header->type, header->size);
    uint32_t data_bytes = header->flags & RAR4_HAS_DATA ? vfs_take_u32(&header->fields) : 0;
    if (!is_sound || header->fields.overrun)
        return rar_malformed(scan);
    scan->has_ended = header->type == RAR4_END;
    return rar_pass(scan, header->size, data_bytes);
}

VfsStatus rar4_next(RarScan *scan)
{
    Header header = {0};
    VfsStatus status = rar_read_header(scan, LEAST_HEADER_BYTES, &header.fields);
    if (status != VFS_OK)
        return status;
    header.crc = vfs_take_u16(&header.fields);
    header.type = vfs_take_u8(&header.fields);
    header.flags = vfs_take_u16(&header.fields);
    header.size = vfs_take_u16(&header.fields);
    if (header.size < LEAST_HEADER_BYTES)
        return rar_malformed(scan);
    status = rar_read_header(scan, header.size, &header.fields);
    if (status != VFS_OK)
        return status;
    (void)vfs_take_bytes(&header.fields, LEAST_HEADER_BYTES);
    switch (header.type) {
    case RAR4_MAIN: return read_main(scan, &header);
    case RAR4_FILE:
    case TYPE_SERVICE: return read_file(scan, &header);
    default: return pass_other(scan, &header);
    }
}
