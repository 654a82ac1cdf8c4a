#include "specimen.h"

#include <stdlib.h>

#define LARGEST_SPECIMEN_BYTES ((uint64_t)64 << 20)

Served served;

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
    if (countdown_ends(&served.fault_countdown))
        return vfs_fail(file->host, VFS_ERROR_IO, "the test made this read fail");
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

void on_each_specimen(Trial *trial, SpecimenCheck *check, const char *why_not)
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

VfsStatus mount_specimen(const Trial *trial, const Specimen *specimen, size_t size, VfsLayer **out)
{
    char devices[2 * VFS_MAX_NAME_BYTES];
    (void)snprintf(devices, sizeof devices, "%s:" SPECIMEN, specimen->device.name);
    served.content = (Span){specimen->bytes, size};
    trial_note_progress(trial);
    *out = NULL;
    if (!specimen->is_archive)
        return VFS_ERROR_UNSUPPORTED;
    return trial->host->open_tree(trial->host, devices, "file", out);
}

VfsLayer *open_specimen(const Trial *trial, const Specimen *specimen, size_t size)
{
    VfsLayer *layer = NULL;
    (void)mount_specimen(trial, specimen, size, &layer);
    return layer;
}

VfsStatus read_start(const Trial *trial, VfsLayer *layer, const char *path, size_t size,
                     size_t *got)
{
    VfsHandle *file = NULL;
    VfsStatus status = trial->host->open(layer, path, VFS_READ, &file);
    if (status == VFS_OK)
        status = trial->host->read(file, 0, trial->buffer, size, got);
    trial->host->close(file);
    return status;
}
