/* A compression format as a filter. A plugin describes its format here and gets the device.
 *
 * All five formats are a row of members (frames, streams), each checked at its end. We write
 * independent blocks and an index of them, so our files seek and decode in parallel. A file with no
 * index that we can use is decoded in order. docs/compression.md has the layouts.
 *
 * An entry of a zip is such a file too, of a stated size and with no index. */
#ifndef VFS_STREAM_H
#define VFS_STREAM_H

#include "vfs_bytes.h"
#include "vfs_codec.h"
#include "vfs_method.h"

/* A decoder is shown this much of a member before it begins, or all that is left of the file. */
#define STREAM_HEAD_BYTES 64
/* The most that decoding in order looks ahead: a seal, a footer and a closing fit. */
#define STREAM_LOOK_BYTES 1024
/* A foreign file with larger blocks is decoded in order, to bound memory. */
#define STREAM_MAX_BLOCK_BYTES ((size_t)8 << 20)
/* What a decoder's dictionary may take; `xz -9` needs 65 MiB and `zstd --long` 128. */
#define STREAM_MAX_WINDOW_LOG 28
/* In every format, a member's checksum lies within this many bytes of its end. */
#define STREAM_ENDING_BYTES 8
#define STREAM_ALL UINT64_MAX

typedef struct StreamBuffers {
    const uint8_t *in;
    size_t in_left;
    uint8_t *out;
    size_t out_left;
    bool member_ended;
} StreamBuffers;

/* What has been seen of the blocks of a file of ours, to hold against its seal and its footer. */
typedef struct StreamTally {
    uint32_t sizes_checksum;
    uint32_t marks_checksum;
    bool awaits_closing;
} StreamTally;

typedef struct StreamBlock {
    uint64_t packed_offset;
    uint64_t raw_offset;
    uint32_t packed_bytes;
    uint32_t raw_bytes;
    union {
        uint32_t tag;      /* its mark in our index, or else the format's own */
        StreamTally tally; /* at a member to restart at */
    };
} StreamBlock;

typedef struct StreamFile StreamFile;

/* What a format puts around the blocks, and how it finds them again. */
typedef struct StreamIndexing {
    bool frames_single_block; /* if not, a file of one small block is written as just that */
    /* For an index that holds only sizes: no two blocks then hold the same number of bytes, so that
     * none can stand in another's place. */
    bool needs_unequal_blocks;
    VfsStatus (*write_head)(StreamFile *file);
    VfsStatus (*write_tail)(StreamFile *file);
    /* Adds the blocks and sets the size, or does neither if the file is to be decoded in order.
     * Sets `has_lost_index` if there should have been one. */
    VfsStatus (*read)(StreamFile *file, const uint8_t *head, size_t head_bytes);
} StreamIndexing;

typedef struct StreamMarker {
    const char *bytes;
    size_t size;
} StreamMarker;

#define STREAM_MARKER(literal)                                                                     \
    {                                                                                              \
        (literal), sizeof(literal) - 1                                                             \
    }

/* For `marked_indexing`: members that decode to nothing, in which the index travels. */
typedef struct StreamCarrier {
    StreamMarker opening; /* promises a closing, so that a cut between two members shows */
    StreamMarker closing;
    size_t (*wrapped_bytes)(size_t payload_bytes);
    void (*wrap)(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped);
    void (*unwrap)(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload);
} StreamCarrier;

/* For a decoder whose state is small enough to copy, so that it can restart within a member. */
typedef struct StreamCopying {
    VfsStatus (*save)(const VfsHost *host, void *context, void **copy);
    VfsStatus (*restore)(void *context, void *copy);
    void (*discard)(const VfsHost *host, void *copy);
} StreamCopying;

/* Every `context` is one of the codec's. */
typedef struct StreamFormat {
    const char *name;
    const char *summary;
    const char *file_kind; /* for "it is not ... data" */
    const VfsCodec *codec;
    const VfsExtensionOffer *extensions;
    const VfsOption *options; /* STREAM_OPTIONS */
    const StreamIndexing *indexing;
    const StreamCarrier *carrier;
    const StreamCopying *copying; /* optional */
    bool allows_padding;          /* zeroes may lie between members too */

    VfsMatch (*probe)(VfsHandle *container, const uint8_t *head, size_t head_bytes);
    /* Optional: whether the member that starts here has content but no checksum of it. */
    bool (*lacks_checksum)(const uint8_t *head, size_t head_bytes);
    /* Starts on a member. VFS_ERROR_FORMAT if none starts here. */
    VfsStatus (*begin)(void *context, const uint8_t *head, size_t head_bytes);
    /* Decodes what it can, and stops at the member's end. */
    VfsStatus (*step)(void *context, StreamBuffers *buffers);

    size_t (*bound)(size_t raw_bytes);
    /* Reads `block->raw_bytes`, which may be 0, and sets `packed_bytes` and `tag`. */
    VfsStatus (*encode)(void *context, int32_t level, const uint8_t *raw, uint8_t *packed,
                        StreamBlock *block);
    /* Optional, where a block is no member or there is a quicker way than `step`. */
    VfsStatus (*decode)(void *context, const StreamBlock *block, const uint8_t *packed,
                        uint8_t *raw);
} StreamFormat;

