#include "packing.h"
#include "vfs_update.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct Publication {
    VfsPublishOptions options;
    VfsPublishSummary summary;
} Publication;

/* run_packer's calls have no room for anything else, and a process runs one command at a time. */
static Publication publication;

static VfsStatus publish(Vfs *vfs, const VfsPackOptions *options, VfsPackSummary *summary)
{
    *summary = (VfsPackSummary){0};
    publication.options.pack = options;
    return vfs_publish(vfs, &publication.options, &publication.summary);
}

static void summarise(const VfsPackOptions *options, const VfsPackSummary *unused, double seconds)
{
    const VfsPublishSummary *summary = &publication.summary;
    (void)unused;
    say("Published release %" PRIu64 " to %s in %.1f s", summary->release, options->output,
        seconds);
    say("  the full pak has %s", size_text(summary->full_bytes).text);
    if (summary->patch_count > 0)
        say("  with patches from %" PRIu64 " earlier version%s", summary->patch_count,
            plural(summary->patch_count));
    if (summary->patch_bytes > 0)
        say("  the patch from the release before has %s", size_text(summary->patch_bytes).text);
    if (summary->removed_files > 0)
        say("  %" PRIu64 " file%s of old releases removed", summary->removed_files,
            plural(summary->removed_files));
}

static int run(const Invocation *call)
{
    unsigned patch_count = 0;
    unsigned kept_count = 0;
    if (option_number(call, OPTION_PATCHES, &patch_count) != EXIT_SUCCESS ||
        option_number(call, OPTION_KEEP, &kept_count) != EXIT_SUCCESS)
        return EXIT_WRONG_CALL;
    if (option_given(call, OPTION_NO_PATCHES))
        patch_count = VFS_NO_PATCHES;
    publication.options = (VfsPublishOptions){.struct_size = sizeof publication.options,
                                              .patch_count = patch_count,
                                              .kept_count = kept_count};
    VfsPackOptions options = {.source = call->operands[0],
                              .output = call->operands[1],
                              .no_names = option_given(call, OPTION_NO_NAMES)};
    return run_packer(call, options, publish, summarise);
}

const Command publish_command = {
    .name = "publish",
    .operands = "SOURCE SITE",
    .summary = "add a version of a game to a folder of static files",
    .least_operands = 2,
    .most_operands = 2,
    .options = ENCODING_OPTIONS | OPTION_BIT(OPTION_BLOCK_SIZE) | OPTION_BIT(OPTION_NO_NAMES) |
               OPTION_BIT(OPTION_REPLACES) | OPTION_BIT(OPTION_PATCHES) |
               OPTION_BIT(OPTION_NO_PATCHES) | OPTION_BIT(OPTION_KEEP),
    .cleans_up = true,
    .run = run,
};
