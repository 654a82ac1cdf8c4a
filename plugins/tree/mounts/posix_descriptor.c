#include "descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Emscripten has no other programs to keep a descriptor from, and refuses to. */
#ifdef __EMSCRIPTEN__
#define COPY_DESCRIPTOR F_DUPFD
#else
#define COPY_DESCRIPTOR F_DUPFD_CLOEXEC
#endif

VfsStatus game_file_measure(intptr_t descriptor, uint64_t *size)
{
    struct stat file;
    if (fstat((int)descriptor, &file) != 0)
        return fail(errno == EBADF ? VFS_ERROR_ARGUMENT : VFS_ERROR_IO, "%s", strerror(errno));
    if (!S_ISREG(file.st_mode))
        return fail(VFS_ERROR_ARGUMENT, "the descriptor is not that of a file");
    *size = (uint64_t)file.st_size;
    return VFS_OK;
}

VfsStatus game_file_copy(intptr_t descriptor, intptr_t *out)
{
    *out = fcntl((int)descriptor, COPY_DESCRIPTOR, 0);
    if (*out < 0)
        return fail(VFS_ERROR_LIMIT, "cannot copy the descriptor: %s", strerror(errno));
    return VFS_OK;
}

VfsStatus game_file_read(intptr_t descriptor, uint64_t offset, void *buffer, size_t size,
                         size_t *got)
{
    ssize_t count;
    do
        count = pread((int)descriptor, buffer, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    if (count < 0 && errno == EBADF)
        return fail(VFS_ERROR_DENIED, "the descriptor is not open for reading");
    if (count < 0)
        return fail(VFS_ERROR_IO, "%s", strerror(errno));
    *got = (size_t)count;
    return VFS_OK;
}

void game_file_close(intptr_t descriptor)
{
    close((int)descriptor);
}
