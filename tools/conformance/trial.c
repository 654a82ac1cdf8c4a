/* The state of a trial, and how a rule comes to its verdict. */
#include "trial.h"
#include "vfs_async.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

uint64_t trial_random(Trial *trial)
{
    trial->seed = trial->seed * 6364136223846793005U + 1442695040888963407U;
    return trial->seed >> 24;
}

void trial_start(Trial *trial, Vfs *vfs, const char *devices)
{
    trial->vfs = vfs;
    trial->devices = devices;
    /* Workers would share a large read, and a fault that needs threads would then fail whichever
     * rule it met first. The rules for threads start their own. */
    (void)vfs_set_workers(vfs, 0, NULL, NULL);
    trial->samples = allocated(malloc(SAMPLE_BYTES));
    trial->buffer = allocated(malloc(BUFFER_BYTES));
    (void)snprintf(trial->prefix, sizeof trial->prefix, "t%06" PRIx64 "-",
                   (uint64_t)(seconds_now() * 1e6) & 0xFFFFFF);
    for (size_t i = 0; i < SAMPLE_BYTES; i++)
        trial->samples[i] = (uint8_t)(i >> 13 & 1 ? 'a' + (i >> 3) % 7 : trial_random(trial));
}

void trial_begin_rule(Trial *trial, const char *name)
{
    static char crash_words[1024];
    trial->verdict = VERDICT_KEPT;
    heap_begin_period(name);
    trial->seed = 1; /* so that a rule does the same when it is tried alone */
    (void)snprintf(trial->rule_prefix, sizeof trial->rule_prefix, "%s%02u", trial->prefix,
                   trial->rule_count++);
    (void)snprintf(crash_words, sizeof crash_words,
                   "CRASHED %s\n"
                   "        Usual causes: `state` is used past `handle_bytes` or `layer_bytes`; "
                   "`close` closes `file->below`, which the core does; a slot calls the host on "
                   "its own file or layer, not the one below; a buffer is overrun.\n"
                   "        A debugger shows where. Files whose names start with %s may be left.\n",
                   name, trial->prefix);
    platform_set_last_words(crash_words);
    (void)snprintf(trial->hang_words, sizeof trial->hang_words,
                   "HUNG    %s\n"
                   "        A step took over %u seconds; --timeout allows more. Usual causes: a "
                   "lock is still held after an early return; a loop waits for bytes past the "
                   "end.\n        Files whose names start with %s may be left.\n",
                   name, trial->timeout_seconds, trial->prefix);
    trial_note_progress(trial);
}

void trial_note_progress(const Trial *trial)
{
    platform_set_deadline(trial->timeout_seconds, trial->hang_words);
}

/* A folder was noted before what is in it, so it is empty by its turn. */
void trial_remove_files(Trial *trial)
{
    while (trial->scratch) {
        ScratchPath *scratch = trial->scratch;
        VfsStat stat;
        trial_note_progress(trial);
        if (vfs_remove(trial->vfs, trial->devices, scratch->path) != VFS_OK)
            trial->has_left_files |=
                vfs_stat(trial->vfs, trial->devices, scratch->path, &stat) == VFS_OK;
        trial->scratch = scratch->earlier;
        free(scratch);
    }
}

void trial_end(Trial *trial)
{
    trial_remove_files(trial);
    for (size_t i = 0; i < trial->subject_count; i++) {
        free(trial->subjects[i].path);
        vfs_blob_free(&trial->subjects[i].loaded);
    }
    layers_end(trial);
    vfs_extension_release(&trial->codec);
    free(trial->samples);
    free(trial->buffer);
}

Span trial_sample(const Trial *trial, size_t variant, size_t size)
{
    return (Span){trial->samples + variant * 1009, size};
}

static const char *note_path(Trial *trial, const char *name, size_t name_bytes)
{
    size_t bytes = sizeof trial->rule_prefix + name_bytes;
    ScratchPath *added = allocated(malloc(sizeof *added + bytes));
    (void)snprintf(added->path, bytes, "%s%.*s", trial->rule_prefix, (int)name_bytes, name);
    for (const ScratchPath *known = trial->scratch; known; known = known->earlier) {
        if (strcmp(known->path, added->path) == 0) {
            free(added);
            return known->path;
        }
    }
    added->earlier = trial->scratch;
    trial->scratch = added;
    return added->path;
}

const char *trial_path(Trial *trial, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        note_path(trial, name, (size_t)(slash - name));
    return note_path(trial, name, strlen(name));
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
    trial_note_progress(trial);
    if (platform_is_interrupted())
        return decide(trial, VERDICT_SKIPPED, "the test was interrupted");
    if (status != VFS_OK)
        return decide(trial, VERDICT_BROKEN, "%s failed: %s", call, vfs_last_error());
    return goes_on(trial);
}

bool is_declined(VfsStatus status)
{
    return status == VFS_ERROR_UNSUPPORTED || status == VFS_ERROR_READ_ONLY ||
           status == VFS_ERROR_NO_SPACE || status == VFS_ERROR_LIMIT;
}

bool may_decline(Trial *trial, VfsStatus status, const char *call)
{
    if (is_declined(status))
        return decide(trial, VERDICT_SKIPPED, "%s", vfs_last_error());
    return must_succeed(trial, status, call);
}

bool must_refuse(Trial *trial, VfsStatus status, const char *what)
{
    trial_note_progress(trial);
    if (status == VFS_OK)
        return decide(trial, VERDICT_BROKEN, "%s succeeded", what);
    return goes_on(trial);
}

bool must_fail(Trial *trial, VfsStatus status, VfsStatus wanted, const char *what)
{
    if (must_refuse(trial, status, what) && status != wanted)
        return decide(trial, VERDICT_BROKEN, "%s gave the wrong status: %s", what,
                      vfs_last_error());
    return goes_on(trial);
}

bool must_fail_or_decline(Trial *trial, VfsStatus status, VfsStatus wanted, const char *what)
{
    if (is_declined(status))
        return may_decline(trial, status, what);
    return must_fail(trial, status, wanted, what);
}

bool must_equal(Trial *trial, const char *path, Span wanted, Span got)
{
    const Subject subject = {.path = vfs_unconst(path), .content = wanted};
    return must_match(trial, &subject, 0, SIZE_MAX, got);
}

bool must_match(Trial *trial, const Subject *subject, uint64_t offset, size_t size, Span got)
{
    size_t wanted = vfs_part_size(subject->content.size, offset, size);
    if (got.size != wanted)
        return decide(trial, VERDICT_BROKEN,
                      "%s has %zu bytes, but a read at %" PRIu64 " gave %zu and not %zu",
                      subject->path, subject->content.size, offset, got.size, wanted);
    if (wanted == 0 || memcmp(got.bytes, subject->content.bytes + offset, wanted) == 0)
        return goes_on(trial);
    for (size_t i = 0; i < wanted; i++)
        if (got.bytes[i] != subject->content.bytes[offset + i])
            return decide(trial, VERDICT_BROKEN,
                          "byte %" PRIu64 " of %s is 0x%02X and not 0x%02X, in a read of %zu bytes "
                          "at %" PRIu64,
                          offset + i, subject->path, got.bytes[i],
                          subject->content.bytes[offset + i], wanted, offset);
    return goes_on(trial);
}
