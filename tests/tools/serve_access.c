/* vfs serve: what it refuses to start with, and to whom it refuses what. */
#include "serve.h"

#include <signal.h>

#define TLS " --tls-cert cert.pem --tls-key key.pem"

static const char *const methods[] = {"GET",   "HEAD",   "PROPFIND", "PUT",
                                      "MKCOL", "DELETE", "MOVE",     "COPY"};

static const char *snapshot(void)
{
    return SHELL("find game outside -printf '%p %y %s %T@\\n'");
}

/* The source is missing, so even a server that skipped a check would not get to listen. */
TEST(unsafe_or_wrong_settings_are_refused_before_listening)
{
    NEEDS("serve");
    put_text("short", "short\n");
    static const char *const cases[][2] = {
        {"--listen 0.0.0.0:0", "0.0.0.0:0 is not a loopback address|token|TLS"},
        {"--listen [::]:0 --token " TOKEN, "not a loopback address"},
        {"--listen 0:0" TLS, "not a loopback address"},
        {"--listen 8080", "\"8080\" is not HOST:PORT"},
        {"--listen :8080", "not HOST:PORT"},
        {"--listen 127.0.0.1:65536", "not HOST:PORT"},
        {"--listen ::1:80", "not HOST:PORT"},
        {"--allow-write", "writing needs a token"},
        {"--token ''", "16 to 256"},
        {"--token 'sixteen with spaces'", "16 to 256"},
        {"--token-file short", "16 to 256"},
        {"--token-file none", "none: there is no such file"},
        {"--token-file short --token " TOKEN, "not both"},
        {"--tls-cert cert.pem", "both a certificate and its key"},
        {"--host 'a b'", "not a host name"},
        {"-m .", "a folder or mounts"},
        {"", "missing: not found"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Outcome outcome = shell(text("vfs serve missing %s", cases[i][0]));
        CHECK(outcome.status != 0 && outcome.out[0] == '\0');
        CHECK_MENTIONS(outcome.err, cases[i][1]);
    }
}

TEST(what_cannot_be_served_is_explained)
{
    NEEDS("serve");
    put_text("game/a", "");
    serve("game");
    const char *cases[][2] = {
        {"", "nothing to serve"},
        {"-d disk", "disk takes host paths"},
        {"-d memory:disk", "takes host paths"},
        {"game --tls-cert game/a --tls-key game/a", "cannot listen|certificate"},
        {"game --listen $(basename $URL)", "cannot listen on 127.0.0.1:|in use"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_MENTIONS(shell(text("timeout 60 vfs serve %s", cases[i][0])).err, cases[i][1]);
    stop_serving(SIGTERM);
}

TEST(it_is_read_only_unless_told_otherwise)
{
    NEEDS("serve");
    put_text("game/a", "a");
    put_text("outside/a", "a");
    const char *before = snapshot();
    serve("game --token " TOKEN);
    for (size_t i = 3; i < COUNT(methods); i++)
        CHECK_MENTIONS(BODY(ask(text("%s /a", methods[i]), "Destination: /b\r\n", "x")),
                       "the server is read-only");
    CHECK_TEXT(snapshot(), before);
    stop_serving(SIGTERM);
}

TEST(only_the_servers_own_names_are_answered)
{
    NEEDS("serve");
    put_text("game/a", "a");
    serve("game --host Studio.test");
    static const char *const own[] = {"LOCALHOST:1", "127.0.0.1", "[::1]:80", "studio.test:8"};
    static const char *const foreign[] = {"other.test",  "localhost.other.test", "127.0.0.1.test",
                                          "0.0.0.0",     "localhost:x",          "[::1",
                                          "a@localhost", "localhost/",           ""};
    for (size_t i = 0; i < COUNT(own); i++)
        ANSWERS("GET /a", text("Host: %s\r\n", own[i]), 200);
    for (size_t i = 0; i < COUNT(foreign); i++)
        ANSWERS("GET /a", text("Host: %s\r\n", foreign[i]), 421);
    ANSWERS("GET http://other.test/a", "", 421);
    ANSWERS("GET /a", "Host: localhost\r\nHost: other.test\r\n", 400);
    int connection = connect_to_server();
    send_text(connection, "GET /a HTTP/1.0\r\n\r\n");
    CHECK_EQUAL(read_reply(connection).status, 400);
    stop_serving(SIGTERM);
}

TEST(with_a_token_every_request_needs_it_and_it_is_never_logged)
{
    NEEDS("serve");
    put_text("game/a", "a");
    put_text("token", TOKEN "\r\n");
    serve("game --allow-write --token-file token");
    const char *wrong[] = {text("Bearer %sx", TOKEN),
                           "Bearer 0123456789abcdef",
                           "Bearer",
                           TOKEN,
                           "Basic !",
                           "Basic Og==",
                           text("Bearer %0999d", 0)};
    for (size_t i = 0; i < COUNT(methods); i++) {
        const char *line = text("%s /a?token=" TOKEN, methods[i]);
        CHECK_MENTIONS(read_reply(begin_request(line, "")).head, "401|Basic realm|Bearer realm");
        const char *header = text("Authorization: %s\r\n", wrong[i % COUNT(wrong)]);
        CHECK_EQUAL(read_reply(begin_request(line, header)).status, 401);
    }
    CHECK_TEXT(SHELL(CURL "-u any:" TOKEN " ${URL}a && " CURL "--oauth2-bearer " TOKEN " ${URL}a"),
               "aa");
    CHECK_MENTIONS(SHELL(CURL "-u " TOKEN ": ${URL}a"), "the token is missing or wrong");
    ANSWERS("GET /none?" TOKEN, "", 404);
    CHECK(!strstr(stop_serving(SIGTERM), "0123456789abcdef"));
}

TEST(it_speaks_tls_and_keeps_its_own_secrets)
{
    NEEDS("serve");
    make_certificate();
    put_text("game/keys/token", TOKEN);
    SHELL("ln key.pem game/keys/other && echo -n hello > game/keys/a");
    serve("game --allow-write --token-file game/keys/token" TLS);
    CHECK_MENTIONS(getenv("URL"), "https://127.0.0.1:");
    CHECK_TEXT(
        SHELL("get() { " CURL "--cacert cert.pem -u :" TOKEN " \"$@\"; }; "
              "get ${URL}keys/a ${URL}keys/token ${URL}keys/other && "
              "get ${URL}keys/ | grep -c /keys/ && get -X DELETE ${URL}keys && ls game/keys"),
        "helloForbidden\nForbidden\n1\nthe folder holds hidden files, which stay\n"
        "other\ntoken\n");
    CHECK_EQUAL(ask("GET /keys/", "", NULL).status, 0);
    stop_serving(SIGTERM);
}

TEST(dotfiles_and_all_outside_the_root_are_out_of_every_methods_reach)
{
    NEEDS("serve");
    put_text("game/a", "public");
    put_text("game/.env", "secret");
    put_text("game/sub/.git/config", "secret");
    put_text("outside/file", "secret");
    SHELL("ln -s ../outside game/out && ln -s \"$PWD/outside/file\" game/absolute && "
          "mkfifo game/pipe && ln -s .env game/env && ln -s sub/.git game/git && "
          "ln -s env game/again");
    const char *before = snapshot();
    const char *paths[] = {"/.env",
                           "/%2eenv",
                           "/.new",
                           "/sub/.git/",
                           "/sub/.git/config",
                           "/sub%2f.git%2fconfig",
                           "/sub\\.git\\config",
                           "/sub/../.env",
                           "/../outside/file",
                           "/%2e%2E/outside/file",
                           "/..%2foutside%2ffile",
                           "/sub%5c..%5c..%5coutside%5cfile",
                           "/a%00.txt",
                           "/a%",
                           "/a%2",
                           "/a#b",
                           "../outside/file",
                           "/out/",
                           "/out/file",
                           "/out/new",
                           "/absolute",
                           "/pipe",
                           "/env",
                           "/again",
                           "/git/",
                           "/git/config",
                           "/git/new",
                           text("/%s/outside/file", SHELL("echo -n $PWD")),
                           text("/%04096d", 0),
                           text("/%04095d/a", 0)};
    serve("game" WRITABLE);
    for (size_t i = 0; i < COUNT(paths); i++) {
        for (size_t method = 0; method < COUNT(methods); method++) {
            const char *line = text("%s %s", methods[method], paths[i]);
            Reply reply = ask(line, "Destination: /b\r\n", "");
            if (reply.status / 100 != 4 || strstr(BODY(reply), "outside"))
                test_fail(__FILE__, __LINE__, "%.99s gave %d", line, reply.status);
        }
        const char *destination = text("Destination: %s\r\n", paths[i]);
        CHECK_EQUAL(ask("MOVE /a", destination, NULL).status / 100, 4);
        CHECK_EQUAL(ask("COPY /a", destination, NULL).status / 100, 4);
    }
    CHECK_TEXT(SHELL(CURL "-u :" TOKEN " $URL ${URL}sub/ | grep -o 'href=[^>]*' | xargs"),
               "href=/a href=/sub/ href=/\n");
    CHECK_TEXT(SHELL(CURL "-u :" TOKEN " -X PROPFIND -H 'Depth: 1' $URL ${URL}sub/ | "
                          "grep -o '>/[^<]*' | xargs"),
               ">/ >/a >/sub/ >/sub/\n");
    CHECK_TEXT(snapshot(), before);
    stop_serving(SIGTERM);
}

TEST(links_to_dotfiles_are_hidden_in_a_tree_and_under_a_filter_too)
{
    NEEDS("serve");
    put_text("game/.env", "secret");
    put_text("game/a", "public");
    SHELL("ln -s .env game/env && ln -s a game/b && ln -s .new game/new");
    const char *const ways[] = {"-w game", "-d nocase:disk game"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        serve(text("%s" WRITABLE, ways[i]));
        ANSWERS("GET /env", "", 404);
        ANSWERS("GET /b", "", 200);
        ask("PUT /new", "", "x");
        CHECK_EQUAL(shell("test -e game/.new").status, 1);
        stop_serving(SIGTERM);
    }
}

TEST(a_dangling_link_does_not_lead_an_upload_out)
{
    NEEDS("serve");
    SHELL("mkdir game outside && ln -s ../outside/new game/link");
    serve("game" WRITABLE);
    ask("PUT /link/a", "", "x");
    ask("MKCOL /link", "", NULL);
    ask("PUT /link", "", "x");
    CHECK_TEXT(SHELL("ls -A outside"), "");
    stop_serving(SIGTERM);
}

TEST(request_text_is_escaped_in_the_log)
{
    NEEDS("serve");
    SHELL("mkdir game");
    serve("game");
    ANSWERS("GET /a%0a200%20forged%1b\x1b[2J", "", 404);
    ANSWERS("\x1b[2J /a", "", 405);
    CHECK_TEXT(strchr(stop_serving(SIGTERM), '\n'),
               "\n404 GET /a%0A200%20forged%1B%1B%5B2J: not found\n"
               "405 request /a: the server does not have this method\n");
}
