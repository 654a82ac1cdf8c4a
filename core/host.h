#ifndef VFS_CORE_HOST_H
#define VFS_CORE_HOST_H

#include "base/state.h"

/* Fills in all slots but those that only a built-in has: `open_tree`, `open_overlay`, `matches` and
 * `survey`. */
INTERNAL void host_init(VfsHost *host);
/* inline_work.c: the slots for tasks and jobs, for a library with no workers. */
INTERNAL void host_work_inline(VfsHost *host);

#endif
