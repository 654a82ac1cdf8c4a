/* Finding a command and checking its call, for the command line and the shell alike. */
#include "tool.h"

#include <stdlib.h>
#include <string.h>

void print_commands(const Command *const *commands)
{
    for (; *commands; commands++)
        printf("  %-11s %-25s %s\n", (*commands)->name, (*commands)->operands,
               (*commands)->summary);
}

const Command *find_command(const Command *const *commands, const char *name)
{
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    return *commands;
}

int take_command(const Command *const *commands, Invocation *call, const Command **out)
{
    const char *typed = call->operands[0];
    *out = find_command(commands, typed);
    if (*out) {
        drop_first_operand(call);
        return EXIT_SUCCESS;
    }
    const char *meant = suggest_command(commands, typed);
    if (!meant)
        return complain(EXIT_WRONG_CALL, "unknown command \"%s\"", typed);
    return complain(EXIT_WRONG_CALL, "unknown command \"%s\"; did you mean \"%s\"?", typed, meant);
}

void drop_first_operand(Invocation *call)
{
    memmove(call->operands, call->operands + 1, --call->operand_count * sizeof *call->operands);
}

int check_call(const Invocation *call, const Command *command, uint64_t common_options)
{
    for (size_t i = 0; i < call->option_count; i++) {
        const GivenOption *option = &call->options[i];
        if (!((command->options | common_options) >> option->id & 1))
            return complain(EXIT_WRONG_CALL, "%s does not take --%s", command->name,
                            option_specs[option->id].name);
        if (option->id == OPTION_SET &&
            (!strchr(option->value, '=') || option->value[strcspn(option->value, ".=")] != '.'))
            return complain(EXIT_WRONG_CALL, "-o takes DEVICE.KEY=VALUE, as in disk.root=assets");
    }
    if (call->operand_count < command->least_operands ||
        call->operand_count > command->most_operands)
        return complain(EXIT_WRONG_CALL, "usage: %s%s %s", call->is_in_shell ? "" : "vfs ",
                        command->name, command->operands);
    return EXIT_SUCCESS;
}

int run_command(const Invocation *call, const Command *command)
{
    if (!command->cleans_up)
        return command->run(call);
    platform_postpone_interruptions();
    int exit_status = command->run(call);
    platform_allow_interruptions();
    return exit_status;
}

int report_failure(const Invocation *call, VfsStatus status)
{
    if (option_given(call, OPTION_JSON)) {
        json_open(NULL, '{');
        json_text("error", vfs_last_error());
        json_close('}');
    }
    return exit_status_of(status);
}
