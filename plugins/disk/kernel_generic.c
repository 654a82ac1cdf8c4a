/* For systems with none of the shortcuts. Linux takes the same ways when its kernel or file system
 * lacks one. */
#include "posix.h"

#include <time.h>

static int absent(void)
{
    errno = ENOSYS;
    return -1;
}

int kernel_open_without_links(int folder, const char *path, int flags)
{
    (void)folder, (void)path, (void)flags;
    return absent();
}

int kernel_stat_without_links(int folder, const char *path, struct stat *out)
{
    (void)folder, (void)path, (void)out;
    return absent();
}

int kernel_copy_descriptor(int from, int onto)
{
    (void)from, (void)onto;
    return absent();
}

int64_t kernel_tick(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)nanoseconds(now);
}

int kernel_create_unnamed(Shared *shared, int folder, mode_t mode)
{
    (void)shared, (void)folder, (void)mode;
    return absent();
}

int kernel_give_name(int descriptor, int folder, const char *name)
{
    (void)descriptor, (void)folder, (void)name;
    return absent();
}

int kernel_rename_if_free(int folder, const char *from, int to_folder, const char *to)
{
    (void)folder, (void)from, (void)to_folder, (void)to;
    return absent();
}

int kernel_start_writeback(int descriptor)
{
    (void)descriptor;
    return absent();
}

ssize_t kernel_copy_memory(const void *from, void *to, size_t size)
{
    (void)from, (void)to, (void)size;
    return absent();
}

int kernel_copy_attributes(const VfsHandle *file, int from, int to, bool keeps_group,
                           ListOutcome *out)
{
    (void)file, (void)from, (void)to, (void)keeps_group;
    *out = LIST_ABSENT;
    return 0;
}

int kernel_start_reading(int descriptor, uint64_t offset, uint64_t size)
{
    (void)descriptor, (void)offset, (void)size;
    return absent();
}
