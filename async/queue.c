/* A queue's side of requests: ids, delivering results, waiting and cancelling. */
#include "async.h"
#include "vfs_linked_list.h"

/* A wait for all also delivers this often, since callbacks may free memory or submit more. */
#define DELIVERY_MS 4
/* It delivers sooner after this many bytes, while the requests and the memory that the callbacks
 * free are still in a cache. */
#define DELIVERY_BYTES ((uint64_t)4 << 20)
#define WAIT_SPIN_NS 100000

VfsStatus vfs_queue_create(Vfs *vfs, VfsQueue **out)
{
    if (!vfs || !out)
        return error_bad_call(__func__);
    error_reset();
    VfsQueue *queue = *out = memory_zeroed(vfs, sizeof *queue);
    if (!queue)
        return error_finish(VFS_ERROR_NO_MEMORY, NULL, NULL);
    queue->vfs = vfs;
    Async *async = queue->async = async_of(vfs);
    os_mutex_init(&queue->lock, false);
    os_condition_init(&queue->progressed);
    os_mutex_lock(&async->lock);
    queue->next = async->queues;
    async->queues = queue;
    os_mutex_unlock(&async->lock);
    return VFS_OK;
}

/* Needs the lock. */
static VfsStatus take_slot(VfsQueue *queue, Submission *submission)
{
    if (submission->count > MAX_PENDING - queue->undelivered)
        return fail(VFS_ERROR_LIMIT, TOO_MANY_PENDING, MAX_PENDING);
    if (queue->first_free == 0) {
        if (!VFS_RESERVE(&queue->vfs->host, queue->slots, queue->slot_capacity,
                         queue->slot_count + 1))
            return VFS_ERROR_NO_MEMORY;
        queue->slots[queue->slot_count++] = (QueueSlot){0};
        queue->first_free = (uint32_t)queue->slot_count;
    }
    QueueSlot *slot = &queue->slots[queue->first_free - 1];
    submission->first_id = (uint64_t)queue->first_free << ID_SLOT_SHIFT |
                           (uint64_t)++slot->generation << ID_GENERATION_SHIFT;
    slot->submission = submission;
    queue->first_free = slot->next_free;
    return VFS_OK;
}

VfsStatus queue_enrol(VfsQueue *queue, Submission *submission, size_t batch_count)
{
    os_mutex_lock(&queue->lock);
    VfsStatus status = take_slot(queue, submission);
    if (status == VFS_OK) {
        queue->undelivered += submission->count;
        queue->unfinished += submission->count;
        queue->batches += batch_count;
    }
    os_mutex_unlock(&queue->lock);
    return status;
}

static void submission_release(Vfs *vfs, Submission *submission)
{
    if (atomic_fetch_sub(&submission->references, 1) == 1)
        memory_free(vfs, submission);
}

static VfsRequestId id_of(const Request *request)
{
    return request->submission->first_id + (size_t)(request - request->submission->requests);
}

/* Needs the lock. NULL once it has been delivered. */
static Request *find_request(const VfsQueue *queue, VfsRequestId id)
{
    size_t slot = (size_t)(id >> ID_SLOT_SHIFT) - 1;
    Submission *submission = slot < queue->slot_count ? queue->slots[slot].submission : NULL;
    if (!submission || id - submission->first_id >= submission->count)
        return NULL;
    Request *request = &submission->requests[id - submission->first_id];
    return request->stage == REQUEST_DELIVERED ? NULL : request;
}

/* Needs the lock. */
static void wake_waiter(VfsQueue *queue)
{
    queue->moved_bytes = 0;
    queue->progress_count++;
    os_condition_wake_all(&queue->progressed);
}

/* Needs the lock. */
static void wait_for_progress(VfsQueue *queue, uint64_t awake_until_ns, uint32_t timeout_ms)
{
    if (!spin_for_change(&queue->lock, &queue->progress_count, awake_until_ns))
        os_condition_wait(&queue->progressed, &queue->lock, timeout_ms);
}

/* With one processor, spinning would only keep it from the worker. */
static uint64_t end_of_spinning(const VfsQueue *queue)
{
    return queue->async->workers.processors > 1 ? os_now_ns() + WAIT_SPIN_NS : 0;
}

