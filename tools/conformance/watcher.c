/* The rules of a source's watcher, called as mounts call it: on one file, or on one folder. */
#include "trial.h"
#include "vfs_watch.h"

/* One watcher with one tag, which is this struct. */
typedef struct Listener {
    Trial *trial;
    VfsExtension extension;
    const VfsWatchTable *table;
    void *watcher;
    bool is_created;
    bool is_on_file;
    const char *awaited;
    bool has_heard;
    bool has_heard_of_file; /* with VFS_KIND_FILE as what it was */
} Listener;

static VfsStatus hear(void *context, void *tag, const char *path, VfsKind was)
{
    Listener *listener = context;
    if (tag != listener)
        decide(listener->trial, VERDICT_BROKEN, "\"%s\" was reported with the wrong tag", path);
    if (listener->is_on_file && path[0])
        decide(listener->trial, VERDICT_BROKEN, "a watch on one file reported \"%s\"", path);
    if (strcmp(path, listener->awaited) == 0) {
        listener->has_heard = true;
        listener->has_heard_of_file |= was == VFS_KIND_FILE;
    }
    return VFS_OK;
}

static void must_work(Trial *trial, VfsStatus status, const char *slot)
{
    if (status != VFS_OK)
        decide(trial, is_declined(status) ? VERDICT_SKIPPED : VERDICT_BROKEN,
               "the watcher's `%s` failed: %s", slot, trial->host->error_text(status));
}

static void start_listening(Listener *listener, const char *some_file, const char *watched,
                            bool is_deep)
{
    Trial *trial = listener->trial;
    VfsLayer *source = find_watched_source(trial, some_file, &listener->extension);
    if (!source)
        return;
    listener->table = listener->extension.table;
    VfsStatus status = listener->table->create(source->host, &listener->watcher);
    must_work(trial, status, "create");
    listener->is_created = status == VFS_OK;
    if (listener->is_created)
        must_work(trial,
                  listener->table->add(listener->watcher, source, watched, is_deep, listener),
                  "add");
}

static void expect_heard(Listener *listener, const char *path, const char *change)
{
    Trial *trial = listener->trial;
    double deadline = report_deadline(trial);
    listener->awaited = path;
    listener->has_heard = false;
    listener->has_heard_of_file = false;
    while (listener->is_created && goes_on(trial)) {
        bool is_last_try = seconds_now() > deadline;
        must_work(trial, listener->table->poll(listener->watcher, hear, listener), "poll");
        if (listener->has_heard)
            return;
        if (is_last_try)
            decide(trial, VERDICT_BROKEN, "\"%s\" was not reported after %s", path, change);
        step_pause();
    }
}

static void stop_listening(Listener *listener)
{
    if (listener->is_created) {
        listener->table->remove(listener->watcher, listener);
        listener->table->destroy(listener->watcher);
    }
    vfs_extension_release(&listener->extension);
}

static void check_one_file(Trial *trial)
{
    Listener listener = {.trial = trial, .is_on_file = true};
    const char *path = step_new_file(trial, "save");
    start_listening(&listener, path, path, false);
    step_new_file(trial, "save2");
    step_save(trial, path, new_bytes(trial));
    expect_heard(&listener, "", "the watched file was replaced");
    stop_listening(&listener);
}

static void check_shallow_folder(Trial *trial)
{
    Listener listener = {.trial = trial};
    const char *path = step_new_file(trial, "folder/save");
    start_listening(&listener, path, trial_path(trial, "folder"), false);
    step_new_file(trial, "folder/added");
    expect_heard(&listener, "added", "it was made in a folder that is watched without `is_deep`");
    step_remove(trial, path);
    expect_heard(&listener, "save", "it was removed");
    if (!listener.has_heard_of_file)
        decide(trial, VERDICT_BROKEN, "`was` is not VFS_KIND_FILE for a file that was removed");
    stop_listening(&listener);
}

static void check_missing_folder(Trial *trial)
{
    Listener listener = {.trial = trial};
    start_listening(&listener, step_new_file(trial, "save"), trial_path(trial, "later"), true);
    step_new_file(trial, "later/in/save");
    expect_heard(&listener, "in/save", "it was made, together with the watched folder");
    stop_listening(&listener);
}

static void check_folders(Trial *trial)
{
    check_shallow_folder(trial);
    check_missing_folder(trial);
}

const Rule watcher_rules[] = {
    {"a watch on one file reports it with an empty path",
     "A mounted archive is watched so, without `is_deep`. A name that only starts the same is "
     "another file.",
     .check = check_one_file},
    {"a watch on one folder reports paths relative to it",
     "Without `is_deep`, report the names in the folder itself. It need not exist when it is "
     "added.",
     .check = check_folders},
    {0},
};
