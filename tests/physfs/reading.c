/* The drop-in's buffers, its patches, and archives that it reads through a game's PHYSFS_Io. */
#include "library.h"

static void begin(void)
{
    load_libraries("");
    CHECK(CALL(init)(NULL));
}

static const char *content_of(const char *path)
{
    PHYSFS_File *file = CALL(openRead)(path);
    if (!file)
        return CALL(getLastError)();
    char content[100] = "";
    CHECK(CALL(readBytes)(file, content, sizeof content - 1) >= 0);
    CHECK(CALL(close)(file));
    return text("%s", content);
}

static size_t draw(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % limit;
}

static Bytes put_large_file(const char *path)
{
    static uint8_t data[1500001];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)draw(&seed, 64);
    put_bytes(path, data, sizeof data);
    return (Bytes){data, sizeof data};
}

static void read_at_random(const char *path, Bytes model, uint64_t seed)
{
    static uint8_t got[1 << 19];
    PHYSFS_File *file = CALL(openRead)(path);
    CHECK(file);
    size_t position = 0;
    for (int step = 0; step < 150; step++) {
        if (draw(&seed, 3) == 0) {
            position = draw(&seed, model.size + 1);
            if (draw(&seed, 2) == 0)
                position -= position % (128 << 10);
            CHECK(CALL(seek)(file, position));
        }
        size_t size = draw(&seed, (size_t)1 << draw(&seed, 20));
        size_t expected = size < model.size - position ? size : model.size - position;
        CHECK_EQUAL(CALL(readBytes)(file, got, size), expected);
        CHECK(memcmp(got, model.data + position, expected) == 0);
        position += expected;
        CHECK_EQUAL(CALL(tell)(file), position);
        CHECK_EQUAL(CALL(eof)(file), position == model.size);
    }
    CHECK(CALL(close)(file));
}

TEST(random_reads_of_a_large_file_give_its_bytes_also_when_it_is_opened_again)
{
    Bytes model = put_large_file("game/large");
    write_config("");
    SHELL("vfs pack game game.vfs");
    begin();
    CHECK(CALL(mount)("game", "loose", true) && CALL(mount)("game.vfs", "packed", true));
    for (uint64_t seed = 1; seed <= 3; seed++) {
        read_at_random("loose/large", model, seed);
        read_at_random("packed/large", model, seed);
    }
    CHECK(CALL(deinit)());
}

TEST(a_file_that_appears_or_changes_in_a_mounted_folder_is_seen_at_once)
{
    CHECK(put_folder("game"));
    begin();
    CHECK(CALL(mount)("game", NULL, true));
    CHECK_TEXT(content_of("maps/a"), "not found");
    put_text("game/maps/a", "one");
    CHECK_TEXT(content_of("maps/a"), "one");
    put_text("game/maps/a", "two");
    CHECK_TEXT(content_of("maps/a"), "two");
    CHECK(CALL(deinit)());
}

static const char *next_bytes(PHYSFS_File *file, size_t size)
{
    char *bytes = memset(scratch(size + 1), 0, size + 1);
    CHECK(CALL(readBytes)(file, bytes, size) >= 0);
    return bytes;
}

static void follow_a_changing_file(void)
{
    put_text("game/log", "one");
    CHECK(CALL(init)("game") && CALL(mount)("game", NULL, true) && CALL(setWriteDir)("game"));
    PHYSFS_File *reader = CALL(openRead)("log");
    CHECK_TEXT(next_bytes(reader, 1), "o");
    SHELL("echo -n ' two' >> game/log");
    CHECK_TEXT(next_bytes(reader, 20), "ne two");
    CHECK(CALL(eof)(reader));
    SHELL("echo -n ' three' >> game/log");
    CHECK(!CALL(eof)(reader));
    CHECK_TEXT(next_bytes(reader, 3), " th");

    PHYSFS_File *writer = CALL(openAppend)("log");
    CHECK(CALL(seek)(writer, 10) && CALL(writeBytes)(writer, "REE", 3) == 3);
    CHECK_TEXT(next_bytes(reader, 2), "RE");
    CHECK(CALL(writeBytes)(writer, "!", 1) == 1);
    CHECK_EQUAL(CALL(fileLength)(reader), 14);

    SHELL("truncate -s 12 game/log");
    CHECK_TEXT(next_bytes(reader, 1), "");
    CHECK(CALL(eof)(reader) && CALL(deinit)());
}

TEST(a_reader_follows_a_loose_file_that_changes_as_in_physicsfs)
{
    load_libraries("");
    follow_a_changing_file();
    use_real();
    follow_a_changing_file();
}

TEST(a_file_that_is_being_written_is_no_archive)
{
    begin();
    CHECK(CALL(setWriteDir)("."));
    CHECK(!CALL(mountHandle)(CALL(openWrite)("new.zip"), "new.zip", NULL, true));
    CHECK_EQUAL(CALL(getLastErrorCode)(), PHYSFS_ERR_UNSUPPORTED);
    CHECK(CALL(deinit)());
}

