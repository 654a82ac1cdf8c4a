/* The types that games (vfs.h) and plugins (vfs_plugin.h) share. */
#ifndef VFS_TYPES_H
#define VFS_TYPES_H

#include "vfs_platform.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both count the closing NUL. */
#define VFS_MAX_PATH_BYTES 4096
#define VFS_MAX_NAME_BYTES 32 /* of a device, an alias or an option */

#define VFS_NO_TIMEOUT UINT32_MAX

/* In an overlay, a file of this name hides the name without it in the layers below. */
#define VFS_MARKER_SUFFIX ".vfs-hide"
/* In an archive that is no patch, a file of this name makes the folder without it replace the
 * folders of the layers below, and not merge with them. */
#define VFS_REPLACE_SUFFIX ".vfs-replace"

typedef enum VfsStatus {
    VFS_OK = 0,
    VFS_ERROR_NOT_FOUND, /* the only failure that falls through to a lower mount */
    VFS_ERROR_EXISTS,
    VFS_ERROR_IS_FOLDER,
    VFS_ERROR_NOT_FOLDER,
    VFS_ERROR_NOT_EMPTY,
    VFS_ERROR_READ_ONLY,
    VFS_ERROR_DENIED,
    VFS_ERROR_BAD_PATH, /* malformed, or leading out of a root or a mount */
    VFS_ERROR_ARGUMENT,
    VFS_ERROR_CONFIG,
    VFS_ERROR_PLUGIN, /* a plugin or device is missing or misbehaves */
    VFS_ERROR_UNSUPPORTED,
    VFS_ERROR_FORMAT,  /* not the format that the device reads */
    VFS_ERROR_DAMAGED, /* the right format, but corrupt or cut short */
    VFS_ERROR_IO,
    VFS_ERROR_NO_SPACE,
    VFS_ERROR_NO_MEMORY,
    VFS_ERROR_LIMIT,
    VFS_ERROR_CANCELLED,
    VFS_ERROR_BUSY, /* another writer has the file */
    VFS_ERROR_KEY,  /* the key is missing or wrong */
    VFS_ERROR_TIMEOUT
} VfsStatus;

/* How a file is opened: one of the first four, and any flags that go with it. */
enum {
    VFS_READ = 1 << 0,
    /* Creates or replaces the file, and any missing folders above it. The new file appears whole,
     * and is on the drive, when closing it succeeds. Until then readers see the old one. */
    VFS_WRITE = 1 << 1,
    /* Writes after the end of a file, creating it if need be. Discarding takes that back. */
    VFS_APPEND = 1 << 2,
    /* Reads and writes anywhere in a file that exists. On a plain disk this happens in place, so a
     * crash or a discard leaves what was written over the old bytes: save with VFS_WRITE. */
    VFS_UPDATE = 1 << 3,

    /* With VFS_WRITE: fails with VFS_ERROR_EXISTS, at open or at close, rather than replace. */
    VFS_CREATE_ONLY = 1 << 8,
    /* With VFS_WRITE: only the user who owns the file may read it, where the source has owners. */
    VFS_PRIVATE = 1 << 9,
    /* Does not wait for the drive at close: for files that can be made again after a power cut. */
    VFS_NO_SYNC = 1 << 10,
    /* With VFS_WRITE: closing fails with VFS_ERROR_BUSY if another writer has made, changed or
     * removed the file since the open. Open with this first, then read the old file. */
    VFS_IF_UNCHANGED = 1 << 11,
    /* With VFS_READ, for a caller that reads to the end and keeps nothing if a read fails. Where
     * one checksum covers a whole file, as in a zip, the read that completes the file reports
     * damage. Without this flag the first partial read passes over all of the file to check it. */
    VFS_DEFER_CHECKS = 1 << 12
};

typedef enum VfsKind {
    VFS_KIND_FILE = 1,
    VFS_KIND_FOLDER,
    /* No file or folder: a marker that hides this name in the layers below, or a path that a watch
     * saw go. vfs_stat, vfs_list, vfs_walk and vfs_glob never give it. */
    VFS_KIND_DELETED,
    VFS_KIND_UNUSABLE /* such as a broken link; only plugins meet these, in listings */
} VfsKind;

typedef struct VfsStat {
    VfsKind kind;
    uint64_t size;       /* in bytes, as a read gives them; 0 for a folder */
    int64_t modified_ns; /* since 1970, or 0 where the device keeps no time */
    uint64_t version;    /* while this stays the same, so do the bytes, or a folder's names */
    uint64_t identity;   /* equal for two paths to one stored file, or 0 where unknown */
    bool is_behind_dot;  /* a link leads to it, by a name that starts with a dot; where known */
    uint64_t reserved[2];
} VfsStat;

typedef struct VfsEntry {
    const char *name;
    VfsKind kind;
    uint32_t rank;       /* among overlaid layers, of the one that supplies it: 0 is the top */
    const char *problem; /* why games are not shown it, worded to follow its name; or NULL */
    /* Of the first layer that hides this name in those below it, not counting a file or a marker
     * that supplies it; or 0 if there is none. */
    uint32_t cut_rank;
} VfsEntry;

/* Stands in `cut_rank` for the rank 0. */
#define VFS_CUT_AT_TOP UINT32_MAX

/* A folder's entries, sorted bytewise by name, each name once. */
typedef struct VfsListing {
    const VfsEntry *entries;
    size_t count;
    void *owner; /* private */
} VfsListing;

/* Tells one content from any other: a file's, or a whole archive's. Zeroes where there is none. */
typedef struct VfsContentId {
    uint8_t bytes[16];
} VfsContentId;

typedef struct VfsPlugin VfsPlugin;
typedef struct VfsFileDevice VfsFileDevice;
typedef VfsStatus VfsPluginEntry(VfsPlugin *plugin);

/* A table of functions that a device publishes. Its plugin stays loaded until it is released. */
typedef struct VfsExtension {
    const void *table;
    VfsPlugin *plugin;
} VfsExtension;

/* Receives one fact about an archive, such as ("codecs", "zstd"). */
typedef void VfsFactFunction(void *context, const char *label, const char *value);

#endif
