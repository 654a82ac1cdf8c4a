#include "converter.h"

#include <stdio.h>

#define MOST_CHARACTER_BYTES 4

VfsStatus vfs_encoding_open(VfsEncoding *encoding, const VfsLayer *layer, const char *name,
                            VfsEncodingDirection direction)
{
    const VfsHost *host = layer->host;
    encoding->host = host;
    encoding->name = name;
    encoding->lock = host->create_lock(host);
    if (!encoding->lock)
        return VFS_ERROR_NO_MEMORY;
    bool is_number = name[strspn(name, "0123456789")] == '\0';
    char full_name[64];
    (void)snprintf(full_name, sizeof full_name, "%s%s", is_number ? "CP" : "", name);
    VfsStatus status = vfs_converter_open(host, full_name, direction, &encoding->converter);
    if (status != VFS_ERROR_CONFIG)
        return status;
    return vfs_fail(host, status,
                    "%s.encoding: this system knows no encoding \"%s\"; the usual ones are cp932 "
                    "(Japanese), cp936 and cp950 (Chinese), cp949 (Korean) and cp866 (Russian)",
                    layer->name, name);
}

VfsStatus vfs_encoding_open_option(VfsEncoding *encoding, const VfsLayer *layer,
                                   const VfsEncoding **out)
{
    const char *name = layer->host->option(layer, "encoding");
    *out = name && name[0] ? encoding : NULL;
    return *out ? vfs_encoding_open(encoding, layer, name, VFS_TO_UTF8) : VFS_OK;
}

void vfs_encoding_close(VfsEncoding *encoding)
{
    const VfsHost *host = encoding->host;
    if (!host)
        return;
    vfs_converter_close(host, encoding->converter);
    host->destroy_lock(host, encoding->lock);
}

/* A character that starts with an ASCII byte stays as it is. Converters for Shift JIS would make a
 * yen sign of the backslash between two folders, and an overline of a tilde. */
static size_t convert_character(VfsConverter *converter, VfsReader *text, uint8_t *out)
{
    if (text->next[0] < 0x80) {
        out[0] = vfs_take_u8(text);
        return 1;
    }
    for (size_t size = 1; size <= MOST_CHARACTER_BYTES && size <= text->left; size++) {
        size_t made = vfs_converter_convert(converter, text->next, size, out);
        if (made > 0) {
            vfs_take_bytes(text, size);
            return made;
        }
    }
    return 0;
}

bool vfs_encoding_convert(const VfsEncoding *encoding, VfsReader text, uint8_t *out,
                          size_t limit_bytes, size_t *out_bytes)
{
    bool converts = true;
    *out_bytes = 0;
    encoding->host->lock(encoding->lock);
    while (converts && text.left > 0 && *out_bytes < limit_bytes) {
        size_t made = convert_character(encoding->converter, &text, out + *out_bytes);
        *out_bytes += made;
        converts = made > 0;
    }
    encoding->host->unlock(encoding->lock);
    return converts;
}
