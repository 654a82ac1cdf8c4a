#include "packing.h"

#include <inttypes.h>

static void summarise(const VfsPackOptions *options, const VfsPackSummary *summary, double seconds)
{
    uint64_t added = summary->files - summary->unchanged_files;
    say("Added %" PRIu64 " file%s to %s in %.1f s; it has %s now", added, plural(added),
        options->output, seconds, size_text(summary->pak_bytes).text);
    if (summary->unchanged_files > 0)
        say("  %" PRIu64 " already there", summary->unchanged_files);
}

static int run(const Invocation *call)
{
    return run_packer(call,
                      (VfsPackOptions){.output = call->operands[0], .source = call->operands[1]},
                      vfs_pak_add, summarise);
}

const Command add_command = {
    .name = "add",
    .operands = "PAK DIR",
    .summary = "add a folder's files to a pak, in place",
    .least_operands = 2,
    .most_operands = 2,
    .options = ENCODING_OPTIONS,
    .cleans_up = true,
    .run = run,
};
