/* What libvfs asks of the compiler beyond standard C, as each compiler spells it. */
#ifndef VFS_PLATFORM_H
#define VFS_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

/* What the name of a plugin's file ends in. */
#if defined(_WIN32)
#define VFS_MODULE_SUFFIX ".vfs.dll"
#elif defined(__APPLE__)
#define VFS_MODULE_SUFFIX ".dylib"
#else
#define VFS_MODULE_SUFFIX ".so"
#endif

#if defined(_WIN32)
#define VFS_EXPORT __declspec(dllexport)
#define VFS_IMPORT __declspec(dllimport)
#elif defined(__GNUC__)
#define VFS_EXPORT __attribute__((visibility("default")))
#define VFS_IMPORT VFS_EXPORT
#else
#define VFS_EXPORT
#define VFS_IMPORT
#endif

/* To MinGW's gcc, "printf" is Microsoft's old one, which the library does not use. */
#if defined(__MINGW32__) && !defined(__clang__)
#define VFS_PRINTF(text, arguments) __attribute__((format(gnu_printf, text, arguments)))
#elif defined(__GNUC__)
#define VFS_PRINTF(text, arguments) __attribute__((format(printf, text, arguments)))
#else
#define VFS_PRINTF(text, arguments)
#endif

/* Microsoft's compiler assumes that any types may alias. */
#if defined(__GNUC__) || defined(__clang__)
#define VFS_NOINLINE __attribute__((noinline))
#define VFS_MAY_ALIAS __attribute__((may_alias))
#define VFS_PREFETCH(address) __builtin_prefetch(address)
#elif defined(_MSC_VER)
#define VFS_NOINLINE __declspec(noinline)
#define VFS_MAY_ALIAS
#define VFS_PREFETCH(address) ((void)(address))
#else
#define VFS_NOINLINE
#define VFS_MAY_ALIAS
#define VFS_PREFETCH(address) ((void)(address))
#endif

/* As much of `size` as one read or write may ask for. macOS refuses 2 GiB, and Windows 4. */
static inline size_t vfs_transfer_size(size_t size)
{
    const size_t most = (size_t)1 << 30;
    return size < most ? size : most;
}

#endif
