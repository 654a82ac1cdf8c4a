/* Messages and the progress bar, on standard error, and names made safe for a terminal. */
#include "tool.h"
#include "vfs_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BAR_CELLS 30
#define REDRAW_SECONDS 0.1

static struct {
    bool quiet;
    bool is_terminal;
    atomic_bool bar_is_shown;
    double drawn_at;
    const char *help;
    int failure_status;
} terminal = {.help = "vfs --help", .failure_status = EXIT_FAILURE};

void output_start(void)
{
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    terminal.is_terminal = platform_is_terminal(stderr);
}

void output_be_quiet(void)
{
    terminal.quiet = true;
}

void output_set_help(const char *command)
{
    terminal.help = command;
}

void output_set_failure_status(int exit_status)
{
    terminal.failure_status = exit_status;
}

const char *without_secrets(const char *text, char *scratch)
{
    if (!strstr(text, "://"))
        return text;
    (void)snprintf(scratch, MESSAGE_BYTES, "%s", text);
    vfs_hide_url_secrets(scratch);
    return scratch;
}

void print_text(FILE *stream, const char *text)
{
    char scratch[MESSAGE_BYTES];
    char escaped[VFS_ESCAPE_GROWTH * MESSAGE_BYTES];
    vfs_escape(escaped, sizeof escaped, without_secrets(text, scratch));
    (void)fputs(escaped, stream);
}

static void hide_progress(void)
{
    if (terminal.bar_is_shown) {
        (void)fputs("\r\033[K", stderr);
        (void)fflush(stderr);
    }
    terminal.bar_is_shown = false;
}

static void print_message(const char *prefix, const char *format, va_list arguments)
    VFS_PRINTF(2, 0);

static void print_message(const char *prefix, const char *format, va_list arguments)
{
    char text[MESSAGE_BYTES];
    (void)vsnprintf(text, sizeof text, format, arguments);
    (void)fflush(stdout);
    platform_lock(stderr); /* the library logs from any thread */
    hide_progress();
    (void)fputs(prefix, stderr);
    print_text(stderr, text);
    (void)fputc('\n', stderr);
    (void)fflush(stderr);
    platform_unlock(stderr);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!terminal.quiet)
        print_message("", format, arguments);
    va_end(arguments);
}

void say_note(void *context, const char *message)
{
    (void)context;
    say("note: %s", message);
}

int complain(int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("vfs: ", format, arguments);
    va_end(arguments);
    if (exit_status == EXIT_WRONG_CALL)
        (void)fprintf(stderr, "Try \"%s\".\n", terminal.help);
    return exit_status == EXIT_FAILURE ? terminal.failure_status : exit_status;
}

int exit_status_of(VfsStatus status)
{
    return status == VFS_OK ? EXIT_SUCCESS : complain(EXIT_FAILURE, "%s", vfs_last_error());
}

void *allocated(void *memory)
{
    if (!memory)
        exit(complain(EXIT_FAILURE, "out of memory"));
    return memory;
}

void *with_room_for_one(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 1;
    return allocated(realloc(items, *capacity * item_bytes));
}

int flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    return complain(EXIT_FAILURE, "cannot write to standard output: %s", strerror(errno));
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

SizeText size_text(uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    double amount = (double)bytes / 1000;
    size_t unit = 0;
    for (; amount >= 999.95 && unit < 3; unit++)
        amount /= 1000;
    SizeText size;
    if (bytes < 1000)
        (void)snprintf(size.text, sizeof size.text, "%d byte%s", (int)bytes, plural(bytes));
    else
        (void)snprintf(size.text, sizeof size.text, "%.1f %s", amount, units[unit]);
    return size;
}

void show_progress(uint64_t done_bytes, uint64_t total_bytes)
{
    if (terminal.quiet || !terminal.is_terminal || total_bytes == 0 ||
        seconds_now() - terminal.drawn_at < REDRAW_SECONDS)
        return;
    double fraction = (double)done_bytes / (double)total_bytes;
    char bar[BAR_CELLS + 1] = {0};
    for (int cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell < fraction * BAR_CELLS ? '#' : '.';
    (void)fprintf(stderr, "\r[%s] %3.0f%%  %s of %s\033[K", bar, fraction * 100,
                  size_text(done_bytes).text, size_text(total_bytes).text);
    (void)fflush(stderr);
    terminal.bar_is_shown = true;
    terminal.drawn_at = seconds_now();
}
