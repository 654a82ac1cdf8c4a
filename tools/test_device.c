#include "conformance/trial.h"
#include "platform.h"

#include <stdlib.h>

#define DEFAULT_TIMEOUT_SECONDS 60

/* It outlives the Vfs, since the last rule is judged when that is gone. */
static struct {
    Trial trial;
    const char *wanted_words; /* of --rule */
    size_t counts[VERDICT_BROKEN + 1];
} suite;

static void print_indented(const char *text)
{
    printf("        ");
    print_text(stdout, text);
    putchar('\n');
}

static Verdict judge(Trial *trial, const Rule *rule)
{
    trial_begin_rule(trial, rule->name);
    if (rule->check)
        rule->check(trial);
    if (rule->each_subject)
        on_each_subject(trial, rule->each_subject);
    if (rule->each_variant)
        on_each_variant(trial, rule->each_variant);
    if (rule->each_specimen)
        on_each_specimen(trial, rule->each_specimen, rule->why_skipped);
    return trial->verdict;
}

static Verdict report(const Trial *trial, const Rule *rule)
{
    static const char *const words[] = {"ok", "skipped", "FAILED"};
    platform_set_deadline(0, ""); /* a pager may keep the output waiting */
    printf("%-7s %s\n", words[trial->verdict], rule->name);
    if (trial->verdict != VERDICT_KEPT)
        print_indented(trial->finding);
    if (trial->verdict == VERDICT_BROKEN)
        print_indented(rule->advice);
    (void)fflush(stdout); /* if a device crashes, this shows how far it got */
    suite.counts[trial->verdict]++;
    return trial->verdict;
}

static Verdict apply(Trial *trial, const Rule *rule)
{
    judge(trial, rule);
    return report(trial, rule);
}

static bool is_wanted(const Rule *rule)
{
    return !platform_is_interrupted() && strstr(rule->name, suite.wanted_words);
}

static void apply_all(Trial *trial, const Rule *rules)
{
    for (; rules->name; rules++)
        if (is_wanted(rules))
            apply(trial, rules);
}

/* Each rule starts with none of the test's files, which leaves it room in a small store. */
static void apply_each_afresh(Trial *trial, const Rule *rules)
{
    for (; rules->name; rules++) {
        trial_remove_files(trial);
        if (is_wanted(rules))
            apply(trial, rules);
    }
}

static bool get_subjects(Trial *trial)
{
    if (trial->source_folder) {
        apply(trial, &equal_to_folder);
        return apply(trial, &finding_subjects) == VERDICT_KEPT;
    }
    if (judge(trial, &unused_names) != VERDICT_KEPT) {
        report(trial, &unused_names);
        return false;
    }
    Verdict writing = apply(trial, &writing_subjects);
    trial->is_writable = writing == VERDICT_KEPT;
    if (writing == VERDICT_SKIPPED)
        return apply(trial, &finding_subjects) == VERDICT_KEPT;
    if (trial->is_writable && apply(trial, &mode_flags) == VERDICT_KEPT)
        trial->write_flags = VFS_NO_SYNC;
    return trial->is_writable;
}

static void try_stack(Trial *trial)
{
    static const Rule *const on_subjects[] = {reading_rules, name_rules,    format_rules,
                                              damage_rules,  failure_rules, NULL};
    static const Rule *const on_new_files[] = {writing_rules, folder_rules, listing_rules,
                                               version_rules, thread_rules, watching_rules,
                                               watcher_rules, model_rules,  NULL};
    if (!get_subjects(trial))
        return;
    for (size_t i = 0; on_subjects[i]; i++)
        apply_all(trial, on_subjects[i]);
    for (size_t i = 0; on_new_files[i] && trial->is_writable; i++)
        apply_each_afresh(trial, on_new_files[i]);
}

static int try_codec(Trial *trial)
{
    VfsStatus status = vfs_check_codec(trial->host, trial->codec.table);
    if (status != VFS_OK)
        return complain(EXIT_FAILURE, "%s: %s", trial->devices, trial->host->error_text(status));
    apply_all(trial, codec_rules);
    return EXIT_SUCCESS;
}

