/* The rules of writing one file, in each mode. */
#include "trial.h"

static void check_replacing(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    step_expect(trial, path, old_bytes(trial)); /* fills any cache */
    step_save(trial, path, new_bytes(trial));
    step_expect(trial, path, new_bytes(trial));
    step_save(trial, path, trial_sample(trial, 0, 0));
    step_expect(trial, path, trial_sample(trial, 0, 0));
}

static void check_discarding(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    const char *other = trial_path(trial, "discarded");
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write(trial, file, new_bytes(trial));
    step_expect(trial, path, old_bytes(trial));
    vfs_discard(file);
    step_expect(trial, path, old_bytes(trial));
    file = step_open(trial, other, VFS_WRITE);
    step_write(trial, file, new_bytes(trial));
    step_expect_none(trial, other);
    vfs_discard(file);
    step_expect_none(trial, other);
}

static void check_open_reader(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    const Subject old = {.path = vfs_unconst(path), .content = old_bytes(trial)};
    VfsFile *reader = step_open(trial, path, VFS_READ);
    size_t got = 0;
    if (reader)
        must_succeed(trial, vfs_read_at(reader, 0, trial->buffer, 10, &got), "vfs_read_at");
    step_save(trial, path, new_bytes(trial));
    if (goes_on(trial) && vfs_read_at(reader, 10, trial->buffer, 9000, &got) == VFS_OK)
        must_match(trial, &old, 10, 9000, (Span){trial->buffer, got});
    vfs_discard(reader);
}

static void check_removed_reader(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    VfsFile *reader = step_open(trial, path, VFS_READ);
    size_t got = 0;
    if (reader && vfs_remove(trial->vfs, trial->devices, path) == VFS_OK) {
        step_save(trial, trial_path(trial, "next"), new_bytes(trial));
        if (goes_on(trial) && vfs_read_at(reader, 0, trial->buffer, 9000, &got) == VFS_OK)
            must_equal(trial, path, old_bytes(trial), (Span){trial->buffer, got});
    }
    vfs_discard(reader);
}

static void check_readers(Trial *trial)
{
    check_open_reader(trial);
    check_removed_reader(trial);
}

static void check_flags(Trial *trial)
{
    const char *path = trial_path(trial, "flags");
    step_save_with(trial, path, VFS_WRITE | VFS_NO_SYNC, trial_sample(trial, 1, 100));
    step_expect(trial, path, trial_sample(trial, 1, 100));
}

const Rule mode_flags = {"a mode may come with flags",
                         "Test `file->mode & VFS_WRITE`, since VFS_NO_SYNC and others may be set.",
                         .check = check_flags};

static void step_close_refused(Trial *trial, VfsFile *file, VfsStatus wanted, const char *what)
{
    if (goes_on(trial))
        must_fail(trial, vfs_close(file), wanted, what);
    else
        vfs_discard(file);
}

/* Skips the rest of the rule if the stack takes one writer of a path at a time. */
static void step_overtake(Trial *trial, const char *path, Span content)
{
    if (!goes_on(trial))
        return;
    VfsStatus status = vfs_save(trial->vfs, trial->devices, path, content.bytes, content.size);
    if (status == VFS_ERROR_BUSY)
        decide(trial, VERDICT_SKIPPED, "%s", vfs_last_error());
    may_decline(trial, status, "a second writer's vfs_save");
}

static void check_creating_only(Trial *trial)
{
    const char *path = trial_path(trial, "save");
    step_save_with(trial, path, VFS_WRITE | VFS_CREATE_ONLY, old_bytes(trial));
    must_fail(trial, try_opening(trial, path, VFS_WRITE | VFS_CREATE_ONLY), VFS_ERROR_EXISTS,
              "creating a file that is there");
    step_expect(trial, path, old_bytes(trial));

    path = trial_path(trial, "raced");
    VfsFile *file = step_open(trial, path, VFS_WRITE | VFS_CREATE_ONLY);
    step_overtake(trial, path, new_bytes(trial));
    step_close_refused(trial, file, VFS_ERROR_EXISTS, "creating a file that came after the open");
    step_expect(trial, path, new_bytes(trial));

    Span nothing = trial_sample(trial, 0, 0);
    path = trial_path(trial, "empty");
    file = step_open(trial, path, VFS_WRITE | VFS_CREATE_ONLY);
    step_write(trial, file, old_bytes(trial));
    step_overtake(trial, path, nothing);
    step_close_refused(trial, file, VFS_ERROR_EXISTS,
                       "creating a file over an empty one that came after the open");
    step_expect(trial, path, nothing);
}

