/* Decides whether the quick codec can take every block of a pak.
 *
 * Most games are mainly pictures and music, which no codec shrinks. The rest is then too small a
 * part for its codec to matter to the size, though it decides the time to read. A sample tells.
 *
 * Pieces are drawn by a hash of their names and places. So one version of a game has nearly the
 * same sample as the next, and an edit seldom changes the answer. */
#include "packer.h"
#include "vfs_hash.h"

#include <string.h>

#define PIECE_BYTES ((size_t)16 << 10)
#define USUAL_SAMPLE_COUNT 256
#define ZIP_LIKE_LEVEL 3 /* of zstd: it gives about what deflate does */
/* A zip has two headers and two copies of the path for each file, and a pak's index is smaller. */
#define PAK_BYTES_PER_FILE 96
#define ZIP_BYTES_PER_FILE 76
/* A sample can be off by a percent or so, which this allows for: the aim is 2. */
#define MOST_GROWTH_PERCENT 3

typedef struct Sample {
    size_t item;
    uint64_t offset;
    size_t raw_bytes;
    size_t zip_bytes;
    size_t quick_bytes;
} Sample;

/* A thread takes its samples in rising order and keeps their file open. Otherwise a compressed
 * source, such as a zip's entry, would be decoded from its start for each of them. */
typedef struct OpenSource {
    VfsHandle *file;
    size_t item;
} OpenSource;

typedef struct Survey {
    Packer *packer;
    size_t piece_bytes;
    uint64_t stride; /* the bytes of the source that one sample stands for */
    Sample *samples;
    size_t count;
    size_t capacity;
    uint8_t *buffers; /* two pieces for each thread */
    OpenSource sources[MAX_WORKERS];
} Survey;

static bool takes_default(const Item *item)
{
    return item->fate == FATE_PACK && !item->is_folder && item->method == 0;
}

/* A piece's chance goes by its size. */
static VfsStatus draw_from_file(Survey *survey, size_t item)
{
    const Packer *packer = survey->packer;
    uint64_t size = packer->items[item].size;
    uint64_t seed = vfs_hash_text(VFS_HASH_START, item_name(packer, packer->items[item].parent));
    seed = vfs_hash_text(seed, item_name(packer, item));
    for (uint64_t offset = 0; offset < size; offset += survey->piece_bytes) {
        size_t raw_bytes = vfs_part_size(size, offset, survey->piece_bytes);
        uint64_t lot = vfs_hash_mix(vfs_hash_mix(seed, offset), 0) >> 32;
        if (lot >= ((uint64_t)raw_bytes << 32) / survey->stride)
            continue;
        if (!VFS_RESERVE(packer->host, survey->samples, survey->capacity, survey->count + 1))
            return VFS_ERROR_NO_MEMORY;
        survey->samples[survey->count++] =
            (Sample){.item = item, .offset = offset, .raw_bytes = raw_bytes};
    }
    return VFS_OK;
}

static VfsStatus draw_samples(Survey *survey)
{
    const Packer *packer = survey->packer;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < packer->item_count; i++)
        if (takes_default(&packer->items[i]))
            total_bytes += packer->items[i].size;
    survey->stride = total_bytes / USUAL_SAMPLE_COUNT + 1;

    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < packer->item_count && status == VFS_OK; i++)
        if (takes_default(&packer->items[i]))
            status = draw_from_file(survey, i);
    return status;
}

static VfsStatus read_sample(const Packer *packer, OpenSource *source, const Sample *sample,
                             uint8_t *out)
{
    if (!source->file || source->item != sample->item) {
        packer->host->close(source->file);
        *source = (OpenSource){.item = sample->item};
        VfsStatus status = source_open(packer, sample->item, &source->file);
        if (status != VFS_OK)
            return status;
    }
    return source_read(packer, sample->item, source->file, sample->offset, out, sample->raw_bytes);
}

static VfsStatus measure_sample(void *context, size_t index, unsigned worker)
{
    Survey *survey = context;
    Packer *packer = survey->packer;
    Sample *sample = &survey->samples[index];
    const Method *method = &packer->methods[0];
    uint8_t *raw = survey->buffers + 2 * survey->piece_bytes * worker;
    Encoder encoder;
    VfsStatus status = read_sample(packer, &survey->sources[worker], sample, raw);
    if (status == VFS_OK)
        status = encoder_start(packer, worker, method, &encoder);
    if (status != VFS_OK)
        return status;

    Setting like_a_zip = {.encoder = &encoder,
                          .level = usable_level(method->codec, ZIP_LIKE_LEVEL)};
    status = encode_as(like_a_zip, raw, sample->raw_bytes, &sample->zip_bytes);
    if (sample->zip_bytes > sample->raw_bytes)
        sample->zip_bytes = sample->raw_bytes;
    if (status == VFS_OK)
        status = encoder_start(packer, worker, method->quick, &encoder);
    if (status != VFS_OK)
        return status;

    Coding coding = coding_of((PakBlock){0}, sample->raw_bytes);
    status = encode_block(&encoder, method->quick->level, raw, &coding, raw + survey->piece_bytes);
    sample->quick_bytes = coding.block.stored_bytes;
    return status;
}

static bool stays_small(const Survey *survey)
{
    const Packer *packer = survey->packer;
    uint64_t zip_bytes = 0;
    uint64_t pak_bytes = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const Sample *sample = &survey->samples[i];
        uint64_t weight = survey->stride > sample->raw_bytes ? survey->stride : sample->raw_bytes;
        zip_bytes += weight * sample->zip_bytes / sample->raw_bytes;
        /* Equal files are stored once in a pak, and each time in a zip. */
        if (has_bytes_to_store(&packer->items[sample->item]))
            pak_bytes += weight * sample->quick_bytes / sample->raw_bytes;
    }
    char path[VFS_MAX_PATH_BYTES];
    for (size_t i = 1; i < packer->item_count; i++) {
        zip_bytes += ZIP_BYTES_PER_FILE + 2 * item_path(packer, i, path);
        pak_bytes += PAK_BYTES_PER_FILE + strlen(item_name(packer, i));
    }
    return pak_bytes <= zip_bytes + zip_bytes * MOST_GROWTH_PERCENT / 100;
}

VfsStatus budget_settle(Packer *packer)
{
    const VfsHost *host = packer->host;
    Method *method = &packer->methods[0];
    if (!method->quick || method->number == 0)
        return VFS_OK;
    Survey survey = {.packer = packer,
                     .piece_bytes = vfs_part_size(packer->options.block_bytes, 0, PIECE_BYTES)};
    survey.buffers = vfs_allocate(host, 2 * survey.piece_bytes * packer->options.threads);
    VfsStatus status = survey.buffers ? draw_samples(&survey) : VFS_ERROR_NO_MEMORY;
    if (status == VFS_OK)
        status =
            host->run_jobs(host, packer->options.threads, survey.count, measure_sample, &survey);
    method->is_all_quick = status == VFS_OK && stays_small(&survey);
    for (size_t i = 0; i < packer->options.threads; i++)
        host->close(survey.sources[i].file);
    host->release(host, survey.samples);
    host->release(host, survey.buffers);
    return status;
}
