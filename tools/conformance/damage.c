/* The rules of an archive that is cut short, is damaged, or cannot be read. */
#include "specimen.h"

#include <ctype.h>

#define RANDOM_DAMAGE_COUNT 48
#define SWEPT_HEAD_BYTES 160
#define SWEPT_TAIL_BYTES 48
#define DAMAGED_READ_BYTES ((size_t)64 << 10)

/* What the sound specimen holds. A stack may have several archives, so it may lack some subjects.
 */
typedef struct Holdings {
    bool is_member[MAX_SUBJECTS];
    size_t name_count;
} Holdings;

/* NOLINTNEXTLINE(misc-no-recursion): the length of a path limits the depth */
static VfsStatus count_names(const Trial *trial, VfsLayer *layer, const char *folder, size_t *count)
{
    VfsListing listing = {0};
    VfsStatus status = trial->host->list(layer, folder, &listing);
    *count += listing.count;
    for (size_t i = 0; i < listing.count && status == VFS_OK; i++) {
        const VfsEntry *entry = &listing.entries[i];
        char path[VFS_MAX_PATH_BYTES];
        if (entry->kind == VFS_KIND_FOLDER && vfs_path_join(path, folder, entry->name))
            status = count_names(trial, layer, path, count);
    }
    trial->host->free_listing(&listing);
    return status;
}

/* `*is_right` says whether the first `size` bytes came as they should. */
static VfsStatus read_subject(const Trial *trial, VfsLayer *layer, const Subject *subject,
                              size_t size, bool *is_right)
{
    Span wanted = {subject->content.bytes, vfs_part_size(subject->content.size, 0, size)};
    size_t got = 0;
    memset(trial->buffer, 0xA5, wanted.size); /* or an earlier read could pass for this one */
    VfsStatus status = read_start(trial, layer, subject->path, size, &got);
    *is_right = status == VFS_OK && spans_are_equal((Span){trial->buffer, got}, wanted);
    return status;
}

static bool find_holdings(const Trial *trial, const Specimen *specimen, Holdings *out)
{
    VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
    *out = (Holdings){0};
    if (!layer)
        return false;
    for (size_t i = 0; i < trial->subject_count; i++)
        (void)read_subject(trial, layer, &trial->subjects[i], BUFFER_BYTES, &out->is_member[i]);
    (void)count_names(trial, layer, "", &out->name_count);
    trial->host->release_layer(layer);
    return true;
}

static bool lacks_names(const Trial *trial, VfsLayer *layer, const Holdings *holdings)
{
    size_t count = 0;
    return count_names(trial, layer, "", &count) == VFS_OK && count < holdings->name_count;
}

static void judge_cut(Trial *trial, const Specimen *specimen, const Holdings *holdings, size_t size)
{
    VfsLayer *layer = open_specimen(trial, specimen, size);
    if (!layer)
        return;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const Subject *subject = &trial->subjects[i];
        bool is_right = false;
        if (holdings->is_member[i] &&
            read_subject(trial, layer, subject, BUFFER_BYTES, &is_right) == VFS_OK && !is_right)
            decide(trial, VERDICT_BROKEN,
                   "cut to %zu bytes, the archive gives a wrong %s and no error", size,
                   subject->path);
    }
    /* A device may save what is left, if it owns up to the loss when it is asked. */
    if (lacks_names(trial, layer, holdings) &&
        (!specimen->device.verify || specimen->device.verify(layer) == VFS_OK))
        decide(trial, VERDICT_BROKEN,
               "cut to %zu bytes, the archive loses files, and neither `create` nor `verify` fails",
               size);
    trial->host->release_layer(layer);
}

static bool try_cutting(Trial *trial, const Specimen *specimen)
{
    Holdings holdings;
    if (!find_holdings(trial, specimen, &holdings))
        return false;
    size_t whole = specimen->size;
    const size_t sizes[] = {whole - 1, whole - whole / 8, whole / 2, whole / 8, 20, 5};
    for (size_t i = 0; i < COUNT(sizes) && goes_on(trial); i++)
        if (sizes[i] < whole)
            judge_cut(trial, specimen, &holdings, sizes[i]);
    return true;
}

