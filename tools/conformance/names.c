/* The rules of the names that a stack already has. They write nothing. */
#include "trial.h"

#include <inttypes.h>

#define MOST_ENTRIES 5000
#define LARGEST_LOADED_BYTES ((uint64_t)1 << 20)
#define NS_PER_SECOND 1000000000
/* Any present time that is counted in a larger unit lies below this, early in 1970. */
#define EARLIEST_NS ((int64_t)10000000 * NS_PER_SECOND)
#define YEAR_2002_SECONDS 1009843200
#define YEAR_2100_SECONDS 4102444800

typedef void EntryCheck(Trial *trial, const char *path, VfsKind kind);

typedef struct Walk {
    Trial *trial;
    EntryCheck *check;
    size_t count;
} Walk;

static VfsStatus visit(void *context, const char *path, VfsKind kind)
{
    Walk *walk = context;
    walk->check(walk->trial, path, kind);
    return goes_on(walk->trial) && ++walk->count < MOST_ENTRIES ? VFS_OK : VFS_ERROR_CANCELLED;
}

/* A writable stack may hold anything, and others may be changing it: only our files are used. */
static void on_each_entry(Trial *trial, EntryCheck *check)
{
    if (trial->is_writable) {
        for (size_t i = 0; i < trial->subject_count && goes_on(trial); i++)
            check(trial, trial->subjects[i].path, VFS_KIND_FILE);
        return;
    }
    VfsStatus status = vfs_walk(trial->vfs, trial->devices, "", visit, &(Walk){trial, check, 0});
    if (status != VFS_ERROR_CANCELLED)
        may_decline(trial, status, "vfs_walk");
}

static void check_kind(Trial *trial, const char *path, VfsKind kind)
{
    if (kind == VFS_KIND_FOLDER) {
        step_expect_folder(trial, path);
        must_fail(trial, try_opening(trial, path, VFS_READ), VFS_ERROR_IS_FOLDER,
                  "opening a folder");
        return;
    }
    VfsStat stat = step_stat(trial, path);
    if (stat.kind != kind)
        decide(trial, VERDICT_BROKEN, "%s is listed as a file, but is none to vfs_stat", path);
    if (!goes_on(trial) || stat.size > LARGEST_LOADED_BYTES)
        return;
    VfsBlob blob;
    if (must_succeed(trial, vfs_load(trial->vfs, trial->devices, path, &blob), "vfs_load") &&
        blob.size != stat.size)
        decide(trial, VERDICT_BROKEN, "%s has %zu bytes, but vfs_stat says %" PRIu64, path,
               blob.size, stat.size);
    vfs_blob_free(&blob);
}

static void check_kinds(Trial *trial)
{
    step_expect_folder(trial, "");
    on_each_entry(trial, check_kind);
}

static void check_file_as_folder(Trial *trial, const char *path)
{
    char below[VFS_MAX_PATH_BYTES];
    VfsStat stat;
    must_refuse(trial, try_listing(trial, path), "listing a file");
    if (!vfs_path_join(below, path, "x"))
        return;
    must_fail(trial, try_opening(trial, below, VFS_READ), VFS_ERROR_NOT_FOUND,
              "opening a path under a file");
    must_refuse(trial, vfs_stat(trial->vfs, trial->devices, below, &stat),
                "vfs_stat on a path under a file");
}

static void check_missing_folders(Trial *trial)
{
    step_expect_none(trial, trial_path(trial, "absent/file"));
    for (size_t i = 0; i < trial->subject_count; i++)
        check_file_as_folder(trial, trial->subjects[i].path);
    must_fail_or_decline(trial, try_listing(trial, trial_path(trial, "absent")),
                         VFS_ERROR_NOT_FOUND, "listing a missing folder");
}

/* The host's listing also has what games are not shown, such as links. */
static bool is_listed_at_all(const Trial *trial, const char *path)
{
    char folder[VFS_MAX_PATH_BYTES];
    vfs_path_parent(folder, path);
    VfsListing listing;
    VfsStatus status = trial->host->list(trial->top, folder, &listing);
    bool is_listed = is_declined(status) || kind_in(&listing, vfs_path_last_name(path));
    trial->host->free_listing(&listing);
    return is_listed;
}

