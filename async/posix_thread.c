#include "thread.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

static void *thread_main(void *argument)
{
    Thread *thread = argument;
#ifdef SCHED_BATCH
    /* The same share of time, but waking it does not take the processor from the game's thread. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
#endif
    thread->run(thread->argument);
    return NULL;
}

bool thread_start(Thread *thread)
{
    /* The game's signals belong on the game's threads. Faults cannot be sent elsewhere. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, 0}; *fault; fault++)
        sigdelset(&blocked, *fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(&thread->handle, NULL, thread_main, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool thread_is_sure_to_run(const Thread *thread)
{
    (void)thread;
    return true;
}

void thread_join(Thread *thread)
{
    pthread_join(thread->handle, NULL);
}

unsigned processor_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

int64_t process_id(void)
{
    return getpid();
}
