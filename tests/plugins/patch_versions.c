/* Which paks a patch fits, and which paks one replaces. */
#include "pak_reader.h"
#include "pak_support.h"

#include <time.h>

#define PATIENCE_SECONDS 30

#define VERSION_COUNT 5

static Bytes maps[VERSION_COUNT];

/* Each folder "v0" to "v4" has its number in "version", a file "only-N", and a "map" that needs
 * the one before it. */
static Vfs *start_with_versions(void)
{
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        Bytes inserted = make_bytes(TEXTURE_NOISE, i == 0 ? 40000 : 100, i);
        maps[i] = i == 0 ? inserted : spliced(maps[i - 1], 20000, 0, inserted);
        put_file(text("v%zu/map", i), maps[i]);
        put_text(text("v%zu/version", i), text("%zu", i));
        put_text(text("v%zu/only-%zu", i, i), "");
    }
    return start("");
}

static void ship(Vfs *vfs, int version, const char *output, const char *bases, const char *replaced)
{
    VfsPackOptions options = {.source = text("v%d", version), .output = output, .codec = "none"};
    pack_on(vfs, options, bases, replaced);
}

/* In "game": base.vfs of version 0, and the patches 1.vfs and 2.vfs. */
static Vfs *start_with_chain(void)
{
    Vfs *vfs = start_with_versions();
    ship(vfs, 0, "game/base.vfs", "", "");
    ship(vfs, 1, "game/1.vfs", "game/*", "");
    ship(vfs, 2, "game/2.vfs", "game/*", "");
    return vfs;
}

static bool is_version(Vfs *vfs, int version)
{
    CHECK_TEXT(walk(vfs, NULL), text("map only-%d version", version));
    CHECK_TEXT(load(vfs, NULL, "version"), text("%d", version));
    return holds(vfs, NULL, "map", maps[version]);
}

static void copy(const char *from, const char *to)
{
    put_file(to, get_bytes(from));
}

TEST(a_cumulative_patch_replaces_those_that_it_names_and_later_patches_fit_either)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "3.vfs", "game/*", "");
    ship(vfs, 2, "game/all.vfs", "game/base.vfs", "");
    FAILS(vfs_mount(vfs, "game/*", NULL, NULL), CONFIG, "all.vfs|1.vfs|--replaces");

    ship(vfs, 2, "game/all.vfs", "game/base.vfs", "game/*");
    CHECK(is_version(with_mounts("game/*"), 2));
    copy("3.vfs", "game/3.vfs");
    CHECK(is_version(with_mounts("game/*"), 3));
    ship(vfs, 4, "game/4.vfs", "game/*", "");
    CHECK(is_version(with_mounts("game/*"), 4));
    CHECK(remove("game/1.vfs") == 0); /* the other is replaced, so it needs no base */
    CHECK(is_version(with_mounts("game/*"), 4));
}

TEST(a_pak_is_replaced_by_the_pak_id_that_the_format_defines)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "full.vfs", "", "game/base.vfs game/1.vfs");
    const ReadPak *base = read_pak(vfs, get_bytes("game/base.vfs"), NULL);
    const ReadPak *patch = read_pak(vfs, get_bytes("game/1.vfs"), base);
    const ReadPak *full = read_pak(vfs, get_bytes("full.vfs"), NULL);
    CHECK(base->generation == 0 && patch->generation == 1 && full->generation == 2);
    CHECK_EQUAL(full->replaced_count, 2);
    CHECK(are_same_id(id_at(full->replaced_ids), patch->pak_id));
    CHECK(are_same_id(id_at(full->replaced_ids + ID_BYTES), base->pak_id));

    ship(vfs, 4, "next.vfs", "", "full.vfs");
    const ReadPak *next = read_pak(vfs, get_bytes("next.vfs"), NULL);
    CHECK(are_same_id(id_at(next->replaced_ids), full->pak_id));
}

