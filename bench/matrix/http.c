/* nginx on loopback, and libcurl as a Reader of it, on one connection. */
#include "matrix.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Client {
    CURL *curl;
    void *folder;
    const GameFile *opened;
    char *next; /* of the reply */
    size_t room;
} Client;

static int port;

void http_start(void)
{
    port = serve_folder("matrix", "dav_methods PUT;");
}

const char *http_url(const char *folder)
{
    static char url[NAME_BYTES];
    (void)snprintf(url, sizeof url, "http://127.0.0.1:%d%s/%s", port,
                   strrchr(current_folder(), '/'), folder);
    return url;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    Client *client = context;
    if (size * one > client->room)
        return 0;
    client->next = mempcpy(client->next, bytes, size);
    client->room -= size;
    return size;
}

static void *curl_mount(const char *source)
{
    Client *client = allocate(sizeof *client);
    *client = (Client){.curl = curl_easy_init(), .folder = folder_mount(http_url(source))};
    return client;
}

static void curl_unmount(void *mounted)
{
    Client *client = mounted;
    curl_easy_cleanup(client->curl);
    free(client->folder);
    free(client);
}

/* Sends the request that the caller has set up, and expects exactly `size` bytes back. */
static void perform(Client *client, const GameFile *file, void *buffer, size_t size)
{
    CURLU *url = curl_url();
    curl_url_set(url, CURLUPART_URL, host_path(client->folder, file->path),
                 CURLU_URLENCODE | CURLU_ALLOW_SPACE);
    client->next = buffer;
    client->room = size;
    curl_easy_setopt(client->curl, CURLOPT_CURLU, url);
    curl_easy_setopt(client->curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(client->curl, CURLOPT_BUFFERSIZE, 512L << 10);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client);
    if (curl_easy_perform(client->curl) != CURLE_OK || client->room > 0)
        die("libcurl failed on %s", file->path);
    curl_easy_reset(client->curl); /* which keeps the connection */
    curl_url_cleanup(url);
}

static void curl_read(void *mounted, const GameFile *file, void *buffer)
{
    perform(mounted, file, buffer, file->size);
}

static void curl_look_up(void *mounted, const GameFile *file)
{
    curl_easy_setopt(((Client *)mounted)->curl, CURLOPT_NOBODY, 1L);
    perform(mounted, file, NULL, 0);
}

static void curl_write(void *mounted, const GameFile *file, const void *data)
{
    CURL *curl = ((Client *)mounted)->curl;
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)file->size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, data);
    perform(mounted, file, NULL, 0);
}

static void *curl_open(void *mounted, const GameFile *file)
{
    ((Client *)mounted)->opened = file;
    return mounted;
}

static void curl_close(void *opened)
{
    ((Client *)opened)->opened = NULL;
}

static void curl_read_at(void *opened, uint64_t offset, void *buffer, size_t size)
{
    Client *client = opened;
    char range[48];
    (void)snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    curl_easy_setopt(client->curl, CURLOPT_RANGE, range);
    perform(client, client->opened, buffer, size);
}

const Reader curl_reader = {.name = "libcurl",
                            .mount = curl_mount,
                            .unmount = curl_unmount,
                            .read = curl_read,
                            .look_up = curl_look_up,
                            .write = curl_write,
                            .open = curl_open,
                            .close = curl_close,
                            .read_at = curl_read_at};
