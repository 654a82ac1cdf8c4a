/* Streams of decoded bytes, which are joined into a pipeline. Each has a size that is known
 * beforehand, and is read once, in order, by one thread at a time. */
#ifndef VFS_ARCHIVE_DECODER_H
#define VFS_ARCHIVE_DECODER_H

#include "source.h"

#define INPUT_BYTES ((size_t)64 << 10)

typedef struct Decoder Decoder;

/* Owns its decoders, so a failure while they are being joined leaves only this to close. */
typedef struct Pipeline {
    const Source *source;
    Decoder *decoders;
    uint64_t dictionary_bytes; /* claimed so far */
    bool has_source_failed;    /* so a failure says nothing of the archive */
} Pipeline;

/* The first member of each kind's own struct. */
struct Decoder {
    /* Fills all of `out`, or fails. It is never asked for more than is left, or for nothing. */
    VfsStatus (*decode)(Decoder *decoder, uint8_t *out, size_t size);
    void (*close)(Decoder *decoder); /* optional */
    uint64_t left_bytes;
    Pipeline *pipeline;
    Decoder *previous;
};

/* A buffer through which one decoder reads another. */
typedef struct Input {
    Decoder *from;
    uint8_t *next;
    size_t available;
    uint8_t bytes[INPUT_BYTES];
} Input;

/* Zeroes but for the Decoder at its start, which gives `size` bytes. NULL when out of memory. */
void *pipeline_add(Pipeline *pipeline, size_t struct_bytes, uint64_t size);
/* Adds a decoder that gives a part of the source as it is. */
VfsStatus pipeline_add_stored(Pipeline *pipeline, VfsExtent extent, Decoder **out);
/* Fails if the pipeline may not have another dictionary, or PPMd model, of this size. */
VfsStatus pipeline_claim_dictionary(Pipeline *pipeline, uint64_t bytes);
VfsStatus pipeline_read_source(Pipeline *pipeline, uint64_t offset, void *buffer, size_t size);
/* Records that the compressed data is damaged, and gives the status. */
VfsStatus pipeline_damaged(const Pipeline *pipeline);
void pipeline_close(Pipeline *pipeline); /* also takes zeroes */

/* Fills the buffer or fails, after which the pipeline can only be closed. */
VfsStatus decoder_read(Decoder *decoder, void *buffer, size_t size);
/* Whether the decoder came from pipeline_add_stored. If so, gives what it has yet to read. */
bool decoder_is_stored(const Decoder *decoder, VfsExtent *out);

/* Refills a buffer that is empty. It stays empty only at the end of its stream. */
VfsStatus input_fill(Input *input);

static inline VfsStatus input_take_byte(Input *input, uint8_t *out)
{
    if (input->available == 0) {
        VfsStatus status = input_fill(input);
        if (status != VFS_OK)
            return status;
        if (input->available == 0)
            return pipeline_damaged(input->from->pipeline);
    }
    input->available--;
    *out = *input->next++;
    return VFS_OK;
}

#endif