/* A format with no checksums may give any bytes, so only a crash or a hang breaks this. */
static void use_damaged(const Trial *trial, const Specimen *specimen, size_t offset, uint8_t value)
{
    uint8_t sound = specimen->bytes[offset];
    specimen->bytes[offset] = value;
    VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
    VfsListing listing = {0};
    size_t got = 0;
    if (layer)
        (void)trial->host->list(layer, "", &listing);
    trial->host->free_listing(&listing);
    for (size_t i = 0; layer && i < trial->subject_count; i += 1 + i / 4)
        (void)read_start(trial, layer, trial->subjects[i].path, DAMAGED_READ_BYTES, &got);
    trial->host->release_layer(layer);
    specimen->bytes[offset] = sound;
}

/* Makes a number large, whether it is binary or is written in digits of any base. */
static void enlarge_number(const Trial *trial, const Specimen *specimen, size_t offset)
{
    use_damaged(trial, specimen, offset, 0xFF);
    if (isdigit(specimen->bytes[offset]))
        use_damaged(trial, specimen, offset, '7');
}

static bool try_damaging(Trial *trial, const Specimen *specimen)
{
    size_t size = specimen->size;
    if (!specimen->is_archive || size == 0)
        return false;
    for (size_t i = 0; i < SWEPT_HEAD_BYTES && i < size; i++)
        enlarge_number(trial, specimen, i);
    for (size_t i = 0; i < SWEPT_TAIL_BYTES && i + SWEPT_HEAD_BYTES < size; i++)
        enlarge_number(trial, specimen, size - 1 - i);
    for (size_t i = 0; i < RANDOM_DAMAGE_COUNT; i++) {
        size_t reach = vfs_part_size(size, 0, i % 4 < 2 ? 32 : HEAD_BYTES);
        size_t distance = (size_t)(trial_random(trial) % reach);
        use_damaged(trial, specimen, i % 2 ? size - 1 - distance : distance, i % 3 ? 0xFF : 0);
    }
    return true;
}

/* Mounts and reads until the countdown ends, and returns whether it did. */
static bool meet_fault(Trial *trial, const Specimen *specimen, const Holdings *holdings,
                       atomic_long *countdown, const char *fault)
{
    VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
    if (layer && *countdown <= 0 && lacks_names(trial, layer, holdings))
        decide(trial, VERDICT_BROKEN, "after %s, `create` mounts a part of the archive", fault);
    for (size_t i = 0; layer && i<trial->subject_count && * countdown> 0; i++) {
        const Subject *subject = &trial->subjects[i];
        bool is_right = false;
        if (!holdings->is_member[i])
            continue;
        VfsStatus status = read_subject(trial, layer, subject, DAMAGED_READ_BYTES, &is_right);
        if (status == VFS_ERROR_NOT_FOUND || (status == VFS_OK && !is_right))
            decide(trial, VERDICT_BROKEN, "after %s, %s is missing or has wrong bytes", fault,
                   subject->path);
    }
    bool has_ended = atomic_exchange(countdown, 0) <= 0;
    trial->host->release_layer(layer);
    return has_ended;
}

/* The steps grow, so that a large archive does not take for ever. */
static void sweep_faults(Trial *trial, const Specimen *specimen, const Holdings *holdings,
                         atomic_long *countdown, const char *fault)
{
    for (long nth = 1; goes_on(trial); nth += 1 + nth / 32) {
        *countdown = nth;
        if (!meet_fault(trial, specimen, holdings, countdown, fault))
            return;
    }
}

static bool try_faults(Trial *trial, const Specimen *specimen)
{
    Holdings holdings;
    if (!find_holdings(trial, specimen, &holdings))
        return false;
    sweep_faults(trial, specimen, &holdings, &served.fault_countdown, "a failed read");
    sweep_faults(trial, specimen, &holdings, &heap_countdown, "a failed allocation");
    return true;
}

const Rule damage_rules[] = {
    {"an archive that is cut short gives errors, not wrong files",
     "A short read of the container is VFS_ERROR_DAMAGED, which vfs_read_exactly returns. If "
     "`create` keeps the files before the cut, `verify` must fail.",
     .each_specimen = try_cutting, .why_skipped = "no archive opens by itself"},
    {"a damaged archive does no harm",
     "Check each count, offset and size from the file before you use it.",
     .each_specimen = try_damaging, .why_skipped = "it has no archive"},
    {"an archive never takes a failure for its end",
     "Return the status of a failed read or allocation, from `create` too. A part of an archive "
     "must not mount as if it were all.",
     .each_specimen = try_faults, .why_skipped = "no archive opens by itself"},
    {0},
};
