/* bzip2. A block of a pak or of a file is one whole stream. */
#include "vfs_stream_index.h"
#include "vfs_stream_method.h"

#include <bzlib.h>
#include <limits.h>

/* The format has no place for other data, but an empty stream is valid and has a level digit. So
 * the index travels three bits a stream, in the digits 1 to 8; the markers use 9 as well. */
#define EMPTY_STREAM(digit) "BZh" digit "\x17\x72\x45\x38\x50\x90\0\0\0\0"
#define EMPTY_STREAM_BYTES (sizeof EMPTY_STREAM("1") - 1)
#define DIGIT_OFFSET 3
#define BITS_PER_STREAM 3

static VfsStatus create(const VfsHost *host, void **out)
{
    *out = vfs_allocate_zeroed(host, 1, sizeof(bz_stream));
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

/* Ending a stream that was never begun only returns an error. */
static void destroy(const VfsHost *host, void *stream)
{
    BZ2_bzDecompressEnd(stream);
    host->release(host, stream);
}

static VfsStatus status_of(int result)
{
    return result >= BZ_OK          ? VFS_OK
           : result == BZ_MEM_ERROR ? VFS_ERROR_NO_MEMORY
                                    : VFS_ERROR_DAMAGED;
}

/* The manual's promise: one percent more, and 600 bytes. */
static size_t bound(size_t raw_bytes)
{
    return raw_bytes + raw_bytes / 100 + 601;
}

static VfsStatus compress(void *context, int32_t level, const void *raw, size_t raw_bytes,
                          void *packed, size_t *packed_bytes)
{
    (void)context;
    unsigned made = (unsigned)bound(raw_bytes);
    int result =
        BZ2_bzBuffToBuffCompress(packed, &made, vfs_unconst(raw), (unsigned)raw_bytes, level, 0, 0);
    *packed_bytes = made;
    return status_of(result);
}

static VfsStatus decompress(void *context, const void *packed, size_t packed_bytes, void *raw,
                            size_t raw_bytes)
{
    (void)context;
    unsigned made = (unsigned)raw_bytes;
    int result =
        BZ2_bzBuffToBuffDecompress(raw, &made, vfs_unconst(packed), (unsigned)packed_bytes, 0, 0);
    return result == BZ_OK && made != raw_bytes ? VFS_ERROR_DAMAGED : status_of(result);
}

static const VfsCodec codec = {
    .struct_size = sizeof(VfsCodec),
    .fastest_level = 1,
    .default_level = 9,
    .smallest_level = 9,
    .create = create,
    .destroy = destroy,
    .bound = bound,
    .compress = compress,
    .decompress = decompress,
    .version = BZ2_bzlibVersion,
};

static VfsMatch probe(VfsHandle *container, const uint8_t *head, size_t head_bytes)
{
    (void)container;
    bool has_magic = head_bytes > DIGIT_OFFSET && memcmp(head, "BZh", 3) == 0 &&
                     head[DIGIT_OFFSET] >= '1' && head[DIGIT_OFFSET] <= '9';
    if (!has_magic)
        return VFS_MATCH_NONE;
    /* So far it may be the first name in a tar. A block or the stream's end has to follow. */
    VfsReader rest = vfs_reader(head + DIGIT_OFFSET + 1, head_bytes - DIGIT_OFFSET - 1);
    const uint8_t *next = vfs_take_bytes(&rest, 6);
    return next && (memcmp(next, "1AY&SY", 6) == 0 || memcmp(next, "\x17rE8P\x90", 6) == 0)
               ? VFS_MATCH_CERTAIN
               : VFS_MATCH_GUESS;
}

static VfsStatus begin(void *stream, const uint8_t *head, size_t head_bytes)
{
    if (!vfs_stream_has_magic(head, head_bytes, (VfsStreamMarker)VFS_STREAM_MARKER("BZh")))
        return VFS_ERROR_FORMAT;
    BZ2_bzDecompressEnd(stream);
    return status_of(BZ2_bzDecompressInit(stream, 0, 0));
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    bz_stream *stream = context;
    unsigned in_bytes = stream->avail_in = (unsigned)vfs_part_size(buffers->in_left, 0, UINT_MAX);
    unsigned out_bytes = stream->avail_out =
        (unsigned)vfs_part_size(buffers->out_left, 0, UINT_MAX);
    stream->next_in = vfs_unconst(buffers->in);
    stream->next_out = (char *)buffers->out;
    int result = BZ2_bzDecompress(stream);
    vfs_stream_advance(buffers, in_bytes - stream->avail_in, out_bytes - stream->avail_out);
    buffers->member_ended = result == BZ_STREAM_END;
    return status_of(result);
}

static size_t wrapped_bytes(size_t payload_bytes)
{
    return (payload_bytes * 8 + BITS_PER_STREAM - 1) / BITS_PER_STREAM * EMPTY_STREAM_BYTES;
}

static void wrap(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped)
{
    for (size_t bit = 0; bit < payload_bytes * 8; bit++) {
        uint8_t *stream = wrapped + bit / BITS_PER_STREAM * EMPTY_STREAM_BYTES;
        if (bit % BITS_PER_STREAM == 0)
            memcpy(stream, EMPTY_STREAM("1"), EMPTY_STREAM_BYTES);
        stream[DIGIT_OFFSET] +=
            (uint8_t)((payload[bit / 8] >> bit % 8 & 1) << bit % BITS_PER_STREAM);
    }
}

static void unwrap(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload)
{
    memset(payload, 0, payload_bytes);
    for (size_t bit = 0; bit < payload_bytes * 8; bit++) {
        unsigned digit = wrapped[bit / BITS_PER_STREAM * EMPTY_STREAM_BYTES + DIGIT_OFFSET];
        payload[bit / 8] |= (uint8_t)(((digit - '1') >> bit % BITS_PER_STREAM & 1) << bit % 8);
    }
}

static const VfsStreamCarrier carrier = {
    .opening = VFS_STREAM_MARKER(EMPTY_STREAM("7") EMPTY_STREAM("9") EMPTY_STREAM("3")),
    .closing = VFS_STREAM_MARKER(EMPTY_STREAM("3") EMPTY_STREAM("9") EMPTY_STREAM("7")),
    .wrapped_bytes = wrapped_bytes,
    .wrap = wrap,
    .unwrap = unwrap,
};

static const VfsStreamFormat format;

static const VfsStreamMethod method = {
    .table = VFS_STREAM_METHOD_TABLE,
    .format = &format,
    .joins_members = true,
};

static const VfsExtensionOffer extensions[] = {
    {VFS_CODEC_EXTENSION, VFS_CODEC_VERSION, &codec},
    {VFS_METHOD_BZIP2, VFS_METHOD_VERSION, &method},
    {VFS_ZIP_METHOD(12), VFS_METHOD_VERSION, &method},
    {0},
};

static const VfsStreamFormat format = {
    .name = "bzip2",
    .summary = "bzip2 (.bz2)",
    .file_kind = "bzip2",
    .codec = &codec,
    .extensions = extensions,
    .options = VFS_STREAM_OPTIONS("9", "768K"),
    .has_checksums = true,
    .carrier = &carrier,
    .probe = probe,
    .begin = begin,
    .step = step,
};

VFS_STREAM_PLUGIN(bzip2, format)
