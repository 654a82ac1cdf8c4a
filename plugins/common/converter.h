/* The system's converter between UTF-8 and one other encoding. One thread at a time may use it. */
#ifndef VFS_CONVERTER_H
#define VFS_CONVERTER_H

#include "vfs_plugin.h"

/* Room for what any one character becomes. */
#define CONVERTED_CHARACTER_BYTES 16

typedef enum Direction {
    TO_UTF8,
    FROM_UTF8
} Direction;

typedef struct Converter Converter;

/* A bare VFS_ERROR_CONFIG if the system does not know the encoding. */
VfsStatus converter_open(const VfsHost *host, const char *encoding, Direction direction,
                         Converter **out);
void converter_close(const VfsHost *host, Converter *converter); /* takes NULL */
/* Gives the bytes put in `out`, or 0 if `bytes` are not a whole character that both sides have. */
size_t converter_convert(Converter *converter, const uint8_t *bytes, size_t size,
                         uint8_t out[CONVERTED_CHARACTER_BYTES]);

#endif
