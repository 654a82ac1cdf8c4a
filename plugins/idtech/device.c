/* The plugin: the devices "wad", "quakepak" and "classic". */
#include "idtech.h"

VFS_ARCHIVE_DEVICE(add_wad, wad_format)
VFS_ARCHIVE_DEVICE(add_quakepak, quakepak_format)
VFS_ARCHIVE_DEVICE(add_classic, classic_format)

static VfsStatus start(VfsPlugin *plugin)
{
    VfsStatus status = add_wad(plugin);
    if (status == VFS_OK)
        status = add_quakepak(plugin);
    return status == VFS_OK ? add_classic(plugin) : status;
}

VFS_PLUGIN(idtech, start)
