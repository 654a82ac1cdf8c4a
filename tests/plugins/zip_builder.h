/* Makes zips byte by byte, with the quirks and lies that no tool at hand writes. */
#ifndef VFS_ZIP_BUILDER_H
#define VFS_ZIP_BUILDER_H

#include "test.h"

#define LITERAL(string)                                                                            \
    ((Bytes){(uint8_t *)memcpy(scratch(sizeof(string)), string, sizeof(string)),                   \
             sizeof(string) - 1})
#define UNIX_LINK_MODE 0120777

typedef struct ZipItem {
    const char *name;
    const char *text; /* the content, unless `content` is set */
    Bytes content;
    Bytes packed; /* if not the content itself */
    Bytes extra;  /* in the directory */
    Bytes local_extra;
    const char *local_name;
    size_t name_bytes; /* if not up to its NUL */
    uint64_t claimed_size;
    uint32_t dos_time;
    uint16_t method;
    uint16_t flags;
    uint16_t unix_mode;
    uint8_t dos_attributes;
} ZipItem;

typedef struct ZipLayout {
    Bytes prefix;
    Bytes gap;             /* after the directory */
    Bytes extensible_data; /* in the zip64 end record */
    Bytes comment;
    Bytes trailer;
    int64_t offset_bias; /* 0 makes offsets count from after the prefix */
    uint16_t disk;
    bool is_zip64;
} ZipLayout;

uint32_t crc_of(Bytes bytes);
Bytes deflated(Bytes content);
Bytes joined(Bytes first, Bytes second);
Bytes build_zip(const ZipItem *items, size_t count, ZipLayout layout);
#define ZIP_OF(...)                                                                                \
    build_zip((ZipItem[]){__VA_ARGS__}, COUNT(((ZipItem[]){__VA_ARGS__})), (ZipLayout){0})

/* What a tool makes of the content, as the entry "file". The zip is also left as "made.zip". */
Bytes zipped_by(const char *command, Bytes content);
Bytes flipped(Bytes zip, size_t offset); /* a copy with one bit changed */

/* Makes this the only thing mounted, as the file "a.zip". */
VfsStatus mount_zip(Vfs *vfs, Bytes zip);

#endif