TEST(a_full_pak_replaces_a_chain_even_for_a_player_who_skipped_versions)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "3.vfs", "", "game/*");
    ship(vfs, 4, "game/0-new.vfs", "", "3.vfs");
    CHECK(is_version(with_mounts("game/*"), 4));
    copy("3.vfs", "game/3.vfs");
    CHECK(is_version(with_mounts("game/*"), 4));

    /* Back to the first version, whose first pak is still there. */
    ship(vfs, 0, "game/0-back.vfs", "", "game/*");
    CHECK(is_version(with_mounts("game/*"), 0));
    ship(vfs, 1, "game/0-again.vfs", "game/*", "");
    CHECK(is_version(with_mounts("game/*"), 1));
}

TEST(a_patch_that_repeats_one_which_a_rollback_replaced_is_not_passed_over)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 1, "game/back.vfs", "game/base.vfs", "game/*");
    CHECK(is_version(with_mounts("game/*"), 1));
    ship(vfs, 2, "game/again.vfs", "game/*", "");
    CHECK(is_version(with_mounts("game/*"), 2));
}

TEST(changing_a_pak_in_place_keeps_what_it_replaces)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "game/0-new.vfs", "", "game/*");
    const char *const path = "only-3";
    VfsPackOptions options = {
        .source = "v4", .output = "game/0-new.vfs", .paths = &path, .path_count = 1};
    OK(vfs_pak_add(vfs, &options, NULL));
    OK(vfs_pak_remove(vfs, &options, NULL));
    CHECK(is_version(with_mounts("game/*"), 4));
    OK(vfs_pak_compact(vfs, &options, NULL));
    CHECK(is_version(with_mounts("game/*"), 4));
}

TEST(replacing_reaches_across_mounts_at_one_place_until_the_replacer_is_unmounted)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "full.vfs", "", "game/*");
    ship(vfs, 3, "all.vfs", "game/base.vfs", "game/*");
    const char *const replacers[] = {"full.vfs", "all.vfs"};
    for (size_t i = 0; i < COUNT(replacers); i++) {
        VfsMount *mount = NULL;
        vfs = with_mounts("game/base.vfs game/1.vfs game/2.vfs");
        OK(vfs_mount(vfs, replacers[i], NULL, &mount));
        CHECK(is_version(vfs, 3));
        OK(vfs_unmount(vfs, mount));
        CHECK(is_version(vfs, 2));
    }

    /* Those that come later, and so would win, have never been read before it goes. */
    VfsMount *mount = NULL;
    vfs = with_mounts("");
    OK(vfs_mount(vfs, "full.vfs", NULL, &mount));
    OK(vfs_mount(vfs, "game/*", NULL, NULL));
    CHECK(is_version(vfs, 3));
    OK(vfs_unmount(vfs, mount));
    CHECK(is_version(vfs, 2));

    OK(vfs_mount(vfs, "full.vfs", &(VfsMountOptions){.at = "elsewhere"}, NULL));
    CHECK_TEXT(load(vfs, NULL, "version"), "2");
    CHECK_TEXT(load(vfs, NULL, "elsewhere/version"), "3");
}

TEST(a_patch_above_a_replaced_chain_goes_on_with_the_replacer_or_refuses_it)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "3.vfs", "game/*", "");
    ship(vfs, 2, "same.vfs", "", "game/*");
    ship(vfs, 4, "other.vfs", "", "game/*");
    vfs = with_mounts("game/*");
    OK(vfs_mount(vfs, "3.vfs", &(VfsMountOptions){.priority = 1}, NULL));
    FAILS(vfs_mount(vfs, "other.vfs", NULL, NULL), CONFIG, "3.vfs|needs its base");
    CHECK(is_version(vfs, 3));
    OK(vfs_mount(vfs, "same.vfs", NULL, NULL));
    CHECK(is_version(vfs, 3));
}

