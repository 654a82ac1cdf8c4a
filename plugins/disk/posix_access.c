/* Who may use a file that replaces another: never anyone who could not use the old one. The new
 * file starts as its owner's alone, and stays so where the old one's permissions cannot be copied.
 */
#include "posix.h"

/* When the file's group changes, people move between "group" and "other". */
static mode_t narrow_for_another_group(mode_t mode)
{
    mode_t common = (mode >> 3) & mode & S_IRWXO;
    return (mode_t)((mode & S_IRWXU) | common << 3 | common);
}

/* FAT has no modes and only root may give a file away, so a refusal does not stop the save. */
int access_copy(VfsHandle *file, int from, const struct stat *attributes)
{
    int to = ((const DiskFile *)file->state)->descriptor;
    int result = fchown(to, attributes->st_uid, attributes->st_gid);
    if (result != 0 && trouble_after(result) == 0)
        result = fchown(to, (uid_t)-1, attributes->st_gid);
    if (trouble_after(result) != 0)
        return errno;
    bool keeps_group = result == 0;

    ListOutcome list = LIST_LOST;
    int error = from >= 0 ? kernel_copy_attributes(file, from, to, keeps_group, &list) : 0;
    if (error != 0 || list == LIST_COPIED)
        return error;

    mode_t mode = attributes->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    if (!keeps_group)
        mode = narrow_for_another_group(mode);
    if (list == LIST_LOST)
        mode &= S_IRWXU;
    if (file->mode & VFS_PRIVATE)
        mode &= OWNER_ONLY;
    return trouble_after(fchmod(to, mode));
}

static uint64_t access_stamp(const struct stat *target)
{
    return vfs_hash_mix(vfs_hash_mix(file_stamp(target), target->st_mode), target->st_gid);
}

int access_copy_from_target(VfsHandle *file, const struct stat *target)
{
    const Disk *disk = file->layer->state;
    Replacement *replacement = ((DiskFile *)file->state)->replacement;
    replacement->access_stamp = access_stamp(target);
    int old = open_in(disk, replacement->folder, replacement->target, O_RDONLY | TARGET_FLAGS);
    if (old < 0 && errno == EACCES)
        old = open_in(disk, replacement->folder, replacement->target, O_WRONLY | TARGET_FLAGS);
    if (old < 0 && (errno == EMFILE || errno == ENFILE || trouble_after(old) != 0))
        return errno;
    int error = access_copy(file, old, target);
    if (old >= 0)
        close(old);
    return error;
}

int access_refresh(VfsHandle *file)
{
    const DiskFile *state = file->state;
    const Replacement *replacement = state->replacement;
    struct stat target;
    if (fstatat(replacement->folder, replacement->target, &target, AT_SYMLINK_NOFOLLOW) != 0)
        return trouble_after(-1);
    if (!S_ISREG(target.st_mode) || access_stamp(&target) == replacement->access_stamp)
        return 0;
    int error = trouble_after(fchmod(state->descriptor, OWNER_ONLY));
    return error != 0 ? error : access_copy_from_target(file, &target);
}
