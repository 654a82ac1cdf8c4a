#include "os.h"

#include <windows.h>

/* Our locks are held for moments, so spinning a little beats going to sleep. */
#define SPIN_COUNT 200

_Static_assert(sizeof(OsMutex) >= sizeof(CRITICAL_SECTION), "OsMutex holds one");
_Static_assert(sizeof(OsCondition) >= sizeof(CONDITION_VARIABLE), "OsCondition holds one");

void os_mutex_init(OsMutex *mutex, bool is_recursive)
{
    (void)is_recursive; /* they all are */
    InitializeCriticalSectionEx((CRITICAL_SECTION *)mutex, SPIN_COUNT,
                                CRITICAL_SECTION_NO_DEBUG_INFO);
}

void os_mutex_destroy(OsMutex *mutex)
{
    DeleteCriticalSection((CRITICAL_SECTION *)mutex);
}

void os_mutex_lock(OsMutex *mutex)
{
    EnterCriticalSection((CRITICAL_SECTION *)mutex);
}

void os_mutex_unlock(OsMutex *mutex)
{
    LeaveCriticalSection((CRITICAL_SECTION *)mutex);
}

void os_condition_init(OsCondition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void os_condition_destroy(OsCondition *condition)
{
    (void)condition;
}

/* VFS_NO_TIMEOUT is Windows's INFINITE. */
void os_condition_wait(OsCondition *condition, OsMutex *mutex, uint32_t timeout_ms)
{
    SleepConditionVariableCS((CONDITION_VARIABLE *)condition, (CRITICAL_SECTION *)mutex,
                             timeout_ms);
}

/* GetTickCount64 moves in steps of a whole frame. */
uint64_t os_now_ns(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)((double)count.QuadPart * 1e9 / (double)per_second.QuadPart);
}

void os_condition_wake_one(OsCondition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void os_condition_wake_all(OsCondition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}
