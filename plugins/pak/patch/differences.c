#include "differences.h"
#include "varint.h"

static bool apply_steps(VfsReader steps, VfsReader literals, VfsPrefix old, uint8_t *out,
                        size_t size)
{
    size_t done = 0;
    uint64_t old_at = 0;
    while (steps.left > 0) {
        uint64_t literal_bytes = vfs_take_varint(&steps);
        uint64_t copied_bytes = vfs_take_varint(&steps);
        old_at = step_decode(old_at + literal_bytes, vfs_take_varint(&steps));
        if (literal_bytes > size - done || literal_bytes > literals.left)
            return false;
        memcpy(out + done, literals.next, (size_t)literal_bytes);
        vfs_take_bytes(&literals, (size_t)literal_bytes);
        done += (size_t)literal_bytes;

        if (copied_bytes > size - done || old_at > old.size || copied_bytes > old.size - old_at)
            return false;
        memcpy(out + done, (const uint8_t *)old.bytes + old_at, (size_t)copied_bytes);
        done += (size_t)copied_bytes;
        old_at += copied_bytes;
    }
    return !steps.overrun && done == size && literals.left == 0;
}

static bool apply_changes(VfsReader gaps, VfsReader changes, uint8_t *out, size_t size)
{
    size_t at = 0;
    while (changes.left > 0) {
        uint64_t gap = vfs_take_varint(&gaps);
        if (gap >= size - at)
            return false;
        at += (size_t)gap;
        out[at] = (uint8_t)(out[at] + vfs_take_u8(&changes));
        at++;
    }
    return !gaps.overrun && gaps.left == 0;
}

bool differences_apply(VfsReader differences, VfsPrefix old, uint8_t *out, size_t size)
{
    VfsReader steps = varint_take_part(&differences);
    VfsReader gaps = varint_take_part(&differences);
    VfsReader changes = varint_take_part(&differences);
    return !differences.overrun && apply_steps(steps, differences, old, out, size) &&
           apply_changes(gaps, changes, out, size);
}
