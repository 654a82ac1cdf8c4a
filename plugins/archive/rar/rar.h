/* RAR archives. The headers are read here, since libarchive does not tell what is encrypted or
 * unsupported from what is damaged. It only decodes. */
#ifndef VFS_ARCHIVE_RAR_H
#define VFS_ARCHIVE_RAR_H

#include "../contents.h"
#include "blake2.h"

#define RAR4_SIGNATURE "Rar!\x1A\x07\x00"
#define RAR5_SIGNATURE "Rar!\x1A\x07\x01\x00"
#define RAR4_SIGNATURE_BYTES (sizeof RAR4_SIGNATURE - 1)
#define RAR5_SIGNATURE_BYTES (sizeof RAR5_SIGNATURE - 1)

/* The fields that the decoder's own headers have too. */
enum {
    RAR4_MAIN = 0x73,
    RAR4_FILE = 0x74,
    RAR4_END = 0x7B,
    RAR4_IS_LARGE = 0x100,
    RAR4_HAS_DATA = 0x8000,
    RAR4_ALGORITHM = 29,
    RAR4_STORED = 0x30,

    RAR5_MAIN = 1,
    RAR5_FILE = 2,
    RAR5_END = 5,
    RAR5_HAS_DATA = 2,
    RAR5_MAIN_IS_SOLID = 4,
    RAR5_FILE_IS_SOLID = 0x40,
    RAR5_METHOD_SHIFT = 7,
    RAR5_DICTIONARY_SHIFT = 10,
    RAR5_LEAST_DICTIONARY_BITS = 17
};

/* The data of one file. The unpacker's entries have the same numbers. */
typedef struct RarData {
    VfsExtent packed;
    uint64_t size;
    Checksum checksum;
    uint8_t blake2[BLAKE2_HASH_BYTES];
    bool has_blake2;
    uint8_t dictionary_bits; /* RAR 5 only */
    bool is_compressed;
} RarData;

typedef enum RarKind {
    RAR_FILE,
    RAR_FOLDER,
    RAR_LINK,      /* with no `target`, its data is that */
    RAR_HARD_LINK, /* or a copy of an earlier file */
    RAR_OLD_VERSION
} RarKind;

typedef struct RarEntry {
    RarKind kind;
    const char *path;
    const char *target;
    int64_t modified_ns;
    RarData data;
    bool is_solid; /* it is decoded with the state that the last compressed file left */
    const Fault *fault;
} RarEntry;

typedef struct RarScan {
    Contents *contents;
    uint64_t offset; /* of the next header */
    bool has_ended;
    bool joins_stored;       /* stored files go in the solid block that they lie in */
    bool follows_compressed; /* there is a state for a solid file to start from */
    bool follows_fault;      /* but it cannot be reached */
    uint8_t *header;
    size_t header_capacity;
    Utf16Buffer name;
    char target[VFS_MAX_PATH_BYTES + 1];
} RarScan;

/* scan.c */
extern const Fault rar_encrypted, rar_unknown_method;
/* Gives the first `size` bytes of the next header, until the next call. */
VfsStatus rar_read_header(RarScan *scan, size_t size, VfsReader *out);
/* Moves on past a header and its data. */
VfsStatus rar_pass(RarScan *scan, size_t header_bytes, uint64_t data_bytes);
/* `out` holds VFS_MAX_PATH_BYTES + 1. What is too long for a path is cut, but stays too long. */
const char *rar_copy_name(VfsReader name, char *out);
VfsStatus rar_add(RarScan *scan, RarEntry *entry);
/* Each records its failure and gives the status. */
VfsStatus rar_malformed(const RarScan *scan);
VfsStatus rar_refuse_encrypted(const RarScan *scan);
VfsStatus rar_refuse_volume(const RarScan *scan);

/* version4.c and version5.c. Each takes in one header. */
VfsStatus rar4_next(RarScan *scan);
VfsStatus rar5_next(RarScan *scan);

/* decoder.c. The context is the Contents. */
BlockOpener rar_open;

/* headers.c. Each writes the headers of a plain archive for libarchive, and gives their size. */
typedef struct RarWriter {
    size_t (*start)(uint8_t *out);
    size_t (*file)(uint8_t *out, const RarData *data, bool is_solid);
    size_t (*end)(uint8_t *out);
} RarWriter;
extern const RarWriter rar4_writer, rar5_writer;

#endif
