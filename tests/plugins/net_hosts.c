/* What CDNs, mirrors, static hosts and real networks do to "net". */
#include "web.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define SIZE ((size_t)1 << 20)
#define DATE "Date: Sat, 01 Jan 2000 00:00:00 GMT\r\n"
#define MODIFIED_NOW "Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT\r\n"
#define MODIFIED_BEFORE "Last-Modified: Fri, 01 Jan 1999 00:00:00 GMT\r\n"

static Bytes model;
static Mock *mock;

static Vfs *serve(Handler *handler, const char *options)
{
    model = make_bytes(TEXTURE_NOISE, SIZE, 1);
    mock = mock_start(handler, model);
    return start_net(mock->url, options);
}

static bool is_method(const Visit *visit, const char *method)
{
    return strcmp(visit->method, method) == 0;
}

static VfsFile *open_file(Vfs *vfs)
{
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    return file;
}

static VfsStatus read_byte(VfsFile *file, size_t offset)
{
    uint8_t byte = 0;
    VfsStatus status = vfs_read_at(file, offset, &byte, 1, NULL);
    CHECK(status != VFS_OK || byte == model.data[offset]);
    return status;
}

/* ---- Connections ---- */

/* Stands between "net" and nginx, as the network does. */
static struct {
    int listener;
    int server_port;
    atomic_int link_count;
    atomic_int dead_count; /* of the first links, which pass nothing on */
    atomic_bool is_slow;
} relay;

static void *pass_on(void *context)
{
    int client = *(int *)context;
    free(context);
    int number = relay.link_count++;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)relay.server_port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct pollfd ends[2] = {{client, POLLIN, 0},
                             {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), POLLIN, 0}};
    bool is_open = connect(ends[1].fd, (struct sockaddr *)&address, sizeof address) == 0;
    while (is_open && poll(ends, 2, -1) > 0) {
        char bytes[8192];
        int from = ends[0].revents ? 0 : 1;
        ssize_t size = recv(ends[from].fd, bytes, sizeof bytes, 0);
        is_open = size > 0;
        if (is_open && number >= relay.dead_count)
            (void)send(ends[!from].fd, bytes, (size_t)size, MSG_NOSIGNAL);
        if (relay.is_slow)
            usleep(7000);
    }
    close(ends[0].fd);
    close(ends[1].fd);
    return NULL;
}

static void run_detached(void *(*function)(void *), void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, context) != 0)
        abort();
    pthread_detach(thread);
}

static void *accept_links(void *context)
{
    for (;;) {
        int client = accept4(relay.listener, NULL, NULL, SOCK_CLOEXEC);
        int *copy = client >= 0 ? malloc(sizeof client) : NULL;
        if (!copy)
            return context;
        *copy = client;
        run_detached(pass_on, copy);
    }
}

static Vfs *serve_http2_through_relay(const char *options)
{
    model = make_bytes(TEXTURE_NOISE, SIZE, 1);
    put_settled("files/a", model);
    const char *url = serve_securely("127.0.0.1", "if ($http2 = '') { return 505; }");
    relay.server_port = (int)strtol(strrchr(url, ':') + 1, NULL, 10);
    int port = 0;
    relay.listener = listen_on_loopback(&port);
    CHECK(relay.listener >= 0);
    run_detached(accept_links, NULL);
    return start_net(text("https://127.0.0.1:%d", port), text("ca_file = ca.pem\n%s", options));
}

TEST(an_http2_connection_that_goes_silent_is_left_for_good)
{
    NEEDS_NGINX();
    VfsFile *file = open_file(serve_http2_through_relay("stall_timeout_ms = 300\n"));
    relay.dead_count = relay.link_count;
    OK(read_byte(file, SIZE / 2));
    OK(read_byte(file, SIZE - 1));
    CHECK(relay.link_count > relay.dead_count);
}

TEST(a_request_that_waits_on_a_busy_http2_connection_has_not_stalled)
{
    NEEDS_NGINX();
    VfsHandle *file =
        open_exact(serve_http2_through_relay("stall_timeout_ms = 500\nretries = 0\n"), "a");
    uint8_t byte = 0;
    relay.is_slow = true;
    file->host->expect(file, 1, SIZE - 2);
    OK(vfs_read_exactly(file, 1, &byte, 1));
    OK(vfs_read_exactly(file, SIZE - 1, &byte, 1));
    CHECK_EQUAL(byte, model.data[SIZE - 1]);
    CHECK_EQUAL(relay.link_count, 1);
    file->host->close(file);
}

static atomic_size_t dead_connection_count;

/* It holds four replies back together, so that each needs a connection. */
static void stall_on_old_connections(Visit *visit)
{
    while (visit->number > 1 && visit->mock->request_count < 5)
        usleep(1000);
    (visit->connection < dead_connection_count ? visit_stall : visit_serve)(visit);
}

