/* The rules of reading, on files that the suite wrote or, in a read-only stack, found. */
#include "trial.h"

#include <inttypes.h>

#define RANDOM_READS 60
#define PARALLEL_READS 24
#define PARALLEL_BYTES ((size_t)32 << 10)
#define LARGEST_FOUND_BYTES ((uint64_t)32 << 20)

static Subject *add_subject(Trial *trial, const char *path)
{
    trial->subjects[trial->subject_count] = (Subject){.path = allocated(strdup(path))};
    return &trial->subjects[trial->subject_count++];
}

static void check_unused_names(Trial *trial)
{
    VfsFile *file = NULL;
    if (vfs_open(trial->vfs, trial->devices, trial->prefix, VFS_READ, &file) == VFS_OK)
        decide(trial, VERDICT_BROKEN, "%s was never written, and yet it opens", trial->prefix);
    vfs_discard(file);
}

const Rule unused_names = {
    "a new name opens no file",
    "`open` must look at `path`, and return VFS_ERROR_NOT_FOUND for one that is not there. The "
    "test ends here, since writing could replace a real file.",
    .check = check_unused_names};

/* A small store gets the sizes that fit, and room is left for the rules of writing. */
static void write_subjects(Trial *trial)
{
    static const size_t sizes[] = {0, 1, 100, 4096, 4097, 20000, 65536, 300001, (2 << 20) + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes && goes_on(trial); i++) {
        char name[8];
        (void)snprintf(name, sizeof name, "%zu", i);
        const char *path = trial_path(trial, name);
        step_save(trial, path, trial_sample(trial, i, sizes[i]));
        step_expect(trial, path, trial_sample(trial, i, sizes[i]));
        if (goes_on(trial))
            add_subject(trial, path)->content = trial_sample(trial, i, sizes[i]);
    }
    if (trial->verdict == VERDICT_SKIPPED && trial->subject_count > 2)
        trial->verdict = VERDICT_KEPT;
}

const Rule writing_subjects = {
    "what is written reads back",
    "`read` must undo `write`. Both get an offset, and a file is written in one set of pieces and "
    "read in another, so a transform may depend on a byte's offset but not on the piece. A "
    "filter that changes sizes needs a `size` slot.",
    .check = write_subjects};

static VfsStatus take_subject(void *context, const char *path, VfsKind kind)
{
    Trial *trial = context;
    VfsStat stat;
    if (kind != VFS_KIND_FILE ||
        !must_succeed(trial, vfs_stat(trial->vfs, trial->devices, path, &stat), "vfs_stat") ||
        stat.size > LARGEST_FOUND_BYTES)
        return goes_on(trial) ? VFS_OK : VFS_ERROR_CANCELLED;
    Subject *subject = add_subject(trial, path);
    if (must_succeed(trial, vfs_load(trial->vfs, trial->devices, path, &subject->loaded),
                     "vfs_load"))
        subject->content = (Span){subject->loaded.data, subject->loaded.size};
    return goes_on(trial) && trial->subject_count < MAX_SUBJECTS ? VFS_OK : VFS_ERROR_CANCELLED;
}

static void find_subjects(Trial *trial)
{
    VfsStatus status = vfs_walk(trial->vfs, trial->devices, "", take_subject, trial);
    if (status != VFS_ERROR_CANCELLED && may_decline(trial, status, "vfs_walk") &&
        trial->subject_count == 0)
        decide(trial, VERDICT_SKIPPED, "it lists no file");
}

const Rule finding_subjects = {"every listed file loads",
                               "`open` must take each name that `list` gives, joined to its "
                               "folder with `/`, and `read` must give `size` bytes.",
                               .check = find_subjects};

void on_each_subject(Trial *trial, SubjectCheck *check)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        VfsFile *file = step_open(trial, trial->subjects[i].path, VFS_READ);
        if (file)
            check(trial, &trial->subjects[i], file);
        vfs_discard(file);
    }
}

