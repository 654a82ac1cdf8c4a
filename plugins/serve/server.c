/* The plugin, and starting and stopping a server. */
#include "serve.h"
#include "vfs_resident.h"
#include "vfs_wall_clock.h"

#include <stdio.h>

#define DEFAULT_LISTEN "127.0.0.1:0"
#define DEFAULT_MAX_CONNECTIONS 256
#define DEFAULT_IDLE_SECONDS 60
/* Holds a request's headers, and then each piece of its body. */
#define CONNECTION_MEMORY_BYTES ((size_t)64 << 10)

static VfsStatus add_host_name(Server *server, const char *text)
{
    char name[MAX_HOST_BYTES];
    const char *port = NULL;
    if (!authority_split(text, strlen(text), name, &port))
        return vfs_fail(server->host, VFS_ERROR_ARGUMENT, "\"%s\" is not a host name", text);
    text_add_bytes(&server->host_names, name, strlen(name) + 1);
    return server->host_names.is_broken ? VFS_ERROR_NO_MEMORY : VFS_OK;
}

static VfsStatus choose_address(Server *server, const VfsServeOptions *options)
{
    char name[MAX_HOST_BYTES];
    const char *port = NULL;
    if (!authority_split(options->listen, strlen(options->listen), name, &port) || !port)
        return vfs_fail(server->host, VFS_ERROR_ARGUMENT,
                        "\"%s\" is not HOST:PORT, as 127.0.0.1:8080 and [::1]:8080 are",
                        options->listen);
    VfsStatus status = os_resolve(server->host, name, port, &server->address);
    if (status == VFS_OK)
        status = add_host_name(server, options->listen);
    for (size_t i = 0; i < options->host_name_count && status == VFS_OK; i++)
        status = add_host_name(server, options->host_names[i]);
    return status;
}

static VfsStatus check_protection(const Server *server, const VfsServeOptions *options)
{
    const VfsHost *host = server->host;
    bool has_token = options->token || options->token_file;
    if (options->token && options->token_file)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "give a token or a token file, not both");
    if (!options->certificate_file != !options->key_file)
        return vfs_fail(host, VFS_ERROR_ARGUMENT, "TLS needs both a certificate and its key");
    if (!server->address.is_loopback && (!has_token || !options->key_file))
        return vfs_fail(host, VFS_ERROR_DENIED,
                        "%s is not a loopback address, so it needs a token, and a certificate and "
                        "key for TLS",
                        options->listen);
    if (options->writable && !has_token)
        return vfs_fail(host, VFS_ERROR_DENIED, "writing needs a token");
    return VFS_OK;
}

static VfsStatus open_root(Server *server, const VfsServeOptions *options)
{
    const VfsHost *host = server->host;
    VfsStatus status = options->source
                           ? host->open_tree(host, options->devices, options->source, &server->root)
                           : host->open_stack(host, options->devices, &server->root);
    if (status == VFS_OK && server->root->takes_host_paths)
        return vfs_fail(host, VFS_ERROR_DENIED,
                        "%s takes host paths, so it would show the whole machine; name a folder, "
                        "or give the device a root",
                        options->devices ? options->devices : "default");
    return status;
}

/* Later messages are dropped: they concern single connections, and may quote a request. */
static void keep_first_message(void *context, const char *format, va_list arguments)
    VFS_PRINTF(2, 0);

static void keep_first_message(void *context, const char *format, va_list arguments)
{
    Server *server = context;
    if (!atomic_flag_test_and_set(&server->has_daemon_message))
        (void)vsnprintf(server->daemon_message, sizeof server->daemon_message, format, arguments);
}

/* libmicrohttpd would make "%2F" a separator and "%00" the end, before they could be refused. */
static size_t leave_escaped(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strlen(text);
}

