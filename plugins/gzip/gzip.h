/* What the files of the plugin "gzip" share. */
#ifndef VFS_GZIP_H
#define VFS_GZIP_H

#include "vfs_stream_index.h"
#include "vfs_stream_method.h"

#define ZLIB_CONST
#include <zlib.h>

/* zlib's window sizes, which also choose what surrounds the data. */
#define ZLIB_RAW (-MAX_WBITS)
#define ZLIB_GZIP (16 + MAX_WBITS)

extern const VfsStreamMethod deflate64_method;
extern const VfsDeflating deflating;

static inline void *zlib_allocate(void *host, uInt count, uInt item_bytes)
{
    return vfs_allocate(host, (size_t)count * item_bytes);
}

static inline void zlib_release(void *host, void *memory)
{
    ((const VfsHost *)host)->release(host, memory);
}

/* A stream, yet to be initialised, that takes its memory from the host. */
static inline z_stream zlib_stream(const VfsHost *host)
{
    return (z_stream){.zalloc = zlib_allocate, .zfree = zlib_release, .opaque = vfs_unconst(host)};
}

#endif