TEST(one_stall_gives_up_all_the_kept_connections)
{
    NEEDS("net");
    VfsHandle *file =
        open_exact(serve(stall_on_old_connections, "stall_timeout_ms = 300\nretries = 1\n"), "a");
    uint8_t bytes[5];
    for (size_t i = 1; i < sizeof bytes; i++)
        file->host->expect(file, i, 1);
    OK(vfs_read_exactly(file, 0, bytes, sizeof bytes));
    dead_connection_count = (size_t)mock->connection_count;
    OK(vfs_read_exactly(file, SIZE - 1, bytes, 1));
    file->host->close(file);
}

TEST(a_server_that_cannot_be_reached_is_put_down_to_the_network)
{
    NEEDS("net");
    int port = 0;
    CHECK(close(listen_on_loopback(&port)) == 0);
    Vfs *vfs = start_net(text("http://127.0.0.1:%d", port), "");
    CHECK_MENTIONS(load(vfs, "net", "a"), "cannot reach the server|no network");
}

/* ---- Redirects ---- */

static atomic_int mirror;       /* that the mounted URL leads to */
static atomic_int failure_code; /* of mirror 0, or -1 to hang up */
static atomic_int failures_left;
static atomic_bool mirrors_differ;

static void send_to_mirror(Visit *visit)
{
    char location[64];
    (void)snprintf(location, sizeof location, "Location: /%d\r\n", mirror);
    bool is_first = strcmp(visit->path, "/0") == 0;
    if (mirrors_differ && !is_first)
        strcpy(visit->headers, "ETag: \"other\"\r\n");
    if (strcmp(visit->path, "/a") == 0) {
        visit_say(visit, 302, location, "");
    } else if (is_first && failures_left-- > 0) {
        mirror = 1;
        if (failure_code < 0)
            visit_hang_up(visit);
        else
            visit_say(visit, failure_code, "", "a page");
    } else {
        visit_serve(visit);
    }
}

TEST(a_mirror_that_fails_in_any_way_is_left_for_where_the_url_now_leads)
{
    NEEDS("net");
    Vfs *vfs = serve(send_to_mirror, "retries = 0\n");
    const int codes[] = {-1, 200, 400, 403, 404, 410, 412, 429, 500, 503, 522};
    for (size_t i = 0; i < COUNT(codes); i++) {
        mirror = failures_left = 0;
        VfsFile *file = open_file(vfs);
        failure_code = codes[i];
        failures_left = 100;
        OK(read_byte(file, 300000));
        mock_handle(mock, send_to_mirror);
        OK(read_byte(file, 600000));
        CHECK_EQUAL(mock->request_count, 1);
    }
}

TEST(an_open_that_is_sent_to_a_failing_mirror_asks_again_where_to_go)
{
    NEEDS("net");
    failure_code = 503;
    failures_left = 100;
    CHECK(holds(serve(send_to_mirror, ""), "net", "a", model));
}

TEST(a_mirror_that_recovers_is_used_again_if_the_others_have_another_etag)
{
    NEEDS("net");
    mirrors_differ = true;
    failure_code = 503;
    VfsFile *file = open_file(serve(send_to_mirror, ""));
    failures_left = 1;
    OK(read_byte(file, 300000));
    failures_left = 100;
    FAILS(read_byte(file, 600000), IO, "changed on the server");
}

/* ---- Headers and codes ---- */

static const char *_Atomic headers;

static void add_headers(Visit *visit)
{
    (void)snprintf(visit->headers, sizeof visit->headers, "%s", headers);
    visit_serve(visit);
}

TEST(an_etag_may_turn_strong_or_weak_while_the_time_stays)
{
    NEEDS("net");
    Vfs *vfs = serve(add_headers, "");
    const char *const tags[] = {DATE MODIFIED_BEFORE "ETag: W/\"x\"\r\n",
                                DATE MODIFIED_BEFORE "ETag: \"x\"\r\n"};
    for (size_t i = 0; i < 2; i++) {
        headers = tags[i];
        VfsFile *file = open_file(vfs);
        headers = tags[!i];
        OK(read_byte(file, 300000));
        headers = DATE MODIFIED_NOW "ETag: W/\"x\"\r\n";
        FAILS(read_byte(file, 600000), IO, "changed on the server");
    }
}

TEST(only_a_coding_that_changes_the_bytes_is_refused)
{
    NEEDS("net");
    Vfs *vfs = serve(add_headers, "");
    headers = "Content-Encoding: aws-chunked\r\n";
    CHECK(holds(vfs, "net", "a", model));
    headers = "Content-Encoding: identity, AWS-Chunked,\r\n";
    CHECK(holds(vfs, "net", "a", model));
    headers = "Content-Encoding: aws-chunked,gzip\r\n";
    CHECK_MENTIONS(load(vfs, "net", "a"), "Content-Encoding");
    headers = "Content-Encoding: aws-chunked\r\nContent-Encoding: gzip\r\n";
    CHECK_MENTIONS(load(vfs, "net", "a"), "Content-Encoding");
}

