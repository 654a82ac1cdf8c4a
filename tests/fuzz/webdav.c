/* What "net" makes of a reply, whose START is its status. Any other START is a request. */
#include "webdav.h"

#include "../../plugins/net/http.h"
#include "../../plugins/net/multistatus.h"

#include <inttypes.h>

/* Each line gets memory of its own, so that a read past it shows. */
static char *take_line(VfsReader *input)
{
    const uint8_t *end = memchr(input->next, '\n', input->left);
    size_t size = end ? (size_t)(end - input->next) : input->left;
    char *line = memcpy(scratch(size), vfs_take_bytes(input, size), size);
    vfs_take_u8(input);
    return line;
}

static const char *cut_after(char *line, char separator)
{
    char *found = strchr(line, separator);
    if (!found)
        return "";
    *found++ = '\0';
    return found + strspn(found, " \t");
}

static Message parse_message(Bytes input)
{
    VfsReader rest = vfs_reader(input.data, input.size);
    char *line = take_line(&rest);
    Message message = {.start = line, .target = cut_after(line, ' ')};
    while (message.header_count < COUNT(message.names) && *(line = take_line(&rest))) {
        message.names[message.header_count] = line;
        message.values[message.header_count++] = cut_after(line, ':');
        line[strcspn(line, " \t")] = '\0'; /* libmicrohttpd lets no such name through */
    }
    message.body = (Bytes){vfs_unconst(rest.next), rest.left};
    return message;
}

const char *message_header(const Message *message, const char *name)
{
    for (size_t i = 0; i < message->header_count; i++)
        if (strcasecmp(message->names[i], name) == 0)
            return message->values[i];
    return NULL;
}

/* ---- Headers ---- */

static const char *find_header(void *message, const char *name)
{
    return message_header(message, name);
}

static bool has_control_character(const char *words)
{
    while ((uint8_t)*words >= ' ')
        words++;
    return *words != '\0';
}

static void check_range(const Message *message, const Reply *reply)
{
    char *rest = NULL;
    uint64_t first =
        strtoull(message_header(message, "Content-Range") + strlen("bytes"), &rest, 10);
    uint64_t last = strtoull(rest + 1, &rest, 10);
    CHECK(first <= last && last < INT64_MAX);
    CHECK(reply->offset == first && reply->body_bytes == last - first + 1);
    CHECK_EQUAL(reply->version.size, rest[1] == '*' ? UNKNOWN_SIZE : strtoull(rest + 1, NULL, 10));
    CHECK(last < reply->version.size);
}

static bool check_headers(Message *message, long code)
{
    const char *length = message_header(message, "Content-Length");
    ReplyHead head = {.code = code,
                      .length = length ? strtoll(length, NULL, 10) : -1,
                      .header = find_header,
                      .context = message};
    Reply reply;
    reply_interpret(&head, &reply);
    CHECK(reply_meaning(code, message->target)->status != VFS_OK);
    CHECK(!has_control_character(reply.version.etag) && reply.version.modified_s >= 0);
    CHECK(version_agrees(&reply.version, &reply.version));
    if (code == 206 && !reply.defect)
        check_range(message, &reply);
    return !reply.defect;
}

/* URLs are only ever parsed here. */
static void check_location(const CURLU *asked, const char *location)
{
    CURLU *url = url_follow(asked, location);
    if (!url)
        return;
    char *shown = url_text(url, false);
    CHECK(shown && !has_control_character(shown) && !strchr(shown, '?'));
    CHECK(strncmp(shown, url_is_secure(url) ? "https://" : "http://", 7) == 0);
    curl_free(shown);
    CHECK(!url_is_same(asked, url) || url_same_server(asked, url));
    CHECK(!url_same_server(asked, url) || url_is_loopback(asked) == url_is_loopback(url));
    (void)url_is_folder_of(url, asked);
    CURLU *parent = NULL;
    CHECK(url_parent(url, &parent) != VFS_OK || url_ends_in_slash(parent));
    curl_url_cleanup(parent);
    curl_url_cleanup(url);
}

/* ---- Listings ---- */

static VfsStatus fetch_body(void *body, uint64_t offset, void *buffer, size_t size)
{
    CHECK(offset + size <= ((Bytes *)body)->size);
    memcpy(buffer, ((Bytes *)body)->data + offset, size);
    return VFS_OK;
}

static VfsStatus list_reply(VfsLayer *layer, const char *path, VfsListBuilder *out)
{
    Multistatus *reply = layer->plugin->context;
    (void)path;
    reply->out = out;
    return multistatus_parse(layer->host, reply);
}

/* Only a device is given a list to add to. */
static bool check_listing(Vfs *vfs, Message *message)
{
    static const VfsFileDevice device = {.struct_size = sizeof device,
                                         .name = "reply",
                                         .roles = VFS_ROLE_FILTER,
                                         .list = list_reply};
    Multistatus *reply = scratch(sizeof *reply);
    *reply = (Multistatus){.url = message->target,
                           .document = {fetch_body, &message->body, message->body.size},
                           .escapes_names = message->header_count % 2};
    VfsListing listing;
    OK(vfs_add_device(vfs, &device, reply));
    if (!fuzz_ok(vfs_list(vfs, "reply:memory", "", &listing)))
        return false;
    CHECK(reply->kind != 0 && listing.count <= reply->other_count);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        CHECK(name[0] && !strpbrk(name, reply->escapes_names ? "/\\?#" : "/\\"));
        CHECK(strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
    }
    vfs_listing_free(&listing);
    return true;
}

