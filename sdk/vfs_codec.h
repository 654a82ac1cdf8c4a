/* The extension through which a compression plugin serves paks.
 *
 * A pak's header names the device that offers it. Blocks are independent and carry their own sizes
 * and checksums, so a codec needs no framing. */
#ifndef VFS_CODEC_H
#define VFS_CODEC_H

#include "vfs_plugin.h"

#define VFS_CODEC_EXTENSION "codec"
#define VFS_CODEC_VERSION 1

/* No block is larger. None is empty. */
#define VFS_MAX_BLOCK_BYTES ((size_t)4 << 20)

/* Old bytes that a block of a patch resembles: at least one, and at most 16 MiB. */
typedef struct VfsPrefix {
    const void *bytes;
    size_t size;
} VfsPrefix;

/* Any thread may call these, but one context is used by one thread at a time. */
typedef struct VfsCodec {
    uint32_t struct_size; /* sizeof(VfsCodec) */
    int32_t fastest_level;
    int32_t default_level;
    int32_t smallest_level; /* levels run from the fastest up to this one */

    /* Optional as a pair; without them the context is NULL. A failed `create` leaves nothing. */
    VfsStatus (*create)(const VfsHost *host, void **context);
    void (*destroy)(const VfsHost *host, void *context);

    /* The most that `compress` writes for a block of this size. */
    size_t (*bound)(size_t raw_bytes);
    /* `packed` has room for `bound(raw_bytes)`. The result must depend on the block and the level
     * alone, not on what the context did before: paks are reproducible. */
    VfsStatus (*compress)(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes);
    /* Fills exactly `raw_bytes`, or returns VFS_ERROR_DAMAGED. The input may be anything. */
    VfsStatus (*decompress)(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes);
    /* Optional. Like `compress`, but gives up size for quicker decoding. At the default level, the
     * packer uses it on blocks that have size to spare. */
    VfsStatus (*compress_lightly)(void *context, const void *raw, size_t raw_bytes, void *packed,
                                  size_t *packed_bytes);

    /* Optional as a pair. Like `compress` and `decompress`, as if `prefix` came just before the
     * block, so that matches can reach into it. Patches are smaller with them. */
    VfsStatus (*compress_after)(void *context, int32_t level, VfsPrefix prefix, const void *raw,
                                size_t raw_bytes, void *packed, size_t *packed_bytes);
    VfsStatus (*decompress_after)(void *context, VfsPrefix prefix, const void *packed,
                                  size_t packed_bytes, void *raw, size_t raw_bytes);
    /* Optional. Text that changes whenever `compress` may give other bytes, such as its library's
     * version. With it, packing again reuses the blocks of the pak that it replaces. */
    const char *(*version)(void);
    /* The level for a patch when none is given. 0 means `smallest_level`. */
    int32_t patch_level;
} VfsCodec;

/* For a caller: whether the table has this slot, and is long enough to. */
static inline bool vfs_compresses_lightly(const VfsCodec *codec)
{
    return codec->struct_size > offsetof(VfsCodec, compress_lightly) && codec->compress_lightly;
}

static inline bool vfs_takes_prefixes(const VfsCodec *codec)
{
    return codec->struct_size > offsetof(VfsCodec, decompress_after) && codec->compress_after &&
           codec->decompress_after;
}

static inline bool vfs_tells_version(const VfsCodec *codec)
{
    return codec->struct_size > offsetof(VfsCodec, version) && codec->version;
}

static inline int32_t vfs_patch_level(const VfsCodec *codec)
{
    bool has_one = codec->struct_size > offsetof(VfsCodec, patch_level) && codec->patch_level != 0;
    return has_one ? codec->patch_level : codec->smallest_level;
}

/* For a caller: fails if the table lacks a function that it must have. */
static inline VfsStatus vfs_check_codec(const VfsHost *host, const VfsCodec *codec)
{
    if (!codec->bound || !codec->compress || !codec->decompress)
        return vfs_fail(host, VFS_ERROR_PLUGIN,
                        "a codec needs `bound`, `compress` and `decompress`");
    if (!codec->create != !codec->destroy)
        return vfs_fail(host, VFS_ERROR_PLUGIN,
                        "a codec needs both `create` and `destroy`, or neither");
    return VFS_OK;
}

#endif
