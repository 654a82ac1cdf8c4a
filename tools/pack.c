#include "packing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void summarise_patch(const VfsPackSummary *summary)
{
    say("  a patch: %" PRIu64 " new or changed (%" PRIu64 " as delta%s, %" PRIu64
        " moved or copied), %" PRIu64 " deleted, %" PRIu64 " unchanged",
        summary->files - summary->unchanged_files, summary->delta_files,
        plural(summary->delta_files), summary->moved_files, summary->deletions,
        summary->unchanged_files);
    uint64_t data_bytes = summary->delta_bytes + summary->new_bytes;
    say("  it holds %s of deltas, %s of new data, and %s of index and header",
        size_text(summary->delta_bytes).text, size_text(summary->new_bytes).text,
        size_text(summary->pak_bytes - data_bytes).text);
    if (summary->copied_bytes > 0)
        say("  its files copy %s straight from the bases", size_text(summary->copied_bytes).text);
}

static void summarise(const VfsPackOptions *options, const VfsPackSummary *summary, double seconds)
{
    say("Packed %" PRIu64 " file%s and %" PRIu64 " folder%s into %s in %.1f s", summary->files,
        plural(summary->files), summary->folders, plural(summary->folders), options->output,
        seconds);
    char share[32] = "";
    if (summary->source_bytes > summary->pak_bytes)
        (void)snprintf(share, sizeof share, " (%.1f%%)",
                       100 * (double)summary->pak_bytes / (double)summary->source_bytes);
    say("  %s became %s%s; codecs: %s", size_text(summary->source_bytes).text,
        size_text(summary->pak_bytes).text, share, summary->codecs[0] ? summary->codecs : "none");
    if (options->base_count > 0)
        summarise_patch(summary);
    if (summary->reused_bytes > 0)
        say("  %s reused from the pak that was there", size_text(summary->reused_bytes).text);
    if (summary->duplicate_files > 0)
        say("  %" PRIu64 " duplicate%s stored once", summary->duplicate_files,
            plural(summary->duplicate_files));
    if (summary->excluded > 0)
        say("  %" PRIu64 " excluded", summary->excluded);
}

/* The mounts of vfs.conf count only when they are the source, so that a pak can be built under the
 * configuration that mounts it. */
static bool uses_mounts(const Invocation *call)
{
    return option_given(call, OPTION_MOUNT) ||
           strncmp(call->operands[0], TREE_SCHEME, strlen(TREE_SCHEME)) == 0;
}

/* The packer spares the archives that it reads. This adds those that it never meets, such as a
 * patch that only deletes. */
static int check_not_mounted(const Invocation *call, const char *output)
{
    Identities mounted = {0};
    int exit_status = exit_status_of(identities_add_mounted(&mounted, call->vfs, "tree"));
    identities_sort(&mounted);
    if (identities_count(&mounted, host_file_identity(call->vfs, output)) > 0)
        exit_status = complain(
            EXIT_FAILURE, "%s is mounted, so it cannot be the output; choose another name", output);
    identities_free(&mounted);
    return exit_status;
}

static int run(const Invocation *call)
{
    const char *format = option_value(call, OPTION_FORMAT);
    if (format && strcmp(format, "v1") != 0 && strcmp(format, "v2") != 0 &&
        strcmp(format, "v3") != 0)
        return complain(EXIT_WRONG_CALL, "--format takes v1 or v3, not \"%s\"", format);
    if (uses_mounts(call) && check_not_mounted(call, call->operands[1]) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    VfsPackOptions options = {.source = call->operands[0],
                              .output = call->operands[1],
                              .no_names = option_given(call, OPTION_NO_NAMES),
                              .format_version = format ? (uint32_t)(format[1] - '0') : 0};
    return run_packer(call, options, vfs_pack, summarise);
}

const Command pack_command = {
    .name = "pack",
    .operands = "DIR OUT",
    .summary = "make a pak of a folder or an archive, or a patch",
    .least_operands = 2,
    .most_operands = 2,
    .options = ENCODING_OPTIONS | OPTION_BIT(OPTION_BLOCK_SIZE) | OPTION_BIT(OPTION_FORMAT) |
               OPTION_BIT(OPTION_BASE) | OPTION_BIT(OPTION_REPLACES) | OPTION_BIT(OPTION_NO_NAMES),
    .cleans_up = true,
    .run = run,
};
