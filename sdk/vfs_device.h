/* What a plugin gives libvfs: a device, and the layers and handles that its slots work on.
 * vfs_plugin.h includes this. */
#ifndef VFS_DEVICE_H
#define VFS_DEVICE_H

#include "vfs_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rises whenever a struct here grows. A core loads plugins of its own version and older ones. */
#define VFS_ABI_VERSION 2

typedef struct VfsHost VfsHost;
typedef struct VfsLayer VfsLayer;
typedef struct VfsHandle VfsHandle;
typedef struct VfsListBuilder VfsListBuilder;
typedef struct VfsLineage VfsLineage;

/* One plugin as loaded by one Vfs. Keep state here, not in statics: a process may have several. */
struct VfsPlugin {
    uint32_t struct_size;
    uint32_t abi_version; /* set by VFS_PLUGIN */
    const VfsHost *host;
    void *context;                   /* the plugin's own */
    void (*stop)(VfsPlugin *plugin); /* optional; runs last, also when starting failed */
    const char *module;              /* the file that it was loaded from, for messages */
};

/* An archive that a patch was made from, and has to lie above. */
typedef struct VfsBase {
    VfsContentId id;
    const char *name; /* what it was called then, for messages */
    VfsLayer *layer;  /* set and held by the core, once the patch is mounted */
} VfsBase;

struct VfsLayer {
    uint32_t struct_size;
    const VfsHost *host;
    VfsPlugin *plugin;
    const char *name;     /* of the instance, for messages about its options */
    void *state;          /* `layer_bytes` of zeroes at first, or NULL if that is 0 */
    VfsLayer *below;      /* NULL for a source */
    VfsHandle *container; /* the file that an archive reads */
    /* For an archive, its container's name. For a source that has `claim`: the folder to use as
     * its root, "" to take whole locations as paths, or NULL to follow its options. */
    const char *location;
    /* A source sets this in `create` to receive paths as typed, with only `\` turned into `/`.
     * The filters above it then receive such paths too. */
    bool takes_host_paths;

    /* An archive may set the rest in `create`. */
    /* About how many files and folders, if listing gives every path that opens, in the only
     * spelling that does. The tree then remembers a small archive's names, and does not ask it for
     * others. */
    uint64_t listed_count;
    VfsContentId id;
    VfsBase *bases; /* lowest first; they last until `destroy` */
    size_t base_count;

    /* The core sets this before vfs_verify reads an archive's files, in the order of storage. */
    bool is_being_verified;
    /* Set before `create`, for a source with a `location`: links may lead out of that root. */
    bool follows_links;
    /* An archive may set this in `create`, and it lasts until `destroy`. See vfs_lineage.h. */
    const VfsLineage *lineage;
};

/* Goes with a mode in `host->open`, and reaches the device in `hints`. */
enum {
    /* The file is an archive's container. A source may close its descriptor while it is idle. */
    VFS_STAYS_OPEN = 1 << 16,
    /* With VFS_READ. The file never changes under its name, and the caller checks every byte itself
     * and pays for each. A remote source then fetches just what `read` and `expect` name. */
    VFS_EXACT_RANGES = 1 << 17
};

struct VfsHandle {
    uint32_t struct_size;
    uint32_t mode;
    uint32_t hints;
    const VfsHost *host;
    VfsLayer *layer;
    void *state;      /* `handle_bytes` of zeroes at first, or NULL if that is 0 */
    VfsHandle *below; /* if set, the core commits and closes it after this handle */
    /* `open` sets this if finding the size means reading the file, so that loading does not ask. */
    bool size_is_costly;
    /* A source's `open` sets this if each read may cost a round trip. In the layers above it, the
     * core then passes a read of several blocks to `expect` first. */
    bool is_remote;
    /* `open` sets this if a small read out of order may decode far more than 128 KiB, so that an
     * archive above it reads it once and keeps a copy. The core does that for every archive. */
    bool seek_is_costly;
    /* `open` sets this if several threads can read multiples of it at once, in any order, at no
     * loss. A filter with VFS_THREADING_FULL and no `size` has that of the file below. */
    size_t block_bytes;
    /* `open` sets this if it decrypts or encrypts, and the layers above inherit it. They must then
     * put no copy of the bytes on a drive. */
    bool is_decrypted;
    /* `open` sets this if the size is only a claim, and a large one. A load then takes memory as
     * the bytes turn up. */
    bool size_is_doubtful;
    /* The core sets this, at any time between reads, while the reader either checks the bytes
     * itself or reads to the end before it uses any. A read may then give bytes that have yet to
     * pass the device's own check, or that another program has written over the file since the
     * open. See `host->defer_checks`. */
    bool defers_checks;
    /* `open` sets this if it checks a signature or makes one, and the layers above inherit it. */
    bool is_signed;
    /* The core sets this if a write cannot go back over what is written, here or further down. */
    bool writes_in_order;
    /* The core sets this if a read gives just what the file below gives. */
    bool passes_reads_down;
    /* The core sets this in a container that it has read to the end, because seeking in it or
     * finding its size was costly. So the checks of all the filters below it have passed. */
    bool was_read_whole;
};

