/* Making and destroying a Vfs. */
#include "builtin.h"

#include <stdlib.h>

const char *vfs_version(void)
{
    return PACKAGE_VERSION;
}

static void *standard_reallocate(void *context, void *memory, size_t size)
{
    (void)context;
    return memory ? realloc(memory, size) : malloc(size);
}

static void standard_release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static VfsStatus start_built_in(Vfs *vfs, const BuiltIn *built_in)
{
    BuiltInState *started = memory_zeroed(vfs, sizeof *started + built_in->state_bytes);
    if (!started)
        return VFS_ERROR_NO_MEMORY;
    started->built_in = built_in;
    started->next = vfs->built_ins;
    vfs->built_ins = started;
    return built_in->start(vfs, started->state);
}

static VfsStatus link_plugins(Vfs *vfs, const VfsLinkedPlugin *linked)
{
    VfsStatus status = VFS_OK;
    for (; linked && linked->name && status == VFS_OK; linked++)
        status = plugins_link(vfs, linked);
    return status;
}

static VfsStatus configure(Vfs *vfs, VfsCreateOptions *options)
{
    char installed[VFS_MAX_PATH_BYTES];
    const char *path = options->config_path;
    if (!path && !options->config_text) {
        os_installed_path(VFS_CONFIG_FILE, installed);
        if (installed[0])
            path = installed;
        else
            options->config_text = "";
    }
    VfsStatus status = VFS_OK;
    for (size_t i = 0; status == VFS_OK && built_in_at(i); i++)
        status = start_built_in(vfs, built_in_at(i));
    if (status == VFS_OK)
        status = link_plugins(vfs, os_linked_plugins());
    if (status == VFS_OK)
        status = link_plugins(vfs, options->plugins);
    if (status == VFS_OK)
        status = config_load(vfs, path ? path : vfs->config_path, options);
    return status == VFS_OK ? config_validate(vfs) : status;
}

VfsStatus vfs_create_with(const VfsCreateOptions *options, Vfs **out)
{
    VfsCreateOptions known = {0};
    if (options)
        vfs_copy_sized(&known, sizeof known, options,
                       options->struct_size ? options->struct_size
                                            : offsetof(VfsCreateOptions, on_setting));
    if (out)
        *out = NULL;
    if (!out || !known.allocator.reallocate != !known.allocator.release)
        return error_bad_call(__func__);
    error_reset();

    if (!known.allocator.reallocate)
        known.allocator = (VfsAllocator){standard_reallocate, standard_release, NULL};
    Vfs *vfs = known.allocator.reallocate(known.allocator.context, NULL, sizeof *vfs);
    if (!vfs)
        return error_finish(VFS_ERROR_NO_MEMORY, NULL, NULL);
    *vfs = (Vfs){.allocator = known.allocator, .config_path = "the configuration"};
    vfs->has_games_allocator = known.allocator.release != standard_release;
    host_init(&vfs->host);
    os_mutex_init(&vfs->build_lock, true);
    os_mutex_init(&vfs->registry_lock, true);
    os_mutex_init(&vfs->lock, false);

    VfsStatus status = error_finish(configure(vfs, &known), NULL, NULL);
    if (status == VFS_OK)
        *out = vfs;
    else
        vfs_destroy(vfs);
    return status;
}

VfsStatus vfs_create(const char *config_path, Vfs **out)
{
    VfsCreateOptions options = {.struct_size = sizeof options, .config_path = config_path};
    return vfs_create_with(&options, out);
}

void vfs_set_log(Vfs *vfs, VfsLogFunction *log, void *context)
{
    if (!vfs)
        return;
    os_mutex_lock(&vfs->lock);
    vfs->log = log;
    vfs->log_context = context;
    os_mutex_unlock(&vfs->lock);
}

void vfs_destroy(Vfs *vfs)
{
    if (!vfs)
        return;
    for (BuiltInState *each = vfs->built_ins; each; each = each->next)
        if (each->built_in->finish)
            each->built_in->finish(each->state);
    while (vfs->files)
        vfs_discard(vfs->files);
    stacks_destroy(vfs);
    for (BuiltInState *each = vfs->built_ins; each; each = each->next)
        if (each->built_in->release)
            each->built_in->release(each->state);
    while (vfs->devices)
        registry_withdraw(vfs, vfs->devices);
    plugins_destroy(vfs);
    while (vfs->built_ins) {
        BuiltInState *last = vfs->built_ins;
        if (last->built_in->stop)
            last->built_in->stop(last->state);
        vfs->built_ins = last->next;
        memory_free(vfs, last);
    }
    instances_destroy(vfs);
    while (vfs->aliases)
        alias_remove(vfs, vfs->aliases);
    os_mutex_destroy(&vfs->lock);
    os_mutex_destroy(&vfs->registry_lock);
    os_mutex_destroy(&vfs->build_lock);
    for (ConfigFile *file = vfs->config_files, *next; file; file = next) {
        next = file->next;
        memory_free(vfs, file->folder);
        memory_free(vfs, file);
    }
    memory_free(vfs, vfs);
}
