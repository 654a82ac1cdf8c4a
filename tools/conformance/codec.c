/* The rules of a codec. */
#include "trial.h"

#include <stdlib.h>

#define GUARD 0xA5
#define GUARD_BYTES ((size_t)4096)
#define BLOCK_BYTES ((size_t)20000)
#define NOISE_BYTES ((size_t)200000)
#define MOST_LEVELS 32
#define THREAD_ROUNDS 20
#define WANTED_OVERLAPS 8
#define LONGEST_CONTEST_SECONDS 0.5

/* The ways into a codec. The rules try each that it has. */
typedef enum Variant {
    VARIANT_PLAIN,
    VARIANT_LIGHT,
    VARIANT_AFTER_PREFIX,
    VARIANT_COUNT
} Variant;

static const char *const variant_slots[VARIANT_COUNT] = {"compress", "compress_lightly",
                                                         "compress_after"};

struct Coder {
    const VfsCodec *codec;
    void *context;
    bool is_created;
    Variant variant;
    VfsPrefix prefix; /* overlaps the blocks, so that matches reach into it */
    uint8_t *packed;
    size_t packed_bytes;
};

static bool has_variant(const VfsCodec *codec, Variant variant)
{
    if (variant == VARIANT_AFTER_PREFIX)
        return vfs_takes_prefixes(codec);
    return variant == VARIANT_PLAIN || vfs_compresses_lightly(codec);
}

static VfsStatus call_compress(Coder *coder, int32_t level, Span raw)
{
    const VfsCodec *codec = coder->codec;
    if (coder->variant == VARIANT_LIGHT)
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): only its own variants are tried */
        return codec->compress_lightly(coder->context, raw.bytes, raw.size, coder->packed,
                                       &coder->packed_bytes);
    if (coder->variant == VARIANT_AFTER_PREFIX)
        return codec->compress_after(coder->context, level, coder->prefix, raw.bytes, raw.size,
                                     coder->packed, &coder->packed_bytes);
    return codec->compress(coder->context, level, raw.bytes, raw.size, coder->packed,
                           &coder->packed_bytes);
}

static VfsStatus call_decompress(const Coder *coder, size_t packed_bytes, void *raw,
                                 size_t raw_bytes)
{
    if (coder->variant == VARIANT_AFTER_PREFIX)
        return coder->codec->decompress_after(coder->context, coder->prefix, coder->packed,
                                              packed_bytes, raw, raw_bytes);
    return coder->codec->decompress(coder->context, coder->packed, packed_bytes, raw, raw_bytes);
}

static Coder coder_open(Trial *trial, Variant variant)
{
    Coder coder = {.codec = trial->codec.table,
                   .variant = variant,
                   .prefix = {trial->samples, BLOCK_BYTES / 2}};
    if (coder.codec->create)
        coder.is_created =
            must_succeed(trial, coder.codec->create(trial->host, &coder.context), "`create`");
    return coder;
}

static void coder_close(const Trial *trial, Coder *coder)
{
    if (coder->is_created)
        coder->codec->destroy(trial->host, coder->context);
    free(coder->packed);
}

void on_each_variant(Trial *trial, CoderCheck *check)
{
    for (Variant variant = 0; variant < VARIANT_COUNT && goes_on(trial); variant++) {
        if (!has_variant(trial->codec.table, variant))
            continue;
        Coder coder = coder_open(trial, variant);
        check(trial, &coder);
        coder_close(trial, &coder);
    }
}

static bool is_guard(const uint8_t *bytes)
{
    return bytes[0] == GUARD && memcmp(bytes, bytes + 1, GUARD_BYTES - 1) == 0;
}

static bool compress(Trial *trial, Coder *coder, int32_t level, Span raw)
{
    if (!goes_on(trial))
        return false;
    trial_note_progress(trial);
    size_t bound = coder->codec->bound(raw.size);
    free(coder->packed);
    /* Room to spare, so that a low bound is reported and does not end the program. */
    coder->packed = malloc(bound + 2 * raw.size + GUARD_BYTES);
    if (!coder->packed)
        return decide(trial, VERDICT_BROKEN, "there is no memory for a bound of %zu", bound);
    /* A byte of the result that the codec never sets then differs from call to call. */
    memset(coder->packed, (uint8_t)trial_random(trial), bound);
    memset(coder->packed + bound, GUARD, GUARD_BYTES);
    coder->packed_bytes = 0;
    if (call_compress(coder, level, raw) != VFS_OK)
        return decide(trial, VERDICT_BROKEN, "`%s` failed on %zu bytes at level %d",
                      variant_slots[coder->variant], raw.size, (int)level);
    if (coder->packed_bytes > bound || !is_guard(coder->packed + bound))
        return decide(trial, VERDICT_BROKEN, "%zu bytes became more than their bound of %zu",
                      raw.size, bound);
    return true;
}

