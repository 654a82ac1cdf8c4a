/* The command as people type it: an archive as an operand, some paths to extract, and slips. */
#include "test.h"

static void make_game(void)
{
    put_text("assets/readme.txt", "base\n");
    put_text("assets/maps/one.txt", "map one\n");
    put_text("assets/maps/sky.png", "sky");
    SHELL("mkdir assets/empty && vfs pack assets game.vfs");
}

static const char *extracted(const char *arguments)
{
    return SHELL(text("rm -rf out && vfs extract %s && cd out && "
                      "find . -mindepth 1 | cut -c3- | LC_ALL=C sort | xargs",
                      arguments));
}

TEST(an_archive_can_be_named_in_place_of_a_mount)
{
    make_game();
    CHECK_TEXT(SHELL("vfs ls game.vfs"), "empty/\nmaps/\nreadme.txt\n");
    CHECK_TEXT(SHELL("vfs ls -rl \"$PWD/game.vfs\""), SHELL("vfs -m game.vfs ls -rl"));
    CHECK_TEXT(SHELL("cd assets && vfs ls ../game.vfs maps"), "one.txt\nsky.png\n");
    CHECK_TEXT(SHELL("ln -s game.vfs 'a [1].vfs' && vfs ls 'a [1].vfs' '**/*.png'"),
               "maps/sky.png\n");
    CHECK_TEXT(SHELL("vfs cat game.vfs readme.txt maps/one.txt"), "base\nmap one\n");
    SHELL("vfs extract game.vfs out && diff -r assets out");
    CHECK_MENTIONS(shell("vfs ls vfs.conf").err, "not an archive");
    CHECK_MENTIONS(shell("vfs ls assets").err, "not found|-m SOURCE");
    CHECK_MENTIONS(shell("vfs extract absent.vfs new").err, "absent.vfs: not found");
    CHECK_EQUAL(shell("vfs extract game.vfs").status, 2);
    CHECK_EQUAL(shell("vfs -m game.vfs ls maps empty").status, 2);
    CHECK(!exists("absent.vfs") && !exists("new"));
}

TEST(a_slip_with_an_archive_is_explained)
{
    make_game();
    CHECK_MENTIONS(shell("vfs cat game.vfs").err, "name a file after the archive");
    SHELL("echo new > assets/new && vfs pack assets up.vfs --base game.vfs");
    CHECK_MENTIONS(shell("vfs cat up.vfs new").err, "needs its base|vfs -m BASE -m up.vfs cat");
    write_config("[mount game]\nsource = assets\n");
    CHECK_MENTIONS(shell("vfs extract gmae.vfs maps").err, "gmae.vfs: not found");
    CHECK_MENTIONS(shell("vfs extract gmae.dat out").err, "there is no archive gmae.dat");
    CHECK(!exists("gmae.vfs") && !exists("gmae.dat"));
}

TEST(check_names_each_finding_once_and_says_what_it_is_about)
{
    put_text("mods/a.png", "picture");
    CHECK_TEXT(SHELL("vfs -m 'mods/*' check 2>&1 | grep -c a.png"), "1\n");
    write_config("[device gone]\ntype = disk\nroot = gone\n[aliases]\nsaves = gone\n");
    CHECK_MENTIONS(shell("vfs check").err, "the alias \"saves\"");
    NEEDS("net");
    write_config("[aliases]\nweb = net\n");
    CHECK(!strstr(shell("vfs check").err, "URL"));
}

TEST(a_named_archive_is_seen_alone_and_never_replaced)
{
    make_game();
    put_text("other/game.vfs/intruder", "");
    write_config("[mount other]\nsource = other\n");
    CHECK_TEXT(SHELL("vfs ls game.vfs"), "intruder\n");
    CHECK_TEXT(SHELL("vfs ls game.vfs /"), "empty/\nmaps/\nreadme.txt\n");
    SHELL("vfs extract game.vfs out && diff -r assets out");
    CHECK_EQUAL(shell("vfs cat game.vfs ../game.vfs/intruder").status, 1);
    CHECK_EQUAL(shell("vfs ls game.vfs maps/../..").status, 1);
    CHECK_EQUAL(shell("vfs extract game.vfs new ../game.vfs").status, 1);

    put_text("twin/twin.vfs", "inner");
    SHELL("vfs pack twin twin.vfs");
    CHECK_MENTIONS(shell("vfs extract -f twin.vfs .").err, "is being extracted from");
}

