/* The vfs command, end to end. */
#include "test.h"

static void make_game(void)
{
    put_text("assets/readme.txt", "base\n");
    put_text("assets/maps/one.txt", "map one\n");
    SHELL("mkdir assets/empty && vfs pack assets game.vfs");
}

TEST(help_and_version_need_no_configuration)
{
    CHECK_MENTIONS(SHELL("vfs -c absent --help"),
                   "pack|ls|cat|put|rm|extract|info|verify|plugins|check");
    CHECK_MENTIONS(SHELL("vfs pack --help"), "--codec|--exclude");
    CHECK_TEXT(SHELL("vfs help ls"), SHELL("vfs ls -h"));
    CHECK_MENTIONS(SHELL("vfs --version"), vfs_version());
}

TEST(a_wrong_call_ends_with_2_and_a_failure_with_1)
{
    make_game();
    const struct {
        const char *line;
        int status;
        const char *words;
    } cases[] = {
        {"vfs", 2, "command is missing"},
        {"vfs frobnicate", 2, "unknown command"},
        {"vfs ls --frob", 2, "--frob"},
        {"vfs ls -rZ", 2, "-Z"},
        {"vfs ls -m", 2, "-m needs a value"},
        {"vfs ls --force", 2, "does not take --force"},
        {"vfs pack assets", 2, "DIR OUT"},
        {"vfs pack assets x.vfs -j many", 2, "positive number"},
        {"vfs pack assets x.vfs --block-size 5K", 2, "power of two"},
        {"vfs pack assets x.vfs --block-size 64KK", 2, "takes a size"},
        {"vfs ls --unsigned -m game.vfs", 2, "--unsigned goes after"},
        {"vfs -d disk put new <&-", 1, "standard input"},
        {"vfs ls -o root=a.b", 2, "DEVICE.KEY=VALUE"},
        {"vfs ls -o disk.rot=x", 1, "\"root\""},
        {"vfs -c absent.conf ls", 1, "absent.conf"},
        {"vfs -m game.vfs cat absent", 1, "vfs: tree: absent: not found"},
        {"vfs -m game.vfs cat readme.txt > /dev/full", 1, "No space"},
        {"vfs -m game.vfs put new < /dev/null", 1, "-w FOLDER"},
        {"vfs -d disk put new < assets", 1, "standard input"},
        {"vfs info vfs.conf", 1, "vfs.conf: it is not an archive"},
        {"vfs verify game.vfs absent", 1, "game.vfs: ok|absent: not found"},
        {"ulimit -f 1; head -c 9999 /dev/zero | vfs -d disk put new", 1, "too large"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        Outcome outcome = shell(cases[i].line);
        CHECK_MENTIONS(outcome.err, cases[i].words);
        CHECK_EQUAL(outcome.status, cases[i].status);
        CHECK_TEXT(outcome.out, "");
    }
    CHECK(!exists("new") && !exists("x.vfs"));
}

TEST(pack_reports_on_standard_error_unless_quiet)
{
    make_game();
    Outcome outcome = shell("mkdir assets/.git; vfs pack assets game.vfs -x '*.txt'");
    CHECK_TEXT(outcome.out, "");
    CHECK_MENTIONS(outcome.err,
                   "left out .git|Packed 0 files and 2 folders into game.vfs|2 excluded");
    CHECK(strchr(outcome.err, '\r') == NULL);
    CHECK_TEXT(shell("vfs -q pack assets game.vfs").err, "");
    CHECK_MENTIONS(SHELL("script -qec 'vfs pack assets game.vfs' /dev/null < /dev/null"),
                   "###] 100%|Packed 2 files");
}

TEST(ls_and_cat_see_the_mounts_with_options_on_either_side)
{
    make_game();
    put_text("mod/readme.txt", "modded\n");
    CHECK_TEXT(SHELL("vfs -m game.vfs ls"), "empty/\nmaps/\nreadme.txt\n");
    CHECK_TEXT(SHELL("vfs ls -rl -m game.vfs | tr -s ' '"),
               " - empty/\n - maps/\n 8 maps/one.txt\n 5 readme.txt\n");
    CHECK_TEXT(SHELL("vfs -m game.vfs ls -l maps | tr -s ' '"), " 8 one.txt\n");
    CHECK_TEXT(SHELL("vfs -m game.vfs ls maps/one.txt"), "maps/one.txt\n");
    CHECK_TEXT(SHELL("POSIXLY_CORRECT=1 vfs -m game.vfs cat readme.txt 'maps\\one.txt' -m mod"),
               "modded\nmap one\n");
    CHECK_TEXT(SHELL("cd mod && vfs -d pak:disk -o disk.root=.. cat readme.txt"), "base\n");
    CHECK_MENTIONS(shell("vfs ls").err, "-m SOURCE");
}

TEST(control_characters_in_names_are_escaped)
{
    put_text("assets/a\033[2J\n\xC2\x9B\xC5\xBC", "");
    SHELL("vfs pack assets game.vfs");
    CHECK_TEXT(SHELL("LC_ALL=C vfs -m game.vfs ls"), "a\\x1b[2J\\x0a\\xc2\\x9b\xC5\xBC\n");
    CHECK_TEXT(SHELL("mkdir turned; touch turned/$'a\\xe2\\x80\\xaeb'; vfs -m turned ls"),
               "a\\xe2\\x80\\xaeb\n");
    CHECK_MENTIONS(shell("vfs -m game.vfs cat $'\\e\\xff'").err, "tree: \\x1b\\xff: not found");
}

TEST(put_and_rm_change_a_writable_mount_or_a_device)
{
    SHELL("echo one | vfs -w saves put slots/1 && echo two | vfs -d disk put -- -2");
    CHECK_TEXT(SHELL("cat saves/slots/1 ./-2"), "one\ntwo\n");
    SHELL("vfs -w saves rm slots/1 slots && vfs -d disk rm ./-2");
    CHECK(!exists("saves/slots") && !exists("-2"));
}

TEST(info_and_plugins_describe_what_is_there)
{
    make_game();
    CHECK_MENTIONS(SHELL("vfs info game.vfs | tr -s ' '"),
                   "pak:disk|version: 3|files: 2|folders: 2|file bytes: 13");
    CHECK_MENTIONS(SHELL("vfs plugins"),
                   "disk (source, watch, spill, bulk-stat)|disk.root|memory (source, "
                   "filter, watch)|default: *.vfs|pak.so");
}

TEST(check_warns_of_what_is_unused_and_fails_on_what_is_broken)
{
    make_game();
    put_text("vfs.conf", PLUGINS_SECTION "optional = " OPTIONAL_PLUGINS
                                         ", absent\n[aliases]\ndefault = pak:disk\n"
                                         "save = absent:disk\n[mount mods]\nsource = mods/*.vfs\n");
    Outcome outcome = shell("vfs check");
    CHECK_MENTIONS(outcome.err,
                   "vfs.conf:4: plugin \"absent\"|vfs.conf:7: the alias \"save\"|"
                   "vfs.conf:8: the mount \"mods\" is reached by no alias|matches nothing|is ok");
    CHECK_EQUAL(outcome.status, 0);
    outcome = shell("rm game.vfs; mkdir mods; echo junk > mods/bad.vfs; vfs check");
    CHECK_MENTIONS(outcome.err, "vfs.conf:6: pak.archives|vfs.conf:9: [mount mods]|bad.vfs");
    CHECK_EQUAL(outcome.status, 1);
}

TEST(a_pak_can_be_built_under_the_config_that_mounts_it)
{
    write_config("[mount game]\nsource = game.vfs\n");
    make_game();
    CHECK_TEXT(SHELL("cd / && vfs cat readme.txt"), "base\n");
}

TEST(verify_checks_each_pak_of_a_folder_and_refuses_a_plain_one)
{
    make_game();
    SHELL("mkdir paks && cp game.vfs paks/1.vfs && cp game.vfs paks/2.vfs && vfs verify -d "
          "pak:disk paks");
    CHECK_MENTIONS(shell("vfs verify paks").err, "paks: is a folder");
    SHELL("printf X | dd of=paks/1.vfs bs=1 seek=512 conv=notrunc status=none");
    CHECK_MENTIONS(shell("vfs verify -d pak:disk paks").err, "1.vfs fails its checksum");
}

TEST(extract_says_what_it_skips_and_check_spots_a_misspelt_default)
{
    make_game();
    CHECK_MENTIONS(shell("ln -s absent assets/link; vfs -m assets extract out").err,
                   "skipped link: it is a dangling link");
    SHELL("vfs -m game.vfs extract part empty && test -d part/empty");
    write_config("[aliases]\ndefualt = disk\n");
    CHECK_MENTIONS(shell("vfs check").err, "vfs.conf:6: |may be meant as \"default\"");
}

TEST(put_appends_or_only_creates_and_mv_and_mkdir_arrange)
{
    SHELL("echo one | vfs -d disk put -n a && vfs -d disk put -a a --from a && vfs -d disk mkdir "
          "x/y && vfs -d disk mv a x/b");
    CHECK_EQUAL(shell("echo two | vfs -d disk put -n x/b").status, 1);
    CHECK_EQUAL(shell("vfs -d disk put x/b vfs.conf").status, 2);
    CHECK_TEXT(SHELL("ls x; cat x/b"), "b\ny\none\none\n");
}

TEST(a_size_is_spelt_on_the_command_line_as_in_the_configuration)
{
    make_game();
    const char *const spellings[] = {"65536", "64k", "64KiB", "64 KB", "65536B"};
    for (size_t i = 0; i < COUNT(spellings); i++)
        CHECK_MENTIONS(SHELL(text("vfs -q pack assets x.vfs --block-size '%s' && "
                                  "vfs info x.vfs | tr -s ' '",
                                  spellings[i])),
                       "block bytes: 65536");
    CHECK_EQUAL(shell("vfs pack assets x.vfs --block-size 18446744073709617152").status, 2);
}

TEST(a_signed_game_verifies_a_mod_as_its_refusal_advises)
{
    NEEDS("crypto");
    make_game();
    SHELL("vfs keygen --sign key && vfs keygen --sign other &&"
          " vfs pack assets other.vfs -d signed:disk -o signed.key_file=other");
    const char *start = "vfs -o signed.key_file=key.pub";
    CHECK_MENTIONS(shell(text("%s verify game.vfs", start)).err, "verify it with --unsigned");
    SHELL(text("%s verify game.vfs --unsigned", start));
    CHECK_EQUAL(shell(text("%s -m game.vfs --unsigned verify game.vfs", start)).status, 1);
    CHECK_EQUAL(shell(text("%s verify --unsigned other.vfs", start)).status, 1);
    SHELL("truncate -s -1 game.vfs");
    CHECK_EQUAL(shell(text("%s verify --unsigned game.vfs", start)).status, 1);
}

TEST(the_switch_for_unsigned_content_holds_for_the_mount_before_it)
{
    NEEDS("crypto");
    make_game();
    SHELL("vfs keygen --sign key && cp game.vfs mod.vfs");
    const char *start = "vfs -o signed.key_file=key.pub";
    SHELL(text("%s -m mod.vfs --unsigned ls", start));
    SHELL(text("echo 'mount mod.vfs --unsigned' | %s shell", start));
    CHECK_MENTIONS(shell(text("%s -m game.vfs -m mod.vfs --unsigned ls", start)).err,
                   "game.vfs|not signed");
    CHECK_MENTIONS(shell(text("%s -m mod.vfs --unsigned -m game.vfs ls", start)).err,
                   "game.vfs|not signed");
}

TEST(a_switch_makes_the_patches_of_a_mount_independent)
{
    make_game();
    SHELL("for name in a b; do echo $name > assets/$name && "
          "vfs pack assets $name.vfs --base game.vfs && rm assets/$name; done");
    CHECK_EQUAL(shell("vfs -m '*.vfs' ls").status, 1);
    CHECK_TEXT(SHELL("vfs -m '*.vfs' --independent-patches cat a b"), "a\nb\n");
    SHELL("echo 'mount *.vfs --independent-patches' | vfs shell");
}

TEST(a_file_appended_to_itself_doubles)
{
    const char *const ways[] = {
        "vfs -d disk put -a log --from log", "vfs -d disk put -a log < log",
        "vfs -w . put -a log --from link",   "cat log | vfs -d disk put -a log",
        "vfs -d disk cat log >> log",        "vfs -m . cat link | vfs -w . put -a log"};
    SHELL("seq 500000 > once && cat once once > twice && ln -s log link");
    for (size_t i = 0; i < COUNT(ways); i++)
        SHELL(text("ulimit -f 20000; cp once log && %s && cmp log twice", ways[i]));
}

TEST(no_message_lands_in_a_pak_when_standard_error_is_closed)
{
    make_game();
    put_text("more/.git/config", "");
    put_text("more/file", "more");
    SHELL("vfs add game.vfs more <&- >&- 2>&- && vfs verify game.vfs");
    SHELL("vfs add game.vfs more 2>&- && vfs verify game.vfs");
}
