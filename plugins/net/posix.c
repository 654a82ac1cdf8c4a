#include "os.h"

#include <fcntl.h>

void os_keep_from_children(curl_socket_t socket)
{
    (void)fcntl(socket, F_SETFD, FD_CLOEXEC);
}
