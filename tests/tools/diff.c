/* vfs diff. */
#include "test.h"

#define DIFFERENCES                                                                                \
    "changed  edited\nremoved  gone\nadded    hollow/\nmoved    maps/a -> levels/a\n"              \
    "moved    maps/b -> levels/b\nadded    new\nmoved    twin -> renamed\n"                        \
    "removed  turned\nadded    turned/inside\n"

static void make_versions(void)
{
    const char *const old[][2] = {{"same", "1"},   {"edited", "abc"}, {"gone", ""},
                                  {"maps/a", "m"}, {"maps/b", "m"},   {"twin", "m"},
                                  {"turned", "t"}};
    const char *const new[][2] = {{"same", "1"},         {"edited", "abd"}, {"new", ""},
                                  {"levels/a", "m"},     {"levels/b", "m"}, {"renamed", "m"},
                                  {"turned/inside", "i"}};
    for (size_t i = 0; i < COUNT(old); i++) {
        put_text(text("old/%s", old[i][0]), old[i][1]);
        put_text(text("new/%s", new[i][0]), new[i][1]);
    }
    put_folder("new/hollow");
    SHELL("vfs pack old data/base.vfs && vfs pack new data/update.vfs --base data/base.vfs");
}

static const char *differences(const char *arguments)
{
    Outcome outcome = shell(text("vfs diff %s", arguments));
    if (outcome.status == 2)
        return outcome.err;
    CHECK_EQUAL(outcome.status, outcome.out[0] == '\0' ? 0 : 1);
    return outcome.out;
}

TEST(diff_gives_one_answer_for_every_kind_of_source)
{
    make_versions();
    CHECK_TEXT(differences("old new"), DIFFERENCES);
    CHECK_TEXT(differences("data/base.vfs new/"), DIFFERENCES);
    CHECK_TEXT(differences("old 'data/*.vfs'"), DIFFERENCES);
    CHECK_TEXT(differences("data/base.vfs data/update.vfs"), DIFFERENCES);
    CHECK_TEXT(differences("-m new old tree://"), DIFFERENCES);
    CHECK_TEXT(differences("-m data/base.vfs tree:// new"), DIFFERENCES);
    CHECK_TEXT(differences("-m data/base.vfs tree:// data/update.vfs"), DIFFERENCES);
    CHECK_TEXT(differences("-m . tree://old 'tree://data/*.vfs'"), DIFFERENCES);
    CHECK_TEXT(differences("'data/*.vfs' new"), "");
    CHECK_MENTIONS(shell("vfs diff old new").err, "3 added, 2 removed, 1 changed, 3 moved");
    NEEDS("zip");
    NEEDS("gzip");
    SHELL("cd new && zip -qr ../new.zip .");
    CHECK_TEXT(differences("data/base.vfs new.zip"), DIFFERENCES);
}

TEST(diff_compares_markers)
{
    put_text("old/maps/a", "1");
    put_text("old/maps/b.vfs-hide", "");
    put_text("old/both.vfs-hide", "");
    put_text("new/maps/a", "1");
    put_text("new/maps.vfs-replace", "");
    put_text("new/both.vfs-hide", "");
    put_text("new/movies/intro.vfs-hide", "");
    const char *expected = "added    maps.vfs-replace\nremoved  maps/b.vfs-hide\n"
                           "added    movies/intro.vfs-hide\n";
    SHELL("vfs pack old old.vfs && vfs pack new new.vfs");
    CHECK_TEXT(differences("old new"), expected);
    CHECK_TEXT(differences("old.vfs new.vfs"), expected);
    CHECK_TEXT(differences("-m . tree://old tree://new"), expected);
    CHECK_TEXT(differences("new new.vfs"), "");
}

TEST(diff_leaves_markers_out_beside_the_whole_tree)
{
    put_text("game/kept", "1");
    put_text("game/hidden", "2");
    put_text("mod/hidden.vfs-hide", "");
    put_text("seen/kept", "1");
    CHECK_TEXT(differences("-m game -m mod tree:// seen"), "");
    CHECK_TEXT(differences("-m mod mod tree://"), "");
}

TEST(diff_prints_json)
{
    put_text("old/a", "1");
    put_text("old/b", "moves");
    put_text("new/a", "22");
    put_text("new/c", "moves");
    CHECK_TEXT(shell("vfs diff old new --json | tr '\"' \"'\"").out,
               "[{'path':'a','kind':'file','change':'changed','size':2,'old_size':1},"
               "{'path':'c','kind':'file','change':'moved','size':5,'from':'b'}]\n");
    CHECK_TEXT(SHELL("vfs diff old old --json"), "[]\n");
    CHECK_MENTIONS(shell("vfs diff old absent --json").out, "{\"error\":|absent");
}

TEST(diff_tells_trouble_from_a_difference)
{
    make_versions();
    const char *const calls[] = {"old absent",          "absent old",          "old vfs.conf",
                                 "old data/update.vfs", "data/update.vfs new", "old",
                                 "old new -c absent",   "old new -m absent",   "old new >&-"};
    for (size_t i = 0; i < COUNT(calls); i++)
        CHECK_EQUAL(shell(text("vfs diff %s", calls[i])).status, 2);
    CHECK_MENTIONS(shell("vfs diff old data/update.vfs").err, "needs its base");
}

TEST(diff_reads_no_file_of_a_pak)
{
    put_text("assets/a", "the stored bytes");
    SHELL("vfs pack assets game.vfs --codec none");
    Bytes pak = get_bytes("game.vfs");
    pak.data[512] ^= 1;
    overwrite("game.vfs", pak.data, pak.size);
    CHECK_EQUAL(shell("vfs cat game.vfs a").status, 1);
    CHECK_TEXT(differences("assets game.vfs"), "");
}

/* Prints the paths that the differences name, with no regard to moves. */
#define NAMED_FILES                                                                                \
    "vfs -q diff old new | cut -c10- | sed 's/ -> /\\n/' | grep -v '/$' | LC_ALL=C sort"
#define FILES_WITH_OTHER_SUMS                                                                      \
    "for side in old new; do (cd $side && find . -type f -exec cksum {} +); done | sort | "        \
    "uniq -u | cut -d/ -f2- | LC_ALL=C sort -u"

TEST(diff_agrees_with_checksums_on_random_edits)
{
    uint64_t seed = 16;
    TreeModel *model = scratch(sizeof *model);
    *model = (TreeModel){0};
    model_edit(model, &seed, 20);
    for (int round = 0; round < 5; round++) {
        remove_tree("old");
        remove_tree("new");
        model_write(model, "old");
        model_edit(model, &seed, 6);
        model_write(model, "new");
        CHECK_TEXT(shell(NAMED_FILES).out, SHELL(FILES_WITH_OTHER_SUMS));
    }
}
