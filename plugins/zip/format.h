/* The zip format's records, as PKWARE's APPNOTE.TXT 6.3.10 gives them:
 *
 *   [prefix] (local header, data, [descriptor])... directory [zip64 end, locator] end [comment]
 *
 * All that is known of an entry comes from its record in the directory. Its local header only says
 * where the data starts. */
#ifndef VFS_ZIP_FORMAT_H
#define VFS_ZIP_FORMAT_H

#include "ledger.h"

/* What a field of 32 bits loses when a writer lets it overflow. */
#define ONE_WRAP ((uint64_t)1 << 32)

enum {
    SIGNATURE_LOCAL = 0x04034B50,
    SIGNATURE_DESCRIPTOR = 0x08074B50, /* also opens the first part of a spanned archive */
    SIGNATURE_RECORD = 0x02014B50,
    SIGNATURE_SIGNED = 0x05054B50, /* a digital signature, which ends the directory */
    SIGNATURE_END64 = 0x06064B50,
    SIGNATURE_LOCATOR = 0x07064B50,
    SIGNATURE_END = 0x06054B50,
    SIGNATURE_ONE_PART = 0x30304B50 /* opens an archive that did not need spanning after all */
};

/* Without the fields of variable length. */
enum {
    LOCAL_BYTES = 30,
    RECORD_BYTES = 46,
    END64_BYTES = 56,
    LOCATOR_BYTES = 20,
    END_BYTES = 22
};

enum {
    FLAG_ENCRYPTED = 1 << 0,
    FLAG_DESCRIPTOR = 1 << 3,
    FLAG_PATCH = 1 << 5,
    FLAG_STRONG_ENCRYPTION = 1 << 6,
    FLAG_UTF8 = 1 << 11
};

enum {
    EXTRA_ZIP64 = 0x0001,
    EXTRA_NTFS = 0x000A,
    EXTRA_UNIX = 0x000D,
    EXTRA_TIMESTAMP = 0x5455,
    EXTRA_OLD_UNIX = 0x5855,
    EXTRA_UNICODE_PATH = 0x7075,
    EXTRA_AES = 0x9901,
    EXTRA_GROWTH_HINT = 0xA220
};

enum {
    METHOD_STORED = 0,
    METHOD_DEFLATE = 8,
    METHOD_AES = 99
};

enum {
    SYSTEM_UNIX = 3,
    SYSTEM_BEOS = 16,
    SYSTEM_MACOS = 19
};

enum {
    DOS_FOLDER = 0x10,
    UNIX_TYPE = 0170000,
    UNIX_FOLDER = 0040000,
    UNIX_FILE = 0100000,
    UNIX_LINK = 0120000
};

static inline uint32_t signature_of(const uint8_t *bytes, size_t size)
{
    VfsReader reader = vfs_reader(bytes, size);
    return vfs_take_u32(&reader);
}

/* ---- end.c ---- */

/* What the end records say, with offsets made true. */
typedef struct ZipEnd {
    uint64_t file_bytes;
    uint64_t end_offset; /* after the comment, so past the file's end if that is cut */
    uint64_t directory_offset;
    uint64_t directory_bytes;
    uint64_t count;
    uint64_t shift; /* from a stored offset to the true one, modulo 2^64 */
    bool is_zip64;
    bool offsets_wrap; /* it passes 4 GiB without zip64 */
    bool may_be_encrypted;
} ZipEnd;

/* Finds the directory, and reads it into new memory. Release `*records` whatever the result. */
VfsStatus end_read_directory(VfsHandle *container, ZipEnd *end, uint8_t **records);
VfsMatch end_probe(VfsHandle *container, const uint8_t *head, size_t head_bytes);
VfsStatus end_search(VfsHandle *container, VfsMatch *out);

/* ---- directory.c ---- */

/* Without zip64, an entry that takes 4 GiB or more leaves no trace of that in the directory. */
typedef struct HugeEntry {
    uint32_t record_offset;
    uint64_t lost_distance; /* to the next entry */
    uint64_t lost_packed_bytes;
} HugeEntry;

typedef struct ZipDirectory {
    VfsHandle *container;
    ZipEnd end;
    uint8_t *records;
    HugeEntry *huge_entries;
    size_t huge_count;
    Ledger ledger; /* by record number */
} ZipDirectory;

typedef struct ZipRecord {
    uint64_t key; /* for directory_record */
    uint64_t header_offset;
    uint64_t packed_bytes; /* with what encryption adds */
    uint64_t raw_bytes;
    uint32_t crc;
    uint32_t dos_time; /* the date is the upper half */
    uint32_t attributes;
    uint16_t flags;
    uint16_t method; /* the one under any encryption */
    uint16_t aes_version;
    uint8_t aes_strength; /* 0 without AES */
    uint8_t system;
    bool has_zip64_size;
    /* These point into the directory. */
    VfsReader name;
    VfsReader extra;
    VfsReader unicode_path;
} ZipRecord;

typedef VfsStatus ZipRecordFunction(void *context, const ZipRecord *record);

/* Call directory_free whatever the result. It also takes a ZipDirectory of zeroes. */
VfsStatus directory_read(ZipDirectory *directory, VfsHandle *container);
void directory_free(ZipDirectory *directory);
/* Visits each record, and then fails if some are missing. */
VfsStatus directory_walk(const ZipDirectory *directory, ZipRecordFunction *visit, void *context);
void directory_record(const ZipDirectory *directory, uint64_t key, ZipRecord *out);

/* No directory holds more records than this, and each record has a number of its own below it. */
static inline size_t directory_capacity(const ZipDirectory *directory)
{
    return (size_t)directory->end.directory_bytes / RECORD_BYTES;
}

static inline size_t record_number(uint64_t key)
{
    return (uint32_t)key / RECORD_BYTES;
}

bool record_is_from_unix(const ZipRecord *record);
bool record_has_folder_mode(const ZipRecord *record);
bool record_has_link_mode(const ZipRecord *record);

/* Takes the next extra field. Padding, or a field that is cut short, ends them. */
static inline bool extra_take(VfsReader *extra, uint16_t *id, VfsReader *field)
{
    *id = vfs_take_u16(extra);
    size_t size = vfs_take_u16(extra);
    *field = vfs_reader(vfs_take_bytes(extra, size), size);
    return !extra->overrun;
}

/* ---- huge_entries.c ---- */

/* For a directory whose offsets wrap. */
VfsStatus directory_find_huge_entries(ZipDirectory *directory);

/* ---- times.c ---- */

int64_t record_modified_ns(const ZipRecord *record);
uint32_t dos_time_of(int64_t seconds);

#endif
