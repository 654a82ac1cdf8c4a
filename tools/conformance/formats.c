/* The rules of a device that reads a format: how it knows its files, where it says that their parts
 * lie, and what it does with damage. They work on a copy of one file, the specimen. */
#include "trial.h"

#include <inttypes.h>
#include <stdlib.h>

#define SPECIMEN "test-device-file"
#define HEAD_BYTES 512
#define LARGEST_SPECIMEN_BYTES ((uint64_t)64 << 20)
#define DAMAGE_COUNT 48
#define DAMAGED_READ_BYTES ((size_t)64 << 10)

/* What the source SPECIMEN gives under any name, and what has been read of it. */
static struct {
    Span content;
    VfsExtent watched;
    _Atomic uint64_t read_bytes;
    _Atomic uint64_t watched_read_bytes;
} served;

/* One layer's device, and a copy of the file that it reads. */
typedef struct Specimen {
    VfsFileDevice device;
    bool is_archive;
    uint8_t *bytes;
    size_t size;
} Specimen;

typedef bool SpecimenCheck(Trial *trial, const Specimen *specimen); /* whether it applied */

static VfsStatus served_open(VfsHandle *file, const char *path)
{
    (void)file, (void)path;
    return VFS_OK;
}

static VfsStatus served_size(VfsHandle *file, uint64_t *out)
{
    (void)file;
    *out = served.content.size;
    return VFS_OK;
}

static VfsStatus served_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                             size_t *got)
{
    (void)file;
    *got = vfs_part_size(served.content.size, offset, size);
    if (*got > 0)
        memcpy(buffer, served.content.bytes + offset, *got);
    uint64_t start = offset > served.watched.offset ? offset : served.watched.offset;
    uint64_t watched_end = served.watched.offset + served.watched.size;
    served.read_bytes += *got;
    served.watched_read_bytes +=
        vfs_part_size(watched_end, start, vfs_part_size(offset + *got, start, *got));
    return VFS_OK;
}

static const VfsFileDevice served_device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = SPECIMEN,
    .roles = VFS_ROLE_SOURCE,
    .open = served_open,
    .size = served_size,
    .read = served_read,
};

static bool copy_specimen(const Trial *trial, const VfsHandle *file, Specimen *out)
{
    VfsHandle *store = out->is_archive ? file->layer->container : file->below;
    uint64_t size = 0;
    if (!store || trial->host->size(store, &size) != VFS_OK || size == 0 ||
        size > LARGEST_SPECIMEN_BYTES)
        return false;
    out->size = (size_t)size;
    out->bytes = malloc(out->size);
    return out->bytes && vfs_read_exactly(store, 0, out->bytes, out->size) == VFS_OK;
}

static void on_each_specimen(Trial *trial, SpecimenCheck *check, const char *why_not)
{
    const Subject *subject = &trial->subjects[trial->subject_count / 2];
    bool has_applied = false;
    Descent descent;
    (void)vfs_add_device(trial->vfs, &served_device, NULL); /* an earlier rule may have */
    descent_open(trial, subject->path, &descent);
    for (size_t i = 0; i < descent.count && goes_on(trial); i++) {
        const VfsHandle *file = descent.handles[i];
        Specimen specimen = {descent.devices[i], file->layer->container != NULL, NULL, 0};
        /* An archive in a plain list has two layers, of which the upper only picks the file. */
        bool is_picker = i + 1 < descent.count && descent.handles[i + 1]->layer->container &&
                         (specimen.device.roles & VFS_ROLE_ARCHIVE);
        if (specimen.device.name && !is_picker && copy_specimen(trial, file, &specimen))
            has_applied |= check(trial, &specimen);
        free(specimen.bytes);
    }
    descent_close(trial, &descent);
    if (!has_applied)
        decide(trial, VERDICT_SKIPPED, "%s", why_not);
}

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

/* NULL if the device is no archive, or refuses the first `size` bytes of the file. */
static VfsLayer *open_specimen(const Trial *trial, const Specimen *specimen, size_t size)
{
    const VfsHost *host = trial->host;
    char devices[2 * VFS_MAX_NAME_BYTES];
    VfsLayer *layer = NULL;
    (void)snprintf(devices, sizeof devices, "%s:" SPECIMEN, specimen->device.name);
    served.content = (Span){specimen->bytes, size};
    trial_note_progress(trial);
    if (specimen->is_archive)
        (void)host->open_tree(host, devices, "file", &layer);
    return layer;
}

