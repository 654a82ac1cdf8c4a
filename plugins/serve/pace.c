/* Cuts off a client that sends too slowly. libmicrohttpd only knows silence, so a byte now and then
 * would hold a connection and its thread for ever.
 *
 * A client has `idle_ms` of patience. Waiting for it uses that up; each byte of a body that the
 * server wants earns a millisecond back, and only a request that passes the checks refills it. */
#include "serve.h"
#include "vfs_linked_list.h"

#define NEVER INT64_MAX
#define CHECK_INTERVAL_MS 2000

struct Client {
    Client *next;
    MHD_socket socket;
    int64_t patience_ms;
    _Atomic int64_t deadline_ms;
};

static int64_t clock_ms(const Server *server)
{
    return (int64_t)(server->host->now_ns() / 1000000);
}

static Client *client_of(const Request *request)
{
    return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

static void add_client(Server *server, MHD_socket socket, void **out)
{
    Client *client = *out = vfs_allocate(server->host, sizeof *client);
    if (!client) {
        os_hang_up(socket);
        return;
    }
    *client = (Client){server->clients, socket, .deadline_ms = clock_ms(server) + server->idle_ms};
    server->clients = client;
}

static void remove_client(Server *server, Client *client)
{
    VFS_UNLINK_SINGLE(Client, server->clients, client, next);
    server->host->release(server->host, client);
}

void pace_notice(void *context, struct MHD_Connection *connection, void **client,
                 enum MHD_ConnectionNotificationCode event)
{
    Server *server = context;
    server->host->lock(server->client_lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        add_client(
            server,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            client);
    else if (*client)
        remove_client(server, *client);
    server->host->unlock(server->client_lock);
}

static void *enforce(void *context)
{
    Server *server = context;
    server->host->lock(server->client_lock);
    while (server->is_pacing) {
        int64_t now_ms = clock_ms(server);
        for (const Client *client = server->clients; client; client = client->next)
            if (client->deadline_ms < now_ms)
                os_hang_up(client->socket);
        server->host->wait(server->stopped, server->client_lock, CHECK_INTERVAL_MS);
    }
    server->host->unlock(server->client_lock);
    return NULL;
}

bool pace_start(Server *server)
{
    server->is_pacing = true;
    if (os_thread_start(&server->pacer, enforce, server))
        return true;
    server->is_pacing = false;
    return false;
}

void pace_stop(Server *server)
{
    if (!server->is_pacing)
        return;
    server->host->lock(server->client_lock);
    server->is_pacing = false;
    server->host->wake_all(server->stopped);
    server->host->unlock(server->client_lock);
    os_thread_join(server->pacer);
}

void pace_pause(const Request *request, uint64_t earned_ms)
{
    Client *client = client_of(request);
    if (!client)
        return;
    int64_t most_ms = request->server->idle_ms;
    int64_t deadline_ms = atomic_exchange(&client->deadline_ms, NEVER);
    int64_t left_ms =
        deadline_ms == NEVER ? client->patience_ms : deadline_ms - clock_ms(request->server);
    client->patience_ms =
        earned_ms < (uint64_t)(most_ms - left_ms) ? left_ms + (int64_t)earned_ms : most_ms;
}

void pace_resume(const Request *request)
{
    Client *client = client_of(request);
    if (client && client->deadline_ms == NEVER)
        client->deadline_ms = clock_ms(request->server) + client->patience_ms;
}
