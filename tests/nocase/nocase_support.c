#include "nocase_support.h"
#include "vfs_plugin.h"

#include <ctype.h>

const char *const writable_stacks[3][2] = {
    {"nocase:disk", "disk"}, {"nocase:memory", "memory"}, {TREE, "tree"}};

VfsMount *mount_source(Vfs *vfs, const char *source, bool is_writable)
{
    VfsMount *mounted = NULL;
    OK(vfs_mount(vfs, source, &(VfsMountOptions){.writable = is_writable}, &mounted));
    return mounted;
}

Vfs *start_writable(void)
{
    Vfs *vfs = start(ROOTED);
    mount_source(vfs, "saves", true);
    return vfs;
}

VfsStatus write_as(Vfs *vfs, const char *devices, const char *path, unsigned mode,
                   const char *content)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(vfs, devices, path, mode, &file);
    if (status == VFS_OK)
        OK(vfs_write(file, content, strlen(content)));
    return status == VFS_OK ? vfs_close(file) : status;
}

char *respelt(uint64_t *seed, const char *path)
{
    char *copy = text("%s", path);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)(random_below(seed, 2) ? toupper(*letter) : tolower(*letter));
    return copy;
}

void keep_busy(Vfs *vfs, const char *devices, const char *path)
{
    for (int i = 0; i < 1100; i++)
        (void)vfs_stat(vfs, devices, path, &(VfsStat){0});
}

static VfsStatus spy_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out)
{
    Spy *spy = layer->plugin->context;
    spy->stats++;
    return layer->host->stat(layer->below, path, detail, out);
}

static VfsStatus spy_list(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Spy *spy = layer->plugin->context;
    spy->listings++;
    spy->root_listings += path[0] == '\0';
    if (spy->unmounts_at && strcmp(path, spy->unmounts_at) == 0) {
        spy->unmounts_at = NULL;
        OK(vfs_unmount(spy->vfs, spy->mount));
    }
    if (spy->unlistable && strcmp(path, spy->unlistable) == 0)
        return VFS_ERROR_UNSUPPORTED;
    return layer->host->list_into(layer->below, path, out);
}

static VfsStatus spy_commit(VfsHandle *file)
{
    Spy *spy = file->layer->plugin->context;
    const char *twin = spy->twin;
    spy->twin = NULL;
    return twin ? write_as(spy->vfs, spy->twin_devices, twin, QUICK_WRITE | VFS_CREATE_ONLY, "twin")
                : VFS_OK;
}

Spy *add_spy(Vfs *vfs)
{
    VfsFileDevice device = {.struct_size = sizeof device,
                            .name = "opaque",
                            .roles = VFS_ROLE_FILTER,
                            .threading = VFS_THREADING_FULL,
                            .commit = spy_commit,
                            .stat = spy_stat,
                            .list = spy_list};
    Spy *spy = scratch(sizeof *spy);
    OK(vfs_add_device(vfs, &device, spy));
    device.name = "spy";
    device.flags = VFS_KEEPS_NAMES;
    OK(vfs_add_device(vfs, &device, spy));
    return spy;
}
