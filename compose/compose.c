/* Starts the built-in, which has no state. */
#include "compose.h"

static VfsStatus compose_start(Vfs *vfs, void *state)
{
    static const ConfigHooks hooks = {includes_merge, environment_append};
    (void)state;
    vfs->config_hooks = &hooks;
    return VFS_OK;
}

static void compose_stop(void *state)
{
    (void)state;
}

const BuiltIn *compose_built_in(void)
{
    static const BuiltIn built_in = {.start = compose_start, .stop = compose_stop};
    return &built_in;
}
