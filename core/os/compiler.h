/* What the library asks of the compiler beyond standard C. */
#ifndef VFS_CORE_COMPILER_H
#define VFS_CORE_COMPILER_H

/* Marks what the library's files share. The static library is compiled as one file, in which these
 * names are then static, so that none can clash with a game's. */
#ifdef VFS_AS_ONE_FILE
#define INTERNAL static
#else
#define INTERNAL
#endif

#define NOINLINE __attribute__((noinline))
#define PREFETCH(address) __builtin_prefetch(address)
#define LOWEST_SET_BIT(bits) ((size_t)__builtin_ctzll(bits))

#endif