static void expect_absent_unless_listed(Trial *trial, const char *path)
{
    VfsStat stat;
    bool answers = vfs_stat(trial->vfs, trial->devices, path, &stat) == VFS_OK ||
                   try_opening(trial, path, VFS_READ) == VFS_OK ||
                   try_listing(trial, path) == VFS_OK;
    trial_note_progress(trial);
    if (answers && !is_listed_at_all(trial, path))
        decide(trial, VERDICT_BROKEN, "\"%s\" is in no listing, and yet it is found", path);
}

static void try_similar_names(Trial *trial, const char *path, bool tries_case)
{
    char similar[VFS_MAX_PATH_BYTES];
    const char *name = vfs_path_last_name(path);
    size_t bytes = strlen(path);
    if (bytes + 2 > sizeof similar)
        return;
    memcpy(similar, path, bytes);
    memcpy(similar + bytes, "~", 2);
    expect_absent_unless_listed(trial, similar);
    similar[bytes - 1] = '\0';
    if (strlen(name) > 1 && !strchr(". ", similar[bytes - 2]))
        expect_absent_unless_listed(trial, similar);
    if (!tries_case)
        return;
    expect_absent_unless_listed(trial, name);
    memcpy(similar, path, bytes + 1);
    for (char *letter = similar + (name - path); *letter; letter++)
        if ((*letter | 0x20) >= 'a' && (*letter | 0x20) <= 'z')
            *letter ^= 0x20;
    expect_absent_unless_listed(trial, similar);
}

static void check_similar_names(Trial *trial)
{
    for (size_t i = 0; i < trial->subject_count && goes_on(trial); i++) {
        char path[VFS_MAX_PATH_BYTES];
        bool tries_case = !may_ignore_case(trial, trial->subjects[i].path);
        (void)snprintf(path, sizeof path, "%s", trial->subjects[i].path);
        for (char *end = path + strlen(path); end && goes_on(trial); end = strrchr(path, '/')) {
            *end = '\0';
            try_similar_names(trial, path, tries_case);
        }
    }
}

/* Whole seconds early in 1970 are real times, such as the 1 of a reproducible build, unless they
 * give a date of our age when they are taken for milliseconds or microseconds. */
static bool is_in_larger_unit(int64_t time)
{
    if (time <= 0 || time >= EARLIEST_NS)
        return false;
    if (time % NS_PER_SECOND != 0)
        return true;
    for (int64_t per_second = 1000; per_second < NS_PER_SECOND; per_second *= 1000)
        if (time / per_second > YEAR_2002_SECONDS && time / per_second < YEAR_2100_SECONDS)
            return true;
    return false;
}

static void check_stats(Trial *trial)
{
    VfsStat stats[MAX_SUBJECTS];
    for (size_t i = 0; i < trial->subject_count; i++) {
        const Subject *subject = &trial->subjects[i];
        stats[i] = step_stat(trial, subject->path);
        int64_t time_ns = stats[i].modified_ns;
        if (is_in_larger_unit(time_ns))
            decide(trial, VERDICT_BROKEN, "%s has the time %" PRId64 ", in too large a unit",
                   subject->path, time_ns);
        for (size_t k = 0; k < i && stats[i].identity != 0; k++)
            if (stats[k].identity == stats[i].identity &&
                !spans_are_equal(trial->subjects[k].content, subject->content))
                decide(trial, VERDICT_BROKEN, "%s and %s differ, but have one identity",
                       trial->subjects[k].path, subject->path);
    }
}

const Rule name_rules[] = {
    {"list, stat and open agree on what a path is",
     "A listed folder, and the root, are folders of size 0 to `stat`, and VFS_ERROR_IS_FOLDER to "
     "`open`.",
     .check = check_kinds},
    {"a missing folder is VFS_ERROR_NOT_FOUND, and a file is no folder",
     "`list` must tell a folder with nothing in it from one that is not there.",
     .check = check_missing_folders},
    {"only a listed name is found",
     "Compare whole paths, byte for byte: not their starts, their last names, or in any case. "
     "`list` gives every name that opens.",
     .check = check_similar_names},
    {"times are in nanoseconds, and identities tell files apart",
     "Leave `modified_ns` and `identity` 0 where you do not know them.", .check = check_stats},
    {0},
};
