/* A console on one running Vfs: it splits each line into words, and runs them as a command. */
#include "tool.h"
#include "vfs_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"
/* Stands in for a word's leading "-" while the options are parsed. No word can start with it. */
#define HIDDEN_DASH '\n'

static const Command *const commands[] = {&set_command,   &mount_command,     &unmount_command,
                                          &which_command, &conflicts_command, &ls_command,
                                          &cat_command,   &shell_put_command, &rm_command,
                                          &mv_command,    &mkdir_command,     NULL};

static int print_help(void)
{
    print_commands(commands);
    puts("  quit\n\n"
         "-d DEVICES goes with any command, as in \"cat -d save slot1\". Quote with \" or '.");
    return EXIT_SUCCESS;
}

/* `words` starts with the program's name. Options may come before a command. */
static bool is_command(char *const *words, int count, const char *name)
{
    for (int i = 1; i < count && (i == 1 || words[1][0] == '-'); i++)
        if (strcmp(words[i], name) == 0)
            return true;
    return false;
}

static bool looks_like_option(const char *word)
{
    size_t dashes = strspn(word, "-");
    return (dashes == 1 || dashes == 2) && isalpha((unsigned char)word[dashes]);
}

/* Splits in place, with quotes but no escapes, since paths may have backslashes. `words` has room.
 */
static int split(char *line, char **words, int *count)
{
    bool follows_equals = false;
    while (*(line += strspn(line, WHITE_SPACE)) != '\0') {
        if (*line == '#' && !follows_equals && !is_command(words, *count, "put"))
            break;
        bool is_set = is_command(words, *count, "set");
        bool is_name = is_set && strcmp(words[*count - 1], "set") == 0;
        bool is_quoted = *line == '"' || *line == '\'';
        char *end = is_quoted ? strchr(line + 1, *line)
                              : line + strcspn(line, is_name ? "=" WHITE_SPACE : WHITE_SPACE);
        if (!end)
            return complain(EXIT_WRONG_CALL, "a quote is not closed");
        char *word = words[(*count)++] = line + is_quoted;
        char *next = end + is_quoted + strspn(end + is_quoted, WHITE_SPACE);
        bool has_equals = is_name && *next == '=';
        follows_equals = has_equals && next[1] == '#';
        line = has_equals ? next + 1 : end + (*end != '\0');
        *end = '\0';
        if (*word == '-' && (is_quoted || (is_set && !is_name) || !looks_like_option(word)))
            *word = HIDDEN_DASH;
    }
    words[*count] = NULL;
    return EXIT_SUCCESS;
}

static int run_parsed(Invocation *call)
{
    if (call->operand_count == 0 || option_given(call, OPTION_HELP) ||
        strcmp(call->operands[0], "help") == 0)
        return print_help();
    const Command *command = NULL;
    int exit_status = take_command(commands, call, &command);
    if (exit_status == EXIT_SUCCESS)
        exit_status = check_call(call, command, OPTION_BIT(OPTION_DEVICES));
    if (option_given(call, OPTION_DEVICES))
        call->devices = option_value(call, OPTION_DEVICES);
    return exit_status == EXIT_SUCCESS ? run_command(call, command) : exit_status;
}

static int run_words(const Invocation *shell, int count, char **words)
{
    /* Not the "tree" that -m implies, or `set default` would change nothing. */
    Invocation call = {
        .vfs = shell->vfs, .devices = option_value(shell, OPTION_DEVICES), .is_in_shell = true};
    words[0] = words[1];
    int exit_status = options_parse(count, words, &call);
    for (int i = 1; i < count; i++)
        if (words[i][0] == HIDDEN_DASH)
            words[i][0] = '-';
    if (exit_status == EXIT_SUCCESS)
        exit_status = run_parsed(&call);
    options_free(&call);
    return exit_status;
}

static int run_line(const Invocation *shell, char *line, bool *quits)
{
    char **words = allocated(calloc(strlen(line) + 2, sizeof *words));
    int count = 1; /* the first is the program's name to getopt */
    int exit_status = split(line, words, &count);
    if (exit_status == EXIT_SUCCESS && count > 1) {
        *quits = strcmp(words[1], "quit") == 0 || strcmp(words[1], "exit") == 0;
        if (!*quits)
            exit_status = run_words(shell, count, words);
    }
    free(words);
    return exit_status;
}

static int run(const Invocation *call)
{
    bool is_terminal = platform_is_terminal(stdin);
    if (call->devices && !option_given(call, OPTION_DEVICES) &&
        vfs_set_alias(call->vfs, "default", NULL) != VFS_OK)
        return exit_status_of(VFS_ERROR_CONFIG);
    output_set_help("help");
    if (is_terminal)
        say("Type \"help\" for the commands.");
    char *line = NULL;
    size_t capacity = 0;
    bool failed = false;
    for (bool quits = false; !quits;) {
        (void)fflush(stdout);
        if (is_terminal && fputs("vfs> ", stderr) >= 0)
            (void)fflush(stderr);
        if (!platform_read_line(&line, &capacity))
            break;
        size_t mark_bytes = vfs_text_file_lead(line, strlen(line));
        failed |= run_line(call, line + mark_bytes, &quits) != EXIT_SUCCESS;
    }
    free(line);
    return failed && !is_terminal ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command shell_command = {
    .name = "shell",
    .operands = "",
    .summary = "a console, to switch aliases and mounts while it runs",
    .run = run,
};