static void fail_once(Visit *visit)
{
    if (visit->number == 1)
        visit_say(visit, failure_code, "", "");
    else
        visit_serve(visit);
}

TEST(a_cdns_own_server_errors_are_retried)
{
    NEEDS("net");
    Vfs *vfs = serve(fail_once, "");
    const int codes[] = {509, 520, 521, 522, 523, 524, 525, 530, 598};
    for (size_t i = 0; i < COUNT(codes); i++) {
        failure_code = codes[i];
        mock_handle(mock, fail_once);
        OK(read_byte(open_file(vfs), 0));
    }
}

static void refuse_all_but_a(Visit *visit)
{
    if (is_method(visit, "GET") && strcmp(visit->path, "/live/a") == 0)
        visit_serve(visit);
    else
        visit_say(visit, failure_code, "", "");
}

TEST(a_folder_is_read_by_name_however_the_host_refuses_propfind)
{
    NEEDS("net");
    serve(refuse_all_but_a, "");
    const int codes[] = {400, 403, 404, 405, 410, 422, 501};
    for (size_t i = 0; i < COUNT(codes); i++) {
        failure_code = codes[i];
        Vfs *vfs = start("");
        OK(vfs_mount(vfs, text("%s/live/", mock->url), NULL, NULL));
        CHECK(holds(vfs, "tree", "a", model));
        CHECK_MENTIONS(list(vfs, "net", text("%s/live", mock->url)), "no WebDAV|read by name");
    }
}

TEST(a_folder_that_a_webdav_server_lacks_is_not_found)
{
    NEEDS_NGINX();
    const char *url = serve_with_nginx(WEBDAV);
    FAILS(vfs_mount(start(""), text("%s/no/such/", url), NULL, NULL), NOT_FOUND, "");
}

TEST(a_lower_mount_answers_after_a_403_only_if_that_means_missing)
{
    NEEDS("net");
    serve(refuse_all_but_a, "");
    failure_code = 403;
    put_text("shipped/b", "shipped");
    const char *mounts = text("vfs -m shipped -m %s/live/", mock->url);
    CHECK_MENTIONS(shell(text("%s cat b", mounts)).err, "403|net.missing_is_403 = yes");
    CHECK_TEXT(SHELL(text("%s -o net.missing_is_403=yes cat b", mounts)), "shipped");
}

/* ---- Conditional writes ---- */

static atomic_int missing_match_code; /* to If-Match on a missing file */
static atomic_bool heeds_no_version;
static atomic_int trial_count; /* of trial files that exist */
static atomic_int write_count;
static atomic_int weak_looks_left;
static atomic_bool is_removed;

static int judge_trial(const Visit *visit)
{
    if (is_method(visit, "DELETE"))
        trial_count = 0;
    if (!is_method(visit, "PUT"))
        return is_method(visit, "DELETE") ? 204 : 405;
    if (visit_has(visit, "If-Match") && (trial_count > 0 || missing_match_code != 200))
        return trial_count > 0 ? 412 : missing_match_code;
    if (visit_has(visit, "If-None-Match") && trial_count > 0 && heeds_no_version)
        return 412;
    trial_count = 1;
    return 200;
}

static void guard_writes(Visit *visit)
{
    if (strstr(visit->path, "vfs-trial")) {
        visit_say(visit, judge_trial(visit), "", "");
    } else if (is_method(visit, "PUT")) {
        write_count += visit_has(visit, "If-Match: \"1\"") && !is_removed;
        visit_say(visit, is_removed ? 404 : 200, "", "");
    } else {
        if (weak_looks_left-- > 0)
            strcpy(visit->headers, DATE MODIFIED_NOW "ETag: W/\"1\"\r\n");
        visit_serve(visit);
    }
}

static VfsStatus replace_if_unchanged(void)
{
    VfsFile *file = NULL;
    OK(vfs_open(start_net(mock->url, ""), "net", "a", VFS_WRITE | VFS_IF_UNCHANGED, &file));
    return vfs_close(file);
}

TEST(a_store_is_trusted_with_conditions_by_what_it_does_to_a_file_that_exists)
{
    NEEDS("net");
    serve(guard_writes, "");
    for (missing_match_code = 200; missing_match_code <= 404; missing_match_code += 204) {
        write_count = 0;
        heeds_no_version = false;
        FAILS(replace_if_unchanged(), UNSUPPORTED, "ignores the conditions");
        heeds_no_version = true;
        OK(replace_if_unchanged());
        CHECK(write_count == 1 && trial_count == 0);
    }
    missing_match_code = 404;
    is_removed = true;
    FAILS(replace_if_unchanged(), BUSY, "another writer");
}

TEST(a_guarded_write_waits_for_a_fresh_files_etag_to_turn_strong)
{
    NEEDS("net");
    serve(guard_writes, "");
    missing_match_code = 412;
    weak_looks_left = 3;
    OK(replace_if_unchanged());
    CHECK_EQUAL(write_count, 1);
}
