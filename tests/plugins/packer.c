#include "pak_layout.h"
#include "vfs_plugin.h"

static void remember_notice(void *context, const char *message)
{
    const char **notices = context;
    *notices = text("%s%s\n", *notices, message);
}

static const char *contents_of(Vfs *vfs, const char *pak)
{
    VfsMount *mount = NULL;
    OK(vfs_mount(vfs, pak, NULL, &mount));
    const char *paths = walk(vfs, NULL);
    OK(vfs_unmount(vfs, mount));
    return paths;
}

static void make_random_tree(const char *top, uint64_t seed, size_t file_count, size_t size_limit)
{
    static const char *const names[] = {"a",
                                        "B",
                                        "b",
                                        ".hidden",
                                        "with space",
                                        "za\xC5\xBC\xC3\xB3\xC5\x82\xC4\x87",
                                        "new\nline",
                                        "*?[",
                                        "-r",
                                        "con.",
                                        "\xF0\x9F\x8E\xAE"};
    for (size_t i = 0; i < file_count; i++) {
        const char *path = top;
        for (size_t depth = random_below(&seed, 4); depth > 0; depth--)
            path = text("%s/%s", path, names[random_below(&seed, COUNT(names))]);
        size_t size =
            random_below(&seed, 4) ? random_below(&seed, 40) * 50 : random_below(&seed, size_limit);
        Bytes bytes =
            make_bytes((Texture)random_below(&seed, TEXTURE_COUNT), size, random_below(&seed, 2));
        path = text("%s/%s%zu", path, names[random_below(&seed, COUNT(names))], i);
        put_bytes(path, bytes.data, bytes.size);
    }
}

TEST(a_random_tree_packs_and_extracts_byte_for_byte_with_every_codec)
{
    make_random_tree("source", 1, 700, 30000);
    const char *long_name = memset(scratch(255), 'n', 255);
    SHELL(text("mkdir -p source/empty/also source/%s/%s && touch source/%s/%s/%s", long_name,
               long_name, long_name, long_name, long_name));
    for (const char *const *codec = built_codecs();; codec++) {
        SHELL(text("vfs pack source game.vfs --codec %s --block-size 8K && vfs verify game.vfs && "
                   "vfs -m game.vfs extract out && diff -r source out && rm -r out",
                   *codec ? *codec : "none"));
        if (!*codec)
            break;
    }
}

TEST(an_empty_folder_packs_into_an_empty_pak)
{
    Vfs *vfs = start("");
    SHELL("mkdir source");
    OK(pack(vfs, "source", "game.vfs", NULL));
    OK(vfs_verify(vfs, NULL, "game.vfs"));
    CHECK_TEXT(contents_of(vfs, "game.vfs"), "");
}

TEST(the_bytes_depend_on_neither_threads_nor_times_nor_the_kind_of_source)
{
    make_random_tree("source", 2, 130, 700000); /* more than one batch */
    for (const char *const *codec = built_codecs(); *codec; codec++) {
        const char *command = text("vfs pack --codec %s:2", *codec);
        SHELL(text(
            "%s -j1 source one.vfs && find source -exec touch {} + && %s -j7 source/ many.vfs && "
            "%s one.vfs again.vfs && cmp one.vfs many.vfs && cmp one.vfs again.vfs",
            command, command, command));
    }
}

TEST(the_format_is_exactly_as_specified)
{
    put_text("source/a/file", "content");
    put_text("source/b", "");
    CHECK_TEXT(SHELL("vfs pack source game.vfs --codec none && cksum < game.vfs"),
               "3950705983 1199\n");
}

TEST(changing_one_file_leaves_the_bytes_of_the_others)
{
    Vfs *vfs = start("");
    Bytes kept = make_bytes(TEXTURE_PROSE, 300000, 1);
    put_bytes("source/kept", kept.data, kept.size);
    OK(pack(vfs, "source", "before.vfs", NULL));
    put_bytes("source/first", make_bytes(TEXTURE_PROSE, 1234, 2).data, 1234);
    OK(pack(vfs, "source", "after.vfs", NULL));
    Bytes before = get_bytes("before.vfs");
    Bytes after = get_bytes("after.vfs");
    const uint8_t *blocks = before.data + HEADER_BYTES;
    CHECK(memmem(after.data, after.size, blocks, (size_t)(layout_of(before).index.data - blocks)));
}

