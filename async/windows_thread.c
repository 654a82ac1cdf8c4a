#include "thread.h"

#include <process.h>
#include <windows.h>

/* Reserved, not used. The default is whatever the game's executable asks for. */
#define STACK_BYTES (4U << 20)

static unsigned __stdcall thread_main(void *argument)
{
    Thread *thread = argument;
    /* So that waking it does not take the processor from the game's thread. */
    SetThreadPriorityBoost(GetCurrentThread(), TRUE);
    thread->run(thread->argument);
    return 0;
}

bool thread_start(Thread *thread)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives the handle as a number */
    thread->handle = (HANDLE)_beginthreadex(NULL, STACK_BYTES, thread_main, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

bool thread_is_sure_to_run(const Thread *thread)
{
    (void)thread;
    return true;
}

void thread_join(Thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

unsigned processor_count(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors > 0 ? system.dwNumberOfProcessors : 1;
}

int64_t process_id(void)
{
    return GetCurrentProcessId();
}
