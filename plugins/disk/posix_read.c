/* Opening files that exist, reading them, and their attributes. */
#include "posix.h"

#include <string.h>
#include <sys/mman.h>

bool descriptor_examine(int descriptor, struct stat *out)
{
    return fstat(descriptor, out) == 0;
}

VfsStatus file_attributes(VfsHandle *file, struct stat *out)
{
    const DiskFile *state = file->state;
    return fstat(state->descriptor, out) == 0 ? VFS_OK
                                              : host_error(file->layer->state, errno, NULL);
}

VfsStatus file_measure(VfsHandle *file, const char *path, struct stat *out)
{
    DiskFile *state = file->state;
    if (fstat(state->descriptor, out) != 0)
        return host_error(file->layer->state, errno, path);
    state->size = (uint64_t)out->st_size;
    return file_check_kind(file->layer->state, file_facts(out).kind);
}

VfsStatus disk_open_for_reading(VfsHandle *file, const char *path)
{
    DiskFile *state = file->state;
    struct stat attributes;
    VfsStatus status = path_open(file->layer->state, path, O_RDONLY, &state->descriptor);
    if (status == VFS_OK)
        status = file_measure(file, path, &attributes);
    file->block_bytes = 4096;
    bool is_pooled = status == VFS_OK && (file->hints & VFS_STAYS_OPEN);
    return is_pooled ? pool_join(file, path, &attributes) : status;
}

/* An archive's is the pool's, which may have closed it meanwhile. */
static VfsStatus borrow_descriptor(const VfsHandle *file, int *out)
{
    const DiskFile *state = file->state;
    *out = state->descriptor;
    return state->pooled ? pool_borrow(file->layer->state, state->pooled, out) : VFS_OK;
}

static void return_descriptor(const DiskFile *state)
{
    if (state->pooled)
        pool_give_back(state->pooled);
}

VfsStatus disk_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const DiskFile *state = file->state;
    if ((size = vfs_part_size(state->size, offset, size)) == 0)
        return VFS_OK;
    int descriptor = -1;
    VfsStatus status = borrow_descriptor(file, &descriptor);
    if (status != VFS_OK)
        return status;
    ssize_t count;
    do
        count = pread(descriptor, buffer, size, (off_t)offset);
    while (was_interrupted(count));
    return_descriptor(state);
    if (count < 0)
        return vfs_fail(file->host, VFS_ERROR_IO, "%s", strerror(errno));
    if (count == 0)
        return cut_short(file);
    *got = (size_t)count;
    return VFS_OK;
}

void disk_expect(VfsHandle *file, uint64_t offset, uint64_t size)
{
    const DiskFile *state = file->state;
    int descriptor = -1;
    if (borrow_descriptor(file, &descriptor) != VFS_OK)
        return;
    (void)kernel_start_reading(
        descriptor, offset,
        vfs_part_size(state->size, offset, size < SIZE_MAX ? (size_t)size : SIZE_MAX));
    return_descriptor(state);
}

static VfsStatus map_once(VfsHandle *file, int descriptor)
{
    DiskFile *state = file->state;
    struct stat attributes;
    if (fstat(descriptor, &attributes) != 0)
        return host_error(file->layer->state, errno, NULL);
    if ((uint64_t)attributes.st_size < state->size)
        return cut_short(file);
    if (state->mapping)
        return VFS_OK;
    void *made = state->size <= SIZE_MAX
                     ? mmap(NULL, (size_t)state->size, PROT_READ, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    if (made == MAP_FAILED)
        return vfs_fail(file->host, VFS_ERROR_UNSUPPORTED, "the system cannot map the file");
    void *none = NULL;
    if (!atomic_compare_exchange_strong(&state->mapping, &none, made))
        munmap(made, (size_t)state->size);
    return VFS_OK;
}

VfsStatus disk_map(VfsHandle *file, const void **out)
{
    const DiskFile *state = file->state;
    int descriptor = -1;
    VfsStatus status = borrow_descriptor(file, &descriptor);
    if (status != VFS_OK)
        return status;
    status = map_once(file, descriptor);
    return_descriptor(state);
    *out = state->mapping;
    return status;
}

uint64_t file_identity(const struct stat *attributes)
{
    return mix(mix(1, attributes->st_dev), attributes->st_ino);
}

Facts file_facts(const struct stat *attributes)
{
    return (Facts){.kind = S_ISREG(attributes->st_mode)   ? VFS_KIND_FILE
                           : S_ISDIR(attributes->st_mode) ? VFS_KIND_FOLDER
                                                          : VFS_KIND_UNUSABLE,
                   .permissions = attributes->st_mode,
                   .size = (uint64_t)attributes->st_size,
                   .modified_ns = nanoseconds(attributes->st_mtim),
                   .changed_ns = nanoseconds(attributes->st_ctim)};
}
