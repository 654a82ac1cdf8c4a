/* A built-in is a feature that is linked into the library, but lies above the core: the core calls
 * it only through what it registers at start. It may use all that this header brings in. That is
 * more than the SDK promises, so the header is not installed. */
#ifndef VFS_CORE_BUILTIN_H
#define VFS_CORE_BUILTIN_H

#include "config/config.h"
#include "files/file.h"
#include "open/open.h"

typedef struct BuiltIn {
    size_t state_bytes; /* each Vfs has this many for it, zeroes at first */
    /* Runs before vfs.conf is read. It may add devices and sections, and set the Vfs's hooks. */
    VfsStatus (*start)(Vfs *vfs, void *state);
    /* vfs_destroy calls these in turn, also after a failed `start`. Each is optional. */
    void (*finish)(void *state);  /* first of all: ends the work that is under way */
    void (*release)(void *state); /* while the plugins are still there: lets go of its layers */
    void (*stop)(void *state);    /* last of all */
} BuiltIn;

typedef struct BuiltInState {
    struct BuiltInState *next;
    const BuiltIn *built_in;
    max_align_t state[];
} BuiltInState;

static inline void *built_in_state(const Vfs *vfs, const BuiltIn *built_in)
{
    BuiltInState *each = vfs->built_ins;
    while (each->built_in != built_in)
        each = each->next;
    return each->state;
}

/* host.c: fills in all slots but those that only a built-in has, such as `open_tree`. */
INTERNAL void host_init(VfsHost *host);

/* builtins.c: the one of this number, or NULL past the last. */
INTERNAL const BuiltIn *built_in_at(size_t number);

#endif
