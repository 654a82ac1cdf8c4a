/* Reading, and noticing that a file is overwritten in place while it is open.
 *
 * A writer changes a file's size or times before its bytes, so a read is sound if those are as
 * before once it is over. Where they have moved, the cause may be harmless: a rename or a chmod
 * moves the time of change just as `cp -p` does, and a log grows. Samples then decide: the file's
 * end and the start of its first reads, which in an archive are those of its directory. */
#include "disk.h"

#define ARCHIVE_SAMPLE_BYTES 8192
#define LOOSE_SAMPLE_BYTES 256
#define LOOSE_CHECK_INTERVAL_NS 10000

static bool is_archive(const VfsHandle *file)
{
    return file->hints & VFS_STAYS_OPEN;
}

static uint64_t stamp_of(Facts facts)
{
    return vfs_hash_mix(vfs_hash_mix(vfs_hash_mix(1, facts.size), facts.modified_ns),
                        facts.changed_ns);
}

VfsStatus disk_open_for_reading(VfsHandle *file, const char *path)
{
    DiskFile *state = file->state;
    Attributes attributes;
    VfsStatus status = reader_open(file, path, &attributes);
    if (status != VFS_OK)
        return status;
    Facts facts = file_facts(&attributes);
    state->baseline.modified_ns = facts.modified_ns;
    atomic_init(&state->baseline.checked_stamp, stamp_of(facts));
    atomic_init(&state->baseline.standing, facts.standing);
    file->block_bytes = 4096;
    return VFS_OK;
}

static VfsStatus read_exactly(VfsHandle *file, uint64_t offset, char *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t got = 0;
        VfsStatus status = file_read(file, offset + done, buffer + done, size - done, &got);
        if (status != VFS_OK)
            return status;
        done += got;
    }
    return VFS_OK;
}

static void add_sample(Baseline *baseline, uint64_t offset, const void *bytes, size_t size)
{
    unsigned index = atomic_fetch_add(&baseline->sample_count, 1);
    if (index >= MAX_SAMPLES)
        return;
    Sample *sample = &baseline->samples[index];
    sample->offset = offset;
    sample->digest = (uint32_t)digest_bytes(1, bytes, size);
    atomic_store(&sample->size, (unsigned)size);
}

/* Appending leaves the old end where it is. Nearly any other change of size shifts it. */
static VfsStatus sample_end(VfsHandle *file)
{
    DiskFile *state = file->state;
    char bytes[LOOSE_SAMPLE_BYTES];
    size_t size = vfs_part_size(state->size, 0, sizeof bytes);
    VfsStatus status = read_exactly(file, state->size - size, bytes, size);
    if (status == VFS_OK)
        add_sample(&state->baseline, state->size - size, bytes, size);
    return status;
}

static VfsStatus sample_read(VfsHandle *file, uint64_t offset, const void *bytes, size_t size)
{
    Baseline *baseline = &((DiskFile *)file->state)->baseline;
    unsigned count = baseline->sample_count;
    if (count >= MAX_SAMPLES)
        return VFS_OK;
    size_t limit = is_archive(file) ? ARCHIVE_SAMPLE_BYTES : LOOSE_SAMPLE_BYTES;
    add_sample(baseline, offset, bytes, vfs_part_size(size, 0, limit));
    return count == 0 ? sample_end(file) : VFS_OK;
}

/* For good, since the writer may go on to put the old size and time back. */
static VfsStatus overwritten(VfsHandle *file)
{
    DiskFile *state = file->state;
    state->baseline.is_overwritten = true;
    if (is_archive(file))
        return vfs_fail(file->host, VFS_ERROR_IO,
                        "the archive was overwritten while it was in use: mount it again");
    return vfs_fail(file->host, VFS_ERROR_IO, "the file was overwritten while it was open");
}

