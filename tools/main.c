/* Picks the command, sets up the Vfs that the common options ask for, and runs it. */
#include "tool.h"

#include <stdlib.h>
#include <string.h>

#define COMMON_OPTIONS (OPTION_BIT(OPTION_FIRST_OWN) - 1)

static const Command *const commands[] = {&pack_command,      &add_command,
                                          &remove_command,    &compact_command,
                                          &ls_command,        &cat_command,
                                          &put_command,       &rm_command,
                                          &mv_command,        &mkdir_command,
                                          &extract_command,   &which_command,
                                          &conflicts_command, &watch_command,
                                          &info_command,      &verify_command,
                                          &diff_command,      &publish_command,
                                          &update_command,    &keygen_command,
                                          &shell_command,     &plugins_command,
                                          &check_command,     &test_device_command,
                                          &serve_command,     NULL};

static void print_options(uint64_t wanted)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        const OptionSpec *spec = &option_specs[id];
        if (!(wanted >> id & 1))
            continue;
        char usage[64];
        (void)snprintf(usage, sizeof usage, "%c%c%c --%s %s", spec->letter ? '-' : ' ',
                       spec->letter ? spec->letter : ' ', spec->letter ? ',' : ' ', spec->name,
                       spec->value ? spec->value : "");
        printf("  %-35s %s\n", usage, spec->summary);
    }
}

static int print_help(const Command *command)
{
    if (command) {
        printf("Usage: vfs %s %s\n\n  %s\n\nOptions:\n", command->name, command->operands,
               command->summary);
    } else {
        puts("Usage: vfs [-c CONFIG] [-m SOURCE]... [-d DEVICES] [-o DEVICE.KEY=VALUE]... COMMAND\n"
             "\nCommands:");
        print_commands(commands);
        puts("\nOptions, before or after the command (\"vfs COMMAND --help\" shows its own):");
    }
    print_options(command ? command->options : 0);
    print_options(COMMON_OPTIONS);
    if (!command)
        puts("\nExamples:\n"
             "  vfs pack assets game.vfs\n"
             "  vfs ls -rl game.vfs\n"
             "  vfs extract game.vfs out '**/*.png'\n"
             "  vfs -m game.vfs -m my-mod cat maps/e1m1.txt");
    return EXIT_SUCCESS;
}

static void log_line(void *context, const char *line)
{
    (void)context;
    say("%s", line);
}

/* `check` warns of each skipped match itself, but not of the entries that an archive skips. */
static void log_unless_skip(void *context, const char *line)
{
    if (strstr(line, "skipped ") != line || strstr(line, "skipped in ") == line)
        log_line(context, line);
}

static VfsStatus set_option(Vfs *vfs, char *assignment)
{
    char *key = strchr(assignment, '.');
    char *value = strchr(key, '=');
    *key++ = *value++ = '\0';
    return vfs_set_option(vfs, assignment, key, value);
}

static int check_mount_switches(const Invocation *call, const Command *command)
{
    for (size_t i = 0; i < call->option_count && !is_mount(call->options[i].id); i++) {
        OptionId id = call->options[i].id;
        if (id == OPTION_UNSIGNED && command == &verify_command)
            continue;
        if (id == OPTION_UNSIGNED || id == OPTION_INDEPENDENT_PATCHES)
            return complain(EXIT_WRONG_CALL, "--%s goes after the -m SOURCE that it is for",
                            option_specs[id].name);
    }
    return EXIT_SUCCESS;
}

/* A mount's switches are those between it and the next mount. */
static VfsStatus mount_option(const Invocation *call, size_t index)
{
    const GivenOption *option = &call->options[index];
    VfsMountOptions mount = {.struct_size = sizeof mount,
                             .writable = option->id == OPTION_WRITABLE};
    for (size_t i = index + 1; i < call->option_count && !is_mount(call->options[i].id); i++) {
        mount.allows_unsigned |= call->options[i].id == OPTION_UNSIGNED;
        mount.has_independent_patches |= call->options[i].id == OPTION_INDEPENDENT_PATCHES;
    }
    return mount_by_name(call->vfs, option->value, &mount);
}

