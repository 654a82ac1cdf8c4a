/* The request that fills a span, and the checks that its reply is of the file that was opened. */
#include "span.h"

/* Never "not found": that would let a lower mount answer. */
#define CHANGED_STATUS VFS_ERROR_IO
#define CHANGED_TEXT "the file has changed on the server since it was opened"

/* So that later requests do not try the link that expired, or the mirror that failed. */
static void renew_shortcut(Remote *remote, const Exchange *exchange)
{
    CURLU *renewed = exchange->reached ? curl_url_dup(exchange->reached) : NULL;
    lock(remote);
    CURLU *old = remote->shortcut;
    remote->shortcut = renewed;
    unlock(remote);
    curl_url_cleanup(old);
}

static bool is_same_file(const Remote *remote, const Version *seen)
{
    if (remote->is_exact)
        return seen->size == remote->version.size || seen->size == UNKNOWN_SIZE;
    return version_agrees(&remote->version, seen);
}

static VfsStatus begin_range(Exchange *exchange)
{
    const Span *span = exchange->context;
    const Reply *reply = &exchange->reply;
    if ((reply->code != 200 && reply->code != 206) || reply->offset > exchange->range_start)
        return exchange_fail(exchange, VFS_ERROR_IO,
                             "the server sent another range than was asked for");
    if (!is_same_file(span->remote, &reply->version))
        return exchange_fail(exchange, CHANGED_STATUS, CHANGED_TEXT);
    if (exchange->reached || exchange->has_left_shortcut)
        renew_shortcut(span->remote, exchange);
    raise_to(&span->remote->vouching_number, span->number);
    return VFS_OK;
}

/* A server may send more than was asked for, at either end. */
static VfsStatus take_range(Exchange *exchange, const uint8_t *bytes, size_t size)
{
    Span *span = exchange->context;
    uint64_t skipped = exchange->range_start - exchange->position;
    size_t part = vfs_part_size(size, skipped, span->size - span->filled);
    if (part > 0)
        memcpy(span->bytes + span->filled, bytes + skipped, part);
    span->awaited_number = span->remote->request_count + 1;
    span->filled += part;
    exchange->range_start += part;
    exchange->has_enough = span->filled == span->size;
    return VFS_OK;
}

static bool lacks_bytes(const Exchange *exchange)
{
    return exchange->range_start < exchange->range_end;
}

void range_request(Span *span, bool is_ahead)
{
    static const Receiver receiver = {begin_range, take_range, lacks_bytes};
    Remote *remote = span->remote;
    bool is_guarded = !remote->is_exact && version_has_strong_etag(&remote->version);
    span->number = ++remote->request_count;
    span->exchange =
        (Exchange){.settings = &remote->net->settings,
                   .method = "GET",
                   .url = remote->url,
                   .shortcut = remote->shortcut ? curl_url_dup(remote->shortcut) : NULL,
                   .headers = {is_guarded ? remote->if_match : NULL},
                   .receiver = &receiver,
                   .context = span,
                   .range_start = span->offset,
                   .range_end = span->offset + span->size,
                   .is_ahead = is_ahead && !remote->is_exact};
    engine_submit(remote->net->shared->engine, &span->exchange);
}

VfsStatus range_report(const Span *span)
{
    const Exchange *exchange = &span->exchange;
    if (exchange->reply.code == 412 || exchange->reply.code == 416 ||
        exchange->status == VFS_ERROR_NOT_FOUND || exchange->status == VFS_ERROR_IS_FOLDER)
        return vfs_fail(exchange->settings->host, CHANGED_STATUS, CHANGED_TEXT);
    return exchange_report(exchange);
}
