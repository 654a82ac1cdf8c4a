// A program of its own, since the suite does not link to SDL. ./dev test-sdl3 runs it.
#include <vfs_sdl3.h>

#include <cstdlib>

#define CHECK(condition) check(condition, __LINE__)

static void check(bool holds, int line)
{
    if (holds)
        return;
    SDL_Log("sdl3.cpp:%d failed: %s", line, SDL_GetError());
    exit(EXIT_FAILURE);
}

static void try_writing(Vfs *vfs)
{
    SDL_IOStream *stream = vfs_open_iostream(vfs, "memory", "save", VFS_WRITE);
    CHECK(SDL_WriteIO(stream, "abcde", 5) == 5);
    CHECK(SDL_FlushIO(stream));
    CHECK(!vfs_open_iostream(vfs, "memory", "save", VFS_READ));
    CHECK(SDL_CloseIO(stream));
}

static void try_reading(Vfs *vfs)
{
    char bytes[8];
    SDL_IOStream *stream = vfs_open_iostream(vfs, "memory", "save", VFS_READ);
    CHECK(SDL_GetIOSize(stream) == 5);
    CHECK(SDL_ReadIO(stream, bytes, 2) == 2 && SDL_GetIOStatus(stream) == SDL_IO_STATUS_READY);
    CHECK(SDL_SeekIO(stream, 1, SDL_IO_SEEK_CUR) == 3);
    CHECK(SDL_SeekIO(stream, -9, SDL_IO_SEEK_CUR) == -1 && SDL_TellIO(stream) == 3);
    CHECK(SDL_SeekIO(stream, -3, SDL_IO_SEEK_END) == 2);
    CHECK(SDL_ReadIO(stream, bytes, sizeof bytes) == 3 && SDL_memcmp(bytes, "cde", 3) == 0);
    CHECK(SDL_ReadIO(stream, bytes, 1) == 0 && SDL_GetIOStatus(stream) == SDL_IO_STATUS_EOF);
    CHECK(SDL_WriteIO(stream, "x", 1) == 0 && SDL_GetIOStatus(stream) == SDL_IO_STATUS_ERROR);
    CHECK(SDL_CloseIO(stream));
}

static void try_failures(Vfs *vfs)
{
    CHECK(!vfs_open_iostream(vfs, "memory", "100%s", VFS_READ));
    CHECK(SDL_strstr(SDL_GetError(), "100%s: not found"));
    CHECK(vfs_set_option(vfs, "fault", "space", "1") == VFS_OK);
    SDL_IOStream *stream = vfs_open_iostream(vfs, "fault:memory", "save", VFS_WRITE);
    CHECK(stream);
    char byte = 0;
    CHECK(SDL_ReadIO(stream, &byte, 1) == 0 && SDL_GetIOStatus(stream) == SDL_IO_STATUS_ERROR);
    SDL_WriteIO(stream, "lost", 4);
    CHECK(!SDL_CloseIO(stream));
    void *kept = SDL_LoadFile_IO(vfs_open_iostream(vfs, "memory", "save", VFS_READ), nullptr, true);
    CHECK(kept && SDL_memcmp(kept, "abcde", 6) == 0);
    SDL_free(kept);
}

int main()
{
    Vfs *vfs = nullptr;
    CHECK(vfs_create(nullptr, &vfs) == VFS_OK);
    try_writing(vfs);
    try_reading(vfs);
    try_failures(vfs);
    vfs_destroy(vfs);
    return EXIT_SUCCESS;
}