static void compare_sizes(Trial *trial, const Subject *subject, VfsFile *file)
{
    uint64_t size = 0;
    VfsStat stat;
    if (must_succeed(trial, vfs_size(file, &size), "vfs_size") &&
        must_succeed(trial, vfs_stat(trial->vfs, trial->devices, subject->path, &stat),
                     "vfs_stat") &&
        (size != subject->content.size || stat.size != size || stat.kind != VFS_KIND_FILE))
        decide(trial, VERDICT_BROKEN,
               "%s is a file of %zu bytes, but vfs_size says %" PRIu64 " and vfs_stat %" PRIu64
               "%s",
               subject->path, subject->content.size, size, stat.size,
               stat.kind == VFS_KIND_FILE ? "" : ", and that it is no file");
}

static void read_at(Trial *trial, const Subject *subject, VfsFile *file, uint64_t offset,
                    size_t size)
{
    size_t got = 0;
    trial->buffer[size] = 0xA5;
    if (goes_on(trial) &&
        must_succeed(trial, vfs_read_at(file, offset, trial->buffer, size, &got), "vfs_read_at") &&
        must_match(trial, subject, offset, size, (Span){trial->buffer, got}) &&
        trial->buffer[size] != 0xA5)
        decide(trial, VERDICT_BROKEN, "a read of %zu bytes wrote past its buffer", size);
}

static void read_anywhere(Trial *trial, const Subject *subject, VfsFile *file)
{
    for (int i = 0; i < RANDOM_READS && subject->content.size > 0; i++) {
        size_t offset = (size_t)(trial_random(trial) % subject->content.size);
        size_t size = (size_t)(1 + trial_random(trial) % (i % 4 ? 300 : 100000));
        read_at(trial, subject, file, offset, vfs_part_size(subject->content.size, offset, size));
    }
}

/* Backwards over each power of two, where a device's blocks are likely to meet. */
static void read_around_boundaries(Trial *trial, const Subject *subject, VfsFile *file)
{
    for (size_t boundary = SAMPLE_BYTES / 3 * 2; boundary >= 16; boundary /= 2) {
        if (boundary > subject->content.size)
            continue;
        read_at(trial, subject, file, boundary, 1);
        read_at(trial, subject, file, boundary - 1, 2);
        read_at(trial, subject, file, boundary - 7, 7);
    }
}

static void check_order(Trial *trial)
{
    on_each_subject(trial, read_anywhere);
    on_each_subject(trial, read_around_boundaries);
}

static void read_past_the_end(Trial *trial, const Subject *subject, VfsFile *file)
{
    uint64_t size = subject->content.size;
    const uint64_t offsets[] = {size - (size > 0), size, size + 1, ((uint64_t)1 << 32) + 1};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        read_at(trial, subject, file, offsets[i], 5000);
}

static void check_missing(Trial *trial)
{
    step_expect_none(trial, trial_path(trial, "absent"));
}

static void check_independence(Trial *trial)
{
    VfsFile *files[MAX_SUBJECTS] = {0};
    for (size_t i = 0; i < trial->subject_count; i++)
        files[i] = step_open(trial, trial->subjects[i].path, VFS_READ);
    for (size_t offset = 0; offset < 30000; offset += 5000)
        for (size_t i = 0; i < trial->subject_count; i++)
            read_at(trial, &trial->subjects[i], files[i], offset, 5000);
    for (size_t i = 0; i < trial->subject_count; i++) {
        VfsFile *twin = step_open(trial, trial->subjects[i].path, VFS_READ);
        read_at(trial, &trial->subjects[i], twin, 1, 5000);
        vfs_discard(files[i]);
        read_at(trial, &trial->subjects[i], twin, 0, 9000);
        vfs_discard(twin);
    }
}

static void read_after_hints(Trial *trial, const Subject *subject, VfsHandle *file)
{
    uint64_t size = subject->content.size;
    const VfsExtent hints[] = {{size / 2, size}, {size + 1, 100}, {0, 5000}, {size / 3, 1}};
    for (size_t i = 0; i < COUNT(hints) && goes_on(trial); i++) {
        size_t got = 0;
        trial->host->expect(file, hints[i].offset, hints[i].size);
        VfsStatus status = trial->host->read(file, i * 1000, trial->buffer, 3000, &got);
        if (status != VFS_OK)
            decide(trial, VERDICT_BROKEN, "a read failed: %s", trial->host->error_text(status));
        must_match(trial, subject, i * 1000, 3000, (Span){trial->buffer, got});
    }
}

