/* The host on Windows. */
#include "host.h"

#include "vfs_host_path.h"

#include <fcntl.h>
#include <io.h>

/* So that a file can be replaced, renamed or read while it is being written. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

#define TICKS_PER_SECOND 10000000
#define SECONDS_FROM_1601_TO_1970 11644473600

static bool fail_with_last_error(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_DIRECTORY: return fail(PHYSFS_ERR_NOT_FOUND);
    case ERROR_ACCESS_DENIED: return fail(PHYSFS_ERR_PERMISSION);
    case ERROR_DISK_FULL: return fail(PHYSFS_ERR_NO_SPACE);
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return fail(PHYSFS_ERR_BUSY);
    case ERROR_CRC:
    case ERROR_NOT_READY: return fail(PHYSFS_ERR_IO);
    case ERROR_INVALID_NAME:
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_NO_UNICODE_TRANSLATION: return fail(PHYSFS_ERR_BAD_FILENAME);
    case ERROR_NOT_ENOUGH_MEMORY: return fail(PHYSFS_ERR_OUT_OF_MEMORY);
    case ERROR_DIR_NOT_EMPTY: return fail(PHYSFS_ERR_DIR_NOT_EMPTY);
    case ERROR_WRITE_PROTECT: return fail(PHYSFS_ERR_READ_ONLY);
    default: return fail(PHYSFS_ERR_OS_ERROR);
    }
}

static bool widen(const char *path, wchar_t *out)
{
    return vfs_path_to_windows(path, out) || fail_with_last_error();
}

static HANDLE open_path(const char *path, DWORD access, DWORD creation, DWORD flags)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (!vfs_path_to_windows(path, wide))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, access, SHARE_ALL, NULL, creation, flags, NULL);
}

/* ---- Places ---- */

const char host_separator[] = "\\";
const bool host_has_organisation_folder = true;

static HMODULE own_module(DWORD flags)
{
    static const wchar_t within_library = 0;
    HMODULE library = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, &within_library, &library);
    return library;
}

bool host_own_file(char *out)
{
    HMODULE library = own_module(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
    wchar_t wide[VFS_MAX_PATH_BYTES];
    DWORD units = GetModuleFileNameW(library, wide, VFS_MAX_PATH_BYTES);
    return units > 0 && units < VFS_MAX_PATH_BYTES && vfs_path_from_windows(wide, out);
}

bool host_home_folder(char *out)
{
    wchar_t wide[VFS_MAX_PATH_BYTES];
    DWORD units = GetEnvironmentVariableW(L"USERPROFILE", wide, VFS_MAX_PATH_BYTES);
    if (units > 0 && units < VFS_MAX_PATH_BYTES && vfs_path_from_windows(wide, out))
        return true;
    return succeeded(vfs_user_folder(out));
}

void host_each_disc(PHYSFS_StringCallback visit, void *context)
{
    /* Or Windows would ask the player to fill an empty drive. */
    DWORD old_mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &old_mode);
    for (char root[] = "A:\\"; root[0] <= 'Z'; root[0]++) {
        if (GetDriveTypeA(root) == DRIVE_CDROM &&
            GetVolumeInformationA(root, NULL, 0, NULL, NULL, NULL, NULL, 0))
            visit(context, root);
    }
    SetThreadErrorMode(old_mode, NULL);
}

/* ---- Names ---- */

