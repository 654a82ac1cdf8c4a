#include "vfs_cursor.h"

#include <stdio.h>

#define FIRST_FETCH_BYTES 256

static void keep_failure(VfsCursor *cursor, VfsStatus status)
{
    if (status == VFS_OK)
        return;
    cursor->has_failed = true;
    cursor->status = status;
    (void)snprintf(cursor->message, sizeof cursor->message, "%s", cursor->host->error_text(status));
}

/* Fails the cursor unless the file has this many bytes at `offset`. */
static bool require(VfsCursor *cursor, uint64_t offset, uint64_t bytes)
{
    bool fits = offset <= cursor->size && bytes <= cursor->size - offset;
    if (!fits && !cursor->has_failed)
        keep_failure(cursor, vfs_fail(cursor->host, VFS_ERROR_DAMAGED, "it is truncated"));
    return !cursor->has_failed;
}

void vfs_cursor_start(VfsCursor *cursor, VfsHandle *file)
{
    memset(cursor, 0, offsetof(VfsCursor, buffer));
    cursor->host = file->host;
    cursor->file = file;
    keep_failure(cursor, file->host->size(file, &cursor->size));
}

VfsStatus vfs_cursor_status(const VfsCursor *cursor)
{
    if (!cursor->has_failed)
        return VFS_OK;
    return vfs_fail(cursor->host, cursor->status, "%s", cursor->message);
}

void vfs_cursor_seek(VfsCursor *cursor, uint64_t offset)
{
    if (require(cursor, offset, 0))
        cursor->offset = offset;
}

void vfs_cursor_skip(VfsCursor *cursor, uint64_t bytes)
{
    if (require(cursor, cursor->offset, bytes))
        cursor->offset += bytes;
}

/* Fetches grow while the cursor moves on in small steps. After a jump they start small again, since
 * some formats put a header before each file. */
static void fetch(VfsCursor *cursor)
{
    size_t wanted = FIRST_FETCH_BYTES;
    uint64_t gap = cursor->offset - (cursor->buffer_offset + cursor->buffer_bytes);
    if (gap < FIRST_FETCH_BYTES && cursor->buffer_bytes > 0)
        wanted = vfs_part_size(sizeof cursor->buffer, 0, 4 * cursor->buffer_bytes);
    cursor->buffer_offset = cursor->offset;
    cursor->buffer_bytes = vfs_part_size(cursor->size, cursor->offset, wanted);
    keep_failure(cursor, vfs_read_exactly(cursor->file, cursor->offset, cursor->buffer,
                                          cursor->buffer_bytes));
}

void vfs_cursor_read(VfsCursor *cursor, void *buffer, size_t size)
{
    require(cursor, cursor->offset, size);
    for (size_t done = 0; done < size && !cursor->has_failed;) {
        uint64_t start = cursor->offset - cursor->buffer_offset;
        size_t part = vfs_part_size(cursor->buffer_bytes, start, size - done);
        if (part == 0) {
            fetch(cursor);
            continue;
        }
        memcpy((uint8_t *)buffer + done, cursor->buffer + start, part);
        cursor->offset += part;
        done += part;
    }
    if (cursor->has_failed)
        memset(buffer, 0, size);
}

static uint64_t read_number(VfsCursor *cursor, size_t size)
{
    uint8_t bytes[sizeof(uint64_t)];
    vfs_cursor_read(cursor, bytes, size);
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[cursor->is_big_endian ? i : size - 1 - i];
    return number;
}

uint8_t vfs_cursor_u8(VfsCursor *cursor)
{
    return (uint8_t)read_number(cursor, 1);
}

uint16_t vfs_cursor_u16(VfsCursor *cursor)
{
    return (uint16_t)read_number(cursor, 2);
}

uint32_t vfs_cursor_u32(VfsCursor *cursor)
{
    return (uint32_t)read_number(cursor, 4);
}

uint64_t vfs_cursor_u64(VfsCursor *cursor)
{
    return read_number(cursor, 8);
}

static const char *end_name(VfsCursor *cursor, size_t name_bytes)
{
    cursor->name[cursor->has_failed ? 0 : name_bytes] = '\0';
    return cursor->name;
}

const char *vfs_cursor_name(VfsCursor *cursor, uint64_t field_bytes)
{
    size_t kept_bytes = vfs_part_size(field_bytes, 0, VFS_MAX_PATH_BYTES);
    vfs_cursor_read(cursor, cursor->name, kept_bytes);
    vfs_cursor_skip(cursor, field_bytes - kept_bytes);
    return end_name(cursor, kept_bytes);
}

const char *vfs_cursor_string(VfsCursor *cursor)
{
    size_t kept_bytes = 0;
    for (uint8_t byte = vfs_cursor_u8(cursor); byte != 0; byte = vfs_cursor_u8(cursor))
        if (kept_bytes < VFS_MAX_PATH_BYTES)
            cursor->name[kept_bytes++] = (char)byte;
    return end_name(cursor, kept_bytes);
}
