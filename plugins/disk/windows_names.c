/* Giving names and taking them away.
 *
 * NTFS replaces or removes a file that readers have open in one step, as POSIX does. FAT, shares
 * and Wine refuse to. There the old file is first set aside as ".vfs-old-NAME", and stands for NAME
 * whenever that is missing, so a reader or a crash between the two steps still finds it.
 *
 * One mutex, which all processes of a login session share, spans looking at a name and changing it.
 * It is never held while a file is written or synced. */
#include "windows_disk.h"

#define MUTEX_NAME L"Local\\libvfs-names"
#define MUTEX_WAIT_MS 20000
/* Virus scanners and indexers open new files for a moment. */
#define MAX_PAUSE_MS 512

VfsStatus shared_start(const VfsHost *host, Shared *shared)
{
    /* A process with more rights may have made the named one. Our own threads still need one. */
    shared->names_mutex = CreateMutexExW(NULL, MUTEX_NAME, 0, SYNCHRONIZE | MUTEX_MODIFY_STATE);
    if (!shared->names_mutex && !(shared->names_mutex = CreateMutexW(NULL, FALSE, NULL)))
        return vfs_fail(host, VFS_ERROR_IO, "%s", vfs_windows_message(GetLastError()).text);
    return VFS_OK;
}

void shared_stop(const VfsHost *host, Shared *shared)
{
    (void)host;
    descriptor_close(&shared->names_mutex);
    for (size_t i = 0; i < SPARE_EVENT_COUNT; i++)
        descriptor_close(&(HANDLE){shared->spare_events[i]});
}

DWORD names_locked(const Disk *disk, NamesFunction *function, void *context)
{
    for (DWORD pause_ms = 1;; pause_ms *= 2) {
        DWORD outcome = WaitForSingleObject(disk->shared->names_mutex, MUTEX_WAIT_MS);
        if (outcome != WAIT_OBJECT_0 && outcome != WAIT_ABANDONED)
            return outcome == WAIT_TIMEOUT ? ERROR_TIMEOUT : error_unless(false);
        DWORD error = function(context);
        ReleaseMutex(disk->shared->names_mutex);
        if (error != ERROR_SHARING_VIOLATION || pause_ms > MAX_PAUSE_MS)
            return error;
        Sleep(pause_ms);
    }
}

static DWORD file_rename(HANDLE file, const wchar_t *to, DWORD flags)
{
    union {
        FILE_RENAME_INFO request;
        char room[sizeof(FILE_RENAME_INFO) + VFS_WIDE_PATH_UNITS * sizeof(wchar_t)];
    } buffer;
    size_t bytes = wcslen(to) * sizeof *to;
    buffer.request = (FILE_RENAME_INFO){.FileNameLength = (DWORD)bytes};
    buffer.request.Flags = flags; /* the older call reads the first as ReplaceIfExists */
    memcpy(buffer.room + offsetof(FILE_RENAME_INFO, FileName), to, bytes + sizeof *to);
    return error_unless(SetFileInformationByHandle(
        file, flags & FILE_RENAME_FLAG_POSIX_SEMANTICS ? FileRenameInfoEx : FileRenameInfo, &buffer,
        (DWORD)(sizeof buffer.request + bytes)));
}

static DWORD file_unlink(HANDLE file)
{
    DWORD flags = FILE_DISPOSITION_FLAG_DELETE | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS;
    return error_unless(
        SetFileInformationByHandle(file, FileDispositionInfoEx, &flags, sizeof flags));
}

/* It keeps its name until the last that has it open closes it. */
DWORD file_delete(HANDLE file)
{
    FILE_DISPOSITION_INFO request = {TRUE};
    return error_unless(
        SetFileInformationByHandle(file, FileDispositionInfo, &request, sizeof request));
}

/* A writer that is still alive has it open for writing. */
void temporary_remove_if_abandoned(const wchar_t *path)
{
    HANDLE file = CreateFileW(path, DELETE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (is_handle(file)) {
        (void)file_delete(file);
        CloseHandle(file);
    }
}

DWORD place_sibling(const Place *place, const char *prefix, const char *name, wchar_t *out)
{
    char whole[NAME_BYTES + sizeof ASIDE_PREFIX];
    size_t units = place->folder_units;
    (void)snprintf(whole, sizeof whole, "%s%s", prefix, name);
    wmemmove(out, place->path, units);
    return error_unless(vfs_widen(whole, out + units, VFS_WIDE_PATH_UNITS - units));
}

DWORD place_open(const Place *place, DWORD access, HANDLE *out)
{
    return wide_open(place->path, access, FILE_FLAG_OPEN_REPARSE_POINT, out);
}

/* Windows refuses to delete a file that is mapped, but will do so when its last reader closes it.
 */
static void delete_on_last_close(const wchar_t *path)
{
    HANDLE file = NULL;
    (void)wide_open(path, DELETE, FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_DELETE_ON_CLOSE, &file);
    descriptor_close(&file);
}

/* Frees the file's name at once, though readers have it open. */
static DWORD discard(const Place *place, HANDLE file)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    DWORD error = ERROR_ALREADY_EXISTS;
    for (int writer = 0; writer < MAX_WRITERS && error == ERROR_ALREADY_EXISTS; writer++) {
        char name[TEMPORARY_NAME_BYTES];
        temporary_name(place->name, writer, name);
        if ((error = place_sibling(place, "", name, path)) == 0)
            error = file_rename(file, path, 0);
        if (error == ERROR_ACCESS_DENIED || error == ERROR_DELETE_PENDING)
            error = ERROR_ALREADY_EXISTS; /* by one that was discarded earlier */
    }
    if (error == 0 && file_delete(file) != 0)
        delete_on_last_close(path);
    return error == ERROR_ALREADY_EXISTS ? ERROR_ACCESS_DENIED : error;
}