TEST(equal_files_are_stored_once_and_nearly_equal_ones_are_not_confused)
{
    Vfs *vfs = start("");
    Bytes bytes = make_bytes(TEXTURE_NOISE, 300000, 1);
    put_bytes("source/a", bytes.data, bytes.size);
    put_bytes("source/deep/b", bytes.data, bytes.size);
    bytes.data[bytes.size - 1] ^= 1;
    put_bytes("source/c", bytes.data, bytes.size);
    VfsPackSummary summary = {0};
    OK(vfs_pack(vfs, &(VfsPackOptions){.source = "source", .output = "game.vfs"}, &summary));
    CHECK(summary.files == 3 && summary.folders == 1 && summary.duplicate_files == 1);
    CHECK_EQUAL(summary.source_bytes, 900000);
    CHECK_EQUAL(summary.pak_bytes, get_bytes("game.vfs").size);
    CHECK(summary.pak_bytes < 602000);
    CHECK(holds(vfs, "pak:disk", "c", bytes));
    CHECK(holds(vfs, "pak:disk", "deep/b", get_bytes("source/a")));
}

/* More folders than are listed at once, more files in one than a thread examines at once, and more
 * bytes in files of one size than are kept in memory. */
TEST(many_files_of_one_size_in_many_folders_each_keep_their_own_bytes)
{
    enum {
        FILE_COUNT = 150,
        KINDS = 140,
        FILE_BYTES = 120000
    };
    Vfs *vfs = start("");
    Bytes noise = make_bytes(TEXTURE_NOISE, FILE_BYTES + KINDS, 1);
    const char *paths[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++) {
        paths[i] = text("%u/%u", (unsigned)(i % 2 ? i : 0), (unsigned)i);
        put_bytes(text("source/%s", paths[i]), noise.data + i % KINDS, FILE_BYTES);
    }
    VfsPackOptions options = {.source = "source", .output = "game.vfs", .codec = "none"};
    VfsPackSummary summary = {0};
    OK(vfs_pack(vfs, &options, &summary));
    CHECK_EQUAL(summary.files, FILE_COUNT);
    CHECK_EQUAL(summary.duplicate_files, FILE_COUNT - KINDS);
    for (size_t i = 0; i < FILE_COUNT; i++)
        CHECK(holds(vfs, "pak:disk", paths[i], (Bytes){noise.data + i % KINDS, FILE_BYTES}));
}

TEST(arrays_of_numbers_shrink_in_byte_planes)
{
    NEEDS("lz4");
    Bytes numbers = make_bytes(TEXTURE_NUMBERS, 100003, 1);
    put_bytes("source/mesh", numbers.data, numbers.size);
    OK(pack(start(""), "source", "game.vfs",
            "lz4")); /* lz4 finds next to no match in them as they are */
    CHECK(get_bytes("game.vfs").size < numbers.size / 2);
}

TEST(only_the_default_level_trades_what_planes_save_for_speed)
{
    NEEDS("zstd");
    Bytes numbers = make_bytes(TEXTURE_NOISE, 300000, 1);
    for (size_t i = 0; i < numbers.size; i++) /* six random bits, then a counter */
        numbers.data[i] = i % 4 ? (uint8_t)(i / 4 >> 8 * (i % 4 - 1)) : numbers.data[i] % 64;
    put_bytes("source/mesh", numbers.data, numbers.size);
    Vfs *vfs = start("");
    OK(pack(vfs, "source", "game.vfs", NULL));
    OK(pack(vfs, "source", "chosen.pak", "zstd:1"));
    OK(vfs_save(vfs, "zstd:disk", "plain.zst", numbers.data, numbers.size));
    CHECK(holds(vfs, "pak:disk", "mesh", numbers));
    CHECK(get_bytes("game.vfs").size > get_bytes("chosen.pak").size);
    CHECK(get_bytes("game.vfs").size < get_bytes("plain.zst").size);
}

