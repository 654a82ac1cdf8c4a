#include "packing.h"

#include <stdlib.h>
#include <string.h>

static bool progress(void *context, const VfsPackProgress *state)
{
    (void)context;
    show_progress(state->done_bytes, state->total_bytes);
    return !platform_is_interrupted();
}

/* Sets the codec and counts the rules. Free the result. */
static VfsCodecRule *collect_codecs(const Invocation *call, VfsPackOptions *options)
{
    VfsCodecRule *rules = allocated(calloc(call->option_count + 1, sizeof *rules));
    for (size_t i = 0; i < call->option_count; i++) {
        char *value = call->options[i].value;
        if (call->options[i].id != OPTION_CODEC)
            continue;
        char *equals = strrchr(value, '=');
        if (equals) {
            *equals = '\0';
            rules[options->rule_count++] = (VfsCodecRule){value, equals + 1};
        } else {
            options->codec = value;
        }
    }
    return rules;
}

static int pack_with(const Invocation *call, const VfsPackOptions *options, PackerCall *packer,
                     Summariser *summarise)
{
    VfsPackSummary summary;
    double start = seconds_now();
    VfsStatus status = packer(call->vfs, options, &summary);
    if (status == VFS_ERROR_ARGUMENT)
        return complain(EXIT_WRONG_CALL, "%s", vfs_last_error());
    if (status == VFS_OK)
        summarise(options, &summary, seconds_now() - start);
    return exit_status_of(status);
}

int run_packer(const Invocation *call, VfsPackOptions options, PackerCall *packer,
               Summariser *summarise)
{
    if (option_size(call, OPTION_BLOCK_SIZE, &options.block_bytes) != EXIT_SUCCESS ||
        option_number(call, OPTION_MIN_SAVING, &options.min_saving_percent) != EXIT_SUCCESS ||
        option_number(call, OPTION_THREADS, &options.threads) != EXIT_SUCCESS)
        return EXIT_WRONG_CALL;
    options.struct_size = sizeof options;
    options.devices = option_value(call, OPTION_DEVICES);
    options.keep_version_control = option_given(call, OPTION_KEEP_VCS);
    options.keep_litter = option_given(call, OPTION_KEEP_LITTER);
    options.allows_plain = option_given(call, OPTION_PLAIN);
    options.progress = progress;
    options.notice = say_note;

    VfsCodecRule *rules = collect_codecs(call, &options);
    const char **excludes = option_values(call, OPTION_EXCLUDE, &options.exclude_count);
    const char **bases = option_values(call, OPTION_BASE, &options.base_count);
    const char **replaced = option_values(call, OPTION_REPLACES, &options.replaced_count);
    options.rules = rules;
    options.excludes = excludes;
    options.bases = bases;
    options.replaced = replaced;
    int exit_status = pack_with(call, &options, packer, summarise);
    free((void *)replaced);
    free((void *)bases);
    free((void *)excludes);
    free(rules);
    return exit_status;
}
