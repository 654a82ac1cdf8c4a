/* The extensions through which an update builds a new pak from bytes that the player has already.
 */
#ifndef VFS_SUPPLY_H
#define VFS_SUPPLY_H

#include "vfs_plugin.h"

/* Takes bytes that belong at `offset` of some file. Offsets rise from call to call. */
typedef VfsStatus VfsPlacedFunction(void *context, uint64_t offset, const void *bytes, size_t size);

/* ---- Offered by "pak" ---- */

#define VFS_SUPPLIER_EXTENSION "supplier"
#define VFS_SUPPLIER_VERSION 1

typedef struct VfsSupply {
    VfsLayer *target;      /* the pak that is wanted; only its index is read */
    VfsLayer *const *paks; /* any archives at hand, sound or not */
    size_t pak_count;
    VfsLayer *const *version; /* those that mount, lowest first, as `open_overlay` gives them */
    size_t version_count;
    VfsPlacedFunction *found;               /* gets the target's bytes as they are stored */
    VfsStatus (*keep_going)(void *context); /* is asked now and then */
    void *context;
} VfsSupply;

typedef struct VfsBlockSupplier {
    VfsStatus (*supply)(VfsPlugin *plugin, const VfsSupply *supply);
} VfsBlockSupplier;

/* ---- Offered by a filter that can tell how it stores given bytes ---- */

#define VFS_WRAPPER_EXTENSION "wrapper"
#define VFS_WRAPPER_VERSION 1

typedef struct VfsWrapper {
    /* `file` is open for reading, and has these bytes at `offset`. Gives as much of the file below
     * it as follows from them. Under a filter that lacks this, an update downloads a whole pak. */
    VfsStatus (*wrap)(VfsHandle *file, uint64_t offset, const void *bytes, size_t size,
                      VfsPlacedFunction *found, void *context);
} VfsWrapper;

#endif
