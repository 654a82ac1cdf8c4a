/* The rules of a device that reads a format: how it knows its files, and where it says that their
 * parts lie. */
#include "specimen.h"

#include <inttypes.h>

#define SIGNATURE_BYTES 8
#define EXTENT_SLACK_BYTES 4096

/* Shows `content` as a mount would. The buffer past a short file's head holds `filler`. */
static VfsMatch recognise(Trial *trial, const VfsFileDevice *device, Span content, Span filler)
{
    const VfsHost *host = trial->host;
    uint8_t head[HEAD_BYTES] = {0};
    size_t head_bytes = vfs_part_size(content.size, 0, sizeof head);
    memcpy(head, filler.bytes, vfs_part_size(filler.size, 0, sizeof head));
    memcpy(head, content.bytes, head_bytes);
    served.content = content;
    VfsLayer *source = NULL;
    VfsHandle *file = NULL;
    VfsMatch match = VFS_MATCH_NONE;
    VfsMatch searched = VFS_MATCH_NONE;
    VfsStatus status = host->open_stack(host, SPECIMEN, &source);
    if (status == VFS_OK)
        status = host->open(source, "file", VFS_READ, &file);
    if (status == VFS_OK && device->probe)
        match = device->probe(file, head, head_bytes);
    if (status == VFS_OK && device->search && match != VFS_MATCH_CERTAIN)
        status = device->search(file, &searched);
    if (status != VFS_OK)
        decide(trial, VERDICT_BROKEN, "`search` of %s failed on a file of %zu bytes: %s",
               device->name, content.size, host->error_text(status));
    host->close(file);
    host->release_layer(source);
    return searched > match ? searched : match;
}

static bool try_probing(Trial *trial, const Specimen *specimen)
{
    static const char text[] = "Read me first.\nThis is plain text, and no archive of any kind.\n";
    static const uint8_t picture[600] = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR";
    static const uint8_t zeroes[600];
    const Span strangers[] = {{(const uint8_t *)text, sizeof text - 1},
                              {picture, sizeof picture},
                              {zeroes, sizeof zeroes},
                              trial_sample(trial, 3, 4000)};
    static const char *const kinds[] = {"plain text", "a picture", "zeroes", "noise"};
    const VfsFileDevice *device = &specimen->device;
    Span own = {specimen->bytes, specimen->size};
    if (!device->probe && !device->search)
        return false;
    if (recognise(trial, device, own, own) == VFS_MATCH_NONE)
        decide(trial, VERDICT_BROKEN, "%s does not recognise a file that it reads", device->name);
    for (size_t i = 0; i < COUNT(strangers); i++)
        if (recognise(trial, device, strangers[i], strangers[i]) > VFS_MATCH_GUESS)
            decide(trial, VERDICT_BROKEN, "%s is sure that %s is its own", device->name, kinds[i]);
    for (size_t size = 1; size < 32 && size < own.size; size++) {
        Span start = {own.bytes, size};
        if (recognise(trial, device, start, own) != recognise(trial, device, start, strangers[3]))
            decide(trial, VERDICT_BROKEN, "%s looks past a `head_bytes` of %zu", device->name,
                   size);
    }
    return true;
}

/* Only the device knows its signature, so `probe` and `create` are held against each other. */
static bool try_signatures(Trial *trial, const Specimen *specimen)
{
    const VfsFileDevice *device = &specimen->device;
    Span own = {specimen->bytes, specimen->size};
    if (!specimen->is_archive || recognise(trial, device, own, own) != VFS_MATCH_CERTAIN)
        return false;
    for (size_t at = 0; at < SIGNATURE_BYTES && at < own.size && goes_on(trial); at++) {
        VfsLayer *layer = NULL;
        specimen->bytes[at] ^= 0x55;
        VfsMatch match = recognise(trial, device, own, own);
        VfsStatus status = mount_specimen(trial, specimen, own.size, &layer);
        trial->host->release_layer(layer);
        specimen->bytes[at] ^= 0x55;
        if (match == VFS_MATCH_CERTAIN && status == VFS_ERROR_FORMAT)
            decide(trial, VERDICT_BROKEN,
                   "with byte %zu changed, `probe` is sure of a file that `create` calls another "
                   "format",
                   at);
        if (match == VFS_MATCH_NONE && status == VFS_OK)
            decide(trial, VERDICT_BROKEN,
                   "with byte %zu changed, `create` mounts a file that `probe` does not know", at);
    }
    return true;
}

