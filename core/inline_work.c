/* The core starts no thread. Unless a built-in brings workers, the one who waits does the work. */
#include "host.h"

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

void host_work_inline(VfsHost *host)
{
    host->run_jobs = run_jobs_inline;
    host->start_task = leave_task_undone;
    host->finish_task = run_task_inline;
    host->cancel_task = leave_task_undone;
    host->processor_count = one_processor;
    host->is_cancelled = never_cancelled;
}