TEST(the_last_matching_rule_picks_a_files_codec)
{
    NEEDS("lzma");
    Vfs *vfs = start("");
    const char *const paths[] = {"a.txt", "raw/b.txt", "raw/deep/c.ini", "maps/raw", "raw/d.bin"};
    const bool stored[] = {false, true, false, false, true};
    for (size_t i = 0; i < COUNT(paths); i++)
        put_bytes(text("source/%s", paths[i]), make_bytes(TEXTURE_PROSE, 5000, i).data, 5000);
    const VfsCodecRule rules[] = {
        {"*.txt", "lzma:1"}, {"raw/", "NONE"}, {"*.ini", "lzma"}, {"*.x", "none"}};
    const char *notices = "";
    VfsPackOptions options = {.source = "source",
                              .output = "game.vfs",
                              .codec = "lzma",
                              .rules = rules,
                              .rule_count = COUNT(rules),
                              .notice = remember_notice,
                              .context = &notices};
    VfsPackSummary summary = {0};
    OK(vfs_pack(vfs, &options, &summary));
    CHECK_TEXT(summary.codecs, "lzma");
    CHECK_TEXT(notices, "the pattern *.x matches nothing\n");
    Bytes pak = get_bytes("game.vfs");
    for (size_t i = 0; i < COUNT(paths); i++) {
        Bytes file = get_bytes(text("source/%s", paths[i]));
        CHECK_EQUAL(memmem(pak.data, pak.size, file.data, file.size) != NULL, stored[i]);
        CHECK(holds(vfs, "pak:disk", paths[i], file));
    }
}

