/* The descriptors of archives. Thousands may be mounted, so idle ones are closed, and opened again
 * when they are read. Reading an open one takes no lock: a count of readers keeps it open.
 *
 * A file is anchored before it is closed: it is mapped, which takes no descriptor and no memory.
 * The mapping keeps its inode from being freed, or given to another file, and is what is read if
 * the file cannot be opened again. */
#include "posix.h"

#include <string.h>

#define IS_OPEN 0x80000000U

/* The program needs most of its address space, and of the 65,530 mappings that Linux allows. */
#define MAX_ANCHORED_BYTES (SIZE_MAX / 8)
#define MAX_ANCHORED_COUNT 32768

typedef struct Pooled {
    atomic_uint use; /* the number of readers, plus IS_OPEN */
    atomic_bool was_read;
    bool is_anchored;
    int descriptor;
    struct Pooled *previous; /* in the ring of open files */
    struct Pooled *next;
    DiskFile *owner;
    uint64_t identity;
    uint64_t stamp;
    char path[]; /* with no link in it, and absolute if there is no root */
} Pooled;

static void enter_ring(Pool *pool, Pooled *file)
{
    Pooled *next = pool->hand ? pool->hand : file;
    file->previous = pool->hand ? next->previous : file;
    file->next = next;
    file->previous->next = next->previous = file;
    pool->hand = next;
    pool->open_count++;
}

static void leave_ring(Pool *pool, Pooled *file)
{
    file->previous->next = file->next;
    file->next->previous = file->previous;
    if (pool->hand == file)
        pool->hand = file->next == file ? NULL : file->next;
    pool->open_count--;
}

static bool anchor(Pool *pool, Pooled *file)
{
    DiskFile *owner = file->owner;
    if (owner->mapping)
        return true;
    if (pool->anchored_count == MAX_ANCHORED_COUNT ||
        owner->size > MAX_ANCHORED_BYTES - pool->anchored_bytes ||
        !descriptor_map(file->descriptor, owner))
        return false;
    file->is_anchored = true;
    pool->anchored_count++;
    pool->anchored_bytes += owner->size;
    return true;
}

/* The clock algorithm: a file that was read since the hand last passed it gets another round. One
 * that cannot be anchored is the last resort. */
static Pooled *take_idle(Pool *pool)
{
    for (size_t step = 0; step < 3 * pool->open_count; step++) {
        size_t round = step / pool->open_count;
        Pooled *file = pool->hand;
        pool->hand = file->next;
        if (atomic_exchange(&file->was_read, false) && round == 0)
            continue;
        if (!anchor(pool, file) && round < 2)
            continue;
        unsigned idle = IS_OPEN;
        if (atomic_compare_exchange_strong(&file->use, &idle, 0)) {
            leave_ring(pool, file);
            return file;
        }
    }
    return NULL;
}

static void shrink(const Disk *disk, uint64_t wanted_count)
{
    Pool *pool = &disk->shared->pool;
    for (;;) {
        disk->host->lock(pool->lock);
        const Pooled *file = pool->open_count > wanted_count ? take_idle(pool) : NULL;
        int descriptor = file ? file->descriptor : -1;
        disk->host->unlock(pool->lock);
        if (descriptor < 0)
            return;
        close(descriptor);
    }
}

bool pool_make_room(const Disk *disk, int error)
{
    if (error != EMFILE && error != ENFILE)
        return false;
    shrink(disk, 0);
    return true;
}

/* Takes over `descriptor`. */
static void admit(const Disk *disk, Pooled *file, int descriptor)
{
    Pool *pool = &disk->shared->pool;
    disk->host->lock(pool->lock);
    bool is_first = !(atomic_load(&file->use) & IS_OPEN);
    if (is_first) {
        file->descriptor = descriptor;
        enter_ring(pool, file);
        atomic_fetch_or(&file->use, IS_OPEN);
    }
    disk->host->unlock(pool->lock);
    if (!is_first) {
        close(descriptor);
        return;
    }
    long limit = sysconf(_SC_OPEN_MAX);
    if (limit > 0)
        shrink(disk, (uint64_t)limit / 4);
}

