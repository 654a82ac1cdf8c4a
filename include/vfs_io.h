/* Lines and numbers in files, built on vfs.h alone. Each call works at the file's cursor. */
#ifndef VFS_IO_H
#define VFS_IO_H

#include "vfs.h"

#include <string.h>

/* Whether a read would give nothing. Unlike feof, it needs no failed read first. */
static inline VfsStatus vfs_is_at_end(VfsFile *file, bool *out)
{
    char byte;
    size_t got = 0;
    VfsStatus status = vfs_read(file, &byte, 1, &got);
    *out = got == 0;
    return got > 0 ? vfs_seek(file, -1, SEEK_CUR) : status;
}

/* ---- Lines ---- */

typedef struct VfsLine {
    size_t size;  /* of the text, without the NUL after it */
    bool is_cut;  /* the line did not fit, and the rest of it was skipped */
    bool is_none; /* the file had ended: there is no line, not even an empty one */
} VfsLine;

/* Steps over `bytes` if they come next. */
static inline VfsStatus vfs_skip_bytes(VfsFile *file, const char *bytes, size_t size)
{
    for (size_t matched = 0; matched < size; matched++) {
        char byte;
        size_t got = 0;
        VfsStatus status = vfs_read(file, &byte, 1, &got);
        if (status != VFS_OK)
            return status;
        if (got == 0 || byte != bytes[matched])
            return vfs_seek(file, -(int64_t)(matched + got), SEEK_CUR);
    }
    return VFS_OK;
}

/* Reads a line into `text`, which holds `capacity` bytes: at least one, for the NUL. A line ends
 * with LF, CRLF, CR or the file. That ending is left out, and so is a UTF-8 byte order mark at the
 * start of the file. After a failure `text` is empty, and `is_none` is set. */
static inline VfsStatus vfs_read_line(VfsFile *file, char *text, size_t capacity, VfsLine *line)
{
    VfsStatus status = vfs_tell(file) == 0 ? vfs_skip_bytes(file, "\xEF\xBB\xBF", 3) : VFS_OK;
    VfsLine found = {0, false, true};
    char byte = '\0';
    size_t got = 0;
    while (status == VFS_OK) {
        status = vfs_read(file, &byte, 1, &got);
        if (got == 0)
            break;
        found.is_none = false;
        if (byte == '\n' || byte == '\r')
            break;
        if (found.size + 1 < capacity)
            text[found.size++] = byte;
        else
            found.is_cut = true;
    }
    if (got > 0 && byte == '\r')
        status = vfs_skip_bytes(file, "\n", 1);
    const VfsLine none = {0, false, true};
    *line = status == VFS_OK ? found : none;
    text[line->size] = '\0';
    return status;
}

/* ---- Numbers ---- */

typedef enum VfsByteOrder {
    VFS_LITTLE_ENDIAN,
    VFS_BIG_ENDIAN
} VfsByteOrder;

/* Copies between the machine's byte order and `order`, in either direction. */
static inline void vfs_copy_in_order(void *to, const void *from, size_t size, VfsByteOrder order)
{
    const uint16_t one = 1;
    unsigned char first_byte;
    memcpy(&first_byte, &one, 1);
    bool is_native = (first_byte == 1) == (order == VFS_LITTLE_ENDIAN);
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[is_native ? i : size - 1 - i];
}

/* A read fails, gives 0 and leaves the cursor alone if the file ends inside the number. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define VFS_DEFINE_NUMBER(name, Type)                                                              \
    static inline VfsStatus vfs_read_##name(VfsFile *file, VfsByteOrder order, Type *out)          \
    {                                                                                              \
        unsigned char bytes[sizeof(Type)];                                                         \
        *out = 0;                                                                                  \
        VfsStatus status = vfs_read(file, bytes, sizeof bytes, NULL);                              \
        if (status == VFS_OK)                                                                      \
            vfs_copy_in_order(out, bytes, sizeof bytes, order);                                    \
        return status;                                                                             \
    }                                                                                              \
    static inline VfsStatus vfs_write_##name(VfsFile *file, VfsByteOrder order, Type value)        \
    {                                                                                              \
        unsigned char bytes[sizeof(Type)];                                                         \
        vfs_copy_in_order(bytes, &value, sizeof bytes, order);                                     \
        return vfs_write(file, bytes, sizeof bytes);                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

VFS_DEFINE_NUMBER(u16, uint16_t) /* vfs_read_u16 and vfs_write_u16, and so on */
VFS_DEFINE_NUMBER(u32, uint32_t)
VFS_DEFINE_NUMBER(u64, uint64_t)
VFS_DEFINE_NUMBER(i16, int16_t)
VFS_DEFINE_NUMBER(i32, int32_t)
VFS_DEFINE_NUMBER(i64, int64_t)
VFS_DEFINE_NUMBER(f32, float)
VFS_DEFINE_NUMBER(f64, double)
#undef VFS_DEFINE_NUMBER

#endif
