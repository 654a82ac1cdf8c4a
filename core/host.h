#ifndef VFS_CORE_HOST_H
#define VFS_CORE_HOST_H

#include "base/state.h"

/* Fills in all slots but those that only a built-in has: `open_tree`, `open_overlay`, `matches` and
 * `survey`. */
INTERNAL void host_init(VfsHost *host);

#endif
