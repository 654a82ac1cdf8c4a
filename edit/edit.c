/* Starts the built-in, which has no state. */
#include "edit.h"

static VfsStatus edit_start(Vfs *vfs, void *state)
{
    (void)state;
    vfs->rewriter = rewrite_device();
    vfs->flush = handle_flush;
    return VFS_OK;
}

const BuiltIn *edit_built_in(void)
{
    static const BuiltIn built_in = {.start = edit_start};
    return &built_in;
}
