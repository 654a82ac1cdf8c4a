/* What libvfs gives a plugin: the table of the host. vfs_plugin.h includes this. */
#ifndef VFS_HOST_H
#define VFS_HOST_H

#include "vfs_device.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VfsLock VfsLock;
typedef struct VfsCondition VfsCondition;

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

/* The callee owns `source`, and gives it back with `release_layer`. `watch` is its table of
 * vfs_watch.h, and lasts as long. */
struct VfsWatchTable;
typedef VfsStatus VfsSourceFunction(void *context, VfsLayer *source, const char *folder,
                                    const struct VfsWatchTable *watch);

/* How many layers have come into a tree so far, and how many have left it. */
typedef struct VfsLayerCounts {
    uint64_t joined;
    uint64_t left;
    uint64_t sources_left; /* those of `left` that were no archives */
    uint64_t upsets; /* those of either that changed what other layers have, as a patch does */
} VfsLayerCounts;

/* For a filter that merges names, such as `nocase`. Over the tree, these look at one path in every
 * layer, even where a file or a marker further up the path hides it. Over any other layer they are
 * `stat` and `list`, with ranks and counts of 0.
 *
 * `since` is 0, or an earlier `joined`, which lets a call pass over the layers that had come by
 * then. It is of no use once `upsets` has risen. */
typedef struct VfsSurvey {
    /* While this and the counts stay the same, so does what `list` gives. */
    VfsStatus (*version)(VfsLayer *layer, const char *folder, uint64_t since, uint64_t *out);
    /* Passes over the layers that cannot be listed, and then sets `is_partial`. */
    VfsStatus (*list)(VfsLayer *layer, const char *folder, uint64_t since, VfsListing *out,
                      bool *is_partial);
    /* The kind and the ranks that a whole listing would give. Without `wants_cut` it ends at the
     * first layer that has the path. */
    VfsStatus (*find)(VfsLayer *layer, const char *path, uint64_t since, bool wants_cut,
                      VfsEntry *out);
    /* Gives each source in which the folder's names can change. VFS_ERROR_UNSUPPORTED if watching
     * those would not tell of every change. */
    VfsStatus (*sources)(VfsLayer *layer, const char *folder, uint64_t since,
                         VfsSourceFunction *found, void *context);
    void (*count)(VfsLayer *layer, VfsLayerCounts *out);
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
     * another replaces is NULL. They count as one version: a patch deletes from all below it, and
     * markers are plain files. */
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

#ifdef __cplusplus
}
#endif

#endif
