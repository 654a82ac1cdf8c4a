/* The examples that use the helpers, built by their own builds against the installed SDK. */
#include "installed.h"

#define COPY_EXAMPLE(name)                                                                         \
    "cp -r $(pkg-config --variable=exampledir vfs-sdk)/devices/" name "/. . && chmod -R u+w . && "

TEST(brotli_is_a_codec_and_a_filter_that_agrees_with_the_tool)
{
    if (!use_installed("pkg-config libbrotlienc && brotli --version && make --version"))
        return;
    CHECK_MENTIONS(SHELL(COPY_EXAMPLE("brotli") "make check CFLAGS='-std=c99" STRICT "'"),
                   " 0 failed");
    CHECK_TEXT(SHELL("nm -D --defined-only brotli.so | grep -o 'vfs_.*'"), "vfs_plugin_entry\n");
    setenv("VFS_CONFIG", "vfs.conf", 1);

    /* The large file outgrows the window in which a member is kept. */
    SHELL("mkdir assets && cd assets && seq 700000 >large && echo small >small && touch empty");
    SHELL("for file in assets/*; do"
          "  vfs -d brotli:disk -o brotli.level=2 put ours.br <$file &&"
          "  brotli -d <ours.br | cmp - $file && brotli -q 1 <$file >${file#*/}.br &&"
          "  vfs -d brotli:disk cat ${file#*/}.br | cmp - $file || exit; done");
    SHELL("vfs -q pack assets game.vfs --codec brotli &&"
          " vfs -m game.vfs cat large | cmp - assets/large");
    CHECK_MENTIONS(SHELL("vfs info game.vfs"), "brotli");

    CHECK_MENTIONS(shell("head -c 9999 large.br >cut; vfs -d brotli:disk cat cut").err,
                   "truncated");
    CHECK_MENTIONS(shell("cat small.br small.br >two; vfs -d brotli:disk cat two").err,
                   "other bytes follow the Brotli data");
    CHECK_TEXT(SHELL("vfs -d brotli:disk -o brotli.trailing_bytes=ignore cat two"), "small\n");
    CHECK_MENTIONS(shell("vfs -d brotli:disk cat brotli.c").err, "not Brotli data");
}

static uint8_t *put_entry(uint8_t *out, unsigned version, const char *path, uint64_t offset,
                          uint64_t size, uint32_t flags)
{
    size_t padded_bytes = (strlen(path) + 3) / 4 * 4;
    out = vfs_put_number(out, padded_bytes, 4);
    memcpy(out, path, strlen(path) + 1);
    out = vfs_put_number(out + padded_bytes, offset, 8);
    out = vfs_put_number(out, size, 8) + 16;
    return version >= 2 ? vfs_put_number(out, flags, 4) : out;
}

static void put_pck(const char *name, unsigned version)
{
    enum {
        DATA_OFFSET = 512,
        LATE_DIRECTORY_OFFSET = 600,
        TOTAL_BYTES = 1024
    };
    uint8_t *bytes = scratch(TOTAL_BYTES);
    memcpy(bytes, "GDPC", sizeof "GDPC");
    memcpy(bytes + DATA_OFFSET, "levelhero", sizeof "levelhero");
    uint8_t *at = vfs_put_number(bytes + 4, version, 4) + 12;
    if (version >= 2)
        at = vfs_put_number(at + 4, DATA_OFFSET, 8);
    if (version == 3)
        vfs_put_number(at, LATE_DIRECTORY_OFFSET, 8);
    at = version == 3 ? bytes + LATE_DIRECTORY_OFFSET : at + 64;
    uint64_t first = version == 1 ? DATA_OFFSET : 0;
    at = vfs_put_number(at, 2, 4);
    at = put_entry(at, version, "res://maps/one/level.tscn", first, 5, 0);
    put_entry(at, version, version == 3 ? "hero.png" : "res://hero.png", first + 5, 4, 0);
    put_bytes(name, bytes, TOTAL_BYTES);
}

TEST(each_version_of_a_godot_archive_is_found_by_content)
{
    if (!use_installed("cmake --version"))
        return;
    SHELL(COPY_EXAMPLE("pck") "CFLAGS='" STRICT "' cmake -B build && cmake --build build");
    setenv("VFS_CONFIG", "build/vfs.conf", 1);
    for (unsigned version = 1; version <= 3; version++) {
        put_pck("game.bin", version);
        CHECK_TEXT(SHELL("vfs -m game.bin cat maps/one/level.tscn hero.png"), "levelhero");
        CHECK_MENTIONS(SHELL("vfs -m game.bin test-device tree"), " 0 failed");
        CHECK_MENTIONS(SHELL("vfs info game.bin | tr -s ' '"), "Godot PCK|files: 2|folders: 2");
    }
    CHECK_MENTIONS(shell("head -c 630 game.bin >cut; vfs -m cut ls").err, "truncated");
    put_pck("game.bin", 9);
    CHECK_MENTIONS(shell("vfs -m game.bin ls").err, "version 9");
}