/* On Windows, events take a moment to arrive. */
static const char *changes_until_version(Vfs *vfs, VfsWatch *watch, int version)
{
    const char *all = "";
    time_t give_up = time(NULL) + PATIENCE_SECONDS;
    while (strcmp(load(vfs, NULL, "version"), text("%d", version)) != 0 && time(NULL) < give_up) {
        VfsListing listing;
        OK(vfs_watch_poll(watch, &listing));
        for (size_t i = 0; i < listing.count; i++)
            all = text("%s%s ", all, listing.entries[i].name);
        vfs_listing_free(&listing);
    }
    CHECK(is_version(vfs, version));
    return all;
}

TEST(one_new_file_switches_a_watched_folder_to_a_new_version_and_back)
{
    Vfs *vfs = start_with_chain();
    ship(vfs, 3, "all.vfs", "game/base.vfs", "game/*");
    ship(vfs, 4, "full.vfs", "", "game/* all.vfs");
    vfs = with_mounts("game/*.vfs");
    VfsWatch *watch = NULL;
    VfsFile *file = NULL;
    OK(vfs_watch(vfs, NULL, &watch));
    OK(vfs_open(vfs, NULL, "map", VFS_READ, &file));

    CHECK(rename("all.vfs", "game/all.vfs") == 0);
    CHECK_MENTIONS(changes_until_version(vfs, watch, 3), "map|only-2|only-3|version");
    CHECK(rename("full.vfs", "game/0-full.vfs") == 0);
    CHECK_MENTIONS(changes_until_version(vfs, watch, 4), "map|only-3|only-4|version");
    OK(vfs_remove(vfs, "disk", "game/0-full.vfs"));
    OK(vfs_remove(vfs, "disk", "game/all.vfs"));
    CHECK_MENTIONS(changes_until_version(vfs, watch, 2), "map|only-2|only-4|version");

    Bytes read = {scratch(maps[2].size), maps[2].size};
    OK(vfs_read(file, read.data, read.size, NULL));
    CHECK(are_same_bytes(read, maps[2]));
    OK(vfs_close(file));
    vfs_watch_close(watch);
}

TEST(a_chain_that_returns_to_its_versions_mounts_under_any_names)
{
    static const int versions[] = {0, 1, 0, 1, 2, 1, 1, 3};
    Vfs *vfs = start_with_versions();
    for (size_t i = 0; i < COUNT(versions); i++)
        ship(vfs, versions[i], text("made/%zu.vfs", i), i > 0 ? "made/*" : "", "");
    uint64_t seed = 1;
    for (size_t round = 0; round < 5 * COUNT(versions); round++) {
        size_t last = round % COUNT(versions);
        for (size_t i = 0; i <= last; i++)
            copy(text("made/%zu.vfs", i),
                 text("%zu/%zu-%zu.vfs", round, random_below(&seed, 100), i));
        CHECK(is_version(with_mounts(text("%zu/*", round)), versions[last]));
    }
}

TEST(a_patch_on_unrelated_paks_needs_each_of_them_and_moves_files_between_them)
{
    Vfs *vfs = start_with_versions();
    Bytes song = make_bytes(TEXTURE_NOISE, 30000, 9);
    put_file("music/song", song);
    put_text("music/version", "hidden by the game's");
    put_file("v1/tune", song);
    put_file("v2/anthem", song);
    pack_on(vfs, (VfsPackOptions){.source = "music", .output = "game/z-music.vfs"}, "", "");
    ship(vfs, 0, "game/base.vfs", "", "");
    ship(vfs, 1, "game/1.vfs", "game/z-music.vfs game/base.vfs", "");
    ship(vfs, 2, "game/0.vfs", "game/*", "");
    CHECK(get_bytes("game/1.vfs").size < 2000 && get_bytes("game/0.vfs").size < 2000);

    vfs = with_mounts("game/*");
    CHECK_TEXT(walk(vfs, NULL), "anthem map only-2 version");
    CHECK(holds(vfs, NULL, "anthem", song) && holds(vfs, NULL, "map", maps[2]));
    FAILS(vfs_mount(with_mounts("game/base.vfs"), "game/1.vfs", NULL, NULL), CONFIG,
          "1.vfs|its base z-music.vfs");
    FAILS(vfs_mount(with_mounts("game/base.vfs game/z-music.vfs"), "game/1.vfs", NULL, NULL),
          CONFIG, "1.vfs|order");

    /* The version that they add up to has an id like any other. */
    ship(vfs, 3, "3.vfs", "game/*", "");
    ship(vfs, 2, "full.vfs", "", "");
    CHECK(is_version(with_mounts("game/* 3.vfs"), 3));
    CHECK(is_version(with_mounts("full.vfs 3.vfs"), 3));
}

