#include "converter.h"

#include <errno.h>
#include <iconv.h>

struct VfsConverter {
    iconv_t descriptor;
};

VfsStatus vfs_converter_open(const VfsHost *host, const char *encoding,
                             VfsEncodingDirection direction, VfsConverter **out)
{
    VfsConverter *converter = vfs_allocate(host, sizeof *converter);
    if (!converter)
        return VFS_ERROR_NO_MEMORY;
    converter->descriptor =
        direction == VFS_TO_UTF8 ? iconv_open("UTF-8", encoding) : iconv_open(encoding, "UTF-8");
    if ((intptr_t)converter->descriptor != -1) {
        *out = converter;
        return VFS_OK;
    }
    int error = errno;
    host->release(host, converter);
    if (error == EINVAL)
        return VFS_ERROR_CONFIG;
    if (error == ENOMEM)
        return VFS_ERROR_NO_MEMORY;
    return vfs_fail(host, VFS_ERROR_IO, "the converter for %s cannot be loaded: %s", encoding,
                    strerror(error));
}

void vfs_converter_close(const VfsHost *host, VfsConverter *converter)
{
    if (converter)
        iconv_close(converter->descriptor);
    host->release(host, converter);
}

size_t vfs_converter_convert(VfsConverter *converter, const uint8_t *bytes, size_t size,
                             uint8_t out[VFS_CONVERTED_CHARACTER_BYTES])
{
    char *in = vfs_unconst(bytes);
    char *next = (char *)out;
    size_t room = VFS_CONVERTED_CHARACTER_BYTES;
    /* A result above 0 counts characters that were replaced by others. */
    size_t result = iconv(converter->descriptor, &in, &size, &next, &room);
    /* Some converters hold a letter back, in case an accent follows. */
    iconv(converter->descriptor, NULL, NULL, &next, &room);
    return result == 0 ? VFS_CONVERTED_CHARACTER_BYTES - room : 0;
}
