/* Append, update and flush, for devices that can only write a new file. */
#ifndef VFS_EDIT_H
#define VFS_EDIT_H

#include "builtin.h"
#include "stack/handle.h"

INTERNAL const BuiltIn *edit_built_in(void);

/* flush.c: the hook `flush`. */
INTERNAL VfsStatus handle_flush(VfsHandle **file, uint64_t size);

/* rewrite.c: the slots of a handle that appends or updates by replacing the file. */
INTERNAL const VfsFileDevice *rewrite_device(void);
/* VFS_ERROR_BUSY, with `complaint`, if the file is gone or is no longer the one in `old`. */
INTERNAL VfsStatus check_same_version(VfsLayer *layer, const char *path, const VfsStat *old,
                                      const char *complaint);

#endif
