/* Runs a batch, a run at a time, on as many workers as there are. The stores are told what comes
 * next, so that a drive or a server can work ahead. */
#include "async.h"

#define SMALL_BYTES ((uint64_t)32 << 10) /* for a larger one, copying costs more than a read */
#define RUN_BYTES ((uint64_t)128 << 10)  /* stays in a processor's cache */
#define RUN_GAP_BYTES ((uint64_t)4 << 10)
#define RUN_ITEMS 64
#define EXPECTED_GAP_BYTES ((uint64_t)128 << 10)
#define PREFETCHED_BYTES 1024
#define CACHE_LINE_BYTES 64
#define QUICK_RUN_NS 20000 /* less than a drive takes to answer */
#define QUICK_START_NS 200000

/* Items that follow each other in a batch. */
typedef struct ItemRange {
    const BatchItem *first;
    const BatchItem *end;
} ItemRange;

typedef struct Run {
    ItemRange items;
    ReadWindow window;
} Run;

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

/* Takes from the front of `items` those that one announcement covers, and gives its size. A large
 * file announces its own rest. */
static uint64_t take_stretch(ItemRange *items)
{
    const BatchItem *first = items->first;
    uint64_t end = first->offset;
    do {
        end = end_with(items->first, end, EXPECTED_BYTES);
        items->first++;
    } while (items->first < items->end && end - first->offset < EXPECTED_BYTES &&
             adjoins(items->first, first, end, EXPECTED_GAP_BYTES));
    return end - first->offset;
}

/* Gives the items to announce, so that between one and two times EXPECTED_BYTES are. */
static ItemRange take_expected(Batch *batch)
{
    if (batch->expected < batch->next)
        batch->expected = batch->next;
    ItemRange rest = {batch->items + batch->expected, batch->items + batch->count};
    ItemRange taken = {rest.first, rest.first};
    if (!batch->is_planned || batch->expected_bytes >= EXPECTED_BYTES)
        return taken;
    while (rest.first < rest.end && batch->expected_bytes < 2 * EXPECTED_BYTES) {
        take_stretch(&rest);
        for (; taken.end < rest.first; taken.end++)
            batch->expected_bytes += expected_share(taken.end);
    }
    batch->expected = (size_t)(taken.end - batch->items);
    return taken;
}

static void announce(ItemRange *items)
{
    while (items->first < items->end) {
        const BatchItem *first = items->first;
        uint64_t size = take_stretch(items);
        if (first->store && !first->request->is_cancelled)
            handle_expect(first->store, first->offset, size);
    }
}

/* Whether `item` can share the read of a run that starts with `first` and so far ends at `end`. */
static bool joins_run(const BatchItem *item, const BatchItem *first, uint64_t end)
{
    if (item - first == RUN_ITEMS || first->size > SMALL_BYTES || item->size > SMALL_BYTES)
        return false;
    return adjoins(item, first, end, RUN_GAP_BYTES) &&
           item->offset + item->size - first->offset <= RUN_BYTES;
}

/* Moves the batch on, by at least one item but no further than to item number `limit`. */
static Run take_run(Batch *batch, size_t limit)
{
    const BatchItem *first = &batch->items[batch->next];
    const BatchItem *item = first + 1;
    uint64_t end = first->offset + first->size;
    for (; item < batch->items + limit && joins_run(item, first, end); item++)
        end = end_with(item, end, SMALL_BYTES);
    size_t count = (size_t)(item - first);
    for (size_t i = batch->next; i < batch->next + count && i < batch->expected; i++)
        batch->expected_bytes -= expected_share(&batch->items[i]);
    batch->next += count;
    ReadWindow window = {.file = count > 1 ? first->store : NULL,
                         .offset = first->offset,
                         .size = (size_t)(end - first->offset)};
    return (Run){{first, item}, window};
}

/* Sorting has scattered the requests, their paths and their buffers. Each is prefetched while the
 * request before it runs, which saves a batch of small files a tenth of its time. The prefetches
 * stand in this loop because gcc drops a function that does nothing else. */