/* Where a device may stand in a list. A device with no role only publishes extensions. */
enum {
    VFS_ROLE_SOURCE = 1 << 0,  /* last: yields files */
    VFS_ROLE_FILTER = 1 << 1,  /* wraps each file below it */
    VFS_ROLE_ARCHIVE = 1 << 2, /* turns one file below it into a tree */
};

enum {
    /* `write` is only ever given the end of what it has written so far. */
    VFS_WRITES_IN_ORDER = 1 << 0,
    /* `open` takes VFS_APPEND and VFS_UPDATE, or declines one with VFS_ERROR_UNSUPPORTED. For any
     * other device that writes, the core provides them by copying the file into a new one. */
    VFS_EDITS_IN_PLACE = 1 << 1,
    /* A filter has the very paths that the layer below it has. */
    VFS_KEEPS_NAMES = 1 << 2,
    /* A filter takes names in any letter case, so a glob through it ignores ASCII case too. */
    VFS_IGNORES_CASE = 1 << 3,
    /* A file that is edited in place may be written and committed again after a commit. It then
     * stays open across vfs_flush, where another is closed and opened anew. */
    VFS_COMMITS_REPEATEDLY = 1 << 4,
    /* A filter gives the very bytes of the file below, although it has a `size` slot. The core then
     * passes `expect` and deferred checks down, and `block_bytes` up, as it does without one. */
    VFS_KEEPS_BYTES = 1 << 5,
    /* A source that claims every host path, as `disk` does. Any other source's claim beats its. */
    VFS_CLAIMS_LAST = 1 << 6,
    /* A filter's extension of vfs_watch.h is used, where otherwise only a source's is. */
    VFS_FORWARDS_CHANGES = 1 << 7
};

typedef enum VfsStatDetail {
    VFS_STAT_EXACT,
    VFS_STAT_STORED /* cheaper: `size` may be that of the stored bytes, before filters */
} VfsStatDetail;

typedef struct VfsExtent {
    uint64_t offset;
    uint64_t size;
} VfsExtent;

/* The `problem` of a listed folder that only gives second paths to files listed elsewhere. It opens
 * and is packed, but the tree's listings leave it out. */
#define VFS_SECOND_PATH "is a second path"

/* Anything but VFS_OK ends the calls, and becomes the result. */
typedef VfsStatus VfsPathFunction(void *context, const char *path);

/* How much may run at once. The core locks for the rest. */
typedef enum VfsThreading {
    VFS_THREADING_NONE,     /* one call at a time on a layer and all its handles */
    VFS_THREADING_PER_FILE, /* any calls on a layer, one at a time on each handle */
    VFS_THREADING_FULL      /* also several reads on one handle */
} VfsThreading;

/* How sure a device is that a location or a file is for it. The surest device gets it. */
typedef enum VfsMatch {
    VFS_MATCH_NONE,
    VFS_MATCH_GUESS,
    VFS_MATCH_TRAILER, /* a signature away from the start */
    VFS_MATCH_CERTAIN  /* a signature at the start, however damaged the rest may be */
} VfsMatch;

typedef enum VfsOptionType {
    VFS_OPTION_TEXT,
    VFS_OPTION_HOST_PATH, /* reaches the device absolute */
    VFS_OPTION_SIZE,      /* a whole number with an optional K, M or G (powers of 1,024) */
    /* Text and a host path as above, for a key or a password, which a server must keep back. */
    VFS_OPTION_SECRET,
    VFS_OPTION_SECRET_FILE,
    /* The core checks these three, and `host->option_number` gives their values. The summary of a
     * choice or a range starts with what it accepts, up to a colon. */
    VFS_OPTION_BOOLEAN, /* 1 for yes, true, on or 1, and 0 for no, false, off or 0 */
    VFS_OPTION_CHOICE,  /* "fast|small: how to pack" gives 0 or 1, whatever the letter case */
    VFS_OPTION_RANGE    /* "-5..22: the level" or "4K..: the size"; the bounds are included */
} VfsOptionType;

/* It never grows: plugins and programs step through arrays of it. */
typedef struct VfsOption {
    const char *name;
    VfsOptionType type;
    const char *fallback; /* the value when none is set, or NULL */
    const char *summary;
} VfsOption;

typedef struct VfsExtensionOffer {
    const char *name;
    uint32_t version; /* serves callers that ask for this version or an older one */
    const void *table;
} VfsExtensionOffer;

/* A source or an archive needs `open`, `size` and `read`. Every other slot is optional, and for a
 * filter all are: the core passes a call with no slot to the layer below. One exception keeps
 * untransformed bytes out of storage: a filter that has `read` but no `write` is read-only.
 *
 * A slot fails by returning `vfs_fail(...)`, or a bare status where that says it all. */
