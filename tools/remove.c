#include "packing.h"

static void summarise(const VfsPackOptions *options, const VfsPackSummary *summary, double seconds)
{
    (void)summary, (void)seconds;
    say("Removed %zu path%s from %s; \"vfs compact\" drops their bytes", options->path_count,
        plural(options->path_count), options->output);
}

static int run(const Invocation *call)
{
    VfsPackOptions options = {.output = call->operands[0],
                              .paths = (const char *const *)call->operands + 1,
                              .path_count = call->operand_count - 1};
    return run_packer(call, options, vfs_pak_remove, summarise);
}

const Command remove_command = {
    .name = "remove",
    .operands = "PAK PATH...",
    .summary = "remove files or whole folders from a pak, in place",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .cleans_up = true,
    .run = run,
};
