/* What the source says of the folders that the scan comes to next. */
#ifndef VFS_PAK_SCAN_AHEAD_H
#define VFS_PAK_SCAN_AHEAD_H

#include "packer.h"

#define MAX_FOLDERS_AHEAD 32

typedef struct ListedFolder {
    size_t item;
    char *path;
    VfsListing listing;
    VfsStat *stats; /* one for each entry; zeroes unless it is a file that could be examined */
} ListedFolder;

typedef struct ScanAhead {
    const Packer *packer;
    VfsExtension bulk_stat; /* the source's, or zeroes */
    ListedFolder folders[MAX_FOLDERS_AHEAD];
    size_t count;
    size_t taken_count;
} ScanAhead;

/* Stop it even if this fails. */
VfsStatus scan_ahead_start(ScanAhead *ahead, const Packer *packer);
/* Call it for each folder that is packed, in the order of the items. `*out` lasts until the next
 * call. */
VfsStatus scan_ahead_take(ScanAhead *ahead, size_t item, const ListedFolder **out);
void scan_ahead_stop(ScanAhead *ahead);

#endif
