/* Cuts the own bytes into jobs, has the workers encode a batch of them, and writes the results.
 *
 * A large file's bytes fill jobs of their own. Small files share one, which compresses them
 * better, but a smaller one: reading any of them decodes it all. */
#include "patcher.h"

#include <string.h>

#define BATCH_BYTES_PER_WORKER ((size_t)4 << 20)
#define BATCH_PARTS 16384
#define MOST_JOB_PARTS (PATCH_MAX_SOURCES / 4)

typedef struct Batch {
    Patcher *patcher;
    size_t room; /* for own bytes */
    size_t used;
    uint8_t *raw;
    uint8_t *stored;
    Part *parts;
    size_t part_count;
    Job *jobs;
    size_t job_count;
} Batch;

static VfsStatus add_sources(Patcher *patcher, const Job *job)
{
    size_t count = job->joined.source_count;
    if (count == 0)
        return VFS_OK;
    if (!VFS_RESERVE(patcher->host, patcher->sources, patcher->source_capacity,
                     patcher->source_count + count))
        return VFS_ERROR_NO_MEMORY;
    memcpy(patcher->sources + patcher->source_count, job->sources,
           count * sizeof *patcher->sources);
    patcher->source_count += count;
    for (size_t i = 0; i < job->part_count; i++)
        patcher->plans[job->parts[i].item].uses_old_bytes = true;
    return VFS_OK;
}

static VfsStatus write_segment(Patcher *patcher, StoredSegment stored, const uint8_t *bytes)
{
    static const uint8_t zeroes[PAK_FILE_ALIGNMENT];
    Packer *packer = patcher->packer;
    if (!VFS_RESERVE(patcher->host, patcher->segments, patcher->segment_capacity,
                     patcher->segment_count + 1))
        return VFS_ERROR_NO_MEMORY;
    patcher->segments[patcher->segment_count++] = stored;
    size_t padding = (size_t)(-packer->output_bytes % PAK_FILE_ALIGNMENT);
    VfsStatus status = stored.is_aligned ? packer_write(packer, zeroes, padding) : VFS_OK;
    if (status != VFS_OK)
        return status;
    return packer_write(packer, bytes, stored.segment.coding.block.stored_bytes);
}

static VfsStatus write_job(Patcher *patcher, const Job *job)
{
    const Packer *packer = patcher->packer;
    patcher->has_started_afresh |= job->starts_afresh;
    if (job->is_joined) {
        StoredSegment stored = {.segment = job->joined};
        stored.segment.first_source = (uint32_t)patcher->source_count;
        VfsStatus status = add_sources(patcher, job);
        return status == VFS_OK ? write_segment(patcher, stored, job->stored) : status;
    }
    VfsStatus status = VFS_OK;
    size_t at = 0;
    for (size_t i = 0; i < job->part_count && status == VFS_OK; i++) {
        const Part *part = &job->parts[i];
        /* A file is given the codec "none" so that it can be mapped. */
        bool is_aligned =
            part->offset == 0 && !packer->methods[packer->items[part->item].method].codec;
        StoredSegment stored = {{.coding = part->alone}, is_aligned};
        status =
            write_segment(patcher, stored, (part->alone.block.codec ? job->stored : job->raw) + at);
        at += part->alone.raw_bytes;
    }
    return status;
}

static VfsStatus encode_job(void *context, size_t index, unsigned worker)
{
    Batch *batch = context;
    return choose_coding(batch->patcher, worker, &batch->jobs[index]);
}

static VfsStatus finish_batch(Batch *batch)
{
    Patcher *patcher = batch->patcher;
    Packer *packer = patcher->packer;
    const VfsHost *host = patcher->host;
    VfsStatus status =
        host->run_jobs(host, packer->options.threads, batch->job_count, encode_job, batch);
    for (size_t i = 0; i < batch->job_count; i++) {
        if (status == VFS_OK)
            status = write_job(patcher, &batch->jobs[i]);
        host->release(host, batch->jobs[i].sources);
    }
    packer->progress.done_bytes += batch->used;
    batch->used = 0;
    batch->part_count = 0;
    batch->job_count = 0;
    return status == VFS_OK ? packer_report_progress(packer) : status;
}

static uint64_t own_bytes(const Patcher *patcher, size_t item)
{
    const Plan *plan = &patcher->plans[item];
    if (!has_bytes_to_store(&patcher->packer->items[item]))
        return 0;
    uint64_t bytes = patcher->packer->items[item].size;
    for (size_t i = 0; i < plan->copy_count; i++)
        bytes -= plan->copies[i].old.size;
    return bytes;
}

