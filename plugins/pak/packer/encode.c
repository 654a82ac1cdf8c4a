/* Chooses how one block is stored: as it is, compressed, or compressed in byte planes.
 *
 * Most of a game is PNG and Ogg, on which a codec's real level would waste half the packing time.
 * So a glance at the byte counts picks out the doubtful blocks, and the codec's fastest level
 * settles them. All arithmetic is on integers, to give the same pak on every machine.
 * A change to these choices must raise CHOICES_REVISION in reuse.c. */
#include "../planes.h"
#include "packer.h"

#include <string.h>

#define GLANCE_RUNS 32
#define GLANCE_RUN_BYTES 64
#define GLANCE_LEAST_RUNS 4
#define TRIAL_BYTES ((size_t)16 << 10)
/* Noise can shrink only by repeating itself, and this much shows the repeats that deflate sees. */
#define NOISE_TRIAL_BYTES ((size_t)32 << 10)

typedef struct Glance {
    bool looks_even;       /* the bytes are spread far more evenly than in text */
    bool looks_random;     /* or as evenly as by chance */
    bool looks_like_words; /* a byte's value depends on its place in a group of four */
} Glance;

/* Compares how often two sampled bytes are equal: within a plane, overall, and by pure chance. */
static Glance glance_at(const uint8_t *data, size_t size)
{
    uint32_t runs = (uint32_t)vfs_part_size(size / GLANCE_RUN_BYTES, 0, GLANCE_RUNS);
    if (runs < GLANCE_LEAST_RUNS)
        return (Glance){0};
    uint16_t counts[PLANE_COUNT][256] = {{0}};
    size_t step = size / runs / PLANE_COUNT * PLANE_COUNT;
    for (size_t run = 0; run < runs; run++)
        for (size_t i = 0; i < GLANCE_RUN_BYTES; i++)
            counts[i % PLANE_COUNT][data[run * step + i]]++;

    uint32_t pairs_in_planes = 0;
    uint32_t pairs = 0;
    for (size_t value = 0; value < 256; value++) {
        uint32_t total = 0;
        for (size_t plane = 0; plane < PLANE_COUNT; plane++) {
            uint32_t count = counts[plane][value];
            pairs_in_planes += count * (count - 1);
            total += count;
        }
        pairs += total * (total - 1);
    }
    uint32_t pairs_by_chance = runs * GLANCE_RUN_BYTES * runs * GLANCE_RUN_BYTES / 256;
    bool looks_even = pairs < pairs_by_chance * 6;
    bool looks_random = pairs < pairs_by_chance + pairs_by_chance / 4;
    bool looks_like_words = pairs_in_planes * PLANE_COUNT > pairs + pairs / 10;
    return (Glance){looks_even, looks_random, looks_like_words};
}

static VfsStatus try_fastest(const Encoder *encoder, const uint8_t *data, size_t size, size_t *out)
{
    const VfsCodec *codec = encoder->codec;
    return codec->compress(encoder->context, codec->fastest_level, data, size, encoder->packed,
                           out);
}

typedef enum Treatment {
    TREAT_PLAINLY,
    TREAT_IN_PLANES,
    TREAT_IN_PLANES_LIGHTLY
} Treatment;

/* Planes often save far more than it takes to match a zip. That gain is then spent on decoding. */
static VfsStatus choose_treatment(const Encoder *encoder, bool may_go_lightly, const uint8_t *data,
                                  size_t size, Treatment *out)
{
    size_t trial_bytes = size < TRIAL_BYTES ? size : TRIAL_BYTES;
    const uint8_t *trial = data + (size - trial_bytes) / 2;
    size_t plain_bytes = 0;
    size_t planes_bytes = 0;
    planes_split(trial, trial_bytes, encoder->scratch);
    VfsStatus status = try_fastest(encoder, trial, trial_bytes, &plain_bytes);
    if (status == VFS_OK && may_go_lightly) {
        status = encoder->codec->compress_lightly(encoder->context, encoder->scratch, trial_bytes,
                                                  encoder->packed, &planes_bytes);
        *out = TREAT_IN_PLANES_LIGHTLY;
        if (planes_bytes + planes_bytes / 8 < plain_bytes)
            return status;
    }
    if (status == VFS_OK)
        status = try_fastest(encoder, encoder->scratch, trial_bytes, &planes_bytes);
    /* Joining the planes again is not free, so they have to win clearly. */
    *out = planes_bytes + planes_bytes / 16 < plain_bytes ? TREAT_IN_PLANES : TREAT_PLAINLY;
    return status;
}

/* Leaves the result in `encoder->packed`, unless `*packed_bytes` ends up past `most_bytes`. */
static VfsStatus compress(const Encoder *encoder, int32_t level, const uint8_t *data, size_t size,
                          size_t most_bytes, size_t *packed_bytes, uint8_t *layout)
{
    const VfsCodec *codec = encoder->codec;
    Glance glance = glance_at(data, size);
    bool is_default = level == codec->default_level;
    Treatment treatment = TREAT_PLAINLY;
    VfsStatus status = glance.looks_like_words
                           ? choose_treatment(encoder, is_default && vfs_compresses_lightly(codec),
                                              data, size, &treatment)
                           : VFS_OK;
    if (status != VFS_OK)
        return status;
    if (treatment != TREAT_PLAINLY) {
        *layout = PAK_LAYOUT_PLANES;
        planes_split(data, size, encoder->scratch);
        data = encoder->scratch;
        if (treatment == TREAT_IN_PLANES_LIGHTLY)
            return codec->compress_lightly(encoder->context, data, size, encoder->packed,
                                           packed_bytes);
        /* Planes are mostly runs, for which a deep search buys a percent at half as much time
         * again. */
        if (is_default && level > codec->fastest_level)
            level--;
    } else if (glance.looks_even && level != codec->fastest_level) {
        size_t trial_bytes = glance.looks_random ? vfs_part_size(size, 0, NOISE_TRIAL_BYTES) : size;
        size_t made = 0;
        status = try_fastest(encoder, data + (size - trial_bytes) / 2, trial_bytes, &made);
        /* The real level gains little more, so give up short of 3/4 of the saving needed. */
        *packed_bytes = size;
        if (status != VFS_OK ||
            (uint64_t)made * size > (uint64_t)(size + 3 * most_bytes) / 4 * trial_bytes)
            return status;
    }
    return codec->compress(encoder->context, level, data, size, encoder->packed, packed_bytes);
}

VfsStatus encode_block(const Encoder *encoder, int32_t level, const uint8_t *raw, Coding *coding,
                       uint8_t *stored)
{
    size_t raw_bytes = coding->raw_bytes;
    coding->block = (PakBlock){.stored_bytes = (uint32_t)raw_bytes};
    if (!encoder->codec)
        return VFS_OK;
    size_t most_bytes = raw_bytes * (100 - encoder->packer->options.min_saving_percent) / 100;
    size_t packed_bytes = 0;
    uint8_t layout = PAK_LAYOUT_PLAIN;
    VfsStatus status = compress(encoder, level, raw, raw_bytes, most_bytes, &packed_bytes, &layout);
    if (status != VFS_OK)
        return encoder_explain(encoder, status);
    if (packed_bytes > most_bytes)
        return VFS_OK;
    memcpy(stored, encoder->packed, packed_bytes);
    coding->block = (PakBlock){
        .stored_bytes = (uint32_t)packed_bytes, .codec = encoder->method->number, .layout = layout};
    return VFS_OK;
}
