#include "stream.h"

#define OUR_MAGIC 0x184D2A5DU /* one of the sixteen */
#define HEADER_BYTES 8

size_t vfs_skippable_wrapped_bytes(size_t payload_bytes)
{
    return HEADER_BYTES + payload_bytes;
}

void vfs_skippable_wrap(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped)
{
    memcpy(vfs_put_number(vfs_put_number(wrapped, OUR_MAGIC, 4), payload_bytes, 4), payload,
           payload_bytes);
}

void vfs_skippable_unwrap(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload)
{
    memcpy(payload, wrapped + HEADER_BYTES, payload_bytes);
}

static bool has_magic(uint32_t magic)
{
    return magic >> 4 == OUR_MAGIC >> 4;
}

/* It may have been cut short. */
bool vfs_skippable_starts(const uint8_t *head, size_t head_bytes)
{
    const VfsStreamMarker rest_of_magic = VFS_STREAM_MARKER("\x2A\x4D\x18");
    return head_bytes > 0 && head[0] >> 4 == 5 &&
           vfs_stream_has_magic(head + 1, head_bytes - 1, rest_of_magic);
}

VfsMatch vfs_skippable_probe(const uint8_t *head, size_t head_bytes, uint32_t magic,
                             uint32_t other_magic)
{
    VfsReader reader = vfs_reader(head, head_bytes);
    uint32_t found = vfs_take_u32(&reader);
    bool has_skipped = false;
    for (; has_magic(found); found = vfs_take_u32(&reader)) {
        vfs_take_bytes(&reader, vfs_take_u32(&reader));
        has_skipped = true;
    }
    if (found == magic || found == other_magic)
        return VFS_MATCH_CERTAIN;
    return has_skipped && reader.overrun ? VFS_MATCH_GUESS : VFS_MATCH_NONE;
}