/* Version 2 brings back the map of version 0, whose folder version 1 has deleted. A full pak of
 * version 1 lacks that file, so no patch may build on it. */
TEST(a_patch_without_names_builds_on_no_file_of_a_deleted_folder)
{
    Vfs *vfs = start_with_versions();
    CHECK(put_folder("v0/old") && rename("v0/map", "v0/old/map") == 0 && remove("v1/map") == 0);
    ship(vfs, 0, "named.vfs", "", "");
    ship(vfs, 1, "full.vfs", "", "");
    VfsPackOptions options = {.source = "v0", .output = "nameless.vfs", .no_names = true};
    pack_on(vfs, options, "", "");
    options.source = "v1";
    options.output = "1.vfs";
    pack_on(vfs, options, "named.vfs", "");
    const char *const chains[] = {"named.vfs 1.vfs", "nameless.vfs 1.vfs"};
    for (size_t i = 0; i < COUNT(chains); i++) {
        ship(vfs, 2, "2.vfs", chains[i], "");
        CHECK(holds(with_mounts("full.vfs 2.vfs"), NULL, "map", maps[2]));
    }
}

TEST(a_patch_without_names_builds_on_the_files_of_every_named_pak_below_it)
{
    Vfs *vfs = start_with_versions();
    put_file("v1/map", maps[0]);
    put_file("v2/map", maps[0]);
    ship(vfs, 0, "game/base.vfs", "", "");
    ship(vfs, 1, "game/1.vfs", "game/*", "");
    VfsPackOptions options = {.source = "v2", .output = "game/2.vfs", .no_names = true};
    pack_on(vfs, options, "game/*", "");
    ship(vfs, 3, "game/3.vfs", "game/*", "");
    CHECK(get_bytes("game/3.vfs").size < 2000);
    CHECK(holds(with_mounts("game/*"), NULL, "map", maps[3]));
}

static VfsStatus note_change(void *context, const char *path, VfsChange change, uint64_t size)
{
    static const char *const words[] = {"folder", "whole", "delta", "copied", "deleted"};
    const char **all = context;
    *all = text("%s%s %s %d\n", *all, path, words[change], (int)size);
    return VFS_OK;
}

TEST(a_patch_lists_what_it_holds_without_its_base)
{
    Vfs *vfs = start_with_versions();
    put_file("v1/in/copy", maps[0]);
    ship(vfs, 0, "base.vfs", "", "");
    ship(vfs, 1, "patch.vfs", "base.vfs", "");
    VfsPackOptions nameless = {.source = "v1", .output = "nameless.vfs", .no_names = true};
    pack_on(vfs, nameless, "base.vfs", "");
    const char *all = "";
    FAILS(vfs_list_patch(vfs, NULL, "base.vfs", note_change, &all), FORMAT, "base.vfs|not a patch");
    FAILS(vfs_list_patch(vfs, NULL, "nameless.vfs", note_change, &all), UNSUPPORTED, "names");
    CHECK(remove("base.vfs") == 0);
    OK(vfs_list_patch(vfs, NULL, "patch.vfs", note_change, &all));
    CHECK_TEXT(all, "in folder 0\nin/copy copied 40000\nmap delta 40100\nonly-0 deleted 0\n"
                    "only-1 whole 0\nversion whole 1\n");
}