static void pack_three_versions(void)
{
    SHELL("mkdir 0 && echo -n 0 | tee 0/kept 0/gone 0/changed && "
          "cp -r 0 1 && rm 1/gone && echo -n 1 | tee 1/changed 1/added && "
          "cp -r 1 2 && echo -n 2 > 2/changed");
    write_config("");
    SHELL("vfs pack 0 0.vfs && vfs pack 1 1.vfs --base 0.vfs && "
          "vfs pack 2 2.vfs --base 0.vfs --base 1.vfs");
}

TEST(patches_mount_and_unmount_in_any_order)
{
    pack_three_versions();
    begin();
    const char *const orders[] = {"012", "021", "102", "120", "201", "210"};
    for (size_t i = 0; i < 12; i++) {
        for (const char *version = orders[i / 2]; *version; version++)
            CHECK(CALL(mount)(text("%c.vfs", *version), NULL, i % 2 == 0));
        CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "added changed kept ");
        CHECK_TEXT(content_of("changed"), "2");
        CHECK(CALL(unmount)("1.vfs"));
        CHECK_TEXT(CALL(getRealDir)("gone"), "0.vfs");
        CHECK_TEXT(CALL(getRealDir)("changed"), "0.vfs");
        CHECK(CALL(mount)("1.vfs", NULL, true));
        CHECK_TEXT(content_of("changed"), "2");
        CHECK(CALL(unmount)("0.vfs"));
        CHECK_TEXT(joined_names(CALL(enumerateFiles)("")), "");
        CHECK(CALL(unmount)("1.vfs") && CALL(unmount)("2.vfs"));
    }
    CHECK(CALL(deinit)());
}

TEST(a_patch_lifts_only_its_own_files_above_a_mod)
{
    pack_three_versions();
    put_text("mod/kept", "mod");
    put_text("mod/changed", "mod");
    begin();
    CHECK(CALL(mount)("1.vfs", NULL, true) && CALL(mount)("mod", NULL, true));
    CHECK(CALL(mount)("0.vfs", NULL, true));
    CHECK_TEXT(content_of("kept"), "mod");
    CHECK_TEXT(content_of("changed"), "1");
    CHECK_TEXT(CALL(getRealDir)("changed"), "1.vfs");
    CHECK(CALL(deinit)());
}

TEST(a_patch_in_memory_waits_for_its_base_too)
{
    pack_three_versions();
    Bytes base = get_bytes("0.vfs");
    Bytes patch = get_bytes("1.vfs");
    begin();
    CHECK(CALL(mountMemory)(patch.data, patch.size, NULL, "patch", NULL, true));
    CHECK(CALL(mountMemory)(base.data, base.size, NULL, "base", NULL, true));
    CHECK_TEXT(content_of("changed"), "1");
    CHECK_TEXT(CALL(getRealDir)("kept"), "base");
    CHECK(CALL(deinit)());
}

/* "p" patches the full paks "a" and "b" together, and "q" builds on all three. */
static void pack_patches_of_two_paks(void)
{
    SHELL("mkdir A B P && echo -n a | tee A/art A/both A/gone A/rules && "
          "echo -n b | tee B/both B/lost B/music B/song && cp A/* P && cp B/* P && "
          "rm P/gone P/lost && echo -n p | tee P/new P/rules P/song && "
          "cp -r P Q && echo -n q > Q/song");
    write_config("");
    SHELL("vfs pack A a && vfs pack B b && vfs pack P p --base a --base b && "
          "vfs pack Q q --base a --base b --base p");
}

static const char *all_contents(void)
{
    const char *all = "";
    char **names = CALL(enumerateFiles)("");
    for (char **name = names; *name; name++)
        all = text("%s%s=%s ", all, *name, content_of(*name));
    CALL(freeList)(names);
    return all;
}

TEST(a_patch_of_two_full_paks_applies_in_any_order)
{
    pack_patches_of_two_paks();
    begin();
    const char *const orders[] = {"abpq", "bapq", "qpba", "pqab", "aqpb", "bpaq"};
    for (size_t i = 0; i < 2 * COUNT(orders); i++) {
        for (const char *name = orders[i / 2]; *name; name++)
            CHECK(CALL(mount)(text("%c", *name), NULL, i % 2 == 0));
        CHECK_TEXT(all_contents(), "art=a both=b music=b new=p rules=p song=q ");
        CHECK_TEXT(CALL(getRealDir)("music"), "b");
        CHECK_TEXT(CALL(getRealDir)("art"), "a");
        CHECK(CALL(unmount)("q"));
        CHECK_TEXT(content_of("song"), "p");
        CHECK(CALL(unmount)("a"));
        CHECK_TEXT(all_contents(), "both=b lost=b music=b song=b ");
        CHECK(CALL(mount)("a", NULL, false) && CALL(unmount)("p"));
        CHECK_TEXT(all_contents(), "art=a both=a gone=a lost=b music=b rules=a song=b ");
        CHECK(CALL(unmount)("a") && CALL(unmount)("b"));
    }
    CHECK(CALL(deinit)());
}

