/* What one pass over an archive's headers learns. After that it does not change, but for what the
 * unpacker guards. */
#ifndef VFS_ARCHIVE_CONTENTS_H
#define VFS_ARCHIVE_CONTENTS_H

#include "names.h"
#include "unpack.h"

#include <time.h>

/* A stretch of a file that lies in the source as it is. What no piece covers is zeroes. */
typedef struct Piece {
    uint64_t offset; /* in the file */
    uint64_t size;
    uint64_t source_offset;
} Piece;

/* Why one entry cannot be read, though the rest of its archive can. */
typedef struct Fault {
    VfsStatus status;
    const char *text;
} Fault;

/* A file or a folder: the catalog's values number these. A tar's hard links share one. */
typedef struct Item {
    uint64_t size;
    int64_t modified_ns;
    size_t first; /* its first piece, or its number in the unpacker */
    size_t piece_count;
    const Fault *fault; /* or NULL. A folder that has one may lack entries. */
    bool is_packed;
} Item;

typedef struct Contents {
    const VfsHost *host;
    Store store;
    Source source;
    Unpacker unpacker;
    uint8_t *block_table; /* of a 7z: the part of its header that says how to decode each block */
    size_t block_table_bytes;
    struct RarData *rar_data; /* of a RAR: one for each of the unpacker's entries */
    size_t rar_data_capacity;
    const struct RarWriter *rar_writer;
    Naming naming;
    VfsCatalog catalog;
    Item *items;
    size_t item_count;
    size_t item_capacity;
    Piece *pieces; /* each item's in a row, by offset */
    size_t piece_count;
    size_t piece_capacity;
    char format_name[64];
    bool has_trailing_data; /* after a tar's end marker, so entries may be missing */
    bool has_faulty_folder;
    const Fault *first_fault;
    char first_fault_text[384]; /* with its entry's path */
} Contents;

/* contents.c. Call contents_free whatever the result; it also takes zeroes. `location` names the
 * container, and `encoding` may be NULL. */
VfsStatus contents_load(Contents *contents, VfsHandle *container, const char *location,
                        Limits limits, const VfsEncoding *encoding);
void contents_free(Contents *contents);
/* These four take paths as they are stored, in UTF-8 or not. The first adds a file or a folder. */
VfsStatus contents_add(Contents *contents, const char *path, VfsKind kind, const Item *item);
/* For what needs no item of its own: a special file, or one more name for a catalog's value. */
VfsStatus contents_add_name(Contents *contents, const char *path, VfsKind kind, uint64_t value);
/* `target` and `value` are as for vfs_catalog_add_link. */
VfsStatus contents_add_link(Contents *contents, const char *path, const char *target,
                            uint64_t value);
/* It shares what its target held at this point of the archive, whatever replaces that later. With
 * no such target it dangles. */
VfsStatus contents_add_hard_link(Contents *contents, const char *path, const char *target);
/* Lets a link have no target, and as its value the unpacker's entry that holds one. */
void contents_keep_targets_packed(Contents *contents);
/* A time for an Item. 0 if it is out of range. */
int64_t time_in_ns(int64_t seconds, int64_t nanoseconds);
int64_t windows_time_in_ns(uint64_t ticks);
/* As timegm, which Windows lacks, for the years from 1900 on. */
int64_t utc_seconds(const struct tm *time);

/* Each adds all the entries of one format. */
VfsStatus tar_scan(Contents *contents);
VfsStatus iso_scan(Contents *contents);
VfsStatus rar_scan(Contents *contents);
VfsStatus sevenzip_scan(Contents *contents, const char *location);

/* layout.c. Adds the next piece of an item. No other item's may be added in between. */
VfsStatus layout_add(Contents *contents, Item *item, Piece piece);
/* The part of an item that is not packed, from `offset` to the next edge of a piece. Its
 * `source_offset` is LAYOUT_HOLE for zeroes. */
Piece layout_part(const Contents *contents, const Item *item, uint64_t offset);
#define LAYOUT_HOLE UINT64_MAX

#endif
