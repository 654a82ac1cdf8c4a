/* LZ4. A pak's block is in the raw block format; a file's is a frame. */
#include "legacy.h"
#include "vfs_stream_index.h"

#define LZ4F_STATIC_LINKING_ONLY /* for the names of its errors */
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#define FRAME_MAGIC 0x184D2204U
/* In the byte after the magic number. */
#define DICTIONARY_FLAG 0x01
#define CONTENT_CHECKSUM_FLAG 0x04
/* The byte after that. With this bit, blocks may hold 1 or 4 MiB, and without it 64 or 256 KiB. */
#define BLOCK_SIZE_OFFSET 5
#define LARGE_BLOCKS_BIT 0x20

static const VfsStreamMarker frame_magic = VFS_STREAM_MARKER("\x04\x22\x4D\x18");

_Static_assert(VFS_MAX_BLOCK_BYTES <= LZ4_MAX_INPUT_SIZE, "block sizes are cast to int");

typedef struct Context {
    LZ4F_dctx *frames; /* made at first use */
    bool in_frame;
    bool has_large_buffers;
    bool names_dictionary;
    bool in_legacy_block;
    Legacy legacy;
} Context;

static VfsStatus create(const VfsHost *host, void **out)
{
    Context *context = *out = vfs_allocate(host, sizeof *context);
    if (context)
        *context = (Context){.legacy.host = host};
    return context ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void destroy(const VfsHost *host, void *opaque)
{
    Context *context = opaque;
    LZ4F_freeDecompressionContext(context->frames);
    host->release(host, context->legacy.packed);
    host->release(host, context);
}

static size_t bound(size_t raw_bytes)
{
    return (size_t)LZ4_compressBound((int)raw_bytes);
}

/* Levels mean what they do to the lz4 command: from 3 on, the slow and thorough compressor. */
static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    (void)context;
    int capacity = (int)bound(raw_bytes);
    int made = level < 3 ? LZ4_compress_default(raw, packed, (int)raw_bytes, capacity)
                         : LZ4_compress_HC(raw, packed, (int)raw_bytes, capacity, level);
    *packed_bytes = (size_t)made;
    return made > 0 ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    (void)context;
    int made = LZ4_decompress_safe(packed, raw, (int)packed_bytes, (int)raw_bytes);
    return made == (int)raw_bytes ? VFS_OK : VFS_ERROR_DAMAGED;
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 1,
    .default_level = 6,
    .smallest_level = LZ4HC_CLEVEL_MAX,
    .create = create,
    .destroy = destroy,
    .bound = bound,
    .compress = compress,
    .decompress = decompress,
    .version = LZ4_versionString,
};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    return vfs_skippable_probe(head, head_bytes, FRAME_MAGIC, LEGACY_MAGIC);
}

static bool frame_has_flag(const uint8_t *head, size_t head_bytes, uint8_t flag)
{
    return vfs_stream_has_magic(head, head_bytes, frame_magic) && head_bytes > frame_magic.size &&
           (head[frame_magic.size] & flag);
}

static bool lacks_checksum(const uint8_t *head, size_t head_bytes)
{
    return !vfs_skippable_starts(head, head_bytes) &&
           !frame_has_flag(head, head_bytes, CONTENT_CHECKSUM_FLAG);
}

static VfsStatus begin(void *opaque, const uint8_t *head, size_t head_bytes)
{
    Context *context = opaque;
    context->in_legacy_block = !vfs_stream_has_magic(head, head_bytes, frame_magic) &&
                               !vfs_skippable_starts(head, head_bytes);
    if (context->in_legacy_block)
        return legacy_begin(&context->legacy, head, head_bytes);
    context->names_dictionary = frame_has_flag(head, head_bytes, DICTIONARY_FLAG);
    context->has_large_buffers |=
        head_bytes > BLOCK_SIZE_OFFSET && (head[BLOCK_SIZE_OFFSET] & LARGE_BLOCKS_BIT);
    bool is_ready = context->frames && !context->in_frame;
    context->in_frame = true;
    if (is_ready)
        return VFS_OK;
    /* A new context, since a reset one keeps the size that an unfinished frame declared. */
    LZ4F_freeDecompressionContext(context->frames);
    context->frames = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&context->frames, LZ4F_VERSION))
               ? VFS_ERROR_NO_MEMORY
               : VFS_OK;
}

static VfsStatus step(void *opaque, VfsStreamBuffers *buffers)
{
    Context *context = opaque;
    if (context->in_legacy_block)
        return legacy_step(&context->legacy, buffers);
    size_t consumed = buffers->in_left;
    size_t produced = buffers->out_left;
    size_t result =
        LZ4F_decompress(context->frames, buffers->out, &produced, buffers->in, &consumed, NULL);
    if (result == (size_t)-LZ4F_ERROR_allocation_failed)
        return VFS_ERROR_NO_MEMORY;
    if (result == (size_t)-LZ4F_ERROR_decompressionFailed && context->names_dictionary)
        return VFS_ERROR_UNSUPPORTED;
    if (LZ4F_isError(result))
        return VFS_ERROR_DAMAGED;
    vfs_stream_advance(buffers, consumed, produced);
    buffers->member_ended = result == 0;
    context->in_frame = !buffers->member_ended;
    return VFS_OK;
}

/* One that has met a legacy frame would take the next file's stray bytes for a block. */
static bool is_worth_keeping(const void *opaque)
{
    const Context *context = opaque;
    return !context->has_large_buffers && !context->legacy.packed;
}

static LZ4F_preferences_t preferences(int32_t level)
{
    return (LZ4F_preferences_t){.frameInfo = {.blockSizeID = LZ4F_max4MB,
                                              .blockMode = LZ4F_blockIndependent,
                                              .contentChecksumFlag = LZ4F_contentChecksumEnabled},
                                .compressionLevel = level};
}

static size_t frame_bound(size_t raw_bytes)
{
    LZ4F_preferences_t settings = preferences(0);
    return LZ4F_compressFrameBound(raw_bytes, &settings);
}

static VfsStatus encode(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                        VfsStreamBlock *block)
{
    (void)context;
    LZ4F_preferences_t settings = preferences(level);
    size_t made =
        LZ4F_compressFrame(packed, frame_bound(block->raw_bytes), raw, block->raw_bytes, &settings);
    block->packed_bytes = (uint32_t)made;
    return LZ4F_isError(made) ? VFS_ERROR_NO_MEMORY : VFS_OK;
}

static const VfsStreamCarrier carrier = {
    /* An empty frame that states a size of 0, which liblz4 never does. */
    .opening = VFS_STREAM_MARKER("\x04\x22\x4D\x18\x78\x50\0\0\0\0\0\0\0\0\x08\0\0\0\0"),
    .closing = VFS_STREAM_MARKER(VFS_SKIPPABLE_CLOSING),
    .wrapped_bytes = vfs_skippable_wrapped_bytes,
    .wrap = vfs_skippable_wrap,
    .unwrap = vfs_skippable_unwrap,
};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {0},
};

static const VfsStreamFormat format = {
    .name = "lz4",
    .summary = "LZ4: the quickest to read",
    .file_kind = "lz4",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_STREAM_OPTIONS("1", "128K"),
    .has_checksums = true,
    .carrier = &carrier,
    .probe = probe,
    .lacks_checksum = lacks_checksum,
    .begin = begin,
    .step = step,
    .bound = frame_bound,
    .encode = encode,
    .is_worth_keeping = is_worth_keeping,
};

VFS_STREAM_PLUGIN(lz4, format)
