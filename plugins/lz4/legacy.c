#include "legacy.h"

#include <lz4.h>

#define WORD_BYTES 4
#define MOST_RAW_BYTES (8 << 20)
#define MOST_PACKED_BYTES (WORD_BYTES + LZ4_COMPRESSBOUND(MOST_RAW_BYTES))

VfsStatus legacy_begin(Legacy *legacy, const uint8_t *head, size_t head_bytes)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    uint32_t word = vfs_take_u32(&reader);
    if (word == LEGACY_MAGIC && !legacy->packed) {
        legacy->packed = vfs_allocate(legacy->host, MOST_PACKED_BYTES + MOST_RAW_BYTES);
        if (!legacy->packed)
            return VFS_ERROR_NO_MEMORY;
    }
    uint32_t block_bytes = word == LEGACY_MAGIC ? 0 : word;
    if (!legacy->packed || reader.overrun || block_bytes > MOST_PACKED_BYTES - WORD_BYTES)
        return VFS_ERROR_FORMAT;
    legacy->wanted_bytes = WORD_BYTES + (size_t)block_bytes;
    legacy->gathered_bytes = 0;
    legacy->raw = NULL;
    return VFS_OK;
}

VfsStatus legacy_step(Legacy *legacy, VfsStreamBuffers *buffers)
{
    size_t taken = vfs_part_size(legacy->wanted_bytes, legacy->gathered_bytes, buffers->in_left);
    memcpy(legacy->packed + legacy->gathered_bytes, buffers->in, taken);
    vfs_stream_advance(buffers, taken, 0);
    if ((legacy->gathered_bytes += taken) < legacy->wanted_bytes)
        return VFS_OK;

    if (!legacy->raw) {
        char *memory = (char *)legacy->packed;
        int block_bytes = (int)(legacy->wanted_bytes - WORD_BYTES);
        int made = block_bytes == 0
                       ? 0
                       : LZ4_decompress_safe(memory + WORD_BYTES, memory + MOST_PACKED_BYTES,
                                             block_bytes, MOST_RAW_BYTES);
        if (made < 0)
            return VFS_ERROR_DAMAGED;
        legacy->raw = legacy->packed + MOST_PACKED_BYTES;
        legacy->raw_bytes = (size_t)made;
    }
    size_t given = vfs_part_size(legacy->raw_bytes, 0, buffers->out_left);
    memcpy(buffers->out, legacy->raw, given);
    vfs_stream_advance(buffers, 0, given);
    legacy->raw += given;
    legacy->raw_bytes -= given;
    buffers->member_ended = legacy->raw_bytes == 0;
    return VFS_OK;
}
