/* Chooses how a job is stored, by trying each way at a quick level and the best one in earnest.
 *
 * One way is always each part by itself, as a full pak has it. So a patch is never the larger, and
 * what gains nothing from being joined stays quick to read. */
#include "../../planes.h"
#include "patcher.h"

#include <string.h>

#define SEGMENT_RECORD_BYTES 14 /* about, in the list */
#define SOURCE_RECORD_BYTES 6
/* Decoding is not worth a saving under this fraction of the stored bytes. */
#define LEAST_SAVING_DIVISOR 64

#define LARGE_PATCH_BYTES ((uint64_t)16 << 20) /* of own bytes */
#define REPETITIVE_RATIO 10

typedef struct Trial {
    Encoder encoder;
    Job *job;
    /* One allocation: the prefix, then the raw bytes, where a codec finds matches soonest. */
    VfsPrefix prefix;
    const uint8_t *raw;
    uint8_t *differences;
    size_t differences_bytes;
} Trial;

/* Gives the bytes that they take in all. */
static VfsStatus encode_parts(const Encoder *encoder, Job *job, size_t *out)
{
    size_t at = 0;
    *out = 0;
    for (size_t i = 0; i < job->part_count; i++) {
        Coding *coding = &job->parts[i].alone;
        VfsStatus status =
            encode_block(encoder, encoder->method->level, job->raw + at, coding, job->stored + at);
        if (status != VFS_OK)
            return status;
        at += coding->raw_bytes;
        *out += coding->block.stored_bytes + SEGMENT_RECORD_BYTES;
    }
    return VFS_OK;
}

static VfsStatus seal_parts(const Encoder *encoder, Job *job)
{
    VfsStatus status = VFS_OK;
    size_t at = 0;
    for (size_t i = 0; i < job->part_count && status == VFS_OK; i++) {
        Coding *coding = &job->parts[i].alone;
        status = encoder_seal(encoder, job->raw + at, coding, job->stored + at);
        at += coding->raw_bytes;
    }
    return status;
}

static bool has_part_in_planes(const Job *job)
{
    for (size_t i = 0; i < job->part_count; i++)
        if (job->parts[i].alone.block.layout == PAK_LAYOUT_PLANES)
            return true;
    return false;
}

static bool is_possible(const Trial *trial, PakLayout layout)
{
    const VfsCodec *codec = trial->encoder.codec;
    switch (layout) {
    case PAK_LAYOUT_PLAIN: return codec != NULL;
    case PAK_LAYOUT_PLANES: return has_part_in_planes(trial->job);
    case PAK_LAYOUT_PREFIXED: return codec && vfs_takes_prefixes(codec) && trial->prefix.size > 0;
    default: return trial->differences_bytes > 0;
    }
}

static VfsStatus compress(const Trial *trial, PakLayout layout, int32_t level, size_t *made)
{
    const Encoder *encoder = &trial->encoder;
    const VfsCodec *codec = encoder->codec;
    const uint8_t *input = trial->raw;
    size_t size = trial->job->raw_bytes;
    if (layout == PAK_LAYOUT_PREFIXED)
        return codec->compress_after(encoder->context, level, trial->prefix, input, size,
                                     encoder->packed, made);
    if (layout == PAK_LAYOUT_PLANES) {
        planes_split(input, size, encoder->scratch);
        input = encoder->scratch;
    } else if (layout == PAK_LAYOUT_DIFFERENCES) {
        input = trial->differences;
        size = trial->differences_bytes;
    }
    return codec->compress(encoder->context, level, input, size, encoder->packed, made);
}

/* Leaves the stored bytes in the encoder. `*cost` is SIZE_MAX if this way does not shrink them. */
static VfsStatus try_layout(const Trial *trial, PakLayout layout, int32_t level, Coding *out,
                            size_t *cost)
{
    const Encoder *encoder = &trial->encoder;
    const Job *job = trial->job;
    *out = coding_of((PakBlock){.layout = (uint8_t)layout}, job->raw_bytes);
    *cost = SIZE_MAX;
    if (layout == PAK_LAYOUT_DIFFERENCES)
        out->coded_bytes = trial->differences_bytes;
    size_t made = out->coded_bytes;
    VfsStatus status = encoder->codec ? compress(trial, layout, level, &made) : VFS_OK;
    if (status != VFS_OK)
        return encoder_explain(encoder, status);
    if (made < out->coded_bytes) {
        out->block.codec = encoder->method->number;
    } else if (layout == PAK_LAYOUT_DIFFERENCES) {
        made = out->coded_bytes;
        memcpy(encoder->packed, trial->differences, made);
    } else {
        return VFS_OK;
    }
    out->block.stored_bytes = (uint32_t)made;
    *cost = made + SEGMENT_RECORD_BYTES;
    if (layout >= PAK_LAYOUT_PREFIXED) {
        out->prefix = trial->prefix.bytes;
        out->prefix_bytes = trial->prefix.size;
        *cost += (size_t)job->joined.source_count * SOURCE_RECORD_BYTES;
    }
    return VFS_OK;
}

