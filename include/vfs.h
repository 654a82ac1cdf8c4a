/* libvfs: a virtual file system for games.
 *
 * Every call that can fail returns a VfsStatus and leaves a sentence in vfs_last_error(). Any
 * thread may call anything on a Vfs, and two Vfs objects share nothing.
 *
 * `devices` is a device list such as "memory:pak:disk", or an alias; NULL means "default".
 * Paths are UTF-8, with `/` or `\`, and their case is exact.
 * A host path may start with "${user_data}", "${user_cache}" or "${user_config}".
 * In an options struct zero is the default. Set `struct_size` to the struct's sizeof. */
#ifndef VFS_H
#define VFS_H

#include "vfs_types.h"

#include <stdio.h> /* SEEK_SET, SEEK_CUR, SEEK_END */

#ifdef __cplusplus
extern "C" {
#endif

/* A program that links the library statically defines this as nothing. */
#ifndef VFS_API
#define VFS_API VFS_IMPORT
#endif

typedef struct Vfs Vfs;
typedef struct VfsFile VfsFile;
typedef struct VfsMount VfsMount;
typedef struct VfsWatch VfsWatch;

/* ---- Starting and stopping ---- */

/* Both have the contracts of realloc and free, alignment included. They never get a size of 0, and
 * run on any thread. */
typedef struct VfsAllocator {
    void *(*reallocate)(void *context, void *memory, size_t size);
    void (*release)(void *context, void *memory);
    void *context;
} VfsAllocator;

/* A plugin that is part of the program: see VFS_PLUGIN in vfs_plugin.h. */
typedef struct VfsLinkedPlugin {
    const char *name;
    VfsPluginEntry *entry;
} VfsLinkedPlugin;

/* A key of vfs.conf, with its includes merged and its variables expanded. It may be a secret. */
typedef struct VfsSetting {
    const char *section; /* such as "device" */
    const char *name;    /* of the section, or "" */
    const char *key;
    const char *value;
    const char *file;
    int line;
} VfsSetting;

typedef struct VfsCreateOptions {
    size_t struct_size;
    const char *config_path;
    VfsAllocator allocator;         /* for the core and plugins, but not the libraries they use */
    const VfsLinkedPlugin *plugins; /* started before vfs.conf is read; ends with a NULL name */
    /* Taken in place of the file's content. Its paths start in the folder of `config_path`, which
     * need not exist, or else in the current one. */
    const char *config_text;
    /* Optional, and needs `struct_size`. Is given each setting in force, section by section. */
    void (*on_setting)(void *context, const VfsSetting *setting);
    void *setting_context;
} VfsCreateOptions;

/* Reads `config_path` and loads the plugins that it requires. NULL is the vfs.conf beside the
 * library, or else the installed one. Stacks and the file's mounts are opened at their first use,
 * so options can still be set; vfs_check opens them all now. */
VFS_API VfsStatus vfs_create(const char *config_path, Vfs **out);
VFS_API VfsStatus vfs_create_with(const VfsCreateOptions *options, Vfs **out);

/* Destroys its queues, and closes every watch and file still open, discarding those being written.
 * No other call on `vfs` may be running. Blobs and listings stay valid. Takes NULL. */
VFS_API void vfs_destroy(Vfs *vfs);

/* This thread's last failure: what failed, where and why. Never NULL. It is one line of UTF-8,
 * safe for a terminal: control characters are escaped, as vfs_escape in vfs_text.h does. */
VFS_API const char *vfs_last_error(void);

/* Cuts the user, password and query out of each URL in `text`, in place. The library's own messages
 * have had this. */
VFS_API void vfs_hide_url_secrets(char *text);

VFS_API const char *vfs_version(void);

/* Receives a line from a device such as `trace`, escaped likewise, on any thread. It must not call
 * the library. */
typedef void VfsLogFunction(void *context, const char *line);
VFS_API void vfs_set_log(Vfs *vfs, VfsLogFunction *log, void *context);

/* Host paths with `/` between their names. `out` holds VFS_MAX_PATH_BYTES, and is empty after a
 * failure. The user's folder is what "${user_data}" means: make one of your own in it. */
VFS_API VfsStatus vfs_user_folder(char *out);
VFS_API VfsStatus vfs_program_folder(char *out); /* has the program's file, with links followed */

/* ---- Files ---- */

/* `mode` is VFS_READ, VFS_WRITE, VFS_APPEND or VFS_UPDATE, with flags. The file keeps the stack
 * that it was opened through. Calls that use its cursor must not overlap. */
VFS_API VfsStatus vfs_open(Vfs *vfs, const char *devices, const char *path, unsigned mode,
                           VfsFile **out);

/* Reads up to `size` bytes at the cursor. `*got` is short only at the end of the file; with `got`
 * NULL, a short read is a failure. After a failure the cursor has not moved and `buffer` holds
 * nothing usable. */
VFS_API VfsStatus vfs_read(VfsFile *file, void *buffer, size_t size, size_t *got);

/* The same at `offset`, leaving the cursor alone. Any number of threads may call it at once. */
VFS_API VfsStatus vfs_read_at(VfsFile *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got);

/* Writes all of `buffer` at the cursor. After a failure every later write fails too, and
 * vfs_close discards the file and returns that error. */
VFS_API VfsStatus vfs_write(VfsFile *file, const void *buffer, size_t size);

/* `whence` is SEEK_SET, SEEK_CUR or SEEK_END. Past the end, reads give nothing, and a write leaves
 * a gap of zeroes. Writing over what is already written needs VFS_UPDATE, or else VFS_WRITE and a
 * stack that neither compresses nor encrypts. */
VFS_API VfsStatus vfs_seek(VfsFile *file, int64_t offset, int whence);
VFS_API uint64_t vfs_tell(const VfsFile *file);
VFS_API VfsStatus vfs_size(VfsFile *file, uint64_t *out);

/* Gives the whole file in place, with no copy, until it is closed. That works for a loose file, one
 * in memory, and an archive's entry that is stored as it is, which is checked first. Anything else
 * is VFS_ERROR_UNSUPPORTED: read it. As with mmap, it shows what another program writes into
 * the file on the drive meanwhile, and the program gets a signal if that is cut short. */
VFS_API VfsStatus vfs_map(VfsFile *file, const void **data, size_t *size);

/* Commits what is written so far, so that it outlives the process, and keeps the file open. A
 * crash, a failure or a discard then goes back to this point. Does nothing to a file that is only
 * read. */
VFS_API VfsStatus vfs_flush(VfsFile *file);

/* Commits a written file, so check the result. Frees `file` either way. Takes NULL. */
VFS_API VfsStatus vfs_close(VfsFile *file);

/* Closes without committing. The file is as it was at the open or the last flush, except after a
 * VFS_UPDATE on a plain disk: that gets its old size back, but keeps what was written over its old
 * bytes. Folders that the open made stay. Takes NULL. */
VFS_API void vfs_discard(VfsFile *file);

/* ---- Whole files and folders ---- */

typedef struct VfsBlob {
    void *data; /* aligned as the allocator aligns, with a NUL after the end */
    size_t size;
    void *owner; /* private */
} VfsBlob;

/* Reads a file of up to 4 GiB into memory. After a failure `out` is empty, and safe to free. */
VFS_API VfsStatus vfs_load(Vfs *vfs, const char *devices, const char *path, VfsBlob *out);
VFS_API void vfs_blob_free(VfsBlob *blob);

/* Opens with VFS_WRITE, writes and closes. */
VFS_API VfsStatus vfs_save(Vfs *vfs, const char *devices, const char *path, const void *data,
                           size_t size);

VFS_API VfsStatus vfs_stat(Vfs *vfs, const char *devices, const char *path, VfsStat *out);

typedef struct VfsPosition {
    uint64_t archive; /* tells apart the archives that are open now; never 0 */
    uint64_t offset;
} VfsPosition;

/* For qsort: negative if `left` is stored first, positive if `right` is. */
static inline int vfs_compare_positions(VfsPosition left, VfsPosition right)
{
    if (left.archive != right.archive)
        return left.archive < right.archive ? -1 : 1;
    return (left.offset > right.offset) - (left.offset < right.offset);
}

/* About where a file is stored, to sort by when there is too much to load as one batch.
 * VFS_ERROR_NOT_FOUND, and zeroes, where that is not known, as for a loose file. */
VFS_API VfsStatus vfs_locate(Vfs *vfs, const char *devices, const char *path, VfsPosition *out);

/* The files and folders in a folder; "" is the root. After a failure `out` is empty. */
VFS_API VfsStatus vfs_list(Vfs *vfs, const char *devices, const char *path, VfsListing *out);
VFS_API void vfs_listing_free(VfsListing *listing);

/* Anything but VFS_OK ends the walk and becomes its result. It may call into the library. */
typedef VfsStatus VfsWalkFunction(void *context, const char *path, VfsKind kind);

/* Visits all that is under a folder, in name order, each folder before its contents.
 * What is neither, such as a broken link, is skipped with a line to the log. */
VFS_API VfsStatus vfs_walk(Vfs *vfs, const char *devices, const char *path, VfsWalkFunction *visit,
                           void *context);

/* The files and folders that a pattern matches, with whole paths as their names. `*`, `?` and
 * `[a-z]` stay within a name, and `**` spans folders. No match is no failure. */
VFS_API VfsStatus vfs_glob(Vfs *vfs, const char *devices, const char *pattern, VfsListing *out);

/* Makes the folders above it too. A folder that is already there is no failure. */
VFS_API VfsStatus vfs_make_folder(Vfs *vfs, const char *devices, const char *path);

/* Removes a file or an empty folder. */
VFS_API VfsStatus vfs_remove(Vfs *vfs, const char *devices, const char *path);

/* Moves a file or a folder, and makes the folders above `to`. A file there is replaced atomically;
 * a folder is never replaced. */
VFS_API VfsStatus vfs_rename(Vfs *vfs, const char *devices, const char *from, const char *to);

/* ---- The tree ---- */

typedef struct VfsMountOptions {
    size_t struct_size;
    const char *devices; /* how to read the source; NULL chooses by its content */
    const char *at;      /* the folder of the tree that it appears in; NULL is the root */
    int priority;        /* the highest wins, and among equals the later mount */
    bool writable;       /* a missing folder is then made at the first write */
    const char *only;    /* "maps, sounds/level1": it supplies, hides and takes nothing else */

    /* The rest count only if `struct_size` is set. */
    /* Takes archives with no signature, and folders, although "signed" has a public key. */
    bool allows_unsigned;
    /* The patches that match beside their base are add-ons, not versions of which one is newest. */
    bool has_independent_patches;
    /* The folder of the source to mount. "auto" steps into a lone top folder. */
    const char *from;
    const char *except; /* "*.bak, old-*": matches of the source's pattern to leave out */
    bool is_optional;   /* a source or a match that is missing or cannot be opened is skipped */
    bool follows_links; /* links may lead out of a mounted folder; only for trusted data */
    bool ignores_case;  /* paths in it match in any case, also for `only`; needs "nocase" */
} VfsMountOptions;

/* Adds a folder, an archive, or all that a pattern matches, to the device "tree". A missing source
 * or a pattern with no match is VFS_ERROR_NOT_FOUND. "tree://maps/e1.vfs" is an archive in
 * the mounts made so far. A match that is no archive by its content or its name is skipped: see
 * vfs_each_skipped. `options` and `out` may be NULL. */
VFS_API VfsStatus vfs_mount(Vfs *vfs, const char *source, const VfsMountOptions *options,
                            VfsMount **out);

typedef struct VfsMemoryArchive {
    size_t struct_size;
    const char *name; /* for messages */
    const void *data; /* not copied, and must not change */
    size_t size;
    /* Optional. Called, on any thread, once the archive is unmounted and its last file is closed.
     * Not called if mounting fails. */
    void (*release)(void *context);
    void *context;
} VfsMemoryArchive;

/* The same for an archive in memory. `options->devices` names no source, as in "pak:crypto". */
VFS_API VfsStatus vfs_mount_memory(Vfs *vfs, const VfsMemoryArchive *archive,
                                   const VfsMountOptions *options, VfsMount **out);

typedef struct VfsDescriptorArchive {
    size_t struct_size;
    const char *name;    /* for messages */
    intptr_t descriptor; /* of a file that is open for reading; on Windows, a HANDLE */
    uint64_t offset;     /* of the archive in that file */
    uint64_t size;       /* of the archive, whose bytes must not change */
} VfsDescriptorArchive;

/* The same for an archive that is part of an open file, which is how Android hands over an asset.
 * The mount has its own copy of the descriptor, so the caller may close theirs at once. */
VFS_API VfsStatus vfs_mount_descriptor(Vfs *vfs, const VfsDescriptorArchive *archive,
                                       const VfsMountOptions *options, VfsMount **out);

/* Files that are open in the mount stay usable. */
VFS_API VfsStatus vfs_unmount(Vfs *vfs, VfsMount *mount);

typedef struct VfsMountInfo {
    size_t struct_size;
    VfsMount *mount;
    const char *source; /* as it was given */
    const char *at;     /* "" for the root */
    int priority;
    bool writable;
    const char *const *opened; /* the folders and archives that the source gave, from the top */
    size_t opened_count;
    bool has_paks;        /* one of those is an archive that can be a patch or have patches */
    bool replaces_others; /* one of them was packed to replace other paks */
} VfsMountInfo;

typedef void VfsMountFunction(void *context, const VfsMountInfo *info);

/* Visits the mounts from the top, those of vfs.conf too. Strings last until `visit` returns. */
VFS_API VfsStatus vfs_each_mount(Vfs *vfs, VfsMountFunction *visit, void *context);
/* The same for one mount that is in the tree. */
VFS_API VfsStatus vfs_describe_mount(Vfs *vfs, VfsMount *mount, VfsMountFunction *visit,
                                     void *context);

typedef struct VfsSkipped {
    size_t struct_size;
    VfsMount *mount;
    const char *path;
    VfsStatus status;   /* VFS_OK if nothing is amiss: its name rules it out, or it is replaced */
    const char *reason; /* for people */
} VfsSkipped;

typedef void VfsSkippedFunction(void *context, const VfsSkipped *skipped);

/* Visits what the present mounts have skipped, and what they have opened that supplies no file. It
 * looks into each open match for that. Strings last until `visit` returns. */
VFS_API VfsStatus vfs_each_skipped(Vfs *vfs, VfsSkippedFunction *visit, void *context);

typedef struct VfsSupplier {
    const char *source; /* the archive or the mounted folder */
    const char *path; /* in it: the one asked for, or a file or marker in place of a folder of it */
    VfsKind kind;     /* VFS_KIND_DELETED for a marker */
    bool is_hidden;   /* by one before it */
} VfsSupplier;

typedef void VfsSupplierFunction(void *context, const VfsSupplier *supplier);

/* Visits each layer that has `path` or hides it, from the top: the first decides. With none it is
 * VFS_ERROR_NOT_FOUND. */
VFS_API VfsStatus vfs_which(Vfs *vfs, const char *devices, const char *path,
                            VfsSupplierFunction *visit, void *context);

/* The whole paths of all the files that a higher layer replaces or hides. */
VFS_API VfsStatus vfs_conflicts(Vfs *vfs, const char *devices, VfsListing *out);

typedef void VfsConflictFunction(void *context, const char *path, const VfsSupplier *suppliers,
                                 size_t count);

/* Visits those paths, each with what `vfs_which` gives for it. Among many mounted folders, that is
 * far quicker than asking for each. */
VFS_API VfsStatus vfs_each_conflict(Vfs *vfs, const char *devices, VfsConflictFunction *visit,
                                    void *context);

/* Says what an archive holds and needs, whether or not its codecs are present. `source` is a host
 * path and `devices` is as for a mount. */
VFS_API VfsStatus vfs_describe(Vfs *vfs, const char *devices, const char *source,
                               VfsFactFunction *fact, void *context);

/* Reads every file of `source`, and checks every other byte of an archive too. */
VFS_API VfsStatus vfs_verify(Vfs *vfs, const char *devices, const char *source);
/* The same for a mod, which needs no signature although "signed" has a public key. */
VFS_API VfsStatus vfs_verify_unsigned(Vfs *vfs, const char *devices, const char *source);

/* ---- Hot reload ---- */

/* Starts to watch all that a stack shows. One thread at a time may use a watch. */
VFS_API VfsStatus vfs_watch(Vfs *vfs, const char *devices, VfsWatch **out);

/* Gives, without waiting, the whole paths that have changed since the last poll, each with the kind
 * that it has now: VFS_KIND_DELETED if it is gone. It also mounts again the archives that were
 * replaced, and what patterns now match. If one cannot be opened the poll fails, that mount stays
 * as it was, and the next poll gives the other changes. After a failure of the drive or the
 * network, later polls try it again. */
VFS_API VfsStatus vfs_watch_poll(VfsWatch *watch, VfsListing *out);
VFS_API void vfs_watch_close(VfsWatch *watch); /* takes NULL */

/* ---- Changing the configuration ----
 * A change applies to what is opened or mounted after it. */

/* NULL `devices` removes the alias, or makes "default" the tree again. */
VFS_API VfsStatus vfs_set_alias(Vfs *vfs, const char *name, const char *devices);

/* Does what `key = value` does under `[device NAME]`, so the key "type" makes a new instance. Host
 * paths are relative to the current folder. NULL `value` restores the default. Stacks that use the
 * device are opened afresh, which empties a RAM disk if it is the one changed. */
VFS_API VfsStatus vfs_set_option(Vfs *vfs, const char *device, const char *key, const char *value);

/* Receives one finding of vfs_check. `status` is VFS_OK for a warning. */
typedef void VfsReportFunction(void *context, VfsStatus status, const char *message);

/* Loads the optional plugins and opens every alias and mount of vfs.conf. Returns the last error
 * that it reported. `report_to` may be NULL, and must not change the configuration. */
VFS_API VfsStatus vfs_check(Vfs *vfs, VfsReportFunction *report_to, void *context);

/* ---- Plugins and devices ---- */

/* `plugin` is a name to find in the configured folders, or the path of a shared object. */
VFS_API VfsStatus vfs_load_plugin(Vfs *vfs, const char *plugin);

/* Removes its devices at once. Its code is unloaded when no file or mount uses it any more. */
VFS_API VfsStatus vfs_unload_plugin(Vfs *vfs, const char *name);

/* Adds a device of the program's own. Its layers find `context` in `layer->plugin->context`. */
VFS_API VfsStatus vfs_add_device(Vfs *vfs, const VfsFileDevice *device, void *context);
VFS_API VfsStatus vfs_remove_device(Vfs *vfs, const char *name);

/* `origin` is the shared object that the device came from, or NULL. */
typedef void VfsDeviceFunction(void *context, const VfsFileDevice *device, const char *origin);

/* Loads the optional plugins that are present, then visits every device. */
VFS_API VfsStatus vfs_each_device(Vfs *vfs, VfsDeviceFunction *visit, void *context);

/* Finds a table that a device publishes, as vfs_pak.h does. Release it before vfs_destroy. */
VFS_API VfsStatus vfs_extension(Vfs *vfs, const char *device, const char *name, uint32_t version,
                                VfsExtension *out);
VFS_API void vfs_extension_release(VfsExtension *extension);

#ifdef __cplusplus
}
#endif

#endif
