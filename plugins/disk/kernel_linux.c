#include "posix.h"

#include <linux/fs.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#define DESCRIPTOR_FOLDER "/proc/self/fd"

int kernel_open_without_links(int folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    int descriptor;
    do
        descriptor = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    while (was_interrupted(descriptor));
    return descriptor;
}

int kernel_stat_without_links(int folder, const char *path, struct stat *out)
{
    if (!strchr(path, '/')) { /* only the name itself could be a link */
        if (fstatat(folder, path, out, AT_SYMLINK_NOFOLLOW) != 0)
            return -1;
        errno = ELOOP;
        return S_ISLNK(out->st_mode) ? -1 : 0;
    }
    int descriptor = kernel_open_without_links(folder, path, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    int result = fstat(descriptor, out);
    close(descriptor);
    return result;
}

int kernel_copy_descriptor(int from, int onto)
{
    return dup3(from, onto, O_CLOEXEC);
}

int64_t kernel_tick(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int kernel_create_unnamed(Shared *shared, int folder, mode_t mode)
{
    /* Without /proc the file could be written, but never given its name. */
    if (!shared->has_proc && access(DESCRIPTOR_FOLDER, X_OK) != 0)
        return -1;
    shared->has_proc = true;
    return open_at(folder, ".", O_TMPFILE | O_RDWR, mode);
}

int kernel_give_name(int descriptor, int folder, const char *name)
{
    /* Older kernels keep this shorter way for the privileged. */
    int result = linkat(descriptor, "", folder, name, AT_EMPTY_PATH);
    if (result == 0 || errno == EEXIST)
        return result;
    char path[sizeof DESCRIPTOR_FOLDER + 16];
    (void)snprintf(path, sizeof path, DESCRIPTOR_FOLDER "/%d", descriptor);
    return linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW);
}

int kernel_rename_if_free(int folder, const char *from, int to_folder, const char *to)
{
#ifdef __GLIBC__
    int result = renameat2(folder, from, to_folder, to, RENAME_NOREPLACE);
#else
    int result = (int)syscall(SYS_renameat2, folder, from, to_folder, to, RENAME_NOREPLACE);
#endif
    if (result != 0 && errno == EINVAL) /* this file system lacks the flag */
        errno = ENOSYS;
    return result;
}

int kernel_start_writeback(int descriptor)
{
    return sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

ssize_t kernel_copy_memory(const void *from, void *to, size_t size)
{
    struct iovec source = {vfs_unconst(from), size};
    struct iovec destination = {to, size};
    return process_vm_readv(getpid(), &destination, 1, &source, 1, 0);
}

/* One call fetches no more than the drive's largest request, so it takes several. */
int kernel_start_reading(int descriptor, uint64_t offset, uint64_t size)
{
    const size_t step = 256 << 10;
    errno = 0;
    for (uint64_t done = 0; done < size && errno == 0; done += step)
        errno = posix_fadvise(descriptor, (off_t)(offset + done),
                              (off_t)vfs_part_size(size, done, step), POSIX_FADV_WILLNEED);
    return errno == 0 ? 0 : -1;
}
