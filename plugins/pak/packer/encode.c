/* Chooses how one block is stored: as it is, or by which codec, how hard and in which layout.
 *
 * The aim is the quickest decoding that leaves the block about as small as it would be in a zip.
 * The codec's fastest level stands for the zip, and trials on a sample settle the rest. Most of a
 * game is PNG and Ogg, which a glance at the byte counts and that one trial weed out.
 *
 * All arithmetic is on integers, to give the same pak on every machine.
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

static bool looks_like_text(Glance glance)
{
    return !glance.looks_even && !glance.looks_like_words;
}

/* A block on its way to being stored. Trials run on a sample from its middle. */
typedef struct Candidate {
    const Encoder *encoder;
    const uint8_t *raw;
    size_t raw_bytes;
    Glance glance;

    const uint8_t *sample; /* its planes are in `encoder->scratch`, if they were tried */
    size_t sample_bytes;
    /* What the fastest level makes of the sample. */
    size_t plain_bytes;
    size_t planes_bytes; /* SIZE_MAX if planes were not tried */

    Setting choice;      /* with no encoder until one is made */
    size_t packed_bytes; /* 0 until the whole block is in `encoder->packed`, as chosen */
} Candidate;

/* Leaves the result in the encoder's `packed`. */
static VfsStatus run_codec(Setting setting, const uint8_t *data, size_t size, size_t *out)
{
    const Encoder *encoder = setting.encoder;
    const VfsCodec *codec = encoder->codec;
    VfsStatus status = VFS_OK;
    if (setting.is_light)
        status = codec->compress_lightly(encoder->context, data, size, encoder->packed, out);
    else
        status = codec->compress(encoder->context, setting.level, data, size, encoder->packed, out);
    return status == VFS_OK ? VFS_OK : encoder_explain(encoder, status);
}

VfsStatus encode_as(Setting setting, const uint8_t *raw, size_t raw_bytes, size_t *packed_bytes)
{
    if (!setting.uses_planes)
        return run_codec(setting, raw, raw_bytes, packed_bytes);
    planes_split(raw, raw_bytes, setting.encoder->scratch);
    return run_codec(setting, setting.encoder->scratch, raw_bytes, packed_bytes);
}

static VfsStatus try_on_sample(const Candidate *block, Setting setting, size_t *out)
{
    const uint8_t *sample = setting.uses_planes ? block->encoder->scratch : block->sample;
    return run_codec(setting, sample, block->sample_bytes, out);
}

static size_t sample_size_for(Glance glance)
{
    if (!glance.looks_even || glance.looks_like_words)
        return TRIAL_BYTES;
    /* A file of a compressed format may shrink in one part only, which a sample would miss. */
    return glance.looks_random ? NOISE_TRIAL_BYTES : SIZE_MAX;
}

static VfsStatus try_fastest(Candidate *block)
{
    block->sample_bytes = vfs_part_size(block->raw_bytes, 0, sample_size_for(block->glance));
    block->sample = block->raw + (block->raw_bytes - block->sample_bytes) / 2;
    Setting fastest = {.encoder = block->encoder, .level = block->encoder->codec->fastest_level};
    VfsStatus status = try_on_sample(block, fastest, &block->plain_bytes);
    if (status != VFS_OK || !block->glance.looks_like_words)
        return status;
    planes_split(block->sample, block->sample_bytes, block->encoder->scratch);
    fastest.uses_planes = true;
    return try_on_sample(block, fastest, &block->planes_bytes);
}

/* The real level gains little more than the fastest, so give up short of 3/4 of the saving needed.
 */
static bool is_hopeless(const Candidate *block, size_t most_bytes)
{
    uint64_t made = vfs_part_size(block->plain_bytes, 0, block->planes_bytes);
    uint64_t expected_bytes = made * block->raw_bytes / block->sample_bytes;
    return expected_bytes > (block->raw_bytes + 3 * most_bytes) / 4;
}

/* Chooses `setting` if it leaves the sample within `most_bytes`. */
static VfsStatus try_shortcut(Candidate *block, Setting setting, size_t most_bytes, size_t *made)
{
    /* Planes turn skewed bytes into runs, which quick codings depend on, so they win a near tie. */
    setting.uses_planes = block->planes_bytes < block->plain_bytes + block->plain_bytes / 10;
    VfsStatus status = try_on_sample(block, setting, made);
    if (status != VFS_OK || *made > most_bytes)
        return status;
    block->choice = setting;
    if (block->sample_bytes == block->raw_bytes)
        block->packed_bytes = *made;
    return VFS_OK;
}