TEST(excludes_match_names_at_any_depth_and_paths_from_the_top)
{
    Vfs *vfs = start("");
    SHELL("mkdir -p source/{art/raw,raw} && touch "
          "source/{a.psd,art/b.psd,art/raw/c,raw/d,art/\xC5\xBC}");
    const char *const cases[][2] = {
        {"*.psd", "art/ art/raw/ art/raw/c art/\xC5\xBC raw/ raw/d"},
        {"raw", "a.psd art/ art/b.psd art/\xC5\xBC"},
        {"./raw/", "a.psd art/ art/b.psd art/raw/ art/raw/c art/\xC5\xBC"},
        {"art\\*", "a.psd art/ raw/ raw/d"},
        {"art/**/?", "a.psd art/ art/b.psd art/raw/ raw/ raw/d"},
        {"[!a]*", "a.psd art/"},
        {"*/", "a.psd"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        VfsPackOptions options = {
            .source = "source", .output = "game.vfs", .excludes = cases[i], .exclude_count = 1};
        OK(vfs_pack(vfs, &options, NULL));
        CHECK_TEXT(contents_of(vfs, "game.vfs"), cases[i][1]);
    }
}

TEST(version_control_and_the_output_are_left_out_with_a_notice)
{
    Vfs *vfs = start("");
    SHELL("mkdir -p source/{.git,sub/.svn} && touch source/{.git/HEAD,sub/.git,.gitignore,CVS} && "
          "ln -s source alias");
    const char *notices = "";
    VfsPackOptions options = {.source = "source",
                              .output = "alias/sub/game.vfs",
                              .notice = remember_notice,
                              .context = &notices};
    OK(vfs_pack(vfs, &options, NULL));
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_TEXT(contents_of(vfs, options.output), ".gitignore CVS sub/");
    CHECK_MENTIONS(
        notices,
        "left out .git: |sub/.svn|sub/.git|version control|sub/game.vfs: it is the output");
    options.keep_version_control = true;
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_MENTIONS(contents_of(vfs, options.output), ".git/HEAD");
}

TEST(litter_of_the_finder_and_explorer_is_left_out_with_a_notice)
{
    Vfs *vfs = start("");
    static const char *const names[] = {"__MACOSX/tex/._a.png", ".DS_Store",   "tex/._a.png",
                                        "tex/THUMBS.DB",        "Desktop.ini", "tex/a.png",
                                        "thumbs.db.txt",        "._kept/a"};
    for (size_t i = 0; i < COUNT(names); i++)
        put_text(text("source/%s", names[i]), "x");
    const char *notices = "";
    VfsPackOptions options = {.struct_size = sizeof options,
                              .source = "source",
                              .output = "game.vfs",
                              .notice = remember_notice,
                              .context = &notices};
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_TEXT(contents_of(vfs, "game.vfs"), "._kept/ ._kept/a tex/ tex/a.png thumbs.db.txt");
    CHECK_MENTIONS(notices, "left out __MACOSX: |.DS_Store: it is litter from the macOS Finder|"
                            "tex/._a.png|THUMBS.DB: it is litter from Windows Explorer");

    for (int i = 0; i < 12; i++)
        put_text(text("source/._%d", i), "x");
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_MENTIONS(notices, "left out 7 more");
    options.keep_litter = true;
    OK(vfs_pack(vfs, &options, NULL));
    CHECK_MENTIONS(contents_of(vfs, "game.vfs"), "__MACOSX/tex/._a.png|.DS_Store|Desktop.ini");
}

TEST(a_link_to_a_folder_of_version_control_stops_the_pack)
{
    NEEDS("archive");
    NEEDS("zip");
    put_text("source/deep/.git/config", "a token");
    SHELL("cd source && ln -s deep/.git early && ln -s deep fine && tar -cf ../a.tar . && "
          "zip -qry ../a.zip .");
    static const char *const sources[] = {"source", "a.tar", "a.zip"};
    Vfs *vfs = start("");
    for (size_t i = 0; i < COUNT(sources); i++) {
        FAILS(pack(vfs, sources[i], "game.vfs", NULL), BAD_PATH, "early: |version control");
        SHELL(text("vfs -q pack %s game.vfs -x early && vfs -q pack %s all.vfs --keep-vcs",
                   sources[i], sources[i]));
        CHECK_TEXT(contents_of(vfs, "game.vfs"), "deep/ fine/");
    }
}

TEST(a_link_inside_is_followed_and_any_other_oddity_stops_the_pack_by_name)
{
    Vfs *vfs = start("");
    put_text("source/real/file", "real");
    SHELL("ln -s real source/folder && ln -s $PWD/source/real/file source/file");
    OK(pack(vfs, "source", "game.vfs", NULL));
    CHECK_TEXT(contents_of(vfs, "game.vfs"), "file folder/ folder/file real/ real/file");
    Bytes good = get_bytes("game.vfs");

    const char *const cases[][2] = {
        {"ln -s ../../vfs.conf odd", "odd: is a link that leads out|replace it with a copy"},
        {"ln -s absent odd", "odd: is a dangling link|replace it with a copy"},
        {"ln -s .. odd", "odd: is a link that loops"},
        {"ln -s odd odd", "odd: is a link that cannot be followed"},
        {"mkfifo odd", "odd: is neither a file nor a folder"},
        {"touch 'odd\\name'", "odd\\name: has a backslash|rename it"},
        {"touch odd\xE9", "odd\\xe9: has a name that is not UTF-8|rename it"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        SHELL(text("cd source/real && %s", cases[i][0]));
        FAILS(pack(vfs, "source", "game.vfs", NULL), BAD_PATH,
              text("source/|%s|--exclude", cases[i][1]));
        CHECK(holds(vfs, "disk", "game.vfs", good));
        SHELL("vfs pack source other.vfs --exclude 'odd*' && cmp game.vfs other.vfs && rm "
              "source/real/odd*");
    }
}

typedef struct Meddler {
    int calls;
    const char *change; /* a line of shell to run once the source is scanned, or NULL to cancel */
} Meddler;

static bool meddle(void *context, const VfsPackProgress *progress)
{
    Meddler *meddler = context;
    CHECK(progress->done_bytes <= progress->total_bytes);
    if (meddler->calls++ == 0 && meddler->change)
        SHELL(meddler->change);
    return meddler->change || progress->done_bytes == 0;
}

TEST(a_cancelled_pack_or_a_changing_source_leaves_no_output)
{
    Vfs *vfs = start("");
    const char *const changes[] = {NULL, "echo longer >> source/file", "echo > source/file",
                                   "rm source/file", "touch -d 2001-01-01 source/file"};
    const VfsStatus statuses[] = {VFS_ERROR_CANCELLED, VFS_ERROR_IO, VFS_ERROR_IO,
                                  VFS_ERROR_NOT_FOUND, VFS_ERROR_IO};
    for (size_t i = 0; i < COUNT(changes); i++) {
        put_bytes("source/file", scratch(200000), 200000);
        Meddler meddler = {.change = changes[i]};
        VfsPackOptions options = {
            .source = "source", .output = "out/game.vfs", .progress = meddle, .context = &meddler};
        CHECK_EQUAL(vfs_pack(vfs, &options, NULL), statuses[i]);
        CHECK_MENTIONS(vfs_last_error(), changes[i] ? "source/file" : "cancelled");
        CHECK_TEXT(SHELL("ls -A out"), "");
    }
}

TEST(bad_options_are_refused_before_anything_is_written)
{
    NEEDS("lzma");
    Vfs *vfs = start("");
    put_text("source/file", "");
    FAILS(pack(vfs, "absent", "game.vfs", NULL), NOT_FOUND, "cannot pack: absent: not found");
    FAILS(pack(vfs, "source", "source", NULL), IS_FOLDER, "cannot write source: is a folder");
    FAILS(pack(vfs, "source", "game.vfs", "lzam"), PLUGIN, "\"lzam\"|\"lzma\"");
    FAILS(pack(vfs, "source", "game.vfs", "lzma:10"), ARGUMENT, "from 0 to 9");
    FAILS(pack(vfs, "source", "game.vfs", "none:1"), ARGUMENT, "no level");
    FAILS(pack(vfs, "source", "game.vfs", "disk"), UNSUPPORTED, "no codec");
    FAILS(pack(vfs, NULL, "game.vfs", NULL), ARGUMENT, "missing");
    VfsPackOptions options = {.source = "source", .output = "game.vfs", .block_bytes = 5000};
    FAILS(vfs_pack(vfs, &options, NULL), ARGUMENT, "power of two");
    CHECK(!exists("game.vfs"));
}

static VfsStatus counting_read(VfsHandle *file, uint64_t offset, void *buffer, size_t size,
                               size_t *got)
{
    *(size_t *)file->layer->plugin->context += size;
    return file->host->read(file->below, offset, buffer, size, got);
}

TEST(mounting_and_listing_read_only_the_pages_that_they_need)
{
    static const VfsFileDevice counter = {.struct_size = sizeof(VfsFileDevice),
                                          .name = "counter",
                                          .roles = VFS_ROLE_FILTER,
                                          .read = counting_read};
    size_t read_bytes = 0;
    Vfs *vfs = start("");
    SHELL("mkdir -p source/{1..50} && for i in source/*; do touch $i/a-fairly-long-name-{1..100}; "
          "done");
    OK(pack(vfs, "source", "game.vfs", NULL));
    OK(vfs_add_device(vfs, &counter, &read_bytes));
    OK(vfs_mount(vfs, "game.vfs", &(VfsMountOptions){.devices = "pak:counter:disk"}, NULL));
    CHECK_EQUAL(read_bytes, 512 + 192);
    CHECK_MENTIONS(list(vfs, NULL, "25"), "a-fairly-long-name-100");
    CHECK(read_bytes < 35000 && get_bytes("game.vfs").size > 300000);
    FAILS(save(vfs, "counter:disk", "file", "x"), READ_ONLY, "counter is read-only");
}

TEST(the_output_never_replaces_a_source_file_or_standard_output)
{
    put_text("source/hero.png", "the only copy");
    FAILS(pack(start(""), "source", "source/hero.png", NULL), EXISTS,
          "source/hero.png: is part of the source");
    CHECK_TEXT(get_text("source/hero.png"), "the only copy");
    put_text("log", "earlier lines");
    CHECK_MENTIONS(shell("ln -s log link; vfs pack source link >> log").err, "own output");
    CHECK_TEXT(get_text("log"), "earlier lines");
    SHELL("vfs pack source source/out/a.vfs && cp source/out/a.vfs first && vfs pack source "
          "source/out/a.vfs && cmp first source/out/a.vfs");
}

TEST(a_third_partys_codec_needs_only_its_block_functions)
{
    put_text("vfs.conf", PLUGINS_SECTION "optional = rle\n");
    SHELL("mkdir source; head -c 300000 /dev/zero > source/zeroes; vfs pack source game.vfs "
          "--codec rle");
    CHECK(get_bytes("game.vfs").size < 4000);
    CHECK_TEXT((const char *)get_bytes("game.vfs").data + 32, "rle");
    SHELL("vfs -m game.vfs cat zeroes | cmp - source/zeroes");
    CHECK_MENTIONS(shell("vfs -d rle:disk ls").err, "\"rle\" opens no files");
}