static VfsStatus decompress(Trial *trial, const Coder *coder, size_t packed_bytes, size_t raw_bytes)
{
    memset(trial->buffer, GUARD, raw_bytes + GUARD_BYTES);
    VfsStatus status = call_decompress(coder, packed_bytes, trial->buffer, raw_bytes);
    if (!is_guard(trial->buffer + raw_bytes))
        decide(trial, VERDICT_BROKEN, "`decompress` wrote more than %zu bytes", raw_bytes);
    return status;
}

static void expect_block(Trial *trial, const Coder *coder, int32_t level, Span raw,
                         const char *kind)
{
    if (decompress(trial, coder, coder->packed_bytes, raw.size) != VFS_OK ||
        memcmp(trial->buffer, raw.bytes, raw.size) != 0)
        decide(trial, VERDICT_BROKEN, "%zu %s bytes did not come back from `%s` at level %d",
               raw.size, kind, variant_slots[coder->variant], (int)level);
}

static void round_trip(Trial *trial, Coder *coder, int32_t level, Span raw, const char *kind)
{
    if (compress(trial, coder, level, raw))
        expect_block(trial, coder, level, raw, kind);
}

static void try_sizes_and_levels(Trial *trial, Coder *coder)
{
    static const size_t sizes[] = {1, 2, 255, 256, 4096, 65536, 65537, 300001};
    const VfsCodec *codec = coder->codec;
    for (size_t i = 0; i < COUNT(sizes); i++)
        round_trip(trial, coder, codec->default_level, trial_sample(trial, i, sizes[i]), "mixed");
    for (size_t size = 3; size < 40; size++)
        round_trip(trial, coder, codec->default_level, trial_sample(trial, size, size), "mixed");
    if (coder->variant == VARIANT_LIGHT)
        return;
    int64_t step = 1 + ((int64_t)codec->smallest_level - codec->fastest_level) / MOST_LEVELS;
    for (int64_t level = codec->fastest_level; level < codec->smallest_level; level += step)
        round_trip(trial, coder, (int32_t)level, trial_sample(trial, 7, 3000), "mixed");
    round_trip(trial, coder, codec->fastest_level, trial_sample(trial, 1, 300001), "mixed");
    round_trip(trial, coder, codec->smallest_level, trial_sample(trial, 2, 65537), "mixed");
}

static void check_levels(Trial *trial)
{
    const VfsCodec *codec = trial->codec.table;
    if (codec->default_level < codec->fastest_level || codec->default_level > codec->smallest_level)
        decide(trial, VERDICT_BROKEN, "the default level is not between the other two");
}

static void try_extremes(Trial *trial, Coder *coder)
{
    int32_t level = coder->codec->default_level;
    uint8_t *block = allocated(calloc(VFS_MAX_BLOCK_BYTES, 1));
    round_trip(trial, coder, level, (Span){block, VFS_MAX_BLOCK_BYTES}, "equal");
    memset(block, 0xFF, NOISE_BYTES);
    round_trip(trial, coder, level, (Span){block, NOISE_BYTES}, "equal");
    for (size_t i = 0; i < NOISE_BYTES; i++)
        block[i] = (uint8_t)trial_random(trial);
    round_trip(trial, coder, level, (Span){block, NOISE_BYTES}, "random");
    free(block);
}

static void compare_with_used_context(Trial *trial, Coder *fresh)
{
    Coder used = coder_open(trial, VARIANT_PLAIN);
    int32_t level = used.codec->default_level;
    Span raw = trial_sample(trial, 1, BLOCK_BYTES);
    for (used.variant = 0; used.variant < VARIANT_COUNT; used.variant++)
        if (has_variant(used.codec, used.variant))
            compress(trial, &used, used.codec->fastest_level, trial_sample(trial, 2, BLOCK_BYTES));
    used.variant = fresh->variant;
    if (compress(trial, &used, level, raw) && compress(trial, fresh, level, raw) &&
        !spans_are_equal((Span){used.packed, used.packed_bytes},
                         (Span){fresh->packed, fresh->packed_bytes}))
        decide(trial, VERDICT_BROKEN, "a used context gave other bytes than a fresh one");
    coder_close(trial, &used);
}

static void decode_elsewhere(Trial *trial, Coder *writer)
{
    int32_t level = writer->codec->default_level;
    Span raw = trial_sample(trial, 1, BLOCK_BYTES);
    Coder reader = coder_open(trial, writer->variant);
    if (compress(trial, writer, level, raw)) {
        reader.packed = writer->packed;
        reader.packed_bytes = writer->packed_bytes;
        writer->packed = NULL;
    }
    if (compress(trial, writer, level, trial_sample(trial, 2, 100)))
        expect_block(trial, &reader, level, raw, "mixed");
    coder_close(trial, &reader);
}

