/* Accepts requests: checks them, and copies them into the batches of one submission. */
#include "async.h"

#include <string.h>

typedef struct Shape {
    size_t text_bytes;
    size_t single_count;
    size_t batched_counts[PRIORITY_COUNT];
} Shape;

static const char *problem_of(const VfsQueue *queue, const VfsRequest *request)
{
    VfsOperation operation = request->operation;
    if ((unsigned)operation > VFS_OP_CLOSE)
        return "has an unknown operation";
    if (request->priority < VFS_PRIORITY_LOW || request->priority > VFS_PRIORITY_URGENT)
        return "has an unknown priority";
    if (takes_path(operation) && !request->path)
        return "has no path";
    if (!takes_path(operation) &&
        (!request->file || file_handle(request->file)->host != &queue->vfs->host))
        return "has no file of this Vfs";
    bool reads = operation == VFS_OP_LOAD || operation == VFS_OP_READ;
    if (operation == VFS_OP_OPEN || operation == VFS_OP_CLOSE || request->size == 0 ||
        (reads ? request->buffer : request->data))
        return NULL;
    return reads ? "has a size but no buffer" : "has a size but no data";
}

/* A batch nearly always names one device list, which is then copied once. */
static bool has_new_devices(const VfsRequest *requests, size_t index)
{
    return takes_path(requests[index].operation) && requests[index].devices &&
           (index == 0 || !takes_path(requests[index - 1].operation) ||
            requests[index - 1].devices != requests[index].devices);
}

static VfsStatus check_and_measure(VfsQueue *queue, const VfsRequest *requests, size_t count,
                                   Shape *out)
{
    for (size_t i = 0; i < count; i++) {
        const VfsRequest *request = &requests[i];
        const char *problem = problem_of(queue, request);
        if (problem)
            return fail(VFS_ERROR_ARGUMENT, "request %zu %s", i, problem);
        if (queue->is_closing && only_reads(request->operation))
            return fail(VFS_ERROR_CANCELLED, "the queue is being destroyed");
        if (takes_path(request->operation))
            out->text_bytes += strlen(request->path) + 1;
        else if (gate_attach(queue, request->file) != VFS_OK)
            return VFS_ERROR_NO_MEMORY;
        if (has_new_devices(requests, i))
            out->text_bytes += strlen(request->devices) + 1;
        if (is_batched(request))
            out->batched_counts[request->priority - VFS_PRIORITY_LOW]++;
        else
            out->single_count++;
    }
    return VFS_OK;
}

/* What is not yet used of a submission's one allocation. */
typedef struct Room {
    Batch *batches;
    BatchItem *items;
    BatchItem *spare_items;
    char *text;
} Room;

static const char *keep_text(Room *room, const char *text)
{
    size_t bytes = strlen(text) + 1;
    const char *copy = memcpy(room->text, text, bytes);
    room->text += bytes;
    return copy;
}

static Batch *open_batch(Room *room, const Request *first, size_t item_count)
{
    Batch *batch = room->batches++;
    *batch = (Batch){.work.run = batch_run,
                     .submission = first->submission,
                     .priority = first->asked.priority,
                     .items = room->items,
                     .spare_items = room->spare_items,
                     .users = 1};
    room->items += item_count;
    room->spare_items += item_count;
    return batch;
}

static void copy_requests(Submission *submission, const VfsRequest *requests, const Shape *shape,
                          Room *room)
{
    Batch *reads[PRIORITY_COUNT] = {0};
    const char *devices = NULL;
    for (size_t i = 0; i < submission->count; i++) {
        Request *request = &submission->requests[i];
        VfsRequest *asked = &request->asked;
        *request = (Request){.asked = requests[i], .submission = submission};
        asked->path = takes_path(asked->operation) ? keep_text(room, asked->path) : NULL;
        if (has_new_devices(requests, i))
            devices = keep_text(room, requests[i].devices);
        if (asked->devices)
            asked->devices = devices;
        size_t level = (size_t)(asked->priority - VFS_PRIORITY_LOW);
        if (is_batched(asked) && !reads[level])
            reads[level] = open_batch(room, request, shape->batched_counts[level]);
        Batch *batch = is_batched(asked) ? reads[level] : open_batch(room, request, 1);
        batch->items[batch->count++] = (BatchItem){.request = request};
    }
}

static VfsStatus submit(VfsQueue *queue, const VfsRequest *requests, size_t count,
                        VfsRequestId *first_id)
{
    if (count > MAX_PENDING)
        return fail(VFS_ERROR_LIMIT, TOO_MANY_PENDING, MAX_PENDING);
    Shape shape = {0};
    VfsStatus status = check_and_measure(queue, requests, count, &shape);
    if (status != VFS_OK)
        return status;
    size_t batch_room = shape.single_count + (count < PRIORITY_COUNT ? count : PRIORITY_COUNT);
    Submission *submission =
        memory_resize(queue->vfs, NULL,
                      sizeof *submission + count * (sizeof(Request) + 2 * sizeof(BatchItem)) +
                          batch_room * sizeof(Batch) + shape.text_bytes);
    if (!submission)
        return VFS_ERROR_NO_MEMORY;
    *submission = (Submission){.queue = queue, .count = count, .undelivered = count};
    BatchItem *items = (BatchItem *)(submission->requests + count);
    Batch *batches = (Batch *)(items + 2 * count);
    Room room = {batches, items, items + count, (char *)(batches + batch_room)};
    copy_requests(submission, requests, &shape, &room);
    size_t batch_count = (size_t)(room.batches - batches);
    submission->references = batch_count + 1;

    status = queue_enrol(queue, submission, batch_count);
    if (first_id)
        *first_id = submission->first_id;
    if (status == VFS_OK)
        gates_admit(queue->async, batches, batch_count);
    else
        memory_free(queue->vfs, submission);
    return status;
}

VfsStatus vfs_submit(VfsQueue *queue, const VfsRequest *requests, size_t count,
                     VfsRequestId *first_id)
{
    if (first_id)
        *first_id = UINT64_MAX; /* no request's, and not "all" */
    if (!queue || (!requests && count > 0))
        return error_bad_call(__func__);
    error_reset();
    if (count == 0)
        return VFS_OK;
    return error_finish(submit(queue, requests, count, first_id), __func__, NULL);
}
