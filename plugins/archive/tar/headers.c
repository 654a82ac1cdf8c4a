/* Looks at the headers of an entry that libarchive has complained of. It only warns of a malformed
 * pax header, and gives the entry without the name or the size that was in it. */
#include "reader.h"

#include <stdlib.h>

#define SIZE_OFFSET 124
#define SIZE_BYTES 12
#define TYPE_OFFSET 156
#define MOST_LENGTH_DIGITS 20

/* A record is "LENGTH key=value\n", where the length is that of all of it. Gives 0 for any other.
 */
static VfsStatus measure_record(const Source *source, uint64_t offset, uint64_t room, uint64_t *out)
{
    char start[MOST_LENGTH_DIGITS + 2] = {0};
    *out = 0;
    VfsStatus status = source_read(source, offset, start, vfs_part_size(room, 0, sizeof start - 1));
    if (status != VFS_OK)
        return status;
    size_t digit_count = strspn(start, "0123456789");
    uint64_t length = strtoull(start, NULL, 10);
    if (start[digit_count] != ' ' || start[digit_count + 1] == '=' || length < digit_count + 4 ||
        length > room)
        return VFS_OK;
    char last = 0;
    status = source_read(source, offset + length - 1, &last, 1);
    if (last == '\n')
        *out = length;
    return status;
}

static VfsStatus records_are_sound(const Source *source, uint64_t offset, uint64_t size, bool *out)
{
    uint64_t end = offset + size;
    for (uint64_t length = 1; length > 0 && offset < end; offset += length) {
        VfsStatus status = measure_record(source, offset, end - offset, &length);
        if (status != VFS_OK)
            return status;
    }
    *out = offset == end;
    return VFS_OK;
}

VfsStatus headers_are_sound(const Source *source, uint64_t offset, bool *out)
{
    for (;;) {
        uint8_t header[TAR_BLOCK_BYTES];
        VfsStatus status = source_read(source, offset, header, sizeof header);
        if (status != VFS_OK)
            return status;
        *out = has_tar_checksum(header);
        char type = (char)header[TYPE_OFFSET];
        bool is_extension = type != '\0' && strchr("xXgLKAV", type);
        if (!*out || !is_extension)
            return VFS_OK;

        char digits[SIZE_BYTES + 1] = {0};
        memcpy(digits, header + SIZE_OFFSET, SIZE_BYTES);
        uint64_t size = strtoull(digits, NULL, 8);
        offset += TAR_BLOCK_BYTES;
        if (!source_holds(source, offset, size))
            return source_truncated(source);
        if (strchr("xXg", type))
            status = records_are_sound(source, offset, size, out);
        if (status != VFS_OK || !*out)
            return status;
        offset += (size + TAR_BLOCK_BYTES - 1) / TAR_BLOCK_BYTES * TAR_BLOCK_BYTES;
    }
}
