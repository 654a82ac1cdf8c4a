/* What the command asks of the operating system. Text is UTF-8 on every platform. */
#ifndef VFS_TOOL_PLATFORM_H
#define VFS_TOOL_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Prepares the standard streams, and returns the command line's words, or NULL. */
char **platform_start(int *argc, char **argv);
/* An environment variable, which lasts until the next call; or NULL. */
const char *platform_variable(const char *name);
void platform_survive_closed_pipes(void);
/* If the program crashes from now on, `text` goes to standard error first. It is not copied. */
void platform_set_last_words(const char *text);
/* Unless this is called again within `seconds`, the program writes `text` to standard error and
 * fails. 0 seconds is never. The text is not copied. */
void platform_set_deadline(unsigned seconds, const char *text);
bool platform_is_terminal(FILE *stream);
void platform_lock(FILE *stream);
void platform_unlock(FILE *stream);
/* As getline, from standard input. False at its end. */
bool platform_read_line(char **line, size_t *capacity);
/* How many bytes a stream that is a file now has left, or UINT64_MAX if that is not known. */
uint64_t platform_bytes_left(FILE *stream);

/* What has a name in a folder, with no link followed. Zeroes if there is nothing. */
typedef struct PlatformEntry {
    bool is_link;
    uint64_t name_count; /* its hard links */
} PlatformEntry;

PlatformEntry platform_examine(const char *host_path);

/* ---- Interruptions: Ctrl-C, a request to end, a closed terminal or a closed pipe ----
 *
 * While they are postponed, a command can take back what it has half written. Another that comes
 * PATIENCE_SECONDS after the first ends the program at once, should a device never answer. One that
 * comes sooner does not, since `timeout` and a closing terminal send two. */
#define PATIENCE_SECONDS 5

void platform_postpone_interruptions(void);
bool platform_is_interrupted(void);
/* Ends the program if one has come, as it would have. */
void platform_allow_interruptions(void);
/* Fills `buffer`, unless the stream ends first. False after an interruption, or an error in errno.
 * Nothing else may read the stream. */
bool platform_read(FILE *stream, void *buffer, size_t size, size_t *got);

#endif
