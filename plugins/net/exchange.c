/* One request, try by try. Redirects are followed here and not by libcurl, so that each hop is
 * checked and gets only the credentials that are meant for it. */
#include "http.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#define MOST_REDIRECTS 8
#define MOST_DROPPED_BYTES ((uint64_t)64 << 10) /* for more, a new connection is cheaper */
#define FAIR_PROGRESS_BYTES ((uint64_t)64 << 10)
#define LEAST_PROGRESS_BYTES 1024 /* in each stall_timeout_ms, or a drip would never end */
#define RECEIVE_BUFFER_BYTES (256L << 10)

VfsStatus exchange_fail(Exchange *exchange, VfsStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(exchange->message, sizeof exchange->message, format, arguments);
    va_end(arguments);
    /* libcurl quotes names from certificates and redirects. */
    for (char *at = exchange->message; *at; at++)
        if ((uint8_t)*at < ' ' || (uint8_t)*at > '~')
            *at = '?';
    return exchange->status = status;
}

static VfsStatus check_spool(Exchange *exchange, int error)
{
    if (error == 0 || error == ENOMEM)
        return error == 0 ? VFS_OK : exchange_fail(exchange, VFS_ERROR_NO_MEMORY, "out of memory");
    return exchange_fail(exchange, vfs_temporary_status(error), VFS_TEMPORARY_FAILURE,
                         strerror(error));
}

VfsStatus exchange_spool(Exchange *exchange, Spool *spool, const uint8_t *bytes, size_t size)
{
    return check_spool(exchange, spool_write(spool, spool->size, bytes, size));
}

VfsStatus exchange_report(const Exchange *exchange)
{
    if (exchange->status == VFS_OK)
        return VFS_OK;
    return vfs_fail(exchange->settings->host, exchange->status, "%s", exchange->message);
}

void exchange_clear(Exchange *exchange)
{
    curl_url_cleanup(exchange->reached);
    exchange->reached = NULL;
}

static const CURLU *current_url(const Exchange *exchange)
{
    return exchange->reached    ? exchange->reached
           : exchange->shortcut ? exchange->shortcut
                                : exchange->url;
}

static bool is_method(const Exchange *exchange, const char *method)
{
    return strcmp(exchange->method, method) == 0;
}

static bool only_reads(const Exchange *exchange)
{
    return is_method(exchange, "GET") || is_method(exchange, "PROPFIND");
}

static bool is_received(const Exchange *exchange)
{
    return exchange->receiver && exchange->reply.code / 100 == 2;
}

/* To a change, 202 only promises to try, and 207 lists the parts that failed (RFC 4918, 9.6.1). */
static bool has_succeeded(const Exchange *exchange)
{
    long code = exchange->reply.code;
    return code / 100 == 2 && (only_reads(exchange) || (code != 202 && code != 207));
}

/* ---- libcurl's callbacks ---- */

static void begin_reply(Exchange *exchange)
{
    reply_read(exchange->easy, &exchange->reply);
    exchange->position = exchange->reply.offset;
    if (is_received(exchange) && exchange->reply.defect)
        exchange_fail(exchange, VFS_ERROR_IO, "the server's reply %s", exchange->reply.defect);
    else if (is_received(exchange))
        exchange->receiver->begin(exchange);
}

static size_t on_body(char *bytes, size_t unit, size_t size, void *context)
{
    Exchange *exchange = context;
    const Reply *reply = &exchange->reply;
    (void)unit;
    if ((exchange->dripped_bytes += size) >= LEAST_PROGRESS_BYTES)
        exchange->quiet_us = exchange->dripped_bytes = 0;
    if (reply->code == 0)
        begin_reply(exchange);
    if (!is_received(exchange)) {
        exchange->has_enough = (exchange->dropped_bytes += size) > MOST_DROPPED_BYTES;
        return exchange->has_enough ? 0 : size;
    }
    if (exchange->status == VFS_OK && exchange->position - reply->offset + size > reply->body_bytes)
        exchange_fail(exchange, VFS_ERROR_IO, "the server's reply is longer than it says");
    if (exchange->status == VFS_OK && !exchange->has_enough && size > 0)
        exchange->receiver->take(exchange, (const uint8_t *)bytes, size);
    exchange->position += size;
    bool is_at_end = exchange->position - reply->offset == reply->body_bytes;
    return exchange->status != VFS_OK || (exchange->has_enough && !is_at_end) ? 0 : size;
}

