/* Reading ahead into two buffers: while one stretch of a file is used, a worker fetches the next.
 * Stretches that follow each other take the buffers in turn. */
#ifndef VFS_READ_AHEAD_H
#define VFS_READ_AHEAD_H

#include "vfs_plugin.h"

typedef enum VfsStretchState {
    VFS_STRETCH_EMPTY,
    VFS_STRETCH_FETCHING,
    VFS_STRETCH_READY,
    VFS_STRETCH_FAILED
} VfsStretchState;

typedef struct VfsStretch {
    VfsTask fetch;
    const struct VfsReadAhead *owner;
    VfsStretchState state;
    uint64_t offset;
    size_t size;
    uint8_t *room; /* the lead, then the bytes */
} VfsStretch;

/* Set the first three, and leave the rest as zeroes. */
typedef struct VfsReadAhead {
    VfsHandle *from;
    size_t stretch_bytes;
    size_t lead_bytes; /* for the caller to write to, before each stretch's bytes */
    VfsStretch halves[2];
} VfsReadAhead;

static inline uint8_t *vfs_stretch_data(const VfsStretch *stretch)
{
    return stretch->room + stretch->owner->lead_bytes;
}

static inline VfsStatus vfs_stretch_fetch(void *context)
{
    VfsStretch *stretch = (VfsStretch *)context;
    const VfsReadAhead *ahead = stretch->owner;
    return ahead->from->host->read(ahead->from, stretch->offset, vfs_stretch_data(stretch),
                                   ahead->stretch_bytes, &stretch->size);
}

static inline void vfs_stretch_drop(VfsStretch *stretch, const VfsHost *host)
{
    if (stretch->state == VFS_STRETCH_FETCHING)
        host->cancel_task(host, &stretch->fetch);
    stretch->state = VFS_STRETCH_EMPTY;
}

/* Waits for a stretch that is being fetched, or fetches an empty one on this thread. */
static inline VfsStatus vfs_stretch_finish(VfsStretch *stretch, const VfsHost *host)
{
    VfsStatus status = host->finish_task(host, &stretch->fetch);
    stretch->state = status == VFS_OK ? VFS_STRETCH_READY : VFS_STRETCH_FAILED;
    return status;
}

/* The stretch that starts at `offset`. A new one is empty, or failed if there is no memory. */
static inline VfsStretch *vfs_read_ahead_aim(VfsReadAhead *ahead, uint64_t offset)
{
    const VfsHost *host = ahead->from->host;
    VfsStretch *half = &ahead->halves[offset / ahead->stretch_bytes % 2];
    if (half->state != VFS_STRETCH_EMPTY && half->offset == offset)
        return half;
    vfs_stretch_drop(half, host);
    memset(&half->fetch, 0, sizeof half->fetch);
    half->fetch.run = vfs_stretch_fetch;
    half->fetch.context = half;
    half->owner = ahead;
    half->offset = offset;
    half->size = 0;
    if (!half->room)
        half->room = (uint8_t *)vfs_allocate(host, ahead->lead_bytes + ahead->stretch_bytes);
    if (!half->room)
        half->state = VFS_STRETCH_FAILED;
    return half;
}

/* Has a worker fetch the stretch at `offset`. False if that stretch has failed already. */
static inline bool vfs_read_ahead_start(VfsReadAhead *ahead, uint64_t offset)
{
    VfsStretch *next = vfs_read_ahead_aim(ahead, offset);
    if (next->state == VFS_STRETCH_EMPTY) {
        next->state = VFS_STRETCH_FETCHING;
        ahead->from->host->start_task(ahead->from->host, &next->fetch);
    }
    return next->state != VFS_STRETCH_FAILED;
}

/* Forgets what was fetched, and keeps the memory. No worker reads the file afterwards. */
static inline void vfs_read_ahead_drop(VfsReadAhead *ahead, const VfsHost *host)
{
    vfs_stretch_drop(&ahead->halves[0], host);
    vfs_stretch_drop(&ahead->halves[1], host);
}

static inline void vfs_read_ahead_free(VfsReadAhead *ahead, const VfsHost *host)
{
    vfs_read_ahead_drop(ahead, host);
    host->release(host, ahead->halves[0].room);
    host->release(host, ahead->halves[1].room);
}

#endif
