/* Host paths, which are UTF-8 on every platform, for code that has to reach the host itself.
 *
 *   vfs_host_root_bytes(path)          how much of it is a root, such as "/", "C:/" or
 *                                      "//server/share/"; 0 if it is relative
 *   vfs_open_host_stream(path, mode)   fopen for "r", "w" or "a": binary, and not inherited
 *
 * On Windows there are also the conversions that its wide-character calls need. */
#ifndef VFS_HOST_PATH_H
#define VFS_HOST_PATH_H

#include "vfs_types.h"

#include <errno.h>
#include <stdio.h>

#ifndef _WIN32

/* Whether an errno says nothing of the path, only that the drive could not answer just now. */
static inline bool vfs_errno_is_trouble(int error)
{
    bool is_cut_off = error == ENOTCONN || error == ETIMEDOUT || error == ESTALE;
    return error == EIO || error == ENOMEM || is_cut_off;
}

static inline size_t vfs_host_root_bytes(const char *path)
{
    return path[0] == '/';
}

static inline FILE *vfs_open_host_stream(const char *path, char mode)
{
    const char flags[] = {mode, 'b', 'e', '\0'};
    return fopen(path, flags);
}

#else

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <string.h>
#include <wchar.h>
#include <windows.h>

/* Room for any path with "\\?\UNC" in front. */
#define VFS_WIDE_PATH_UNITS (VFS_MAX_PATH_BYTES + 8)

/* "C:file" and "/file" have roots too, since neither can be joined to a folder. */
static inline size_t vfs_host_root_bytes(const char *path)
{
    size_t bytes = strspn(path, "/\\");
    if (bytes == 0 && (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z' && path[1] == ':')
        return 2 + (size_t)(path[2] == '/' || path[2] == '\\');
    if (bytes != 2)
        return bytes > 0;
    bool is_long_share =
        strncmp(path + 2, "?/UNC/", 6) == 0 || strncmp(path + 2, "?\\UNC\\", 6) == 0;
    for (int name_count = is_long_share ? 4 : 2; name_count > 0; name_count--) {
        bytes += strcspn(path + bytes, "/\\");
        bytes += path[bytes] != '\0';
    }
    return bytes;
}

/* These three return false, and set the thread's last error, if the text is not Unicode or does not
 * fit. */
static inline bool vfs_widen(const char *text, wchar_t *out, size_t capacity_units)
{
    return capacity_units > 0 && MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, out,
                                                     (int)capacity_units) > 0;
}

/* Absolute, and in the "\\?\" form that MAX_PATH does not limit. `out` holds VFS_WIDE_PATH_UNITS.
 */
static inline bool vfs_path_to_windows(const char *path, wchar_t *out)
{
    wchar_t typed[VFS_MAX_PATH_BYTES];
    wchar_t *full = out + 8;
    if (!vfs_widen(path[0] ? path : ".", typed, VFS_MAX_PATH_BYTES))
        return false;
    DWORD units = GetFullPathNameW(typed, VFS_MAX_PATH_BYTES, full, NULL);
    if (units >= VFS_MAX_PATH_BYTES)
        SetLastError(ERROR_INSUFFICIENT_BUFFER);
    if (units == 0 || units >= VFS_MAX_PATH_BYTES)
        return false;
    bool is_share = full[0] == L'\\' && full[1] == L'\\';
    bool is_prefixed = is_share && (full[2] == L'?' || full[2] == L'.') && full[3] == L'\\';
    size_t prefix_units = is_prefixed ? 0 : is_share ? 7 : 4;
    size_t dropped_units = is_share && !is_prefixed;
    wmemcpy(out, L"\\\\?\\UNC", prefix_units);
    wmemmove(out + prefix_units, full + dropped_units, units + 1 - dropped_units);
    return true;
}

/* With `/`, and without "\\?\" where the path can do without. `out` holds VFS_MAX_PATH_BYTES. */
static inline bool vfs_path_from_windows(const wchar_t *path, char *out)
{
    bool is_prefixed = wcsncmp(path, L"\\\\?\\", 4) == 0 && path[4] != L'\0';
    bool is_share = is_prefixed && wcsncmp(path + 4, L"UNC\\", 4) == 0;
    path += is_share ? 6 : is_prefixed && path[5] == L':' ? 4 : 0;
    if (!WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, path, -1, out, VFS_MAX_PATH_BYTES, NULL,
                             NULL))
        return false;
    if (is_share)
        out[0] = '/';
    while ((out = strchr(out, '\\')) != NULL)
        *out = '/';
    return true;
}

static inline FILE *vfs_open_host_stream(const char *path, char mode)
{
    const wchar_t flags[] = {(wchar_t)mode, L'b', L'N', L'\0'};
    wchar_t wide[VFS_WIDE_PATH_UNITS];
    errno = ENOENT;
    FILE *file = vfs_path_to_windows(path, wide) ? _wfopen(wide, flags) : NULL;
    DWORD found = !file && errno == EACCES ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    if (found != INVALID_FILE_ATTRIBUTES && (found & FILE_ATTRIBUTE_DIRECTORY))
        errno = EISDIR;
    return file;
}

typedef struct VfsWindowsMessage {
    char text[512];
} VfsWindowsMessage;

/* What strerror is to errno. */
static inline VfsWindowsMessage vfs_windows_message(DWORD error)
{
    VfsWindowsMessage message;
    wchar_t wide[sizeof message.text / 3];
    DWORD units = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                     FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                 NULL, error, 0, wide, sizeof wide / sizeof *wide, NULL);
    while (units > 0 && wcschr(L". \r\n", wide[units - 1]))
        wide[--units] = L'\0';
    if (units == 0 ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, message.text, sizeof message.text, NULL, NULL))
        (void)snprintf(message.text, sizeof message.text, "Windows error %lu", error);
    return message;
}

#endif
#endif
