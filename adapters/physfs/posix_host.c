/* The host on Linux. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in PhysicsFS, a new file is its owner's alone. */
int host_open_to_write(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        fail_with_errno();
    return descriptor;
}

int host_open_draft(void)
{
    int descriptor = memfd_create("save", MFD_CLOEXEC);
    if (descriptor < 0)
        fail_with_errno();
    return descriptor;
}

int64_t host_read_at(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    ssize_t count = pread(descriptor, buffer, size, (off_t)offset);
    if (count < 0)
        fail_with_errno();
    return count;
}

/* EINVAL is from a file such as /dev/null, which has nothing to wait for. */
bool host_sync(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL || fail_with_errno();
}

FileIdentity host_identify(int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return (FileIdentity){0};
    return (FileIdentity){facts.st_dev, facts.st_ino};
}

FileIdentity host_identify_path(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return (FileIdentity){0};
    return (FileIdentity){facts.st_dev, facts.st_ino};
}

bool host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0 || fail(PHYSFS_ERR_OUT_OF_MEMORY);
}
