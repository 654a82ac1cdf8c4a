/* Reads, encodes and writes the files' blocks, a batch at a time. While the workers encode one
 * batch, they also write and hash the batch before it, so two batches are all the memory there is.
 */
#include "packer.h"

#include <string.h>

#define BATCH_BYTES ((size_t)4 << 20)
#define BATCH_BLOCKS 4096
/* Keeps well clear of the descriptor limit when blocks are small. */
#define BATCH_SHARED_FILES 32

enum {
    JOB_WRITE,
    JOB_HASH,
    JOB_FIRST_TASK
};

typedef struct Task {
    size_t item;
    uint64_t offset;
    size_t raw_bytes;
    uint8_t *raw; /* these two are in the batch's memory */
    uint8_t *stored;
    VfsHandle *file; /* shared by the blocks of a larger file; NULL if this is its only one */
    bool is_last;
    bool was_reused;
} Task;

typedef struct Batch {
    uint64_t first_block;
    size_t count;
    Task *tasks;
    uint8_t *raw;
    uint8_t *stored;
} Batch;

typedef struct Pipeline {
    Packer *packer;
    size_t batch_bytes;
    Batch encoding;
    Batch writing;
    PakHasher *hasher; /* for the files of several blocks */

    /* Where planning has got to. */
    size_t item;
    uint64_t offset;
    VfsHandle *file;
} Pipeline;

static StoredFile *stored_file_of(const Packer *packer, size_t item)
{
    return &packer->stored_files[packer->items[item].first];
}

static VfsStatus number_files(Packer *packer)
{
    size_t file_count = 0;
    uint64_t block_count = 0;
    for (size_t i = 0; i < packer->item_count; i++) {
        const Item *item = &packer->items[i];
        if (!has_bytes_to_store(item))
            continue;
        file_count++;
        block_count += pak_divide_up(item->size, packer->options.block_bytes);
        packer->progress.total_bytes += item->size;
    }
    VfsStatus status = packer_reserve(packer, file_count, block_count);
    for (size_t i = 0; i < packer->item_count && status == VFS_OK; i++) {
        Item *item = &packer->items[i];
        if (item->original != 0)
            item->first = packer->items[item->original].first;
        if (!has_bytes_to_store(item))
            continue;
        item->first = packer->stored_count++;
        *stored_file_of(packer, i) = (StoredFile){.first_block = packer->block_count,
                                                  .recipe = packer->methods[item->method].recipe};
        packer->block_count += pak_divide_up(item->size, packer->options.block_bytes);
    }
    return status;
}

/* Each task's stored bytes start with room for its padding, so that gathering only moves bytes
 * down. */
static VfsStatus plan(Pipeline *pipeline, Batch *batch)
{
    Packer *packer = pipeline->packer;
    size_t used = 0;
    size_t shared_files = 0;
    while (pipeline->item < packer->item_count && batch->count < BATCH_BLOCKS) {
        uint64_t size = packer->items[pipeline->item].size;
        if (!has_bytes_to_store(&packer->items[pipeline->item])) {
            pipeline->item++;
            continue;
        }
        size_t raw_bytes = vfs_part_size(size, pipeline->offset, packer->options.block_bytes);
        bool must_open = !pipeline->file && raw_bytes < size;
        if (used + raw_bytes > pipeline->batch_bytes ||
            (must_open && shared_files++ == BATCH_SHARED_FILES))
            break;
        VfsStatus status =
            must_open ? source_open(packer, pipeline->item, &pipeline->file) : VFS_OK;
        if (status != VFS_OK)
            return status;
        Task *task = &batch->tasks[batch->count++];
        *task = (Task){.item = pipeline->item,
                       .offset = pipeline->offset,
                       .raw_bytes = raw_bytes,
                       .raw = batch->raw + used,
                       .stored = batch->stored + used + batch->count * PAK_FILE_ALIGNMENT,
                       .file = pipeline->file,
                       .is_last = pipeline->offset + raw_bytes == size};
        used += raw_bytes;
        pipeline->offset += raw_bytes;
        if (task->is_last) {
            pipeline->item++;
            pipeline->offset = 0;
            pipeline->file = NULL;
        }
    }
    packer->progress.done_bytes += used;
    return VFS_OK;
}

static VfsStatus read_task(const Packer *packer, const Task *task)
{
    const uint8_t *held = held_bytes_of(packer, task->item);
    if (held) {
        memcpy(task->raw, held, task->raw_bytes);
        return VFS_OK;
    }
    VfsHandle *own = NULL;
    VfsStatus status = task->file ? VFS_OK : source_open(packer, task->item, &own);
    VfsHandle *file = own ? own : task->file;
    if (status == VFS_OK)
        status = source_read(packer, task->item, file, task->offset, task->raw, task->raw_bytes);
    packer->host->close(own);
    return status;
}

