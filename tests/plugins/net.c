/* "net" against nginx: plain, with TLS, and with WebDAV. */
#include "web.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(files_of_every_size_agree_with_an_array_in_little_memory)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(""), "buffer_size = 1M\n");
    VfsQueue *queue = queue_of(vfs);
    const size_t sizes[] = {0, 1, 65535, 65536, 65537, 131072, 700001, 3000000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        Bytes model = make_bytes(TEXTURE_NOISE, sizes[i], i);
        put_settled("files/a", model);
        VfsStat stat;
        OK(vfs_stat(vfs, "net", "a", &stat));
        CHECK_EQUAL(stat.size, sizes[i]);
        CHECK_EQUAL(stat.modified_ns / 1000000000, 1000000001 + i);
        check_random_reads(vfs, "net", "a", model, 150);
        check_async_reads(queue, "net", "a", model);
        CHECK(holds(vfs, "net", "a", model));
    }
}

typedef struct Reader {
    pthread_t thread;
    VfsFile *file;
    Bytes model;
    uint64_t seed;
    bool is_right;
} Reader;

static void *read_here_and_there(void *context)
{
    Reader *self = context;
    uint8_t buffer[50000];
    size_t offset = 0;
    self->is_right = true;
    for (int step = 0; step < 300 && self->is_right; step++, offset += sizeof buffer) {
        if (step % 10 == 0)
            offset = random_below(&self->seed, self->model.size - 10 * sizeof buffer);
        self->is_right = vfs_read_at(self->file, offset, buffer, sizeof buffer, NULL) == VFS_OK &&
                         memcmp(buffer, self->model.data + offset, sizeof buffer) == 0;
    }
    return NULL;
}

TEST(threads_share_one_remote_file)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(""), "buffer_size = 1M\n");
    Bytes model = make_bytes(TEXTURE_NOISE, 4000000, 1);
    put_settled("files/a", model);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    Reader readers[4];
    for (size_t i = 0; i < COUNT(readers); i++) {
        readers[i] = (Reader){.file = file, .model = model, .seed = i};
        CHECK(pthread_create(&readers[i].thread, NULL, read_here_and_there, &readers[i]) == 0);
    }
    for (size_t i = 0; i < COUNT(readers); i++)
        pthread_join(readers[i].thread, NULL);
    for (size_t i = 0; i < COUNT(readers); i++)
        CHECK(readers[i].is_right);
}

TEST(a_forked_child_does_not_share_its_parents_connections)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(""), "buffer_size = 1M\n");
    Reader reader = {.model = make_bytes(TEXTURE_NOISE, 4000000, 1)};
    put_settled("files/a", reader.model);
    OK(vfs_open(vfs, "net", "a", VFS_READ, &reader.file));
    read_here_and_there(&reader);
    pid_t child = fork();
    reader.seed = child == 0;
    read_here_and_there(&reader);
    if (child == 0)
        _exit(!reader.is_right);
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && reader.is_right);
}

TEST(random_trees_agree_with_a_model_loose_and_packed)
{
    NEEDS_NGINX();
    const char *url = serve_with_nginx(WEBDAV);
    for (uint64_t round = 0; round < 3; round++) {
        TreeModel model = {0};
        uint64_t seed = round;
        const char *folder = text("files/%d", (int)round);
        model_edit(&model, &seed, 30);
        model_write(&model, folder);
        Vfs *vfs = start_net(url, text("[device pak]\narchives = %d.vfs\n", (int)round));
        OK(pack(vfs, folder, text("%s.vfs", folder), NULL));
        CHECK_TEXT(model_difference(vfs, "pak:net", &model, true), "");
        OK(vfs_mount(vfs, text("%s/%d", url, (int)round), NULL, NULL));
        CHECK_TEXT(model_difference(vfs, "tree", &model, true), "");
    }
}

