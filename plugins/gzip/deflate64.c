/* Deflate64, which Windows writes into large zips and neither zlib nor libdeflate reads.
 *
 * It is RFC 1951 with three changes: the window is 64 KiB, the distance codes 30 and 31 are in use,
 * and the length code 285 stands for 3 plus 16 extra bits. The decoder can stop after any byte of
 * input or output, and its state has no pointers, so a snapshot is a plain copy. */
#include "gzip.h"
#include "huffman.h"

#define WINDOW_BYTES ((size_t)64 << 10)
#define END_OF_BLOCK 256
#define LONG_LENGTH 285
#define DISTANCE_SYMBOLS 32
#define PRECODE_SYMBOLS 19

/* What comes next. */
typedef enum Stage {
    STAGE_BLOCK_HEAD,
    STAGE_STORED_BYTES,
    STAGE_PRECODE,
    STAGE_CODE_LENGTHS,
    STAGE_SYMBOL,
    STAGE_DISTANCE,
    STAGE_MATCH,
    STAGE_END,
    STAGE_DAMAGED
} Stage;

typedef struct Decoder {
    Stage stage;
    bool is_last_block;
    uint64_t held_bits;
    int held_count;
    size_t length; /* what is left of a stored block or a match */
    size_t distance;

    unsigned literal_count;
    unsigned distance_count;
    unsigned precode_count;
    unsigned lengths_read;
    uint8_t lengths[HUFFMAN_MOST_SYMBOLS + DISTANCE_SYMBOLS];
    Huffman literals; /* and lengths; before those, the precode */
    Huffman distances;

    uint64_t earlier_bytes;       /* made by earlier steps */
    uint8_t window[WINDOW_BYTES]; /* the last of those, each at its offset modulo the size */
} Decoder;

/* One step's buffers. */
typedef struct Run {
    Bits bits;
    uint8_t *start;
    uint8_t *out;
    uint8_t *end;
} Run;

/* Each `read_` function does a piece of its stage, or returns false for want of input or room. */

static bool enter(Decoder *decoder, Stage stage)
{
    decoder->stage = stage;
    return true;
}

static bool end_block(Decoder *decoder)
{
    return enter(decoder, decoder->is_last_block ? STAGE_END : STAGE_BLOCK_HEAD);
}

/* Accepts what was taken from a copy of the bits, if it was all there. */
static inline bool keep(Run *run, Bits taken)
{
    if (taken.count < 0)
        return false;
    run->bits = taken;
    return true;
}

static bool build_codes(Decoder *decoder)
{
    bool is_valid = decoder->lengths[END_OF_BLOCK] > 0 &&
                    huffman_build(&decoder->literals, decoder->lengths, decoder->literal_count) &&
                    huffman_build(&decoder->distances, decoder->lengths + decoder->literal_count,
                                  decoder->distance_count);
    return enter(decoder, is_valid ? STAGE_SYMBOL : STAGE_DAMAGED);
}

static bool use_fixed_codes(Decoder *decoder)
{
    decoder->literal_count = HUFFMAN_MOST_SYMBOLS;
    decoder->distance_count = DISTANCE_SYMBOLS;
    memset(decoder->lengths, 8, HUFFMAN_MOST_SYMBOLS);
    memset(decoder->lengths + 144, 9, 256 - 144);
    memset(decoder->lengths + 256, 7, 280 - 256);
    memset(decoder->lengths + HUFFMAN_MOST_SYMBOLS, 5, DISTANCE_SYMBOLS);
    return build_codes(decoder);
}

static bool read_block_head(Decoder *decoder, Run *run)
{
    Bits bits = run->bits;
    decoder->is_last_block = bits_take(&bits, 1);
    switch (bits_take(&bits, 2)) {
    case 0: {
        bits_take(&bits, (unsigned)bits.count % 8);
        decoder->length = bits_take(&bits, 16);
        bool is_valid = (decoder->length ^ bits_take(&bits, 16)) == 0xFFFF;
        return keep(run, bits) && enter(decoder, is_valid ? STAGE_STORED_BYTES : STAGE_DAMAGED);
    }
    case 1: return keep(run, bits) && use_fixed_codes(decoder);
    case 2:
        decoder->literal_count = 257 + bits_take(&bits, 5);
        decoder->distance_count = 1 + bits_take(&bits, 5);
        decoder->precode_count = 4 + bits_take(&bits, 4);
        decoder->lengths_read = 0;
        memset(decoder->lengths, 0, PRECODE_SYMBOLS);
        return keep(run, bits) && enter(decoder, STAGE_PRECODE);
    default: return keep(run, bits) && enter(decoder, STAGE_DAMAGED);
    }
}

