/* Takes a request through the checks that all must pass, and then through its method's steps. */
#include "serve.h"

#define READING_METHODS "OPTIONS, GET, HEAD, PROPFIND"
#define CHANGING_METHODS "PUT, MKCOL, DELETE, MOVE, COPY"
#define MAX_DRAINED_BYTES (1 << 20)

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct HeaderSearch {
    const char *name;
    bool (*test)(const char *value, const void *context);
    const void *context;
    size_t count;
} HeaderSearch;

static enum MHD_Result count_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    HeaderSearch *search = context;
    (void)kind;
    if (value && is_same_word(name, search->name))
        search->count += !search->test || search->test(value, search->context);
    return MHD_YES;
}

size_t request_count_headers(const Request *request, const char *name,
                             bool (*test)(const char *value, const void *context),
                             const void *context)
{
    HeaderSearch search = {name, test, context, 0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_header, &search);
    return search.count;
}

static void add_allowed_methods(Request *request)
{
    reply_add_header(request, MHD_HTTP_HEADER_ALLOW,
                     request->server->is_writable ? READING_METHODS ", " CHANGING_METHODS
                                                  : READING_METHODS);
}

Answer refuse_method(Request *request, const char *reason)
{
    Answer answer = refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, reason);
    add_allowed_methods(request);
    return answer;
}

static Answer options_finish(Request *request)
{
    Answer answer = reply_empty(request, MHD_HTTP_OK);
    add_allowed_methods(request);
    reply_add_header(request, "DAV", "1");
    return answer;
}

static const Method methods[] = {
    {"GET", .finish = download_finish},
    {"HEAD", .finish = download_finish},
    {"OPTIONS", .finish = options_finish},
    {"PROPFIND", .receive = propfind_receive, .finish = propfind_finish},
    {"PUT", .changes_files = true, upload_begin, upload_receive, upload_finish},
    {"MKCOL", .changes_files = true, .receive = make_folder_receive, make_folder_finish},
    {"DELETE", .changes_files = true, .finish = delete_finish},
    {"MOVE", .changes_files = true, .finish = move_finish},
    {"COPY", .changes_files = true, .finish = copy_finish},
};

static const Method *find_method(const char *name)
{
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    return NULL;
}

/* Where the end of a body is in doubt, a cut upload could pass for a whole one. */
static Answer check_framing(Request *request)
{
    const char *coding = request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    size_t claims = request_count_headers(request, MHD_HTTP_HEADER_TRANSFER_ENCODING, NULL, NULL) +
                    request_count_headers(request, MHD_HTTP_HEADER_CONTENT_LENGTH, NULL, NULL);
    if (claims > 1 || (coding && !is_same_word(coding, "chunked")))
        return refuse(request, MHD_HTTP_BAD_REQUEST, "a body needs one Content-Length, or chunks");
    return GO_ON;
}

static Answer check_method(Request *request)
{
    if (!request->method)
        return refuse_method(request, "the server does not have this method");
    if (request->method->changes_files && !request->server->is_writable)
        return refuse(request, MHD_HTTP_FORBIDDEN, "the server is read-only");
    if (request->method->changes_files && request_header(request, "If"))
        return refuse(request, MHD_HTTP_NOT_IMPLEMENTED, "the server takes If-Match, but not If");
    return GO_ON;
}

static Answer begin(Request *request, const char *url)
{
    bool asks_server = strcmp(url, "*") == 0 && request->method == find_method("OPTIONS");
    Answer answer = check_host(request);
    if (answer == GO_ON)
        answer = check_token(request);
    if (answer == GO_ON && !asks_server)
        answer = target_parse(request, url, MHD_HTTP_MISDIRECTED_REQUEST, &request->target);
    if (answer == GO_ON)
        answer = check_framing(request);
    if (answer == GO_ON)
        answer = check_method(request);
    if (answer == GO_ON)
        pace_pause(request, ALL_PATIENCE);
    return answer == GO_ON && request->method->begin ? request->method->begin(request) : answer;
}

static Answer finish(Request *request)
{
    pace_pause(request, ALL_PATIENCE);
    if (!request->method->changes_files)
        return request->method->finish(request);
    request->host->lock(request->server->change_lock);
    Answer answer = request->method->finish(request);
    request->host->unlock(request->server->change_lock);
    if (answer < MHD_HTTP_BAD_REQUEST)
        log_request(request, answer, NULL);
    return answer;
}

/* A reply before the end of the request closes the connection, and the client may then miss it. So
 * a refusal waits for a body that is short and already on its way. */
static bool is_worth_draining(const Request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    uint64_t size = 0;
    return !request_header(request, MHD_HTTP_HEADER_EXPECT) &&
           !request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) &&
           request_count_headers(request, MHD_HTTP_HEADER_CONTENT_LENGTH, NULL, NULL) <= 1 &&
           (!length || (vfs_take_decimal(&length, &size) && size <= MAX_DRAINED_BYTES));
}

static enum MHD_Result send_reply(Request *request)
{
    if (!request->response)
        return MHD_NO;
    return MHD_queue_response(request->connection, request->answer, request->response);
}

/* Called once with the headers, then for each piece of the body, then with nothing. */
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *url,
                                const char *method, const char *version, const char *body,
                                size_t *body_bytes, void **state)
{
    const VfsHost *host = ((Server *)server)->host;
    Request *request = *state;
    (void)version;
    if (!request) {
        if (!(request = *state = vfs_allocate(host, sizeof *request)))
            return MHD_NO;
        *request = (Request){server, host, connection, find_method(method), .query.host = host};
        host->error_text(VFS_OK); /* forgets this thread's last failure */
        request->answer = begin(request, url);
        pace_resume(request);
        return request->answer == GO_ON || is_worth_draining(request) ? MHD_YES
                                                                      : send_reply(request);
    }
    if (*body_bytes > 0) {
        if (request->answer == GO_ON && request->method->receive) {
            pace_pause(request, *body_bytes);
            request->answer = request->method->receive(request, body, *body_bytes);
            pace_resume(request);
        }
        *body_bytes = 0;
        return MHD_YES;
    }
    if (request->answer == GO_ON)
        request->answer = finish(request);
    return send_reply(request);
}

void request_end(void *server, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason)
{
    Request *request = *state;
    (void)server;
    (void)connection;
    (void)reason;
    if (!request)
        return;
    pace_resume(request);
    if (request->upload && request->answer == GO_ON)
        log_request(request, MHD_HTTP_BAD_REQUEST, "the upload was cut short, and is dropped");
    if (request->response)
        MHD_destroy_response(request->response);
    request->host->close(request->upload);
    text_free(&request->query);
    request->host->release(request->host, request);
    *state = NULL;
}
