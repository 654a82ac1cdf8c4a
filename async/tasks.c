/* What devices run on the workers: single tasks, and numbered jobs. Whoever needs the result of a
 * task that no worker has taken yet runs it, so tasks can wait for tasks, and none has to get a
 * thread. */
#include "async.h"

/* About what the last job of a shared read may still take. */
#define JOBS_SPIN_NS 200000

enum {
    TASK_IDLE,
    TASK_STARTED,
    TASK_DONE
};

static Workers *workers_of(const VfsHost *host)
{
    return &async_of(host_vfs(host))->workers;
}

static void run_on_worker(Work *work)
{
    VfsTask *task = (VfsTask *)((char *)work - offsetof(VfsTask, core.work));
    Vfs *vfs = host_vfs(task->core.host);
    Workers *workers = workers_of(task->core.host);
    task->core.status = task->run(task->context);
    if (task->core.status != VFS_OK)
        task->core.message = memory_copy_text(vfs, error_text(task->core.status));
    os_mutex_lock(&workers->lock);
    task->core.stage = TASK_DONE;
    if (task->core.is_awaited)
        os_condition_wake_all(&workers->task_done);
    os_mutex_unlock(&workers->lock);
    workers->done_task_count++;
}

void task_start(const VfsHost *host, VfsTask *task)
{
    task->core =
        (struct VfsTaskCore){.work.run = run_on_worker, .host = host, .stage = TASK_STARTED};
    work_post(workers_of(host), &task->core.work, work_context()->priority, URGENCY_TASK);
}

/* Takes a task back from the workers, and returns whether one has done it. A wait for that does not
 * sleep before `awake_until_ns`. */
static bool reclaim(Workers *workers, VfsTask *task, uint64_t awake_until_ns)
{
    os_mutex_lock(&workers->lock);
    task->core.is_awaited = true;
    if (task->core.work.is_queued)
        work_withdraw(workers, &task->core.work);
    else
        while (task->core.stage == TASK_STARTED)
            if (!spin_for_change(&workers->lock, &workers->done_task_count, awake_until_ns))
                os_condition_wait(&workers->task_done, &workers->lock, VFS_NO_TIMEOUT);
    bool is_done = task->core.stage == TASK_DONE;
    task->core.stage = TASK_IDLE;
    os_mutex_unlock(&workers->lock);
    return is_done;
}

VfsStatus task_finish(const VfsHost *host, VfsTask *task)
{
    if (!reclaim(workers_of(host), task, 0))
        return task->run(task->context);
    if (task->core.message)
        error_set(task->core.status, "%s", task->core.message);
    memory_free(host_vfs(host), task->core.message);
    return task->core.status;
}

void task_cancel(const VfsHost *host, VfsTask *task)
{
    if (reclaim(workers_of(host), task, 0))
        memory_free(host_vfs(host), task->core.message);
}

typedef struct Jobs {
    VfsJobFunction *job;
    void *context;
    size_t count;
    const atomic_bool *is_cancelled;
    atomic_size_t next_job;
    atomic_uint next_worker;

    OsMutex lock; /* guards the rest */
    VfsStatus status;
    size_t failed_job;
    char message[ERROR_TEXT_BYTES];
} Jobs;

static void record_failure(Jobs *jobs, size_t index, VfsStatus status)
{
    atomic_store(&jobs->next_job, jobs->count);
    os_mutex_lock(&jobs->lock);
    if (jobs->status == VFS_OK || index < jobs->failed_job) {
        jobs->status = status;
        jobs->failed_job = index;
        (void)snprintf(jobs->message, sizeof jobs->message, "%s", error_text(status));
    }
    os_mutex_unlock(&jobs->lock);
}

static VfsStatus take_jobs(void *argument)
{
    Jobs *jobs = argument;
    work_context()->is_cancelled = jobs->is_cancelled;
    unsigned worker = atomic_fetch_add(&jobs->next_worker, 1);
    for (;;) {
        size_t index = atomic_fetch_add(&jobs->next_job, 1);
        if (index >= jobs->count)
            return VFS_OK;
        VfsStatus status = jobs->job(jobs->context, index, worker);
        if (status != VFS_OK)
            record_failure(jobs, index, status);
    }
}

VfsStatus jobs_run(const VfsHost *host, unsigned workers, size_t count, VfsJobFunction *job,
                   void *context)
{
    Jobs jobs = {.job = job,
                 .context = context,
                 .count = count,
                 .is_cancelled = work_context()->is_cancelled};
    os_mutex_init(&jobs.lock, false);

    VfsTask helpers[MAX_WORKERS - 1];
    size_t started = 0;
    for (; started + 1 < workers && started + 1 < count && started + 1 < MAX_WORKERS; started++) {
        helpers[started] = (VfsTask){.run = take_jobs, .context = &jobs};
        task_start(host, &helpers[started]);
    }
    take_jobs(&jobs);
    uint64_t awake_until_ns = started > 0 ? os_now_ns() + JOBS_SPIN_NS : 0;
    while (started > 0)
        (void)reclaim(workers_of(host), &helpers[--started], awake_until_ns);

    os_mutex_destroy(&jobs.lock);
    return jobs.status == VFS_OK ? VFS_OK : fail(jobs.status, "%s", jobs.message);
}
