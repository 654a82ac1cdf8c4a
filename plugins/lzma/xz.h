/* The .xz container, which has blocks and an index of its own. So our files are what `xz -T`
 * writes, and its files seek as ours do. A block's tag is its padding when written, its check when
 * read. */
#ifndef VFS_LZMA_XZ_H
#define VFS_LZMA_XZ_H

#include "vfs_stream_index.h"
#include "vfs_stream_method.h"

#include <lzma.h>

#define XZ_MAGIC "\3757zXZ\0"

extern const VfsStreamIndexing xz_indexing;

VfsStatus xz_status(lzma_ret result);
bool xz_has_magic(const uint8_t *head, size_t head_bytes);
bool xz_can_check(lzma_check check);
/* A level's settings, with a dictionary that just holds the block. A decoder must size its own like
 * this too, never from a file: liblzma's block and raw decoders have no memory limit. */
lzma_options_lzma xz_options(int32_t level, size_t raw_bytes);
VfsStatus xz_encode(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                    VfsStreamBlock *block);
VfsStatus xz_decode(void *context, const VfsStreamBlock *block, const uint8_t *packed,
                    uint8_t *raw);

#endif
