/* vfs publish and vfs update. */
#include "site.h"

TEST(the_commands_take_a_build_to_a_player)
{
    NEEDS("update");
    Vfs *vfs = start("");
    CHECK_MENTIONS(shell(text("vfs publish %s site", game_source(1))).err, "Published release 1");
    CHECK_MENTIONS(SHELL("vfs update site game --dry-run"), "bytes to download for release 1");
    CHECK(!exists(GAME));
    CHECK_MENTIONS(shell("vfs update site game").err, "game is updated to release 1");
    CHECK_MENTIONS(shell(text("vfs publish %s site --patches 1", game_source(2))).err,
                   "patches from 1 earlier version");
    CHECK_MENTIONS(SHELL("vfs update site game --json"), "\"route\"|\"patch\"");
    flip_byte(pak_in(GAME, "full"), 100000);
    CHECK_MENTIONS(shell("vfs update site game --repair").err, "up to date|1 damaged pak repaired");
    CHECK_EQUAL(version_in(vfs, GAME), 2);
    SHELL(text("vfs publish %s site --no-patches --keep 1", game_source(3)));
    CHECK_EQUAL(count_paks("site"), 1);
    Outcome outcome = shell("vfs update absent game");
    CHECK(outcome.status != 0);
    CHECK_MENTIONS(outcome.err, "nothing is published");
}

/* The limit on a file's size stands for a full drive. */
TEST(an_update_that_finds_no_room_leaves_the_old_version)
{
    NEEDS("update");
    Vfs *vfs = start("");
    publish(vfs, 1);
    update(vfs);
    publish_alone(vfs, 2, NULL);
    CHECK_MENTIONS(shell("trap '' XFSZ; ulimit -f 100; vfs update " SITE " " GAME).err,
                   "cannot write in game");
    CHECK_EQUAL(version_in(vfs, GAME), 1);
    update(vfs);
    CHECK_EQUAL(version_in(vfs, GAME), 2);
}

static void check_release_needs(int release, const char *options, const char *codecs)
{
    SHELL(text("vfs publish %s site --no-patches --keep 1 %s", game_source(release), options));
    CHECK_MENTIONS(SHELL(text("vfs info %s", pak_in("site", "full"))), text(" %s\n", codecs));
}

TEST(a_release_needs_no_codec_that_the_one_before_did_not)
{
    NEEDS("update");
    NEEDS("zstd");
    NEEDS("lz4");
    write_config("");
    check_release_needs(1, "--codec zstd:1", "zstd");
    check_release_needs(2, "", "zstd");
    check_release_needs(3, "--codec Default", "zstd,lz4");
    check_release_needs(4, "", "zstd,lz4");
    SHELL(text("vfs pack %s shipped.vfs --codec lz4", game_source(1)));
    check_release_needs(5, "--replaces shipped.vfs", "zstd,lz4");
    /* The file "a" is the first that the packer meets. */
    check_release_needs(6, "--codec lz4 --codec a=zstd", "lz4,zstd");
    check_release_needs(7, "", "lz4");
    remove_tree("site");
    check_release_needs(1, "--replaces shipped.vfs", "lz4");
    CHECK_MENTIONS(shell(text("vfs publish %s site --codec default:3", game_source(1))).err,
                   "no pattern and no level");
}
