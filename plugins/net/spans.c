/* A span is the bytes of one range request. Readers share it, and each goes on as soon as its own
 * part has come. The spans of all files stay within one budget, which only those that a reader is
 * waiting for may exceed.
 *
 * A reply names its version before its body is read from the server's drive. If the file is written
 * over meanwhile, as `cp` does, the rest of the body is of the new one. So all but the start of a
 * long reply is kept back until a later reply has named the same version. */
#include "span.h"

/* A server reads this much at once with the version, and sends the rest as fast as it is taken. */
#define PROMPT_BYTES ((size_t)256 << 10)

/* ---- The list. All of these need the lock. ---- */

static bool has_failed(const Span *span)
{
    return span->exchange.is_done && span->filled < span->size;
}

/* What it has or will have. Of a failed one, the bytes that came count where each is paid for. */
static size_t usable_size(const Span *span)
{
    if (!has_failed(span))
        return span->size;
    return span->remote->is_exact ? span->filled : 0;
}

/* The span that holds `offset`, if any; or else lowers `*end` to where the next one starts. */
static Span *find(const Remote *remote, uint64_t offset, uint64_t *end)
{
    Span **first = &remote->net->shared->spans;
    for (Span **link = first, *span; (span = *link) != NULL; link = &span->next) {
        size_t size = span->remote == remote ? usable_size(span) : 0;
        if (size == 0 || span->offset + size <= offset)
            continue;
        if (span->offset <= offset) {
            *link = span->next;
            span->next = *first;
            return *first = span;
        }
        *end = span->offset < *end ? span->offset : *end;
    }
    return NULL;
}

static void discard(const VfsHost *host, Span *span)
{
    exchange_clear(&span->exchange);
    host->release(host, span->bytes);
    host->release(host, span);
}

/* Takes out the idle span that was kept for the shortest. */
static Span *evict(Shared *shared)
{
    Span **oldest = NULL;
    for (Span **link = &shared->spans, *span; (span = *link) != NULL; link = &span->next) {
        if (span->readers > 0 || !span->exchange.is_done)
            continue;
        span->kept_until = has_failed(span) ? 0 : span->kept_until;
        if (!oldest || span->kept_until <= (*oldest)->kept_until)
            oldest = link;
    }
    Span *span = oldest ? *oldest : NULL;
    if (span) {
        *oldest = span->next;
        shared->held_bytes -= span->capacity;
    }
    return span;
}

static Span *span_new(Remote *remote, uint64_t offset, size_t size)
{
    const VfsHost *host = remote->net->host;
    Span *span = vfs_allocate(host, sizeof *span);
    if (!span)
        return NULL;
    *span = (Span){.remote = remote,
                   .offset = offset,
                   .size = size,
                   .capacity = (size_t)whole_blocks(size),
                   .exchange.is_done = true};
    if ((span->bytes = vfs_allocate(host, size)) != NULL)
        return span;
    discard(host, span);
    return NULL;
}

static void make_room(const Net *net, size_t size)
{
    for (Span *old; net->shared->held_bytes + size > net->settings.buffer_bytes &&
                    (old = evict(net->shared)) != NULL;)
        discard(net->host, old);
}

/* What is still to be read leaves a quarter of the budget alone. Otherwise several streams would
 * push out each other's bytes before they were used. */
static bool may_read_ahead(const Net *net, uint64_t bytes)
{
    for (const Span *span = net->shared->spans; span; span = span->next)
        if (!has_failed(span) &&
            (!span->exchange.is_done || span->kept_until > net->shared->allocated_bytes))
            bytes += span->capacity;
    return bytes <= net->settings.buffer_bytes / 4 * 3;
}

static void add(Span *span, bool is_ahead)
{
    const Net *net = span->remote->net;
    Shared *shared = net->shared;
    shared->held_bytes += span->capacity;
    shared->allocated_bytes += span->capacity;
    span->kept_until = shared->allocated_bytes + (is_ahead ? net->settings.buffer_bytes : 0);
    span->next = shared->spans;
    shared->spans = span;
}

