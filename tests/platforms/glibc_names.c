/* Debian's libraries are built for glibc. With these few names of glibc's, musl loads them too. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): they are glibc's */
/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.strcpy,clang-analyzer-valist.Uninitialized) */
char __libc_single_threaded = 0;

/* Each checking function takes the plain one's arguments first, and ignoring the rest is safe. */
void *__memcpy_chk(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size);
}

void *__memset_chk(void *to, int byte, size_t size)
{
    return memset(to, byte, size);
}

void __explicit_bzero_chk(void *to, size_t size)
{
    memset(to, 0, size);
}

char *__strcat_chk(char *to, const char *from)
{
    return strcat(to, from);
}

int __open_2(const char *path, int flags)
{
    return open(path, flags);
}

void __longjmp_chk(jmp_buf place, int value)
{
    longjmp(place, value);
}

void __syslog_chk(void)
{
}

/* These have further arguments before the format. */
int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments)
{
    (void)flag;
    return vfprintf(stream, format, arguments);
}

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format,
                    va_list arguments)
{
    (void)flag, (void)room;
    return vsnprintf(to, size, format, arguments);
}

#define WITH_ARGUMENTS(call)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int count = (call);                                                                            \
    va_end(arguments);                                                                             \
    return count

int __printf_chk(int flag, const char *format, ...)
{
    WITH_ARGUMENTS(__vfprintf_chk(stdout, flag, format, arguments));
}

int __fprintf_chk(FILE *stream, int flag, const char *format, ...)
{
    WITH_ARGUMENTS(__vfprintf_chk(stream, flag, format, arguments));
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
{
    (void)flag, (void)room;
    WITH_ARGUMENTS(vsprintf(to, format, arguments));
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...)
{
    WITH_ARGUMENTS(__vsnprintf_chk(to, size, flag, room, format, arguments));
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.strcpy,clang-analyzer-valist.Uninitialized) */
/* NOLINTEND(bugprone-reserved-identifier) */
