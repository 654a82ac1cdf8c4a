/* What "serve" makes of a request. This file stands in for its request.c, which asks a connection
 * for the headers. */
#include "webdav.h"

#include "../../plugins/serve/serve.h"

#include <expat.h>

#define RESOURCE_COUNT 5
#define TOKEN "0123456789abcdef"

static const Message *current;

const char *request_header(const Request *request, const char *name)
{
    (void)request;
    return message_header(current, name);
}

size_t request_count_headers(const Request *request, const char *name,
                             bool (*test)(const char *value, const void *context),
                             const void *context)
{
    size_t count = 0;
    (void)request;
    for (size_t i = 0; i < current->header_count; i++)
        count +=
            is_same_word(current->names[i], name) && (!test || test(current->values[i], context));
    return count;
}

/* A refusal comes with its reply. */
static bool goes_on(Request *request, Answer answer)
{
    CHECK(answer == GO_ON ? !request->response : answer >= 400 && request->response);
    if (request->response)
        MHD_destroy_response(request->response);
    request->response = NULL;
    return answer == GO_ON;
}

/* A path is normal, and comes back from the URL that a listing would give for it. */
static bool check_target(Request *request, const char *url)
{
    static Target target;
    static Target again;
    if (!url || !goes_on(request, target_parse(request, url, MHD_HTTP_BAD_GATEWAY, &target)))
        return false;
    const char *normal = NULL;
    char *room = scratch(VFS_MAX_PATH_BYTES);
    CHECK(request->host->normalise(target.path, room, &normal) != VFS_OK ||
          strcmp(normal, target.path) == 0);
    CHECK(!strstr(text("/%s/", target.path), "/../"));
    CHECK_EQUAL(target.is_hidden, target.path[0] == '.' || strstr(target.path, "/."));
    Text href = {.host = request->host};
    text_add(&href, "/");
    text_add_url(&href, target.path);
    CHECK(goes_on(request, target_parse(request, href.data, MHD_HTTP_BAD_GATEWAY, &again)));
    CHECK_TEXT(again.path, target.path);
    text_free(&href);
    return true;
}

static bool check_range_and_conditions(const Request *request, const VfsStat *stat)
{
    ByteRange range;
    Answer answer = choose_range(request, stat, &range);
    CHECK(range.offset <= stat->size && range.size <= stat->size - range.offset);
    CHECK(answer == MHD_HTTP_PARTIAL_CONTENT ? range.size > 0 : range.size == stat->size);
    Answer for_reading = weigh_conditions(request, stat, true);
    Answer for_changing = weigh_conditions(request, stat, false);
    CHECK(for_changing == GO_ON || for_reading != GO_ON);
    return for_reading == GO_ON;
}

/* Whatever was asked for, the reply is XML. */
static bool check_properties(Request *request, const VfsStat *stat)
{
    PropertyQuery query;
    bool is_understood = goes_on(request, properties_parse(request, &query));
    if (is_understood) {
        Text xml = {.host = request->host};
        text_add(&xml, "<D:response xmlns:D=\"DAV:\">");
        properties_describe(request->server, &query, stat, &xml);
        text_add(&xml, "</D:response>");
        XML_Parser parser = XML_ParserCreateNS(NULL, '\n');
        if (XML_Parse(parser, xml.data, (int)xml.size, XML_TRUE) != XML_STATUS_OK)
            test_fail(__FILE__, __LINE__, "%s in %s", XML_ErrorString(XML_GetErrorCode(parser)),
                      xml.data);
        XML_ParserFree(parser);
        text_free(&xml);
    }
    text_free(&query.unknown);
    return is_understood;
}

/* Without a bearer, libmicrohttpd would be asked for the password. */
static bool check_bearer(Request *request)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!header || !vfs_after_prefix(header, "Bearer "))
        return true;
    bool is_let_in = goes_on(request, check_token(request));
    CHECK(!is_let_in || strstr(header, TOKEN));
    return is_let_in;
}

static VfsStat stat_of_resource(size_t number)
{
    switch (number) {
    case 0:
        return (VfsStat){
            .kind = VFS_KIND_FILE, .size = 100, .modified_ns = 3000000000, .version = 7};
    case 1: return (VfsStat){.kind = VFS_KIND_FILE};
    case 2: return (VfsStat){.kind = VFS_KIND_FILE, .size = INT64_MAX, .modified_ns = INT64_MIN};
    case 3: return (VfsStat){.kind = VFS_KIND_FOLDER};
    default: return (VfsStat){0};
    }
}

bool check_request(const VfsHost *host, const Message *message)
{
    char host_names[] = "game.test";
    Server server = {.host = host,
                     .address.is_loopback = true,
                     .host_names = {.data = host_names, .size = sizeof host_names},
                     .token = {TOKEN}};
    Request request = {.server = &server,
                       .host = host,
                       .query = {.data = (char *)message->body.data, .size = message->body.size}};
    current = message;
    bool is_accepted = goes_on(&request, check_host(&request));
    is_accepted &= check_bearer(&request);
    is_accepted &= check_target(&request, message->target);
    (void)check_target(&request, message_header(message, "Destination"));
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        VfsStat stat = stat_of_resource(i);
        is_accepted &= check_range_and_conditions(&request, &stat) || i > 0;
    }
    VfsStat described = stat_of_resource(message->header_count % RESOURCE_COUNT);
    return check_properties(&request, &described) && is_accepted;
}