/* The layouts rise in what they cost to read, so a later one has to win clearly. */
static VfsStatus find_best_layout(const Trial *trial, PakLayout *out, size_t *best_cost)
{
    const Method *method = trial->encoder.method;
    int32_t level = method->level;
    if (method->codec && level > method->codec->default_level)
        level = method->codec->default_level;
    *best_cost = SIZE_MAX;
    for (PakLayout layout = PAK_LAYOUT_PLAIN; layout <= PAK_LAYOUT_DIFFERENCES; layout++) {
        if (!is_possible(trial, layout))
            continue;
        Coding coding;
        size_t cost = 0;
        VfsStatus status = try_layout(trial, layout, level, &coding, &cost);
        if (status != VFS_OK)
            return status;
        if (cost < *best_cost - *best_cost / LEAST_SAVING_DIVISOR) {
            *out = layout;
            *best_cost = cost;
        }
    }
    return VFS_OK;
}

/* A deep search is slowest on bytes that repeat a great deal, and there it saves the fewest. That
 * counts only in a large patch: a small one is soon made at any level. */
static int32_t level_for(const Trial *trial, PakLayout layout, size_t quick_cost)
{
    const Method *method = trial->encoder.method;
    int32_t level = final_level(method);
    bool is_large = trial->encoder.packer->progress.total_bytes >= LARGE_PATCH_BYTES;
    bool is_repetitive =
        layout != PAK_LAYOUT_DIFFERENCES && quick_cost < trial->job->raw_bytes / REPETITIVE_RATIO;
    return is_large && is_repetitive ? (method->level + level) / 2 : level;
}

static VfsStatus try_joining(const Trial *trial, size_t apart_cost)
{
    const Encoder *encoder = &trial->encoder;
    Job *job = trial->job;
    size_t most_cost = apart_cost - apart_cost / LEAST_SAVING_DIVISOR;
    PakLayout layout = PAK_LAYOUT_PLAIN;
    size_t cost = 0;
    VfsStatus status = find_best_layout(trial, &layout, &cost);
    /* A higher level gains about a tenth on what compresses at all, and nothing on the rest. */
    size_t hoped_cost = cost < job->raw_bytes - job->raw_bytes / 8 ? cost - cost / 8 : cost;
    if (status != VFS_OK || hoped_cost >= most_cost)
        return status;
    Coding coding;
    status = try_layout(trial, layout, level_for(trial, layout, cost), &coding, &cost);
    if (status != VFS_OK || cost >= most_cost)
        return status;
    job->is_joined = true;
    memcpy(job->stored, encoder->packed, coding.block.stored_bytes);
    status = encoder_seal(encoder, job->raw, &coding, job->stored);
    coding.prefix = NULL;
    job->joined.coding = coding;
    if (layout < PAK_LAYOUT_PREFIXED)
        job->joined.source_count = 0;
    return status;
}

static VfsStatus read_sources(const Patcher *patcher, const Job *job, uint8_t *out)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < job->joined.source_count && status == VFS_OK; i++) {
        const OldRange *source = &job->sources[i];
        status = content_read(&patcher->old.files[source->start.file].content, source->start.offset,
                              out, (size_t)source->size);
        out += source->size;
    }
    return status;
}

static VfsStatus try_with_sources(const Patcher *patcher, Trial *trial, size_t apart_cost)
{
    const VfsHost *host = patcher->host;
    const Job *job = trial->job;
    size_t prefix_bytes = job->joined.coding.prefix_bytes;
    uint8_t *memory = vfs_allocate(host, prefix_bytes + 2 * job->raw_bytes);
    if (!memory)
        return VFS_ERROR_NO_MEMORY;
    trial->prefix = (VfsPrefix){memory, prefix_bytes};
    trial->raw = memcpy(memory + prefix_bytes, job->raw, job->raw_bytes);
    trial->differences = memory + prefix_bytes + job->raw_bytes;
    VfsStatus status = read_sources(patcher, job, memory);
    if (status == VFS_OK && prefix_bytes > 0)
        status = differences_make(host, trial->prefix, trial->raw, job->raw_bytes,
                                  trial->differences, &trial->differences_bytes);
    if (status == VFS_OK)
        status = try_joining(trial, apart_cost);
    host->release(host, memory);
    return status;
}

VfsStatus choose_coding(Patcher *patcher, unsigned worker, Job *job)
{
    Packer *packer = patcher->packer;
    const Method *method = &packer->methods[packer->items[job->parts[0].item].method];
    Trial trial = {.job = job};
    size_t apart_cost = 0;
    VfsStatus status = encoder_start(packer, worker, method, &trial.encoder);
    if (status == VFS_OK)
        status = encode_parts(&trial.encoder, job, &apart_cost);
    if (status == VFS_OK)
        status = sources_choose(patcher, job);
    if (status == VFS_OK)
        status = try_with_sources(patcher, &trial, apart_cost);
    if (status != VFS_OK || job->is_joined)
        return status;
    return seal_parts(&trial.encoder, job);
}
