/* Sets of files by their identities, so that a command can spare the files that it reads. */
#include "tool.h"

#include <stdlib.h>

/* A `disk` of our own, since the configuration may have given the usual one a root. */
#define HOST_FILES "host-files"
#define FIRST_CAPACITY 16

typedef struct MountSearch {
    Vfs *vfs;
    Identities *identities;
} MountSearch;

void identities_add(Identities *identities, uint64_t identity)
{
    if (identity == 0)
        return;
    if (identities->count == identities->capacity) {
        size_t capacity = identities->capacity * 2 + FIRST_CAPACITY;
        uint64_t *values = realloc(identities->values, capacity * sizeof *values);
        if (!values) {
            identities->is_incomplete = true;
            return;
        }
        identities->values = values;
        identities->capacity = capacity;
    }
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

static int compare_identities(const void *left_value, const void *right_value)
{
    uint64_t left = *(const uint64_t *)left_value;
    uint64_t right = *(const uint64_t *)right_value;
    return (left > right) - (left < right);
}

void identities_sort(Identities *identities)
{
    if (identities->count > 0)
        qsort(identities->values, identities->count, sizeof(uint64_t), compare_identities);
}

/* How many of the values are below `identity`. */
static size_t count_below(const Identities *sorted, uint64_t identity)
{
    size_t low = 0;
    size_t high = sorted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted->values[middle] < identity)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t identities_count(const Identities *sorted, uint64_t identity)
{
    size_t end = identity == UINT64_MAX ? sorted->count : count_below(sorted, identity + 1);
    return end - count_below(sorted, identity);
}

void identities_free(Identities *identities)
{
    free(identities->values);
}
