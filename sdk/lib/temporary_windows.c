#include "vfs_temporary.h"
#include "vfs_wall_clock.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_TRANSFER_BYTES ((size_t)1 << 25)
#define MAX_ATTEMPTS 100
#define NAME_UNITS 64

int vfs_temporary_open(const char *folder, VfsTemporary *out)
{
    wchar_t path[MAX_PATH + NAME_UNITS];
    /* Neither count includes the NUL. */
    int units = folder ? MultiByteToWideChar(CP_UTF8, 0, folder, -1, path, MAX_PATH) - 1
                       : (int)GetTempPathW(MAX_PATH + 1, path);
    if (units <= 0 || units > MAX_PATH)
        return ENOENT;
    ULARGE_INTEGER room;
    uint64_t free_bytes = GetDiskFreeSpaceExW(path, &room, NULL, NULL) ? room.QuadPart : UINT64_MAX;
    if (path[units - 1] != L'\\')
        path[units++] = L'\\';
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        (void)swprintf(path + units, NAME_UNITS, L"vfs-%lx-%llx-%u", GetCurrentThreadId(),
                       vfs_wall_clock_ns(), attempt);
        int descriptor =
            _wopen(path, _O_RDWR | _O_CREAT | _O_EXCL | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT,
                   _S_IREAD | _S_IWRITE);
        *out = (VfsTemporary){descriptor >= 0, descriptor, free_bytes};
        if (out->is_open || errno != EEXIST)
            break;
    }
    return out->is_open ? 0 : errno;
}

void vfs_temporary_close(VfsTemporary *file)
{
    if (file->is_open)
        _close(file->descriptor);
    file->is_open = false;
}

/* At an offset of its own, since threads share the file. */
static int transfer(const VfsTemporary *file, uint64_t offset, char *bytes, size_t size,
                    bool writes)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    HANDLE handle = (HANDLE)_get_osfhandle(file->descriptor);
    for (size_t done = 0; done < size;) {
        OVERLAPPED position = {0};
        position.Offset = (DWORD)(offset + done);
        position.OffsetHigh = (DWORD)((offset + done) >> 32);
        DWORD count = (DWORD)(size - done < MAX_TRANSFER_BYTES ? size - done : MAX_TRANSFER_BYTES);
        if (!(writes ? WriteFile(handle, bytes + done, count, &count, &position)
                     : ReadFile(handle, bytes + done, count, &count, &position)) ||
            count == 0)
            return GetLastError() == ERROR_DISK_FULL ? ENOSPC : EIO;
        done += count;
    }
    return 0;
}

int vfs_temporary_write(const VfsTemporary *file, uint64_t offset, const void *bytes, size_t size)
{
    return transfer(file, offset, vfs_unconst(bytes), size, true);
}

int vfs_temporary_read(const VfsTemporary *file, uint64_t offset, void *buffer, size_t size)
{
    return transfer(file, offset, buffer, size, false);
}