static uint64_t whole_units(const Remote *remote, uint64_t bytes)
{
    return remote->is_exact ? bytes : whole_blocks(bytes);
}

/* The span that holds the block at `offset`, which is requested if need be; or NULL. */
static Span *obtain(Remote *remote, uint64_t offset, uint64_t end, bool is_ahead)
{
    const Net *net = remote->net;
    end = whole_units(remote, end);
    if (end > remote->version.size)
        end = remote->version.size;
    Span *span = find(remote, offset, &end);
    if (span)
        return span;
    size_t size = vfs_part_size(end, offset, longest_span(net));
    if (is_ahead && !may_read_ahead(net, size))
        return NULL;
    make_room(net, size);
    if (!(span = span_new(remote, offset, size)))
        return NULL;
    add(span, is_ahead);
    range_request(span, is_ahead);
    return span;
}

/* ---- These take the lock ---- */

static void add_filled(Span *span)
{
    span->filled = span->size;
    span->is_cached[0] = true;
    lock(span->remote);
    make_room(span->remote->net, span->size);
    add(span, false);
    unlock(span->remote);
}

void spans_keep_start(Remote *remote)
{
    size_t size = range_unit(remote);
    Span *span = remote->start.size == size ? span_new(remote, 0, size) : NULL;
    if (span) {
        memcpy(span->bytes, remote->start.bytes, size);
        add_filled(span);
    }
    spool_clear(&remote->start);
}

/* Where the blocks from `offset` on that the disk cache lacks end. */
static uint64_t uncached_end(const Remote *remote, uint64_t offset, uint64_t end)
{
    if (!cache_takes(remote))
        return end;
    while (offset < end && !cache_has(remote, offset / BLOCK_BYTES))
        offset += BLOCK_BYTES;
    return offset;
}

static bool has_room_ahead(const Remote *remote, uint64_t offset, uint64_t end)
{
    lock(remote);
    bool has_room =
        may_read_ahead(remote->net, vfs_part_size(end, offset, longest_span(remote->net)));
    unlock(remote);
    return has_room;
}

uint64_t spans_fetch(Remote *remote, uint64_t offset, uint64_t end)
{
    for (offset -= offset % range_unit(remote); offset < end;) {
        if (cache_takes(remote) && !has_room_ahead(remote, offset, end))
            break; /* before asking the disk about each block */
        uint64_t run_end = uncached_end(remote, offset, end);
        if (run_end == offset) {
            offset += BLOCK_BYTES;
            continue;
        }
        lock(remote);
        const Span *span = obtain(remote, offset, run_end, true);
        uint64_t reached = span ? span->offset + usable_size(span) : offset;
        unlock(remote);
        if (reached <= offset)
            break;
        offset = reached;
    }
    return offset;
}

static Span *hold_existing(Remote *remote, uint64_t offset)
{
    lock(remote);
    Span *span = find(remote, offset, &(uint64_t){0});
    if (span)
        span->readers++;
    unlock(remote);
    return span;
}

static Span *hold_cached(Remote *remote, uint64_t offset)
{
    Span *span = span_new(remote, offset, vfs_part_size(remote->version.size, offset, BLOCK_BYTES));
    if (span && !cache_load(remote, offset / BLOCK_BYTES, span->bytes, span->size)) {
        discard(remote->net->host, span);
        return NULL;
    }
    if (span) {
        span->readers = 1;
        add_filled(span);
    }
    return span;
}

static Span *hold(Remote *remote, uint64_t offset, uint64_t end)
{
    Span *span = hold_existing(remote, offset);
    if (span || (cache_takes(remote) && (span = hold_cached(remote, offset)) != NULL))
        return span;
    end = uncached_end(remote, offset + BLOCK_BYTES, end);
    lock(remote);
    if ((span = obtain(remote, offset, end, false)) != NULL)
        span->readers++;
    unlock(remote);
    return span;
}

