/* Makes one of zip's methods (vfs_method.h) of a VfsStreamFormat. Offer the VfsStreamMethod as the
 * extension's table. Of the format it needs only `file_kind`, `codec`, `begin` and `step`. */
#ifndef VFS_STREAM_METHOD_H
#define VFS_STREAM_METHOD_H

#include "vfs_method.h"
#include "vfs_stream.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VfsStreamMethod {
    VfsMethod table; /* VFS_STREAM_METHOD_TABLE */
    const VfsStreamFormat *format;
    bool joins_members; /* if not, an entry is one member */
    /* Optional, in place of the format's `begin`. It may take a header off `head`. */
    VfsStatus (*begin)(void *context, VfsReader *head, uint64_t raw_bytes);
    /* Optional. What it fails on is decoded again in order, which finds out why. */
    VfsStatus (*decode_quickly)(void *context, const void *packed, size_t packed_bytes, void *raw,
                                size_t raw_bytes);
} VfsStreamMethod;

#define VFS_STREAM_METHOD_TABLE                                                                    \
    {                                                                                              \
        sizeof(VfsMethod), vfs_stream_method_create, vfs_stream_method_destroy,                    \
            vfs_stream_method_decode, vfs_stream_method_open, vfs_stream_method_read,              \
            vfs_stream_method_close                                                                \
    }

/* The slots of that table. */
VfsStatus vfs_stream_method_create(const VfsMethod *method, const VfsHost *host,
                                   VfsMethodContext **out);
void vfs_stream_method_destroy(VfsMethodContext *context);
VfsStatus vfs_stream_method_decode(VfsMethodContext *context, const void *packed,
                                   size_t packed_bytes, void *raw, size_t raw_bytes);
VfsStatus vfs_stream_method_open(const VfsMethod *method, const VfsHost *host,
                                 const VfsMethodInput *input, VfsMethodReader **out);
VfsStatus vfs_stream_method_read(VfsMethodReader *reader, uint64_t offset, void *buffer,
                                 size_t size, size_t *got);
void vfs_stream_method_close(VfsMethodReader *reader);

#ifdef __cplusplus
}
#endif

#endif