TEST(a_file_that_the_stack_shows_is_not_taken_for_an_archive)
{
    make_game();
    CHECK_TEXT(SHELL("vfs -d disk ls game.vfs"), "game.vfs\n");
    CHECK_MENTIONS(shell("vfs -m assets ls game.vfs").err, "not found");
    write_config("[aliases]\ndefault = disk\n");
    CHECK_TEXT(SHELL("vfs ls game.vfs"), "game.vfs\n");
    SHELL("vfs cat game.vfs game.vfs | cmp - <(cat game.vfs game.vfs)");
}

TEST(extract_takes_files_folders_and_patterns)
{
    make_game();
    CHECK_TEXT(extracted("game.vfs out 'maps\\one.txt'"), "maps maps/one.txt\n");
    CHECK_TEXT(get_text("out/maps/one.txt"), "map one\n");
    CHECK_TEXT(extracted("-m game.vfs out '**/*.txt'"), "maps maps/one.txt readme.txt\n");
    CHECK_TEXT(extracted("game.vfs out 'm*' ./maps//sky.png maps/../empty"),
               "empty maps maps/one.txt maps/sky.png\n");
    CHECK_TEXT(extracted("game.vfs out '**'"), extracted("game.vfs out"));
    CHECK_MENTIONS(shell("vfs extract game.vfs out readme.txt").err, "already exists");
    CHECK_MENTIONS(SHELL("vfs extract -f game.vfs out readme.txt '*.txt' 2>&1"),
                   "1 file (5 bytes)");
    CHECK_MENTIONS(shell("vfs extract game.vfs new maps '*.wav'").err, "nothing matches");
    CHECK_MENTIONS(shell("vfs extract game.vfs new maps absent").err, "absent: not found");
    CHECK(!exists("new"));
    SHELL("mkdir -p trap/mine && ln -s mine trap/maps");
    CHECK_MENTIONS(shell("vfs extract game.vfs trap '*/*.png'").err, "a link is in the way");
    CHECK_TEXT(names_in("trap/mine"), "");
}

TEST(a_mistyped_command_gets_a_suggestion)
{
    static const char *const slips[][2] = {
        {"pakc", "pack"},    {"extarct", "extract"},    {"sl", "ls"},       {"list", "ls"},
        {"verfy", "verify"}, {"conflict", "conflicts"}, {"INFO", "info"},   {"ext", "extract"},
        {"chekc", "check"},  {"unpack", "extract"},     {"whitch", "which"}};
    for (size_t i = 0; i < COUNT(slips); i++) {
        Outcome outcome = shell(text("vfs %s", slips[i][0]));
        CHECK_MENTIONS(outcome.err, text("did you mean \"%s\"?", slips[i][1]));
        CHECK_EQUAL(outcome.status, 2);
    }
    CHECK(strstr(shell("vfs frobnicate; vfs ''").err, "mean") == NULL);
    CHECK_MENTIONS(shell("echo mont | vfs shell").err, "did you mean \"mount\"?");
}

TEST(a_mod_that_is_extracted_by_itself_keeps_its_markers)
{
    put_text("mod/intro.ogv.vfs-hide", "");
    put_text("mod/maps.vfs-replace", "");
    put_text("mod/maps/one.txt", "map one\n");
    SHELL("vfs pack mod mod.vfs && vfs extract mod.vfs out && diff -r mod out");
    CHECK_TEXT(extracted("-m mod.vfs out"), "maps maps/one.txt\n");
}
