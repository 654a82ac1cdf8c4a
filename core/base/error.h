/* The calling thread's error message. It is written once, where the failure starts, and each
 * caller on the way up may put context in front of it. A bare status stands for its stock text. */
#ifndef VFS_CORE_ERROR_H
#define VFS_CORE_ERROR_H

#include "os/compiler.h"
#include "vfs_types.h"

#define ERROR_TEXT_BYTES (VFS_MAX_PATH_BYTES + 2048)

/* Macros, so that the compiler and the analyser see which status comes back. `explain` lets
 * VFS_OK through. Both evaluate `status` twice. */
#define fail(status, ...) (error_set((status), __VA_ARGS__), (VfsStatus)(status))
#define explain(status, ...) (error_add_context((status), __VA_ARGS__), (status))

INTERNAL void error_set(VfsStatus status, const char *format, ...) VFS_PRINTF(2, 3);
INTERNAL void error_add_context(VfsStatus status, const char *format, ...) VFS_PRINTF(2, 3);

/* Starts a public call, or drops a failure that was dealt with: the text stays readable, but no
 * later bare status will be taken to mean it. */
INTERNAL void error_reset(void);

INTERNAL const char *error_stock_text(VfsStatus status);

/* The message that goes with `status`. */
INTERNAL const char *error_text(VfsStatus status);

/* Passes a failure on under another status. */
#define recast(status, replacement)                                                                \
    (error_rename((status), (replacement)), (VfsStatus)(replacement))
INTERNAL void error_rename(VfsStatus status, VfsStatus replacement);

/* Ends a public call. A failure gets "devices: path: " in front; either may be NULL. */
INTERNAL VfsStatus error_finish(VfsStatus status, const char *devices, const char *path);

/* Ends a public call that was given NULL for something it needs. */
#define error_bad_call(function)                                                                   \
    (error_reset(), error_finish(VFS_ERROR_ARGUMENT, (function), NULL), VFS_ERROR_ARGUMENT)

#endif
