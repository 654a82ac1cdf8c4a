/* A static host for the folder "files", which keeps count and can be made to fail. */
#ifndef VFS_TEST_SERVER_H
#define VFS_TEST_SERVER_H

#include "site.h"
#include "web.h"

#define QUICK_RETRIES "[device net]\nretry_delay_ms = 1\n"

typedef struct Host {
    atomic_int request_count;
    atomic_size_t sent_bytes;
    atomic_size_t cut_at_bytes; /* once it has sent so many, it hangs up on everyone */
    /* A request that starts within this range waits until the range is changed. */
    atomic_size_t held_start;
    atomic_size_t held_end;
    atomic_int held_count;
} Host;

extern Host host;

/* Returns the URL of SITE. */
const char *host_start(void);
/* Makes it sound again, and counts from 0. */
void host_reset(void);

#endif