static void check_overtaking(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    Span same_size = trial_sample(trial, 14, new_bytes(trial).size);
    step_save_with(trial, path, VFS_WRITE | VFS_IF_UNCHANGED, same_size);
    step_expect(trial, path, same_size);

    VfsFile *file = step_open(trial, path, VFS_WRITE | VFS_IF_UNCHANGED);
    step_overtake(trial, path, new_bytes(trial));
    step_close_refused(trial, file, VFS_ERROR_BUSY, "committing over another's work");
    step_expect(trial, path, new_bytes(trial));

    const char *fresh = trial_path(trial, "fresh");
    file = step_open(trial, fresh, VFS_WRITE | VFS_IF_UNCHANGED);
    step_overtake(trial, fresh, new_bytes(trial));
    step_close_refused(trial, file, VFS_ERROR_BUSY, "committing over a file that has come");

    file = step_open(trial, path, VFS_WRITE | VFS_IF_UNCHANGED);
    if (file && vfs_remove(trial->vfs, trial->devices, path) == VFS_OK)
        step_close_refused(trial, file, VFS_ERROR_BUSY, "committing a file that has been removed");
    else
        vfs_discard(file);
}

static void write_in_turns(Trial *trial, VfsFile *first, VfsFile *second)
{
    Span old = old_bytes(trial);
    step_write(trial, first, (Span){old.bytes, 4200});
    step_write(trial, second, new_bytes(trial));
    step_write(trial, first, (Span){old.bytes + 4200, old.size - 4200});
}

static void check_two_writers(Trial *trial)
{
    const char *path = trial_path(trial, "one");
    const char *other = trial_path(trial, "two");
    VfsFile *first = step_open(trial, path, VFS_WRITE);
    VfsFile *second = step_open(trial, other, VFS_WRITE);
    write_in_turns(trial, first, second);
    step_close(trial, first);
    step_close(trial, second);
    step_expect(trial, path, old_bytes(trial));
    step_expect(trial, other, new_bytes(trial));

    first = step_open(trial, path, VFS_WRITE);
    step_write(trial, first, old_bytes(trial));
    step_overtake(trial, path, new_bytes(trial));
    step_expect(trial, path, new_bytes(trial));
    if (!goes_on(trial)) {
        vfs_discard(first);
        return;
    }
    VfsStatus status = vfs_close(first);
    if (status != VFS_ERROR_BUSY)
        may_decline(trial, status, "the slower writer's vfs_close");
    step_expect(trial, path, status == VFS_OK ? old_bytes(trial) : new_bytes(trial));
}

static void check_appending(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    Span old = old_bytes(trial);
    step_save_with(trial, path, VFS_APPEND, (Span){old.bytes + old.size, 777});
    step_expect(trial, path, (Span){old.bytes, old.size + 777});

    VfsFile *file = step_open(trial, path, VFS_APPEND);
    step_write(trial, file, new_bytes(trial));
    vfs_discard(file);
    step_expect(trial, path, (Span){old.bytes, old.size + 777});

    path = trial_path(trial, "log");
    step_save_with(trial, path, VFS_APPEND, old);
    step_expect(trial, path, old);
}

/* Writes to the file, and to its copy in the trial's buffer. */
static void step_write_at(Trial *trial, VfsFile *file, size_t offset, Span content)
{
    memcpy(trial->buffer + offset, content.bytes, content.size);
    if (goes_on(trial))
        may_decline(trial, vfs_seek(file, (int64_t)offset, SEEK_SET), "vfs_seek");
    step_write(trial, file, content);
}

static void check_updating(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    Span old = old_bytes(trial);
    memcpy(trial->buffer, old.bytes, old.size);
    VfsFile *file = step_open(trial, path, VFS_UPDATE);
    step_write_at(trial, file, 1001, trial_sample(trial, 13, 333));
    step_close(trial, file);
    step_expect(trial, path, (Span){trial->buffer, old.size});

    Span grown = {trial->buffer, old.size + 200};
    uint8_t *read_back = trial->buffer + grown.size;
    size_t got = 0;
    file = step_open(trial, path, VFS_UPDATE);
    step_write_at(trial, file, old.size - 100, trial_sample(trial, 15, 300));
    if (goes_on(trial))
        may_decline(trial, vfs_read_at(file, 0, read_back, 9000, &got), "vfs_read_at");
    must_equal(trial, path, grown, (Span){read_back, got});
    step_close(trial, file);
    step_expect(trial, path, grown);
    must_fail(trial, try_opening(trial, trial_path(trial, "absent"), VFS_UPDATE),
              VFS_ERROR_NOT_FOUND, "updating a missing file");
}

static void check_gaps(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    memset(trial->buffer, 0, 7000);
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write_at(trial, file, 0, trial_sample(trial, 1, 100));
    step_write_at(trial, file, 6000, trial_sample(trial, 2, 1000));
    step_close(trial, file);
    step_expect(trial, path, (Span){trial->buffer, 7000});
}