static size_t on_upload(char *buffer, size_t unit, size_t count, void *context)
{
    Exchange *exchange = context;
    size_t size = vfs_part_size(exchange->body->size, exchange->sent_bytes, unit * count);
    int error = spool_read(exchange->body, exchange->sent_bytes, buffer, size);
    exchange->quiet_us = 0;
    exchange->sent_bytes += size;
    return check_spool(exchange, error) == VFS_OK ? size : CURL_READFUNC_ABORT;
}

static int on_seek(void *context, curl_off_t offset, int origin)
{
    ((Exchange *)context)->sent_bytes = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static int on_connected(void *context, char *server, char *client, int server_port, int client_port)
{
    (void)server, (void)client, (void)server_port, (void)client_port;
    ((Exchange *)context)->is_connected = true;
    return CURL_PREREQFUNC_OK;
}

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)purpose;
    os_keep_from_children(socket);
    return CURL_SOCKOPT_OK;
}

/* ---- Starting a try ---- */

#define SET(option, value) (curl_easy_setopt(exchange->easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_login(Exchange *exchange, const char *user, const char *password)
{
    return SET(USERNAME, user ? user : "") && SET(PASSWORD, password ? password : "");
}

static bool set_credentials(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    CURLU *url = vfs_unconst(exchange->url);
    if (!url_same_server(url, current_url(exchange)))
        return true;
    char *user = NULL;
    char *password = NULL;
    (void)curl_url_get(url, CURLUPART_USER, &user, CURLU_URLDECODE);
    (void)curl_url_get(url, CURLUPART_PASSWORD, &password, CURLU_URLDECODE);
    bool is_home = settings->home && url_same_server(settings->home, url);
    bool is_set = true;
    if (user || password)
        is_set = set_login(exchange, user, password || !is_home ? password : settings->password);
    else if (is_home && settings->token)
        is_set = SET(HTTPAUTH, CURLAUTH_BEARER) && SET(XOAUTH2_BEARER, settings->token);
    else if (is_home && (settings->user || settings->password))
        is_set = set_login(exchange, settings->user, settings->password);
    curl_free(user);
    curl_free(password);
    return is_set;
}

static bool add_header(Exchange *exchange, const char *line)
{
    struct curl_slist *longer = curl_slist_append(exchange->header_list, line);
    if (longer)
        exchange->header_list = longer;
    return longer != NULL;
}

static bool set_request(Exchange *exchange)
{
    char range[64];
    (void)snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, exchange->range_start,
                   exchange->range_end - 1);
    const Spool *body = exchange->body;
    bool is_set = add_header(exchange, "Accept-Encoding: identity") &&
                  (exchange->range_end == 0 || add_header(exchange, range)) &&
                  (!body || body->file.is_open || add_header(exchange, "Expect:"));
    for (size_t i = 0; i < sizeof exchange->headers / sizeof *exchange->headers; i++)
        is_set = is_set && (!exchange->headers[i] || add_header(exchange, exchange->headers[i]));
    if (body)
        is_set = is_set && SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, (curl_off_t)body->size) &&
                 SET(READFUNCTION, on_upload) && SET(READDATA, exchange) &&
                 SET(SEEKFUNCTION, on_seek) && SET(SEEKDATA, exchange);
    return is_set && SET(CUSTOMREQUEST, exchange->method) &&
           SET(HTTPHEADER, exchange->header_list) && SET(USERAGENT, "libvfs/" PACKAGE_VERSION);
}