static bool fits_last_job(const Batch *batch, const Part *part)
{
    const Packer *packer = batch->patcher->packer;
    if (batch->job_count == 0)
        return false;
    const Job *job = &batch->jobs[batch->job_count - 1];
    if (job->part_count == MOST_JOB_PARTS)
        return false;
    size_t last_item = job->parts[job->part_count - 1].item;
    size_t block_bytes = packer->options.block_bytes;
    if (last_item == part->item)
        return job->raw_bytes + part->alone.raw_bytes <= segment_bytes_for(block_bytes);
    uint16_t method = packer->items[part->item].method;
    if (packer->items[last_item].method != method || !packer->methods[method].codec)
        return false;
    return job->raw_bytes + own_bytes(batch->patcher, part->item) <= block_bytes;
}

/* A batch ends only between jobs, so its size changes no byte of the patch. */
static VfsStatus start_job(Batch *batch)
{
    size_t most_bytes = segment_bytes_for(batch->patcher->packer->options.block_bytes);
    VfsStatus status = VFS_OK;
    if (batch->used + most_bytes > batch->room || batch->part_count + MOST_JOB_PARTS > BATCH_PARTS)
        status = finish_batch(batch);
    batch->jobs[batch->job_count++] = (Job){.parts = batch->parts + batch->part_count,
                                            .raw = batch->raw + batch->used,
                                            .stored = batch->stored + batch->used};
    return status;
}

static VfsStatus add_part(Batch *batch, VfsHandle *file, Part part)
{
    VfsStatus status = fits_last_job(batch, &part) ? VFS_OK : start_job(batch);
    if (status != VFS_OK)
        return status;
    size_t size = part.alone.raw_bytes;
    status = source_read(batch->patcher->packer, part.item, file, part.offset,
                         batch->raw + batch->used, size);
    Job *job = &batch->jobs[batch->job_count - 1];
    batch->parts[batch->part_count++] = part;
    batch->used += size;
    job->part_count++;
    job->raw_bytes += size;
    return status;
}

/* Parts end where a full pak's blocks would, so that they can be stored just as well. */
static VfsStatus add_stretch(Batch *batch, VfsHandle *file, Part part, uint64_t end)
{
    size_t block_bytes = batch->patcher->packer->options.block_bytes;
    VfsStatus status = VFS_OK;
    while (part.offset < end && status == VFS_OK) {
        size_t room = block_bytes - (size_t)(part.offset % block_bytes);
        size_t size = vfs_part_size(end, part.offset, room);
        part.alone = coding_of((PakBlock){0}, size);
        status = add_part(batch, file, part);
        part.offset += size;
        part.guess.offset += size;
    }
    return status;
}

static VfsStatus add_file(Batch *batch, size_t item)
{
    const Packer *packer = batch->patcher->packer;
    const Plan *plan = &batch->patcher->plans[item];
    VfsHandle *file = NULL;
    VfsStatus status = source_open(packer, item, &file);
    if (status == VFS_OK && plan->copy_count > 0)
        packer->host->defer_checks(file, false);
    Part part = {.item = item, .guess = {plan->namesake, 0}};
    for (size_t i = 0; i < plan->copy_count && status == VFS_OK; i++) {
        const Copy *copy = &plan->copies[i];
        status = add_stretch(batch, file, part, copy->start);
        part.offset = copy->start + copy->old.size;
        part.guess = (OldPlace){copy->old.start.file, copy->old.start.offset + copy->old.size};
    }
    if (status == VFS_OK)
        status = add_stretch(batch, file, part, packer->items[item].size);
    packer->host->close(file);
    return status;
}

static VfsStatus write_all(Batch *batch)
{
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < batch->patcher->packer->item_count && status == VFS_OK; i++)
        if (own_bytes(batch->patcher, i) > 0)
            status = add_file(batch, i);
    return status == VFS_OK ? finish_batch(batch) : status;
}

VfsStatus segments_write(Patcher *patcher)
{
    const VfsHost *host = patcher->host;
    Packer *packer = patcher->packer;
    for (size_t i = 0; i < packer->item_count; i++)
        packer->progress.total_bytes += own_bytes(patcher, i);
    Batch batch = {.patcher = patcher};
    batch.room = vfs_part_size(packer->progress.total_bytes, 0,
                               packer->options.threads * BATCH_BYTES_PER_WORKER) +
                 segment_bytes_for(packer->options.block_bytes);
    batch.raw = vfs_allocate(host, 2 * batch.room);
    batch.parts = vfs_allocate(host, BATCH_PARTS * sizeof(Part));
    batch.jobs = vfs_allocate(host, BATCH_PARTS * sizeof(Job));
    VfsStatus status = VFS_ERROR_NO_MEMORY;
    if (batch.raw && batch.parts && batch.jobs) {
        batch.stored = batch.raw + batch.room;
        status = write_all(&batch);
    }
    host->release(host, batch.raw);
    host->release(host, batch.parts);
    host->release(host, batch.jobs);
    return status;
}
