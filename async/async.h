/* Asynchronous requests.
 *
 *   submission  the requests of one vfs_submit, in one allocation
 *   batch       those of them that are scheduled as one: the loads and reads of one priority, or a
 *               single request of another kind
 *   run         neighbours in a batch, which one worker takes together and serves from one read
 *   arena       the memory that a large batch's blobs share
 *   gate        makes the requests on one file, or the saves of one path, take turns */
#ifndef VFS_ASYNC_PRIVATE_H
#define VFS_ASYNC_PRIVATE_H

#include "workers.h"

#define SAVE_GATE_COUNT 61
#define ID_GENERATION_SHIFT 24
#define ID_SLOT_SHIFT 40
#define MAX_PENDING (((size_t)1 << ID_GENERATION_SHIFT) - 1)
#define TOO_MANY_PENDING "a queue holds %zu requests at most"
/* How much a store is told of at once. It has up to three times this to hold. */
#define EXPECTED_BYTES ((size_t)8 << 20)

typedef enum RequestStage {
    REQUEST_WAITING,
    REQUEST_TAKEN,
    REQUEST_DELIVERED
} RequestStage;

typedef struct Request {
    VfsRequest asked; /* its buffer, size and file become the result's */
    struct Submission *submission;
    struct Request *next; /* among those that are finished */
    char *error;
    VfsStatus status;
    _Atomic uint8_t stage;
    atomic_bool is_cancelled;
    bool owns_buffer;
} Request;

typedef struct RequestList {
    Request *first;
    Request *last;
    size_t count;
} RequestList;

static inline void request_list_append(RequestList *list, RequestList more)
{
    if (list->last)
        list->last->next = more.first;
    else
        list->first = more.first;
    list->last = more.last;
    list->count += more.count;
}

static inline void request_list_add(RequestList *list, Request *request)
{
    request_list_append(list, (RequestList){request, request, 1});
}

/* A request of a batch, and where its bytes are stored. */
typedef struct BatchItem {
    Request *request;
    VfsHandle *store; /* an archive's container or the file that is read; NULL if not known */
    uint64_t offset;
    uint64_t size;
    Layer *held; /* keeps `store` open, for this and other items */
} BatchItem;

typedef struct Arena Arena;

typedef struct Batch {
    Work work;
    struct Submission *submission;
    struct Batch *next_at_gate;
    VfsPriority priority;
    BatchItem *items;
    BatchItem *spare_items; /* as many again, for sorting */
    size_t count;
    Arena *arena; /* or NULL */
    bool is_planned;
    size_t next;             /* whoever runs `work` owns this and the next two */
    size_t expected;         /* the items before this have been announced to their stores */
    uint64_t expected_bytes; /* of those that are not yet taken */
    atomic_size_t users;     /* `work`, and each run that is under way */
} Batch;

typedef struct Submission {
    VfsQueue *queue;
    VfsRequestId first_id;
    atomic_size_t references; /* its batches, and one until all its requests are delivered */
    size_t count;
    size_t undelivered;
    Request requests[];
} Submission;

typedef struct QueueSlot {
    Submission *submission;
    uint32_t next_free;
    uint16_t generation;
} QueueSlot;

struct VfsQueue {
    Vfs *vfs;
    struct Async *async;
    VfsQueue *next;
    atomic_bool is_closing;

    OsMutex lock; /* guards the rest */
    OsCondition progressed;
    atomic_uint progress_count; /* rises as a waiter is woken */
    QueueSlot *slots;           /* an id is a slot, its generation and a place in its submission */
    size_t slot_count;
    size_t slot_capacity;
    uint32_t first_free; /* from 1, or 0 for none */
    RequestList finished;
    uint64_t moved_bytes; /* by the requests that have finished since a waiter was last woken */
    size_t unfinished;
    size_t undelivered;
    size_t batches; /* that may still touch the queue */
    VfsRequestId awaited;
};

/* Changed under the lock of Async. */
typedef struct Gate {
    atomic_size_t active;
    Batch *first; /* of those that wait */
    Batch *last;
} Gate;