static bool set_connection(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    char *url = url_text(current_url(exchange), true);
    bool is_set = url && SET(URL, url);
    curl_free(url);
#if LIBCURL_VERSION_NUM >= 0x075700
    is_set = is_set && SET(QUICK_EXIT, 1L); /* or giving up would wait for a name lookup */
#endif
    if (settings->ca_file) {
        is_set = is_set && SET(CAINFO, settings->ca_file);
        (void)SET(CAPATH, (char *)NULL); /* not every TLS library has such a folder */
    }
    /* libcurl quietly sends a request again if a kept connection dies under it. */
    return is_set && SET(FRESH_CONNECT, (long)exchange->is_unrepeatable) &&
           (!url_is_loopback(current_url(exchange)) || SET(PROXY, "")) &&
           SET(PROTOCOLS_STR, "http,https") && SET(NOSIGNAL, 1L) &&
           SET(CONNECTTIMEOUT_MS, (long)settings->connect_timeout_ms) &&
           SET(BUFFERSIZE, RECEIVE_BUFFER_BYTES) && SET(SOCKOPTFUNCTION, on_socket) &&
           SET(PREREQFUNCTION, on_connected) && SET(PREREQDATA, exchange);
}

bool exchange_prepare(Exchange *exchange)
{
    exchange->status = VFS_OK;
    exchange->reply = (Reply){0};
    exchange->quiet_us = exchange->sent_bytes = exchange->dropped_bytes = exchange->dripped_bytes =
        0;
    exchange->is_connected = exchange->has_enough = false;
    exchange->tried_start = exchange->range_start;
    return SET(PRIVATE, exchange) && SET(ERRORBUFFER, exchange->curl_error) &&
           SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, exchange) && set_connection(exchange) &&
           set_request(exchange) && set_credentials(exchange);
}

/* ---- After a try ---- */

/* The failure is already recorded, and stands unless there is another try. */
static void retry(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    char *end = exchange->message + strlen(exchange->message);
    size_t room = sizeof exchange->message - (size_t)(end - exchange->message);
    uint64_t asked_ms = exchange->reply.retry_after_ms;
    if (exchange->range_start - exchange->tried_start >= FAIR_PROGRESS_BYTES)
        exchange->failures = 0;
    if (asked_ms > settings->stall_timeout_ms) {
        (void)snprintf(end, room, ", and asks to wait %" PRIu64 " s", asked_ms / 1000);
    } else if (exchange->failures < settings->retries) {
        /* Up to a half more, so that players who were cut off together do not return together. */
        uint64_t now_us = steady_us(settings->host);
        uint64_t delay_ms = settings->retry_delay_ms << exchange->failures++;
        delay_ms += now_us % (delay_ms / 2 + 1);
        delay_ms = delay_ms < settings->stall_timeout_ms ? delay_ms : settings->stall_timeout_ms;
        exchange->due_us = now_us + 1000 * (delay_ms > asked_ms ? delay_ms : asked_ms);
        exchange->stage = STAGE_WAITING;
    } else if (exchange->failures > 0) {
        (void)snprintf(end, room, ", after %u tries", exchange->failures + 1);
    }
}

