/* Threads start as work arrives. Each priority may use the whole limit, whatever runs below it, so
 * an urgent request finds a thread even while all the others wait for a slow device. */
#include "async.h"
#include "vfs_linked_list.h"

#define POLL_WORK_NS 4000000
#define LINGER_NS 50000

static _Thread_local WorkContext this_threads_work;

WorkContext *work_context(void)
{
    return &this_threads_work;
}

static void start_empty(Workers *workers)
{
    workers->count = workers->idle = workers->waking = 0;
    workers->lingering = 0;
    memset(workers->running, 0, sizeof workers->running);
    os_mutex_init(&workers->lock, false);
    os_condition_init(&workers->work_posted);
    os_condition_init(&workers->task_done);
    workers->process = process_id();
}

void workers_init(Workers *workers)
{
    unsigned processors = processor_count();
    workers->processors = processors;
    workers->limit = processors < MAX_WORKERS ? processors : MAX_WORKERS;
    start_empty(workers);
}

/* A forked child has none of the threads, and would wait for them for ever. If several of its own
 * come here at once, one starts afresh while the others wait. */
static void lock_in_this_process(Workers *workers)
{
    int64_t process = process_id();
    for (int64_t owner = workers->process; owner != process; owner = workers->process)
        if (owner != -process &&
            atomic_compare_exchange_strong(&workers->process, &owner, -process))
            start_empty(workers);
    os_mutex_lock(&workers->lock);
}

void workers_destroy(Workers *workers)
{
    lock_in_this_process(workers);
    workers->is_stopping = true;
    os_mutex_unlock(&workers->lock);
    os_condition_wake_all(&workers->work_posted);
    for (unsigned i = 0; i < workers->count; i++)
        thread_join(&workers->threads[i]);
    os_condition_destroy(&workers->task_done);
    os_condition_destroy(&workers->work_posted);
    os_mutex_destroy(&workers->lock);
}

static Work *most_urgent(const Workers *workers)
{
    for (size_t line = PRIORITY_COUNT * URGENCY_COUNT; line-- > 0;)
        if (workers->lines[line].first)
            return workers->lines[line].first;
    return NULL;
}

static unsigned level_of(const Work *work)
{
    return work->line / URGENCY_COUNT;
}

static bool has_room(const Workers *workers, const Work *work, unsigned on_their_way)
{
    for (unsigned level = level_of(work); level < PRIORITY_COUNT; level++)
        on_their_way += workers->running[level];
    return on_their_way < workers->limit;
}

void work_withdraw(Workers *workers, Work *work)
{
    WorkLine *line = &workers->lines[work->line];
    VFS_UNLINK(line, work);
    work->is_queued = false;
}

static void serve(void *argument);

/* Releases the lock, and gets one more thread going if there is work and room for it. */
static void unlock_and_wake(Workers *workers)
{
    const Work *next = most_urgent(workers);
    bool is_wanted = next && !workers->is_stopping && has_room(workers, next, workers->waking);
    bool wakes = is_wanted && workers->idle > workers->waking;
    workers->waking += wakes;
    bool is_asleep = workers->waking > workers->lingering;
    if (is_wanted && !wakes && workers->count < MAX_WORKERS * PRIORITY_COUNT) {
        workers->threads[workers->count] = (Thread){.run = serve, .argument = workers};
        bool started = thread_start(&workers->threads[workers->count]);
        workers->count += started;
        workers->idle += started;
        workers->waking += started;
    }
    os_mutex_unlock(&workers->lock);
    if (wakes)
        workers->wake_count++;
    if (wakes && is_asleep)
        os_condition_wake_one(&workers->work_posted);
}

static void run_work(Work *work, unsigned level)
{
    WorkContext outer = this_threads_work;
    this_threads_work = (WorkContext){.priority = (VfsPriority)((int)level + VFS_PRIORITY_LOW)};
    error_reset();
    work->run(work);
    this_threads_work = outer;
}

/* Needs the lock, and lets go of it meanwhile. */
static void run_counted(Workers *workers, Work *work)
{
    unsigned level = level_of(work);
    work_withdraw(workers, work);
    workers->running[level]++;
    unlock_and_wake(workers);
    run_work(work, level);
    os_mutex_lock(&workers->lock);
    workers->running[level]--;
}

bool spin_for_change(OsMutex *lock, const atomic_uint *count, uint64_t until_ns)
{
    if (os_now_ns() >= until_ns)
        return false;
    unsigned before = *count;
    os_mutex_unlock(lock);
    while (*count == before && os_now_ns() < until_ns)
        continue;
    os_mutex_lock(lock);
    return true;
}

