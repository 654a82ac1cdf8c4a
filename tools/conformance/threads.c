/* Runs a job on several threads, and has the rule for threads that write. */
#include "trial.h"
#include "vfs_async.h"

#define LONGEST_WAIT_MS 1000
#define WRITING_ROUNDS 12

typedef struct Race {
    const Trial *trial;
    ThreadFunction *job;
    const void *context;
    VfsLock *lock;
    VfsCondition *all_are_ready;
    size_t ready_count;
} Race;

/* Without the wait, one thread could do every short job before the others woke. */
static VfsStatus start_together(void *context, size_t index, unsigned worker)
{
    Race *race = context;
    const VfsHost *host = race->trial->host;
    (void)worker;
    host->lock(race->lock);
    if (++race->ready_count < THREAD_COUNT)
        host->wait(race->all_are_ready, race->lock, LONGEST_WAIT_MS);
    else
        host->wake_all(race->all_are_ready);
    host->unlock(race->lock);
    return race->job(race->trial, race->context, index);
}

void step_on_threads(Trial *trial, ThreadFunction *job, const void *context)
{
    const VfsHost *host = trial->host;
    if (!must_succeed(trial, vfs_set_workers(trial->vfs, THREAD_COUNT, NULL, NULL),
                      "vfs_set_workers"))
        return;
    Race race = {trial, job, context, host->create_lock(host), host->create_condition(host), 0};
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (race.lock && race.all_are_ready)
        status = host->run_jobs(host, THREAD_COUNT, THREAD_COUNT, start_together, &race);
    if (status != VFS_OK)
        decide(trial, is_declined(status) ? VERDICT_SKIPPED : VERDICT_BROKEN, "on %d threads: %s",
               THREAD_COUNT, host->error_text(status));
    host->destroy_condition(host, race.all_are_ready);
    host->destroy_lock(host, race.lock);
}

typedef struct Targets {
    const char *own[THREAD_COUNT];
    const char *shared;
} Targets;

static Span bytes_of_thread(const Trial *trial, size_t number)
{
    return trial_sample(trial, number, 4200 + number * 100);
}

/* The file has to be the whole work of one of the threads from `first` to `last`. */
static VfsStatus expect_writer(const Trial *trial, const char *path, size_t first, size_t last)
{
    VfsBlob blob;
    VfsStatus status = vfs_load(trial->vfs, trial->devices, path, &blob);
    bool is_whole = false;
    for (size_t number = first; number <= last; number++)
        is_whole |= spans_are_equal((Span){blob.data, blob.size}, bytes_of_thread(trial, number));
    vfs_blob_free(&blob);
    /* A reader may fail when its file is replaced, but the file is never missing. */
    if (status != VFS_OK && (first == last || status == VFS_ERROR_NOT_FOUND))
        return status;
    if (status == VFS_OK && !is_whole)
        return vfs_fail(trial->host, VFS_ERROR_DAMAGED, "%s is not what any thread saved", path);
    return VFS_OK;
}

static VfsStatus write_one_round(const Trial *trial, const Targets *targets, size_t number)
{
    Span content = bytes_of_thread(trial, number);
    VfsStatus status = try_saving(trial, targets->own[number], VFS_WRITE, content);
    if (status == VFS_OK)
        status = expect_writer(trial, targets->own[number], number, number);
    if (status != VFS_OK)
        return status;
    status = try_saving(trial, targets->shared, VFS_WRITE, content);
    if (status != VFS_OK && status != VFS_ERROR_BUSY)
        return status;
    (void)try_listing(trial, "");
    return expect_writer(trial, targets->shared, 0, THREAD_COUNT - 1);
}

static VfsStatus write_files(const Trial *trial, const void *context, size_t number)
{
    VfsStatus status = VFS_OK;
    for (int round = 0; round < WRITING_ROUNDS && status == VFS_OK; round++)
        status = write_one_round(trial, context, number);
    return status;
}

static void check_writers(Trial *trial)
{
    Targets targets = {.shared = trial_path(trial, "shared")};
    for (size_t i = 0; i < THREAD_COUNT; i++)
        targets.own[i] = trial_path(trial, (char[]){(char)('a' + i), '\0'});
    step_save(trial, targets.shared, bytes_of_thread(trial, 0));
    step_on_threads(trial, write_files, &targets);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        step_expect(trial, targets.own[i], bytes_of_thread(trial, i));
}

const Rule thread_rules[] = {
    {"threads can write at once",
     "Above VFS_THREADING_NONE, lock what the layer's files share. `commit` replaces a file in one "
     "step, and does not remove it first.",
     .check = check_writers},
    {0},
};
