/* How far to believe the size that a compressed file states. */
#ifndef VFS_CLAIMED_SIZE_H
#define VFS_CLAIMED_SIZE_H

#include <stdbool.h>
#include <stdint.h>

static inline bool vfs_size_is_doubtful(uint64_t raw_bytes, uint64_t packed_bytes)
{
    const uint64_t believed_bytes = (uint64_t)32 << 20;
    const uint64_t believed_ratio = 8;
    return raw_bytes > believed_bytes && raw_bytes / believed_ratio > packed_bytes;
}

#endif
