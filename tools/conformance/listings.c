/* The rules of which names a stack keeps and lists, on files that the suite writes. */
#include "trial.h"

#define MANY_FILES 1100 /* more than a server's page of 1,000, or a table of 1,024 */
#define LONG_NAME_BYTES 200

/* Returns false if the stack declines the name, which it may. */
static bool save_under(Trial *trial, const char *path, Span content)
{
    VfsStatus status = try_saving(trial, path, VFS_WRITE, content);
    if (is_declined(status) || status == VFS_ERROR_BAD_PATH)
        return false;
    return must_succeed(trial, status, "saving");
}

static void check_names(Trial *trial)
{
    char long_names[2][LONG_NAME_BYTES + 1] = {{0}};
    for (size_t i = 0; i < COUNT(long_names); i++) {
        memset(long_names[i], 'n', LONG_NAME_BYTES);
        long_names[i][LONG_NAME_BYTES - 1] = (char)('1' + i);
    }
    const char *const names[] = {"a \xC5\xBC%#&.txt", "a%20b",      "a b",   "a+b",
                                 "it's;[1]",          "d/.hidden",  "x.tmp", "x..y~",
                                 long_names[0],       long_names[1]};
    bool is_saved[COUNT(names)] = {0};
    for (size_t i = 0; i < COUNT(names) && goes_on(trial); i++)
        is_saved[i] = save_under(trial, trial_path(trial, names[i]), trial_sample(trial, i, 10));
    for (size_t i = 0; i < COUNT(names); i++)
        if (is_saved[i])
            step_expect(trial, trial_path(trial, names[i]), trial_sample(trial, i, 10));
    for (size_t i = 0; i < COUNT(names); i++)
        if (is_saved[i])
            step_expect_listed(trial, trial_path(trial, names[i]), VFS_KIND_FILE);
}

/* `_` and `%` are wildcards to SQL, and `.`, `-` and `0` sort on either side of `/`. */
static void check_prefixes(Trial *trial)
{
    static const char *const names[] = {"a_/one", "a_/in/two", "a_b/three", "ab/four",
                                        "a_.x",   "a_-/five",  "a_0",       "a%/six"};
    for (size_t i = 0; i < COUNT(names); i++)
        step_save(trial, trial_path(trial, names[i]), trial_sample(trial, i, i));
    step_expect_count(trial, trial_path(trial, "a_"), 2);
    step_expect_listed(trial, trial_path(trial, "a_/in"), VFS_KIND_FOLDER);
    step_expect_count(trial, trial_path(trial, "a%"), 1);
    step_expect_count(trial, "", 7);
    for (size_t i = 0; i < COUNT(names); i++)
        step_expect_listed(trial, trial_path(trial, names[i]), VFS_KIND_FILE);
    step_expect_none(trial, trial_path(trial, "a"));
    step_expect_none(trial, trial_path(trial, "a_/i"));
    must_fail(trial, try_listing(trial, trial_path(trial, "a")), VFS_ERROR_NOT_FOUND,
              "listing the start of a folder's name");
}

static void check_phantoms(Trial *trial)
{
    const char *path = trial_path(trial, "save");
    VfsListing before = step_list(trial, "");
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write(trial, file, old_bytes(trial));
    step_expect_listed(trial, path, 0);
    vfs_discard(file);
    step_expect_count(trial, "", 0);
    step_save(trial, path, old_bytes(trial));
    VfsListing after = step_list(trial, "");
    for (size_t i = 0; i < after.count; i++) {
        const char *name = after.entries[i].name;
        if (strstr(name, trial->prefix) && strcmp(name, path) != 0 && !kind_in(&before, name))
            decide(trial, VERDICT_BROKEN, "saving %s also listed \"%s\"", path, name);
    }
    vfs_listing_free(&before);
    vfs_listing_free(&after);
    step_expect_listed(trial, path, VFS_KIND_FILE);

    const char *moved = trial_path(trial, "moved");
    if (goes_on(trial) && vfs_rename(trial->vfs, trial->devices, path, moved) == VFS_OK) {
        step_expect_listed(trial, path, 0);
        step_expect_listed(trial, moved, VFS_KIND_FILE);
        path = moved;
    }
    step_remove(trial, path);
    step_expect_count(trial, "", 0);
}

