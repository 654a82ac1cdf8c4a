#include "tool.h"

#include <stdlib.h>

/* After a mount, the switch is that mount's. */
static bool allows_unsigned(const Invocation *call)
{
    for (size_t i = 0; i < call->option_count && !is_mount(call->options[i].id); i++)
        if (call->options[i].id == OPTION_UNSIGNED)
            return true;
    return false;
}

static VfsStatus verify(const Invocation *call, const char *source)
{
    const char *devices = option_value(call, OPTION_DEVICES);
    if (allows_unsigned(call))
        return vfs_verify_unsigned(call->vfs, devices, source);
    return vfs_verify(call->vfs, devices, source);
}

static int run(const Invocation *call)
{
    int exit_status = EXIT_SUCCESS;
    for (size_t i = 0; i < call->operand_count; i++) {
        VfsStatus status = verify(call, call->operands[i]);
        if (status == VFS_OK)
            say("%s: ok", call->operands[i]);
        exit_status |= exit_status_of(status);
    }
    return exit_status;
}

const Command verify_command = {
    .name = "verify",
    .operands = "FILE...",
    .summary = "check every byte of an archive",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
