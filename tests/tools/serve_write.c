/* vfs serve: changing files, by hand and with rclone. */
#include "serve.h"
#include "vfs_serve.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define PUTS(path, headers, body, wanted)                                                          \
    CHECK_EQUAL(ask("PUT " path, headers, body).status, wanted)
#define RCLONE                                                                                     \
    "rclone --config '' --cache-dir cache --retries 1 --low-level-retries 1 --webdav-url $URL "    \
    "--webdav-bearer-token " TOKEN " "

static const char *files_in_game(void)
{
    return SHELL("cd game && find . -mindepth 1 -printf '%P\\n' | LC_ALL=C sort | xargs echo -n");
}

/* Returns once the server has opened the file. */
static int begin_upload(const char *path, const char *headers)
{
    int connection = begin_request(text("PUT %s", path),
                                   text(AUTHORIZATION "Expect: 100-continue\r\n%s", headers));
    char interim[sizeof "HTTP/1.1 100 Continue\r\n\r\n"] = "";
    CHECK(recv(connection, interim, sizeof interim - 1, MSG_WAITALL) > 0);
    CHECK_MENTIONS(interim, "100 Continue");
    return connection;
}

TEST(curl_uploads_with_a_length_or_in_chunks)
{
    NEEDS("serve");
    Bytes big = make_bytes(TEXTURE_NOISE, 2000001, 5);
    put_bytes("big", big.data, big.size);
    SHELL("mkdir game");
    serve("game" WRITABLE);
    CHECK_TEXT(SHELL("put() { " CURL "-w '%{http_code} ' -u me:" TOKEN " -T $1 $URL$2; }; "
                     "put big a && put - b < big && cmp big game/a && cmp big game/b && "
                     "put - a < /dev/null && wc -c < game/a"),
               "201 201 204 0\n");
    PUTS("/none/a", "", "x", 409);
    PUTS("/a/b", "", "x", 409);
    PUTS("/", "", "x", 405);
    PUTS("/c/", "", "x", 405);
    PUTS("/b", "Content-Range: bytes 0-0/5\r\n", "x", 400);
    PUTS("/b", "Content-Encoding: gzip\r\n", "x", 415);
    PUTS("/b", "Transfer-Encoding: chunked\r\n", "0\r\n\r\n", 400);
    PUTS("/b", "Transfer-Encoding: gzip\r\n", NULL, 400);
    PUTS("/b", "If: ([\"x\"])\r\n", "x", 501);
    PUTS("/b", "", NULL, 411);
    SHELL("cmp big game/b");
    CHECK_TEXT(files_in_game(), "a b");
    CHECK_MENTIONS(stop_serving(SIGTERM), "201 PUT /a|204 PUT /a|409 PUT /none/a");
}

