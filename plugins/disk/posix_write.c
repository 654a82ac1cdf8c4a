/* Atomic replacement: write a new file beside the target, sync it, rename it over the target, sync
 * the folder. Where the kernel allows, the new file has no name until then, so a killed process
 * leaves nothing behind. */
#include "posix.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Starting the drive on this much while more is made leaves little for the closing sync. */
#define WRITEBACK_BYTES ((uint64_t)4 << 20)

typedef struct Replacement {
    int folder;
    int old; /* with VFS_IF_UNCHANGED, the file as it was found, if there was one; otherwise -1 */
    uint64_t old_stamp;
    char temporary[TEMPORARY_NAME_BYTES]; /* empty while the new file has no such name */
    char target[];
} Replacement;

static bool is_synced(const VfsHandle *file)
{
    return !(file->mode & VFS_NO_SYNC);
}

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
    disk_close(file);
    status = path_resolve(file->layer->state, path, resolved);
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(file->host, VFS_ERROR_BAD_PATH, "is a dangling link");
    if (status == VFS_OK)
        status = aim_at(file, resolved);
    return status == VFS_OK ? inspect_target(file, resolved, old) : status;
}

static int open_target(const Replacement *replacement, int access)
{
    return open_at(replacement->folder, replacement->target,
                   access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0);
}

/* While it is open, no later file can get its inode number. Returns an errno value, or 0. */
static int hold_old(Replacement *replacement)
{
    struct stat old;
    replacement->old = open_target(replacement, O_RDONLY);
    if (replacement->old < 0 || fstat(replacement->old, &old) != 0)
        return errno == ENOENT ? 0 : errno;
    replacement->old_stamp = file_stamp(&old);
    return 0;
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

/* FAT has no modes and only root may give a file away, so a refusal does not stop the save. But
 * what the old file's group could do must not pass to another. Returns an errno value, or 0. */
static int keep_permissions(int descriptor, const struct stat *old, mode_t mode)
{
    int result = fchown(descriptor, old->st_uid, old->st_gid);
    if (result != 0 && trouble_after(result) == 0)
        result = fchown(descriptor, (uid_t)-1, old->st_gid);
    if (trouble_after(result) != 0)
        return errno;
    if (result != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    return trouble_after(fchmod(descriptor, mode));
}

VfsStatus disk_open_for_writing(VfsHandle *file, const char *path)
{
    DiskFile *state = file->state;
    struct stat old;
    VfsStatus status = find_target(file, path, &old);
    if (status != VFS_OK)
        return status;

    mode_t mode = S_ISREG(old.st_mode) ? old.st_mode & 0777 : 0666;
    mode &= file->mode & VFS_PRIVATE ? 0600 : 0777;
    int error = open_files(file, mode);
    if (pool_make_room(file->layer->state, error))
        error = open_files(file, mode);
    if (error == 0 && S_ISREG(old.st_mode))
        error = keep_permissions(state->descriptor, &old, mode);
    return error == 0 ? VFS_OK : host_error(file->layer->state, error, path);
}

VfsStatus file_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size)
{
    DiskFile *state = file->state;
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(state->descriptor, (const char *)buffer + done, size - done,
                               (off_t)(offset + done));
        if (count <= 0 && !was_interrupted(count))
            return host_error(file->layer->state, count == 0 ? ENOSPC : errno, NULL);
        done += count > 0 ? (size_t)count : 0;
    }
    state->unsent_bytes += size;
    if (is_synced(file) && state->unsent_bytes >= WRITEBACK_BYTES) {
        state->unsent_bytes = 0;
        (void)kernel_start_writeback(state->descriptor);
    }
    return VFS_OK;
}

/* A share may tell of a failed write only at a sync or a close, and ours is too late for that. */
static int close_a_copy(int descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return descriptor_sync(descriptor);
    return close(copy) == 0 || errno == EINTR ? 0 : errno;
}

VfsStatus file_sync(VfsHandle *file)
{
    int descriptor = ((const DiskFile *)file->state)->descriptor;
    int error = is_synced(file) ? descriptor_sync(descriptor) : close_a_copy(descriptor);
    return error == 0 ? VFS_OK : host_error(file->layer->state, error, NULL);
}

