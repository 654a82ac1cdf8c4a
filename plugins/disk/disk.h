/* The device "disk": the host's files. Path buffers hold VFS_MAX_PATH_BYTES. */
#ifndef VFS_DISK_H
#define VFS_DISK_H

#include "vfs_hash.h"
#include "vfs_wall_clock.h"
#include "vfs_watch.h"

#ifdef _WIN32
#include "windows_types.h"
#else
#include "posix_types.h"
#endif

#define TEMPORARY_NAME_BYTES 40
#define MAX_WRITERS 1000 /* of one target at once */
#define COPY_BYTES 16384 /* at a time, on the stack */
#define MAX_SAMPLES 32
#define NS_PER_SECOND 1000000000

/* The layer's state. */
typedef struct Disk {
    const VfsHost *host;
    Shared *shared;
    char *root; /* absolute; NULL when paths are host paths and nothing confines them */
    bool root_was_missing;
    bool follows_links; /* out of the root too */
    struct Pin *pin;    /* what the platform keeps to reach the root quickly, or NULL */
} Disk;

typedef struct Facts {
    VfsKind kind; /* VFS_KIND_UNUSABLE for neither a file nor a folder */
    uint32_t permissions;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns; /* of anything about it, which no program can set back; 0 if not kept */
    uint64_t standing;   /* a digest of its mode, owner and number of links; 0 if not kept */
} Facts;

/* Some bytes that a reader was given. */
typedef struct Sample {
    uint64_t offset;
    uint32_t digest;
    atomic_uint size; /* 0 until the rest is filled in */
} Sample;

/* What a file that is read was like, by which read.c notices that it is overwritten. */
typedef struct Baseline {
    uint64_t modified_ns;
    _Atomic uint64_t checked_stamp; /* of its size and times, when it last passed */
    _Atomic uint64_t standing;      /* at the same moment */
    _Atomic uint64_t checked_ns;    /* when a loose file last passed */
    atomic_bool is_overwritten;
    atomic_uint sample_count; /* may pass MAX_SAMPLES */
    Sample samples[MAX_SAMPLES];
} Baseline;

/* What is known of a file that is edited in place. */
typedef struct Edit {
    char *path;            /* NULL for any other file */
    uint64_t kept_size;    /* what closing cuts the file back to */
    uint64_t reached_size; /* the end of the furthest write, even if that failed; 0 before any */
} Edit;

/* The handle's state. */
typedef struct DiskFile {
    Descriptor descriptor;
    uint64_t size; /* when it was opened, and then as our own writes make it */
    uint64_t unsent_bytes;
    struct Replacement *replacement; /* NULL for a file that is read, or edited in place */
    Edit edit;
    struct Pooled *pooled;   /* if set, it has the descriptor */
    _Atomic(void *) mapping; /* of all of it, from when it is first needed */
    Baseline baseline;
} DiskFile;

/* `kind` is VFS_KIND_UNUSABLE for a link, for a name with a problem, and where it is not known. */
typedef VfsStatus EntryFunction(void *context, const char *name, VfsKind kind);

static inline VfsStatus trouble_in(VfsStatus status)
{
    return vfs_is_trouble(status) ? status : VFS_OK;
}

/* For the sync that follows a rename, which cannot be taken back. */
static inline VfsStatus explain_unsynced(const Disk *disk, VfsStatus status)
{
    return status == VFS_OK
               ? VFS_OK
               : vfs_explain(disk->host, status, "the change is made, but a power cut may undo it");
}

static inline VfsStatus cut_short(const VfsHandle *file)
{
    return vfs_fail(file->host, VFS_ERROR_IO, "the file was cut short while it was open");
}

static inline VfsStatus changed_by_another(const VfsHost *host)
{
    return vfs_fail(host, VFS_ERROR_BUSY, "another writer changed it while it was open");
}

static inline VfsStatus name_refused(const Disk *disk, const char *name)
{
    return vfs_fail(disk->host, VFS_ERROR_BAD_PATH, "the drive refuses the name \"%s\"", name);
}

static inline VfsStatus same_file_refused(const Disk *disk)
{
    return vfs_fail(disk->host, VFS_ERROR_EXISTS, "a link makes both names the same file");
}

static inline bool is_synced(const VfsHandle *file)
{
    return !(file->mode & VFS_NO_SYNC);
}

static inline bool must_be_unchanged(const VfsHandle *file)
{
    return (file->mode & VFS_IF_UNCHANGED) && !(file->mode & VFS_CREATE_ONLY);
}

/* names.c */
VfsStatus path_join(const Disk *disk, const char *folder, const char *path, char *out);
/* Writes the folder that holds `path` to `folder`, and returns the name in it. */
const char *path_split(const char *path, char *folder);
/* A new file has one of MAX_WRITERS such names just before it replaces `target`. */
void temporary_name(const char *target, int writer, char *out);
bool temporary_has_name(const char *name);

