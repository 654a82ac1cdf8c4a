/* What the POSIX files of this plugin share. */
#ifndef VFS_DISK_POSIX_H
#define VFS_DISK_POSIX_H

#include "disk.h"
#include "vfs_host_path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static inline bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static inline uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* On FUSE and on shares, a signal can interrupt any call that waits. */
static inline bool was_interrupted(ssize_t result)
{
    return result < 0 && errno == EINTR;
}

static inline int open_at(int folder, const char *name, int flags, mode_t mode)
{
    int descriptor;
    do
        descriptor = openat(folder, name, flags | O_CLOEXEC, mode);
    while (was_interrupted(descriptor));
    return descriptor;
}

static inline ssize_t descriptor_read(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    ssize_t count;
    do
        count = pread(descriptor, buffer, vfs_transfer_size(size), (off_t)offset);
    while (was_interrupted(count));
    return count;
}

/* On macOS, fsync leaves the bytes in the drive's own cache. Shares and some other file systems
 * lack the call that empties it. Any other failure of that call is a failure to save. */
static inline int sync_once(int descriptor)
{
#ifdef F_FULLFSYNC
    int result = fcntl(descriptor, F_FULLFSYNC);
    if (result != -1)
        return 0;
    if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL)
        return -1;
#endif
    return fsync(descriptor);
}

/* Returns an errno value, or 0. */
static inline int descriptor_sync(int descriptor)
{
    int result;
    do
        result = sync_once(descriptor);
    while (was_interrupted(result));
    return result == 0 ? 0 : errno;
}

/* A lock is flock's, LOCK_SH or LOCK_EX, and is never waited for. A descriptor that may hold one is
 * closed with descriptor_close_locked. */
#ifdef __EMSCRIPTEN__ /* web_lock.c */
int descriptor_lock(int descriptor, int operation);
void descriptor_unlock(int descriptor);
void descriptor_close_locked(int descriptor);
#else
static inline int descriptor_lock(int descriptor, int operation)
{
    return flock(descriptor, operation | LOCK_NB);
}

static inline void descriptor_unlock(int descriptor)
{
    (void)flock(descriptor, LOCK_UN);
}

static inline void descriptor_close_locked(int descriptor)
{
    close(descriptor);
}
#endif

/* How FAT, exFAT, shares and strict ZFS answer for a character that they cannot store. */
static inline bool means_bad_name(int error)
{
    return error == EINVAL || error == EILSEQ;
}

/* For a call that some hosts always refuse: errno if the result is a real failure, or else 0. */
static inline int trouble_after(int result)
{
    return result < 0 && vfs_errno_is_trouble(errno) ? errno : 0;
}

/* A sync on a worker, of what has been written so far. */
typedef struct EarlySync {
    VfsTask task;
    atomic_bool is_under_way;
    int error; /* the errno value of the first that failed, or 0 */
} EarlySync;

/* The new file of a VFS_WRITE. */
typedef struct Replacement {
    int folder;
    bool was_free; /* nothing had the target's name at the open */
    int old; /* with VFS_IF_UNCHANGED, the file as it was found, if there was one; otherwise -1 */
    uint64_t old_stamp;
    bool has_old_digest; /* since the stamp is weak */
    uint64_t old_digest;
    EarlySync early_sync;
    uint64_t access_stamp;                /* of the target, when its permissions were copied */
    char temporary[TEMPORARY_NAME_BYTES]; /* empty while the new file has no such name */
    char target[];
} Replacement;

#define TARGET_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
#define OWNER_ONLY (S_IRUSR | S_IWUSR)

/* posix_access.c: who may use a new file. These return an errno value, or 0. */
/* Gives the written file the permissions of `from`, an open file or -1, which has `attributes`. */
int access_copy(VfsHandle *file, int from, const struct stat *attributes);
/* The same from the file that it will replace. */
int access_copy_from_target(VfsHandle *file, const struct stat *target);
/* Does that again if the target has come or changed since. */
int access_refresh(VfsHandle *file);

/* posix_read.c */
int descriptor_digest(int descriptor, uint64_t *out); /* of all of it; returns errno or 0 */
bool descriptor_map(int descriptor, DiskFile *state); /* as file_map does */

/* posix_sync.c */
void sync_note_write(VfsHandle *file, size_t size);
/* Waits for one that is running. Returns an errno value if any has failed, or 0. */
int early_sync_stop(VfsHandle *file);

