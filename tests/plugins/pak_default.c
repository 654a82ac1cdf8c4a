/* The default compression, which gives each block to zstd or to lz4. */
#include "pak_layout.h"
#include "pak_support.h"
#include "vfs_plugin.h"
#include "vfs_update.h"

#include <stdlib.h>

#define FILE_BYTES ((size_t)100000)

/* Mostly text. Files are stored in the order of their names. */
static void put_source(void)
{
    put_file("source/a-mesh", make_mesh(FILE_BYTES, 1));
    put_file("source/b-prose", make_bytes(TEXTURE_PROSE, 20 * FILE_BYTES, 2));
    put_file("source/c-noise", make_bytes(TEXTURE_NOISE, FILE_BYTES, 3));
}

static const char *pack_source(Vfs *vfs, const char *output, const char *codec, const char *bases)
{
    VfsPackOptions options = {.source = "source", .output = output, .codec = codec};
    VfsPackSummary summary = pack_on(vfs, options, bases, "");
    return text("%s", summary.codecs);
}

static unsigned codec_of_file(const char *pak, size_t number)
{
    PakLayout layout = layout_of(get_bytes(pak));
    Block block;
    CHECK(find_block(&layout, number, 0, &block));
    return block.codec;
}

static Vfs *start_with_zstd_alone(void)
{
    put_text("zstd.conf", "[plugins]\npath = " PLUGIN_FOLDER "\nload = disk, pak, zstd\n");
    Vfs *vfs = NULL;
    OK(vfs_create("zstd.conf", &vfs));
    return adopt(vfs);
}

TEST(a_block_gets_the_quickest_coding_that_keeps_it_small)
{
    NEEDS("zstd");
    NEEDS("lz4");
    put_source();
    CHECK_TEXT(pack_source(start(""), "game.vfs", NULL, ""), "zstd,lz4");
    CHECK_EQUAL(codec_of_file("game.vfs", 0), 2);
    CHECK_EQUAL(codec_of_file("game.vfs", 1), 1);
    CHECK_EQUAL(codec_of_file("game.vfs", 2), 0);
    CHECK(holds(with_mounts("game.vfs"), NULL, "a-mesh", get_bytes("source/a-mesh")));
}

TEST(lz4_takes_text_too_where_that_is_a_small_part_of_the_game)
{
    NEEDS("zstd");
    NEEDS("lz4");
    put_source();
    put_file("source/d-music", make_bytes(TEXTURE_NOISE, 200 * FILE_BYTES, 4));
    Vfs *vfs = start("");
    pack_source(vfs, "game.vfs", NULL, "");
    CHECK_EQUAL(codec_of_file("game.vfs", 1), 2);
    pack_source(vfs, "small.vfs", "zstd", "");
    CHECK(get_bytes("game.vfs").size < get_bytes("small.vfs").size / 100 * 102);

    /* Packing again must not keep blocks of the other choice. */
    CHECK_EQUAL(remove("source/d-music"), 0);
    pack_source(vfs, "game.vfs", NULL, "");
    pack_source(vfs, "fresh.vfs", NULL, "");
    CHECK(are_same_bytes(get_bytes("game.vfs"), get_bytes("fresh.vfs")));
}

static uint64_t counted_bytes;

static VfsStatus counter_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                              size_t *got)
{
    VfsStatus status = file->host->read(file->below, offset, buffer, size, got);
    counted_bytes += *got;
    return status;
}

TEST(sampling_a_large_entry_of_a_zip_decodes_it_only_once)
{
    NEEDS("zstd");
    NEEDS("lz4");
    NEEDS("zip");
    NEEDS("gzip");
    static const VfsFileDevice counter = {.struct_size = sizeof counter,
                                          .name = "counter",
                                          .roles = VFS_ROLE_FILTER,
                                          .read = counter_read};
    put_file("source/prose", make_bytes(TEXTURE_PROSE, 10 * FILE_BYTES, 1));
    Vfs *vfs = start("");
    SHELL("cd source && 7zz a -tzip -mx=1 ../source.zip prose");
    OK(vfs_add_device(vfs, &counter, NULL));
    OK(vfs_mount(vfs, "source.zip", &(VfsMountOptions){.devices = "zip:counter:disk"}, NULL));
    counted_bytes = 0;
    pack_on(vfs, (VfsPackOptions){.source = "tree://", .output = "game.vfs", .threads = 1}, "", "");
    CHECK(counted_bytes < 4 * get_bytes("source.zip").size);
    pack_source(vfs, "fresh.vfs", NULL, "");
    CHECK(are_same_bytes(get_bytes("game.vfs"), get_bytes("fresh.vfs")));
}

