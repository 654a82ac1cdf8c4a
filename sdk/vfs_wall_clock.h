/* The time of day; intervals take the host's `now_ns`. MinGW's C library has no timespec_get. */
#ifndef VFS_WALL_CLOCK_H
#define VFS_WALL_CLOCK_H

#include <stdint.h>
#include <time.h>

#ifdef _WIN32
#include <windows.h>

/* A file time counts units of 100 ns from 1601. */
static inline uint64_t vfs_file_time_to_ns(int64_t file_time)
{
    return (uint64_t)(file_time - 116444736000000000) * 100;
}

static inline uint64_t vfs_wall_clock_ns(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return vfs_file_time_to_ns((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime);
}
#elif defined(TIME_UTC) /* from C11 on */
static inline uint64_t vfs_wall_clock_ns(void)
{
    struct timespec now = {0, 0};
    (void)timespec_get(&now, TIME_UTC);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
#endif

#endif