static void append_finished(VfsQueue *queue, RequestList *finished)
{
    queue->unfinished -= finished->count;
    bool is_awaited = queue->unfinished == 0 || queue->moved_bytes >= DELIVERY_BYTES;
    for (const Request *each = finished->first; each && queue->awaited; each = each->next)
        is_awaited |= id_of(each) == queue->awaited;
    request_list_append(&queue->finished, *finished);
    *finished = (RequestList){0};
    if (is_awaited)
        wake_waiter(queue);
}

void queue_publish(VfsQueue *queue, RequestList *finished)
{
    if (finished->count == 0)
        return;
    uint64_t bytes = 0;
    for (const Request *each = finished->first; each; each = each->next)
        bytes += each->asked.size;
    os_mutex_lock(&queue->lock);
    queue->moved_bytes += bytes;
    append_finished(queue, finished);
    os_mutex_unlock(&queue->lock);
}

void queue_batch_ended(Batch *batch)
{
    VfsQueue *queue = batch->submission->queue;
    submission_release(queue->vfs, batch->submission);
    os_mutex_lock(&queue->lock);
    if (--queue->batches == 0 && queue->is_closing)
        wake_waiter(queue);
    os_mutex_unlock(&queue->lock);
}

static void deliver(Request *request)
{
    const VfsRequest *asked = &request->asked;
    VfsResult result = {.id = id_of(request), .status = request->status, .path = asked->path};
    if (request->status == VFS_OK)
        result.size = asked->size;
    else
        result.error = request->error ? request->error : error_stock_text(request->status);
    if (request->status == VFS_OK && asked->operation == VFS_OP_OPEN)
        result.file = asked->file;
    if (request->owns_buffer)
        result.blob = (VfsBlob){asked->buffer, asked->size, asked->buffer};
    if (asked->done) {
        asked->done(asked->context, &result);
    } else {
        vfs_blob_free(&result.blob);
        vfs_discard(result.file);
    }
    memory_free(queue_of(request)->vfs, request->error);
}

/* Needs the lock. For the last request, it hands the queue's reference to the caller. */
static bool count_as_delivered(VfsQueue *queue, Submission *submission)
{
    queue->undelivered--;
    if (--submission->undelivered > 0)
        return false;
    uint32_t number = (uint32_t)(submission->first_id >> ID_SLOT_SHIFT);
    queue->slots[number - 1].submission = NULL;
    if (queue->slots[number - 1].generation == UINT16_MAX)
        return true; /* used again, it would give out ids that the game may still hold */
    queue->slots[number - 1].next_free = queue->first_free;
    queue->first_free = number;
    return true;
}

/* One at a time, so that a callback may poll and wait too. */
static size_t deliver_finished(VfsQueue *queue, size_t limit)
{
    os_mutex_lock(&queue->lock);
    size_t count = queue->finished.count;
    if (limit > 0 && limit < count)
        count = limit;
    for (; count > 0 && queue->finished.first; count--) {
        Request *request = queue->finished.first;
        Submission *submission = request->submission;
        queue->finished.first = request->next;
        if (!request->next)
            queue->finished.last = NULL;
        else
            VFS_PREFETCH(&request->next->next);
        queue->finished.count--;
        atomic_store_explicit(&request->stage, REQUEST_DELIVERED, memory_order_relaxed);
        if (!count_as_delivered(queue, submission))
            atomic_fetch_add_explicit(&submission->references, 1, memory_order_relaxed);
        os_mutex_unlock(&queue->lock);
        deliver(request);
        submission_release(queue->vfs, submission);
        os_mutex_lock(&queue->lock);
    }
    size_t undelivered = queue->undelivered;
    os_mutex_unlock(&queue->lock);
    return undelivered;
}

size_t vfs_poll(VfsQueue *queue, size_t limit)
{
    if (!queue)
        return 0;
    work_if_abandoned(&queue->async->workers);
    return deliver_finished(queue, limit);
}

static int64_t now_ms(void)
{
    return (int64_t)(os_now_ns() / 1000000);
}