TEST(a_cut_upload_leaves_the_old_file)
{
    NEEDS("serve");
    put_text("game/a", "old");
    serve("game" WRITABLE);
    static const char *const cases[][2] = {{"Content-Length: 9\r\n", "new"},
                                           {"Content-Length: 9\r\n", ""},
                                           {"Transfer-Encoding: chunked\r\n", "3\r\nnew\r\n"},
                                           {"Transfer-Encoding: chunked\r\n", "9\r\nnew"},
                                           {"Transfer-Encoding: chunked\r\n", "3\r\nnew\r\nzz\r\n"},
                                           {"Transfer-Encoding: chunked\r\n", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        int connection = begin_upload("/a", cases[i][0]);
        send_text(connection, cases[i][1]);
        CHECK_TEXT(BODY(ask("GET /a", "", NULL)), "old");
        CHECK(shutdown(connection, SHUT_WR) == 0);
        CHECK(read_reply(connection).status / 100 != 2);
        CHECK_TEXT(get_text("game/a"), "old");
    }
    int unfinished = begin_upload("/a", "Content-Length: 9\r\n");
    send_text(unfinished, "new");
    CHECK_MENTIONS(stop_serving(SIGINT), "the upload was cut short");
    close(unfinished);
    CHECK_TEXT(get_text("game/a"), "old");
    CHECK_TEXT(files_in_game(), "a");
}

TEST(a_full_disk_is_reported_and_leaves_the_old_file)
{
    NEEDS("serve");
    put_text("game/a", "old");
    serve("game -d fault:disk -o fault.space=100K" WRITABLE);
    PUTS("/a", "", text("%0400000d", 0), 507);
    CHECK_TEXT(get_text("game/a"), "old");
    stop_serving(SIGTERM);
}

TEST(a_conditional_change_never_undoes_another_writer)
{
    NEEDS("serve");
    SHELL("mkdir game");
    serve("game" WRITABLE);
    PUTS("/a", "If-Match: *\r\n", "0", 412);
    PUTS("/a", "If-None-Match: *\r\n", "1", 201);
    PUTS("/a", "If-None-Match: *\r\n", "2", 412);
    const char *is_first = text("If-Match: %s\r\n", header_of(ask("HEAD /a", "", NULL), "ETag"));
    int slow = begin_upload("/a", text("%sContent-Length: 1\r\n", is_first));
    int slow_maker = begin_upload("/b", "If-None-Match: *\r\nContent-Length: 1\r\n");
    PUTS("/a", is_first, "3", 204);
    put_text("game/b", "4");
    send_text(slow, "5");
    send_text(slow_maker, "6");
    CHECK_EQUAL(read_reply(slow).status, 412);
    CHECK_EQUAL(read_reply(slow_maker).status, 412);
    ANSWERS("DELETE /a", is_first, 412);
    ANSWERS("MOVE /a", text("%sDestination: /c\r\n", is_first), 412);
    CHECK_TEXT(SHELL("cat game/*"), "34");
    stop_serving(SIGTERM);
}

TEST(folders_are_made_and_deleted_but_not_through_links_or_with_dotfiles)
{
    NEEDS("serve");
    put_text("game/kept/a", "");
    put_text("game/tree/deep/a", "");
    put_text("game/repo/.git/config", "");
    put_text("game/repo/a", "");
    SHELL("ln -s kept game/link && ln -s ../kept game/tree/link");
    serve("game" WRITABLE);
    ANSWERS("MKCOL /new/", "", 201);
    ANSWERS("MKCOL /new", "", 405);
    ANSWERS("MKCOL /none/new", "", 409);
    CHECK_EQUAL(ask("MKCOL /other", "", "<x/>").status, 415);
    ANSWERS("DELETE /tree", "Depth: 0\r\n", 400);
    ANSWERS("DELETE /tree/", "", 204);
    ANSWERS("DELETE /tree/", "", 404);
    ANSWERS("DELETE /link/", "", 204);
    ANSWERS("DELETE /repo", "", 409);
    ANSWERS("DELETE /", "", 403);
    CHECK_TEXT(files_in_game(), "kept kept/a new repo repo/.git repo/.git/config");
    stop_serving(SIGTERM);
}

TEST(move_follows_the_standard_and_never_loses_its_source)
{
    NEEDS("serve");
    put_text("game/a", "a");
    put_text("game/b", "b");
    put_text("game/one/c", "c");
    put_text("game/two/d", "d");
    put_text("game/repo/.git", "");
    SHELL("ln -s two game/link && ln -s a game/to-a");
    serve("game" WRITABLE);
    ANSWERS("MOVE /a", "", 400);
    ANSWERS("MOVE /a", "Destination: /b\r\nOverwrite: no\r\n", 400);
    ANSWERS("MOVE /a", "Destination: /b\r\nOverwrite: F\r\n", 412);
    ANSWERS("MOVE /a", "Destination: /a\r\n", 403);
    ANSWERS("MOVE /a", "Destination: /\r\n", 403);
    ANSWERS("MOVE /a", "Destination: /none/a\r\n", 409);
    ANSWERS("MOVE /a", "Destination: http://other.invalid/b\r\n", 502);
    ANSWERS("MOVE /none", "Destination: /b\r\n", 404);
    ANSWERS("MOVE /one", "Destination: /one/inner\r\n", 403);
    ANSWERS("MOVE /one/c", "Destination: /one\r\n", 403);
    ANSWERS("MOVE /one", "Destination: /repo\r\n", 409);
    ANSWERS("MOVE /link", "Destination: /two\r\n", 403);
    ANSWERS("MOVE /to-a", "Destination: /a\r\n", 403);
    ANSWERS("DELETE /to-a", "", 204);
    CHECK_TEXT(files_in_game(), "a b link one one/c repo repo/.git two two/d");

    ANSWERS("MOVE /a", text("Destination: %sb\r\n", getenv("URL")), 204);
    ANSWERS("MOVE /one/", "Destination: /three/\r\n", 201);
    ANSWERS("MOVE /link/d", "Destination: /two\r\n", 204);
    CHECK_TEXT(SHELL("cat game/b game/three/c game/two"), "acd");
    ANSWERS("MOVE /three", "Destination: /b\r\n", 204);
    CHECK_TEXT(files_in_game(), "b b/c link repo repo/.git two");
    stop_serving(SIGTERM);
}

TEST(copy_replaces_a_file_whole_or_not_at_all)
{
    NEEDS("serve");
    put_text("game/a", "a");
    put_text("game/big", text("%0600000d", 0));
    put_text("game/folder/b", "b");
    serve("game -d fault:disk -o fault.space=300K" WRITABLE);
    ANSWERS("COPY /a", "Destination: /c\r\n", 201);
    ANSWERS("COPY /folder/b", "Destination: /a\r\n", 204);
    ANSWERS("COPY /a", "Destination: /c\r\nOverwrite: F\r\n", 412);
    ANSWERS("COPY /folder", "Destination: /d\r\n", 403);
    ANSWERS("COPY /a", "Destination: /folder\r\n", 403);
    ANSWERS("COPY /big", "Destination: /c\r\n", 507);
    CHECK_TEXT(SHELL("cat game/a game/folder/b game/c"), "bba");
    stop_serving(SIGTERM);
}

static void *fail_one_allocation(void *countdown, void *memory, size_t size)
{
    return atomic_fetch_sub((atomic_int *)countdown, 1) == 1 ? NULL : realloc(memory, size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static bool is_right_or_an_error(Reply reply, const char *words)
{
    return reply.status == 0 || reply.status == 500 ||
           (reply.status / 100 == 2 && strstr(BODY(reply), words));
}

TEST(running_out_of_memory_fails_only_the_request)
{
    NEEDS("serve");
    atomic_int countdown = 0;
    Vfs *vfs = NULL;
    OK(vfs_create_with(&(VfsCreateOptions){.config_path = "vfs.conf",
                                           .allocator = {fail_one_allocation, release, &countdown}},
                       &vfs));
    OK(save(vfs, "memory", "a", "same"));
    VfsServeOptions options = {.devices = "memory", .writable = true, .token = TOKEN};
    VfsServer server;
    OK(vfs_serve(vfs, &options, &server));
    for (int failing = 1; countdown <= 0; failing++) {
        vfs_server_stop(&server);
        countdown = failing;
        if (vfs_serve(vfs, &options, &server) != VFS_OK) {
            CHECK_MENTIONS(vfs_last_error(), "out of memory");
            continue;
        }
        aim_at(server.url);
        CHECK(is_right_or_an_error(ask("PUT /a", "", "same"), ""));
        CHECK(is_right_or_an_error(ask("COPY /a", "Destination: /b\r\n", NULL), ""));
        CHECK(is_right_or_an_error(ask("GET /a", "", NULL), "same"));
        CHECK(is_right_or_an_error(ask("GET /", "", NULL), "href=\"/a\""));
        CHECK(is_right_or_an_error(ask("PROPFIND /", "Depth: 1\r\n", NULL), "href>/a<"));
    }
    vfs_server_stop(&server);
    vfs_destroy(vfs);
}

TEST(changes_to_the_tree_go_to_its_writable_mount)
{
    NEEDS("serve");
    put_text("base/maps/a", "base");
    serve("-m base -w game" WRITABLE);
    ANSWERS("DELETE /maps/a", "", 403);
    PUTS("/maps/a", "", "mine", 204);
    CHECK_TEXT(SHELL("cat base/maps/a game/maps/a"), "basemine");
    stop_serving(SIGTERM);
}

TEST(readers_see_whole_files_while_others_upload)
{
    NEEDS("serve");
    SHELL("mkdir game && for n in 1 2; do yes $n | head -c 400000 > $n; done; cp 1 game/a");
    serve("game" WRITABLE);
    CHECK_TEXT(SHELL("go() { " CURL "--no-globoff -f -u :" TOKEN " \"$@\"; }; "
                     "for n in 1 2; do go -T \"{$n,$n,$n,$n}\" ${URL}a & done; "
                     "go -Z -o 'got#1' \"${URL}a?[1-12]\"; wait; "
                     "for f in got* game/a; do cmp -s $f 1 || cmp $f 2; done; ls got* | wc -l"),
               "12\n");
    CHECK_MENTIONS(stop_serving(SIGTERM), "204 PUT /a");
}

TEST(random_names_round_trip)
{
    NEEDS("serve");
    static const char *const pieces[] = {" ", "%",  "#",  "?",    "&",   "<",    "+",    "\"",  ".",
                                         ":", "\n", "\r", "\x7f", "%2F", "żółć", "地図", "\xff"};
    SHELL("mkdir game");
    serve("game" WRITABLE);
    uint64_t seed = 6;
    for (int i = 0; i < 30; i++) {
        const char *name = "n";
        for (int piece = 0; piece < 5; piece++)
            name = text("%s%s", name, pieces[random_below(&seed, COUNT(pieces))]);
        CHECK_EQUAL(ask("PUT /new", "", name).status, 201);
        ANSWERS("MOVE /new", text("Destination: /%s\r\n", escaped(name)), 201);
        CHECK_TEXT(get_text(text("game/%s", name)), name);
        const char *href = strstr(BODY(ask("PROPFIND /", "Depth: 1\r\n", NULL)), "href>/n");
        CHECK(href);
        href = text("%.*s", (int)strcspn(href + 5, "<"), href + 5);
        CHECK_TEXT(BODY(ask(text("GET %s", href), "", NULL)), name);
        ANSWERS(text("DELETE %s", href), "", 204);
    }
    stop_serving(SIGTERM);
}

TEST(rclone_lists_reads_writes_moves_and_deletes)
{
    NEEDS("serve");
    Bytes big = make_bytes(TEXTURE_NOISE, 700000, 7);
    put_bytes("source/maps/big", big.data, big.size);
    put_text("source/a b%20#?&<+/żółć 地図.txt", "odd");
    put_text("source/empty", "");
    SHELL("mkdir game");
    serve("game" WRITABLE);
    SHELL(RCLONE "copy source :webdav:up && diff -r source game/up");
    CHECK_TEXT(SHELL(RCLONE "lsf -R --files-only --format ps :webdav: | LC_ALL=C sort"),
               "up/a b%20#?&<+/żółć 地図.txt;3\nup/empty;0\nup/maps/big;700000\n");
    SHELL(RCLONE "moveto :webdav:up ':webdav:new #' && " RCLONE "copy ':webdav:new #' back && "
                 "diff -r source back");
    SHELL(RCLONE "moveto ':webdav:new #/maps/big' :webdav:big && cmp source/maps/big game/big");
    SHELL(RCLONE "copyto :webdav:big ':webdav:new #/copy' && cmp game/big 'game/new #/copy'");
    SHELL(RCLONE "purge ':webdav:new #' && " RCLONE "deletefile :webdav:big");
    CHECK_TEXT(files_in_game(), "");
    stop_serving(SIGTERM);
}

/* Threads take the size of their stacks from this limit. */
TEST(deleting_deep_folders_fits_a_small_stack)
{
    NEEDS("serve");
#ifdef __SANITIZE_THREAD__
    test_abandon("a small stack, in which ThreadSanitizer's own state does not fit");
#endif
    SHELL("mkdir -p game/$(printf 'a/%.0s' {1..1900})");
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_STACK, &usual) == 0);
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){256 << 10, usual.rlim_max}) == 0);
    serve("game" WRITABLE);
    CHECK(setrlimit(RLIMIT_STACK, &usual) == 0);
    ANSWERS("DELETE /a", "", 204);
    CHECK(!exists("game/a"));
    stop_serving(SIGTERM);
}
