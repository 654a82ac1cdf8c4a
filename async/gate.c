/* Keeps the turns of requests. Reads of a file that is only read pass its gate together. Any other
 * request waits until the gate is clear. */
#include "async.h"
#include "vfs_hash.h"

#define CLOSE_POLL_MS 4

typedef struct FileGate {
    FileUser user; /* first, so that the file's user is this */
    Async *async;
    Gate gate;
} FileGate;

static void wait_until_clear(FileUser *user)
{
    FileGate *self = (FileGate *)user;
    Async *async = self->async;
    while (self->gate.active > 0) {
        if (work_if_unattended(&async->workers))
            continue;
        os_mutex_lock(&async->lock);
        if (self->gate.active > 0)
            os_condition_wait(&async->gate_cleared, &async->lock, CLOSE_POLL_MS);
        os_mutex_unlock(&async->lock);
    }
}

VfsStatus gate_attach(VfsQueue *queue, VfsFile *file)
{
    FileUser *known = *file_user(file);
    if (known)
        return VFS_OK;
    FileGate *added = memory_resize(queue->vfs, NULL, sizeof *added);
    if (!added)
        return VFS_ERROR_NO_MEMORY;
    *added = (FileGate){.user.wait = wait_until_clear, .async = queue->async};
    if (!atomic_compare_exchange_strong(file_user(file), &known, &added->user))
        memory_free(queue->vfs, added);
    return VFS_OK;
}

/* Saves share a few gates, by a name's ASCII letters in any case, which every spelling of one path
 * has alike. Two paths at one gate only take turns. */
static Gate *save_gate(Async *async, const char *typed)
{
    char scratch[VFS_MAX_PATH_BYTES];
    const char *path = NULL;
    if (path_normalise(typed, false, scratch, &path) != VFS_OK)
        path = typed;
    uint64_t hash = VFS_HASH_START;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            hash = VFS_HASH_START;
        else if ((uint8_t)*path < 0x80)
            hash = vfs_hash_byte(hash, vfs_ascii_lower(*path));
    }
    return &async->save_gates[hash % SAVE_GATE_COUNT];
}

/* NULL for a load or an open. */
static Gate *gate_of(const Request *request)
{
    const VfsRequest *asked = &request->asked;
    if (asked->operation == VFS_OP_SAVE)
        return save_gate(queue_of(request)->async, asked->path);
    if (takes_path(asked->operation))
        return NULL;
    FileUser *user = *file_user(asked->file);
    return &((FileGate *)user)->gate;
}

/* Needs the lock. Returns whether the batch may start. */
static bool gate_enter(Batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const Request *request = batch->items[i].request;
        Gate *gate = gate_of(request);
        if (!gate)
            continue;
        if (gate->active == 0 || is_batched(&request->asked)) {
            gate->active++;
            continue;
        }
        if (gate->last)
            gate->last->next_at_gate = batch;
        else
            gate->first = batch;
        gate->last = batch;
        return false;
    }
    return true;
}

/* All enter before any starts, and reads first, so that a close waits for the reads beside it. */
void gates_admit(Async *async, Batch *batches, size_t count)
{
    Batch *ready = NULL;
    Batch **end = &ready;
    os_mutex_lock(&async->lock);
    for (int pass = 0; pass < 2; pass++) {
        for (Batch *batch = batches; batch < batches + count; batch++) {
            int its_pass = is_batched(&batch->items[0].request->asked) ? 0 : 1;
            if (its_pass == pass && gate_enter(batch)) {
                *end = batch;
                end = &batch->next_at_gate;
            }
        }
    }
    os_mutex_unlock(&async->lock);
    for (Batch *next; ready; ready = next) {
        next = ready->next_at_gate;
        work_post(&async->workers, &ready->work, ready->priority, URGENCY_NEW);
    }
}

void gate_leave(const Request *request)
{
    Async *async = queue_of(request)->async;
    Gate *gate = gate_of(request);
    if (!gate)
        return;
    os_mutex_lock(&async->lock);
    Batch *next = gate->active == 1 ? gate->first : NULL;
    if (next) { /* it takes over this turn */
        gate->first = next->next_at_gate;
        if (!gate->first)
            gate->last = NULL;
    } else if (--gate->active == 0) {
        os_condition_wake_all(&async->gate_cleared);
    }
    os_mutex_unlock(&async->lock);
    if (next)
        work_post(&async->workers, &next->work, next->priority, URGENCY_BEGUN);
}
