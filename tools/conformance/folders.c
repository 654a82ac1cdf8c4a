/* The rules of making, moving and removing folders. */
#include "trial.h"

#define MOST_FAULTS 60

static void check_making(Trial *trial)
{
    const char *deep = step_new_folder(trial, "a/b/c");
    step_expect_folder(trial, trial_path(trial, "a"));
    step_expect_folder(trial, trial_path(trial, "a/b"));
    step_expect_folder(trial, deep);
    const char *file = step_new_file(trial, "a/b/file");
    step_new_folder(trial, "a/b");
    step_expect(trial, file, old_bytes(trial));
    step_expect_listed(trial, deep, VFS_KIND_FOLDER);
    step_expect_count(trial, deep, 0);
}

static void check_implied_folders(Trial *trial)
{
    const char *file = step_new_file(trial, "a/b/c/file");
    step_expect(trial, file, old_bytes(trial));
    step_expect_folder(trial, trial_path(trial, "a"));
    step_expect_folder(trial, trial_path(trial, "a/b/c"));
    step_expect_listed(trial, trial_path(trial, "a"), VFS_KIND_FOLDER);
    step_expect_listed(trial, trial_path(trial, "a/b"), VFS_KIND_FOLDER);
    step_expect_listed(trial, file, VFS_KIND_FILE);
    const char *moved = trial_path(trial, "x/y/file");
    step_rename(trial, file, moved);
    step_expect(trial, moved, old_bytes(trial));
    step_expect_folder(trial, trial_path(trial, "x/y"));
    step_expect_listed(trial, trial_path(trial, "x"), VFS_KIND_FOLDER);
}

static void check_removing(Trial *trial)
{
    const char *folder = step_new_folder(trial, "folder");
    const char *file = step_new_file(trial, "folder/file");
    const char *neighbour = step_new_file(trial, "folder2");
    must_fail_or_decline(trial, vfs_remove(trial->vfs, trial->devices, folder), VFS_ERROR_NOT_EMPTY,
                         "removing a folder that holds a file");
    step_expect(trial, file, old_bytes(trial));
    step_remove(trial, file);
    const char *inner = step_new_folder(trial, "folder/inner");
    must_fail(trial, vfs_remove(trial->vfs, trial->devices, folder), VFS_ERROR_NOT_EMPTY,
              "removing a folder that holds a folder");
    step_remove(trial, inner);
    step_expect_folder(trial, folder);
    step_remove(trial, folder);
    step_expect_none(trial, folder);
    step_expect(trial, neighbour, old_bytes(trial));
}

static void check_folder_as_file(Trial *trial)
{
    const char *file = step_new_file(trial, "folder/file");
    const char *folder = trial_path(trial, "folder");
    if (!goes_on(trial))
        return;
    must_fail(trial, try_opening(trial, folder, VFS_READ), VFS_ERROR_IS_FOLDER, "opening a folder");
    must_refuse(trial, try_opening(trial, folder, VFS_WRITE), "writing over a folder");
    step_expect_folder(trial, folder);
    step_expect(trial, file, old_bytes(trial));
}

static void check_under_file(Trial *trial)
{
    const char *file = step_new_file(trial, "file");
    const char *other = step_new_file(trial, "other");
    const char *const below[] = {trial_path(trial, "file/a"), trial_path(trial, "file/b/c")};
    for (size_t i = 0; i < COUNT(below) && goes_on(trial); i++) {
        must_refuse(trial, try_opening(trial, below[i], VFS_WRITE), "writing under a file");
        must_refuse(trial, vfs_make_folder(trial->vfs, trial->devices, below[i]),
                    "making a folder under a file");
        must_refuse(trial, vfs_rename(trial->vfs, trial->devices, other, below[i]),
                    "renaming to a path under a file");
    }
    must_refuse(trial, vfs_make_folder(trial->vfs, trial->devices, file),
                "making a folder where a file is");
    step_expect(trial, file, old_bytes(trial));
    step_expect(trial, other, old_bytes(trial));
}

static void check_moving(Trial *trial)
{
    const char *const old_paths[] = {step_new_file(trial, "old/file"),
                                     step_new_file(trial, "old/in/deep")};
    const char *const new_paths[] = {trial_path(trial, "newer/file"),
                                     trial_path(trial, "newer/in/deep")};
    const char *neighbour = step_new_file(trial, "old2/file");
    trial_path(trial, "newer2/file"); /* where a rename by prefix would leave it */
    step_expect(trial, old_paths[0], old_bytes(trial)); /* fills any cache */
    step_rename(trial, trial_path(trial, "old"), trial_path(trial, "newer"));
    for (size_t i = 0; i < COUNT(old_paths); i++) {
        step_expect(trial, new_paths[i], old_bytes(trial));
        step_expect_none(trial, old_paths[i]);
    }
    step_expect_none(trial, trial_path(trial, "old"));
    step_expect(trial, neighbour, old_bytes(trial));
    step_expect_count(trial, trial_path(trial, "newer"), 2);
}

