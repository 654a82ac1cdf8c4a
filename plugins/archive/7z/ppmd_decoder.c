/* Decodes PPMd's symbols, and estimates how likely each escape is. */
#include "coder.h"
#include "ppmd.h"

#define LEAST_MODEL_BYTES ((uint32_t)1 << 11)
#define MOST_MODEL_BYTES (UINT32_MAX - 3 * PPMD_UNIT_BYTES)

#define LEAST_RANGE ((uint32_t)1 << 24)
#define RANGE_START_BYTES 5

#define PROBABILITY_BITS 14
#define PERIOD_BITS 7
#define BINARY_ROWS 128
#define BINARY_COLUMNS 64
#define ESTIMATE_ROWS 25
#define ESTIMATE_COLUMNS 16

/* A running mean of the escape's frequency in contexts that are alike. */
typedef struct Estimate {
    uint16_t sum;
    uint8_t shift;
    uint8_t hits_until_slower;
} Estimate;

typedef struct PpmdDecoder {
    Decoder base;
    PpmdModel model;
    VfsStatus status; /* the first failure, which is looked at once for each byte */
    bool has_started;
    uint32_t range;
    uint32_t code;

    uint8_t previous_symbol;
    bool was_likely;     /* the last byte was, in its longest context */
    uint32_t run_length; /* of such bytes; it starts below zero, and only its sign is used */
    uint16_t binary[BINARY_ROWS][BINARY_COLUMNS]; /* that a context's only state comes next */
    Estimate estimates[ESTIMATE_ROWS][ESTIMATE_COLUMNS];
    uint8_t estimate_rows[PPMD_SYMBOLS];
    uint8_t candidacy[PPMD_SYMBOLS]; /* 0 for a symbol that a longer context had, or else 0xFF */
    Input input;
} PpmdDecoder;

/* ---- The range coder ---- */

static void shift_in(PpmdDecoder *decoder)
{
    uint8_t byte = 0;
    if (decoder->status == VFS_OK)
        decoder->status = input_take_byte(&decoder->input, &byte);
    decoder->code = decoder->code << 8 | byte;
}

static void fail(PpmdDecoder *decoder)
{
    if (decoder->status == VFS_OK)
        decoder->status = pipeline_damaged(decoder->base.pipeline);
}

/* Divides the range in `total` parts, and gives the one that the code is in. */
static uint32_t find_part(PpmdDecoder *decoder, uint32_t total)
{
    decoder->range /= total;
    return decoder->code / decoder->range;
}

static inline void narrow(PpmdDecoder *decoder, uint32_t offset, uint32_t range)
{
    decoder->code -= offset;
    for (decoder->range = range; decoder->range < LEAST_RANGE; decoder->range <<= 8)
        shift_in(decoder);
}

static inline void take_parts(PpmdDecoder *decoder, uint32_t first, uint32_t count)
{
    narrow(decoder, first * decoder->range, count * decoder->range);
}

/* ---- Estimates ---- */

static void restart_run(PpmdDecoder *decoder)
{
    unsigned order = decoder->model.most_order;
    decoder->run_length = UINT32_MAX - (order < 12 ? order : 12);
}

static void restart(PpmdDecoder *decoder)
{
    static const uint16_t first_escapes[] = {0x3CDD, 0x1F3F, 0x59BF, 0x48F3,
                                             0x64A1, 0x5ABC, 0x6632, 0x6051};
    ppmd_restart(&decoder->model);
    restart_run(decoder);
    decoder->previous_symbol = 0;
    decoder->was_likely = false;
    for (unsigned row = 0; row < BINARY_ROWS; row++)
        for (unsigned column = 0; column < BINARY_COLUMNS; column++)
            decoder->binary[row][column] =
                (uint16_t)((1U << PROBABILITY_BITS) - first_escapes[column % 8] / (row + 2));
    const uint8_t shift = PERIOD_BITS - 4;
    for (unsigned row = 0; row < ESTIMATE_ROWS; row++)
        for (unsigned column = 0; column < ESTIMATE_COLUMNS; column++)
            decoder->estimates[row][column] =
                (Estimate){(uint16_t)((5 * row + 10) << shift), shift, 4};
}

/* The first four rows each serve one count of candidates, and each later row one more. */
static void assign_estimate_rows(PpmdDecoder *decoder)
{
    unsigned count = 0;
    for (unsigned row = 0; row < ESTIMATE_ROWS; row++) {
        unsigned width = row < 3 ? 1 : row - 2;
        for (unsigned i = 0; i < width && count < PPMD_SYMBOLS; i++)
            decoder->estimate_rows[count++] = (uint8_t)row;
    }
}