VfsStatus vfs_wait(VfsQueue *queue, VfsRequestId id, uint32_t timeout_ms)
{
    if (!queue)
        return error_bad_call(__func__);
    int64_t deadline_ms = timeout_ms == VFS_NO_TIMEOUT ? INT64_MAX : now_ms() + timeout_ms;
    uint64_t awake_until_ns = end_of_spinning(queue);
    /* Such a wait cannot end before the queue's batches have, so it loses nothing by running them.
     */
    bool may_work = id == VFS_ALL_REQUESTS && timeout_ms == VFS_NO_TIMEOUT;
    for (;;) {
        deliver_finished(queue, 0);
        os_mutex_lock(&queue->lock);
        bool is_done = id == VFS_ALL_REQUESTS ? queue->undelivered == 0 : !find_request(queue, id);
        os_mutex_unlock(&queue->lock);
        int64_t left_ms = deadline_ms - now_ms();
        if (is_done || left_ms <= 0) {
            error_reset();
            return is_done ? VFS_OK : error_finish(VFS_ERROR_TIMEOUT, __func__, NULL);
        }
        if (work_if_unattended(&queue->async->workers))
            continue;
        if (may_work && work_as_worker(&queue->async->workers, batch_suits_waiter, queue))
            continue;
        os_mutex_lock(&queue->lock);
        queue->awaited = id;
        if (id == VFS_ALL_REQUESTS ? queue->unfinished > 0 : queue->finished.count == 0)
            wait_for_progress(queue, awake_until_ns,
                              left_ms < DELIVERY_MS ? (uint32_t)left_ms : DELIVERY_MS);
        queue->awaited = 0;
        os_mutex_unlock(&queue->lock);
    }
}

/* Only a request with no turn to keep can finish here. The others see the flag when theirs comes.
 */
static void cancel_request(Request *request, RequestList *finished)
{
    VfsOperation operation = request->asked.operation;
    uint8_t waiting = REQUEST_WAITING;
    request->is_cancelled = true;
    if ((operation == VFS_OP_LOAD || operation == VFS_OP_OPEN) &&
        atomic_compare_exchange_strong(&request->stage, &waiting, REQUEST_TAKEN)) {
        request->status = VFS_ERROR_CANCELLED;
        request_list_add(finished, request);
    }
}

static void cancel_matching(VfsQueue *queue, VfsRequestId id, bool spares_writing)
{
    RequestList finished = {0};
    os_mutex_lock(&queue->lock);
    Request *one = id == VFS_ALL_REQUESTS ? NULL : find_request(queue, id);
    if (one)
        cancel_request(one, &finished);
    for (size_t slot = 0; id == VFS_ALL_REQUESTS && slot < queue->slot_count; slot++) {
        Submission *submission = queue->slots[slot].submission;
        for (size_t i = 0; submission && i < submission->count; i++)
            if (!spares_writing || only_reads(submission->requests[i].asked.operation))
                cancel_request(&submission->requests[i], &finished);
    }
    if (finished.count > 0)
        append_finished(queue, &finished);
    os_mutex_unlock(&queue->lock);
}

void vfs_cancel(VfsQueue *queue, VfsRequestId id)
{
    if (queue)
        cancel_matching(queue, id, false);
}

void vfs_queue_destroy(VfsQueue *queue)
{
    if (!queue)
        return;
    Vfs *vfs = queue->vfs;
    Async *async = queue->async;
    queue->is_closing = true;
    cancel_matching(queue, VFS_ALL_REQUESTS, true);
    uint64_t awake_until_ns = end_of_spinning(queue);
    for (bool is_idle = false; !is_idle;) {
        vfs_wait(queue, VFS_ALL_REQUESTS, VFS_NO_TIMEOUT);
        bool worked = vfs_work(vfs); /* a cancelled batch may be far back in its line */
        os_mutex_lock(&queue->lock);
        is_idle = queue->batches == 0 && queue->undelivered == 0;
        if (!is_idle && !worked)
            wait_for_progress(queue, awake_until_ns, DELIVERY_MS);
        os_mutex_unlock(&queue->lock);
    }
    os_mutex_lock(&async->lock);
    VFS_UNLINK_SINGLE(VfsQueue, async->queues, queue, next);
    os_mutex_unlock(&async->lock);
    os_condition_destroy(&queue->progressed);
    os_mutex_destroy(&queue->lock);
    memory_free(vfs, queue->slots);
    memory_free(vfs, queue);
}
