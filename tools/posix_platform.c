#include "platform.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CRASH_SIGNAL_COUNT 5

static const int crash_signals[CRASH_SIGNAL_COUNT] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
static struct sigaction earlier_actions[CRASH_SIGNAL_COUNT];
static const char *volatile last_words;
static const char *volatile deadline_words;

/* A file that we open would get a closed stream's descriptor, and our messages would be written
 * into it. The stand-in is open for the wrong direction, so that using the stream still fails. */
static void occupy_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

char **platform_start(int *argc, char **argv)
{
    (void)argc;
    occupy_closed_streams();
    (void)signal(SIGXFSZ, SIG_IGN); /* a file size limit becomes an error that we can report */
    return argv;
}

const char *platform_variable(const char *name)
{
    return getenv(name);
}

void platform_survive_closed_pipes(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
}

/* A fault happens again on return, so a sanitizer or a core dump still sees the real one. */
static void say_last_words(int number, siginfo_t *cause, void *context)
{
    (void)context;
    for (size_t i = 0; i < CRASH_SIGNAL_COUNT; i++)
        (void)sigaction(crash_signals[i], &earlier_actions[i], NULL);
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    if (cause->si_code <= 0 || cause->si_code == SI_USER) /* it was sent, and is no fault */
        (void)raise(number);
}

void platform_set_last_words(const char *text)
{
    static char spare_stack[1 << 16]; /* endless recursion leaves none */
    bool is_first = !last_words;
    last_words = text;
    if (!is_first)
        return;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        (void)sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = say_last_words, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    (void)sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < CRASH_SIGNAL_COUNT; i++)
        (void)sigaction(crash_signals[i], &action, &earlier_actions[i]);
}

static void miss_deadline(int number)
{
    (void)number;
    (void)!write(STDERR_FILENO, deadline_words, strlen(deadline_words));
    _exit(EXIT_FAILURE);
}

void platform_set_deadline(unsigned seconds, const char *text)
{
    if (!deadline_words)
        (void)signal(SIGALRM, miss_deadline);
    deadline_words = text;
    (void)alarm(seconds);
}

bool platform_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

void platform_lock(FILE *stream)
{
    flockfile(stream);
}

void platform_unlock(FILE *stream)
{
    funlockfile(stream);
}

bool platform_read_line(char **line, size_t *capacity)
{
    return getline(line, capacity, stdin) >= 0;
}

/* The files of /proc claim to be empty. */
uint64_t platform_bytes_left(FILE *stream)
{
    struct stat file;
    if (fstat(fileno(stream), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return UINT64_MAX;
    off_t position = lseek(fileno(stream), 0, SEEK_CUR);
    if (position < 0)
        return UINT64_MAX;
    return position < file.st_size ? (uint64_t)(file.st_size - position) : 0;
}

PlatformEntry platform_examine(const char *host_path)
{
    struct stat entry;
    if (lstat(host_path, &entry) != 0)
        return (PlatformEntry){0};
    return (PlatformEntry){S_ISLNK(entry.st_mode), entry.st_nlink > 1 ? entry.st_nlink : 1};
}