struct VfsFileDevice {
    uint32_t struct_size; /* sizeof(VfsFileDevice) */
    const char *name;     /* lower-case letters, digits, `_` and `-` */
    const char *summary;
    uint32_t roles;
    uint32_t flags;
    VfsThreading threading;
    /* The sizes of `state`. It never moves, and is aligned as malloc's memory is: for max_align_t.
     * For a type that needs more, such as a vector of 32 bytes, ask for more and round up. */
    size_t layer_bytes;
    size_t handle_bytes;
    /* Both end with a NULL name. An archive that declares an `archives` option can be used in a
     * plain device list: the core opens the files that it matches and overlays them. */
    const VfsOption *options;
    const VfsExtensionOffer *extensions;

    /* The core names an archive's container in a failure of this slot and of `describe`. */
    VfsStatus (*create)(VfsLayer *layer);
    void (*destroy)(VfsLayer *layer); /* also after a failed `create` */

    /* `file->mode` says how. A filter that has this slot opens `file->below` itself. */
    VfsStatus (*open)(VfsHandle *file, const char *path);
    VfsStatus (*size)(VfsHandle *file, uint64_t *out);
    /* May give fewer bytes than asked for. Giving none means the end of the file. */
    VfsStatus (*read)(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
    /* These bytes will be read soon, roughly in order. It must not wait for them, and may run
     * beside any other call. A filter with a `size` slot translates this or else loses it. */
    void (*expect)(VfsHandle *file, uint64_t offset, uint64_t size);
    /* Gives the whole of a file that is read and not empty, in place, until it is closed; or
     * declines with VFS_ERROR_UNSUPPORTED. A filter that has `read` but not this slot declines. */
    VfsStatus (*map)(VfsHandle *file, const void **out);
    /* Writes everything or fails. In a source, a write past the end leaves a gap of zeroes; a
     * filter is given those zeroes to write. */
    VfsStatus (*write)(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
    /* Puts what is written so far on the drive. Only for a file that is edited in place. */
    VfsStatus (*sync)(VfsHandle *file);
    /* Makes a written file appear. Never called after a failed write. A source checks
     * VFS_CREATE_ONLY and VFS_IF_UNCHANGED here, since the core cannot. */
    VfsStatus (*commit)(VfsHandle *file);
    /* Frees the handle's state and drops what was not committed. Also after a failed `open`. */
    void (*close)(VfsHandle *file);

    /* `out` starts as zeroes. Without this slot, a device that has `size` is asked through it.
     * A deletion marker is VFS_KIND_DELETED here and in `list`, and "not found" to `open`. */
    VfsStatus (*stat)(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out);
    /* Calls `host->list_add` for each entry, in any order. */
    VfsStatus (*list)(VfsLayer *layer, const char *path, VfsListBuilder *out);
    /* Makes the folders above it too. A folder that is already there is no failure. */
    VfsStatus (*make_folder)(VfsLayer *layer, const char *path);
    /* Removes a file or an empty folder. */
    VfsStatus (*remove)(VfsLayer *layer, const char *path);
    /* Moves a file or a folder, making the folders above `to`. Only a file replaces a file. */
    VfsStatus (*rename)(VfsLayer *layer, const char *from, const char *to);

    /* Filters that change names: gives each path below that `path` stands for, hidden or not. */
    VfsStatus (*translate)(VfsLayer *layer, const char *path, VfsPathFunction *found,
                           void *context);

    /* Sources: is this mount source, a host path or a URL, mine? Any thread; no I/O. It is also
     * asked about each match of a pattern, and about a file on the way to a host path, so a source
     * that claims "save.box" serves "save.box/slot1" too, with "save.box" as its root. */
    VfsMatch (*claim)(const char *location);
    /* Archives, filters: is this file mine? `head` holds its first 512 bytes, or all of a shorter
     * file. */
    VfsMatch (*probe)(VfsHandle *container, const uint8_t *head, size_t head_bytes);
    /* The same where that takes real reading, such as a hunt for a trailer. Asked only if no
     * device's `probe` is certain. A failure ends the mount, or a less sure device would get it. */
    VfsStatus (*search)(VfsHandle *container, VfsMatch *out);
    /* Archives: about which bytes of the container reading this file needs, so that a batch can be
     * sorted and merged. VFS_ERROR_NOT_FOUND if that is not known. */
    VfsStatus (*locate)(VfsLayer *layer, const char *path, VfsExtent *out);
    /* Archives: says what a file holds and needs, even if it cannot be mounted here. */
    VfsStatus (*describe)(VfsHandle *container, VfsFactFunction *fact, void *context);
    /* Archives: checks what reading every file would not. The files of a patch, and of an archive
     * that cannot be listed, are not read. */
    VfsStatus (*verify)(VfsLayer *layer);

    /* ---- From interface version 2 ---- */

    /* Filters that vouch for files: fails if the layer's options demand that what a mount chooses
     * by content comes through this device. Asked, without `create`, when something did not. */
    VfsStatus (*allow_bypass)(const VfsLayer *layer);
};

#ifdef __cplusplus
}
#endif

#endif
