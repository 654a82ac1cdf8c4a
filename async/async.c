/* Starts and stops the built-in, and gives it its section of vfs.conf. */
#include "async.h"

static VfsStatus set_workers_key(void *context, const ConfigLine *line)
{
    static const char *const keys[] = {"count", NULL};
    size_t key = 0;
    uint64_t count = 0;
    VfsStatus status = config_choose(line->key, keys, "key", &key);
    if (status == VFS_OK)
        status = config_expand(line, text_unquote(line->value));
    if (status != VFS_OK)
        return status;
    if (!vfs_parse_size(line->expanded, &count))
        return fail(VFS_ERROR_CONFIG, "count takes a number; leave it out for one a processor");
    return workers_set(context, count, false, NULL, NULL);
}

VfsStatus vfs_set_workers(Vfs *vfs, unsigned count, VfsWorkFunction *has_work, void *context)
{
    if (!vfs)
        return error_bad_call(__func__);
    error_reset();
    VfsStatus status = workers_set(&async_of(vfs)->workers, count, count == 0, has_work, context);
    return error_finish(status, NULL, NULL);
}

static VfsStatus async_start(Vfs *vfs, void *state)
{
    Async *async = state;
    os_mutex_init(&async->lock, false);
    os_condition_init(&async->gate_cleared);
    workers_init(&async->workers);
    async->section = (ConfigSection){"workers", &async->workers, .set = set_workers_key};
    config_add_section(vfs, &async->section);
    vfs->read_large = shared_read;
    vfs->host.run_jobs = jobs_run;
    vfs->host.start_task = task_start;
    vfs->host.finish_task = task_finish;
    vfs->host.cancel_task = task_cancel;
    vfs->host.start_background = background_start;
    vfs->host.processor_count = processor_count;
    vfs->host.is_cancelled = work_is_cancelled;
    return VFS_OK;
}

static void async_finish(void *state)
{
    Async *async = state;
    backgrounds_finish(async);
    while (async->queues)
        vfs_queue_destroy(async->queues);
}

static void async_stop(void *state)
{
    Async *async = state;
    workers_destroy(&async->workers);
    os_condition_destroy(&async->gate_cleared);
    os_mutex_destroy(&async->lock);
}

const BuiltIn *async_built_in(void)
{
    static const BuiltIn built_in = {sizeof(Async), async_start, async_finish, NULL, async_stop};
    return &built_in;
}

Async *async_of(const Vfs *vfs)
{
    return built_in_state(vfs, async_built_in());
}
