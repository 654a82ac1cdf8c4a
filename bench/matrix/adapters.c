/* FILE and SDL_RWops as Readers, on a host file and through our adapters. */
#include "matrix.h"
#include "vfs_sdl.h"
#include "vfs_stdio.h"

#include <stdlib.h>

/* The adapters' Readers mount nothing, so a NULL `folder` means libvfs. */
static FILE *stdio_open_for(void *folder, const GameFile *file, bool writes)
{
    FILE *stream = folder ? fopen(host_path(folder, file->path), writes ? "w" : "r")
                          : vfs_open_stdio(shared_vfs(), NULL, file->path,
                                           writes ? VFS_WRITE | VFS_NO_SYNC : VFS_READ);
    if (!stream)
        die("stdio cannot open %s", file->path);
    return stream;
}

static void *stdio_open(void *mounted, const GameFile *file)
{
    return stdio_open_for(mounted, file, false);
}

static void stdio_close(void *opened)
{
    if (fclose(opened) != 0)
        die("stdio cannot close");
}

static void stdio_read_next(void *opened, void *buffer, size_t size)
{
    if (fread(buffer, 1, size, opened) != size)
        die("stdio cannot read");
}

static void stdio_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    if (fseeko(opened, (off_t)offset, SEEK_SET) != 0)
        die("stdio cannot seek");
    stdio_read_next(opened, buffer, size);
}

static void stdio_write(void *mounted, const GameFile *file, const void *data)
{
    FILE *stream = stdio_open_for(mounted, file, true);
    if (fwrite(data, 1, file->size, stream) != file->size)
        die("stdio cannot write %s", file->path);
    stdio_close(stream);
}

static SDL_RWops *sdl_open_for(void *folder, const GameFile *file, bool writes)
{
    SDL_RWops *stream = folder ? SDL_RWFromFile(host_path(folder, file->path), writes ? "w" : "r")
                               : vfs_open_rwops(shared_vfs(), NULL, file->path,
                                                writes ? VFS_WRITE | VFS_NO_SYNC : VFS_READ);
    if (!stream)
        die("SDL: %s", SDL_GetError());
    return stream;
}

static void *sdl_open(void *mounted, const GameFile *file)
{
    return sdl_open_for(mounted, file, false);
}

static void sdl_close(void *opened)
{
    if (SDL_RWclose(opened) != 0)
        die("SDL: %s", SDL_GetError());
}

static void sdl_read_next(void *opened, void *buffer, size_t size)
{
    if (SDL_RWread(opened, buffer, 1, size) != size)
        die("SDL cannot read");
}

static void sdl_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    if (SDL_RWseek(opened, (Sint64)offset, RW_SEEK_SET) < 0)
        die("SDL cannot seek");
    sdl_read_next(opened, buffer, size);
}

static void sdl_write(void *mounted, const GameFile *file, const void *data)
{
    SDL_RWops *stream = sdl_open_for(mounted, file, true);
    if (SDL_RWwrite(stream, data, 1, file->size) != file->size)
        die("SDL cannot write %s", file->path);
    sdl_close(stream);
}

#define CALLS_OF(library)                                                                          \
    .write = library##_write, .open = library##_open, .close = library##_close,                    \
    .read_at = library##_read_at, .read_next = library##_read_next

const Reader stdio_reader = {"stdio", folder_mount, free, CALLS_OF(stdio)};
const Reader stdio_adapter_reader = {"vfs_stdio.h", stack_mount, stack_unmount, CALLS_OF(stdio)};
const Reader sdl_reader = {"SDL_RWFromFile", folder_mount, free, CALLS_OF(sdl)};
const Reader sdl_adapter_reader = {"vfs_sdl.h", stack_mount, stack_unmount, CALLS_OF(sdl)};