#define STREAM_OPTIONS(level, block_size)                                                          \
    ((const VfsOption[]){                                                                          \
        {"level", VFS_OPTION_SIZE, level, "how hard to compress files that are written"},          \
        {"block_size", VFS_OPTION_SIZE, block_size, "what a seek in such a file decodes"},         \
        {"check_limit", VFS_OPTION_SIZE, NULL, "a larger frame is read before it is checked"},     \
        {"trailing_bytes", VFS_OPTION_TEXT, "refuse", "or ignore: other data at the end"},         \
        {0},                                                                                       \
    })

/* Ends a plugin whose one device is this StreamFormat. */
#define STREAM_PLUGIN(name, format)                                                                \
    static VfsStatus start(VfsPlugin *plugin)                                                      \
    {                                                                                              \
        return stream_add_device(plugin, &(format));                                               \
    }                                                                                              \
    VFS_PLUGIN(name, start)

/* A format as one of zip's methods, for which it needs only what decoding in order uses. */
typedef struct StreamMethod {
    VfsMethod table; /* STREAM_METHOD_TABLE */
    const StreamFormat *format;
    bool joins_members; /* if not, an entry is one member */
    /* Optional, in place of the format's `begin`. It may take a header off `head`. */
    VfsStatus (*begin)(void *context, VfsReader *head, uint64_t raw_bytes);
    /* Optional. What it fails on is decoded again in order, which finds out why. */
    VfsStatus (*decode_quickly)(void *context, const void *packed, size_t packed_bytes, void *raw,
                                size_t raw_bytes);
} StreamMethod;

#define STREAM_METHOD_TABLE                                                                        \
    {                                                                                              \
        sizeof(VfsMethod), method_create, method_destroy, method_decode, method_open, method_read, \
            method_close                                                                           \
    }

/* A decoder as it was within a member. */
typedef struct StreamSnapshot {
    uint64_t packed_offset;
    uint64_t raw_offset;
    uint8_t last_byte; /* the one before `raw_offset` */
    void *copy;
} StreamSnapshot;

typedef struct StreamSnapshots {
    StreamSnapshot *items; /* in order */
    size_t count;
    size_t capacity;
    unsigned thinnings;
    bool are_off;
    bool are_in_demand; /* the reader has gone back */
} StreamSnapshots;

/* How far decoding in order has come, in bytes of content. */
typedef struct StreamChecks {
    uint64_t checked_bytes; /* have passed every check that covers them, or STREAM_ALL */
    uint64_t decoded_bytes;
    uint64_t limit_bytes; /* how far apart those two may get for the sake of a check */
    bool lacks_checksum;  /* some member or block does */
    bool has_seen_tail;
    bool waits_for_end; /* nothing counts as checked until the file has ended */
} StreamChecks;

/* The handle's state, or an entry's. */
struct StreamFile {
    const VfsHost *host;
    const StreamFormat *format;
    const char *instance; /* for messages about options */
    VfsHandle *below;
    const StreamMethod *method; /* for an entry, which has `input` in place of `below` */
    VfsMethodInput input;
    uint64_t packed_size; /* of the file below, or written to it so far */
    uint64_t size;
    bool size_is_known;
    bool has_lost_index;
    bool has_marks; /* in the blocks' tags */
    bool ignores_trailing_bytes;
    StreamBlock *blocks; /* the index or, without one, members to restart at */
    size_t block_count;
    size_t block_capacity;
    struct StreamRing *ring;         /* for writing, and for reading by the index */
    struct StreamSequence *sequence; /* for reading without one */
    void *decoder;                   /* the sequence's context */
    struct StreamPieces *pieces;     /* its input */
    VfsReader in;                    /* what is at hand of that */
    StreamSnapshots snapshots;
    StreamChecks checks;
};

/* stream_device.c */
VfsStatus stream_add_device(VfsPlugin *plugin, const StreamFormat *format);
VfsStatus stream_add_block(StreamFile *file, StreamBlock block);
/* The last block that starts at or before `offset`. */
size_t stream_block_at(const StreamFile *file, uint64_t offset);
VfsStatus stream_truncated(const StreamFile *file);
/* Appends to the file below. */
VfsStatus stream_emit(StreamFile *file, const void *bytes, size_t size);
/* Gives a decoder's bare status its message. */
VfsStatus stream_decoder_error(const StreamFile *file, VfsStatus status);

