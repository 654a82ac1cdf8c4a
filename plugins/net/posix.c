#include "os.h"

#include <fcntl.h>
#include <unistd.h>

int64_t os_process(void)
{
    return getpid();
}

void os_keep_from_children(curl_socket_t socket)
{
    (void)fcntl(socket, F_SETFD, FD_CLOEXEC);
}
