#include "platform.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define SIGNAL_COUNT 5
/* A signal that comes just before a wait begins does not end the wait. */
#define LONGEST_WAIT_MS 100

static const int signals[SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU};
static struct sigaction earlier_actions[SIGNAL_COUNT];
static atomic_int first_signal;
static atomic_ulong first_signal_seconds;

static void note_signal(int number)
{
    unsigned long now_seconds = (unsigned long)time(NULL);
    if (first_signal == 0) {
        first_signal_seconds = now_seconds;
        first_signal = number;
        return;
    }
    bool is_from_user = number == SIGINT || number == SIGTERM;
    if (is_from_user && now_seconds - first_signal_seconds > PATIENCE_SECONDS) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

/* A signal that is ignored, as under nohup, stays so. */
void platform_postpone_interruptions(void)
{
    struct sigaction action = {.sa_handler = note_signal};
    (void)sigfillset(&action.sa_mask);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        (void)sigaction(signals[i], NULL, &earlier_actions[i]);
        if (earlier_actions[i].sa_handler != SIG_IGN)
            (void)sigaction(signals[i], &action, NULL);
    }
}

bool platform_is_interrupted(void)
{
    return first_signal != 0;
}

void platform_allow_interruptions(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        (void)sigaction(signals[i], &earlier_actions[i], NULL);
    if (first_signal != 0)
        (void)raise(first_signal);
}

bool platform_read(FILE *stream, void *buffer, size_t size, size_t *got)
{
    struct pollfd input = {.fd = fileno(stream), .events = POLLIN};
    *got = 0;
    while (*got < size) {
        if (platform_is_interrupted())
            return false;
        int ready_count = poll(&input, 1, LONGEST_WAIT_MS);
        if (ready_count == 0)
            continue;
        ssize_t count = ready_count < 0 ? -1 : read(input.fd, (char *)buffer + *got, size - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR && errno != EAGAIN)
            return false;
    }
    return true;
}