static void locate_subject(Trial *trial, const Specimen *specimen, VfsLayer *layer,
                           const char *path)
{
    VfsExtent extent = {0};
    size_t got = 0;
    VfsStatus status = specimen->device.locate(layer, path, &extent);
    if (status == VFS_ERROR_NOT_FOUND)
        return;
    if (status != VFS_OK || extent.offset > specimen->size) {
        decide(trial, VERDICT_BROKEN, "`locate` fails on %s, or puts it past the end", path);
        return;
    }
    served.watched = extent;
    served.read_bytes = served.watched_read_bytes = 0;
    if (read_start(trial, layer, path, BUFFER_BYTES, &got) != VFS_OK || got == 0)
        return;
    uint64_t most = served.read_bytes > got ? served.read_bytes : got;
    bool is_too_large = got < BUFFER_BYTES && extent.size / 2 > most + EXTENT_SLACK_BYTES;
    if (served.read_bytes > 0 && (extent.size == 0 || is_too_large))
        decide(trial, VERDICT_BROKEN,
               "`locate` gives %s a size of %" PRIu64 ", but reading it takes %" PRIu64 " bytes",
               path, extent.size, (uint64_t)served.read_bytes);
    uint64_t needed = served.read_bytes < got ? served.read_bytes : got;
    if (extent.size < needed)
        needed = extent.size;
    if (served.watched_read_bytes < needed / 2 || extent.size / 2 > specimen->size + HEAD_BYTES)
        decide(trial, VERDICT_BROKEN,
               "`locate` puts %s in %" PRIu64 " bytes at %" PRIu64 ", but it is read elsewhere",
               path, extent.size, extent.offset);
}

static bool try_locating(Trial *trial, const Specimen *specimen)
{
    if (!specimen->device.locate)
        return false;
    VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
    if (!layer)
        return false;
    VfsExtent extent;
    if (specimen->device.locate(layer, trial->prefix, &extent) != VFS_ERROR_NOT_FOUND)
        decide(trial, VERDICT_BROKEN, "`locate` does not say that a missing file is not found");
    trial->host->release_layer(layer);
    for (size_t i = 0; i < trial->subject_count && goes_on(trial); i++) {
        layer = open_specimen(trial, specimen, specimen->size); /* a used one has cached bytes */
        if (layer)
            locate_subject(trial, specimen, layer, trial->subjects[i].path);
        trial->host->release_layer(layer);
    }
    return true;
}

const Rule format_rules[] = {
    {"`probe` knows its own files, and no others",
     "Compare the whole signature, and only if `head_bytes` covers it. `search` fails only if a "
     "read does.",
     .each_specimen = try_probing, .why_skipped = "no device has `probe` or `search`"},
    {"`locate` says where a file is read from",
     "Give offsets in the container, or VFS_ERROR_NOT_FOUND.", .each_specimen = try_locating,
     .why_skipped = "no archive with `locate` opens by itself"},
    {"`create` and `probe` agree on the signature",
     "Compare all of it in both, since a mount that names the device does not probe. `create` "
     "returns VFS_ERROR_FORMAT for a wrong signature, and VFS_ERROR_DAMAGED for what is wrong "
     "after it.",
     .each_specimen = try_signatures, .why_skipped = "no archive is sure of a signature"},
    {0},
};
