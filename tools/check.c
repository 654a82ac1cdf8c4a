#include "tool.h"

#include <stdlib.h>

static void report(void *context, VfsStatus status, const char *message)
{
    (void)context;
    if (status == VFS_OK)
        say("warning: %s", message);
    else
        complain(EXIT_FAILURE, "%s", message);
}

static void report_as_json(void *context, VfsStatus status, const char *message)
{
    (void)context;
    json_open(NULL, '{');
    json_text("level", status == VFS_OK ? "warning" : "error");
    json_text("message", message);
    json_close('}');
}

static bool passes(const Invocation *call, VfsReportFunction *report_to)
{
    if (vfs_check(call->vfs, report_to, NULL) != VFS_OK)
        return false;
    VfsStat root;
    VfsStatus status = call->devices ? vfs_stat(call->vfs, call->devices, "", &root) : VFS_OK;
    if (status != VFS_OK)
        report_to(NULL, status, vfs_last_error());
    return status == VFS_OK;
}

static bool prints_if_asked(const Invocation *call)
{
    if (!option_given(call, OPTION_PRINT))
        return true;
    return exit_status_of(settings_print(call)) == EXIT_SUCCESS;
}

static int run_as_json(const Invocation *call)
{
    json_open(NULL, '{');
    bool is_ok = prints_if_asked(call);
    json_open("findings", '[');
    is_ok &= passes(call, report_as_json);
    json_close(']');
    json_bool("ok", is_ok);
    json_close('}');
    return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const Invocation *call)
{
    if (option_given(call, OPTION_JSON))
        return run_as_json(call);
    if (!prints_if_asked(call) || !passes(call, report))
        return EXIT_FAILURE;
    say("The configuration is ok");
    return EXIT_SUCCESS;
}

const Command check_command = {
    .name = "check",
    .operands = "",
    .summary = "check the configuration, and open all that it names",
    .options = OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_PRINT),
    .run = run,
};
