/* Requests that run on worker threads, through any device list, while the game goes on.
 *
 * A game submits requests to a queue and polls that once a frame. Each request that is accepted
 * gets its callback exactly once, on the thread that polls, waits on or destroys the queue. Any
 * thread may submit and cancel; one at a time may poll and wait. */
#ifndef VFS_ASYNC_H
#define VFS_ASYNC_H

#include "vfs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VfsQueue VfsQueue;
typedef uint64_t VfsRequestId;

#define VFS_ALL_REQUESTS ((VfsRequestId)0)

/* Each takes the fields of VfsRequest that it names. */
typedef enum VfsOperation {
    /* devices, path. Gives a blob; or, with a buffer and its size, fills that and fails with
     * VFS_ERROR_LIMIT if the file is larger. */
    VFS_OP_LOAD,
    VFS_OP_SAVE,     /* devices, path, data, size; in mode, any flags that go with VFS_WRITE */
    VFS_OP_OPEN,     /* devices, path, mode */
    VFS_OP_READ,     /* file, offset, buffer, size; short only at the end of the file */
    VFS_OP_WRITE,    /* file, data, size: at the cursor, so after the write before it */
    VFS_OP_WRITE_AT, /* the same, after a seek to offset */
    VFS_OP_CLOSE     /* file, after all that was submitted for it. Never use the file again. */
} VfsOperation;

/* A request never waits for a worker that is busy with a lower priority. */
typedef enum VfsPriority {
    VFS_PRIORITY_LOW = -1,
    VFS_PRIORITY_NORMAL,
    VFS_PRIORITY_HIGH,
    VFS_PRIORITY_URGENT
} VfsPriority;

typedef struct VfsResult {
    VfsRequestId id;
    VfsStatus status;
    const char *error; /* as vfs_last_error would say, or NULL; it and `path` last for the call */
    const char *path;
    size_t size;   /* the bytes that were loaded, read or written */
    VfsBlob blob;  /* from a load with no buffer: yours to free */
    VfsFile *file; /* from an open: yours to close */
} VfsResult;

/* It may call anything but vfs_queue_destroy and vfs_destroy. */
typedef void VfsDoneFunction(void *context, VfsResult *result);

/* The strings are copied. `buffer` and `data` are not, and must last until the callback. */
typedef struct VfsRequest {
    VfsOperation operation;
    VfsPriority priority;
    const char *devices; /* an alias is looked up when the request runs */
    const char *path;
    unsigned mode;
    VfsFile *file;
    uint64_t offset;
    void *buffer;
    const void *data;
    size_t size;
    VfsDoneFunction *done; /* optional */
    void *context;
    uint64_t reserved; /* 0 */
} VfsRequest;

VFS_API VfsStatus vfs_queue_create(Vfs *vfs, VfsQueue **out);

/* Cancels the loads, opens and reads, finishes the saves, writes and closes, and calls all their
 * callbacks. vfs_destroy does this to each queue that is left. Takes NULL. */
VFS_API void vfs_queue_destroy(VfsQueue *queue);

/* Accepts all of the requests or none, and does no I/O. They get the ids `*first_id`, that plus 1,
 * and so on; `first_id` may be NULL.
 *
 * The loads and reads of one call are a batch: they run in the order in which they are stored.
 * Requests on a file that is open for writing run in the order of submission, and so do saves of
 * one path. Nothing else is ordered. */
VFS_API VfsStatus vfs_submit(VfsQueue *queue, const VfsRequest *requests, size_t count,
                             VfsRequestId *first_id);

/* Calls the callbacks of finished requests, at most `limit` unless that is 0, without waiting.
 * Returns how many requests have not had theirs yet. If no worker can start, or vfs.conf asks for
 * none, it first works on the requests for about 4 ms. */
VFS_API size_t vfs_poll(VfsQueue *queue, size_t limit);

/* Polls until this request, or all, have had their callbacks; or else is VFS_ERROR_TIMEOUT. A wait
 * for all with VFS_NO_TIMEOUT may run parts of the queue's batches on this thread. */
VFS_API VfsStatus vfs_wait(VfsQueue *queue, VfsRequestId id, uint32_t timeout_ms);

/* The request, or all, end with VFS_ERROR_CANCELLED unless it is too late. A cancelled write or
 * close discards the file. An id that has had its callback is ignored. */
VFS_API void vfs_cancel(VfsQueue *queue, VfsRequestId id);

/* ---- Workers ---- */

/* Tells a job system to call vfs_work once. It runs on any thread, and must not call the library.
 */
typedef void VfsWorkFunction(void *context);

/* How many threads work at once for each priority. Idle ones also share large blocking reads. The
 * default is `[workers] count` in vfs.conf, or one a processor. With 0 the library starts none, and
 * leaves requests to vfs_work and vfs_wait. `has_work`, which may be NULL, is then called for each
 * piece of work. */
VFS_API VfsStatus vfs_set_workers(Vfs *vfs, unsigned count, VfsWorkFunction *has_work,
                                  void *context);

/* Does the most urgent piece of work on this thread, which may wait for I/O. False if there was
 * none. */
VFS_API bool vfs_work(Vfs *vfs);

#ifdef __cplusplus
}
#endif

#endif
