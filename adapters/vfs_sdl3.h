/* A file as an SDL_IOStream, for SDL 3 and the libraries that load through it. */
#ifndef VFS_SDL3_H
#define VFS_SDL3_H

#include "vfs.h"

#include <SDL3/SDL.h>

static inline bool vfs_sdl3_succeeds(VfsStatus status)
{
    if (status != VFS_OK)
        SDL_SetError("%s", vfs_last_error());
    return status == VFS_OK;
}

static inline Sint64 SDLCALL vfs_sdl3_size(void *file)
{
    uint64_t size = 0;
    if (!vfs_sdl3_succeeds(vfs_size((VfsFile *)file, &size)))
        return -1;
    return (Sint64)size;
}

static inline Sint64 SDLCALL vfs_sdl3_seek(void *file, Sint64 offset, SDL_IOWhence whence)
{
    int origin = SEEK_SET;
    if (whence == SDL_IO_SEEK_CUR)
        origin = SEEK_CUR;
    else if (whence == SDL_IO_SEEK_END)
        origin = SEEK_END;
    if (!vfs_sdl3_succeeds(vfs_seek((VfsFile *)file, offset, origin)))
        return -1;
    return (Sint64)vfs_tell((VfsFile *)file);
}

static inline size_t SDLCALL vfs_sdl3_read(void *file, void *buffer, size_t size,
                                           SDL_IOStatus *status)
{
    size_t got = 0;
    if (!vfs_sdl3_succeeds(vfs_read((VfsFile *)file, buffer, size, &got))) {
        *status = SDL_IO_STATUS_ERROR;
        return 0;
    }
    if (got < size)
        *status = SDL_IO_STATUS_EOF;
    return got;
}

static inline size_t SDLCALL vfs_sdl3_write(void *file, const void *buffer, size_t size,
                                            SDL_IOStatus *status)
{
    if (vfs_sdl3_succeeds(vfs_write((VfsFile *)file, buffer, size)))
        return size;
    *status = SDL_IO_STATUS_ERROR;
    return 0;
}

static inline bool SDLCALL vfs_sdl3_close(void *file)
{
    return vfs_sdl3_succeeds(vfs_close((VfsFile *)file));
}

/* As vfs_open. NULL after a failure, which SDL_GetError describes. SDL_CloseIO commits a written
 * file, so check its result, and call it before vfs_destroy. SDL_FlushIO commits nothing, or a
 * library that flushes as it goes could leave half a save. */
static inline SDL_IOStream *vfs_open_iostream(Vfs *vfs, const char *devices, const char *path,
                                              unsigned mode)
{
    VfsFile *file = NULL;
    if (!vfs_sdl3_succeeds(vfs_open(vfs, devices, path, mode, &file)))
        return NULL;
    SDL_IOStreamInterface calls;
    SDL_INIT_INTERFACE(&calls);
    calls.size = vfs_sdl3_size;
    calls.seek = vfs_sdl3_seek;
    calls.read = vfs_sdl3_read;
    calls.write = vfs_sdl3_write;
    calls.close = vfs_sdl3_close;
    SDL_IOStream *stream = SDL_OpenIO(&calls, file);
    if (!stream)
        vfs_discard(file);
    return stream;
}

#endif
