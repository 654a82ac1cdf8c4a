/* Threads for a plugin's long work, such as a download, which would hold a worker for too long. */
#include "async.h"

typedef struct Background {
    struct Background *next;
    Thread thread;
    int64_t process; /* a forked child has the record but not the thread */
    Module *module;
    void (*run)(void *context);
    void *context;
    atomic_bool is_cancelled;
    atomic_bool has_ended;
} Background;

static void run_in_background(void *argument)
{
    Background *background = argument;
    work_context()->is_cancelled = &background->is_cancelled;
    background->run(background->context);
    background->has_ended = true;
}

static void join_background(Vfs *vfs, Background *background)
{
    if (background->process == process_id())
        thread_join(&background->thread);
    module_release(background->module);
    memory_free(vfs, background);
}

/* Takes one out of the list: any, or only one that has ended. */
static Background *take_background(Async *async, bool takes_any)
{
    os_mutex_lock(&async->lock);
    Background **link = &async->backgrounds;
    while (*link && !takes_any && !(*link)->has_ended)
        link = &(*link)->next;
    Background *taken = *link;
    if (taken)
        *link = taken->next;
    os_mutex_unlock(&async->lock);
    return taken;
}

VfsStatus background_start(VfsPlugin *plugin, void (*run)(void *context), void *context)
{
    Vfs *vfs = host_vfs(plugin->host);
    Async *async = async_of(vfs);
    Background *ended = take_background(async, false);
    if (ended)
        join_background(vfs, ended);
    Background *background = memory_zeroed(vfs, sizeof *background);
    if (!background)
        return VFS_ERROR_NO_MEMORY;
    background->thread = (Thread){.run = run_in_background, .argument = background};
    background->process = process_id();
    background->module = (Module *)plugin;
    background->run = run;
    background->context = context;
    if (!thread_start(&background->thread)) {
        memory_free(vfs, background);
        return fail(VFS_ERROR_LIMIT, "no more threads can be started");
    }
    module_retain(background->module);
    os_mutex_lock(&async->lock);
    background->next = async->backgrounds;
    async->backgrounds = background;
    os_mutex_unlock(&async->lock);
    return VFS_OK;
}

void backgrounds_finish(Async *async)
{
    for (Background *each = take_background(async, true); each;
         each = take_background(async, true)) {
        each->is_cancelled = true;
        join_background(host_vfs(each->module->plugin.host), each);
    }
}
