/* ISO 9660 (ECMA-119), with Joliet's names, Rock Ridge's names and links, and zisofs.
 *
 * Mastering programs get many fields wrong, so only those that finding a file needs are looked at.
 * Each number is stored in both byte orders, and the first is the one that counts. */
#ifndef VFS_ARCHIVE_ISO_H
#define VFS_ARCHIVE_ISO_H

#include "../contents.h"

#define SECTOR_BYTES 2048U
#define MOST_RECORD_BYTES 255U
#define WINDOW_BYTES ((size_t)32 << 10)

#define RECORD_IS_FOLDER 0x02
#define RECORD_IS_ASSOCIATED 0x04 /* a Macintosh resource fork, under its file's name */
#define RECORD_CONTINUES 0x80     /* the next record has the same file's next extent */

/* A part of the image that was read. Small things that lie together then take one read. */
typedef struct Window {
    VfsExtent extent;
    uint8_t bytes[WINDOW_BYTES];
} Window;

typedef struct Image {
    Contents *contents;
    uint32_t block_bytes;
    VfsExtent root;
    bool is_joliet;
    bool has_rock_ridge;
    size_t skipped_bytes; /* at the start of each system use area */
    /* Folders may share their records, so a small image could describe a tree without end. */
    uint64_t budget_bytes;
    Window records;
    Window continuations;
} Image;

/* A directory record, which points into the bytes that it was read from. */
typedef struct Record {
    size_t bytes;
    VfsExtent extent;
    uint8_t flags;
    bool is_interleaved;
    bool has_matching_halves; /* its location is the same in both byte orders */
    const uint8_t *time;
    VfsReader name;
    VfsReader system_use;
} Record;

/* One that is longer is cut, but stays too long for a path, even without a slash at its end. */
#define MOST_TEXT_BYTES (VFS_MAX_PATH_BYTES + 1)

typedef struct Text {
    size_t bytes;
    char text[MOST_TEXT_BYTES + 1];
} Text;

/* What a record's system use fields say. */
typedef struct RockRidge {
    struct RockRidgeFacts {
        bool is_present;
        bool has_name;
        bool name_continues;
        bool is_link;
        bool target_needs_slash;
        bool is_special;
        bool is_relocated; /* this folder belongs elsewhere, where a record stands in for it */
        bool stands_in;
        uint64_t relocated_offset;
        bool has_time;
        int64_t modified_ns;
        bool is_zisofs;
        uint64_t unpacked_bytes;
        const Fault *fault;
    } facts;
    Text name;
    Text target;
} RockRidge;

/* image.c. Gives at most a sector's worth of bytes, which are fewer only at the image's end. They
 * last until the window is next used. */
VfsStatus image_read(Image *image, Window *window, uint64_t offset, size_t size, VfsReader *out);
/* Counts bytes of records against the budget. */
VfsStatus image_spend(Image *image, uint64_t bytes);

/* record.c. False if the bytes do not start with a record. */
bool record_parse(const Image *image, VfsReader bytes, Record *out);
bool record_is_self_or_parent(const Record *record);
uint32_t take_both_orders(VfsReader *fields);
int64_t time_from_short_form(const uint8_t bytes[7]);
int64_t time_from_long_form(const uint8_t bytes[17]);
void text_append(Text *text, const void *bytes, size_t size);

/* rock_ridge.c */
VfsStatus rock_ridge_read(Image *image, VfsReader system_use, RockRidge *out);

/* folders.c. Adds the whole tree. */
VfsStatus folders_read(Image *image);

/* zisofs.c */
BlockOpener zisofs_open;

#endif