TEST(a_patch_of_one_pak_stays_when_another_joins_that_pak_to_a_second)
{
    pack_patches_of_two_paks();
    SHELL("echo -n m > B/music && vfs pack B m --base b");
    begin();
    for (const char *name = "bmap"; *name; name++)
        CHECK(CALL(mount)(text("%c", *name), NULL, false));
    CHECK_TEXT(all_contents(), "art=a both=b music=m new=p rules=p song=p ");
    CHECK(CALL(unmount)("a"));
    CHECK_TEXT(all_contents(), "both=b lost=b music=m song=b ");
    CHECK(CALL(deinit)());
}

TEST(a_patch_applies_to_a_full_pak_of_the_version_that_it_needs)
{
    pack_three_versions();
    SHELL("vfs pack 1 whole.vfs");
    begin();
    CHECK(CALL(mount)("2.vfs", NULL, true) && CALL(mount)("whole.vfs", NULL, true));
    CHECK_TEXT(all_contents(), "added=1 changed=2 kept=0 ");
    CHECK(CALL(deinit)());
}

TEST(of_two_independent_patches_the_earlier_in_the_search_path_wins)
{
    pack_three_versions();
    SHELL("vfs pack 2 other.vfs --base 0.vfs");
    begin();
    CHECK(CALL(mount)("1.vfs", NULL, true) && CALL(mount)("other.vfs", NULL, true));
    CHECK(CALL(mount)("0.vfs", NULL, true));
    CHECK_TEXT(content_of("changed"), "1");
    CHECK(CALL(unmount)("1.vfs") && CALL(mount)("1.vfs", NULL, true));
    CHECK_TEXT(content_of("changed"), "2");
    CHECK(CALL(deinit)());
}

TEST(a_patch_that_cannot_have_its_bases_waits_until_it_can)
{
    pack_patches_of_two_paks();
    SHELL("echo -n r > P/song && vfs pack P r --base b --base a");
    begin();
    for (const char *name = "abpr"; *name; name++)
        CHECK(CALL(mount)(text("%c", *name), NULL, false));
    CHECK_TEXT(content_of("song"), "p");
    CHECK(CALL(unmount)("p"));
    CHECK_TEXT(content_of("song"), "r");
    CHECK(CALL(deinit)());
}

/* ---- An Io that counts, and gives a little at a time ---- */

static Bytes archive;
static size_t cursor;
static size_t given_bytes;
static int destructions;

static PHYSFS_sint64 counted_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 size)
{
    (void)io;
    size_t part = size < 1000 ? (size_t)size : 1000;
    CHECK(cursor + part <= archive.size);
    memcpy(buffer, archive.data + cursor, part);
    cursor += part;
    given_bytes += part;
    return (PHYSFS_sint64)part;
}

static int counted_seek(PHYSFS_Io *io, PHYSFS_uint64 offset)
{
    (void)io;
    cursor = (size_t)offset;
    return true;
}

static PHYSFS_sint64 counted_length(PHYSFS_Io *io)
{
    (void)io;
    return (PHYSFS_sint64)archive.size;
}

static void counted_destroy(PHYSFS_Io *io)
{
    (void)io;
    destructions++;
}

static PHYSFS_Io counted_io = {
    .read = counted_read,
    .seek = counted_seek,
    .length = counted_length,
    .destroy = counted_destroy,
};

TEST(an_io_is_read_only_where_the_game_reads)
{
    Bytes model = put_large_file("game/large");
    put_text("game/small", "small");
    write_config("");
    SHELL("vfs pack game game.vfs");
    archive = get_bytes("game.vfs");
    begin();
    CHECK(CALL(mountIo)(&counted_io, "io", NULL, true));
    CHECK_TEXT(content_of("small"), "small");
    CHECK(given_bytes < archive.size / 10);
    read_at_random("large", model, 1);
    given_bytes = 0;
    CHECK(CALL(mount)("game", NULL, true) && CALL(unmount)("io"));
    CHECK_EQUAL(given_bytes, 0);
    CHECK_EQUAL(destructions, 1);
    CHECK(CALL(deinit)());
}

TEST(a_look_ahead_into_the_next_block_keeps_the_first_decoded)
{
    put_large_file("game/sound");
    write_config("");
    SHELL("vfs pack game game.vfs");
    archive = get_bytes("game.vfs");
    begin();
    CHECK(CALL(mountIo)(&counted_io, "io", NULL, true));
    PHYSFS_File *file = CALL(openRead)("sound");
    next_bytes(file, 44);
    CHECK(CALL(seek)(file, 150000));
    next_bytes(file, 8);
    given_bytes = 0;
    CHECK(CALL(seek)(file, 44));
    next_bytes(file, 4096);
    CHECK_EQUAL(given_bytes, 0);
    CHECK(CALL(deinit)());
}