/* Letters behave unlike digits and punctuation. */
static unsigned is_high(uint8_t symbol)
{
    return symbol >= 0x40;
}

static uint16_t *binary_probability(PpmdDecoder *decoder, const PpmdState *state)
{
    const PpmdModel *model = &decoder->model;
    unsigned suffix_count = ppmd_context(model, model->context->suffix)->state_count;
    unsigned variety = (unsigned)((suffix_count > 1) + (suffix_count > 2) + (suffix_count > 11));
    unsigned column = decoder->was_likely + 2 * variety + 8 * is_high(decoder->previous_symbol) +
                      16 * is_high(state->symbol) + 32 * (decoder->run_length >> 31);
    return &decoder->binary[state->frequency - 1][column];
}

static Estimate *find_estimate(PpmdDecoder *decoder, unsigned excluded_count)
{
    const PpmdContext *context = decoder->model.context;
    unsigned count = context->state_count;
    unsigned candidate_count = count - excluded_count;
    unsigned suffix_count = ppmd_context(&decoder->model, context->suffix)->state_count;
    unsigned column = (candidate_count < suffix_count - count) +
                      2U * (context->total < 11 * count) + 4U * (excluded_count > candidate_count) +
                      8 * is_high(decoder->previous_symbol);
    return &decoder->estimates[decoder->estimate_rows[candidate_count - 1]][column];
}

static unsigned take_mean(Estimate *estimate)
{
    uint16_t mean = (uint16_t)(estimate->sum >> estimate->shift);
    estimate->sum -= mean;
    return mean > 0 ? mean : 1;
}

static void note_hit(Estimate *estimate)
{
    if (estimate->shift >= PERIOD_BITS)
        return;
    estimate->hits_until_slower--;
    if (estimate->hits_until_slower > 0)
        return;
    estimate->sum = (uint16_t)(estimate->sum << 1);
    estimate->hits_until_slower = (uint8_t)(3 << estimate->shift);
    estimate->shift++;
}

/* ---- Symbols. Each of these gives NULL for an escape. ---- */

static PpmdState *decode_among_one(PpmdDecoder *decoder)
{
    static const uint8_t escapes[] = {25, 14, 9, 7, 5, 5, 4, 4, 4, 3, 3, 3, 2, 2, 2, 2};
    PpmdModel *model = &decoder->model;
    PpmdState *state = ppmd_states(model, model->context);
    uint16_t *probability = binary_probability(decoder, state);
    uint32_t bound = (decoder->range >> PROBABILITY_BITS) * *probability;
    *probability -= (uint16_t)((*probability + (1U << (PERIOD_BITS - 2))) >> PERIOD_BITS);
    decoder->was_likely = decoder->code < bound;
    if (!decoder->was_likely) {
        narrow(decoder, bound, decoder->range - bound);
        model->first_escape = escapes[*probability >> 10];
        return NULL;
    }
    narrow(decoder, 0, bound);
    *probability += 1U << (PROBABILITY_BITS - PERIOD_BITS);
    decoder->run_length++;
    return state;
}

static void take_escape(PpmdDecoder *decoder, uint32_t part, uint32_t sum, uint32_t total)
{
    if (part < total)
        take_parts(decoder, sum, total - sum);
    else
        fail(decoder);
}

static PpmdState *decode_among_many(PpmdDecoder *decoder, PpmdHit *hit)
{
    PpmdContext *context = decoder->model.context;
    PpmdState *states = ppmd_states(&decoder->model, context);
    uint32_t part = find_part(decoder, context->total);
    if (part < states->frequency) {
        take_parts(decoder, 0, states->frequency);
        decoder->was_likely = 2U * states->frequency > context->total;
        decoder->run_length += decoder->was_likely;
        *hit = PPMD_HIT_FIRST;
        return states;
    }
    decoder->was_likely = false;
    uint32_t sum = states->frequency;
    for (unsigned i = 1; i < context->state_count; i++) {
        if (part < sum + states[i].frequency) {
            take_parts(decoder, sum, states[i].frequency);
            *hit = PPMD_HIT_LATER;
            return &states[i];
        }
        sum += states[i].frequency;
    }
    take_escape(decoder, part, sum, context->total);
    return NULL;
}

static uint32_t candidate_frequency(const PpmdDecoder *decoder, const PpmdState *state)
{
    return state->frequency & decoder->candidacy[state->symbol];
}

