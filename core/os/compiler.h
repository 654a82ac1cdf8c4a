/* How the library keeps its inner names to itself. */
#ifndef VFS_CORE_COMPILER_H
#define VFS_CORE_COMPILER_H

/* Marks what the library's files share. The static library is compiled as one file, in which these
 * names are then static, so that none can clash with a game's. */
#ifdef VFS_AS_ONE_FILE
#define INTERNAL static
#else
#define INTERNAL
#endif

#endif
