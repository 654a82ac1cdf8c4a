/* Opening files that exist, reading them, and their attributes. */
#include "posix.h"

#include <string.h>
#include <sys/mman.h>

bool descriptor_examine(int descriptor, struct stat *out)
{
    return fstat(descriptor, out) == 0;
}

int descriptor_digest(int descriptor, uint64_t *out)
{
    char bytes[COPY_BYTES];
    uint64_t offset = 0;
    *out = 1;
    for (;;) {
        ssize_t count = descriptor_read(descriptor, offset, bytes, sizeof bytes);
        if (count <= 0)
            return count < 0 ? errno : 0;
        *out = digest_bytes(*out, bytes, (size_t)count);
        offset += (uint64_t)count;
    }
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

VfsStatus reader_open(VfsHandle *file, const char *path, struct stat *out)
{
    DiskFile *state = file->state;
    VfsStatus status = path_open(file->layer->state, path, O_RDONLY, &state->descriptor);
    if (status == VFS_OK)
        status = file_measure(file, path, out);
    bool is_pooled = status == VFS_OK && (file->hints & VFS_STAYS_OPEN);
    return is_pooled ? pool_join(file, path, out) : status;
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

VfsStatus reader_facts(VfsHandle *file, Facts *out)
{
    const Disk *disk = file->layer->state;
    const DiskFile *state = file->state;
    struct stat attributes;
    int descriptor = -1;
    VfsStatus status = borrow_descriptor(file, &descriptor);
    if (status == VFS_OK) {
        if (fstat(descriptor, &attributes) != 0)
            status = host_error(disk, errno, NULL);
        return_descriptor(state);
    } else if (state->mapping) {
        status = pool_examine(disk, state->pooled, &attributes) ? VFS_OK : VFS_ERROR_NOT_FOUND;
    }
    if (status == VFS_OK)
        *out = file_facts(&attributes);
    return status;
}

bool reader_is_unmoved(const VfsHandle *file)
{
    const DiskFile *state = file->state;
    return state->pooled && pool_is_at_its_path(file->layer->state, state->pooled);
}

/* Gives some of the bytes. */
static ssize_t copy_through_pipe(const Disk *disk, const void *from, void *to, size_t size)
{
    int ends[2];
    if (pipe(ends) != 0 && (!pool_make_room(disk, errno) || pipe(ends) != 0))
        return -1;
    (void)fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    (void)fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    (void)fcntl(ends[1], F_SETFL, O_NONBLOCK);
    ssize_t count = write(ends[1], from, size);
    if (count > 0)
        count = read(ends[0], to, (size_t)count);
    int error = errno;
    close(ends[0]);
    close(ends[1]);
    errno = error;
    return count;
}

/* The kernel does the copying, so that a page which is gone is an error and not a signal. */
static ssize_t read_mapping(const VfsHandle *file, uint64_t offset, void *buffer, size_t size)
{
    const DiskFile *state = file->state;
    const char *from = (const char *)state->mapping + offset;
    ssize_t count = kernel_copy_memory(from, buffer, size);
    if (count < 0 && errno != EFAULT)
        count = copy_through_pipe(file->layer->state, from, buffer, size);
    return count < 0 && errno == EFAULT ? 0 : count;
}

VfsStatus file_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    const DiskFile *state = file->state;
    int descriptor = -1;
    VfsStatus status = borrow_descriptor(file, &descriptor);
    ssize_t count;
    if (status == VFS_OK) {
        count = descriptor_read(descriptor, offset, buffer, size);
        return_descriptor(state);
    } else if (state->mapping) {
        count = read_mapping(file, offset, buffer, size);
    } else {
        return status;
    }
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

bool descriptor_map(int descriptor, DiskFile *state)
{
    if (state->size > SIZE_MAX)
        return false;
    void *made = mmap(NULL, (size_t)state->size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (made == MAP_FAILED)
        return false;
    void *none = NULL;
    if (!atomic_compare_exchange_strong(&state->mapping, &none, made))
        munmap(made, (size_t)state->size);
    return true;
}

VfsStatus file_map(VfsHandle *file)
{
    DiskFile *state = file->state;
    int descriptor = -1;
    VfsStatus status = borrow_descriptor(file, &descriptor);
    if (status != VFS_OK)
        return status;
    bool is_mapped = descriptor_map(descriptor, state);
    return_descriptor(state);
    if (!is_mapped)
        return vfs_fail(file->host, VFS_ERROR_UNSUPPORTED, "the system cannot map the file");
    return VFS_OK;
}

uint64_t file_identity(const struct stat *attributes)
{
    return vfs_hash_mix(vfs_hash_mix(1, (uint64_t)attributes->st_dev), attributes->st_ino);
}

Facts file_facts(const struct stat *attributes)
{
    uint64_t standing = vfs_hash_mix(attributes->st_mode, attributes->st_uid);
    standing = vfs_hash_mix(standing, attributes->st_gid);
    return (Facts){.kind = S_ISREG(attributes->st_mode)   ? VFS_KIND_FILE
                           : S_ISDIR(attributes->st_mode) ? VFS_KIND_FOLDER
                                                          : VFS_KIND_UNUSABLE,
                   .permissions = attributes->st_mode,
                   .size = (uint64_t)attributes->st_size,
                   .modified_ns = nanoseconds(attributes->st_mtim),
                   .changed_ns = nanoseconds(attributes->st_ctim),
                   .standing = vfs_hash_mix(standing, attributes->st_nlink)};
}