static VfsStatus set_up(Invocation *call, const Command *command)
{
    const char *config = option_value(call, OPTION_CONFIG);
    const char *from_environment = platform_variable("VFS_CONFIG");
    if (!config && from_environment && from_environment[0] != '\0')
        config = from_environment;
    VfsCreateOptions options = {.struct_size = sizeof options,
                                .config_path = config,
                                .setting_context = call,
                                .allocator = command->allocator};
    if (option_given(call, OPTION_PRINT))
        options.on_setting = settings_keep;
    VfsStatus status = vfs_create_with(&options, &call->vfs);
    vfs_set_log(call->vfs, command == &check_command ? log_unless_skip : log_line, NULL);
    for (size_t i = 0; i < call->option_count && status == VFS_OK; i++)
        if (call->options[i].id == OPTION_SET)
            status = set_option(call->vfs, call->options[i].value);

    call->devices = option_value(call, OPTION_DEVICES);
    for (size_t i = 0; i < call->option_count && status == VFS_OK; i++) {
        if (!is_mount(call->options[i].id))
            continue;
        status = mount_option(call, i);
        call->devices = call->devices ? call->devices : "tree";
    }
    return status;
}

static int prepare(Invocation *call, const Command *command)
{
    VfsStatus status = set_up(call, command);
    if (status != VFS_OK)
        return report_failure(call, status);
    if (!command->names_archive || !command->names_archive(call))
        return EXIT_SUCCESS;
    const char *archive = call->operands[0];
    drop_first_operand(call);
    status = mount_archive_operand(call, archive);
    if (status == VFS_ERROR_CONFIG && command->takes_lone_patch) {
        if (is_patch(call->vfs, archive)) {
            call->lone_patch = archive;
            return EXIT_SUCCESS;
        }
        status = mount_archive_operand(call, archive); /* for its message, which asking replaced */
    }
    if (status == VFS_OK)
        return EXIT_SUCCESS;
    int exit_status = report_failure(call, status);
    if (status == VFS_ERROR_CONFIG)
        note_if_patch(call->vfs, archive, command);
    return exit_status;
}

static int run(Invocation *call)
{
    if (option_given(call, OPTION_VERSION))
        return printf("vfs (libvfs) %s\n", vfs_version()) < 0;
    bool wants_help = option_given(call, OPTION_HELP);
    if (call->operand_count > 0 && strcmp(call->operands[0], "help") == 0) {
        wants_help = true;
        drop_first_operand(call);
    }
    if (call->operand_count == 0)
        return wants_help ? print_help(NULL) : complain(EXIT_WRONG_CALL, "a command is missing");

    const Command *command = NULL;
    if (take_command(commands, call, &command) != EXIT_SUCCESS)
        return EXIT_WRONG_CALL;
    if (wants_help)
        return print_help(command);

    if (command->failure_status != 0)
        output_set_failure_status(command->failure_status);
    int exit_status = check_call(call, command, COMMON_OPTIONS);
    if (exit_status == EXIT_SUCCESS)
        exit_status = check_mount_switches(call, command);
    if (exit_status == EXIT_SUCCESS)
        exit_status = prepare(call, command);
    if (exit_status == EXIT_SUCCESS)
        exit_status = run_command(call, command);
    vfs_destroy(call->vfs);
    settings_free(call);
    return command->finish ? command->finish(exit_status) : exit_status;
}

int main(int argc, char **argv)
{
    argv = platform_start(&argc, argv);
    output_start();
    argv = allocated(argv);
    Invocation call = {0};
    int exit_status = options_parse(argc, argv, &call);
    if (option_given(&call, OPTION_QUIET))
        output_be_quiet();
    if (exit_status == EXIT_SUCCESS)
        exit_status = run(&call);
    if (exit_status == EXIT_SUCCESS)
        exit_status = flush_output();
    options_free(&call);
    return exit_status;
}
