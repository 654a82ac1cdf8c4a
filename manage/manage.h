/* The calls with which a running program inspects and changes its configuration. */
#ifndef VFS_MANAGE_H
#define VFS_MANAGE_H

#include "builtin.h"

INTERNAL const BuiltIn *manage_built_in(void);

#endif
