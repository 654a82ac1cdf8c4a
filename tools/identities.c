/* Sets of files by their identities, so that a command can spare the files that it reads. */
#include "tool.h"
#include "vfs_sorted.h"

#include <stdlib.h>

/* A `disk` of our own, since the configuration may have given the usual one a root. */
#define HOST_FILES "host-files"

typedef struct MountSearch {
    Vfs *vfs;
    Identities *identities;
} MountSearch;

void identities_add(Identities *identities, uint64_t identity)
{
    if (identity == 0)
        return;
    identities->values = with_room_for_one(identities->values, identities->count,
                                           &identities->capacity, sizeof identity);
    identities->values[identities->count++] = identity;
}

static uint64_t file_identity(Vfs *vfs, const char *devices, const char *path)
{
    VfsStat stat;
    if (vfs_stat(vfs, devices, path, &stat) != VFS_OK || stat.kind != VFS_KIND_FILE)
        return 0;
    return stat.identity;
}

uint64_t host_file_identity(Vfs *vfs, const char *host_path)
{
    return file_identity(vfs, HOST_FILES, host_path);
}

static VfsStatus add_host_files(Vfs *vfs)
{
    return vfs_set_option(vfs, HOST_FILES, "type", "disk");
}

VfsKind host_kind(Vfs *vfs, const char *host_path)
{
    VfsStat stat;
    if (add_host_files(vfs) != VFS_OK || vfs_stat(vfs, HOST_FILES, host_path, &stat) != VFS_OK)
        return 0;
    return stat.kind;
}

static void copy_path(void *out, const VfsSupplier *supplier)
{
    (void)snprintf(out, VFS_MAX_PATH_BYTES, "%s", supplier->path);
}

const char *host_path_expanded(Vfs *vfs, const char *typed, char *scratch)
{
    if (add_host_files(vfs) != VFS_OK ||
        vfs_which(vfs, HOST_FILES, typed, copy_path, scratch) != VFS_OK)
        return typed;
    return scratch[0] != '\0' ? scratch : typed;
}

/* A mount names its archive by a host path, and a list such as "pak:disk" by a path in `disk`. */
static void add_source(void *context, const VfsSupplier *supplier)
{
    const MountSearch *search = context;
    identities_add(search->identities, host_file_identity(search->vfs, supplier->source));
    identities_add(search->identities, file_identity(search->vfs, "disk", supplier->source));
}

/* Every layer has a say on the root. */
VfsStatus identities_add_mounted(Identities *identities, Vfs *vfs, const char *devices)
{
    VfsStatus status = add_host_files(vfs);
    if (status == VFS_OK)
        status = vfs_which(vfs, devices, "", add_source, &(MountSearch){vfs, identities});
    return status == VFS_ERROR_NOT_FOUND ? VFS_OK : status;
}

void identities_sort(Identities *identities)
{
    if (identities->count > 0)
        qsort(identities->values, identities->count, sizeof(uint64_t), vfs_compare_u64);
}

static size_t count_up_to(const Identities *sorted, uint64_t identity)
{
    return vfs_sorted_count_up_to(sorted->values, sorted->count, sizeof identity, 0, identity);
}

size_t identities_count(const Identities *sorted, uint64_t identity)
{
    return identity ? count_up_to(sorted, identity) - count_up_to(sorted, identity - 1) : 0;
}

void identities_free(Identities *identities)
{
    free(identities->values);
}
