/* Servers for the tests of "net": nginx, and one in this process that misbehaves as it is told. */
#ifndef VFS_WEB_H
#define VFS_WEB_H

#include "nginx.h"
#include "test.h"
#include "vfs_plugin.h"

#include <stdatomic.h>

#define NEEDS_NGINX()                                                                              \
    if ((!is_built("net") && test_skip("net")) || (nginx_lack() && test_skip(nginx_lack())))       \
    return

#define WEBDAV "dav_methods PUT DELETE MKCOL MOVE; dav_ext_methods PROPFIND OPTIONS;"

/* Serves the folder "files", and gives its URL with no slash at the end. */
const char *serve_with_nginx(const char *directives);
/* The same with TLS and HTTP/2, and a certificate for the address `name` that ca.pem vouches for.
 */
const char *serve_securely(const char *name, const char *directives);
/* Points "net" at a WebDAV server of that folder, with every kind of change allowed. */
const char *use_webdav(Vfs *vfs);
/* With a time long past, so that a server's validators can be trusted. */
void put_settled(const char *path, Bytes content);

typedef struct Mock Mock;

/* One request. */
typedef struct Visit {
    Mock *mock;
    int number; /* from 1, since the server started or its handler was set */
    int socket;
    char method[16];
    char path[1024];
    char head[8192];
    char body[1024]; /* its start */
    size_t body_size;
    size_t connection; /* from 0, since the server started */
    /* What visit_serve will do. A handler may change these first. */
    size_t start;
    size_t end;
    size_t cut_after; /* bytes of the body, after which it hangs up */
    bool stalls;      /* there, instead */
    bool is_range;
    char headers[256];
} Visit;

/* Runs on a thread of the server's, which outlives `scratch` memory and may use no check. */
typedef void Handler(Visit *visit);

struct Mock {
    char url[32];
    atomic_int request_count;
    atomic_int connection_count;
    atomic_size_t sent_bytes;
    atomic_int credential_count; /* of requests with an Authorization header */
    _Atomic(Handler *) handler;
    _Atomic(struct Edition *) edition;
    struct Server *server;
};

/* It has one file, at every path, and runs until the test ends. */
Mock *mock_start(Handler *handler, Bytes content);
void mock_handle(Mock *mock, Handler *handler); /* and counts from 0 again */
void mock_replace(Mock *mock, Bytes content);   /* which gets a new ETag */

bool visit_has(const Visit *visit, const char *words); /* in its headers */
void visit_say(Visit *visit, int code, const char *headers, const char *body);
void visit_write(Visit *visit, const char *bytes);
void visit_serve(Visit *visit);
void visit_hang_up(Visit *visit);
void visit_stall(Visit *visit); /* until the client hangs up */

/* A Vfs whose "net" starts at `url`, and retries without delay. */
Vfs *start_net(const char *url, const char *options);
/* Through "net", with VFS_EXACT_RANGES, as a plugin would. */
VfsHandle *open_exact(Vfs *vfs, const char *path);

#endif
