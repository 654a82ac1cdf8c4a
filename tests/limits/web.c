/* The limits of "net" and of the server. */
#include "web.h"
#include "../tools/serve.h"
#include "limit.h"
#include "vfs_serve.h"

#include <stdio.h>

/* ---- net ---- */

static atomic_size_t amount; /* of whatever the mock's handler gives */

static Vfs *start_against(Handler *handler, size_t how_much)
{
    need("net");
    amount = how_much;
    Vfs *vfs = start_net(mock_start(handler, make_bytes(TEXTURE_PROSE, 10, 1))->url, "");
    cap();
    return vfs;
}

static Verdict open_against(Handler *handler, size_t how_much)
{
    VfsFile *file = NULL;
    Verdict result =
        verdict(vfs_open(start_against(handler, how_much), "net", "a", VFS_READ, &file));
    if (file)
        OK(vfs_close(file));
    return result;
}

static Verdict list_against(Handler *handler, size_t how_much)
{
    VfsListing listing;
    Verdict result = verdict(vfs_list(start_against(handler, how_much), "net", "", &listing));
    vfs_listing_free(&listing);
    return result;
}

static void redirect(Visit *visit)
{
    if ((size_t)visit->number <= amount)
        visit_say(visit, 302, "Location: /again\r\n", "");
    else
        visit_serve(visit);
}

LIMIT(a_chain_of_redirects, "Redirects of one request", "8", BOTH_SIDES, VFS_ERROR_LIMIT,
      "redirects more than 8")
{
    return open_against(redirect, 8 + excess);
}

static void promise_a_body(Visit *visit)
{
    char head[128];
    (void)snprintf(head, sizeof head, "HTTP/1.1 %d Yes\r\nContent-Length: %zu\r\n\r\nfirst bytes",
                   strcmp(visit->method, "GET") == 0 ? 200 : 207, (size_t)amount);
    visit_write(visit, head);
    visit_hang_up(visit);
}

LIMIT(a_download, "A file that `net` has to fetch whole", "4 GiB", ONLY_PAST, VFS_ERROR_LIMIT,
      "net.download_limit")
{
    return open_against(promise_a_body, 4 * GIB + excess);
}

LIMIT(a_listing, "A WebDAV listing", "1 GiB", ONLY_PAST, VFS_ERROR_LIMIT, "listing|limit of 1 GiB")
{
    return list_against(promise_a_body, GIB + excess);
}

static void nest_elements(Visit *visit)
{
    char body[1024] = "<multistatus xmlns='DAV:'><response><href>/</href><propstat><prop>"
                      "<resourcetype><collection/></resourcetype></prop></propstat>";
    char *end = body + strlen(body);
    for (size_t i = 0; i < 2 * (amount - 2); i++)
        end = stpcpy(end, i < amount - 2 ? "<a>" : "</a>");
    stpcpy(end, "</response></multistatus>");
    visit_say(visit, 207, "", body);
}

LIMIT(the_depth_of_a_listing, "Nesting of XML elements in a listing", "64 deep", BOTH_SIDES,
      VFS_ERROR_DAMAGED, "nested too deeply")
{
    return list_against(nest_elements, 64 + excess);
}

LIMIT(a_credential, "A password or token of `net`", "16 KiB", BOTH_SIDES, VFS_ERROR_CONFIG,
      "net.token_file|16384 bytes")
{
    need("net");
    put_text("token", repeated("a", 16 * KIB + excess));
    Vfs *vfs = start_net(mock_start(visit_serve, make_bytes(TEXTURE_PROSE, 10, 1))->url,
                         "token_file = token\n");
    VfsFile *file = NULL;
    cap();
    /* A written file sends nothing before it is closed. */
    Verdict result = verdict(vfs_open(vfs, "net", "a", VFS_WRITE, &file));
    vfs_discard(file);
    return result;
}

/* ---- The server, in this process so that the caps hold for it ---- */

static VfsStatus start_server(VfsServeOptions options, VfsServer *out)
{
    need("serve");
    put_text("game/a", "content");
    options.source = "game";
    Vfs *vfs = start("");
    cap();
    return vfs_serve(vfs, &options, out);
}

static Verdict serve_with(VfsServeOptions options)
{
    VfsServer server;
    Verdict result = verdict(start_server(options, &server));
    vfs_server_stop(&server);
    return result;
}

static Verdict ask_server(const char *request, const char *headers, const char *body)
{
    VfsServer server;
    OK(start_server((VfsServeOptions){0}, &server));
    aim_at(server.url);
    Reply reply = ask(request, headers, body);
    vfs_server_stop(&server);
    return (Verdict){reply.status,
                     reply.status / 100 == 2 ? "accepted" : text("%s%s", reply.head, BODY(reply))};
}

LIMIT(the_servers_token, "The server's token", "256 characters", BOTH_SIDES, VFS_ERROR_ARGUMENT,
      "16 to 256")
{
    return serve_with((VfsServeOptions){.token = repeated("a", 256 + excess)});
}

LIMIT(the_servers_secret_file, "The server's token, certificate or key file", "256 KiB", BOTH_SIDES,
      VFS_ERROR_LIMIT, "token|limit of 256 KiB")
{
    put_text("token", text(TOKEN "%s", repeated("\n", 256 * KIB + excess - strlen(TOKEN))));
    return serve_with((VfsServeOptions){.token_file = "token"});
}

/* libmicrohttpd keeps some of that room for itself, so the limit is not sharp. */
LIMIT(a_requests_head, "A request's line and headers", "about 64 KiB", BOTH_SIDES, 431, "Too Large")
{
    return ask_server("GET /a",
                      text("Padding: %s\r\n", repeated("a", excess ? 64 * KIB : 56 * KIB)), NULL);
}

#define PROPFIND(inside) "<propfind xmlns='DAV:'>" inside "</propfind>"

LIMIT(a_propfind_body, "A `PROPFIND` body", "64 KiB", BOTH_SIDES, 413, "over 64 KiB")
{
    const char *query = PROPFIND("<allprop/>");
    return ask_server("PROPFIND /", "Depth: 0\r\n",
                      text("%s%s", query, repeated(" ", 64 * KIB + excess - strlen(query))));
}

LIMIT(the_unknown_properties, "Unknown property names in a `PROPFIND`", "4 KiB", ONLY_PAST, 413,
      "too many properties")
{
    return ask_server("PROPFIND /", "Depth: 0\r\n",
                      text(PROPFIND("<prop><%s/></prop>"), repeated("a", 4 * KIB + excess)));
}
