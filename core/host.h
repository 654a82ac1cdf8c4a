#ifndef VFS_CORE_HOST_H
#define VFS_CORE_HOST_H

#include "base/state.h"

/* Fills in all slots but those that only a built-in has, such as `open_tree`. */
INTERNAL void host_init(VfsHost *host);

#endif