TEST(the_command_mounts_a_url_a_pattern_and_a_static_folder)
{
    NEEDS_NGINX();
    const char *dav = serve_with_nginx(WEBDAV);
    const char *plain = serve_with_nginx("");
    put_text("one/a", "1");
    put_text("two/b", "2");
    put_text("files/loose/c", "3");
    SHELL(text("vfs pack one 'files/mods/50%% #1.vfs' && vfs pack two %s/mods/two.vfs", dav));
    CHECK_TEXT(SHELL(text("vfs -m '%s/mods/two.vfs?sig=a*b/c' cat b", plain)), "2");
    CHECK_TEXT(SHELL(text("vfs -m '%s/mods/*.vfs' ls", dav)), "a\nb\n");
    CHECK_TEXT(SHELL(text("vfs -o net.url=%s/mods -d pak:net ls", dav)), "a\nb\n");
    CHECK_TEXT(SHELL(text("vfs -m %s/loose cat c", plain)), "3");
    CHECK_TEXT(SHELL(text("vfs -d net cat %s/loose/c", plain)), "3");
    CHECK_MENTIONS(shell(text("vfs -m %s/loose/ ls", plain)).err, "no WebDAV|read by name");
    CHECK_MENTIONS(shell(text("vfs -o net.url=%s -d net put x", plain)).err, "405|read-only");
    CHECK_MENTIONS(shell("vfs -d net cat x").err, "net.url is not set");
}

TEST(the_installed_configuration_has_tcp_as_an_alias)
{
    NEEDS_NGINX();
    NEEDS("crypto");
    const char *url = serve_with_nginx(WEBDAV);
    SHELL("sed '/^.plugins/a path = " PLUGIN_FOLDER "' " BUILD_FOLDER "/etc/vfs.conf > vfs.conf");
    const char *vfs = text("vfs -o net.url=%s -o crypto.key_file=key -d crypto:tcp", url);
    CHECK_TEXT(SHELL(text("vfs keygen key && echo hi | %s put a && %s cat a", vfs, vfs)), "hi\n");
}

TEST(awkward_names_round_trip)
{
    NEEDS_NGINX();
    const char *const names[] = {"a b",    "100%",  "%41",    "%2F",   "#1",
                                 "why?",   "a&b=c", "<x>\"'", "a+b;c", "zażółć",
                                 "日本語", "*[1]",  " ",      "a\tb",  "http:"};
    Vfs *vfs = start_net(text("\"%s/über all\"", serve_with_nginx(WEBDAV)), "best_effort = yes\n");
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *name = names[i];
        const char *path = text("%s/%s", name, name);
        OK(save(vfs, "net", path, name));
        CHECK_TEXT(get_text(text("files/über all/%s", path)), name);
        CHECK_TEXT(walk(vfs, "net"), text("%s/ %s", name, path));
        OK(vfs_rename(vfs, "net", path, text("%s%s", path, name)));
        CHECK_TEXT(load(vfs, "net", text("%s%s", path, name)), name);
        OK(vfs_remove(vfs, "net", text("%s%s", path, name)));
        OK(vfs_remove(vfs, "net", name));
    }
    put_text("files/secret", "outside");
    FAILS(vfs_stat(vfs, "net", "../secret", &(VfsStat){0}), BAD_PATH, "out of the root");
    FAILS(vfs_stat(vfs, "net", "%2e%2e/secret", &(VfsStat){0}), NOT_FOUND, "not found");
}

TEST(a_large_file_is_written_with_gaps_and_in_any_order)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(WEBDAV), "");
    Bytes model = make_bytes(TEXTURE_NOISE, 3000000, 1);
    memset(model.data + 1000, 0, 2000000);
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "a/b/large", VFS_WRITE, &file));
    OK(vfs_write(file, model.data, 500));
    OK(vfs_seek(file, 2001000, SEEK_SET));
    OK(vfs_write(file, model.data + 2001000, 999000));
    OK(vfs_seek(file, 500, SEEK_SET));
    OK(vfs_write(file, model.data + 500, 500));
    CHECK(!exists("files/a"));
    OK(vfs_close(file));
    CHECK(holds(vfs, "disk", "files/a/b/large", model));
}

