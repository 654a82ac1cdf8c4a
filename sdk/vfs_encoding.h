/* Converts names between UTF-8 and an older encoding, such as cp932. A device declares a text
 * option "encoding", in which the user names it. Any thread may convert. */
#ifndef VFS_ENCODING_H
#define VFS_ENCODING_H

#include "vfs_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for what any one character becomes. */
#define VFS_CONVERTED_CHARACTER_BYTES 16

typedef enum VfsEncodingDirection {
    VFS_TO_UTF8,
    VFS_FROM_UTF8
} VfsEncodingDirection;

/* Its members are private. */
typedef struct VfsEncoding {
    const VfsHost *host;
    const char *name;
    struct VfsConverter *converter;
    VfsLock *lock;
} VfsEncoding;

typedef enum VfsNameReading {
    VFS_NAME_AS_STORED,
    VFS_NAME_CONVERTED, /* from the encoding that is set */
    VFS_NAME_BY_DEFAULT /* as the format's usual encoding, for lack of anything better */
} VfsNameReading;

/* `encoding` starts as zeroes, and `name` outlasts it. Call vfs_encoding_close whatever the result.
 */
VfsStatus vfs_encoding_open(VfsEncoding *encoding, const VfsLayer *layer, const char *name,
                            VfsEncodingDirection direction);
/* From the option "encoding" to UTF-8. `*out` is `encoding`, or NULL if that is not set. */
VfsStatus vfs_encoding_open_option(VfsEncoding *encoding, const VfsLayer *layer,
                                   const VfsEncoding **out);
void vfs_encoding_close(VfsEncoding *encoding);
/* False if `text` has a character that does not convert. It stops once `limit_bytes` are used, so
 * `out` holds VFS_CONVERTED_CHARACTER_BYTES more than that. */
bool vfs_encoding_convert(const VfsEncoding *encoding, VfsReader text, uint8_t *out,
                          size_t limit_bytes, size_t *out_bytes);

static inline bool vfs_text_is_ascii(VfsReader text)
{
    while (text.left > 0)
        if (vfs_take_u8(&text) >= 0x80)
            return false;
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
