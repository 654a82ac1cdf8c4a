/* Stands in for each function by which the library reaches the system.
 *
 * A program's own symbols come before those of all libraries, so the core and the plugins call
 * these. Unless a fault strikes, each passes the call to the next definition: a sanitizer's, or the
 * C library's. The parameters are spelled as the machine passes them, so that no header is needed
 * that might rename a function or wrap it. */
#include "drive.h"
#include "fault.h"
#include "vfs_platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#define SECTOR_BYTES 512

#define OPENS (USES_DRIVE | TAKES_DESCRIPTOR | WAITS)
#define NAMES (USES_DRIVE | TAKES_SPACE)

/* Not at start-up, since the constructors of libraries run before ours. */
UNWATCHED static void find_next(_Atomic(void *) *found, const char *name, void *function)
{
    void *address = *found;
    if (!address) {
        address = dlsym(RTLD_NEXT, name);
        *found = address;
    }
    memcpy(function, &address, sizeof address);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */

/* Defines the symbol `name`. The body that follows gets the real function as `next`. */
#define STAND_IN(type, name, arguments, ...)                                                       \
    UNWATCHED static type decide_##name(type (*next)(__VA_ARGS__), __VA_ARGS__);                   \
    VFS_EXPORT type stand_in_##name(__VA_ARGS__) __asm__(#name);                                   \
    UNWATCHED type stand_in_##name(__VA_ARGS__)                                                    \
    {                                                                                              \
        static _Atomic(void *) found;                                                              \
        type (*next)(__VA_ARGS__);                                                                 \
        find_next(&found, #name, &next);                                                           \
        return decide_##name(next, UNWRAP arguments);                                              \
    }                                                                                              \
    UNWATCHED static type decide_##name(type (*next)(__VA_ARGS__), __VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__

/* The same for a call that does nothing when it fails. */
#define REFUSABLE(type, name, traits, failure, arguments, ...)                                     \
    STAND_IN(type, name, arguments, __VA_ARGS__)                                                   \
    {                                                                                              \
        return fault_strikes(#name, traits) ? failure : next arguments;                            \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
REFUSABLE(int, open, OPENS, -1, (a, b, c), void *a, int b, int c)
REFUSABLE(int, mkostemp, NAMES | TAKES_DESCRIPTOR, -1, (a, b), void *a, int b)
REFUSABLE(void *, fopen, USES_DRIVE | TAKES_DESCRIPTOR, NULL, (a, b), void *a, void *b)
REFUSABLE(int, dup3, TAKES_DESCRIPTOR, -1, (a, b, c), int a, int b, int c)
REFUSABLE(void *, fdopendir, USES_DRIVE, NULL, (a), int a)
REFUSABLE(void *, readdir, USES_DRIVE, NULL, (a), void *a)
REFUSABLE(long, read, USES_DRIVE | WAITS, -1, (a, b, c), int a, void *b, size_t c)
REFUSABLE(void *, mmap, USES_DRIVE, (void *)-1, (a, b, c, d, e, f), /* NOLINT(performance-*) */
          void *a, size_t b, int c, int d, int e, long f)

REFUSABLE(int, stat, USES_DRIVE, -1, (a, b), void *a, void *b)
REFUSABLE(int, lstat, USES_DRIVE, -1, (a, b), void *a, void *b)
REFUSABLE(int, fstatvfs, USES_DRIVE, -1, (a, b), int a, void *b)
REFUSABLE(int, statx, USES_DRIVE, -1, (a, b, c, d, e), int a, void *b, int c, int d, void *e)
REFUSABLE(int, ioctl, USES_DRIVE, -1, (a, b, c), int a, long b, void *c)
REFUSABLE(int, access, USES_DRIVE, -1, (a, b), void *a, int b)
REFUSABLE(int, faccessat, USES_DRIVE, -1, (a, b, c, d), int a, void *b, int c, int d)
REFUSABLE(void *, realpath, USES_DRIVE, NULL, (a, b), void *a, void *b)
REFUSABLE(long, readlink, USES_DRIVE, -1, (a, b, c), void *a, void *b, size_t c)
REFUSABLE(long, readlinkat, USES_DRIVE, -1, (a, b, c, d), int a, void *b, void *c, size_t d)
REFUSABLE(long, flistxattr, USES_DRIVE, -1, (a, b, c), int a, void *b, size_t c)
REFUSABLE(long, fgetxattr, USES_DRIVE, -1, (a, b, c, d), int a, void *b, void *c, size_t d)
REFUSABLE(int, fsetxattr, NAMES, -1, (a, b, c, d, e), int a, void *b, void *c, size_t d, int e)
REFUSABLE(int, fremovexattr, USES_DRIVE, -1, (a, b), int a, void *b)

REFUSABLE(int, unlink, USES_DRIVE | REMOVES, -1, (a), void *a)
REFUSABLE(int, unlinkat, USES_DRIVE | REMOVES, -1, (a, b, c), int a, void *b, int c)
REFUSABLE(int, ftruncate, USES_DRIVE | REMOVES | WAITS, -1, (a, b), int a, long b)
REFUSABLE(int, fchmod, USES_DRIVE, -1, (a, b), int a, int b)
REFUSABLE(int, fchown, USES_DRIVE, -1, (a, b, c), int a, int b, int c)
REFUSABLE(int, futimens, USES_DRIVE, -1, (a, b), int a, void *b)
REFUSABLE(int, flock, USES_DRIVE, -1, (a, b), int a, int b)

REFUSABLE(int, inotify_init1, TAKES_DESCRIPTOR, -1, (a), int a)
REFUSABLE(int, inotify_add_watch, USES_DRIVE, -1, (a, b, c), int a, void *b, int c)
REFUSABLE(int, pthread_create, STARTS_THREAD, errno, (a, b, c, d),
          void *a, void *b, void *c, void *d)
/* clang-format on */

STAND_IN(int, openat, (folder, name, flags, mode), int folder, const char *name, int flags,
         int mode)
{
    unsigned traits = OPENS | (flags & (O_CREAT | O_WRONLY | O_RDWR) ? TAKES_SPACE : 0);
    if (fault_strikes("openat", traits) || drive_refuses_open(flags))
        return -1;
    return next(folder, name, flags, mode);
}

STAND_IN(int, fstat, (file, out), int file, void *out)
{
    return fault_strikes("fstat", USES_DRIVE) ? -1 : drive_round_times(next(file, out), out);
}

STAND_IN(int, fstatat, (folder, name, out, flags), int folder, const char *name, void *out,
         int flags)
{
    if (fault_strikes("fstatat", USES_DRIVE) || drive_refuses_lookup(name))
        return -1;
    return drive_round_times(next(folder, name, out, flags), out);
}

STAND_IN(int, mkdirat, (folder, name, mode), int folder, const char *name, int mode)
{
    if (fault_strikes("mkdirat", NAMES) || drive_refuses_name(name))
        return -1;
    return next(folder, name, mode);
}

STAND_IN(int, linkat, (a, b, folder, name, flags), int a, void *b, int folder, const char *name,
         int flags)
{
    if (fault_strikes("linkat", NAMES) || drive_refuses_link(name))
        return -1;
    return next(a, b, folder, name, flags);
}

STAND_IN(int, renameat, (a, b, folder, name), int a, void *b, int folder, const char *name)
{
    if (fault_strikes("renameat", NAMES) || drive_refuses_name(name))
        return -1;
    return next(a, b, folder, name);
}

STAND_IN(int, renameat2, (a, b, folder, name, flags), int a, void *b, int folder, const char *name,
         int flags)
{
    if (fault_strikes("renameat2", NAMES) || drive_refuses_rename_flags(name))
        return -1;
    return next(a, b, folder, name, flags);
}

/* The C library has no function for openat2. */
STAND_IN(long, syscall, (number, a, b, c, d, e, f), long number, long a, long b, long c, long d,
         long e, long f)
{
#ifdef SYS_openat2
    if (number == SYS_openat2 && fault_strikes("openat2", OPENS))
        return -1;
#endif
    return next(number, a, b, c, d, e, f);
}

STAND_IN(long, pread, (file, buffer, size, offset), int file, void *buffer, size_t size,
         long offset)
{
    if (!fault_strikes("pread", USES_DRIVE | WAITS | TRANSFERS))
        return next(file, buffer, size, offset);
    memset(buffer, '?', size);
    return errno == 0 ? next(file, buffer, (size + 1) / 2, offset) : -1;
}

/* A write that fails may have stored some of its sectors. */
STAND_IN(long, pwrite, (file, bytes, size, offset), int file, void *bytes, size_t size, long offset)
{
    if (!fault_strikes("pwrite", USES_DRIVE | TAKES_SPACE | WAITS | TRANSFERS))
        return next(file, bytes, size, offset);
    int error = errno;
    if (error == 0)
        return next(file, bytes, (size + 1) / 2, offset);
    if (error != EINTR)
        (void)next(file, bytes, size / 2 / SECTOR_BYTES * SECTOR_BYTES, offset);
    errno = error;
    return -1;
}

/* Thousands of rounds cannot each wait for the drive. */
STAND_IN(int, fsync, (file), int file)
{
    if (fault_strikes("fsync", USES_DRIVE | TAKES_SPACE | WAITS) || drive_refuses_sync())
        return -1;
    return fault_is_running() ? 0 : next(file);
}

/* The descriptor is gone whatever the result. */
STAND_IN(int, close, (file), int file)
{
    int result = next(file);
    return fault_strikes("close", USES_DRIVE | CLOSES) ? -1 : result;
}

STAND_IN(size_t, fread, (buffer, size, count, stream), void *buffer, size_t size, size_t count,
         void *stream)
{
    if (!fault_strikes("fread", USES_DRIVE))
        return next(buffer, size, count, stream);
    int error = errno;
    (void)fputc(0, stream); /* which is refused, and so sets what ferror reads */
    errno = error;
    return 0;
}

/* dlerror will quote the name that could not be opened. */
STAND_IN(void *, dlopen, (path, flags), const char *path, int flags)
{
    bool is_struck = fault_strikes("dlopen", USES_DRIVE | TAKES_DESCRIPTOR);
    return next(is_struck ? strerror(errno) : path, flags);
}
