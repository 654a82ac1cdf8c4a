#include "web.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MOCKS 4
#define MAX_CONNECTIONS 1024

typedef struct Edition {
    struct Edition *previous;
    int number;
    size_t size;
    uint8_t bytes[];
} Edition;

typedef struct Connection {
    Mock *mock;
    int socket;
    pthread_t thread;
} Connection;

typedef struct Server {
    int listener;
    pthread_t thread;
    Connection connections[MAX_CONNECTIONS];
    size_t count;
} Server;

static Mock mocks[MAX_MOCKS];
static size_t mock_count;
static _Thread_local const Edition *served;

const char *serve_with_nginx(const char *directives)
{
    int port = nginx_start("files", false, directives);
    CHECK(port != 0);
    return text("http://127.0.0.1:%d", port);
}

#define NEW_KEY "openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -x509 -days 2 "

const char *serve_securely(const char *name, const char *directives)
{
    if (!exists("ca.pem"))
        SHELL(NEW_KEY "-subj /CN=test-ca -keyout ca.key -out ca.pem 2>&1");
    SHELL(text(NEW_KEY "-subj /CN=test -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:%s "
                       "-keyout %s.key -out %s.pem 2>&1",
               name, name, name));
    int port = nginx_start(
        "files", true,
        text("ssl_certificate %s.pem; ssl_certificate_key %s.key; %s", name, name, directives));
    CHECK(port != 0);
    return text("https://127.0.0.1:%d", port);
}

void put_settled(const char *path, Bytes content)
{
    static time_t seconds = 1000000000;
    seconds++;
    const struct timespec times[2] = {{seconds, 0}, {seconds, 0}};
    put_bytes(path, content.data, content.size);
    CHECK(utimensat(AT_FDCWD, path, times, 0) == 0);
}

Vfs *start_net(const char *url, const char *options)
{
    return start(text("[device net]\n%s%s\nretry_delay_ms = 1\n%s", url ? "url = " : "",
                      url ? url : "", options));
}

VfsHandle *open_exact(Vfs *vfs, const char *path)
{
    VfsExtension extension;
    OK(vfs_extension(vfs, "pak", VFS_PACKER_EXTENSION, VFS_PACKER_VERSION, &extension));
    const VfsHost *host = extension.plugin->host;
    vfs_extension_release(&extension);
    VfsLayer *layer = NULL;
    VfsHandle *file = NULL;
    OK(host->open_stack(host, "net", &layer));
    OK(host->open(layer, path, VFS_READ | VFS_EXACT_RANGES, &file));
    host->release_layer(layer);
    return file;
}

static void send_bytes(Visit *visit, const void *bytes, size_t size)
{
    (void)send(visit->socket, bytes, size, MSG_NOSIGNAL);
}

void visit_write(Visit *visit, const char *bytes)
{
    send_bytes(visit, bytes, strlen(bytes));
}

bool visit_has(const Visit *visit, const char *words)
{
    return strstr(visit->head, words) != NULL;
}

void visit_say(Visit *visit, int code, const char *headers, const char *body)
{
    char head[1024];
    (void)snprintf(head, sizeof head, "HTTP/1.1 %d Mock\r\nContent-Length: %zu\r\n%s\r\n", code,
                   strlen(body), headers);
    visit_write(visit, head);
    visit_write(visit, body);
}

void visit_hang_up(Visit *visit)
{
    shutdown(visit->socket, SHUT_RDWR);
}

void visit_stall(Visit *visit)
{
    while (recv(visit->socket, &(char){0}, 1, 0) > 0)
        continue;
}

void visit_serve(Visit *visit)
{
    char range[96] = "";
    char head[512];
    size_t start = visit->is_range ? visit->start : 0;
    size_t end = visit->is_range && visit->end < served->size ? visit->end : served->size;
    if (strcmp(visit->method, "GET") != 0 || (visit->is_range && start >= end)) {
        visit_say(visit, strcmp(visit->method, "GET") != 0 ? 405 : 416, "", "");
        return;
    }
    if (visit->is_range)
        (void)snprintf(range, sizeof range, "Content-Range: bytes %zu-%zu/%zu\r\n", start, end - 1,
                       served->size);
    (void)snprintf(head, sizeof head, "HTTP/1.1 %d Mock\r\nContent-Length: %zu\r\n%s%s\r\n",
                   visit->is_range ? 206 : 200, end - start, range, visit->headers);
    size_t size = end - start < visit->cut_after ? end - start : visit->cut_after;
    visit->mock->sent_bytes += size;
    visit_write(visit, head);
    send_bytes(visit, served->bytes + start, size);
    if (size < end - start)
        (visit->stalls ? visit_stall : visit_hang_up)(visit);
}

