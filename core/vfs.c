/* Making and destroying a Vfs. */
#include "base/path.h"
#include "config/config.h"

#include <string.h>

const char *vfs_version(void)
{
    return PACKAGE_VERSION;
}

static VfsStatus remember_config_path(Vfs *vfs, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    char scratch[VFS_MAX_PATH_BYTES];
    VfsStatus status = path_expand(path, scratch, &path);
    if (status == VFS_OK)
        status = path_on_host(folder, NULL, path);
    if (status != VFS_OK)
        return status;
    size_t bytes = (size_t)(path_last_name(folder) - folder);
    size_t root_bytes = path_root_bytes(folder);
    folder[bytes > root_bytes ? bytes - 1 : root_bytes] = '\0';
    vfs->config_path = memory_copy_text(vfs, path);
    vfs->config_folder = memory_copy_text(vfs, folder);
    return vfs->config_path && vfs->config_folder ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus link_plugins(Vfs *vfs, const VfsLinkedPlugin *linked)
{
    VfsStatus status = VFS_OK;
    for (; linked && linked->name && status == VFS_OK; linked++)
        status = plugins_link(vfs, linked);
    return status;
}

static VfsStatus configure(Vfs *vfs, const VfsCreateOptions *options)
{
    char installed[VFS_MAX_PATH_BYTES] = "";
    vfs->tree = overlay_new(vfs, 0, 0);
    VfsStatus status = vfs->tree != NULL ? VFS_OK : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK && !options->config_path && !options->config_text)
        status = os_installed_path(VFS_CONFIG_FILE, installed);
    const char *path = options->config_path ? options->config_path : *installed ? installed : NULL;
    if (status != VFS_OK ||
        (status = remember_config_path(vfs, path ? path : "the configuration")) != VFS_OK ||
        (status = registry_add(vfs, &overlay_device, NULL)) != VFS_OK ||
        (status = link_plugins(vfs, os_built_in_plugins())) != VFS_OK ||
        (status = link_plugins(vfs, options->plugins)) != VFS_OK)
        return status;

    ConfigText text;
    status = config_parse(vfs, options->config_text || path ? options->config_text : "", &text);
    if (status == VFS_OK)
        status = config_apply(vfs, &text);
    config_text_free(vfs, &text);
    return status == VFS_OK ? config_validate(vfs) : status;
}

VfsStatus vfs_create_with(const VfsCreateOptions *options, Vfs **out)
{
    VfsCreateOptions known = {0};
    if (options)
        vfs_copy_sized(&known, sizeof known, options, options->struct_size);
    if (out)
        *out = NULL;
    if (!out || !known.allocator.reallocate != !known.allocator.release)
        return error_bad_call(__func__);
    error_reset();

    VfsAllocator allocator = known.allocator.reallocate ? known.allocator : standard_allocator;
    Vfs *vfs = allocator.reallocate(allocator.context, NULL, sizeof *vfs);
    if (!vfs)
        return error_finish(VFS_ERROR_NO_MEMORY, NULL, NULL);
    *vfs = (Vfs){.host = host_functions, .allocator = allocator};
    os_mutex_init(&vfs->build_lock, true);
    os_mutex_init(&vfs->registry_lock, true);
    os_mutex_init(&vfs->lock, false);
    os_condition_init(&vfs->gate_cleared);
    workers_init(&vfs->workers);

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
    while (vfs->queues)
        vfs_queue_destroy(vfs->queues);
    while (vfs->files)
        vfs_discard(vfs->files);
    while (vfs->watches)
        vfs_watch_close(vfs->watches);
    stacks_destroy(vfs);
    mounts_destroy(vfs);
    while (vfs->devices)
        registry_withdraw(vfs, vfs->devices);
    plugins_destroy(vfs);
    instances_destroy(vfs);
    aliases_destroy(vfs);
    overlays_destroy(vfs);
    workers_destroy(&vfs->workers);
    os_condition_destroy(&vfs->gate_cleared);
    os_mutex_destroy(&vfs->lock);
    os_mutex_destroy(&vfs->registry_lock);
    os_mutex_destroy(&vfs->build_lock);
    memory_free(vfs, vfs->config_path);
    memory_free(vfs, vfs->config_folder);
    memory_free(vfs, vfs);
}
