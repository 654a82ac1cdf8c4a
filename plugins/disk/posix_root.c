/* The root folder. Opening from its descriptor spares the kernel a walk down to it, which is a
 * tenth of the cost of reading a small file. But the root is whatever has its path, also after a
 * build tool has replaced it, so the descriptor is opened afresh once a clock tick, which is a few
 * milliseconds. After a change or a listing has begun, its next use compares it with the path. */
#include "posix.h"

#include <stdlib.h>

/* Further roots go by their paths, so that many mounted folders cannot use up the descriptors. */
#define MAX_PINS 32

typedef struct Pin {
    int descriptor;
    atomic_bool is_current; /* false while nothing has the root's path */
    _Atomic int64_t checked_tick;
    atomic_uint doubt_count;   /* of the calls of root_refresh */
    atomic_uint settled_count; /* those since which it has been checked */
    _Atomic uint64_t identity; /* of the open folder, or 0 if that is not known */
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
    *disk->pin = (Pin){.descriptor = descriptor, .is_current = true, .checked_tick = kernel_tick()};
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

static void open_afresh(const Disk *disk)
{
    Pin *pin = disk->pin;
    int64_t tick = kernel_tick();
    int fresh = open_root(disk);
    struct stat attributes;
    bool is_known = fresh >= 0 && fstat(fresh, &attributes) == 0;
    pin->is_current = fresh >= 0 && kernel_copy_descriptor(fresh, pin->descriptor) >= 0;
    pin->identity = is_known ? file_identity(&attributes) : 0;
    pin->checked_tick = tick;
    if (fresh >= 0)
        close(fresh);
}

static bool is_still_root(const Disk *disk)
{
    struct stat attributes;
    if (!disk->pin->is_current || lstat(disk->root, &attributes) != 0)
        return false;
    return file_identity(&attributes) == disk->pin->identity;
}

void root_refresh(const Disk *disk)
{
    if (disk->pin)
        disk->pin->doubt_count++;
}

int root_descriptor(const Disk *disk)
{
    Pin *pin = disk->pin;
    if (!pin)
        return -1;
    unsigned doubt_count = pin->doubt_count;
    bool is_in_doubt = pin->settled_count != doubt_count;
    if (pin->checked_tick != kernel_tick() || (is_in_doubt && !is_still_root(disk)))
        open_afresh(disk);
    if (is_in_doubt)
        pin->settled_count = doubt_count;
    return pin->is_current ? pin->descriptor : -1;
}

bool root_was_deleted(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) != 0 || status.st_nlink == 0;
}
