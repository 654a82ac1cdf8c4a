#include "descriptor.h"
#include "vfs_host_path.h"

static HANDLE game_file_handle(intptr_t descriptor)
{
    return (HANDLE)descriptor; /* NOLINT(performance-no-int-to-ptr): it was a HANDLE */
}

static VfsStatus game_file_failure(VfsStatus status)
{
    return fail(status, "%s", vfs_windows_message(GetLastError()).text);
}

VfsStatus game_file_measure(intptr_t descriptor, uint64_t *size)
{
    LARGE_INTEGER bytes;
    if (GetFileType(game_file_handle(descriptor)) != FILE_TYPE_DISK)
        return fail(VFS_ERROR_ARGUMENT, "the descriptor is not that of a file");
    if (!GetFileSizeEx(game_file_handle(descriptor), &bytes))
        return game_file_failure(VFS_ERROR_IO);
    *size = (uint64_t)bytes.QuadPart;
    return VFS_OK;
}

/* A handle from DuplicateHandle would share the game's cursor, which each read moves. */
VfsStatus game_file_copy(intptr_t descriptor, intptr_t *out)
{
    HANDLE copy = ReOpenFile(game_file_handle(descriptor), GENERIC_READ,
                             FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, 0);
    if (copy == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION)
        return fail(VFS_ERROR_BUSY, "the file was opened without FILE_SHARE_READ");
    if (copy == INVALID_HANDLE_VALUE)
        return game_file_failure(VFS_ERROR_IO);
    *out = (intptr_t)copy;
    return VFS_OK;
}

VfsStatus game_file_read(intptr_t descriptor, uint64_t offset, void *buffer, size_t size,
                         size_t *got)
{
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    if (!ReadFile(game_file_handle(descriptor), buffer, (DWORD)size, &count, &place) &&
        GetLastError() != ERROR_HANDLE_EOF)
        return game_file_failure(VFS_ERROR_IO);
    *got = count;
    return VFS_OK;
}

void game_file_close(intptr_t descriptor)
{
    CloseHandle(game_file_handle(descriptor));
}
