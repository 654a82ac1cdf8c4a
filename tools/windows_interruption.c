#include "platform.h"
#include "vfs_host_path.h"

#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PAUSE_MS 100

static atomic_bool is_interrupted;
static atomic_bool has_lost_patience;
static _Atomic(HANDLE) being_read;

/* Runs on a thread of its own. When the console is being closed, the program ends as soon as this
 * returns, so it gives the command time to end first. */
static BOOL WINAPI note_interruption(DWORD event)
{
    (void)event;
    if (has_lost_patience)
        return FALSE;
    is_interrupted = true;
    for (int waited_ms = 0; waited_ms < PATIENCE_SECONDS * 1000; waited_ms += PAUSE_MS) {
        HANDLE input = being_read;
        if (input)
            CancelIoEx(input, NULL);
        Sleep(PAUSE_MS);
    }
    has_lost_patience = true;
    return TRUE;
}

void platform_postpone_interruptions(void)
{
    SetConsoleCtrlHandler(note_interruption, TRUE);
}

bool platform_is_interrupted(void)
{
    return is_interrupted;
}

void platform_allow_interruptions(void)
{
    if (is_interrupted)
        exit((int)STATUS_CONTROL_C_EXIT);
    SetConsoleCtrlHandler(note_interruption, FALSE);
}

bool platform_read(FILE *stream, void *buffer, size_t size, size_t *got)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime gives a handle as a number */
    being_read = (HANDLE)_get_osfhandle(_fileno(stream));
    SetLastError(ERROR_SUCCESS);
    *got = fread(buffer, 1, size, stream);
    /* Ctrl-C ends a read of the console as if the input had, and before the handler runs. */
    if (*got < size && GetLastError() == ERROR_OPERATION_ABORTED)
        is_interrupted = true;
    being_read = NULL;
    return !is_interrupted && !ferror(stream);
}
