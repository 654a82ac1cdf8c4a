/* All that a device needs. A plugin includes this header and links to nothing of libvfs.
 *
 *   device   a VfsFileDevice: a table of functions under a name
 *   layer    one use of a device in a stack, with its own state and the layer below it
 *   handle   one open file in one layer, with its own state and the handle below it
 *
 * Paths reach a device normalised: relative, separated by single `/`, free of `.` and `..`, and
 * empty for the root. Strings that a slot receives last until it returns.
 *
 * The manual has a section for each name here. It starts at plugins/README.md, in the folder that
 * `pkg-config --variable=docdir vfs-sdk` prints. */
#ifndef VFS_PLUGIN_H
#define VFS_PLUGIN_H

#include "vfs_bytes.h"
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
typedef struct VfsLock VfsLock;
typedef struct VfsCondition VfsCondition;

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

/* Does job `index`. Jobs that run at the same time have different `worker` numbers. */
typedef VfsStatus VfsJobFunction(void *context, size_t index, unsigned worker);

/* Work for another thread. It must not move between its start and its finish or cancellation. */
typedef struct VfsTask {
    VfsStatus (*run)(void *context);
    void *context;
    struct VfsTaskCore { /* private; zeroes before the first start */
        struct VfsWork {
            struct VfsWork *previous;
            struct VfsWork *next;
            void (*run)(struct VfsWork *work);
            unsigned line;
            bool is_queued;
        } work;
        const VfsHost *host;
        char *message;
        VfsStatus status;
        int stage;
        bool is_awaited;
        void *reserved[2];
    } core;
} VfsTask;

/* The `problem` of a listed folder that only gives second paths to files listed elsewhere. It opens
 * and is packed, but the tree's listings leave it out. */
#define VFS_SECOND_PATH "is a second path"

/* The callee owns `source`, and gives it back with `release_layer`. `watch` is its table of
 * vfs_watch.h, and lasts as long. */
struct VfsWatchTable;
typedef VfsStatus VfsSourceFunction(void *context, VfsLayer *source, const char *folder,
                                    const struct VfsWatchTable *watch);

/* For a filter that merges names, such as `nocase`. Over the tree, these look at one path in every
 * layer, even where a file or a marker further up the path hides it. Over any other layer they are
 * `stat` and `list`, with ranks of 0. */
typedef struct VfsSurvey {
    /* While this stays the same, so does what `list` gives. */
    VfsStatus (*version)(VfsLayer *layer, const char *folder, uint64_t *out);
    /* Passes over the layers that cannot be listed, and then sets `is_partial`. */
    VfsStatus (*list)(VfsLayer *layer, const char *folder, VfsListing *out, bool *is_partial);
    /* The kind and the ranks that a whole listing would give. */
    VfsStatus (*find)(VfsLayer *layer, const char *path, VfsEntry *out);
    /* Gives each source in which the folder's names can change, for as long as `mounts` gives the
     * same number. VFS_ERROR_UNSUPPORTED if watching those would not tell of every change. */
    VfsStatus (*sources)(VfsLayer *layer, const char *folder, VfsSourceFunction *found,
                         void *context);
    uint64_t (*mounts)(VfsLayer *layer);
} VfsSurvey;

/* What the core does for plugins. Any thread may call these. */
struct VfsHost {
    uint32_t struct_size;
    uint32_t abi_version;

    /* Only from the plugin's start function. The table is copied, but not what it points to. */
    VfsStatus (*add_device)(VfsPlugin *plugin, const VfsFileDevice *device);
    /* A declared option's value, which lasts as long as the layer; NULL or 0 if it has none. */
    const char *(*option)(const VfsLayer *layer, const char *name);
    uint64_t (*option_size)(const VfsLayer *layer, const char *name);
    /* Loads an optional plugin if it has to. `device` is never used as a path. */
    VfsStatus (*find_extension)(const VfsHost *host, const char *device, const char *name,
                                uint32_t version, VfsExtension *out);
    void (*release_extension)(VfsExtension *extension);

    /* Use vfs_fail and vfs_explain. */
    void (*fail)(VfsStatus status, const char *format, ...) VFS_PRINTF(2, 3);
    void (*explain)(VfsStatus status, const char *format, ...) VFS_PRINTF(2, 3);

