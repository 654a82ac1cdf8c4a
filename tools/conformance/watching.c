/* The rules of hot reload, for a stack whose source offers it. */
#include "trial.h"
#include "vfs_watch.h"

#define SHARE_OF_TIMEOUT 0.05 /* how long a report may take */
#define MOST_REPEATS 20
#define WATCH_COUNT 2

/* A game may have several watches, and each has to hear of everything. */
typedef struct Watches {
    VfsWatch *each[WATCH_COUNT];
} Watches;

double report_deadline(const Trial *trial)
{
    return seconds_now() + trial->timeout_seconds * SHARE_OF_TIMEOUT;
}

/* A watch gives the source's paths, so they have to be the stack's too. */
VfsLayer *find_watched_source(Trial *trial, const char *path, VfsExtension *out)
{
    Descent descent;
    VfsLayer *source = NULL;
    if (descent_open(trial, path, &descent)) {
        source = descent.handles[descent.count - 1]->layer;
        while (source->below)
            source = source->below;
        VfsStat stat;
        if (trial->host->stat(source, path, VFS_STAT_STORED, &stat) != VFS_OK ||
            vfs_extension(trial->vfs, source->name, VFS_WATCH_EXTENSION, VFS_WATCH_VERSION, out) !=
                VFS_OK)
            source = NULL;
    }
    descent_close(trial, &descent);
    if (!source)
        decide(trial, VERDICT_SKIPPED, "its source does not report changes to these paths");
    return source;
}

static Watches start_watching(Trial *trial, const char *some_file)
{
    Watches watches = {0};
    VfsExtension extension = {0};
    find_watched_source(trial, some_file, &extension);
    vfs_extension_release(&extension);
    for (size_t i = 0; i < WATCH_COUNT && goes_on(trial); i++)
        may_decline(trial, vfs_watch(trial->vfs, trial->devices, &watches.each[i]), "vfs_watch");
    return watches;
}

/* Waits until one watch has given both paths. `second` may be NULL. */
static void await_paths(Trial *trial, VfsWatch *watch, const char *first, const char *second,
                        const char *change)
{
    double deadline = report_deadline(trial);
    while (goes_on(trial)) {
        bool is_last_try = seconds_now() > deadline;
        VfsListing changes;
        must_succeed(trial, vfs_watch_poll(watch, &changes), "vfs_watch_poll");
        if (first && kind_in(&changes, first))
            first = NULL;
        if (second && kind_in(&changes, second))
            second = NULL;
        vfs_listing_free(&changes);
        if (!first && !second)
            return;
        if (is_last_try)
            decide(trial, VERDICT_BROKEN, "%s was not reported after %s", first ? first : second,
                   change);
        step_pause();
    }
}

/* A change may be reported more than once, but not for ever. */
static void await_silence(Trial *trial, VfsWatch *watch)
{
    for (int i = 0; i < MOST_REPEATS && goes_on(trial); i++) {
        VfsListing changes;
        bool has_ours = false;
        must_succeed(trial, vfs_watch_poll(watch, &changes), "vfs_watch_poll");
        for (size_t k = 0; k < changes.count; k++)
            has_ours |= strstr(changes.entries[k].name, trial->rule_prefix) != NULL;
        vfs_listing_free(&changes);
        if (!has_ours)
            return;
    }
    decide(trial, VERDICT_BROKEN, "each poll reports a change, although nothing changes");
}

static void expect_reported(Trial *trial, const Watches *watches, const char *first,
                            const char *second, const char *change)
{
    for (size_t i = 0; i < WATCH_COUNT; i++) {
        await_paths(trial, watches->each[i], first, second, change);
        await_silence(trial, watches->each[i]);
    }
}

static void stop_watching(const Watches *watches)
{
    for (size_t i = 0; i < WATCH_COUNT; i++)
        vfs_watch_close(watches->each[i]);
}

static void check_files(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    Watches watches = start_watching(trial, path);
    const char *added = step_new_file(trial, "added");
    expect_reported(trial, &watches, added, NULL, "it was made");
    step_save(trial, path, trial_sample(trial, 14, old_bytes(trial).size));
    step_save(trial, added, new_bytes(trial));
    expect_reported(trial, &watches, path, added, "it was replaced");
    step_remove(trial, path);
    expect_reported(trial, &watches, path, NULL, "it was removed");
    step_rename(trial, added, path);
    expect_reported(trial, &watches, added, path, "a rename");
    step_save(trial, path, new_bytes(trial)); /* never polled, so the close has to free it */
    stop_watching(&watches);
    step_save(trial, path, old_bytes(trial)); /* must not reach a watcher that is gone */
}

static void check_folders(Trial *trial)
{
    const char *path = step_new_file(trial, "old/in/save");
    Watches watches = start_watching(trial, path);
    step_save(trial, path, new_bytes(trial));
    expect_reported(trial, &watches, path, NULL, "it was replaced");
    const char *added = step_new_file(trial, "new/in/save");
    expect_reported(trial, &watches, added, NULL, "it was made, with its folders");
    step_save(trial, added, new_bytes(trial));
    expect_reported(trial, &watches, added, NULL, "it was replaced in a new folder");
    const char *moved = trial_path(trial, "moved/in/save");
    step_rename(trial, trial_path(trial, "old"), trial_path(trial, "moved"));
    expect_reported(trial, &watches, path, moved, "its folder was renamed");
    stop_watching(&watches);
}

const Rule watching_rules[] = {
    {"a watch hears of each file that comes, changes or goes",
     "Report both names of a rename, keep each watcher's changes apart, and forget a change once "
     "it "
     "is reported.",
     .check = check_files},
    {"a watch reaches into folders",
     "With `is_deep`, watch folders that come later too, and report each file of one that moves.",
     .check = check_folders},
    {0},
};
