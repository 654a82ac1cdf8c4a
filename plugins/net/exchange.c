/* One request, try by try: what libcurl is told to send, and what it hands back. */
#include "http.h"

#include <curl/mprintf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#define MOST_DROPPED_BYTES ((uint64_t)64 << 10) /* for more, a new connection is cheaper */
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
    curl_url_cleanup(exchange->shortcut);
    exchange->reached = exchange->shortcut = NULL;
}

const CURLU *exchange_url(const Exchange *exchange)
{
    if (exchange->reached)
        return exchange->reached;
    return exchange->shortcut && !exchange->has_left_shortcut ? exchange->shortcut : exchange->url;
}

static bool is_received(const Exchange *exchange)
{
    return exchange->receiver && exchange->reply.code / 100 == 2;
}

static uint64_t upload_size(const Exchange *exchange)
{
    return exchange->body_part.size > 0 ? exchange->body_part.size : exchange->body->size;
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

static void note_progress(Exchange *exchange)
{
    exchange->has_moved = true;
    exchange->dripped_bytes = 0;
}

static size_t drop_body(Exchange *exchange, const char *bytes, size_t size)
{
    size_t kept = vfs_part_size(sizeof exchange->refusal - 1, exchange->dropped_bytes, size);
    if (kept > 0)
        memcpy(exchange->refusal + exchange->dropped_bytes, bytes, kept);
    exchange->dropped_bytes += size;
    exchange->has_enough = exchange->dropped_bytes > MOST_DROPPED_BYTES;
    return exchange->has_enough ? 0 : size;
}

static size_t on_body(char *bytes, size_t unit, size_t size, void *context)
{
    Exchange *exchange = context;
    const Reply *reply = &exchange->reply;
    (void)unit;
    exchange->dripped_bytes += size;
    if (exchange->dripped_bytes >= LEAST_PROGRESS_BYTES || exchange->may_drip)
        note_progress(exchange);
    if (reply->code == 0)
        begin_reply(exchange);
    if (!is_received(exchange))
        return drop_body(exchange, bytes, size);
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
    size_t size = vfs_part_size(upload_size(exchange), exchange->sent_bytes, unit * count);
    uint64_t offset = exchange->body_part.offset + exchange->sent_bytes;
    int error = spool_read(exchange->body, offset, buffer, size);
    note_progress(exchange);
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
    (void)server, (void)client, (void)server_port;
    Exchange *exchange = context;
    exchange->is_connected = true;
    exchange->client_port = client_port;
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

static bool add_header(Exchange *exchange, const char *line)
{
    struct curl_slist *longer = curl_slist_append(exchange->header_list, line);
    if (longer)
        exchange->header_list = longer;
    return longer != NULL;
}

static bool add_session_token(Exchange *exchange, const char *token)
{
    char *line = curl_maprintf("x-amz-security-token: %s", token);
    bool is_added = line && add_header(exchange, line);
    curl_free(line);
    return is_added;
}

/* libcurl cannot hash a body that it streams, so it is left out of the signature. libcurl 7.88 does
 * not send the header that says so, but it does sign by it. */
static bool set_signature(Exchange *exchange)
{
    const Account *account = exchange->settings->account;
    Keys keys = settings_keys(exchange->settings, exchange->url);
    if (!keys.id)
        return true;
    char scope[sizeof account->region + sizeof "aws:amz::s3"];
    (void)snprintf(scope, sizeof scope, "aws:amz:%s:s3", account->region);
    return SET(AWS_SIGV4, scope) && set_login(exchange, keys.id, keys.secret) &&
           add_header(exchange, "x-amz-content-sha256: UNSIGNED-PAYLOAD") &&
           (!keys.session_token || add_session_token(exchange, keys.session_token));
}

static bool set_credentials(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    CURLU *url = vfs_unconst(exchange->url);
    if (!url_same_server(url, exchange_url(exchange)))
        return true;
    if (url_is_bucket(url))
        return set_signature(exchange);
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

/* libcurl 7.88 signs each header that it is given: also "Expect:", which only keeps one from being
 * sent, and Accept-Encoding, which a proxy before a store may rewrite. A bucket gets neither. */
static bool set_preferences(Exchange *exchange)
{
    if (url_is_bucket(exchange_url(exchange)))
        return true;
    bool has_small_body = exchange->body && !exchange->body->file.is_open;
    return add_header(exchange, "Accept-Encoding: identity") &&
           (!has_small_body || add_header(exchange, "Expect:"));
}

static bool set_request(Exchange *exchange)
{
    char range[64];
    (void)snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, exchange->range_start,
                   exchange->range_end - 1);
    bool is_set =
        set_preferences(exchange) && (exchange->range_end == 0 || add_header(exchange, range));
    for (size_t i = 0; i < sizeof exchange->headers / sizeof *exchange->headers; i++)
        is_set = is_set && (!exchange->headers[i] || add_header(exchange, exchange->headers[i]));
    if (exchange->body)
        is_set = is_set && SET(UPLOAD, 1L) &&
                 SET(INFILESIZE_LARGE, (curl_off_t)upload_size(exchange)) &&
                 SET(READFUNCTION, on_upload) && SET(READDATA, exchange) &&
                 SET(SEEKFUNCTION, on_seek) && SET(SEEKDATA, exchange);
    return is_set && SET(CUSTOMREQUEST, exchange->method) &&
           SET(USERAGENT, "libvfs/" PACKAGE_VERSION);
}

static bool set_connection(Exchange *exchange)
{
    const Settings *settings = exchange->settings;
    const CURLU *server = exchange_url(exchange);
    char *address = NULL;
    if (url_is_bucket(server)) {
        const Account *account = settings->account;
        address = account_address(account, server);
        server = account->endpoint;
    } else {
        address = url_text(server, true);
    }
    bool is_set = address && SET(URL, address) && SET(SHARE, exchange->pool);
    curl_free(address);
#if LIBCURL_VERSION_NUM >= 0x075700
    is_set = is_set && SET(QUICK_EXIT, 1L); /* or giving up would wait for a name lookup */
#endif
    if (settings->ca_file) {
        is_set = is_set && SET(CAINFO, settings->ca_file);
        (void)SET(CAPATH, (char *)NULL); /* not every TLS library has such a folder */
    }
    /* Windows would refuse a certificate whose list of revocations is out of reach, as a proxy's
     * is. A libcurl without TLS does not know the option. */
    (void)SET(SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    (void)SET(PROXY_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    /* libcurl quietly sends a request again if a kept connection dies under it. */
    return is_set && SET(FRESH_CONNECT, (long)exchange->is_unrepeatable) &&
           (!server || !url_is_loopback(server) || SET(PROXY, "")) &&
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
    exchange->curl_error[0] = '\0';
    memset(exchange->refusal, 0, sizeof exchange->refusal);
    return SET(PRIVATE, exchange) && SET(ERRORBUFFER, exchange->curl_error) &&
           SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, exchange) && set_connection(exchange) &&
           set_request(exchange) && set_credentials(exchange) &&
           SET(HTTPHEADER, exchange->header_list);
}

void exchange_conclude(Exchange *exchange, CURLcode result)
{
    if (result == CURLE_OK && exchange->reply.code == 0)
        begin_reply(exchange);
    outcome_decide(exchange, result);
}