TEST(a_folder_is_never_removed_with_something_in_it)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(WEBDAV), "");
    put_text("files/full/a", "a");
    put_text("files/hidden/.save", "kept");
    FAILS(vfs_remove(vfs, "net", "full"), NOT_EMPTY, "not empty");
    FAILS(vfs_remove(vfs, "net", "hidden"), UNSUPPORTED, "starts with a dot|net.best_effort");
    FAILS(vfs_remove(vfs, "net", "absent"), NOT_FOUND, "not found");
    FAILS(save(vfs, "net", "full", "x"), IS_FOLDER, "is a folder");
    FAILS(save(vfs, "net", "full/a/b", "x"), NOT_FOLDER, "not a folder");
    FAILS(vfs_make_folder(vfs, "net", "full/a"), EXISTS, "exists");
    CHECK_MENTIONS(list(vfs, "net", "full/a"), "not a folder");
    CHECK_MENTIONS(load(vfs, "net", "full"), "is a folder");
    CHECK_TEXT(SHELL("cd files; find . -type f | sort"), "./full/a\n./hidden/.save\n");
}

TEST(a_conditional_write_is_refused_where_the_server_ignores_conditions)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(WEBDAV), "");
    put_text("files/log", "old");
    VfsFile *file = NULL;
    OK(vfs_open(vfs, "net", "log", VFS_APPEND, &file));
    FAILS(vfs_close(file), UNSUPPORTED, "ignores the conditions|net.best_effort");
    OK(vfs_open(vfs, "net", "new", VFS_WRITE | VFS_CREATE_ONLY, &file));
    FAILS(vfs_close(file), UNSUPPORTED, "ignores the conditions");
    CHECK_TEXT(SHELL("ls -A files"), "log\n");
}

TEST(a_file_replaced_within_nginxs_second_is_not_mixed)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx(""), "");
    Bytes old = make_bytes(TEXTURE_NOISE, 300000, 1);
    uint8_t *buffer = scratch(old.size);
    VfsFile *file = NULL;
    put_bytes("files/a", old.data, old.size);
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    put_bytes("files/a", make_bytes(TEXTURE_NOISE, old.size, 2).data, old.size);
    VfsStatus status = vfs_read(file, buffer, old.size, NULL);
    CHECK(status == VFS_ERROR_IO || (status == VFS_OK && memcmp(buffer, old.data, old.size) == 0));

    put_settled("files/a", old);
    OK(vfs_open(vfs, "net", "a", VFS_READ, &file));
    put_settled("files/a", old);
    FAILS(vfs_read(file, buffer, old.size, NULL), IO, "changed on the server");
    CHECK(remove("files/a") == 0);
    FAILS(vfs_read(file, buffer, old.size, NULL), IO, "changed on the server");
}

TEST(a_server_that_compresses_still_gives_the_files_own_bytes)
{
    NEEDS_NGINX();
    Vfs *vfs = start_net(serve_with_nginx("gzip on; gzip_types *; max_ranges 0;"), "");
    Bytes model = make_bytes(TEXTURE_PROSE, 1500000, 1);
    put_settled("files/a", model);
    check_random_reads(vfs, "net", "a", model, 40);
}

TEST(certificates_are_verified_and_https_never_leads_to_http)
{
    NEEDS_NGINX();
    const char *plain = serve_with_nginx("");
    const char *url =
        serve_securely("127.0.0.1", text(WEBDAV "location /down { return 302 %s/a; }", plain));
    const char *misnamed = serve_securely("127.0.0.2", "");
    Bytes model = make_bytes(TEXTURE_NOISE, 1500000, 1);
    put_settled("files/a", model);
    VfsStat stat;

    Vfs *vfs = start_net(url, "ca_file = ca.pem\n");
    check_random_reads(vfs, "net", "a", model, 60);
    check_async_reads(queue_of(vfs), "net", "a", model);
    OK(vfs_save(vfs, "net", "new/b", model.data, model.size));
    CHECK_TEXT(walk(vfs, "net"), "a new/ new/b");
    FAILS(vfs_stat(vfs, "net", "down", &stat), DENIED, "from https to http");
    OK(vfs_set_option(vfs, "net", "ca_file", NULL)); /* the kept connection must not serve this */
    FAILS(vfs_stat(vfs, "net", "a", &stat), DENIED, "certificate is not trusted");
    FAILS(vfs_stat(start_net(misnamed, "ca_file = ca.pem\n"), "net", "a", &stat), DENIED,
          "certificate is not trusted");
    FAILS(vfs_stat(start_net(url, "ca_file = absent\n"), "net", "a", &stat), CONFIG, "net.ca_file");
}

