/* vfs extract. */
#include "test.h"

static void make_game(void)
{
    put_text("assets/readme.txt", "base\n");
    put_text("assets/maps/one.txt", "map one\n");
    SHELL("mkdir assets/empty && vfs pack assets game.vfs");
}

TEST(extract_overwrites_only_with_force)
{
    make_game();
    put_text("out/readme.txt", "mine");
    CHECK_MENTIONS(shell("vfs -m game.vfs extract out").err,
                   "out/readme.txt: already exists|--force");
    CHECK_TEXT(SHELL("ls out; cat out/readme.txt"), "readme.txt\nmine");
    SHELL("vfs -m game.vfs extract out --force && diff -r assets out");
    CHECK_TEXT(
        SHELL("vfs -m assets extract assets/maps/copy maps && find assets/maps -type f | sort"),
        "assets/maps/copy/maps/one.txt\nassets/maps/one.txt\n");
}

TEST(no_link_in_the_target_leads_extract_out_of_it)
{
    const char *const traps[] = {
        "ln -s ../elsewhere trap/maps",
        "ln -s \"$PWD/elsewhere\" trap/maps",
        "ln -s ../elsewhere/new trap/maps",
        "ln -s ../elsewhere/new trap/empty",
        "ln -s ../elsewhere/kept trap/readme.txt",
        "ln -s ../elsewhere/new trap/readme.txt",
        "ln -s .. trap/up && ln -s up/elsewhere trap/maps",
        "mkdir trap/maps && ln -s ../../elsewhere/kept trap/maps/one.txt",
    };
    make_game();
    put_text("elsewhere/kept", "mine");
    for (size_t i = 0; i < 2 * COUNT(traps); i++) {
        SHELL(text("rm -rf trap && mkdir trap && %s", traps[i / 2]));
        Outcome outcome = shell(text("vfs -m game.vfs extract trap %s", i % 2 ? "--force" : ""));
        CHECK_EQUAL(outcome.status, 1);
        CHECK_MENTIONS(outcome.err, i < 4 ? "trap/maps: a link leads out" : "trap/");
        CHECK_TEXT(SHELL("ls -A elsewhere; cat elsewhere/kept"), "kept\nmine");
    }
    SHELL("rm -r trap && mkdir trap && ln elsewhere/kept trap/readme.txt && "
          "vfs -m game.vfs extract trap --force && diff -r assets trap");
    CHECK_TEXT(get_text("elsewhere/kept"), "mine");
}

TEST(extract_copies_more_files_and_bytes_than_it_holds_at_once)
{
    uint64_t seed = 1;
    for (int i = 0; i < 1200; i++) {
        Bytes content = make_bytes(TEXTURE_NOISE, random_below(&seed, 300), seed);
        put_bytes(text("assets/%d/%d", i % 7, i), content.data, content.size);
    }
    /* The first ends with a whole piece, and the second inside one. */
    SHELL("for size in 37748736 33554433 20000000 20000001; do "
          "seq $size $((size + 900)) | dd of=assets/$size bs=1 seek=4190000 2>/dev/null && "
          "truncate -s $size assets/$size; done");
    CHECK_MENTIONS(SHELL("vfs -m assets extract out 2>&1 && diff -r assets out"), "1204 files");
}

TEST(a_damaged_file_is_left_out_and_the_others_are_extracted)
{
    NEEDS("gzip");
    put_text("assets/a", "first");
    put_text("assets/b", "THE DAMAGED ONE");
    put_text("assets/c", "last");
    SHELL("mkdir files && for name in a b c; do gzip <assets/$name >files/$name; done && "
          "truncate -s -3 files/b");
    Outcome outcome = shell("vfs -o disk.root=files -d gzip:disk extract out");
    CHECK_EQUAL(outcome.status, 1);
    CHECK_MENTIONS(outcome.err, "gzip:disk: b: |only 2 files");
    CHECK_TEXT(SHELL("ls -A out; cat out/*"), "a\nc\nfirstlast");
}