/* posix_pool.c */
VfsStatus pool_join(VfsHandle *handle, const char *path, const struct stat *attributes);
void pool_leave(const Disk *disk, struct Pooled *file);
/* The descriptor stays open until it is given back. */
VfsStatus pool_borrow(const Disk *disk, struct Pooled *file, int *descriptor);
void pool_give_back(struct Pooled *file);
/* For a file that cannot be borrowed. False if its path does not lead to it. */
bool pool_examine(const Disk *disk, const struct Pooled *file, struct stat *out);
bool pool_is_at_its_path(const Disk *disk, const struct Pooled *file);
/* If `error` says that descriptors have run out, closes the idle ones and returns true. */
bool pool_make_room(const Disk *disk, int error);

/* posix_root.c */
/* The open root, or -1 if it has to be reached by its path. */
int root_descriptor(const Disk *disk);
bool root_was_deleted(int descriptor);

/* posix_path.c: reaching a path without leaving the root. */
VfsStatus path_open(const Disk *disk, const char *path, int flags, int *out);
/* The same after root_refresh, but it spares opening the root for this one path. */
VfsStatus path_open_afresh(const Disk *disk, const char *path, int flags, int *out);
/* Returns -1 where path_open would fail or take its slow way. */
int folder_open_without_links(const Disk *disk, const char *path);
/* The same file's path with no link in it. */
VfsStatus path_resolve(const Disk *disk, const char *path, char *out);
/* The failure that `error`, an errno value, stands for. `path` may be NULL. */
VfsStatus host_error(const Disk *disk, int error, const char *path);
/* The same for a name that could not be made, which is never "not found". */
VfsStatus creation_error(const Disk *disk, int error, const char *path);
/* Closes idle archives if it needs their descriptors. */
int open_in(const Disk *disk, int folder, const char *name, int flags);

/* posix_folder.c */
/* Whether `error`, from giving something in `folder` this name, is the name's fault. */
bool folder_refuses_name(int folder, const char *name, int error);
/* Opens a folder, making it and those above it if they are missing. */
VfsStatus folder_open_or_make(const Disk *disk, const char *path, bool sync, int *out);
/* Puts on the drive a name that has just been given or taken. */
VfsStatus folder_sync_change(const Disk *disk, int folder);
/* LOCK_EX spans checking a name and replacing it. Whatever else takes a name from a file holds
 * LOCK_SH, so as not to fall between the two. */
void folder_lock(int folder, int operation);

/* posix_temporary.c: the name that a new file has just before it replaces `target`. */
/* Names the open, unnamed file `*descriptor`, or creates one if that is -1. Returns errno or 0. */
int temporary_claim(int folder, const char *target, mode_t mode, int *descriptor, char *name);
void temporary_remove_if_abandoned(int folder, const char *name);
/* False only if another writer holds the lock. Where locks do not work, nobody does. */
bool file_lock(int descriptor);

/* kernel_*.c: shortcuts beyond POSIX. Each returns -1 with errno set, ENOSYS where it is absent. */
int kernel_open_without_links(int folder, const char *path, int flags);
int kernel_stat_without_links(int folder, const char *path, struct stat *out);
int kernel_copy_descriptor(int from, int onto); /* dup2, but closed on exec */
int kernel_create_unnamed(Shared *shared, int folder, mode_t mode);
int kernel_give_name(int descriptor, int folder, const char *name);
int kernel_rename_if_free(int folder, const char *from, int to_folder, const char *to);
int kernel_start_writeback(int descriptor);
int kernel_start_reading(int descriptor, uint64_t offset, uint64_t size);
/* As memcpy, but it stops at a page that cannot be read. It takes no descriptor. */
ssize_t kernel_copy_memory(const void *from, void *to, size_t size);

typedef enum ListOutcome {
    LIST_ABSENT, /* the mode says it all */
    LIST_COPIED, /* which has set the mode too */
    LIST_LOST    /* so nobody knows who the mode would let in */
} ListOutcome;

/* Copies the access list and the extended attributes that belong with a name. `to` loses any list
 * that its folder gave it. Returns an errno value, or 0. */
int kernel_copy_attributes(const VfsHandle *file, int from, int to, bool keeps_group,
                           ListOutcome *out);

#endif