static void cache_blocks(Span *span, size_t start, size_t end)
{
    for (size_t i = start / BLOCK_BYTES; i * BLOCK_BYTES < end; i++)
        if (!atomic_exchange(&span->is_cached[i], true))
            cache_store(span->remote, span->offset / BLOCK_BYTES + i, span->bytes + i * BLOCK_BYTES,
                        vfs_part_size(span->size, i * BLOCK_BYTES, BLOCK_BYTES));
}

static VfsStatus await_bytes(Span *span, size_t goal)
{
    Engine *engine = span->remote->net->shared->engine;
    VfsStatus status = engine_await(engine, &span->exchange, &span->filled, goal);
    if (status == VFS_OK && span->filled < goal)
        return range_report(span);
    return status;
}

VfsStatus spans_vouch(Remote *remote, uint64_t number)
{
    if (remote->vouching_number >= number)
        return VFS_OK;
    Span *first_byte = span_new(remote, 0, 1);
    if (!first_byte)
        return VFS_ERROR_NO_MEMORY;
    lock(remote);
    range_request(first_byte, false);
    unlock(remote);
    VfsStatus status = await_bytes(first_byte, 1);
    engine_drop(remote->net->shared->engine, &first_byte->exchange);
    discard(remote->net->host, first_byte);
    return status;
}

/* Waits until the span's first `goal` bytes may be given out. */
static VfsStatus await_usable(Span *span, size_t goal, bool defers_checks)
{
    Remote *remote = span->remote;
    if (goal <= PROMPT_BYTES || remote->is_exact)
        return await_bytes(span, goal);
    /* The disk cache serves later readers, who may check nothing. */
    if (defers_checks && !cache_takes(remote)) {
        VfsStatus status = await_bytes(span, goal);
        raise_to(&remote->owed_number, span->awaited_number);
        return status;
    }
    /* Waiting for all of it lets one request vouch for all of it. */
    VfsStatus status = await_bytes(span, span->size);
    if (status != VFS_OK)
        return status;
    return spans_vouch(remote, span->awaited_number);
}

VfsStatus spans_read(Remote *remote, bool defers_checks, uint64_t offset, uint64_t useful_end,
                     void *buffer, size_t size, size_t *got)
{
    Shared *shared = remote->net->shared;
    uint64_t end = offset + (size < MOST_SPAN_BYTES ? size : MOST_SPAN_BYTES);
    if (end < useful_end)
        end = useful_end;
    Span *span = hold(remote, offset - offset % range_unit(remote), end);
    if (!span)
        return VFS_ERROR_NO_MEMORY;
    size_t start = (size_t)(offset - span->offset);
    size_t usable = usable_size(span);
    *got = vfs_part_size(usable > start ? usable : span->size, start, size);
    size_t goal = vfs_part_size(whole_units(remote, start + *got), 0, span->size);
    VfsStatus status = await_usable(span, goal, defers_checks);
    if (status == VFS_OK)
        memcpy(buffer, span->bytes + start, *got);
    if (status == VFS_OK && cache_takes(remote))
        cache_blocks(span, start, goal);

    lock(remote);
    span->was_read_to_end |= start + *got == span->size;
    bool has_more = !span->was_read_to_end && span->size > BLOCK_BYTES;
    span->readers--;
    span->kept_until =
        shared->allocated_bytes + (has_more ? remote->net->settings.buffer_bytes / 8 * 3 : 0);
    unlock(remote);
    engine_nudge(shared->engine);
    return status;
}

void spans_forget(Remote *remote)
{
    Shared *shared = remote->net->shared;
    Span *own = NULL;
    lock(remote);
    for (Span **link = &shared->spans, *span; (span = *link) != NULL;) {
        if (span->remote != remote) {
            link = &span->next;
            continue;
        }
        *link = span->next;
        shared->held_bytes -= span->capacity;
        span->exchange.is_dropped = true; /* all at once, so that none starts in another's place */
        span->next = own;
        own = span;
    }
    unlock(remote);
    for (Span *span; (span = own) != NULL;) {
        own = span->next;
        engine_drop(shared->engine, &span->exchange);
        discard(remote->net->host, span);
    }
}
