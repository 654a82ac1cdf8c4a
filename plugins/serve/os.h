/* What the server needs of the operating system, besides libmicrohttpd. */
#ifndef VFS_SERVE_OS_H
#define VFS_SERVE_OS_H

#include "vfs_plugin.h"

#include <microhttpd.h> /* and through it, this platform's sockets */
#include <pthread.h>
#include <time.h>

typedef struct Address {
    struct sockaddr_storage socket;
    bool is_ipv6;
    bool is_loopback;
} Address;

/* Gives the first address of a name or a number. */
VfsStatus os_resolve(const VfsHost *host, const char *name, const char *port, Address *out);
/* False unless `text` is an IPv4 or IPv6 address in digits. Sets only `is_loopback`. */
bool os_parse_address(const char *text, Address *out);

/* Makes the socket's thread see the end of the connection. It stays open. */
void os_hang_up(MHD_socket socket);

typedef pthread_t Thread;
bool os_thread_start(Thread *out, void *(*run)(void *), void *context);
void os_thread_join(Thread thread);

#endif