static PpmdState *decode_among_rest(PpmdDecoder *decoder, unsigned excluded_count)
{
    PpmdContext *context = decoder->model.context;
    PpmdState *states = ppmd_states(&decoder->model, context);
    uint32_t sum = 0;
    for (unsigned i = 0; i < context->state_count; i++)
        sum += candidate_frequency(decoder, &states[i]);
    /* A context that has every symbol learns nothing of escapes. */
    Estimate unused = {.shift = PERIOD_BITS};
    Estimate *estimate = &unused;
    if (context->state_count < PPMD_SYMBOLS)
        estimate = find_estimate(decoder, excluded_count);
    uint32_t total = sum + take_mean(estimate);
    uint32_t part = find_part(decoder, total);
    if (part >= sum) {
        take_escape(decoder, part, sum, total);
        estimate->sum += (uint16_t)total;
        return NULL;
    }
    PpmdState *state = states;
    uint32_t end = candidate_frequency(decoder, state);
    while (end <= part)
        end += candidate_frequency(decoder, ++state);
    take_parts(decoder, end - state->frequency, state->frequency);
    note_hit(estimate);
    restart_run(decoder);
    return state;
}

/* Goes through ever shorter contexts. NULL if the decoder has failed. */
static PpmdState *decode_after_escape(PpmdDecoder *decoder)
{
    PpmdModel *model = &decoder->model;
    memset(decoder->candidacy, 0xFF, sizeof decoder->candidacy);
    while (decoder->status == VFS_OK) {
        const PpmdState *excluded = ppmd_states(model, model->context);
        unsigned excluded_count = model->context->state_count;
        for (unsigned i = 0; i < excluded_count; i++)
            decoder->candidacy[excluded[i].symbol] = 0;
        while (model->context->state_count == excluded_count) {
            /* An escape from the shortest marks the end, and more bytes were expected. */
            if (!model->context->suffix) {
                fail(decoder);
                return NULL;
            }
            model->context = ppmd_context(model, model->context->suffix);
            model->order_fall++;
        }
        PpmdState *state = decode_among_rest(decoder, excluded_count);
        if (state)
            return state;
    }
    return NULL;
}

static uint8_t decode_byte(PpmdDecoder *decoder)
{
    PpmdModel *model = &decoder->model;
    if (model->is_full)
        restart(decoder);
    PpmdHit hit = PPMD_HIT_ONLY;
    PpmdState *state = model->context->state_count == 1 ? decode_among_one(decoder)
                                                        : decode_among_many(decoder, &hit);
    if (!state) {
        hit = PPMD_HIT_AFTER_ESCAPE;
        state = decode_after_escape(decoder);
    }
    if (!state)
        return 0;
    decoder->previous_symbol = state->symbol;
    ppmd_learn(model, state, hit);
    return decoder->previous_symbol;
}

static VfsStatus decode(Decoder *base, uint8_t *out, size_t size)
{
    PpmdDecoder *decoder = (PpmdDecoder *)base;
    if (!decoder->has_started) {
        decoder->has_started = true;
        for (unsigned i = 0; i < RANGE_START_BYTES; i++)
            shift_in(decoder);
    }
    for (size_t i = 0; i < size && decoder->status == VFS_OK; i++)
        out[i] = decode_byte(decoder);
    return decoder->status;
}

static void close_ppmd(Decoder *base)
{
    const VfsHost *host = base->pipeline->source->host;
    host->release(host, ((PpmdDecoder *)base)->model.arena.base);
}

VfsStatus ppmd_coder_open(const Coder *coder, Decoder **out)
{
    VfsReader properties = coder->properties;
    unsigned order = vfs_take_u8(&properties);
    uint32_t model_bytes = vfs_take_u32(&properties);
    if (properties.overrun || order < PPMD_LEAST_ORDER || order > PPMD_MOST_ORDER ||
        model_bytes < LEAST_MODEL_BYTES || model_bytes > MOST_MODEL_BYTES)
        return coder_unsupported(coder);
    VfsStatus status = pipeline_claim_dictionary(coder->pipeline, model_bytes);
    if (status != VFS_OK)
        return status;
    PpmdDecoder *decoder = pipeline_add(coder->pipeline, sizeof *decoder, coder->size);
    if (!decoder)
        return VFS_ERROR_NO_MEMORY;
    decoder->base.decode = decode;
    decoder->base.close = close_ppmd;
    decoder->input.from = coder->inputs[0];
    decoder->range = UINT32_MAX;
    decoder->model.most_order = order;
    decoder->model.is_full = true;
    assign_estimate_rows(decoder);
    *out = &decoder->base;
    return ppmd_arena_start(&decoder->model.arena, coder->pipeline->source->host, model_bytes);
}
