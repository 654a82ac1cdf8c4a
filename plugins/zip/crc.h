/* CRC-32, and two ways to hold the parts of a file to the CRC of the whole. */
#ifndef VFS_ZIP_CRC_H
#define VFS_ZIP_CRC_H

#include "vfs_plugin.h"

/* ---- crc.c ---- */

/* Extends `crc`, which starts at 0. */
typedef uint32_t CrcFunction(uint32_t crc, const void *bytes, size_t size);

extern const uint32_t crc_table[256];

/* One byte into the bare register. */
static inline uint32_t crc_step(uint32_t state, uint8_t byte)
{
    return crc_table[(uint8_t)state ^ byte] ^ state >> 8;
}

uint32_t crc_update(uint32_t crc, const void *bytes, size_t size);
/* The CRC of two runs of bytes, one after the other. */
uint32_t crc_join(uint32_t first, uint32_t second, uint64_t second_bytes);

/* ---- marks.c ---- */

/* At most 1 MiB, since blocks grow with the file. Any threads may compare at once. */
typedef struct CrcMarks {
    uint64_t size; /* of all that was added */
    uint32_t crc;  /* likewise */
    size_t block_bytes;
    uint32_t *crcs;
    size_t count;
    size_t capacity;
} CrcMarks;

CrcMarks *marks_new(const VfsHost *host);              /* NULL when out of memory */
void marks_free(CrcMarks *marks, const VfsHost *host); /* takes NULL */
/* Takes the file's next bytes. */
VfsStatus marks_add(CrcMarks *marks, const VfsHost *host, CrcFunction *update, const uint8_t *bytes,
                    size_t size);
/* The bytes are whole blocks. The file's last block may be short. */
bool marks_agree(const CrcMarks *marks, CrcFunction *update, uint64_t offset, const uint8_t *bytes,
                 size_t size);

/* ---- coverage.c ---- */

typedef struct CoveredRange {
    uint64_t start;
    uint64_t end;
    uint32_t crc;
} CoveredRange;

typedef struct Coverage {
    CoveredRange *ranges; /* sorted, with gaps between them */
    size_t count;
    size_t capacity;
    /* What they hold, and the reads that there was no room for. Until this reaches the file's size,
     * some of the file is unread. */
    uint64_t counted_bytes;
} Coverage;

VfsStatus coverage_add(Coverage *coverage, const VfsHost *host, CrcFunction *update,
                       uint64_t offset, const uint8_t *bytes, size_t size);
/* The first stretch that no range holds. Adding it always makes progress. */
VfsExtent coverage_first_gap(const Coverage *coverage, uint64_t file_bytes);

#endif
