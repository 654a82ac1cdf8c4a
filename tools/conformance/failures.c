/* The rules of hard times: memory runs out, the layer below fails, or a game runs for long. */
#include "trial.h"

#define FAULTY "test-device-fault"
#define MOST_FAULTS 60
#define LARGEST_SWEPT_BYTES 70000
#define REPEAT_COUNT 32

static atomic_long fault_countdown;

static VfsStatus next_fault(const VfsHost *host)
{
    if (countdown_ends(&fault_countdown))
        return vfs_fail(host, VFS_ERROR_IO, "the test made this call fail");
    return VFS_OK;
}

static VfsStatus faulty_open(VfsHandle *file, const char *path)
{
    VfsStatus status = next_fault(file->host);
    return status == VFS_OK ? vfs_open_below(file, path) : status;
}

static VfsStatus faulty_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    VfsStatus status = next_fault(file->host);
    return status == VFS_OK ? file->host->read(file->below, offset, buffer, size, got) : status;
}

static VfsStatus faulty_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    VfsStatus status = next_fault(file->host);
    return status == VFS_OK ? file->host->write(file->below, offset, buffer, size) : status;
}

static VfsStatus faulty_commit(VfsHandle *file)
{
    return next_fault(file->host);
}

static VfsStatus faulty_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    VfsStatus status = next_fault(layer->host);
    return status == VFS_OK ? layer->host->stat(layer->below, path, detail, out) : status;
}

static VfsStatus faulty_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    VfsStatus status = next_fault(layer->host);
    return status == VFS_OK ? layer->host->list_into(layer->below, path, out) : status;
}

static const VfsFileDevice faulty_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = FAULTY,
    .roles = VFS_ROLE_FILTER,
    .flags = VFS_EDITS_IN_PLACE | VFS_KEEPS_NAMES,
    .threading = VFS_THREADING_FULL,
    .open = faulty_open,
    .read = faulty_read,
    .write = faulty_write,
    .commit = faulty_commit,
    .stat = faulty_stat,
    .list = faulty_list,
};

/* Each makes one call on a file, and judges its result if it succeeds. */
typedef VfsStatus Attempt(Trial *trial, const Subject *subject);

static VfsStatus attempt_load(Trial *trial, const Subject *subject)
{
    VfsBlob blob;
    VfsStatus status = vfs_load(trial->vfs, trial->devices, subject->path, &blob);
    if (status == VFS_OK)
        must_equal(trial, subject->path, subject->content, (Span){blob.data, blob.size});
    vfs_blob_free(&blob);
    return status;
}

/* Unlike a load, a read cannot tell that the file has ended early. */
static VfsStatus attempt_read(Trial *trial, const Subject *subject)
{
    VfsFile *file = NULL;
    size_t got = 0;
    VfsStatus status = vfs_open(trial->vfs, trial->devices, subject->path, VFS_READ, &file);
    if (status == VFS_OK)
        status = vfs_read_at(file, 0, trial->buffer, LARGEST_SWEPT_BYTES, &got);
    if (status == VFS_OK)
        must_match(trial, subject, 0, LARGEST_SWEPT_BYTES, (Span){trial->buffer, got});
    vfs_discard(file);
    return status;
}

static VfsStatus attempt_stat(Trial *trial, const Subject *subject)
{
    VfsStat stat;
    VfsStatus status = vfs_stat(trial->vfs, trial->devices, subject->path, &stat);
    if (status == VFS_OK && stat.size != subject->content.size)
        decide(trial, VERDICT_BROKEN, "vfs_stat succeeded, with the wrong size");
    return status;
}

static VfsStatus attempt_list(Trial *trial, const Subject *subject)
{
    char folder[VFS_MAX_PATH_BYTES];
    vfs_path_parent(folder, subject->path);
    VfsListing listing;
    VfsStatus status = vfs_list(trial->vfs, trial->devices, folder, &listing);
    for (size_t i = 0; i < trial->subject_count && status == VFS_OK; i++) {
        const char *name = vfs_path_inside(trial->subjects[i].path, folder);
        if (name && !strchr(name, '/') && !kind_in(&listing, name))
            decide(trial, VERDICT_BROKEN, "vfs_list succeeded, but left out %s", name);
    }
    vfs_listing_free(&listing);
    return status;
}

static VfsStatus attempt_missing(Trial *trial, const Subject *subject)
{
    (void)subject;
    return try_opening(trial, trial->prefix, VFS_READ);
}

static const Subject *middling_subject(const Trial *trial)
{
    const Subject *best = &trial->subjects[0];
    for (size_t i = 1; i < trial->subject_count; i++) {
        size_t size = trial->subjects[i].content.size;
        if (best->content.size > LARGEST_SWEPT_BYTES ||
            (size > best->content.size && size <= LARGEST_SWEPT_BYTES))
            best = &trial->subjects[i];
    }
    return best;
}