static VfsStatus read_start(const Trial *trial, VfsLayer *layer, const char *path, size_t size,
                            size_t *got)
{
    VfsHandle *file = NULL;
    VfsStatus status = trial->host->open(layer, path, VFS_READ, &file);
    if (status == VFS_OK)
        status = trial->host->read(file, 0, trial->buffer, size, got);
    trial->host->close(file);
    return status;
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
    for (size_t i = 0; i < trial->subject_count && goes_on(trial); i++)
        locate_subject(trial, specimen, layer, trial->subjects[i].path);
    trial->host->release_layer(layer);
    return true;
}

/* Marks the subjects that the specimen holds, since a stack may have several archives. */
static bool find_members(Trial *trial, const Specimen *specimen, bool *is_member)
{
    VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
    for (size_t i = 0; layer && i < trial->subject_count; i++) {
        size_t got = 0;
        const Subject *subject = &trial->subjects[i];
        is_member[i] = read_start(trial, layer, subject->path, BUFFER_BYTES, &got) == VFS_OK &&
                       spans_are_equal((Span){trial->buffer, got}, subject->content);
    }
    trial->host->release_layer(layer);
    return layer != NULL;
}

static bool try_cutting(Trial *trial, const Specimen *specimen)
{
    bool is_member[MAX_SUBJECTS] = {0};
    if (!find_members(trial, specimen, is_member))
        return false;
    size_t whole = specimen->size;
    const size_t sizes[] = {whole - 1, whole - whole / 8, whole / 2, whole / 8, 20, 5};
    for (size_t i = 0; i < COUNT(sizes) && goes_on(trial); i++) {
        VfsLayer *layer = sizes[i] < whole ? open_specimen(trial, specimen, sizes[i]) : NULL;
        for (size_t k = 0; layer && k < trial->subject_count; k++) {
            const Subject *subject = &trial->subjects[k];
            size_t got = 0;
            if (is_member[k] &&
                read_start(trial, layer, subject->path, BUFFER_BYTES, &got) == VFS_OK &&
                !spans_are_equal((Span){trial->buffer, got}, subject->content))
                decide(trial, VERDICT_BROKEN,
                       "cut to %zu bytes, the archive gives a wrong %s and no error", sizes[i],
                       subject->path);
        }
        trial->host->release_layer(layer);
    }
    return true;
}

/* A format with no checksums may give any bytes, so only a crash or a hang breaks this. */
static bool try_damaging(Trial *trial, const Specimen *specimen)
{
    for (size_t i = 0; i < DAMAGE_COUNT && specimen->is_archive; i++) {
        size_t reach = vfs_part_size(specimen->size, 0, i % 4 < 2 ? 32 : HEAD_BYTES);
        size_t distance = (size_t)(trial_random(trial) % reach);
        uint8_t *byte = &specimen->bytes[i % 2 ? specimen->size - 1 - distance : distance];
        uint8_t sound = *byte;
        *byte = i % 3 ? 0xFF : 0;
        VfsLayer *layer = open_specimen(trial, specimen, specimen->size);
        VfsListing listing = {0};
        size_t got = 0;
        if (layer)
            (void)trial->host->list(layer, "", &listing);
        trial->host->free_listing(&listing);
        for (size_t k = 0; layer && k < trial->subject_count; k += 1 + k / 4)
            (void)read_start(trial, layer, trial->subjects[k].path, DAMAGED_READ_BYTES, &got);
        trial->host->release_layer(layer);
        *byte = sound;
    }
    return specimen->is_archive;
}

static void check_probing(Trial *trial)
{
    on_each_specimen(trial, try_probing, "no device has `probe` or `search`");
}

static void check_locating(Trial *trial)
{
    on_each_specimen(trial, try_locating, "no archive with `locate` opens by itself");
}

static void check_cutting(Trial *trial)
{
    on_each_specimen(trial, try_cutting, "no archive opens by itself");
}

static void check_damaging(Trial *trial)
{
    on_each_specimen(trial, try_damaging, "it has no archive");
}

const Rule format_rules[] = {
    {"`probe` knows its own files, and no others",
     "Compare the whole signature, and only if `head_bytes` covers it. `search` fails only if a "
     "read does.",
     check_probing},
    {"`locate` says where a file is read from",
     "Give offsets in the container, or VFS_ERROR_NOT_FOUND.", check_locating},
    {"an archive that is cut short gives errors, not wrong files",
     "A short read of the container is VFS_ERROR_DAMAGED, which vfs_read_exactly returns.",
     check_cutting},
    {"a damaged archive does no harm",
     "Check each count, offset and size from the file before you use it.", check_damaging},
    {0},
};
