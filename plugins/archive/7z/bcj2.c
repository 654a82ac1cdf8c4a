/* BCJ2, the filter for x86 code that 7-Zip uses at its highest levels. The targets of calls and of
 * jumps were made absolute, and moved to two streams of their own. A fourth stream has a
 * range-coded bit for each byte that looks like such an opcode, which says whether that was done.
 */
#include "coder.h"

#define OPCODE_CALL 0xE8
#define OPCODE_JUMP 0xE9
#define TARGET_BYTES 4

#define PROBABILITY_BITS 11
#define ADAPTATION_BITS 5
#define LEAST_RANGE ((uint32_t)1 << 24)
#define RANGE_START_BYTES 5

/* A call has the probability of the byte before it. */
#define JUMP_PROBABILITY 256
#define BRANCH_PROBABILITY 257
#define PROBABILITY_COUNT 258

typedef struct Bcj2Decoder {
    Decoder base;
    uint32_t position;
    uint8_t previous;
    uint16_t *undecided; /* if the last byte was an opcode: the probability of its bit */
    uint32_t target;
    unsigned target_bytes; /* that have yet to be given */

    bool has_started;
    uint32_t range;
    uint32_t code;
    uint16_t probabilities[PROBABILITY_COUNT];
    Input main;
    Input calls;
    Input jumps;
    Input bits;
} Bcj2Decoder;

/* Shifts bytes into the low end of a number. */
static VfsStatus shift_in(Input *input, unsigned count, uint32_t *number)
{
    for (unsigned i = 0; i < count; i++) {
        uint8_t byte = 0;
        VfsStatus status = input_take_byte(input, &byte);
        if (status != VFS_OK)
            return status;
        *number = *number << 8 | byte;
    }
    return VFS_OK;
}

static VfsStatus take_bit(Bcj2Decoder *decoder, uint16_t *probability, bool *out)
{
    VfsStatus status = VFS_OK;
    if (!decoder->has_started) {
        decoder->has_started = true;
        status = shift_in(&decoder->bits, RANGE_START_BYTES, &decoder->code);
    } else if (decoder->range < LEAST_RANGE) {
        decoder->range <<= 8;
        status = shift_in(&decoder->bits, 1, &decoder->code);
    }
    uint32_t bound = (decoder->range >> PROBABILITY_BITS) * *probability;
    *out = decoder->code >= bound;
    if (*out) {
        decoder->range -= bound;
        decoder->code -= bound;
        *probability -= *probability >> ADAPTATION_BITS;
    } else {
        decoder->range = bound;
        *probability += (uint16_t)(((1U << PROBABILITY_BITS) - *probability) >> ADAPTATION_BITS);
    }
    return status;
}

static VfsStatus decide(Bcj2Decoder *decoder)
{
    bool was_moved = false;
    VfsStatus status = take_bit(decoder, decoder->undecided, &was_moved);
    decoder->undecided = NULL;
    if (status != VFS_OK || !was_moved)
        return status;
    Input *targets = decoder->previous == OPCODE_CALL ? &decoder->calls : &decoder->jumps;
    status = shift_in(targets, TARGET_BYTES, &decoder->target);
    decoder->target -= decoder->position + TARGET_BYTES;
    decoder->target_bytes = TARGET_BYTES;
    return status;
}

static bool is_opcode(uint8_t previous, uint8_t byte)
{
    bool is_branch = previous == 0x0F && (byte & 0xF0) == 0x80;
    return byte == OPCODE_CALL || byte == OPCODE_JUMP || is_branch;
}

static uint16_t *probability_of(Bcj2Decoder *decoder, uint8_t previous, uint8_t opcode)
{
    if (opcode == OPCODE_CALL)
        return &decoder->probabilities[previous];
    return &decoder->probabilities[opcode == OPCODE_JUMP ? JUMP_PROBABILITY : BRANCH_PROBABILITY];
}

/* Copies what the main stream has at hand, up to and including its next opcode. */
static size_t copy_run(Bcj2Decoder *decoder, uint8_t *out, size_t room)
{
    Input *input = &decoder->main;
    const uint8_t *bytes = input->next;
    size_t size = vfs_part_size(input->available, 0, room);
    uint8_t previous = decoder->previous;
    for (size_t i = 0; i < size; i++) {
        if (is_opcode(previous, bytes[i])) {
            decoder->undecided = probability_of(decoder, previous, bytes[i]);
            size = i + 1;
            break;
        }
        previous = bytes[i];
    }
    memcpy(out, bytes, size);
    input->next += size;
    input->available -= size;
    return size;
}

static size_t copy_target(Bcj2Decoder *decoder, uint8_t *out, size_t room)
{
    size_t size = vfs_part_size(decoder->target_bytes, 0, room);
    for (size_t i = 0; i < size; i++) {
        out[i] = (uint8_t)decoder->target;
        decoder->target >>= 8;
    }
    decoder->target_bytes -= (unsigned)size;
    return size;
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    Bcj2Decoder *decoder = (Bcj2Decoder *)base;
    for (size_t done = 0; done < size;) {
        VfsStatus status = decoder->undecided ? decide(decoder) : VFS_OK;
        if (status == VFS_OK && decoder->main.available == 0)
            status = input_fill(&decoder->main);
        if (status != VFS_OK)
            return status;
        size_t part = decoder->target_bytes > 0 ? copy_target(decoder, out + done, size - done)
                                                : copy_run(decoder, out + done, size - done);
        if (part == 0)
            return pipeline_damaged(base->pipeline);
        done += part;
        decoder->position += (uint32_t)part;
        decoder->previous = out[done - 1];
    }
    return VFS_OK;
}

VfsStatus bcj2_coder_open(const Coder *coder, Decoder **out)
{
    if (coder->properties.left > 0)
        return coder_unsupported(coder);
    Bcj2Decoder *decoder = pipeline_add(coder->pipeline, sizeof *decoder, coder->size);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.decode = decode;
    decoder->main.from = coder->inputs[0];
    decoder->calls.from = coder->inputs[1];
    decoder->jumps.from = coder->inputs[2];
    decoder->bits.from = coder->inputs[3];
    decoder->range = UINT32_MAX;
    for (size_t i = 0; i < PROBABILITY_COUNT; i++)
        decoder->probabilities[i] = 1U << (PROBABILITY_BITS - 1);
    *out = &decoder->base;
    return VFS_OK;
}
