#include "tool.h"

static VfsStatus print_file(const Invocation *call, const char *typed)
{
    static char buffer[COPY_BUFFER_BYTES];
    char scratch[MESSAGE_BYTES];
    const char *path = path_in_stack(call, typed, scratch);
    VfsFile *file = NULL;
    VfsStatus status = vfs_open(call->vfs, call->devices, path, VFS_READ | VFS_DEFER_CHECKS, &file);
    for (size_t got = sizeof buffer; status == VFS_OK && got == sizeof buffer;) {
        status = vfs_read(file, buffer, sizeof buffer, &got);
        if (fwrite(buffer, 1, got, stdout) != got)
            break; /* main reports it */
    }
    vfs_close(file);
    return status;
}

static bool names_only_an_archive(const Invocation *call)
{
    if (call->operand_count > 1 || call->is_in_shell)
        return false;
    return names_file_outside_tree(call) && is_archive(call->vfs, call->operands[0]);
}

static int run(const Invocation *call)
{
    if (names_only_an_archive(call))
        return complain(EXIT_WRONG_CALL,
                        "name a file after the archive; \"vfs ls ARCHIVE\" lists them");
    VfsStatus status = VFS_OK;
    for (size_t i = 0; i < call->operand_count && status == VFS_OK && !ferror(stdout); i++)
        status = print_file(call, call->operands[i]);
    return exit_status_of(status);
}

static bool names_archive(const Invocation *call)
{
    return call->operand_count > 1 && names_file_outside_tree(call);
}

const Command cat_command = {
    .name = "cat",
    .operands = "[ARCHIVE] PATH...",
    .summary = "write files to standard output",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .names_archive = names_archive,
    .run = run,
};
