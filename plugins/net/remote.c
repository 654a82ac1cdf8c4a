/* Finds a file's size and version with a GET, since a signed URL allows no other method. The same
 * request brings its first block. A file whose ranges cannot be proved to belong together is
 * fetched whole, in one reply. */
#include "net.h"

#define MOST_UNSETTLED_BYTES ((uint64_t)16 << 20) /* for more, waiting is cheaper than fetching */
#define SETTLING_MS 2000

typedef struct Question {
    Remote *remote;
    Want want;
} Question;

uint64_t net_hash(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = seed ^ size;
    VfsReader reader = vfs_reader(bytes, size);
    for (int extra_rounds = 2; reader.left > 0 || extra_rounds-- > 0;) {
        hash ^= reader.left >= sizeof hash ? vfs_take_u64(&reader) : vfs_take_u8(&reader);
        hash *= 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static VfsStatus hash_url(const CURLU *url, bool with_query, uint64_t *hash)
{
    char *text = url_text(url, with_query);
    if (!text)
        return VFS_ERROR_NO_MEMORY;
    *hash = net_hash(*hash, text, strlen(text));
    curl_free(text);
    return VFS_OK;
}

static VfsStatus too_large(Exchange *exchange)
{
    return exchange_fail(exchange, VFS_ERROR_LIMIT,
                         "the server gives no ranges, or no ETag or time to check them by, and the "
                         "whole file is larger than %s.download_limit",
                         exchange->settings->name);
}

static VfsStatus begin_answer(Exchange *exchange)
{
    const Question *question = exchange->context;
    const Reply *reply = &exchange->reply;
    spool_clear(&question->remote->start);
    if (reply->code == 206 ? reply->offset != 0 || question->want == WANT_ALL : reply->code != 200)
        return exchange_fail(exchange, VFS_ERROR_IO,
                             "the server's reply (%ld) is not what was asked for", reply->code);
    if (reply->body_bytes == UNKNOWN_SIZE)
        return VFS_OK;
    exchange->has_enough = reply->body_bytes > BLOCK_BYTES &&
                           (reply->code == 206 || question->want < WANT_START_OR_ALL);
    return !exchange->has_enough && reply->body_bytes > exchange->settings->download_limit_bytes
               ? too_large(exchange)
               : VFS_OK;
}

static VfsStatus take_answer(Exchange *exchange, const uint8_t *bytes, size_t size)
{
    Spool *spool = &((const Question *)exchange->context)->remote->start;
    if (spool->size + size > exchange->settings->download_limit_bytes)
        return too_large(exchange);
    return exchange_spool(exchange, spool, bytes, size);
}

static VfsStatus learn(Remote *remote, Exchange *exchange)
{
    const Reply *reply = &exchange->reply;
    Version *version = &remote->version;
    *version = reply->version;
    remote->trust = reply->trust;
    remote->is_page = reply->is_page;
    remote->has_ranges = reply->code == 206;
    if (!remote->has_ranges && !exchange->has_enough)
        version->size = remote->start.size;
    remote->is_whole = remote->start.size == version->size;
    remote->asked_us = steady_us(remote->net->host);
    curl_url_cleanup(remote->shortcut);
    remote->shortcut = exchange->reached;
    exchange->reached = NULL;
    (void)snprintf(remote->if_match, sizeof remote->if_match, "If-Match: %s", version->etag);

    const char *tag = version_tag(version);
    const uint64_t numbers[] = {version->size, (uint64_t)version->modified_s};
    remote->stamp = net_hash(net_hash(remote->url_hash, numbers, sizeof numbers), tag, strlen(tag));
    /* An ETag means nothing at another URL. */
    return remote->shortcut ? hash_url(remote->shortcut, false, &remote->stamp) : VFS_OK;
}

/* 0 for no range. */
static uint64_t first_range_end(const Remote *remote, Want want)
{
    if (want == WANT_ALL)
        return 0;
    if (want == WANT_FACTS || want == WANT_EXACT)
        return 1;
    bool is_cached = remote->net->cache.folder && cache_has(remote, 0);
    return is_cached ? 1 : BLOCK_BYTES;
}

/* A bucket that may not be listed gives 403 for a missing key. Nothing tells that from a file that
 * is withheld, and then a lower mount must not answer, so the user has to say which it is. */
static VfsStatus explain_forbidden(const Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    if (settings->is_403_missing)
        return vfs_fail(settings->host, VFS_ERROR_NOT_FOUND, "not found");
    return vfs_fail(settings->host, VFS_ERROR_DENIED,
                    "%s; if it says so of missing files, as a bucket does that may not be listed, "
                    "set %s.missing_is_403 = yes",
                    exchange->message, settings->name);
}

static VfsStatus ask(Remote *remote, Want want)
{
    static const Receiver receiver = {begin_answer, take_answer, NULL};
    Exchange exchange = {.settings = &remote->net->settings,
                         .method = "GET",
                         .url = remote->url,
                         .receiver = &receiver,
                         .context = &(Question){remote, want},
                         .range_end = first_range_end(remote, want)};
    VfsStatus status = engine_run(&exchange);
    if (exchange.reply.code == 403 && !exchange.reply.is_explained)
        status = explain_forbidden(&exchange);
    bool is_empty = exchange.reply.code == 416 && want != WANT_ALL;
    if (status == VFS_OK)
        status = learn(remote, &exchange);
    exchange_clear(&exchange);
    bool lacks_size = status == VFS_OK && remote->version.size == UNKNOWN_SIZE;
    return is_empty || lacks_size ? ask(remote, WANT_ALL) : status;
}

VfsStatus remote_ask(Net *net, const CURLU *url, Want want, Remote **out)
{
    Remote *remote = *out = vfs_allocate(net->host, sizeof *remote);
    if (!remote)
        return VFS_ERROR_NO_MEMORY;
    *remote = (Remote){.net = net, .url = curl_url_dup(vfs_unconst(url)), .start.host = net->host};
    remote->is_exact = want == WANT_EXACT;
    VfsStatus status = remote->url ? hash_url(url, true, &remote->url_hash) : VFS_ERROR_NO_MEMORY;
    return status == VFS_OK ? ask(remote, want) : status;
}

static VfsStatus ask_again_later(Remote *remote)
{
    VfsStatus status = engine_sleep(remote->net->shared->engine, SETTLING_MS);
    if (status != VFS_OK)
        return status;
    return ask(remote, WANT_START_OR_ALL);
}

static bool can_be_read(const Remote *remote)
{
    if (remote->is_whole)
        return true;
    return remote->has_ranges && (remote->is_exact || remote->trust == TRUST_FULL);
}

VfsStatus remote_settle(Remote *remote)
{
    if (!can_be_read(remote) && remote->trust == TRUST_LATER &&
        remote->version.size > MOST_UNSETTLED_BYTES) {
        VfsStatus status = ask_again_later(remote);
        if (status != VFS_OK)
            return status;
    }
    if (!can_be_read(remote))
        return ask(remote, WANT_ALL);

    if (remote->start.size == vfs_part_size(remote->version.size, 0, BLOCK_BYTES) &&
        remote->has_ranges && cache_takes(remote))
        cache_store(remote, 0, remote->start.bytes, (size_t)remote->start.size);
    if (!remote->is_whole)
        spans_keep_start(remote);
    return VFS_OK;
}

/* Whether all of the file may have been read now, in order or not. */
static bool may_complete(Remote *remote, uint64_t offset, size_t size)
{
    uint64_t deferred_bytes = atomic_fetch_add(&remote->deferred_bytes, size) + size;
    return offset + size == remote->version.size || deferred_bytes >= remote->version.size;
}

VfsStatus remote_read(Remote *remote, bool defers_checks, uint64_t offset, void *buffer,
                      size_t size, size_t *got)
{
    if ((size = vfs_part_size(remote->version.size, offset, size)) == 0)
        return VFS_OK;
    if (remote->is_whole) {
        *got = size;
        return spool_report(&remote->start, spool_read(&remote->start, offset, buffer, size));
    }
    uint64_t useful_end = ahead_notice(remote, offset, size);
    VfsStatus status = spans_read(remote, defers_checks, offset, useful_end, buffer, size, got);
    if (status == VFS_OK && defers_checks && may_complete(remote, offset, *got))
        return spans_vouch(remote, remote->owed_number);
    return status;
}

void remote_free(Remote *remote)
{
    if (!remote)
        return;
    spans_forget(remote);
    spool_clear(&remote->start);
    curl_url_cleanup(remote->url);
    curl_url_cleanup(remote->shortcut);
    remote->net->host->release(remote->net->host, remote);
}
