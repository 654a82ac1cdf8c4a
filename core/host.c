/* The table through which plugins call the core. */
#include "tree/tree.h"
#include "vfs_text.h"

struct VfsLock {
    OsMutex mutex;
};

static uint64_t option_size(const VfsLayer *layer, const char *name)
{
    const char *text = layer_option(layer, name);
    uint64_t size = 0;
    return text && text_parse_size(text, &size) == VFS_OK ? size : 0;
}

static void log_line(const VfsHost *host, const char *line)
{
    Vfs *vfs = host_vfs(host);
    os_mutex_lock(&vfs->lock);
    VfsLogFunction *receive = vfs->log;
    void *context = vfs->log_context;
    os_mutex_unlock(&vfs->lock);
    if (!receive)
        return;
    char shown[ERROR_TEXT_BYTES];
    vfs_escape(shown, sizeof shown, line);
    vfs_hide_url_secrets(shown);
    receive(context, shown);
}

static void *reallocate(const VfsHost *host, void *memory, size_t size)
{
    return memory_resize(host_vfs(host), memory, size);
}

static void release(const VfsHost *host, void *memory)
{
    memory_free(host_vfs(host), memory);
}

static void *reserve(const VfsHost *host, void *items, size_t *capacity, size_t needed,
                     size_t item_bytes)
{
    return memory_reserve(host_vfs(host), items, capacity, needed, item_bytes);
}

static VfsStatus list(VfsLayer *layer, const char *path, VfsListing *out)
{
    return listing_make(layer, path, true, out);
}

static VfsStatus open_stack(const VfsHost *host, const char *devices, VfsLayer **out)
{
    Layer *top = NULL;
    VfsStatus status = stack_get(host_vfs(host), devices ? devices : DEFAULT_ALIAS, &top);
    *out = top ? &top->public : NULL;
    return status;
}

static void release_layer(VfsLayer *layer)
{
    layer_release(layer_of(layer));
}

static VfsLock *create_lock(const VfsHost *host)
{
    VfsLock *lock = reallocate(host, NULL, sizeof *lock);
    if (lock)
        os_mutex_init(&lock->mutex, false);
    return lock;
}

static void destroy_lock(const VfsHost *host, VfsLock *lock)
{
    if (lock)
        os_mutex_destroy(&lock->mutex);
    release(host, lock);
}

static void take_lock(VfsLock *lock)
{
    os_mutex_lock(&lock->mutex);
}

static void give_up_lock(VfsLock *lock)
{
    os_mutex_unlock(&lock->mutex);
}

static VfsStatus normalise(const char *path, char *scratch, const char **out)
{
    return path_normalise(path, false, scratch, out);
}

static bool matches(const char *pattern, const char *path)
{
    return pattern_matches_path(pattern, path, false);
}

const VfsHost host_functions = {
    .struct_size = sizeof(VfsHost),
    .abi_version = VFS_ABI_VERSION,
    .add_device = module_add_device,
    .option = layer_option,
    .option_size = option_size,
    .find_extension = registry_extension,
    .release_extension = vfs_extension_release,
    .fail = error_set,
    .explain = error_add_context,
    .error_text = error_text,
    .log = log_line,
    .reallocate = reallocate,
    .release = release,
    .reserve = reserve,
    .open = handle_open,
    .size = handle_size,
    .read = handle_read,
    .write = handle_write,
    .expect = handle_expect,
    .map = handle_map,
    .sync = handle_sync,
    .commit = handle_commit,
    .close = handle_close,
    .stat = layer_stat,
    .make_folder = layer_make_folder,
    .remove = layer_remove,
    .rename = layer_rename,
    .list = list,
    .free_listing = vfs_listing_free,
    .list_into = layer_list_into,
    .list_add = listing_add,
    .open_tree = source_open_tree,
    .open_overlay = source_open_overlay,
    .open_location = source_open_location,
    .open_stack = open_stack,
    .release_layer = release_layer,
    .create_lock = create_lock,
    .destroy_lock = destroy_lock,
    .lock = take_lock,
    .unlock = give_up_lock,
    .run_jobs = jobs_run,
    .start_task = task_start,
    .finish_task = task_finish,
    .cancel_task = task_cancel,
    .processor_count = os_processor_count,
    .is_cancelled = work_is_cancelled,
    .normalise = normalise,
    .matches = matches,
    .is_utf8 = text_is_utf8,
    .defer_checks = handle_defer_checks,
    .survey = &survey_functions,
    .expand_host_path = path_expand,
    .each_secret_file = instances_each_secret_file,
};