static VfsStatus check_samples(VfsHandle *file)
{
    const Baseline *baseline = &((const DiskFile *)file->state)->baseline;
    char bytes[ARCHIVE_SAMPLE_BYTES];
    for (size_t i = 0; i < MAX_SAMPLES; i++) {
        const Sample *sample = &baseline->samples[i];
        size_t size = sample->size;
        if (size == 0)
            continue;
        VfsStatus status = read_exactly(file, sample->offset, bytes, size);
        if (status != VFS_OK)
            return status;
        if ((uint32_t)digest_bytes(1, bytes, size) != sample->digest)
            return overwritten(file);
    }
    return VFS_OK;
}

static VfsStatus check_not_overwritten(VfsHandle *file)
{
    DiskFile *state = file->state;
    Baseline *baseline = &state->baseline;
    if (baseline->is_overwritten)
        return overwritten(file);
    Facts now;
    VfsStatus status = reader_facts(file, &now);
    if (status == VFS_ERROR_NOT_FOUND)
        return check_samples(file);
    if (status != VFS_OK || stamp_of(now) == baseline->checked_stamp)
        return status;

    if (now.size < state->size)
        return cut_short(file);
    bool was_written = now.size != state->size || now.modified_ns != baseline->modified_ns;
    if (was_written && is_archive(file))
        return overwritten(file);
    /* Where nothing harmless explains the new time of change, a writer has put the others back. */
    if (is_archive(file) && now.standing == baseline->standing && reader_is_unmoved(file))
        return stamp_of(now) == baseline->checked_stamp ? VFS_OK : overwritten(file);
    status = check_samples(file);
    if (status != VFS_OK)
        return status;
    baseline->checked_stamp = stamp_of(now); /* first, for the test above in another thread */
    baseline->standing = now.standing;
    return VFS_OK;
}

/* As a pak does, which may also be added to while it is mounted. */
static bool checks_itself(const VfsHandle *file)
{
    return is_archive(file) && file->defers_checks;
}

/* A check takes as long as a small read, so a burst of those shares one. That is far less time than
 * `cp` needs to empty a file and fill it again. The read that reaches the end never goes without.
 * Deferring changes nothing here, since the frames of another file pass their own checksums. */
static VfsStatus check_loose_read(VfsHandle *file, bool reaches_end)
{
    Baseline *baseline = &((DiskFile *)file->state)->baseline;
    if (reaches_end)
        return check_not_overwritten(file);
    uint64_t now_ns = vfs_wall_clock_ns();
    if (now_ns - baseline->checked_ns < LOOSE_CHECK_INTERVAL_NS && !baseline->is_overwritten)
        return VFS_OK;
    VfsStatus status = check_not_overwritten(file);
    if (status == VFS_OK)
        baseline->checked_ns = now_ns;
    return status;
}

static VfsStatus check_read(VfsHandle *file, uint64_t offset, const void *bytes, size_t size)
{
    const DiskFile *state = file->state;
    /* A loose file that is read in one piece has no other piece to disagree with. */
    bool is_only_piece = size == state->size && state->baseline.sample_count == 0;
    if (checks_itself(file) || (is_only_piece && !is_archive(file)))
        return VFS_OK;
    VfsStatus status = sample_read(file, offset, bytes, size);
    if (status != VFS_OK)
        return status;
    if (is_archive(file))
        return check_not_overwritten(file);
    return check_loose_read(file, offset + size == state->size);
}

VfsStatus disk_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const DiskFile *state = file->state;
    size = vfs_part_size(state->size, offset, size);
    if (size == 0)
        return VFS_OK;
    VfsStatus status = file_read(file, offset, buffer, size, got);
    if (status != VFS_OK || file->mode != VFS_READ)
        return status;
    return check_read(file, offset, buffer, *got);
}

VfsStatus disk_map(VfsHandle *file, const void **out)
{
    const DiskFile *state = file->state;
    /* Touching the mapping of a file that has lost its end would be a signal. */
    char last_byte;
    VfsStatus status =
        state->size > 0 ? read_exactly(file, state->size - 1, &last_byte, 1) : VFS_OK;
    if (status == VFS_OK && !checks_itself(file))
        status = check_not_overwritten(file);
    if (status == VFS_OK && !state->mapping)
        status = file_map(file);
    *out = state->mapping;
    return status;
}