TEST(a_write_that_fails_stops_extract_and_leaves_no_part_of_a_file)
{
    const char *const sizes[] = {"1000000", "40000000"};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        SHELL(text("mkdir -p assets && truncate -s %s assets/big", sizes[i]));
        Outcome outcome = shell("trap '' XFSZ; ulimit -f 100; vfs -m assets extract out");
        CHECK_EQUAL(outcome.status, 1);
        CHECK_MENTIONS(outcome.err, "out/big: File too large");
        CHECK_TEXT(SHELL("ls -A out"), "");
    }
}

TEST(extract_writes_through_no_link_that_stays_in_the_target)
{
    const char *const traps[][2] = {{"ln -s mine/one.txt trap/readme.txt", ""},
                                    {"ln -s mine trap/maps", ""},
                                    {"ln -s mine trap/maps", "maps"},
                                    {"ln -s . trap/empty", ""}};
    make_game();
    for (size_t i = 0; i < COUNT(traps); i++) {
        remove_tree("trap");
        put_text("trap/mine/one.txt", "mine");
        SHELL(traps[i][0]);
        Outcome outcome = shell(text("vfs -m game.vfs extract --force trap %s", traps[i][1]));
        CHECK_EQUAL(outcome.status, 1);
        CHECK_MENTIONS(outcome.err, "a link is in the way");
        CHECK_TEXT(SHELL("find trap -type f -exec cat {} +"), "mine");
    }
    SHELL("ln -s trap/mine chosen && vfs -m game.vfs extract --force chosen");
}

TEST(two_hard_links_in_the_target_each_get_their_own_content)
{
    make_game();
    put_text("out/maps/one.txt", "old");
    SHELL("ln out/maps/one.txt out/readme.txt && vfs -m game.vfs extract --force out && "
          "diff -r assets out");
}

TEST(extract_replaces_nothing_that_it_reads)
{
    put_text("assets/game.vfs", "an entry");
    put_text("assets/first", "");
    SHELL("mkdir out && vfs pack assets out/game.vfs && cp out/game.vfs kept && "
          "ln -s out/game.vfs link");
    const char *const sources[] = {"-m out/game.vfs", "-m link", "-m 'out/*.vfs'",
                                   "-d pak:disk -o disk.root=out"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        CHECK_MENTIONS(shell(text("vfs %s extract --force out", sources[i])).err,
                       "out/game.vfs: is being extracted from");
        CHECK_TEXT(SHELL("cmp kept out/game.vfs && ls out"), "game.vfs\n");
    }

    put_text("up/in/file", "outer");
    put_text("up/in/in/file", "inner");
    CHECK_MENTIONS(shell("vfs -m up/in extract --force up").err, "is being extracted from");
    SHELL("vfs -m up -m assets extract --force up && test -f up/first");
    CHECK_TEXT(get_text("up/in/file"), "outer");
}

/* Another program stands in for an entry whose name the drive takes for the same. */
TEST(force_replaces_only_what_was_there_at_the_start)
{
    NEEDS("debug");
    SHELL("mkdir source out && touch source/first && truncate -s 40M source/large");
    Outcome outcome =
        shell("vfs -d throttle:disk -o disk.root=source -o throttle.latency_ms=40 extract -f out & "
              "until [ -e out/first ]; do sleep 0.01; done; echo twin > out/large; wait $!");
    CHECK_EQUAL(outcome.status, 1);
    CHECK_MENTIONS(outcome.err, "out/large: was made meanwhile");
    CHECK_TEXT(get_text("out/large"), "twin\n");
}

TEST(a_target_is_checked_for_links_however_it_is_spelt)
{
    put_text("source/maps/first", "new");
    put_text("data/out/other/kept", "");
    SHELL("ln -s other data/out/maps");
    const char *const targets[] = {"${user_data}/out", "data\\out"};
    const char *vfs = "XDG_DATA_HOME=$PWD/data vfs";
    for (size_t i = 0; i < COUNT(targets); i++)
        CHECK_MENTIONS(shell(text("%s -m source extract '%s'", vfs, targets[i])).err,
                       "a link is in the way");
    CHECK(!exists("data/out/other/first"));

    SHELL("rm data/out/maps && cp -r source/maps data/out");
    SHELL(text("%s -m source extract --force '${user_data}/out'", vfs));
    SHELL(text("%s -d disk put copy --from '${user_data}/out/maps/first'", vfs));
    CHECK_TEXT(get_text("copy"), "new");
}
