/* An extension for a source that can examine many files of one folder faster than one by one. The
 * packer uses it. */
#ifndef VFS_BULK_STAT_H
#define VFS_BULK_STAT_H

#include "vfs_plugin.h"

#define VFS_BULK_STAT_EXTENSION "bulk-stat"
#define VFS_BULK_STAT_VERSION 1

typedef struct VfsBulkStat {
    uint32_t struct_size; /* sizeof(VfsBulkStat) */
    /* `entries` are some of those that `layer` listed for `folder`, and `out` starts as zeroes. For
     * each file, it gives just what `stat` would, or leaves the zeroes, and the caller then asks
     * `stat`. Several threads call it at once. */
    void (*stat_files)(VfsLayer *layer, const char *folder, const VfsEntry *entries, size_t count,
                       VfsStat *out);
} VfsBulkStat;

#endif
