#include "os.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>

static bool is_loopback_ipv4(struct in_addr address)
{
    return ntohl(address.s_addr) >> 24 == 127;
}

VfsStatus os_resolve(const VfsHost *host, const char *name, const char *port, Address *out)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(name, port, &hints, &found);
    if (error != 0)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "%s: %s", name, gai_strerror(error));
    union {
        struct sockaddr_storage any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    } address = {0};
    memcpy(&address, found->ai_addr, found->ai_addrlen);
    out->socket = address.any;
    out->is_ipv6 = found->ai_family == AF_INET6;
    out->is_loopback = out->is_ipv6 ? IN6_IS_ADDR_LOOPBACK(&address.ipv6.sin6_addr)
                                    : is_loopback_ipv4(address.ipv4.sin_addr);
    freeaddrinfo(found);
    return VFS_OK;
}

bool os_parse_address(const char *text, Address *out)
{
    struct in_addr ipv4;
    struct in6_addr ipv6;
    if (inet_pton(AF_INET, text, &ipv4) == 1)
        out->is_loopback = is_loopback_ipv4(ipv4);
    else if (inet_pton(AF_INET6, text, &ipv6) == 1)
        out->is_loopback = IN6_IS_ADDR_LOOPBACK(&ipv6);
    else
        return false;
    return true;
}

void os_hang_up(MHD_socket socket)
{
    (void)shutdown(socket, SHUT_RDWR);
}

bool os_thread_start(Thread *out, void *(*run)(void *), void *context)
{
    sigset_t all; /* the game's signals are not for this thread */
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(out, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

void os_thread_join(Thread thread)
{
    pthread_join(thread, NULL);
}