/* Needs the lock. Work tends to come in bursts, so a worker that has just had some stays awake. */
static void wait_for_work(Workers *workers, uint64_t awake_until_ns)
{
    workers->lingering++;
    bool has_spun = spin_for_change(&workers->lock, &workers->wake_count, awake_until_ns);
    workers->lingering--;
    if (!has_spun)
        os_condition_wait(&workers->work_posted, &workers->lock, VFS_NO_TIMEOUT);
}

static void serve(void *argument)
{
    Workers *workers = argument;
    uint64_t awake_until_ns = 0;
    os_mutex_lock(&workers->lock);
    while (!workers->is_stopping) {
        if (workers->waking == 0) {
            wait_for_work(workers, awake_until_ns);
            continue;
        }
        workers->waking--;
        workers->idle--;
        bool has_worked = false;
        for (Work *work = most_urgent(workers); work && has_room(workers, work, 0);
             work = most_urgent(workers)) {
            run_counted(workers, work);
            has_worked = true;
        }
        workers->idle++;
        if (has_worked && workers->processors > 1)
            awake_until_ns = os_now_ns() + LINGER_NS;
    }
    os_mutex_unlock(&workers->lock);
}

void work_post(Workers *workers, Work *work, VfsPriority priority, Urgency urgency)
{
    lock_in_this_process(workers);
    work->line = (unsigned)(priority - VFS_PRIORITY_LOW) * URGENCY_COUNT + urgency;
    WorkLine *line = &workers->lines[work->line];
    work->is_queued = true;
    VFS_LINK_LAST(line, work);
    VfsWorkFunction *has_work = workers->limit == 0 ? workers->has_work : NULL;
    void *context = workers->has_work_context;
    unlock_and_wake(workers);
    if (has_work)
        has_work(context);
}

/* Needs the lock. */
static bool is_attended(const Workers *workers)
{
    return workers->limit > 0 && workers->count > 0 && thread_is_sure_to_run(&workers->threads[0]);
}

static bool work_here(Workers *workers, bool only_if_unattended)
{
    lock_in_this_process(workers);
    Work *work = only_if_unattended && is_attended(workers) ? NULL : most_urgent(workers);
    unsigned level = work ? level_of(work) : 0;
    if (work)
        work_withdraw(workers, work);
    os_mutex_unlock(&workers->lock);
    if (work)
        run_work(work, level);
    return work != NULL;
}

bool work_if_unattended(Workers *workers)
{
    return work_here(workers, true);
}

void work_if_abandoned(Workers *workers)
{
    lock_in_this_process(workers);
    bool is_abandoned = !is_attended(workers) && !workers->is_left_to_game;
    os_mutex_unlock(&workers->lock);
    if (!is_abandoned)
        return;
    uint64_t until_ns = os_now_ns() + POLL_WORK_NS;
    while (work_if_unattended(workers) && os_now_ns() < until_ns)
        continue;
}

bool vfs_work(Vfs *vfs)
{
    return vfs && work_here(&async_of(vfs)->workers, false);
}

bool work_as_worker(Workers *workers, WorkFilter *suits, const void *context)
{
    lock_in_this_process(workers);
    Work *work = most_urgent(workers);
    if (!work || !has_room(workers, work, 0) || !suits(work, context)) {
        os_mutex_unlock(&workers->lock);
        return false;
    }
    run_counted(workers, work);
    unlock_and_wake(workers);
    return true;
}

unsigned workers_beside_caller(const Workers *workers)
{
    unsigned limit = workers->limit;
    return limit < workers->processors ? limit : limit - 1;
}

bool work_is_cancelled(void)
{
    const atomic_bool *flag = this_threads_work.is_cancelled;
    return flag && atomic_load_explicit(flag, memory_order_relaxed);
}

VfsStatus workers_set(Workers *workers, uint64_t count, bool is_left_to_game,
                      VfsWorkFunction *has_work, void *context)
{
    if (count > MAX_WORKERS)
        return fail(VFS_ERROR_LIMIT, "the limit is %d workers", MAX_WORKERS);
    lock_in_this_process(workers);
    workers->limit = (unsigned)count;
    workers->is_left_to_game = is_left_to_game;
    workers->has_work = has_work;
    workers->has_work_context = context;
    size_t waiting = 0;
    for (size_t line = 0; line < PRIORITY_COUNT * URGENCY_COUNT; line++)
        for (const Work *work = workers->lines[line].first; work; work = work->next)
            waiting++;
    unlock_and_wake(workers);
    for (; count == 0 && has_work && waiting > 0; waiting--)
        has_work(context);
    return VFS_OK;
}
