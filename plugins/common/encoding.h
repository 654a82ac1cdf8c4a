/* The encoding that the option "encoding" names. Any thread may convert. */
#ifndef VFS_ENCODING_H
#define VFS_ENCODING_H

#include "converter.h"
#include "vfs_bytes.h"

typedef struct Encoding {
    const VfsHost *host;
    const char *name;
    Converter *converter;
    VfsLock *lock;
} Encoding;

typedef enum NameReading {
    NAME_AS_STORED,
    NAME_CONVERTED, /* from the encoding that is set */
    NAME_BY_DEFAULT /* as the format's usual encoding, for lack of anything better */
} NameReading;

/* `encoding` starts as zeroes, and `name` outlasts it. Call encoding_close whatever the result. */
VfsStatus encoding_open(Encoding *encoding, const VfsLayer *layer, const char *name,
                        Direction direction);
/* From the option "encoding" to UTF-8. `*out` is `encoding`, or NULL if that is not set. */
VfsStatus encoding_open_option(Encoding *encoding, const VfsLayer *layer, const Encoding **out);
void encoding_close(Encoding *encoding);
/* False if `text` has a character that does not convert. It stops once `limit_bytes` are used, so
 * `out` holds CONVERTED_CHARACTER_BYTES more than that. */
bool encoding_convert(const Encoding *encoding, VfsReader text, uint8_t *out, size_t limit_bytes,
                      size_t *out_bytes);

static inline bool text_is_ascii(VfsReader text)
{
    while (text.left > 0)
        if (vfs_take_u8(&text) >= 0x80)
            return false;
    return true;
}

#endif
