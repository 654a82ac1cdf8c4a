/* The table through which plugins call the core. */
#include "builtin.h"
#include "vfs_option.h"
#include "vfs_url.h"

static int64_t option_number(const VfsLayer *layer, const char *name)
{
    const char *text = layer_option(layer, name);
    const VfsOption *option = option_find(&((const Layer *)layer)->device->table, name);
    int64_t number = 0;
    return text && vfs_option_parse(option, text, &number) ? number : 0;
}

static uint64_t option_size(const VfsLayer *layer, const char *name)
{
    const char *text = layer_option(layer, name);
    uint64_t size = 0;
    return text && vfs_parse_size(text, &size) ? size : 0;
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
    vfs_url_redact(shown);
    receive(context, shown);
}

static void *host_reallocate(const VfsHost *host, void *memory, size_t size)
{
    return memory_resize(host_vfs(host), memory, size);
}

static void host_release(const VfsHost *host, void *memory)
{
    memory_free(host_vfs(host), memory);
}

static void *host_reserve(const VfsHost *host, void *items, size_t *capacity, size_t needed,
                          size_t item_bytes)
{
    return memory_reserve(host_vfs(host), items, capacity, needed, item_bytes);
}

static VfsStatus list_all(VfsLayer *layer, const char *path, VfsListing *out)
{
    return listing_make(layer, path, true, out);
}

static VfsStatus open_stack(const VfsHost *host, const char *devices, VfsLayer **out)
{
    Layer *top = NULL;
    VfsStatus status = stack_get(host_vfs(host), devices, &top);
    *out = top ? &top->public : NULL;
    return status;
}

static void release_layer(VfsLayer *layer)
{
    layer_release(layer_of(layer));
}

static VfsLock *create_lock(const VfsHost *host)
{
    VfsLock *lock = host_reallocate(host, NULL, sizeof *lock);
    if (lock)
        os_mutex_init(lock, false);
    return lock;
}

static void destroy_lock(const VfsHost *host, VfsLock *lock)
{
    if (lock)
        os_mutex_destroy(lock);
    host_release(host, lock);
}

static VfsCondition *create_condition(const VfsHost *host)
{
    VfsCondition *condition = host_reallocate(host, NULL, sizeof *condition);
    if (condition)
        os_condition_init(condition);
    return condition;
}

static void destroy_condition(const VfsHost *host, VfsCondition *condition)
{
    if (condition)
        os_condition_destroy(condition);
    host_release(host, condition);
}

static VfsStatus normalise(const char *path, char *scratch, const char **out)
{
    return path_normalise(path, false, scratch, out);
}

/* The core starts no thread. Unless a built-in brings workers, the one who waits does the work. */
static VfsStatus run_jobs_inline(const VfsHost *host, unsigned workers, size_t count,
                                 VfsJobFunction *job, void *context)
{
    (void)host, (void)workers;
    VfsStatus status = VFS_OK;
    for (size_t index = 0; index < count && status == VFS_OK; index++)
        status = job(context, index, 0);
    return status;
}

static void leave_task_undone(const VfsHost *host, VfsTask *task)
{
    (void)host, (void)task;
}

static VfsStatus run_task_inline(const VfsHost *host, VfsTask *task)
{
    (void)host;
    return task->run(task->context);
}

static unsigned one_processor(void)
{
    return 1;
}

static bool never_cancelled(void)
{
    return false;
}

static const VfsHost core_host = {
    .struct_size = sizeof(VfsHost),
    .abi_version = VFS_ABI_VERSION,
    .add_device = module_add_device,
    .option = layer_option,
    .option_size = option_size,
    .option_number = option_number,
    .find_extension = registry_extension,
    .release_extension = vfs_extension_release,
    .fail = error_set,
    .explain = error_add_context,
    .error_text = error_text,
    .log = log_line,
    .reallocate = host_reallocate,
    .release = host_release,
    .reserve = host_reserve,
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
    .list = list_all,
    .free_listing = vfs_listing_free,
    .list_into = layer_list_into,
    .list_add = listing_add,
    .open_location = open_location,
    .open_stack = open_stack,
    .release_layer = release_layer,
    .create_lock = create_lock,
    .destroy_lock = destroy_lock,
    .lock = os_mutex_lock,
    .unlock = os_mutex_unlock,
    .run_jobs = run_jobs_inline,
    .start_task = leave_task_undone,
    .finish_task = run_task_inline,
    .cancel_task = leave_task_undone,
    .processor_count = one_processor,
    .is_cancelled = never_cancelled,
    .normalise = normalise,
    .is_utf8 = text_is_utf8,
    .defer_checks = handle_defer_checks,
    .expand_host_path = path_expand,
    .create_condition = create_condition,
    .destroy_condition = destroy_condition,
    .wait = os_condition_wait,
    .wake_all = os_condition_wake_all,
    .now_ns = os_now_ns,
};

void host_init(VfsHost *host)
{
    *host = core_host;
}
