/* Atomic replacement: write a new file beside the target, sync it, rename it over the target, sync
 * the folder. Where the kernel allows, the new file has no name until then, so a killed process
 * leaves nothing behind. This file has the steps before the commit. */
#include "posix.h"

#include <string.h>
#include <sys/mman.h>

static VfsStatus aim_at(VfsHandle *file, const char *path)
{
    DiskFile *state = file->state;
    char folder[VFS_MAX_PATH_BYTES];
    const char *name = path_split(path, folder);
    if (name[0] == '\0' || strchr(name, '/'))
        return VFS_ERROR_IS_FOLDER;
    size_t name_bytes = strlen(name) + 1;
    Replacement *replacement = vfs_allocate(file->host, sizeof *replacement + name_bytes);
    if (!replacement)
        return VFS_ERROR_NO_MEMORY;
    *replacement = (Replacement){.folder = -1, .old = -1};
    memcpy(replacement->target, name, name_bytes);
    state->replacement = replacement;
    return folder_open_or_make(file->layer->state, folder, is_synced(file), &replacement->folder);
}

static void drop_replacement(VfsHandle *file)
{
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    (void)early_sync_stop(file);
    if (replacement->temporary[0] != '\0')
        (void)unlinkat(replacement->folder, replacement->temporary, 0);
    if (replacement->folder >= 0)
        close(replacement->folder);
    if (replacement->old >= 0)
        close(replacement->old);
    file->host->release(file->host, replacement);
    state->replacement = NULL;
}

/* Such as /dev/stdout, behind which may be a log that the shell is appending to. */
static VfsStatus check_not_own_output(VfsHandle *file, const char *path)
{
    const Replacement *replacement = ((DiskFile *)file->state)->replacement;
    struct stat target;
    struct stat output;
    int result = fstatat(replacement->folder, replacement->target, &target, 0);
    if (trouble_after(result) != 0)
        return host_error(file->layer->state, errno, path);
    for (int descriptor = STDOUT_FILENO; result == 0 && descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &output) == 0 && is_same_file(&output, &target))
            return vfs_fail(file->host, VFS_ERROR_UNSUPPORTED,
                            "is this program's own output, which cannot be replaced");
    return VFS_OK;
}

/* `old->st_mode` is 0 if there is nothing to replace. */
static VfsStatus inspect_target(VfsHandle *file, const char *path, struct stat *old)
{
    const Disk *disk = file->layer->state;
    const Replacement *replacement = ((DiskFile *)file->state)->replacement;
    if (fstatat(replacement->folder, replacement->target, old, AT_SYMLINK_NOFOLLOW) != 0) {
        old->st_mode = 0;
        if (means_bad_name(errno))
            return name_refused(disk, replacement->target);
        return errno == ENOENT ? VFS_OK : host_error(disk, errno, path);
    }
    if (S_ISDIR(old->st_mode))
        return VFS_ERROR_IS_FOLDER;
    if (file->mode & VFS_CREATE_ONLY)
        return VFS_ERROR_EXISTS;
    if (S_ISLNK(old->st_mode))
        return check_not_own_output(file, path);
    if (!S_ISREG(old->st_mode))
        return file_check_kind(disk, VFS_KIND_UNUSABLE);
    /* A rename would not ask, but a file marked read-only is meant to stay. */
    int result = faccessat(replacement->folder, replacement->target, W_OK, AT_EACCESS);
    bool is_refused = result != 0 && (errno == EACCES || trouble_after(result) != 0);
    return is_refused ? host_error(disk, errno, path) : VFS_OK;
}

/* Writing to a link replaces the file that it leads to, and leaves the link. */
static VfsStatus find_target(VfsHandle *file, const char *path, struct stat *old)
{
    VfsStatus status = aim_at(file, path);
    if (status == VFS_OK)
        status = inspect_target(file, path, old);
    if (status != VFS_OK || !S_ISLNK(old->st_mode))
        return status;

    char resolved[VFS_MAX_PATH_BYTES];
    drop_replacement(file);
    status = path_resolve(file->layer->state, path, resolved);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(file->host, VFS_ERROR_BAD_PATH, "is a dangling link");
    if (status == VFS_OK)
        status = aim_at(file, resolved);
    return status == VFS_OK ? inspect_target(file, resolved, old) : status;
}

/* While it is open, no later file can get its inode number. Returns an errno value, or 0. */
static int hold_old(Replacement *replacement)
{
    struct stat old;
    replacement->old =
        open_at(replacement->folder, replacement->target, O_RDONLY | TARGET_FLAGS, 0);
    if (replacement->old < 0 || fstat(replacement->old, &old) != 0)
        return errno == ENOENT ? 0 : errno;
    replacement->old_stamp = file_stamp(&old);
    replacement->has_old_digest = file_stamp_is_weak(&old);
    if (!replacement->has_old_digest)
        return 0;
    return descriptor_digest(replacement->old, &replacement->old_digest);
}

/* Returns an errno value, or 0. */
static int open_files(VfsHandle *file, mode_t mode)
{
    const Disk *disk = file->layer->state;
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    int error = 0;
    if (state->descriptor < 0 &&
        (state->descriptor = kernel_create_unnamed(disk->shared, replacement->folder, mode)) < 0)
        error = temporary_claim(replacement->folder, replacement->target, mode, &state->descriptor,
                                replacement->temporary);
    /* Only now, since an abandoned name that has just been removed may have been the old file's. */
    return error == 0 && (file->mode & VFS_IF_UNCHANGED) ? hold_old(replacement) : error;
}

VfsStatus disk_open_for_writing(VfsHandle *file, const char *path)
{
    const Disk *disk = file->layer->state;
    struct stat old;
    VfsStatus status = find_target(file, path, &old);
    if (status != VFS_OK)
        return status;

    bool replaces = S_ISREG(old.st_mode);
    ((DiskFile *)file->state)->replacement->was_free = !replaces;
    mode_t mode = replaces || (file->mode & VFS_PRIVATE) ? OWNER_ONLY : 0666;
    int error = open_files(file, mode);
    if (pool_make_room(disk, error))
        error = open_files(file, mode);
    if (error == 0 && replaces)
        error = access_copy_from_target(file, &old);
    return error == 0 ? VFS_OK : creation_error(disk, error, path);
}

VfsStatus file_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    const DiskFile *state = file->state;
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(state->descriptor, (const char *)buffer + done,
                               vfs_transfer_size(size - done), (off_t)(offset + done));
        if (count <= 0 && !was_interrupted(count))
            return host_error(file->layer->state, count == 0 ? ENOSPC : errno, NULL);
        done += count > 0 ? (size_t)count : 0;
    }
    sync_note_write(file, size);
    return VFS_OK;
}

void disk_close(VfsHandle *file)
{
    DiskFile *state = file->state;
    if (state->pooled) /* first, since the pool may map it until then */
        pool_leave(file->layer->state, state->pooled);
    if (state->mapping)
        munmap(state->mapping, (size_t)state->size);
    if (state->edit.path)
        edit_close(file);
    /* A temporary name goes before the lock does, or it might be another writer's by then. */
    if (state->replacement)
        drop_replacement(file);
    if (state->descriptor >= 0)
        descriptor_close_locked(state->descriptor);
}
