/* What the Windows files of this plugin share. A function that returns a DWORD gives a Windows
 * error, one of those below, or 0. Wide buffers hold VFS_WIDE_PATH_UNITS. */
#ifndef VFS_DISK_WINDOWS_DISK_H
#define VFS_DISK_WINDOWS_DISK_H

#include "disk.h"

/* We never stop another program from doing anything to a file. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define ASIDE_PREFIX ".vfs-old-"
#define MAX_TRANSFER_BYTES ((size_t)1 << 25) /* shares refuse much more at once */
#define MAX_NAME_UNITS 255
#define NAME_BYTES (3 * MAX_PATH + 1)

enum {
    OUR_ERROR_LEADS_OUT = APPLICATION_ERROR_MASK,
    OUR_ERROR_OTHER_SPELLING,
    OUR_ERROR_IS_FOLDER,
    OUR_ERROR_CHANGED,
    OUR_ERROR_LOCKED,
    OUR_ERROR_SAME_FILE
};

typedef struct Pin {
    bool replaces_open_files; /* the volume does, so a save on it takes one step */
    wchar_t path[];           /* with no `\` at its end */
} Pin;

/* A name in a folder that exists, and is inside the root. */
typedef struct Place {
    wchar_t path[VFS_WIDE_PATH_UNITS];
    size_t folder_units; /* with the `\` */
    char name[NAME_BYTES];
    /* The rest is as place_inspect last found it. */
    bool is_taken;
    bool is_link;
    DWORD flags; /* FILE_ATTRIBUTE_* */
} Place;

static inline DWORD error_unless(bool succeeded)
{
    DWORD error = succeeded ? 0 : GetLastError();
    return succeeded || error ? error : ERROR_GEN_FAILURE;
}

static inline bool is_handle(HANDLE handle)
{
    return (intptr_t)handle != -1; /* INVALID_HANDLE_VALUE */
}

static inline OVERLAPPED at_offset(uint64_t offset)
{
    OVERLAPPED position = {0};
    position.Offset = (DWORD)offset;
    position.OffsetHigh = (DWORD)(offset >> 32);
    return position;
}

static inline void descriptor_close(HANDLE *descriptor)
{
    if (*descriptor)
        CloseHandle(*descriptor);
    *descriptor = NULL;
}

/* windows_error.c */
bool error_means_absent(DWORD error);
bool error_means_unsupported(DWORD error);
/* The failure that `error` stands for, or VFS_OK for 0. `path` may be NULL. */
VfsStatus host_error(const Disk *disk, DWORD error, const char *path);
/* The same where something was to be put at `place`, which is never "not found". */
VfsStatus creation_error(const Disk *disk, DWORD error, const Place *place, const char *path);

/* windows_root.c */
bool volume_replaces_open_files(HANDLE file); /* that the file is on, by its own account */

/* windows_path.c: reaching a path without leaving the root, in no spelling but its own. */
const char *name_rule_broken(const char *name, size_t name_bytes); /* or NULL */
/* `*out` is NULL after a failure. These two also open folders. */
DWORD wide_open(const wchar_t *path, DWORD access, DWORD flags, HANDLE *out);
DWORD path_open(const Disk *disk, const char *path, DWORD access, DWORD flags, HANDLE *out);
/* With no `\` at its end. Some drivers, such as those of RAM disks, cannot tell. */
DWORD own_path(HANDLE file, wchar_t *out);
/* The same file's path with no link in it. `attributes` may be NULL. */
DWORD path_resolve(const Disk *disk, const char *path, wchar_t *out, Attributes *attributes);
/* The folder's own entry for `path`, whatever spelling of it that is. */
DWORD entry_find(const wchar_t *path, WIN32_FIND_DATAW *out);
bool entry_is_link(const WIN32_FIND_DATAW *entry);
/* Fails if the open file is not under the root. */
DWORD root_check_inside(const Disk *disk, HANDLE file);

/* windows_read.c */
DWORD attributes_of(HANDLE file, Attributes *out);

/* windows_names.c: giving names and taking them away. */
typedef DWORD NamesFunction(void *context);
/* Runs `function` while no other user of libvfs changes a name. If another program has a file open
 * in a way that forbids what it does, runs it again for a second or so. */
DWORD names_locked(const Disk *disk, NamesFunction *function, void *context);
/* The rest need that lock. */
DWORD place_inspect(const Disk *disk, Place *place);
DWORD place_open(const Place *place, DWORD access, HANDLE *out); /* not following a link */
/* Another name in the same folder. */
DWORD place_sibling(const Place *place, const char *prefix, const char *name, wchar_t *out);
/* Moves `file`, which is open with DELETE access, to a place that has just been inspected. */
DWORD place_fill(const Place *place, HANDLE file);
DWORD place_respell(const Place *place, HANDLE file); /* only its case changes */
DWORD place_empty(const Place *place);
DWORD file_delete(HANDLE file);
void temporary_remove_if_abandoned(const wchar_t *path);

/* windows_folder.c */
typedef enum Missing {
    MISSING_FAILS,
    MISSING_IS_MADE,
    MISSING_IS_MADE_AND_SYNCED
} Missing;

/* `missing` is about the folders above it. */
VfsStatus place_find(const Disk *disk, const char *path, Missing missing, Place *out);
void place_sync_folder(const Place *place);

/* windows_access.c: who may use a new file. */
typedef struct Rights {
    SECURITY_ATTRIBUTES attributes;
    void *of_old_file; /* for LocalFree */
    SECURITY_DESCRIPTOR own;
    union {
        ACL list;
        char room[sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
    } allowed;
} Rights;

/* For creating a file that will go to `target`. Free `of_old_file` also after a failure. */
DWORD rights_choose(const Place *target, bool is_private, Rights *out);
/* Gives `file` the list that the file at `target` has now, if there is one. */
void rights_copy(const Place *target, HANDLE file);

/* windows_edit.c: false only if another writer holds the lock. */
bool file_lock(HANDLE file);
void file_unlock(HANDLE file);

#endif