static bool read_stored_bytes(Decoder *decoder, Run *run)
{
    Bits *bits = &run->bits;
    for (; decoder->length > 0 && bits->count > 0 && run->out < run->end; decoder->length--)
        *run->out++ = (uint8_t)bits_take(bits, 8);
    size_t bytes = vfs_part_size(decoder->length, 0, (size_t)(run->end - run->out));
    bytes = vfs_part_size(bits->input.left, 0, bytes);
    if (bytes > 0) {
        memcpy(run->out, bits->input.next, bytes);
        vfs_take_bytes(&bits->input, bytes);
        bits->held = 0; /* it looked ahead at what is now passed */
        run->out += bytes;
        decoder->length -= bytes;
    }
    return decoder->length == 0 && end_block(decoder);
}

/* The precode is the code in which the other two codes' lengths are written. */
static bool read_precode(Decoder *decoder, Run *run)
{
    static const uint8_t order[PRECODE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                   11, 4,  12, 3, 13, 2, 14, 1, 15};
    if (run->bits.count < 3)
        return false;
    decoder->lengths[order[decoder->lengths_read++]] = (uint8_t)bits_take(&run->bits, 3);
    if (decoder->lengths_read < decoder->precode_count)
        return true;
    decoder->lengths_read = 0;
    bool is_valid = huffman_build(&decoder->literals, decoder->lengths, PRECODE_SYMBOLS);
    return enter(decoder, is_valid ? STAGE_CODE_LENGTHS : STAGE_DAMAGED);
}

static bool read_code_lengths(Decoder *decoder, Run *run)
{
    Bits bits = run->bits;
    unsigned symbol = huffman_take(&decoder->literals, &bits);
    unsigned repeats = symbol == 16   ? 3 + bits_take(&bits, 2)
                       : symbol == 17 ? 3 + bits_take(&bits, 3)
                       : symbol == 18 ? 11 + bits_take(&bits, 7)
                                      : 1;
    if (!keep(run, bits))
        return false;
    unsigned left = decoder->literal_count + decoder->distance_count - decoder->lengths_read;
    if (symbol == HUFFMAN_INVALID || repeats > left || (symbol == 16 && decoder->lengths_read == 0))
        return enter(decoder, STAGE_DAMAGED);
    uint8_t *next = decoder->lengths + decoder->lengths_read;
    memset(next, symbol < 16 ? (int)symbol : symbol == 16 ? next[-1] : 0, repeats);
    decoder->lengths_read += repeats;
    return repeats < left || build_codes(decoder);
}

/* Lengths and distances come in groups of `1 << group_log` codes. After the first two groups, each
 * has one more extra bit than the one before. */
static inline size_t take_value(Bits *bits, unsigned code, unsigned group_log)
{
    unsigned group_size = 1U << group_log;
    if (code < group_size)
        return code;
    unsigned extra_bits = (code >> group_log) - 1;
    return ((size_t)(group_size + code % group_size) << extra_bits) + bits_take(bits, extra_bits);
}

static inline bool read_symbol(Decoder *decoder, Run *run)
{
    if (run->out == run->end)
        return false;
    Bits bits = run->bits;
    unsigned symbol = huffman_take(&decoder->literals, &bits);
    if (symbol < END_OF_BLOCK) {
        if (!keep(run, bits))
            return false;
        *run->out++ = (uint8_t)symbol;
        return true;
    }
    if (symbol == END_OF_BLOCK)
        return keep(run, bits) && end_block(decoder);
    if (symbol > LONG_LENGTH)
        return keep(run, bits) && enter(decoder, STAGE_DAMAGED);
    decoder->length = 3 + (symbol == LONG_LENGTH ? bits_take(&bits, 16)
                                                 : take_value(&bits, symbol - END_OF_BLOCK - 1, 2));
    return keep(run, bits) && enter(decoder, STAGE_DISTANCE);
}

static inline bool read_distance(Decoder *decoder, Run *run)
{
    Bits bits = run->bits;
    unsigned symbol = huffman_take(&decoder->distances, &bits);
    if (symbol == HUFFMAN_INVALID)
        return keep(run, bits) && enter(decoder, STAGE_DAMAGED);
    decoder->distance = 1 + take_value(&bits, symbol, 1);
    bool is_valid = decoder->distance <= decoder->earlier_bytes + (size_t)(run->out - run->start);
    return keep(run, bits) && enter(decoder, is_valid ? STAGE_MATCH : STAGE_DAMAGED);
}

/* Copies forwards, so that a match may overlap itself. It may write on as far as `room`. */
static inline void repeat(uint8_t *out, size_t distance, size_t bytes, size_t room)
{
    const size_t stride = 16;
    const uint8_t *from = out - distance;
    if (distance >= stride && room - bytes >= stride) {
        for (size_t i = 0; i < bytes; i += stride)
            memcpy(out + i, from + i, stride);
        return;
    }
    for (size_t done = 0, part; done < bytes; done += part) { /* the pattern doubles */
        part = vfs_part_size(bytes, done, distance + done);
        memcpy(out + done, from, part);
    }
}

