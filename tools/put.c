#include "tool.h"
#include "vfs_host_path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define PUT_OPTIONS (OPTION_BIT(OPTION_APPEND) | OPTION_BIT(OPTION_NEW) | OPTION_BIT(OPTION_FROM))
/* Room for a filter between the file and the pipe to make its content longer. */
#define HELD_GROWTH 4
#define MOST_HELD_BYTES ((size_t)1 << 30)

typedef struct Input {
    FILE *stream; /* NULL if the operands are the content */
    const char *name;
    uint64_t left_bytes; /* at most */
    char *held;          /* read, and not yet written */
    size_t held_bytes;
    size_t capacity;
} Input;

static unsigned mode_of(const Invocation *call)
{
    return (option_given(call, OPTION_APPEND) ? VFS_APPEND : VFS_WRITE) |
           (option_given(call, OPTION_NEW) ? VFS_CREATE_ONLY : 0U);
}

/* A failed write is reported by the close. */
static int write_words(const Invocation *call, VfsFile *file)
{
    for (size_t i = 1; i < call->operand_count; i++) {
        (void)vfs_write(file, call->operands[i], strlen(call->operands[i]));
        (void)vfs_write(file, i + 1 < call->operand_count ? " " : "\n", 1);
    }
    return EXIT_SUCCESS;
}

static int cannot_read(const Input *input)
{
    if (platform_is_interrupted())
        return EXIT_FAILURE;
    return complain(EXIT_FAILURE, "cannot read %s: %s", input->name, strerror(errno));
}

/* A pipe may be fed from the very file that it is appended to, as in `cat log | vfs put -a log`. It
 * ends only if the file does not grow meanwhile, so the first write waits for that much of it. */
static size_t bytes_to_hold(uint64_t file_bytes)
{
    if (file_bytes > MOST_HELD_BYTES / HELD_GROWTH)
        return MOST_HELD_BYTES;
    return (size_t)file_bytes * HELD_GROWTH;
}

/* Adds the next piece of the input to what is held. */
static int read_piece(Input *input)
{
    if (input->capacity - input->held_bytes < COPY_BUFFER_BYTES) {
        size_t capacity = input->capacity + input->capacity / 2 + COPY_BUFFER_BYTES;
        char *held = realloc(input->held, capacity);
        if (!held)
            return complain(EXIT_FAILURE, "out of memory");
        input->held = held;
        input->capacity = capacity;
    }
    size_t wanted = COPY_BUFFER_BYTES;
    if (input->left_bytes < wanted)
        wanted = (size_t)input->left_bytes;
    size_t got = 0;
    if (!platform_read(input->stream, input->held + input->held_bytes, wanted, &got))
        return cannot_read(input);
    input->held_bytes += got;
    input->left_bytes = got < wanted ? 0 : input->left_bytes - got;
    return EXIT_SUCCESS;
}

/* An input that is a file may be that one too, so an append takes only what it has by now. */
static int write_stream(Input *input, VfsFile *file)
{
    uint64_t file_bytes = vfs_tell(file);
    input->left_bytes = file_bytes > 0 ? platform_bytes_left(input->stream) : UINT64_MAX;
    size_t least_write_bytes = input->left_bytes == UINT64_MAX ? bytes_to_hold(file_bytes) : 0;
    int exit_status = EXIT_SUCCESS;
    while (input->left_bytes > 0) {
        exit_status = read_piece(input);
        if (exit_status != EXIT_SUCCESS)
            break;
        if (input->left_bytes > 0 && input->held_bytes < least_write_bytes)
            continue;
        if (vfs_write(file, input->held, input->held_bytes) != VFS_OK)
            break;
        input->held_bytes = least_write_bytes = 0;
    }
    free(input->held);
    return exit_status;
}

static int put(const Invocation *call, Input *input)
{
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(call->vfs, call->devices, call->operands[0], mode_of(call), &file);
    if (status == VFS_ERROR_READ_ONLY && strncmp(vfs_last_error(), "tree:", 5) == 0)
        return complain(EXIT_FAILURE, "%s; \"-w FOLDER\" mounts a folder for writing",
                        vfs_last_error());
    if (status != VFS_OK)
        return exit_status_of(status);
    int exit_status = input->stream ? write_stream(input, file) : write_words(call, file);
    /* Ctrl-C also ends the program that feeds us, and the input then only seems whole. */
    if (exit_status == EXIT_SUCCESS && !platform_is_interrupted())
        return exit_status_of(vfs_close(file));
    vfs_discard(file);
    return EXIT_FAILURE;
}

static int put_host_file(const Invocation *call, const char *host_path)
{
    char scratch[VFS_MAX_PATH_BYTES];
    host_path = host_path_expanded(call->vfs, host_path, scratch);
    Input input = {.stream = vfs_open_host_stream(host_path, 'r'), .name = host_path};
    if (!input.stream)
        return cannot_read(&input);
    int exit_status = put(call, &input);
    (void)fclose(input.stream);
    return exit_status;
}

static int run(const Invocation *call)
{
    const char *host_path = option_value(call, OPTION_FROM);
    bool has_words = call->operand_count > 1;
    if (has_words ? host_path != NULL : !host_path && call->is_in_shell)
        return complain(EXIT_WRONG_CALL, "put takes either TEXT or --from FILE");
    if (option_given(call, OPTION_APPEND) && option_given(call, OPTION_NEW))
        return complain(EXIT_WRONG_CALL, "put takes either --append or --new");
    /* `vfs put save file.bin` would otherwise replace the save with the words "file.bin". */
    if (has_words && !call->is_in_shell)
        return complain(EXIT_WRONG_CALL, "put reads standard input, or --from FILE");

    if (host_path)
        return put_host_file(call, host_path);
    return put(call, &(Input){.stream = has_words ? NULL : stdin, .name = "standard input"});
}

const Command put_command = {
    .name = "put",
    .operands = "PATH",
    .summary = "create or replace a file from standard input",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = PUT_OPTIONS,
    .cleans_up = true,
    .run = run,
};

const Command shell_put_command = {
    .name = "put",
    .operands = "PATH TEXT...|--from FILE",
    .summary = "write a line of text, or a host file",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = PUT_OPTIONS,
    .cleans_up = true,
    .run = run,
};