static int rename_if_free(Replacement *replacement)
{
    int folder = replacement->folder;
    if (kernel_rename_if_free(folder, replacement->temporary, folder, replacement->target) == 0)
        return 0;
    if (errno != ENOSYS ||
        linkat(folder, replacement->temporary, folder, replacement->target, 0) != 0)
        return errno;
    (void)unlinkat(folder, replacement->temporary, 0);
    return 0;
}

/* Gives EEXIST if the target is no longer the file that is held, or an editor has it. */
static int check_unchanged(const Replacement *replacement)
{
    struct stat now;
    if (!file_lock(replacement->old))
        return EEXIST;
    if (fstatat(replacement->folder, replacement->target, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? EEXIST : errno;
    return file_stamp(&now) == replacement->old_stamp ? 0 : EEXIST;
}

static int rename_over(const Replacement *replacement)
{
    int folder = replacement->folder;
    bool is_checked = replacement->old >= 0;
    folder_lock(folder, is_checked ? LOCK_EX : LOCK_SH);
    int error = is_checked ? check_unchanged(replacement) : 0;
    if (error == 0 && renameat(folder, replacement->temporary, folder, replacement->target) != 0)
        error = errno;
    if (is_checked)
        (void)flock(replacement->old, LOCK_UN);
    folder_lock(folder, LOCK_UN);
    return error;
}

/* A watcher cannot tell a name given to a finished file from a file that has just been begun. It
 * waits for a writer to close it, and our own close does not count under that name. */
static void announce(const Replacement *replacement)
{
    int descriptor = open_target(replacement, O_WRONLY);
    if (descriptor >= 0)
        close(descriptor);
}

static int put_in_place(DiskFile *state, bool may_replace)
{
    Replacement *replacement = state->replacement;
    int folder = replacement->folder;
    int error = 0;
    if (replacement->temporary[0] == '\0') {
        if (replacement->old < 0) {
            if (kernel_give_name(state->descriptor, folder, replacement->target) == 0) {
                announce(replacement);
                return 0;
            }
            if (errno != EEXIST || !may_replace)
                return errno;
        }
        error = temporary_claim(folder, replacement->target, 0, &state->descriptor,
                                replacement->temporary);
    }
    if (error == 0)
        error = may_replace ? rename_over(replacement) : rename_if_free(replacement);
    if (error == 0) {
        replacement->temporary[0] = '\0';
        (void)flock(state->descriptor, LOCK_UN); /* it would now turn editors away */
    }
    return error;
}

VfsStatus replacement_commit(VfsHandle *file)
{
    DiskFile *state = file->state;
    const Replacement *replacement = state->replacement;
    VfsStatus status = file_sync(file);
    if (status != VFS_OK)
        return status;
    bool creates = file->mode & VFS_CREATE_ONLY;
    bool is_checked = !creates && (file->mode & VFS_IF_UNCHANGED);
    int error = put_in_place(state, is_checked ? replacement->old >= 0 : !creates);
    if (error == 0)
        return is_synced(file) ? folder_sync_change(file->layer->state, replacement->folder)
                               : VFS_OK;
    if (is_checked && (error == EEXIST || (error == ENOENT && replacement->old >= 0)))
        return vfs_fail(file->host, VFS_ERROR_BUSY, "another writer changed it while it was open");
    if (error == ENOENT)
        return vfs_fail(file->host, VFS_ERROR_IO, "its folder was removed while it was written");
    return host_error(file->layer->state, error, NULL);
}

void disk_close(VfsHandle *file)
{
    DiskFile *state = file->state;
    Replacement *replacement = state->replacement;
    if (state->mapping)
        munmap(state->mapping, (size_t)state->size);
    if (state->pooled)
        pool_leave(file->layer->state, state->pooled);
    if (state->edit.path)
        edit_close(file);
    /* The name goes before the lock does, or it might be another writer's by then. */
    if (replacement && replacement->temporary[0] != '\0')
        (void)unlinkat(replacement->folder, replacement->temporary, 0);
    if (replacement && replacement->folder >= 0)
        close(replacement->folder);
    if (replacement && replacement->old >= 0)
        close(replacement->old);
    if (state->descriptor >= 0)
        close(state->descriptor);
    file->host->release(file->host, replacement);
    *state = (DiskFile){.descriptor = -1};
}
