/* Reading ahead into two buffers: while one stretch of a file is used, a worker fetches the next.
 * Stretches that follow each other take the buffers in turn. */
#ifndef VFS_READ_AHEAD_H
#define VFS_READ_AHEAD_H

#include "vfs_plugin.h"

typedef struct Stretch {
    VfsTask fetch;
    const struct ReadAhead *owner;
    enum {
        STRETCH_EMPTY,
        STRETCH_FETCHING,
        STRETCH_READY,
        STRETCH_FAILED
    } state;
    uint64_t offset;
    size_t size;
    uint8_t *room; /* the lead, then the bytes */
} Stretch;

/* Set the first three, and leave the rest as zeroes. */
typedef struct ReadAhead {
    VfsHandle *from;
    size_t stretch_bytes;
    size_t lead_bytes; /* for the caller to write to, before each stretch's bytes */
    Stretch halves[2];
} ReadAhead;

static inline uint8_t *stretch_data(const Stretch *stretch)
{
    return stretch->room + stretch->owner->lead_bytes;
}

static inline VfsStatus stretch_fetch(void *context)
{
    Stretch *stretch = context;
    const ReadAhead *ahead = stretch->owner;
    return ahead->from->host->read(ahead->from, stretch->offset, stretch_data(stretch),
                                   ahead->stretch_bytes, &stretch->size);
}

static inline void stretch_drop(Stretch *stretch, const VfsHost *host)
{
    if (stretch->state == STRETCH_FETCHING)
        host->cancel_task(host, &stretch->fetch);
    stretch->state = STRETCH_EMPTY;
}

/* Waits for a stretch that is being fetched, or fetches an empty one on this thread. */
static inline VfsStatus stretch_finish(Stretch *stretch, const VfsHost *host)
{
    VfsStatus status = host->finish_task(host, &stretch->fetch);
    stretch->state = status == VFS_OK ? STRETCH_READY : STRETCH_FAILED;
    return status;
}

/* The stretch that starts at `offset`. A new one is empty, or failed if there is no memory. */
static inline Stretch *read_ahead_aim(ReadAhead *ahead, uint64_t offset)
{
    const VfsHost *host = ahead->from->host;
    Stretch *half = &ahead->halves[offset / ahead->stretch_bytes % 2];
    if (half->state != STRETCH_EMPTY && half->offset == offset)
        return half;
    stretch_drop(half, host);
    *half = (Stretch){.fetch = {.run = stretch_fetch, .context = half},
                      .owner = ahead,
                      .offset = offset,
                      .room = half->room};
    if (!half->room)
        half->room = vfs_allocate(host, ahead->lead_bytes + ahead->stretch_bytes);
    if (!half->room)
        half->state = STRETCH_FAILED;
    return half;
}

/* Has a worker fetch the stretch at `offset`. False if that stretch has failed already. */
static inline bool read_ahead_start(ReadAhead *ahead, uint64_t offset)
{
    Stretch *next = read_ahead_aim(ahead, offset);
    if (next->state == STRETCH_EMPTY) {
        next->state = STRETCH_FETCHING;
        ahead->from->host->start_task(ahead->from->host, &next->fetch);
    }
    return next->state != STRETCH_FAILED;
}

/* Forgets what was fetched, and keeps the memory. No worker reads the file afterwards. */
static inline void read_ahead_drop(ReadAhead *ahead, const VfsHost *host)
{
    stretch_drop(&ahead->halves[0], host);
    stretch_drop(&ahead->halves[1], host);
}

static inline void read_ahead_free(ReadAhead *ahead, const VfsHost *host)
{
    read_ahead_drop(ahead, host);
    host->release(host, ahead->halves[0].room);
    host->release(host, ahead->halves[1].room);
}

#endif