static VfsStatus encode_task(Packer *packer, Task *task, unsigned worker, PakBlock *out)
{
    const Method *method = &packer->methods[packer->items[task->item].method];
    Encoder encoder;
    Encoder quick;
    VfsStatus status = read_task(packer, task);
    if (status == VFS_OK && task->offset == 0)
        status = source_check_not_secret(packer, task->item, task->raw, task->raw_bytes);
    if (status == VFS_OK)
        status = encoder_start(packer, worker, method, &encoder);
    if (status == VFS_OK && method->quick) {
        status = encoder_start(packer, worker, method->quick, &quick);
        encoder.quick = &quick;
    }
    if (status != VFS_OK)
        return status;
    if (!task->file)
        stored_file_of(packer, task->item)->id = pak_hash(task->raw, task->raw_bytes);

    Coding coding = coding_of((PakBlock){0}, task->raw_bytes);
    task->was_reused =
        reuse_block(&encoder, task->item, task->offset, task->raw, &coding, task->stored);
    const Encoder *first = encoder.quick && method->is_all_quick ? encoder.quick : &encoder;
    if (!task->was_reused)
        status = encode_block(first, first->method->level, task->raw, &coding, task->stored);
    if (!task->was_reused && status == VFS_OK)
        status = encoder_seal(&encoder, task->raw, &coding, task->stored);
    *out = coding.block;
    return status;
}

static VfsStatus gather_and_write(Packer *packer, const Batch *batch)
{
    size_t used = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Task *task = &batch->tasks[i];
        PakBlock *block = &packer->blocks[batch->first_block + i];
        while (task->offset == 0 && (packer->output_bytes + used) % PAK_FILE_ALIGNMENT != 0)
            batch->stored[used++] = 0;
        block->offset = packer->output_bytes + used;
        memmove(batch->stored + used, block->codec ? task->stored : task->raw, block->stored_bytes);
        used += block->stored_bytes;
        packer->summary.reused_bytes += task->was_reused ? task->raw_bytes : 0;
    }
    return packer_write(packer, batch->stored, used);
}

static void hash_large_files(const Pipeline *pipeline, const Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const Task *task = &batch->tasks[i];
        if (task->offset == 0 && task->is_last)
            continue;
        pak_hasher_add(pipeline->hasher, task->raw, task->raw_bytes);
        if (task->is_last)
            stored_file_of(pipeline->packer, task->item)->id = pak_hasher_finish(pipeline->hasher);
    }
}

static VfsStatus run_job(void *context, size_t index, unsigned worker)
{
    Pipeline *pipeline = context;
    Packer *packer = pipeline->packer;
    if (index == JOB_WRITE)
        return gather_and_write(packer, &pipeline->writing);
    if (index == JOB_HASH) {
        hash_large_files(pipeline, &pipeline->writing);
        return VFS_OK;
    }
    const Batch *batch = &pipeline->encoding;
    size_t number = index - JOB_FIRST_TASK;
    return encode_task(packer, &batch->tasks[number], worker,
                       &packer->blocks[batch->first_block + number]);
}

static VfsStatus advance(Pipeline *pipeline)
{
    Packer *packer = pipeline->packer;
    Batch written = pipeline->writing;
    Batch *batch = &pipeline->encoding;
    pipeline->writing = *batch;
    written.first_block = batch->first_block + batch->count;
    written.count = 0;
    *batch = written;

    VfsStatus status = plan(pipeline, batch);
    if (status == VFS_OK)
        status = packer->host->run_jobs(packer->host, packer->options.threads,
                                        JOB_FIRST_TASK + batch->count, run_job, pipeline);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->tasks[i].is_last)
            packer->host->close(batch->tasks[i].file);
    return status == VFS_OK ? packer_report_progress(packer) : status;
}

static bool batch_allocate(const Pipeline *pipeline, Batch *batch)
{
    const VfsHost *host = pipeline->packer->host;
    size_t padding_bytes = (size_t)BATCH_BLOCKS * PAK_FILE_ALIGNMENT;
    batch->tasks = vfs_allocate(host, BATCH_BLOCKS * sizeof(Task));
    batch->raw = vfs_allocate(host, 2 * pipeline->batch_bytes + padding_bytes);
    if (!batch->tasks || !batch->raw)
        return false;
    batch->stored = batch->raw + pipeline->batch_bytes;
    return true;
}

static void batch_free(const VfsHost *host, const Batch *batch)
{
    host->release(host, batch->tasks);
    host->release(host, batch->raw);
}

VfsStatus write_data(Packer *packer)
{
    Pipeline pipeline = {.packer = packer, .encoding.first_block = packer->block_count};
    VfsStatus status = number_files(packer);
    if (status != VFS_OK)
        return status;
    /* Enough blocks that workers rarely idle at a batch's end, but no more than there is to pack.
     */
    size_t wanted_bytes = packer->options.block_bytes * packer->options.threads * 4;
    pipeline.batch_bytes = vfs_part_size(packer->progress.total_bytes, 0,
                                         wanted_bytes > BATCH_BYTES ? wanted_bytes : BATCH_BYTES);
    pipeline.hasher = pak_hasher_new();
    status = VFS_ERROR_NO_MEMORY;
    if (pipeline.hasher && batch_allocate(&pipeline, &pipeline.encoding) &&
        batch_allocate(&pipeline, &pipeline.writing)) {
        do
            status = advance(&pipeline);
        while (status == VFS_OK && pipeline.encoding.count > 0);
    }
    packer->host->close(pipeline.file);
    batch_free(packer->host, &pipeline.encoding);
    batch_free(packer->host, &pipeline.writing);
    pak_hasher_free(pipeline.hasher);
    return status;
}
