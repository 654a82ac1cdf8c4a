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
    int64_t process;
    OsMutex lock;
    OsCondition work_posted;
    OsCondition task_done;
    WorkLine lines[PRIORITY_COUNT * URGENCY_COUNT];
    unsigned running[PRIORITY_COUNT];
    unsigned limit;
    unsigned count;
    unsigned idle;
    unsigned waking; /* of those */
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

/* tasks.c. VfsHost has the contracts. */
INTERNAL void task_start(const VfsHost *host, VfsTask *task);
INTERNAL VfsStatus task_finish(const VfsHost *host, VfsTask *task);
INTERNAL void task_cancel(const VfsHost *host, VfsTask *task);
INTERNAL VfsStatus jobs_run(const VfsHost *host, unsigned workers, size_t count,
                            VfsJobFunction *job, void *context);

#endif
