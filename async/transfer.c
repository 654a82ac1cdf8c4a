/* A large read, a piece at a time. Between pieces a worker can turn to something more urgent, and
 * the request can be cancelled. Where a file's blocks are independent, workers share the pieces. */
#include "async.h"

#define SHARED_PIECE_BYTES ((size_t)512 << 10)
/* Large, since a device may be much quicker when it gets a whole file in one call. */
#define LONE_PIECE_BYTES ((size_t)32 << 20)

typedef struct Transfer {
    Work work;
    Request *request;
    Load read;
    size_t size;
    size_t piece_bytes;
    size_t taken;    /* whoever runs `work` owns this and the next */
    size_t expected; /* what the file has been told of */
    atomic_size_t users;
    atomic_size_t got;
    atomic_bool has_ended; /* by a failure, or with the file */
    _Atomic VfsStatus status;
    char *error;
} Transfer;

static void leave_transfer(Transfer *transfer)
{
    if (atomic_fetch_sub(&transfer->users, 1) > 1)
        return;
    Request *request = transfer->request;
    VfsQueue *queue = queue_of(request);
    Vfs *vfs = queue->vfs;
    RequestList finished = {0};
    error_reset();
    if (transfer->error)
        error_set(transfer->status, "%s", transfer->error);
    transfer->read.got = transfer->got;
    request_finish_reading(request, &transfer->read, transfer->status, &finished);
    memory_free(vfs, transfer->error);
    memory_free(vfs, transfer);
    work_context()->is_cancelled = NULL;
    queue_publish(queue, &finished);
}

static void read_piece(Transfer *transfer, size_t start, size_t size)
{
    const Request *request = transfer->request;
    size_t got = 0;
    VfsStatus status = VFS_ERROR_CANCELLED;
    if (!request->is_cancelled)
        status = handle_read(transfer->read.file, request->asked.offset + start,
                             transfer->read.data + start, size, &got);
    transfer->got += got;
    VfsStatus none = VFS_OK;
    if (status != VFS_OK && atomic_compare_exchange_strong(&transfer->status, &none, status))
        transfer->error = memory_copy_text(queue_of(request)->vfs, error_text(status));
    if (got < size)
        transfer->has_ended = true;
}

static void post_if_unfinished(Transfer *transfer)
{
    const Request *request = transfer->request;
    if (transfer->has_ended || transfer->taken == transfer->size)
        return;
    atomic_fetch_add(&transfer->users, 1);
    work_post(&queue_of(request)->async->workers, &transfer->work, request->asked.priority,
              URGENCY_PIECE);
}

static void transfer_run(Work *work)
{
    Transfer *transfer = (Transfer *)work;
    const VfsRequest *asked = &transfer->request->asked;
    work_context()->is_cancelled = &transfer->request->is_cancelled;
    size_t start = transfer->taken;
    size_t size = vfs_part_size(transfer->size, start,
                                transfer->piece_bytes -
                                    (size_t)((asked->offset + start) % transfer->piece_bytes));
    transfer->taken += size;
    if (transfer->expected < transfer->size && transfer->expected < start + EXPECTED_BYTES) {
        size_t more = vfs_part_size(transfer->size, transfer->expected, EXPECTED_BYTES);
        handle_expect(transfer->read.file, asked->offset + transfer->expected, more);
        transfer->expected += more;
    }
    bool is_shared = transfer->read.file->block_bytes > 0;
    if (is_shared)
        post_if_unfinished(transfer);
    read_piece(transfer, start, size);
    if (!is_shared)
        post_if_unfinished(transfer);
    leave_transfer(transfer);
}

bool transfer_start(Request *request, const Load *read)
{
    const VfsHandle *handle = read->file;
    size_t block_bytes = handle->block_bytes;
    size_t piece_bytes = LONE_PIECE_BYTES;
    if (block_bytes > 0)
        piece_bytes = (SHARED_PIECE_BYTES + block_bytes - 1) / block_bytes * block_bytes;
    if (read->stated_size <= piece_bytes || request->asked.offset > INT64_MAX)
        return false;
    Transfer *transfer = memory_resize(host_vfs(handle->host), NULL, sizeof *transfer);
    if (!transfer)
        return false;
    *transfer = (Transfer){.work.run = transfer_run,
                           .request = request,
                           .read = *read,
                           .size = (size_t)read->stated_size,
                           .piece_bytes = piece_bytes,
                           .users = 1};
    transfer_run(&transfer->work);
    return true;
}
