/* Runs a batch, a run at a time, on as many workers as there are. The stores are told what comes
 * next, so that a drive or a server can work ahead. */
#include "async.h"

#define SMALL_BYTES ((uint64_t)32 << 10) /* for a larger one, copying costs more than a read */
#define RUN_BYTES ((uint64_t)128 << 10)  /* stays in a processor's cache */
#define RUN_GAP_BYTES ((uint64_t)4 << 10)
#define RUN_ITEMS 64
#define EXPECTED_GAP_BYTES ((uint64_t)128 << 10)

/* Whether `item` lies within `gap_bytes` after a stretch of `first`'s store that ends at `end`. */
static bool adjoins(const BatchItem *item, const BatchItem *first, uint64_t end, uint64_t gap_bytes)
{
    return item->store && item->store == first->store &&
           (item->offset <= end || item->offset - end <= gap_bytes);
}

static uint64_t end_with(const BatchItem *item, uint64_t end, uint64_t most_bytes)
{
    uint64_t own_end = item->offset + (item->size < most_bytes ? item->size : most_bytes);
    return own_end > end ? own_end : end;
}

static uint64_t expected_share(const BatchItem *item)
{
    return end_with(item, 0, EXPECTED_BYTES) - item->offset;
}

/* Keeps between one and two times EXPECTED_BYTES announced. A larger file announces its own rest.
 */
static void announce(Batch *batch)
{
    const BatchItem *end = batch->items + batch->count;
    const BatchItem *item = batch->items + batch->expected;
    uint64_t goal = batch->expected_bytes < EXPECTED_BYTES ? 2 * EXPECTED_BYTES : 0;
    while (item < end && batch->expected_bytes < goal) {
        const BatchItem *first = item;
        uint64_t stretch_end = first->offset;
        do {
            stretch_end = end_with(item, stretch_end, EXPECTED_BYTES);
            batch->expected_bytes += expected_share(item);
        } while (++item < end && stretch_end - first->offset < EXPECTED_BYTES &&
                 adjoins(item, first, stretch_end, EXPECTED_GAP_BYTES));
        if (first->store && !first->request->is_cancelled)
            handle_expect(first->store, first->offset, stretch_end - first->offset);
    }
    batch->expected = (size_t)(item - batch->items);
}

/* Whether `item` can share the read of a run that starts with `first` and so far ends at `end`. */
static bool joins_run(const BatchItem *item, const BatchItem *first, uint64_t end)
{
    if (item - first == RUN_ITEMS || first->size > SMALL_BYTES || item->size > SMALL_BYTES)
        return false;
    return adjoins(item, first, end, RUN_GAP_BYTES) &&
           item->offset + item->size - first->offset <= RUN_BYTES;
}

/* Moves the batch on, and returns how many items the run has. */
static size_t take_run(Batch *batch, ReadWindow *window)
{
    const BatchItem *first = &batch->items[batch->next];
    const BatchItem *item = first + 1;
    uint64_t end = first->offset + first->size;
    for (; item < batch->items + batch->expected && joins_run(item, first, end); item++)
        end = end_with(item, end, SMALL_BYTES);
    size_t count = (size_t)(item - first);
    *window = (ReadWindow){.file = count > 1 ? first->store : NULL,
                           .offset = first->offset,
                           .size = (size_t)(end - first->offset)};
    for (item = first; batch->is_planned && item < first + count; item++)
        batch->expected_bytes -= expected_share(item);
    batch->next += count;
    return count;
}

static void leave_batch(Batch *batch)
{
    if (atomic_fetch_sub(&batch->users, 1) > 1)
        return;
    for (size_t i = 0; i < batch->count; i++)
        layer_release(batch->items[i].held);
    queue_batch_ended(batch);
}

void batch_run(Work *work)
{
    Batch *batch = (Batch *)work;
    VfsQueue *queue = batch->submission->queue;
    if (batch->count > 1 && !batch->is_planned)
        batch_plan(batch);
    if (batch->is_planned)
        announce(batch);
    const BatchItem *items = batch->items + batch->next;
    ReadWindow window;
    size_t count = take_run(batch, &window);
    if (batch->next < batch->count) {
        atomic_fetch_add(&batch->users, 1);
        work_post(&queue->async->workers, work, batch->priority, URGENCY_BEGUN);
    }

    RequestList finished = {0};
    window_open(&window);
    for (size_t i = 0; i < count; i++)
        request_run(items[i].request, &finished);
    window_close(queue->vfs, &window);
    queue_publish(queue, &finished);
    leave_batch(batch);
}
