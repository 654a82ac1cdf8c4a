/* No module can be loaded here, so the linker sends vfs_load_plugin this way, where xor is built
 * in.
 */
#include "examples/xor.c"
#include "vfs.h"

#include <string.h>

VfsStatus __real_vfs_load_plugin(Vfs *vfs, const char *name);

VfsStatus __wrap_vfs_load_plugin(Vfs *vfs, const char *name)
{
    if (strcmp(name, "xor") == 0)
        return vfs_add_device(vfs, &device, NULL);
    return __real_vfs_load_plugin(vfs, name);
}
