#include "os.h"

#include <time.h>

void os_mutex_init(OsMutex *mutex, bool is_recursive)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
#ifdef __GLIBC__
    /* Our locks are held for moments, so spinning a little beats going to sleep. */
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
#endif
    if (is_recursive)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex->native, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

void os_mutex_destroy(OsMutex *mutex)
{
    pthread_mutex_destroy(&mutex->native);
}

void os_mutex_lock(OsMutex *mutex)
{
    pthread_mutex_lock(&mutex->native);
}

void os_mutex_unlock(OsMutex *mutex)
{
    pthread_mutex_unlock(&mutex->native);
}

void os_condition_init(OsCondition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__ /* which waits for a length of time, on no clock */
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&condition->native, &attributes);
    pthread_condattr_destroy(&attributes);
}

void os_condition_destroy(OsCondition *condition)
{
    pthread_cond_destroy(&condition->native);
}

void os_condition_wait(OsCondition *condition, OsMutex *mutex, uint32_t timeout_ms)
{
    if (timeout_ms == VFS_NO_TIMEOUT) {
        pthread_cond_wait(&condition->native, &mutex->native);
        return;
    }
#ifdef __APPLE__
    struct timespec wait = {timeout_ms / 1000, (long)(timeout_ms % 1000) * 1000000};
    pthread_cond_timedwait_relative_np(&condition->native, &mutex->native, &wait);
#else
    uint64_t until_ns = os_now_ns() + (uint64_t)timeout_ms * 1000000;
    struct timespec until = {(time_t)(until_ns / 1000000000), (long)(until_ns % 1000000000)};
    pthread_cond_timedwait(&condition->native, &mutex->native, &until);
#endif
}

uint64_t os_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void os_condition_wake_one(OsCondition *condition)
{
    pthread_cond_signal(&condition->native);
}

void os_condition_wake_all(OsCondition *condition)
{
    pthread_cond_broadcast(&condition->native);
}