/* stream_blocks.c */
#define STREAM_READING (-1)
VfsStatus ring_open(StreamFile *file, size_t block_bytes, int32_t level);
VfsStatus ring_read(StreamFile *file, uint64_t offset, void *buffer, size_t size, size_t *got);
VfsStatus ring_write(StreamFile *file, const uint8_t *bytes, size_t size);
VfsStatus ring_commit(StreamFile *file);
void ring_close(StreamFile *file);

/* stream_sequence.c */
VfsStatus sequence_open(StreamFile *file);
/* Short only at the end. What it gives of a large member has yet to be checked. */
VfsStatus sequence_read(StreamFile *file, uint64_t offset, void *buffer, size_t size, size_t *got);
/* Takes a step from the furthest place that has been decoded. */
VfsStatus sequence_decode_on(StreamFile *file);
VfsStatus sequence_measure(StreamFile *file);
/* Forgets all that was read, and keeps the memory. */
void sequence_reset(StreamFile *file);
void sequence_close(StreamFile *file);

/* stream_checks.c */
/* As sequence_read, for a reader that has not deferred checks. */
VfsStatus checked_read(StreamFile *file, uint64_t offset, void *buffer, size_t size, size_t *got);

/* stream_input.c */
VfsStatus input_open(StreamFile *file);
/* Must come first, and after a failure. */
void input_seek(StreamFile *file, uint64_t offset);
/* Makes `file->in` hold `bytes`, up to STREAM_LOOK_BYTES, or else all that is left. */
VfsStatus input_want(StreamFile *file, size_t bytes);
uint64_t input_offset(const StreamFile *file);
void input_close(StreamFile *file);

/* stream_snapshots.c */
/* The last one at or before `offset`, or NULL. */
const StreamSnapshot *snapshots_find(const StreamFile *file, uint64_t offset);
/* Copies the decoder, which is at `place`, unless there is somewhere near to restart at. */
VfsStatus snapshots_offer(StreamFile *file, StreamSnapshot place);
/* Drops those after `start`, up to and at `end`. */
void snapshots_drop(StreamFile *file, uint64_t start, uint64_t end);

/* stream_method.c */
VfsStatus method_create(const VfsMethod *method, const VfsHost *host, VfsMethodContext **out);
void method_destroy(VfsMethodContext *context);
VfsStatus method_decode(VfsMethodContext *context, const void *packed, size_t packed_bytes,
                        void *raw, size_t raw_bytes);
VfsStatus method_open(const VfsMethod *method, const VfsHost *host, const VfsMethodInput *input,
                      VfsMethodReader **out);
VfsStatus method_read(VfsMethodReader *reader, uint64_t offset, void *buffer, size_t size,
                      size_t *got);
void method_close(VfsMethodReader *reader);

/* stream_index.c */
extern const StreamIndexing marked_indexing;
bool index_is_promised(const StreamFile *file, const uint8_t *head, size_t head_bytes);
/* Whether the file ends in a footer or a closing, or it would be costly to find out. */
VfsStatus index_may_end_file(const StreamFile *file, bool *out);
/* Stands for a block's content, given the last STREAM_ENDING_BYTES of its member. */
uint32_t index_mark(const uint8_t *ending);
/* For decoding in order, between members: takes an opening, or all from seal to closing, off
 * `file->in` if one is next. Fails unless the blocks between them were those that were written. */
VfsStatus index_pass_marker(StreamFile *file, StreamTally *tally, bool *has_passed);
void index_tally_block(StreamTally *tally, uint64_t packed_bytes, uint32_t mark);

/* skippable.c: the frames that zstd and lz4 both define for other data. */
#define SKIPPABLE_CLOSING "\x5D\x2A\x4D\x18\x04\0\0\0VFS)"
size_t skippable_wrapped_bytes(size_t payload_bytes);
void skippable_wrap(const uint8_t *payload, size_t payload_bytes, uint8_t *wrapped);
void skippable_unwrap(const uint8_t *wrapped, size_t payload_bytes, uint8_t *payload);
bool skippable_starts(const uint8_t *head, size_t head_bytes);
/* Probes for a frame with either magic number, behind any skippable ones. */
VfsMatch skippable_probe(const uint8_t *head, size_t head_bytes, uint32_t magic,
                         uint32_t other_magic);

/* Whether `head` starts with this magic number, or is a part of it that was cut short. */
static inline bool stream_has_magic(const uint8_t *head, size_t head_bytes, StreamMarker magic)
{
    return memcmp(head, magic.bytes, vfs_part_size(head_bytes, 0, magic.size)) == 0;
}

/* Moves `buffers` on by what a library used of each side. */
static inline void stream_advance(StreamBuffers *buffers, size_t consumed, size_t produced)
{
    buffers->in += consumed;
    buffers->in_left -= consumed;
    buffers->out += produced;
    buffers->out_left -= produced;
}

#endif
