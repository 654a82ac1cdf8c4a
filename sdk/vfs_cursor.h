/* Reads a file's numbers and names one after another, through a buffer.
 *
 * No call here fails. After a read error, or past the end of the file, numbers are 0 and names are
 * empty. So a parser reads on, and asks vfs_cursor_status once before it trusts what it got. */
#ifndef VFS_CURSOR_H
#define VFS_CURSOR_H

#include "vfs_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It holds no other memory, so there is nothing to free. One thread at a time may use it. */
typedef struct VfsCursor {
    const VfsHost *host;
    VfsHandle *file;
    uint64_t size;      /* of the file */
    uint64_t offset;    /* of the next byte; change it with vfs_cursor_seek */
    bool is_big_endian; /* set it at any time; numbers start out little-endian */
    bool has_failed;    /* test it in a loop whose count came from the file */

    /* The rest is private. */
    VfsStatus status;
    char message[512];
    char name[VFS_MAX_PATH_BYTES + 1];
    uint64_t buffer_offset;
    size_t buffer_bytes;
    uint8_t buffer[16 << 10];
} VfsCursor;

/* Starts at the first byte of a file that is open for reading, such as an archive's container. */
void vfs_cursor_start(VfsCursor *cursor, VfsHandle *file);
/* The first failure, with its message. Going past the end is VFS_ERROR_DAMAGED. */
VfsStatus vfs_cursor_status(const VfsCursor *cursor);

void vfs_cursor_seek(VfsCursor *cursor, uint64_t offset);
void vfs_cursor_skip(VfsCursor *cursor, uint64_t bytes);
void vfs_cursor_read(VfsCursor *cursor, void *buffer, size_t size);

uint8_t vfs_cursor_u8(VfsCursor *cursor);
uint16_t vfs_cursor_u16(VfsCursor *cursor);
uint32_t vfs_cursor_u32(VfsCursor *cursor);
uint64_t vfs_cursor_u64(VfsCursor *cursor);

/* These two give text with a NUL, which lasts until the next call of either. Longer text is cut to
 * VFS_MAX_PATH_BYTES, which is still too long to pass for a path. */
/* Passes a field of this size, and gives what it holds before its first NUL. */
const char *vfs_cursor_name(VfsCursor *cursor, uint64_t field_bytes);
/* Passes text and the NUL that ends it. */
const char *vfs_cursor_string(VfsCursor *cursor);

#ifdef __cplusplus
}
#endif

#endif