TEST(quick_reading_costs_no_kind_of_file_much_size)
{
    NEEDS("zstd");
    NEEDS("lz4");
    Vfs *vfs = start("");
    uint64_t seed = 19;
    for (unsigned round = 0; round < 24; round++) {
        size_t size = 2000 + random_below(&seed, 200000);
        Texture texture = (Texture)(round % (TEXTURE_COUNT + 1));
        Bytes content =
            texture == TEXTURE_COUNT ? make_mesh(size, seed) : make_bytes(texture, size, seed);
        put_file("source/file", content);
        pack_source(vfs, "game.vfs", NULL, "");
        size_t peer_bytes = (size_t)strtoul(SHELL("zstd -1 <source/file | wc -c"), NULL, 10);
        size_t index_bytes = 1500;
        CHECK(get_bytes("game.vfs").size <= peer_bytes + peer_bytes / 8 + size / 64 + index_bytes);
        CHECK(holds(with_mounts("game.vfs"), NULL, "file", content));
    }
}

TEST(a_game_can_ship_zstd_alone)
{
    NEEDS("zstd");
    NEEDS("lz4");
    put_source();
    Vfs *tools = start("");
    Vfs *game = start_with_zstd_alone();
    pack_source(tools, "both.vfs", NULL, "");
    FAILS(vfs_mount(game, "both.vfs", NULL, NULL), PLUGIN, "needs the compression plugin \"lz4\"");

    CHECK_TEXT(pack_source(tools, "named.vfs", "zstd", ""), "zstd");
    CHECK_TEXT(pack_source(game, "own.vfs", NULL, ""), "zstd");
    CHECK(are_same_bytes(get_bytes("named.vfs"), get_bytes("own.vfs")));

    put_file("more/mesh", make_mesh(FILE_BYTES, 4));
    VfsPackOptions addition = {
        .struct_size = sizeof addition, .source = "more", .output = "named.vfs"};
    OK(vfs_pak_add(tools, &addition, NULL));
    OK(vfs_mount(game, "named.vfs", NULL, NULL));
    CHECK(holds(game, NULL, "mesh", get_bytes("more/mesh")));
}

TEST(patches_use_zstd_also_after_the_base_is_compacted)
{
    NEEDS("zstd");
    NEEDS("lz4");
    put_source();
    Vfs *vfs = start("");
    pack_source(vfs, "game.vfs", NULL, "");
    SHELL("vfs remove game.vfs c-noise && vfs compact game.vfs");
    CHECK_EQUAL(codec_of_file("game.vfs", 0), 2);
    CHECK_TEXT(pack_source(vfs, "patch.vfs", NULL, "game.vfs"), "zstd");
}

TEST(packing_again_reuses_the_blocks_of_both_codecs)
{
    NEEDS("zstd");
    NEEDS("lz4");
    put_source();
    Vfs *vfs = start("");
    VfsPackOptions options = {.source = "source", .output = "game.vfs"};
    pack_on(vfs, options, "", "");
    Bytes fresh = get_bytes("game.vfs");
    CHECK_EQUAL(pack_on(vfs, options, "", "").reused_bytes, 22 * FILE_BYTES);
    CHECK(are_same_bytes(get_bytes("game.vfs"), fresh));
    CHECK_EQUAL(pack_on(start_with_zstd_alone(), options, "", "").reused_bytes, 0);
}

TEST(an_update_makes_each_kind_of_block_from_the_players_own_bytes)
{
    NEEDS("zstd");
    NEEDS("lz4");
    NEEDS("update");
    write_config("");
    const size_t size = 1000000;
    put_file("source/mesh", make_mesh(size, 1));
    put_file("source/numbers", make_bytes(TEXTURE_NUMBERS, size, 2));
    put_file("source/prose", make_bytes(TEXTURE_PROSE, size, 3));
    SHELL("vfs publish source site --codec none && vfs update site game &&"
          " echo new >source/new && vfs pack source new.vfs && vfs publish new.vfs site "
          "--no-patches");
    VfsUpdateOptions options = {.struct_size = sizeof options, .site = "site", .folder = "game"};
    VfsUpdateSummary summary = {0};
    OK(vfs_update(start(""), &options, &summary));
    CHECK(summary.downloaded_bytes < 140000);
    CHECK_TEXT(load(with_mounts("game/*.vfs"), NULL, "new"), "new\n");
}