static void check_going_back(Trial *trial)
{
    const char *path = trial_path(trial, "save");
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write_at(trial, file, 0, old_bytes(trial));
    step_write_at(trial, file, 4, trial_sample(trial, 2, 16));
    step_close(trial, file);
    step_expect(trial, path, (Span){trial->buffer, old_bytes(trial).size});
}

static void flush_twice(Trial *trial, const char *path, unsigned mode)
{
    Span all = trial_sample(trial, 11, 10000);
    VfsFile *file = step_open(trial, path, mode);
    for (size_t size = 5000; size <= all.size; size += 5000) {
        step_write(trial, file, (Span){all.bytes + size - 5000, 5000});
        if (goes_on(trial))
            may_decline(trial, vfs_flush(file), "vfs_flush");
        step_expect(trial, path, (Span){all.bytes, size});
    }
    step_write(trial, file, new_bytes(trial));
    vfs_discard(file);
    step_expect(trial, path, all);
}

static void check_flushing(Trial *trial)
{
    flush_twice(trial, trial_path(trial, "save"), VFS_WRITE);
    flush_twice(trial, trial_path(trial, "log"), VFS_APPEND);
}

static void check_renaming(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    const char *other = trial_path(trial, "moved");
    step_save(trial, other, new_bytes(trial));
    step_expect(trial, path, old_bytes(trial)); /* fills any cache */
    step_expect(trial, other, new_bytes(trial));
    step_rename(trial, other, path);
    step_expect(trial, path, new_bytes(trial));
    step_expect_none(trial, other);
    must_fail(trial, vfs_rename(trial->vfs, trial->devices, other, path), VFS_ERROR_NOT_FOUND,
              "renaming a missing file");
    step_rename(trial, path, other);
    step_expect(trial, other, new_bytes(trial));
    step_expect_none(trial, path);
}

static void check_removing(Trial *trial)
{
    const char *path = step_new_file(trial, "save");
    const char *neighbour = step_new_file(trial, "save2");
    step_expect(trial, path, old_bytes(trial)); /* fills any cache */
    step_remove(trial, path);
    step_expect_none(trial, path);
    must_fail(trial, vfs_remove(trial->vfs, trial->devices, path), VFS_ERROR_NOT_FOUND,
              "removing a missing file");
    step_expect(trial, neighbour, old_bytes(trial));
}

const Rule writing_rules[] = {
    {"writing replaces the whole file", "VFS_WRITE starts from nothing. No old byte may stay.",
     .check = check_replacing},
    {"a file appears only at its commit",
     "Write to one side and switch in `commit`. `close` without it must leave the old file, or "
     "a crash loses a save.",
     .check = check_discarding},
    {"a reader never mixes two versions",
     "An open file goes on giving the bytes that it had, or else fails.", .check = check_readers},
    {"VFS_CREATE_ONLY never replaces",
     "Return VFS_ERROR_EXISTS from `open` or `commit`, or decline the flag in `open` with "
     "VFS_ERROR_UNSUPPORTED. A filter passes the mode on with vfs_open_below.",
     .check = check_creating_only},
    {"VFS_IF_UNCHANGED never undoes another writer's work",
     "Return VFS_ERROR_BUSY from `commit` if the file has changed since `open`, or decline the "
     "flag there with VFS_ERROR_UNSUPPORTED. Appending and updating rely on it.",
     .check = check_overtaking},
    {"appending adds to the end",
     "With VFS_EDITS_IN_PLACE, the first write comes at the old size. Without that flag the core "
     "appends for you.",
     .check = check_appending},
    {"updating changes only what is written",
     "With VFS_EDITS_IN_PLACE, writes come at any offset. Without that flag the core updates for "
     "you.",
     .check = check_updating},
    {"a write past the end leaves a gap of zeroes", "Clear the bytes between the end and `offset`.",
     .check = check_gaps},
    {"a write can go back over what is written",
     "Honour `offset`, and do not let the file shrink; or else set VFS_WRITES_IN_ORDER.",
     .check = check_going_back},
    {"a flush keeps what is written so far",
     "With VFS_COMMITS_REPEATEDLY, `close` goes back to the last commit and no further.",
     .check = check_flushing},
    {"writers that are open together do not mix",
     "Give each handle a buffer or a temporary name of its own. A second writer of one path may be "
     "refused with VFS_ERROR_BUSY.",
     .check = check_two_writers},
    {"renaming replaces a file",
     "The bytes move, so a filter must not tie them to the path unless it has `rename`.",
     .check = check_renaming},
    {"a removed file is gone", "After `remove`, `open` and `stat` return VFS_ERROR_NOT_FOUND.",
     .check = check_removing},
    {0},
};
