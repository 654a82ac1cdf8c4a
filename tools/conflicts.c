#include "tool.h"

static VfsStatus print_conflict(const Invocation *call, const char *path)
{
    print_text(stdout, path);
    printf("\n  ");
    return print_suppliers(call, path);
}

static VfsStatus print_json_conflict(const Invocation *call, const char *path)
{
    json_open(NULL, '{');
    json_text("path", path);
    VfsStatus status = print_json_suppliers(call, "layers", path);
    json_close('}');
    return status;
}

static int run(const Invocation *call)
{
    bool is_json = option_given(call, OPTION_JSON);
    VfsListing paths;
    VfsStatus status = vfs_conflicts(call->vfs, call->devices, &paths);
    if (is_json)
        json_open(NULL, '[');
    for (size_t i = 0; i < paths.count && status == VFS_OK; i++) {
        const char *path = paths.entries[i].name;
        status = is_json ? print_json_conflict(call, path) : print_conflict(call, path);
    }
    if (is_json)
        json_close(']');
    else if (status == VFS_OK && paths.count == 0)
        say("No layer hides another's file");
    vfs_listing_free(&paths);
    return exit_status_of(status);
}

const Command conflicts_command = {
    .name = "conflicts",
    .operands = "",
    .summary = "list the files that a higher layer replaces or deletes",
    .options = OPTION_BIT(OPTION_JSON),
    .run = run,
};
