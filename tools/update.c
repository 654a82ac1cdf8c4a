#include "tool.h"
#include "vfs_update.h"

#include <inttypes.h>
#include <stdlib.h>

static bool report_progress(void *context, const VfsUpdateProgress *progress)
{
    (void)context;
    show_progress(progress->done_bytes, progress->total_bytes);
    return !platform_is_interrupted();
}

static void print_json(const VfsUpdateSummary *summary)
{
    static const char *const routes[] = {"none", "patch", "full"};
    json_open(NULL, '{');
    json_number("release", summary->release);
    json_text("route", routes[summary->route]);
    json_number("bytes", summary->downloaded_bytes);
    json_number("repaired", summary->repaired_files);
    json_bool("folded", summary->has_folded);
    json_close('}');
}

/* The size is what a script asks for, so it goes to the standard output. */
static void print_dry_run(const VfsUpdateSummary *summary)
{
    printf("%" PRIu64 " bytes to download for release %" PRIu64 "\n", summary->downloaded_bytes,
           summary->release);
    if (summary->has_folded && summary->route == VFS_ROUTE_PATCH)
        say("  and then a pak's index, to fold a long chain of patches");
}

static void summarise(const char *folder, const VfsUpdateSummary *summary)
{
    static const char *const routes[] = {"was up to date, at", "is patched to", "is updated to"};
    say("%s %s release %" PRIu64, folder, routes[summary->route], summary->release);
    if (summary->repaired_files > 0)
        say("  %" PRIu64 " damaged pak%s repaired", summary->repaired_files,
            plural(summary->repaired_files));
    if (summary->has_folded)
        say("  the patches are folded into one pak");
    if (summary->downloaded_bytes > 0)
        say("  %s downloaded", size_text(summary->downloaded_bytes).text);
}

static int run(const Invocation *call)
{
    VfsUpdateOptions options = {.struct_size = sizeof options,
                                .site = call->operands[0],
                                .folder = call->operands[1],
                                .devices = option_value(call, OPTION_DEVICES),
                                .repairs = option_given(call, OPTION_REPAIR),
                                .is_dry_run = option_given(call, OPTION_DRY_RUN),
                                .progress = report_progress,
                                .notice = say_note};
    VfsUpdateSummary summary;
    VfsStatus status = vfs_update(call->vfs, &options, &summary);
    if (status != VFS_OK)
        return exit_status_of(status);
    if (option_given(call, OPTION_JSON))
        print_json(&summary);
    else if (options.is_dry_run)
        print_dry_run(&summary);
    else
        summarise(options.folder, &summary);
    return EXIT_SUCCESS;
}

const Command update_command = {
    .name = "update",
    .operands = "URL DIR",
    .summary = "bring a folder of paks to a site's newest version",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTION_BIT(OPTION_REPAIR) | OPTION_BIT(OPTION_DRY_RUN) | OPTION_BIT(OPTION_JSON),
    .cleans_up = true,
    .run = run,
};
