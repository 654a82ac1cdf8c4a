/* Giving a written file its name. A function that returns an int gives an errno value, or 0. */
#include "posix.h"

#include <stdio.h>

/* Android refuses with EACCES. */
static bool means_no_hard_links(int error)
{
    return error == EPERM || error == ENOTSUP || error == ENOSYS || error == EMLINK ||
           error == EACCES;
}

static int check_free(const Replacement *replacement)
{
    struct stat now;
    if (fstatat(replacement->folder, replacement->target, &now, AT_SYMLINK_NOFOLLOW) == 0)
        return EEXIST;
    return errno == ENOENT ? 0 : errno;
}

/* Gives EEXIST if the target is no longer the file that is held, or an editor has it. */
static int check_unchanged(const Replacement *replacement)
{
    struct stat now;
    if (!file_lock(replacement->old))
        return EEXIST;
    if (fstatat(replacement->folder, replacement->target, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? EEXIST : errno;
    if (file_stamp(&now) != replacement->old_stamp)
        return EEXIST;
    if (!replacement->has_old_digest)
        return 0;
    uint64_t digest = 0;
    int error = descriptor_digest(replacement->old, &digest);
    return error == 0 && digest != replacement->old_digest ? EEXIST : error;
}

/* `check` may be NULL. No other user of libvfs changes a name between it and the rename. */
static int rename_after(const Replacement *replacement, int (*check)(const Replacement *))
{
    int folder = replacement->folder;
    folder_lock(folder, check ? LOCK_EX : LOCK_SH);
    int error = check ? check(replacement) : 0;
    if (error == 0 && renameat(folder, replacement->temporary, folder, replacement->target) != 0)
        error = errno;
    if (replacement->old >= 0)
        descriptor_unlock(replacement->old);
    descriptor_unlock(folder);
    return error;
}

/* The first two ways are one step for every program, but exFAT through FUSE has neither. */
static int rename_if_free(const Replacement *replacement)
{
    int folder = replacement->folder;
    if (kernel_rename_if_free(folder, replacement->temporary, folder, replacement->target) == 0)
        return 0;
    if (errno != ENOSYS)
        return errno;
    if (linkat(folder, replacement->temporary, folder, replacement->target, 0) != 0)
        return means_no_hard_links(errno) ? rename_after(replacement, check_free) : errno;
    (void)unlinkat(folder, replacement->temporary, 0);
    return 0;
}

static int rename_into_place(const VfsHandle *file)
{
    const Replacement *replacement = ((const DiskFile *)file->state)->replacement;
    if (!(file->mode & (VFS_CREATE_ONLY | VFS_IF_UNCHANGED)))
        return rename_after(replacement, NULL);
    if (must_be_unchanged(file) && replacement->old >= 0)
        return rename_after(replacement, check_unchanged);
    return rename_if_free(replacement);
}

static VfsStatus explain_refusal(const VfsHandle *file, int error)
{
    const Disk *disk = file->layer->state;
    const Replacement *replacement = ((const DiskFile *)file->state)->replacement;
    if (error == EEXIST && must_be_unchanged(file))
        return changed_by_another(file->host);
    struct stat temporary;
    if (fstatat(replacement->folder, replacement->temporary, &temporary, 0) == 0 &&
        folder_refuses_name(replacement->folder, replacement->target, error))
        return name_refused(disk, replacement->target);
    if (error == ENOENT && replacement->old >= 0)
        return changed_by_another(file->host);
    return creation_error(disk, error, NULL);
}

/* Makes a copy of `unnamed`, under a temporary name, the file that is written. */
static VfsStatus copy_to_named(VfsHandle *file, int unnamed)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    struct stat attributes;
    if (fstat(unnamed, &attributes) != 0)
        return host_error(disk, errno, NULL);
    int error = temporary_claim(replacement->folder, replacement->target, OWNER_ONLY,
                                &state->descriptor, replacement->temporary);
    if (error == 0)
        error = access_copy(file, unnamed, &attributes);
    if (error != 0)
        return creation_error(disk, error, NULL);

    char bytes[COPY_BYTES];
    for (uint64_t offset = 0; offset < state->size;) {
        ssize_t count = descriptor_read(unnamed, offset, bytes, sizeof bytes);
        if (count <= 0)
            return host_error(disk, count < 0 ? errno : EIO, NULL);
        VfsStatus status = file_write(file, offset, bytes, (size_t)count);
        if (status != VFS_OK)
            return status;
        offset += (uint64_t)count;
    }
    return file_sync(file);
}

/* Only a hard link can name an unnamed file, and some systems allow the one but not the other. */
static VfsStatus give_temporary_name(VfsHandle *file)
{
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    int error = temporary_claim(replacement->folder, replacement->target, 0, &state->descriptor,
                                replacement->temporary);
    if (error == 0)
        return VFS_OK;
    if (!means_no_hard_links(error))
        return explain_refusal(file, error);
    int unnamed = state->descriptor;
    state->descriptor = -1;
    VfsStatus status = copy_to_named(file, unnamed);
    descriptor_close_locked(unnamed);
    return status;
}

/* The short way for an unnamed file that replaces none. If it fails, the long way will say why. */
static bool link_into_place(const DiskFile *state)
{
    const Replacement *replacement = state->replacement;
    if (replacement->old >= 0 ||
        kernel_give_name(state->descriptor, replacement->folder, replacement->target) != 0)
        return false;
    /* A watcher cannot tell a name given to a finished file from a file that has just been begun.
     * It waits for a writer to close it, and our own close does not count under that name. */
    int descriptor = open_at(replacement->folder, replacement->target, O_WRONLY | TARGET_FLAGS, 0);
    if (descriptor >= 0)
        close(descriptor);
    return true;
}

static VfsStatus rename_over_target(VfsHandle *file)
{
    const DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    VfsStatus status = replacement->temporary[0] == '\0' ? give_temporary_name(file) : VFS_OK;
    if (status != VFS_OK)
        return status;
    int error = rename_into_place(file);
    if (error != 0)
        return explain_refusal(file, error);
    replacement->temporary[0] = '\0';
    descriptor_unlock(state->descriptor); /* it would now turn editors away */
    return VFS_OK;
}

static VfsStatus put_in_place(VfsHandle *file)
{
    const DiskFile *state = file->state;
    const Replacement *replacement = state->replacement;
    bool is_unnamed = replacement->temporary[0] == '\0';
    if (is_unnamed && replacement->was_free) {
        VfsStatus status = file_sync(file);
        if (status != VFS_OK || link_into_place(state))
            return status;
    }
    int error = file->mode & VFS_CREATE_ONLY ? 0 : access_refresh(file);
    if (error != 0)
        return host_error(file->layer->state, error, NULL);
    VfsStatus status = file_sync(file);
    return status == VFS_OK ? rename_over_target(file) : status;
}

VfsStatus replacement_commit(VfsHandle *file)
{
    const Replacement *replacement = ((const DiskFile *)file->state)->replacement;
    VfsStatus status = put_in_place(file);
    if (status != VFS_OK || !is_synced(file))
        return status;
    return folder_sync_change(file->layer->state, replacement->folder);
}
