/* Lets idle workers share a large blocking read. The caller reads pieces too, and takes every one
 * that no worker has begun, so it never waits for a worker to come free. */
#include "async.h"

/* A file with blocks of up to this size is taken to be plain bytes, which are only copied. */
#define PLAIN_BLOCK_BYTES ((size_t)4 << 10)
#define PLAIN_PIECE_BYTES ((size_t)512 << 10)
#define LEAST_PLAIN_BYTES ((size_t)2 << 20)
#define DECODED_PIECE_BYTES ((size_t)64 << 10)
/* Waking a worker costs the caller tens of microseconds, and it takes longer still to arrive. */
#define WORTH_WAKING_NS 150000
#define LEAST_STALL_NS 500000
#define PAUSE_PER_STALL 32
#define MOST_PAUSE_NS 200000000

typedef struct SharedRead {
    VfsHandle *file;
    uint64_t offset;
    char *buffer;
    size_t size;
    size_t piece_bytes; /* a piece ends at a multiple of this in the file */
    size_t piece_count;
    size_t lone_count; /* the first pieces, which the caller has read before it asked for help */
    /* These two count from the start of the buffer, and are `size` at first. */
    atomic_size_t ended_at;
    atomic_size_t failed_at;
    const WorkContext *caller;
    uint64_t caller_done_ns; /* when it ended its latest piece */
    uint64_t piece_ns;       /* how long its latest piece of full size took */
} SharedRead;

static void lower_to(atomic_size_t *least, size_t value)
{
    size_t known = *least;
    while (value < known && !atomic_compare_exchange_weak(least, &known, value))
        continue;
}

static size_t piece_start(const SharedRead *read, size_t index)
{
    if (index == 0)
        return 0;
    if (index == read->piece_count)
        return read->size;
    return index * read->piece_bytes - (size_t)(read->offset % read->piece_bytes);
}

static void time_callers_piece(SharedRead *read, size_t size)
{
    uint64_t now_ns = os_now_ns();
    if (size == read->piece_bytes)
        read->piece_ns = now_ns - read->caller_done_ns;
    read->caller_done_ns = now_ns;
}

static VfsStatus read_shared_piece(SharedRead *read, size_t index)
{
    size_t start = piece_start(read, index);
    size_t size = piece_start(read, index + 1) - start;
    if (start >= read->ended_at)
        return VFS_OK;
    size_t got = 0;
    VfsStatus status =
        handle_read(read->file, read->offset + start, read->buffer + start, size, &got);
    if (work_context() == read->caller)
        time_callers_piece(read, got);
    if (status != VFS_OK)
        lower_to(&read->failed_at, start);
    else if (got < size)
        lower_to(&read->ended_at, start + got);
    return status;
}

static VfsStatus read_piece_as_job(void *context, size_t index, unsigned worker)
{
    (void)worker;
    SharedRead *read = context;
    return read_shared_piece(read, read->lone_count + index);
}

/* An archive's own blocks may be independent while its container's bytes are not. A remote file
 * waits for its server, which has been told of the whole read. */
static bool suits_threads(const VfsHandle *file)
{
    if (file->mode != VFS_READ || file->block_bytes == 0 || file->is_remote || file->size_is_costly)
        return false;
    for (; file; file = file->below)
        if (file->layer->container)
            return suits_threads(file->layer->container);
    return true;
}

/* Leaves `piece_count` at 0 if the read would gain nothing. */
static void cut_into_pieces(SharedRead *read)
{
    size_t block_bytes = read->file->block_bytes;
    bool is_plain = block_bytes <= PLAIN_BLOCK_BYTES;
    size_t least_bytes = is_plain ? LEAST_PLAIN_BYTES : block_bytes + block_bytes / 2;
    if (read->size < least_bytes || read->size > PTRDIFF_MAX || !suits_threads(read->file))
        return;
    uint64_t file_bytes = 0;
    if (handle_size(read->file, &file_bytes) != VFS_OK) {
        error_reset();
        return;
    }
    size_t there = vfs_part_size(file_bytes, read->offset, read->size);
    if (there < least_bytes)
        return;
    size_t wanted_bytes = is_plain ? PLAIN_PIECE_BYTES : DECODED_PIECE_BYTES;
    read->piece_bytes = (wanted_bytes + block_bytes - 1) / block_bytes * block_bytes;
    size_t lead_bytes = (size_t)(read->offset % read->piece_bytes);
    read->piece_count = (lead_bytes + there - 1) / read->piece_bytes + 1;
}

/* Where other threads take every processor, a worker may lose its own in the middle of a piece. If
 * the caller has waited longer for that than it has read, reads go unshared for a while, so that
 * such waits stay a small part of the time. */
static void pause_if_stalled(Async *async, uint64_t start_ns, uint64_t caller_done_ns)
{
    uint64_t now_ns = os_now_ns();
    uint64_t stall_ns = now_ns - caller_done_ns;
    if (stall_ns >= LEAST_STALL_NS && stall_ns > caller_done_ns - start_ns)
        async->unshared_until_ns =
            now_ns + vfs_part_size(stall_ns * PAUSE_PER_STALL, 0, MOST_PAUSE_NS);
}

static VfsStatus share_the_rest(Async *async, SharedRead *read, unsigned helpers)
{
    WorkContext *context = work_context();
    uint64_t start_ns = read->caller_done_ns;
    /* At the lowest priority a piece gets only a worker that is idle, and holds up no other. */
    VfsPriority own_priority = context->priority;
    context->priority = VFS_PRIORITY_LOW;
    VfsStatus status = jobs_run(read->file->host, helpers + 1, read->piece_count - read->lone_count,
                                read_piece_as_job, read);
    context->priority = own_priority;
    pause_if_stalled(async, start_ns, read->caller_done_ns);
    return status;
}

static bool is_worth_sharing(const Async *async, const SharedRead *read)
{
    size_t spare_count = read->piece_count - read->lone_count - 1;
    if (spare_count == 0)
        return false;
    return async->workers.lingering > 0 || read->piece_ns * spare_count >= WORTH_WAKING_NS;
}

/* A stored block is read ten times as fast as a compressed one, and only reading tells which a file
 * has. So the caller starts alone, unless the pieces of the read before were slow. */
static VfsStatus read_pieces(Async *async, SharedRead *read, unsigned helpers)
{
    while (read->lone_count < read->piece_count && read->ended_at == read->size) {
        if (is_worth_sharing(async, read))
            return share_the_rest(async, read, helpers);
        VfsStatus status = read_shared_piece(read, read->lone_count++);
        if (status != VFS_OK)
            return status;
    }
    return VFS_OK;
}

VfsStatus shared_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size, size_t *got)
{
    Async *async = async_of(host_vfs(file->host));
    SharedRead read = {file, offset, buffer, size, .ended_at = size, .failed_at = size};
    read.caller = work_context();
    read.caller_done_ns = os_now_ns();
    read.piece_ns = async->piece_ns;
    unsigned helpers = workers_beside_caller(&async->workers);
    if (helpers > 0)
        cut_into_pieces(&read);
    if (read.piece_count < 2 || read.caller_done_ns < async->unshared_until_ns)
        return handle_read(file, offset, buffer, size, got);
    VfsStatus status = read_pieces(async, &read, helpers);
    async->piece_ns = read.piece_ns;

    /* The jobs report the first piece that failed. One thread would have stopped there too, unless
     * the file had ended before it. */
    *got = 0;
    if (read.failed_at < read.ended_at)
        return status;
    error_reset();
    *got = read.ended_at;
    return VFS_OK;
}