static void suggest_stack(void *context, const VfsFileDevice *device, const char *origin)
{
    const Trial *trial = context;
    (void)origin;
    if (strcmp(device->name, trial->devices) != 0 || (device->roles & VFS_ROLE_SOURCE))
        return;
    if (device->roles & VFS_ROLE_ARCHIVE)
        say("try `vfs test-device %s:disk --against DIR` beside an archive that was made from DIR",
            device->name);
    else if (device->roles & VFS_ROLE_FILTER)
        say("try `vfs test-device %s:memory`", device->name);
}

static int try_device(Trial *trial)
{
    trial_begin_rule(trial, "the stack starts, and looks for a missing file");
    VfsStatus status = layers_start(trial);
    if (status != VFS_OK)
        return exit_status_of(status);
    if (trial->source_folder && host_kind(trial->vfs, trial->source_folder) != VFS_KIND_FOLDER)
        return complain(EXIT_FAILURE, "--against: %s is not a folder", trial->source_folder);
    status = vfs_extension(trial->vfs, trial->devices, VFS_CODEC_EXTENSION, VFS_CODEC_VERSION,
                           &trial->codec);
    if (status == VFS_OK && !trial->source_folder)
        return try_codec(trial);
    VfsStat stat;
    status = vfs_stat(trial->vfs, trial->devices, trial->prefix, &stat);
    if (status == VFS_ERROR_CONFIG || status == VFS_ERROR_PLUGIN || status == VFS_ERROR_KEY) {
        int exit_status = exit_status_of(status);
        (void)vfs_each_device(trial->vfs, suggest_stack, trial);
        return exit_status;
    }
    try_stack(trial);
    return EXIT_SUCCESS;
}

static int run(const Invocation *call)
{
    Trial *trial = &suite.trial;
    const char *words = option_value(call, OPTION_RULE);
    suite.wanted_words = words ? words : "";
    trial->source_folder = option_value(call, OPTION_AGAINST);
    trial->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    int exit_status = option_number(call, OPTION_TIMEOUT, &trial->timeout_seconds);
    if (exit_status != EXIT_SUCCESS)
        return exit_status;
    trial_start(trial, call->vfs, call->operands[0]);
    exit_status = try_device(trial);
    trial_begin_rule(trial, "the test's files are removed");
    trial_end(trial);
    if (trial->has_left_files)
        say("files whose names start with %s could not be removed", trial->prefix);
    trial_begin_rule(trial, "the stack is destroyed");
    return exit_status;
}

static int finish(int exit_status)
{
    const size_t *counts = suite.counts;
    if (exit_status != EXIT_SUCCESS)
        return exit_status;
    if (counts[VERDICT_KEPT] + counts[VERDICT_BROKEN] == 0 && suite.wanted_words[0])
        return complain(EXIT_FAILURE, "nothing was tested: no rule that applies has \"%s\" in it",
                        suite.wanted_words);
    if (counts[VERDICT_KEPT] + counts[VERDICT_BROKEN] == 0)
        return complain(EXIT_FAILURE, "nothing was tested: it must take a file, or list one");
    apply(&suite.trial, &balanced_heap);
    printf("%zu passed, %zu failed, %zu skipped\n", counts[VERDICT_KEPT], counts[VERDICT_BROKEN],
           counts[VERDICT_SKIPPED]);
    return counts[VERDICT_BROKEN] > 0;
}

const Command test_device_command = {
    .name = "test-device",
    .operands = "DEVICES",
    .summary = "check that a stack or a codec keeps the rules",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_AGAINST) | OPTION_BIT(OPTION_RULE) | OPTION_BIT(OPTION_TIMEOUT),
    .cleans_up = true,
    .run = run,
    .allocator = {heap_reallocate, heap_release, NULL},
    .finish = finish,
};