/* What this built-in keeps for each Vfs. */
typedef struct Async {
    ConfigSection section;
    OsMutex lock; /* guards the two lists, and all gates */
    struct Background *backgrounds;
    VfsQueue *queues;
    Gate save_gates[SAVE_GATE_COUNT];
    OsCondition gate_cleared;
    _Atomic uint64_t unshared_until_ns; /* these two are shared_read.c's */
    _Atomic uint64_t piece_ns;
    Workers workers;
} Async;

/* While it is open, this thread's reads within it share one read of the file, made at the first. */
typedef struct ReadWindow {
    VfsHandle *file; /* NULL for none */
    uint64_t offset;
    size_t size;
    char *bytes;
} ReadWindow;

static inline bool takes_path(VfsOperation operation)
{
    return operation == VFS_OP_LOAD || operation == VFS_OP_SAVE || operation == VFS_OP_OPEN;
}

static inline bool only_reads(VfsOperation operation)
{
    return operation == VFS_OP_LOAD || operation == VFS_OP_OPEN || operation == VFS_OP_READ;
}

/* Whether it can run in any order with others of its kind. */
static inline bool is_batched(const VfsRequest *request)
{
    return request->operation == VFS_OP_LOAD ||
           (request->operation == VFS_OP_READ && file_handle(request->file)->mode == VFS_READ);
}

static inline VfsQueue *queue_of(const Request *request)
{
    return request->submission->queue;
}

/* async.c */
INTERNAL const BuiltIn *async_built_in(void);
INTERNAL Async *async_of(const Vfs *vfs);

/* queue.c */
/* Gives a submission its ids, and counts it as under way. */
INTERNAL VfsStatus queue_enrol(VfsQueue *queue, Submission *submission, size_t batch_count);
/* Moves finished requests to where a poll finds them. */
INTERNAL void queue_publish(VfsQueue *queue, RequestList *finished);
INTERNAL void queue_batch_ended(Batch *batch);

/* gate.c */
INTERNAL VfsStatus gate_attach(VfsQueue *queue, VfsFile *file);
/* Posts each batch now, or else when its turn comes. */
INTERNAL void gates_admit(Async *async, Batch *batches, size_t count);
INTERNAL void gate_leave(const Request *request);

/* plan.c: sorts a batch by where its bytes are stored, and gives it an arena if it is large. */
INTERNAL void batch_plan(Batch *batch);

/* sort.c */
INTERNAL void batch_sort(Batch *batch);

/* arena.c. The last two take NULL. */
/* For loads of about this many bytes as stored. NULL if they are better off without. */
INTERNAL Arena *arena_open(Vfs *vfs, uint64_t stored_bytes);
/* Detached memory that cannot be resized, or NULL if it has to come from elsewhere. */
INTERNAL void *arena_take(Arena *arena, uint64_t size);
/* Nothing more will be taken. The arena lasts until all that was taken is freed. */
INTERNAL void arena_close(Arena *arena);

/* batch.c */
INTERNAL void batch_run(Work *work);
/* A WorkFilter: whether it is a batch of `queue` whose next step reads local storage or plans. */
INTERNAL bool batch_suits_waiter(const Work *work, const void *queue);

/* window.c */
INTERNAL void window_open(ReadWindow *window);
INTERNAL void window_close(Vfs *vfs, ReadWindow *window);

/* request.c */
/* Adds it to `finished`, or else goes on in pieces and publishes it itself. */
INTERNAL void request_run(Request *request, Arena *arena, RequestList *finished);
/* Closes the file if the request is a load. */
INTERNAL void request_finish_reading(Request *request, Load *read, VfsStatus status,
                                     RequestList *finished);

/* transfer.c: reads `stated_size` bytes at `asked.offset` in pieces, which other workers may share,
 * and finishes the request. False if it is not worth that, or out of memory. */
INTERNAL bool transfer_start(Request *request, const Load *read);

/* shared_read.c: as handle_read, with the help of idle workers where that gains. */
INTERNAL VfsStatus shared_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got);

/* background.c. VfsHost has the first one's contract. */
INTERNAL VfsStatus background_start(VfsPlugin *plugin, void (*run)(void *context), void *context);
INTERNAL void backgrounds_finish(Async *async);

#endif