static inline bool read_match(Decoder *decoder, Run *run)
{
    size_t made = (size_t)(run->out - run->start);
    size_t room = (size_t)(run->end - run->out);
    size_t bytes = vfs_part_size(decoder->length, 0, room);
    if (decoder->distance <= made) {
        repeat(run->out, decoder->distance, bytes, room);
    } else {
        size_t back = decoder->distance - made;
        size_t at = (size_t)((decoder->earlier_bytes - back) % WINDOW_BYTES);
        bytes = vfs_part_size(WINDOW_BYTES, at, bytes < back ? bytes : back);
        memcpy(run->out, decoder->window + at, bytes);
    }
    run->out += bytes;
    decoder->length -= bytes;
    return decoder->length == 0 ? enter(decoder, STAGE_SYMBOL) : bytes > 0;
}

/* The three stages in which the time goes, on a copy of `run` that can stay in registers. */
static bool read_compressed(Decoder *decoder, Run *shared)
{
    Run run = *shared;
    bool goes_on = true;
    do {
        bits_refill(&run.bits);
        if (decoder->stage == STAGE_SYMBOL)
            goes_on = read_symbol(decoder, &run);
        if (decoder->stage == STAGE_DISTANCE) {
            bits_refill(&run.bits);
            goes_on = read_distance(decoder, &run);
        }
        if (decoder->stage == STAGE_MATCH)
            goes_on = read_match(decoder, &run);
    } while (goes_on && decoder->stage == STAGE_SYMBOL);
    *shared = run;
    return goes_on;
}

static bool read_next(Decoder *decoder, Run *run)
{
    bits_refill(&run->bits);
    switch (decoder->stage) {
    case STAGE_BLOCK_HEAD: return read_block_head(decoder, run);
    case STAGE_STORED_BYTES: return read_stored_bytes(decoder, run);
    case STAGE_PRECODE: return read_precode(decoder, run);
    case STAGE_CODE_LENGTHS: return read_code_lengths(decoder, run);
    case STAGE_SYMBOL:
    case STAGE_DISTANCE:
    case STAGE_MATCH: return read_compressed(decoder, run);
    default: return false;
    }
}

static void remember(Decoder *decoder, const uint8_t *bytes, size_t size)
{
    for (size_t done = size > WINDOW_BYTES ? size - WINDOW_BYTES : 0, part; done < size;
         done += part) {
        size_t at = (size_t)((decoder->earlier_bytes + done) % WINDOW_BYTES);
        part = vfs_part_size(WINDOW_BYTES, at, size - done);
        memcpy(decoder->window + at, bytes + done, part);
    }
    decoder->earlier_bytes += size;
}

static VfsStatus step(void *context, VfsStreamBuffers *buffers)
{
    Decoder *decoder = context;
    Run run = {
        .bits = {vfs_reader(buffers->in, buffers->in_left), decoder->held_bits,
                 decoder->held_count},
        .start = buffers->out,
        .out = buffers->out,
        .end = buffers->out + buffers->out_left,
    };
    while (read_next(decoder, &run))
        continue;
    size_t made = (size_t)(run.out - run.start);
    remember(decoder, run.start, made);
    decoder->held_bits = run.bits.held;
    decoder->held_count = run.bits.count;
    vfs_stream_advance(buffers, buffers->in_left - run.bits.input.left, made);
    buffers->member_ended = decoder->stage == STAGE_END;
    return decoder->stage == STAGE_DAMAGED ? VFS_ERROR_DAMAGED : VFS_OK;
}

static VfsStatus begin(void *decoder, const uint8_t *head, size_t head_bytes)
{
    (void)head, (void)head_bytes;
    memset(decoder, 0, offsetof(Decoder, window));
    return VFS_OK;
}

static VfsStatus create(const VfsHost *host, void **out)
{
    *out = vfs_allocate(host, sizeof(Decoder));
    return *out ? VFS_OK : VFS_ERROR_NO_MEMORY;
}

static void destroy(const VfsHost *host, void *decoder)
{
    host->release(host, decoder);
}

static VfsStatus restore(void *decoder, void *copy)
{
    memcpy(decoder, copy, sizeof(Decoder));
    return VFS_OK;
}

static VfsStatus save(const VfsHost *host, void *decoder, void **out)
{
    VfsStatus status = create(host, out);
    if (status == VFS_OK)
        memcpy(*out, decoder, sizeof(Decoder));
    return status;
}

static const VfsCodec codec = {.create = create, .destroy = destroy};
static const VfsStreamCopying copying = {save, restore, destroy};

static const VfsStreamFormat format = {
    .file_kind = "deflate64",
    .codec = &codec,
    .copying = &copying,
    .begin = begin,
    .step = step,
};

const VfsStreamMethod deflate64_method = {.table = VFS_STREAM_METHOD_TABLE, .format = &format};