/* A mount namespace of its own hides the certificates from the one command. */
#define WITHOUT_CERTIFICATES(command)                                                              \
    "unshare -rm sh -c 'mount -t tmpfs none /etc/ssl/certs && " command "'"

TEST(missing_system_certificates_are_not_blamed_on_an_option)
{
    NEEDS_NGINX();
    if (shell(WITHOUT_CERTIFICATES("true")).status != 0 && test_skip("a mount namespace"))
        return;
    start_net(serve_securely("127.0.0.1", ""), "");
    Outcome outcome = shell(WITHOUT_CERTIFICATES("vfs -d net cat a"));
    CHECK_MENTIONS(outcome.err, "the system's trusted certificates are missing");
}

TEST(passwords_and_tokens_come_from_options_files_and_urls)
{
    NEEDS_NGINX();
    put_text("users", "ann:{PLAIN}p@ss w\n");
    put_text("password", "p@ss w\r\n");
    put_text("token", "t0k/en=\n");
    put_text("files/a", "yes");
    const char *basic = serve_with_nginx("auth_basic x; auth_basic_user_file users;");
    const char *bearer =
        serve_with_nginx("if ($http_authorization != 'Bearer t0k/en=') { return 401; }");
    CHECK_TEXT(load(start_net(basic, "user = ann\npassword = p@ss w\n"), "net", "a"), "yes");
    CHECK_TEXT(load(start_net(basic, "user = ann\npassword_file = password\n"), "net", "a"), "yes");
    CHECK_TEXT(load(start_net(text("http://ann:p%%40ss%%20w@%s", basic + 7), ""), "net", "a"),
               "yes");
    CHECK_TEXT(load(start_net(bearer, "token = t0k/en=\n"), "net", "a"), "yes");
    CHECK_TEXT(load(start_net(bearer, "token_file = token\n"), "net", "a"), "yes");
    FAILS(vfs_stat(start_net(bearer, "token = no\n"), "net", "a", &(VfsStat){0}), DENIED,
          "401|credentials");
}

TEST(wrong_options_are_named_without_their_secrets)
{
    NEEDS("net");
    put_text("two-lines", "s3cret\nX-Other: header");
    const char *const cases[][2] = {{"url = ftp://ann:s3cret@127.0.0.1/", "net.url|http or https"},
                                    {"token_file = two-lines", "net.token_file|one line"},
                                    {"token_file = s3cret", "net.token_file|no such file"},
                                    {"token = s3cret\ntoken_file = x", "only one"},
                                    {"token = s3cret\nuser = ann", "only one"},
                                    {"retries = 99", "net.retries|0 to 20"},
                                    {"best_effort = maybe", "yes or no"},
                                    {"cache = c\ncache_size = 1K", "net.cache_size"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        FAILS(vfs_stat(start_net(NULL, cases[i][0]), "net", "a", &(VfsStat){0}), CONFIG,
              cases[i][1]);
        CHECK(!strstr(vfs_last_error(), "s3cret"));
    }
}

TEST(credentials_leave_the_machine_unencrypted_only_if_that_is_allowed)
{
    NEEDS("net");
    Mock *mock = mock_start(visit_serve, make_bytes(TEXTURE_PROSE, 10, 1));
    forget_proxies();
    /* This reaches the mock too, but is no loopback address. */
    const char *server = text("0.0.0.0%s", strrchr(mock->url, ':'));
    const char *const cases[][2] = {{"", "token = s3cret\n"},
                                    {"", "user = ann\npassword = s3cret\n"},
                                    {"ann:s3cret@", ""},
                                    {":s3cret@", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Vfs *vfs = start_net(text("http://%s%s", cases[i][0], server), cases[i][1]);
        VfsStat stat;
        mock_handle(mock, visit_serve);
        FAILS(vfs_stat(vfs, "net", "a", &stat), CONFIG, "https|net.plain_credentials");
        FAILS(save(vfs, "net", "a", ""), CONFIG, "https|net.plain_credentials");
        CHECK_EQUAL(mock->request_count, 0);
        OK(vfs_set_option(vfs, "net", "plain_credentials", "yes"));
        OK(vfs_stat(vfs, "net", "a", &stat));
        CHECK(mock->credential_count > 0);
    }
    OK(vfs_stat(start_net(text("http://%s", server), ""), "net", "a", &(VfsStat){0}));
}
