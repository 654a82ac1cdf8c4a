#include "tool.h"
#include "vfs_serve.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A signal ends a pause, unless it comes just before it or goes to another thread. */
#define PAUSE_NS 100000000

static atomic_bool must_stop;

static void request_stop(int signal_number)
{
    (void)signal(signal_number, SIG_DFL);
    must_stop = true;
}

/* A second signal ends the process at once, should a device never answer. */
static void catch_signals(void)
{
    (void)signal(SIGINT, request_stop);
    (void)signal(SIGTERM, request_stop);
    platform_survive_closed_pipes(); /* `vfs serve 2>&1 | head -1` goes on serving */
}

static void hide_token_from_process_list(const Invocation *call)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (call->options[i].id == OPTION_TOKEN)
            memset(call->options[i].value, '*', strlen(call->options[i].value));
}

static int serve(const Invocation *call, const VfsServeOptions *options)
{
    VfsServer server;
    catch_signals();
    VfsStatus status = vfs_serve(call->vfs, options, &server);
    hide_token_from_process_list(call);
    if (status != VFS_OK)
        return exit_status_of(status);
    say("Serving for %s; Ctrl-C stops", options->writable ? "reading and writing" : "reading");
    puts(server.url); /* last, since a script that reads it may send requests at once */
    if (fflush(stdout) == 0)
        while (!must_stop)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    vfs_server_stop(&server);
    return EXIT_SUCCESS;
}

static int run(const Invocation *call)
{
    VfsServeOptions options = {.struct_size = sizeof options,
                               .source = call->operand_count > 0 ? call->operands[0] : NULL,
                               .devices = call->devices,
                               .listen = option_value(call, OPTION_LISTEN),
                               .writable = option_given(call, OPTION_ALLOW_WRITE),
                               .token = option_value(call, OPTION_TOKEN),
                               .token_file = option_value(call, OPTION_TOKEN_FILE),
                               .certificate_file = option_value(call, OPTION_TLS_CERT),
                               .key_file = option_value(call, OPTION_TLS_KEY)};
    if (options.source && (option_given(call, OPTION_MOUNT) || option_given(call, OPTION_WRITABLE)))
        return complain(EXIT_WRONG_CALL, "serve takes a folder or mounts, not both");
    if (!options.source && !options.devices && !options.writable && is_default_empty(call->vfs))
        return complain(EXIT_WRONG_CALL, "there is nothing to serve: name a folder, or use -m");

    const char **names = option_values(call, OPTION_HOST, &options.host_name_count);
    options.host_names = names;
    int exit_status = serve(call, &options);
    free(names);
    return exit_status;
}

const Command serve_command = {
    .name = "serve",
    .operands = "[DIR]",
    .summary = "serve a folder, an archive or the tree over HTTP",
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_LISTEN) | OPTION_BIT(OPTION_ALLOW_WRITE) |
               OPTION_BIT(OPTION_TOKEN_FILE) | OPTION_BIT(OPTION_TOKEN) |
               OPTION_BIT(OPTION_TLS_CERT) | OPTION_BIT(OPTION_TLS_KEY) | OPTION_BIT(OPTION_HOST),
    .run = run,
};
