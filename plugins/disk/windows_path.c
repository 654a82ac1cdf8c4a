/* Confines paths to the root, and to their exact spelling.
 *
 * The core has removed "..". Names that Windows gives a meaning, such as "a:stream", "CON" and
 * "a.", are refused here. That leaves links, other cases and 8.3 names, all of which make the open
 * file's own path differ from the one asked for. Only then are the names checked one by one. */
#include "vfs_windows_names.h"
#include "windows_disk.h"

#define MAX_ATTEMPTS 8
#define NT_DELETE_PENDING 0xC0000056 /* STATUS_DELETE_PENDING */

const char *name_rule_broken(const char *name, size_t name_bytes)
{
    char alone[NAME_BYTES];
    bool has_control = false;
    name_bytes = name_bytes < sizeof alone ? name_bytes : sizeof alone - 1;
    for (size_t i = 0; i < name_bytes; i++)
        has_control |= (uint8_t)(alone[i] = name[i]) < ' ';
    alone[name_bytes] = '\0';
    return vfs_problem_on_windows(alone, name_bytes,
                                  strpbrk(alone, VFS_WINDOWS_RESERVED_CHARACTERS), has_control);
}

const char *name_problem(const char *name)
{
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, NULL, 0))
        return "has a name that is not Unicode";
    return name_rule_broken(name, strlen(name)) ? "has a name that Windows forbids" : NULL;
}

static DWORD widen(const Disk *disk, const char *path, wchar_t *out)
{
    if (!disk->root)
        return error_unless(vfs_path_to_windows(path, out));
    for (const char *name = path; *name; name += *name == '/') {
        size_t bytes = strcspn(name, "/");
        if (name_rule_broken(name, bytes) || memchr(name, '\\', bytes))
            return ERROR_INVALID_NAME;
        name += bytes;
    }
    size_t units = wcslen(disk->pin->path);
    wmemcpy(out, disk->pin->path, units);
    out[units++] = L'\\';
    if (!vfs_widen(path, out + units, VFS_WIDE_PATH_UNITS - units))
        return error_unless(false);
    for (wchar_t *slash = out + units; (slash = wcschr(slash, L'/')) != NULL;)
        *slash = L'\\';
    return 0;
}

/* Windows reports a file that awaits its deletion as denied. Only the kernel's status differs. */
static bool was_delete_pending(void)
{
    typedef DWORD WINAPI StatusFunction(void);
    FARPROC found = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlGetLastNtStatus");
    StatusFunction *last_status = (StatusFunction *)(void (*)(void))found;
    return last_status && last_status() == NT_DELETE_PENDING;
}