static void sweep_reading(Trial *trial, atomic_long *countdown, Attempt *attempt)
{
    const Subject *subject = middling_subject(trial);
    bool has_failed = attempt(trial, subject) == VFS_OK;
    for (long nth = 1; has_failed && nth <= MOST_FAULTS && goes_on(trial); nth++) {
        *countdown = nth;
        VfsStatus status = attempt(trial, subject);
        has_failed = atomic_exchange(countdown, 0) <= 0;
        if (status == VFS_ERROR_NOT_FOUND)
            decide(trial, VERDICT_BROKEN, "a failure became \"not found\": %s", vfs_last_error());
        must_succeed(trial, attempt(trial, subject), "the call after a failure");
    }
}

static void expect_old_or_new(Trial *trial, const char *path)
{
    VfsBlob blob;
    if (must_succeed(trial, vfs_load(trial->vfs, trial->devices, path, &blob),
                     "loading after a failed save")) {
        Span got = {blob.data, blob.size};
        if (!spans_are_equal(got, old_bytes(trial)) && !spans_are_equal(got, new_bytes(trial)))
            decide(trial, VERDICT_BROKEN, "a failed save left neither the old file nor the new");
    }
    vfs_blob_free(&blob);
}

static void sweep_saving(Trial *trial, atomic_long *countdown)
{
    bool has_failed = true;
    for (long nth = 1; has_failed && nth <= MOST_FAULTS && goes_on(trial); nth++) {
        const char *path = step_new_file(trial, "save");
        *countdown = nth;
        VfsStatus status = try_saving(trial, path, VFS_WRITE, new_bytes(trial));
        has_failed = atomic_exchange(countdown, 0) <= 0;
        if (status == VFS_OK)
            step_expect(trial, path, new_bytes(trial));
        else if (goes_on(trial))
            expect_old_or_new(trial, path);
    }
}

static void sweep(Trial *trial, atomic_long *countdown)
{
    sweep_reading(trial, countdown, attempt_load);
    sweep_reading(trial, countdown, attempt_read);
    sweep_reading(trial, countdown, attempt_stat);
    sweep_reading(trial, countdown, attempt_list);
    if (trial->is_writable)
        sweep_saving(trial, countdown);
}

static void check_lack_of_memory(Trial *trial)
{
    sweep(trial, &heap_countdown);
}

static void check_failures_below(Trial *trial)
{
    const char *devices = trial->devices;
    const char *source = strrchr(devices, ':');
    if (!source) {
        decide(trial, VERDICT_SKIPPED,
               "the list names no device below another, as `mine:disk` does");
        return;
    }
    char with_faults[MESSAGE_BYTES];
    (void)snprintf(with_faults, sizeof with_faults, "%.*s:" FAULTY "%s", (int)(source - devices),
                   devices, source);
    must_succeed(trial, vfs_add_device(trial->vfs, &faulty_device, NULL), "vfs_add_device");
    trial->devices = with_faults;
    if (try_opening(trial, middling_subject(trial)->path, VFS_READ) != VFS_OK)
        decide(trial, VERDICT_SKIPPED, "%s", vfs_last_error());
    sweep(trial, &fault_countdown);
    trial->devices = devices;
}

/* The first round lets caches fill. */
static void expect_no_growth(Trial *trial, Attempt *attempt, const char *call)
{
    const Subject *subject = middling_subject(trial);
    for (int round = 0; round < 2; round++) {
        size_t before = heap_block_count();
        for (int i = 0; i < REPEAT_COUNT && goes_on(trial); i++) {
            trial_note_progress(trial);
            (void)attempt(trial, subject);
        }
        if (heap_block_count() < before + REPEAT_COUNT)
            return;
    }
    decide(trial, VERDICT_BROKEN, "each %s leaks a block of memory", call);
}

static void check_growth(Trial *trial)
{
    expect_no_growth(trial, attempt_load, "open, read and close");
    expect_no_growth(trial, attempt_missing, "open of a missing file");
    expect_no_growth(trial, attempt_stat, "vfs_stat");
    expect_no_growth(trial, attempt_list, "vfs_list");
}

const Rule failure_rules[] = {
    {"repeating a call takes no more memory",
     "Free in `close` what `open` took, also after it failed, and free each listing from the host.",
     .check = check_growth},
    {"a lack of memory is a clean failure",
     "Check each allocation and the result of `list_add`, and return VFS_ERROR_NO_MEMORY with the "
     "old file still in place.",
     .check = check_lack_of_memory},
    {"a failure below is passed on",
     "Return the status that the host gave you. Taken for the end of a file, or for a missing one, "
     "it gives a game wrong bytes.",
     .check = check_failures_below},
    {0},
};