VfsStatus pool_join(VfsHandle *handle, const char *path, const struct stat *attributes)
{
    const Disk *disk = handle->layer->state;
    DiskFile *state = handle->state;
    char resolved[VFS_MAX_PATH_BYTES];
    /* A file with no way back to it, such as a memfd under /proc, keeps its descriptor. */
    if (path_resolve(disk, path, resolved) != VFS_OK)
        return VFS_OK;
    size_t path_bytes = strlen(resolved) + 1;
    Pooled *file = vfs_allocate_zeroed(disk->host, 1, sizeof *file + path_bytes);
    if (!file)
        return VFS_ERROR_NO_MEMORY;
    memcpy(file->path, resolved, path_bytes);
    file->owner = state;
    file->identity = file_identity(attributes);
    file->stamp = file_stamp(attributes);
    admit(disk, file, state->descriptor);
    state->descriptor = -1;
    state->pooled = file;
    return VFS_OK;
}

void pool_leave(const Disk *disk, Pooled *file)
{
    Pool *pool = &disk->shared->pool;
    disk->host->lock(pool->lock);
    bool is_open = atomic_load(&file->use) & IS_OPEN;
    if (is_open)
        leave_ring(pool, file);
    if (file->is_anchored) {
        pool->anchored_count--;
        pool->anchored_bytes -= file->owner->size;
    }
    disk->host->unlock(pool->lock);
    if (is_open)
        close(file->descriptor);
    disk->host->release(disk->host, file);
}

/* ext4 gives a freed inode's number to the next new file. So unless a mapping holds on to the
 * inode, a file that has changed in any way has to count as another. */
static bool is_same(const Pooled *file, const struct stat *attributes)
{
    if (file->owner->mapping)
        return file_identity(attributes) == file->identity;
    return file_stamp(attributes) == file->stamp;
}

bool pool_examine(const Disk *disk, const Pooled *file, struct stat *out)
{
    return path_stat(disk, file->path, out) == VFS_OK && is_same(file, out);
}

bool pool_is_at_its_path(const Disk *disk, const Pooled *file)
{
    struct stat found;
    return path_stat(disk, file->path, &found) == VFS_OK && file_identity(&found) == file->identity;
}

static VfsStatus check_is_same(const Disk *disk, const Pooled *file, int descriptor)
{
    struct stat attributes;
    if (fstat(descriptor, &attributes) != 0)
        return host_error(disk, errno, NULL);
    if (is_same(file, &attributes))
        return VFS_OK;
    return vfs_fail(disk->host, VFS_ERROR_IO, "%s was replaced while it was in use: mount it again",
                    file->path);
}

static VfsStatus reopen(const Disk *disk, Pooled *file)
{
    int descriptor = -1;
    VfsStatus status = path_open(disk, file->path, O_RDONLY, &descriptor);
    /* "Not found" would send the lookup on to a lower mount, and an older asset. */
    if (status == VFS_ERROR_NOT_FOUND)
        return vfs_fail(disk->host, VFS_ERROR_IO, "%s was moved or removed while it was in use",
                        file->path);
    if (status != VFS_OK)
        return vfs_explain(disk->host, status, "cannot open %s again", file->path);
    if ((status = check_is_same(disk, file, descriptor)) == VFS_OK)
        admit(disk, file, descriptor);
    else
        close(descriptor);
    return status;
}

VfsStatus pool_borrow(const Disk *disk, Pooled *file, int *descriptor)
{
    VfsStatus status = atomic_fetch_add(&file->use, 1) & IS_OPEN ? VFS_OK : reopen(disk, file);
    if (status != VFS_OK) {
        pool_give_back(file);
        return status;
    }
    atomic_store_explicit(&file->was_read, true, memory_order_relaxed);
    *descriptor = file->descriptor;
    return VFS_OK;
}

void pool_give_back(Pooled *file)
{
    atomic_fetch_sub(&file->use, 1);
}

VfsStatus shared_start(const VfsHost *host, Shared *shared)
{
    shared->pool.lock = host->create_lock(host);
    return shared->pool.lock ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

void shared_stop(const VfsHost *host, Shared *shared)
{
    host->destroy_lock(host, shared->pool.lock);
}
