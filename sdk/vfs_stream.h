/* Makes a filter of a compression library. Describe the format in a VfsStreamFormat, and end the
 * file with VFS_STREAM_PLUGIN.
 *
 * A file is a row of members, which a format may call frames or streams. The filter reads at any
 * offset, and goes back by restarting at a member. If members can be joined, it writes one for each
 * block, on several threads, and vfs_stream_index.h can add an index. If not, it writes one. */
#ifndef VFS_STREAM_H
#define VFS_STREAM_H

#include "vfs_codec.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A decoder is shown this much of a member before it begins, or all that is left of the file. */
#define VFS_STREAM_HEAD_BYTES 64
/* A decoder's dictionary should take at most 2 to this power; `xz -9` needs 65 MiB and
 * `zstd --long` 128. */
#define VFS_STREAM_MAX_WINDOW_LOG 28

/* One call of a library. Move both sides on by what it used. */
typedef struct VfsStreamBuffers {
    const uint8_t *in;
    size_t in_left;
    uint8_t *out;
    size_t out_left;
    bool member_ended; /* set this once the member's last byte is in `out` */
} VfsStreamBuffers;

typedef struct VfsStreamBlock {
    uint64_t packed_offset;
    uint64_t raw_offset;
    uint32_t packed_bytes;
    uint32_t raw_bytes;
    uint32_t tag; /* for the index to use as it likes */
} VfsStreamBlock;

/* For a decoder whose state is small enough to copy, so that it can restart within a member. */
typedef struct VfsStreamCopying {
    VfsStatus (*save)(const VfsHost *host, void *context, void **copy);
    VfsStatus (*restore)(void *context, void *copy);
    void (*discard)(const VfsHost *host, void *copy);
} VfsStreamCopying;

/* Every `context` comes from the codec's `create`, and is used by one thread at a time. A function
 * here fails with a bare status, to which the filter adds the message: VFS_ERROR_DAMAGED,
 * VFS_ERROR_NO_MEMORY, VFS_ERROR_LIMIT for a dictionary that is too large, or
 * VFS_ERROR_UNSUPPORTED. */
typedef struct VfsStreamFormat {
    const char *name; /* of the device */
    const char *summary;
    const char *file_kind; /* for "it is not ... data" */
    const VfsCodec *codec;
    const VfsExtensionOffer *extensions; /* optional; offer the codec here, and paks can use it */
    const VfsOption *options;            /* VFS_STREAM_OPTIONS or VFS_ONE_MEMBER_OPTIONS */

    /* Starts decoding a member, at any time. VFS_ERROR_FORMAT if `head` shows that none starts
     * here. */
    VfsStatus (*begin)(void *context, const uint8_t *head, size_t head_bytes);
    /* Decodes what it can, and stops at the member's end. To need more input is no failure. */
    VfsStatus (*step)(void *context, VfsStreamBuffers *buffers);

    /* ---- The rest is optional ---- */

    /* As the device's slot. Without it, no mount finds the filter by content. */
    VfsMatch (*probe)(VfsHandle *container, const uint8_t *head, size_t head_bytes);
    bool allows_padding; /* zeroes may lie between members, as they may after the last */
    const VfsStreamCopying *copying;

    /* Set this if `step` checks each member against a checksum of its content. The layer below may
     * then leave its own checks until the end. */
    bool has_checksums;
    /* Where that is each writer's choice: whether the member that starts here has none. */
    bool (*lacks_checksum)(const uint8_t *head, size_t head_bytes);

    /* A block is written with the codec's `compress`, which must then take an empty block too. Give
     * this pair if a member is more than that. `encode` reads `block->raw_bytes`, which may be 0,
     * and sets `packed_bytes`. */
    size_t (*bound)(size_t raw_bytes);
    VfsStatus (*encode)(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                        VfsStreamBlock *block);

    /* Give this pair instead if members cannot be joined. A file is then one member, written in
     * order. `begin_encoding` is called once on a new context. After the last input, `encode_step`
     * is called with `is_last` until it sets `member_ended`. */
    VfsStatus (*begin_encoding)(void *context, int32_t level);
    VfsStatus (*encode_step)(void *context, VfsStreamBuffers *buffers, bool is_last);

    /* Either of these gives files an index. See vfs_stream_index.h. */
    const struct VfsStreamCarrier *carrier;
    const struct VfsStreamIndexing *indexing;
    /* Decodes a block of the index, where that is no member or there is a quicker way than `step`.
     */
    VfsStatus (*decode)(void *context, const VfsStreamBlock *block, const uint8_t *packed,
                        uint8_t *raw);

    /* Give this if a context is costly to make. A few that it accepts, which should be those that
     * hold little memory, outlast their files and then serve others, to read or to write. */
    bool (*is_worth_keeping)(const void *context);
} VfsStreamFormat;

/* The filter's options, given their defaults as text. The second is for a format with
 * `encode_step`. */
#define VFS_STREAM_OPTIONS(level, block_size)                                                      \
    ((const VfsOption[]){                                                                          \
        VFS_STREAM_COMMON_OPTIONS(level),                                                          \
        {"block_size", VFS_OPTION_RANGE, block_size, "4K..4M: what a seek in our files decodes"},  \
        {0},                                                                                       \
    })
#define VFS_ONE_MEMBER_OPTIONS(level) ((const VfsOption[]){VFS_STREAM_COMMON_OPTIONS(level), {0}})
/* clang-format off */
#define VFS_STREAM_COMMON_OPTIONS(level)                                                           \
    {"level", VFS_OPTION_SIZE, level, "how hard to compress files that are written"},              \
    {"check_limit", VFS_OPTION_SIZE, NULL, "a larger frame is read before it is checked"},         \
    {"trailing_bytes", VFS_OPTION_CHOICE, "refuse", "refuse|ignore: other data at the end"}
/* clang-format on */

/* Adds the filter. It takes `plugin->context` for `format`, so a plugin has one such filter. */
VfsStatus vfs_stream_add_device(VfsPlugin *plugin, const VfsStreamFormat *format);

/* Ends a plugin whose one device is this VfsStreamFormat. */
#define VFS_STREAM_PLUGIN(name, format)                                                            \
    static VfsStatus vfs_stream_start(VfsPlugin *plugin)                                           \
    {                                                                                              \
        return vfs_stream_add_device(plugin, &(format));                                           \
    }                                                                                              \
    VFS_PLUGIN(name, vfs_stream_start)

/* Some fixed bytes, which may hold NULs. */
typedef struct VfsStreamMarker {
    const char *bytes;
    size_t size;
} VfsStreamMarker;

#define VFS_STREAM_MARKER(literal)                                                                 \
    {                                                                                              \
        (literal), sizeof(literal) - 1                                                             \
    }

/* Whether `head` starts with this magic number, or is a part of it that was cut short. */
static inline bool vfs_stream_has_magic(const uint8_t *head, size_t head_bytes,
                                        VfsStreamMarker magic)
{
    return memcmp(head, magic.bytes, vfs_part_size(head_bytes, 0, magic.size)) == 0;
}

/* Moves `buffers` on by what a library used of each side. */
static inline void vfs_stream_advance(VfsStreamBuffers *buffers, size_t consumed, size_t produced)
{
    buffers->in += consumed;
    buffers->in_left -= consumed;
    buffers->out += produced;
    buffers->out_left -= produced;
}

#ifdef __cplusplus
}
#endif

#endif
