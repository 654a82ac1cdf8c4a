/* Asynchronous requests.
 *
 *   submission  the requests of one vfs_submit, in one allocation
 *   lane        those of them that are scheduled as one: a batch of loads and reads with one
 *               priority, or a single request that has to wait for its turn
 *   gate        the turns of a file, or of the saves of a path */
#ifndef VFS_CORE_ASYNC_H
#define VFS_CORE_ASYNC_H

#include "files/file.h"

#define ID_GENERATION_SHIFT 24
#define ID_SLOT_SHIFT 40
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

static inline void request_list_add(RequestList *list, Request *request)
{
    *(list->last ? &list->last->next : &list->first) = request;
    list->last = request;
    list->count++;
}

/* A request of a lane, and where its bytes are stored. */
typedef struct Stop {
    Request *request;
    VfsHandle *store; /* an archive's container or the file that is read; NULL if not known */
    uint64_t offset;
    uint64_t size;
    Layer *held; /* keeps `store` open, for this and other stops */
} Stop;

typedef struct Lane {
    Work work;
    struct Submission *submission;
    struct Lane *next_at_gate;
    VfsPriority priority;
    Stop *stops;
    size_t count;
    bool is_planned;
    size_t next;             /* whoever runs `work` owns this and the next two */
    size_t expected;         /* the stops before this have been announced to their stores */
    uint64_t expected_bytes; /* of those that are not yet taken */
    atomic_size_t users;     /* `work`, and each run that is under way */
} Lane;

typedef struct Submission {
    VfsQueue *queue;
    VfsRequestId first_id;
    atomic_size_t references; /* its lanes, and one until all its requests are delivered */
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
    VfsQueue *next; /* in the Vfs */
    atomic_bool is_closing;

    OsMutex lock; /* guards the rest */
    OsCondition progressed;
    QueueSlot *slots; /* an id is a slot, its generation and a place in its submission */
    size_t slot_count;
    size_t slot_capacity;
    uint32_t first_free; /* from 1, or 0 for none */
    RequestList finished;
    size_t unfinished;
    size_t undelivered;
    size_t lanes; /* that may still touch the queue */
    VfsRequestId awaited;
};

/* queue.c */
/* Moves finished requests to where a poll finds them. */
void queue_publish(VfsQueue *queue, RequestList *finished);
void queue_lane_ended(Lane *lane);
void submission_release(Vfs *vfs, Submission *submission);

/* submit.c */
/* NULL for a load or an open. */
Gate *request_gate(Vfs *vfs, const Request *request);
void gate_leave(Vfs *vfs, Gate *gate);

/* batch.c */
void lane_run(Work *work);

/* request.c */
/* Adds it to `finished`, or else goes on in pieces and publishes it itself. */
void request_run(Request *request, RequestList *finished);
void request_finish(Request *request, VfsStatus status, RequestList *finished);

/* Closes the file if the request is a load. */
void request_finish_reading(Request *request, Load *read, VfsStatus status, RequestList *finished);

/* transfer.c: reads `stated_size` bytes at `asked.offset` in pieces, which other workers may share,
 * and finishes the request. False if it is not worth that, or out of memory. */
bool transfer_start(Request *request, const Load *read);

#endif
