#include "tool.h"

static void print_conflict(void *context, const char *path, const VfsSupplier *suppliers,
                           size_t count)
{
    bool *has_any = context;
    *has_any = true;
    print_text(stdout, path);
    printf("\n  ");
    size_t printed_count = 0;
    for (size_t i = 0; i < count; i++)
        print_supplier(&printed_count, &suppliers[i]);
}

static void print_json_conflict(void *context, const char *path, const VfsSupplier *suppliers,
                                size_t count)
{
    json_open(NULL, '{');
    json_text("path", path);
    json_open("layers", '[');
    for (size_t i = 0; i < count; i++)
        print_json_supplier(context, &suppliers[i]);
    json_close(']');
    json_close('}');
}

static int run(const Invocation *call)
{
    bool is_json = option_given(call, OPTION_JSON);
    bool has_any = false;
    if (is_json)
        json_open(NULL, '[');
    VfsConflictFunction *print = is_json ? print_json_conflict : print_conflict;
    VfsStatus status = vfs_each_conflict(call->vfs, call->devices, print, &has_any);
    if (is_json)
        json_close(']');
    else if (status == VFS_OK && !has_any)
        say("No layer hides another's file");
    return exit_status_of(status);
}

const Command conflicts_command = {
    .name = "conflicts",
    .operands = "",
    .summary = "list the files that a higher layer replaces or deletes",
    .options = OPTION_BIT(OPTION_JSON),
    .run = run,
};