/* The quick codec saves time on every raw byte, and a few microseconds of setting up. So it is
 * allowed a little more than a zip's size for each of those. */
static size_t most_bytes_when_quick(const Candidate *block)
{
    size_t zip_bytes = block->plain_bytes;
    size_t for_raw_bytes = block->sample_bytes / 96;
    size_t for_setting_up = 32 * block->sample_bytes / block->raw_bytes;
    return zip_bytes + zip_bytes / 32 + for_raw_bytes + for_setting_up;
}

static VfsStatus try_quick_codec(Candidate *block, const Encoder *quick)
{
    /* Its levels decode alike, so the fastest will do where there is size to spare. */
    size_t made = 0;
    Setting setting = {.encoder = quick, .level = quick->codec->fastest_level};
    VfsStatus status =
        try_shortcut(block, setting, block->plain_bytes - block->plain_bytes / 16, &made);
    if (status != VFS_OK || block->choice.encoder)
        return status;

    /* A deeper search seldom saves over a fifth. */
    size_t most_bytes = most_bytes_when_quick(block);
    if (made - made / 5 > most_bytes)
        return VFS_OK;
    setting.level = quick->method->level;
    return try_shortcut(block, setting, most_bytes, &made);
}

static VfsStatus try_light_coding(Candidate *block)
{
    /* Text owes too much to the stage that light coding leaves out. */
    if (looks_like_text(block->glance) || !vfs_compresses_lightly(block->encoder->codec))
        return VFS_OK;
    size_t made = 0;
    Setting setting = {.encoder = block->encoder, .is_light = true};
    return try_shortcut(block, setting, block->plain_bytes + block->plain_bytes / 16, &made);
}

/* Makes no choice for a block that is not worth compressing. */
static VfsStatus choose(Candidate *block, int32_t level, size_t most_bytes)
{
    const Encoder *encoder = block->encoder;
    const VfsCodec *codec = encoder->codec;
    /* At the fastest level, a trial would cost as much as the real thing. */
    bool may_be_hopeless = block->glance.looks_even && level != codec->fastest_level;
    bool is_default = level == codec->default_level;
    VfsStatus status = VFS_OK;
    if (may_be_hopeless || block->glance.looks_like_words || encoder->quick)
        status = try_fastest(block);
    if (status != VFS_OK || (may_be_hopeless && is_hopeless(block, most_bytes)))
        return status;

    if (encoder->quick)
        status = try_quick_codec(block, encoder->quick);
    if (status == VFS_OK && !block->choice.encoder && is_default && block->sample)
        status = try_light_coding(block);
    if (status != VFS_OK || block->choice.encoder)
        return status;

    /* Joining the planes again is not free, so they have to win clearly. */
    bool uses_planes = block->planes_bytes < block->plain_bytes - block->plain_bytes / 16;
    block->choice = (Setting){.encoder = encoder, .level = level, .uses_planes = uses_planes};
    return VFS_OK;
}

VfsStatus encode_block(const Encoder *encoder, int32_t level, const uint8_t *raw, Coding *coding,
                       uint8_t *stored)
{
    size_t raw_bytes = coding->raw_bytes;
    coding->block = (PakBlock){.stored_bytes = (uint32_t)raw_bytes};
    if (!encoder->codec)
        return VFS_OK;
    Candidate block = {.encoder = encoder,
                       .raw = raw,
                       .raw_bytes = raw_bytes,
                       .glance = glance_at(raw, raw_bytes),
                       .planes_bytes = SIZE_MAX};
    size_t most_bytes = raw_bytes * (100 - encoder->method->min_saving_percent) / 100;
    VfsStatus status = choose(&block, level, most_bytes);
    if (status != VFS_OK || !block.choice.encoder)
        return status;
    if (block.packed_bytes == 0)
        status = encode_as(block.choice, raw, raw_bytes, &block.packed_bytes);
    if (status != VFS_OK || block.packed_bytes > most_bytes)
        return status;

    memcpy(stored, encoder->packed, block.packed_bytes);
    coding->block.stored_bytes = (uint32_t)block.packed_bytes;
    coding->block.codec = block.choice.encoder->method->number;
    coding->block.layout = block.choice.uses_planes ? PAK_LAYOUT_PLANES : PAK_LAYOUT_PLAIN;
    return VFS_OK;
}