bool host_real_path(const char *path, char *out)
{
    HANDLE file = open_path(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (file == INVALID_HANDLE_VALUE)
        return fail_with_last_error();
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    DWORD units = GetFinalPathNameByHandleW(file, wide, VFS_WIDE_PATH_UNITS, 0);
    CloseHandle(file);
    /* Some RAM disks and virtual drives cannot tell. */
    if ((units == 0 || units >= VFS_WIDE_PATH_UNITS) && !widen(path, wide))
        return false;
    return vfs_path_from_windows(wide, out) || fail_with_last_error();
}

static PHYSFS_sint64 seconds_of(FILETIME time)
{
    uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
    return (PHYSFS_sint64)(ticks / TICKS_PER_SECOND) - SECONDS_FROM_1601_TO_1970;
}

/* Junctions and the placeholders of cloud drives are reparse points too. */
static bool is_link_entry(const WIN32_FIND_DATAW *entry)
{
    return (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           entry->dwReserved0 == IO_REPARSE_TAG_SYMLINK;
}

static bool is_symbolic_link(const wchar_t *path, DWORD attributes)
{
    if (!(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        return false;
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileW(path, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return false;
    FindClose(listing);
    return is_link_entry(&entry);
}

bool host_stat(const char *path, PHYSFS_Stat *out)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    WIN32_FILE_ATTRIBUTE_DATA facts;
    if (!widen(path, wide))
        return false;
    if (!GetFileAttributesExW(wide, GetFileExInfoStandard, &facts))
        return fail_with_last_error();
    *out = (PHYSFS_Stat){
        .modtime = seconds_of(facts.ftLastWriteTime),
        .createtime = seconds_of(facts.ftCreationTime),
        .accesstime = seconds_of(facts.ftLastAccessTime),
        .filetype = PHYSFS_FILETYPE_REGULAR,
    };
    if (is_symbolic_link(wide, facts.dwFileAttributes))
        out->filetype = PHYSFS_FILETYPE_SYMLINK;
    else if (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        out->filetype = PHYSFS_FILETYPE_DIRECTORY;
    else
        out->filesize = (PHYSFS_sint64)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    return true;
}

bool host_is_read_only(const char *path)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    return !vfs_path_to_windows(path, wide) || (GetFileAttributesW(wide) & FILE_ATTRIBUTE_READONLY);
}

bool host_list(const char *path, NameFunction *visit, void *context)
{
    char pattern[VFS_MAX_PATH_BYTES];
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (!join_path(path, "*", pattern) || !widen(pattern, wide))
        return false;
    WIN32_FIND_DATAW entry;
    HANDLE listing = FindFirstFileW(wide, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND || fail_with_last_error();
    bool is_listed = true;
    for (;;) {
        char name[VFS_MAX_PATH_BYTES];
        bool is_shown = permits_links || !is_link_entry(&entry);
        if (is_shown && vfs_path_from_windows(entry.cFileName, name) && !visit(context, name))
            break;
        if (!FindNextFileW(listing, &entry)) {
            is_listed = GetLastError() == ERROR_NO_MORE_FILES || fail_with_last_error();
            break;
        }
    }
    FindClose(listing);
    return is_listed;
}

bool host_remove(const char *path)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (!widen(path, wide))
        return false;
    if (GetFileAttributesW(wide) & FILE_ATTRIBUTE_DIRECTORY)
        return RemoveDirectoryW(wide) || fail_with_last_error();
    return DeleteFileW(wide) || fail_with_last_error();
}

bool host_make_folder(const char *path)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    return widen(path, wide) && (CreateDirectoryW(wide, NULL) || fail_with_last_error());
}

/* ---- The end of the process ---- */

static bool is_exit_orderly;

static void note_orderly_exit(void)
{
    is_exit_orderly = true;
}

/* A DLL's own atexit is no use, since those handlers run after abort too. */
static void add_exit_handler(const wchar_t *runtime_name, const char *function_name)
{
    typedef int AtExitFunction(void (*handler)(void));
    HMODULE runtime = GetModuleHandleW(runtime_name);
    FARPROC function = runtime ? GetProcAddress(runtime, function_name) : NULL;
    if (function)
        ((AtExitFunction *)(void (*)(void))function)(note_orderly_exit);
}

/* The game may use either C runtime. They will call this library, so it has to stay loaded. */
static void watch_for_exit(void)
{
    static bool is_watching;
    if (is_watching)
        return;
    is_watching = true;
    if (!own_module(GET_MODULE_HANDLE_EX_FLAG_PIN))
        return;
    add_exit_handler(L"msvcrt.dll", "atexit");
    add_exit_handler(L"ucrtbase.dll", "_crt_atexit");
}

static void NTAPI on_loader_event(void *library, DWORD event, void *unused)
{
    (void)library;
    (void)unused;
    if (event == DLL_PROCESS_DETACH && is_exit_orderly)
        commit_at_exit();
}

/* A destructor would be too late. MinGW frees thread-local variables before those run, in a
 * callback of this kind whose section sorts after ours. */
__attribute__((section(".CRT$XLB"), used)) static const PIMAGE_TLS_CALLBACK loader_callback =
    on_loader_event;

/* ---- Open files ---- */

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor); /* NOLINT(performance-no-int-to-ptr) */
}

static int descriptor_of(HANDLE file)
{
    if (file == INVALID_HANDLE_VALUE) {
        fail_with_last_error();
        return -1;
    }
    int descriptor = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0) {
        fail_with_errno();
        CloseHandle(file);
    }
    return descriptor;
}

int host_open_to_read(const char *path)
{
    return descriptor_of(open_path(path, GENERIC_READ, OPEN_EXISTING, 0));
}

int host_open_to_write(const char *path)
{
    return descriptor_of(open_path(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_ALWAYS, 0));
}

int host_open_draft(void)
{
    watch_for_exit();
    wchar_t folder[MAX_PATH + 1];
    wchar_t path[MAX_PATH];
    if (!GetTempPathW(MAX_PATH + 1, folder) || !GetTempFileNameW(folder, L"vfs", 0, path))
        return descriptor_of(INVALID_HANDLE_VALUE);
    DWORD flags = FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE;
    return descriptor_of(
        CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, flags, NULL));
}

int64_t host_read_at(int descriptor, uint64_t offset, void *buffer, size_t size)
{
    int64_t position = _telli64(descriptor);
    int count = -1;
    if (_lseeki64(descriptor, (int64_t)offset, SEEK_SET) >= 0)
        count = _read(descriptor, buffer, (unsigned)size);
    if (count < 0)
        fail_with_errno();
    _lseeki64(descriptor, position, SEEK_SET);
    return count;
}

bool host_sync(int descriptor)
{
    HANDLE file = handle_of(descriptor);
    return GetFileType(file) != FILE_TYPE_DISK || FlushFileBuffers(file) || fail_with_last_error();
}

static FileIdentity identify(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION facts;
    if (!GetFileInformationByHandle(file, &facts))
        return (FileIdentity){0};
    return (FileIdentity){facts.dwVolumeSerialNumber,
                          (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow};
}

FileIdentity host_identify(int descriptor)
{
    return identify(handle_of(descriptor));
}

FileIdentity host_identify_path(const char *path)
{
    HANDLE file = open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return (FileIdentity){0};
    FileIdentity identity = identify(file);
    CloseHandle(file);
    return identity;
}

bool host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}