static void do_run(const Batch *batch, Run *run, RequestList *finished)
{
    const BatchItem *last = batch->items + batch->count - 1;
    window_open(&run->window);
    for (const BatchItem *item = run->items.first; item < run->items.end; item++) {
        if (last - item >= 2) {
            VFS_PREFETCH(&item[2].request->asked.path);
            VFS_PREFETCH(&item[2].request->asked.size);
            VFS_PREFETCH(&item[2].request->stage);
            VFS_PREFETCH(item[1].request->asked.path);
        }
        if (item + 1 < run->items.end && item[1].request->asked.buffer) {
            const VfsRequest *next = &item[1].request->asked;
            for (size_t at = 0; at < next->size && at < PREFETCHED_BYTES; at += CACHE_LINE_BYTES)
                VFS_PREFETCH((const char *)next->buffer + at);
        }
        request_run(item->request, batch->arena, finished);
    }
    window_close(batch->submission->queue->vfs, &run->window);
}

static bool is_local(const BatchItem *item)
{
    return item->store && !item->store->is_remote;
}

static bool may_be_quick(const Batch *batch, const BatchItem *item)
{
    if (!is_local(item) || item->request->asked.operation != VFS_OP_READ)
        return false;
    if (item->size > SMALL_BYTES)
        return false;
    /* This file's reads take turns. If no other file is left, a second worker could only wait. */
    if (item->store->block_bytes == 0)
        return batch->items[batch->count - 1].store == item->store;
    return item->store->block_bytes <= SMALL_BYTES;
}

/* A small read of cached bytes takes less time than announcing it or passing it to another worker.
 * So a batch starts with neither, until a run proves slow or the batch proves long. */
static void start_quickly(Batch *batch)
{
    RequestList finished = {0};
    uint64_t start_ns = os_now_ns();
    uint64_t now_ns = start_ns;
    while (batch->next < batch->count && may_be_quick(batch, &batch->items[batch->next])) {
        uint64_t before_ns = now_ns;
        Run run = take_run(batch, batch->count);
        do_run(batch, &run, &finished);
        now_ns = os_now_ns();
        if (now_ns - before_ns > QUICK_RUN_NS || now_ns - start_ns > QUICK_START_NS)
            break;
    }
    queue_publish(batch->submission->queue, &finished);
}

static void share_and_run(Batch *batch)
{
    VfsQueue *queue = batch->submission->queue;
    const BatchItem *next = &batch->items[batch->next];
    /* No other worker can take a run until the batch is posted again, so announcing waits for that
     * unless it is pressing. A server has to be told in order. */
    ItemRange expected = take_expected(batch);
    if (expected.first == next || !is_local(next))
        announce(&expected);
    Run run = take_run(batch, batch->expected);
    if (batch->next < batch->count) {
        atomic_fetch_add(&batch->users, 1);
        work_post(&queue->async->workers, &batch->work, batch->priority, URGENCY_BEGUN);
    }
    announce(&expected);

    RequestList finished = {0};
    do_run(batch, &run, &finished);
    queue_publish(queue, &finished);
}

static void leave_batch(Batch *batch)
{
    if (atomic_fetch_sub(&batch->users, 1) > 1)
        return;
    for (size_t i = 0; i < batch->count; i++)
        layer_release(batch->items[i].held);
    arena_close(batch->arena);
    queue_batch_ended(batch);
}

void batch_run(Work *work)
{
    Batch *batch = (Batch *)work;
    if (batch->count > 1 && !batch->is_planned) {
        batch_plan(batch);
        start_quickly(batch);
    }
    if (batch->next < batch->count)
        share_and_run(batch);
    leave_batch(batch);
}

bool batch_suits_waiter(const Work *work, const void *queue)
{
    const Batch *batch = (const Batch *)work;
    if (work->run != batch_run || batch->submission->queue != queue || batch->count == 1)
        return false;
    return !batch->is_planned || is_local(&batch->items[batch->next]);
}