static void try_bad_input(Trial *trial, Coder *coder)
{
    int32_t level = coder->codec->default_level;
    Span raw = trial_sample(trial, 1, BLOCK_BYTES);
    if (!compress(trial, coder, level, raw))
        return;
    size_t size = coder->packed_bytes;
    if (decompress(trial, coder, size / 2, BLOCK_BYTES) != VFS_ERROR_DAMAGED)
        decide(trial, VERDICT_BROKEN, "half of a block was not called damaged");
    if (decompress(trial, coder, size, BLOCK_BYTES + 1) != VFS_ERROR_DAMAGED ||
        decompress(trial, coder, size, BLOCK_BYTES - 1) != VFS_ERROR_DAMAGED)
        decide(trial, VERDICT_BROKEN, "a block of the wrong size was not called damaged");
    expect_block(trial, coder, level, raw, "sound");
    for (int i = 0; i < 200 && size > 0 && goes_on(trial); i++) {
        uint8_t *byte = &coder->packed[trial_random(trial) % (i < 50 && size > 16 ? 16 : size)];
        uint8_t sound = *byte;
        *byte = (uint8_t)trial_random(trial);
        decompress(trial, coder, size, BLOCK_BYTES);
        *byte = sound;
    }
    expect_block(trial, coder, level, raw, "sound");
}

/* On a busy machine threads seldom meet, so they go on until enough of their calls have. */
typedef struct Contest {
    Coder coders[THREAD_COUNT];
    int32_t level;
    bool only_decompresses;
    int least_rounds;
    double deadline;
    atomic_uint call_count;
    atomic_uint overlap_count;
} Contest;

static VfsStatus code_block(Contest *contest, Coder *coder, Span raw, uint8_t *decoded)
{
    unsigned call_count = ++contest->call_count;
    VfsStatus status = contest->only_decompresses
                           ? call_decompress(coder, coder->packed_bytes, decoded, raw.size)
                           : call_compress(coder, contest->level, raw);
    if (contest->call_count != call_count)
        contest->overlap_count++;
    if (status != VFS_OK || contest->only_decompresses)
        return status;
    return call_decompress(coder, coder->packed_bytes, decoded, raw.size);
}

static bool needs_overlaps(const Contest *contest)
{
    return contest->overlap_count < WANTED_OVERLAPS && seconds_now() < contest->deadline;
}

static VfsStatus code_blocks(const Trial *trial, const void *context, size_t number)
{
    Contest *contest = vfs_unconst(context);
    Span raw = trial_sample(trial, number, BLOCK_BYTES);
    uint8_t *decoded = trial->buffer + number * BLOCK_BYTES;
    for (int round = 0; round < contest->least_rounds || needs_overlaps(contest); round++) {
        VfsStatus status = code_block(contest, &contest->coders[number], raw, decoded);
        if (status != VFS_OK || memcmp(decoded, raw.bytes, raw.size) != 0)
            return vfs_fail(trial->host, VFS_ERROR_DAMAGED, "a block did not come back");
    }
    return VFS_OK;
}

static void hold_contest(Trial *trial, Contest *contest)
{
    contest->overlap_count = 0;
    contest->deadline = seconds_now() + LONGEST_CONTEST_SECONDS;
    step_on_threads(trial, code_blocks, contest);
}

/* Each context is made here and used on another thread, as a reader of paks may do. */
static void code_on_threads(Trial *trial, Coder *model)
{
    const VfsCodec *codec = model->codec;
    Contest contest = {.level = codec->fastest_level, .least_rounds = THREAD_ROUNDS};
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        contest.coders[i] = coder_open(trial, model->variant);
        compress(trial, &contest.coders[i], contest.level, trial_sample(trial, i, BLOCK_BYTES));
    }
    hold_contest(trial, &contest);
    contest.only_decompresses = true;
    hold_contest(trial, &contest);
    if (model->variant == VARIANT_PLAIN && codec->smallest_level != contest.level) {
        contest.only_decompresses = false;
        contest.least_rounds = 1;
        contest.level = codec->smallest_level;
        hold_contest(trial, &contest);
    }
    for (size_t i = 0; i < THREAD_COUNT; i++)
        coder_close(trial, &contest.coders[i]);
}

const Rule codec_rules[] = {
    {"blocks come back, at each level, within the bound",
     "`bound` has to cover data that does not compress at all.", .check = check_levels,
     .each_variant = try_sizes_and_levels},
    {"the largest block of one byte comes back, and so does noise",
     "A run or a match can be as long as a block, which is up to VFS_MAX_BLOCK_BYTES. Split one "
     "that its counter cannot hold.",
     .each_variant = try_extremes},
    {"a block always compresses to the same bytes",
     "Paks are reproducible, so reset the context before each block.",
     .each_variant = compare_with_used_context},
    {"a bad block is VFS_ERROR_DAMAGED, and stays within the buffer",
     "`decompress` may be given anything. It fills exactly `raw_bytes`, or fails.",
     .each_variant = try_bad_input},
    {"any context decodes any block",
     "A block holds all that decoding needs. Keep nothing about it in the context or a static.",
     .each_variant = decode_elsewhere},
    {"threads can use a context each", "Keep buffers and tables in the context, not in statics.",
     .each_variant = code_on_threads},
    {0},
};