static VfsStatus start_daemon(Server *server, const VfsServeOptions *options)
{
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                     MHD_USE_ERROR_LOG | (server->address.is_ipv6 ? MHD_USE_DUAL_STACK : 0) |
                     (server->key.data ? MHD_USE_TLS : 0);
    unsigned connections =
        options->max_connections ? options->max_connections : DEFAULT_MAX_CONNECTIONS;
    unsigned connections_per_client = server->address.is_loopback ? 0 : (connections + 3) / 4;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, vfs_unconst("NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")},
        {MHD_OPTION_END, 0, NULL},
    };
    if (!server->key.data)
        tls[0].option = MHD_OPTION_END;
    /* clang-format off */
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, request_advance, server,
        MHD_OPTION_EXTERNAL_LOGGER, keep_first_message, server,
        MHD_OPTION_SOCK_ADDR, &server->address.socket,
        MHD_OPTION_NOTIFY_COMPLETED, request_end, server,
        MHD_OPTION_NOTIFY_CONNECTION, pace_notice, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_STRICT_FOR_CLIENT, 1,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, connections_per_client,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)(server->idle_ms / 1000),
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon)
        return VFS_OK;
    /* Its message for a failed bind names the port that it was not given. */
    const char *message = server->daemon_message;
    const char *cause = vfs_after_prefix(message, "Failed to bind to port 0: ");
    message = cause ? cause : message;
    return vfs_fail(server->host, VFS_ERROR_IO, "cannot listen on %s: %.*s", options->listen,
                    (int)strcspn(message, "\n"), message);
}

static VfsStatus make_url(Server *server, const char *listen)
{
    const union MHD_DaemonInfo *bound =
        MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT);
    text_add(&server->url, server->key.data ? "https://" : "http://");
    text_add_bytes(&server->url, listen, (size_t)(strrchr(listen, ':') + 1 - listen));
    text_add_number(&server->url, bound ? bound->port : 0);
    text_add(&server->url, "/");
    return server->url.is_broken ? VFS_ERROR_NO_MEMORY : VFS_OK;
}

static VfsStatus set_up(Server *server, const VfsServeOptions *options)
{
    const VfsHost *host = server->host;
    server->started_ns = (int64_t)vfs_wall_clock_ns();
    server->is_writable = options->writable;
    server->url = server->host_names = server->certificate = server->key = (Text){.host = host};
    server->idle_ms =
        (int64_t)(options->idle_seconds ? options->idle_seconds : DEFAULT_IDLE_SECONDS) * 1000;
    server->change_lock = host->create_lock(host);
    server->client_lock = host->create_lock(host);
    server->stopped = host->create_condition(host);
    if (!server->change_lock || !server->client_lock || !server->stopped || !pace_start(server))
        return VFS_ERROR_NO_MEMORY;
    VfsStatus status = choose_address(server, options);
    if (status == VFS_OK)
        status = check_protection(server, options);
    if (status == VFS_OK)
        status = secrets_load(server, options);
    if (status == VFS_OK)
        status = open_root(server, options);
    if (status == VFS_OK)
        status = start_daemon(server, options);
    return status == VFS_OK ? make_url(server, options->listen) : status;
}

static void stop_server(VfsServer *public)
{
    Server *server = public->state;
    const VfsHost *host = server->host;
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    pace_stop(server);
    host->destroy_condition(host, server->stopped);
    host->release_layer(server->root);
    host->destroy_lock(host, server->client_lock);
    host->destroy_lock(host, server->change_lock);
    text_free(&server->url);
    text_free(&server->host_names);
    secrets_free(server);
    host->release(host, server);
    public->state = NULL;
    public->url = NULL;
}

static VfsStatus start_server(VfsPlugin *plugin, const VfsServeOptions *given, VfsServer *out)
{
    const VfsHost *host = plugin->host;
    VfsServeOptions options = {0};
    if (given)
        vfs_copy_sized(&options, sizeof options, given, given->struct_size);
    if (!options.listen)
        options.listen = DEFAULT_LISTEN;
    Server *server = out->state = vfs_allocate(host, sizeof *server);
    if (!server)
        return vfs_explain(host, VFS_ERROR_NO_MEMORY, "cannot serve");
    *server = (Server){.host = host, .has_daemon_message = ATOMIC_FLAG_INIT};
    VfsStatus status = set_up(server, &options);
    out->url = server->url.data;
    if (status == VFS_OK)
        return VFS_OK;
    stop_server(out);
    return vfs_explain(host, status, "cannot serve");
}

static const VfsServerFunctions functions = {start_server, stop_server};

static const VfsExtensionOffer extensions[] = {
    {VFS_SERVER_EXTENSION, VFS_SERVER_VERSION, &functions},
    {0},
};

static const VfsFileDevice device = {
    .struct_size = sizeof(VfsFileDevice),
    .name = "serve",
    .summary = "serves files over HTTP and WebDAV",
    .extensions = extensions,
};

static VfsStatus start(VfsPlugin *plugin)
{
    vfs_stay_resident();
    return plugin->host->add_device(plugin, &device);
}

VFS_PLUGIN(serve, start)
