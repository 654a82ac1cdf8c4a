/* The root folder. Opening from its descriptor spares the kernel a walk down to it, which is a
 * tenth of the cost of reading a small file. But the root is whatever has its path, also after a
 * build tool has replaced it, so the descriptor is opened afresh: before a change, and otherwise
 * once a clock tick, which is a few milliseconds. A listing first compares it with the path. */
#include "posix.h"

#include <stdlib.h>

/* Further roots go by their paths, so that many mounted folders cannot use up the descriptors. */
#define MAX_PINS 32

typedef struct Pin {
    int descriptor;
    atomic_bool is_current; /* false while nothing has the root's path */
    _Atomic int64_t checked_tick;
} Pin;

static int open_root(const Disk *disk)
{
    return kernel_open_without_links(AT_FDCWD, disk->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static VfsStatus pin_root(Disk *disk)
{
    int descriptor = disk->shared->pin_count < MAX_PINS ? open_root(disk) : -1;
    if (descriptor < 0)
        return VFS_OK;
    if (!(disk->pin = vfs_allocate(disk->host, sizeof(Pin)))) {
        close(descriptor);
        return VFS_ERROR_NO_MEMORY;
    }
    *disk->pin = (Pin){descriptor, true, kernel_tick()};
    disk->shared->pin_count++;
    return VFS_OK;
}

VfsStatus disk_set_root(Disk *disk, const char *root)
{
    char absolute[VFS_MAX_PATH_BYTES];
    struct stat attributes;
    disk->root_was_missing = !realpath(root, absolute);
    VfsStatus status = disk->root_was_missing ? path_anchor(disk, root, absolute) : VFS_OK;
    if (status != VFS_OK)
        return status;
    if (stat(absolute, &attributes) == 0 && !S_ISDIR(attributes.st_mode))
        return vfs_fail(disk->host, VFS_ERROR_NOT_FOLDER, "the root %s is not a folder", root);
    disk->root = vfs_copy_text(disk->host, absolute);
    return disk->root ? pin_root(disk) : VFS_ERROR_NO_MEMORY;
}

void disk_drop_root(Disk *disk)
{
    if (disk->pin) {
        close(disk->pin->descriptor);
        disk->shared->pin_count--;
    }
    disk->host->release(disk->host, disk->pin);
    disk->host->release(disk->host, disk->root);
}

void root_refresh(const Disk *disk)
{
    Pin *pin = disk->pin;
    if (!pin)
        return;
    int64_t tick = kernel_tick();
    int fresh = open_root(disk);
    pin->is_current = fresh >= 0 && kernel_copy_descriptor(fresh, pin->descriptor) >= 0;
    pin->checked_tick = tick;
    if (fresh >= 0)
        close(fresh);
}

void root_confirm(const Disk *disk)
{
    const Pin *pin = disk->pin;
    struct stat pinned;
    struct stat named;
    if (!pin)
        return;
    if (!pin->is_current || fstat(pin->descriptor, &pinned) != 0 ||
        lstat(disk->root, &named) != 0 || !is_same_file(&pinned, &named))
        root_refresh(disk);
}

int root_descriptor(const Disk *disk)
{
    if (disk->pin && disk->pin->checked_tick != kernel_tick())
        root_refresh(disk);
    return disk->pin && disk->pin->is_current ? disk->pin->descriptor : -1;
}

bool root_was_deleted(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) != 0 || status.st_nlink == 0;
}
