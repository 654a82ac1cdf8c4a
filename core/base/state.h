/* The Vfs object: what the parts of the core keep for it. */
#ifndef VFS_CORE_STATE_H
#define VFS_CORE_STATE_H

#include "error.h"
#include "os/os.h"
#include "vfs_plugin.h"

#include <stdatomic.h>

/* Locks are taken in the order `build_lock`, a layer's, `registry_lock`, `lock`. Readers take only
 * the last, which is never held across I/O or a call out of the core. A built-in's own locks are
 * like that one, and none is taken while another of them is held. */
struct Vfs {
    VfsHost host; /* first, so that a plugin's host pointer is the Vfs */
    VfsAllocator allocator;
    bool has_games_allocator;
    _Atomic uint64_t change_count; /* writes and removals; the version where a device has none */

    /* Fixed once vfs_create returns. */
    const char *config_path;
    struct ConfigFile *config_files; /* the last one read comes first */
    bool skips_installed_plugins;
    struct PluginFolder *plugin_folders;
    struct BuiltInState *built_ins;
    /* What built-ins have registered. */
    struct ConfigSection *sections;
    const struct ConfigHooks *config_hooks;
    const struct ArchiveHooks *archive_hooks;
    const VfsFileDevice *rewriter; /* appends and updates for a device that cannot */
    /* Commits a file that has `size` bytes, and leaves in `*file` a handle that can go on writing.
     */
    VfsStatus (*flush)(VfsHandle **file, uint64_t size);
    VfsStatus (*read_large)(VfsHandle *file, uint64_t offset, void *to, size_t size, size_t *got);
    const char *default_device; /* what "default" means unless it is an alias */

    OsMutex build_lock; /* recursive; held while shared layers are made or dropped */
    struct Layer *shared_layers;

    OsMutex registry_lock; /* recursive; held while a plugin loads */
    struct Plugin *plugins;
    struct Device *devices;
    uint64_t last_device_number;
    struct Instance *instances;
    struct Alias *aliases;

    OsMutex lock;
    struct CachedStack *stacks;
    /* The layer of `default_device` while that is what "default" means. It lasts as long as the
     * Vfs, so the usual call needs neither the lock nor a reference to find its stack. */
    _Atomic(struct Layer *) default_layer;
    VfsFile *files;
    VfsLogFunction *log;
    void *log_context;
};

static inline Vfs *host_vfs(const VfsHost *host)
{
    return vfs_unconst(host);
}

#endif
