/* What "net" needs of the platform. */
#ifndef VFS_NET_OS_H
#define VFS_NET_OS_H

#include <curl/curl.h>
#include <stdint.h>

int64_t os_process(void);
void os_keep_from_children(curl_socket_t socket);

#endif
