/* The steps that rules are made of. Each does nothing once its rule has ended. */
#include "trial.h"
#include "vfs_hash.h"

#include <time.h>

#define PAUSE_NS 5000000

VfsFile *step_open(Trial *trial, const char *path, unsigned mode)
{
    VfsFile *file = NULL;
    if (!goes_on(trial))
        return NULL;
    if (mode == VFS_READ)
        must_succeed(trial, vfs_open(trial->vfs, trial->devices, path, mode, &file), "vfs_open");
    else
        may_decline(trial,
                    vfs_open(trial->vfs, trial->devices, path, mode | trial->write_flags, &file),
                    "vfs_open");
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

void step_save_with(Trial *trial, const char *path, unsigned mode, Span content)
{
    VfsFile *file = step_open(trial, path, mode);
    step_write(trial, file, content);
    step_close(trial, file);
}

void step_save(Trial *trial, const char *path, Span content)
{
    step_save_with(trial, path, VFS_WRITE, content);
}

void step_expect(Trial *trial, const char *path, Span content)
{
    VfsBlob blob = {0};
    if (goes_on(trial) &&
        must_succeed(trial, vfs_load(trial->vfs, trial->devices, path, &blob), "vfs_load"))
        must_equal(trial, path, content, (Span){blob.data, blob.size});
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

const char *step_new_file(Trial *trial, const char *name)
{
    const char *path = trial_path(trial, name);
    step_save(trial, path, old_bytes(trial));
    return path;
}

const char *step_new_folder(Trial *trial, const char *name)
{
    const char *path = trial_path(trial, name);
    if (goes_on(trial))
        may_decline(trial, vfs_make_folder(trial->vfs, trial->devices, path), "vfs_make_folder");
    return path;
}

void step_remove(Trial *trial, const char *path)
{
    if (goes_on(trial))
        may_decline(trial, vfs_remove(trial->vfs, trial->devices, path), "vfs_remove");
}

void step_rename(Trial *trial, const char *from, const char *to)
{
    if (goes_on(trial))
        may_decline(trial, vfs_rename(trial->vfs, trial->devices, from, to), "vfs_rename");
}

VfsStat step_stat(Trial *trial, const char *path)
{
    VfsStat stat = {0};
    if (goes_on(trial))
        must_succeed(trial, vfs_stat(trial->vfs, trial->devices, path, &stat), "vfs_stat");
    return stat;
}

void step_expect_folder(Trial *trial, const char *path)
{
    VfsStat stat = step_stat(trial, path);
    if (stat.kind != VFS_KIND_FOLDER || stat.size != 0)
        decide(trial, VERDICT_BROKEN, "vfs_stat does not call \"%s\" a folder of size 0", path);
}

VfsListing step_list(Trial *trial, const char *folder)
{
    VfsListing listing = {0};
    if (goes_on(trial))
        may_decline(trial, vfs_list(trial->vfs, trial->devices, folder, &listing), "vfs_list");
    return listing;
}

VfsKind kind_in(const VfsListing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (strcmp(listing->entries[i].name, name) == 0)
            return listing->entries[i].kind;
    return 0;
}

void step_expect_listed(Trial *trial, const char *path, VfsKind kind)
{
    char folder[VFS_MAX_PATH_BYTES];
    vfs_path_parent(folder, path);
    const char *name = vfs_path_last_name(path);
    VfsListing listing = step_list(trial, folder);
    VfsKind found = kind_in(&listing, name);
    vfs_listing_free(&listing);
    if (found == kind)
        return;
    const char *fault = "has the wrong kind for";
    if (!found)
        fault = "lacks";
    if (!kind)
        fault = "should not have";
    decide(trial, VERDICT_BROKEN, "the listing of \"%s\" %s \"%s\"", folder, fault, name);
}

void step_expect_count(Trial *trial, const char *folder, size_t count)
{
    VfsListing listing = step_list(trial, folder);
    size_t ours = 0;
    for (size_t i = 0; i < listing.count; i++)
        ours += folder[0] || strstr(listing.entries[i].name, trial->rule_prefix);
    if (ours != count)
        decide(trial, VERDICT_BROKEN, "the listing of \"%s\" has %zu of the test's names, not %zu",
               folder, ours, count);
    vfs_listing_free(&listing);
}

void step_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

VfsStatus try_opening(const Trial *trial, const char *path, unsigned mode)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(trial->vfs, trial->devices, path, mode, &file);
    return status == VFS_OK ? vfs_close(file) : status;
}

VfsStatus try_saving(const Trial *trial, const char *path, unsigned mode, Span content)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(trial->vfs, trial->devices, path, mode | trial->write_flags, &file);
    if (status != VFS_OK)
        return status;
    (void)vfs_write(file, content.bytes, content.size); /* the close reports a failure */
    return vfs_close(file);
}

VfsStatus try_listing(const Trial *trial, const char *path)
{
    VfsListing listing;
    VfsStatus status = vfs_list(trial->vfs, trial->devices, path, &listing);
    vfs_listing_free(&listing);
    return status;
}