/* Ends a replacement that was cut short. */
static DWORD recover(const Place *place)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    wchar_t own[VFS_WIDE_PATH_UNITS];
    WIN32_FIND_DATAW entry;
    HANDLE aside = NULL;
    if (place_sibling(place, ASIDE_PREFIX, place->name, path) != 0 || entry_find(path, &entry) != 0)
        return 0;
    const wchar_t *name = entry.cFileName + strlen(ASIDE_PREFIX); /* in its own spelling */
    wmemcpy(own, place->path, place->folder_units);
    wmemcpy(own + place->folder_units, name, wcslen(name) + 1);
    DWORD error = wide_open(path, DELETE, FILE_FLAG_OPEN_REPARSE_POINT, &aside);
    if (error == 0)
        error = entry_find(own, &entry) == 0 ? discard(place, aside) : file_rename(aside, own, 0);
    descriptor_close(&aside);
    return error;
}

DWORD place_inspect(const Disk *disk, Place *place)
{
    WIN32_FIND_DATAW entry;
    DWORD error = place_sibling(place, "", place->name, place->path);
    if (error == 0)
        error = recover(place);
    if (error == 0)
        error = entry_find(place->path, &entry);
    place->is_taken = error == 0;
    place->is_link = error == 0 && entry_is_link(&entry);
    place->flags = error == 0 ? entry.dwFileAttributes : 0;
    if (error != 0)
        return error == ERROR_FILE_NOT_FOUND ? 0 : error;
    wchar_t *name = place->path + place->folder_units;
    if (wcscmp(name, entry.cFileName) == 0)
        return 0;
    /* A host path means that file, which must not lose its long name to a short one. */
    wmemcpy(name, entry.cFileName, wcslen(entry.cFileName) + 1);
    if (disk->root)
        return OUR_ERROR_OTHER_SPELLING;
    return error_unless(
        WideCharToMultiByte(CP_UTF8, 0, name, -1, place->name, sizeof place->name, NULL, NULL));
}

static DWORD replace_in_two_steps(const Place *place, HANDLE file)
{
    wchar_t aside[VFS_WIDE_PATH_UNITS];
    HANDLE old = NULL;
    DWORD error = place_sibling(place, ASIDE_PREFIX, place->name, aside);
    /* On a volume that claims not to need this, readers would not wait for the second step. */
    if (error == 0 &&
        (wcslen(aside + place->folder_units) > MAX_NAME_UNITS || volume_replaces_open_files(file)))
        return ERROR_SHARING_VIOLATION;
    if (error == 0)
        error = place_open(place, DELETE, &old);
    if (error == 0 && (error = file_rename(old, aside, 0)) == 0) {
        error = file_rename(file, place->path, 0);
        (void)(error == 0 ? discard(place, old) : file_rename(old, place->path, 0));
    }
    descriptor_close(&old);
    return error;
}

DWORD place_fill(const Place *place, HANDLE file)
{
    if (!place->is_taken)
        return file_rename(file, place->path, 0);
    if (place->flags & FILE_ATTRIBUTE_READONLY)
        return ERROR_ACCESS_DENIED;
    DWORD error = file_rename(
        file, place->path, FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS);
    if (!error_means_unsupported(error))
        return error;
    error = file_rename(file, place->path, FILE_RENAME_FLAG_REPLACE_IF_EXISTS);
    bool may_be_open = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    return may_be_open ? replace_in_two_steps(place, file) : error;
}

DWORD place_respell(const Place *place, HANDLE file)
{
    wchar_t wanted[VFS_WIDE_PATH_UNITS];
    wchar_t aside[VFS_WIDE_PATH_UNITS];
    WIN32_FIND_DATAW entry;
    DWORD error = place_sibling(place, "", place->name, wanted);
    if (error == 0 && (error = file_rename(file, wanted, 0)) == 0)
        error = entry_find(wanted, &entry);
    if (error != 0 || wcscmp(entry.cFileName, wanted + place->folder_units) == 0)
        return error;
    /* Wine sees nothing to do in such a rename. */
    if ((error = place_sibling(place, ASIDE_PREFIX, place->name, aside)) == 0)
        error = file_rename(file, aside, 0);
    return error ? error : file_rename(file, wanted, 0);
}

static DWORD remove_entry(const Place *place)
{
    bool is_file = !(place->flags & FILE_ATTRIBUTE_DIRECTORY);
    if (place->is_link && !is_file) /* Wine would open, and remove, what it leads to */
        return error_unless(RemoveDirectoryW(place->path));
    HANDLE file = NULL;
    DWORD error = place_open(place, DELETE, &file);
    if (error != 0)
        return error;
    error = file_unlink(file);
    if (error != 0 && error != ERROR_DIR_NOT_EMPTY)
        error = is_file ? discard(place, file) : file_delete(file);
    descriptor_close(&file);
    return error;
}

DWORD place_empty(const Place *place)
{
    if (!(place->flags & FILE_ATTRIBUTE_READONLY))
        return remove_entry(place);
    if (!(place->flags & FILE_ATTRIBUTE_DIRECTORY))
        return ERROR_ACCESS_DENIED;
    /* On a folder the mark is no protection: Explorer and OneDrive set it to give one an icon. */
    if (!SetFileAttributesW(place->path, place->flags & ~(DWORD)FILE_ATTRIBUTE_READONLY))
        return error_unless(false);
    DWORD error = remove_entry(place);
    if (error != 0)
        (void)SetFileAttributesW(place->path, place->flags);
    return error;
}