static void check_hints(Trial *trial)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        Descent descent;
        if (descent_open(trial, trial->subjects[i].path, &descent))
            read_after_hints(trial, &trial->subjects[i], descent.handles[0]);
        descent_close(trial, &descent);
    }
}

typedef struct SharedFile {
    const Subject *subject;
    VfsFile *file;
} SharedFile;

/* Every other read is through a file of the thread's own. */
static VfsStatus read_pieces(const Trial *trial, const void *context, size_t number)
{
    const SharedFile *shared = context;
    Span content = shared->subject->content;
    uint8_t *buffer = trial->buffer + number * PARALLEL_BYTES;
    VfsFile *own = NULL;
    VfsStatus status = vfs_open(trial->vfs, trial->devices, shared->subject->path, VFS_READ, &own);
    for (size_t i = 0; i < PARALLEL_READS && status == VFS_OK; i++) {
        size_t offset = (number * PARALLEL_READS + i) * 104729 % (content.size + 1);
        size_t size = 1 + offset % PARALLEL_BYTES;
        size_t got = 0;
        status = vfs_read_at(i % 2 ? own : shared->file, offset, buffer, size, &got);
        size_t wanted = vfs_part_size(content.size, offset, size);
        if (status == VFS_OK &&
            !spans_are_equal((Span){buffer, got}, (Span){content.bytes + offset, wanted}))
            status =
                vfs_fail(trial->host, VFS_ERROR_DAMAGED, "a read of %s at %zu gave wrong bytes",
                         shared->subject->path, offset);
    }
    vfs_discard(own);
    return status;
}

static void read_on_threads(Trial *trial, const Subject *subject, VfsFile *file)
{
    if (subject->content.size > 1)
        step_on_threads(trial, read_pieces, &(SharedFile){subject, file});
}

static void check_mapping(Trial *trial)
{
    size_t mapped_count = 0;
    for (size_t i = 0; i < trial->subject_count; i++) {
        VfsFile *file = step_open(trial, trial->subjects[i].path, VFS_READ);
        const void *data = NULL;
        size_t size = 0;
        VfsStatus status = file ? vfs_map(file, &data, &size) : VFS_ERROR_UNSUPPORTED;
        if (status != VFS_ERROR_UNSUPPORTED && must_succeed(trial, status, "vfs_map"))
            must_match(trial, &trial->subjects[i], 0, SIZE_MAX, (Span){data, size});
        mapped_count += size > 0;
        vfs_discard(file);
    }
    if (mapped_count == 0)
        decide(trial, VERDICT_SKIPPED, "it maps no file");
}

const Rule reading_rules[] = {
    {"size and stat agree with the bytes",
     "Both give the size that reads give. A filter that changes sizes needs a `size` slot.",
     .each_subject = compare_sizes},
    {"reads work at any offset, in any order",
     "`read` gets an offset. It must not assume that it follows the read before.",
     .check = check_order},
    {"a read at or past the end is short, and no failure",
     "Limit the read with vfs_part_size, keep offsets in 64 bits, and return VFS_OK.",
     .each_subject = read_past_the_end},
    {"a missing file is VFS_ERROR_NOT_FOUND",
     "Only that status lets a lower mount answer, so `open` and `stat` must return it.",
     .check = check_missing},
    {"open files do not disturb each other",
     "Keep a file's state in `file->state`, not in the layer or in a static.",
     .check = check_independence},
    {"`expect` changes no read",
     "It is only a hint. It may name bytes past the end, or ones that are never read.",
     .check = check_hints},
    {"threads can read one file at once",
     "`threading` promises more than the device keeps. Lower it, and the core locks for you.",
     .each_subject = read_on_threads},
    {"a mapping holds what reads give",
     "A filter that changes bytes must leave `map` out, and not pass on the mapping below.",
     .check = check_mapping},
    {0},
};
