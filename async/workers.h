/* The worker threads, and what they run: pieces of work, by priority. */
#ifndef VFS_ASYNC_WORKERS_H
#define VFS_ASYNC_WORKERS_H

#include "thread.h"
#include "vfs_async.h"

#define MAX_WORKERS 64
#define PRIORITY_COUNT (VFS_PRIORITY_URGENT - VFS_PRIORITY_LOW + 1)

typedef struct VfsWork Work;

/* Within a priority, what is under way goes before what is not, and so frees its memory sooner. */
typedef enum Urgency {
    URGENCY_NEW,
    URGENCY_BEGUN, /* the next run of a batch, or the next turn at a file */
    URGENCY_PIECE, /* of a large read */
    URGENCY_TASK,  /* a device's, which someone will wait for */
    URGENCY_COUNT
} Urgency;

typedef struct WorkLine {
    Work *first;
    Work *last;
} WorkLine;

typedef struct Workers {
    _Atomic int64_t process; /* negative while that process makes this struct its own */
    unsigned processors;
    OsMutex lock;
    OsCondition work_posted;
    OsCondition task_done;
    atomic_uint wake_count; /* these two only rise, for those who spin */
    atomic_uint done_task_count;
    WorkLine lines[PRIORITY_COUNT * URGENCY_COUNT];
    unsigned running[PRIORITY_COUNT];
    atomic_uint limit;
    unsigned count;
    unsigned idle;
    unsigned waking;       /* of those */
    atomic_uint lingering; /* of those too: still awake, in case more work comes */
    bool is_stopping;
    bool is_left_to_game; /* which has asked for no workers, and so calls vfs_work */
    VfsWorkFunction *has_work;
    void *has_work_context;
    Thread threads[MAX_WORKERS * PRIORITY_COUNT];
} Workers;

/* What the calling thread is working for. */
typedef struct WorkContext {
    VfsPriority priority;
    const atomic_bool *is_cancelled; /* or NULL */
    struct ReadWindow *window;       /* or NULL */
} WorkContext;

/* Runs under the workers' lock, on work that is queued. */
typedef bool WorkFilter(const Work *work, const void *context);

/* workers.c */
INTERNAL WorkContext *work_context(void);
INTERNAL void workers_init(Workers *workers);
INTERNAL void workers_destroy(Workers *workers);
INTERNAL VfsStatus workers_set(Workers *workers, uint64_t count, bool is_left_to_game,
                               VfsWorkFunction *has_work, void *context);
/* `work->run` may free the work, or post it again. */
INTERNAL void work_post(Workers *workers, Work *work, VfsPriority priority, Urgency urgency);
/* Needs the workers' lock. */
INTERNAL void work_withdraw(Workers *workers, Work *work);
/* For one who waits: does a piece of work if no worker would. */
INTERNAL bool work_if_unattended(Workers *workers);
/* For one who polls: works for a part of a frame, if neither a worker nor the game would. */
INTERNAL void work_if_abandoned(Workers *workers);
INTERNAL bool work_is_cancelled(void);
/* Does the most urgent piece of work in the place of a worker, if there is room and it suits. */
INTERNAL bool work_as_worker(Workers *workers, WorkFilter *suits, const void *context);
/* How many workers can usefully join a thread that is at work itself. */
INTERNAL unsigned workers_beside_caller(const Workers *workers);
/* Sleeping and being woken takes longer than many a wait. So this lets go of `lock` and watches
 * `count`, until it changes or the clock reaches `until_ns`. False if that time was over already.
 */
INTERNAL bool spin_for_change(OsMutex *lock, const atomic_uint *count, uint64_t until_ns);

/* tasks.c. VfsHost has the contracts. */
INTERNAL void task_start(const VfsHost *host, VfsTask *task);
INTERNAL VfsStatus task_finish(const VfsHost *host, VfsTask *task);
INTERNAL void task_cancel(const VfsHost *host, VfsTask *task);
INTERNAL VfsStatus jobs_run(const VfsHost *host, unsigned workers, size_t count,
                            VfsJobFunction *job, void *context);

#endif
