#include "packing.h"

static void summarise(const VfsPackOptions *options, const VfsPackSummary *summary, double seconds)
{
    say("Compacted %s from %s to %s in %.1f s", options->output,
        size_text(summary->previous_bytes).text, size_text(summary->pak_bytes).text, seconds);
}

static int run(const Invocation *call)
{
    return run_packer(call, (VfsPackOptions){.output = call->operands[0]}, vfs_pak_compact,
                      summarise);
}

const Command compact_command = {
    .name = "compact",
    .operands = "PAK",
    .summary = "free the bytes that add and remove left unused",
    .least_operands = 1,
    .most_operands = 1,
    .cleans_up = true,
    .run = run,
};
