/* Which names match, and which spelling wins in one layer. */
#include "nocase_support.h"

#include <unistd.h>

TEST(loose_and_packed_files_are_found_in_any_case_or_normalisation)
{
    NEEDS("nocase");
    static const char *const names[][2] = {{"Maps/E1M1.bsp", "mAPS\\e1m1.BSP"},
                                           {"\u017B\u00F3\u0142w/a", "z\u0307O\u0301\u0141W/A"},
                                           {"Stra\u00DFe", "STRASSE"},
                                           {"\u03A3\u0391\u03A3", "\u03C3\u03B1\u03C2"},
                                           {"\uD55C", "\u1112\u1161\u11AB"},
                                           {"\u1FB4", "\u0391\u0345\u0301"},
                                           {"\u212A", "k"}};
    Vfs *vfs = start(ROOTED);
    for (size_t i = 0; i < COUNT(names); i++)
        put_text(text("files/%s", names[i][0]), names[i][0]);
    OK(pack(vfs, "files", "files/game.vfs", NULL));
    OK(vfs_mount(vfs, "files", &(VfsMountOptions){.devices = "nocase:disk", .at = "loose"}, NULL));
    OK(vfs_mount(vfs, "files/game.vfs", &(VfsMountOptions){.devices = "nocase:pak:disk"}, NULL));
    for (size_t i = 0; i < COUNT(names); i++) {
        CHECK_TEXT(load(vfs, "nocase:disk", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "nocase:pak:disk", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "tree", names[i][1]), names[i][0]);
        CHECK_TEXT(load(vfs, "tree", text("loose/%s", names[i][1])), names[i][0]);
    }
    CHECK_TEXT(load(vfs, "nocase:pak:disk", "Strase"), "nocase:pak:disk: Strase: not found");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "MAPS"), "is a folder");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "K/a"), "not found");
    CHECK_MENTIONS(list(vfs, "nocase:disk", "K"), "is not a folder");
}

TEST(a_glob_through_it_ignores_case)
{
    NEEDS("nocase");
    put_text("files/Art/WALL.PNG", "");
    Vfs *vfs = start(ROOTED);
    const char *const patterns[] = {"art/*.png", "**/wall.*", "a*/[v-x]all.png"};
    for (size_t i = 0; i < 2 * COUNT(patterns); i++) {
        VfsListing matches;
        OK(vfs_glob(vfs, i % 2 ? "nocase:disk" : "disk", patterns[i / 2], &matches));
        CHECK_EQUAL(matches.count, i % 2);
        vfs_listing_free(&matches);
    }
}

TEST(a_name_that_is_not_utf8_is_folded_as_ascii)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    put_text("files/Caf\xE9", "latin");
    CHECK_TEXT(load(vfs, "nocase:disk", "CAF\xE9"), "latin");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "CAF\xC9"), "not found");
}

TEST(twins_in_one_layer_have_one_winner_however_they_are_asked_for)
{
    NEEDS("nocase");
    Vfs *vfs = start(ROOTED);
    SHELL("mkdir files && cd files && mkdir Dir dir x && printf 1 >Ab && printf 2 >aB && "
          "printf 3 >Dir/f && printf 4 >dir/F && touch dir/g X && ln -s nowhere AB");
    CHECK_TEXT(walk(vfs, "nocase:disk"), "Ab Dir/ Dir/f Dir/g x/");
    CHECK_TEXT(load(vfs, "nocase:disk", "aB"), "1");
    CHECK_TEXT(load(vfs, "nocase:disk", "dir/F"), "3");
    FAILS(vfs_rename(vfs, "nocase:disk", "Ab", "aB"), EXISTS, "also exists as aB");
    FAILS(vfs_rename(vfs, "nocase:disk", "dir", "new"), UNSUPPORTED, "merged from Dir and dir");
    SHELL("rm files/Dir/f");
    FAILS(vfs_remove(vfs, "nocase:disk", "dir"), NOT_EMPTY, "");
    SHELL("rm files/dir/*");
    OK(vfs_remove(vfs, "nocase:disk", "DIR"));
    CHECK_TEXT(list(vfs, "nocase:disk", ""), "Ab x/");
}

TEST(host_paths_work_over_a_disk_with_no_root)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    char *here = getcwd(scratch(VFS_MAX_PATH_BYTES), VFS_MAX_PATH_BYTES);
    put_text("Data/Deep/File", "x");
    SHELL("ln -s Data/Deep Link && ln -s . Loop");
    CHECK_TEXT(load(vfs, "nocase:disk", text("%s/DATA//deep/./file", here)), "x");
    CHECK_TEXT(load(vfs, "nocase:disk", text("..%s/loop/link/../DEEP/file", strrchr(here, '/'))),
               "x");
    CHECK_MENTIONS(load(vfs, "nocase:disk", "data/deep/file/"), "not found");
    OK(save(vfs, "nocase:disk", text("%s/data/deep/../New", here), "y"));
    OK(vfs_rename(vfs, "nocase:disk", "./data/deep/", "./data/DEEP/"));
    CHECK_TEXT(list(vfs, "nocase:disk", "data/"), "DEEP/ New");
    CHECK_TEXT(list(vfs, "nocase:disk", "/"), list(vfs, "disk", "/"));
}

TEST(a_folder_that_cannot_be_listed_is_asked_for_the_exact_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    add_spy(vfs)->unlistable = "Top";
    OK(save(vfs, "memory", "Top/Sub/File", "x"));
    CHECK_TEXT(load(vfs, "nocase:spy:memory", "top/Sub/file"), "x");
    CHECK_MENTIONS(load(vfs, "nocase:spy:memory", "top/sub/File"), "not found");
}

TEST(a_failure_below_is_an_error_and_never_another_spelling)
{
    NEEDS("nocase");
    Vfs *vfs = start("");
    OK(save(vfs, "memory", "A/F", "winner"));
    OK(save(vfs, "memory", "a/f", "loser"));
    OK(vfs_set_option(vfs, "fault", "operations", "stat, list, open"));
    for (int call = 1; call <= 8; call++) {
        OK(vfs_set_option(vfs, "fault", "at", text("%d", call)));
        CHECK_MENTIONS(load(vfs, "nocase:fault:memory", "a/f"), "injected");
        CHECK_TEXT(load(vfs, "nocase:fault:memory", "a/f"), "winner");
    }
}
