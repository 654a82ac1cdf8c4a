/* What spans.c, which keeps spans, shares with range.c, which fills them. */
#ifndef VFS_NET_SPAN_H
#define VFS_NET_SPAN_H

#include "net.h"

typedef struct Span {
    struct Span *next; /* the latest used first */
    Remote *remote;
    uint64_t offset;
    size_t size;
    uint8_t *bytes;
    size_t capacity;
    atomic_size_t filled;
    uint64_t number;                 /* of its request */
    _Atomic uint64_t awaited_number; /* of the first request made after its latest bytes came */
    unsigned readers;
    bool was_read_to_end; /* so that reading in it again keeps nothing else from being fetched */
    uint64_t kept_until;  /* on the clock `allocated_bytes` */
    atomic_bool is_cached[MOST_SPAN_BYTES / BLOCK_BYTES];
    Exchange exchange;
} Span;

static inline void raise_to(_Atomic uint64_t *number, uint64_t least)
{
    uint64_t seen = *number;
    while (seen < least && !atomic_compare_exchange_weak(number, &seen, least))
        continue;
}

static inline void lock(const Remote *remote)
{
    remote->net->host->lock(remote->net->shared->lock);
}

static inline void unlock(const Remote *remote)
{
    remote->net->host->unlock(remote->net->shared->lock);
}

/* Needs the lock. */
void range_request(Span *span, bool is_ahead);
/* Makes the failure of its request this thread's. */
VfsStatus range_report(const Span *span);

#endif
