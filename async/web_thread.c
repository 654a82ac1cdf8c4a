/* Threads under Emscripten. A browser starts one only after its main thread has gone back to the
 * event loop, so nothing may wait for a thread that has yet to begin. Without -pthread, none starts
 * at all. */
#include "async.h"

#include <emscripten/threading.h>
#include <stdlib.h>
#include <unistd.h>

/* Emscripten's default is 64 KiB. */
#define THREAD_STACK_BYTES ((size_t)1 << 20)

/* The right to run a thread's function. Either the thread takes it, or the one who joins it does.
 * In that case it outlives the Vfs, so it does not come from the game's allocator. */
typedef struct ThreadTicket {
    Thread *thread;
    atomic_bool is_taken;
    atomic_int holders;
} ThreadTicket;

static void ticket_release(ThreadTicket *ticket)
{
    if (atomic_fetch_sub(&ticket->holders, 1) == 1)
        free(ticket);
}

static void *thread_main(void *argument)
{
    ThreadTicket *ticket = argument;
    if (!atomic_exchange(&ticket->is_taken, true))
        ticket->thread->run(ticket->thread->argument);
    ticket_release(ticket);
    return NULL;
}

bool thread_start(Thread *thread)
{
    ThreadTicket *ticket = emscripten_has_threading_support() ? malloc(sizeof *ticket) : NULL;
    if (!ticket)
        return false;
    *ticket = (ThreadTicket){.thread = thread, .holders = 2};
    thread->ticket = ticket;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    bool started = pthread_create(&thread->handle, &attributes, thread_main, ticket) == 0;
    pthread_attr_destroy(&attributes);
    if (!started)
        free(ticket);
    return started;
}

bool thread_is_sure_to_run(const Thread *thread)
{
    return thread->ticket->is_taken;
}

void thread_join(Thread *thread)
{
    bool has_begun = atomic_exchange(&thread->ticket->is_taken, true);
    ticket_release(thread->ticket);
    if (has_begun) {
        pthread_join(thread->handle, NULL);
        return;
    }
    pthread_detach(thread->handle);
    WorkContext own_context = *work_context();
    thread->run(thread->argument);
    *work_context() = own_context;
}

unsigned processor_count(void)
{
    int count = emscripten_num_logical_cores();
    return count > 0 ? (unsigned)count : 1;
}

int64_t process_id(void)
{
    return getpid();
}
