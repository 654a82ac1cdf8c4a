/* What `vfs serve` keeps back for its content: secrets, and damaged bytes. */
#include "serve.h"

#include <signal.h>

#define KEY                                                                                        \
    "libvfs-secret-signing-key 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void check_withheld(const char *path)
{
    ANSWERS(text("GET /%s", path), "", 403);
    ANSWERS(text("GET /%s", path), "Range: bytes=5-\r\n", 403);
    ANSWERS(text("COPY /%s", path), "Destination: /copy\r\n", 403);
    ANSWERS(text("MOVE /%s", path), "Destination: /moved\r\n", 403);
}

TEST(no_method_gives_out_a_secret_key)
{
    NEEDS("serve");
    put_text("game/key", KEY "\n");
    put_text("game/edited", "\xEF\xBB\xBF\r\n" KEY "\r\n");
    put_text("game/noted", "# for the release\n" KEY "\n");
    put_text("game/key.pub", "libvfs-public-key 0123");
    SHELL("iconv -t UTF-16 game/key > game/wide");
    serve("game" WRITABLE);
    const char *const paths[] = {"key", "edited", "noted", "wide"};
    for (size_t i = 0; i < COUNT(paths); i++)
        check_withheld(paths[i]);
    ANSWERS("GET /key.pub", "", 200);
    CHECK_MENTIONS(stop_serving(SIGTERM), "it is a secret key");
}

TEST(secrets_are_kept_back_through_a_filter_and_in_an_archive)
{
    NEEDS("serve");
    NEEDS("gzip");
    NEEDS("archive");
    put_text("game/key", KEY);
    put_text("game/token", TOKEN "\r\n");
    SHELL("tar czf game.tar.gz -C game key token; gzip game/key game/token");
    serve("-d gzip:disk game" WRITABLE);
    check_withheld("key.gz");
    check_withheld("token.gz");
    stop_serving(SIGTERM);
    serve("game.tar.gz --token " TOKEN);
    ANSWERS("GET /key", "", 403);
    ANSWERS("GET /token", "", 403);
    stop_serving(SIGTERM);
}

TEST(files_that_options_name_are_kept_back_when_copied_or_saved_anew)
{
    NEEDS("serve");
    NEEDS("crypto");
    put_text("game/token", TOKEN);
    put_text("game/phrase", "correct horse\n");
    put_text("game/backup", "correct horse\r\n");
    put_text("game/story", "correct horse, wrong rider");
    serve("-o crypto.passphrase_file=game/phrase game --allow-write --token-file game/token");
    check_withheld("phrase");
    check_withheld("backup");
    ANSWERS("GET /story", "", 200);
    SHELL("echo the-next-token-to-use > new; mv new game/token");
    check_withheld("token");
    stop_serving(SIGTERM);
}

TEST(so_are_those_that_vfs_conf_names_and_that_file_if_it_holds_a_secret)
{
    NEEDS("serve");
    put_text("word", "open sesame\n");
    write_config("[device mods]\ntype = zip\npassword_file = word\n");
    serve(". --allow-write --token " TOKEN);
    check_withheld("word");
    ANSWERS("GET /vfs.conf", "", 200);
    stop_serving(SIGTERM);
    write_config("[device zip]\npassword = hunter2\n");
    serve(". --allow-write --token " TOKEN);
    check_withheld("vfs.conf");
    ANSWERS("GET /word", "", 200);
    stop_serving(SIGTERM);
}

TEST(a_damaged_file_is_never_a_complete_download_and_gives_no_range)
{
    NEEDS("serve");
    NEEDS("zip");
    Bytes content = make_bytes(TEXTURE_NOISE, 3000000, 1);
    put_bytes("large", content.data, content.size);
    SHELL("zip -q0 game.zip large");
    Bytes zip = get_bytes("game.zip");
    zip.data[1000] ^= 1;
    overwrite("game.zip", zip.data, zip.size);
    serve("game.zip");
    CHECK(ask("GET /large", "", NULL).body.size < content.size);
    stop_serving(SIGTERM);
    serve("game.zip");
    ANSWERS("GET /large", "Range: bytes=0-\r\n", 500);
    stop_serving(SIGTERM);
}