DWORD wide_open(const wchar_t *path, DWORD access, DWORD flags, HANDLE *out)
{
    *out = CreateFileW(path, access, SHARE_ALL, NULL, OPEN_EXISTING,
                       flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    *out = is_handle(*out) ? *out : NULL;
    DWORD error = error_unless(*out);
    if (error == ERROR_ACCESS_DENIED && was_delete_pending())
        return ERROR_DELETE_PENDING;
    return error;
}

DWORD own_path(HANDLE file, wchar_t *out)
{
    DWORD units = GetFinalPathNameByHandleW(file, out, VFS_WIDE_PATH_UNITS, 0);
    if (units == 0 || units >= VFS_WIDE_PATH_UNITS)
        return units ? ERROR_INSUFFICIENT_BUFFER : error_unless(false);
    out[units - (out[units - 1] == L'\\')] = L'\0';
    return 0;
}

DWORD entry_find(const wchar_t *path, WIN32_FIND_DATAW *out)
{
    HANDLE search = FindFirstFileExW(path, FindExInfoBasic, out, FindExSearchNameMatch, NULL, 0);
    DWORD error = error_unless(is_handle(search));
    if (error == 0)
        FindClose(search);
    return error;
}

/* Files of OneDrive and the like are reparse points too. Wine gives its links no tag. */
bool entry_is_link(const WIN32_FIND_DATAW *entry)
{
    return (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           (entry->dwReserved0 == 0 || IsReparseTagNameSurrogate(entry->dwReserved0));
}

static DWORD check_names(const Disk *disk, wchar_t *path, bool *has_link)
{
    for (wchar_t *name = path + wcslen(disk->pin->path) + 1, *end; *name; name = end + !!*end) {
        WIN32_FIND_DATAW entry;
        end = name + wcscspn(name, L"\\");
        wchar_t separator = *end;
        *end = L'\0';
        DWORD error = entry_find(path, &entry);
        if (error == 0 && wcscmp(entry.cFileName, name) != 0)
            error = ERROR_PATH_NOT_FOUND;
        *end = separator;
        if (error != 0)
            return error;
        *has_link |= entry_is_link(&entry);
    }
    return 0;
}

/* Whether the root followed by `rest` has no link in it, and yet leads to `own`. */
static bool leads_there_without_link(const Disk *disk, const wchar_t *rest, const wchar_t *own)
{
    wchar_t path[VFS_WIDE_PATH_UNITS];
    size_t root_units = wcslen(disk->pin->path);
    if (root_units + wcslen(rest) >= VFS_WIDE_PATH_UNITS)
        return false;
    wmemcpy(path, disk->pin->path, root_units);
    wmemcpy(path + root_units, rest, wcslen(rest) + 1);
    bool has_link = false;
    if (check_names(disk, path, &has_link) != 0 || has_link)
        return false;
    HANDLE file = NULL;
    DWORD error = wide_open(path, 0, 0, &file);
    if (error == 0)
        error = own_path(file, path);
    descriptor_close(&file);
    return error == 0 && wcscmp(path, own) == 0;
}

/* Windows keeps what a Store package writes to AppData in a tree of the same names elsewhere, and
 * shows the two as one. */
static bool is_redirected(const Disk *disk, const wchar_t *own)
{
    const wchar_t *root_name = wcsrchr(disk->pin->path, L'\\');
    for (const wchar_t *at = wcsstr(own, root_name); at; at = wcsstr(at + 1, root_name)) {
        const wchar_t *rest = at + wcslen(root_name);
        if (rest[0] == L'\\' && leads_there_without_link(disk, rest, own))
            return true;
    }
    return false;
}

/* The root may itself have become a link. */
static DWORD check_inside(const Disk *disk, const wchar_t *own)
{
    if (disk->follows_links)
        return 0;
    wchar_t root[VFS_WIDE_PATH_UNITS];
    HANDLE folder = NULL;
    DWORD error = widen(disk, "", root);
    if (error == 0 && (error = wide_open(root, 0, 0, &folder)) == 0)
        error = own_path(folder, root);
    descriptor_close(&folder);
    size_t units = error == 0 ? wcslen(root) : 0;
    if (error == 0 && (wcsncmp(own, root, units) != 0 || (own[units] && own[units] != L'\\')))
        return is_redirected(disk, own) ? 0 : OUR_ERROR_LEADS_OUT;
    return error;
}

DWORD root_check_inside(const Disk *disk, HANDLE file)
{
    wchar_t own[VFS_WIDE_PATH_UNITS];
    if (!disk->root || own_path(file, own) != 0)
        return 0;
    size_t units = wcslen(disk->pin->path);
    bool is_plain = wcsncmp(own, disk->pin->path, units) == 0 && own[units] == L'\\';
    return is_plain ? 0 : check_inside(disk, own);
}

static DWORD check_opened(const Disk *disk, wchar_t *asked, HANDLE file)
{
    wchar_t own[VFS_WIDE_PATH_UNITS];
    DWORD own_error = own_path(file, own);
    if (own_error == 0 && wcscmp(own, asked) == 0)
        return 0;
    bool has_link = false;
    DWORD error = check_names(disk, asked, &has_link);
    if (error != 0 || own_error != 0)
        return error ? error : has_link ? OUR_ERROR_LEADS_OUT : 0;
    return check_inside(disk, own);
}

typedef struct Opening {
    const Disk *disk;
    const char *path;
    DWORD access;
    DWORD flags;
    HANDLE *out;
} Opening;

static DWORD open_checked(const Opening *opening, const char *path)
{
    const Disk *disk = opening->disk;
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    DWORD error = widen(disk, path, wide);
    /* A file that is replaced just after it is opened also seems to be outside. */
    for (int attempt = 1; error == 0; attempt++) {
        error = wide_open(wide, opening->access, opening->flags, opening->out);
        if (error != 0 || !disk->root || !path[0] ||
            (error = check_opened(disk, wide, *opening->out)) == 0)
            break;
        descriptor_close(opening->out);
        error = error == OUR_ERROR_LEADS_OUT && attempt < MAX_ATTEMPTS ? 0 : error;
    }
    return error;
}

static DWORD open_aside(const Opening *opening)
{
    char aside[VFS_MAX_PATH_BYTES];
    const char *name = path_split(opening->path, aside);
    int bytes = snprintf(aside, sizeof aside, "%.*s" ASIDE_PREFIX "%s", (int)(name - opening->path),
                         opening->path, name);
    return bytes < (int)sizeof aside ? open_checked(opening, aside) : ERROR_FILE_NOT_FOUND;
}

/* The file may be between the two steps of its replacement, or have been left there. */
static DWORD open_here_or_aside(void *context)
{
    const Opening *opening = context;
    DWORD error = open_checked(opening, opening->path);
    return error == ERROR_FILE_NOT_FOUND ? open_aside(opening) : error;
}

DWORD path_open(const Disk *disk, const char *path, DWORD access, DWORD flags, HANDLE *out)
{
    Opening opening = {disk, path, access, flags, out};
    *out = NULL;
    DWORD error = open_checked(&opening, path);
    if (error == ERROR_SHARING_VIOLATION) /* a scanner may soon let go, so try for a while */
        return names_locked(disk, open_here_or_aside, &opening);
    if (error != ERROR_FILE_NOT_FOUND || !path[0])
        return error;
    /* No save is between its steps here, but a crash may have left one so on another system. */
    if (disk->pin && disk->pin->replaces_open_files)
        return open_aside(&opening);
    return names_locked(disk, open_here_or_aside, &opening);
}

DWORD path_resolve(const Disk *disk, const char *path, wchar_t *out, Attributes *attributes)
{
    HANDLE file = NULL;
    DWORD error = path_open(disk, path, FILE_READ_ATTRIBUTES, 0, &file);
    if (error == 0 && attributes)
        error = attributes_of(file, attributes);
    if (error == 0 && own_path(file, out) != 0 && (error = widen(disk, path, out)) == 0 &&
        out[wcslen(out) - 1] == L'\\')
        out[wcslen(out) - 1] = L'\0';
    descriptor_close(&file);
    return error;
}

VfsStatus path_examine(const Disk *disk, const char *path, Attributes *out, bool *is_behind_dot)
{
    (void)is_behind_dot;
    HANDLE file = NULL;
    DWORD error = path_open(disk, path, FILE_READ_ATTRIBUTES, 0, &file);
    if (error == 0)
        error = attributes_of(file, out);
    descriptor_close(&file);
    return host_error(disk, error, path);
}

VfsStatus path_anchor(const Disk *disk, const char *path, char *out)
{
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    if (disk->root)
        return snprintf(out, VFS_MAX_PATH_BYTES, "%s", path) < VFS_MAX_PATH_BYTES
                   ? VFS_OK
                   : host_error(disk, ERROR_INSUFFICIENT_BUFFER, path);
    return host_error(
        disk, error_unless(vfs_path_to_windows(path, wide) && vfs_path_from_windows(wide, out)),
        path);
}