static bool receive_body(Visit *visit)
{
    const char *length = strstr(visit->head, "Content-Length: ");
    visit->body_size = length ? strtoul(strchr(length, ' '), NULL, 10) : 0;
    if (visit_has(visit, "Expect: 100-continue"))
        visit_write(visit, "HTTP/1.1 100 Continue\r\n\r\n");
    char dropped[16384];
    for (size_t done = 0; done < visit->body_size;) {
        char *piece = done == 0 ? visit->body : dropped;
        size_t room = done == 0 ? sizeof visit->body - 1 : sizeof dropped;
        size_t size = vfs_part_size(visit->body_size, done, room);
        if (recv(visit->socket, piece, size, MSG_WAITALL) != (ssize_t)size)
            return false;
        done += size;
    }
    return true;
}

static bool receive(Visit *visit)
{
    size_t used = 0;
    while (used < 4 || memcmp(visit->head + used - 4, "\r\n\r\n", 4) != 0)
        if (used + 1 == sizeof visit->head || recv(visit->socket, visit->head + used++, 1, 0) != 1)
            return false;
    if (!receive_body(visit))
        return false;
    char *range = strstr(visit->head, "Range: bytes=");
    if ((visit->is_range = range != NULL)) {
        visit->start = strtoul(strchr(range, '=') + 1, &range, 10);
        visit->end = strtoul(range + 1, NULL, 10) + 1;
    }
    return sscanf(visit->head, "%15s %1023s", visit->method, visit->path) == 2;
}

static void *converse(void *context)
{
    const Connection *connection = context;
    Mock *mock = connection->mock;
    for (;;) {
        Visit visit = {.mock = mock, .socket = connection->socket, .cut_after = SIZE_MAX};
        visit.connection = (size_t)(connection - mock->server->connections);
        if (!receive(&visit))
            return NULL;
        served = mock->edition;
        (void)snprintf(visit.headers, sizeof visit.headers, "ETag: \"%d\"\r\n", served->number);
        mock->credential_count += visit_has(&visit, "Authorization:");
        visit.number = ++mock->request_count;
        Handler *handler = mock->handler;
        handler(&visit);
    }
}

static void *accept_all(void *context)
{
    Mock *mock = context;
    Server *server = mock->server;
    for (int socket; server->count < MAX_CONNECTIONS &&
                     (socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        Connection *connection = &server->connections[server->count++];
        *connection = (Connection){.mock = mock, .socket = socket};
        (void)setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        mock->connection_count++;
        if (pthread_create(&connection->thread, NULL, converse, connection) != 0)
            abort();
    }
    return NULL;
}

static void stop_mocks(void)
{
    for (Mock *mock = mocks; mock < mocks + mock_count; mock++) {
        Server *server = mock->server;
        shutdown(server->listener, SHUT_RDWR);
        pthread_join(server->thread, NULL);
        for (size_t i = 0; i < server->count; i++) {
            shutdown(server->connections[i].socket, SHUT_RDWR);
            pthread_join(server->connections[i].thread, NULL);
        }
    }
}

void mock_replace(Mock *mock, Bytes content)
{
    Edition *edition = malloc(sizeof *edition + content.size);
    if (!edition)
        abort();
    edition->previous = mock->edition;
    edition->number = edition->previous ? edition->previous->number + 1 : 1;
    edition->size = content.size;
    memcpy(edition->bytes, content.data, content.size);
    mock->edition = edition;
}

void mock_handle(Mock *mock, Handler *handler)
{
    mock->handler = handler;
    mock->request_count = mock->connection_count = mock->credential_count = 0;
    mock->sent_bytes = 0;
}

Mock *mock_start(Handler *handler, Bytes content)
{
    CHECK(mock_count < MAX_MOCKS && (mock_count > 0 || atexit(stop_mocks) == 0));
    Mock *mock = &mocks[mock_count++];
    int port = 0;
    forget_proxies();
    mock_replace(mock, content);
    mock_handle(mock, handler);
    CHECK((mock->server = calloc(1, sizeof *mock->server)) != NULL);
    CHECK((mock->server->listener = listen_on_loopback(&port)) >= 0);
    (void)snprintf(mock->url, sizeof mock->url, "http://127.0.0.1:%d", port);
    CHECK(pthread_create(&mock->server->thread, NULL, accept_all, mock) == 0);
    return mock;
}