/* attributes.c */
/* Changes with any change to the file, unless that comes in the same clock tick as the last. */
uint64_t file_stamp(const Attributes *attributes);
/* Changes with any change to the file, and sometimes without. */
uint64_t file_version(const Attributes *attributes);
/* Whether the file could change and keep its stamp, so that only its bytes can tell. */
bool file_stamp_is_weak(const Attributes *attributes);
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
/* Refuses what is not a file. */
VfsStatus file_check_kind(const Disk *disk, VfsKind kind);
void attributes_to_stat(const Attributes *attributes, VfsStat *out);
VfsStatus disk_stat(VfsLayer *layer, const char *path, VfsStatDetail detail, VfsStat *out);

/* folder.c */
/* Finds what an entry leads to. `*problem` is why a listing leaves it out, or NULL. */
VfsStatus entry_follow(const Disk *disk, const char *path, Attributes *target,
                       const char **problem);
/* Makes those of the root, `path` and the folders between that are missing. */
VfsStatus folder_make_missing(const Disk *disk, const char *path, bool sync);
VfsStatus disk_list(VfsLayer *layer, const char *path, VfsListBuilder *out);
VfsStatus disk_make_folder(VfsLayer *layer, const char *path);

/* read.c */
VfsStatus disk_open_for_reading(VfsHandle *file, const char *path);
VfsStatus disk_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
VfsStatus disk_map(VfsHandle *file, const void **out);

/* edit.c */
VfsStatus disk_open_for_editing(VfsHandle *file, const char *path);
/* VFS_ERROR_BUSY if its path no longer leads to the open file. */
VfsStatus edit_check_name(VfsHandle *file);
/* Comes before each write, which will end at `end`. */
VfsStatus edit_prepare_write(VfsHandle *file, uint64_t end);
VfsStatus edit_sync(VfsHandle *file);
VfsStatus edit_commit(VfsHandle *file);
/* Whether the file ends in bytes of ours that closing has to cut off. */
bool edit_has_tail(VfsHandle *file);

/* ---- Each platform implements the rest ---- */

extern const VfsWatchTable disk_watch_table;

VfsStatus shared_start(const VfsHost *host, Shared *shared);
void shared_stop(const VfsHost *host, Shared *shared); /* also after a failed start */

VfsStatus disk_set_root(Disk *disk, const char *root);
void disk_drop_root(Disk *disk);
/* From now on, paths start in the folder that has the root's path now, or a later one. */
void root_refresh(const Disk *disk);

int64_t kernel_tick(void); /* nanoseconds, from a clock that is very cheap to read */

Facts file_facts(const Attributes *attributes);
uint64_t file_identity(const Attributes *attributes);
/* Leaves the thread's error message alone, so it suits cleaning up after a failure. */
bool descriptor_examine(Descriptor descriptor, Attributes *out);
VfsStatus file_attributes(VfsHandle *file, Attributes *out);
/* Sets the size of a file that has just been opened, and refuses what is not a file. */
VfsStatus file_measure(VfsHandle *file, const char *path, Attributes *out);

/* Why no path can reach an entry of this name, worded to follow it; or NULL. */
const char *name_problem(const char *name);
/* The same path in a form that a change of the current folder does not affect. */
VfsStatus path_anchor(const Disk *disk, const char *path, char *out);
/* `*is_behind_dot` is as in VfsStat, and is only ever set. */
VfsStatus path_examine(const Disk *disk, const char *path, Attributes *out, bool *is_behind_dot);

static inline VfsStatus path_stat(const Disk *disk, const char *path, Attributes *out)
{
    return path_examine(disk, path, out, &(bool){false});
}

/* Gives the folder's entries, but not "." and ".." or temporary names. */
VfsStatus folder_each(const Disk *disk, const char *path, EntryFunction *found, void *context);
/* As in vfs_bulk_stat.h. */
void disk_stat_files(VfsLayer *layer, const char *folder, const VfsEntry *entries, size_t count,
                     VfsStat *out);
/* Makes `path`, whose parent exists. */
VfsStatus folder_make_one(const Disk *disk, const char *path, bool sync);

/* Opens the file and takes its lock, or gives VFS_ERROR_BUSY. */
VfsStatus edit_open_locked(VfsHandle *file, const char *path);
void edit_close(VfsHandle *file);

VfsStatus reader_open(VfsHandle *file, const char *path, Attributes *out);
/* The file's size and times now. VFS_ERROR_NOT_FOUND if it can be read, but not examined. */
VfsStatus reader_facts(VfsHandle *file, Facts *out);
/* Whether an archive is known to be where it was opened. */
bool reader_is_unmoved(const VfsHandle *file);
/* Gives at least one byte, or fails. */
VfsStatus file_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got);
/* Sets `mapping`, unless another thread does so first. */
VfsStatus file_map(VfsHandle *file);
void disk_expect(VfsHandle *file, uint64_t offset, uint64_t size);

VfsStatus disk_open_for_writing(VfsHandle *file, const char *path);
VfsStatus file_write(VfsHandle *file, uint64_t offset, const void *buffer, size_t size);
VfsStatus file_sync(VfsHandle *file);
VfsStatus replacement_commit(VfsHandle *file);
void disk_close(VfsHandle *file);

VfsStatus disk_remove(VfsLayer *layer, const char *path);
VfsStatus disk_rename(VfsLayer *layer, const char *from, const char *to);

#endif