static void conclude_broken(Exchange *exchange, CURLcode result)
{
    const char *why = exchange->curl_error[0] ? exchange->curl_error : curl_easy_strerror(result);
    bool is_late = result == CURLE_OPERATION_TIMEDOUT;
    VfsStatus status = is_late ? VFS_ERROR_TIMEOUT : VFS_ERROR_IO;
    exchange->reply = (Reply){0};
    if (result == CURLE_OUT_OF_MEMORY) {
        exchange_fail(exchange, VFS_ERROR_NO_MEMORY, "out of memory");
    } else if (result == CURLE_PEER_FAILED_VERIFICATION) {
        exchange_fail(exchange, VFS_ERROR_DENIED, "the server's certificate is not trusted: %s",
                      why);
    } else if (result == CURLE_SSL_CACERT_BADFILE) {
        exchange_fail(exchange, VFS_ERROR_CONFIG, "%s.ca_file: %s", exchange->settings->name, why);
    } else if (!exchange->is_connected) {
        exchange_fail(exchange, status, "cannot reach the server: %s", why);
        retry(exchange);
    } else {
        if (is_late)
            why = "it stalled for longer than stall_timeout_ms";
        exchange_fail(exchange, status, "the connection failed%s: %s",
                      only_reads(exchange) ? "" : ", so the change may or may not have been made",
                      why);
        if (!exchange->is_unrepeatable)
            retry(exchange);
    }
}

/* Only 307 and 308 promise that a change means the same at the new place. */
static bool is_redirect(const Exchange *exchange)
{
    long code = exchange->reply.code;
    return code == 307 || code == 308 || (only_reads(exchange) && code >= 301 && code <= 303);
}

static void follow(Exchange *exchange)
{
    const CURLU *from = current_url(exchange);
    const char *location = reply_header(exchange->easy, "Location");
    CURLU *to = location ? url_follow(from, location) : NULL;
    if (!to) {
        exchange_fail(exchange, VFS_ERROR_IO, "the server redirects to no http or https URL");
    } else if (is_method(exchange, "GET") && url_is_folder_of(to, from)) {
        exchange_fail(exchange, VFS_ERROR_IS_FOLDER, "is a folder");
    } else if (url_is_secure(from) && !url_is_secure(to)) {
        exchange_fail(exchange, VFS_ERROR_DENIED, "the server redirects from https to http");
    } else if (exchange->redirects++ == MOST_REDIRECTS) {
        exchange_fail(exchange, VFS_ERROR_LIMIT, "the server redirects more than %d times",
                      MOST_REDIRECTS);
    } else {
        exchange_clear(exchange);
        exchange->reached = to;
        exchange->stage = STAGE_WAITING;
        return;
    }
    curl_url_cleanup(to);
}

static void conclude_refused(Exchange *exchange)
{
    long code = exchange->reply.code;
    if (code == 404)
        exchange_fail(exchange, VFS_ERROR_NOT_FOUND, "not found");
    else
        exchange_fail(exchange, reply_status(code), "the server answers %s with %ld (%s)",
                      exchange->method, code, reply_words(code));
    bool was_put_off = code == 408 || code == 429 || code == 503;
    bool may_pass = (code == 500 && !exchange->fails_at_500) || code == 502 || code == 504;
    if (was_put_off || (may_pass && !exchange->is_unrepeatable)) {
        retry(exchange);
    } else if (exchange->shortcut && code != 412) { /* a signed one expires */
        exchange->shortcut = NULL;
        exchange_clear(exchange);
        exchange->stage = STAGE_WAITING;
    }
}

/* Some servers cap the length of a range. */
static void conclude_short(Exchange *exchange)
{
    exchange_fail(exchange, VFS_ERROR_IO, "the server sent less than was asked for");
    if (exchange->range_start - exchange->tried_start >= LEAST_PROGRESS_BYTES)
        exchange->stage = STAGE_WAITING;
    else
        retry(exchange);
}

void exchange_conclude(Exchange *exchange, CURLcode result)
{
    const Receiver *receiver = exchange->receiver;
    exchange->stage = STAGE_OVER;
    if (result == CURLE_OK && exchange->reply.code == 0)
        begin_reply(exchange);
    if (exchange->status != VFS_OK)
        return;
    if (result != CURLE_OK && !exchange->has_enough)
        conclude_broken(exchange, result);
    else if (is_redirect(exchange))
        follow(exchange);
    else if (!has_succeeded(exchange))
        conclude_refused(exchange);
    else if (receiver && receiver->wants_more && receiver->wants_more(exchange))
        conclude_short(exchange);
}