/* ---- The target ---- */

static VfsStatus note_host(VfsLayer *layer)
{
    *(const VfsHost **)layer->plugin->context = layer->host;
    return VFS_OK;
}

static const VfsHost *host_of(Vfs *vfs)
{
    static const VfsFileDevice device = {
        .struct_size = sizeof device, .name = "spy", .roles = VFS_ROLE_FILTER, .create = note_host};
    static const VfsHost *host;
    VfsStat root;
    OK(vfs_add_device(vfs, &device, &host));
    OK(vfs_stat(vfs, "spy:memory", "", &root));
    return host;
}

static bool run(Bytes input)
{
    Vfs *vfs = fuzz_start("");
    Message message = parse_message(input);
    long code = strtol(message.start, NULL, 10);
    if (code == 0)
        return check_request(host_of(vfs), &message);
    const char *location = message_header(&message, "Location");
    CURLU *asked = NULL;
    if (location && url_parse(host_of(vfs), message.target, &asked) == VFS_OK)
        check_location(asked, location);
    curl_url_cleanup(asked);
    return check_headers(&message, code) && (code != 207 || check_listing(vfs, &message));
}

#define DATE "Sun, 06 Nov 1994 08:49:37 GMT"
#define RESPONSE(href, type)                                                                       \
    "<D:response><D:href>" href "</D:href><D:propstat><D:prop><D:resourcetype>" type               \
    "</D:resourcetype></D:prop><D:status>HTTP/1.1 200 OK</D:status></D:propstat></D:response>"

static void make_seeds(void)
{
    static const char *const seeds[] = {
        "207 http://localhost/a%20b/\n\n<D:multistatus xmlns:D=\"DAV:\">" //
        RESPONSE("/a%20b/", "<D:collection/>")                            //
        RESPONSE("http://localhost/a b/c%3F&amp;", "")                    //
        RESPONSE(" /a%20b//d/ ", "<D:collection/>") "</D:multistatus>",
        "207 http://localhost/\nContent-Length: 9\n\n<?xml version=\"1.0\"?><!--<!DOCTYPE "
        "a>--><multistatus "
        "xmlns=\"DAV:\"><response><href>/</href></response><response><href>/%2e%2E</href></"
        "response>"
        "<response><href><![CDATA[/x%2Fy%5C]]></href></response>"
        "<response><href>/gone</href><status>404</status></response></multistatus>",
        "206 /\nContent-Range: bytes 10-19/100\nContent-Length: 10\nETag: \"2ebc98a1-64\"\n"
        "Last-Modified: " DATE "\nDate: " DATE "\n",
        "206 /\nContent-Range: bytes 0-922337203685477579/*\nETag: W/\"a\"\n",
        "200 /\nTransfer-Encoding: chunked\nContent-Encoding: identity\nContent-Type: text/html\n",
        "301 http://u:p@127.0.0.1:81/a/b?q\nLocation: ../c d/\xC3\xA9?r#s\n",
        "307 https://localhost/a\nLocation: https://u@[::1]:443/a/\n",
        "GET /a/b%20c?q\nHost: localhost:80\nRange: bytes=1-5\nIf-Range: \"7-b2d05e00-64\"\n"
        "If-None-Match: W/\"x\", \"y\"\nAuthorization: Bearer 0123456789abcdef\n",
        "GET http://game.test/.a/\nHost: [::1]\nRange: bytes=-5\nIf-Modified-Since: Thu, 01 Jan "
        "1970 00:00:01 GMT\nIf-Unmodified-Since: Sunday, 06-Nov-94 08:49:37 GMT\n",
        "MOVE /a\nHost: 127.0.0.1\nDestination: https://localhost:1/b/c\nIf-Match: \"a\"\n"
        "If-Match: *\n",
        "PUT /a\nHost: game.test\nIf-Unmodified-Since: Sun Nov  6 08:49:37 1994\n",
        "PROPFIND /\nHost: localhost\n\n<propfind xmlns=\"DAV:\"><prop><getetag/><resourcetype/>"
        "<getlastmodified/><a:b xmlns:a=\"u&amp;&lt;\xC3\xA9\"/><c "
        "xmlns=\"\"/><xml:d/></prop></propfind>",
        "PROPFIND /\nHost: localhost\n\n<!--<!DOCTYPE a>--><propfind "
        "xmlns=\"DAV:\"><allprop/><include><x/></include>"
        "<!-- <propname/> --></propfind>"};
    for (size_t i = 0; i < COUNT(seeds); i++)
        fuzz_seed_text(seeds[i]);
}

FUZZ_TARGET(webdav, .make_seeds = make_seeds, .run = run, .quick_rounds = 10000)
