/* What "net" needs of the platform. */
#ifndef VFS_NET_OS_H
#define VFS_NET_OS_H

#include <curl/curl.h>
#include <unistd.h>

void os_keep_from_children(curl_socket_t socket);

#endif
