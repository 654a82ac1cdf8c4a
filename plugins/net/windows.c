#include "os.h"

void os_keep_from_children(curl_socket_t socket)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a socket is a handle */
    SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
}
