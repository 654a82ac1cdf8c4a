/* A file's CRC so far, noted at the end of each block while the file is checked. Any run of blocks
 * that is read later has to lead from the mark before it to the mark after it. */
#include "crc.h"

#define LEAST_BLOCK_BYTES 4096
#define MOST_MARKS ((size_t)1 << 18)

CrcMarks *marks_new(const VfsHost *host)
{
    CrcMarks *marks = vfs_allocate_zeroed(host, 1, sizeof *marks);
    if (marks)
        marks->block_bytes = LEAST_BLOCK_BYTES;
    return marks;
}

void marks_free(CrcMarks *marks, const VfsHost *host)
{
    if (marks)
        host->release(host, marks->crcs);
    host->release(host, marks);
}

static void drop_every_other(CrcMarks *marks)
{
    marks->count /= 2;
    marks->block_bytes *= 2;
    for (size_t i = 0; i < marks->count; i++)
        marks->crcs[i] = marks->crcs[2 * i + 1];
}

static VfsStatus end_block(CrcMarks *marks, const VfsHost *host)
{
    if (!VFS_RESERVE(host, marks->crcs, marks->capacity, marks->count + 1))
        return VFS_ERROR_NO_MEMORY;
    marks->crcs[marks->count++] = marks->crc;
    if (marks->count == MOST_MARKS)
        drop_every_other(marks);
    return VFS_OK;
}

VfsStatus marks_add(CrcMarks *marks, const VfsHost *host, CrcFunction *update, const uint8_t *bytes,
                    size_t size)
{
    VfsStatus status = VFS_OK;
    while (status == VFS_OK && size > 0) {
        size_t part = vfs_part_size(marks->block_bytes, marks->size % marks->block_bytes, size);
        marks->crc = update(marks->crc, bytes, part);
        marks->size += part;
        bytes += part;
        size -= part;
        if (marks->size % marks->block_bytes == 0)
            status = end_block(marks, host);
    }
    return status;
}

static uint32_t crc_before(const CrcMarks *marks, uint64_t offset)
{
    if (offset == 0)
        return 0;
    if (offset == marks->size)
        return marks->crc;
    return marks->crcs[offset / marks->block_bytes - 1];
}

bool marks_agree(const CrcMarks *marks, CrcFunction *update, uint64_t offset, const uint8_t *bytes,
                 size_t size)
{
    return update(crc_before(marks, offset), bytes, size) == crc_before(marks, offset + size);
}
