/* A file as a FILE *, for code that takes nothing else. It needs fopencookie, which glibc, musl and
 * FreeBSD have and Windows lacks. Compile with -D_GNU_SOURCE. */
#ifndef VFS_STDIO_H
#define VFS_STDIO_H

#ifndef _GNU_SOURCE
#error "vfs_stdio.h needs fopencookie: compile with -D_GNU_SOURCE"
#endif

#include "vfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#define VFS_STDIO_FIRST_FILL_BYTES ((size_t)4 << 10)

/* glibc passes even the largest fread through the buffer, so that is large. To keep seeks cheap,
 * fills start small after each, and double. */
typedef struct VfsStdioCookie {
    VfsFile *file;
    size_t fill_bytes;
    char buffer[64 << 10];
} VfsStdioCookie;

static inline bool vfs_stdio_succeeds(VfsStatus status)
{
    switch (status) {
    case VFS_OK: return true;
    case VFS_ERROR_NOT_FOUND: errno = ENOENT; break;
    case VFS_ERROR_EXISTS: errno = EEXIST; break;
    case VFS_ERROR_IS_FOLDER: errno = EISDIR; break;
    case VFS_ERROR_NOT_FOLDER: errno = ENOTDIR; break;
    case VFS_ERROR_READ_ONLY: errno = EROFS; break;
    case VFS_ERROR_DENIED: errno = EACCES; break;
    case VFS_ERROR_BAD_PATH:
    case VFS_ERROR_ARGUMENT: errno = EINVAL; break;
    case VFS_ERROR_NO_SPACE: errno = ENOSPC; break;
    case VFS_ERROR_NO_MEMORY: errno = ENOMEM; break;
    default: errno = EIO; break;
    }
    return false;
}

static inline ssize_t vfs_stdio_read(void *context, char *buffer, size_t size)
{
    VfsStdioCookie *cookie = (VfsStdioCookie *)context;
    size_t got = 0;
    if (size > cookie->fill_bytes) {
        size = cookie->fill_bytes;
        cookie->fill_bytes *= 2;
    }
    return vfs_stdio_succeeds(vfs_read(cookie->file, buffer, size, &got)) ? (ssize_t)got : -1;
}

static inline ssize_t vfs_stdio_write(void *context, const char *buffer, size_t size)
{
    VfsFile *file = ((VfsStdioCookie *)context)->file;
    return vfs_stdio_succeeds(vfs_write(file, buffer, size)) ? (ssize_t)size : 0;
}

#if defined(__GLIBC__) || defined(__FreeBSD__)
typedef off64_t VfsStdioOffset;
#else
typedef off_t VfsStdioOffset;
#endif

static inline int vfs_stdio_seek(void *context, VfsStdioOffset *offset, int whence)
{
    VfsStdioCookie *cookie = (VfsStdioCookie *)context;
    if (whence != SEEK_CUR || *offset != 0) /* ftell asks so */
        cookie->fill_bytes = VFS_STDIO_FIRST_FILL_BYTES;
    if (!vfs_stdio_succeeds(vfs_seek(cookie->file, *offset, whence)))
        return -1;
    *offset = (VfsStdioOffset)vfs_tell(cookie->file);
    return 0;
}

static inline int vfs_stdio_close(void *context)
{
    VfsStatus status = vfs_close(((VfsStdioCookie *)context)->file);
    free(context);
    return vfs_stdio_succeeds(status) ? 0 : EOF;
}

/* As vfs_open. NULL after a failure, with errno and vfs_last_error set. fclose commits a written
 * file, so check its result, and call it before vfs_destroy. The stream has no descriptor. */
static inline FILE *vfs_open_stdio(Vfs *vfs, const char *devices, const char *path, unsigned mode)
{
    cookie_io_functions_t functions = {vfs_stdio_read, vfs_stdio_write, vfs_stdio_seek,
                                       vfs_stdio_close};
    const char *letters = mode & VFS_READ     ? "r"
                          : mode & VFS_UPDATE ? "r+"
                          : mode & VFS_APPEND ? "a"
                                              : "w";
    VfsFile *file = NULL;
    if (!vfs_stdio_succeeds(vfs_open(vfs, devices, path, mode, &file)))
        return NULL;
    VfsStdioCookie *cookie = (VfsStdioCookie *)malloc(sizeof *cookie);
    FILE *stream = cookie ? fopencookie(cookie, letters, functions) : NULL;
    if (!stream) {
        vfs_discard(file);
        free(cookie);
        return NULL;
    }
    cookie->file = file;
    cookie->fill_bytes = VFS_STDIO_FIRST_FILL_BYTES;
    (void)setvbuf(stream, cookie->buffer, _IOFBF, sizeof cookie->buffer);
    return stream;
}

#endif
