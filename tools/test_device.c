#include "conformance/trial.h"
#include "platform.h"

#include <stdlib.h>

typedef struct Tally {
    size_t counts[VERDICT_BROKEN + 1];
} Tally;

static void print_indented(const char *text)
{
    printf("        ");
    print_text(stdout, text);
    putchar('\n');
}

static void prepare_for_crash(const Trial *trial, const char *rule_name)
{
    static char words[1024];
    (void)snprintf(words, sizeof words,
                   "CRASHED %s\n"
                   "        Usual causes: `state` is used past `handle_bytes` or `layer_bytes`; "
                   "`close` closes `file->below`, which the core does; a slot calls the host on "
                   "its own file or layer, not the one below; a buffer is overrun.\n"
                   "        A debugger shows where. Files whose names start with %s may be left.\n",
                   rule_name, trial->prefix);
    platform_set_last_words(words);
}

static Verdict judge(Trial *trial, const Rule *rule)
{
    trial->verdict = VERDICT_KEPT;
    prepare_for_crash(trial, rule->name);
    rule->check(trial);
    return trial->verdict;
}

static Verdict report(const Trial *trial, const Rule *rule, Tally *tally)
{
    static const char *const words[] = {"ok", "skipped", "FAILED"};
    printf("%-7s %s\n", words[trial->verdict], rule->name);
    if (trial->verdict != VERDICT_KEPT)
        print_indented(trial->finding);
    if (trial->verdict == VERDICT_BROKEN)
        print_indented(rule->advice);
    (void)fflush(stdout); /* if a device crashes, this shows how far it got */
    tally->counts[trial->verdict]++;
    return trial->verdict;
}

static Verdict apply(Trial *trial, const Rule *rule, Tally *tally)
{
    judge(trial, rule);
    return report(trial, rule, tally);
}

static void apply_all(Trial *trial, const Rule *rules, Tally *tally)
{
    for (; rules->name && !platform_is_interrupted(); rules++)
        apply(trial, rules, tally);
}

static void try_stack(Trial *trial, Tally *tally)
{
    if (judge(trial, &unused_names) != VERDICT_KEPT) {
        report(trial, &unused_names, tally);
        return;
    }
    Verdict writing = apply(trial, &writing_subjects, tally);
    if (writing == VERDICT_KEPT ||
        (writing == VERDICT_SKIPPED && apply(trial, &finding_subjects, tally) == VERDICT_KEPT))
        apply_all(trial, reading_rules, tally);
    if (writing != VERDICT_KEPT)
        return;
    for (size_t i = 0; i < trial->subject_count; i++) /* makes room in a small store */
        (void)vfs_remove(trial->vfs, trial->devices, trial->subjects[i].path);
    apply_all(trial, writing_rules, tally);
}

static int try_device(Trial *trial, Tally *tally)
{
    VfsStat stat;
    prepare_for_crash(trial, "the stack starts, and looks for a missing file");
    VfsStatus status = vfs_extension(trial->vfs, trial->devices, VFS_CODEC_EXTENSION,
                                     VFS_CODEC_VERSION, &trial->codec);
    if (status == VFS_OK) {
        const VfsHost *host = trial->codec.plugin->host;
        if ((status = vfs_check_codec(host, trial->codec.table)) != VFS_OK)
            return complain(EXIT_FAILURE, "%s: %s", trial->devices, host->error_text(status));
        apply_all(trial, codec_rules, tally);
        return EXIT_SUCCESS;
    }
    status = vfs_stat(trial->vfs, trial->devices, trial->prefix, &stat);
    if (status == VFS_ERROR_CONFIG || status == VFS_ERROR_PLUGIN || status == VFS_ERROR_KEY)
        return exit_status_of(status);
    try_stack(trial, tally);
    return EXIT_SUCCESS;
}

static int run(const Invocation *call)
{
    Trial trial;
    Tally tally = {0};
    int exit_status = trial_start(&trial, call->vfs, call->operands[0])
                          ? try_device(&trial, &tally)
                          : complain(EXIT_FAILURE, "out of memory");
    prepare_for_crash(&trial, "the test's files are removed");
    if (!trial_end(&trial))
        say("files whose names start with %s could not be removed", trial.prefix);
    prepare_for_crash(&trial, "the stack is destroyed");
    if (exit_status != EXIT_SUCCESS || platform_is_interrupted())
        return exit_status;
    printf("%zu passed, %zu failed, %zu skipped\n", tally.counts[VERDICT_KEPT],
           tally.counts[VERDICT_BROKEN], tally.counts[VERDICT_SKIPPED]);
    (void)fflush(stdout);
    if (tally.counts[VERDICT_KEPT] + tally.counts[VERDICT_BROKEN] == 0)
        return complain(EXIT_FAILURE, "nothing was tested: it must take a file, or list one");
    return tally.counts[VERDICT_BROKEN] > 0;
}

const Command test_device_command = {
    .name = "test-device",
    .operands = "DEVICES",
    .summary = "check that a stack or a codec keeps the rules",
    .least_operands = 1,
    .most_operands = 1,
    .cleans_up = true,
    .run = run,
};
