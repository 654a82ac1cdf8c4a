/* The rules of what `stat` says about a file that changes. */
#include "trial.h"

#include <inttypes.h>
#include <time.h>

#define NS_PER_SECOND 1000000000
#define MOST_REWRITES 20
#define CLOCK_SLACK_SECONDS (2 * 24 * 3600) /* a server's clock may be in another zone */

/* Fails if the path has the version `*last`, which then becomes the present one. */
static void expect_new_version(Trial *trial, const char *path, uint64_t *last, const char *change)
{
    uint64_t version = step_stat(trial, path).version;
    if (version == *last)
        decide(trial, VERDICT_BROKEN, "the version stayed the same after %s", change);
    *last = version;
}

static bool edit(Trial *trial, const char *path, unsigned mode)
{
    Span added = {(const uint8_t *)"edit", 4};
    return goes_on(trial) && try_saving(trial, path, mode, added) == VFS_OK;
}

static void check_file_versions(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    const char *other = trial_path(trial, "other");
    size_t size = old_bytes(trial).size;
    uint64_t first = step_stat(trial, path).version;
    if (goes_on(trial) && vfs_remove(trial->vfs, trial->devices, path) == VFS_OK) {
        step_save(trial, path, trial_sample(trial, 13, size));
        expect_new_version(trial, path, &first, "the file was removed and written again");
    }
    uint64_t version = first;
    step_save(trial, other, trial_sample(trial, 14, size));
    if (goes_on(trial) && vfs_rename(trial->vfs, trial->devices, other, path) == VFS_OK)
        expect_new_version(trial, path, &version, "another file was renamed over it");
    for (size_t variant = 15; variant < 18; variant++) {
        step_save(trial, path, trial_sample(trial, variant, size));
        expect_new_version(trial, path, &version, "the bytes changed");
    }
    if (edit(trial, path, VFS_UPDATE))
        expect_new_version(trial, path, &version, "an update");
    if (edit(trial, path, VFS_APPEND))
        expect_new_version(trial, path, &version, "an append");
}

static void check_root_version(Trial *trial)
{
    uint64_t version = step_stat(trial, "").version;
    const char *added = step_new_file(trial, "added");
    expect_new_version(trial, "", &version, "a file was added to the root");
    step_remove(trial, added);
    expect_new_version(trial, "", &version, "a file was removed from the root");
}

static void check_versions_across_folders(Trial *trial)
{
    const char *from = trial_path(trial, "d");
    const char *to = trial_path(trial, "d/in");
    const char *path = step_new_file(trial, "d/leaving");
    uint64_t from_version = step_stat(trial, from).version;
    step_new_file(trial, "d/in/first");
    expect_new_version(trial, from, &from_version, "a write made a folder in the folder");
    uint64_t to_version = step_stat(trial, to).version;
    const char *moved = trial_path(trial, "d/in/arrived");
    if (!goes_on(trial) || vfs_rename(trial->vfs, trial->devices, path, moved) != VFS_OK)
        return;
    expect_new_version(trial, from, &from_version, "a file was moved out of the folder");
    expect_new_version(trial, to, &to_version, "a file was moved into the folder");
}

static void check_folder_versions(Trial *trial)
{
    check_root_version(trial);
    const char *folder = trial_path(trial, "d");
    step_new_file(trial, "d/first");
    uint64_t version = step_stat(trial, folder).version;
    const char *added = step_new_file(trial, "d/added");
    expect_new_version(trial, folder, &version, "a file was added to the folder");
    const char *moved = trial_path(trial, "d/moved");
    if (goes_on(trial) && vfs_rename(trial->vfs, trial->devices, added, moved) == VFS_OK) {
        expect_new_version(trial, folder, &version, "a file in the folder was renamed");
        added = moved;
    }
    step_remove(trial, added);
    expect_new_version(trial, folder, &version, "a file was removed from the folder");
    check_versions_across_folders(trial);
}

/* A clock ticks in steps, so one rewrite may keep the time. Whole seconds are not waited for. */
static void expect_later_time(Trial *trial, const char *path, int64_t first_ns)
{
    if (first_ns % NS_PER_SECOND == 0)
        return;
    for (int i = 0; i < MOST_REWRITES && goes_on(trial); i++) {
        if (step_stat(trial, path).modified_ns > first_ns)
            return;
        step_pause();
        step_save(trial, path, new_bytes(trial));
    }
    decide(trial, VERDICT_BROKEN, "the time stayed the same when the file was replaced");
}

static void check_times(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    int64_t first_ns = step_stat(trial, path).modified_ns;
    if (first_ns == 0)
        decide(trial, VERDICT_SKIPPED, "it keeps no times");
    int64_t age_seconds = (int64_t)time(NULL) - first_ns / NS_PER_SECOND;
    if (age_seconds > CLOCK_SLACK_SECONDS || age_seconds < -CLOCK_SLACK_SECONDS)
        decide(trial, VERDICT_BROKEN, "a new file has the time %" PRId64 ", which is not now",
               first_ns);
    step_expect(trial, path, old_bytes(trial));
    if (step_stat(trial, path).modified_ns != first_ns)
        decide(trial, VERDICT_BROKEN, "the time changed, although the file was only read");
    step_save(trial, path, new_bytes(trial));
    if (step_stat(trial, path).modified_ns < first_ns)
        decide(trial, VERDICT_BROKEN, "the time went back when the file was replaced");
    expect_later_time(trial, path, first_ns);
}

static void check_fresh_sizes(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    step_stat(trial, path); /* fills any cache */
    step_save(trial, path, new_bytes(trial));
    if (step_stat(trial, path).size != new_bytes(trial).size)
        decide(trial, VERDICT_BROKEN, "vfs_stat has the wrong size after the file was replaced");
    if (edit(trial, path, VFS_APPEND) && step_stat(trial, path).size != new_bytes(trial).size + 4)
        decide(trial, VERDICT_BROKEN, "vfs_stat has the wrong size after an append");
}

const Rule version_rules[] = {
    {"a changed file has a new version",
     "Caches trust `version`. Leave it 0 in `stat`, and the core supplies one.",
     .check = check_file_versions},
    {"a folder whose names change has a new version",
     "Cached listings trust it. Leave it 0 in `stat`, and the core supplies one.",
     .check = check_folder_versions},
    {"a file's time is when it was written",
     "`modified_ns` counts nanoseconds since 1970. Leave it 0 if you keep no time.",
     .check = check_times},
    {"stat follows a file's size", "Update what `stat` reads at each commit.",
     .check = check_fresh_sizes},
    {0},
};