    /* The message of the failure that is being passed on. */
    const char *(*error_text)(VfsStatus status);
    /* Passes a line to the game's log function, if it has set one. */
    void (*log)(const VfsHost *host, const char *line);

    /* The game's allocator, with the contracts of realloc and free. */
    void *(*reallocate)(const VfsHost *host, void *memory, size_t size);
    void (*release)(const VfsHost *host, void *memory);
    /* Returns `items`, moved if need be, with room for `needed`; or NULL, leaving it as it was. */
    void *(*reserve)(const VfsHost *host, void *items, size_t *capacity, size_t needed,
                     size_t item_bytes);

    /* Calls on another layer. `read` is short only at the end, and never "not found". `commit`
     * covers the handles below, once. `close` takes NULL, and discards what was not committed. */
    VfsStatus (*open)(VfsLayer *layer, const char *path, uint32_t mode, VfsHandle **out);
    VfsStatus (*size)(VfsHandle *file, uint64_t *out);
    VfsStatus (*read)(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
    VfsStatus (*write)(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
    void (*expect)(VfsHandle *file, uint64_t offset, uint64_t size);
    VfsStatus (*map)(VfsHandle *file, const void **out);
    VfsStatus (*sync)(VfsHandle *file);
    VfsStatus (*commit)(VfsHandle *file);
    void (*close)(VfsHandle *file);
    VfsStatus (*stat)(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out);
    VfsStatus (*make_folder)(VfsLayer *layer, const char *path);
    VfsStatus (*remove)(VfsLayer *layer, const char *path);
    VfsStatus (*rename)(VfsLayer *layer, const char *from, const char *to);
    VfsStatus (*list)(VfsLayer *layer, const char *path, VfsListing *out);
    void (*free_listing)(VfsListing *listing);
    VfsStatus (*list_into)(VfsLayer *layer, const char *path, VfsListBuilder *out);
    /* `problem` says why an entry is VFS_KIND_UNUSABLE. A file or folder that has one, such as a
     * link in an archive, opens and is packed, but is left out of a game's listings. Both are
     * copied. */
    VfsStatus (*list_add)(VfsListBuilder *list, const char *name, size_t name_bytes, VfsKind kind,
                          const char *problem);

    /* The tree that mounting `source` would add, outside any mount. NULL `devices` probes. */
    VfsStatus (*open_tree)(const VfsHost *host, const char *devices, const char *source,
                           VfsLayer **out);
    /* The same for several, each above those before it, and patches above their bases. Fills in
     * `archives` with each one's own layer, lowest first; these last as long as `*out`. One that
     * another replaces is NULL. */
    VfsStatus (*open_overlay)(const VfsHost *host, const char *devices, const char *const *sources,
                              size_t count, VfsLayer **archives, VfsLayer **out);
    /* A stack in which `location`, a host path or a URL, is a path. NULL `devices` probes. */
    VfsStatus (*open_location)(const VfsHost *host, const char *devices, const char *location,
                               VfsLayer **out);
    /* The stack that the game's own calls use for a device list or an alias. NULL is "default". */
    VfsStatus (*open_stack)(const VfsHost *host, const char *devices, VfsLayer **out);
    void (*release_layer)(VfsLayer *layer); /* one from the four above, or NULL */

    VfsLock *(*create_lock)(const VfsHost *host); /* NULL when out of memory */
    void (*destroy_lock)(const VfsHost *host, VfsLock *lock);
    void (*lock)(VfsLock *lock);
    void (*unlock)(VfsLock *lock);

    /* Runs jobs 0 to `count` - 1, started in that order, on up to `workers` threads including this
     * one, and waits. After a failure no more start; the lowest failed job's error is returned. */
    VfsStatus (*run_jobs)(const VfsHost *host, unsigned workers, size_t count, VfsJobFunction *job,
                          void *context);
    void (*start_task)(const VfsHost *host, VfsTask *task);
    /* Waits for the task and gives its result; runs it here if no worker has begun it. */
    VfsStatus (*finish_task)(const VfsHost *host, VfsTask *task);
    /* Drops the task, waiting if it is running. Does nothing to one that is not started. */
    void (*cancel_task)(const VfsHost *host, VfsTask *task);
    unsigned (*processor_count)(void);
    /* Whether the request that this thread works on was cancelled. A slot that waits long asks now
     * and then, and returns VFS_ERROR_CANCELLED. */
    bool (*is_cancelled)(void);

    /* Gives a path in the form that devices receive: itself, or a copy in `scratch`, which holds
     * VFS_MAX_PATH_BYTES. */
    VfsStatus (*normalise)(const char *path, char *scratch, const char **out);
    /* Matches a whole path. `*`, `?` and `[a-z]` stay within a name; `**` spans folders. */
    bool (*matches)(const char *pattern, const char *path);
    bool (*is_utf8)(const char *text, size_t bytes);

    /* ---- From interface version 2 ---- */

    /* Sets `defers_checks` in a file that the caller opened, or in its container, and in those
     * below it down to the first device that has a `size` slot and no VFS_KEEPS_BYTES. No read of
     * it may be under way. Leave it set only if your checks would also notice bytes of another
     * sound file. */
    void (*defer_checks)(VfsHandle *file, bool defers);
    const VfsSurvey *survey;
    /* For a host path that a game has handed to an extension. Gives itself, or a copy in `scratch`
     * if it starts with ${user_data} or its like. Refuses another program's variable, as $HOME. */
    VfsStatus (*expand_host_path)(const char *typed, char *scratch, const char **out);
    /* Gives the host path of each file that holds a secret of the configuration, be it vfs.conf. */
    VfsStatus (*each_secret_file)(const VfsHost *host, VfsPathFunction *found, void *context);

    VfsCondition *(*create_condition)(const VfsHost *host); /* NULL when out of memory */
    void (*destroy_condition)(const VfsHost *host, VfsCondition *condition);
    /* Gives up `lock` while it waits. It may return early, so test what you wait for in a loop. */
    void (*wait)(VfsCondition *condition, VfsLock *lock, uint32_t timeout_ms);
    void (*wake_all)(VfsCondition *condition);
    /* A clock for intervals: from any start, and never going back. */
    uint64_t (*now_ns)(void);
    /* The value of a boolean, a choice or a range; 0 if it has none. `option_size` gives the same
     * for a range with no negative numbers. */
    int64_t (*option_number)(const VfsLayer *layer, const char *name);

    /* The archive's own layer at `source`, even a patch, which then has no bases to read from. Give
     * it back with `release_layer`. NULL `devices` probes. With `checks_trust` it is refused where
     * a mount would refuse it as unsigned. */
    VfsStatus (*open_archive)(const VfsHost *host, const char *devices, const char *source,
                              bool checks_trust, VfsLayer **out);
    /* What vfs_verify does. */
    VfsStatus (*verify)(const VfsHost *host, const char *devices, const char *source);
    /* Runs long work on a thread of its own, and keeps the plugin loaded meanwhile. vfs_destroy
     * first makes `is_cancelled` true there, and waits for `run` to return. */
    VfsStatus (*start_background)(VfsPlugin *plugin, void (*run)(void *context), void *context);
    /* Gives each location that `source` names or matches, in the order that a mount has. */
    VfsStatus (*each_match)(const VfsHost *host, const char *source, VfsPathFunction *found,
                            void *context);

    /* Finds an extension in whichever device offers it. It asks the loaded devices, then loads the
     * optional plugin `usual`, which may be NULL, and then the others until one has it. Without an
     * offer it fails as `find_extension` does for `usual`, or else with VFS_ERROR_UNSUPPORTED. */
    VfsStatus (*find_offer)(const VfsHost *host, const char *usual, const char *name,
                            uint32_t version, VfsExtension *out);
    /* Watches the stacks that a device has opened. See vfs_watch.h. */
    const struct VfsWatchTable *stack_watch;
};

/* Records why this thread's call fails, and is worth `status`, which it evaluates twice. The core
 * puts the device list and the path in front. */
#define vfs_fail(host, status, ...) (((host)->fail)((status), __VA_ARGS__), (VfsStatus)(status))

/* Puts "context: " in front of the message of a failure that is being passed on. It too evaluates
 * `status` twice. */
#define vfs_explain(host, status, ...) ((host)->explain((status), __VA_ARGS__), (status))

static inline void *vfs_allocate(const VfsHost *host, size_t size)
{
    return host->reallocate(host, NULL, size);
}

static inline void *vfs_allocate_zeroed(const VfsHost *host, uint64_t count, size_t item_bytes)
{
    if (count > SIZE_MAX / item_bytes)
        return NULL;
    void *memory = vfs_allocate(host, (size_t)count * item_bytes);
    return memory ? memset(memory, 0, (size_t)count * item_bytes) : NULL;
}

/* Copies a caller's struct, which may be older or newer than ours, over zeroes. A size of 0 is
 * taken for ours, so once a struct has grown, pass the size of its first layout in its place. */
static inline void vfs_copy_sized(void *ours, size_t our_bytes, const void *theirs,
                                  size_t their_bytes)
{
    memset(ours, 0, our_bytes);
    memcpy(ours, theirs, their_bytes && their_bytes < our_bytes ? their_bytes : our_bytes);
}

/* For a library or a field that takes a plain pointer to what it will not change. */
static inline void *vfs_unconst(const void *pointer)
{
    void *plain;
    memcpy(&plain, &pointer, sizeof plain);
    return plain;
}

/* Whether a failure says nothing of the path, only that no answer could be had just now. */
static inline bool vfs_is_trouble(VfsStatus status)
{
    return status == VFS_ERROR_IO || status == VFS_ERROR_NO_MEMORY || status == VFS_ERROR_TIMEOUT;
}

/* How many of `size` bytes at `offset` lie within `total_bytes`. */
static inline size_t vfs_part_size(uint64_t total_bytes, uint64_t offset, size_t size)
{
    if (offset >= total_bytes)
        return 0;
    return size < total_bytes - offset ? size : (size_t)(total_bytes - offset);
}

/* Opens the file below a filter's handle, in the same mode. */
static inline VfsStatus vfs_open_below(VfsHandle *file, const char *path)
{
    return file->host->open(file->layer->below, path, file->mode | file->hints, &file->below);
}

/* Reads all of these bytes of a container, or fails. */
static inline VfsStatus vfs_read_exactly(VfsHandle *file, uint64_t offset, void *buffer,
                                         size_t size)
{
    size_t got = 0;
    VfsStatus status = file->host->read(file, offset, buffer, size, &got);
    if (status == VFS_OK && got < size)
        return vfs_fail(file->host, VFS_ERROR_DAMAGED, "the file is truncated");
    return status;
}

/* For an archive's `map`: these bytes of its container. */
static inline VfsStatus vfs_map_part(VfsHandle *container, uint64_t offset, uint64_t size,
                                     const void **out)
{
    uint64_t total_bytes = 0;
    VfsStatus status = container->host->size(container, &total_bytes);
    if (status == VFS_OK && (offset > total_bytes || size > total_bytes - offset))
        return vfs_fail(container->host, VFS_ERROR_DAMAGED, "the archive is truncated");
    if (status == VFS_OK && (status = container->host->map(container, out)) == VFS_OK)
        *out = (const char *)*out + offset;
    return status;
}

#ifdef __cplusplus
}
#define VFS_C_LINKAGE extern "C"
#else
#define VFS_C_LINKAGE
#endif

/* With VFS_STATIC_PLUGIN defined, the entry is `vfs_plugin_NAME`, for a program to link in. */
#ifdef VFS_STATIC_PLUGIN
#define VFS_PLUGIN_ENTRY(name) VFS_C_LINKAGE VfsStatus vfs_plugin_##name(VfsPlugin *plugin)
#else
#define VFS_PLUGIN_ENTRY(name)                                                                     \
    VFS_C_LINKAGE VFS_EXPORT VfsStatus vfs_plugin_entry(VfsPlugin *plugin)
#endif

/* Defines a plugin's one exported symbol. `start` is a VfsPluginEntry that adds its devices. */
#define VFS_PLUGIN(name, start)                                                                    \
    VFS_PLUGIN_ENTRY(name);                                                                        \
    VFS_PLUGIN_ENTRY(name)                                                                         \
    {                                                                                              \
        plugin->abi_version = VFS_ABI_VERSION;                                                     \
        return plugin->host->abi_version < VFS_ABI_VERSION ? VFS_ERROR_PLUGIN : (start)(plugin);   \
    }

#endif
