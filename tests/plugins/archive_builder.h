/* Makes 7z archives and ISO images that no tool would write. All are in scratch memory. */
#ifndef VFS_TEST_ARCHIVE_BUILDER_H
#define VFS_TEST_ARCHIVE_BUILDER_H

#include "test.h"

/* The bytes of a string literal, without its last NUL. */
#define BYTES_OF(literal) ((Bytes){(uint8_t[]){literal}, sizeof(literal) - 1})

/* ---- 7z ---- */

/* The end of a header, for the one file "a". */
#define SEVENZIP_ONE_FILE "\5\1\x11\5\0a\0\0\0\0\0"
#define DICTIONARY_OF_3_GIB 39 /* as LZMA2 spells it */

uint32_t sevenzip_crc(Bytes bytes);
Bytes sevenzip_of(Bytes packed, Bytes header);
/* Makes the checksums of the start and of the stored header right, where they can be found. */
void sevenzip_repair(Bytes archive);
/* One file, "a", which is "data" in an LZMA2 chunk and has no checksum. */
Bytes sevenzip_claiming(uint64_t size, uint8_t dictionary);
/* The same chunk as a compressed header. */
Bytes sevenzip_with_header_claiming(uint64_t size);

/* ---- ISO 9660 ---- */

#define ISO_SECTOR_BYTES 2048U
#define ISO_DESCRIPTOR_OFFSET (16 * ISO_SECTOR_BYTES)
#define ISO_ROOT 20 /* its sector, of 64 */
#define ISO_FOLDER 0x02
#define ISO_ASSOCIATED 0x04
#define ISO_CONTINUES 0x80

typedef struct Iso {
    Bytes bytes;
    size_t position; /* of the next record */
} Iso;

typedef struct IsoRecord {
    const char *name;
    uint32_t sector;
    uint32_t size;
    uint8_t flags;
    uint8_t attribute_blocks;
    Bytes fields;     /* of system use */
    const char *text; /* if set, it is put at the sector and gives the size */
} IsoRecord;

/* An image whose root is the folder that records go to. */
Iso iso_start(bool has_rock_ridge);
/* Starts a folder of one sector, to which the next records go. */
void iso_enter(Iso *iso, uint32_t sector);
/* Gives where the record is. */
uint8_t *iso_add(Iso *iso, IsoRecord record);
uint8_t *iso_put_both_orders(uint8_t *out, uint32_t value);

#endif
