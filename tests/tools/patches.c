/* Making patches and looking into them with the command. */
#include "test.h"

static void make_patch(void)
{
    Bytes map = make_bytes(TEXTURE_NOISE, 20000, 1);
    Bytes music = make_bytes(TEXTURE_NOISE, 3000, 2);
    put_bytes("v1/maps/e1", map.data, map.size);
    put_bytes("v1/music", music.data, music.size);
    map.data[10000] ^= 1;
    put_bytes("v2/maps/e1", map.data, map.size);
    put_bytes("v2/theme", music.data, music.size);
    SHELL("vfs pack v1 data/base.vfs");
    CHECK_MENTIONS(shell("vfs pack v2 data/1.vfs --base data/base.vfs").err,
                   "2 new or changed (1 as delta, 1 moved or copied), 1 deleted|of deltas|"
                   "of new data|of index|straight from the bases");
}

TEST(ls_shows_what_a_patch_holds_without_its_bases)
{
    make_patch();
    SHELL("rm data/base.vfs");
    CHECK_TEXT(SHELL("vfs ls data/1.vfs"),
               "folder   maps/\ndelta    maps/e1\ndeleted  music\ncopied   theme\n");
    CHECK_TEXT(SHELL("vfs ls -l data/1.vfs maps/"),
               "           -  folder   maps/\n       20000  delta    maps/e1\n");
    CHECK_TEXT(SHELL("vfs ls --json data/1.vfs | tr '\"' \"'\""),
               "[{'path':'maps','kind':'folder'},"
               "{'path':'maps/e1','kind':'file','change':'delta','size':20000},"
               "{'path':'music','kind':'deleted'},"
               "{'path':'theme','kind':'file','change':'copied','size':3000}]\n");
    CHECK_MENTIONS(shell("vfs ls data/1.vfs map").err, "does not hold map");
    CHECK_MENTIONS(shell("vfs ls data/1.vfs '*'").err, "a pattern needs its bases|-m BASE");
    CHECK_MENTIONS(shell("vfs ls data/1.vfs --id").err, "--id needs its bases");
}

TEST(a_pattern_of_bases_leaves_out_the_output)
{
    make_patch();
    SHELL("cp -r v2 v3 && echo new > v3/new");
    for (int run = 0; run < 2; run++) {
        SHELL("vfs pack v3 data/2.vfs --base 'data/*.vfs'");
        CHECK_TEXT(SHELL("vfs ls data/2.vfs"), "whole    new\n");
    }
    SHELL("vfs -m 'data/*.vfs' extract out && diff -r out v3");
    CHECK_MENTIONS(shell("vfs pack v3 3.vfs --base 'absent/*.vfs'").err, "absent/*.vfs");
}

TEST(one_new_pak_replaces_those_that_it_names)
{
    make_patch();
    SHELL("cp -r v1 v3 && echo new > v3/new && vfs pack v3 data/2.vfs --base data/base.vfs");
    CHECK_EQUAL(shell("vfs -m 'data/*.vfs' ls").status, 1);
    SHELL("vfs pack v3 data/2.vfs --base data/base.vfs --replaces 'data/[0-9].vfs'");
    SHELL("vfs diff v3 'data/*.vfs'");
    SHELL("vfs pack v2 data/all.vfs --replaces data/base.vfs --replaces data/2.vfs");
    SHELL("vfs diff v2 'data/*.vfs'");
}

TEST(packing_again_says_what_it_reused)
{
    NEEDS("zstd");
    Bytes prose = make_bytes(TEXTURE_PROSE, 50000, 1);
    put_bytes("assets/prose", prose.data, prose.size);
    CHECK(!strstr(shell("vfs pack assets game.vfs --format v3").err, "reused"));
    put_text("assets/new", "new");
    CHECK_MENTIONS(shell("vfs pack assets game.vfs --format v2").err, "version 3|50.0 kB reused");
    CHECK_EQUAL(shell("vfs pack assets game.vfs --format v4").status, 2);
}

TEST(ls_shows_content_ids)
{
    put_text("assets/folder/empty", "");
    put_text("assets/text", "some text");
    SHELL("vfs pack assets game.vfs");
    /* This is the XXH3-128 of no bytes. */
    CHECK_TEXT(SHELL("vfs ls --id game.vfs folder"), "99aa06d3014798d86001c324468d497f  empty\n");
    CHECK_MENTIONS(SHELL("vfs ls --id --json game.vfs folder"),
                   "\"id\":\"99aa06d3014798d86001c324468d497f\"");
    CHECK_TEXT(SHELL("vfs ls -rl --id game.vfs"), SHELL("vfs -m assets ls -rl --id"));
}
