#include "server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

Host host;

void host_reset(void)
{
    host.request_count = host.held_count = 0;
    host.sent_bytes = host.held_start = host.held_end = 0;
    host.cut_at_bytes = SIZE_MAX;
}

static bool is_held(const Visit *visit)
{
    return visit->start >= host.held_start && visit->start < host.held_end;
}

/* Or until the client hangs up. */
static void wait_while_held(const Visit *visit)
{
    struct pollfd client = {.fd = visit->socket, .events = POLLIN};
    host.held_count += is_held(visit);
    while (is_held(visit) && poll(&client, 1, 1) == 0)
        continue;
}

static void send_range(Visit *visit, int file, size_t start, size_t end)
{
    char buffer[16384];
    while (start < end) {
        size_t size = end - start < sizeof buffer ? end - start : sizeof buffer;
        if (host.sent_bytes >= host.cut_at_bytes ||
            pread(file, buffer, size, (off_t)start) != (ssize_t)size) {
            visit_hang_up(visit);
            return;
        }
        host.sent_bytes += size;
        if (send(visit->socket, buffer, size, MSG_NOSIGNAL) != (ssize_t)size)
            return;
        start += size;
    }
}

static void send_file(Visit *visit, int file)
{
    struct stat attributes;
    if (fstat(file, &attributes) != 0)
        abort();
    size_t size = (size_t)attributes.st_size;
    size_t end = visit->is_range && visit->end < size ? visit->end : size;
    char head[256];
    (void)snprintf(head, sizeof head,
                   "HTTP/1.1 %d Mock\r\nContent-Length: %zu\r\nContent-Range: bytes %zu-%zu/%zu\r\n"
                   "ETag: \"%zu\"\r\n\r\n",
                   visit->is_range ? 206 : 200, end - visit->start, visit->start, end - 1, size,
                   size);
    visit_write(visit, head);
    send_range(visit, file, visit->start, end);
}

/* All that a site needs of its host is GET. */
static void serve_files(Visit *visit)
{
    host.request_count++;
    wait_while_held(visit);
    if (host.sent_bytes >= host.cut_at_bytes) {
        visit_hang_up(visit);
        return;
    }
    char path[sizeof visit->path + 8];
    (void)snprintf(path, sizeof path, "files%s", visit->path);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (strcmp(visit->method, "GET") != 0)
        visit_say(visit, 405, "", "");
    else if (file < 0)
        visit_say(visit, 404, "", "");
    else
        send_file(visit, file);
    if (file >= 0)
        close(file);
}

const char *host_start(void)
{
    host_reset();
    return text("%s/site", mock_start(serve_files, make_bytes(TEXTURE_NOISE, 1, 1))->url);
}
