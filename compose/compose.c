/* Starts the built-in, which has no state. */
#include "compose.h"

static VfsStatus compose_start(Vfs *vfs, void *state)
{
    static const ConfigHooks hooks = {includes_merge, environment_append};
    (void)state;
    vfs->config_hooks = &hooks;
    return VFS_OK;
}

const BuiltIn *compose_built_in(void)
{
    static const BuiltIn built_in = {.start = compose_start};
    return &built_in;
}