static void check_large_folder(Trial *trial)
{
    const char *folder = trial_path(trial, "d");
    bool has_folders = vfs_make_folder(trial->vfs, trial->devices, folder) == VFS_OK;
    const char *paths[MANY_FILES];
    size_t count = 0;
    for (; count < MANY_FILES && goes_on(trial); count++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%zu", has_folders ? "d/" : "", count);
        paths[count] = trial_path(trial, name);
        if (!save_under(trial, paths[count], trial_sample(trial, count, count % 50 ? 0 : 8)))
            break;
    }
    step_expect_count(trial, has_folders ? folder : "", count);
    for (size_t i = 0; i < count; i += 50) {
        step_expect(trial, paths[i], trial_sample(trial, i, 8));
        step_expect_listed(trial, paths[i], VFS_KIND_FILE);
    }
}

static bool is_taken(const Trial *trial, const char *path)
{
    VfsFile *file = NULL;
    VfsStatus status =
        vfs_open(trial->vfs, trial->devices, path, VFS_WRITE | trial->write_flags, &file);
    vfs_discard(file);
    return status == VFS_ERROR_EXISTS;
}

static void check_folder_case(Trial *trial)
{
    if (!goes_on(trial) || !save_under(trial, trial_path(trial, "Dir/file"), old_bytes(trial)))
        return;
    must_fail(trial, try_listing(trial, trial_path(trial, "dir")), VFS_ERROR_NOT_FOUND,
              "listing a folder by its name in another case");
    step_new_file(trial, "dir/other");
    step_expect_count(trial, trial_path(trial, "dir"), 1);
    step_expect_count(trial, trial_path(trial, "Dir"), 1);
}

static void check_case(Trial *trial)
{
    const char *mixed = step_new_file(trial, "Save");
    const char *lower = trial_path(trial, "save");
    bool is_one_name = goes_on(trial) && try_opening(trial, lower, VFS_READ) == VFS_OK;
    if (is_one_name && !may_ignore_case(trial, mixed))
        decide(trial, VERDICT_BROKEN, "%s was written, and %s opens", mixed, lower);
    if (!is_one_name)
        step_expect_none(trial, lower);
    if (try_listing(trial, "") == VFS_OK)
        step_expect_listed(trial, mixed, VFS_KIND_FILE);
    /* Windows has no room for both names. Refusing the second also keeps them apart. */
    if (!is_one_name && goes_on(trial) && is_taken(trial, lower)) {
        step_expect(trial, mixed, old_bytes(trial));
        return;
    }
    step_save(trial, lower, new_bytes(trial));
    step_expect(trial, lower, new_bytes(trial));
    step_expect(trial, mixed, is_one_name ? new_bytes(trial) : old_bytes(trial));
    step_expect_count(trial, "", is_one_name ? 1 : 2);
    if (is_one_name)
        return;
    step_remove(trial, lower);
    step_expect(trial, mixed, old_bytes(trial));
    if (goes_on(trial))
        must_fail(trial, vfs_remove(trial->vfs, trial->devices, lower), VFS_ERROR_NOT_FOUND,
                  "removing a file by its name in another case");
    check_folder_case(trial);
    if (!goes_on(trial) || is_declined(vfs_rename(trial->vfs, trial->devices, mixed, lower)))
        return;
    if (try_opening(trial, mixed, VFS_READ) == VFS_OK)
        decide(trial, VERDICT_BROKEN, "a rename that changes only the case left the old name");
    step_expect(trial, lower, old_bytes(trial));
}

const Rule listing_rules[] = {
    {"a written file is listed under its name",
     "Names are UTF-8, may be long, and may hold spaces, dots and punctuation. Decline one that "
     "you "
     "cannot store, and never cut it short. `list` gives names without their folder.",
     .check = check_names},
    {"a listing has the folder's own names, and no others",
     "A path is in a folder if it goes on with `/` after the folder's name: see vfs_path_inside. "
     "Of a deeper path, list only the next name, as a folder.",
     .check = check_prefixes},
    {"a listing has no name that is gone or not yet there",
     "Leave out temporary files and those not yet committed, and update any cached listing.",
     .check = check_phantoms},
    {"a large folder is listed whole", "Follow every page of a listing, and grow fixed tables.",
     .check = check_large_folder},
    {"names keep their letter case",
     "Compare names byte for byte, and list them as they were written. A device that ignores case "
     "sets VFS_IGNORES_CASE.",
     .check = check_case},
    {0},
};
