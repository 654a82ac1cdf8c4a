/* What the files of the stream helper share. docs/formats/compression.md has the layouts.
 *
 * A file with an index is read through a ring of blocks. Any other is decoded in order, as a
 * sequence. An entry of a zip is such a file too, of a stated size. */
#ifndef VFS_LIB_STREAM_H
#define VFS_LIB_STREAM_H

#include "vfs_stream_index.h"
#include "vfs_stream_method.h"

#include <stdatomic.h>

/* The most that decoding in order looks ahead: a seal, a footer and a closing fit. */
#define STREAM_LOOK_BYTES 1024
#define STREAM_ALL UINT64_MAX
#define STREAM_SPARE_COUNT 4

/* The layer's state: contexts that no file is using. */
typedef struct StreamSpares {
    _Atomic(void *) contexts[STREAM_SPARE_COUNT];
} StreamSpares;

/* What has been seen of the blocks of a file of ours, to hold against its seal and its footer. */
typedef struct StreamTally {
    uint32_t sizes_checksum;
    uint32_t marks_checksum;
    bool awaits_closing;
} StreamTally;

/* The start of a member, where decoding in order can restart. */
typedef struct StreamCheckpoint {
    uint64_t packed_offset;
    uint64_t raw_offset;
    StreamTally tally;
} StreamCheckpoint;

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
struct VfsStreamFile {
    const VfsHost *host;
    const VfsStreamFormat *format;
    const VfsStreamIndexing *indexing; /* the format's own, or one of ours */
    const char *instance;              /* for messages about options */
    StreamSpares *spares;              /* NULL if contexts are not kept */
    VfsHandle *below;
    const VfsStreamMethod *method; /* for an entry, which has `input` in place of `below` */
    VfsMethodInput input;
    uint64_t packed_size; /* of the file below, or written to it so far */
    uint64_t size;
    bool size_is_known;
    bool has_marks; /* in the blocks' tags */
    bool ignores_trailing_bytes;
    VfsStreamBlock *blocks; /* the index */
    size_t block_count;
    size_t block_capacity;
    StreamCheckpoint *checkpoints; /* in order, for reading without an index */
    size_t checkpoint_count;
    size_t checkpoint_capacity;
    struct StreamRing *ring;         /* for writing blocks, and for reading by the index */
    struct StreamEncoder *encoder;   /* for writing one member */
    struct StreamSequence *sequence; /* for reading without one */
    void *decoder;                   /* the sequence's context */
    struct StreamPieces *pieces;     /* its input */
    uint8_t *small_file; /* all `packed_size` bytes, from the open until the input takes them */
    VfsReader in;        /* what is at hand of that */
    StreamSnapshots snapshots;
    StreamChecks checks;
};

/* stream_device.c */
VfsStatus vfs_stream_truncated(const VfsStreamFile *file);
/* Gives a decoder's bare status its message. */
VfsStatus vfs_stream_decoder_error(const VfsStreamFile *file, VfsStatus status);

/* stream_spares.c. Any thread may take and give. */
VfsStatus vfs_spares_take(const VfsStreamFile *file, void **context); /* or makes one */
void vfs_spares_give(const VfsStreamFile *file, void *context);       /* or destroys it */
void vfs_spares_free(StreamSpares *spares, const VfsHost *host, const VfsCodec *codec);

/* stream_blocks.c */
#define STREAM_READING (-1)
VfsStatus vfs_ring_open(VfsStreamFile *file, size_t block_bytes, int32_t level);
VfsStatus vfs_ring_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                        size_t *got);
VfsStatus vfs_ring_write(VfsStreamFile *file, const uint8_t *bytes, size_t size);
VfsStatus vfs_ring_commit(VfsStreamFile *file);
void vfs_ring_close(VfsStreamFile *file);

/* stream_encoder.c */
VfsStatus vfs_encoder_open(VfsStreamFile *file, int32_t level);
VfsStatus vfs_encoder_write(VfsStreamFile *file, const uint8_t *bytes, size_t size);
VfsStatus vfs_encoder_commit(VfsStreamFile *file);
void vfs_encoder_close(VfsStreamFile *file);

/* stream_sequence.c */
VfsStatus vfs_sequence_open(VfsStreamFile *file);
/* Short only at the end. What it gives of a large member has yet to be checked. */
VfsStatus vfs_sequence_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                            size_t *got);
/* Takes a step from the furthest place that has been decoded. */
VfsStatus vfs_sequence_decode_on(VfsStreamFile *file);
VfsStatus vfs_sequence_measure(VfsStreamFile *file);
/* The last one at or before `offset`. */
const StreamCheckpoint *vfs_sequence_checkpoint_at(const VfsStreamFile *file, uint64_t offset);
/* Forgets all that was read, and keeps the memory. */
void vfs_sequence_reset(VfsStreamFile *file);
void vfs_sequence_close(VfsStreamFile *file);

/* stream_checks.c */
/* As vfs_sequence_read, for a reader that has not deferred checks. */
VfsStatus vfs_checked_read(VfsStreamFile *file, uint64_t offset, void *buffer, size_t size,
                           size_t *got);

/* stream_input.c */
/* At the open: up to VFS_STREAM_HEAD_BYTES. Sets `packed_size` unless that is costly. */
VfsStatus vfs_input_read_head(VfsStreamFile *file, uint8_t *head, size_t *got);
VfsStatus vfs_input_open(VfsStreamFile *file);
/* Must come first, and after a failure. */
void vfs_input_seek(VfsStreamFile *file, uint64_t offset);
/* Makes `file->in` hold `bytes`, up to STREAM_LOOK_BYTES, or else all that is left. */
VfsStatus vfs_input_want(VfsStreamFile *file, size_t bytes);
uint64_t vfs_input_offset(const VfsStreamFile *file);
void vfs_input_close(VfsStreamFile *file);

/* stream_snapshots.c */
/* The last one at or before `offset`, or NULL. */
const StreamSnapshot *vfs_snapshots_find(const VfsStreamFile *file, uint64_t offset);
/* Copies the decoder, which is at `place`, unless there is somewhere near to restart at. */
VfsStatus vfs_snapshots_offer(VfsStreamFile *file, StreamSnapshot place);
/* Drops those after `start`, up to and at `end`. */
void vfs_snapshots_drop(VfsStreamFile *file, uint64_t start, uint64_t end);

/* stream_index.c */
extern const VfsStreamIndexing vfs_marked_indexing;
bool vfs_index_is_promised(const VfsStreamFile *file, const uint8_t *head, size_t head_bytes);
/* Whether the file ends in a footer or a closing, or it would be costly to find out. */
VfsStatus vfs_index_may_end_file(const VfsStreamFile *file, bool *out);
/* Stands for a block's content, given the last VFS_STREAM_ENDING_BYTES of its member. */
uint32_t vfs_index_mark(const uint8_t *ending);
/* For decoding in order, between members: takes an opening, or all from seal to closing, off
 * `file->in` if one is next. Fails unless the blocks between them were those that were written. */
VfsStatus vfs_index_pass_marker(VfsStreamFile *file, StreamTally *tally, bool *has_passed);
void vfs_index_tally_block(StreamTally *tally, uint64_t packed_bytes, uint32_t mark);

#endif
