/* The steps that rules are made of. */
#include "trial.h"
#include "vfs_hash.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

uint64_t trial_random(Trial *trial)
{
    trial->seed = trial->seed * 6364136223846793005U + 1442695040888963407U;
    return trial->seed >> 24;
}

bool trial_start(Trial *trial, Vfs *vfs, const char *devices)
{
    *trial = (Trial){.vfs = vfs,
                     .devices = devices,
                     .samples = malloc(SAMPLE_BYTES),
                     .buffer = malloc(BUFFER_BYTES)};
    (void)snprintf(trial->prefix, sizeof trial->prefix, "t%06" PRIx64 "-",
                   (uint64_t)(seconds_now() * 1e6) & 0xFFFFFF);
    for (size_t i = 0; trial->samples && i < SAMPLE_BYTES; i++)
        trial->samples[i] = (uint8_t)(i >> 13 & 1 ? 'a' + (i >> 3) % 7 : trial_random(trial));
    return trial->samples && trial->buffer;
}

/* Last made, first removed, so that folders are empty by their turn. */
bool trial_end(Trial *trial)
{
    bool is_clean = true;
    while (trial->scratch_count > 0) {
        char *path = trial->scratch_paths[--trial->scratch_count];
        VfsStat stat;
        if (vfs_remove(trial->vfs, trial->devices, path) != VFS_OK)
            is_clean &= vfs_stat(trial->vfs, trial->devices, path, &stat) != VFS_OK;
        free(path);
    }
    for (size_t i = 0; i < trial->subject_count; i++) {
        free(trial->subjects[i].path);
        vfs_blob_free(&trial->subjects[i].loaded);
    }
    vfs_extension_release(&trial->codec);
    free(trial->samples);
    free(trial->buffer);
    return is_clean;
}

Span trial_sample(const Trial *trial, size_t variant, size_t size)
{
    return (Span){trial->samples + variant * 1009, size};
}

const char *trial_path(Trial *trial, const char *name)
{
    size_t bytes = sizeof trial->prefix + strlen(name);
    char *path = trial->scratch_count < MAX_SCRATCH_NAMES ? malloc(bytes) : NULL;
    if (!path) {
        decide(trial, VERDICT_BROKEN, "the suite ran out of memory");
        return trial->prefix;
    }
    (void)snprintf(path, bytes, "%s%s", trial->prefix, name);
    for (size_t i = 0; i < trial->scratch_count; i++) {
        if (strcmp(trial->scratch_paths[i], path) == 0) {
            free(path);
            return trial->scratch_paths[i];
        }
    }
    return trial->scratch_paths[trial->scratch_count++] = path;
}

bool decide(Trial *trial, Verdict verdict, const char *format, ...)
{
    if (!goes_on(trial))
        return false;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(trial->finding, sizeof trial->finding, format, arguments);
    va_end(arguments);
    trial->verdict = verdict;
    return false;
}

bool must_succeed(Trial *trial, VfsStatus status, const char *call)
{
    return status == VFS_OK
               ? goes_on(trial)
               : decide(trial, VERDICT_BROKEN, "%s failed: %s", call, vfs_last_error());
}

bool may_decline(Trial *trial, VfsStatus status, const char *call)
{
    if (status == VFS_ERROR_UNSUPPORTED || status == VFS_ERROR_READ_ONLY ||
        status == VFS_ERROR_NO_SPACE)
        return decide(trial, VERDICT_SKIPPED, "%s", vfs_last_error());
    return must_succeed(trial, status, call);
}

bool must_fail(Trial *trial, VfsStatus status, VfsStatus wanted, const char *what)
{
    if (status == VFS_OK)
        return decide(trial, VERDICT_BROKEN, "%s succeeded", what);
    if (status != wanted)
        return decide(trial, VERDICT_BROKEN, "%s gave the wrong status: %s", what,
                      vfs_last_error());
    return goes_on(trial);
}

bool must_match(Trial *trial, const Subject *subject, uint64_t offset, size_t size, Span got)
{
    size_t wanted = vfs_part_size(subject->content.size, offset, size);
    if (got.size != wanted)
        return decide(trial, VERDICT_BROKEN,
                      "%s has %zu bytes, but a read at %" PRIu64 " gave %zu and not %zu",
                      subject->path, subject->content.size, offset, got.size, wanted);
    for (size_t i = 0; i < wanted; i++)
        if (got.bytes[i] != subject->content.bytes[offset + i])
            return decide(trial, VERDICT_BROKEN,
                          "byte %" PRIu64 " of %s is 0x%02X and not 0x%02X, in a read of %zu bytes "
                          "at %" PRIu64,
                          offset + i, subject->path, got.bytes[i],
                          subject->content.bytes[offset + i], wanted, offset);
    return goes_on(trial);
}

VfsFile *step_open(Trial *trial, const char *path, unsigned mode)
{
    VfsFile *file = NULL;
    if (goes_on(trial))
        (mode == VFS_READ ? must_succeed : may_decline)(
            trial, vfs_open(trial->vfs, trial->devices, path, mode, &file), "vfs_open");
    return file;
}

/* In uneven pieces, so that a device meets writes that start anywhere. */
void step_write(Trial *trial, VfsFile *file, Span content)
{
    uint64_t before = vfs_hash_bytes(VFS_HASH_START, content.bytes, content.size);
    for (size_t at = 0, part; goes_on(trial) && at < content.size; at += part) {
        part = vfs_part_size(content.size, at, 4099 + at / 2);
        may_decline(trial, vfs_write(file, content.bytes + at, part), "vfs_write");
    }
    if (vfs_hash_bytes(VFS_HASH_START, content.bytes, content.size) != before)
        decide(trial, VERDICT_BROKEN,
               "`write` changed the buffer that it was given, which is the game's: change a copy");
}

void step_close(Trial *trial, VfsFile *file)
{
    if (goes_on(trial))
        may_decline(trial, vfs_close(file), "vfs_close");
    else
        vfs_discard(file);
}

void step_save(Trial *trial, const char *path, Span content)
{
    VfsFile *file = step_open(trial, path, VFS_WRITE);
    step_write(trial, file, content);
    step_close(trial, file);
}

void step_expect(Trial *trial, const char *path, Span content)
{
    VfsBlob blob = {0};
    if (goes_on(trial) &&
        must_succeed(trial, vfs_load(trial->vfs, trial->devices, path, &blob), "vfs_load"))
        must_match(trial, &(Subject){.path = vfs_unconst(path), .content = content}, 0, SIZE_MAX,
                   (Span){blob.data, blob.size});
    vfs_blob_free(&blob);
}

void step_expect_none(Trial *trial, const char *path)
{
    VfsFile *file = NULL;
    VfsStat stat;
    if (goes_on(trial) &&
        must_fail(trial, vfs_open(trial->vfs, trial->devices, path, VFS_READ, &file),
                  VFS_ERROR_NOT_FOUND, "opening a file that should not be there"))
        must_fail(trial, vfs_stat(trial->vfs, trial->devices, path, &stat), VFS_ERROR_NOT_FOUND,
                  "vfs_stat on a file that should not be there");
    vfs_discard(file);
}
