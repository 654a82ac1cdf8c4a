/* The system's converter between UTF-8 and one other encoding. One thread at a time may use it. */
#ifndef VFS_CONVERTER_H
#define VFS_CONVERTER_H

#include "vfs_encoding.h"

typedef struct VfsConverter VfsConverter;

/* A bare VFS_ERROR_CONFIG if the system does not know the encoding. */
VfsStatus vfs_converter_open(const VfsHost *host, const char *encoding,
                             VfsEncodingDirection direction, VfsConverter **out);
void vfs_converter_close(const VfsHost *host, VfsConverter *converter); /* takes NULL */
/* Gives the bytes put in `out`, or 0 if `bytes` are not a whole character that both sides have. */
size_t vfs_converter_convert(VfsConverter *converter, const uint8_t *bytes, size_t size,
                             uint8_t out[VFS_CONVERTED_CHARACTER_BYTES]);

#endif
