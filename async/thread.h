/* What the workers ask of the operating system. */
#ifndef VFS_ASYNC_THREAD_H
#define VFS_ASYNC_THREAD_H

#include "builtin.h"

typedef struct Thread {
#ifdef _WIN32
    void *handle;
#else
    pthread_t handle;
#endif
#ifdef __EMSCRIPTEN__
    struct ThreadTicket *ticket;
#endif
    void (*run)(void *argument);
    void *argument;
} Thread;

/* Runs `thread->run`, which the caller has set. `thread` must not move until it is joined. */
INTERNAL bool thread_start(Thread *thread);
/* False while it may depend on the caller to get going, so that a wait for it might never end. */
INTERNAL bool thread_is_sure_to_run(const Thread *thread);
/* If the thread has yet to begin, its function may run on the caller's. */
INTERNAL void thread_join(Thread *thread);
INTERNAL unsigned processor_count(void);
INTERNAL int64_t process_id(void);

#endif