static void check_replacing(Trial *trial)
{
    const char *const files[] = {step_new_file(trial, "a/one"), step_new_file(trial, "b/two"),
                                 step_new_file(trial, "file")};
    const char *first = trial_path(trial, "a");
    const char *second = trial_path(trial, "b");
    if (!goes_on(trial))
        return;
    must_refuse(trial, vfs_rename(trial->vfs, trial->devices, files[2], first),
                "renaming a file to a folder");
    must_refuse(trial, vfs_rename(trial->vfs, trial->devices, first, files[2]),
                "renaming a folder to a file");
    must_refuse(trial, vfs_rename(trial->vfs, trial->devices, first, second),
                "renaming a folder to another");
    for (size_t i = 0; i < COUNT(files); i++)
        step_expect(trial, files[i], old_bytes(trial));
}

/* The intruder is refused by a device that makes folders at the open, which is as good. */
static void commit_after_intruder(Trial *trial, const char *name, const char *intruder_name,
                                  const char *what)
{
    const char *path = trial_path(trial, name);
    const char *intruder = trial_path(trial, intruder_name);
    Span content = old_bytes(trial);
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write(trial, file, new_bytes(trial));
    if (!goes_on(trial) ||
        vfs_save(trial->vfs, trial->devices, intruder, content.bytes, content.size) != VFS_OK) {
        vfs_discard(file);
        return;
    }
    must_refuse(trial, vfs_close(file), what);
    step_expect(trial, intruder, content);
}

static void check_late_obstacles(Trial *trial)
{
    commit_after_intruder(trial, "a", "a/file",
                          "committing over a folder that came after the open");
    commit_after_intruder(trial, "b/file", "b", "committing under a file that came after the open");
}

static const char *path_in(Trial *trial, const char *folder, const char *name)
{
    char path[VFS_MAX_PATH_BYTES] = "";
    vfs_path_join(path, folder, name);
    return trial_path(trial, path);
}

static void check_starved_rename(Trial *trial)
{
    static const char *const folders[] = {"here", "there"};
    static const char *const names[] = {"one", "two", "in/three"};
    for (size_t i = 0; i < COUNT(names); i++) {
        step_save(trial, path_in(trial, folders[0], names[i]), old_bytes(trial));
        path_in(trial, folders[1], names[i]);
    }
    size_t side = 0;
    bool has_failed = true;
    for (long nth = 1; has_failed && nth <= MOST_FAULTS && goes_on(trial); nth++) {
        const char *from = trial_path(trial, folders[side]);
        const char *to = trial_path(trial, folders[1 - side]);
        heap_countdown = nth;
        VfsStatus status = vfs_rename(trial->vfs, trial->devices, from, to);
        has_failed = atomic_exchange(&heap_countdown, 0) <= 0;
        if (!has_failed)
            may_decline(trial, status, "vfs_rename");
        if (status == VFS_OK)
            side = 1 - side;
        step_expect_folder(trial, trial_path(trial, folders[side]));
        for (size_t i = 0; i < COUNT(names); i++) {
            step_expect(trial, path_in(trial, folders[side], names[i]), old_bytes(trial));
            step_expect_none(trial, path_in(trial, folders[1 - side], names[i]));
        }
    }
}

const Rule folder_rules[] = {
    {"a folder is made with the folders above it",
     "`make_folder` makes each missing folder of the path, and succeeds if all are there.",
     .check = check_making},
    {"writing and renaming make the folders above a file",
     "`stat` and `list` must then show each of them. A device with no folders declines a path with "
     "`/` in it, with VFS_ERROR_UNSUPPORTED.",
     .check = check_implied_folders},
    {"only an empty folder is removed",
     "`remove` returns VFS_ERROR_NOT_EMPTY for a folder that holds anything.",
     .check = check_removing},
    {"a folder is neither read nor written as a file", "`open` returns VFS_ERROR_IS_FOLDER.",
     .check = check_folder_as_file},
    {"nothing is made under a file",
     "Return VFS_ERROR_NOT_FOLDER if any name before the last is a file.",
     .check = check_under_file},
    {"a renamed folder takes all that is in it, and nothing else",
     "Move every path under the folder, at any depth. vfs_path_inside tells \"a/b\" from \"ab\".",
     .check = check_moving},
    {"renaming never replaces a folder, nor a file with one",
     "Only a file replaces a file. Otherwise fail, and change nothing.", .check = check_replacing},
    {"a commit looks at its path again",
     "Since `open`, a folder may have come at the path, or a file above it. Return "
     "VFS_ERROR_IS_FOLDER or VFS_ERROR_NOT_FOLDER.",
     .check = check_late_obstacles},
    {"a rename that runs out of memory moves nothing",
     "Allocate all the new names before you change one, and free them if one fails.",
     .check = check_starved_rename},
    {0},
};
